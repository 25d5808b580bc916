//! One plugin folder to the IR.

use std::path::Path;
use std::sync::atomic::Ordering;

use itertools::Itertools;
use rayon::prelude::*;

use super::barriers::RootKind;
use super::components::{DEFAULT_FOLDERS, Places, Role, is_markdown_definition};
use super::decisions::{Candidate, Claims};
use super::declarations::Declarations;
use super::definition::{self, DefinitionPath};
use super::fields::{self, Context};
use super::walk::{FoundFile, Listing, WalkTask};
use super::{Loader, code, manifest};
use crate::base::error::{IoContext, Result};
use crate::base::files::FileKind;
use crate::base::paths::{folder_of, within};
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::ir::vocabulary::COMPONENT_PATHS;
use crate::ir::{Barrier, Inventory, Kind, Plugin, SettingsFile, Withheld};
use crate::syntax::read;
use crate::syntax::tree::Entry;

pub const HOOKS_FILE: &str = "hooks/hooks.json";
pub const SERVERS_FILE: &str = ".mcp.json";
const MAX_DEFINITIONS: usize = 100_000;
/// How many folders down a definition is looked for, to tell a plugin from a program.
const MARKDOWN_DEPTH: usize = 3;

#[derive(Clone, Copy)]
pub enum Origin<'a> {
    /// With the keys that its marketplace entry adds to its manifest, if it is listed in one.
    Plugin(Option<&'a [Entry]>),
    /// A project's `.claude/` folder.
    ProjectFolder,
}

impl Loader<'_> {
    /// A `commands/` or `agents/` folder of program code does not make a project a plugin.
    pub(super) fn is_plugin(&self, root: &Path) -> bool {
        let has = |path: &str| self.files.exists(&root.join(path));
        if has(manifest::PATH) || has(HOOKS_FILE) || has("SKILL.md") {
            return true;
        }
        let team = root.join(super::PROJECT_FOLDER);
        if self.files.is_folder(&team) {
            // Many products ship a `skills/` folder for their own users.
            let is_apart = |folder: &str| !self.files.resolve(&team.join(folder)).starts_with(root.join(folder));
            let has_team = !self.config.names_source
                && DEFAULT_FOLDERS.iter().any(|(_, folder)| self.has_markdown(&team.join(folder)) && is_apart(folder));
            let mut folders = DEFAULT_FOLDERS.iter().filter(|(kind, _)| !has_team || *kind != Kind::Skill);
            return folders.any(|(_, folder)| self.has_markdown(&root.join(folder)));
        }
        has(SERVERS_FILE) || DEFAULT_FOLDERS.iter().any(|(_, folder)| has(folder))
    }

    /// Whether a folder may hold definitions. A link counts unfollowed, since it may lead out of the repository.
    pub(super) fn has_markdown(&self, folder: &Path) -> bool {
        let mut pending = vec![(folder.to_owned(), 0)];
        while let Some((path, depth)) = pending.pop() {
            let Ok(kind) = self.files.kind(&path) else { continue };
            let is_markdown = path.file_name().and_then(|name| name.to_str()).is_some_and(is_markdown_definition);
            if is_markdown || (kind == FileKind::Link && self.files.is_folder(&path)) {
                return true;
            }
            if kind == FileKind::Folder && depth < MARKDOWN_DEPTH {
                let entries = self.files.list(&path).unwrap_or_default();
                pending.extend(entries.iter().map(|entry| (path.join(&entry.name), depth + 1)));
            }
        }
        false
    }
    /// Reads the plugin in the shown path `folder`: its settings first, since they say where the rest lies.
    pub(super) fn plugin(&mut self, folder: &str, origin: Origin) -> Result<Plugin> {
        let root = self.files.real_path(&self.base.join(folder)).cannot("open", &self.base.join(folder))?;
        let (from_entry, named_after) = match origin {
            Origin::Plugin(entry) => (entry, &*root),
            Origin::ProjectFolder => (None, root.parent().unwrap_or(&root)),
        };
        let read_before = self.settings_files.len();
        let manifest = self.manifest(folder, from_entry.unwrap_or_default())?;
        let Declarations { hooks, servers, guard_slot, settings: of_project } =
            self.hooks_and_servers(folder, &manifest, origin)?;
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
            inventory: Inventory { guard_slot, ..Inventory::default() },
            team: of_project.map(|it| super::team_settings::parse(&it, &context, self.findings)).unwrap_or_default(),
        };

        let is_shared = from_entry.is_some() && folder == self.config.source;
        let places = self.places(folder, &manifest, origin);
        self.near_misses(folder, &places.paths().collect_vec());
        let mut components = places.paths().chain(["hooks", "agents", "skills", "commands", "SKILL.md"]).collect_vec();
        components.extend(COMPONENT_PATHS.iter().map(|(path, _)| *path));
        let kind = match origin {
            Origin::ProjectFolder => RootKind::ProjectFolder,
            _ if is_shared || self.files.is_repository(&root) => RootKind::Repository,
            _ => RootKind::OwnFolder,
        };
        let settings = self.take_settings(&mut plugin, read_before, kind);
        let mut listing = self.walk(&WalkTask { folder, kind, components: &components, settings: &settings })?;
        if kind != RootKind::ProjectFolder {
            listing.files.extend(self.inherited_licences(&root, &listing.files)?);
        }
        let candidates = self.add_files(&mut plugin, listing, &places, &context)?;

        self.refuse_excluded_manifest(&plugin);

        let declared = hooks.iter().chain(&servers).chain(manifest.entries.iter().map(|entry| &entry.node));
        let declared = declared.map(|node| node.span.clone()).collect_vec();
        let claims = Claims { root: kind, components: &components, settings: &declared };
        plugin.inventory.undecided = self.undecided(&plugin, &candidates, &claims);
        plugin.inventory.module_type = match plugin.resource("package.json") {
            Some(package) => code::module_type(self.files, &package.on_disk),
            // Where it lies, the project's own file governs its scripts.
            None if kind == RootKind::ProjectFolder => code::module_type(self.files, &named_after.join("package.json")),
            None => None,
        };
        if matches!(origin, Origin::Plugin(_)) {
            self.add_carried(&mut plugin, &manifest, &hooks)?;
        }
        Ok(plugin)
    }

    /// Keeps the settings files that were read for the plugin, and gives the paths of all that are no resource.
    fn take_settings(&self, plugin: &mut Plugin, read_before: usize, kind: RootKind) -> Vec<String> {
        if kind == RootKind::ProjectFolder {
            // They hold a team's permissions and variables, which no copy should spread.
            return vec!["settings.json".to_owned(), "settings.local.json".to_owned()];
        }
        let mut paths = vec![super::marketplace::PATH.to_owned(), super::marketplace::MOVED_PATH.to_owned()];
        for text in &self.settings_files[read_before..] {
            let Some(path) = within(text.path(), &plugin.folder) else { continue };
            paths.push(path.to_owned());
            // The file of a command that the manifest names is read in the same way.
            if plugin.items.iter().all(|item| item.path != path) {
                plugin.inventory.settings.push(SettingsFile { path: path.to_owned(), text: text.clone() });
            }
        }
        paths
    }

    /// Sorts the files into definitions and resources, and reads them. It gives those that ship.
    fn add_files(
        &mut self,
        plugin: &mut Plugin,
        Listing { files, withheld }: Listing,
        places: &Places,
        context: &Context,
    ) -> Result<Vec<Candidate>> {
        self.refuse_nested_repositories(plugin, &withheld, places);
        plugin.inventory.withheld = withheld;
        let roles = places.roles(self.files, &files);
        let (mut definitions, mut resources, mut candidates) = (Vec::new(), Vec::new(), Vec::new());
        for (file, role) in files.into_iter().zip(roles) {
            if !matches!(role, Role::Definition(_) | Role::Resource) {
                self.set_aside(&role, plugin.shown_path(&file.path));
                plugin.inventory.withheld.push(Withheld { path: file.path, barrier: Barrier::Unlisted });
                continue;
            }
            candidates.push(Candidate::of(&file));
            if file.is_untracked {
                plugin.inventory.untracked.push(file.path.clone());
            }
            match role {
                Role::Definition(place) => definitions.push((file, place)),
                _ => resources.push(file),
            }
        }
        self.add_items(plugin, &definitions, context)?;
        self.add_resources(plugin, resources)?;
        code::note_expectations(self.files, plugin)?;
        super::hook_code::read(self.files, plugin)?;
        Ok(candidates)
    }

    /// The plugin would lose its name, and the hooks and servers that the manifest declares.
    fn refuse_excluded_manifest(&mut self, plugin: &Plugin) {
        let shown = plugin.shown_path(manifest::PATH);
        let is_built = !plugin.items.is_empty() || !plugin.resources.is_empty();
        if is_built && self.config.exclude.matches(&shown) && self.files.exists(&self.base.join(&shown)) {
            let finding = Finding::new(Rule::UnshippedFile, &Span::path_only(shown), "`exclude` names the manifest");
            self.findings.push(finding.help("name the other files of its folder there instead"));
        }
    }

    /// Another repository does not ship. Where it holds definitions, a line in the summary is too little.
    fn refuse_nested_repositories(&mut self, plugin: &Plugin, withheld: &[Withheld], places: &Places) {
        for nested in withheld.iter().filter(|it| it.barrier == Barrier::Repository) {
            if places.paths().any(|place| place == nested.path || place == folder_of(&nested.path)) {
                let span = Span::path_only(plugin.shown_path(&nested.path));
                let finding = Finding::new(Rule::UnshippedFile, &span, "definitions lie in another repository");
                self.findings.push(finding.help("name its path under `include` or `exclude` in arcus.toml"));
            }
        }
    }

    fn add_items(
        &mut self,
        plugin: &mut Plugin,
        definitions: &[(FoundFile, DefinitionPath)],
        context: &Context,
    ) -> Result<()> {
        if self.definitions.fetch_add(definitions.len(), Ordering::Relaxed) + definitions.len() > MAX_DEFINITIONS {
            let message = "the source has more than the limit of 100,000 definitions";
            self.findings.push(Finding::new(Rule::OverLimit, &plugin.span, message).help("split it up").unwaivable());
            return Ok(());
        }
        plugin.items.reserve_exact(definitions.len());
        let parsed = definitions.par_iter().map(|(file, place)| {
            let mut findings = Vec::new();
            let text = read::regular_text_file(self.files, &file.on_disk, &plugin.shown_path(&file.path))?;
            Ok((definition::parse(place, text, context, &mut findings), findings))
        });
        for (item, findings) in parsed.collect::<Result<Vec<_>>>()? {
            plugin.items.push(item);
            self.findings.extend(findings);
        }
        Ok(())
    }
}
