//! A skill whose `SKILL.md` lies at the plugin's root, so that the plugin's files are the skill's files too.

use super::text::Site;
use super::{Lowered, Unit};
use crate::emit::{Artifact, Content};
use crate::ir::{Item, ItemId, Kind};
use crate::span::Span;
use crate::words::join_path;

/// Hosts load a skill from a folder of its own. It gets a copy of the files, since the skill names them from there.
pub fn lower(unit: Unit, lowered: &mut Lowered) {
    let Some(index) = unit.plugin.items.iter().position(Item::is_root_skill) else { return };
    let (target, id) = (unit.target, ItemId { plugin: unit.index, item: index });
    if target.names.of(id).collides {
        return;
    }
    let folder = target.names.of(id).skill_folder(target.layout);
    for resource in unit.plugin.resources.iter().filter(|resource| resource.skill.is_none()) {
        let origin = Span::path_only(unit.plugin.shown_path(&resource.path));
        let mut readers = target.readers_of(origin.path());
        readers.retain(|reader| target.project.is_built(target.catalog.item(id).file.path(), reader.host.id));
        if readers.is_empty() {
            continue;
        }
        let hosts = readers.iter().map(|reader| reader.host.id).collect();
        let content = match &resource.markdown {
            Some(text) if !text.marks.is_empty() => {
                let site = Site { unit, readers, item: None, kind: Kind::Plugin };
                Content::Text(site.render(text, &mut lowered.findings))
            }
            _ => Content::Copy(resource.on_disk.clone()),
        };
        let path = unit.path(&join_path(&folder, &resource.path));
        lowered.artifacts.push(Artifact { path, hosts, content, executable: resource.executable, origin });
    }
}
