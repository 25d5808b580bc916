//! References that will not be rewritten as their author expects.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use super::Linter;
use super::references::reached_resources;
use crate::base::span::Span;
use crate::base::words::within;
use crate::diagnostics::{Finding, Rule};
use crate::ir::{Catalog, Item, Kind, Resolution, Text};
use crate::syntax::markdown::Code;

/// `agent:reviewer` labels a name, and does not qualify it.
const LABELS: [&str; 6] = ["agent", "skill", "command", "name", "subagent", "id"];

/// How a prefix that names no plugin is used.
#[derive(Default)]
struct Uses {
    /// The places where the name of a real item follows.
    hits: Vec<Span>,
    misses: usize,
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
        if hits.len() > 1 && hits.len() > misses + more.misses {
            prefixes.push((prefix.to_owned(), hits));
        }
    }
    prefixes.sort_by_key(|(_, hits)| std::cmp::Reverse(hits.len()));
    prefixes
}

fn count<'a>(catalog: &Catalog, plugin: usize, text: &'a Text, uses: &mut BTreeMap<&'a str, Uses>) {
    for (mark, reference) in text.references() {
        let Some(prefix) = reference.prefix.as_deref() else { continue };
        if mark.code == Code::Block || catalog.plugin_of(plugin, reference).is_some() {
            continue;
        }
        let uses = uses.entry(prefix).or_default();
        match catalog.named(plugin, &reference.name).next() {
            Some(_) => uses.hits.push(text.span(&mark.range)),
            None => uses.misses += 1,
        }
    }
}

impl Linter<'_> {
    pub(super) fn prefixes(&mut self) {
        for (prefix, places) in undeclared(self.catalog) {
            let message = format!("`{prefix}:` is used like a reference prefix, and no host would resolve it");
            let help = format!("put `reference-prefix = {prefix:?}` in arcus.toml, or use the plugin's name");
            self.findings
                .extend(places.iter().map(|span| Finding::new(Rule::UndeclaredPrefix, span, &message).help(&help)));
        }
        let scope = self.project.scope;
        for (index, plugin) in self.catalog.plugins.iter().enumerate() {
            let reached = LazyCell::new(|| reached_resources(plugin));
            for (text, (mark, reference)) in
                plugin.texts().flat_map(|text| text.references().map(move |found| (text, found)))
            {
                if !matches!(self.catalog.resolve(index, reference), Resolution::Either { .. }) {
                    continue;
                }
                let path = within(text.origin.path(), &plugin.folder).unwrap_or_default();
                if plugin.resource(path).is_some() && !reached.contains(path) {
                    continue;
                }
                let span = text.span(&mark.range);
                let finding = Finding::new(
                    Rule::AmbiguousReference,
                    &span,
                    format!("`{}` is both an agent and a skill", reference.name),
                )
                .help(format!("write \"the {0} agent\" or \"the {0} skill\"", span.text()));
                self.report_in(text, &mark.range, finding, |host| {
                    let layout = host.layout(scope);
                    let differs = layout.address.of(Kind::Agent) != layout.address.of(Kind::Skill);
                    differs.then(|| ("spells the two differently, and gets the agent's".to_owned(), &layout.evidence))
                });
            }
        }
    }
}
