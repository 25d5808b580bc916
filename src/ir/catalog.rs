//! Finds the item that a reference means.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::{Item, Kind, Plugin, Reference, Tool};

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
    /// Each MCP server that the source bundles or names, with the plugin that bundles it.
    servers: BTreeMap<&'a str, Option<&'a str>>,
}

impl<'a> Catalog<'a> {
    pub fn new(plugins: &'a [Plugin], own_prefix: Option<&'a str>) -> Self {
        let index = |plugin: &'a Plugin| {
            let by_name = plugin.items.iter().enumerate().map(|(index, item)| (item.name.as_str(), index));
            let renamed = plugin.items.iter().enumerate().filter(|(_, item)| item.stem != item.name);
            by_name.chain(renamed.map(|(index, item)| (item.stem.as_str(), index))).into_group_map()
        };
        let items = plugins.iter().flat_map(|plugin| &plugin.items);
        let rules = items.flat_map(|item| item.grant.listed().iter().chain(&item.grant.denied));
        let named = rules.filter_map(|rule| match &rule.tool {
            Tool::Mcp(tools) => Some((tools.server.as_deref()?, None)),
            _ => None,
        });
        let bundled = plugins.iter().flat_map(|plugin| {
            plugin.servers.iter().map(|server| (server.name.value.as_str(), Some(plugin.name.as_str())))
        });
        Self {
            servers: named.chain(bundled).collect(),
            plugins,
            own_prefix,
            plugin_by_name: plugins.iter().enumerate().map(|(index, plugin)| (plugin.name.as_str(), index)).collect(),
            items_by_name: plugins.iter().map(index).collect(),
        }
    }

    pub fn servers_starting_with(&self, start: &'a str) -> impl Iterator<Item = (&'a str, Option<&'a str>)> {
        self.servers.range(start..).map(|(name, plugin)| (*name, *plugin)).take_while(move |it| it.0.starts_with(start))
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
        let find =
            |agent: bool| self.named(plugin, &reference.name).find(|&id| (self.item(id).kind == Kind::Agent) == agent);
        match (find(true), find(false).filter(|_| !reference.dispatched), reference.kind) {
            (Some(agent), Some(other), None) => Resolution::Either { agent, other },
            (Some(id), Some(_), Some(Kind::Agent)) | (_, Some(id), _) | (Some(id), None, _) => Resolution::Item(id),
            (None, None, _) => Resolution::Missing,
        }
    }
}
