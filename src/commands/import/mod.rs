//! `arcus import`: native files to one source.
//!
//! Each item is first written in neutral terms alone. A trial build then shows where a host would get something other
//! than it had, and there the host's own spelling is kept in the `arcus:` block.

mod arguments;
pub mod command;
mod fields;
mod grant;
mod ignored;
mod item;
mod kept;
mod manifests;
mod models;
mod package;
mod reach;
mod rules;
mod settings;
mod trial;

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use self::ignored::Ignored;
use self::item::MergedItem;
use self::settings::ImportSettings;
use crate::base::error::{Error, IoContext, Result};
use crate::base::files::is_executable;
use crate::base::paths::{folders_above, join_path, within};
use crate::base::span::Span;
use crate::compiler::Judge;
use crate::compiler::lower::loading;
use crate::diagnostics::{Diagnostic, Finding, Rule, Verdict};
use crate::frontend::native::{NativeFile, Survey};
use crate::frontend::{config, source};
use crate::ir::{InstructionFile, Scope, Team};

/// By their paths in the new source.
type NewFiles = BTreeMap<String, NewContent>;

#[derive(PartialEq)]
enum NewContent {
    Text(String),
    Copy(PathBuf),
}

#[derive(Default)]
pub struct Imported {
    /// About the native files. With an error, nothing was written.
    pub verdict: Verdict,
    /// The kind of each item.
    pub kinds: Vec<crate::ir::Kind>,
    pub hosts: Vec<&'static str>,
    /// Powers that a build would change, a line each.
    pub changes: Vec<String>,
    /// The items that are not built for every host, a line each.
    pub held_back: Vec<String>,
    /// The settings that the source has taken over, and that a build does not remove from the user's files.
    pub taken_over: Vec<String>,
    /// How many findings about values that were kept as written are waived in `arcus.toml`.
    pub waived: usize,
    /// The errors that a build of the new source still has.
    pub decisions: Vec<Diagnostic>,
}

/// `out` is the new source's folder, and `shown` its path in findings.
pub fn import(survey: &Survey, team: &Team, named: &[String], out: &Path, shown: &str) -> Result<Imported> {
    let ignored = Ignored::under(&survey.root.path);
    let mut findings = survey.findings.clone();
    let items = wanted_items(survey, &ignored, &mut findings);
    if items.is_empty() && survey.findings.is_empty() {
        let why = if findings.is_empty() {
            "a plugin is a source already, which `arcus init` adopts; without `--out`, `arcus import` reads its manifests"
        } else {
            "git ignores every definition there, so `git add --force` those that are for everyone"
        };
        return Err(Error::Usage(format!("{} has nothing to import; {why}", survey.root.path.display())));
    }
    let mut settings = ImportSettings::new(survey, &items, named);
    let mut drafts = items.iter().filter_map(|files| MergedItem::new(files, &settings, &mut findings)).collect_vec();
    settings.own_fields = drafts.iter().flat_map(|draft| draft.own_fields.iter().cloned()).sorted().dedup().collect();
    let mut files = settings.files(survey, &ignored, &mut findings);
    findings.extend(unshared_instructions(survey, team, &settings));
    for draft in &drafts {
        draft.add_files(survey, &ignored, &mut files, &mut findings)?;
    }
    for path in files.keys().map(String::as_str).chain([config::FILE_NAME]) {
        if let Some(path) = in_the_way(out, path) {
            let span = Span::path_only(join_path(shown, path));
            let finding = Finding::new(Rule::OutputConflict, &span, "a file is in the way");
            findings.push(finding.help("choose another folder with `--out`; `import` never overwrites"));
        }
    }
    let mut imported = Imported { verdict: judge(findings, &settings.hosts), ..Imported::default() };
    if !imported.verdict.passed() {
        return Ok(imported);
    }
    trial::settle(&mut drafts, &mut settings, &mut files, &mut imported)?;
    files.insert(config::FILE_NAME.to_owned(), NewContent::Text(settings.to_toml()));
    for (path, content) in &files {
        create(out, path, content)?;
    }
    let kinds = drafts.iter().map(|draft| draft.kind).collect();
    Ok(Imported { kinds, hosts: settings.hosts, taken_over: settings.taken_over, ..imported })
}

/// A plugin has no instructions, so those of a project stay where they are. That is a loss where a host never sees them.
fn unshared_instructions(survey: &Survey, team: &Team, settings: &ImportSettings) -> Vec<Finding> {
    let mut findings = Vec::new();
    for host in survey.tables.hosts.iter().filter(|host| settings.hosts.contains(&host.id)) {
        let loaded = loading::by_default(team, &host.instructions);
        let is_missed = |file: &&InstructionFile| {
            !file.only_imports() && loaded.iter().all(|it| it.file.text.as_str() != file.text.as_str())
        };
        for file in team.instructions.values().filter(is_missed) {
            let finding = Finding::new(
                Rule::NotImported,
                &file.text.origin.first_line(),
                "these instructions stay where they are, and not every host loads them",
            )
            .help("import them from `CLAUDE.md`, and compile a `.claude/` folder, which brings them to each host");
            findings.push(finding.for_host(host.id));
        }
    }
    findings
}

/// The copies of each item that is imported.
fn wanted_items<'a>(
    survey: &'a Survey,
    ignored: &Ignored,
    findings: &mut Vec<Finding>,
) -> Vec<Vec<&'a NativeFile<'a>>> {
    let mut items = Vec::new();
    for mut copies in survey.items() {
        copies.retain(|file| file.scope != Scope::Plugin && !file.is_readme());
        for file in copies.extract_if(.., |file| ignored.has(&file.path)) {
            findings.push(ignored::finding(file.span.path()));
        }
        if !copies.is_empty() {
            items.push(copies);
        }
    }
    items
}

/// The file itself, or a file or link where a folder above it belongs.
fn in_the_way<'a>(out: &Path, path: &'a str) -> Option<&'a str> {
    let blocked =
        folders_above(path).find(|folder| out.join(folder).symlink_metadata().is_ok_and(|found| !found.is_dir()));
    blocked.or_else(|| out.join(path).symlink_metadata().is_ok().then_some(path))
}

fn judge(findings: Vec<Finding>, hosts: &[&str]) -> Verdict {
    let judge = Judge {
        hosts: &crate::hosts::ids(),
        levels: &Default::default(),
        waivers: Vec::new(),
        allowed: &[],
        strict: false,
        is_built: Box::new(|_, host| hosts.is_empty() || hosts.contains(&host)),
    };
    judge.judge(findings, |_| false)
}

fn create(folder: &Path, path: &str, content: &NewContent) -> Result<()> {
    let path = folder.join(path);
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        let mut file = OpenOptions::new().write(true).create_new(true).open(&path)?;
        match content {
            NewContent::Text(text) => std::io::Write::write_all(&mut file, text.as_bytes()),
            NewContent::Copy(from) => {
                let mut original = fs::File::open(from)?;
                std::io::copy(&mut original, &mut file)?;
                let metadata = original.metadata()?;
                if is_executable(&metadata) {
                    file.set_permissions(metadata.permissions())?;
                }
                Ok(())
            }
        }
    };
    write().cannot("create", &path)
}

/// Whether the file is in the source dialect already.
fn is_source_dialect(file: &NativeFile) -> bool {
    speaks_source(file.author().reader.host)
}

fn speaks_source(host: &crate::hosts::Host) -> bool {
    within(&host.layout(Scope::Project).agents, source::PROJECT_FOLDER).is_some()
}

fn left_out(file: &NativeFile, span: &Span, message: String) -> Finding {
    Finding::new(Rule::NotImported, span, message).for_host(file.author().id())
}
