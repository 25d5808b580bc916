//! The step for a file that is arcus's as a whole.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::Path;

use itertools::Itertools;

use super::planner::{PathSlot, Planner};
use super::{Edits, FileStep, FolderPlan, Mode, Occupant, Payload};
use crate::base::digest::{self, Fingerprint};
use crate::base::error::Result;
use crate::base::files::{Disk, FileSystem, is_executable};
use crate::base::paths::{folded_path, slashed};
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::manifest::{Owned, Record};
use crate::output::conflict;
use crate::syntax::read;

impl Planner<'_> {
    pub(super) fn file<'a>(
        &self,
        path: &str,
        payload: Payload<'a>,
        slot: &PathSlot,
        plan: &mut FolderPlan,
    ) -> Result<Option<FileStep<'a>>> {
        let Some(artifact) = slot.artifacts.first() else { return Ok(None) };
        let planned = match &payload {
            Payload::Text(text) => digest::of_text(text),
            Payload::Framed(head, tail) => digest::of_text(&[*head, tail].concat()),
            Payload::Copy(from) => self.copies.get(from).cloned().map_or_else(|| digest::of_file(&Disk, from), Ok)?,
        };
        let hosts = artifact.hosts.iter().map(|host| (*host).to_owned()).collect_vec();
        let (claim, owned) = (self.task.claim, Owned::Sha256(planned.sha256.clone()));
        for left in slot.records.iter().filter_map(|record| self.remainder(record)) {
            // The source's other plugins and hosts get the new file. Another source may have built the same bytes.
            if claim.is_own(&left) || left.owned == owned {
                plan.records.push(Record { owned: owned.clone(), ..left });
            }
        }
        self.list(path, artifact, None, &owned, &mut plan.records);
        let on_disk = self.task.folder.path.join(path);
        // Where a file system ignores case, removing `A.md` takes `a.md` with it.
        let renamed = self.leaving.get(&folded_path(path));
        let found = match on_disk.symlink_metadata() {
            Ok(metadata) if metadata.is_file() => {
                let current = digest::of_file(&Disk, &on_disk)?;
                let has_mode = cfg!(not(unix)) || is_executable(&metadata) == artifact.executable;
                if current.sha256 != planned.sha256 {
                    if slot.records.iter().any(|record| !claim.is_own(record)) {
                        Occupant::Foreign("a file that was built from another plugin is in the way".to_owned())
                    } else if self.was_moved_aside(&on_disk) {
                        Occupant::Own
                    } else {
                        ownership(&on_disk, &current, renamed.map_or(&slot.records, |records| records))?
                    }
                } else if !has_mode || renamed.is_some() {
                    Occupant::Own
                } else if current.length != planned.length && matches!(payload, Payload::Copy(_)) {
                    Occupant::OtherLineEnds
                } else {
                    return Ok(None);
                }
            }
            // Windows says the same where a file stands in place of a folder.
            Err(error) if error.kind() == ErrorKind::NotFound && cfg!(unix) => Occupant::Nothing,
            _ => self.obstacle(&on_disk, plan),
        };
        if found != Occupant::Nothing {
            plan.refusals.extend(self.boundary.source_file(&on_disk));
        }
        let mode = if artifact.executable { Mode::Executable } else { Mode::Plain };
        Ok(Some(FileStep { on_disk, hosts, payload: Some(payload), mode, found }))
    }

    /// Whether an entry file is the author's marketplace, and the source has the same text in another file now.
    fn was_moved_aside(&self, file: &Path) -> bool {
        let Some(marketplace) = &self.task.project.source.marketplace else { return false };
        let is_same = |text: Span| text.text() == marketplace.span.file.text;
        self.task.folder.is_root() && read::text_file(&Disk, file, "").is_ok_and(|text| text.is_ok_and(is_same))
    }

    /// What is in the way of a file that is not there.
    pub(super) fn obstacle(&self, path: &Path, plan: &mut FolderPlan) -> Occupant {
        match path.symlink_metadata() {
            Ok(metadata) if metadata.is_dir() && self.holds_only_leaving_files(path) => Occupant::Nothing,
            Ok(_) => Occupant::Foreign("a link or a folder is in the way of the output".to_owned()),
            Err(_) => self.file_in_place_of_folder(path, plan),
        }
    }

    /// Whether this run removes a file, or stops because it was edited.
    fn is_leaving(&self, file: &Path) -> bool {
        let path = slashed(file.strip_prefix(self.task.folder.path).unwrap_or(file));
        let records = self.leaving.get(&folded_path(&path));
        records.is_some_and(|records| records.iter().all(|record| self.remainder(record).is_none()))
            && file.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
    }

    /// An empty folder is nobody's work, and a killed build can leave one.
    fn holds_only_leaving_files(&self, folder: &Path) -> bool {
        let mut entries = walkdir::WalkDir::new(folder).into_iter();
        entries.all(|entry| entry.is_ok_and(|it| it.file_type().is_dir() || self.is_leaving(it.path())))
    }

    /// Refuses a file that lies on the way to `path`, unless it is about to go.
    fn file_in_place_of_folder(&self, path: &Path, plan: &mut FolderPlan) -> Occupant {
        if let Some(file) = path.ancestors().find(|it| it.exists())
            && !file.is_dir()
            && !self.is_leaving(file)
        {
            let span = Span::path_only(self.task.project.shown(file));
            let finding = Finding::new(Rule::OutputConflict, &span, "a file is where the output needs a folder");
            plan.refusals.push(finding.help("move it away"));
        }
        Occupant::Nothing
    }

    /// For a file that this run does not build.
    pub(super) fn removal<'a>(
        &self,
        path: &str,
        records: &[&Record],
        plan: &mut FolderPlan,
    ) -> Result<Option<FileStep<'a>>> {
        plan.records.extend(records.iter().filter_map(|record| self.remainder(record)));
        if !plan.records.is_empty() {
            return Ok(None);
        }
        let on_disk = self.task.folder.path.join(path);
        if !on_disk.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
            return Ok(None);
        }
        // The author has written a marketplace of their own over the generated one.
        if self.task.folder.is_root() && self.boundary.source_file(&on_disk).is_some() {
            return Ok(None);
        }
        let found = ownership(&on_disk, &digest::of_file(&Disk, &on_disk)?, records)?;
        if found != Occupant::Own && self.task.edits == Edits::Spared {
            plan.records.extend(records.iter().copied().cloned());
            plan.spared.push(on_disk);
            return Ok(None);
        }
        plan.refusals.extend(self.boundary.source_file(&on_disk));
        let hosts = records.iter().flat_map(|record| record.hosts.clone()).collect();
        Ok(Some(FileStep { on_disk, hosts, payload: None, mode: Mode::Plain, found }))
    }
}

/// Whether a file is one that arcus wrote, or a merge conflict between two such.
fn ownership(file: &Path, current: &Fingerprint, records: &[&Record]) -> Result<Occupant> {
    let hashes: HashSet<_> = records.iter().filter_map(|record| record.sha256()).collect();
    if hashes.is_empty() {
        return Ok(Occupant::Foreign("a file that arcus did not write is in the way of the output".to_owned()));
    }
    if hashes.contains(current.sha256.as_str()) {
        return Ok(Occupant::Own);
    }
    let text = Disk.read_utf8(file)?.unwrap_or_default();
    let Some(sides) = conflict::sides(&text) else {
        return Ok(Occupant::Foreign("a built file was edited".to_owned()));
    };
    if sides.iter().all(|side| hashes.contains(digest::of_text(side).sha256.as_str())) {
        return Ok(Occupant::Own);
    }
    Ok(Occupant::Foreign("a built file has a merge conflict with a side that arcus did not write".to_owned()))
}
