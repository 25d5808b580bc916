//! Files and folders that are named almost as a host wants them, and so would be passed over in silence.

use std::path::Path;

use super::components::DEFAULT_FOLDERS;
use super::plugin::{HOOKS_FILE, SERVERS_FILE};
use super::{Loader, manifest};
use crate::base::files::{FileSystem, FolderEntry};
use crate::base::paths::{join_path, within};
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};

impl Loader<'_> {
    /// `listed` are the places that the plugin loads, in which any spelling will do.
    pub(super) fn near_misses(&mut self, folder: &str, listed: &[&str]) {
        let root = self.base.join(folder);
        let (mut found, entries) = (Vec::new(), self.files.list(&root).unwrap_or_default());
        for (_, wanted) in DEFAULT_FOLDERS {
            let path = match other_spelling(self.files, &root, &entries, wanted) {
                Some(path) => path,
                // The folder of the manifest is a common guess for the components too.
                None if !self.files.exists(&root.join(wanted)) => format!(".claude-plugin/{wanted}"),
                None => continue,
            };
            let is_listed = listed.iter().any(|place| *place == path || within(place, &path).is_some());
            if !is_listed && !self.files.is_link(&root.join(&path)) && self.has_markdown(&root.join(&path)) {
                found.push(refusal(folder, &path, wanted));
            }
        }
        for wanted in [manifest::PATH, HOOKS_FILE, SERVERS_FILE] {
            found
                .extend(other_spelling(self.files, &root, &entries, wanted).map(|path| refusal(folder, &path, wanted)));
        }
        found.retain(|finding| !self.config.exclude.matches_as(finding.span.path(), true));
        self.findings.extend(found);
    }
}

/// `wanted` is a path from `folder`, which is one from `base`.
pub fn of_file(files: &dyn FileSystem, base: &Path, folder: &str, wanted: &str) -> Option<Finding> {
    let root = base.join(folder);
    other_spelling(files, &root, &files.list(&root).ok()?, wanted).map(|found| refusal(folder, &found, wanted))
}

fn refusal(folder: &str, found: &str, wanted: &str) -> Finding {
    let message = format!("this is read only under the name `{wanted}`");
    Finding::new(Rule::MisplacedFile, &Span::path_only(join_path(folder, found)), message)
        .help("rename it; letter case counts, and Windows may hide a `.txt` at the end")
}

/// What is there in place of `wanted`, in other letter case or with the `.txt` that Notepad adds.
///
/// It goes by the listing, so that a file system that ignores case gives the same answer.
fn other_spelling(files: &dyn FileSystem, root: &Path, in_root: &[FolderEntry], wanted: &str) -> Option<String> {
    let mut found = String::new();
    for part in wanted.split('/') {
        let folder = root.join(&found);
        if !found.is_empty() && files.is_link(&folder) {
            return None;
        }
        let listed = if found.is_empty() { None } else { Some(files.list(&folder).ok()?) };
        let names = listed.as_deref().unwrap_or(in_root).iter().filter_map(|entry| entry.name.to_str());
        let alike = names.filter(|name| name.strip_suffix(".txt").unwrap_or(name).eq_ignore_ascii_case(part));
        // The right name, if it is there too.
        let nearest = alike.min_by_key(|name| (*name != part, *name))?;
        found = join_path(&found, nearest);
    }
    (found != wanted).then_some(found)
}
