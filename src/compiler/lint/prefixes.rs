//! References that will not be rewritten as their author expects.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use super::Linter;
use super::references::reached_resources;
use crate::base::paths::within;
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::ir::{Catalog, Item, Kind, Mark, Plugin, Resolution, Text};
use crate::syntax::markdown::Code;

/// `agent:reviewer` labels a name, and does not qualify it.
const LABELS: [&str; 6] = ["agent", "skill", "command", "name", "subagent", "id"];

/// How a prefix that names no plugin is used.
#[derive(Default)]
struct Uses<'a> {
    /// The places where the name of a real item follows.
    hits: Vec<Span>,
    /// The others, samples among them.
    misses: Vec<(&'a Text, &'a Mark)>,
}

/// Each prefix that recurs, and mostly before the names of real items, with the places where it does.
///
/// A definition has to use it. Other Markdown may be a guide for people, with the prefixes of other plugins in it.
pub fn undeclared(catalog: &Catalog) -> Vec<(String, Vec<Span>)> {
    let mut uses: BTreeMap<&str, Uses> = BTreeMap::new();
    for (index, plugin) in catalog.plugins.iter().enumerate() {
        for text in plugin.items.iter().flat_map(Item::texts) {
            count(catalog, index, text, &mut uses);
        }
    }
    uses.retain(|prefix, uses| !uses.hits.is_empty() && !LABELS.contains(&prefix.to_lowercase().as_str()));
    if uses.is_empty() {
        return Vec::new();
    }
    let mut in_skills = BTreeMap::new();
    for (index, plugin) in catalog.plugins.iter().enumerate() {
        for resource in plugin.resources.iter().filter(|resource| resource.skill.is_some()) {
            if let Some(text) = &resource.markdown {
                count(catalog, index, text, &mut in_skills);
            }
        }
    }
    let mut prefixes = Vec::new();
    for (prefix, Uses { mut hits, misses }) in uses {
        let more = in_skills.remove(prefix).unwrap_or_default();
        hits.extend(more.hits);
        let misses = misses.iter().chain(&more.misses).filter(|(text, mark)| text.code_of(mark) != Code::Block);
        if hits.len() > 1 && hits.len() > misses.count() {
            prefixes.push((prefix.to_owned(), hits));
        }
    }
    prefixes.sort_by_key(|(_, hits)| std::cmp::Reverse(hits.len()));
    prefixes
}

fn count<'a>(catalog: &Catalog, plugin: usize, text: &'a Text, uses: &mut BTreeMap<&'a str, Uses<'a>>) {
    for (mark, reference) in text.references() {
        let Some(prefix) = reference.prefix.as_deref() else { continue };
        if catalog.plugin_of(plugin, reference).is_some() {
            continue;
        }
        let uses = uses.entry(prefix).or_default();
        if catalog.named(plugin, &reference.name).next().is_none() {
            uses.misses.push((text, mark));
        } else if text.code_of(mark) != Code::Block {
            uses.hits.push(text.span(&mark.range));
        }
    }
}

impl Linter<'_> {
    pub(super) fn prefixes(&mut self) {
        for (prefix, places) in undeclared(self.catalog) {
            let message = format!(
                "`{prefix}:` stands before the names of this plugin's items, and is not the plugin's name, so no host finds them"
            );
            let help = format!("put `reference-prefix = {prefix:?}` in arcus.toml, or use the plugin's name");
            self.findings
                .extend(places.iter().map(|span| Finding::new(Rule::UndeclaredPrefix, span, &message).help(&help)));
        }
        for (index, plugin) in self.catalog.plugins.iter().enumerate() {
            self.ambiguous_references(index, plugin);
        }
    }

    fn ambiguous_references(&mut self, index: usize, plugin: &Plugin) {
        let reached = LazyCell::new(|| reached_resources(plugin));
        for text in plugin.texts() {
            for (mark, reference) in text.references() {
                if !matches!(self.catalog.resolve(index, reference), Resolution::Either { .. }) {
                    continue;
                }
                let path = within(text.origin.path(), &plugin.folder).unwrap_or_default();
                if plugin.resource(path).is_none() || reached.contains(path) {
                    self.ambiguous_reference(text, mark, &reference.name);
                }
            }
        }
    }

    fn ambiguous_reference(&mut self, text: &Text, mark: &Mark, name: &str) {
        let (scope, span) = (self.project.scope, text.span(&mark.range));
        let finding = Finding::new(Rule::AmbiguousReference, &span, format!("`{name}` is both an agent and a skill"))
            .help(format!("write \"the {0} agent\" or \"the {0} skill\"", span.text()));
        self.report_in(text, &mark.range, finding, |host| {
            let layout = host.layout(scope);
            let differs = layout.address.of(Kind::Agent) != layout.address.of(Kind::Skill);
            differs.then(|| ("spells the two differently, and gets the agent's".to_owned(), &layout.evidence))
        });
    }
}
