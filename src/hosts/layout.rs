//! Where a host looks for things in one scope, and what it calls them there.

use serde::Deserialize;
use serde_json::Value;

use super::{Evidence, ProbeName};
use crate::base::paths::folders_above;
use crate::ir::Kind;

/// Paths start at the folder that is installed, the project's root, or the home folder.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Layout {
    /// With `{name}` in it, as `commands` has. A format with no place for agents leaves it out.
    #[serde(default)]
    pub agents: String,
    /// The folder of skill folders.
    pub skills: String,
    /// Without a place for them, commands become skills.
    pub commands: Option<String>,
    /// What stands between the parts of a nested command's name.
    pub nesting: Option<String>,
    /// Without one, a set of plugins shares one folder.
    pub manifest: Option<String>,
    /// The catalogue of a set of plugins.
    pub marketplace: Option<String>,
    /// The only keys that the catalogue may have, where it is not in the source's dialect. It then lists no remote plugin.
    pub marketplace_keys: Option<CatalogueKeys>,
    /// The host installs from a marketplace only, so a single plugin is one that lists itself.
    #[serde(default)]
    pub needs_marketplace: bool,
    /// The host itself tells hooks and servers that the plugin's root is this folder, so the root cannot move.
    #[serde(default)]
    pub is_plugin_root: bool,
    /// The host puts the plugin's `bin/` on the `PATH` of the model's shell.
    #[serde(default)]
    pub has_bin_on_path: bool,
    /// A script that the host runs at start-up, and that can adjust its configuration.
    pub startup_script: Option<String>,
    /// The variable with which an end user moves the host's folder out of the home folder.
    pub moved_by: Option<Relocation>,
    /// The host whose spelling a file takes when that host reads this folder too.
    pub dialect: Option<String>,
    #[serde(default)]
    pub address: Address,
    /// What a person types before a name, where that is not `/`.
    pub sigil: Option<char>,
    /// The kinds besides commands that the host also finds in subfolders.
    #[serde(default)]
    pub subfolders: Vec<Kind>,
    /// Other hosts' folders that this host reads as well.
    #[serde(default)]
    pub also_reads: Vec<SharedFolder>,
    /// Paths that the host runs or interprets, so that no resource may land there.
    #[serde(default)]
    pub reserved: Vec<Reserved>,
    /// What the end user has to do before a kind of item works.
    #[serde(default)]
    pub needs: Vec<Need>,

    /// How to install the output, in Markdown.
    pub install: Option<String>,
    /// The same for a set of plugins, where it differs.
    pub install_set: Option<String>,
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CatalogueKeys {
    /// Besides `plugins`.
    pub top: Vec<String>,
    pub owner: Vec<String>,
    pub entry: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Relocation {
    pub variable: String,
    /// The folder that the variable's value replaces, from the home folder. Empty when it replaces the home folder.
    pub folder: String,
    #[expect(dead_code, reason = "every row must have it; `hosts` and `probe` read it from the table's text")]
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Need {
    pub on: Kind,
    /// What happens without the step.
    pub note: String,
    /// The step, as an order to the end user.
    pub step: String,
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

/// The literals that the host resolves. `{plugin}` and `{name}` are filled in.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Address {
    pub agent: String,
    pub skill: String,
    /// For loading and for typing a command, where that differs from a skill.
    command: Option<String>,
    /// What a person types after the sigil.
    pub typed: String,
    /// The same for an item that has its plugin's name, where that differs.
    #[serde(rename = "typed-namesake")]
    pub typed_namesake: Option<String>,
    /// The host makes the plugin's name an identifier, with `_` for every other sign.
    #[serde(default, rename = "plugin-as-identifier")]
    plugin_as_identifier: bool,
}

impl Default for Address {
    fn default() -> Self {
        let bare = || "{name}".to_owned();
        Self {
            agent: bare(),
            skill: bare(),
            command: None,
            typed: bare(),
            typed_namesake: None,
            plugin_as_identifier: false,
        }
    }
}

impl Address {
    pub fn fill(&self, template: &str, plugin: &str, name: &str) -> String {
        let mut plugin = plugin.to_owned();
        if self.plugin_as_identifier {
            plugin = plugin.replace(|sign: char| !sign.is_ascii_alphanumeric(), "_");
            if plugin.starts_with(|sign: char| sign.is_ascii_digit()) {
                plugin.insert(0, '_');
            }
        }
        template.replace("{plugin}", &plugin).replace("{name}", name)
    }

    pub fn of(&self, kind: Kind) -> &str {
        match (kind, &self.command) {
            (Kind::Agent, _) => &self.agent,
            (Kind::Command, Some(command)) => command,
            _ => &self.skill,
        }
    }

    pub fn typed(&self, kind: Kind) -> &str {
        match &self.command {
            Some(command) if kind == Kind::Command => command,
            _ => &self.typed,
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct SharedFolder {
    pub kind: Kind,
    pub folder: String,
    /// What the host does when its own folder has an item of the same name.
    pub on_clash: Clash,
    /// A setting that makes the host skip the folder.
    pub turn_off: Option<Setting>,
    /// A setting that hides the item `{name}` from the model.
    pub hide: Option<Setting>,
    /// How the end user makes the host skip the folder, where no file can.
    pub turn_off_by_hand: Option<String>,
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Clash {
    TakesOwn,
    ListsBoth,
    TakesEither,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    pub file: String,
    pub keys: Vec<String>,
    pub value: Value,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reserved {
    /// Globs, each with a `/` before it. One that ends in `/` stands for all that lies in a folder.
    pub paths: Vec<String>,
    pub note: String,
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

impl Reserved {
    pub fn covers(&self, path: &str) -> bool {
        // Compiling the globs would take longer than all the matching.
        self.paths.iter().any(|pattern| {
            let matches = |place: &str| fast_glob::glob_match(pattern.trim_matches('/'), place);
            if pattern.ends_with('/') { folders_above(path).any(matches) } else { matches(path) }
        })
    }
}

impl Layout {
    /// Whether an item of this kind can be written at all. A command can always be a skill.
    pub fn has_place_for(&self, kind: Kind) -> bool {
        kind != Kind::Agent || !self.agents.is_empty()
    }

    /// What a person types to start an item, sigil and all, or else what the model loads it by.
    pub fn spelling(&self, kind: Kind, plugin: &str, name: &str, is_typed: bool) -> String {
        if !is_typed {
            return self.address.fill(self.address.of(kind), plugin, name);
        }
        format!("{}{}", self.sigil.unwrap_or('/'), self.address.fill(self.address.typed(kind), plugin, name))
    }

    /// The folder that holds the definitions of a kind.
    pub fn folder(&self, kind: Kind) -> Option<&str> {
        let template = match kind {
            Kind::Agent => &self.agents,
            Kind::Command => self.commands.as_ref()?,
            Kind::Skill => return Some(&self.skills),
            Kind::Plugin => return None,
        };
        template.rsplit_once('/').map(|(folder, _)| folder)
    }
}
