//! Starts a server through `sh`, for a host that passes variables on and fills none in.

use itertools::Itertools;

use crate::compiler::lower::hooks::roots::quote;
use crate::hosts::mcp::{Passes, Servers};

pub fn is_passed(table: &Servers, name: &str) -> bool {
    match &table.passes {
        Some(Passes::All | Passes::ListedIn(_)) => true,
        Some(Passes::Only(names)) => names.iter().any(|it| it == name),
        None => false,
    }
}

/// Part of a word that stands for a variable. It has no braces where it needs none, so that no host pastes into it.
pub fn variable(name: &str, default: Option<&str>) -> String {
    match default.filter(|default| !default.is_empty()) {
        None => format!(r#""${name}""#),
        Some(default) => {
            let mut escaped = default.to_owned();
            for special in ['\\', '"', '$', '`'] {
                escaped = escaped.replace(special, &format!("\\{special}"));
            }
            format!(r#""${{{name}:-"{escaped}"}}""#)
        }
    }
}

/// The same for a folder that may start with `${NAME}`.
pub fn folder(path: &str) -> String {
    match path.strip_prefix("${").and_then(|rest| rest.split_once('}')) {
        Some((name, rest)) => variable(name, None) + rest,
        None => quote(path),
    }
}

/// The program and its arguments. The values of `settings` and the `words` are written for the shell already.
pub fn address(settings: &[(&String, String)], words: &[String]) -> Vec<String> {
    let words = words.join(" ");
    let pairs = settings.iter().map(|(key, value)| format!("{}={value}", quote(key))).join(" ");
    // Every reference means the user's variable, so all are expanded before any is set.
    let line = match settings {
        [] => format!("exec {words}"),
        _ => format!(r#"set -- {words}; export {pairs}; exec "$@""#),
    };
    vec!["sh".to_owned(), "-c".to_owned(), line]
}
