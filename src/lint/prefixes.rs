//! References that will not be rewritten as their author expects.

use std::collections::BTreeMap;

use super::Linter;
use crate::ir::{Catalog, Code, Kind, Resolution};
use crate::report::{Finding, Rule};
use crate::span::Span;

/// `agent:reviewer` labels a name, and does not qualify it.
const LABELS: [&str; 6] = ["agent", "skill", "command", "name", "subagent", "id"];

/// Each prefix that recurs, and mostly before the names of real items, with the places where it does.
pub fn undeclared(catalog: &Catalog) -> Vec<(String, Vec<Span>)> {
    let mut uses: BTreeMap<&str, (Vec<Span>, usize)> = BTreeMap::new();
    for (index, plugin) in catalog.plugins.iter().enumerate() {
        for text in plugin.texts() {
            for (mark, reference) in text.references().filter(|(mark, _)| mark.code != Code::Block) {
                let Some(prefix) =
                    reference.prefix.as_deref().filter(|_| catalog.plugin_of(index, reference).is_none())
                else {
                    continue;
                };
                let (hits, misses) = uses.entry(prefix).or_default();
                match catalog.named(index, &reference.name).next() {
                    Some(_) => hits.push(text.span(&mark.range)),
                    None => *misses += 1,
                }
            }
        }
    }
    uses.retain(|prefix, (hits, misses)| {
        hits.len() > 1 && hits.len() > *misses && !LABELS.contains(&prefix.to_lowercase().as_str())
    });
    let mut prefixes: Vec<_> = uses.into_iter().map(|(prefix, (hits, _))| (prefix.to_owned(), hits)).collect();
    prefixes.sort_by_key(|(_, hits)| std::cmp::Reverse(hits.len()));
    prefixes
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
            for (text, (mark, reference)) in
                plugin.texts().flat_map(|text| text.references().map(move |found| (text, found)))
            {
                if !matches!(self.catalog.resolve(index, reference), Resolution::Either { .. }) {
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
