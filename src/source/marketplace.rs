//! `.claude-plugin/marketplace.json`, which makes a repository a set of plugins.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::definition::name_fault;
use super::plugin::Origin;
use super::tree::{Entry, Node};
use super::{Loader, manifest, vocabulary};
use crate::error::Result;
use crate::ir::{Kind, Marketplace, MarketplaceEntry, Source, Tool, Value};
use crate::report::{Finding, Rule, Sink};
use crate::words::{choose_from, join_path};

pub const PATH: &str = ".claude-plugin/marketplace.json";

const KEYS: [&str; 9] = [
    "$schema",
    "name",
    "owner",
    "description",
    "version",
    "metadata",
    "renames",
    "allowCrossMarketplaceDependenciesOn",
    "plugins",
];
/// The keys of an entry that are no key of a plugin's manifest.
const ENTRY_KEYS: [&str; 4] = ["source", "category", "tags", "strict"];

impl Loader<'_> {
    pub(super) fn marketplace(&mut self, folder: &str) -> Result<Source> {
        let mut source = Source::default();
        let Some(root) = self.read_json(&join_path(folder, PATH))? else { return Ok(source) };
        let Some(entries) = self.findings.ok(root.map()) else { return Ok(source) };
        for Entry { key, .. } in
            entries.iter().filter(|entry| !self.is_known(&entry.key.value, &KEYS)).collect::<Vec<_>>()
        {
            let finding =
                Finding::new(Rule::UnknownField, &key.span, format!("unknown marketplace field `{}`", key.value));
            self.findings.push(finding.help(choose_from(&key.value, KEYS)));
        }
        let is_name = |node: &Node| node.text().is_ok_and(|name| name_fault(name).is_none());
        self.findings.ok(required(&root, "name").and_then(|node| {
            if is_name(node) { Ok(()) } else { Err(node.expected("a name of letters, digits and hyphens")) }
        }));
        let owner = required(&root, "owner").and_then(|owner| required(owner, "name"));
        self.findings
            .ok(owner.and_then(|name| name.text().ok().filter(|it| !it.is_empty()).ok_or(name.expected("a name"))));
        let plugin_root = root.get("metadata").and_then(|metadata| metadata.get("pluginRoot"));
        let plugin_root = plugin_root.and_then(|node| self.custom_path(folder, node));
        let mut fields = to_map(entries.iter().filter(|entry| KEYS.contains(&entry.key.value.as_str())));
        fields.shift_remove("plugins");
        // Every output entry says where its plugin lies.
        fields.get_mut("metadata").and_then(|it| it.as_object_mut()).map(|it| it.shift_remove("pluginRoot"));
        let mut marketplace = Marketplace { fields, entries: Vec::new() };
        for node in self.findings.ok(required(&root, "plugins").and_then(Node::list)).unwrap_or_default() {
            marketplace.entries.extend(self.entry(node, folder, plugin_root.as_deref(), &mut source)?);
        }
        link_servers(&mut source);
        // Where plugins share a folder, what one leaves out is often another's.
        let used: HashSet<_> = source.paths().collect();
        self.left_out = std::mem::take(&mut self.left_out)
            .into_iter()
            .filter(|it| !used.contains(&it.path))
            .unique_by(|it| it.path.clone())
            .collect();
        source.marketplace = Some(marketplace);
        Ok(source)
    }

    fn entry(
        &mut self,
        node: &Node,
        folder: &str,
        plugin_root: Option<&str>,
        source: &mut Source,
    ) -> Result<Option<MarketplaceEntry>> {
        let parts = node.map().and_then(|entries| Ok((entries, required(node, "name")?, required(node, "source")?)));
        let Some((entries, name, place)) = self.findings.ok(parts) else { return Ok(None) };
        self.findings.ok(name.text());
        let span = name.span.clone();
        // A remote entry is carried as it is, and never fetched.
        if place.map().is_ok() {
            let keys = vocabulary::keys(Kind::Plugin)
                .map(|(key, _)| key)
                .chain(ENTRY_KEYS)
                .chain(manifest::PLACE_KEYS)
                .collect_vec();
            self.findings.extend(super::hooks::unknown_keys(entries, &keys, "a marketplace entry"));
            return Ok(Some(MarketplaceEntry { fields: to_map(entries), plugin: None, span }));
        }
        let is_bare = place.text().is_ok_and(|path| !path.starts_with("./"));
        let start = join_path(folder, plugin_root.filter(|_| is_bare).unwrap_or_default());
        let Some(path) = self.custom_path(&start, place) else { return Ok(None) };
        let plugin_folder = join_path(&start, &path);
        if !self.stays_inside(&self.base.join(&plugin_folder), &plugin_folder) {
            return Ok(None);
        }
        if !self.base.join(&plugin_folder).is_dir() {
            self.findings.push(place.expected("the path of a folder"));
            return Ok(None);
        }
        let for_manifest: Vec<_> =
            entries.iter().filter(|it| !ENTRY_KEYS.contains(&it.key.value.as_str())).cloned().collect();
        source.plugins.push(self.plugin(&plugin_folder, Origin::Plugin(Some(&for_manifest)))?);
        // Components move into the manifest. An entry that has them beside a manifest does not load.
        let describes = |key: &str| {
            let field = vocabulary::field(Kind::Plugin, key).filter(|_| !manifest::PLACE_KEYS.contains(&key));
            field.map_or(ENTRY_KEYS.contains(&key) && key != "strict", |field| field.only_describes(Kind::Plugin))
        };
        let fields = to_map(entries.iter().filter(|entry| describes(&entry.key.value)));
        Ok(Some(MarketplaceEntry { fields, plugin: Some(source.plugins.len() - 1), span }))
    }

    fn is_known(&self, key: &str, keys: &[&str]) -> bool {
        keys.contains(&key) || self.config.own_fields.iter().any(|own| own.value == key)
    }
}

/// `mcp__plugin_<plugin>_<server>__…` may name a server that another plugin of the set bundles.
fn link_servers(source: &mut Source) {
    let servers = source
        .plugins
        .iter()
        .flat_map(|plugin| plugin.servers.iter().map(|it| (plugin.name.clone(), it.name.value.clone())));
    let servers: HashMap<_, _> = servers
        .map(|(plugin, server)| (format!("plugin_{plugin}_{server}").replace('.', "_"), (plugin, server)))
        .collect();
    for item in source.plugins.iter_mut().flat_map(|plugin| &mut plugin.items) {
        let in_fields = item.fields.iter_mut().filter_map(|authored| match &mut authored.value {
            Value::Tools(rules) => Some(rules),
            _ => None,
        });
        for rule in in_fields.chain(&mut item.grant.allowed).chain([&mut item.grant.denied]).flatten() {
            if let Tool::Mcp(tools) = &mut rule.tool
                && let Some((plugin, server)) = tools.server.as_ref().and_then(|name| servers.get(name))
            {
                (tools.plugin, tools.server) = (Some(plugin.clone()), Some(server.clone()));
            }
        }
    }
}

fn required<'a>(node: &'a Node, key: &str) -> Result<&'a Node, Finding> {
    node.get(key).ok_or_else(|| {
        Finding::new(Rule::InvalidValue, &node.span.first_line(), format!("the key `{key}` is missing"))
            .help("add it; no host loads the marketplace without it")
    })
}

fn to_map<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> serde_json::Map<String, serde_json::Value> {
    entries.into_iter().map(|entry| (entry.key.value.clone(), entry.node.to_json())).collect()
}
