//! Compares the compiled files with the output folder and its manifest.

mod entries;
mod files;
mod planner;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::claim::Claim;
use super::folders::Folder;
use super::stamp::Stamp;
use crate::base::error::Result;
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::manifest::{HostLabel, Record};
use crate::frontend::project::Project;
use crate::frontend::source::ignore_rules::is_ignored;
use crate::frontend::source::{MARKETPLACE_PATH, MOVED_MARKETPLACE_PATH};
use crate::syntax::emit::Artifact;

#[derive(Default)]
pub struct Plan<'a> {
    /// What no flag overrides.
    pub refusals: Vec<Finding>,
    pub(super) folders: Vec<FolderPlan<'a>>,
}

/// What changes in one folder that has a manifest.
#[derive(Default)]
pub(super) struct FolderPlan<'a> {
    /// `None` for the output folder itself.
    pub moved_to: Option<PathBuf>,
    pub manifest_file: PathBuf,
    pub steps: Vec<FileStep<'a>>,
    pub refusals: Vec<Finding>,
    pub unchanged: usize,
    /// The files that stay because of an edit.
    pub spared: Vec<PathBuf>,
    pub old_records: Vec<Record>,
    pub old_manifest: String,
    pub records: Vec<Record>,
    /// Of the resources that were hashed and the settings files that were edited.
    pub stamps: Vec<Stamp>,
}

/// What becomes of an edited file or entry that is to go.
#[derive(Clone, Copy, PartialEq)]
pub enum Edits {
    /// It is a conflict, which only `--force` gets past.
    InTheWay,
    /// It stays, and stays listed.
    Spared,
}

/// One file to write or remove.
pub struct FileStep<'a> {
    pub(super) on_disk: PathBuf,
    pub(super) hosts: Vec<String>,
    /// `None` removes the file.
    pub(super) payload: Option<Payload<'a>>,
    pub(super) mode: Mode,
    pub(super) found: Occupant,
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
pub(super) enum Occupant {
    Nothing,
    /// What arcus wrote.
    Own,
    /// A copy that differs from its source in line ends alone, which is no drift.
    OtherLineEnds,
    /// Somebody's work, and why it counts as that. Only `--force` replaces it.
    Foreign(String),
}

impl Plan<'_> {
    fn steps(&self) -> impl Iterator<Item = &FileStep<'_>> {
        self.folders.iter().flat_map(|folder| &folder.steps)
    }

    /// The files that stay because of an edit.
    pub fn spared(&self) -> impl Iterator<Item = &PathBuf> {
        self.folders.iter().flat_map(|folder| &folder.spared)
    }

    /// The files in the way.
    pub fn conflicts(&self, project: &Project) -> Vec<Finding> {
        let authored = project.source.marketplace.as_ref().map(|marketplace| marketplace.span.path());
        let generated = (authored == Some(MOVED_MARKETPLACE_PATH)).then(|| project.base.join(MARKETPLACE_PATH));
        let conflict = |step: &FileStep| match &step.found {
            Occupant::Foreign(why) if generated.as_ref() == Some(&step.on_disk) => {
                let help = format!(
                    "make your change in {MOVED_MARKETPLACE_PATH}, from which this file is generated; \
                     then run `arcus build --force`"
                );
                Some(step.finding(project, Rule::OutputConflict, why).help(help))
            }
            Occupant::Foreign(why) if project.is_installable && !step.on_disk.starts_with(&project.out) => {
                let help = "hosts look here for what to install, so it has to point to the build; \
                            `arcus build --force` backs your file up and replaces it";
                Some(step.finding(project, Rule::OutputConflict, why).help(help))
            }
            Occupant::Foreign(why) => Some(step.finding(project, Rule::OutputConflict, why)),
            _ => None,
        };
        self.steps().filter_map(conflict).collect()
    }

    /// How the output folder differs from what a build would leave.
    pub fn drift(&self, project: &Project) -> Vec<Finding> {
        let drift = |step: &FileStep| {
            let message = match (&step.found, &step.payload) {
                (Occupant::OtherLineEnds, _) => return None,
                (_, None) => "a built file is left over",
                // A team may leave each checkout to build for itself.
                (Occupant::Nothing, _) if project.source_is_in_place && is_ignored_in(project, &step.on_disk) => {
                    return None;
                }
                (Occupant::Nothing, _) => "a built file is missing",
                (Occupant::Own, _) => "a built file is out of date",
                (Occupant::Foreign(why), _) => why,
            };
            Some(step.finding(project, Rule::StaleOutput, message))
        };
        self.steps().filter_map(drift).collect()
    }
}

fn is_ignored_in(project: &Project, path: &std::path::Path) -> bool {
    let repository = project.files().repository_of(&project.out);
    repository.is_some_and(|repository| is_ignored(project.files(), path, repository, &project.out))
}

impl FileStep<'_> {
    fn finding(&self, project: &Project, rule: Rule, message: &str) -> Finding {
        let finding = Finding::new(rule, &Span::path_only(project.shown(&self.on_disk)), message);
        let mut hosts = project.selected.clone();
        hosts.retain(|id| self.hosts.iter().any(|label| HostLabel::parse(label).id == *id));
        finding.for_hosts(&hosts)
    }
}

pub fn plan<'a>(project: &Project, artifacts: &'a [Artifact]) -> Result<Plan<'a>> {
    plan_all(project, artifacts, &Claim::of(project), Edits::InTheWay)
}

/// The plan that takes away all that `claim` stands for.
pub fn plan_removal(project: &Project, claim: &Claim, edits: Edits) -> Result<Plan<'static>> {
    plan_all(project, &[], claim, edits)
}

fn plan_all<'a>(project: &Project, artifacts: &'a [Artifact], claim: &Claim, edits: Edits) -> Result<Plan<'a>> {
    let mut plan = Plan::default();
    for folder in Folder::all(project) {
        let mut part = planner::plan(planner::Task { project, folder, claim, edits }, artifacts)?;
        plan.refusals.append(&mut part.refusals);
        plan.folders.push(part);
    }
    Ok(plan)
}
