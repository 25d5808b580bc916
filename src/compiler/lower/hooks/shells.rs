//! Command lines for the two kinds of shell that hosts use: a POSIX one, and PowerShell on Windows.
//!
//! What is written for PowerShell also has to run on version 5.1, which comes with Windows and has no `&&` or `||`.

use crate::hosts::hooks::{Hooks, WindowsShell};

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
