//! Runs a compiled plugin on a real host, and compares each agent and skill with the compiler's prediction.

mod compare;
mod prediction;

use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

pub use self::compare::{Check, ItemReport, Remark};
use self::prediction::Prediction;
use super::harness::session::{Failure, Session, Step};
use super::offer::MCP_TOOLS;
use super::runner::{Ending, Runner, Status};
use crate::compile::Compilation;
use crate::ir::{Kind, McpTool};
use crate::project::Project;
use crate::reader::Reader;

/// Stands for an MCP server that the end user has and the plugin knows nothing of.
const USER_SERVER: &str = "outsider";

fn user_tool() -> McpTool {
    McpTool { server: Some(USER_SERVER.to_owned()), tool: Some(MCP_TOOLS[0].to_owned()), plugin: None }
}

#[derive(Debug, Serialize)]
pub struct HostReport {
    #[serde(flatten)]
    pub ending: Ending,
    pub items: Vec<ItemReport>,
}

pub struct Verification<'a> {
    pub runner: &'a Runner<'a>,
    pub project: &'a Project,
    pub compilation: &'a Compilation,
    /// The files were not written by this compilation.
    pub is_foreign: bool,
    pub run_plugin_code: bool,
}

impl Verification<'_> {
    /// `files` is the folder that the host installs.
    pub fn on(&self, reader: Reader, files: &Path) -> HostReport {
        let (runner, id) = (self.runner, reader.host.id);
        let unfinished = |ending| HostReport { ending, items: Vec::new() };
        let predictions = prediction::predictions(self.project, self.compilation, reader, self.is_foreign);
        if predictions.is_empty() {
            let message = Some("no agent or skill is built for it".to_owned());
            return unfinished(Ending { message, ..Ending::new(id, Status::Skipped) });
        }
        let host = match runner.find(id) {
            Ok(host) => host,
            Err(ending) => return unfinished(*ending),
        };
        let (folder, bar) = (runner.folder(id), runner.bar(&host, predictions.len()));
        let transcript = runner.run(&host, self.session(reader, files, &predictions), &folder, &bar);
        let ending = |status| Runner::ending(&host, status, &transcript, &folder);

        match (&transcript.failure, &transcript.opening) {
            (None, Some(opening)) => {
                let pairs = predictions.iter().zip(&transcript.outcomes);
                let items =
                    pairs.map(|(predicted, seen)| compare::compare(predicted, host.driver, &transcript, opening, seen));
                let items = items.collect_vec();
                let agrees = items.iter().all(|item| item.mismatches.is_empty());
                HostReport { ending: ending(if agrees { Status::Passed } else { Status::Mismatched }), items }
            }
            // The files are at fault only if the host starts without them.
            (Some(Failure::Exited { .. }), None)
                if runner
                    .run(&host, Session::default(), &runner.folder(&format!("{id}-bare")), &bar)
                    .failure
                    .is_none() =>
            {
                let refusal =
                    Remark { check: Check::Registered, message: "never loads: the host refuses to start".to_owned() };
                let refused =
                    |predicted| ItemReport { mismatches: vec![refusal.clone()], ..ItemReport::new(predicted) };
                HostReport { ending: ending(Status::Mismatched), items: predictions.iter().map(refused).collect() }
            }
            _ => unfinished(ending(Status::Error)),
        }
    }

    /// The parts of the source that no step exercises.
    pub fn unchecked(&self) -> Vec<String> {
        let plugins = &self.project.source.plugins;
        let parts = [
            ("commands", plugins.iter().flat_map(|plugin| &plugin.items).any(|item| item.kind == Kind::Command)),
            ("hooks", plugins.iter().any(|plugin| !plugin.hooks.is_empty())),
            ("MCP servers", plugins.iter().any(|plugin| !plugin.servers.is_empty())),
        ];
        parts.into_iter().filter(|(_, is_there)| *is_there).map(|(part, _)| part.to_owned()).collect()
    }

    fn session(&self, reader: Reader, files: &Path, predictions: &[Prediction]) -> Session {
        let step = |predicted: &Prediction| match (predicted.item.kind, predicted.outcome.address.clone()) {
            (Kind::Agent, dispatch) => Step::Dispatch { dispatch, then: Vec::new() },
            (_, load) => Step::Load { load },
        };
        // In a set, each plugin lies where its manifest was written.
        let manifest = reader.host.layout(reader.scope).manifest.as_deref().unwrap_or_default();
        let manifests = self.compilation.outcomes.iter().filter(|outcome| outcome.item.is_none());
        let members = manifests.filter_map(|outcome| {
            outcome.path.strip_prefix(reader.host.id)?.strip_suffix(manifest)?.strip_prefix('/')?.strip_suffix('/')
        });
        Session {
            plugin: Some(files.to_owned()),
            members: members.map(str::to_owned).collect(),
            run_code: self.run_plugin_code,
            nested_dispatch: true,
            servers: [(USER_SERVER.to_owned(), vec![MCP_TOOLS[0].to_owned()])].into(),
            steps: predictions.iter().map(step).collect(),
            ..Session::default()
        }
    }
}
