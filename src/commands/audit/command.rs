//! The arguments of `arcus audit`, and what it prints.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::base::error::{Error, Result};
use crate::base::files::{Disk, FileSystem};
use crate::base::words::series;
use crate::commands::common::args::GateFormat;
use crate::commands::common::terminal;
use crate::commands::{Status, audit};
use crate::diagnostics::{Finding, Rule};
use crate::frontend::native::{Search, Survey, Tables};
use crate::frontend::project::{self, Options};
use crate::hosts;
use crate::ir::Scope;

/// Report what each host really does with the hand-written files in its folders
#[derive(Args)]
#[command(after_help = "Examples:\n  arcus audit\n  arcus audit --host claude-code,vscode --format github")]
pub struct AuditArgs {
    /// A project, a plugin or an APM package
    #[arg(value_name = "DIR", default_value = ".")]
    dir: PathBuf,
    /// Only this host, and fail on its findings; may be repeated [default: every host that reads a file]
    #[arg(long = "host", value_name = "ID", value_delimiter = ',')]
    hosts: Vec<String>,
    /// What the folder is [default: a project, and a plugin too if it has a manifest]
    #[arg(long)]
    scope: Option<Scope>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Waive a rule for this run; may be repeated
    #[arg(long = "allow", value_name = "RULE", value_delimiter = ',', value_parser = Rule::named)]
    allowed: Vec<Rule>,
    /// How findings are printed
    #[arg(long, default_value = "human")]
    format: GateFormat,
}

impl AuditArgs {
    pub fn run(self, base: &Path) -> Result<Status> {
        let Self { dir, hosts, scope, strict, allowed, format } = self;
        for id in &hosts {
            hosts::check_id(id)?;
        }
        let mut faults = Vec::new();
        let config = project::read_config(&Disk, &Disk.resolve(base), &mut faults)?;
        let tables = Tables::load(&config)?;
        let mut survey = Survey::of(&tables, &Search { files: &Disk, base, folder: &dir, scope, named: &hosts })?;
        let mut of_instructions = Vec::new();
        let team = survey.instructions(base, &mut of_instructions)?;
        survey.findings.extend(faults.into_iter().chain(of_instructions.into_iter().map(Finding::warning)));
        let options = Options { hosts: hosts.clone(), strict, allowed, ..Options::default() };
        let audit = audit::Audit::new(&survey, &team, &config, &options);
        if audit.hosts.is_empty() {
            let (hosts, root) = (series(&options.hosts, "or"), survey.root.path.display());
            return Err(Error::NothingToCompile(format!("no file in {root} is read by {hosts}")));
        }
        let verdict = audit.verdict();
        match format {
            GateFormat::Json => terminal::print_json(&audit.json(&verdict)),
            GateFormat::Human => format.print(&verdict, &(audit.grid() + &audit.summary(&verdict))),
            GateFormat::Sarif | GateFormat::Github => format.print(&verdict, &audit.summary(&verdict)),
        }
        Ok(Status::of(verdict.passed()))
    }
}
