//! A second file for the person who types a skill's name, where the host would misread the skill or answer itself.

use super::draft::Draft;
use super::text::{self, Site};
use super::{Lowered, Unit, names};
use crate::base::error::Result;
use crate::base::paths::{join_path, within};
use crate::hosts::reader::{Header, Reader};
use crate::ir::{Field, ItemId, Kind};
use crate::syntax::emit::{Artifact, Content};

/// `body` is the skill's own.
pub fn lower(draft: &mut Draft, body: &str) -> Result<()> {
    let (target, item, name) = (draft.unit.target, draft.item, draft.name);
    if draft.kind() != Kind::Skill {
        return Ok(());
    }
    let mut readers = target.readers_of(item.file.path());
    readers.retain(|reader| name.stand_in.is_some() || text::needs_own_command(*reader, item));
    let Some(&reader) = readers.first() else { return Ok(()) };

    let id = name.stand_in.as_ref().unwrap_or(&name.id);
    let path = draft.unit.path(&names::path(target.layout, Kind::Command, id));
    let reason = match name.stand_in {
        Some(_) => format!("since `/{}` is a built-in command", name.id),
        None => "so that the host fills in only what is meant".to_owned(),
    };
    for reader in &readers {
        draft.remark(*reader, format!("typing `/{id}` runs {path}, {reason}"));
    }
    let text = match target.layout.commands {
        Some(_) => as_command(draft, reader, readers)?,
        None => as_skill_for_people(draft, id, body)?,
    };
    draft.lowered.artifacts.push(target.artifact(path, Content::Text(text), &item.span()));
    Ok(())
}

fn as_command<'a>(draft: &mut Draft<'a>, first: Reader<'a>, readers: Vec<Reader<'a>>) -> Result<String> {
    let mut header = Header::new();
    if let Some(key) = first.host.key_for(Kind::Command, first.scope, Field::Description)
        && let Some(description) = draft.header.get(key)
    {
        header.insert(key.to_owned(), description.clone());
    }
    let site = Site { readers, kind: Kind::Command, ..draft.site() };
    let body = site.body(&draft.item.body, &mut draft.lowered.findings);
    draft.emit(Kind::Command, &header, &body)
}

/// The model has the skill under its own name already.
fn as_skill_for_people(draft: &Draft, id: &str, body: &str) -> Result<String> {
    let mut header = draft.header.clone();
    for &reader in &draft.readers {
        if let Some(key) = draft.key_for(reader, Field::Name) {
            header.insert(key.to_owned(), id.into());
        }
        if let Some(key) = draft.key_for(reader, Field::UserOnly) {
            header.insert(key.to_owned(), true.into());
        }
    }
    draft.emit(Kind::Skill, &header, body)
}

/// A stand-in that is a skill has a folder of its own, where the host says that its files are.
pub fn copy_files(unit: Unit, lowered: &mut Lowered) {
    let layout = unit.target.layout;
    if layout.commands.is_some() {
        return;
    }
    let mut copies = Vec::new();
    for item in 0..unit.plugin.items.len() {
        let name = unit.target.names.of(ItemId { plugin: unit.index, item });
        let Some(id) = &name.stand_in else { continue };
        let (from, to) = (unit.path(&name.skill_folder(layout)), unit.path(&join_path(&layout.skills, id)));
        let definition = unit.path(&name.path);
        for file in lowered.artifacts.iter().filter(|file| file.path != definition) {
            if let Some(inner) = within(&file.path, &from) {
                copies.push(Artifact { path: join_path(&to, inner), ..file.clone() });
            }
        }
    }
    lowered.artifacts.append(&mut copies);
}
