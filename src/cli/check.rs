use std::path::Path;

use clap::Args;

use super::args::Gate;
use super::{Status, summary};
use crate::error::Result;
use crate::project::Project;
use crate::{compile, output};

/// Do all that `build` does but the writing
#[derive(Args)]
#[command(after_help = "Example:\n  arcus check --drift --format json")]
pub struct Check {
    #[command(flatten)]
    gate: Gate,
    /// Fail when the output folder is not what a build would leave
    #[arg(long)]
    drift: bool,
}

impl Check {
    pub fn run(self, folder: &Path) -> Result<Status> {
        let format = self.gate.format;
        let project = Project::load(folder, self.gate.options())?;
        let mut compilation = compile::compile(&project)?;
        if compilation.verdict.passed() && (self.drift || project.out.exists()) {
            let plan = output::plan(&project, &compilation.artifacts)?;
            let in_the_way = if self.drift { plan.drift(&project) } else { plan.conflicts(&project) };
            compilation.verdict.extend(compile::judge_output(&project, [plan.refusals, in_the_way].concat()));
        }
        format.print(&compilation.verdict, &summary::of_check(&project, &compilation));
        Ok(Status::of(compilation.verdict.passed()))
    }
}
