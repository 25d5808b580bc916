//! What git ignores.

use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::links;
use crate::syntax::read;

/// Whether git ignores a path or a folder above it. The folders that hold `root`, where the work starts, do not count.
pub fn is_ignored(path: &Path, repository: &Path, root: &Path) -> bool {
    let mut own = path.ancestors().take_while(|path| path.starts_with(repository) && !root.starts_with(path));
    own.any(|part| IgnoreRules::above(part, repository).ignores(part, part != path || part.is_dir()))
}

/// The `.gitignore` files on the way down to a file. The user's global one is not read: it differs between machines.
pub struct IgnoreRules(Vec<Gitignore>);

impl IgnoreRules {
    pub fn above(path: &Path, boundary: &Path) -> Self {
        let mut rules = Self(Vec::new());
        rules.add(&shared_git_folder(boundary).join("info/exclude"), boundary);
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

    fn add(&mut self, file: &Path, folder: &Path) {
        // Like git, follow no link to an ignore file, and skip the lines that do not parse.
        if file.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
            let mut builder = GitignoreBuilder::new(folder);
            // PowerShell writes UTF-16.
            for line in UTF_8.decode(&read::bytes(file).ok().flatten().unwrap_or_default()).0.lines() {
                let _ = builder.add_line(None, line);
            }
            self.0.extend(builder.build().ok());
        }
    }

    pub fn ignores(&mut self, path: &Path, is_folder: bool) -> bool {
        self.0.retain(|rules| path.starts_with(rules.path()));
        let mut verdicts = self.0.iter().rev().map(|rules| rules.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

/// The git folder of a worktree names that of the main one.
fn shared_git_folder(repository: &Path) -> PathBuf {
    let own = links::git_folder(repository);
    match links::pointer(&own.join("commondir")) {
        Some(shared) => own.join(shared),
        None => own,
    }
}
