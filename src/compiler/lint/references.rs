//! References that lead nowhere, on all hosts or on some.

use std::cell::LazyCell;
use std::collections::HashSet;

use super::Linter;
use crate::base::paths::{folder_of, within};
use crate::base::search::places;
use crate::base::span::{Span, Spanned};
use crate::base::words::nearest;
use crate::diagnostics::{Finding, Rule};
use crate::hosts::Support;
use crate::ir::{Builtin, Catalog, Field, Item, ItemId, Kind, Plugin, Reference, Resolution, Text, Tool, Workflow};
use crate::syntax::markdown::Code;

/// Each suggestion looks at every name, and nobody reads more.
const MOST_SUGGESTIONS: usize = 200;

impl Linter<'_> {
    pub(super) fn references(&mut self) {
        for (index, plugin) in self.catalog.plugins.iter().enumerate() {
            for item in &plugin.items {
                for text in item.texts() {
                    self.references_in(index, text, || true);
                }
                for (span, reference) in named_in_fields(item) {
                    self.reference(index, &span, &reference, |_| true);
                }
            }
            let reached = LazyCell::new(|| reached_resources(plugin));
            for (resource, text) in plugin.resources.iter().filter_map(|it| Some((it, it.markdown.as_ref()?))) {
                self.references_in(index, text, || reached.contains(resource.path.as_str()));
            }
        }
    }

    /// `is_read` is asked only when there is something to report.
    fn references_in(&mut self, plugin: usize, text: &Text, is_read: impl Fn() -> bool) {
        let before = self.findings.len();
        for (mark, reference) in text.references() {
            // Example code has `npm run test:unit` in it. Only a dispatch or a `/kit:go` is meant there.
            let is_meant = reference.typed || (reference.dispatched && reference.prefix.is_some());
            let is_missing = self.catalog.resolve(plugin, reference) == Resolution::Missing;
            if is_meant || !is_missing || text.code_of(mark) != Code::Block {
                self.reference(plugin, &text.span(&mark.range), reference, |host| text.reaches(mark.range.start, host));
            }
        }
        if self.findings.len() > before && !is_read() {
            self.findings.truncate(before);
        }
    }

    fn reference(&mut self, plugin: usize, span: &Span, reference: &Reference, reaches: impl Fn(&str) -> bool) {
        let project = self.project;
        let (finding, target) = match self.catalog.resolve(plugin, reference) {
            Resolution::Foreign => return,
            Resolution::Missing if self.workflow(plugin, span, reference, &reaches) => return,
            Resolution::Missing => (self.missing(plugin, span, reference), None),
            Resolution::Item(id) | Resolution::Either { agent: id, .. } => {
                let item = self.catalog.item(id);
                if project.hosts.iter().all(|host| project.reaches(item.file.path(), host)) {
                    return;
                }
                let message =
                    format!("the {} `{}` is not built for every host that is told of it", item.kind, item.name);
                let help = "put the sentence in an `<!-- only: … -->` block, or build both files for the same hosts";
                (Finding::new(Rule::DanglingReference, span, message).help(help), Some(item))
            }
        };
        let may_be_built_in = reference.dispatched && reference.prefix.is_none();
        self.report(finding, |host| {
            let resolves = match target {
                Some(item) => project.reaches(item.file.path(), host),
                None => may_be_built_in && host.builtin_agent(&reference.name).is_some(),
            };
            (reaches(host.id) && !resolves)
                .then(|| ("would not find it".to_owned(), &host.layout(project.scope).evidence))
        });
    }

    /// Whether the reference is to a workflow, which is then reported on the hosts that do not have it.
    fn workflow(&mut self, from: usize, span: &Span, reference: &Reference, reaches: impl Fn(&str) -> bool) -> bool {
        let Some(plugin) = self.catalog.plugin_of(from, reference).map(|index| &self.catalog.plugins[index]) else {
            return false;
        };
        // The reference stays as it is written, so it needs the plugin's own name.
        let is_named = |workflow: &&Workflow| {
            workflow.name == reference.name && reference.prefix.as_ref() == Some(&plugin.name) && !reference.dispatched
        };
        let Some(workflow) = plugin.workflows.iter().find(is_named) else { return false };
        let (project, path) = (self.project, plugin.shown_path(&workflow.path));
        let finding =
            Finding::new(Rule::DanglingReference, span, "the text names a workflow, which not every host has")
                .help("put the sentence in an `<!-- only: … -->` block, with another way for the other hosts");
        self.report(finding, |host| {
            let row = host.field(Kind::Plugin, project.scope, Field::Workflows)?;
            let resolves = row.support == Support::Honoured && project.is_built(&path, host.id);
            (reaches(host.id) && !resolves).then(|| ("would not find it".to_owned(), &row.evidence))
        });
        true
    }

    fn missing(&self, from: usize, span: &Span, reference: &Reference) -> Finding {
        let what = if reference.dispatched { "agent" } else { "agent, skill or command" };
        let finding = Finding::new(Rule::DanglingReference, span, format!("there is no {what} `{}`", reference.name));
        let Some(plugin) = self.catalog.plugin_of(from, reference) else { return finding };
        if self.findings.len() >= MOST_SUGGESTIONS {
            return finding;
        }
        let items = self.catalog.plugins[plugin].items.iter();
        let fitting = items.filter(|item| !reference.dispatched || item.kind == Kind::Agent);
        let Some(meant) = nearest(&reference.name, fitting.map(|item| item.name.as_str())) else { return finding };
        let Some(prefix) = span.text().strip_suffix(&reference.name) else { return finding };
        finding.help(format!("did you mean `{prefix}{meant}`?")).unsafe_fix(span, format!("{prefix}{meant}"))
    }
}

/// Every reference that leads to an item. One that could mean two is there twice.
pub fn resolved_references(catalog: &Catalog) -> Vec<Spanned<ItemId>> {
    let mut resolved = Vec::new();
    for (index, plugin) in catalog.plugins.iter().enumerate() {
        let mut add = |span: Span, reference: &Reference| {
            let ids = match catalog.resolve(index, reference) {
                Resolution::Item(id) => vec![id],
                Resolution::Either { agent, other } => vec![agent, other],
                Resolution::Missing | Resolution::Foreign => Vec::new(),
            };
            resolved.extend(ids.into_iter().map(|value| Spanned { value, span: span.clone() }));
        };
        for (span, reference) in plugin.items.iter().flat_map(named_in_fields) {
            add(span, &reference);
        }
        let in_resources = plugin.resources.iter().filter_map(|resource| resource.markdown.as_ref());
        let in_instructions = plugin.team.instructions.values().map(|file| &file.text);
        for text in plugin.items.iter().flat_map(Item::texts).chain(in_resources).chain(in_instructions) {
            for (mark, reference) in text.references() {
                add(text.span(&mark.range), reference);
            }
        }
    }
    resolved
}

/// The items that fields name: preloaded skills, a fork's agent, and what `Agent(…)` and `Skill(…)` are limited to.
fn named_in_fields(item: &Item) -> Vec<(Span, Reference)> {
    let named = |span: &Span, name: &str, kind| (span.narrow_to(name), Reference::in_field(name, kind));
    let mut names: Vec<_> =
        item.names(Field::PreloadedSkills).iter().map(|it| named(&it.span, &it.value, Kind::Skill)).collect();
    let fork = item.field(Field::ForkAgent).zip(item.word(Field::ForkAgent));
    names.extend(fork.map(|(authored, name)| named(&authored.value_span, name, Kind::Agent)));
    for rule in item.grant.listed() {
        let kind = match rule.tool {
            Tool::Builtin(Builtin::Dispatch) => Kind::Agent,
            Tool::Builtin(Builtin::LoadSkill) => Kind::Skill,
            _ => continue,
        };
        names.extend(
            rule.scopes.iter().filter(|scope| !scope.contains('*')).map(|scope| named(&rule.span, scope, kind)),
        );
    }
    names
}

/// The Markdown resources whose file a definition names, directly or through other such resources.
pub(super) fn reached_resources(plugin: &Plugin) -> HashSet<&str> {
    let mut unreached: Vec<_> = plugin.resources.iter().filter_map(|it| Some((it, it.markdown.as_ref()?))).collect();
    let mut frontier: Vec<_> = plugin.items.iter().map(|item| (item.path.as_str(), item.file.text())).collect();
    let mut reached = HashSet::new();
    while let Some((from, text)) = frontier.pop() {
        // Searching the text for every resource would take quadratic time.
        let names: HashSet<_> = places(text, ".md").map(|at| ending_at(text, at)).collect();
        let is_named = |path: &str| {
            (!path.ends_with(".md") || names.contains(ending_at(path, path.len() - ".md".len())))
                && names_file(text, folder_of(from), path)
        };
        for (resource, text) in unreached.extract_if(.., |(resource, _)| is_named(&resource.path)) {
            reached.insert(resource.path.as_str());
            frontier.push((&resource.path, text.as_str()));
        }
    }
    reached
}

/// The letters and digits before an offset.
fn ending_at(text: &str, at: usize) -> &str {
    &text[text[..at].trim_end_matches(|sign: char| sign.is_ascii_alphanumeric()).len()..at]
}

/// Whether a text that lies in `folder` names the file at `path`. Both start at the plugin's root.
fn names_file(text: &str, folder: &str, path: &str) -> bool {
    if !folder.is_empty() && within(path, folder).is_some_and(|relative| text.contains(relative)) {
        return true;
    }
    // With its folder, since a bare `README.md` is more often the user's.
    let tail = path.rmatch_indices('/').nth(1).map_or(path, |(at, _)| &path[at + 1..]);
    if tail.contains('/') { text.contains(tail) } else { text.contains(&format!("/{tail}")) }
}
