//! Where a symbolic link may lead.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};

/// The root of the git repository that holds a folder.
pub fn repository(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| is_repository(folder))
}

/// Sandboxes leave empty `.git` folders behind, which git passes over too.
pub fn is_repository(folder: &Path) -> bool {
    let git = folder.join(".git");
    git.is_file() || git.join("HEAD").exists()
}

/// In a submodule or a worktree `.git` is a file that names git's folder.
pub fn git_folder(repository: &Path) -> PathBuf {
    let git = repository.join(".git");
    match pointer(&git) {
        Some(text) => repository.join(text.trim_start_matches("gitdir: ")),
        None => git,
    }
}

/// The line in one of git's files that only name another place.
pub fn pointer(file: &Path) -> Option<String> {
    let text = file.is_file().then(|| std::fs::read_to_string(file).ok())??;
    Some(text.trim().to_owned())
}

/// The canonical path, unless links lead out of `boundary`, into a `.git`, or nowhere.
pub fn follow(on_disk: &Path, shown: &str, boundary: &Path) -> Result<PathBuf, Finding> {
    let refuse = |message| Finding::new(Rule::UnsafePath, &Span::path_only(shown), message);
    let real = dunce::canonicalize(on_disk).map_err(|_| refuse("this link leads nowhere, or back to itself"))?;
    let inner = real.strip_prefix(boundary).map_err(|_| refuse("this link leads out of the repository"))?;
    if inner.iter().any(is_git_folder) { Err(refuse("this link leads into git's own files")) } else { Ok(real) }
}

/// In any letter case, since some file systems ignore it.
pub fn is_git_folder(name: &OsStr) -> bool {
    name.eq_ignore_ascii_case(".git")
}
