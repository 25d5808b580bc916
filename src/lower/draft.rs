//! One item on one target, as the passes build it up.

use serde_json::Value as Json;

use super::names::{self, Name};
use super::text::{self, Site};
use super::{
    Fate, FieldFate, Lowered, Outcome, PackedHeader, Unit, fields, identity, model, native, needs, sharing, tools,
};
use crate::emit::{self, Content};
use crate::error::Result;
use crate::host::{FieldRow, Quirk, Setting};
use crate::ir::{Authored, Field, Item, ItemId, Kind};
use crate::reader::{Header, Reader};
use crate::report::Finding;

pub struct Draft<'a> {
    pub unit: Unit<'a>,
    pub item: &'a Item,
    pub name: &'a Name,
    /// The hosts that the file has to be right for.
    pub readers: Vec<Reader<'a>>,
    pub header: Header,
    pub lowered: Lowered,
    /// Settings that go into files of their own in the skill's folder.
    pub sidecars: Vec<&'a Setting>,
    fates: Vec<(&'static str, FieldFate)>,
    remarks: Vec<(&'static str, String)>,
}

pub fn lower(unit: Unit, index: usize) -> Result<Lowered> {
    let id = ItemId { plugin: unit.index, item: index };
    let (item, name) = (unit.target.catalog.item(id), unit.target.names.of(id));
    let mut readers = unit.target.readers_of(item.file.path());
    if readers.is_empty() || item.is_broken || name.collides {
        return Ok(Lowered::default());
    }
    let twins = sharing::twins(unit, id);
    if !twins.is_empty() {
        // In one order on both targets, so that the copies have the same bytes.
        readers.extend(twins);
        readers.sort_by_key(|reader| reader.host.id);
    }
    let (header, lowered) = (Header::new(), Lowered::default());
    let mut draft = Draft {
        unit,
        item,
        name,
        readers,
        header,
        lowered,
        sidecars: Vec::new(),
        fates: Vec::new(),
        remarks: Vec::new(),
    };
    identity::lower(&mut draft);
    tools::spell(&mut draft);
    model::lower(&mut draft);
    fields::lower(&mut draft);
    native::lower(&mut draft);
    tools::backstop::lower(&mut draft);
    fields::fit_limits(&mut draft);
    tools::check(&mut draft);
    let body = draft.site().body(&item.body, &mut draft.lowered.findings);
    let body = draft.stand_in_for(&body).unwrap_or(body);
    draft.add_own_command()?;
    draft.add_sidecars()?;
    needs::lower(&mut draft);
    draft.finish(id, &body)
}

impl<'a> Draft<'a> {
    /// What the item is on this target.
    pub fn kind(&self) -> Kind {
        self.name.kind
    }

    pub fn site(&self) -> Site<'a> {
        Site {
            unit: self.unit,
            readers: self.readers.clone(),
            item: Some((self.item, self.name)),
            lodging: None,
            kind: self.kind(),
        }
    }

    pub fn row(&self, reader: Reader<'a>, field: Field) -> Option<&'a FieldRow> {
        reader.host.field(self.kind(), reader.scope, field)
    }

    pub fn key_for(&self, reader: Reader<'a>, field: Field) -> Option<&'a str> {
        reader.host.key_for(self.kind(), reader.scope, field)
    }

    /// The value that the `arcus:` block gives a key on this host.
    pub fn native(&self, reader: Reader, key: &str) -> Option<&'a Json> {
        let mut fields = self.item.native.iter();
        fields
            .find(|field| field.host.value == reader.host.id && field.key.value == key)
            .map(|field| &field.value.value)
    }

    pub fn settle(&mut self, reader: Reader, authored: &Authored, fate: Fate, detail: impl Into<String>) {
        if fate == Fate::Dropped || !self.unit.target.project.options.is_brief {
            self.fates.push((reader.host.id, FieldFate::new(authored, fate, detail)));
        }
    }

    /// Settles a field by whether the header now has it as its author wrote it.
    pub fn settle_as_written(&mut self, reader: Reader, authored: &Authored, key: &str, is_same: bool) {
        if is_same && key == authored.key.value {
            self.settle(reader, authored, Fate::Kept, "");
        } else {
            self.settle(reader, authored, Fate::Translated, format!("as `{key}`"));
        }
    }

    pub fn refuse(&mut self, reader: Reader, authored: &Authored, finding: Finding) {
        self.settle(reader, authored, Fate::Refused, &finding.message);
        self.report(finding);
    }

    pub fn report(&mut self, finding: Finding) {
        self.lowered.findings.push(finding);
    }

    pub fn remark(&mut self, reader: Reader, remark: impl Into<String>) {
        self.remarks.push((reader.host.id, remark.into()));
    }

    /// One more line for an agent with next to no body, where a host would otherwise drop it or its limits.
    fn stand_in_for(&mut self, body: &str) -> Option<String> {
        let (reader, quirk) = self.readers.iter().find_map(|it| Some((*it, it.host.quirk(Quirk::EmptyBody)?)))?;
        if self.kind() != Kind::Agent || body.trim().chars().nth(quirk.shorter_than.unwrap_or(1) - 1).is_some() {
            return None;
        }
        self.remark(reader, format!("its body gets one line, since {} {}", reader.host.name, quirk.note));
        Some(format!("{}\nDo the task that you are given.\n", body.trim()).trim_start().to_owned())
    }

    fn add_sidecars(&mut self) -> Result<()> {
        let target = self.unit.target;
        for sidecar in std::mem::take(&mut self.sidecars) {
            let path = self.unit.path(&format!("{}/{}", self.name.skill_folder(target.layout), sidecar.file));
            let Json::Object(keys) = emit::nested(&sidecar.keys, sidecar.value.clone()) else { continue };
            self.lowered.artifacts.push(target.artifact(path, Content::Text(emit::yaml(&keys)?), &self.item.span()));
        }
        Ok(())
    }

    /// The command that serves a person who types the name of a skill, where the host would misread the skill itself.
    fn add_own_command(&mut self) -> Result<()> {
        let (target, item) = (self.unit.target, self.item);
        let mut readers = target.readers_of(item.file.path());
        readers.retain(|reader| self.kind() == Kind::Skill && text::needs_own_command(*reader, item));
        let Some(&reader) = readers.first() else { return Ok(()) };
        let key = reader.host.key_for(Kind::Command, reader.scope, Field::Description);
        let header = key.and_then(|key| Some((key.to_owned(), self.header.get(key)?.clone()))).into_iter().collect();
        let body = Site { readers, kind: Kind::Command, ..self.site() }.body(&item.body, &mut self.lowered.findings);
        let path = self.unit.path(&names::path(target.layout, Kind::Command, &self.name.id));
        self.remark(reader, format!("typing its name runs {path}, so that the host fills in only what is meant"));
        self.lowered.artifacts.push(target.artifact(
            path,
            Content::Text(emit::markdown(&header, &body, false)?),
            &item.span(),
        ));
        Ok(())
    }

    fn finish(mut self, id: ItemId, body: &str) -> Result<Lowered> {
        let hide_fences = self.readers.iter().any(|reader| reader.host.quirk(Quirk::FenceAnywhere).is_some());
        let text = match self.readers.iter().find_map(|reader| reader.host.body_key(self.kind(), reader.scope)) {
            Some(key) => emit::toml(&self.header, key, body)?,
            None => emit::markdown(&self.header, body, hide_fences)?,
        };
        needs::check_size(&mut self, &text);
        let content = Content::sharing(text, &self.item.body.origin);
        let path = self.unit.path(&self.name.path);
        let own = self.unit.target.readers_of(self.item.file.path());
        let mut artifact = self.unit.target.artifact(path.clone(), content, &self.item.span());
        artifact.hosts = own.iter().map(|reader| reader.host.id).collect();
        self.lowered.artifacts.push(artifact);
        for reader in own {
            let host = reader.host.id;
            let skipped = self.item.skipped.iter().map(FieldFate::of_skipped);
            let mut fates: Vec<_> =
                self.fates.extract_if(.., |(id, _)| *id == host).map(|(_, it)| it).chain(skipped).collect();
            fates.sort_by_key(|fate| fate.span.range.start);
            fates.shrink_to_fit();
            self.lowered.outcomes.push(Outcome {
                host,
                plugin: id.plugin,
                item: Some(id),
                kind: self.name.kind,
                path: path.clone(),
                address: self.name.address.clone(),
                typed: self.name.typed.clone(),
                header: PackedHeader::new(&self.header),
                fates,
                remarks: self.remarks.extract_if(.., |(id, _)| *id == host).map(|(_, remark)| remark).collect(),
            });
        }
        Ok(self.lowered)
    }
}
