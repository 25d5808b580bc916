//! Where a host looks for things in one scope, and what it calls them there.

use std::sync::OnceLock;

use serde::Deserialize;
use serde_json::Value;

use super::{Evidence, ProbeName};
use crate::config::Globs;
use crate::ir::Kind;

/// Paths start at the folder that is installed, the project's root, or the home folder.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Layout {
    /// With `{name}` in it, as `commands` has.
    pub agents: String,
    /// The folder of skill folders.
    pub skills: String,
    /// Without a place for them, commands become skills.
    pub commands: Option<String>,
    /// What stands between the parts of a nested command's name.
    pub nesting: Option<String>,
    pub manifest: Option<String>,
    /// The catalogue of a set of plugins. Without one, a set shares one folder.
    pub marketplace: Option<String>,
    /// A script that the host runs at start-up, and that can adjust its configuration.
    pub startup_script: Option<String>,
    /// The host whose spelling a file takes when that host reads this folder too.
    pub dialect: Option<String>,
    #[serde(default)]
    pub address: Address,
    /// Other hosts' folders that this host reads as well.
    #[serde(default)]
    pub also_reads: Vec<SharedFolder>,
    /// Paths that the host runs or interprets, so that no resource may land there.
    #[serde(default)]
    pub reserved: Vec<Reserved>,
    /// How to install the output, in Markdown.
    pub install: Option<String>,
    /// The same for a set of plugins, where it differs.
    pub install_set: Option<String>,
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
    /// What a person types after `/`.
    pub typed: String,
    /// The same for an item that has its plugin's name, where that differs.
    #[serde(rename = "typed-namesake")]
    pub typed_namesake: Option<String>,
}

impl Default for Address {
    fn default() -> Self {
        let bare = || "{name}".to_owned();
        Self { agent: bare(), skill: bare(), typed: bare(), typed_namesake: None }
    }
}

impl Address {
    pub fn of(&self, kind: Kind) -> &str {
        if kind == Kind::Agent { &self.agent } else { &self.skill }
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
    /// As in `.gitignore`.
    pub paths: Vec<String>,
    pub note: String,
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
    #[serde(skip)]
    globs: OnceLock<Globs>,
}

impl Reserved {
    pub fn covers(&self, path: &str) -> bool {
        self.globs
            .get_or_init(|| Globs::new(self.paths.iter().map(String::as_str), "").unwrap_or_default())
            .matches(path)
    }
}

impl Layout {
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
