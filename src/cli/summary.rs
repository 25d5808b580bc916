//! The closing lines of `build` and `check`.

use itertools::Itertools;

use crate::compile::Compilation;
use crate::ir::Kind;
use crate::lower::Fate;
use crate::output::Written;
use crate::project::Project;
use crate::report::{Severity, Verdict};
use crate::words::{count, printable, series};

/// How many of the paths that were left out for one reason are named.
const NAMED_PATHS: usize = 20;

pub fn of_build(project: &Project, compilation: &Compilation, written: Option<&Written>) -> String {
    let Some(written) = written else {
        return format!("failed: {}; nothing was written\n", tally(&compilation.verdict));
    };
    let out = Some(project.shown(&project.out)).filter(|out| !out.is_empty() && !out.starts_with("../.."));
    let out = out.unwrap_or_else(|| project.out.display().to_string());
    let Written { files, unchanged, removed, backup } = written;
    let mut lines = vec![format!("built {}", contents(project, compilation))];
    lines.push(format!("  {out}: {files} written, {unchanged} unchanged, {removed} removed"));
    lines.extend(backup.iter().map(|folder| format!("  what was replaced is kept in {}", project.shown(folder))));
    finish(lines, project, compilation)
}

pub fn of_check(project: &Project, compilation: &Compilation) -> String {
    if !compilation.verdict.passed() {
        return format!("failed: {}\n", tally(&compilation.verdict));
    }
    finish(vec![format!("checked {}", contents(project, compilation))], project, compilation)
}

fn tally(verdict: &Verdict) -> String {
    let counts =
        [(Severity::Error, "error"), (Severity::Warning, "warning")].map(|(it, noun)| (verdict.count(it), noun));
    counts.iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(*number, noun)).join(", ")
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

fn finish(mut lines: Vec<String>, project: &Project, compilation: &Compilation) -> String {
    let verdict = &compilation.verdict;
    let dropped =
        compilation.outcomes.iter().flat_map(|it| &it.fates).filter(|it| it.fate == Fate::Dropped).collect_vec();
    if !dropped.is_empty() {
        let keys = dropped.iter().map(|fate| &fate.key).unique().sorted().join(", ");
        lines.push(format!("  dropped where a host has no place for them: {} ({keys})", count(dropped.len(), "field")));
    }
    let waived = verdict.waived.iter().map(|it| (it.finding.rule, it.finding.span.order())).unique().collect_vec();
    if !waived.is_empty() {
        let rules = waived.iter().map(|(rule, _)| rule).unique().sorted().join(", ");
        lines.push(format!("  waived: {} ({rules})", count(waived.len(), "finding")));
    }
    let left_out = project.source.left_out.iter().unique_by(|it| &it.path).into_group_map_by(|it| it.reason);
    for (reason, paths) in left_out.iter().sorted_by_key(|(reason, _)| *reason) {
        let more = paths.len().checked_sub(NAMED_PATHS).filter(|more| *more > 0).map(|more| format!("{more} more"));
        let paths = paths.iter().take(NAMED_PATHS).map(|it| it.path.clone()).chain(more).join(", ");
        lines.push(format!("  left out ({reason}): {paths}"));
    }
    lines.extend(Some(tally(verdict)).filter(|tally| !tally.is_empty()).map(|tally| format!("  {tally}")));
    printable(&(lines.join("\n") + "\n"))
}
