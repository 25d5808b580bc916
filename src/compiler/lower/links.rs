//! A skill or command that a link has put into a host's folder already. That host reads the source, so nothing is written.

use super::draft::Draft;
use super::{Lowered, Target};
use crate::base::paths::{folder_of, within};
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::hosts::Support;
use crate::ir::{Field, Kind};

/// Reports a link through which a host would get something else than the translation.
pub fn check(draft: &mut Draft) {
    check_room(draft);
    let path = draft.unit.path(&draft.name.path);
    let place = if draft.kind() == Kind::Skill { folder_of(&path) } else { &path };
    let linked = draft.unit.target.project.linked_items.get(place);
    let Some(span) = linked.filter(|file| *file == draft.item.file.path()).and_then(|_| first_difference(draft)) else {
        return;
    };
    let is_a_name = draft.item.body.has_only_references() && span.range.start >= draft.item.body.origin.range.start;
    for reader in draft.unit.target.readers_of(draft.item.file.path()) {
        let finding = Finding::new(
            Rule::LeakedItem,
            &span,
            "a link gives a host the source in place of its translation",
        )
        .on(reader.host.id, "finds it in a folder that it reads", &reader.host.layout(reader.scope).evidence)
        .help("keep the item in `.claude/` alone, with no link, so that arcus can write a copy; or waive the rule");
        draft.report(if is_a_name { finding.warning() } else { finding });
    }
}

/// A command that becomes a skill has nowhere to go when the host's skills are the source's.
fn check_room(draft: &mut Draft) {
    let target = draft.unit.target;
    let Some(source) = target.project.linked_items.get(&target.layout.skills) else { return };
    if draft.item.kind != Kind::Command || draft.kind() != Kind::Skill {
        return;
    }
    let folder = &target.layout.skills;
    for reader in target.readers_of(draft.item.file.path()) {
        let message = format!("a link makes `{folder}` one folder with `{source}`, so the command is not written");
        let finding = Finding::new(Rule::LeakedItem, &draft.item.span(), message)
            .on(reader.host.id, "gets a command as a skill in that folder", &target.layout.evidence)
            .help("remove the link, or make the command a skill; or waive the rule, and do without it there");
        draft.report(finding);
    }
}

fn first_difference(draft: &Draft) -> Option<Span> {
    let (item, header) = (draft.item, &draft.header);
    for authored in item.fields.iter().filter(|it| !matches!(it.field, Field::Name | Field::Description)) {
        let key = &authored.key.value;
        let mut rows = draft.readers.iter().filter_map(|reader| reader.host.key(draft.kind(), reader.scope, key));
        let is_read = rows.any(|row| row.support != Support::Ignored) && authored.field != Field::PreApprovedTools;
        if is_read && header.get(key) != Some(&authored.value.to_json()) {
            return Some(authored.key.span.clone());
        }
    }
    let is_added = |key: &String| {
        !matches!(key.as_str(), "name" | "description") && item.fields.iter().all(|authored| authored.key.value != *key)
    };
    if header.keys().any(is_added) || !draft.sidecars.is_empty() {
        return Some(item.span());
    }
    draft.site().first_change(&item.body)
}

pub fn leave_alone(target: &Target, lowered: &mut Lowered) {
    let linked = &target.project.linked_items;
    lowered
        .artifacts
        .retain(|file| linked.keys().all(|place| file.path != *place && within(&file.path, place).is_none()));
}
