//! Lists the files of a plugin, leaving out what is hidden, ignored, excluded or output.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, FileType};
use std::path::{Path, PathBuf};

use super::ignore_rules::{IgnoreRules, is_ignored};
use super::{Loader, links};
use crate::error::{IoContext, Result};
use crate::report::{Finding, Rule, Sink};
use crate::span::Span;
use crate::words::join_path;

/// Links to folders of links multiply: thirty such folders can hold a billion paths.
const MAX_LINKS_TO_A_FOLDER: usize = 1_000;

pub struct Found {
    /// From the plugin's root.
    pub path: String,
    pub on_disk: PathBuf,
    pub executable: bool,
}

/// Something in a folder, not yet looked at.
struct Entry {
    /// From the plugin's root.
    path: String,
    on_disk: PathBuf,
    kind: FileType,
    depth: usize,
}

struct Walk<'a> {
    folder: &'a str,
    root: PathBuf,
    rules: IgnoreRules,
    /// The canonical paths of the folders on the way to the current entry.
    above: Vec<PathBuf>,
    links_to: HashMap<PathBuf, usize>,
    /// The last is next.
    pending: Vec<Entry>,
    files: Vec<Found>,
}

impl Loader<'_> {
    /// The names directly in a folder that are not hidden, in order.
    pub(super) fn names_in(&self, folder: &str) -> Result<Vec<String>> {
        let names =
            self.list(&self.base.join(folder))?.into_iter().map(|(name, _)| name.to_string_lossy().into_owned());
        Ok(names.filter(|name| !name.starts_with('.')).collect())
    }

    /// What a folder holds, in order, apart from this run's output and what the manifest of an earlier one lists.
    fn list(&self, folder: &Path) -> Result<Vec<(OsString, FileType)>> {
        let Some(built) = crate::output::listed_names(folder) else { return Ok(Vec::new()) };
        let outputs: Vec<_> =
            self.outputs.iter().filter(|it| it.parent() == Some(folder)).filter_map(|it| it.file_name()).collect();
        let mut entries = Vec::new();
        for entry in fs::read_dir(folder).cannot("list", folder)? {
            let entry = entry.cannot("list", folder)?;
            let name = entry.file_name();
            if !outputs.contains(&name.as_os_str()) && !name.to_str().is_some_and(|name| built.contains(name)) {
                entries.push((name, entry.file_type().cannot("list", folder)?));
            }
        }
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(entries)
    }

    /// Every file at or under `start`, a path from the root of the plugin in `folder`. `start` itself may be hidden.
    pub(super) fn walk(&mut self, folder: &str, start: &str) -> Result<Vec<Found>> {
        let root = dunce::canonicalize(self.base.join(folder)).cannot("open", &self.base.join(folder))?;
        let top = root.join(start);
        let Ok(found) = top.symlink_metadata() else {
            if start.contains(char::REPLACEMENT_CHARACTER) {
                self.refuse(&join_path(folder, start), "this name cannot be written on every system");
            }
            return Ok(Vec::new());
        };
        if self.outputs.contains(&top) || (!found.is_symlink() && !self.stays_inside(&top, &join_path(folder, start))) {
            return Ok(Vec::new());
        }
        let mut walk = Walk {
            folder,
            root,
            rules: IgnoreRules::above(&top, &self.boundary),
            above: Vec::new(),
            links_to: HashMap::new(),
            pending: vec![Entry { path: start.to_owned(), on_disk: top, kind: found.file_type(), depth: 0 }],
            files: Vec::new(),
        };
        while let Some(entry) = walk.pending.pop() {
            self.visit(entry, &mut walk)?;
        }
        Ok(walk.files)
    }

    /// Nothing is opened before it is known to be wanted and to lie in the repository.
    fn visit(&mut self, entry: Entry, walk: &mut Walk) -> Result<()> {
        let shown = join_path(walk.folder, &entry.path);
        let is_link = entry.kind.is_symlink();
        let is_folder = entry.kind.is_dir() || (is_link && entry.on_disk.is_dir());
        if self.is_unwanted(&entry, &shown, is_folder, walk) || (is_link && !self.stays_inside(&entry.on_disk, &shown))
        {
            return Ok(());
        }
        if entry.on_disk.to_str().is_none() || entry.path.contains(|c: char| c.is_control() || c == '\\') {
            self.refuse(&shown, "this name cannot be written on every system");
        } else if is_folder {
            self.enter(&entry, &shown, walk)?;
        } else {
            let Entry { path, on_disk, .. } = entry;
            match on_disk.metadata().cannot("read", &on_disk)? {
                file if file.is_file() => walk.files.push(Found { path, on_disk, executable: is_executable(&file) }),
                _ => self.refuse(&shown, "this is not a regular file"),
            }
        }
        Ok(())
    }

    fn is_unwanted(&mut self, entry: &Entry, shown: &str, is_folder: bool, walk: &mut Walk) -> bool {
        let is_hidden = entry.depth > 0 && entry.path.rsplit('/').next().is_some_and(|name| name.starts_with('.'));
        let leads_to_ignored =
            || dunce::canonicalize(&entry.on_disk).is_ok_and(|real| is_ignored(&real, &self.boundary, &walk.root));
        let is_ignored =
            walk.rules.ignores(&entry.on_disk, is_folder) || (entry.kind.is_symlink() && leads_to_ignored());
        if is_ignored && !is_hidden {
            self.leave_out(shown.to_owned(), "git ignores it");
        } else if is_hidden && !is_ignored && !entry.path.ends_with(".gitkeep") {
            self.leave_out(shown.to_owned(), "it is hidden");
        }
        is_hidden || is_ignored || self.config.exclude.matches_as(shown, is_folder)
    }

    fn enter(&mut self, folder: &Entry, shown: &str, walk: &mut Walk) -> Result<()> {
        walk.above.truncate(folder.depth);
        let real = match walk.above.last().zip(folder.on_disk.file_name()) {
            Some((parent, name)) if !folder.kind.is_symlink() => parent.join(name),
            _ => dunce::canonicalize(&folder.on_disk).cannot("open", &folder.on_disk)?,
        };
        if folder.kind.is_symlink() {
            if walk.above.iter().chain([&walk.root]).any(|above| above.starts_with(&real)) {
                self.refuse(shown, "this link leads back to a folder above it");
                return Ok(());
            }
            let links = walk.links_to.entry(real.clone()).or_default();
            *links += 1;
            if *links > MAX_LINKS_TO_A_FOLDER {
                let message = "links lead to this folder in more ways than the limit of 1,000";
                let finding = Finding::new(Rule::OverLimit, &Span::path_only(shown), message);
                self.findings.push(finding.help("refer to one copy of it").unwaivable());
                walk.pending.clear();
                walk.files.clear();
                return Ok(());
            }
        }
        walk.rules.enter(&folder.on_disk);
        walk.pending.extend(self.list(&folder.on_disk)?.into_iter().rev().map(|(name, kind)| Entry {
            path: join_path(&folder.path, &name.to_string_lossy()),
            on_disk: folder.on_disk.join(name),
            kind,
            depth: folder.depth + 1,
        }));
        walk.above.push(real);
        Ok(())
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

    pub(super) fn stays_inside(&mut self, on_disk: &Path, shown: &str) -> bool {
        self.findings.ok(links::follow(on_disk, shown, &self.boundary)).is_some()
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
