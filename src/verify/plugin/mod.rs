//! Runs a compiled plugin on a real host, and compares each part of it with the compiler's prediction.

mod compare;
pub mod files;
mod hooks;
mod marks;
mod prediction;
mod report;
mod servers;

use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

use self::compare::Witness;
use self::hooks::Occurred;
use self::prediction::Prediction;
use self::report::{Check, Part};
pub use self::report::{ItemReport, Remark, Standing};
use super::harness::HOME;
use super::harness::session::{Failure, Session, Step, Transcript};
use super::offer::MCP_TOOLS;
use super::runner::{Ending, Runner, Status};
use crate::compile::Compilation;
use crate::config::Scope;
use crate::emit::Content;
use crate::ir::{Field, Kind, McpTool};
use crate::project::Project;
use crate::reader::Reader;

const NEEDS_FLAG: &str = "starts only with --run-plugin-code";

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
    /// `files` is the folder that the host installs, or that stands for the project or the home folder.
    pub fn on(&self, reader: Reader, files: &Path) -> HostReport {
        let (runner, id) = (self.runner, reader.host.id);
        let unfinished = |ending| HostReport { ending, items: Vec::new() };
        let predictions = prediction::predictions(self.project, self.compilation, reader, self.is_foreign);
        let (hooks, servers) = (hooks::built_for(self, reader, &predictions), servers::built_for(self, reader));
        let obstacles = hooks.iter().map(|it| it.obstacle).chain(servers.iter().map(|it| it.obstacle));
        if let Some(obstacles) = obstacles.collect::<Option<Vec<_>>>().filter(|_| predictions.is_empty()) {
            let message = match obstacles.first() {
                Some(obstacle) => format!("it gets only hooks or servers, which cannot be observed ({obstacle})"),
                None => "nothing is built for it".to_owned(),
            };
            return unfinished(Ending { message: Some(message), ..Ending::new(id, Status::Skipped) });
        }
        let host = match runner.find(id) {
            Ok(host) => host,
            Err(ending) => return unfinished(*ending),
        };
        let session =
            Session { approve: host.driver.habits.needs_approval, ..self.session(reader, files, &predictions) };
        let has_hook_run = hooks.iter().any(|hook| hook.obstacle.is_none());
        let hook_steps = if has_hook_run { hooks::steps(host.driver, &hooks) } else { Vec::new() };
        let (folder, bar) = (runner.folder(id), runner.bar(&host, session.steps.len() + hook_steps.len()));
        let transcript = runner.run(&host, session.clone(), &folder, &bar);
        let ending = |status| Runner::ending(&host, status, &transcript, &folder);
        let starts_bare =
            || runner.run(&host, Session::default(), &runner.folder(&format!("{id}-bare")), &bar).failure.is_none();

        let opening = match (&transcript.failure, &transcript.opening) {
            (None, Some(opening)) => opening,
            // The files are at fault only if the host starts without them.
            (Some(Failure::Exited { .. }), None) if starts_bare() => {
                let parts = predictions.iter().map(|it| (it.item.kind.into(), &it.name));
                let parts = parts.chain(hooks.iter().map(|it| (Part::Hook, &it.name)));
                let parts = parts.chain(servers.iter().map(|it| (Part::Server, &it.name)));
                let mut items = parts.map(|(kind, name)| ItemReport::new(kind, name)).collect_vec();
                for item in &mut items {
                    item.mismatch(Check::Registered, "never loads: the host refuses to start");
                }
                return HostReport { ending: ending(Status::Mismatched), items };
            }
            _ => return unfinished(ending(Status::Error)),
        };

        // Counting takes a run in which each event occurs a known number of times.
        let hook_folder = runner.folder(&format!("{id}-hooks"));
        let hook_session = Session { approve: true, no_trials: true, steps: hook_steps.clone(), ..session };
        let hook_run =
            if has_hook_run { runner.run(&host, hook_session, &hook_folder, &bar) } else { Transcript::default() };
        if hook_run.failure.is_some() {
            return unfinished(Runner::ending(&host, Status::Error, &hook_run, &hook_folder));
        }
        let occurred = Occurred::new(&hook_steps, &hook_run);

        let bundled = &servers::bundled_tools(&servers, reader, host.driver, opening);
        let witness =
            Witness { driver: host.driver, transcript: &transcript, opening, bundled, runs_code: self.run_plugin_code };
        let mut typed = transcript.outcomes.iter().skip(predictions.len());
        let mut items = Vec::new();
        for (predicted, seen) in predictions.iter().zip(&transcript.outcomes) {
            items.push(witness.compare(predicted, seen, predicted.typed.as_ref().and_then(|_| typed.next())));
        }
        items.extend(hooks.iter().map(|hook| hook.compare(&occurred, &hook_folder.join(HOME))));
        items.extend(servers.iter().map(|server| server.compare(reader, host.driver, opening, bundled)));
        let mut ending = if items.iter().any(|item| item.status == Standing::Mismatched) {
            ending(Status::Mismatched)
        } else {
            ending(Status::Passed)
        };
        if items.iter().all(|item| item.status == Standing::Unobserved) {
            (ending.status, ending.message) = (Status::Skipped, Some("nothing could be observed".to_owned()));
        }
        HostReport { ending, items }
    }

    /// The parts of the source that no step exercises.
    pub fn unchecked(&self) -> Vec<String> {
        let plugins = self.project.source.plugins.iter().filter(|plugin| self.project.selects_plugin(&plugin.name));
        let items = plugins.flat_map(|plugin| &plugin.items);
        let parts = [("hooks in frontmatter", Field::Hooks), ("MCP servers in frontmatter", Field::McpServers)];
        let used = parts.into_iter().filter(|(_, field)| items.clone().any(|item| item.field(*field).is_some()));
        used.map(|(part, _)| part.to_owned()).collect()
    }

    /// One step for each prediction, then one for each that is typed.
    fn session(&self, reader: Reader, files: &Path, predictions: &[Prediction]) -> Session {
        let step = |predicted: &Prediction| match (predicted.item.kind, predicted.outcome.address.clone()) {
            (Kind::Agent, dispatch) => Step::Dispatch { dispatch, then: Vec::new() },
            (_, load) => Step::Load { load },
        };
        let typed = predictions.iter().filter_map(|predicted| predicted.typed.as_ref());
        let typed = typed.map(|typed| Step::Type { text: typed.line.clone(), then: Vec::new() });
        // In a set, each plugin lies where its manifest was written.
        let manifest = reader.host.layout(reader.scope).manifest.as_deref().unwrap_or_default();
        let manifests = self.compilation.outcomes.iter().filter(|outcome| outcome.item.is_none());
        let members = manifests.filter(|_| reader.scope == Scope::Plugin).filter_map(|outcome| {
            outcome.path.strip_prefix(reader.host.id)?.strip_suffix(manifest)?.strip_prefix('/')?.strip_suffix('/')
        });
        let files_in = |scope| (reader.scope == scope).then(|| files.to_owned());
        Session {
            plugin: files_in(Scope::Plugin),
            project: files_in(Scope::Project),
            home: files_in(Scope::User),
            members: members.map(str::to_owned).collect(),
            run_code: self.run_plugin_code,
            trusted: self.own_script(reader, files).into_iter().collect(),
            nested_dispatch: true,
            servers: [(USER_SERVER.to_owned(), vec![MCP_TOOLS[0].to_owned()])].into(),
            steps: predictions.iter().map(step).chain(typed).collect(),
            ..Session::default()
        }
    }

    /// The start-up script is arcus's code and not the plugin's, as long as it is what this compilation wrote.
    fn own_script(&self, reader: Reader, files: &Path) -> Option<String> {
        let script = &self.project.own_file_name(reader.host.layout(reader.scope).startup_script.as_ref()?);
        let path = if reader.scope == Scope::Plugin { format!("{}/{script}", reader.host.id) } else { script.clone() };
        let found = Content::Text(std::fs::read_to_string(files.join(script)).ok()?);
        self.compilation.artifacts.iter().any(|it| it.path == path && it.content == found).then(|| script.clone())
    }
}
