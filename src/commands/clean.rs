//! `arcus clean`: removes what the manifest lists.

use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;

use super::Status;
use super::common::args::Format;
use super::common::summary::near_or_whole;
use super::common::terminal;
use crate::base::error::Result;
use crate::base::words::{count, printable, quoted};
use crate::compiler;
use crate::diagnostics::Finding;
use crate::frontend::manifest::HostLabel;
use crate::frontend::project::{Options, Project, Purpose};
use crate::ir::Scope;
use crate::output::{self, Claim, Edits, Installed, Written};

/// Remove the files and settings that a build wrote, unless you have edited them
#[derive(Args)]
#[command(after_help = "Examples:\n  arcus clean\n  arcus clean --scope user --plugin kit")]
pub struct CleanArgs {
    /// Only this host's files; may be repeated [default: every host's]
    #[arg(long = "host", value_name = "ID", value_delimiter = ',')]
    hosts: Vec<String>,
    /// How the output was installed [default: as for build]
    #[arg(long)]
    scope: Option<Scope>,
    /// Only this plugin or marketplace, which needs no source; may be repeated [default: the source here]
    #[arg(long = "plugin", value_name = "NAME")]
    plugins: Vec<String>,
    /// The output folder [default: as for build]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Back up and remove edited files and entries too
    #[arg(long)]
    force: bool,
}

impl CleanArgs {
    pub fn run(self, folder: &Path) -> Result<Status> {
        let Self { hosts, scope, plugins, out, force } = self;
        let project =
            Project::load(folder, Options { hosts, scope, out, purpose: Purpose::Remove, ..Options::default() })?;
        let _lock = if project.out.is_dir() { output::lock(&project.out)? } else { None };
        let claim = Installed::read(&project)?.claim_of(&plugins)?;
        let plan = output::plan_removal(&project, &claim, if force { Edits::InTheWay } else { Edits::Spared })?;
        if !plan.refusals.is_empty() {
            return Ok(fail(&project, plan.refusals));
        }
        let written = output::write(&project.out, &plan)?;
        let spared = plan.spared().unique().map(|file| near_or_whole(&project, file)).collect_vec();
        let is_idle = written.files + written.removed == 0 && spared.is_empty();
        // With a fault in `arcus.toml`, this may have been the wrong folder.
        let faults =
            project.findings.iter().filter(|finding| finding.span.path() == crate::frontend::config::FILE_NAME);
        if is_idle && faults.clone().next().is_some() {
            return Ok(fail(&project, faults.cloned().collect()));
        }
        if project.scope == Scope::Plugin && project.out != project.base && !is_idle {
            // It stays if anything is left in it.
            let _ = std::fs::remove_dir(&project.out);
        }

        let installed = Installed::read(&project)?;
        let mut lines = if is_idle { nothing_removed(&project, &installed) } else { removed(&project, &written) };
        if !spared.is_empty() {
            lines.push(format!("  kept what was edited, which `--force` removes too: {}", spared.join(", ")));
        }
        lines.extend(other_installations(&installed, &claim)?);
        terminal::print(&printable(&(lines.join("\n") + "\n")));
        Ok(Status::Passed)
    }
}

fn fail(project: &Project, findings: Vec<Finding>) -> Status {
    Format::Human.print(&compiler::judge_output(project, findings), "failed: nothing was removed\n");
    Status::Findings
}

fn removed(project: &Project, written: &Written) -> Vec<String> {
    let mut line = format!("removed {} from {}", count(written.removed, "file"), near_or_whole(project, &project.out));
    if written.files > 0 {
        line += &format!(", and entries from {}", count(written.files, "settings file"));
    }
    let backup =
        written.backup.iter().map(|folder| format!("  what was edited is kept in {}", near_or_whole(project, folder)));
    [line].into_iter().chain(backup).collect()
}

fn nothing_removed(project: &Project, installed: &Installed) -> Vec<String> {
    let names = installed.names();
    let advice = if names.is_empty() {
        "  for another folder, name the `--scope` or `--out` of its build".to_owned()
    } else {
        format!("  it has {}, which `--plugin` can name", quoted(names, "and"))
    };
    vec![format!("nothing to remove from {}", near_or_whole(project, &project.out)), advice]
}

/// A line for each host that has the plugin in a folder that its variable does not name now.
fn other_installations(installed: &Installed, claim: &Claim) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for label in installed.hosts_elsewhere(claim)? {
        let HostLabel { id: host, moved_to } = HostLabel::parse(&label);
        let folder = moved_to.unwrap_or("its usual folder");
        lines.push(format!("  {host} still has it in {folder}; clean again with the variables that it was built with"));
    }
    Ok(lines)
}
