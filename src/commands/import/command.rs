//! The arguments of `arcus import`, and what it prints.

use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;

use crate::base::error::Result;
use crate::base::files::Disk;
use crate::base::page::Page;
use crate::base::words::{count, series};
use crate::commands::Status;
use crate::commands::common::args::Format;
use crate::commands::common::summary::decision;
use crate::commands::import::{self, Imported};
use crate::frontend::config::Config;
use crate::frontend::native::{Search, Survey, Tables};

/// Turn the hosts' own agents, skills and commands into one arcus source
#[derive(Args)]
#[command(after_help = "Example:\n  arcus import --out agents-source")]
pub struct ImportArgs {
    /// A project or an APM package
    #[arg(value_name = "DIR", default_value = ".")]
    dir: PathBuf,
    /// The folder of the new source. No file in it is overwritten
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A host to build the source for; may be repeated [default: those that have files]
    #[arg(long = "host", value_name = "ID", value_delimiter = ',')]
    hosts: Vec<String>,
    /// How findings are printed
    #[arg(long, default_value = "human")]
    format: Format,
}

impl ImportArgs {
    pub fn run(self, base: &Path) -> Result<Status> {
        for id in &self.hosts {
            crate::hosts::check_id(id)?;
        }
        let tables = Tables::load(&Config::default())?;
        let survey =
            Survey::of(&tables, &Search { files: &Disk, base, folder: &self.dir, scope: None, named: &self.hosts })?;
        let team = survey.instructions(base, &mut Vec::new())?;
        let out = self.out.to_string_lossy().replace('\\', "/");
        let shown = if out == "." { "" } else { out.trim_end_matches('/') };
        let imported = import::import(&survey, &team, &self.hosts, &base.join(&self.out), shown)?;
        self.format.print(&imported.verdict, &summary(&imported, &out).to_terminal());
        Ok(Status::of(imported.verdict.passed()))
    }
}

fn summary(imported: &Imported, out: &str) -> Page {
    let mut page = Page::default();
    if !imported.verdict.passed() {
        page.paragraph("failed: nothing was written");
        return page;
    }
    let kinds =
        imported.kinds.iter().sorted().dedup_with_count().map(|(number, kind)| count(number, &kind.to_string()));
    page.paragraph(format!("Imported {} into `{out}`, for {}.", series(kinds, "and"), series(&imported.hosts, "and")));
    if imported.waived > 0 {
        let findings = count(imported.waived, "finding");
        page.paragraph(format!("Its `arcus.toml` waives {findings} about values that are kept as they were written."));
    }
    if !imported.changes.is_empty() {
        page.paragraph("A build changes these powers:");
        page.list(imported.changes.clone());
    }
    if !imported.held_back.is_empty() {
        page.paragraph("`arcus.hosts` keeps these to the hosts that had them:");
        page.list(imported.held_back.clone());
    }
    if !imported.taken_over.is_empty() {
        let settings = series(&imported.taken_over, "and");
        page.paragraph(format!("Before you build into the project, remove {settings}, or it has them twice."));
    }
    if imported.decisions.is_empty() {
        page.paragraph(format!("It builds: run `arcus -C {out} build`."));
    } else {
        page.paragraph(format!("{} left before it builds:", count(imported.decisions.len(), "decision")));
        page.list(imported.decisions.iter().map(decision).collect());
        page.paragraph(format!("`arcus -C {out} check` shows each in full."));
    }
    page
}
