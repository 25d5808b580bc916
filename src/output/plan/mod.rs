//! Compares the compiled files with the output folder and its manifest.

mod entries;
mod files;
mod settings_file;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::digest::{self, Fingerprint};
use super::guard::Guard;
use super::manifest::{self, Owned, Record};
use super::stamp::Stamp;
use crate::emit::{Artifact, Content};
use crate::error::{Error, Result};
use crate::lists::{gather, join};
use crate::project::Project;
use crate::report::{Finding, Rule};
use crate::span::Span;
use crate::words::folded_path;

#[derive(Default)]
pub struct Plan<'a> {
    pub steps: Vec<Step<'a>>,
    /// What no flag overrides.
    pub refusals: Vec<Finding>,
    pub unchanged: usize,
    pub(super) old_records: Vec<Record>,
    pub(super) old_manifest: String,
    pub(super) records: Vec<Record>,
    /// Of the resources that were hashed and the settings files that were edited.
    pub(super) stamps: Vec<Stamp>,
}

/// One file to write or remove.
pub struct Step<'a> {
    pub(super) on_disk: PathBuf,
    pub(super) hosts: Vec<String>,
    /// `None` removes the file.
    pub(super) payload: Option<Payload<'a>>,
    pub(super) mode: Mode,
    pub(super) found: Found,
}

pub(super) enum Payload<'a> {
    Text(Cow<'a, str>),
    /// Two parts of one text.
    Framed(&'a str, &'a str),
    Copy(&'a Path),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Plain,
    Executable,
    /// A file of the user's keeps its permissions.
    AsFound,
}

/// What lies at a step's path now.
#[derive(Clone, PartialEq)]
pub(super) enum Found {
    Nothing,
    /// What arcus wrote.
    Own,
    /// A copy that differs from its source in line ends alone, which is no drift.
    OtherLineEnds,
    /// Somebody's work, and why it counts as that. Only `--force` replaces it.
    Foreign(String),
}

impl Plan<'_> {
    fn joined(mut self, part: Self) -> Self {
        join(&mut self.steps, part.steps);
        join(&mut self.refusals, part.refusals);
        join(&mut self.records, part.records);
        join(&mut self.stamps, part.stamps);
        self.unchanged += part.unchanged;
        self
    }

    /// The files in the way.
    pub fn conflicts(&self, project: &Project) -> Vec<Finding> {
        let conflict = |step: &Step| match &step.found {
            Found::Foreign(why) => Some(step.finding(project, Rule::OutputConflict, why)),
            _ => None,
        };
        self.steps.iter().filter_map(conflict).collect()
    }

    /// How the output folder differs from what a build would leave.
    pub fn drift(&self, project: &Project) -> Vec<Finding> {
        let drift = |step: &Step| {
            let message = match (&step.found, &step.payload) {
                (Found::OtherLineEnds, _) => return None,
                (_, None) => "a built file is left over",
                (Found::Nothing, _) => "a built file is missing",
                (Found::Own, _) => "a built file is out of date",
                (Found::Foreign(why), _) => why,
            };
            Some(step.finding(project, Rule::StaleOutput, message))
        };
        self.steps.iter().filter_map(drift).collect()
    }
}

impl Step<'_> {
    fn finding(&self, project: &Project, rule: Rule, message: &str) -> Finding {
        let finding = Finding::new(rule, &Span::path_only(project.shown(&self.on_disk)), message);
        project
            .selected
            .iter()
            .filter(|id| self.hosts.iter().any(|host| host == *id))
            .fold(finding, |it, id| it.for_host(id))
    }
}

/// Everything that is known about one path.
#[derive(Default)]
struct Slot<'a, 'r> {
    artifacts: Vec<&'a Artifact>,
    records: Vec<&'r Record>,
}

pub fn plan<'a>(project: &Project, artifacts: &'a [Artifact]) -> Result<Plan<'a>> {
    if let Some(stray) = artifacts.iter().find(|artifact| !manifest::is_inside(&artifact.path)) {
        return Err(Error::Bug(format!("`{}` is not a path inside the output folder", stray.path)));
    }
    let (old_records, old_manifest) = manifest::read(&project.out)?;
    let mut slots: BTreeMap<&str, Slot> = BTreeMap::new();
    artifacts.iter().for_each(|artifact| slots.entry(&artifact.path).or_default().artifacts.push(artifact));
    old_records.iter().for_each(|record| slots.entry(&record.path).or_default().records.push(record));
    let guard = Guard::new(project);
    let refusals = guard.escaping_folders(slots.keys().copied());
    if !refusals.is_empty() {
        return Ok(Plan { refusals, ..Plan::default() });
    }

    let copied = artifacts.iter().filter_map(|artifact| match &artifact.content {
        Content::Copy(path) => Some(path.as_path()),
        _ => None,
    });
    let copied = copied.unique().collect_vec();
    let stamps = copied.iter().map(|path| Stamp::of(path)).collect();
    let copies = copied.into_par_iter().map(|path| Ok((path, digest::of_file(path)?)));
    let leaving = slots.iter().filter(|(_, slot)| slot.artifacts.is_empty());
    let leaving = leaving.map(|(path, slot)| (folded_path(path), &slot.records)).collect();
    let planner = Planner { project, guard, copies: copies.collect::<Result<_>>()?, leaving };
    let parts = slots.par_iter().map(|(path, slot)| planner.path(path, slot));
    let chunks = parts.try_fold(Plan::default, |plan, part| part.map(|part| plan.joined(part)));
    let mut chunks = chunks.chain([Ok(Plan { stamps, ..Plan::default() })]).collect::<Result<Vec<_>>>()?;
    Ok(Plan {
        steps: gather(&mut chunks, |chunk| &mut chunk.steps),
        refusals: gather(&mut chunks, |chunk| &mut chunk.refusals),
        records: gather(&mut chunks, |chunk| &mut chunk.records),
        stamps: gather(&mut chunks, |chunk| &mut chunk.stamps),
        unchanged: chunks.iter().map(|chunk| chunk.unchanged).sum(),
        old_records,
        old_manifest,
    })
}

struct Planner<'p> {
    project: &'p Project,
    guard: Guard<'p>,
    copies: HashMap<&'p Path, Fingerprint>,
    /// The records of the files that are no longer built, by their folded paths.
    leaving: HashMap<String, &'p Vec<&'p Record>>,
}

impl Planner<'_> {
    fn path<'a>(&self, path: &str, slot: &Slot<'a, '_>) -> Result<Plan<'a>> {
        let mut plan = Plan::default();
        let (others, ours): (Vec<&Record>, Vec<_>) = slot.records.iter().partition(|record| self.is_others(record));
        let has_entries = slot.records.iter().any(|record| matches!(record.owned, Owned::Entry(_)));
        let step = match slot.artifacts.first().map(|artifact| (artifact, &artifact.content)) {
            Some((artifact, Content::Text(text))) => {
                self.file(artifact, Payload::Text(text.into()), slot, &mut plan)?
            }
            Some((artifact, Content::Framed(head, tail))) => {
                self.file(artifact, Payload::Framed(head, tail.text()), slot, &mut plan)?
            }
            Some((artifact, Content::Copy(from))) => self.file(artifact, Payload::Copy(from), slot, &mut plan)?,
            None if !has_entries && !others.is_empty() => {
                plan.records.extend(others.into_iter().cloned());
                None
            }
            None if !has_entries => self.removal(path, &ours)?,
            _ => self.settings_file(path, slot, others, &mut plan)?,
        };
        match step {
            Some(step) => {
                plan.refusals
                    .extend((step.found != Found::Nothing).then(|| self.guard.source_file(&step.on_disk)).flatten());
                plan.steps.push(step);
            }
            None => plan.unchanged += usize::from(!slot.artifacts.is_empty()),
        }
        Ok(plan)
    }

    fn source(&self) -> Option<String> {
        self.project.installs_as().map(str::to_owned)
    }

    /// With `--host`, what was built for other hosts stays theirs, as what other sources built always does.
    fn is_others(&self, record: &Record) -> bool {
        let is_partial = !self.project.options.hosts.is_empty();
        let is_other = |host: &String| is_partial && !self.project.selected.contains(&host.as_str());
        !self.is_ours(record) || record.hosts.iter().any(is_other)
    }

    fn is_ours(&self, record: &Record) -> bool {
        record.source.as_deref() == self.project.installs_as()
    }
}
