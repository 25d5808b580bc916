//! Where a plugin's files lie on one target.
//!
//! The plugin's root has the source's whole layout, since nobody knows which files a script opens. It is the folder
//! that the host installs, unless the host would take some file there for its own. A skill's files also lie beside
//! the `SKILL.md` that the host loads.

use std::collections::HashSet;

use super::notes::NOTES_FILE;
use super::target::SHARED_FOLDER;
use super::{Target, Unit};
use crate::base::paths::{folded_path, join_path, within};
use crate::frontend::source::PROJECT_FOLDER;
use crate::hosts::Layout;
use crate::hosts::reader::Reader;
use crate::ir::{ItemId, Plugin, Resource, Scope};

/// In plugin scope, the folder that holds the roots which cannot be the host's folder itself.
const ROOTS_FOLDER: &str = "resources";

#[derive(Default)]
pub struct Placement {
    /// The folder that stands for the source plugin's root, from [`Unit::root`].
    root: String,
    /// The skills' files that would break or do harm beside their skill, by their paths in the source.
    only_in_root: HashSet<String>,
    /// The file of the source that the host's own folder has no room for.
    obstacle: Option<String>,
}

impl Placement {
    pub fn new(target: &Target, index: usize) -> Self {
        let placer = Placer { target, index, plugin: &target.project.source.plugins[index] };
        let obstacle = placer.obstacle();
        let root = placer.root(obstacle.as_deref());
        let only_in_root = if target.is_carried() { HashSet::new() } else { placer.only_in_root(&root) };
        Self { root, only_in_root, obstacle }
    }
}

/// Works out the [`Placement`] of one plugin.
struct Placer<'a> {
    target: &'a Target<'a>,
    index: usize,
    plugin: &'a Plugin,
}

impl Placer<'_> {
    fn root(&self, obstacle: Option<&str>) -> String {
        let (target, name) = (self.target, &self.plugin.name);
        if target.project.source_is_in_place {
            return PROJECT_FOLDER.to_owned();
        }
        if target.scope() != Scope::Plugin {
            return format!("{SHARED_FOLDER}/{name}");
        }
        let shares_folder = target.project.source.marketplace.is_some() && target.layout.manifest.is_none();
        if shares_folder || obstacle.is_some() {
            return format!("{ROOTS_FOLDER}/{name}");
        }
        String::new()
    }

    /// The first file of the source that the host would take for one of its own.
    fn obstacle(&self) -> Option<String> {
        let (target, plugin) = (self.target, self.plugin);
        if target.scope() != Scope::Plugin || target.layout.is_plugin_root {
            return None;
        }
        let is_built = |path: &str| !target.readers_of(&plugin.shown_path(path)).is_empty();
        // The host is meant to take a file that the author names in its manifest.
        let named: Vec<_> = target.readers.iter().flat_map(|it| it.host.files_in_manifest(&plugin.name)).collect();
        for resource in plugin.resources.iter().filter(|resource| !named.contains(&resource.path)) {
            let beside = target.beside_skill(self.index, resource.skill, &resource.path);
            let meets_its_copy = beside.is_some_and(|beside| is_other_spelling(&beside, &resource.path));
            if (meets_its_copy || target.interprets(&resource.path)) && is_built(&resource.path) {
                return Some(resource.path.clone());
            }
        }
        if !has_copies(target, plugin) {
            return None;
        }
        for (item, definition) in plugin.items.iter().enumerate() {
            let has_moved = target.names.of(ItemId { plugin: self.index, item }).path != definition.path;
            if has_moved && target.interprets(&definition.path) && is_built(&definition.path) {
                return Some(definition.path.clone());
            }
        }
        // The host's own manifest, hooks and servers stand in for those of the source that have the same path.
        let mut settings = plugin.inventory.settings.iter().map(|file| &file.path);
        settings.find(|path| target.interprets(path) && !target.generates(path)).cloned()
    }

    fn only_in_root(&self, root: &str) -> HashSet<String> {
        let (target, plugin) = (self.target, self.plugin);
        let mut anchored = HashSet::new();
        for resource in plugin.resources.iter().filter(|it| it.script.is_some_and(|script| script.leaves_its_skill)) {
            anchored.extend(resource.skill);
        }
        let mut paths = HashSet::new();
        for resource in &plugin.resources {
            let Some(beside) = target.beside_skill(self.index, resource.skill, &resource.path) else { continue };
            // All the scripts of such a skill stay together, since they may call each other.
            let would_break = resource.script.is_some() && resource.skill.is_some_and(|it| anchored.contains(&it));
            if beside != join_path(root, &resource.path) && (would_break || self.is_reserved_in_a_skill(&beside)) {
                paths.insert(resource.path.clone());
            }
        }
        paths
    }

    /// Outside plugin scope hosts read each other's skills, so what one of them would load lies beside none.
    fn is_reserved_in_a_skill(&self, beside: &str) -> bool {
        let (target, scope) = (self.target, self.target.scope());
        if scope == Scope::Plugin {
            return target.interprets(beside);
        }
        let inner = within(beside, &target.layout.skills).unwrap_or(beside);
        let mut layouts = target.project.hosts.iter().map(|host| host.layout(scope));
        layouts.any(|layout| is_reserved(layout, &join_path(&layout.skills, inner)))
    }
}

/// Whether the root also holds the definitions and settings. Only code can open one without saying so.
fn has_copies(target: &Target, plugin: &Plugin) -> bool {
    plugin.has_code() && !target.is_carried() && !target.project.source_is_in_place
}

/// Two paths that macOS and Windows take for one.
fn is_other_spelling(one: &str, other: &str) -> bool {
    one != other && folded_path(one) == folded_path(other)
}

fn is_reserved(layout: &Layout, path: &str) -> bool {
    layout.reserved.iter().any(|reserved| reserved.covers(path))
}

impl Target<'_> {
    /// A carrier installs the skills side by side, and nothing else of the plugin.
    pub fn is_carried(&self) -> bool {
        self.readers.iter().any(|reader| reader.host.carrier.is_some())
    }

    /// Whether a host gives a meaning to a file at this path of a plugin's folder.
    fn interprets(&self, path: &str) -> bool {
        let (layout, folded) = (self.layout, folded_path(path));
        let is_definition = [Some(&layout.agents), layout.commands.as_ref()].into_iter().flatten().any(|template| {
            let Some((folder, ending)) = template.split_once("{name}") else { return false };
            folded.starts_with(folder) && folded.ends_with(ending)
        });
        let in_skill = within(&folded, &layout.skills).and_then(|inner| inner.split_once('/'));
        let is_skill = in_skill.is_some_and(|(_, rest)| rest == "skill.md");
        let is_reserved = self.readers.iter().any(|reader| is_reserved(reader.host.layout(reader.scope), path));
        is_definition || is_skill || is_reserved || self.generates(path)
    }

    /// Whether arcus may write a file of its own at this path of a plugin's folder.
    fn generates(&self, path: &str) -> bool {
        let is_path = |own: &Option<String>| own.as_deref() == Some(path);
        let is_for_code = |reader: &Reader| {
            let (hooks, servers) = (reader.host.hooks.place(reader.scope), reader.host.servers.place(reader.scope));
            hooks.is_some_and(|place| place.file == path || is_path(&place.adapter) || is_path(&place.guard))
                || servers.is_some_and(|place| place.file == path)
        };
        let layout = self.layout;
        path == NOTES_FILE
            || is_path(&layout.manifest)
            || is_path(&layout.marketplace)
            || self.readers.iter().any(is_for_code)
    }

    /// The place of a path in a skill, beside the `SKILL.md` that the host loads.
    fn beside_skill(&self, plugin: usize, skill: Option<usize>, path: &str) -> Option<String> {
        let id = ItemId { plugin, item: skill? };
        let inner = path.strip_prefix(self.catalog.item(id).files_folder()?)?.trim_start_matches('/');
        Some(join_path(&self.names.of(id).skill_folder(self.layout), inner))
    }
}

/// Every path that is taken starts at the source plugin's root, and every one that is given at [`Unit::root`].
impl Unit<'_> {
    fn placement(&self) -> &Placement {
        &self.target.placements[self.index]
    }

    /// The folder that `CLAUDE_PLUGIN_ROOT` stands for.
    pub fn plugin_root(&self) -> &str {
        &self.placement().root
    }

    /// For `explain`: why the plugin's root is not the folder that the host installs.
    pub fn reason_for_root(&self) -> Option<String> {
        let obstacle = self.placement().obstacle.as_ref()?;
        let effect = match self.target.layout.reserved.iter().find(|reserved| reserved.covers(obstacle)) {
            Some(reserved) => format!("{} ({})", reserved.note, reserved.evidence),
            None => "gives that path a meaning of its own".to_owned(),
        };
        Some(format!("its root is `{}`, because of `{obstacle}`: the host {effect}", self.plugin_root()))
    }

    pub fn in_root(&self, path: &str) -> String {
        join_path(self.plugin_root(), path)
    }

    /// Whether a file can lie at its own path under the plugin's root.
    pub fn has_room_for(&self, path: &str) -> bool {
        !self.plugin_root().is_empty() || !self.target.interprets(path)
    }

    pub fn has_copies(&self) -> bool {
        has_copies(self.target, self.plugin)
    }

    /// Where a file or folder of a skill lies beside that skill, unless some of it lies only under the root.
    pub fn beside_skill(&self, skill: Option<usize>, path: &str) -> Option<String> {
        let only_in_root = &self.placement().only_in_root;
        let is_whole = only_in_root.is_empty()
            || !self.plugin.resources_at(path).any(|resource| only_in_root.contains(&resource.path));
        if is_whole { self.target.beside_skill(self.index, skill, path) } else { None }
    }

    /// Where a resource lies under the plugin's root, unless that is the copy beside its skill.
    pub fn own_place_in_root(&self, resource: &Resource) -> Option<String> {
        let place = self.in_root(&resource.path);
        let is_served = self
            .beside_skill(resource.skill, &resource.path)
            .is_some_and(|beside| self.target.is_carried() || folded_path(&beside) == folded_path(&place));
        let has_room = resource.skill.is_none() || self.has_room_for(&resource.path);
        if !has_room || is_served || self.target.project.source_is_in_place {
            return None;
        }
        Some(place)
    }
}
