use std::path::Path;

use clap::Args;
use rayon::prelude::*;

use super::args::Gate;
use super::{Status, summary, watch};
use crate::compile::{self, Compilation};
use crate::error::Result;
use crate::install;
use crate::output::{self, Installed, Written};
use crate::project::{Options, Project, Purpose};
use crate::words::printable;

/// Compile the source and write each host's files
#[derive(Args)]
#[command(after_help = "Examples:\n  arcus build --host opencode --out dist\n  arcus build --watch")]
pub struct Build {
    #[command(flatten)]
    gate: Gate,
    /// Back up and replace edited or unlisted files that are in the way
    #[arg(long)]
    force: bool,
    /// Build again whenever the source changes
    #[arg(long, conflicts_with = "force")]
    watch: bool,
}

impl Build {
    pub fn run(self, folder: &Path) -> Result<Status> {
        let options = Options { is_brief: true, purpose: Purpose::Install, ..self.gate.clone().options() };
        if self.watch {
            return watch::forever(folder, &options, |project| {
                Ok(self.once(project)?.artifacts.into_iter().map(|artifact| artifact.path).collect())
            });
        }
        let mut project = Project::load(folder, options)?;
        let compilation = self.once(&mut project)?;
        let status = Status::of(compilation.verdict.passed());
        // The process ends here, and freeing all this piece by piece would only delay that.
        std::mem::forget((compilation, project));
        Ok(status)
    }

    fn once(&self, project: &mut Project) -> Result<Compilation> {
        let mut compilation = install::compile(project)?;
        let remarks = remarks(project)?;
        let census = summary::Census::of(project, &compilation);
        // The plan of a large build takes as much memory as they do.
        std::mem::take(&mut compilation.outcomes).into_par_iter().for_each(drop);
        let summary = match write(project, &mut compilation, self.force)? {
            Some(written) => summary::of_build(project, census, &compilation.verdict, &written) + &remarks,
            None => summary::of_failed_build(&compilation.verdict),
        };
        self.gate.format.print(&compilation.verdict, &summary);
        Ok(compilation)
    }
}

/// Lines for the summary, about what a build does beyond what its arguments say.
fn remarks(project: &Project) -> Result<String> {
    let mut lines = String::new();
    for moved in project.moves.iter().filter(|moved| project.selected.contains(&moved.host)) {
        lines += &format!("  {}'s files are in {}, as {} says\n", moved.host, moved.folder.display(), moved.variable);
    }
    if project.is_guest() {
        for name in Installed::read(project)?.former_names() {
            lines += &format!("  it replaces `{name}`, which was built from the same folder\n");
        }
    }
    Ok(printable(&lines))
}

/// Writes nothing unless the verdict passes, also after what lies in the output folder is added to it.
pub fn write(project: &Project, compilation: &mut Compilation, force: bool) -> Result<Option<Written>> {
    if !compilation.verdict.passed() {
        return Ok(None);
    }
    let _lock = output::lock(&project.out)?;
    let plan = output::plan(project, &compilation.artifacts)?;
    let conflicts = if force { Vec::new() } else { plan.conflicts(project) };
    compilation.verdict.extend(compile::judge_output(project, [plan.refusals.clone(), conflicts].concat()));
    compilation.verdict.passed().then(|| output::write(&project.out, &plan)).transpose()
}
