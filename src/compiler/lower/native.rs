//! Fields that the `arcus:` block sets for one host. They are checked against its table like all others.

use serde_json::Value as Json;

use super::draft::Draft;
use crate::base::words::nearest;
use crate::diagnostics::{Finding, Rule};
use crate::hosts::reader::Reader;
use crate::hosts::{Quirk, Support};
use crate::ir::{Field, Kind, NativeField};

pub fn lower(draft: &mut Draft) {
    for reader in draft.readers.clone() {
        for field in draft.item.native.iter().filter(|field| field.host.value == reader.host.id) {
            if let Err(finding) = apply(draft, reader, field) {
                draft.report(finding);
            }
        }
    }
}

/// Puts the field into the header. An error leaves it out, since the host would not take it.
fn apply<'a>(draft: &mut Draft<'a>, reader: Reader<'a>, field: &NativeField) -> Result<(), Finding> {
    let (host, kind, key, value) = (reader.host, draft.kind(), &field.key.value, &field.value.value);
    if draft.unit.target.is_source {
        let message = format!("{} reads this file as it is, and so never sees `{key}` here", host.name);
        let help = "move the key to the top level, and waive `ignored-field` for the hosts that lack it";
        return Err(Finding::new(Rule::IgnoredField, &field.key.span, message).for_host(host.id).help(help));
    }
    let Some(row) = host.key(kind, reader.scope, key) else {
        let keys = host.rows(kind, reader.scope).filter_map(|row| row.key.as_deref());
        let help = nearest(key, keys)
            .map_or(format!("`arcus hosts {}` lists its keys", host.id), |it| format!("did you mean `{it}`?"));
        let message = format!("{} has no {kind} field `{key}`", host.name);
        return Err(
            host.with_quirk(Finding::new(Rule::UnknownField, &field.key.span, message).help(help), Quirk::UnknownKey)
        );
    };
    if matches!(row.support, Support::Ignored | Support::Destructive) {
        let finding =
            Finding::new(Rule::IgnoredField, &field.key.span, format!("`{key}` would have no effect on {}", host.name));
        return Err(finding.on(host.id, row.effect(), &row.evidence).help("remove the key"));
    }
    if row.fields.contains(&Field::Name) {
        let finding = Finding::new(Rule::InvalidValue, &field.key.span, "an item has one name on all hosts");
        return Err(finding.for_host(host.id).help("remove the key; references are resolved by the item's own name"));
    }
    if row.holds_body {
        let finding = Finding::new(Rule::InvalidValue, &field.key.span, format!("`{key}` holds the body"));
        return Err(finding.for_host(host.id).help("remove the key, and put the text in an `<!-- only: … -->` block"));
    }
    if !row.accepts(value) {
        let finding =
            Finding::new(Rule::InvalidValue, &field.value.span, format!("`{key}` has to be {}", row.expected()));
        return Err(host.with_quirk(finding.help("change the value"), Quirk::WrongType));
    }
    if kind == Kind::Agent && row.undispatchable_at.is_some_and(|flag| *value == flag) {
        let finding = Finding::new(
            Rule::Undispatchable,
            &field.key.span,
            format!("`{key}` keeps an agent from being dispatched"),
        )
        .help("remove the key, or leave the host out with `hosts`");
        draft.report(finding.on(host.id, row.effect(), &row.evidence));
    }
    // The model pass has taken it, since readers of one file can each have a model of their own.
    if row.fields.contains(&Field::Model) {
        return Ok(());
    }
    report_other_readers(draft, reader, field);
    match (draft.header.get_mut(key), value) {
        // The last rule wins, so the author's go last.
        (Some(Json::Object(lowered)), Json::Object(added)) => {
            lowered.retain(|key, _| !added.contains_key(key));
            lowered.extend(added.clone());
        }
        _ => {
            draft.header.insert(key.clone(), value.clone());
        }
    }
    Ok(())
}

/// A key that is meant for one host also acts on every other that reads the file and honours it.
fn report_other_readers<'a>(draft: &mut Draft<'a>, meant: Reader<'a>, field: &NativeField) {
    let key = &field.key.value;
    for other in draft.readers.clone() {
        let Some(row) = other.host.key(draft.kind(), other.scope, key) else { continue };
        // Tools are judged for each reader, whoever set them.
        if other.host.id == meant.host.id || row.support != Support::Honoured || row.fields.contains(&Field::Tools) {
            continue;
        }
        if draft.native(other, key) != Some(&field.value.value) {
            let message = format!("`{key}` is for one host, in a file that several read");
            let finding = Finding::new(Rule::LeakedItem, &field.key.span, message);
            draft.report(finding.on(other.host.id, "reads the same file and honours the key", &row.evidence));
        }
    }
}
