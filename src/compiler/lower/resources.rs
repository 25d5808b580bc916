//! Files that ship beside the definitions.

use rayon::prelude::*;
use serde_json::json;

use super::text::{Lodging, Site};
use super::{Lowered, Unit, sharing};
use crate::base::error::Result;
use crate::base::paths::{folder_of, join_path};
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::hosts::reader::Reader;
use crate::ir::{ItemId, Kind, Mark, Resource, Scope, Token};
use crate::syntax::emit::{self, Artifact, Content};

const PACKAGE_FILE: &str = "package.json";

pub fn lower(unit: Unit, lowered: &mut Lowered) -> Result<()> {
    let parts = unit.plugin.resources.par_iter().map(|resource| Ok(lower_resource(unit, resource)));
    lowered.append(Lowered::of_parts(parts)?);
    add_package_files(unit, lowered);
    Ok(())
}

fn lower_resource(unit: Unit, resource: &Resource) -> Lowered {
    let mut lowered = Lowered::default();
    if let Some(place) = unit.beside_skill(resource.skill, &resource.path) {
        let readers = built_for(unit, resource, &unit.target.readers);
        refuse_if_cut_off(unit, resource, &readers, &mut lowered);
        write(unit, Lodging { path: &resource.path, place, is_in_root: false }, resource, readers, &mut lowered);
    }
    if let Some(place) = unit.own_place_in_root(resource) {
        let mut readers = readers_of_root(unit);
        if resource.skill.is_some_and(|skill| unit.plugin.items[skill].is_root_skill()) {
            // Hooks and other items may need the file where that skill is not built.
            let shown = unit.plugin.shown_path(&resource.path);
            readers.retain(|reader| unit.target.project.is_built(&shown, reader.host.id));
        } else {
            readers = built_for(unit, resource, &readers);
        }
        write(unit, Lodging { path: &resource.path, place, is_in_root: true }, resource, readers, &mut lowered);
    }
    lowered
}

fn write<'a>(
    unit: Unit<'a>,
    lodging: Lodging<'a>,
    resource: &Resource,
    readers: Vec<Reader<'a>>,
    lowered: &mut Lowered,
) {
    if readers.is_empty() {
        return;
    }
    let mut artifact = Artifact {
        path: unit.path(&lodging.place),
        hosts: readers.iter().map(|reader| reader.host.id).collect(),
        content: match &resource.as_committed {
            Some(text) => Content::Text(text.clone()),
            None => Content::Copy(resource.on_disk.clone()),
        },
        executable: resource.executable,
        origin: Span::path_only(unit.plugin.shown_path(&resource.path)),
    };
    let may_change = |mark: &Mark| match &mark.token {
        Token::Reference(reference) => unit.target.catalog.plugin_of(unit.index, reference).is_some(),
        _ => true,
    };
    if let Some(text) = resource.markdown.as_ref().filter(|text| text.marks.iter().any(may_change)) {
        let mut site = Site { unit, readers, item: None, lodging: Some(lodging), kind: Kind::Plugin };
        if let Some(item) = resource.skill {
            site.readers.extend(sharing::twins(unit, ItemId { plugin: unit.index, item }));
        }
        let mut findings = Vec::new();
        let rewritten = site.render(text, &mut findings);
        // The model reads the copy beside the skill, and that one is judged.
        let is_second_copy = site.is_in_root() && unit.beside_skill(resource.skill, &resource.path).is_some();
        if !is_second_copy {
            lowered.findings.append(&mut findings);
        }
        if rewritten != text.as_str() {
            artifact.content = Content::sharing(rewritten, &text.origin);
        }
    }
    lowered.artifacts.push(artifact);
}

/// Outside plugin scope every host has the same root.
pub fn readers_of_root(unit: Unit<'_>) -> Vec<Reader<'_>> {
    match unit.target.scope() {
        Scope::Plugin => unit.target.readers.clone(),
        _ => unit.all_targets.iter().flat_map(|target| target.readers.iter().copied()).collect(),
    }
}

/// A skill's files go where the skill goes.
fn built_for<'a>(unit: Unit<'a>, resource: &Resource, readers: &[Reader<'a>]) -> Vec<Reader<'a>> {
    let (target, shown) = (unit.target, unit.plugin.shown_path(&resource.path));
    let mut readers = readers.to_vec();
    readers.retain(|reader| target.project.is_built(&shown, reader.host.id));
    if let Some(item) = resource.skill {
        let skill = ItemId { plugin: unit.index, item };
        let is_built =
            |reader: &Reader| target.project.is_built(target.catalog.item(skill).file.path(), reader.host.id);
        readers.retain(|reader| !target.names.of(skill).collides && is_built(reader));
    }
    readers
}

/// A carrier leaves a skill without its plugin.
fn refuse_if_cut_off(unit: Unit, resource: &Resource, readers: &[Reader], lowered: &mut Lowered) {
    let Some(reader) = readers.first() else { return };
    if unit.target.is_carried() && resource.script.is_some_and(|script| script.leaves_its_skill) {
        let span = Span::path_only(unit.plugin.shown_path(&resource.path));
        let finding =
            Finding::new(Rule::UnshippedFile, &span, "a skill's script opens a path above the skill's folder")
                .help("move what it needs into the skill");
        let effect = "installs the skill without the rest of the plugin";
        lowered.findings.push(finding.on(reader.host.id, effect, &unit.target.layout.evidence));
    }
}

/// Node reads a `.js` file by the nearest `package.json` above it, which must not be that of the user's project.
fn add_package_files(unit: Unit, lowered: &mut Lowered) {
    let (plugin, target) = (unit.plugin, unit.target);
    if target.project.source_is_in_place {
        return;
    }
    // With no `type`, Node goes by a script's syntax, as it does where there is no such file at all.
    let fields = plugin.inventory.module_type.as_ref().map_or(json!({}), |kind| json!({"type": kind}));
    let mut add = |folder: &str, readers: Vec<Reader>| {
        let path = unit.path(&join_path(folder, PACKAGE_FILE));
        let mut artifact = target.artifact(path, Content::Text(emit::json(&fields)), &plugin.span);
        artifact.hosts = readers.iter().map(|reader| reader.host.id).collect();
        if !readers.is_empty() {
            lowered.artifacts.push(artifact);
        }
    };
    let scripts: Vec<_> = plugin.resources.iter().filter(|it| it.script.is_some_and(|it| it.is_node)).collect();
    if !scripts.is_empty() && plugin.resource(PACKAGE_FILE).is_none() && unit.has_room_for(PACKAGE_FILE) {
        add(unit.plugin_root(), readers_of_root(unit));
    }
    if unit.plugin_root().is_empty() && !target.is_carried() {
        return;
    }
    // A skill that lies outside the root needs one of its own.
    let mut last_skill = None;
    for script in scripts {
        let Some(folder) = script.skill.and_then(|skill| plugin.items[skill].files_folder()) else { continue };
        let package = join_path(folder, PACKAGE_FILE);
        let is_beside = unit.beside_skill(script.skill, &script.path).is_some();
        if !is_beside || last_skill == script.skill || plugin.resource(&package).is_some() {
            continue;
        }
        last_skill = script.skill;
        if let Some(place) = unit.beside_skill(script.skill, &package) {
            add(folder_of(&place), built_for(unit, script, &target.readers));
        }
    }
}
