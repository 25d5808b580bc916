//! What git ignores.

use std::path::Path;

use encoding_rs::UTF_8;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::base::files::{FileKind, FileSystem, git};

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
pub struct IgnoreRules<'a> {
    files: &'a dyn FileSystem,
    /// The outermost first.
    rules: Vec<Gitignore>,
}

impl<'a> IgnoreRules<'a> {
    pub fn above(files: &'a dyn FileSystem, path: &Path, boundary: &Path) -> Self {
        let mut rules = Self { files, rules: Vec::new() };
        rules.add(&git::shared_folder(files, boundary).join("info/exclude"), boundary);
        let folders: Vec<_> = path.ancestors().skip(1).take_while(|folder| folder.starts_with(boundary)).collect();
        for folder in folders.into_iter().rev() {
            rules.enter(folder, folder);
        }
        rules
    }

    /// `folder` is the path by which the folder is reached, which a link makes differ from `on_disk`.
    pub fn enter(&mut self, on_disk: &Path, folder: &Path) {
        self.add(&on_disk.join(".gitignore"), folder);
    }

    /// Like git, it follows no link to an ignore file, and skips the lines that do not parse.
    fn add(&mut self, file: &Path, folder: &Path) {
        if !matches!(self.files.kind(file), Ok(FileKind::File)) {
            return;
        }
        let Ok(Some(bytes)) = self.files.read(file) else { return };
        let mut builder = GitignoreBuilder::new(folder);
        // PowerShell writes UTF-16, which `decode` knows by its mark.
        for line in UTF_8.decode(&bytes).0.lines() {
            let _ = builder.add_line(None, line);
        }
        self.rules.extend(builder.build().ok());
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
