//! Runs a compiled plugin on a real host, and compares each part of it with the compiler's prediction and
//! with what the uncompiled source does.

mod baseline;
mod compare;
pub mod files;
mod guard;
mod hooks;
mod marks;
mod prediction;
mod report;
mod servers;
mod skill_files;
mod team;

use std::io;
use std::path::Path;
use std::sync::OnceLock;

use indicatif::ProgressBar;
use itertools::Itertools;
use serde::Serialize;

pub use self::baseline::{Baseline, Original};
use self::compare::Witness;
use self::guard::GuardRun;
use self::hooks::{BuiltHook, Occurred};
use self::marks::{Placed, Wanted};
use self::prediction::Prediction;
use self::report::{Aspect, PartKind};
pub use self::report::{ItemReport, ItemStatus, Remark};
use self::skill_files::LoadedSkill;
use super::harness::session::{Failure, Session, Step};
use super::harness::{FoundHost, copy_folder};
use super::offer::MCP_TOOLS;
use super::runner::{Ending, RunStatus, Runner};
use crate::base::paths::within;
use crate::compiler::Compilation;
use crate::frontend::project::Project;
use crate::hosts::VersionGap;
use crate::hosts::reader::Reader;
use crate::ir::{Field, Kind, McpTool, Scope};
use crate::syntax::emit::Content;

const NEEDS_FLAG: &str = "starts only with --run-plugin-code";
const NO_BASELINE: &str = "not compared with the source, which Claude Code did not run";

/// Stands for an MCP server that the end user has and the plugin knows nothing of.
const USER_SERVER: &str = "outsider";

fn user_tool() -> McpTool {
    McpTool { server: Some(USER_SERVER.to_owned()), tool: Some(MCP_TOOLS[0].to_owned()), plugin: None }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct VerifyReport {
    #[serde(flatten)]
    pub ending: Ending,
    pub version_gap: Option<VersionGap>,
    pub items: Vec<ItemReport>,
}

impl VerifyReport {
    fn new(reader: Reader, ending: Ending, items: Vec<ItemReport>) -> Self {
        Self { version_gap: ending.gap_to(reader.host), ending, items }
    }
}

pub struct Verification<'a> {
    pub runner: &'a Runner<'a>,
    pub project: &'a Project,
    pub compilation: &'a Compilation,
    /// The files were not written by this compilation.
    pub is_foreign: bool,
    /// The uncompiled source. It is there when the plugin's code may run.
    pub original: Option<Original>,
    /// What came of running it, once a host has needed that.
    pub baseline: OnceLock<Baseline>,
}

/// A plugin of a set, in a host's files.
struct Member<'a> {
    /// Its index in the source.
    plugin: usize,
    folder: &'a str,
}

impl Verification<'_> {
    fn runs_code(&self) -> bool {
        self.original.is_some()
    }

    /// `files` is the folder that the host installs, or that stands for the project or the home folder.
    pub fn on(&self, reader: Reader, files: &Path) -> VerifyReport {
        self.try_on(reader, files).unwrap_or_else(|ending| VerifyReport::new(reader, *ending, Vec::new()))
    }

    fn try_on(&self, reader: Reader, files: &Path) -> Result<VerifyReport, Box<Ending>> {
        let (runner, id) = (self.runner, reader.host.id);
        let predictions = prediction::predictions(self.project, self.compilation, reader, self.is_foreign);
        let (hooks, servers) = (hooks::built_for(self, reader, &predictions), servers::built_for(self, reader));
        let obstacles = hooks.iter().map(|it| it.obstacle).chain(servers.iter().map(|it| it.obstacle));
        if predictions.is_empty()
            && !self.has_team_parts()
            && let Some(obstacles) = obstacles.collect::<Option<Vec<_>>>()
        {
            let message = match obstacles.first() {
                Some(obstacle) => format!("it gets only hooks or servers, which cannot be observed ({obstacle})"),
                None => "nothing is built for it".to_owned(),
            };
            return Err(Box::new(Ending { message: Some(message), ..Ending::new(id, RunStatus::Skipped) }));
        }
        let host = runner.find(id)?;
        let source = self.source_run();

        let has_hook_run = hooks.iter().any(|hook| hook.obstacle.is_none());
        let unmarked = files;
        let marked = runner.folder(&format!("{id}-marked"));
        let (mut files, mut placed, mut hook_steps) = (files, Placed::default(), Vec::new());
        if self.runs_code() && !hooks.is_empty() {
            placed = self.mark_hooks(reader, &hooks, files, &marked).map_err(|error| Ending::failed(id, error))?;
            files = &marked;
        }
        if has_hook_run {
            hook_steps = hooks::steps(host.driver, hooks::awaited_agents(&hooks));
            hook_steps.extend(hooks::blocking::steps(host.driver, &hooks));
        }
        let session =
            Session { approve: host.driver.moves.habits.needs_approval, ..self.session(reader, files, &predictions) };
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
                let parts = parts.chain(hooks.iter().map(|it| (PartKind::Hook, &it.name)));
                let parts = parts.chain(servers.iter().map(|it| (PartKind::Server, &it.name)));
                let mut items = parts.map(|(kind, name)| ItemReport::new(kind, name)).collect_vec();
                for item in &mut items {
                    item.mismatch(Aspect::Registered, "never loads: the host refuses to start");
                }
                return Ok(VerifyReport::new(reader, ending(RunStatus::Mismatched), items));
            }
            _ => return Err(Box::new(ending(RunStatus::Error))),
        };

        // The host has started, so each part can be held against its prediction.
        let occurred = self.run_hooks(&host, Session { steps: hook_steps, ..session.clone() }, &bar)?;

        let bundled = &servers::bundled_tools(&servers, reader, host.driver, opening);
        let witness =
            Witness { driver: host.driver, transcript: &transcript, opening, bundled, runs_code: self.runs_code() };
        let mut typed = transcript.outcomes.iter().skip(predictions.len());
        let mut items = Vec::new();
        for (predicted, seen) in predictions.iter().zip(&transcript.outcomes) {
            let typed = predicted.typed.as_ref().and_then(|_| typed.next());
            let mut item = witness.compare(predicted, seen, typed);
            if let Some(original) = &self.original {
                // Where the model loads a skill by reading it, the call says where it lies.
                let call = (host.driver.moves.load_skill)(&predicted.outcome.address, opening).map(|call| call.input);
                let text = format!("{}\n{}", call.unwrap_or_default(), skill_files::told(typed.unwrap_or(seen)));
                LoadedSkill { project: self.project, predicted, text, run: &folder }
                    .compare(original, source, &mut item);
            }
            items.push(item);
        }
        self.try_guards(GuardRun { host: &host, reader, predictions: &predictions, session, bar: &bar }, &mut items)?;
        items.extend(hooks.iter().map(|hook| hook.compare(&occurred, &placed, source.map(|seen| &seen.firings))));
        for server in &servers {
            items.push(server.compare(reader, opening, bundled, server.in_source(self.project, source)));
        }
        items.extend(self.try_team(&host, reader, unmarked, &bar)?);
        let has_mismatch = items.iter().any(|item| item.status == ItemStatus::Mismatched);
        let mut ending = ending(if has_mismatch { RunStatus::Mismatched } else { RunStatus::Passed });
        if items.iter().all(|item| item.status == ItemStatus::Unobserved) {
            (ending.status, ending.message) = (RunStatus::Skipped, Some("nothing could be observed".to_owned()));
        }
        Ok(VerifyReport::new(reader, ending, items))
    }

    /// The first host to ask runs the source, and the others wait for it.
    fn source_run(&self) -> Option<&baseline::SeenInSource> {
        let original = self.original.as_ref()?;
        self.baseline.get_or_init(|| Baseline::observe(self.runner, self.project, original)).seen.as_ref()
    }

    /// Copies `files` to the new folder `marked`, where the hooks leave marks.
    fn mark_hooks(&self, reader: Reader, hooks: &[BuiltHook], files: &Path, marked: &Path) -> io::Result<Placed> {
        let (source, members) = (&self.project.source, self.members(reader));
        let mut wanted = Vec::new();
        for hook in hooks.iter().map(|built| built.source).filter(|it| marks::can_mark(it.hook)) {
            let row = reader.host.hooks.events.get(&hook.hook.event.value);
            wanted.push(Wanted {
                hook,
                plugin_name: source.marketplace.as_ref().map(|_| source.plugins[hook.plugin].name.as_str()),
                native_event: row.and_then(|row| row.name.as_deref()),
                within: members.iter().find(|member| member.plugin == hook.plugin).map_or("", |member| member.folder),
            });
        }
        copy_folder(files, marked)?;
        let mut placed = marks::place_in_folder(marked, &wanted)?;
        // Only another tool may have put a command of its own in a hook's place.
        if !self.is_foreign {
            placed.with_other_commands.clear();
        }
        Ok(placed)
    }

    /// Counting takes a run in which each event occurs a known number of times. Without steps there is none.
    fn run_hooks(&self, host: &FoundHost, session: Session, bar: &ProgressBar) -> Result<Occurred, Box<Ending>> {
        let (id, steps) = (host.driver.id, session.steps.clone());
        if steps.is_empty() {
            return Ok(Occurred::default());
        }
        let folder = self.runner.folder(&format!("{id}-hooks"));
        marks::relay_context(&folder).map_err(|error| Ending::failed(id, error))?;
        let transcript = self.runner.run(host, Session { approve: true, no_trials: true, ..session }, &folder, bar);
        if transcript.failure.is_some() {
            return Err(Box::new(Runner::ending(host, RunStatus::Error, &transcript, &folder)));
        }
        Ok(Occurred::new(&steps, &transcript, &folder))
    }

    /// In a set, each plugin lies where its manifest was written.
    fn members(&self, reader: Reader) -> Vec<Member<'_>> {
        if reader.scope != Scope::Plugin {
            return Vec::new();
        }
        let manifest = reader.host.layout(reader.scope).manifest.as_deref().unwrap_or_default();
        let mut members = Vec::new();
        for outcome in self.compilation.outcomes.iter().filter(|outcome| outcome.item.is_none()) {
            let Some(path) = within(&outcome.path, reader.host.id) else { continue };
            let Some(folder) = path.strip_suffix(&format!("/{manifest}")) else { continue };
            members.push(Member { plugin: outcome.plugin, folder });
        }
        members
    }

    /// The parts of the source that no step exercises.
    pub fn unchecked(&self) -> Vec<String> {
        let items = self.project.chosen_plugins().flat_map(|plugin| &plugin.items).collect_vec();
        let parts = [("hooks in frontmatter", Field::Hooks), ("MCP servers in frontmatter", Field::McpServers)];
        let used = parts.into_iter().filter(|(_, field)| items.iter().any(|item| item.field(*field).is_some()));
        used.map(|(part, _)| part.to_owned()).collect()
    }

    /// One step for each prediction, then one for each that is typed.
    fn session(&self, reader: Reader, files: &Path, predictions: &[Prediction]) -> Session {
        let step = |predicted: &Prediction| match (predicted.item.kind, predicted.outcome.address.clone()) {
            (Kind::Agent, dispatch) => Step::Dispatch { dispatch, then: Vec::new() },
            (_, load) => Step::Load { load },
        };
        let typed = predictions.iter().filter_map(|predicted| predicted.typed.as_ref());
        let typed = typed.map(|typed| Step::Type { text: typed.line.clone(), agent: None, then: Vec::new() });
        let files_in = |scope| (reader.scope == scope).then(|| files.to_owned());
        Session {
            plugin: files_in(Scope::Plugin),
            project: files_in(Scope::Project),
            home: files_in(Scope::User),
            backdrop: self.original.as_ref().and_then(|original| original.rest_of_project.clone()),
            members: self.members(reader).iter().map(|member| member.folder.to_owned()).collect(),
            run_code: self.runs_code(),
            trusted: self.own_scripts(reader, files),
            nested_dispatch: true,
            models: predictions.iter().filter_map(Prediction::picked_model).collect(),
            servers: [(USER_SERVER.to_owned(), vec![MCP_TOOLS[0].to_owned()])].into(),
            steps: predictions.iter().map(step).chain(typed).collect(),
            ..Session::default()
        }
    }

    /// The start-up script and the guards are arcus's code and not the plugin's, as long as this compilation wrote them.
    fn own_scripts(&self, reader: Reader, files: &Path) -> Vec<String> {
        let mut scripts = self.guard_scripts(reader);
        scripts.extend(reader.host.layout(reader.scope).startup_script.iter().map(|it| self.project.own_file_name(it)));
        scripts.retain(|script| {
            let path =
                if reader.scope == Scope::Plugin { format!("{}/{script}", reader.host.id) } else { script.clone() };
            let Ok(found) = std::fs::read_to_string(files.join(script)).map(Content::Text) else { return false };
            self.compilation.artifacts.iter().any(|it| it.path == path && it.content == found)
        });
        scripts
    }
}
