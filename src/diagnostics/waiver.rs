//! Waivers, from `arcus.toml` or from an `arcus:` block.

use super::Rule;
use crate::base::globs::Globs;
use crate::base::paths::within;
use crate::base::span::Span;

/// The author's acceptance of a rule's findings in some files, on some hosts.
#[derive(Clone, Debug)]
pub struct Waiver {
    pub rule: Rule,
    pub files: WaiverFiles,
    pub hosts: Option<Vec<String>>,
    pub reason: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum WaiverFiles {
    All,
    Matching(Globs),
    /// The file that holds the waiver or, for a skill, its folder.
    Own(String),
}

impl Waiver {
    pub fn covers_file(&self, path: &str) -> bool {
        match &self.files {
            WaiverFiles::All => true,
            WaiverFiles::Matching(globs) => globs.matches(path),
            WaiverFiles::Own(own) => path == own || within(path, own).is_some(),
        }
    }

    /// Patterns that match at least the files that it covers.
    pub fn patterns(&self) -> Vec<&str> {
        match &self.files {
            WaiverFiles::All => vec!["**"],
            WaiverFiles::Matching(globs) => globs.patterns(),
            WaiverFiles::Own(own) => vec![own.trim_start_matches('!')],
        }
    }

    pub fn covers_host(&self, host: &str) -> bool {
        self.hosts.as_ref().is_none_or(|hosts| hosts.iter().any(|id| id == host))
    }
}
