//! Tier words and model ids to the id that each host resolves.

use itertools::Itertools;
use serde_json::Value as Json;
use strum::VariantNames;

use super::draft::Draft;
use super::{Fate, Pick, fields};
use crate::base::words::{nearest, quoted};
use crate::diagnostics::{Finding, Rule};
use crate::hosts::reader::Reader;
use crate::hosts::{Host, INHERIT, ListReading};
use crate::ir::{Authored, Field, Kind, Model, ModelRelease, NativeField, Tier};

/// What one reader needs under the key for the model.
struct Pin<'a> {
    key: &'a str,
    /// `None` if the reader takes no list.
    list: Option<ListReading>,
    /// With none, it has the session's model.
    ids: Vec<String>,
}

pub fn lower(draft: &mut Draft) {
    let mut pins = Vec::new();
    for reader in draft.readers.clone() {
        pins.extend(pin_for(draft, reader));
    }
    if pins.iter().any(|pin| pin.list.is_none()) && !pins.iter().map(|pin| &pin.ids).all_equal() {
        return refuse_disagreement(draft, &pins.into_iter().flat_map(|pin| pin.ids).collect_vec());
    }

    // One list serves a host that takes its first entry and a host that takes the first one it knows.
    pins.sort_by_key(|pin| pin.list);
    let Some(first) = pins.first() else { return };
    let mut ids = pins.iter().flat_map(|pin| &pin.ids).unique().map(String::as_str).collect_vec();
    if ids.is_empty() {
        return;
    }
    if first.ids.is_empty() && first.list == Some(ListReading::FirstEntry) {
        ids.insert(0, INHERIT);
    }
    let value = if let [only] = ids[..] { only.into() } else { ids.into() };
    draft.header.insert(first.key.to_owned(), value);
}

fn pin_for<'a>(draft: &mut Draft<'a>, reader: Reader<'a>) -> Option<Pin<'a>> {
    let authored = unsettled_field(draft, reader);
    let key = draft.key_for(reader, Field::Model)?;
    let mut ids = Vec::new();
    if let Some(native) = draft.item.native_field(reader.host.id, key) {
        if let Some(authored) = authored {
            draft.settle(reader, authored, Fate::Translated, "set in the `arcus:` block");
        }
        ids = native_ids(draft, reader.host, native);
    } else if let Some(authored) = authored {
        ids.extend(model_id(draft, reader, authored));
    }
    Some(Pin { key, list: reader.host.models.list, ids })
}

/// The item's `model`, unless the host can do nothing with it. Then it is settled here.
fn unsettled_field<'a>(draft: &mut Draft<'a>, reader: Reader<'a>) -> Option<&'a Authored> {
    let authored = draft.item.field(Field::Model)?;
    if inherits_for_want_of_tiers(draft, reader, authored) {
        return None;
    }
    fields::honoured_row(draft, reader, authored)?;
    Some(authored)
}

/// Where tier words mean nothing and the author maps none, the session's model is used, pinnable or not.
fn inherits_for_want_of_tiers<'a>(draft: &mut Draft<'a>, reader: Reader<'a>, authored: &Authored) -> bool {
    let (host, Model::Tier(tier)) = (reader.host, draft.item.model()) else { return false };
    let key = draft.key_for(reader, Field::Model);
    let mapped = host.config.models.get(&tier.to_string()).map(|id| id.value.as_str());
    let has_tiers = host.models.providers.values().any(|provider| !provider.tiers.is_empty());
    let is_pinned =
        mapped.is_some_and(|id| id != INHERIT) || key.is_some_and(|key| draft.native(reader, key).is_some());
    if has_tiers || is_pinned || (key.is_none() && draft.kind() != Kind::Agent) {
        return false;
    }
    draft.settle(reader, authored, Fate::Translated, "the session's model");
    if mapped.is_none() && host.provider().is_some() {
        let message = "a tier word means nothing to the host, so the agent inherits the session's model";
        let effect = match draft.row(reader, Field::Model) {
            Some(row) if key.is_none() => row.effect(),
            _ => "has no model for it",
        };
        let finding = Finding::new(Rule::UnknownModel, &authored.value_span, message).warning().help(
            "under `[host.<id>]` in arcus.toml, set `provider = \"inherit\"`; or, where the host can pin a subagent's model, map the tiers with `models = { sonnet = \"…\" }`",
        );
        draft.report(finding.on(host.id, effect, &host.models.evidence));
    }
    true
}

/// The readers of one file need different ids, and one of them takes no list. A waiver leaves the session's model.
fn refuse_disagreement(draft: &mut Draft, ids: &[String]) {
    let Some(authored) = draft.item.field(Field::Model) else { return };
    for reader in draft.readers.clone() {
        let host = reader.host;
        let message = format!("one file cannot pin the model as {}", quoted(ids.iter().unique(), "and"));
        let help = format!(
            "under `[host.{}]` in arcus.toml, set `provider = \"inherit\"`, or map it under `models` to an id that all take",
            host.id
        );
        let finding = Finding::new(Rule::UnknownModel, &authored.value_span, message).help(help);
        draft.refuse(reader, authored, finding.on(host.id, &host.models.on_unknown, &host.models.evidence));
    }
}

/// The ids that the `arcus:` block gives a host, alone or in a list.
fn native_ids(draft: &mut Draft, host: &Host, native: &NativeField) -> Vec<String> {
    let written = match &native.value.value {
        Json::Array(entries) => entries,
        single => std::slice::from_ref(single),
    };
    let mut ids = Vec::new();
    for id in written.iter().filter_map(Json::as_str).filter(|id| *id != INHERIT) {
        if host.can_pin(id) {
            ids.push(id.to_owned());
        } else {
            draft.report(host.malformed_model(id, &native.value.span.narrow_to(id)));
        }
    }
    ids
}

/// The author's own map wins over the table. `None` leaves the session's model.
fn model_id(draft: &mut Draft, reader: Reader, authored: &Authored) -> Option<String> {
    let (host, model) = (reader.host, draft.item.model());
    let word = match model {
        Model::Inherit => INHERIT.to_owned(),
        Model::Tier(tier) => tier.to_string(),
        Model::Named(id) => id.clone(),
    };
    let id = match (host.config.models.get(&word.to_lowercase()), host.provider(), model) {
        (Some(mapped), ..) => Some(mapped.value.clone()).filter(|id| id != INHERIT && host.can_pin(id)),
        (None, None, _) | (None, _, Model::Inherit) => None,
        (None, _, Model::Named(id)) if host.models.resolves(id) => Some(id.clone()),
        (None, Some(provider), _) => {
            let id = match model {
                Model::Tier(tier) => provider.tiers.get(tier),
                _ => ModelRelease::of(&word).and_then(|release| provider.release(&release)),
            };
            let Some(id) = id else {
                let fate = if matches!(model, Model::Tier(_)) { Fate::Translated } else { Fate::Refused };
                draft.settle(reader, authored, fate, "the session's model");
                draft.report(unresolved(host, authored, model, &word));
                return None;
            };
            if host.picks_models() {
                leave_to_the_script(draft, reader, authored, id);
                return None;
            }
            Some(host.full_model_id(provider, id))
        }
    };
    match &id {
        Some(id) if *id == word => draft.settle(reader, authored, Fate::Kept, ""),
        Some(id) => draft.settle(reader, authored, Fate::Translated, format!("as `{id}`")),
        None => draft.settle(reader, authored, Fate::Translated, "the session's model"),
    }
    id
}

fn unresolved(host: &Host, authored: &Authored, model: &Model, word: &str) -> Finding {
    let span = &authored.value_span;
    let remedy = format!("map it under `[host.{}]` in arcus.toml: `models = {{ {word:?} = \"…\" }}`", host.id);
    if matches!(model, Model::Tier(_)) {
        let finding =
            Finding::new(Rule::UnknownModel, span, format!("the tier `{word}` has no model, so the session's is used"));
        return finding.on(host.id, "has no model of that tier", &host.models.evidence).help(remedy).warning();
    }
    let finding = Finding::new(Rule::UnknownModel, span, format!("the model `{word}` cannot be resolved"));
    let finding = finding.on(host.id, &host.models.on_unknown, &host.models.evidence);
    match meant_word(word) {
        Some(meant) => finding.help(format!("write `model: {meant}`, or {remedy}")).unsafe_fix(span, meant),
        None => finding.help(format!("write a tier word such as `sonnet`, or {remedy}")),
    }
}

/// The tier word that an unknown model most likely stands for.
fn meant_word(word: &str) -> Option<&'static str> {
    if let Some(near) = nearest(word, Tier::VARIANTS.iter().copied().chain([INHERIT])) {
        return Some(near);
    }
    if word == "default" {
        return Some(INHERIT);
    }
    Tier::VARIANTS.iter().copied().find(|tier| word.to_lowercase().contains(tier))
}

/// A pin would fail for every user of another provider. `id` is what one provider calls the model.
fn leave_to_the_script(draft: &mut Draft, reader: Reader, authored: &Authored, id: &str) {
    // A package that another tool installs has no script.
    let has_script = draft.unit.target.layout.startup_script.is_some();
    let release = match ModelRelease::of(id) {
        Some(release) if has_script => release,
        _ => return draft.settle(reader, authored, Fate::Translated, "the session's model"),
    };
    let pick = Pick { release, is_named: matches!(draft.item.model(), Model::Named(_)) };
    let detail = format!("`{}` from the user's provider, or else the session's model", pick.word());
    draft.settle(reader, authored, Fate::Translated, detail);
    draft.picks.insert(reader.host.id, pick);
}
