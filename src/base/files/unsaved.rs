//! Text in memory, laid over other files: the fixes that are being tried.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{FileKind, FileSystem, FolderEntry, Index, Metadata, OpenFile, SharedFiles};
use crate::base::error::Result;

/// A text replaces the file at its path. Where there is none, it is a new file that git does not track yet, and the
/// folders above it exist too.
#[derive(Debug)]
pub struct Unsaved {
    saved: SharedFiles,
    /// By their real paths, since links can give one file several names.
    texts: BTreeMap<PathBuf, Vec<u8>>,
}

impl Unsaved {
    pub fn over(saved: SharedFiles) -> Self {
        Self { saved, texts: BTreeMap::new() }
    }

    pub fn set(&mut self, path: &Path, text: Vec<u8>) {
        self.texts.insert(self.saved.resolve(path), text);
    }

    fn text(&self, path: &Path) -> Option<&[u8]> {
        // Resolving a path takes a call to the system for each of its parts.
        if self.texts.is_empty() {
            return None;
        }
        self.texts.get(&self.saved.resolve(path)).map(Vec::as_slice)
    }

    /// The paths of the texts at or under a real path, from there.
    fn under<'a>(&'a self, real: &'a Path) -> impl Iterator<Item = &'a Path> {
        self.texts.range(real.to_owned()..).map_while(move |(path, _)| path.strip_prefix(real).ok())
    }

    /// What the texts alone put at a path.
    fn new_kind(&self, path: &Path) -> Option<FileKind> {
        let real = self.saved.resolve(path);
        let inner = self.under(&real).next()?;
        Some(if inner.as_os_str().is_empty() { FileKind::File } else { FileKind::Folder })
    }
}

impl FileSystem for Unsaved {
    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        self.saved.kind(path).or_else(|missing| self.new_kind(path).ok_or(missing))
    }

    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        let mut metadata = match self.saved.metadata(path) {
            Ok(saved) => saved,
            Err(missing) => Metadata { kind: self.new_kind(path).ok_or(missing)?, size: 0, is_executable: false },
        };
        if let Some(text) = self.text(path) {
            metadata.size = text.len() as u64;
        }
        Ok(metadata)
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        match self.saved.real_path(path) {
            Err(_) if self.new_kind(path).is_some() => Ok(self.saved.resolve(path)),
            saved => saved,
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<FolderEntry>> {
        let mut entries = match self.saved.list(folder) {
            Err(_) if self.new_kind(folder) == Some(FileKind::Folder) => Vec::new(),
            saved => saved?,
        };
        let real = self.saved.resolve(folder);
        for inner in self.under(&real) {
            let mut names = inner.iter();
            let Some(name) = names.next() else { continue };
            if entries.iter().all(|entry| entry.name != name) {
                let kind = if names.next().is_some() { FileKind::Folder } else { FileKind::File };
                entries.push(FolderEntry { name: name.to_owned(), kind });
            }
        }
        Ok(entries)
    }

    fn open(&self, path: &Path) -> io::Result<OpenFile<'_>> {
        match self.text(path) {
            Some(text) => Ok(OpenFile { size: text.len() as u64, bytes: Box::new(text) }),
            None => self.saved.open(path),
        }
    }

    fn is_repository(&self, folder: &Path) -> bool {
        self.saved.is_repository(folder)
    }

    fn index(&self, repository: &Path) -> Result<Arc<Index>> {
        self.saved.index(repository)
    }
}
