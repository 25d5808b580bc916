//! Builds the new source in a temporary folder, and holds what each host would get against what it had.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use itertools::Itertools;
use serde_json::Value;

use super::item::MergedItem;
use super::kept::{differs, extras, with_closings};
use super::reach::restricts;
use super::rules::is_own_restriction;
use super::rules::with_guard_as_rules;
use super::settings::ImportSettings;
use super::{Imported, NewContent, NewFiles, create, grant, is_source_dialect};
use crate::base::error::{Error, IoContext, Result};
use crate::base::span::Span;
use crate::base::words::series;
use crate::compiler::lower::Outcome;
use crate::compiler::{Compilation, compile, predict};
use crate::diagnostics::{Occurrence, Rule, Severity};
use crate::frontend::native::Reading;
use crate::frontend::project::{Options, Project};
use crate::frontend::source::arcus_block;
use crate::hosts::reader;
use crate::ir::{Field, Gap, Intent, Item, Kind, Power, gaps};

struct TrialBuild {
    project: Project,
    compilation: Compilation,
    /// The index of each outcome, by the path of its source and by its host.
    outcomes: HashMap<(String, &'static str), usize>,
}

pub fn settle(
    drafts: &mut [MergedItem],
    settings: &mut ImportSettings,
    files: &mut NewFiles,
    imported: &mut Imported,
) -> Result<()> {
    let stage = tempfile::tempdir().cannot("create", &std::env::temp_dir())?;
    let copy = |files: &NewFiles, are_resources: bool| {
        let mut chosen = files.iter().filter(|(_, content)| matches!(content, NewContent::Copy(_)) == are_resources);
        chosen.try_for_each(|(path, content)| create(stage.path(), path, content))
    };
    copy(files, false)?;
    create(stage.path(), crate::frontend::config::FILE_NAME, &NewContent::Text(settings.to_toml()))?;
    let trial = TrialBuild::run(stage.path(), predict)?;
    for draft in drafts.iter_mut() {
        let is_kept = trial.confine_fields(draft) | trial.keep_tools(draft) | trial.keep_body(draft);
        imported.held_back.extend(draft.hold_back(&settings.hosts));
        if is_kept || !draft.hosts.is_empty() {
            let (path, text) = (stage.path().join(&draft.path), draft.text()?);
            std::fs::write(&path, &text).cannot("write", &path)?;
            files.insert(draft.path.clone(), NewContent::Text(text));
        }
    }
    copy(files, true)?;
    let trial = TrialBuild::run(stage.path(), compile).map_err(|error| match error {
        Error::NothingToCompile(_) if !imported.held_back.is_empty() => {
            Error::Usage(format!("nothing is left for the chosen hosts: {}", imported.held_back.join("; ")))
        }
        other => other,
    })?;
    imported.changes = drafts.iter().flat_map(|draft| trial.changes(draft)).collect();
    let items: HashMap<_, _> = trial.project.catalog().items().map(|(_, item)| (item.file.path(), item)).collect();
    for mut error in trial.compilation.verdict.diagnostics.into_iter().filter(|it| it.severity == Severity::Error) {
        error.occurrences.retain(|&Occurrence { host, ref span, .. }| {
            let draft = drafts.iter().find(|draft| draft.path == span.path());
            let (Some(draft), Some(item)) = (draft, items.get(span.path())) else { return true };
            if !is_about_kept_value(draft, item, error.rule, host, span) {
                return true;
            }
            settings.waivers.entry((error.rule, host)).or_default().insert(span.path().to_owned());
            imported.waived += 1;
            false
        });
        error.hosts.retain(|id| error.occurrences.iter().any(|left| left.host == *id));
        error.locations.retain(|place| error.occurrences.iter().any(|left| left.span.order() == place.order()));
        if !error.occurrences.is_empty() {
            imported.decisions.push(error);
        }
    }
    Ok(())
}

/// Such a finding tells of what the host did before the import as well.
fn is_about_kept_value(draft: &MergedItem, item: &Item, rule: Rule, host: &str, span: &Span) -> bool {
    if rule == Rule::HostOnlyTool {
        let mut same = draft.copies.iter().filter(|file| file.body.text() == draft.copies[0].body.text());
        return same.any(|file| file.readings.iter().any(|it| it.id() == host && !it.is_hidden));
    }
    let is_in_block =
        item.skipped.iter().any(|it| it.key == arcus_block::KEY && it.span.range.contains(&span.range.start));
    let is_in_header = span.range.start < item.body.origin.range.start;
    let is_about_tools = is_in_header && matches!(rule, Rule::UnavailableTool | Rule::UnenforcedRestriction);
    let is_kept =
        (is_in_block && draft.native.contains_key(host)) || (is_about_tools && draft.keeps_tools.contains(&host));
    is_kept && rule.can_be_waived()
}

impl TrialBuild {
    fn run(stage: &Path, build: fn(&Project) -> Result<Compilation>) -> Result<Self> {
        let project = Project::load(stage, Options::default())?;
        let (compilation, catalog) = (build(&project)?, project.catalog());
        let outcomes = compilation.outcomes.iter().enumerate();
        let outcomes =
            outcomes.filter_map(|(at, it)| Some(((catalog.item(it.item?).path.clone(), it.host), at))).collect();
        Ok(Self { project, compilation, outcomes })
    }

    fn outcome(&self, draft: &MergedItem, host: &'static str) -> Option<&Outcome> {
        self.compilation.outcomes.get(*self.outcomes.get(&(draft.path.clone(), host))?)
    }

    fn keep_body(&self, draft: &mut MergedItem) -> bool {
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
    fn confine_fields(&self, draft: &mut MergedItem) -> bool {
        let had_it = |key: &str, id: &str| {
            // A host that only read another's folder gets an agent of its own now, which must not be the wider one.
            let row_and_value = draft.copies[0].author().row(key).zip(draft.header.get(key));
            let is_limit = draft.kind == Kind::Agent && row_and_value.is_some_and(|(row, value)| restricts(row, value));
            draft.readings().any(|it| it.id() == id && (it.is_own() || !is_limit))
        };
        let mut keys = Vec::new();
        for refusal in self.compilation.verdict.diagnostics.iter().filter(|it| it.rule == Rule::IgnoredField) {
            // Such a finding points at the field's key.
            for span in refusal.locations.iter().filter(|span| span.path() == draft.path) {
                if refusal.hosts_at(span).iter().all(|id| had_it(span.text(), id)) {
                    keys.push(span.text());
                }
            }
        }
        let mut has_changed = false;
        for key in keys {
            has_changed |= draft.confine(key);
        }
        has_changed
    }

    fn keep_tools(&self, draft: &mut MergedItem) -> bool {
        let before = draft.native.clone();
        for file in draft.copies.clone().into_iter().filter(|file| file.kind == Kind::Agent && !is_source_dialect(file))
        {
            let (author, meant) = (file.author(), file.author().meant(file));
            let Some((key, written)) = author.key_for(Field::Tools).and_then(|key| Some((key, meant.get(key)?))) else {
                continue;
            };
            let Some(outcome) = self.outcome(draft, author.id()) else {
                // The host may be added to `hosts` later.
                if written.as_object().into_iter().flatten().any(|(key, rule)| is_own_restriction(file, key, rule)) {
                    draft.keep(author.id(), key, written.clone());
                }
                continue;
            };
            let (built, is_narrowed) =
                (with_guard_as_rules(author.reader, outcome), grant::is_narrowed(file, &draft.copies));
            // A host with a file of its own has no use for a list of which it knows nothing.
            let entries = author.reader.written_entries(file.header.get(key).unwrap_or(written));
            let takes_list = |reading: &&Reading| {
                let is_apart = self.outcome(draft, reading.id()).is_some_and(|it| it.path != outcome.path);
                let knows_some = !is_narrowed && reading.unknown_entries(file) < entries.len();
                reading.key_for(Field::Tools) == Some(key) && (!is_apart || knows_some)
            };
            let owners = file.owners().filter(takes_list).map(Reading::id).collect_vec();
            let value = match written {
                _ if is_narrowed => extras(file, written, &built),
                _ if !differs(file, &meant, &built) => None,
                Value::Object(rules) => Some(with_closings(author, rules, built.get(key)).into()),
                _ => Some(entries.into()),
            };
            let Some(value) = value else { continue };
            for host in &owners {
                draft.keep(host, key, value.clone());
            }
            if !is_narrowed {
                draft.keeps_tools.extend(owners);
            }
        }
        draft.native != before
    }

    /// What the hosts that had the agent would gain or lose, and what any other would give beyond every copy.
    fn changes(&self, draft: &MergedItem) -> Vec<String> {
        let owners = draft.copies.iter().flat_map(|file| file.owners()).unique_by(|it| it.id()).collect_vec();
        let mut hosts_by_change = BTreeMap::<String, Vec<&str>>::new();
        let mut copies = Vec::new();
        for reading in &owners {
            let Some(had) = reading.access(&[]) else { continue };
            if let Some(built) = self.outcome(draft, reading.id()) {
                let gaps = gaps(&Intent::like([&had]), &built.access(reading.reader, &[]));
                hosts_by_change.entry(in_words(&gaps)).or_default().push(reading.id());
            }
            copies.push(had);
        }
        for &id in self.project.selected.iter().filter(|id| owners.iter().all(|owner| owner.id() != **id)) {
            let (Some(reader), Some(built)) = (self.project.reader(id), self.outcome(draft, id)) else { continue };
            let mut gaps = gaps(&Intent::like(&copies), &built.access(reader, &[]));
            // Some hosts show skills to whoever reads.
            gaps.retain(|gap| matches!(gap, Gap::GainsPower(power) if *power != Power::Skill));
            if !copies.is_empty() {
                hosts_by_change.entry(in_words(&gaps)).or_default().push(id);
            }
        }
        hosts_by_change.remove("");
        let sentence = |(words, hosts)| format!("`{}` {words} on {}", draft.path, series(hosts, "and"));
        hosts_by_change.into_iter().map(sentence).collect()
    }
}

/// "gains shell, and loses read". It is empty when no power differs.
fn in_words(gaps: &[Gap]) -> String {
    let (mut gained, mut lost) = (Vec::new(), Vec::new());
    for gap in gaps {
        match gap {
            Gap::GainsPower(power) => gained.push(*power),
            Gap::SeesSkills => gained.push(Power::Skill),
            Gap::LosesPower(power) => lost.push(*power),
            _ => {}
        }
    }
    let parts = [("gains", gained), ("loses", lost)].into_iter().filter(|(_, powers)| !powers.is_empty());
    parts.map(|(verb, powers)| format!("{verb} {}", series(powers, "and"))).join(", and ")
}
