//! The plugin's manifest, and the components that arcus carries without modelling them.

use super::{Fate, FieldFate, Lowered, Outcome, PackedHeader, Unit, fields, own_manifest};
use crate::diagnostics::{Finding, Rule};
use crate::frontend::source::MANIFEST_PATH;
use crate::hosts::reader::{Header, Reader};
use crate::hosts::{FieldRow, Support};
use crate::ir::{Authored, Field, Kind, Value};
use crate::syntax::emit::{self, Content};

#[derive(Default)]
pub struct PluginManifest {
    header: Header,
    pub fates: Vec<(&'static str, FieldFate)>,
    /// Differences that are no finding, each with its host.
    pub remarks: Vec<(&'static str, String)>,
    has_components: bool,
}

impl PluginManifest {
    pub fn new(unit: Unit, findings: &mut Vec<Finding>) -> Self {
        let mut manifest = Self::default();
        // Its fields may come from a marketplace entry, and still go where the plugin goes.
        for reader in unit.target.readers_of(&unit.plugin.shown_path(MANIFEST_PATH)) {
            let host = reader.host;
            if let Some(key) = host.key_for(Kind::Plugin, reader.scope, Field::Name) {
                manifest.header.insert(key.to_owned(), unit.plugin.name.as_str().into());
            }
            for skipped in &unit.plugin.skipped {
                manifest.fates.push((host.id, FieldFate::of_skipped(skipped)));
            }
            for authored in &unit.plugin.fields {
                let is_files = matches!(authored.value, Value::Files(_));
                if is_files && !unit.target.project.is_built(authored.key.span.path(), host.id) {
                    continue;
                }
                let fate = manifest.add_field(reader, authored, findings);
                manifest.fates.push((host.id, FieldFate::new(authored, fate, "")));
            }
        }
        manifest
    }

    fn add_field(&mut self, reader: Reader, authored: &Authored, findings: &mut Vec<Finding>) -> Fate {
        let row = reader.host.field(Kind::Plugin, reader.scope, authored.field);
        let only_describes = authored.only_describes(Kind::Plugin);
        if let Some(row @ FieldRow { support: Support::Honoured, key: Some(key), .. }) = row {
            let value = row.trimmed(authored.value.to_json());
            let fate = if value == authored.value.to_json() { Fate::Kept } else { Fate::Translated };
            // The host finds such files where they lie, with no key.
            if !matches!(authored.value, Value::Files(_)) {
                self.header.insert(key.clone(), value);
            }
            self.has_components |= !only_describes;
            return fate;
        }
        // The name still decides what the plugin's items and folders are called.
        if authored.field == Field::Name || authored.is_default() {
            return Fate::Translated;
        }
        if only_describes {
            return Fate::Dropped;
        }
        findings.push(fields::ignored(reader, authored, Kind::Plugin, row));
        Fate::Refused
    }

    /// For a setting or a file that gives the plugin something to do, even where nothing is written for it.
    pub fn add_fate(&mut self, host: &'static str, fate: FieldFate) {
        self.has_components |= fate.fate != Fate::Dropped;
        self.fates.push((host, fate));
    }

    /// Lists something that has no file of its own.
    pub fn add_component(&mut self, key: &str, value: serde_json::Value) {
        self.header.insert(key.to_owned(), value);
        self.has_components = true;
    }

    /// Whether the manifest alone gives the plugin something to do.
    pub fn has_components(&self) -> bool {
        self.has_components
    }

    /// Adds the keys that a host demands, and refuses a value with which it would not install the plugin.
    fn fit_to_readers(&mut self, unit: Unit, findings: &mut Vec<Finding>) {
        for reader in &unit.target.readers {
            for row in reader.host.rows(Kind::Plugin, reader.scope) {
                let Some(key) = &row.key else { continue };
                if let Some(default) = &row.default {
                    self.header.entry(key).or_insert_with(|| default.clone());
                }
                if let Some(wanted) = self.header.get(key).and_then(|value| row.unmet(value)) {
                    let authored = unit.plugin.fields.iter().find(|authored| row.fields.contains(&authored.field));
                    let span = authored.map_or(&unit.plugin.span, |authored| &authored.value_span);
                    let message = format!("the plugin's `{key}` has to be {wanted}");
                    let finding = Finding::new(Rule::InvalidValue, span, message).help("change it in plugin.json");
                    findings.push(finding.on(reader.host.id, "does not load the plugin", &row.evidence));
                }
            }
        }
    }

    pub fn finish(mut self, unit: Unit, lowered: &mut Lowered) {
        let path = unit.target.layout.manifest.as_ref().map(|path| unit.path(path));
        if let Some(path) = &path {
            self.header.entry("name").or_insert_with(|| unit.plugin.name.as_str().into());
            // A carrier's readers share one manifest, and one part of arcus.toml.
            if let Some(reader) = unit.target.readers.first() {
                let fates = own_manifest::lower(unit, *reader, &mut self.header, &mut lowered.findings);
                self.fates.extend(fates.into_iter().map(|fate| (reader.host.id, fate)));
            }
            self.fit_to_readers(unit, &mut lowered.findings);
            let content = Content::Text(emit::json(&self.header.clone().into()));
            lowered.artifacts.push(unit.target.artifact(path.clone(), content, &unit.plugin.span));
        }
        for host in unit.target.readers.iter().map(|reader| reader.host.id) {
            lowered.outcomes.push(Outcome {
                pick: None,
                guard: None,
                host,
                plugin: unit.index,
                item: None,
                kind: Kind::Plugin,
                path: path.clone().unwrap_or_default(),
                address: unit.plugin.name.clone(),
                typed: String::new(),
                header: PackedHeader::new(&self.header),
                fates: self.fates.extract_if(.., |(id, _)| *id == host).map(|(_, fate)| fate).collect(),
                remarks: unit
                    .reason_for_root()
                    .into_iter()
                    .chain(self.remarks.extract_if(.., |(id, _)| *id == host).map(|(_, remark)| remark))
                    .collect(),
            });
        }
    }
}
