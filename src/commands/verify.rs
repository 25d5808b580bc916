//! `arcus verify`: holds a build against the real hosts.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use clap::Args;
use rayon::prelude::*;

use super::Status;
use super::common::args::{Format, Selection};
use super::common::{summary, terminal};
use crate::base::error::{Error, Result};
use crate::compiler;
use crate::diagnostics::{Rule, render};
use crate::frontend::project::{Options, Project};
use crate::hosts::reader::Reader;
use crate::ir::Scope;
use crate::lab::runner::{HostOptions, Runner};
use crate::lab::verify::{Original, Verification, files};
use crate::lab::{self, runner};

/// Start the real hosts offline, and check that each part of the build works there
#[derive(Args)]
#[command(after_help = "Example:\n  arcus verify --host claude-code --host opencode")]
pub struct VerifyArgs {
    #[command(flatten)]
    selection: Selection,
    /// Verify the files in DIR/<host>, or else in DIR, whichever tool wrote them
    #[arg(long, value_name = "DIR")]
    built: Option<PathBuf>,
    /// Let the hosts start the plugin's hooks, MCP servers and inline shell, and compare each build with the source on Claude Code
    #[arg(long)]
    run_plugin_code: bool,
    /// Waive a rule for this run; may be repeated
    #[arg(long = "allow", value_name = "RULE", value_delimiter = ',', value_parser = Rule::named)]
    allowed: Vec<Rule>,
    #[command(flatten)]
    running: HostOptions,
    /// How the result is printed
    #[arg(long, default_value = "human")]
    format: Format,
}

impl VerifyArgs {
    pub fn run(self, folder: &Path) -> Result<Status> {
        let runner = Runner::new(&self.running, &self.selection.hosts, folder)?;
        // Loaded as for a real build, which decides whether a `.claude/` folder is read where it lies.
        let mut project = Project::load(folder, Options { allowed: self.allowed, ..self.selection.clone().options() })?;
        let judged = compiler::compile(&project)?;
        if !judged.verdict.passed() {
            self.format.print(&judged.verdict, &summary::of_check(&project, &judged));
            return Ok(Status::Findings);
        }
        let selected = project.selected.clone();
        let compilation = files::build(&mut project, crate::base::paths::resolve(&runner.folder("built")))?;
        let built = self.built.map(|built| project.base.join(built));
        let files = |reader: Reader| match &built {
            Some(built) => installed_folder(built, reader, &project),
            None if project.scope == Scope::Plugin => Ok(project.out.join(reader.host.id)),
            None => Ok(project.out.clone()),
        };
        let readers = selected.iter().filter_map(|id| project.reader(id));
        let targets = readers.map(|reader| Ok((reader, files(reader)?))).collect::<Result<Vec<_>>>()?;

        let original =
            if self.run_plugin_code { Some(Original::new(&project, &runner.folder("clone"))?) } else { None };
        if let Some(original) = &original
            && project.source_is_in_place
        {
            original.add_to_build(&project)?;
        }
        let verification = Verification {
            runner: &runner,
            project: &project,
            compilation: &compilation,
            is_foreign: built.is_some(),
            original,
            baseline: OnceLock::new(),
        };
        let reports: Vec<_> = targets.par_iter().map(|(reader, files)| verification.on(*reader, files)).collect();
        let unchecked = verification.unchecked();
        let source = verification.baseline.into_inner().map(|baseline| baseline.ending);
        // That the source ran is no pass for any build.
        let troubled_source = source.iter().filter(|ending| ending.status != runner::RunStatus::Passed);
        let summary = runner.finish(reports.iter().map(|report| &report.ending).chain(troubled_source))?;
        match self.format {
            Format::Human => {
                self.format.print(&judged.verdict, &lab::print::plugin(&reports, source.as_ref(), &unchecked, &summary))
            }
            Format::Json => {
                let mut object = lab::print::json(&reports, &summary);
                object["source"] = serde_json::json!(source);
                object["unchecked"] = serde_json::json!(unchecked);
                object["diagnostics"] = serde_json::json!(render::json::diagnostics(&judged.verdict.diagnostics));
                terminal::print(&format!("{object:#}\n"));
            }
        }
        Ok(summary.status.into())
    }
}

/// A folder that holds other hosts' folders and not this one's is no plugin, whatever the host would make of it.
fn installed_folder(built: &Path, reader: Reader, project: &Project) -> Result<PathBuf> {
    let has_host_folders =
        project.scope == Scope::Plugin && crate::hosts::ids().iter().any(|id| built.join(id).is_dir());
    let folder = if has_host_folders { built.join(reader.host.id) } else { built.to_owned() };
    if folder.is_dir() {
        Ok(folder)
    } else {
        Err(Error::Usage(format!("there is no folder {}", project.shown(&folder))))
    }
}

impl From<runner::RunStatus> for Status {
    fn from(status: runner::RunStatus) -> Self {
        match status {
            runner::RunStatus::Passed => Self::Passed,
            runner::RunStatus::Mismatched => Self::Findings,
            runner::RunStatus::Skipped | runner::RunStatus::Error => Self::CouldNotRun,
        }
    }
}
