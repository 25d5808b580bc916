//! The author's own marketplace lies where its host looks for one, so that host installs the source.
//!
//! That is right only while the host's build would add nothing to the source and take nothing away.

use std::collections::{HashMap, HashSet};

use crate::base::paths::{file_name, join_path};
use crate::base::span::Span;
use crate::compiler::Compilation;
use crate::compiler::lower::{Fate, Outcome};
use crate::diagnostics::{Finding, Rule};
use crate::frontend::project::Project;
use crate::frontend::source::{HOOKS_FILE, MARKETPLACE_PATH, MOVED_MARKETPLACE_PATH, SERVERS_FILE};
use crate::hosts::Host;
use crate::ir::{Barrier, Field, Item, ItemId, Kind, Model, Plugin, Scope, Text};
use crate::syntax::emit::{Artifact, Content};

const OTHER_TEXT: &str = "has other text";

/// Where the source and the build part, and what the build has there.
struct Parting {
    span: Span,
    what: &'static str,
}

/// Whether the source's marketplace is the one that this host reads in the repository's root.
pub(super) fn serves(project: &Project, host: &Host) -> bool {
    let own = project.source.marketplace.as_ref().map(|marketplace| marketplace.span.path());
    own.is_some() && own == host.layout(Scope::Plugin).marketplace.as_deref()
}

pub(super) fn findings(project: &Project, compilation: &Compilation) -> Vec<Finding> {
    let host = project.hosts.iter().find(|host| serves(project, host));
    let (Some(host), Some(marketplace)) = (host, &project.source.marketplace) else { return Vec::new() };
    let help = format!(
        "run `arcus check --fix`, which moves your marketplace to {MOVED_MARKETPLACE_PATH}; \
         the next build writes {MARKETPLACE_PATH}, which points to the build"
    );
    let mut findings = Vec::new();
    for Parting { span, what } in differences(project, compilation, host) {
        let message = format!("your marketplace installs the source, but the build {what}");
        let mut finding = Finding::unmasked(Rule::BypassedBuild, &span, message).for_host(host.id).help(&help);
        if findings.is_empty() {
            finding = finding.safe_fix(&Span::path_only(MOVED_MARKETPLACE_PATH), &marketplace.span.file.text);
        }
        findings.push(finding);
    }
    findings
}

fn differences(project: &Project, compilation: &Compilation, host: &Host) -> Vec<Parting> {
    let mut found = Vec::new();
    let mut note = |span: &Span, what| found.push(Parting { span: span.clone(), what });
    for finding in project.findings.iter().filter(|finding| finding.rule == Rule::RejectedSource) {
        note(&finding.span, "mends what the host rejects");
    }
    for field in &host.config.manifest {
        note(&field.key.span, "has manifest fields of its own");
    }
    let outcomes = compilation.outcomes.iter().filter(|outcome| outcome.host == host.id);
    let outcomes: HashMap<_, _> = outcomes.filter_map(|outcome| Some((outcome.item?, outcome))).collect();
    let artifacts = compilation.artifacts.iter().filter(|artifact| artifact.hosts.contains(&host.id));
    let by_path: HashMap<_, _> = artifacts.clone().map(|artifact| (artifact.path.as_str(), artifact)).collect();
    let by_origin: HashMap<_, _> = artifacts.map(|artifact| (artifact.origin.path(), artifact)).collect();

    for (index, plugin) in project.source.plugins.iter().enumerate() {
        for span in left_out(project, plugin, host) {
            note(&span, "leaves this out");
        }
        for (item, definition) in plugin.items.iter().enumerate() {
            let Some(outcome) = outcomes.get(&ItemId { plugin: index, item }) else { continue };
            let built = by_path.get(outcome.path.as_str()).copied();
            if let Some(what) = change_of(project, host, definition, outcome, built) {
                let text = built.and_then(|built| built.content.text()).filter(|_| what == OTHER_TEXT);
                let line = text.and_then(|text| changed_line(&definition.body, &text));
                note(&line.unwrap_or_else(|| definition.span()), what);
            }
        }
        for text in plugin.resources.iter().filter_map(|resource| resource.markdown.as_ref()) {
            let built = by_origin.get(text.origin.path()).map(|artifact| &artifact.content);
            if let Some(Content::Text(built)) = built
                && built != text.as_str()
            {
                note(&changed_line(text, built).unwrap_or_else(|| text.origin.first_line()), OTHER_TEXT);
            }
        }
    }
    found
}

/// The first line of the source that the build does not have.
fn changed_line(authored: &Text, built: &str) -> Option<Span> {
    let kept: HashSet<_> = built.lines().collect();
    let line = authored.as_str().lines().find(|line| !line.trim().is_empty() && !kept.contains(line))?;
    Some(authored.origin.narrow_to(line))
}

/// What the host would load from the source, and is kept from in the build.
fn left_out(project: &Project, plugin: &Plugin, host: &Host) -> Vec<Span> {
    let mut spans: Vec<_> = plugin.items.iter().map(Item::span).collect();
    spans.extend(plugin.hooks.iter().map(|hook| hook.span.clone()));
    spans.extend(plugin.servers.iter().map(|server| server.name.span.clone()));
    let components = plugin.fields.iter().filter(|authored| !authored.only_describes(Kind::Plugin));
    spans.extend(components.map(|authored| authored.key.span.clone()));
    spans.retain(|span| !project.is_built(span.path(), host.id));

    let is_there = |path: &str| project.files().exists(&project.base.join(plugin.shown_path(path)));
    for withheld in plugin.inventory.withheld.iter().filter(|withheld| withheld.barrier == Barrier::Excluded) {
        let (path, name) = (withheld.path.as_str(), file_name(&withheld.path));
        let is_loaded = match path.split('/').next() {
            Some("agents" | "commands") => name.ends_with(".md") || !name.contains('.'),
            Some("skills") => path == "skills" || name == "SKILL.md" || is_there(&join_path(path, "SKILL.md")),
            _ => [HOOKS_FILE, SERVERS_FILE].contains(&path) || (path == "hooks" && is_there(HOOKS_FILE)),
        };
        if is_loaded {
            spans.push(Span::path_only(plugin.shown_path(path)));
        }
    }
    spans
}

fn change_of(
    project: &Project,
    host: &Host,
    item: &Item,
    outcome: &Outcome,
    built: Option<&Artifact>,
) -> Option<&'static str> {
    if outcome.guard.is_some() || outcome.fates.iter().any(|fate| fate.fate == Fate::Enforced) {
        return Some("has a guard");
    }
    if item.native.iter().any(|field| field.host.value == host.id) {
        return Some("has fields from the `arcus:` block");
    }
    let header = outcome.header.unpack();
    let built_value = |field| header.get(host.key_for(outcome.kind, Scope::Plugin, field)?)?.as_str();
    let maps_models = host.config.provider.is_some() || !host.config.models.is_empty();
    if let Some(model) = item.field(Field::Model).filter(|_| maps_models && *item.model() != Model::Inherit)
        && built_value(Field::Model) != Some(model.value_span.text().trim_matches(['"', '\'']))
    {
        return Some("has another model");
    }
    let is_rewritten = |field| {
        let authored = item.prose(field).filter(|text| !text.marks.is_empty());
        authored.is_some_and(|text| built_value(field).is_some_and(|built| !built.contains(text.as_str().trim())))
    };
    let text = built?.content.text()?;
    let body = text.split_once("\n---\n").map_or("", |(_, body)| body);
    if body.trim() != item.body.as_str().trim() || is_rewritten(Field::Description) || is_rewritten(Field::WhenToUse) {
        return Some(OTHER_TEXT);
    }
    // Frontmatter has to start at the first byte, and only UTF-8 is read.
    let is_utf8 = project.files().read_utf8(&project.base.join(item.file.path())).is_ok_and(|text| text.is_some());
    let starts_late = item.body.origin.range.start > 0 && item.file.text().starts_with(char::is_whitespace);
    (!is_utf8 || starts_late).then_some("mends what the host rejects")
}
