//! Compares the compiled files with the output folder and its manifest.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::digest::{self, Fingerprint};
use super::guard::Guard;
use super::manifest::{self, Owned, Record};
use super::settings;
use crate::emit::{Artifact, Content};
use crate::error::{IoContext, Result};
use crate::project::{Project, resolve};
use crate::report::{Finding, Rule};
use crate::source::read;
use crate::source::walk::is_executable;
use crate::span::Span;

#[derive(Default)]
pub struct Plan<'a> {
    pub steps: Vec<Step<'a>>,
    /// What no flag overrides.
    pub refusals: Vec<Finding>,
    pub unchanged: usize,
    pub(super) old_records: Vec<Record>,
    pub(super) old_manifest: String,
    pub(super) records: Vec<Record>,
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
    let copies = copied.unique().collect_vec().into_par_iter().map(|path| Ok((path, digest::of_file(path)?)));
    let leaving = slots.iter().filter(|(_, slot)| slot.artifacts.is_empty());
    let leaving = leaving.map(|(path, slot)| (path.to_lowercase(), &slot.records)).collect();
    let planner = Planner { project, guard, copies: copies.collect::<Result<_>>()?, leaving };
    let mut plan = Plan { old_manifest, ..Plan::default() };
    for part in slots.par_iter().map(|(path, slot)| planner.path(path, slot)).collect::<Result<Vec<_>>>()? {
        plan.steps.extend(part.steps);
        plan.refusals.extend(part.refusals);
        plan.records.extend(part.records);
        plan.unchanged += part.unchanged;
    }
    plan.old_records = old_records;
    Ok(plan)
}

struct Planner<'p> {
    project: &'p Project,
    guard: Guard<'p>,
    copies: HashMap<&'p Path, Fingerprint>,
    /// The records of the files that are no longer built, by their paths in lower case.
    leaving: HashMap<String, &'p Vec<&'p Record>>,
}

impl Planner<'_> {
    fn path<'a>(&self, path: &str, slot: &Slot<'a, '_>) -> Result<Plan<'a>> {
        let mut plan = Plan::default();
        // With `--host`, what was built for other hosts stays theirs.
        let is_partial = !self.project.options.hosts.is_empty();
        let is_other = |host: &&String| is_partial && !self.project.selected.contains(&host.as_str());
        let (others, ours): (Vec<&Record>, Vec<_>) =
            slot.records.iter().partition(|it| !self.is_ours(it) || it.hosts.iter().any(|host| is_other(&host)));
        let has_entries = slot.records.iter().any(|record| matches!(record.owned, Owned::Entry(_)));
        let step = match slot.artifacts.first().map(|artifact| (artifact, &artifact.content)) {
            Some((artifact, Content::Text(text))) => {
                self.file(artifact, Payload::Text(text.into()), slot, &mut plan)?
            }
            Some((artifact, Content::Copy(from))) => self.file(artifact, Payload::Copy(from), slot, &mut plan)?,
            None if !has_entries && !others.is_empty() => {
                plan.records.extend(others.into_iter().cloned());
                None
            }
            None if !has_entries => self.removal(path, &ours)?,
            _ => self.entries(path, slot, &others, &mut plan)?,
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

    fn file<'a>(
        &self,
        artifact: &Artifact,
        payload: Payload<'a>,
        slot: &Slot,
        plan: &mut Plan,
    ) -> Result<Option<Step<'a>>> {
        let planned = match &payload {
            Payload::Text(text) => digest::of_text(text),
            Payload::Copy(from) => self.copies.get(from).cloned().map_or_else(|| digest::of_file(from), Ok)?,
        };
        let hosts = artifact.hosts.iter().map(|host| (*host).to_owned()).collect_vec();
        plan.records.push(Record {
            path: artifact.path.clone(),
            hosts: hosts.clone(),
            source: self.source(),
            owned: Owned::Sha256(planned.sha256.clone()),
        });
        // Another source may have built the same bytes, and still needs them.
        let shared =
            slot.records.iter().filter(|record| !self.is_ours(record) && record.sha256() == Some(&planned.sha256));
        plan.records.extend(shared.map(|record| (*record).clone()));
        let on_disk = self.project.out.join(&artifact.path);
        // Where a file system ignores case, removing `A.md` takes `a.md` with it.
        let renamed = self.leaving.get(&artifact.path.to_lowercase());
        let found = match on_disk.symlink_metadata() {
            Ok(metadata) if metadata.is_file() => {
                let current = digest::of_file(&on_disk)?;
                let has_mode = cfg!(not(unix)) || is_executable(&metadata) == artifact.executable;
                match (current.sha256 == planned.sha256, has_mode && renamed.is_none()) {
                    (true, true) if current.length == planned.length || matches!(payload, Payload::Text(_)) => {
                        return Ok(None);
                    }
                    (true, true) => Found::OtherLineEnds,
                    (true, false) => Found::Own,
                    (false, _) if slot.records.iter().any(|record| !self.is_ours(record)) => {
                        Found::Foreign("a file that was built from another plugin is in the way".to_owned())
                    }
                    (false, _) => ownership(&on_disk, &current, renamed.map_or(&slot.records, |records| records))?,
                }
            }
            Ok(metadata) if metadata.is_dir() && self.holds_only_leaving_files(&on_disk) => Found::Nothing,
            Ok(_) => Found::Foreign("a link or a folder is in the way of the output".to_owned()),
            Err(error) if error.kind() == std::io::ErrorKind::NotADirectory => {
                self.file_in_place_of_folder(&on_disk, plan)
            }
            Err(_) => Found::Nothing,
        };
        let mode = if artifact.executable { Mode::Executable } else { Mode::Plain };
        Ok(Some(Step { on_disk, hosts, payload: Some(payload), mode, found }))
    }

    fn source(&self) -> Option<String> {
        self.project.installs_as().map(str::to_owned)
    }

    fn is_ours(&self, record: &Record) -> bool {
        record.source.as_deref() == self.project.installs_as()
    }

    fn is_leaving(&self, file: &Path) -> bool {
        let path =
            file.strip_prefix(&self.project.out).unwrap_or(file).iter().map(|part| part.to_string_lossy()).join("/");
        self.leaving.contains_key(&path.to_lowercase())
    }

    fn holds_only_leaving_files(&self, folder: &Path) -> bool {
        let files = walkdir::WalkDir::new(folder)
            .into_iter()
            .flatten()
            .filter(|entry| !entry.file_type().is_dir())
            .collect_vec();
        !files.is_empty() && files.iter().all(|file| self.is_leaving(file.path()))
    }

    /// Refuses a file that lies on the way to `path`, unless it is about to go.
    fn file_in_place_of_folder(&self, path: &Path, plan: &mut Plan) -> Found {
        let file = path.ancestors().find(|ancestor| ancestor.is_file()).filter(|file| !self.is_leaving(file));
        plan.refusals.extend(file.map(|file| {
            Finding::new(
                Rule::OutputConflict,
                &Span::path_only(self.project.shown(file)),
                "a file is where the output needs a folder",
            )
            .help("move it away")
        }));
        Found::Nothing
    }

    fn removal<'a>(&self, path: &str, records: &[&Record]) -> Result<Option<Step<'a>>> {
        let on_disk = self.project.out.join(path);
        if !on_disk.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
            return Ok(None);
        }
        let found = ownership(&on_disk, &digest::of_file(&on_disk)?, records)?;
        let hosts = records.iter().flat_map(|record| record.hosts.clone()).collect();
        Ok(Some(Step { on_disk, hosts, payload: None, mode: Mode::Plain, found }))
    }

    fn entries<'a>(&self, path: &str, slot: &Slot, others: &[&Record], plan: &mut Plan) -> Result<Option<Step<'a>>> {
        let mut wanted = others.iter().map(|record| (*record).clone()).collect_vec();
        for artifact in &slot.artifacts {
            let Content::Entries(entries) = &artifact.content else { continue };
            for owned in entries.iter().cloned().map(Owned::Entry) {
                let hosts = artifact.hosts.iter().map(|host| (*host).to_owned());
                match wanted.iter_mut().find(|record| record.owned == owned && self.is_ours(record)) {
                    Some(record) => record.hosts = record.hosts.iter().cloned().chain(hosts).unique().collect(),
                    None => wanted.push(Record {
                        path: path.to_owned(),
                        hosts: hosts.collect(),
                        source: self.source(),
                        owned,
                    }),
                }
            }
        }
        wanted.retain(|record| record.entry().is_some());
        let link = self.project.out.join(path);
        let keys = wanted.iter().filter_map(Record::entry).filter(|entry| !entry.in_list);
        let contested =
            keys.clone().find(|entry| keys.clone().any(|other| other.keys == entry.keys && other.value != entry.value));
        plan.refusals.extend(contested.map(|entry| {
            let message = format!("another plugin or host has another value for `{}` here", entry.keys.join("."));
            Finding::new(Rule::NameCollision, &Span::path_only(self.project.shown(&link)), message)
                .help("rename it, or build for every host")
        }));
        plan.refusals.extend(self.guard.escaping_link(&link));
        let on_disk = resolve(&link);
        if !plan.refusals.is_empty() {
            return Ok(None);
        }
        let current = on_disk.is_file().then(|| std::fs::read(&on_disk).cannot("read", &on_disk)).transpose()?;
        let text = String::from_utf8(current.clone().unwrap_or_default()).map_err(|_| "it is not UTF-8".to_owned());
        let written = slot.records.iter().filter_map(|record| record.entry()).collect_vec();
        let edit = text
            .and_then(|text| settings::edit(&text, &written, &wanted.iter().filter_map(Record::entry).collect_vec()));
        let edit = match edit {
            Ok(edit) => edit,
            Err(cause) => {
                let message = format!("arcus has entries for this file, and cannot edit it: {cause}");
                let finding = Finding::new(Rule::OutputConflict, &Span::path_only(self.project.shown(&link)), message);
                plan.refusals.push(finding.help("mend the file"));
                return Ok(None);
            }
        };
        let hosts = wanted.iter().chain(slot.records.iter().copied()).flat_map(|record| record.hosts.clone()).collect();
        plan.records
            .extend(wanted.into_iter().zip(edit.is_owned).filter(|(_, is_owned)| *is_owned).map(|(record, _)| record));
        let found = match edit.overruled.as_slice() {
            _ if edit.text.as_ref().map(String::as_bytes) == current.as_deref() => return Ok(None),
            [] if current.is_none() => Found::Nothing,
            [] => Found::Own,
            keys => Found::Foreign(format!(
                "{} here has a value that arcus did not write",
                crate::words::quoted(keys, "and")
            )),
        };
        Ok(Some(Step {
            on_disk,
            hosts,
            payload: edit.text.map(|text| Payload::Text(text.into())),
            mode: Mode::AsFound,
            found,
        }))
    }
}

/// Whether a file is one that arcus wrote, or a merge conflict between two such.
fn ownership(file: &Path, current: &Fingerprint, records: &[&Record]) -> Result<Found> {
    let hashes: HashSet<_> = records.iter().filter_map(|record| record.sha256()).collect();
    if hashes.is_empty() {
        return Ok(Found::Foreign("a file that arcus did not write is in the way of the output".to_owned()));
    }
    let is_conflict = || -> Result<bool> {
        let text = read::bytes(file)?.and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default();
        Ok([true, false]
            .iter()
            .any(|ours| hashes.contains(digest::of_text(&conflict_side(&text, *ours)).sha256.as_str())))
    };
    let is_own = hashes.contains(current.sha256.as_str()) || is_conflict()?;
    Ok(if is_own { Found::Own } else { Found::Foreign("a built file was edited".to_owned()) })
}

/// A text with each of git's conflicts resolved for one side.
fn conflict_side(text: &str, ours: bool) -> String {
    let (mut in_conflict, mut keeps) = (false, true);
    let mut side = String::new();
    for line in text.split_inclusive('\n') {
        match line.get(..7) {
            Some("<<<<<<<") => (in_conflict, keeps) = (true, ours),
            Some("|||||||") if in_conflict => keeps = false,
            Some("=======") if in_conflict => keeps = !ours,
            Some(">>>>>>>") if in_conflict => (in_conflict, keeps) = (false, true),
            _ if keeps => side.push_str(line),
            _ => {}
        }
    }
    side
}
