//! Where git keeps its own files.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::FileSystem;

/// In any letter case, since some file systems ignore it.
pub fn is_git_folder(name: &OsStr) -> bool {
    name.eq_ignore_ascii_case(".git")
}

/// In a submodule or a worktree `.git` is a file that names git's folder.
pub fn own_folder(files: &dyn FileSystem, repository: &Path) -> PathBuf {
    let git = repository.join(".git");
    match text_of(files, &git) {
        Some(text) => repository.join(text.trim_start_matches("gitdir: ")),
        None => git,
    }
}

/// The git folder of a worktree names that of the main one.
pub fn shared_folder(files: &dyn FileSystem, repository: &Path) -> PathBuf {
    let own = own_folder(files, repository);
    match text_of(files, &own.join("commondir")) {
        Some(shared) => own.join(shared),
        None => own,
    }
}

/// The address of the first remote.
pub fn remote(files: &dyn FileSystem, repository: &Path) -> Option<String> {
    let settings = text_of(files, &shared_folder(files, repository).join("config"))?;
    settings.lines().find_map(|line| line.trim().strip_prefix("url = ")).map(str::to_owned)
}

/// One of git's small files, without its last line end.
fn text_of(files: &dyn FileSystem, file: &Path) -> Option<String> {
    if !files.is_file(file) {
        return None;
    }
    let text = files.read_utf8(file).ok().flatten()?;
    Some(text.trim().to_owned())
}
