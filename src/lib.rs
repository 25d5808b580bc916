//! Compiles one authored agent plugin into native files for each coding-agent host.
//!
//! The command line is the interface; `docs/architecture.md` maps the code behind it.

mod base;
mod commands;
mod compiler;
mod diagnostics;
mod frontend;
#[cfg(fuzzing)]
pub mod fuzz;
mod hosts;
mod ir;
mod lab;
mod output;
mod syntax;

/// Runs arcus with this process's arguments.
///
/// The status is 0 when the command passed, 1 when it has findings, and 2 when it could not run.
pub fn run() -> std::process::ExitCode {
    commands::run()
}
