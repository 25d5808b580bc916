//! The closing lines of `build` and `check`.

use std::path::Path;

use indicatif::DecimalBytes;
use itertools::Itertools;

use crate::base::words::{count, printable, series};
use crate::compiler::Compilation;
use crate::compiler::lower::Fate;
use crate::diagnostics::{Diagnostic, Verdict};
use crate::frontend::project::Project;
use crate::ir::Kind;
use crate::output::Written;

/// How many of the paths that were left out for one reason are named.
const NAMED_PATHS: usize = 20;

/// What the closing lines say of the outcomes, which a build lets go of before it plans.
pub struct Census {
    contents: String,
    dropped: Option<String>,
}

impl Census {
    pub fn of(project: &Project, compilation: &Compilation) -> Self {
        let fates = compilation.outcomes.iter().flat_map(|outcome| &outcome.fates);
        let keys = fates.filter(|fate| fate.fate == Fate::Dropped).map(|fate| &fate.key).collect_vec();
        let dropped = (!keys.is_empty()).then(|| {
            let names = keys.iter().unique().sorted().join(", ");
            format!("  dropped where a host has no place for them: {} ({names})", count(keys.len(), "field"))
        });
        Self { contents: contents(project, compilation), dropped }
    }
}

pub fn of_failed_build(verdict: &Verdict) -> String {
    format!("failed: {}; nothing was written\n", verdict.tally())
}

pub fn of_build(project: &Project, census: Census, verdict: &Verdict, written: &Written) -> String {
    let out = near_or_whole(project, &project.out);
    let Written { files, unchanged, removed, backup } = written;
    let mut lines = vec![format!("built {}", census.contents)];
    lines.push(format!("  {out}: {files} written, {unchanged} unchanged, {removed} removed"));
    lines.extend(backup.iter().map(|folder| format!("  what was replaced is kept in {}", project.shown(folder))));
    lines.extend(census.dropped);
    finish(lines, project, verdict)
}

pub fn of_check(project: &Project, compilation: &Compilation) -> String {
    if !compilation.verdict.passed() {
        return format!("failed: {}\n", compilation.verdict.tally());
    }
    let Census { contents, dropped } = Census::of(project, compilation);
    finish([format!("checked {contents}")].into_iter().chain(dropped).collect(), project, &compilation.verdict)
}

fn contents(project: &Project, compilation: &Compilation) -> String {
    let items = compilation.outcomes.iter().filter_map(|outcome| outcome.item).sorted().dedup();
    let kinds = items.counts_by(|id| project.source.plugins[id.plugin].items[id.item].kind);
    let plugins = compilation.outcomes.iter().map(|outcome| outcome.plugin).dedup().unique().count();
    let mut parts = [Kind::Agent, Kind::Skill, Kind::Command]
        .iter()
        .filter_map(|kind| Some(count(*kinds.get(kind)?, &kind.to_string())))
        .collect_vec();
    if parts.is_empty() || plugins > 1 {
        parts.insert(0, count(plugins, "plugin"));
    }
    let (built, empty): (Vec<&str>, Vec<_>) =
        project.selected.iter().partition(|host| compilation.outcomes.iter().any(|outcome| outcome.host == **host));
    let empty = if empty.is_empty() { String::new() } else { format!("; nothing is for {}", series(empty, "or")) };
    format!("{} for {}{empty}", series(parts, "and"), series(built, "and"))
}

fn finish(mut lines: Vec<String>, project: &Project, verdict: &Verdict) -> String {
    let waived = verdict.waived.iter().map(|it| (it.finding.rule, it.finding.span.order())).unique().collect_vec();
    if !waived.is_empty() {
        let rules = waived.iter().map(|(rule, _)| rule).unique().sorted().join(", ");
        lines.push(format!("  waived: {} ({rules})", count(waived.len(), "finding")));
    }
    lines.extend(shipping(project));
    let left_out = project.source.left_out.iter().unique_by(|it| &it.path).into_group_map_by(|it| it.reason);
    for (reason, paths) in left_out.iter().sorted_by_key(|(reason, _)| *reason) {
        lines.push(format!("  left out ({reason}): {}", some_of(paths.iter().map(|it| it.path.clone()).collect())));
    }
    if !verdict.tally().is_empty() {
        lines.push(format!("  {}", verdict.tally()));
    }
    printable(&(lines.join("\n") + "\n"))
}

/// How much ships besides the definitions, and what of it the author has yet to decide on.
fn shipping(project: &Project) -> Vec<String> {
    let (mut files, mut bytes) = (0, 0);
    for plugin in project.chosen_plugins() {
        // Of a folder that is read in place only the skills are copied.
        for resource in plugin.resources.iter().filter(|it| it.skill.is_some() || !project.source_is_in_place) {
            files += 1;
            bytes += resource.size;
        }
    }
    let mut lines = Vec::new();
    if files > 0 {
        lines.push(format!("  ships {} ({}) besides the definitions", count(files, "file"), DecimalBytes(bytes)));
    }
    let undecided = project.undecided();
    if !undecided.is_empty() {
        lines.push(format!(
            "  ships until `include` or `exclude` decides, which a release needs: {}",
            some_of(undecided)
        ));
    }
    lines
}

fn some_of(mut paths: Vec<String>) -> String {
    if paths.len() > NAMED_PATHS {
        let more = paths.split_off(NAMED_PATHS).len();
        paths.push(format!("{more} more"));
    }
    paths.join(", ")
}

/// An error in one line, for a list of what is left to decide.
pub fn decision(error: &Diagnostic) -> String {
    let first = error.locations.first().map(|span| span.path()).unwrap_or_default();
    let more = error.locations.iter().map(|span| span.path()).dedup().skip(1).count();
    let more = if more == 0 { String::new() } else { format!(" and {more} more") };
    format!("{first}{more}: {} ({} on {})", error.message, error.rule, error.hosts.join(", "))
}

/// A path from the folder arcus runs in, or all of it where that would be empty or climb far.
pub fn near_or_whole(project: &Project, path: &Path) -> String {
    let near = project.shown(path);
    if near.is_empty() || near.starts_with("../..") { path.display().to_string() } else { near }
}
