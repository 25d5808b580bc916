//! Paths on the disk.

use std::path::{Path, PathBuf};

use crate::base::files::{Disk, FileSystem};

/// The real path, on the disk, of something whose last parts may not exist yet.
pub fn resolve(path: &Path) -> PathBuf {
    Disk.resolve(path)
}
