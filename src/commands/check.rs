//! `arcus check`: judges the source and the output folder, and applies fixes on request.

use std::path::Path;

use clap::{ArgGroup, Args};

use super::Status;
use super::common::args::Gate;
use super::common::checking::{self, OutputCheck};
use super::common::{summary, terminal};
use crate::base::error::Result;
use crate::base::words::{count, printable};
use crate::diagnostics::Verdict;
use crate::frontend::project::{Options, Project, Purpose};
use crate::output::fix::{self, FixedFile};

/// Report what would not work on some host, without writing the output
#[derive(Args)]
#[command(
    after_help = "Examples:\n  arcus check --fix\n  arcus check --drift --format github\n  arcus check --diff --unsafe-fixes"
)]
#[command(group(ArgGroup::new("fixing").args(["fix", "diff"]).multiple(true)))]
pub struct CheckArgs {
    #[command(flatten)]
    gate: Gate,
    /// Also fail when the built files are missing, edited or out of date
    #[arg(long)]
    drift: bool,
    /// First apply the fixes that keep the meaning of the source
    #[arg(long)]
    fix: bool,
    /// With --fix or --diff, also the fixes that change what a host does
    #[arg(long, requires = "fixing")]
    unsafe_fixes: bool,
    /// Print the fixes as a patch, and change no file
    #[arg(long, conflicts_with = "format")]
    diff: bool,
}

impl CheckArgs {
    pub fn run(self, folder: &Path) -> Result<Status> {
        let format = self.gate.format;
        let purpose = if self.drift { Purpose::Install } else { Purpose::Check };
        let options = Options { is_brief: true, purpose, ..self.gate.clone().options() };
        let changes = if self.fix || self.diff { fix::plan(folder, &options, self.unsafe_fixes)? } else { Vec::new() };
        if !self.diff {
            for change in &changes {
                change.save()?;
                let remark = format!("made {} in {}\n", count(change.fixes, "change"), change.shown);
                terminal::eprint(&printable(&remark));
            }
        }
        let mut project = Project::load(folder, options)?;
        let compilation =
            checking::check(&mut project, if self.drift { OutputCheck::Drift } else { OutputCheck::Conflicts })?;
        let summary = summary::of_check(&project, &compilation) + &self.untried_fixes(&compilation.verdict);
        if self.diff {
            terminal::print(&changes.iter().map(FixedFile::diff).collect::<String>());
            let files = count(changes.len(), "file");
            terminal::eprint(&format!(
                "would fix {files}; as the source stands, `arcus check` ends like this:\n{summary}"
            ));
        } else {
            format.print(&compilation.verdict, &summary);
        }
        let status = Status::of(compilation.verdict.passed() && (!self.diff || changes.is_empty()));
        // The process ends here, and freeing all this piece by piece would only delay that.
        std::mem::forget((compilation, project));
        Ok(status)
    }

    fn untried_fixes(&self, verdict: &Verdict) -> String {
        let line = |is_safe: bool, was_tried: bool, flags: &str| {
            let fixes = verdict.diagnostics.iter().flat_map(|it| &it.fixes).filter(|it| it.keeps_meaning == is_safe);
            match fixes.count() {
                number if number == 0 || was_tried => String::new(),
                number => format!("  `arcus check {flags}` has a fix for {}\n", count(number, "finding")),
            }
        };
        line(true, self.fix || self.diff, "--fix") + &line(false, self.unsafe_fixes, "--fix --unsafe-fixes")
    }
}
