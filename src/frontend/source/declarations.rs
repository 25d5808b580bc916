//! Finds the files and manifest keys that declare hooks and MCP servers.

use std::sync::Arc;

use itertools::Itertools;

use super::ignore_rules::is_ignored;
use super::manifest::Manifest;
use super::plugin::{HOOKS_FILE, Origin, SERVERS_FILE};
use super::{Loader, carried, listing};
use crate::base::error::Result;
use crate::base::paths::{folder_of, join_path};
use crate::frontend::manifest::{Record, records_in};

use super::guard_slot;
use crate::ir::GuardSlot;
use crate::syntax::tree::{Entry, Node, Shape};

/// Why a setting is left out. Where the folder is read in place, each has a fate instead.
pub const ONLY_IN_PLACE: &str = "only Claude Code reads it";

/// The JSON that a plugin's hooks and servers are read from.
pub struct Declarations {
    pub hooks: Vec<Node>,
    pub servers: Vec<Node>,
    pub guard_slot: Option<GuardSlot>,
    /// A project's `settings.json`.
    pub settings: Option<Node>,
}

impl Loader<'_> {
    pub(super) fn hooks_and_servers(
        &mut self,
        folder: &str,
        manifest: &Manifest,
        origin: Origin,
    ) -> Result<Declarations> {
        if matches!(origin, Origin::ProjectFolder) {
            let path = join_path(folder, "settings.json");
            let settings = self.read_json(&path)?;
            let project = if folder.is_empty() { ".." } else { folder_of(folder) };
            let servers = self.read_unless_ignored(project, SERVERS_FILE)?;
            let guard_slot = Some(guard_slot::find(settings.as_ref(), &path));
            return Ok(Declarations { guard_slot, ..self.project_settings(settings.as_ref(), servers) });
        }
        let hooks = self.declarations(folder, HOOKS_FILE, manifest.get("hooks"))?;
        let hooks = listing::with_listed_hooks(hooks, manifest, self.findings);
        let servers = self.declarations(folder, SERVERS_FILE, manifest.get("mcpServers"))?;
        Ok(Declarations { hooks, servers, guard_slot: None, settings: None })
    }

    /// People ignore `.mcp.json` because it holds their tokens.
    fn read_unless_ignored(&mut self, folder: &str, path: &str) -> Result<Option<Node>> {
        let (root, shown) = (self.files.resolve(&self.base.join(folder)), join_path(folder, path));
        let file = root.join(path);
        if self.files.exists(&file)
            && !self.tracked.has_file(&file)
            && is_ignored(self.files, &file, &self.boundary, &root)
        {
            self.leave_out(shown, "git ignores it");
            return Ok(None);
        }
        self.read_json(&shown)
    }

    /// The hooks and servers that a project's settings leave switched on. Its other settings are named as left out.
    fn project_settings(&mut self, settings: Option<&Node>, mut servers: Option<Node>) -> Declarations {
        let get = |key| settings.and_then(|settings| settings.get(key));
        for entry in settings.iter().flat_map(|settings| settings.map().unwrap_or_default()) {
            if matches!(entry.key.value.as_str(), "permissions" | "env" | "sandbox") {
                self.leave_out(format!("`{}` in {}", entry.key.value, entry.key.span.path()), ONLY_IN_PLACE);
            }
        }
        let disabled = get("disabledMcpjsonServers").map_or(&[][..], Node::one_or_more);
        if let Some(Node { shape: Shape::Map(top), .. }) = &mut servers
            && let Some(Entry { node: Node { shape: Shape::Map(list), .. }, .. }) =
                Arc::make_mut(top).iter_mut().find(|it| it.key.value == "mcpServers")
        {
            let is_off = |server: &Entry| disabled.iter().any(|it| it.text().is_ok_and(|it| it == server.key.value));
            *list = list.iter().filter(|server| !is_off(server)).cloned().collect();
        }
        let are_hooks_off = get("disableAllHooks").is_some_and(|flag| flag.flag().unwrap_or(false));
        let mut hooks = if are_hooks_off { None } else { get("hooks").cloned() };
        hooks.iter_mut().for_each(guard_slot::remove);
        Declarations {
            hooks: Vec::from_iter(hooks),
            servers: Vec::from_iter(servers),
            guard_slot: None,
            settings: settings.cloned(),
        }
    }

    /// The default file, then what the manifest adds: more files, or the same content in place.
    fn declarations(&mut self, folder: &str, default: &str, custom: Option<&Node>) -> Result<Vec<Node>> {
        let (inline, named): (Vec<_>, Vec<_>) =
            custom.iter().flat_map(|it| it.one_or_more()).partition(|it| it.map().is_ok());
        let files = named.into_iter().filter(|node| !carried::is_bundle(node));
        let named = files.filter_map(|node| self.component_path(folder, node)).collect_vec();
        let mut nodes = Vec::new();
        for path in [default.to_owned()].into_iter().chain(named).unique() {
            let node = self.read_unless_ignored(folder, &path)?;
            nodes.extend(node.filter(|node| custom.is_none() || !self.is_built(folder, &path, node)));
        }
        Ok(nodes.into_iter().chain(inline.into_iter().cloned()).collect())
    }

    /// Whether a file has only what a build in project scope wrote there, from the plugin's other declarations.
    fn is_built(&self, folder: &str, path: &str, file: &Node) -> bool {
        let records = records_in(self.files, &self.base.join(folder));
        let built = records.iter().filter(|record| record.path == path).filter_map(Record::entry).collect_vec();
        let Ok(lists) = file.map() else { return false };
        for list in lists {
            let Ok(entries) = list.node.map() else { return false };
            for entry in entries {
                if !built.iter().any(|listed| listed.keys == [list.key.value.as_str(), entry.key.value.as_str()]) {
                    return false;
                }
            }
        }
        !built.is_empty()
    }
}
