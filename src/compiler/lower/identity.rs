//! The name and the description, which lead every header.

use itertools::Itertools;

use super::Fate;
use super::draft::Draft;
use crate::hosts::Form;
use crate::ir::{Field, Kind};

pub fn lower(draft: &mut Draft) {
    let item = draft.item;
    for reader in draft.readers.clone() {
        let key = draft.key_for(reader, Field::Name);
        // Only a host that goes by the folder anyway can keep a second name for a skill.
        let is_alias = draft.kind() != Kind::Agent
            && draft
                .readers
                .iter()
                .all(|it| draft.row(*it, Field::Name).is_some_and(|row| row.form == Some(Form::Alias)));
        let name =
            if is_alias && draft.name.id == item.stem { item.word(Field::Name) } else { Some(draft.name.id.as_str()) };
        let name = name.or((draft.kind() == Kind::Skill).then_some(draft.name.id.as_str()));
        if let Some((key, name)) = key.zip(name) {
            draft.header.insert(key.to_owned(), name.into());
        }
        if let Some(authored) = item.field(Field::Name) {
            let fate = if key.is_some() && name == Some(&item.name) { Fate::Kept } else { Fate::Translated };
            draft.settle(reader, authored, fate, format!("addressed as `{}`", draft.name.address));
        }
    }
    describe(draft);
}

fn describe(draft: &mut Draft) {
    let (item, site) = (draft.item, draft.site());
    let mut render = |field| item.prose(field).map(|text| site.render(text, &mut draft.lowered.findings));
    let (description, when) = (render(Field::Description), render(Field::WhenToUse));
    let has_form =
        |field, form| draft.readers.iter().any(|it| draft.row(*it, field).is_some_and(|row| row.form == Some(form)));
    let appends = has_form(Field::WhenToUse, Form::InDescription);
    let mut text = [description, when.clone().filter(|_| appends)].into_iter().flatten().join(" ");
    if has_form(Field::Description, Form::NoTags) {
        text = without_tags(&text);
    }
    if text.is_empty() && draft.kind() == Kind::Skill {
        text = format!("The {} command.", draft.name.id);
    }
    for reader in draft.readers.clone() {
        let Some(key) = draft.key_for(reader, Field::Description) else { continue };
        if !text.is_empty() {
            draft.header.insert(key.to_owned(), text.as_str().into());
        }
        if let Some((authored, written)) = item.field(Field::Description).zip(item.prose(Field::Description)) {
            draft.settle_as_written(reader, authored, key, text == written.as_str());
        }
        let Some((authored, when)) = item.field(Field::WhenToUse).zip(when.as_deref()) else { continue };
        match draft.key_for(reader, Field::WhenToUse).filter(|_| !appends) {
            Some(key) => {
                draft.header.insert(key.to_owned(), when.into());
                draft.settle_as_written(reader, authored, key, true);
            }
            None => draft.settle(reader, authored, Fate::Translated, "added to the description"),
        }
    }
}

/// `<STORY>` becomes `[STORY]`. The host would strip `< 3 and y >` too, so there the `<` becomes its wide twin.
fn without_tags(text: &str) -> String {
    let mut rewritten = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, (tag, after))) =
        rest.split_once('<').and_then(|(before, it)| Some((before, it.split_once('>')?)))
    {
        let is_tag = !tag.contains('<') && tag.starts_with(|c: char| c.is_alphabetic() || c == '/');
        rewritten.push_str(before);
        rewritten.push_str(&if is_tag { format!("[{tag}]") } else { format!("<{tag}>").replace('<', "\u{ff1c}") });
        rest = after;
    }
    rewritten + rest
}
