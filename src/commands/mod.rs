//! The command line. Each command has a file: arguments in, exit status out.

mod audit;
mod build;
mod check;
mod clean;
mod common;
mod diff;
mod explain;
mod generate;
mod hosts;
mod import;
mod init;
mod lockdown;
mod lsp;
mod package;
mod probe;
mod readme;
mod rules;
mod verify;
mod waive;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::common::{checkout, terminal, threads};
use crate::base::error::Result;

const FIRST_STEPS: &str = "\
First steps, in a Claude Code plugin or a project with a .claude folder:
  arcus init     writes arcus.toml
  arcus check    shows what would not work on some host
  arcus build    writes each host's files

Exit status: 0 passed, 1 findings, 2 could not run.";

/// Builds your Claude Code agents, skills and hooks for other coding assistants (hosts), and fails on whatever a host
/// would silently ignore.
#[derive(Parser)]
#[command(name = "arcus", version, after_help = FIRST_STEPS)]
struct Cli {
    /// Run as if started in this folder
    #[arg(short = 'C', global = true, value_name = "DIR", default_value = ".", hide_default_value = true)]
    folder: PathBuf,
    #[command(subcommand)]
    command: CliCommand,
}

#[derive(Subcommand)]
enum CliCommand {
    Init(init::command::InitArgs),
    Check(check::CheckArgs),
    Waive(waive::WaiveArgs),
    Build(build::BuildArgs),
    Explain(explain::ExplainArgs),
    Verify(verify::VerifyArgs),
    Package(package::PackageArgs),
    Readme(readme::ReadmeArgs),
    Clean(clean::CleanArgs),
    Audit(audit::command::AuditArgs),
    Import(import::command::ImportArgs),
    Diff(diff::command::DiffArgs),
    Hosts(hosts::HostsArgs),
    Rules(rules::RulesArgs),
    Lsp(lsp::LspArgs),
    Probe(probe::ProbeArgs),
    Lockdown(lockdown::LockdownArgs),
    Generate(generate::GenerateArgs),
    #[command(subcommand, hide = true)]
    Harness(crate::lab::harness::Hidden),
}

/// How a command that ran ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Passed = 0,
    Findings = 1,
    CouldNotRun = 2,
}

impl Status {
    fn of(passed: bool) -> Self {
        if passed { Self::Passed } else { Self::Findings }
    }
}

pub fn run() -> ExitCode {
    threads::fit_address_space();
    match dispatch(Cli::parse()).and_then(|status| terminal::finish().map(|()| status)) {
        Ok(status) => ExitCode::from(status as u8),
        Err(error) => {
            terminal::eprint(&format!("error: {}\n", crate::base::words::printable(&error.to_string())));
            ExitCode::from(Status::CouldNotRun as u8)
        }
    }
}

fn dispatch(Cli { folder, command }: Cli) -> Result<Status> {
    checkout::locate(&folder);
    match command {
        CliCommand::Init(command) => command.run(&folder),
        CliCommand::Build(command) => command.run(&folder),
        CliCommand::Check(command) => command.run(&folder),
        CliCommand::Waive(command) => command.run(&folder),
        CliCommand::Clean(command) => command.run(&folder),
        CliCommand::Explain(command) => command.run(&folder),
        CliCommand::Lsp(command) => command.run(),
        CliCommand::Package(command) => command.run(&folder),
        CliCommand::Readme(command) => command.run(&folder),
        CliCommand::Audit(command) => command.run(&folder),
        CliCommand::Import(command) => command.run(&folder),
        CliCommand::Diff(command) => command.run(&folder),
        CliCommand::Hosts(command) => command.run(),
        CliCommand::Rules(command) => Ok(command.run()),
        CliCommand::Verify(command) => command.run(&folder),
        CliCommand::Probe(command) => command.run(&folder),
        CliCommand::Lockdown(command) => command.run(&folder),
        CliCommand::Generate(command) => command.run(),
        CliCommand::Harness(command) => command.run().map(|()| Status::Passed),
    }
}
