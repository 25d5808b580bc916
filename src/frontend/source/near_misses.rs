//! Files and folders that are named almost as a host wants them, and so would be passed over in silence.

use std::path::Path;

use super::components::DEFAULT_FOLDERS;
use super::plugin::{HOOKS_FILE, SERVERS_FILE, has_markdown};
use super::{Loader, manifest};
use crate::base::span::Span;
use crate::base::words::{join_path, within};
use crate::diagnostics::{Finding, Rule};

impl Loader<'_> {
    /// `listed` are the places that the plugin loads, in which any spelling will do.
    pub(super) fn near_misses(&mut self, folder: &str, listed: &[&str]) {
        let root = self.base.join(folder);
        let mut found = Vec::new();
        for (_, wanted) in DEFAULT_FOLDERS {
            // The folder of the manifest is a common guess for the components too.
            let beside_manifest = Some(format!(".claude-plugin/{wanted}")).filter(|_| !root.join(wanted).exists());
            let misplaced = other_spelling(&root, wanted).or(beside_manifest);
            let misplaced = misplaced.filter(|path| !root.join(path).is_symlink() && has_markdown(&root.join(path)));
            if let Some(path) = misplaced
                && !listed.iter().any(|place| *place == path || within(place, &path).is_some())
            {
                found.push(refusal(folder, &path, wanted));
            }
        }
        found.extend([manifest::PATH, HOOKS_FILE, SERVERS_FILE].iter().filter_map(|it| of_file(self.base, folder, it)));
        found.retain(|finding| !self.config.exclude.matches_as(finding.span.path(), true));
        self.findings.extend(found);
    }
}

/// `wanted` is a path from `folder`, which is one from `base`.
pub fn of_file(base: &Path, folder: &str, wanted: &str) -> Option<Finding> {
    other_spelling(&base.join(folder), wanted).map(|found| refusal(folder, &found, wanted))
}

fn refusal(folder: &str, found: &str, wanted: &str) -> Finding {
    let message = format!("this is read only under the name `{wanted}`");
    Finding::new(Rule::MisplacedFile, &Span::path_only(join_path(folder, found)), message)
        .help("rename it; letter case counts, and Windows may hide a `.txt` at the end")
}

/// What is there in place of `wanted`, in other letter case or with the `.txt` that Notepad adds.
///
/// It goes by the listing, so that a file system that ignores case gives the same answer.
fn other_spelling(root: &Path, wanted: &str) -> Option<String> {
    let mut found = String::new();
    for part in wanted.split('/') {
        let folder = Some(root.join(&found)).filter(|folder| found.is_empty() || !folder.is_symlink())?;
        let names = folder.read_dir().ok()?.flatten().filter_map(|entry| entry.file_name().into_string().ok());
        let alike = names.filter(|name| name.strip_suffix(".txt").unwrap_or(name).eq_ignore_ascii_case(part));
        found = join_path(&found, &alike.min_by_key(|name| (name != part, name.clone()))?);
    }
    Some(found).filter(|found| found != wanted)
}
