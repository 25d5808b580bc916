//! Plans one folder, path by path.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;

use super::{Edits, FolderPlan, Payload};
use crate::base::digest::{self, Fingerprint};
use crate::base::error::{Error, Result};
use crate::base::files::Disk;
use crate::base::lists::{gather, join};
use crate::base::paths::folded_path;
use crate::frontend::manifest::{self, OutputManifest, Owned, Record};
use crate::frontend::project::{Piece, Project};
use crate::output::boundary::Boundary;
use crate::output::claim::Claim;
use crate::output::folders::Folder;
use crate::output::stamp::Stamp;
use crate::syntax::emit::{Artifact, Content, SettingsEntry};

#[derive(Clone, Copy)]
pub struct Task<'p> {
    pub project: &'p Project,
    pub folder: Folder<'p>,
    pub claim: &'p Claim<'p>,
    pub edits: Edits,
}

/// Everything that is known about one path.
#[derive(Default)]
pub struct PathSlot<'a, 'r> {
    pub artifacts: Vec<&'a Artifact>,
    pub records: Vec<&'r Record>,
}

pub struct Planner<'p> {
    pub task: Task<'p>,
    pub boundary: Boundary<'p>,
    pub copies: HashMap<&'p Path, Fingerprint>,
    /// The records of the files that are no longer built, by their folded paths.
    pub leaving: HashMap<String, &'p Vec<&'p Record>>,
}

pub fn plan<'a>(task: Task, artifacts: &'a [Artifact]) -> Result<FolderPlan<'a>> {
    let Task { project, folder, .. } = task;
    let manifest_file = folder.manifest(project);
    let OutputManifest { records: old_records, text: old_manifest } = manifest::read_file(&Disk, &manifest_file)?;
    let mut slots: BTreeMap<&str, PathSlot> = BTreeMap::new();
    let mut copied = Vec::new();
    for artifact in artifacts {
        let Some(path) = folder.path_of(artifact, project) else { continue };
        if !manifest::is_inside(path) {
            return Err(Error::Bug(format!("`{path}` is not a path inside the output folder")));
        }
        slots.entry(path).or_default().artifacts.push(artifact);
        if let Content::Copy(from) = &artifact.content {
            copied.push(from.as_path());
        }
    }
    for record in &old_records {
        slots.entry(&record.path).or_default().records.push(record);
    }
    let boundary = Boundary::new(project, folder.path);
    let refusals = boundary.escaping_folders(slots.keys().copied());
    if !refusals.is_empty() {
        return Ok(FolderPlan { refusals, ..FolderPlan::default() });
    }

    let copied = copied.into_iter().unique().collect_vec();
    let stamps = copied.iter().map(|path| Stamp::of(path)).collect();
    let copies = copied.into_par_iter().map(|path| Ok((path, digest::of_file(&Disk, path)?)));
    let leaving = slots.iter().filter(|(_, slot)| slot.artifacts.is_empty());
    let leaving = leaving.map(|(path, slot)| (folded_path(path), &slot.records)).collect();
    let planner = Planner { task, boundary, copies: copies.collect::<Result<_>>()?, leaving };
    let parts = slots.par_iter().map(|(path, slot)| planner.path(path, slot));
    let chunks = parts.try_fold(FolderPlan::default, |plan, part| part.map(|part| joined(plan, part)));
    let mut chunks = chunks.chain([Ok(FolderPlan { stamps, ..FolderPlan::default() })]).collect::<Result<Vec<_>>>()?;
    Ok(FolderPlan {
        moved_to: folder.is_moved().then(|| folder.path.to_owned()),
        steps: gather(&mut chunks, |chunk| &mut chunk.steps),
        refusals: gather(&mut chunks, |chunk| &mut chunk.refusals),
        spared: gather(&mut chunks, |chunk| &mut chunk.spared),
        records: gather(&mut chunks, |chunk| &mut chunk.records),
        stamps: gather(&mut chunks, |chunk| &mut chunk.stamps),
        unchanged: chunks.iter().map(|chunk| chunk.unchanged).sum(),
        manifest_file,
        old_records,
        old_manifest,
    })
}

fn joined<'a>(mut plan: FolderPlan<'a>, part: FolderPlan<'a>) -> FolderPlan<'a> {
    join(&mut plan.steps, part.steps);
    join(&mut plan.refusals, part.refusals);
    join(&mut plan.spared, part.spared);
    join(&mut plan.records, part.records);
    join(&mut plan.stamps, part.stamps);
    plan.unchanged += part.unchanged;
    plan
}

impl Planner<'_> {
    fn path<'a>(&self, path: &str, slot: &PathSlot<'a, '_>) -> Result<FolderPlan<'a>> {
        let mut plan = FolderPlan::default();
        let has_entries = slot.records.iter().any(|record| record.entry().is_some());
        let step = match slot.artifacts.first().map(|artifact| &artifact.content) {
            Some(Content::Text(text)) => self.file(path, Payload::Text(text.into()), slot, &mut plan)?,
            Some(Content::Framed(head, tail)) => {
                self.file(path, Payload::Framed(head, tail.text()), slot, &mut plan)?
            }
            Some(Content::Copy(from)) => self.file(path, Payload::Copy(from), slot, &mut plan)?,
            None if !has_entries => self.removal(path, &slot.records, &mut plan)?,
            Some(Content::Entries(_)) | None => self.settings_file(path, slot, &mut plan)?,
        };
        match step {
            Some(step) => plan.steps.push(step),
            None => plan.unchanged += usize::from(!slot.artifacts.is_empty()),
        }
        // A build of some plugins or hosts then leaves the same manifest as a build of all.
        plan.records.sort_by(|a, b| (&a.source, &a.plugin).cmp(&(&b.source, &b.plugin)));
        Ok(plan)
    }

    pub fn remainder(&self, record: &Record) -> Option<Record> {
        self.task.claim.remainder(record, self.task.folder)
    }

    /// Adds this run's records of a file or an entry to those that others have of the same.
    pub fn list(
        &self,
        path: &str,
        artifact: &Artifact,
        entry: Option<&SettingsEntry>,
        owned: &Owned,
        records: &mut Vec<Record>,
    ) {
        let Task { project, folder, claim, .. } = self.task;
        let part = Piece { path: artifact.path.clone(), entry: entry.cloned() };
        let mut plugins = project.shares.plugins_of(&part).iter().cloned().map(Some).collect_vec();
        if plugins.is_empty() {
            plugins.push(None);
        }
        for plugin in plugins {
            let mut hosts = claim.labels(&artifact.hosts, folder);
            for same in records.extract_if(.., |record| claim.is_own(record) && record.plugin == plugin) {
                hosts.extend(same.hosts);
            }
            hosts.sort();
            hosts.dedup();
            let (source, origin) = (claim.source.clone(), claim.origin.clone());
            records.push(Record { path: path.to_owned(), hosts, source, origin, plugin, owned: owned.clone() });
        }
    }
}
