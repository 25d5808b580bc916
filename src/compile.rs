//! From a loaded project to checked files and a verdict. Nothing here touches the disk.

use rayon::prelude::*;

use crate::emit::Artifact;
use crate::error::{Error, Result};
use crate::lower::{self, Fate, Outcome, PackedHeader};
use crate::project::Project;
use crate::report::{Finding, Judge, Rule, Verdict, Waiver, WaiverFiles};
use crate::words::within;
use crate::{lint, reader, source};

pub struct Compilation {
    /// In the order of their paths.
    pub artifacts: Vec<Artifact>,
    /// What each selected host makes of each item that is built for it.
    pub outcomes: Vec<Outcome>,
    /// Sentences for the install notes of a host.
    pub notes: Vec<(&'static str, String)>,
    pub verdict: Verdict,
}

pub fn compile(project: &Project) -> Result<Compilation> {
    let catalog = project.catalog();
    let (lowered, linted) = rayon::join(|| lower::lower(project, &catalog), || lint::lint(project, &catalog));
    let lower::Lowered { mut artifacts, mut outcomes, findings: refused, notes } = lowered?;
    artifacts.retain(|artifact| artifact.hosts.iter().any(|host| project.selected.contains(host)));
    outcomes.retain(|outcome| project.selected.contains(&outcome.host));

    let mut findings: Vec<_> = linted.into_iter().chain(refused).collect();
    findings.retain(|finding| !is_in_other_plugin(project, finding.span.path()));
    if project.options.strict {
        // A manifest has to describe its plugin for the hosts that show it, so its fields cannot be helped.
        findings.extend(outcomes.iter().filter(|outcome| outcome.item.is_some()).flat_map(dropped_fields));
    }
    let verdict = judge(project).judge(findings, |waiver| could_match(project, waiver));
    if verdict.passed() {
        if outcomes.is_empty() && artifacts.is_empty() {
            return Err(source::nothing_to_compile(&project.base.join(&project.config.source)));
        }
        read_back(project, &artifacts, &outcomes)?;
    }
    Ok(Compilation { artifacts, outcomes, notes, verdict })
}

/// Judges findings about the output folder, whose paths no `[[only]]` entry is about.
pub fn judge_output(project: &Project, findings: Vec<Finding>) -> Verdict {
    Judge { is_built: Box::new(|_, _| true), ..judge(project) }.judge(findings, |_| false)
}

fn judge(project: &Project) -> Judge<'_> {
    let in_items = project.source.plugins.iter().flat_map(|plugin| &plugin.items).flat_map(|item| &item.waivers);
    Judge {
        hosts: &project.selected,
        levels: &project.config.levels,
        waivers: project.config.waivers.iter().chain(in_items).collect(),
        allowed: &project.options.allowed,
        strict: project.options.strict,
        is_built: Box::new(|path, host| project.is_built(path, host)),
    }
}

/// A waiver is only called unused when this run looked wherever it applies.
fn could_match(project: &Project, waiver: &Waiver) -> bool {
    let configured =
        project.config.hosts.clone().unwrap_or_else(|| crate::host::DEFAULT_IDS.map(str::to_owned).to_vec());
    let own_path = match &waiver.files {
        WaiverFiles::Own(path) => Some(path),
        _ => None,
    };
    let applies = |host: &&String| waiver.covers_host(host) && own_path.is_none_or(|path| project.is_built(path, host));
    let mut hosts = waiver.hosts.as_ref().unwrap_or(&configured).iter().filter(applies);
    let saw_everything = project.options.plugins.is_empty() && project.findings.iter().all(|finding| finding.waivable);
    saw_everything && waiver.rule != Rule::StaleOutput && hosts.all(|host| project.selected.contains(&host.as_str()))
}

/// Every plugin of a set is read, for the names in it, but only the selected ones are judged.
fn is_in_other_plugin(project: &Project, path: &str) -> bool {
    let holders = project.source.plugins.iter().filter(|plugin| within(path, &plugin.folder).is_some());
    let mut holders = holders.filter(|plugin| plugin.folder != project.config.source).peekable();
    holders.peek().is_some() && !holders.any(|plugin| project.selects_plugin(&plugin.name))
}

fn dropped_fields(outcome: &Outcome) -> impl Iterator<Item = Finding> {
    outcome.fates.iter().filter(|fate| fate.fate == Fate::Dropped).map(|fate| {
        Finding::new(Rule::DroppedField, &fate.span, format!("`{}` is dropped", fate.key)).for_host(outcome.host)
    })
}

/// Parses every emitted definition again, as its host would. It has to give the header whose powers were checked.
fn read_back(project: &Project, artifacts: &[Artifact], outcomes: &[Outcome]) -> Result<()> {
    let content = |path: &str| {
        artifacts.binary_search_by(|artifact| artifact.path.as_str().cmp(path)).ok().and_then(|at| artifacts.get(at))
    };
    outcomes.par_iter().filter(|outcome| outcome.item.is_some()).try_for_each(|outcome| {
        let text = content(&outcome.path).and_then(|artifact| artifact.content.text());
        let Some((text, reader)) = text.zip(project.reader(outcome.host)) else { return Ok(()) };
        let bug =
            |cause: String| Err(Error::Bug(format!("{} would misread {}: {cause}", reader.host.name, outcome.path)));
        let header = match reader::parse(reader, outcome.kind, &text) {
            Ok((header, _)) => header,
            Err(error) => return bug(error.to_string()),
        };
        if PackedHeader::new(&header) != outcome.header {
            return bug("its header does not read back as it was written".to_owned());
        }
        // A file with several readers has keys that only some of them know, and an author may waive a cut.
        let is_fatal = |fault: &reader::Fault| matches!(fault, reader::Fault::WrongType(_) | reader::Fault::Missing(_));
        (project.readers(outcome.host).flat_map(|reader| reader::faults(reader, outcome.kind, &header)))
            .find(is_fatal)
            .map_or(Ok(()), |fault| bug(fault.to_string()))
    })
}
