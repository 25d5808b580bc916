//! The one way to read files: from the disk, from a git revision, or from unsaved text laid over either.
//!
//! Every path is absolute, and is spelled as the disk would have it.

mod disk;
pub mod git;
mod index;
mod revision;
mod unsaved;

use std::ffi::OsString;
use std::fmt::Debug;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use disk::{Disk, is_executable};
pub use index::{GitMode, Index};
pub use revision::Revision;
pub use unsaved::Unsaved;

use crate::base::error::{IoContext, Result};

/// No larger file is held in memory to be parsed or searched. It can still be streamed.
pub const MAX_TEXT_BYTES: u64 = 4 << 20;
/// As many links in a row as Linux follows.
pub const MAX_LINKS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Folder,
    Link,
    /// A pipe, a socket or a device, which may block whoever opens it.
    Special,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Metadata {
    pub kind: FileKind,
    pub size: u64,
    pub is_executable: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct FolderEntry {
    pub name: OsString,
    pub kind: FileKind,
}

pub struct OpenFile<'a> {
    pub size: u64,
    pub bytes: Box<dyn Read + 'a>,
}

pub trait FileSystem: Debug + Send + Sync {
    /// What lies at a path. Only this method leaves a link at the end of the path unfollowed.
    fn kind(&self, path: &Path) -> io::Result<FileKind>;

    fn metadata(&self, path: &Path) -> io::Result<Metadata>;

    /// Where a path leads, with no link and no `..` left in it. That may be anywhere, so the caller has to look.
    fn real_path(&self, path: &Path) -> io::Result<PathBuf>;

    /// In no particular order.
    fn list(&self, folder: &Path) -> io::Result<Vec<FolderEntry>>;

    /// Drop the file before asking anything else: a revision hands out one file at a time, and would wait for ever.
    fn open(&self, path: &Path) -> io::Result<OpenFile<'_>>;

    /// Whether a folder is the root of a git repository.
    fn is_repository(&self, folder: &Path) -> bool;

    /// What git tracks in a repository.
    fn index(&self, repository: &Path) -> Result<Arc<Index>>;

    // The rest is made of the methods above.

    /// What a path leads to.
    fn target_kind(&self, path: &Path) -> io::Result<FileKind> {
        match self.kind(path)? {
            FileKind::Link => self.kind(&self.real_path(path)?),
            kind => Ok(kind),
        }
    }

    /// Whether something has this name, even a link that leads nowhere.
    fn has_entry(&self, path: &Path) -> bool {
        self.kind(path).is_ok()
    }

    fn exists(&self, path: &Path) -> bool {
        self.target_kind(path).is_ok()
    }

    fn is_file(&self, path: &Path) -> bool {
        matches!(self.target_kind(path), Ok(FileKind::File))
    }

    fn is_folder(&self, path: &Path) -> bool {
        matches!(self.target_kind(path), Ok(FileKind::Folder))
    }

    fn is_link(&self, path: &Path) -> bool {
        matches!(self.kind(path), Ok(FileKind::Link))
    }

    /// The bytes of a file, unless there are more than [`MAX_TEXT_BYTES`].
    fn read(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        self.read_up_to(path, MAX_TEXT_BYTES)
    }

    /// The bytes of a file, unless there are more than `limit`.
    fn read_up_to(&self, path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
        let file = self.open(path).cannot("read", path)?;
        if file.size > limit {
            return Ok(None);
        }
        // With a byte to spare, finding the end does not grow the buffer.
        let mut bytes = Vec::with_capacity(file.size as usize + 1);
        file.bytes.take(limit).read_to_end(&mut bytes).cannot("read", path)?;
        Ok(Some(bytes))
    }

    /// The text of a file, unless it is too large or not UTF-8.
    fn read_utf8(&self, path: &Path) -> Result<Option<String>> {
        Ok(self.read(path)?.and_then(|bytes| String::from_utf8(bytes).ok()))
    }

    /// The real path of something whose last parts may not exist yet.
    fn resolve(&self, path: &Path) -> PathBuf {
        if let Ok(real) = self.real_path(path) {
            return real;
        }
        let Some(parent) = path.parent() else { return path.to_owned() };
        let parent = self.resolve(parent);
        match path.file_name() {
            Some(name) => parent.join(name),
            // The path ends in `..`.
            None => parent.parent().unwrap_or(path).to_owned(),
        }
    }

    /// The root of the git repository that holds a folder.
    fn repository_of<'p>(&self, folder: &'p Path) -> Option<&'p Path> {
        folder.ancestors().find(|folder| self.is_repository(folder))
    }
}

/// A file system to keep and hand on. The default is the disk.
#[derive(Clone, Debug)]
pub struct SharedFiles(pub Arc<dyn FileSystem>);

impl Default for SharedFiles {
    fn default() -> Self {
        Self(Arc::new(Disk))
    }
}

impl Deref for SharedFiles {
    type Target = dyn FileSystem;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests;
