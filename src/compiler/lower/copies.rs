//! Copies of the definitions and settings at their own paths under the plugin's root, for scripts that read them.

use serde_json::Value as Json;

use super::resources::readers_of_root;
use super::text::{Lodging, Site};
use super::{Lowered, Unit};
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::source::MANIFEST_PATH;
use crate::hosts::reader::Reader;
use crate::ir::{Field, Item, ItemId, Kind, Scope, SettingsFile, Token, Value, Variable};
use crate::syntax::emit::{self, Artifact, Content};

pub fn lower(unit: Unit, lowered: &mut Lowered) {
    for (index, item) in unit.plugin.items.iter().enumerate() {
        let readers = built_for(unit, &item.file);
        if readers.is_empty() || item.is_broken {
            continue;
        }
        if unit.has_copy_of(index) {
            let content = Content::sharing(definition(unit, item, readers.clone()), &item.body.origin);
            lowered.artifacts.push(artifact(unit, &item.path, content, &item.file, &readers));
        } else if unit.plugin.inventory.opened_by_path.contains(&index) && !unit.lies_at_own_path(index) {
            let loaded = &unit.target.names.of(ItemId { plugin: unit.index, item: index }).path;
            lowered.findings.push(no_room(unit, item, loaded, &readers));
        }
    }
    for file in unit.plugin.inventory.settings.iter().filter(|file| unit.has_copy_of_settings(&file.path)) {
        let readers = built_for(unit, &file.text);
        if !readers.is_empty() {
            let content = Content::Text(settings(unit, file));
            lowered.artifacts.push(artifact(unit, &file.path, content, &file.text, &readers));
        }
    }
}

impl Unit<'_> {
    /// Whether the file that the host loads, or the source itself, is at the item's path under the plugin's root.
    pub fn lies_at_own_path(&self, item: usize) -> bool {
        let loaded = &self.target.names.of(ItemId { plugin: self.index, item }).path;
        self.target.project.source_is_in_place || *loaded == self.in_root(&self.plugin.items[item].path)
    }

    pub fn has_copy_of(&self, item: usize) -> bool {
        let Item { kind, path, .. } = &self.plugin.items[item];
        // A prompt may point at the file of an item that the host cannot load.
        let is_needed = self.has_copies() || !self.target.layout.has_place_for(*kind);
        !self.lies_at_own_path(item) && self.has_room_for(path) && is_needed
    }

    fn has_copy_of_settings(&self, path: &str) -> bool {
        let is_named = |token: &Token| match token {
            Token::Variable { variable: Variable::PluginRoot, path: named, .. } => named == path,
            Token::Path { target, .. } => target == path,
            _ => false,
        };
        let mut marks = self.plugin.texts().flat_map(|text| &text.marks);
        self.has_room_for(path) && (self.has_copies() || marks.any(|mark| is_named(&mark.token)))
    }
}

fn built_for<'a>(unit: Unit<'a>, file: &Span) -> Vec<Reader<'a>> {
    let mut readers = readers_of_root(unit);
    readers.retain(|reader| unit.target.project.is_built(file.path(), reader.host.id));
    readers
}

fn artifact(unit: Unit, path: &str, content: Content, origin: &Span, readers: &[Reader]) -> Artifact {
    let hosts = readers.iter().map(|reader| reader.host.id).collect();
    Artifact { path: unit.path(&unit.in_root(path)), hosts, content, executable: false, origin: origin.at(0..0) }
}

/// The file as it is written, with references that the host resolves: a hook may hand its text to the model.
fn definition<'a>(unit: Unit<'a>, item: &'a Item, readers: Vec<Reader<'a>>) -> String {
    let is_for_one_host = unit.target.scope() == Scope::Plugin;
    let mut body = item.body.clone();
    body.marks.retain(|mark| match mark.token {
        Token::Reference(_) => true,
        Token::Only(_) | Token::EndOnly => is_for_one_host,
        _ => false,
    });
    let lodging = Lodging { path: &item.path, place: unit.in_root(&item.path), is_in_root: true };
    let site = Site { unit, readers, item: None, lodging: Some(lodging), kind: Kind::Plugin };
    let frontmatter = item.file.text().get(..body.origin.range.start).unwrap_or_default().trim_start();
    // What is wrong with the text is reported for the file that the host loads.
    [frontmatter, &site.render(&body, &mut Vec::new())].concat()
}

/// The same values, however the file was saved. A manifest gets the version that the plugin is released under.
fn settings(unit: Unit, file: &SettingsFile) -> String {
    let Ok(mut json) = serde_json::from_str::<Json>(file.text.text()) else { return file.text.text().to_owned() };
    let version = unit.plugin.field(Field::Version);
    if file.path == MANIFEST_PATH
        && let Some(Value::Word(version)) = version.map(|authored| &authored.value)
        && let Json::Object(fields) = &mut json
    {
        fields.insert("version".to_owned(), version.as_str().into());
    }
    emit::json(&json)
}

fn no_room(unit: Unit, item: &Item, loaded: &str, readers: &[Reader]) -> Finding {
    let message =
        format!("a script names `{}`, and the {} is written elsewhere", item.folder().unwrap_or(&item.path), item.kind);
    let help = format!("move it to `{loaded}`, and correct the script");
    let mut finding = Finding::new(Rule::ReservedPath, &item.span(), message).help(help);
    for reader in readers {
        let effect = "would load a copy there as a second definition";
        finding = finding.on(reader.host.id, effect, &unit.target.layout.evidence);
    }
    finding
}
