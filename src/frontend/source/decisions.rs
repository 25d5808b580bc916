//! What ships without the author having said so. A build names it, and a release stops for it.

use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;

use super::Loader;
use super::barriers::RootKind;
use super::walk::FoundFile;
use crate::base::search::places;
use crate::base::span::Span;
use crate::ir::Plugin;

/// Components whose names many repositories use for files of their own.
const AMBIGUOUS_COMPONENTS: [&str; 3] = ["bin", "workflows", "themes"];
const PAPERS: [&str; 5] = ["license", "licence", "readme", "notice", "copying"];

/// A file that ships, as far as a decision about it goes.
pub struct Candidate {
    path: String,
    unexpected: Option<String>,
}

impl Candidate {
    pub fn of(file: &FoundFile) -> Self {
        // An empty file, such as a `.gitkeep`, gives nothing away.
        let unexpected = if file.size == 0 { None } else { file.unexpected.clone() };
        Self { path: file.path.clone(), unexpected }
    }
}

/// What speaks for a top-level entry.
pub struct Claims<'a> {
    pub root: RootKind,
    pub components: &'a [&'a str],
    /// The text of the plugin's manifest, hooks and servers.
    pub settings: &'a [Span],
}

impl Loader<'_> {
    /// The files and folders that need a place in `include` or `exclude`, from the plugin's root.
    pub(super) fn undecided(&self, plugin: &Plugin, files: &[Candidate], claims: &Claims) -> Vec<String> {
        let include = &self.config.include;
        let mut is_expected = HashMap::new();
        let mut undecided = BTreeSet::new();
        for file in files {
            let is_included = include.matches(&plugin.shown_path(&file.path));
            let top = file.path.split('/').next().unwrap_or_default();
            let is_open = claims.root == RootKind::Repository && !is_included;
            if is_open && !*is_expected.entry(top).or_insert_with(|| belongs_to(plugin, top, claims)) {
                undecided.insert(top);
                continue;
            }
            // A wildcard, or the name of a folder above, says nothing of what is hidden or ignored in there.
            if let Some(path) = &file.unexpected
                && !(is_included && include.spells_out(&plugin.shown_path(path)))
            {
                undecided.insert(path);
            }
        }
        undecided.into_iter().map(str::to_owned).collect()
    }
}

/// Whether a name at the root of a repository is plainly part of the plugin.
fn belongs_to(plugin: &Plugin, name: &str, claims: &Claims) -> bool {
    let is_component = claims.components.iter().any(|path| path.split('/').next() == Some(name));
    if (is_component && !AMBIGUOUS_COMPONENTS.contains(&name)) || name == ".claude-plugin" {
        return true;
    }
    if PAPERS.iter().any(|paper| name.to_lowercase().starts_with(paper)) {
        return true;
    }
    let definitions = plugin.items.iter().map(|item| &item.file);
    let texts: Vec<_> =
        definitions.chain(plugin.texts_in_skills().map(|text| &text.origin)).chain(claims.settings).collect();
    !name.starts_with('.') && texts.par_iter().any(|text| mentions(plugin, text.text(), name))
}

/// A name is mentioned after a root variable, or as the start of the path to a file that the plugin has. A bare
/// `package.json` and a made-up `tests/a.py` are the user's.
fn mentions(plugin: &Plugin, text: &str, name: &str) -> bool {
    let is_part = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
    places(text, name).any(|at| {
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        let parent = before.strip_suffix('/').map(|parent| parent.trim_end_matches(['"', '\'', '\\']));
        let after_root =
            parent.is_some_and(|parent| parent.ends_with(['}', '.']) || parent.ends_with(char::is_uppercase));
        let starts_path = parent.is_none() && !before.ends_with(|c| is_part(c) || c == '.');
        let leads_to_a_file = || {
            let path = text[at..].split(|c| !is_part(c) && c != '/' && c != '.').next().unwrap_or_default();
            plugin.resource(path.trim_end_matches('.')).is_some()
        };
        !after.starts_with(is_part) && (after_root || (starts_path && after.starts_with('/') && leads_to_a_file()))
    })
}
