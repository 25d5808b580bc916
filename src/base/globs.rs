//! File patterns, which read as they do in `.gitignore`.

use std::collections::HashMap;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use itertools::Itertools;

use crate::base::paths::{folder_of, within};

#[derive(Clone, Debug)]
pub struct Globs {
    /// As they are written.
    pub patterns: Vec<String>,
    matcher: Gitignore,
    /// Patterns may be written from this folder as well as from the one that paths start in.
    base: String,
}

impl Default for Globs {
    fn default() -> Self {
        Self { patterns: Vec::new(), matcher: Gitignore::empty(), base: String::new() }
    }
}

impl Globs {
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a str>, base: &str) -> Result<Self, ignore::Error> {
        let mut builder = GitignoreBuilder::new("");
        builder.allow_unclosed_class(false);
        let patterns: Vec<_> = patterns.into_iter().map(str::to_owned).collect();
        for pattern in &patterns {
            // People write `./docs` for what `.gitignore` spells `/docs`.
            let line = if pattern.starts_with("./") { &pattern[1..] } else { pattern };
            builder.add_line(None, line)?;
        }
        Ok(Self { patterns, matcher: builder.build()?, base: base.to_owned() })
    }

    pub fn patterns(&self) -> Vec<&str> {
        self.patterns.iter().map(String::as_str).collect()
    }

    pub fn matches(&self, path: &str) -> bool {
        self.matches_as(path, false)
    }

    pub fn matches_as(&self, path: &str, is_folder: bool) -> bool {
        // The matcher takes relative paths only.
        let matches = |path: &str| {
            !std::path::Path::new(path).has_root()
                && self.matcher.matched_path_or_any_parents(path, is_folder).is_ignore()
        };
        if self.matcher.is_empty() {
            return false;
        }
        matches(path) || (!self.base.is_empty() && within(path, &self.base).is_some_and(matches))
    }

    /// Whether a pattern is this very path, and not a wildcard or a folder above it.
    pub fn names(&self, path: &str) -> bool {
        self.any_literal(path, |pattern, path| pattern == path)
    }

    /// Whether a pattern spells out a path in this folder.
    pub fn leads_into(&self, folder: &str) -> bool {
        self.any_literal(folder, |pattern, folder| within(pattern, folder).is_some())
    }

    /// Whether some pattern was written with this file or folder in mind: it has its path, or ends in its name.
    pub fn spells_out(&self, path: &str) -> bool {
        let same_name = |pattern: &str, path: &str| pattern.rsplit('/').next() == path.rsplit('/').next();
        self.leads_into(path) || self.any_literal(path, same_name)
    }

    fn any_literal(&self, path: &str, holds: impl Fn(&str, &str) -> bool) -> bool {
        let from_base = within(path, &self.base).unwrap_or(path);
        self.patterns.iter().any(|pattern| {
            let pattern = pattern.trim_start_matches("./").trim_matches('/');
            holds(pattern, path) || holds(pattern, from_base)
        })
    }
}

/// Finds, among many lists of patterns, the few that may match a path.
#[derive(Debug, Default)]
pub struct GlobIndex {
    /// A pattern that spells out a file's or folder's name matches only the paths that have the name.
    by_name: HashMap<String, Vec<usize>>,
    others: Vec<usize>,
}

impl GlobIndex {
    /// Each list is given as its patterns.
    pub fn new(lists: &[Vec<&str>]) -> Self {
        let uses = lists.iter().flatten().flat_map(|pattern| spelt_names(pattern)).counts();
        let mut index = Self::default();
        for (position, patterns) in lists.iter().enumerate() {
            for pattern in patterns.iter().filter(|pattern| !pattern.starts_with('!')) {
                match spelt_names(pattern).min_by_key(|name| uses.get(name)) {
                    Some(rarest) => index.by_name.entry(rarest.to_owned()).or_default().push(position),
                    None => index.others.push(position),
                }
            }
        }
        index
    }

    /// The positions of the lists, in no order and perhaps twice.
    pub fn candidates(&self, path: &str) -> impl Iterator<Item = usize> {
        let names = path.split('/').filter(|_| !self.by_name.is_empty());
        names.filter_map(|name| self.by_name.get(name)).flatten().chain(&self.others).copied()
    }
}

fn spelt_names(pattern: &str) -> impl Iterator<Item = &str> {
    // Brackets may hold a slash.
    let plain_start = pattern.find(['{', '[', '\\']).map_or(pattern.trim_end(), |at| folder_of(&pattern[..at]));
    plain_start.split('/').filter(|name| !matches!(*name, "" | ".") && !name.contains(['*', '?']))
}

/// `docs\drafts`, also where TOML has made a tab of the `\t` in `docs\tests`.
pub fn is_windows_path(pattern: &str) -> bool {
    let is_escape = |after: &str| after.starts_with(['[', ']', '{', '}', '!', '#', ' ', '?', ',']);
    pattern.contains(char::is_control) || !pattern.split('\\').skip(1).all(is_escape)
}

/// The pattern that matches this very text.
pub fn literal(path: &str) -> String {
    let mut pattern = String::new();
    for sign in path.chars() {
        match sign {
            // `\*` would be taken for a Windows path.
            '*' => pattern += "[*]",
            '[' | ']' | '{' | '}' | '?' | '\\' => pattern.extend(['\\', sign]),
            _ => pattern.push(sign),
        }
    }
    pattern
}
