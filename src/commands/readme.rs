//! `arcus readme`: how users install from an installable repository.

use std::path::Path;

use clap::Args;

use super::Status;
use super::common::args::Format;
use super::common::terminal;
use crate::base::error::{Error, Result};
use crate::base::words::printable;
use crate::compiler;
use crate::frontend::project::{Options, Project};
use crate::output::package::installable;

/// Print an "Install" section for the README of a repository with `installable = true`
#[derive(Args)]
#[command(after_help = "Example:\n  arcus readme >> README.md")]
pub struct ReadmeArgs {
    /// The repository's address [default: the manifest's `repository`, or else the git remote]
    #[arg(long, value_name = "URL")]
    url: Option<String>,
}

impl ReadmeArgs {
    pub fn run(self, folder: &Path) -> Result<Status> {
        let project = Project::load(folder, Options { is_brief: true, ..Options::default() })?;
        let compilation = compiler::compile(&project)?;
        if !compilation.verdict.passed() {
            // Nothing goes to standard output, which is often the README.
            Format::Human.print(&compilation.verdict, "");
            return Ok(Status::Findings);
        }
        if project.config.installable.is_none() {
            let remedy = "set `installable = true` in arcus.toml, or see the notes of `arcus package`";
            return Err(Error::Usage(format!("the repository's URL does not install the builds; {remedy}")));
        }
        terminal::print(&printable(&installable::readme_section(&project, &compilation, self.url.as_deref())?));
        Ok(Status::Passed)
    }
}
