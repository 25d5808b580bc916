//! Measures a host's table again on the installed version. `docs/contributing/real-hosts.md` describes the probes' format.

mod case;
mod compiled;
mod expect;
mod plan;
mod rows;
mod setup;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;

pub use self::case::replace;
use self::expect::Observation;
pub use self::plan::ProbedTable;
use self::plan::{Batch, Major};
use self::rows::Row;
use self::setup::{PLUGIN, SERVERS};
use super::harness::session::{Failure, Session, Transcript};
use super::harness::write_file;
use super::offer::{self, MCP_TOOLS};
use super::runner::{Ending, RunStatus, Runner};
use crate::base::error::{Error, IoContext, Result};
use crate::hosts::reader::{self, Reader};
use crate::hosts::{GapKind, VersionGap};
use crate::ir::{Kind, Scope};

#[derive(Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct ProbeReport {
    #[serde(flatten)]
    pub ending: Ending,
    /// The version that the table describes.
    pub table_version: String,
    pub version_gap: Option<VersionGap>,
    /// How many rows were measured again.
    pub rows: usize,
    pub wrong_rows: Vec<WrongRow>,
    /// What the host offers and the table does not know.
    pub unknown_tools: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct WrongRow {
    pub row: String,
    pub evidence: String,
    pub message: String,
}

impl WrongRow {
    fn new(row: &Row, message: String) -> Self {
        Self { row: row.label(), evidence: rows::words(row.get("evidence")).concat(), message }
    }
}

/// Runs the probes of every measured row, or only those named in `only`.
pub fn probe(runner: &Runner, table: &ProbedTable, only: &[String]) -> Result<ProbeReport> {
    let is_chosen = |row: &&Row| only.is_empty() || only.iter().any(|name| row.probe() == Some(name));
    let report = |ending| ProbeReport {
        ending,
        table_version: table.host.version.clone(),
        version_gap: None,
        rows: 0,
        wrong_rows: Vec::new(),
        unknown_tools: BTreeSet::new(),
    };
    let host = match runner.find(table.host.id) {
        Ok(host) => host,
        Err(ending) => return Ok(report(*ending)),
    };
    let major = if host.is_successor { Major::Next } else { Major::Table };
    let rows = table.measured(major).into_iter().filter(is_chosen).collect_vec();
    if rows.is_empty() {
        return Err(Error::Usage(format!("{} has no row to probe", table.host.id)));
    }
    let batches = plan::batches(table, &rows, major)?;
    let bar = runner.bar(&host, batches.iter().map(|batch| batch.setups.len()).sum());
    let run = |(number, batch): (usize, &Batch)| {
        let folder = runner.folder(&format!("{}-{number}", table.host.id));
        let session = write_session(table, batch, &folder.join("given"))?;
        Ok((runner.run(&host, session, &folder, &bar), folder))
    };
    let runs: Vec<(Transcript, PathBuf)> = batches.par_iter().enumerate().map(run).collect::<Result<_>>()?;

    let mut report = ProbeReport { rows: rows.len(), ..report(Ending::new(table.host.id, RunStatus::Passed)) };
    report.ending.version = runs.iter().find_map(|(transcript, _)| transcript.version.clone());
    report.version_gap = report.ending.gap_to(&table.host);
    for (batch, (transcript, folder)) in batches.iter().zip(&runs) {
        if !is_conclusive(batch, transcript) {
            return Ok(ProbeReport {
                ending: Runner::ending(&host, RunStatus::Error, transcript, folder),
                rows: 0,
                ..report
            });
        }
        let wrong = wrong_rows(table, batch, transcript, folder);
        let requests = transcript.outcomes.iter().flat_map(|outcome| &outcome.requests).chain(&transcript.opening);
        let mut unknown =
            requests.flat_map(|request| offer::unknown(&table.host, request)).map(str::to_owned).collect_vec();
        unknown.retain(|tool| major == Major::Table || !table.probes.next_tools.contains(tool));
        if report.ending.status == RunStatus::Passed && !(wrong.is_empty() && unknown.is_empty()) {
            report.ending =
                Ending { message: None, ..Runner::ending(&host, RunStatus::Mismatched, transcript, folder) };
        }
        report.wrong_rows.extend(wrong);
        report.unknown_tools.extend(unknown);
    }
    report.wrong_rows = report.wrong_rows.into_iter().unique().collect();
    // The rows can all hold while a new major version ignores what arcus generates.
    if report.version_gap.as_ref().is_some_and(|gap| gap.kind == GapKind::UnknownMajor) {
        report.ending.status = RunStatus::Mismatched;
    }
    Ok(report)
}

/// A host may refuse to start only where that is the question.
fn is_conclusive(batch: &Batch, transcript: &Transcript) -> bool {
    let mut trials = batch.setups.iter().flat_map(|(_, trials)| trials);
    match transcript.failure {
        None => true,
        Some(Failure::Exited { .. }) => trials.all(|(_, trial)| trial.expect.starts.is_some()),
        Some(_) => false,
    }
}

fn write_session(table: &ProbedTable, batch: &Batch, folder: &Path) -> Result<Session> {
    let setups = batch.setups.iter().map(|(setup, _)| setup).collect_vec();
    let build = |scope: Scope| compiled::build(table, &setups, scope, &folder.join(scope.to_string()));
    let roots = [build(Scope::Plugin)?, build(Scope::Project)?, build(Scope::User)?];
    let root = |scope: Scope| roots[scope as usize].clone();
    let manifest = table.host.layout(Scope::Plugin).manifest.clone();
    let defaults =
        table.host.rows(Kind::Plugin, Scope::Plugin).filter_map(|row| row.key.clone().zip(row.default.clone()));
    let keys: Value = defaults.chain([("name".to_owned(), PLUGIN.into())]).collect();
    // One that was compiled with a trial's servers has those keys already.
    let manifest = manifest.filter(|path| !root(Scope::Plugin).join(path).exists());
    let manifest = manifest.map(|path| (Scope::Plugin, path, keys.to_string()));
    for (scope, path, text) in manifest.into_iter().chain(batch.setups.iter().flat_map(|(setup, _)| setup.files())) {
        let path = root(scope).join(path);
        write_file(&path, text).cannot("write", &path)?;
    }
    let given = batch.setups.first().map(|(setup, _)| setup.given.clone()).unwrap_or_default();
    let [plugin, project, home] =
        [Scope::Plugin, Scope::Project, Scope::User].map(|scope| Some(root(scope)).filter(|root| root.exists()));
    Ok(Session {
        plugin,
        project,
        home,
        run_code: true,
        approve: !given.unattended,
        servers: SERVERS.map(|server| (server.to_owned(), MCP_TOOLS.map(str::to_owned).to_vec())).into(),
        settings: given.settings,
        env: given.env,

        // Planning has shown that every step can be made.
        steps: batch.setups.iter().filter_map(|(setup, _)| setup.step().ok()).collect(),
        ..Session::default()
    })
}

fn wrong_rows(table: &ProbedTable, batch: &Batch, transcript: &Transcript, folder: &Path) -> Vec<WrongRow> {
    let mut wrong = Vec::new();
    for ((setup, trials), outcome) in batch.setups.iter().zip(&transcript.outcomes) {
        let seen = Observation { setup, transcript, outcome, folder };
        let blame = |row: &Row, fault: &str| WrongRow::new(row, format!("{} {fault}", setup.describe()));
        for (row, trial) in trials {
            wrong.extend(trial.expect.faults(trial.should_hold, &seen).iter().map(|fault| blame(row, fault)));
        }
        if !trials.iter().any(|(_, trial)| trial.expect.predicted) {
            continue;
        }
        let Some(request) = outcome.requests.first() else { continue };
        let reader = Reader { host: &table.host, scope: setup.scope() };
        let predicted = reader.access(&reader::parse(reader, setup.kind(), &setup.text()).unwrap_or_default().0, &[]);
        let mut differences = offer::differences(&predicted, &offer::offered(&table.host, request));
        // Most trials run without the setting, and such a row has cases of its own.
        differences.lost.retain(|name| table.host.tools.row(name).is_none_or(|row| row.needs.is_none()));
        for (tools, verb) in [(differences.gained, "has"), (differences.lost, "lacks")] {
            for tool in tools {
                let row = table.rows.iter().find(|row| row.section == "tools.rows" && *row.get("name") == *tool);
                wrong.extend(row.map(|row| blame(row, &format!("{verb} `{tool}` in its tools"))));
            }
        }
    }
    wrong
}
