//! From a loaded project to checked files and a verdict. Nothing here touches the disk.

pub mod explanation;
mod judge;
pub mod lint;
pub mod lower;
mod read_back;

pub use judge::Judge;

use self::lower::{Fate, InstallNote, Lowered, Outcome};
use crate::base::error::Result;
use crate::base::paths::within;
use crate::diagnostics::{Finding, Rule, Verdict, Waiver, WaiverFiles};
use crate::frontend::project::Project;
use crate::frontend::source;
use crate::syntax::emit::Artifact;

pub struct Compilation {
    /// In the order of their paths.
    pub artifacts: Vec<Artifact>,
    /// What each selected host makes of each item that is built for it.
    pub outcomes: Vec<Outcome>,
    pub notes: Vec<InstallNote>,
    pub verdict: Verdict,
}

pub fn compile(project: &Project) -> Result<Compilation> {
    let catalog = project.catalog();
    let (lowered, linted) = rayon::join(|| lower::lower(project, &catalog), || lint::lint(project, &catalog));
    finish(project, lowered?, linted)
}

/// Judges what was lowered, and reads back what passes.
fn finish(project: &Project, lowered: Lowered, linted: Vec<Finding>) -> Result<Compilation> {
    let compilation = conclude(project, lowered, linted)?;
    if compilation.verdict.passed() {
        read_back::check(project, &compilation.artifacts, &compilation.outcomes)?;
    }
    Ok(compilation)
}

/// The outcomes, sooner: with no lint and no read-back, its verdict is partial and its files are not to be written.
pub fn predict(project: &Project) -> Result<Compilation> {
    conclude(project, lower::lower(project, &project.catalog())?, project.findings.clone())
}

/// Keeps what is for the selected hosts and plugins, and judges it. `findings` are those that are not lowering's.
fn conclude(project: &Project, lowered: Lowered, mut findings: Vec<Finding>) -> Result<Compilation> {
    let Lowered { mut artifacts, mut outcomes, findings: refused, notes, .. } = lowered;
    artifacts.retain(|artifact| artifact.hosts.iter().any(|host| project.selected.contains(host)));
    outcomes.retain(|outcome| project.selected.contains(&outcome.host));
    findings.extend(refused);
    findings.retain(|finding| !is_in_other_plugin(project, finding.span.path()));
    if project.options.strict {
        // A manifest has to describe its plugin for the hosts that show it, so its fields cannot be helped.
        findings.extend(outcomes.iter().filter(|outcome| outcome.item.is_some()).flat_map(dropped_fields));
    }
    let mut verdict = judge(project).judge(findings, |waiver| could_match(project, waiver));
    for diagnostic in verdict.diagnostics.iter_mut().filter(|it| it.rule.is_a_trade_off()) {
        let has_fix = diagnostic.fixes.iter().any(|fix| fix.keeps_meaning);
        diagnostic.offers_waiver = !has_fix && diagnostic.occurrences.iter().all(|it| it.is_waivable);
    }
    // A marketplace of remote plugins alone gives catalogues, and no build behind them.
    let is_empty = project.source.plugins.is_empty() || (outcomes.is_empty() && artifacts.is_empty());
    if verdict.passed() && is_empty {
        return Err(source::nothing_to_compile(&project.base.join(&project.config.source)));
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
    // These are judged apart, and by some commands only.
    if matches!(waiver.rule, Rule::StaleOutput | Rule::UndecidedFile | Rule::BypassedBuild | Rule::IgnoredOutput) {
        return false;
    }
    if !project.options.plugins.is_empty() || project.findings.iter().any(|finding| !finding.waivable) {
        return false;
    }
    let mut hosts = match waiver.hosts.as_ref().or(project.config.hosts.as_ref()) {
        Some(named) => named.iter().map(String::as_str).collect(),
        None => crate::hosts::DEFAULT_IDS.to_vec(),
    };
    if let WaiverFiles::Own(path) = &waiver.files {
        hosts.retain(|host| project.is_built(path, host));
    }
    hosts.iter().all(|host| project.selected.contains(host))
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
