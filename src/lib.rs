//! Compiles one authored agent plugin into native files for each coding-agent host.
//!
//! The command line is the interface; `docs/architecture.md` maps the code behind it.

mod audit;
mod cli;
mod compile;
mod config;
mod diff;
mod emit;
mod error;
mod explain;
mod fix;
#[cfg(fuzzing)]
pub mod fuzz;
mod host;
mod import;
mod init;
mod install;
mod ir;
mod lint;
mod lists;
mod lockdown;
mod lower;
mod native;
mod output;
mod package;
mod page;
mod project;
mod reader;
mod reference;
mod report;
mod secrets;
mod source;
mod span;
mod verify;
mod words;

/// Runs arcus with this process's arguments.
///
/// The status is 0 when the command passed, 1 when it has findings, and 2 when it could not run.
pub fn run() -> std::process::ExitCode {
    cli::run()
}
