//! `.claude-plugin/marketplace.json`, which makes a repository a set of plugins.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use itertools::Itertools;

use super::definition::name_fault;
use super::plugin::Origin;
use super::schema::marketplace::{ENTRY_KEYS, KEYS};
use super::schema::{self, JsonForm};
use super::{Loader, manifest};
use crate::base::error::Result;
use crate::base::files::{FileKind, FileSystem};
use crate::base::paths::join_path;
use crate::base::span::Span;
use crate::base::words::choose_from;
use crate::diagnostics::{Cause, Finding, Rule, Sink};
use crate::ir::mcp::plain_name;
use crate::ir::{Field, Kind, Marketplace, MarketplaceEntry, Plugin, Source, Tool, Value, vocabulary};
use crate::syntax::tree::{Entry, Node};

type JsonFields = serde_json::Map<String, serde_json::Value>;

pub const PATH: &str = ".claude-plugin/marketplace.json";
/// Where the author's marketplace lies when an installable repository has a generated one in its place.
pub const MOVED_PATH: &str = ".claude-plugin/marketplace.source.json";

/// What an entry with `"strict": false` cannot have beside the plugin's own manifest.
const COMPONENT_KEYS: [&str; 6] = ["commands", "agents", "skills", "hooks", "outputStyles", "themes"];

/// An entry with its plugin, unless that is remote.
struct LoadedEntry {
    fields: JsonFields,
    plugin: Option<Plugin>,
    span: Span,
}

impl Loader<'_> {
    /// Its path from `root`, if the source has a marketplace of its own.
    pub(super) fn authored_marketplace(&self, root: &Path) -> Option<&'static str> {
        if self.files.has_entry(&root.join(MOVED_PATH)) {
            return Some(MOVED_PATH);
        }
        (self.files.has_entry(&root.join(PATH)) && !self.is_generated(root)).then_some(PATH)
    }

    /// Whether the marketplace lists nothing but builds. It goes by the text, which a merge conflict leaves readable.
    fn is_generated(&self, root: &Path) -> bool {
        let path = root.join(PATH);
        if !matches!(self.files.kind(&path), Ok(FileKind::File)) {
            return false;
        }
        let text = self.files.read_utf8(&path).ok().flatten().unwrap_or_default();
        let is_build = |rest: &str| {
            let place = rest.trim_start().strip_prefix('"').and_then(|rest| rest.split('"').next());
            place.is_some_and(|place| self.outputs.contains(&root.join(place)))
        };
        let mut sources = text.split("\"source\":").skip(1).peekable();
        if sources.peek().is_none() {
            return self.config.installable.is_some() && text.contains("\"plugins\": []");
        }
        sources.all(is_build)
    }

    pub(super) fn marketplace(&mut self, folder: &str, path: &str) -> Result<Source> {
        let mut source = Source::default();
        let Some(root) = self.read_json(&join_path(folder, path))? else { return Ok(source) };
        let Some(entries) = self.findings.ok(root.map()) else { return Ok(source) };
        self.check_catalogue(&root, entries);
        let plugin_root = root.get("metadata").and_then(|metadata| metadata.get("pluginRoot"));
        let plugin_root = plugin_root.and_then(|node| self.custom_path(folder, node));
        let mut fields = to_map(entries.iter().filter(|entry| form_of(&KEYS, entry).is_some()));
        fields.shift_remove("plugins");
        // Every output entry says where its plugin lies.
        if let Some(serde_json::Value::Object(metadata)) = fields.get_mut("metadata") {
            metadata.shift_remove("pluginRoot");
        }
        let span = root.get("name").map_or_else(|| root.span.first_line(), |name| name.span.clone());
        let mut marketplace = Marketplace { fields, span, entries: Vec::new() };
        let nodes = root.get("plugins").and_then(|plugins| plugins.list().ok()).unwrap_or_default();
        let loaded = self.side_by_side(nodes, |loader, node| loader.entry(node, folder, plugin_root.as_deref()))?;
        for LoadedEntry { fields, plugin, span } in loaded.into_iter().flatten() {
            let position = plugin.is_some().then_some(source.plugins.len());
            source.plugins.extend(plugin);
            marketplace.entries.push(MarketplaceEntry { fields, plugin: position, span });
        }
        self.check_own_plugin_is_local(folder, &marketplace)?;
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

    /// A marketplace may list the plugin beside it by their repository's address, which leads to the source.
    fn check_own_plugin_is_local(&mut self, folder: &str, marketplace: &Marketplace) -> Result<()> {
        let remote = marketplace.entries.iter().filter(|entry| entry.plugin.is_none()).collect_vec();
        let path = join_path(folder, manifest::PATH);
        if remote.is_empty() || !self.files.is_file(&self.base.join(&path)) {
            return Ok(());
        }
        let Some(manifest) = self.read_json(&path)? else { return Ok(()) };
        let name = manifest.get("name").map(Node::to_json);
        if let Some(entry) = remote.iter().find(|entry| entry.fields.get("name") == name.as_ref()) {
            let message = "this entry has a remote source, so the plugin beside the marketplace would not be built";
            let finding = Finding::new(Rule::InvalidValue, &entry.span, message);
            self.findings.push(finding.help("write `\"source\": \"./\"`"));
        }
        Ok(())
    }

    fn check_catalogue(&mut self, root: &Node, entries: &[Entry]) {
        for entry in entries {
            let key = &entry.key;
            if let Some(form) = form_of(&KEYS, entry) {
                form.check(&key.value, &entry.node, self.findings);
            } else if !self.is_inert(&key.value) {
                let message = format!("unknown marketplace field `{}`", key.value);
                let help = choose_from(&key.value, KEYS.iter().map(|(key, _)| *key));
                let finding = Finding::new(Rule::UnknownField, &key.span, message).help(help);
                self.findings.push(finding.because(Cause::UnknownKey(key.value.clone())));
            }
        }
        for key in ["name", "owner", "plugins"] {
            self.findings.ok(required(root, key));
        }
        if let Some(name) = root.get("name")
            && name.text().is_ok_and(|name| !name.is_empty() && name_fault(name).is_some())
        {
            self.findings.push(name.expected("a name of letters, digits and hyphens"));
        }
        schema::marketplace::check_renames(root, self.findings);
        let mut seen = HashSet::new();
        let plugins = root.get("plugins").map_or(&[][..], Node::one_or_more);
        for name in plugins.iter().filter_map(|entry| entry.get("name")?.spanned_text().ok()) {
            if !seen.insert(name.value.clone()) {
                let message = format!("two entries are named `{}`", name.value);
                self.findings.push(Finding::new(Rule::NameCollision, &name.span, message));
            }
        }
    }

    fn entry(&mut self, node: &Node, folder: &str, plugin_root: Option<&str>) -> Result<Option<LoadedEntry>> {
        let parts = node.map().and_then(|entries| Ok((entries, required(node, "name")?, required(node, "source")?)));
        let Some((entries, name, place)) = self.findings.ok(parts) else { return Ok(None) };
        let span = name.span.clone();
        let is_remote = place.map().is_ok();
        let mut fields = self.entry_fields(entries, is_remote);
        // A remote entry is carried as it is, and never fetched.
        if is_remote {
            schema::marketplace::check_remote(place, self.findings);
            return Ok(Some(LoadedEntry { fields, plugin: None, span }));
        }
        let is_bare = place.text().is_ok_and(|path| !path.starts_with("./"));
        let start = match plugin_root {
            Some(root) if is_bare => join_path(folder, root),
            _ => folder.to_owned(),
        };
        let path = match plugin_root {
            Some(_) => self.custom_path(&start, place),
            None => self.component_path(&start, place),
        };
        let Some(path) = path else { return Ok(None) };
        let plugin_folder = join_path(&start, &path);
        if !self.stays_inside(&self.base.join(&plugin_folder), &plugin_folder) {
            return Ok(None);
        }
        if !self.files.is_folder(&self.base.join(&plugin_folder)) {
            self.findings.push(place.expected("the path of a folder"));
            return Ok(None);
        }
        if is_empty(self.files, &self.base.join(&plugin_folder)) && !has_components(entries) {
            let message = format!("the plugin's folder `{plugin_folder}` is empty");
            let help = "if it is a submodule, run `git submodule update --init`; in CI, check out with submodules";
            self.findings.push(Finding::new(Rule::InvalidValue, &place.span, message).help(help));
            return Ok(None);
        }
        self.check_strict(node, &plugin_folder);
        let for_manifest: Vec<_> = entries.iter().filter(|it| form_of(&ENTRY_KEYS, it).is_none()).cloned().collect();
        let plugin = self.plugin(&plugin_folder, Origin::Plugin(Some(&for_manifest)))?;
        // Hosts differ in which of the two they go by, so an entry that lags behind would hold an update back.
        if let (Some(listed), Some(own)) = (fields.get_mut("version"), plugin.field(Field::Version)) {
            *listed = own.value.to_json();
        }
        Ok(Some(LoadedEntry { fields, plugin: Some(plugin), span }))
    }

    /// Checks an entry's values, and gives those that the built entry has. A local plugin's components move into its
    /// manifest, where they hold however the plugin is installed.
    fn entry_fields(&mut self, entries: &[Entry], is_remote: bool) -> JsonFields {
        let mut fields = JsonFields::new();
        for entry in entries {
            let key = entry.key.value.as_str();
            let field = vocabulary::field(Kind::Plugin, key);
            if let Some(form) = form_of(&ENTRY_KEYS, entry) {
                form.check(key, &entry.node, self.findings);
                if is_remote || key != "strict" {
                    fields.insert(key.to_owned(), entry.node.to_json());
                }
            } else if let Some(field) = field {
                if is_remote || (field.only_describes(Kind::Plugin) && !matches!(field, Field::Themes | Field::Types)) {
                    fields.insert(key.to_owned(), schema::manifest::value(field, entry, self.findings).to_json());
                }
            } else if is_remote && manifest::PLACE_KEYS.contains(&key) {
                fields.insert(key.to_owned(), entry.node.to_json());
            } else if is_remote && !self.is_inert(key) {
                let mut known = manifest::PLACE_KEYS.to_vec();
                known.extend(vocabulary::keys(Kind::Plugin).map(|(key, _)| key));
                known.extend(ENTRY_KEYS.iter().map(|(key, _)| *key));
                let entry = std::slice::from_ref(entry);
                self.findings.extend(super::hooks::unknown_keys(entry, &known, "a marketplace entry"));
            }
        }
        fields
    }

    fn check_strict(&mut self, entry: &Node, folder: &str) {
        let Some(strict) = entry.get("strict") else { return };
        let has_manifest = self.files.exists(&self.base.join(folder).join(manifest::PATH));
        if matches!(strict.flag(), Ok(false))
            && has_manifest
            && COMPONENT_KEYS.iter().any(|key| entry.get(key).is_some())
        {
            let fault =
                "with `strict` off, Claude Code loads no plugin that has a manifest and components in its entry";
            self.findings.push(schema::mended(&strict.span, fault, "remove `strict`"));
        }
    }

    /// Whether a key is for people or for the author's own tooling.
    fn is_inert(&self, key: &str) -> bool {
        schema::is_note(key) || self.config.own_fields.iter().any(|own| own.value == key)
    }
}

fn form_of<'a>(keys: &'a [(&str, JsonForm)], entry: &Entry) -> Option<&'a JsonForm> {
    keys.iter().find(|(key, _)| *key == entry.key.value).map(|(_, form)| form)
}

/// As a submodule is that was never checked out.
fn is_empty(files: &dyn FileSystem, folder: &Path) -> bool {
    files.list(folder).is_ok_and(|entries| entries.iter().all(|entry| entry.name == ".git"))
}

/// Whether the entry alone makes a plugin, as one with `lspServers` does.
fn has_components(entries: &[Entry]) -> bool {
    entries.iter().any(|entry| matches!(entry.key.value.as_str(), "lspServers" | "mcpServers" | "hooks"))
}

/// `mcp__plugin_<plugin>_<server>__…` may name a server that another plugin of the set bundles.
fn link_servers(source: &mut Source) {
    let mut servers = HashMap::new();
    for plugin in &source.plugins {
        for server in &plugin.servers {
            let (plugin, server) = (plugin.name.clone(), server.name.value.clone());
            servers.insert(plain_name(&format!("plugin_{plugin}_{server}")), (plugin, server));
        }
    }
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

fn to_map<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> JsonFields {
    entries.into_iter().map(|entry| (entry.key.value.clone(), entry.node.to_json())).collect()
}
