//! One plugin folder to the IR.

use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;

use super::Loader;
use super::components::{DEFAULT_FOLDERS, OTHER_MANIFESTS, Role};
use super::definition::{self, Place};
use super::fields::{self, Context};
use super::manifest;
use super::tree::Entry;
use super::vocabulary::COMPONENT_PATHS;
use super::walk::Found;
use crate::error::{IoContext, Result};
use crate::ir::{Kind, Plugin};
use crate::report::{Finding, Rule};
use crate::words::join_path;

pub const HOOKS_FILE: &str = "hooks/hooks.json";
pub const SERVERS_FILE: &str = ".mcp.json";
const MAX_DEFINITIONS: usize = 100_000;

#[derive(Clone, Copy)]
pub enum Origin<'a> {
    /// With the keys that its marketplace entry adds to its manifest, if it is listed in one.
    Plugin(Option<&'a [Entry]>),
    /// A project's `.claude/` folder.
    ProjectFolder,
}

/// A link counts without being followed, since it may lead out of the repository.
pub fn has_markdown(folder: &Path) -> bool {
    let mut files = walkdir::WalkDir::new(folder).max_depth(3).follow_root_links(false).into_iter().flatten();
    files.any(|file| {
        (file.path_is_symlink() && file.path().is_dir())
            || file.file_name().to_str().is_some_and(super::components::is_markdown_definition)
    })
}

/// A `commands/` or `agents/` folder of program code does not make a project a plugin.
pub fn is_plugin(root: &Path) -> bool {
    let has_own_folder = root.join(super::PROJECT_FOLDER).is_dir();
    [manifest::PATH, HOOKS_FILE, "SKILL.md"].iter().any(|file| root.join(file).exists())
        || DEFAULT_FOLDERS.iter().any(|(_, folder)| {
            if has_own_folder { has_markdown(&root.join(folder)) } else { root.join(folder).exists() }
        })
        || (root.join(SERVERS_FILE).exists() && !has_own_folder)
}

impl Loader<'_> {
    pub(super) fn plugin(&mut self, folder: &str, origin: Origin) -> Result<Plugin> {
        let root = dunce::canonicalize(self.base.join(folder)).cannot("open", &self.base.join(folder))?;
        let (from_entry, named_after) = match origin {
            Origin::Plugin(entry) => (entry, &*root),
            Origin::ProjectFolder => (None, root.parent().unwrap_or(&root)),
        };
        let read_before = self.settings_files.len();
        let manifest = self.manifest(folder, from_entry.unwrap_or_default())?;
        let (hooks, servers) = self.hooks_and_servers(folder, &manifest, origin)?;
        let bundled = super::mcp::parse(&servers, self.findings);
        let server_names = bundled.iter().map(|server| server.name.value.clone()).collect_vec();
        let name = self.plugin_name(&manifest, named_after);
        let context = Context { config: self.config, plugin: &name, servers: &server_names };
        let described =
            manifest.entries.iter().filter(|entry| !manifest::PLACE_KEYS.contains(&entry.key.value.as_str()));
        let (fields, skipped) = fields::parse(Kind::Plugin, described, &context, self.findings);
        let mut plugin = Plugin {
            name: name.clone(),
            folder: folder.to_owned(),
            span: manifest.span.clone(),
            fields,
            skipped,
            items: self.mapped_commands(folder, &manifest, &context)?,
            hooks: hooks.iter().flat_map(|node| super::hooks::parse(node, self.findings)).collect(),
            servers: bundled,
            workflows: Vec::new(),
            resources: Vec::new(),
        };

        let is_repository = super::links::is_repository(&root);
        let is_shared = from_entry.is_some() && folder == self.config.source;
        let places = self.places(folder, &manifest, origin);
        self.near_misses(folder, &places.paths().collect_vec());
        let mut components = places.paths().chain(["hooks", "agents", "skills", "commands", "SKILL.md"]).collect_vec();
        components.extend(COMPONENT_PATHS.iter().map(|(path, _)| *path));
        let mut names = self.names_in(folder)?;
        names.retain(|name| name != crate::config::FILE_NAME);
        for archive in names.extract_if(.., |file| crate::package::is_archive(file)).collect_vec() {
            self.leave_out(join_path(folder, &archive), "`arcus package` made it");
        }
        let is_component = |name: &String| components.iter().any(|path| path.split('/').next() == Some(name));
        let (names, others): (Vec<_>, Vec<_>) =
            names.into_iter().partition(|name| !(is_repository || is_shared) || is_component(name));
        let hidden = components.iter().copied().filter(|path| path.starts_with('.') || path.contains("/."));
        let mut files = Vec::new();
        for start in names.iter().map(String::as_str).chain(hidden).unique() {
            files.extend(self.walk(folder, start)?);
        }
        let settings = hooks.iter().chain(&servers).map(|node| node.span.clone());
        let settings = settings.chain(manifest.entries.iter().map(|entry| entry.node.span.clone())).collect_vec();
        // Also those that did not parse.
        let settings_files = self.settings_files[read_before..].to_vec();
        let is_settings = |file: &Found| match origin {
            Origin::ProjectFolder => file.path.starts_with("settings.") && file.path.ends_with("json"),
            Origin::Plugin(_) => settings_files.contains(&join_path(folder, &file.path)),
        };
        files.retain(|file| !is_settings(file));

        let roles = places.roles(&files);
        let (mut definitions, mut resources) = (Vec::new(), Vec::new());
        for (file, role) in files.into_iter().zip(roles) {
            match role {
                Role::Definition(place) => definitions.push((file, place)),
                Role::Resource => resources.push(file),
                other => self.set_aside(&other, plugin.shown_path(&file.path)),
            }
        }
        self.add_items(&mut plugin, &definitions, &context)?;
        self.add_resources(&mut plugin, resources)?;
        let mut wanted = Vec::new();
        for name in others {
            wanted.extend(self.wanted_at_root(&plugin, &name, &settings)?);
        }
        wanted.retain(|file| !is_settings(file) && !OTHER_MANIFESTS.contains(&file.path.as_str()));
        self.add_resources(&mut plugin, wanted)?;
        if matches!(origin, Origin::Plugin(_)) {
            self.add_carried(&mut plugin, &manifest, &hooks)?;
        }
        Ok(plugin)
    }

    fn add_items(&mut self, plugin: &mut Plugin, definitions: &[(Found, Place)], context: &Context) -> Result<()> {
        self.definitions += definitions.len();
        if self.definitions > MAX_DEFINITIONS {
            let message = "the source has more than the limit of 100,000 definitions";
            self.findings.push(Finding::new(Rule::OverLimit, &plugin.span, message).help("split it up").unwaivable());
            return Ok(());
        }
        plugin.items.reserve_exact(definitions.len());
        let parsed = definitions.par_iter().map(|(file, place)| {
            let mut findings = Vec::new();
            let text = self.unsaved.text_file(&file.on_disk, &plugin.shown_path(&file.path))?;
            Ok((definition::parse(place, text, context, &mut findings), findings))
        });
        for (item, findings) in parsed.collect::<Result<Vec<_>>>()? {
            plugin.items.push(item);
            self.findings.extend(findings);
        }
        Ok(())
    }
}
