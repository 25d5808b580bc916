//! Gives each field the fate that its row in the host's table says. Names, tools and models have passes of their own.

use itertools::Itertools;
use serde_json::Value as Json;

use super::draft::Draft;
use super::{Fate, color, tools};
use crate::diagnostics::{Finding, Rule};
use crate::hosts::reader::{self, Fault, Reader};
use crate::hosts::{FieldRow, Form, Support};
use crate::ir::{Authored, Field, Kind, Release, Value};

pub fn lower(draft: &mut Draft) {
    let item = draft.item;
    let has_own_pass = |field| match field {
        Field::Name | Field::Description | Field::WhenToUse | Field::Model => true,
        Field::Tools | Field::DeniedTools => item.kind == Kind::Agent,
        _ => false,
    };
    for reader in draft.readers.clone() {
        for authored in item.fields.iter().filter(|authored| !has_own_pass(authored.field)) {
            lower_field(draft, reader, authored);
        }
        hide_from_the_model(draft, reader);
        let rows = reader.host.rows(draft.kind(), reader.scope);
        draft.header.extend(rows.filter_map(|row| row.key.clone().zip(row.default.clone())));
    }
}

/// A command with no description is user-only without saying so, and a skill has to say it.
fn hide_from_the_model<'a>(draft: &mut Draft<'a>, reader: Reader<'a>) {
    let Some(row) = draft.row(reader, Field::UserOnly).filter(|_| draft.item.is_user_only()) else { return };
    match (&row.key, &row.sidecar) {
        _ if row.support != Support::Honoured && draft.item.field(Field::UserOnly).is_none() => {
            let message = "a command with no description is for people only, and the model could load it";
            let finding = Finding::new(Rule::IgnoredField, &draft.item.span(), message)
                .help("give it a description, if the model may load it; or leave the host out");
            draft.report(finding.on(reader.host.id, row.effect(), &row.evidence));
        }
        _ if row.support != Support::Honoured => {}
        (Some(key), _) => drop(draft.header.insert(key.clone(), true.into())),
        (None, Some(sidecar)) if ships(draft, &sidecar.file) => {
            let span = draft.item.field(Field::UserOnly).map_or_else(|| draft.item.span(), Authored::span);
            let message = format!("the skill has its own `{}`, which alone can keep it from the model", sidecar.file);
            let help = format!(
                "set `{}` to `{}` in that file, and waive the rule for this host",
                sidecar.keys.join("."),
                sidecar.value
            );
            draft.report(Finding::new(Rule::IgnoredField, &span, message).help(help).on(
                reader.host.id,
                row.effect(),
                &row.evidence,
            ));
        }
        (None, sidecar) => draft.sidecars.extend(sidecar),
    }
}

/// Whether a skill has a file of its own at a path from its folder.
fn ships(draft: &Draft, file: &str) -> bool {
    let path = draft.item.folder().map(|folder| crate::base::words::join_path(folder, file));
    path.is_some_and(|path| draft.unit.plugin.resources.iter().any(|resource| resource.path == path))
}

fn lower_field<'a>(draft: &mut Draft<'a>, reader: Reader<'a>, authored: &Authored) {
    let Some(row) = honoured_row(draft, reader, authored) else { return };
    if authored.field == Field::UserOnly && draft.item.kind == Kind::Agent && !authored.is_default() {
        draft.report(undispatchable(reader, authored, row));
    }
    let Some(key) = &row.key else { return draft.settle(reader, authored, Fate::Translated, row.effect()) };
    if row.form == Some(Form::OfPinnedModel) && draft.native(reader, key).is_none() {
        let release = match draft.pick_for(reader) {
            Some(pick) => Some(pick.release.clone()),
            None => reader.model(draft.kind(), &draft.header).and_then(|id| Release::of(&id)),
        };
        let defined = release.and_then(|release| reader.host.models.efforts_of(&release));
        let levels = defined.map_or(&[][..], |efforts| &efforts.levels);
        if !matches!(&authored.value, Value::Word(level) if levels.contains(level)) {
            return draft.refuse(reader, authored, ignored(reader, authored, draft.item.kind, Some(row)));
        }
    }
    let (value, is_same) = native_value(draft, reader, authored, row);
    if row.accepts(&value) {
        draft.header.insert(key.clone(), value);
        draft.settle_as_written(reader, authored, key, is_same);
    } else if authored.field.only_describes(draft.item.kind) {
        draft.settle(reader, authored, Fate::Dropped, format!("the host takes {}", row.expected()));
    } else {
        let message = format!("`{}` has to be {}", authored.key.value, row.expected());
        let finding = Finding::new(Rule::InvalidValue, &authored.value_span, message).help("change the value");
        draft.refuse(reader, authored, finding.for_host(reader.host.id));
    }
}

/// The field's row if the host honours it. Otherwise the field is settled here.
pub fn honoured_row<'a>(draft: &mut Draft<'a>, reader: Reader<'a>, authored: &Authored) -> Option<&'a FieldRow> {
    let row = draft.row(reader, authored.field);
    match row {
        Some(row) if row.support == Support::Honoured => return Some(row),
        _ if authored.is_default() => {
            draft.settle(reader, authored, Fate::Translated, "it is what the host does anyway")
        }
        Some(row) if authored.field.only_describes(draft.item.kind) => {
            draft.settle(reader, authored, Fate::Dropped, row.effect())
        }
        Some(row) if authored.field == Field::PreApprovedTools => {
            let message = format!("the pre-approval in `{}` is lost", authored.key.value);
            let finding = Finding::new(Rule::NarrowedTools, &authored.key.span, message)
                .help("the user is asked for these tools instead; the key never limits what the model can call");
            draft.report(finding.on(reader.host.id, row.effect(), &row.evidence));
            draft.settle(reader, authored, Fate::Dropped, row.effect());
        }
        Some(row) if authored.field == Field::UserOnly && draft.item.kind == Kind::Agent => {
            draft.refuse(reader, authored, undispatchable(reader, authored, row));
        }
        _ => draft.refuse(reader, authored, ignored(reader, authored, draft.item.kind, row)),
    }
    None
}

/// The value in the host's form, and whether that is the author's.
fn native_value(draft: &Draft, reader: Reader, authored: &Authored, row: &FieldRow) -> (Json, bool) {
    let site = draft.site();
    match (&authored.value, authored.field, row.form) {
        (Value::Word(word), _, Some(Form::Hex)) => (color::hex(word).into(), color::hex(word) == *word),
        (Value::Flag(on), _, Some(Form::Negated)) => ((!on).into(), false),
        (Value::Word(context), Field::Fork, _) if row.accepts(&Json::Bool(true)) => ((context == "fork").into(), false),
        (Value::Word(name), Field::ForkAgent, _) => {
            let address = site.address(reader, name, Kind::Agent);
            let is_same = address == *name;
            (address.into(), is_same)
        }
        (Value::Names(names), Field::PreloadedSkills, _) => {
            let addresses = names.iter().map(|name| site.address(reader, &name.value, Kind::Skill)).collect_vec();
            let is_same = addresses.iter().eq(names.iter().map(|name| &name.value));
            (addresses.into(), is_same)
        }
        (Value::Tools(rules), _, _) => (tools::scoped_list(&site, reader, rules), true),
        (value, _, _) => (plain_value(value), true),
    }
}

pub fn plain_value(value: &Value) -> Json {
    value.to_json()
}

pub fn ignored(reader: Reader, authored: &Authored, kind: Kind, row: Option<&FieldRow>) -> Finding {
    let message = format!("`{}` on {} would have no effect", authored.key.value, kind.with_article());
    let finding = Finding::new(Rule::IgnoredField, &authored.key.span, message);
    let finding = match kind {
        Kind::Plugin => finding.help("build the plugin only for the hosts that have it, with `[[only]]` in arcus.toml"),
        _ => finding,
    };
    match row {
        Some(row) => finding.on(reader.host.id, row.effect(), &row.evidence),
        None => finding.on(reader.host.id, "has no row for it", format!("table of {}", reader.host.version)),
    }
}

fn undispatchable(reader: Reader, authored: &Authored, row: &FieldRow) -> Finding {
    let key = &authored.key.value;
    Finding::new(
        Rule::Undispatchable,
        &authored.key.span,
        format!("`{key}` keeps an agent from being dispatched, or does nothing"),
    )
    .on(reader.host.id, row.effect(), &row.evidence)
    .help("write `user-invocable: false` to hide it from people; an orchestrator's dispatch is model invocation too")
    .unsafe_fix(&authored.span(), "user-invocable: false")
}

/// Refuses text that is longer than a host takes. A description is cut, so that a waiver leaves a file that loads.
pub fn fit_limits(draft: &mut Draft) {
    for reader in draft.readers.clone() {
        for fault in reader::faults(reader, draft.kind(), &draft.header) {
            let Fault::OverLimit(row @ FieldRow { key: Some(key), limit: Some(limit), .. }) = fault else { continue };
            let authored = row.fields.iter().find_map(|field| draft.item.field(*field));
            let span = authored.map_or_else(|| draft.item.span(), |authored| authored.value_span.clone());
            let finding =
                Finding::new(Rule::OverLimit, &span, format!("the `{key}` is longer than {limit} characters"))
                    .on(reader.host.id, row.effect(), &row.evidence)
                    .help(format!("shorten it to {limit}"));
            draft.report(if row.fields.contains(&Field::Description) { finding } else { finding.unwaivable() });
        }
    }
    let rows = draft.readers.iter().filter_map(|reader| draft.row(*reader, Field::Description)).collect_vec();
    for row in rows {
        if let Some((Json::String(text), limit)) =
            row.key.as_ref().and_then(|key| draft.header.get_mut(key)).zip(row.limit)
        {
            let mut units = 0;
            let end = text.char_indices().find(|(_, c)| {
                units += c.len_utf16();
                units > limit
            });
            text.truncate(end.map_or(text.len(), |(at, _)| at));
        }
    }
}
