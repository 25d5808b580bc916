//! Builds the new source in a temporary folder, and holds what each host would get against what it had.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use itertools::Itertools;
use serde_json::Value;

use super::item::Draft;
use super::kept::{differs, extras, with_closings};
use super::reach::restricts;
use super::rules::is_own_restriction;
use super::settings::Settings;
use super::{Content, Files, Imported, create, grant, is_source_dialect};
use crate::base::error::{Error, IoContext, Result};
use crate::base::span::Span;
use crate::base::words::series;
use crate::compiler::lower::Outcome;
use crate::compiler::{Compilation, compile, predict};
use crate::diagnostics::{Rule, Severity};
use crate::frontend::native::Reading;
use crate::frontend::project::{Options, Project};
use crate::frontend::source::arcus_block;
use crate::hosts::reader::{self, Header};
use crate::ir::{Field, Kind, Power};

struct Trial {
    project: Project,
    compilation: Compilation,
    /// The index of each outcome, by the path of its source and by its host.
    outcomes: HashMap<(String, &'static str), usize>,
}

pub fn settle(drafts: &mut [Draft], settings: &mut Settings, files: &mut Files, imported: &mut Imported) -> Result<()> {
    let stage = tempfile::tempdir().cannot("create", &std::env::temp_dir())?;
    let copy = |files: &Files, are_resources: bool| {
        let mut chosen = files.iter().filter(|(_, content)| matches!(content, Content::Copy(_)) == are_resources);
        chosen.try_for_each(|(path, content)| create(stage.path(), path, content))
    };
    copy(files, false)?;
    create(stage.path(), crate::frontend::config::FILE_NAME, &Content::Text(settings.to_toml()))?;
    let trial = Trial::run(stage.path(), predict)?;
    for draft in drafts.iter_mut() {
        let is_kept = trial.confine_fields(draft) | trial.keep_tools(draft) | trial.keep_body(draft);
        imported.held_back.extend(draft.hold_back(&settings.hosts));
        if is_kept || !draft.hosts.is_empty() {
            let (path, text) = (stage.path().join(&draft.path), draft.text()?);
            std::fs::write(&path, &text).cannot("write", &path)?;
            files.insert(draft.path.clone(), Content::Text(text));
        }
    }
    copy(files, true)?;
    let trial = Trial::run(stage.path(), compile).map_err(|error| match error {
        Error::NothingToCompile(_) if !imported.held_back.is_empty() => {
            Error::Usage(format!("nothing is left for the chosen hosts: {}", imported.held_back.join("; ")))
        }
        other => other,
    })?;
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
    if rule == Rule::HostOnlyTool {
        let mut same = draft.copies.iter().filter(|file| file.body.text() == draft.copies[0].body.text());
        return same.any(|file| file.readings.iter().any(|it| it.id() == host && !it.is_hidden));
    }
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
        let had_it = |key: &str, id: &str| {
            // A host that only read another's folder gets an agent of its own now, which must not be the wider one.
            let row = draft.copies[0].author().row(key).filter(|_| draft.kind == Kind::Agent);
            let is_limit = row.zip(draft.header.get(key)).is_some_and(|(row, value)| restricts(row, value));
            draft.readings().any(|it| it.id() == id && (it.is_own() || !is_limit))
        };
        let refusals = self.compilation.verdict.diagnostics.iter().filter(|it| it.rule == Rule::IgnoredField);
        let places = refusals.flat_map(|refusal| refusal.locations.iter().map(move |span| (refusal, span)));
        let places = places.filter(|(it, span)| {
            span.path() == draft.path && it.hosts_at(span).iter().all(|id| had_it(span.text(), id))
        });
        let keys = places.map(|(_, span)| span.text()).collect_vec();
        keys.into_iter().filter(|key| draft.confine(key)).count() > 0
    }

    fn keep_tools(&self, draft: &mut Draft) -> bool {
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
            let (built, is_narrowed) = (outcome.header.unpack(), grant::is_narrowed(file, &draft.copies));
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
            owners.iter().for_each(|host| draft.keep(host, key, value.clone()));
            draft.keeps_tools.extend(owners.into_iter().filter(|_| !is_narrowed));
        }
        draft.native != before
    }

    /// What the hosts that had the agent would gain or lose, and what any other would give beyond every copy.
    fn changes(&self, draft: &Draft) -> Vec<String> {
        let owners = draft.copies.iter().flat_map(|file| file.owners()).unique_by(|reading| reading.id()).collect_vec();
        let change = |reading: &Reading| {
            let (had, built) = (reading.powers(&[])?.held, &self.header(draft, reading.id())?);
            let has = reading.reader.powers(Kind::Agent, built);
            let part = |verb: &str, powers: BTreeSet<Power>| {
                (!powers.is_empty()).then(|| format!("{verb} {}", series(powers, "and")))
            };
            let words = part("gains", &has - &had).into_iter().chain(part("loses", &had - &has)).join(", and ");
            (!words.is_empty()).then(|| (words, reading.id()))
        };
        let had = owners.iter().filter_map(|reading| Some(reading.powers(&[])?.held)).reduce(|one, two| &one | &two);
        let gain = |id: &&'static str| {
            let (had, has) = (had.as_ref()?, self.project.reader(id)?.powers(Kind::Agent, &self.header(draft, id)?));
            // Some hosts show skills to whoever reads.
            let gained = has.difference(had).filter(|power| **power != Power::Skill).collect_vec();
            (!gained.is_empty()).then(|| (format!("gains {}", series(gained, "and")), *id))
        };
        let others = self.project.selected.iter().filter(|id| owners.iter().all(|it| it.id() != **id));
        let changes = owners
            .iter()
            .copied()
            .filter_map(change)
            .chain(others.filter_map(gain))
            .into_group_map()
            .into_iter()
            .sorted();
        changes.map(|(words, hosts)| format!("`{}` {words} on {}", draft.path, series(hosts, "and"))).collect()
    }
}
