//! The user's variables that a server's command counts on inheriting, for the hosts that hold some back.

use std::borrow::Cow;

use itertools::Itertools;

use crate::base::paths::file_name;
use crate::hosts::mcp::Servers;
use crate::ir::mcp::{Server, ServerText, ServerTextPart};

/// A shell sets these itself, or every host passes them on.
const ALWAYS_THERE: [&str; 5] = ["HOME", "PATH", "PWD", "RANDOM", "UID"];

/// The server with a setting `NAME = ${NAME}` for each variable that its command names and the host would withhold.
pub fn passed_on<'s>(table: &Servers, server: &'s Server) -> Cow<'s, Server> {
    let mut passing = Cow::Borrowed(server);
    let Some(withheld) = &table.withholds else { return passing };
    for (option, word) in server.address.iter().tuple_windows() {
        for name in names_in(server, &option.written, &word.written) {
            let is_there = ALWAYS_THERE.contains(&name) || name.starts_with("CLAUDE_");
            if is_there || !withheld.names.is_found_in(name) || passing.settings.iter().any(|(key, _)| key == name) {
                continue;
            }
            let parts = vec![ServerTextPart::Environment { name: name.to_owned(), default: None }];
            let value = ServerText { parts, written: format!("${{{name}}}"), span: word.span.clone() };
            passing.to_mut().settings.push((name.to_owned(), value));
        }
    }
    passing
}

/// `option` is the word before `word`.
fn names_in<'w>(server: &Server, option: &str, word: &'w str) -> Vec<&'w str> {
    let is_part = |sign: char| sign.is_ascii_uppercase() || sign.is_ascii_digit() || sign == '_';
    let is_name = |name: &&str| name.starts_with(|first: char| first.is_ascii_uppercase()) && name.chars().all(is_part);
    if server.starts_container() {
        let named = if matches!(option, "-e" | "--env") { Some(word) } else { word.strip_prefix("--env=") };
        return named.into_iter().filter(is_name).collect();
    }
    let is_shell = server.address.first().is_some_and(|it| matches!(file_name(&it.written), "sh" | "bash" | "zsh"));
    if !is_shell || !matches!(option, "-c" | "-lc") {
        return Vec::new();
    }
    let read = word.split('$').skip(1).filter_map(|rest| rest.split(|sign| !is_part(sign)).next());
    read.filter(|name| is_name(name) && !word.contains(&format!("{name}="))).collect()
}
