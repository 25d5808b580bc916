//! What git tracks in one repository. It also knows the links, run bits and line ends that a checkout on Windows lacks.

use std::collections::HashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GitMode {
    Plain,
    Executable,
    Link,
    Submodule,
}

impl GitMode {
    pub(super) fn parse(octal: &str) -> Self {
        match octal {
            "100755" => Self::Executable,
            "120000" => Self::Link,
            "160000" => Self::Submodule,
            _ => Self::Plain,
        }
    }
}

#[derive(Debug)]
pub(super) struct IndexEntry {
    pub path: String,
    pub mode: GitMode,
}

/// Its paths start at the repository's root, and have `/` between their parts.
#[derive(Debug)]
pub struct Index {
    /// In the order of their paths.
    pub(super) entries: Vec<IndexEntry>,
    /// On a Windows drive under Linux every file looks executable, and git is set to disregard that.
    pub trusts_run_bits: bool,
    /// The files that git has with LF, and gave CRLF because of a setting of this machine.
    pub with_local_line_ends: HashSet<String>,
}

impl Index {
    pub(super) fn new(mut entries: Vec<IndexEntry>) -> Self {
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        Self { entries, trusts_run_bits: true, with_local_line_ends: HashSet::new() }
    }

    /// `None` for what is not tracked, and for a folder.
    pub fn mode(&self, path: &str) -> Option<GitMode> {
        Some(self.entries[self.position(path)?].mode)
    }

    pub fn has_files_in(&self, folder: &str) -> bool {
        !self.under(folder).is_empty()
    }

    pub(super) fn position(&self, path: &str) -> Option<usize> {
        self.entries.binary_search_by(|entry| entry.path.as_str().cmp(path)).ok()
    }

    /// The entries in a folder, at any depth.
    pub(super) fn under(&self, folder: &str) -> &[IndexEntry] {
        if folder.is_empty() {
            return &self.entries;
        }
        let prefix = format!("{folder}/");
        let rest = &self.entries[self.entries.partition_point(|entry| entry.path < prefix)..];
        &rest[..rest.partition_point(|entry| entry.path.starts_with(&prefix))]
    }
}
