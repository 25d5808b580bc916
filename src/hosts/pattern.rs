//! A regular expression in a table.

use std::sync::OnceLock;

use regex::Regex;
use serde::Deserialize;

/// Compiled when it is first used, since most runs need few of them.
#[derive(Debug, Deserialize)]
#[serde(from = "String")]
pub struct Pattern {
    pub text: String,
    compiled: OnceLock<Option<Regex>>,
    /// Much quicker to compile, and slower to run.
    for_names: OnceLock<Option<regex_lite::Regex>>,
}

impl From<String> for Pattern {
    fn from(text: String) -> Self {
        Self { text, compiled: OnceLock::new(), for_names: OnceLock::new() }
    }
}

impl Pattern {
    /// A test proves that every pattern of every table compiles.
    pub fn regex(&self) -> Option<&Regex> {
        self.compiled.get_or_init(|| Regex::new(&self.text).ok()).as_ref()
    }

    pub fn is_found_in(&self, text: &str) -> bool {
        // The two agree on ASCII.
        let is_name = text.len() < 200 && text.is_ascii();
        match self.for_names.get_or_init(|| regex_lite::Regex::new(&self.text).ok()) {
            Some(regex) if is_name => regex.is_match(text),
            _ => self.regex().is_some_and(|regex| regex.is_match(text)),
        }
    }
}
