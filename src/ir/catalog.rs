//! Finds the item that a reference means.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;

use super::{Item, Kind, Plugin, Reference, ToolRule};
use crate::base::paths::folders_above;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ItemId {
    pub plugin: usize,
    pub item: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution {
    Item(ItemId),
    /// An agent shares its name with a skill or command, and the text does not say which it means.
    Either {
        agent: ItemId,
        other: ItemId,
    },
    /// It points into a plugin of this run, or at no plugin, and there is no such item.
    Missing,
    /// Its prefix is no plugin of this run, so it is plain text.
    Foreign,
}

impl Resolution {
    /// The item that is written for it.
    pub fn item(self) -> Option<ItemId> {
        match self {
            Self::Item(id) | Self::Either { agent: id, .. } => Some(id),
            Self::Missing | Self::Foreign => None,
        }
    }
}

pub struct Catalog<'a> {
    pub plugins: &'a [Plugin],
    /// Stands for the plugin that the text is in.
    own_prefix: Option<&'a str>,
    plugin_by_name: HashMap<&'a str, usize>,
    /// For each plugin, the items that answer to each name.
    items_by_name: Vec<HashMap<&'a str, Vec<usize>>>,
    /// For each plugin.
    item_places: Vec<ItemPlaces<'a>>,
    /// Each MCP server that the source bundles or names, with the plugin that bundles it.
    servers: BTreeMap<&'a str, Option<&'a str>>,
}

impl<'a> Catalog<'a> {
    pub fn new(plugins: &'a [Plugin], own_prefix: Option<&'a str>) -> Self {
        let mut servers = BTreeMap::new();
        for item in plugins.iter().flat_map(|plugin| &plugin.items) {
            let named = item.grant.listed().iter().chain(&item.grant.denied).filter_map(ToolRule::mcp);
            servers.extend(named.filter_map(|tools| tools.server.as_deref()).map(|server| (server, None)));
        }
        let mut plugin_by_name = HashMap::new();
        for (index, plugin) in plugins.iter().enumerate() {
            plugin_by_name.insert(plugin.name.as_str(), index);
            for server in &plugin.servers {
                servers.insert(server.name.value.as_str(), Some(plugin.name.as_str()));
            }
        }
        let (items_by_name, item_places) =
            plugins.iter().map(|plugin| (by_name(plugin), ItemPlaces::of(plugin))).unzip();
        Self { plugins, own_prefix, plugin_by_name, items_by_name, item_places, servers }
    }

    pub fn places_in(&self, plugin: usize) -> &ItemPlaces<'a> {
        &self.item_places[plugin]
    }

    /// Each with the plugin that bundles it.
    pub fn servers_starting_with(&self, start: &str) -> impl Iterator<Item = (&'a str, Option<&'a str>)> {
        let from_start = self.servers.range::<str, _>((Bound::Included(start), Bound::Unbounded));
        from_start.map(|(name, plugin)| (*name, *plugin)).take_while(move |(name, _)| name.starts_with(start))
    }

    pub fn plugin(&self, id: ItemId) -> &'a Plugin {
        &self.plugins[id.plugin]
    }

    pub fn item(&self, id: ItemId) -> &'a Item {
        &self.plugin(id).items[id.item]
    }

    pub fn items(&self) -> impl Iterator<Item = (ItemId, &'a Item)> + use<'a> {
        self.plugins.iter().enumerate().flat_map(|(plugin, found)| {
            found.items.iter().enumerate().map(move |(item, found)| (ItemId { plugin, item }, found))
        })
    }

    /// The items of a plugin that answer to a name.
    pub fn named(&self, plugin: usize, name: &str) -> impl Iterator<Item = ItemId> {
        let items = self.items_by_name.get(plugin).and_then(|names| names.get(name));
        items.into_iter().flatten().map(move |&item| ItemId { plugin, item })
    }

    /// The plugin that a reference in the plugin `from` points into.
    pub fn plugin_of(&self, from: usize, reference: &Reference) -> Option<usize> {
        match reference.prefix.as_deref() {
            None => Some(from),
            Some(prefix) if Some(prefix) == self.own_prefix => Some(from),
            Some(prefix) => self.plugin_by_name.get(prefix).copied(),
        }
    }

    pub fn resolve(&self, from: usize, reference: &Reference) -> Resolution {
        let Some(plugin) = self.plugin_of(from, reference) else { return Resolution::Foreign };
        let is_agent = |id: &ItemId| self.item(*id).kind == Kind::Agent;
        let agent = self.named(plugin, &reference.name).find(is_agent);
        let other =
            if reference.dispatched { None } else { self.named(plugin, &reference.name).find(|id| !is_agent(id)) };
        match (agent, other) {
            (None, None) => Resolution::Missing,
            (Some(id), None) | (None, Some(id)) => Resolution::Item(id),
            (Some(agent), Some(other)) => match reference.kind {
                None => Resolution::Either { agent, other },
                Some(Kind::Agent) => Resolution::Item(agent),
                Some(_) => Resolution::Item(other),
            },
        }
    }
}

/// The positions of one plugin's items, by paths from its root.
#[derive(Default)]
pub struct ItemPlaces<'a> {
    pub by_file: HashMap<&'a str, usize>,
    /// By a skill's own folder, which is empty for a skill at the root.
    pub skills: HashMap<&'a str, usize>,
    /// The first item anywhere in each folder.
    pub first_below: HashMap<&'a str, usize>,
}

impl<'a> ItemPlaces<'a> {
    fn of(plugin: &'a Plugin) -> Self {
        let mut places = Self::default();
        // Of several in one place the first counts.
        for (index, item) in plugin.items.iter().enumerate().rev() {
            places.by_file.insert(&item.path, index);
            places.skills.extend(item.files_folder().map(|folder| (folder, index)));
            places.first_below.extend(folders_above(&item.path).chain([""]).map(|folder| (folder, index)));
        }
        places
    }
}

/// An item answers to its `name` and, after all that do so, to the name that its file gives it.
fn by_name(plugin: &Plugin) -> HashMap<&str, Vec<usize>> {
    let mut items = HashMap::<_, Vec<_>>::new();
    for (index, item) in plugin.items.iter().enumerate() {
        items.entry(item.name.as_str()).or_default().push(index);
    }
    for (index, item) in plugin.items.iter().enumerate().filter(|(_, item)| item.stem != item.name) {
        items.entry(item.stem.as_str()).or_default().push(index);
    }
    items
}
