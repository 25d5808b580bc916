//! The files that git ignores. Their copies would have other paths, which no ignore rule covers.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::base::files::{Disk, FileSystem};
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::source::ignore_rules::is_ignored;

pub struct Ignored {
    root: PathBuf,
    /// What git lists, from the root. Without its answer, the ignore files decide.
    listed: Option<Vec<PathBuf>>,
}

impl Ignored {
    /// `root` is canonical.
    pub fn under(root: &Path) -> Self {
        Self { root: root.to_owned(), listed: ask_git(root) }
    }

    /// Whether git ignores the file at a path from the root, or the file that it is a link to.
    pub fn has(&self, path: &str) -> bool {
        let on_disk = self.root.join(path);
        self.covers(&on_disk) || dunce::canonicalize(&on_disk).is_ok_and(|real| self.covers(&real))
    }

    fn covers(&self, on_disk: &Path) -> bool {
        match (&self.listed, on_disk.strip_prefix(&self.root)) {
            (Some(listed), Ok(path)) => listed.iter().any(|ignored| path.starts_with(ignored)),
            _ => is_ignored(&Disk, on_disk, Disk.repository_of(&self.root).unwrap_or(&self.root), &self.root),
        }
    }
}

/// Only git knows the user's own rules, and which files it tracks in spite of a rule.
fn ask_git(root: &Path) -> Option<Vec<PathBuf>> {
    let mut git = Command::new("git");
    // A repository's settings can name a monitor, which is a program.
    git.current_dir(root).args(["-c", "core.fsmonitor=false"]);
    git.args(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
    let output = git.output().ok().filter(|output| output.status.success())?;
    let listing = String::from_utf8_lossy(&output.stdout);
    let paths: Vec<_> = listing.split_terminator('\0').map(PathBuf::from).collect();
    // A root that is ignored as a whole, such as a downloaded package, was still asked for by name.
    let is_root = |path: &PathBuf| path == Path::new(".");
    (!paths.iter().any(is_root)).then_some(paths)
}

/// Says that the file at a shown path is left out.
pub fn finding(shown: &str) -> Finding {
    Finding::new(Rule::NotImported, &Span::path_only(shown), "a file that git ignores is left out")
        .help("it may hold a secret, and git would see the copy; if it is for everyone, `git add --force` it first")
}
