//! Paths on the disk.

use std::path::{Path, PathBuf};

/// The canonical form of a path whose last parts may not exist yet.
pub fn resolve(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolve(parent).join(name),
        (Some(parent), None) => resolve(parent).parent().map_or_else(|| path.to_owned(), Path::to_owned),
        (None, _) => path.to_owned(),
    })
}
