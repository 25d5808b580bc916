//! `arcus lockdown`: writes the configuration that leaves a host no tools, and tries it on request.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};

use super::Status;
use super::common::args::Format;
use super::common::terminal;
use crate::base::error::{IoContext, Result};
use crate::base::paths::resolve;
use crate::lab;
use crate::lab::lockdown::{self, Recipe, check, print};
use crate::lab::runner::{HostOptions, Runner};

/// Write the files, arguments and environment that start a host with no tools
#[derive(Args)]
#[command(after_help = "Example:\n  arcus lockdown --host gemini-cli --out lockdown --verify")]
#[command(group(ArgGroup::new("run").args(["host_bin", "timeout"]).multiple(true).requires("verify")))]
#[command(mut_arg("browser", |browser| browser.hide(true)))]
pub struct LockdownArgs {
    /// The command-line host
    #[arg(long, value_name = "ID")]
    host: String,
    /// The folder for lockdown.json and the policy files
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Then run the real host offline, with and without the lockdown, and check that no call gets through
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    running: HostOptions,
    /// How the result is printed
    #[arg(long, default_value = "human")]
    format: Format,
    /// For work on arcus: take this recipe, in place of the built-in one
    #[arg(long, value_name = "FILE", hide = true)]
    recipe: Option<PathBuf>,
}

impl LockdownArgs {
    pub fn run(self, folder: &Path) -> Result<Status> {
        let base = dunce::canonicalize(folder).cannot("open", folder)?;
        let recipe = Recipe::load(&self.host, self.recipe.map(|path| base.join(path)).as_deref())?;
        let out = resolve(&base.join(&self.out));
        lockdown::write(&recipe, base, &out)?;
        let written = lockdown::Lockdown::read(&out)?;
        match self.format {
            Format::Human => terminal::print(&print::written(&written, &self.out.to_string_lossy())),
            Format::Json if !self.verify => terminal::print(&format!("{:#}\n", serde_json::json!(written))),
            Format::Json => {}
        }
        if !self.verify {
            return Ok(Status::Passed);
        }

        let runner = Runner::new(&self.running, std::slice::from_ref(&self.host), folder)?;
        let report = check::run(&runner, &recipe, &written)?;
        let summary = runner.finish([&report.ending].into_iter())?;
        terminal::print(&match self.format {
            Format::Human => format!("\n{}", print::checked(&report, &summary)),
            Format::Json => format!("{:#}\n", lab::print::json(&[report], &summary)),
        });
        Ok(summary.status.into())
    }
}
