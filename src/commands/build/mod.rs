//! `arcus build`: compiles, and writes the output folder.

mod to_commit;
mod watch;

use std::path::Path;

use clap::Args;
use rayon::prelude::*;

use super::Status;
use super::common::args::Gate;
use super::common::summary;
use crate::base::error::Result;
use crate::base::words::printable;
use crate::compiler::Compilation;
use crate::frontend::project::{Options, Project, Purpose};
use crate::output::{self, Installed, install};

/// Check the source, then write each host's files
#[derive(Args)]
#[command(after_help = "Examples:\n  arcus build --host opencode --out dist\n  arcus build --watch")]
pub struct BuildArgs {
    #[command(flatten)]
    gate: Gate,
    /// Replace files that you have edited or that arcus did not write, after a backup
    #[arg(long)]
    force: bool,
    /// Build again whenever the source changes
    #[arg(long, conflicts_with = "force")]
    watch: bool,
}

impl BuildArgs {
    pub fn run(self, folder: &Path) -> Result<Status> {
        let options = Options { is_brief: true, purpose: Purpose::Install, ..self.gate.clone().options() };
        if self.watch {
            return watch::forever(folder, &options, |project| {
                Ok(self.once(project)?.artifacts.iter().map(|artifact| output::place_of(project, artifact)).collect())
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
        install::refuse_part(project)?;
        let mut compilation = install::compile(project)?;
        let remarks = remarks(project)? + &to_commit::lines(project, &compilation)? + &run_bits(project, &compilation)?;
        let census = summary::Census::of(project, &compilation);
        // The plan of a large build takes as much memory as they do.
        std::mem::take(&mut compilation.outcomes).into_par_iter().for_each(drop);
        let summary = match output::write_if_passed(project, &mut compilation, self.force)? {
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

fn run_bits(project: &Project, compilation: &Compilation) -> Result<String> {
    let commands = output::WrongBits::of(project, &compilation.artifacts)?.commands();
    if commands.is_empty() {
        return Ok(String::new());
    }
    Ok(printable(&format!("  git sees no run bits here, so run this before you commit:\n{}\n", commands.join("\n"))))
}
