//! Joins the source, the outcomes and the verdict.

use std::collections::HashMap;

use itertools::Itertools;

use super::{Built, Note, OnHost, Standing, State, Subject, fates};
use crate::compiler::Compilation;
use crate::compiler::lower::{Fate, FieldFate, Outcome};
use crate::diagnostics::{Level, Severity, Verdict};
use crate::frontend::project::Project;
use crate::hosts::reader::Powers;
use crate::ir::{Catalog, Field, Item, Kind, McpTool, Owner, Owners, Plugin, Tool};

/// Each selected plugin, followed by its items.
pub fn gather<'a>(project: &'a Project, catalog: &Catalog<'a>, compilation: &'a Compilation) -> Vec<Subject<'a>> {
    let outcomes: HashMap<_, _> =
        compilation.outcomes.iter().map(|it| ((Owner { plugin: it.plugin, item: it.item }, it.host), it)).collect();
    let owners = Owners::new(catalog);
    let owned = notes(project, &compilation.verdict).filter_map(|(host, it)| Some(((owners.of(it.span)?, host), it)));
    let mut notes = owned.into_group_map();

    let plugins = (0..catalog.plugins.len()).map(|plugin| Owner { plugin, item: None });
    let items = catalog.items().map(|(id, _)| Owner { plugin: id.plugin, item: Some(id) });
    let subjects = plugins.chain(items).sorted().filter_map(|owner| {
        let plugin = catalog.plugins.get(owner.plugin).filter(|plugin| project.selects_plugin(&plugin.name))?;
        let item = owner.item.map(|id| catalog.item(id));
        let on_host = |&host: &&'static str| {
            let mut notes = notes.remove(&(owner, host)).unwrap_or_default();
            notes.sort_by_key(|note| (note.standing, note.span.order()));
            let state = match (outcomes.get(&(owner, host)), item) {
                (Some(outcome), _) => State::Built(Box::new(built(project, plugin, item, outcome, &notes))),
                (None, Some(item)) if project.is_built(item.file.path(), host) => State::Broken,
                (None, None) if notes.iter().any(|note| note.standing == Standing::Error) => State::Broken,
                (None, _) => State::NotBuilt,
            };
            OnHost { host, state, notes }
        };
        let name = item.map_or(&plugin.name, |item| &item.name);
        let is_in_set = item.is_some() && catalog.plugins.len() > 1;
        Some(Subject {
            item: owner.item,
            kind: item.map_or(Kind::Plugin, |item| item.kind),
            plugin: &plugin.name,
            name,
            label: if is_in_set { format!("{}:{name}", plugin.name) } else { name.clone() },
            file: item.map_or(&plugin.span, |item| &item.file).path(),
            hosts: project.selected.iter().map(on_host).collect(),
        })
    });
    subjects.collect()
}

fn notes<'a>(project: &'a Project, verdict: &'a Verdict) -> impl Iterator<Item = (&'static str, Note<'a>)> {
    let level = |rule| project.config.levels.get(&rule).copied();
    let standing = verdict.diagnostics.iter().flat_map(move |diagnostic| {
        let (rule, is_error) = (diagnostic.rule, diagnostic.severity == Severity::Error);
        let is_lowered = level(rule) == Some(Level::Warning) && rule.default_severity() == Severity::Error;
        let standing = if is_error { Standing::Error } else { Standing::Warning };
        let (message, refuses) = (&diagnostic.message, is_error || is_lowered);
        let sites = diagnostic.sites.iter();
        sites.map(move |(host, span)| (*host, Note { rule, standing, message, span, reason: None, refuses }))
    });
    let waived = verdict.waived.iter().map(move |waived| {
        let (finding, reason) = (&waived.finding, Some(waived.reason.as_str()));
        let (rule, message, span) = (finding.rule, &finding.message, &finding.span);
        let refuses = finding.severity == Severity::Error || level(rule) == Some(Level::Error);
        (waived.host, Note { rule, standing: Standing::Waived, message, span, reason, refuses })
    });
    standing.chain(waived).unique_by(|(host, note)| (*host, note.rule, note.message, note.span.order()))
}

fn built<'a>(
    project: &'a Project,
    plugin: &Plugin,
    item: Option<&Item>,
    outcome: &'a Outcome,
    notes: &[Note],
) -> Built<'a> {
    let reader = project.reader(outcome.host);
    let whole = item.map_or_else(|| plugin.span.clone(), Item::span);
    let agent = reader.zip(item).filter(|_| outcome.kind == Kind::Agent);
    let hides = |field: &FieldFate| {
        let flag = item.and_then(|item| item.field(Field::UserInvocable)).filter(|flag| !flag.is_default());
        flag.is_some_and(|flag| flag.key.value == field.key) && field.fate != Fate::Dropped
    };
    let is_typed = matches!(outcome.kind, Kind::Skill | Kind::Command) && !outcome.fates.iter().any(hides);
    Built {
        outcome,
        typed: is_typed.then_some(&outcome.typed),
        fates: outcome.fates.iter().map(|field| fates::settle(field, notes, &whole)).collect(),
        model: match &outcome.pick {
            Some(pick) => Some(pick.word()),
            None => reader.and_then(|reader| reader.model(outcome.kind, &outcome.header.unpack())),
        },
        powers: agent.map(|(reader, item)| Powers::of(reader, &outcome.header.unpack(), &known_mcp(plugin, item))),
    }
}

/// The plugin's own servers, and the MCP tools that the agent lists.
pub fn known_mcp(plugin: &Plugin, item: &Item) -> Vec<McpTool> {
    let bundled = plugin.servers.iter().map(|server| &server.name.value).map(|server| McpTool {
        server: Some(server.clone()),
        tool: None,
        plugin: Some(plugin.name.clone()),
    });
    let listed = item.grant.listed().iter().filter_map(|rule| match &rule.tool {
        Tool::Mcp(tools) => Some(tools.clone()),
        _ => None,
    });
    bundled.chain(listed).collect()
}
