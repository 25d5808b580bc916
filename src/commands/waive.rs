//! `arcus waive`: writes the waivers that accept a rule's findings as they are now.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use clap::Args;
use itertools::Itertools;
use toml::Value;

use super::Status;
use super::common::args::Selection;
use super::common::{settings_file, terminal};
use crate::base::error::{Error, Result};
use crate::base::globs;
use crate::base::paths::{resolve_path, within};
use crate::base::words::{count, printable, series};
use crate::compiler;
use crate::diagnostics::{Rule, Verdict};
use crate::frontend::project::Project;
use crate::hosts;

/// Accept the findings of a rule, by adding a waiver to arcus.toml
#[derive(Args)]
#[command(
    after_help = "Examples:\n  arcus waive ignored-field agents/planner.md --reason \"It may run without a turn limit.\"\n  \
    arcus waive needs-setting --reason \"Our README names the setting.\""
)]
pub struct WaiveArgs {
    /// The rule, as a finding shows it in brackets
    #[arg(value_parser = Rule::named)]
    rule: Rule,
    /// Only the findings in these files or folders [default: every file that has one now]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// Why the findings are acceptable, for the next reader
    #[arg(long, value_name = "TEXT")]
    reason: String,
    #[command(flatten)]
    selection: Selection,
}

/// The hosts on which each file has a finding.
type HostsByFile<'a> = BTreeMap<&'a str, BTreeSet<&'static str>>;

impl WaiveArgs {
    pub fn run(mut self, folder: &Path) -> Result<Status> {
        if self.reason.trim_matches([' ', '.', '…']).is_empty() {
            return Err(Error::Usage("say in `--reason` why the findings are acceptable".to_owned()));
        }
        let project = Project::load(folder, self.selection.clone().options())?;
        let verdict = compiler::compile(&project)?.verdict;
        self.paths = self.paths.iter().map(|path| as_shown(path, &project.base)).collect();
        let (mut files, mut summary) = (HostsByFile::new(), String::new());
        for diagnostic in verdict.diagnostics.iter().filter(|it| it.rule == self.rule) {
            let chosen = diagnostic.occurrences.iter().filter(|it| it.is_waivable && self.chooses(it.span.path()));
            let chosen = chosen.collect_vec();
            for occurrence in &chosen {
                files.entry(occurrence.span.path()).or_default().insert(occurrence.host);
            }
            if !chosen.is_empty() {
                let in_files = count(chosen.iter().map(|it| it.span.path()).dedup().count(), "file");
                let hosts = series(chosen.iter().map(|it| it.host).unique(), "and");
                summary += &format!("  {} ({in_files}, on {hosts})\n", diagnostic.message);
            }
        }
        if files.is_empty() {
            return Err(self.nothing_to_waive(&verdict));
        }
        if let Some(path) = self.paths.iter().find(|path| !files.keys().any(|file| is_at(file, path))) {
            return Err(Error::Usage(format!("`{path}` has no finding of `{}` to waive", self.rule)));
        }
        settings_file::append(&project.base, &self.entries(&files))?;
        terminal::print(&printable(&format!("waived `{}` in arcus.toml:\n{summary}", self.rule)));
        Ok(Status::Passed)
    }

    fn chooses(&self, file: &str) -> bool {
        self.paths.is_empty() || self.paths.iter().any(|path| is_at(file, path))
    }

    /// One for each set of hosts, so that no more is accepted than has been seen.
    fn entries(&self, files: &HostsByFile) -> String {
        let mut text = String::new();
        for (hosts, files) in files.iter().into_group_map_by(|(_, hosts)| *hosts).into_iter().sorted() {
            let patterns = files.iter().map(|(path, _)| Value::from(format!("/{}", globs::literal(path))));
            let files = patterns.map(|pattern| format!("  {pattern},\n")).join("");
            let (hosts, reason) = (
                Value::from(hosts::all_ids().into_iter().filter(|id| hosts.contains(id)).collect_vec()),
                Value::from(self.reason.as_str()),
            );
            text += &format!(
                "\n[[waive]]\nrule = \"{}\"\nfiles = [\n{files}]\nhosts = {hosts}\nreason = {reason}\n",
                self.rule
            );
        }
        text
    }

    fn nothing_to_waive(&self, verdict: &Verdict) -> Error {
        let rule = self.rule;
        let mut found = verdict.diagnostics.iter().filter(|it| it.rule == rule).flat_map(|it| &it.occurrences);
        Error::Usage(if found.any(|it| self.chooses(it.span.path())) {
            format!("these findings of `{rule}` cannot be waived, since a host could not load the result")
        } else {
            format!(
                "`arcus check` has no finding of `{rule}` there; if yours came with `--host` or `--scope`, give the same"
            )
        })
    }
}

/// A typed path in the form that findings have.
fn as_shown(typed: &str, base: &Path) -> String {
    let real = dunce::canonicalize(base.join(typed)).ok().filter(|_| Path::new(typed).is_absolute());
    let inner = real.as_deref().and_then(|real| real.strip_prefix(dunce::canonicalize(base).ok()?).ok());
    let path = inner.map_or(typed.into(), Path::to_string_lossy).replace('\\', "/");
    resolve_path("", &path).unwrap_or(path)
}

fn is_at(file: &str, path: &str) -> bool {
    path == file || within(file, path).is_some()
}
