//! What tells a source that was renamed from another source.

use std::path::Path;

use crate::base::digest;
use crate::base::files::{Disk, FileSystem, git};
use crate::base::paths::slashed;
use crate::frontend::project::Project;

/// A hash of the way to the source and of its repository's name. A script may clone one plugin after another into the
/// same folder, so the way alone is not enough.
pub fn of(project: &Project) -> String {
    let source = project.base.join(&project.config.source);
    let way = pathdiff::diff_paths(&source, &project.out).unwrap_or_else(|| source.clone());
    digest::short(&format!("{}\n{}", slashed(&way), repository_name(&source).unwrap_or_default()))
}

/// The end of the first remote's address, which is the same over SSH and HTTPS, and in a fork.
fn repository_name(folder: &Path) -> Option<String> {
    // Manifests have hashes without the name for a worktree or a submodule.
    let address = git::remote(&Disk, Disk.repository_of(folder).filter(|root| root.join(".git").is_dir())?)?;
    let name = address.trim_end_matches('/').rsplit(['/', ':']).next()?;
    Some(name.trim_end_matches(".git").to_owned())
}
