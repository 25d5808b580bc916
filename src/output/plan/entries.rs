//! The step for a settings file of the user's, in which arcus has some entries.

use std::path::Path;

use itertools::Itertools;

use super::planner::{PathSlot, Planner};
use super::{Edits, FileStep, FolderPlan, Mode, Occupant, Payload};
use crate::base::error::{IoContext, Result};
use crate::base::paths::resolve;
use crate::base::span::Span;
use crate::base::words::quoted;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::manifest::{ListedEntry, Owned, Record};
use crate::output::settings::{self, EditableSettings, EntryState};
use crate::output::stamp::Stamp;
use crate::syntax::emit::{Content, SettingsEntry};

/// An entry that the file is to have, and the records of all who need it.
struct WantedEntry {
    entry: SettingsEntry,
    records: Vec<Record>,
}

#[derive(Default)]
struct EntryLists<'r> {
    /// What arcus wrote before, and may now change or remove.
    written: Vec<&'r ListedEntry>,
    wanted: Vec<WantedEntry>,
}

impl EntryLists<'_> {
    fn records_of(&mut self, entry: &SettingsEntry) -> &mut Vec<Record> {
        let index = self.wanted.iter().position(|wanted| wanted.entry == *entry).unwrap_or(self.wanted.len());
        if index == self.wanted.len() {
            self.wanted.push(WantedEntry { entry: entry.clone(), records: Vec::new() });
        }
        &mut self.wanted[index].records
    }
}

impl Planner<'_> {
    pub(super) fn settings_file<'a>(
        &self,
        path: &str,
        slot: &PathSlot,
        plan: &mut FolderPlan,
    ) -> Result<Option<FileStep<'a>>> {
        let is_unchanged = |record: &&Record| self.remainder(record).as_ref() == Some(*record);
        if slot.artifacts.is_empty() && slot.records.iter().all(is_unchanged) {
            plan.records.extend(slot.records.iter().copied().cloned());
            return Ok(None);
        }
        let link = self.task.folder.path.join(path);
        if let Some(refusal) = self.boundary.escaping_link(&link) {
            plan.refusals.push(refusal);
            return Ok(None);
        }
        let (stamp, on_disk) = (Stamp::of(&link), resolve(&link));
        let current = if on_disk.is_file() { Some(std::fs::read(&on_disk).cannot("read", &on_disk)?) } else { None };
        let file = match EditableSettings::parse(path, current.as_deref().unwrap_or_default()) {
            Ok(file) => file,
            Err(cause) => {
                let message = format!("arcus has entries for this file, and cannot edit it: {cause}");
                plan.refusals.push(self.finding(Rule::OutputConflict, &link, message).help("mend the file"));
                return Ok(None);
            }
        };

        let mut entries = self.earlier_entries(&file, &link, slot, plan);
        self.add_built(path, slot, &mut entries);
        let wanted = entries.wanted.iter().map(|wanted| &wanted.entry).collect_vec();
        if let Some(entry) = wanted.iter().find(|entry| wanted.iter().any(|other| settings::compete(entry, other))) {
            let message = format!("another plugin or host has another value for `{}` here", entry.keys.join("."));
            let finding = self.finding(Rule::NameCollision, &link, message);
            plan.refusals.push(finding.help("rename it, or build for every host"));
            return Ok(None);
        }
        if wanted.is_empty() && entries.written.is_empty() {
            return Ok(None);
        }

        let edit = file.edit(&entries.written, &wanted);
        let mut hosts = slot.records.iter().flat_map(|record| record.hosts.clone()).collect_vec();
        for (wanted, is_owned) in entries.wanted.into_iter().zip(edit.is_owned) {
            hosts.extend(wanted.records.iter().flat_map(|record| record.hosts.clone()));
            if is_owned {
                plan.records.extend(wanted.records);
            }
        }
        let found = match edit.overruled.as_slice() {
            _ if edit.text.as_ref().map(String::as_bytes) == current.as_deref() => return Ok(None),
            [] if current.is_none() => self.obstacle(&on_disk, plan),
            [] => Occupant::Own,
            keys => {
                let keys = quoted(keys.iter().unique(), "and");
                Occupant::Foreign(format!("{keys} here has a value that arcus did not write"))
            }
        };
        // A build in project scope can write a file that the next one opens as source, such as `.mcp.json`.
        if let Some(refusal) = self.boundary.source_file(&on_disk) {
            let has_only_ours = || {
                let file = EditableSettings::parse(path, current.as_deref().unwrap_or_default());
                file.is_ok_and(|file| file.edit(&entries.written, &[]).text.is_none())
            };
            if found != Occupant::Own || !(slot.artifacts.is_empty() || has_only_ours()) {
                plan.refusals.push(refusal);
            }
        }
        plan.stamps.push(stamp);
        let payload = edit.text.map(|text| Payload::Text(text.into()));
        Ok(Some(FileStep { on_disk, hosts, payload, mode: Mode::AsFound, found }))
    }

    /// What the manifest lists in the file. An entry that this run must not touch goes straight into the plan.
    fn earlier_entries<'r>(
        &self,
        file: &EditableSettings,
        link: &Path,
        slot: &PathSlot<'_, 'r>,
        plan: &mut FolderPlan,
    ) -> EntryLists<'r> {
        let all = slot.records.iter().filter_map(|record| record.entry()).collect_vec();
        let mut entries = EntryLists::default();
        for &record in &slot.records {
            let Some(listed) = record.entry() else { continue };
            match (self.remainder(record), file.standing(listed, &all)) {
                (Some(left), EntryState::Intact(entry)) => {
                    entries.written.push(listed);
                    entries.records_of(&entry).push(left);
                }
                // It is edited, or a killed build lists two versions. Only the build that it belongs to can choose.
                (Some(left), _) => plan.records.push(left),
                (None, EntryState::Edited) if self.task.edits == Edits::Spared => {
                    plan.records.push(record.clone());
                    plan.spared.push(link.to_owned());
                }
                (None, _) => entries.written.push(listed),
            }
        }
        entries
    }

    fn add_built(&self, path: &str, slot: &PathSlot, entries: &mut EntryLists) {
        for artifact in &slot.artifacts {
            let Content::Entries(built) = &artifact.content else { continue };
            for entry in built {
                let owned = Owned::Entry(ListedEntry::of(entry));
                self.list(path, artifact, Some(entry), &owned, entries.records_of(entry));
            }
        }
    }

    fn finding(&self, rule: Rule, file: &Path, message: String) -> Finding {
        Finding::new(rule, &Span::path_only(self.task.project.shown(file)), message)
    }
}
