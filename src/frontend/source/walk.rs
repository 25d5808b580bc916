//! Lists the files of a plugin that a clone would have: those that git tracks, and those that are neither ignored
//! nor hidden.

use std::collections::{HashMap, HashSet};

use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::barriers::{self, RootKind};
use super::ignore_rules::{self, IgnoreRules, is_ignored};
use super::{Loader, links};
use crate::base::error::{IoContext, Result};
use crate::base::files::FileKind;
use crate::base::files::git::is_git_folder;
use crate::base::paths::{file_name, join_path, within};
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule, Sink};
use crate::frontend::{config, manifest};
use crate::ir::{Barrier, Withheld};
use crate::syntax::read;

/// Links to folders of links multiply: thirty such folders can hold a billion paths.
const MAX_LINKS_TO_A_FOLDER: usize = 1_000;

/// The plugin to list. Paths start at its root.
pub struct WalkTask<'a> {
    pub folder: &'a str,
    pub kind: RootKind,
    /// The files and folders that hold its components. They count even where they are hidden.
    pub components: &'a [&'a str],
    /// Files that were read already, and are no resource.
    pub settings: &'a [String],
}

impl WalkTask<'_> {
    fn wants_something_in(&self, folder: &str) -> bool {
        let mut wanted = self.components.iter().copied().chain(self.settings.iter().map(String::as_str));
        wanted.any(|path| within(path, folder).is_some())
    }
}

#[derive(Default)]
pub struct Listing {
    pub files: Vec<FoundFile>,
    pub withheld: Vec<Withheld>,
}

pub struct FoundFile {
    /// From the plugin's root.
    pub path: String,
    pub on_disk: PathBuf,
    pub executable: bool,
    pub size: u64,
    /// git has it with LF, and gave it CRLF for this checkout.
    pub has_local_line_ends: bool,
    /// It lies in a repository, and git does not know it.
    pub is_untracked: bool,
    /// The hidden or ignored file or folder that it ships from, where an author may not expect anything to.
    pub unexpected: Option<String>,
}

/// What holds for a file or folder, through its own name or that of a folder above it.
#[derive(Clone, Default)]
struct Traits {
    barrier: Option<Barrier>,
    is_hidden: bool,
    is_ignored: bool,
    /// arcus writes here, so an untracked file is one that a host has added.
    is_in_output: bool,
    unexpected: Option<String>,
}

/// Something in a folder, not yet looked at.
struct WalkEntry {
    /// From the plugin's root.
    path: String,
    /// No folder on the way is a link.
    on_disk: PathBuf,
    kind: FileKind,
    depth: usize,
    standing: Traits,
}

/// What a closer look at a file shows.
enum CloserLook {
    Ships(FoundFile),
    Refused(Finding),
    /// With its shown path.
    UntrackedSecret(String),
}

struct Walk<'a> {
    survey: &'a WalkTask<'a>,
    root: PathBuf,
    rules: IgnoreRules<'a>,
    /// The canonical paths of the folders on the way to the current entry.
    above: Vec<PathBuf>,
    links_to: HashMap<PathBuf, usize>,
    /// What the manifests met so far list.
    built: HashSet<PathBuf>,
    /// The last is next.
    pending: Vec<WalkEntry>,
    /// Those that may ship. They are looked at side by side, once all are known.
    files: Vec<WalkEntry>,
    listing: Listing,
}

impl Loader<'_> {
    pub(super) fn walk(&mut self, survey: &WalkTask) -> Result<Listing> {
        let written = self.base.join(survey.folder);
        let root = self.files.real_path(&written).cannot("open", &written)?;
        let repository = self.files.repository_of(&root);
        if let Some(repository) = repository {
            self.tracked.read(repository)?;
        }
        let top = WalkEntry {
            path: String::new(),
            on_disk: root.clone(),
            kind: FileKind::Folder,
            depth: 0,
            standing: Traits::default(),
        };
        let mut walk = Walk {
            survey,
            rules: self.ignore_files.above(self.files, &root, repository.unwrap_or(&self.boundary)),
            root,
            above: Vec::new(),
            links_to: HashMap::new(),
            built: HashSet::new(),
            pending: Vec::new(),
            files: Vec::new(),
            listing: Listing::default(),
        };
        self.enter(&top, &mut walk)?;
        while let Some(entry) = walk.pending.pop() {
            self.visit(entry, &mut walk)?;
        }
        let looked_at: Vec<_> = walk.files.into_par_iter().map(|entry| self.look_at(entry, survey)).collect();
        for file in looked_at {
            match file? {
                CloserLook::Ships(file) => walk.listing.files.push(file),
                CloserLook::Refused(finding) => self.findings.push(finding),
                CloserLook::UntrackedSecret(shown) => self.leave_out(shown, "it may hold a secret"),
            }
        }
        Ok(walk.listing)
    }

    /// Nothing is opened before it is known to be wanted and to lie in the repository.
    fn visit(&mut self, mut entry: WalkEntry, walk: &mut Walk) -> Result<()> {
        let shown = join_path(walk.survey.folder, &entry.path);
        if self.is_never_a_resource(&entry, walk) {
            return Ok(());
        }
        let is_link = entry.kind == FileKind::Link || self.tracked.is_link_as_text(&entry.on_disk);
        let target = if is_link { self.tracked.through_links(&entry.on_disk) } else { entry.on_disk.clone() };
        let is_folder = entry.kind == FileKind::Folder || (is_link && self.files.is_folder(&target));
        if self.config.exclude.matches_as(&shown, is_folder) {
            walk.listing.withheld.push(Withheld { path: entry.path, barrier: Barrier::Excluded });
            return Ok(());
        }
        self.take_stand(&mut entry, &shown, is_folder, walk);
        if !self.admits(&entry, &shown, is_folder, walk) {
            return Ok(());
        }
        if is_link {
            let Some(real) = self.findings.ok(links::follow(self.files, &target, &shown, &self.boundary)) else {
                return Ok(());
            };
            // What a link leads to has to be in a clone as well.
            entry.standing.is_ignored |= is_ignored(self.files, &real, &self.boundary, &walk.root);
            if !self.config.include.names(&shown) {
                entry.standing.barrier = entry.standing.barrier.or(barriers::of_target(&real, &self.boundary));
            }
            entry.on_disk = real;
            if !self.admits(&entry, &shown, is_folder, walk) {
                return Ok(());
            }
        }
        if entry.on_disk.to_str().is_none() || entry.path.contains(|c: char| c.is_control() || c == '\\') {
            self.refuse(&shown, "this name cannot be written on every system");
        } else if !is_folder {
            walk.files.push(entry);
        } else if !is_link || self.may_follow(&entry, &shown, walk) {
            self.enter(&entry, walk)?;
        }
        Ok(())
    }

    /// git's files and arcus's own, which nobody would miss.
    fn is_never_a_resource(&self, entry: &WalkEntry, walk: &Walk) -> bool {
        let name = entry.on_disk.file_name().unwrap_or_default();
        is_git_folder(name)
            || name.as_encoded_bytes().starts_with(b".arcus-")
            || entry.path == config::FILE_NAME
            || walk.survey.settings.contains(&entry.path)
            || walk.built.contains(&entry.on_disk)
            || self.outputs.contains(&entry.on_disk)
    }

    /// Adds what the entry's own name says to what it has from the folders above it.
    fn take_stand(&self, entry: &mut WalkEntry, shown: &str, is_folder: bool, walk: &mut Walk) {
        let standing = &mut entry.standing;
        let is_hidden = file_name(&entry.path).starts_with('.');
        let is_ignored = walk.rules.ignores(&walk.root.join(&entry.path), is_folder);
        standing.is_hidden |= is_hidden;
        standing.is_ignored |= is_ignored;
        standing.barrier = standing.barrier.or(barriers::of_path(&entry.path, walk.survey.kind));
        if is_folder && (self.files.is_repository(&entry.on_disk) || self.tracked.is_submodule(&entry.on_disk)) {
            standing.barrier = standing.barrier.or(Some(Barrier::Repository));
        }
        let is_component = walk.survey.components.contains(&entry.path.as_str());
        if is_component {
            standing.is_hidden = false;
            standing.unexpected = None;
            standing.barrier.take_if(|barrier| *barrier != Barrier::Repository);
        }
        let is_output_folder = self.outputs.iter().any(|output| output.parent() == Some(&entry.on_disk));
        standing.is_in_output |= is_output_folder;
        if is_ignored || is_output_folder || (is_hidden && !is_component) {
            standing.unexpected = Some(entry.path.clone());
        }
        if self.config.include.names(shown) {
            standing.barrier = None;
        }
    }

    /// Whether a file ships, or a folder may hold one that does. If not, it records why.
    fn admits(&mut self, entry: &WalkEntry, shown: &str, is_folder: bool, walk: &mut Walk) -> bool {
        let (standing, survey) = (&entry.standing, walk.survey);
        if is_folder {
            if survey.wants_something_in(&entry.path) || self.config.include.leads_into(shown) {
                return true;
            }
        } else if self.config.include.names(shown) {
            return true;
        }
        let is_tracked =
            self.tracked.has_file(&entry.on_disk) || (is_folder && self.tracked.has_files_in(&entry.on_disk));
        let is_in_clone = is_tracked || !(standing.is_hidden || standing.is_ignored || standing.is_in_output);
        if is_in_clone && let Some(barrier) = standing.barrier {
            self.withhold(entry.path.clone(), barrier, walk);
            return false;
        }
        if is_in_clone {
            return true;
        }
        // Some are nobody's surprise: the output, and a hidden file that git ignores.
        let reason = match (standing.is_hidden, standing.is_ignored, standing.is_in_output) {
            (false, true, false) => "git ignores it",
            (true, false, false) if !entry.path.ends_with(".gitkeep") => "it is hidden, and git does not track it",
            (false, false, true) if !is_folder => "it lies in the output, and git does not track it",
            _ => return false,
        };
        self.leave_out(shown.to_owned(), reason);
        false
    }

    fn withhold(&mut self, path: String, barrier: Barrier, walk: &mut Walk) {
        let holds_entry_file = barrier == Barrier::OtherManifest
            && self.config.installable.is_some()
            && self.files.is_file(&walk.root.join(&path).join("marketplace.json"));
        if barrier != Barrier::GitSettings && !holds_entry_file {
            self.leave_out(join_path(walk.survey.folder, &path), barrier.reason());
        }
        walk.listing.withheld.push(Withheld { path, barrier });
    }

    fn look_at(&self, entry: WalkEntry, survey: &WalkTask) -> Result<CloserLook> {
        let WalkEntry { path, on_disk, standing, .. } = entry;
        let shown = join_path(survey.folder, &path);
        let file = self.files.metadata(&on_disk).cannot("read", &on_disk)?;
        if file.kind != FileKind::File {
            let finding = Finding::new(Rule::UnsafePath, &Span::path_only(shown), "this is not a regular file");
            return Ok(CloserLook::Refused(finding));
        }
        let is_tracked = self.tracked.has_file(&on_disk);
        // A link has a name of its own, and that of its target.
        let names = [Some(file_name(&path)), on_disk.file_name().and_then(|name| name.to_str())];
        let is_secret =
            names.into_iter().flatten().dedup().any(|name| barriers::is_secret(self.files, name, &on_disk, file.size));
        if is_secret && !self.config.include.names(&shown) {
            if !is_tracked {
                return Ok(CloserLook::UntrackedSecret(shown));
            }
            let message = "git tracks a file that usually holds a secret";
            let help = "name it under `exclude` in arcus.toml; or, if it is meant for every user, under `include`";
            return Ok(CloserLook::Refused(
                Finding::new(Rule::TrackedSecret, &Span::path_only(shown), message).help(help),
            ));
        }
        Ok(CloserLook::Ships(FoundFile {
            executable: self.tracked.is_executable(&on_disk, &file),
            size: file.size,
            has_local_line_ends: self.tracked.has_local_line_ends(&on_disk),
            is_untracked: !is_tracked && self.tracked.is_in_repository(&on_disk),
            unexpected: standing.unexpected,
            path,
            on_disk,
        }))
    }

    /// Refuses a link to a folder that would make the walk endless.
    fn may_follow(&mut self, link: &WalkEntry, shown: &str, walk: &mut Walk) -> bool {
        walk.above.truncate(link.depth);
        if walk.above.iter().any(|above| above.starts_with(&link.on_disk)) {
            self.refuse(shown, "this link leads back to a folder above it");
            return false;
        }
        let links = walk.links_to.entry(link.on_disk.clone()).or_default();
        *links += 1;
        if *links > MAX_LINKS_TO_A_FOLDER {
            let message = "links lead to this folder in more ways than the limit of 1,000";
            let finding = Finding::new(Rule::OverLimit, &Span::path_only(shown), message);
            self.findings.push(finding.help("refer to one copy of it").unwaivable());
            walk.pending.clear();
            walk.files.clear();
            return false;
        }
        true
    }

    fn enter(&mut self, folder: &WalkEntry, walk: &mut Walk) -> Result<()> {
        let on_disk = &folder.on_disk;
        let listed = self.files.list(on_disk).cannot("list", on_disk)?;
        let has = |name: &str| listed.iter().any(|found| found.name.eq_ignore_ascii_case(name));
        let records = if has(manifest::FILE_NAME) { manifest::records_in(self.files, on_disk) } else { Vec::new() };
        let mut built_names = HashSet::new();
        for record in records {
            // People unpack things in the folder of a release, so nothing in it is source.
            if record.source.as_deref() == Some(manifest::RELEASE) {
                return Ok(());
            }
            built_names.extend(record.path.split('/').next().map(str::to_owned));
            walk.built.insert(on_disk.join(record.path));
        }
        if has(".git") && self.files.is_repository(on_disk) {
            self.tracked.read(on_disk)?;
        }
        if has(ignore_rules::FILE_NAME) {
            walk.rules.enter(on_disk, &walk.root.join(&folder.path));
        }
        walk.above.truncate(folder.depth);
        walk.above.push(on_disk.clone());
        let mut entries = Vec::new();
        for found in listed {
            let name = found.name.to_string_lossy().into_owned();
            let mut standing = folder.standing.clone();
            standing.is_in_output |= built_names.contains(&name);
            let path = join_path(&folder.path, &name);
            // The author must not be asked to decide on a folder that holds the manifest, but on what else is there.
            if standing.unexpected.is_some() && walk.survey.wants_something_in(&folder.path) {
                standing.unexpected = Some(path.clone());
            }
            entries.push(WalkEntry {
                path,
                on_disk: on_disk.join(&found.name),
                kind: found.kind,
                depth: folder.depth + 1,
                standing,
            });
        }
        entries.sort_unstable_by(|a, b| b.path.cmp(&a.path));
        walk.pending.append(&mut entries);
        Ok(())
    }

    /// Reads a settings file by its shown path, unless it is missing, excluded or faulty.
    pub(super) fn read_text(&mut self, shown: &str) -> Result<Option<Span>> {
        let written = self.base.join(shown);
        let on_disk = self.tracked.through_links(&written);
        let exists = self.files.has_entry(&written) || self.files.exists(&on_disk);
        if !exists || self.config.exclude.matches(shown) || !self.stays_inside(&on_disk, shown) {
            return Ok(None);
        }
        let file = self.findings.ok(read::text_file(self.files, &on_disk, shown)?);
        self.settings_files.push(file.clone().unwrap_or_else(|| Span::path_only(shown)));
        Ok(file)
    }

    pub(super) fn stays_inside(&mut self, on_disk: &Path, shown: &str) -> bool {
        self.findings.ok(links::follow(self.files, on_disk, shown, &self.boundary)).is_some()
    }

    fn refuse(&mut self, shown: &str, message: &str) {
        self.findings.push(Finding::new(Rule::UnsafePath, &Span::path_only(shown), message));
    }
}
