//! Relative paths to the plugin's files, rewritten where the text or the file has moved.

use itertools::Itertools;

use super::{Rendering, Site};
use crate::base::paths::{folder_of, folders_above, relative, resolve_path, within};
use crate::diagnostics::{Finding, Rule};
use crate::ir::{ItemId, Kind, Mark, Variable};

/// One copy of a text that is no definition.
#[derive(Clone)]
pub struct Lodging<'a> {
    /// In the source, from the plugin's root.
    pub path: &'a str,
    /// In the output, from the unit's root.
    pub place: String,
    /// It is the copy under the plugin's root, and not the one beside a skill.
    pub is_in_root: bool,
}

impl Site<'_> {
    pub fn is_in_root(&self) -> bool {
        self.lodging.as_ref().is_some_and(|lodging| lodging.is_in_root)
    }

    /// Where a file or folder of the source plugin lies, from the unit's root. `None` when it does not ship.
    pub(super) fn shipped(&self, path: &str) -> Option<String> {
        let (unit, target, items) = (self.unit, self.unit.target, &self.unit.plugin.items);
        let is_at_own_path = |item: usize| {
            let has_own_place = || unit.lies_at_own_path(item) || unit.has_copy_of(item);
            !target.layout.has_place_for(items[item].kind) || (self.is_in_root() && has_own_place())
        };
        let places = target.catalog.places_in(unit.index);
        if let Some(&item) = places.by_file.get(path) {
            let loaded = &target.names.of(ItemId { plugin: unit.index, item }).path;
            return Some(if is_at_own_path(item) { unit.in_root(path) } else { loaded.clone() });
        }
        let holders = folders_above(path).chain([path]).filter(|folder| !folder.is_empty());
        let mut skill = holders.filter_map(|folder| places.skills.get(folder)).min().copied();
        // Only a skill at the root itself names the plugin's files as its own.
        if self.lodging.is_some() || self.item.is_some_and(|(item, _)| item.is_root_skill()) {
            skill = skill.or(places.skills.get("").copied());
        }
        let has_files = self.has_resource(path);
        if has_files && (self.is_in_root() || (skill.is_none() && path != "skills")) {
            return Some(unit.in_root(path));
        }
        if has_files || skill.is_some_and(|skill| items[skill].files_folder() == Some(path)) {
            // `skills` is the host's own folder of them.
            return Some(match (skill, unit.beside_skill(skill, path)) {
                (None, _) => target.layout.skills.clone(),
                (Some(_), beside) => beside.unwrap_or_else(|| unit.in_root(path)),
            });
        }
        if unit.plugin.inventory.settings.iter().any(|file| file.path == path || within(&file.path, path).is_some()) {
            return Some(unit.in_root(path));
        }
        let item = *places.first_below.get(path)?;
        if is_at_own_path(item) {
            return Some(unit.in_root(path));
        }
        target.layout.folder(items[item].kind).map(str::to_owned)
    }

    /// A path in prose is read up to its first space.
    fn has_resource(&self, path: &str) -> bool {
        let resources = &self.unit.plugin.resources;
        let first = resources.partition_point(|resource| resource.path.as_str() < path);
        let mut rests = resources[first..].iter().map_while(|resource| resource.path.strip_prefix(path));
        rests.any(|rest| rest.is_empty() || rest.starts_with(['/', ' ']))
    }

    /// Where a folder that the text's paths start in lies in the output.
    fn start_of_paths(&self, from: &str) -> Option<String> {
        if let Some(lodging) = &self.lodging {
            return resolve_path(folder_of(&lodging.place), &relative(folder_of(lodging.path), from));
        }
        let (_, name) = self.item?;
        Some(self.own_folder().unwrap_or_else(|| folder_of(&name.path).to_owned()))
    }

    /// Copies of a skill that have to be the same bytes may lie at different depths.
    fn has_one_depth(&self) -> bool {
        self.readers.iter().map(|reader| reader.host.layout(reader.scope).skills.matches('/').count()).all_equal()
    }
}

impl Rendering<'_> {
    /// `target` and `from` are given from the source plugin's root.
    pub(super) fn path(&mut self, mark: &Mark, target: &str, from: &str, is_link: bool) -> Option<String> {
        let site = self.site;
        let (place, start) = (site.shipped(target)?, site.start_of_paths(from)?);
        let is_among_skills = within(&place, &site.unit.target.layout.skills).is_some();
        if site.unit.target.is_carried() && !is_among_skills && !site.is_in_root() {
            let message = format!("the path to `{target}` would lead nowhere");
            let finding = Finding::new(Rule::UnsupportedText, &self.text.span(&mark.range), message);
            self.refuse_everywhere(finding.help("move the file into a skill"), &site.readers);
        }
        let way = relative(&start, &place);
        if way == relative(from, target) || site.unit.target.is_source {
            return None;
        }
        // A link starts at its file. The model does better with a path that it can use as it stands.
        // No relative way is known from a host's folder outside the home folder back into it.
        let comes_home = start.starts_with("../") && !place.starts_with("../");
        let stays_relative = (is_link && site.has_one_depth() && !comes_home) || is_among_skills || site.is_in_root();
        let root = if site.kind == Kind::Skill { Variable::SkillFolder } else { Variable::PluginRoot };
        let rooted = if stays_relative { None } else { self.spell_way(mark, &place, root, None) };
        let way = rooted.unwrap_or(way);
        Some(if is_link { way.replace(' ', "%20") } else { way })
    }
}
