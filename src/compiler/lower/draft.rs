//! One item on one target, as the passes build it up.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::names::Name;
use super::text::Site;
use super::{
    Fate, FieldFate, Lowered, Outcome, PackedHeader, Pick, Unit, fields, hooks, identity, links, model, native, needs,
    sharing, stand_ins, team, tools,
};
use crate::base::error::Result;
use crate::base::globs;
use crate::base::paths::{folder_of, join_path};
use crate::diagnostics::Finding;
use crate::hosts::reader::{Header, Reader};
use crate::hosts::{FieldRow, Quirk, Setting};
use crate::ir::{Authored, Field, Guard, Item, ItemId, Kind};
use crate::syntax::emit::{self, Content};

/// Each pass adds its keys to `header`, and settles the fate of the fields that it is about.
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
    /// By host, the models that its start-up script picks.
    pub picks: BTreeMap<&'static str, Pick>,
    /// By host, what a guard holds the agent to.
    pub guards: BTreeMap<&'static str, Guard>,
    /// These two are by host as well.
    fates: BTreeMap<&'static str, Vec<FieldFate>>,
    remarks: BTreeMap<&'static str, Vec<String>>,
}

/// Runs the passes on the item at `index` of the unit's plugin, and emits its file.
pub fn lower(unit: Unit, index: usize) -> Result<Lowered> {
    let id = ItemId { plugin: unit.index, item: index };
    let (item, name) = (unit.target.catalog.item(id), unit.target.names.of(id));
    let mut readers = unit.target.readers_of(item.file.path());
    if readers.is_empty() || item.is_broken || name.collides {
        return Ok(Lowered::default());
    }
    if let Some(format) = readers[0].host.format.as_ref().filter(|_| !unit.target.layout.has_place_for(name.kind)) {
        let files = format!("/{}", join_path(&globs::literal(folder_of(item.file.path())), "*.md"));
        let finding = format.no_place(readers[0].host.id, &item.span(), "an agent", &files);
        return Ok(Lowered { findings: vec![finding], ..Lowered::default() });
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
        picks: BTreeMap::new(),
        guards: BTreeMap::new(),
        fates: BTreeMap::new(),
        remarks: BTreeMap::new(),
    };
    identity::lower(&mut draft);
    tools::spell(&mut draft);
    model::lower(&mut draft);
    fields::lower(&mut draft);
    native::lower(&mut draft);
    team::give_instructions(&mut draft);
    tools::backstop::lower(&mut draft);
    hooks::guard::lower_agent(&mut draft);
    hooks::frontmatter::lower(&mut draft);
    fields::fit_limits(&mut draft);
    tools::check(&mut draft);
    let body = draft.site().body(&item.body, &mut draft.lowered.findings);
    let body = draft.padded(&body).unwrap_or(body);
    stand_ins::lower(&mut draft, &body)?;
    links::check(&mut draft);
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

    pub fn pick_for(&self, reader: Reader) -> Option<&Pick> {
        self.picks.get(reader.host.id)
    }

    /// The value that the `arcus:` block gives a key on this host.
    pub fn native(&self, reader: Reader, key: &str) -> Option<&'a Json> {
        Some(&self.item.native_field(reader.host.id, key)?.value.value)
    }

    /// Records the fate of a field. A brief run needs only those that its summary counts, and those of a guard.
    pub fn settle(&mut self, reader: Reader, authored: &Authored, fate: Fate, detail: impl Into<String>) {
        if matches!(fate, Fate::Dropped | Fate::Enforced) || !self.unit.target.project.options.is_brief {
            self.fates.entry(reader.host.id).or_default().push(FieldFate::new(authored, fate, detail));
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
        self.remarks.entry(reader.host.id).or_default().push(remark.into());
    }

    /// One more line for an agent with next to no body, where a host would otherwise drop it or its limits.
    fn padded(&mut self, body: &str) -> Option<String> {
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

    /// The text of a definition in its readers' format.
    pub fn emit(&self, kind: Kind, header: &Header, body: &str) -> Result<String> {
        let hide_fences = self.readers.iter().any(|reader| reader.host.quirk(Quirk::FenceAnywhere).is_some());
        match self.readers.iter().find_map(|reader| reader.host.body_key(kind, reader.scope)) {
            Some(key) => emit::toml(header, key, body),
            None => emit::markdown(header, body, hide_fences),
        }
    }

    fn finish(mut self, id: ItemId, body: &str) -> Result<Lowered> {
        let text = self.emit(self.kind(), &self.header, body)?;
        needs::check_size(&mut self, &text);
        let content = Content::sharing(text, &self.item.body.origin);
        let path = self.unit.path(&self.name.path);
        let own = self.unit.target.readers_of(self.item.file.path());
        let mut artifact = self.unit.target.artifact(path.clone(), content, &self.item.span());
        artifact.hosts = own.iter().map(|reader| reader.host.id).collect();
        self.lowered.artifacts.push(artifact);
        for reader in own {
            let host = reader.host.id;
            let mut fates = self.fates.remove(host).unwrap_or_default();
            fates.extend(self.item.skipped.iter().map(FieldFate::of_skipped));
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
                pick: self.picks.remove(host).map(Box::new),
                guard: self.guards.remove(host).map(Box::new),
                fates,
                remarks: self.remarks.remove(host).unwrap_or_default(),
            });
        }
        Ok(self.lowered)
    }
}
