//! The name and the description, which lead every header.

use super::Fate;
use super::draft::Draft;
use crate::base::words::split_around;
use crate::hosts::Form;
use crate::hosts::reader::Reader;
use crate::ir::{Field, Kind};

pub fn lower(draft: &mut Draft) {
    let name = written_name(draft);
    for reader in draft.readers.clone() {
        let key = draft.key_for(reader, Field::Name);
        if let (Some(key), Some(name)) = (key, name) {
            draft.header.insert(key.to_owned(), name.into());
        }
        if let Some(authored) = draft.item.field(Field::Name) {
            let fate = if key.is_some() && name == Some(&draft.item.name) { Fate::Kept } else { Fate::Translated };
            draft.settle(reader, authored, fate, format!("addressed as `{}`", draft.name.address));
        }
    }
    describe(draft);
}

/// The name that the header gives. A command can go without one.
fn written_name<'a>(draft: &Draft<'a>) -> Option<&'a str> {
    // Only a host that goes by the folder anyway can keep a second name for a skill.
    let is_alias =
        draft.kind() != Kind::Agent && draft.readers.iter().all(|it| has_form(draft, *it, Field::Name, Form::Alias));
    if !is_alias || draft.name.id != draft.item.stem {
        return Some(&draft.name.id);
    }
    match draft.item.word(Field::Name) {
        None if draft.kind() == Kind::Skill => Some(&draft.name.id),
        authored => authored,
    }
}

fn has_form<'a>(draft: &Draft<'a>, reader: Reader<'a>, field: Field, form: Form) -> bool {
    draft.row(reader, field).is_some_and(|row| row.form == Some(form))
}

fn describe(draft: &mut Draft) {
    let (item, site) = (draft.item, draft.site());
    let mut render = |field| item.prose(field).map(|text| site.render(text, &mut draft.lowered.findings));
    let (description, when) = (render(Field::Description), render(Field::WhenToUse));
    let appends = draft.readers.iter().any(|it| has_form(draft, *it, Field::WhenToUse, Form::InDescription));
    let mut parts = Vec::from_iter(description);
    if appends {
        parts.extend(when.clone());
    }
    let mut text = parts.join(" ");
    if draft.readers.iter().any(|it| has_form(draft, *it, Field::Description, Form::NoTags)) {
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
        match draft.key_for(reader, Field::WhenToUse) {
            Some(key) if !appends => {
                draft.header.insert(key.to_owned(), when.into());
                draft.settle_as_written(reader, authored, key, true);
            }
            _ => draft.settle(reader, authored, Fate::Translated, "added to the description"),
        }
    }
}

/// `<STORY>` becomes `[STORY]`. The host would strip `< 3 and y >` too, so there the `<` becomes its wide twin.
fn without_tags(text: &str) -> String {
    let mut rewritten = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, tag, after)) = split_around(rest, "<", ">") {
        let is_tag = !tag.contains('<') && tag.starts_with(|c: char| c.is_alphabetic() || c == '/');
        rewritten.push_str(before);
        rewritten.push_str(&if is_tag { format!("[{tag}]") } else { format!("<{tag}>").replace('<', "\u{ff1c}") });
        rest = after;
    }
    rewritten + rest
}
