//! Where a symbolic link may lead.

use std::path::{Path, PathBuf};

use crate::base::files::FileSystem;
use crate::base::files::git::is_git_folder;
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};

/// The canonical path, unless links lead out of `boundary`, into a `.git`, or nowhere.
pub fn follow(files: &dyn FileSystem, on_disk: &Path, shown: &str, boundary: &Path) -> Result<PathBuf, Finding> {
    let refuse = |message| Finding::new(Rule::UnsafePath, &Span::path_only(shown), message);
    let real = files.real_path(on_disk).map_err(|_| refuse("this link leads nowhere, or back to itself"))?;
    let inner = real.strip_prefix(boundary).map_err(|_| refuse("this link leads out of the repository"))?;
    if inner.iter().any(is_git_folder) {
        return Err(refuse("this link leads into git's own files"));
    }
    Ok(real)
}
