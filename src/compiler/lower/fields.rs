//! Gives each field the fate that its row in the host's table says. Names, tools and models have passes of their own.

use serde_json::Value as Json;

use super::draft::Draft;
use super::{Fate, color, hooks, tools};
use crate::base::paths::join_path;
use crate::diagnostics::{Finding, Rule};
use crate::hosts::reader::{self, Fault, Reader};
use crate::hosts::{FieldRow, Form, Support};
use crate::ir::{Authored, Field, Kind, ModelRelease, Value};

pub fn lower(draft: &mut Draft) {
    let item = draft.item;
    let has_own_pass = |field| match field {
        Field::Name | Field::Description | Field::WhenToUse | Field::Model => true,
        Field::Tools | Field::DeniedTools => item.kind == Kind::Agent,
        _ => false,
    };
    for reader in draft.readers.clone() {
        for authored in item.fields.iter().filter(|authored| !has_own_pass(authored.field)) {
            if authored.field != Field::Hooks || !hooks::frontmatter::is_carried(reader, item, draft.kind()) {
                lower_field(draft, reader, authored);
            }
        }
        hide_from_the_model(draft, reader);
        // The host demands these keys, and no source has them.
        for row in reader.host.rows(draft.kind(), reader.scope) {
            if let (Some(key), Some(default)) = (&row.key, &row.default) {
                draft.header.insert(key.clone(), default.clone());
            }
        }
    }
}

/// A command with no description is user-only without saying so, and a skill has to say it.
fn hide_from_the_model<'a>(draft: &mut Draft<'a>, reader: Reader<'a>) {
    if !draft.item.is_user_only() {
        return;
    }
    let Some(row) = draft.row(reader, Field::UserOnly) else { return };
    let authored = draft.item.field(Field::UserOnly);
    if row.support != Support::Honoured {
        // A field that is written out has its finding already.
        if authored.is_none() {
            let message = "a command with no description is for people only, and the model could load it";
            let finding = Finding::new(Rule::IgnoredField, &draft.item.span(), message)
                .help("give it a description, if the model may load it; or leave the host out");
            draft.report(finding.on(reader.host.id, row.effect(), &row.evidence));
        }
        return;
    }
    if let Some(key) = &row.key {
        draft.header.insert(key.clone(), true.into());
        return;
    }
    let Some(sidecar) = &row.sidecar else { return };
    if !ships(draft, &sidecar.file) {
        return draft.sidecars.push(sidecar);
    }
    let span = authored.map_or_else(|| draft.item.span(), Authored::span);
    let message = format!("the skill has its own `{}`, which alone can keep it from the model", sidecar.file);
    let help = format!(
        "set `{}` to `{}` in that file, and waive the rule for this host",
        sidecar.keys.join("."),
        sidecar.value
    );
    let finding = Finding::new(Rule::IgnoredField, &span, message).help(help);
    draft.report(finding.on(reader.host.id, row.effect(), &row.evidence));
}

/// Whether a skill has a file of its own at a path from its folder.
fn ships(draft: &Draft, file: &str) -> bool {
    let Some(folder) = draft.item.folder() else { return false };
    draft.unit.plugin.resource(&join_path(folder, file)).is_some()
}

fn lower_field<'a>(draft: &mut Draft<'a>, reader: Reader<'a>, authored: &Authored) {
    let Some(row) = honoured_row(draft, reader, authored) else { return };
    if authored.field == Field::UserOnly && draft.item.kind == Kind::Agent && !authored.is_default() {
        draft.report(undispatchable(reader, authored, row));
    }
    let Some(key) = &row.key else { return draft.settle(reader, authored, Fate::Translated, row.effect()) };
    let depends_on_model = row.form == Some(Form::OfPinnedModel) && draft.native(reader, key).is_none();
    if depends_on_model && !is_level_of_the_model(draft, reader, &authored.value) {
        return draft.refuse(reader, authored, ignored(reader, authored, draft.item.kind, Some(row)));
    }
    let NativeValue { value, is_same } = native_value(draft, reader, authored, row);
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

/// Whether the item's model defines this level of effort. The host passes over any other.
fn is_level_of_the_model(draft: &Draft, reader: Reader, value: &Value) -> bool {
    let release = match draft.pick_for(reader) {
        Some(pick) => Some(pick.release.clone()),
        None => reader.model(draft.kind(), &draft.header).and_then(|id| ModelRelease::of(&id)),
    };
    let (Some(release), Value::Word(level)) = (release, value) else { return false };
    reader.host.models.efforts_of(&release).is_some_and(|efforts| efforts.levels.contains(level))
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
                .help("nothing is unsafe: these hosts ask the user before the calls that the key would have approved");
            draft.report(finding.on(reader.host.id, row.effect(), &row.evidence));
            draft.settle(reader, authored, Fate::Dropped, row.effect());
        }
        Some(row) if authored.field == Field::UserOnly && draft.item.kind == Kind::Agent => {
            draft.refuse(reader, authored, undispatchable(reader, authored, row));
        }
        _ => {
            let mut finding = ignored(reader, authored, draft.item.kind, row);
            if draft.unit.target.project.source_is_in_place && !draft.unit.target.is_source {
                finding = finding
                    .help("if these hosts can do without the field, waive the rule; Claude Code keeps the field");
            }
            let honours = |other: &Reader<'a>| {
                draft.row(*other, authored.field).is_some_and(|it| it.support == Support::Honoured)
            };
            if let Some(format) = reader.host.format.as_ref().filter(|_| draft.readers.iter().any(honours)) {
                finding = finding.help(format.without_consumer(reader.host.id));
            }
            draft.refuse(reader, authored, finding)
        }
    }
    None
}

/// A value in the host's form.
struct NativeValue {
    value: Json,
    /// It is what the author wrote.
    is_same: bool,
}

fn native_value(draft: &Draft, reader: Reader, authored: &Authored, row: &FieldRow) -> NativeValue {
    let site = draft.site();
    let value = match &authored.value {
        Value::Word(word) if row.form == Some(Form::Hex) => color::hex(word).into(),
        Value::Flag(on) if row.form == Some(Form::Negated) => (!on).into(),
        Value::Word(context) if authored.field == Field::Fork && row.accepts(&Json::Bool(true)) => {
            (context == "fork").into()
        }
        Value::Word(name) if authored.field == Field::ForkAgent => site.address(reader, name, Kind::Agent).into(),
        Value::Names(names) if authored.field == Field::PreloadedSkills => {
            names.iter().map(|name| site.address(reader, &name.value, Kind::Skill)).collect()
        }
        // Only the host of the source's own dialect takes such a list.
        Value::Tools(rules) => return NativeValue { value: tools::scoped_list(&site, reader, rules), is_same: true },
        other => return NativeValue { value: other.to_json(), is_same: true },
    };
    NativeValue { is_same: value == authored.value.to_json(), value }
}

pub fn ignored(reader: Reader, authored: &Authored, kind: Kind, row: Option<&FieldRow>) -> Finding {
    let message = format!("`{}` on {} would have no effect", authored.key.value, kind.with_article());
    let finding = Finding::new(Rule::IgnoredField, &authored.key.span, message);
    let finding = match kind {
        Kind::Plugin => finding.help(
            "`arcus init --narrow` builds it only for the hosts that have it, with an `[[only]]` entry in arcus.toml",
        ),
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
    for reader in draft.readers.clone() {
        if let Some(FieldRow { key: Some(key), limit: Some(limit), .. }) = draft.row(reader, Field::Description)
            && let Some(Json::String(text)) = draft.header.get_mut(key)
        {
            cut(text, *limit);
        }
    }
}

/// Hosts count as JavaScript does, in UTF-16 units.
fn cut(text: &mut String, limit: usize) {
    let mut units = 0;
    for (at, c) in text.char_indices() {
        units += c.len_utf16();
        if units > limit {
            return text.truncate(at);
        }
    }
}
