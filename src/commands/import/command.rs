//! The arguments of `arcus import`, and what it prints.

use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;

use crate::base::error::{Error, Result};
use crate::base::files::Disk;
use crate::base::page::Page;
use crate::base::words::{count, series};
use crate::commands::Status;
use crate::commands::common::args::Format;
use crate::commands::common::summary::decision;
use crate::commands::import::{self, Imported, manifests};
use crate::frontend::config::{Config, FILE_NAME};
use crate::frontend::native::{Search, Survey, Tables};
use crate::frontend::project::{Options, Project};

/// Turn the hosts' own agents, skills and commands into one arcus source, or their manifests into arcus.toml
#[derive(Args)]
#[command(after_help = "Examples:\n  arcus import --out agents-source\n  arcus import")]
pub struct ImportArgs {
    /// A project or an APM package; without --out, a plugin or a marketplace
    #[arg(value_name = "DIR", default_value = ".")]
    dir: PathBuf,
    /// The folder of the new source. No file in it is overwritten
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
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
        let Some(new_source) = &self.out else { return self.import_manifests(base) };
        let tables = Tables::load(&Config::default())?;
        let survey =
            Survey::of(&tables, &Search { files: &Disk, base, folder: &self.dir, scope: None, named: &self.hosts })?;
        let team = survey.instructions(base, &mut Vec::new())?;
        let out = new_source.to_string_lossy().replace('\\', "/");
        let shown = if out == "." { "" } else { out.trim_end_matches('/') };
        let imported = import::import(&survey, &team, &self.hosts, &base.join(new_source), shown)?;
        self.format.print(&imported.verdict, &summary(&imported, &out).to_terminal());
        Ok(Status::of(imported.verdict.passed()))
    }

    fn import_manifests(&self, base: &Path) -> Result<Status> {
        let advice = "to import agents, skills and commands, name the folder of the new source with `--out`";
        let nothing = || Error::Usage(format!("there is no plugin with another host's manifest here; {advice}"));
        let project = match Project::load(&base.join(&self.dir), Options::default()) {
            Err(Error::NothingToCompile(_)) => return Err(nothing()),
            project => project?,
        };
        // With these the source is unread, or arcus.toml must not be touched.
        let mut findings = project.findings.clone();
        findings.retain(|it| project.source.plugins.is_empty() || (it.span.path() == FILE_NAME && !it.waivable));
        let found = manifests::find(&project, &self.hosts, &mut findings)?;
        let verdict = import::judge(findings, &[]);
        if !verdict.passed() {
            self.format.print(&verdict, "failed: nothing was written\n");
            return Ok(Status::Findings);
        }
        if found.is_empty() {
            return Err(nothing());
        }
        manifests::save(&project, &found)?;
        let mut page = Page::default();
        page.paragraph(format!("`{FILE_NAME}` now builds for these hosts, with their own fields:"));
        page.list(
            found
                .iter()
                .map(|it| format!("{}: {} from `{}`", it.host, count(it.fields.len(), "field"), it.path))
                .collect(),
        );
        page.paragraph("Run `arcus check`. The builds have manifests of their own, so you can then remove these.");
        self.format.print(&verdict, &page.to_terminal());
        Ok(Status::Passed)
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
