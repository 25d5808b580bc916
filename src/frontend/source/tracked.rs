//! What git says of a path, in whichever of the source's repositories it lies.

use std::borrow::Cow;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

use crate::base::error::Result;
use crate::base::files::{FileKind, FileSystem, GitMode, Index, MAX_LINKS, Metadata};
use crate::base::paths::{slashed, within};

#[derive(Clone)]
struct Repository {
    root: PathBuf,
    index: Arc<Index>,
}

/// Every path that it is asked about is canonical.
#[derive(Clone)]
pub struct Tracked<'a> {
    files: &'a dyn FileSystem,
    /// The innermost first, since that is the one that tracks a path.
    repositories: Vec<Repository>,
}

impl<'a> Tracked<'a> {
    pub fn new(files: &'a dyn FileSystem) -> Self {
        Self { files, repositories: Vec::new() }
    }

    pub fn read(&mut self, root: &Path) -> Result<()> {
        if self.repositories.iter().any(|known| known.root == root) {
            return Ok(());
        }
        self.repositories.push(Repository { root: root.to_owned(), index: self.files.index(root)? });
        self.repositories.sort_by_key(|repository| std::cmp::Reverse(repository.root.as_os_str().len()));
        Ok(())
    }

    /// Whether a path lies in a repository, so that it can be called untracked at all.
    pub fn is_in_repository(&self, path: &Path) -> bool {
        self.locate(path).is_some()
    }

    pub fn has_file(&self, path: &Path) -> bool {
        self.mode(path).is_some()
    }

    pub fn has_files_in(&self, folder: &Path) -> bool {
        self.locate(folder).is_some_and(|(index, path)| index.has_files_in(&path))
    }

    pub fn is_submodule(&self, path: &Path) -> bool {
        self.mode(path) == Some(GitMode::Submodule)
    }

    /// The run bit that a clone will have. A `chmod +x` counts before it is staged, where git would notice it.
    pub fn is_executable(&self, path: &Path, found: &Metadata) -> bool {
        match self.mode(path) {
            Some(GitMode::Executable) => true,
            Some(_) => found.is_executable && !self.misses_run_bits(path),
            // Windows has no such bit, and Git's Bash there goes by the first line.
            None if cfg!(windows) => self.has_interpreter_line(path),
            None => found.is_executable,
        }
    }

    pub fn misses_run_bits(&self, path: &Path) -> bool {
        self.locate(path).is_some_and(|(index, _)| !index.trusts_run_bits)
    }

    fn has_interpreter_line(&self, path: &Path) -> bool {
        let mut start = [0; 2];
        self.files.open(path).is_ok_and(|mut file| file.bytes.read_exact(&mut start).is_ok()) && start == *b"#!"
    }

    pub fn has_local_line_ends(&self, path: &Path) -> bool {
        self.locate(path).is_some_and(|(index, path)| index.with_local_line_ends.contains(&*path))
    }

    /// Whether git has a link here, and the checkout a file that holds the link's target, as on Windows.
    pub fn is_link_as_text(&self, path: &Path) -> bool {
        self.mode(path) == Some(GitMode::Link) && matches!(self.files.kind(path), Ok(FileKind::File))
    }

    /// Where a path leads once the links that were checked out as text are followed. It may lead anywhere.
    pub fn through_links(&self, path: &Path) -> PathBuf {
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            match self.through_first_link(&path) {
                Some(further) => path = further,
                None => return path,
            }
        }
        // Nothing lies below a file, so a circle leads nowhere.
        path.join("circle")
    }

    fn through_first_link(&self, path: &Path) -> Option<PathBuf> {
        let mut walked = PathBuf::new();
        let mut parts = path.components();
        while let Some(part) = parts.next() {
            if part == Component::ParentDir {
                walked.pop();
                continue;
            }
            walked.push(part);
            if self.is_link_as_text(&walked) {
                let target = self.files.read_utf8(&walked).ok()??;
                walked.pop();
                walked.push(target.trim_end_matches(['\r', '\n']));
                walked.extend(parts);
                return Some(walked);
            }
        }
        None
    }

    fn mode(&self, path: &Path) -> Option<GitMode> {
        let (index, path) = self.locate(path)?;
        index.mode(&path)
    }

    /// The index that a path belongs to, and the path as that index spells it.
    fn locate<'p>(&self, path: &'p Path) -> Option<(&Index, Cow<'p, str>)> {
        for repository in &self.repositories {
            // Going by the text is many times faster, and this is asked several times for every file.
            let texts = path.to_str().zip(repository.root.to_str()).filter(|_| MAIN_SEPARATOR == '/');
            if let Some(inner) = texts.and_then(|(path, root)| within(path, root)) {
                return Some((&repository.index, inner.trim_end_matches('/').into()));
            }
            if let Ok(inner) = path.strip_prefix(&repository.root) {
                return Some((&repository.index, slashed(inner).into()));
            }
        }
        None
    }
}
