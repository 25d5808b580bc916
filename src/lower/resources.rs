//! Files that ship beside the definitions.

use super::text::Site;
use super::{Lowered, Unit, sharing};
use crate::config::Scope;
use crate::emit::{Artifact, Content};
use crate::ir::{ItemId, Kind, Resource};
use crate::reader::Reader;
use crate::report::{Finding, Rule};
use crate::span::Span;
use crate::words::join_path;

/// `refused` are the files of components that the target does not have.
pub fn lower(unit: Unit, refused: &[&String], lowered: &mut Lowered) {
    for resource in unit.plugin.resources.iter().filter(|resource| !refused.contains(&&resource.path)) {
        let origin = Span::path_only(unit.plugin.shown_path(&resource.path));
        let readers = readers(unit, resource, origin.path());
        if readers.is_empty() {
            continue;
        }
        let path = unit.place_of(&resource.path, resource.skill);
        let reserved = readers.iter().filter_map(|reader| {
            let reserved = reader.host.layout(reader.scope).reserved.iter().find(|reserved| reserved.covers(&path))?;
            let finding = Finding::new(Rule::ReservedPath, &origin, "a resource would land where a host interprets it");
            Some(finding.on(reader.host.id, &reserved.note, &reserved.evidence))
        });
        let before = lowered.findings.len();
        lowered.findings.extend(reserved);
        if lowered.findings.len() > before {
            continue;
        }
        let hosts = readers.iter().map(|reader| reader.host.id).collect();
        let marked = resource.markdown.as_ref().filter(|text| !text.marks.is_empty());
        let rewritten = marked.and_then(|text| {
            let twins = resource.skill.map(|item| sharing::twins(unit, ItemId { plugin: unit.index, item }));
            let readers = readers.into_iter().chain(twins.into_iter().flatten()).collect();
            Some(Site { unit, readers, item: None, kind: Kind::Plugin }.render(text, &mut lowered.findings))
                .filter(|it| it != text.as_str())
        });
        let content = rewritten.map_or_else(|| Content::Copy(resource.on_disk.clone()), Content::Text);
        lowered.artifacts.push(Artifact {
            path: unit.path(&path),
            hosts,
            content,
            executable: resource.executable,
            origin,
        });
    }
}

/// A skill's files go with the skill. Outside plugin scope the others lie in one folder, which every host reads.
fn readers<'a>(unit: Unit<'a>, resource: &Resource, shown: &str) -> Vec<Reader<'a>> {
    let (target, project) = (unit.target, unit.target.project);
    match resource.skill.map(|item| ItemId { plugin: unit.index, item }) {
        Some(skill) if target.names.of(skill).collides => Vec::new(),
        Some(skill) => {
            let mut readers = target.readers_of(shown);
            readers.retain(|reader| project.is_built(target.catalog.item(skill).file.path(), reader.host.id));
            readers
        }
        None if target.scope() == Scope::Plugin => target.readers_of(shown),
        None if project.source_is_in_place => Vec::new(),
        None => unit.all_targets.iter().flat_map(|target| target.readers_of(shown)).collect(),
    }
}

impl Unit<'_> {
    /// Where a file of the source plugin lies in the output, from [`Self::root`]. `skill` is the skill that holds it.
    pub fn place_of(&self, path: &str, skill: Option<usize>) -> String {
        let in_skill = skill.and_then(|item| {
            let id = ItemId { plugin: self.index, item };
            let rest = path.strip_prefix(self.target.catalog.item(id).folder()?)?.trim_start_matches('/');
            Some(join_path(&self.target.names.of(id).skill_folder(self.target.layout), rest))
        });
        in_skill.unwrap_or_else(|| join_path(&self.resource_folder(), path))
    }
}
