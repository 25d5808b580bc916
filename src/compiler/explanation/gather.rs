//! Joins the source, the outcomes and the verdict.

use std::collections::HashMap;

use itertools::Itertools;

use super::{BuildState, Built, Note, NoteStatus, OnHost, Subject, fates};
use crate::compiler::Compilation;
use crate::compiler::lower::{Fate, Outcome};
use crate::diagnostics::{Level, Occurrence, Severity, Verdict, Waived};
use crate::frontend::project::Project;

use crate::ir::{Catalog, Field, Item, Kind, McpTool, Owner, Owners, Plugin, ToolRule};

/// Each selected plugin, followed by its items.
pub fn gather<'a>(project: &'a Project, catalog: &Catalog<'a>, compilation: &'a Compilation) -> Vec<Subject<'a>> {
    let mut outcomes = HashMap::new();
    for outcome in &compilation.outcomes {
        outcomes.insert((Owner { plugin: outcome.plugin, item: outcome.item }, outcome.host), outcome);
    }
    let mut notes = notes(project, catalog, &compilation.verdict);
    let plugins = (0..catalog.plugins.len()).map(|plugin| Owner { plugin, item: None });
    let items = catalog.items().map(|(id, _)| Owner { plugin: id.plugin, item: Some(id) });

    let mut subjects = Vec::new();
    for owner in plugins.chain(items).sorted() {
        let plugin = &catalog.plugins[owner.plugin];
        if !project.selects_plugin(&plugin.name) {
            continue;
        }
        let item = owner.item.map(|id| catalog.item(id));
        let mut hosts = Vec::new();
        for &host in &project.selected {
            let mut notes = notes.remove(&(owner, host)).unwrap_or_default();
            notes.sort_by_key(|note| (note.standing, note.span.order()));
            let state = match (outcomes.get(&(owner, host)), item) {
                (Some(outcome), _) => BuildState::Built(Box::new(built(project, plugin, item, outcome, &notes))),
                (None, Some(item)) if project.is_built(item.file.path(), host) => {
                    let has_place = project.readers(host).any(|reader| project.reaches(item.file.path(), reader.host));
                    if has_place { BuildState::Broken } else { BuildState::LeftOut }
                }
                (None, None) if notes.iter().any(|note| note.standing == NoteStatus::Error) => BuildState::Broken,
                (None, _) => BuildState::NotBuilt,
            };
            hosts.push(OnHost { host, state, notes });
        }
        let name = item.map_or(&plugin.name, |item| &item.name);
        let is_in_set = item.is_some() && catalog.plugins.len() > 1;
        subjects.push(Subject {
            item: owner.item,
            kind: item.map_or(Kind::Plugin, |item| item.kind),
            plugin: &plugin.name,
            name,
            label: if is_in_set { format!("{}:{name}", plugin.name) } else { name.clone() },
            file: item.map_or(&plugin.span, |item| &item.file).path(),
            hosts,
        });
    }
    subjects
}

/// Every finding, standing or waived, by what it is about and by its host.
fn notes<'a>(
    project: &Project,
    catalog: &Catalog,
    verdict: &'a Verdict,
) -> HashMap<(Owner, &'static str), Vec<Note<'a>>> {
    let level = |rule| project.config.levels.get(&rule).copied();
    let mut all = Vec::new();
    for diagnostic in &verdict.diagnostics {
        let (rule, message) = (diagnostic.rule, diagnostic.message.as_str());
        let is_error = diagnostic.severity == Severity::Error;
        let is_lowered = level(rule) == Some(Level::Warning) && rule.default_severity() == Severity::Error;
        let standing = if is_error { NoteStatus::Error } else { NoteStatus::Warning };
        for Occurrence { host, span, .. } in &diagnostic.occurrences {
            all.push((*host, Note { rule, standing, message, span, reason: None, refuses: is_error || is_lowered }));
        }
    }
    for Waived { finding, host, reason } in &verdict.waived {
        let (rule, message, span) = (finding.rule, finding.message.as_str(), &finding.span);
        let refuses = finding.severity == Severity::Error || level(rule) == Some(Level::Error);
        all.push((*host, Note { rule, standing: NoteStatus::Waived, message, span, reason: Some(reason), refuses }));
    }
    let owners = Owners::new(catalog);
    let mut notes = HashMap::<_, Vec<_>>::new();
    for (host, note) in all.into_iter().unique_by(|(host, note)| (*host, note.rule, note.message, note.span.order())) {
        if let Some(owner) = owners.of(note.span) {
            notes.entry((owner, host)).or_default().push(note);
        }
    }
    notes
}

fn built<'a>(
    project: &'a Project,
    plugin: &Plugin,
    item: Option<&Item>,
    outcome: &'a Outcome,
    notes: &[Note],
) -> Built<'a> {
    let whole = item.map_or_else(|| plugin.span.clone(), Item::span);
    let fates = outcome.fates.iter().map(|field| fates::settle(field, notes, &whole)).collect();
    let mut built = Built { outcome, fates, model: None, typed: None, access: None };
    let (Some(item), Some(reader)) = (item, project.reader(outcome.host)) else { return built };
    let header = outcome.header.unpack();
    built.model = match &outcome.pick {
        Some(pick) => Some(pick.word()),
        None => reader.model(outcome.kind, &header),
    };
    if outcome.kind == Kind::Agent {
        built.access = Some(outcome.access(reader, &known_mcp(plugin, item)).into_offered());
    } else if !is_hidden_from_people(item, outcome) {
        built.typed = Some(&outcome.typed);
    }
    built
}

/// `user-invocable: false` is set, and the host has a place for it.
fn is_hidden_from_people(item: &Item, outcome: &Outcome) -> bool {
    let Some(flag) = item.field(Field::UserInvocable) else { return false };
    !flag.is_default() && outcome.fates.iter().any(|field| field.key == flag.key.value && field.fate != Fate::Dropped)
}

/// The plugin's own servers, and the MCP tools that the agent lists.
pub fn known_mcp(plugin: &Plugin, item: &Item) -> Vec<McpTool> {
    let bundled = plugin.servers.iter().map(|server| McpTool::of_server(&server.name.value, Some(&plugin.name)));
    bundled.chain(item.grant.listed().iter().filter_map(ToolRule::mcp).cloned()).collect()
}
