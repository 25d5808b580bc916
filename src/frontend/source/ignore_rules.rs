//! What git ignores.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use encoding_rs::UTF_8;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::base::files::{FileKind, FileSystem, git};

pub const FILE_NAME: &str = ".gitignore";

/// Whether git ignores a path or a folder above it. The folders that hold `root`, where the work starts, do not count.
pub fn is_ignored(files: &dyn FileSystem, path: &Path, repository: &Path, root: &Path) -> bool {
    for part in path.ancestors() {
        if !part.starts_with(repository) || root.starts_with(part) {
            break;
        }
        let is_folder = part != path || files.is_folder(part);
        if IgnoreRules::above(files, part, repository).ignores(part, is_folder) {
            return true;
        }
    }
    false
}

/// The `.gitignore` files on the way down to a file. The user's global one is not read: it differs between machines.
#[derive(Clone)]
pub struct IgnoreRules<'a> {
    files: &'a dyn FileSystem,
    /// The outermost first.
    rules: Vec<Arc<Gitignore>>,
}

/// The ignore files above the plugins of a source. Most are above all of them, and are compiled once.
#[derive(Default)]
pub struct IgnoreFiles(Mutex<HashMap<PathBuf, Arc<CompiledOnce>>>);

type CompiledOnce = OnceLock<Option<Arc<Gitignore>>>;

impl IgnoreFiles {
    pub fn above<'a>(&self, files: &'a dyn FileSystem, path: &Path, boundary: &Path) -> IgnoreRules<'a> {
        let mut rules =
            Vec::from_iter(self.get(files, git::shared_folder(files, boundary).join("info/exclude"), boundary));
        let folders: Vec<_> = path.ancestors().skip(1).take_while(|folder| folder.starts_with(boundary)).collect();
        for folder in folders.into_iter().rev() {
            rules.extend(self.get(files, folder.join(FILE_NAME), folder));
        }
        IgnoreRules { files, rules }
    }

    fn get(&self, files: &dyn FileSystem, file: PathBuf, folder: &Path) -> Option<Arc<Gitignore>> {
        let slot = Arc::clone(self.0.lock().ok()?.entry(file.clone()).or_default());
        slot.get_or_init(|| compile(files, &file, folder)).clone()
    }
}

impl<'a> IgnoreRules<'a> {
    pub fn above(files: &'a dyn FileSystem, path: &Path, boundary: &Path) -> Self {
        IgnoreFiles::default().above(files, path, boundary)
    }

    /// `folder` is the path by which the folder is reached, which a link makes differ from `on_disk`.
    pub fn enter(&mut self, on_disk: &Path, folder: &Path) {
        self.rules.extend(compile(self.files, &on_disk.join(FILE_NAME), folder));
    }

    /// It forgets the rules of the folders that the walk has left.
    pub fn ignores(&mut self, path: &Path, is_folder: bool) -> bool {
        self.rules.retain(|rules| path.starts_with(rules.path()));
        for rules in self.rules.iter().rev() {
            let verdict = rules.matched(path, is_folder);
            if !verdict.is_none() {
                return verdict.is_ignore();
            }
        }
        false
    }
}

/// Like git, it follows no link to an ignore file, and skips the lines that do not parse.
fn compile(files: &dyn FileSystem, file: &Path, folder: &Path) -> Option<Arc<Gitignore>> {
    if !matches!(files.kind(file), Ok(FileKind::File)) {
        return None;
    }
    let bytes = files.read(file).ok()??;
    let mut builder = GitignoreBuilder::new(folder);
    // PowerShell writes UTF-16, which `decode` knows by its mark.
    for line in UTF_8.decode(&bytes).0.lines() {
        let _ = builder.add_line(None, line);
    }
    builder.build().ok().map(Arc::new)
}
