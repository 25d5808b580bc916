//! The arguments of `arcus init`, and what it prints.

use std::path::Path;

use clap::Args;
use itertools::Itertools;

use crate::base::error::{IoContext, Result};
use crate::base::page::Page;
use crate::base::words::{count, quoted, series};
use crate::commands::common::summary::decision;
use crate::commands::common::terminal;
use crate::commands::{Status, init};
use crate::compiler;
use crate::diagnostics::{Severity, Verdict};
use crate::frontend::project::{Options, Project};

/// Write arcus.toml for the plugin or .claude folder here, or start a new plugin
#[derive(Args)]
#[command(after_help = "Examples:\n  arcus init\n  arcus init --narrow")]
pub struct InitArgs {
    /// Also let each host go without the files and fields that it does not support
    #[arg(long)]
    narrow: bool,
    /// Where there is no plugin, start one even if the folder has other files
    #[arg(long)]
    new: bool,
}

impl InitArgs {
    pub fn run(self, folder: &Path) -> Result<Status> {
        let choices = init::Choices { narrows: self.narrow, starts_new: self.new };
        let done = init::init(&dunce::canonicalize(folder).cannot("open", folder)?, choices)?;
        let mut page = Page::default();
        page.paragraph(match done.written.as_slice() {
            [] => "There is nothing to narrow, so `arcus.toml` is unchanged.".to_owned(),
            files => format!("Wrote {}.", quoted(files, "and")),
        });
        let project = Project::load(folder, Options::default())?;
        let verdict = compiler::compile(&project)?.verdict;
        let waived = verdict.waived.iter().map(|it| &it.finding).into_group_map_by(|it| (it.span.path(), it.rule));
        let narrowed = done.narrowed.iter().map(|it| {
            let what = if it.path.is_empty() { "the plugin".to_owned() } else { format!("`{}`", it.path) };
            let (hosts, rules) = (series(&it.hosts, "and"), it.rules.iter().join(", "));
            let init::NarrowingWay::Waive(rule) = it.way else {
                return format!("{what} is built only for {hosts} ({rules})");
            };
            let findings = waived.get(&(it.path.as_str(), rule)).into_iter().flatten();
            format!("{what} gets a waiver on {hosts}: {} ({rules})", findings.map(|it| &it.message).unique().join("; "))
        });
        page.list(done.settled.iter().cloned().chain(narrowed).collect());
        self.add_decisions(&mut page, &verdict);
        let undecided = project.undecided();
        if !undecided.is_empty() {
            page.paragraph(
                "These ship too, and `arcus package` stops until each is under `include` or `exclude` in `arcus.toml`:",
            );
            page.list(undecided.iter().map(|path| format!("`/{path}`")).collect());
        }
        terminal::print(&page.to_terminal());
        Ok(Status::Passed)
    }

    fn add_decisions(&self, page: &mut Page, verdict: &Verdict) {
        let errors = verdict.diagnostics.iter().filter(|it| it.severity == Severity::Error).collect_vec();
        if errors.is_empty() {
            let warnings = Some(verdict.count(Severity::Warning)).filter(|number| *number > 0);
            let warnings = warnings.map(|number| format!(" `arcus check` shows {}.", count(number, "warning")));
            return page.paragraph(format!("It builds: run `arcus build`.{}", warnings.unwrap_or_default()));
        }
        page.paragraph(format!("{} left before it builds:", count(errors.len(), "decision")));
        page.list(errors.iter().copied().map(decision).collect());
        let mut advice = "`arcus check` shows each in full.".to_owned();
        if errors.iter().flat_map(|it| &it.fixes).any(|fix| fix.keeps_meaning) {
            advice += " Start with `arcus check --fix`, which settles some of them.";
        }
        if !self.narrow && errors.iter().any(|it| init::narrow::is_about_carrying(it)) {
            advice += " `arcus init --narrow` lets each host go without what it does not support, and `arcus waive` accepts one finding.";
        }
        page.paragraph(advice);
    }
}
