//! What `verify` and `probe` print.

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use super::probe;
use super::runner::{Ending, RunStatus, Summary};
use super::verify::{self, ItemReport, ItemStatus, Remark};
use crate::base::words::{count, printable, series};
use crate::diagnostics::render;
use crate::hosts::{GapKind, VersionGap};

/// The reports are the wire format, which programs rely on: add to them, and change nothing.
pub fn json(hosts: &[impl Serialize], summary: &Summary) -> Value {
    let is_isolated = summary.not_isolated.is_none();
    json!({"version": render::json::VERSION, "status": summary.status, "isolated": is_isolated, "hosts": hosts})
}

pub fn plugin(
    reports: &[verify::VerifyReport],
    source: Option<&Ending>,
    unchecked: &[String],
    summary: &Summary,
) -> String {
    let standings = reports.iter().flat_map(|report| &report.items).map(|item| item.status).sorted();
    let tally = standings.dedup_with_count().map(|(number, standing)| format!("{number} {standing}"));

    let mut unobserved = remarks(reports, "unobserved", |item| &item.unobserved);
    if !unchecked.is_empty() {
        unobserved.push(format!("unobserved: the plugin's {}", series(unchecked, "and")));
    }
    let mut closing = source.map(source_run).unwrap_or_default();
    closing.extend(endings(reports.iter().map(|report| &report.ending), summary));
    for report in reports {
        closing.extend(report.version_gap.iter().flat_map(|gap| version_gap(&report.ending, gap)));
    }
    closing.push(verdict(summary, &tally.format(", ").to_string()));
    paragraphs([grid(reports), remarks(reports, "mismatch", |item| &item.mismatches), unobserved, closing])
}

/// What a pass is worth on a release that the table does not describe.
fn version_gap(ending: &Ending, gap: &VersionGap) -> [String; 2] {
    let remedy = format!("`arcus probe --host {}` shows what has changed", ending.host);
    match gap.kind {
        GapKind::Newer => [gap_heading(ending, gap), format!("  {remedy}")],
        GapKind::UnknownMajor => {
            [gap_heading(ending, gap), format!("  it may ignore restrictions, hooks and guards; {remedy}")]
        }
    }
}

fn gap_heading(ending: &Ending, gap: &VersionGap) -> String {
    let (host, described) = (title(ending), gap.described.join(" and "));
    match gap.kind {
        GapKind::Newer => format!("note: {host} is newer than its table, which describes {described}"),
        GapKind::UnknownMajor => {
            format!("warning: {host} is of a major version that no table knows; arcus describes {described}")
        }
    }
}

/// How the run of the uncompiled source ended.
fn source_run(ending: &Ending) -> Vec<String> {
    let (host, reason) = (title(ending), ending.message.as_deref().unwrap_or_default());
    let mut lines = vec![match ending.status {
        RunStatus::Passed | RunStatus::Mismatched => format!("compared with the source on {host}"),
        RunStatus::Skipped => format!("not compared with the source on {host}: {reason}"),
        RunStatus::Error => format!("error: the source on {host}: {reason}"),
    }];
    lines.extend(ending.log.iter().map(|log| format!("log of the source: {}", log.display())));
    lines
}

pub fn tables(reports: &[probe::ProbeReport], summary: &Summary) -> String {
    let mut lines = Vec::new();
    for report in reports.iter().filter(|report| report.rows > 0) {
        let host = title(&report.ending);
        let wrong = report.wrong_rows.iter().into_group_map_by(|wrong| (&wrong.row, &wrong.evidence));
        let held = report.rows.saturating_sub(wrong.len());
        lines.push(format!(
            "{host}: {held} of {} hold, as measured on {}",
            count(report.rows, "row"),
            report.table_version
        ));
        for ((row, _), faults) in wrong.iter().sorted_by_key(|(row, _)| *row) {
            lines.push(format!("  no longer holds: {row}"));
            lines.extend(faults.iter().map(|fault| format!("    {}", fault.message)));
        }
        lines.extend(report.unknown_tools.iter().map(|tool| format!("  not in the table: the tool `{tool}`")));
    }
    let mut closing = endings(reports.iter().map(|report| &report.ending), summary);
    for report in reports {
        closing.extend(report.version_gap.iter().map(|gap| gap_heading(&report.ending, gap)));
    }
    closing.push(verdict(summary, ""));
    paragraphs([lines, closing])
}

/// One line for each part of the plugin, one column for each host that ran.
fn grid(reports: &[verify::VerifyReport]) -> Vec<String> {
    let reports = reports.iter().filter(|report| !report.items.is_empty()).collect_vec();
    if reports.is_empty() {
        return Vec::new();
    }
    let mut rows = IndexMap::new();
    for (column, report) in reports.iter().enumerate() {
        for item in &report.items {
            rows.entry((item.kind, &item.name)).or_insert_with(|| vec!["-"; reports.len()])[column] = cell(item);
        }
    }
    rows.sort_keys();
    let names = reports.iter().map(|report| report.ending.host).collect_vec();
    let versions = reports.iter().map(|report| report.ending.version.as_deref().unwrap_or_default()).collect_vec();
    let rows = rows.into_iter().map(|((kind, name), cells)| (format!("{kind} {name}"), cells));
    let rows = [(String::new(), names), (String::new(), versions)].into_iter().chain(rows).collect_vec();
    let width = rows.iter().map(|(label, _)| label.chars().count()).max().unwrap_or_default();
    let line = |(label, cells): &(String, Vec<&str>)| {
        let cells = cells.iter().map(|cell| format!("{cell:12}")).join(" ");
        format!("{label:width$}  {cells}").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

fn cell(item: &ItemReport) -> &'static str {
    match item.status {
        ItemStatus::Ok => "ok",
        ItemStatus::Partial => "partial",
        ItemStatus::Unobserved => "unobserved",
        ItemStatus::Mismatched => "MISMATCH",
    }
}

/// One cause on one host is one entry, which lists the parts that it touches.
fn remarks(reports: &[verify::VerifyReport], heading: &str, of: impl Fn(&ItemReport) -> &Vec<Remark>) -> Vec<String> {
    let mut causes: IndexMap<_, Vec<&str>> = IndexMap::new();
    for (host, item) in reports.iter().flat_map(|report| report.items.iter().map(|item| (report.ending.host, item))) {
        for remark in of(item) {
            causes.entry((host, remark)).or_default().push(&item.name);
        }
    }
    let indented = textwrap::Options::new(100).initial_indent("  ").subsequent_indent("  ").break_words(false);
    let indented = indented.word_splitter(textwrap::WordSplitter::NoHyphenation);
    let mut entries = Vec::new();
    for ((host, remark), names) in causes {
        entries.push(format!("{heading} on {host}: {}", remark.message));
        entries.push(textwrap::fill(&names.join(", "), &indented));
        for line in remark.error_output.as_deref().unwrap_or_default().lines() {
            entries.push(format!("  | {line}"));
        }
    }
    entries
}

pub fn endings<'a>(endings: impl Iterator<Item = &'a Ending>, summary: &Summary) -> Vec<String> {
    let mut lines = Vec::new();
    let mut has_run = false;
    for ending in endings {
        let host = title(ending);
        has_run |= ending.version.is_some();
        lines.extend(ending.message.iter().map(|message| match ending.status {
            RunStatus::Skipped => format!("skipped {host}: {message}"),
            RunStatus::Error => format!("error: {host}: {message}"),
            RunStatus::Passed | RunStatus::Mismatched => format!("{host} {message}"),
        }));
        lines.extend(ending.log.iter().map(|log| format!("log of {}: {}", ending.host, log.display())));
    }
    if has_run && let Some(reason) = &summary.not_isolated {
        lines.push(format!("note: no network namespace ({reason}), so only proxy settings kept the hosts offline"));
    }
    lines
}

pub fn title(ending: &Ending) -> String {
    [Some(ending.host), ending.version.as_deref()].into_iter().flatten().join(" ")
}

pub fn verdict(summary: &Summary, tally: &str) -> String {
    let word = match summary.status {
        RunStatus::Passed => "passed",
        RunStatus::Mismatched => "failed",
        RunStatus::Skipped => "could not run any host",
        RunStatus::Error => "could not finish",
    };
    if tally.is_empty() { word.to_owned() } else { format!("{word}: {tally}") }
}

pub fn paragraphs(blocks: impl IntoIterator<Item = Vec<String>>) -> String {
    printable(&blocks.into_iter().filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n") + "\n").join("\n"))
}
