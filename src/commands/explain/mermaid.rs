//! The graph of who is told to dispatch or load whom.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::compiler::explanation::{BuildState, Subject};
use crate::ir::{ItemId, Kind};

/// Draws the subjects that `is_wanted` picks, their instructions either way, and the items at the other end.
pub fn render(subjects: &[Subject], instructions: &[(ItemId, ItemId)], is_wanted: impl Fn(&Subject) -> bool) -> String {
    let is_built = |subject: &&Subject| subject.hosts.iter().any(|it| !matches!(it.state, BuildState::NotBuilt));
    let items: BTreeMap<_, _> = subjects.iter().filter(is_built).filter_map(|it| Some((it.item?, it))).collect();
    let edges = instructions.iter().sorted().dedup().filter_map(|(from, to)| {
        let (source, target) = (items.get(from)?, items.get(to)?);
        (is_wanted(source) || is_wanted(target)).then_some((*from, *to, target.kind))
    });
    let edges = edges.collect_vec();
    let linked: BTreeSet<_> = edges.iter().flat_map(|(from, to, _)| [from, to]).collect();

    let mut lines = vec!["flowchart LR".to_owned()];
    for (id, subject) in items.iter().filter(|(id, subject)| is_wanted(subject) || linked.contains(id)) {
        let (open, close) = match subject.kind {
            Kind::Agent => ("[", "]"),
            Kind::Skill => ("([", "])"),
            Kind::Command | Kind::Plugin => ("[/", "/]"),
        };
        lines.push(format!("  {}{open}\"{}\"{close}", node(*id), label(&subject.label)));
    }
    for (from, to, kind) in edges.iter().copied() {
        let arrow = if kind == Kind::Agent { "-->|dispatches|" } else { "-.->|loads|" };
        lines.push(format!("  {} {arrow} {}", node(from), node(to)));
    }
    lines.join("\n") + "\n"
}

/// A name could be a keyword, such as `end`.
fn node(id: ItemId) -> String {
    format!("n{}_{}", id.plugin, id.item)
}

/// Mermaid reads quotes, Markdown and HTML in a label, and `#35;` as a character.
fn label(name: &str) -> String {
    let plain = |c: char| c.is_alphanumeric() || matches!(c, '-' | ' ');
    name.chars().map(|c| if plain(c) { c.to_string() } else { format!("#{};", u32::from(c)) }).collect()
}
