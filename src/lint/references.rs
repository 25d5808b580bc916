//! References that lead nowhere, on all hosts or on some.

use std::cell::LazyCell;
use std::collections::HashSet;

use crate::ir::{Catalog, Code, Field, Item, Kind, Plugin, Reference, Resolution, Text};
use crate::project::Project;
use crate::report::{Finding, Rule};
use crate::span::Span;
use crate::words::nearest;

pub fn lint(project: &Project, catalog: &Catalog, findings: &mut Vec<Finding>) {
    for (index, plugin) in project.source.plugins.iter().enumerate() {
        let checker = Checker { project, catalog, plugin: index };
        for item in &plugin.items {
            findings.extend(item.texts().flat_map(|text| checker.in_text(text)));
            findings
                .extend(named_in_fields(item).filter_map(|(span, it)| checker.check(span, &it, Code::No, |_| true)));
        }
        let reached = LazyCell::new(|| reached_resources(plugin));
        for (resource, text) in plugin.resources.iter().filter_map(|it| Some((it, it.markdown.as_ref()?))) {
            findings.extend(checker.in_text(text).filter(|_| reached.contains(resource.path.as_str())));
        }
    }
}

/// The items that fields name: preloaded skills, a fork's agent, and what `Agent(…)` and `Skill(…)` are limited to.
pub fn named_in_fields(item: &Item) -> impl Iterator<Item = (&Span, Reference)> {
    let preloaded =
        item.names(Field::PreloadedSkills).iter().map(|it| (&it.span, Reference::in_field(&it.value, Kind::Skill)));
    let fork = item.field(Field::ForkAgent).zip(item.word(Field::ForkAgent));
    preloaded.chain(fork.map(|(authored, name)| (&authored.value_span, Reference::in_field(name, Kind::Agent))))
}

struct Checker<'a> {
    project: &'a Project,
    catalog: &'a Catalog<'a>,
    plugin: usize,
}

impl Checker<'_> {
    fn in_text(&self, text: &Text) -> impl Iterator<Item = Finding> {
        let ours = text.references().filter(|(_, reference)| self.catalog.plugin_of(self.plugin, reference).is_some());
        ours.filter_map(|(mark, reference)| {
            self.check(&text.span(&mark.range), reference, mark.code, |host| text.reaches(mark.range.start, host))
        })
    }

    fn check(&self, span: &Span, reference: &Reference, code: Code, reaches: impl Fn(&str) -> bool) -> Option<Finding> {
        let hosts =
            self.project.hosts.iter().filter(|host| reaches(host.id) && self.project.is_built(span.path(), host.id));
        let (finding, hosts): (_, Vec<_>) = match self.catalog.resolve(self.plugin, reference) {
            Resolution::Foreign => return None,
            Resolution::Missing => {
                // Whether a host has a built-in agent of that name is for its table to say.
                let may_be_built_in = reference.dispatched && reference.prefix.is_none();
                let is_built_in = |host: &&crate::host::Host| host.builtin_agent(&reference.name).is_some();
                let hosts = hosts.filter(|host| !(may_be_built_in && is_built_in(host)));
                (self.missing(span, reference, code)?, hosts.collect())
            }
            Resolution::Item(id) | Resolution::Either { agent: id, .. } => {
                let item = self.catalog.item(id);
                let message =
                    format!("the {} `{}` is not built for every host that gets this reference", item.kind, item.name);
                let finding = Finding::new(Rule::DanglingReference, span, message)
                    .help("put the sentence in an `<!-- only: … -->` block, or build both files for the same hosts");
                (finding, hosts.filter(|host| !self.project.is_built(item.file.path(), host.id)).collect())
            }
        };
        (!hosts.is_empty()).then(|| hosts.iter().fold(finding, |finding, host| finding.for_host(host.id)))
    }

    fn missing(&self, span: &Span, reference: &Reference, code: Code) -> Option<Finding> {
        // Example code has `npm run test:unit` in it. Only a dispatch of one of our agents is meant there.
        if code == Code::Block && !(reference.dispatched && reference.prefix.is_some()) {
            return None;
        }
        let plugin = self.catalog.plugins.get(self.catalog.plugin_of(self.plugin, reference)?)?;
        let fitting = plugin.items.iter().filter(|item| !reference.dispatched || item.kind == Kind::Agent);
        let what = if reference.dispatched { "agent" } else { "agent, skill or command" };
        let finding = Finding::new(Rule::DanglingReference, span, format!("there is no {what} `{}`", reference.name));
        let name = span.narrow_to(&reference.name);
        Some(match nearest(&reference.name, fitting.map(|item| item.name.as_str())) {
            Some(meant) if span.text().ends_with(&reference.name) => {
                let name = name.at(span.range.end - reference.name.len()..span.range.end);
                finding
                    .help(format!("did you mean `{}`?", span.text().replace(&reference.name, meant)))
                    .unsafe_fix(&name, meant)
            }
            _ => finding,
        })
    }
}

/// The Markdown resources whose file a definition names, directly or through other such resources.
fn reached_resources(plugin: &Plugin) -> HashSet<&str> {
    let mut unreached: Vec<_> = plugin.resources.iter().filter_map(|it| Some((it, it.markdown.as_ref()?))).collect();
    let mut frontier: Vec<_> = plugin.items.iter().map(|item| (item.path.as_str(), item.file.text())).collect();
    let mut reached = HashSet::new();
    while let Some((from, text)) = frontier.pop() {
        let folder = from.rsplit_once('/').map_or("", |(folder, _)| folder);
        let is_named = |path: &str| {
            let from_here = crate::words::within(path, folder).filter(|_| !folder.is_empty());
            // With its folder, since a bare `README.md` is more often the user's.
            let tail = path.rmatch_indices('/').nth(1).map_or(path, |(at, _)| &path[at + 1..]);
            let from_root = if tail.contains('/') { text.contains(tail) } else { text.contains(&format!("/{tail}")) };
            from_root || from_here.is_some_and(|relative| text.contains(relative))
        };
        for (resource, text) in unreached.extract_if(.., |(resource, _)| is_named(&resource.path)) {
            reached.insert(resource.path.as_str());
            frontier.push((&resource.path, text.as_str()));
        }
    }
    reached
}
