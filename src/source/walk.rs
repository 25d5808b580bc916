//! Lists the files of a plugin, leaving out what is hidden, ignored, excluded or output.

use std::fs;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use walkdir::WalkDir;

use super::Loader;
use crate::error::{Error, IoContext, Result};
use crate::report::{Finding, Rule, Sink};
use crate::span::Span;
use crate::words::join_path;

pub struct Found {
    /// From the plugin's root.
    pub path: String,
    pub on_disk: PathBuf,
    pub executable: bool,
}

impl Loader<'_> {
    /// The names directly in a folder that are not hidden, in order.
    pub(super) fn names_in(&self, folder: &str) -> Result<Vec<String>> {
        let on_disk = self.base.join(folder);
        let mut names = Vec::new();
        for entry in fs::read_dir(&on_disk).cannot("list", &on_disk)? {
            names.push(entry.cannot("list", &on_disk)?.file_name().to_string_lossy().into_owned());
        }
        names.retain(|name| !name.starts_with('.') && !self.is_output(&on_disk.join(name)));
        names.sort();
        Ok(names)
    }

    /// Every file at or under `start`, a path from the root of the plugin in `folder`. `start` itself may be hidden.
    pub(super) fn walk(&mut self, folder: &str, start: &str) -> Result<Vec<Found>> {
        let root = dunce::canonicalize(self.base.join(folder)).cannot("open", &self.base.join(folder))?;
        let top = root.join(start);
        let mut files = Vec::new();
        if top.symlink_metadata().is_err() || !self.stays_inside(&top, &join_path(folder, start)) {
            return Ok(files);
        }
        let mut rules = IgnoreRules::above(&top, &self.boundary);
        let mut entries = WalkDir::new(&top).follow_links(true).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let on_disk =
                entry.as_ref().map_or_else(|error| error.path().unwrap_or(&top), |entry| entry.path()).to_owned();
            let parts = on_disk.strip_prefix(&root).unwrap_or(&on_disk).iter().map(|part| part.to_string_lossy());
            let path = parts.collect::<Vec<_>>().join("/");
            let shown = join_path(folder, &path);
            let is_folder = entry.as_ref().is_ok_and(|entry| entry.file_type().is_dir());
            let is_link = entry.as_ref().map_or(true, |entry| entry.path_is_symlink());
            let is_hidden = on_disk != top && path.rsplit('/').next().is_some_and(|name| name.starts_with('.'));
            let leads_to_ignored =
                || dunce::canonicalize(&on_disk).is_ok_and(|real| is_ignored(&real, &self.boundary, &root));
            let is_ignored = rules.ignores(&on_disk, is_folder) || (is_link && leads_to_ignored());
            if is_ignored && !is_hidden {
                self.leave_out(shown.clone(), "git ignores it");
            } else if is_hidden && !is_ignored && !path.ends_with(".gitkeep") {
                self.leave_out(shown.clone(), "it is hidden");
            }
            let is_skipped = is_hidden
                || is_ignored
                || self.config.exclude.matches_as(&shown, is_folder)
                || self.is_output(&on_disk)
                || (is_link && !self.stays_inside(&on_disk, &shown));
            match entry {
                _ if is_skipped && is_folder => entries.skip_current_dir(),
                _ if is_skipped => {}
                Err(error) if error.loop_ancestor().is_some() => {
                    self.refuse(&shown, "this link leads back to a folder above it")
                }
                Err(error) => return Err(Error::Usage(format!("cannot read {shown}: {error}"))),
                Ok(_) if on_disk.to_str().is_none() || path.contains(|c: char| c.is_control() || c == '\\') => {
                    self.refuse(&shown, "this name cannot be written on every system");
                }
                Ok(_) if is_folder => rules.enter(&on_disk),
                Ok(entry) if !entry.file_type().is_file() => self.refuse(&shown, "this is not a regular file"),
                Ok(_) => {
                    let executable = is_executable(&on_disk.metadata().cannot("read", &on_disk)?);
                    files.push(Found { path, on_disk, executable });
                }
            }
        }
        Ok(files)
    }

    /// Reads a settings file by its shown path, unless it is missing, excluded or faulty.
    pub(super) fn read_text(&mut self, shown: &str) -> Result<Option<Span>> {
        let on_disk = self.base.join(shown);
        if on_disk.symlink_metadata().is_err()
            || self.config.exclude.matches(shown)
            || !self.stays_inside(&on_disk, shown)
        {
            return Ok(None);
        }
        self.settings_files.push(shown.to_owned());
        Ok(self.findings.ok(self.unsaved.text_file(&on_disk, shown)?))
    }

    /// Refuses a path that links lead out of the repository, into its `.git`, or nowhere.
    pub(super) fn stays_inside(&mut self, on_disk: &Path, shown: &str) -> bool {
        let fault = match dunce::canonicalize(on_disk) {
            Err(_) => "this link leads nowhere, or back to itself",
            Ok(real) if !real.starts_with(&self.boundary) => "this link leads out of the repository",
            Ok(real) if real.starts_with(self.boundary.join(".git")) => "this link leads into git's own files",
            Ok(_) => return true,
        };
        self.refuse(shown, fault);
        false
    }

    /// This run's output folder, or something at the top of an earlier one that its manifest lists.
    fn is_output(&self, path: &Path) -> bool {
        let is_listed =
            || path.parent().zip(path.file_name()).is_some_and(|(folder, name)| crate::output::lists(folder, name));
        self.outputs.iter().any(|output| output == path) || is_listed()
    }

    fn refuse(&mut self, shown: &str, message: &str) {
        self.findings.push(Finding::new(Rule::UnsafePath, &Span::path_only(shown), message));
    }
}

#[cfg(unix)]
pub fn is_executable(metadata: &fs::Metadata) -> bool {
    std::os::unix::fs::PermissionsExt::mode(&metadata.permissions()) & 0o100 != 0
}

#[cfg(not(unix))]
pub fn is_executable(_: &fs::Metadata) -> bool {
    false
}

/// Whether git ignores a path or a folder above it. The folders that hold `root`, where the work starts, do not count.
pub fn is_ignored(path: &Path, repository: &Path, root: &Path) -> bool {
    let mut own = path.ancestors().take_while(|path| path.starts_with(repository) && !root.starts_with(path));
    own.any(|path| IgnoreRules::above(path, repository).ignores(path, path.is_dir()))
}

/// The `.gitignore` files on the way down to a file. The user's global one is not read: it differs between machines.
struct IgnoreRules(Vec<Gitignore>);

impl IgnoreRules {
    fn above(path: &Path, boundary: &Path) -> Self {
        let mut rules = Self(Vec::new());
        rules.add(boundary, ".git/info/exclude");
        let folders: Vec<_> = path.ancestors().skip(1).take_while(|folder| folder.starts_with(boundary)).collect();
        folders.into_iter().rev().for_each(|folder| rules.enter(folder));
        rules
    }

    fn enter(&mut self, folder: &Path) {
        self.add(folder, ".gitignore");
    }

    fn add(&mut self, folder: &Path, name: &str) {
        let file = folder.join(name);
        // Like git, follow no link to an ignore file, and skip the lines that do not parse.
        if file.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
            let mut builder = GitignoreBuilder::new(folder);
            builder.add(file);
            self.0.extend(builder.build().ok());
        }
    }

    fn ignores(&mut self, path: &Path, is_folder: bool) -> bool {
        self.0.retain(|rules| path.starts_with(rules.path()));
        let mut verdicts = self.0.iter().rev().map(|rules| rules.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}
