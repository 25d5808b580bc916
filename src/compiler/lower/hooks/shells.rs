//! Command lines for the two kinds of shell that hosts use: a POSIX one, and PowerShell on Windows.
//!
//! What is written for PowerShell also has to run on version 5.1, which comes with Windows and has no `&&` or `||`.

use itertools::Itertools;

use super::roots::Relocated;
use crate::base::search::places;
use crate::hosts::hooks::{Hooks, WindowsShell};
use crate::ir::mcp::Root;

/// One command line for a POSIX shell, and the same for PowerShell.
pub struct Commands {
    pub posix: String,
    /// It has no line break.
    pub windows: String,
}

impl Commands {
    /// The one command of a host that has no second key for Windows, so that each shell has to find its own half.
    ///
    /// To a POSIX shell the backslash escapes a quote, `<#` is text, and `#>` starts a comment. To PowerShell the
    /// backslash is text, and all from `<#` to `#>` is a comment.
    pub fn for_either(&self, hooks: &Hooks) -> String {
        let Self { posix, windows } = self;
        let Some(row) = hooks.windows.as_ref().filter(|_| !posix.contains("#>")) else { return posix.clone() };
        match row.shell {
            WindowsShell::Powershell => format!(r#"echo "\" <#" >/dev/null; {posix} #> | Out-Null; {windows}"#),
            // With the backslash as the value of an option, `echo` hands the payload on.
            WindowsShell::PowershellPipeline => {
                format!(r#"echo -OutVariable "\" <#" >/dev/null; {posix} #> | {windows}"#)
            }
        }
    }
}

/// What a POSIX shell runs of a command that [`Commands::for_either`] may have written.
pub fn posix_half(command: &str) -> &str {
    let inner = command.split_once(r#""\" <#" >/dev/null; "#).and_then(|(_, rest)| rest.split_once(" #> | "));
    inner.map_or(command, |(posix, _)| posix)
}

/// Text as one word for PowerShell, which takes the typographic single quotes for quotes too.
pub fn literal(text: &str) -> String {
    let mut word = String::from("'");
    for letter in text.chars() {
        if matches!(letter, '\'' | '\u{2018}'..='\u{201b}') {
            word.push(letter);
        }
        word.push(letter);
    }
    word + "'"
}

/// PowerShell's test of whether the payload in `$p` has one of these values under `key`.
pub fn has_value<'a>(key: &str, values: impl IntoIterator<Item = &'a String>) -> String {
    let values: Vec<_> = values.into_iter().map(|value| regex::escape(value)).collect();
    format!("$p -cmatch {}", literal(&format!(r#""{key}": ?"({})""#, values.join("|"))))
}

/// How PowerShell names a folder's variable. Windows has no `HOME` in its environment.
pub fn variable(name: &str) -> String {
    if name == "HOME" { "${HOME}".to_owned() } else { format!("${{env:{name}}}") }
}

/// The variables that the source's host expands in a command, and the one for the output's folder.
pub fn folder_variables(output: &str) -> Vec<String> {
    let names = [Root::Plugin.to_string(), Root::Data.to_string(), Root::Project.to_string(), output.to_owned()];
    names.into_iter().unique().collect()
}

/// A line that was written for PowerShell, which does not look in the environment for `${NAME}`.
pub fn from_environment(line: &str, output: &str) -> String {
    let mut line = line.to_owned();
    for name in folder_variables(output) {
        line = line.replace(&format!("${{{name}}}"), &variable(&name));
    }
    line
}

/// An authored command for PowerShell, if it only starts a program such as `node`.
///
/// As it is written it would not do: `"a"/b` is two words there, and a quoted script is a text that starts nothing.
pub fn as_call(command: &Relocated, output: &str) -> Option<String> {
    let words = match &command.args {
        Some(args) => [&command.line].into_iter().chain(args).cloned().collect(),
        None => plain_words(&command.line, output)?,
    };
    let program = words.first()?;
    let is_program = program.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-');
    // Version 5.1 passes on neither an empty argument nor a double quote.
    let is_lost = |word: &String| word.is_empty() || word.contains(['"', '\n']);
    if !is_program || matches!(program.as_str(), "sh" | "bash") || words.iter().any(is_lost) {
        return None;
    }
    let mut call = "&".to_owned();
    for text in &words {
        let mut word = literal(text);
        for name in folder_variables(output) {
            word = word.replace(&format!("${{{name}}}"), &format!("' + {} + '", variable(&name)));
        }
        call += &if word == literal(text) { format!(" {word}") } else { format!(" ({word})") };
    }
    Some(call)
}

/// The words of a line in which only the folders' variables expand. Those are left as `${NAME}`.
fn plain_words(line: &str, output: &str) -> Option<Vec<String>> {
    let mut braced = line.trim().to_owned();
    for name in folder_variables(output) {
        let (bare, in_braces) = (format!("${name}"), format!("${{{name}}}"));
        for at in places(&braced, &bare).collect_vec().into_iter().rev() {
            if !braced[at + bare.len()..].starts_with(|next: char| next.is_alphanumeric() || next == '_') {
                braced.replace_range(at..at + bare.len(), &in_braces);
            }
        }
    }
    let mut without_variables = braced.clone();
    for name in folder_variables(output) {
        without_variables = without_variables.replace(&format!("${{{name}}}"), "x");
    }
    if is_plain(&without_variables) { shlex::split(&braced) } else { None }
}

/// Words and quotes, with nothing else that a shell acts on: no pipe, list, wildcard, escape or substitution.
fn is_plain(line: &str) -> bool {
    let mut open = None;
    for sign in line.chars() {
        match (open, sign) {
            (_, '\n') | (Some('"'), '$' | '`' | '\\') => return false,
            (None, '"' | '\'') => open = Some(sign),
            (None, _) if !sign.is_alphanumeric() && !"_ ./:,=@%+-".contains(sign) => return false,
            _ if open == Some(sign) => open = None,
            _ => {}
        }
    }
    open.is_none()
}
