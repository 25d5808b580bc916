//! A plugin, and the set of plugins that one run compiles.

use std::collections::HashMap;

use super::hooks::Hook;
use super::{Authored, Field, Inventory, Item, LeftOut, Resource, Text, Value};
use crate::base::paths::{join_path, within};
use crate::base::span::Span;

#[derive(Debug, Default)]
pub struct Source {
    pub plugins: Vec<Plugin>,
    pub marketplace: Option<Marketplace>,
    /// The source is a project's own `.claude/` folder, which its host reads where it lies.
    pub is_project_folder: bool,
    /// What its hooks and servers name elsewhere in the project, by the word that names it.
    pub project_scripts: HashMap<String, ProjectScript>,
    pub left_out: Vec<LeftOut>,
    /// The shown paths of the manifests and settings files that were read.
    pub settings_files: Vec<String>,
    /// Its repository is set to disregard the run bits on disk, as on Windows.
    pub git_misses_run_bits: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum ProjectScript {
    Missing,
    Found { executable: bool },
}

impl Source {
    /// The shown path of every file that was read.
    pub fn paths(&self) -> impl Iterator<Item = String> {
        let in_plugin = |plugin: &Plugin| {
            let paths = plugin.items.iter().map(|item| &item.path).chain(plugin.resources.iter().map(|it| &it.path));
            paths.map(|path| plugin.shown_path(path)).collect::<Vec<_>>()
        };
        let instructions = self.plugins.iter().flat_map(|plugin| plugin.team.instructions.values());
        let instructions = instructions.map(|file| file.text.origin.path().to_owned());
        self.plugins.iter().flat_map(in_plugin).chain(instructions).chain(self.settings_files.iter().cloned())
    }
}

#[derive(Debug)]
pub struct Plugin {
    pub name: String,
    /// Its root, from the folder arcus runs in.
    pub folder: String,
    /// Where a finding about the plugin as a whole points.
    pub span: Span,
    /// The manifest's fields, and the components that arcus carries without modelling them.
    pub fields: Vec<Authored>,
    pub skipped: Vec<super::Skipped>,
    pub items: Vec<Item>,
    pub hooks: Vec<Hook>,
    pub servers: Vec<super::mcp::Server>,
    pub workflows: Vec<Workflow>,
    /// In the order of their paths.
    pub resources: Vec<Resource>,
    pub inventory: Inventory,
    /// Empty, unless the plugin is a project's `.claude/` folder.
    pub team: super::Team,
}

impl Plugin {
    /// A path from the plugin's root as it is shown, which is from the folder arcus runs in.
    pub fn shown_path(&self, path: &str) -> String {
        join_path(&self.folder, path)
    }

    /// Every text for the model: those of the items, then the Markdown resources.
    pub fn texts(&self) -> impl Iterator<Item = &Text> {
        self.items.iter().flat_map(Item::texts).chain(self.resources.iter().filter_map(|it| it.markdown.as_ref()))
    }

    pub fn field(&self, field: Field) -> Option<&Authored> {
        self.fields.iter().find(|authored| authored.field == field)
    }

    pub fn has_option(&self, key: &str) -> bool {
        let options = self.field(Field::UserConfig);
        options.is_some_and(|options| matches!(&options.value, Value::Data(data) if data.get(key).is_some()))
    }

    /// Whether anything of the plugin runs, and so may open any of its files.
    pub fn has_code(&self) -> bool {
        !self.hooks.is_empty()
            || self.servers.iter().any(|server| server.transport == super::mcp::Transport::Stdio)
            || self.resources.iter().any(|resource| resource.script.is_some())
    }

    /// The Markdown in the skills' own folders. It is for the model, while other Markdown may be for people.
    pub fn texts_in_skills(&self) -> impl Iterator<Item = &Text> {
        let is_in_folder = |skill: usize| self.items.get(skill).is_some_and(|item| item.folder().is_some());
        let in_skills = self.resources.iter().filter(move |resource| resource.skill.is_some_and(is_in_folder));
        in_skills.filter_map(|resource| resource.markdown.as_ref())
    }

    /// The resources at or under a path.
    pub fn resources_at(&self, path: &str) -> impl Iterator<Item = &Resource> {
        let first = self.resources.partition_point(|resource| resource.path.as_str() < path);
        let alike = self.resources[first..].iter().take_while(move |resource| resource.path.starts_with(path));
        alike.filter(move |resource| resource.path == path || within(&resource.path, path).is_some())
    }

    /// Its own hooks, then those in its items' frontmatter.
    pub fn all_hooks(&self) -> impl Iterator<Item = &Hook> {
        self.hooks.iter().chain(self.items.iter().flat_map(|item| &item.hooks))
    }

    /// A hook's command, and the scripts that it names. What those import is not followed.
    pub fn code_of<'a>(&'a self, hook: &'a Hook) -> Vec<&'a Span> {
        let Some(command) = &hook.command else { return Vec::new() };
        let mut code: Vec<_> = command.words().map(|word| &word.span).collect();
        code.extend(command.possible_paths().iter().filter_map(|path| self.inventory.hook_scripts.get(path)));
        code
    }

    pub fn resource(&self, path: &str) -> Option<&Resource> {
        let index = self.resources.binary_search_by(|resource| resource.path.as_str().cmp(path)).ok()?;
        self.resources.get(index)
    }
}

/// A script that people and the model start by its name, as they do a skill.
#[derive(Debug)]
pub struct Workflow {
    pub name: String,
    /// From the plugin's root.
    pub path: String,
}

#[derive(Debug)]
pub struct Marketplace {
    /// The catalogue's keys, apart from its list of plugins.
    pub fields: serde_json::Map<String, serde_json::Value>,
    /// Of its name.
    pub span: Span,
    pub entries: Vec<MarketplaceEntry>,
}

#[derive(Debug)]
pub struct MarketplaceEntry {
    /// The entry's keys. Those that a local plugin took into its manifest are gone.
    pub fields: serde_json::Map<String, serde_json::Value>,
    /// The index of the plugin. A remote entry has none.
    pub plugin: Option<usize>,
    pub span: Span,
}
