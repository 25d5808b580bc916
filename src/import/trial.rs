//! Builds the new source in a temporary folder, and holds what each host would get against what it had.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use itertools::Itertools;
use serde_json::Value;

use super::item::Draft;
use super::kept::{differs, extras, with_closings};
use super::settings::Settings;
use super::{Content, Files, Imported, create, grant, is_source_dialect};
use crate::compile::{Compilation, compile, predict};
use crate::error::{IoContext, Result};
use crate::ir::{Field, Kind, Power};
use crate::lower::Outcome;
use crate::native::Reading;
use crate::project::{Options, Project};
use crate::reader::{self, Header};
use crate::report::{Finding, Rule, Severity};
use crate::source::arcus_block;
use crate::span::Span;
use crate::words::series;

struct Trial {
    project: Project,
    compilation: Compilation,
    /// The index of each outcome, by the path of its source and by its host.
    outcomes: HashMap<(String, &'static str), usize>,
}

pub fn settle(
    drafts: &mut [Draft],
    settings: &mut Settings,
    files: &mut Files,
    imported: &mut Imported,
    findings: &mut Vec<Finding>,
) -> Result<()> {
    let stage = tempfile::tempdir().cannot("create", &std::env::temp_dir())?;
    let copy = |files: &Files, are_resources: bool| {
        let mut chosen = files.iter().filter(|(_, content)| matches!(content, Content::Copy(_)) == are_resources);
        chosen.try_for_each(|(path, content)| create(stage.path(), path, content))
    };
    copy(files, false)?;
    create(stage.path(), crate::config::FILE_NAME, &Content::Text(settings.to_toml()))?;
    let trial = Trial::run(stage.path(), predict)?;
    for draft in drafts.iter_mut() {
        if trial.confine_fields(draft) | trial.keep_tools(draft, findings) | trial.keep_body(draft) {
            let (path, text) = (stage.path().join(&draft.path), draft.text()?);
            std::fs::write(&path, &text).cannot("write", &path)?;
            files.insert(draft.path.clone(), Content::Text(text));
        }
    }
    copy(files, true)?;
    let trial = Trial::run(stage.path(), compile)?;
    imported.changes = drafts.iter().flat_map(|draft| trial.changes(draft)).collect();
    let errors = trial.compilation.verdict.diagnostics.into_iter().filter(|it| it.severity == Severity::Error);
    for mut error in errors {
        let is_kept = |(host, span): &mut (&str, Span)| {
            drafts.iter().any(|draft| draft.path == span.path() && is_about_kept_value(draft, error.rule, host, span))
        };
        for (host, span) in error.sites.extract_if(.., is_kept).collect_vec() {
            settings.waivers.entry((error.rule, host)).or_default().insert(span.path().to_owned());
            imported.waived += 1;
        }
        error.hosts.retain(|id| error.sites.iter().any(|(host, _)| host == id));
        error.locations.retain(|place| error.sites.iter().any(|(_, span)| span.order() == place.order()));
        imported.decisions.extend(Some(error).filter(|error| !error.sites.is_empty()));
    }
    Ok(())
}

/// Such a finding tells of what the host did before the import as well.
fn is_about_kept_value(draft: &Draft, rule: Rule, host: &str, span: &Span) -> bool {
    let text = &span.file.text;
    let header = text.get(..text.find("\n---\n").unwrap_or(0)).unwrap_or_default();
    let block = header.find(&format!("\n{}:\n", arcus_block::KEY)).map_or(0..0, |start| start..header.len());
    let is_about_tools =
        matches!(rule, Rule::UnavailableTool | Rule::UnenforcedRestriction) && span.range.start < header.len();
    rule.can_be_waived()
        && ((draft.native.contains_key(host) && block.contains(&span.range.start))
            || (is_about_tools && draft.keeps_tools.contains(&host)))
}

impl Trial {
    fn run(stage: &Path, build: fn(&Project) -> Result<Compilation>) -> Result<Self> {
        let project = Project::load(stage, Options::default())?;
        let (compilation, catalog) = (build(&project)?, project.catalog());
        let outcomes = compilation.outcomes.iter().enumerate();
        let outcomes =
            outcomes.filter_map(|(at, it)| Some(((catalog.item(it.item?).path.clone(), it.host), at))).collect();
        Ok(Self { project, compilation, outcomes })
    }

    fn outcome(&self, draft: &Draft, host: &'static str) -> Option<&Outcome> {
        self.compilation.outcomes.get(*self.outcomes.get(&(draft.path.clone(), host))?)
    }

    fn header(&self, draft: &Draft, host: &'static str) -> Option<Header> {
        self.outcome(draft, host).map(|outcome| outcome.header.unpack())
    }

    fn keep_body(&self, draft: &mut Draft) -> bool {
        let first = draft.copies[0];
        let is_longer = |outcome: &Outcome| {
            let artifacts = &self.compilation.artifacts;
            let artifact = &artifacts[artifacts.binary_search_by(|it| it.path.cmp(&outcome.path)).ok()?];
            let text = artifact.content.text()?;
            let (_, body) = reader::parse(self.project.reader(outcome.host)?, outcome.kind, &text).ok()?;
            Some(!body.strip_prefix(first.body.text().trim_end())?.trim().is_empty())
        };
        let is_for_host =
            draft.kind != Kind::Command && !is_source_dialect(first) && !first.body.text().trim().is_empty();
        draft.keeps_body = is_for_host && self.outcome(draft, first.author().id()).and_then(is_longer) == Some(true);
        draft.keeps_body
    }

    /// A host that is new to the item must not get it without a field that may restrict it, so that is left to decide.
    fn confine_fields(&self, draft: &mut Draft) -> bool {
        let had_it = |id: &&str| draft.copies.iter().flat_map(|file| &file.readings).any(|it| it.id() == *id);
        let refusals = self.compilation.verdict.diagnostics.iter().filter(|it| it.rule == Rule::IgnoredField);
        let places = refusals.flat_map(|refusal| refusal.locations.iter().map(move |span| (refusal, span)));
        let places = places.filter(|(it, span)| span.path() == draft.path && it.hosts_at(span).iter().all(had_it));
        let keys = places.map(|(_, span)| span.text()).collect_vec();
        keys.into_iter().filter(|key| draft.confine(key)).count() > 0
    }

    fn keep_tools(&self, draft: &mut Draft, findings: &mut Vec<Finding>) -> bool {
        let before = draft.native.clone();
        for file in draft.copies.clone().into_iter().filter(|file| file.kind == Kind::Agent && !is_source_dialect(file))
        {
            let author = file.author();
            let Some((key, built)) = author.key_for(Field::Tools).zip(self.header(draft, author.id())) else {
                continue;
            };
            let meant = author.meant(file);
            let Some(written) = meant.get(key) else { continue };
            let owners = file.owners().filter(|reading| reading.key_for(Field::Tools) == Some(key));
            if grant::is_narrowed(file, &draft.copies) {
                if let Some(value) = extras(file, written, built.get(key), findings) {
                    owners.for_each(|reading| draft.keep(reading.id(), key, value.clone()));
                }
            } else if differs(file, &meant, &built) {
                let entries = file.header.get(key).map(|list| author.reader.written_entries(list));
                let value: Value = match written {
                    Value::Object(rules) => with_closings(author, rules, built.get(key)).into(),
                    _ => entries.unwrap_or_default().into(),
                };
                for reading in owners {
                    draft.keep(reading.id(), key, value.clone());
                    draft.keeps_tools.push(reading.id());
                }
            }
        }
        draft.native != before
    }

    /// What the hosts that had the agent would gain or lose.
    fn changes(&self, draft: &Draft) -> Vec<String> {
        let owners = draft.copies.iter().flat_map(|file| file.owners()).unique_by(|reading| reading.id());
        let change = |reading: &Reading| {
            let (had, built) = (reading.powers(&[])?.held, &self.header(draft, reading.id())?);
            let has = reading.reader.powers(Kind::Agent, built);
            let part = |verb: &str, powers: BTreeSet<Power>| {
                (!powers.is_empty()).then(|| format!("{verb} {}", series(powers, "and")))
            };
            let words = part("gains", &has - &had).into_iter().chain(part("loses", &had - &has)).join(", and ");
            (!words.is_empty()).then(|| (words, reading.id()))
        };
        let changes = owners.filter_map(change).into_group_map().into_iter().sorted();
        changes.map(|(words, hosts)| format!("`{}` {words} on {}", draft.path, series(hosts, "and"))).collect()
    }
}
