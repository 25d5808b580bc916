//! Runs the uncompiled source on Claude Code. What works there is what every build is held against.

mod clone;
mod original;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

pub use self::clone::can_run;
pub use self::original::Original;
use super::marks::{self, Firings};
use super::{hooks, skill_files};
use crate::frontend::project::Project;
use crate::ir::{Item, Kind, Plugin};
use crate::lab::harness::FoundHost;
use crate::lab::harness::session::{Failure, Session, Step, Transcript};
use crate::lab::runner::{Ending, RunStatus, Runner};

/// The host whose dialect the source is written in.
const HOST: &str = "claude-code";

pub struct Baseline {
    pub ending: Ending,
    /// `None` if Claude Code is missing or did not finish.
    pub seen: Option<SeenInSource>,
}

#[derive(Default)]
pub struct SeenInSource {
    pub firings: Firings,
    /// The tools that the model was offered.
    tools: Vec<String>,
    /// By the shown path of a skill's definition, the folder that the model was told of.
    skill_folders: HashMap<String, PathBuf>,
}

impl Baseline {
    pub fn observe(runner: &Runner, project: &Project, original: &Original) -> Self {
        let host = match runner.find(HOST) {
            Ok(host) => host,
            Err(ending) => return Self { ending: *ending, seen: None },
        };
        let mut run = SourceRun { runner, project, original, host, seen: SeenInSource::default(), version: None };
        match run.skills_and_servers().and_then(|()| run.hooks()) {
            Ok(()) => Self {
                ending: Ending { version: run.version, ..Ending::new(HOST, RunStatus::Passed) },
                seen: Some(run.seen),
            },
            Err(ending) => Self { ending: *ending, seen: None },
        }
    }
}

impl SeenInSource {
    /// The tools of one server, without what Claude Code puts in front.
    pub fn tools_of(&self, project: &Project, plugin: &Plugin, server: &str) -> Vec<&str> {
        let whole_name = if project.source.is_project_folder {
            server.to_owned()
        } else {
            format!("plugin_{}_{server}", plugin.name)
        };
        let spelt = whole_name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        self.tools.iter().filter_map(|tool| tool.strip_prefix(&format!("mcp__{spelt}__"))).collect()
    }

    pub fn folder_of(&self, skill: &Item) -> Option<&Path> {
        self.skill_folders.get(skill.file.path()).map(PathBuf::as_path)
    }
}

struct SourceRun<'a> {
    runner: &'a Runner<'a>,
    project: &'a Project,
    original: &'a Original,
    host: FoundHost,
    seen: SeenInSource,
    version: Option<String>,
}

impl SourceRun<'_> {
    fn plugins(&self) -> impl Iterator<Item = &Plugin> {
        self.project.chosen_plugins()
    }

    fn address(&self, plugin: &Plugin, name: &str) -> String {
        if self.project.source.is_project_folder { name.to_owned() } else { format!("{}:{name}", plugin.name) }
    }

    fn skills_and_servers(&mut self) -> Result<(), Box<Ending>> {
        let mut loads = Vec::new();
        for plugin in self.plugins() {
            for skill in &plugin.items {
                if skill_files::in_clone(self.project, self.original, plugin, skill).is_empty() {
                    continue;
                }
                let address = self.address(plugin, &skill.stem);
                let step = if skill.is_user_only() {
                    Step::Type { text: format!("/{address}"), agent: None, then: Vec::new() }
                } else {
                    Step::Load { load: address }
                };
                loads.push((skill.file.path().to_owned(), step));
            }
        }
        // Typed steps have to come last.
        loads.sort_by_key(|(_, step)| matches!(step, Step::Type { .. }));
        let (skills, steps): (Vec<_>, Vec<_>) = loads.into_iter().unzip();

        let folder = self.runner.folder("source");
        let transcript = self.run(steps, &folder)?;
        for (skill, outcome) in skills.into_iter().zip(&transcript.outcomes) {
            if let Some(announced) = skill_files::announced_folder(&skill_files::told(outcome), &folder) {
                self.seen.skill_folders.insert(skill, announced);
            }
        }
        self.seen.tools = transcript.opening.into_iter().flat_map(|it| it.tools).map(|tool| tool.name).collect();
        self.version = transcript.version;
        Ok(())
    }

    /// The same events as in a build's run for its hooks.
    fn hooks(&mut self) -> Result<(), Box<Ending>> {
        if self.plugins().all(|plugin| plugin.hooks.is_empty()) {
            return Ok(());
        }
        let mut agents = Vec::new();
        for plugin in self.plugins() {
            for hook in &plugin.hooks {
                let mut own = plugin.items.iter().filter(|item| item.kind == Kind::Agent && !item.is_user_only());
                let awaited = own.find(|agent| hooks::waits_for(hook, plugin, agent));
                agents.extend(awaited.map(|agent| self.address(plugin, &agent.name)));
            }
        }
        let folder = self.runner.folder("source-hooks");
        marks::relay_context(&folder).map_err(|error| Ending::failed(HOST, error))?;
        self.run(hooks::steps(self.host.driver, agents), &folder)?;
        self.seen.firings = Firings::read(&folder);
        Ok(())
    }

    fn run(&self, steps: Vec<Step>, folder: &Path) -> Result<Transcript, Box<Ending>> {
        let session = Session { run_code: true, approve: true, steps, ..self.original.session.clone() };
        let transcript = self.runner.run(&self.host, session, folder, &ProgressBar::hidden());
        let status = match transcript.failure {
            None => return Ok(transcript),
            // A source that Claude Code refuses can still be built for the other hosts.
            Some(Failure::Exited { .. }) => RunStatus::Skipped,
            Some(_) => RunStatus::Error,
        };
        Err(Box::new(Runner::ending(&self.host, status, &transcript, folder)))
    }
}
