//! Which words of a value are shown.

use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::values::FoundValue;

/// Keys and tokens have a run of letters and digits this long. Names and model ids do not.
const RANDOM_RUN: usize = 16;
const NAMES_OF_SECRETS: [&str; 8] = ["token", "key", "secret", "pass", "auth", "bearer", "credential", "://"];
/// How far before a word its name is sought.
const NAME_DISTANCE: usize = 40;

/// One word of a value. What no named group catches is shown.
static WORD: LazyLock<Result<Regex, regex_lite::Error>> = LazyLock::new(|| {
    Regex::new(
        r#"(?x)
          # A path from one of the folders that a host names.
          \$\{?(?:CLAUDE_[A-Z_]+|PLUGIN_ROOT|HOME)\}?(?:\\?["'])?/[\w./*-]*
          # A variable, with a default or without.
        | \$\{[\w.]+:-(?<default>[^}]*)\} | \$\{[\w.:]+\} | \$[A-Z_]+\b
          # An address.
        | [a-z][a-z0-9+]*://(?:(?<user>[^\s"'\\]*)@)?(?:[\w.-]+(?::[0-9]+\b)?)?(?<rest>(?:[^\s"'\\$]|\$[^{\s"'\\])*)
          # The name before a value.
        | (?:--[a-z][a-z-]*|[A-Z_]+)=\b
          # An escape, and anything else up to a variable.
        | \\. | (?<word>[^\s"'\\](?:[^\s"'\\$]|\$[^{\s"'\\])*)"#,
    )
});

/// Flags, the shell's own signs, usual programs, and relative paths.
static HARMLESS: LazyLock<Result<Regex, regex_lite::Error>> = LazyLock::new(|| {
    Regex::new(
        r"(?x)^(?:
          --[a-z][a-z-]*=? | -[A-Za-z]{0,2} | [A-Z_]+= | [|&;<>()$:\#/]+ | true | false | null | Bearer
        | sh | bash | node | npx | python3? | uvx?
        | \.{1,2}/[\w./*-]* | [a-z._-]+/[a-z./_-]+ | [\w./-]+\.(?:sh|py|[cm]?js|ts|rb|ps1|cmd|json|md)
        );?$",
    )
});

/// The parts of a value that are not shown.
pub fn hidden_in(text: &str, value: &FoundValue) -> Vec<Range<usize>> {
    let (Ok(words), Ok(harmless)) = (&*WORD, &*HARMLESS) else { return vec![value.range.clone()] };
    let start = value.range.start;
    let mut hidden = Vec::new();
    for word in words.captures_iter(text.get(value.range.clone()).unwrap_or_default()) {
        for found in ["default", "user", "rest", "word"].into_iter().filter_map(|group| word.name(group)) {
            let is_program = value.is_command && found.start() == 0 && !found.as_str().contains('=');
            if !found.is_empty() && !is_program && !harmless.is_match(found.as_str()) {
                hidden.push(start + found.start()..start + found.end());
            }
        }
    }
    hidden
}

/// The words that look like a key or a token, wherever they stand.
pub fn random_looking(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut at = 0;
    for word in text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && !b"-_+".contains(byte)) {
        if is_random(word) {
            found.push(at..at + word.len());
        }
        at += word.len() + 1;
    }
    found
}

fn is_random(word: &[u8]) -> bool {
    let mut runs = word.split(|byte| !byte.is_ascii_alphanumeric());
    runs.any(|run| run.len() >= RANDOM_RUN && run.iter().any(u8::is_ascii_digit))
}

/// Whether a hidden word looks like a secret, or follows a name for one in its line.
pub fn is_likely_secret(text: &str, word: &Range<usize>) -> bool {
    let from = text.ceil_char_boundary(word.start.saturating_sub(NAME_DISTANCE));
    let before = text.get(from..word.start).unwrap_or_default().to_lowercase();
    let in_line = before.rsplit('\n').next().unwrap_or_default();
    let is_named = NAMES_OF_SECRETS.iter().any(|name| in_line.contains(name));
    is_named || is_random(text.get(word.clone()).unwrap_or_default().as_bytes())
}
