//! What a host accepts in hand-written files, beyond what arcus writes for it. `audit` and `import` read it.

use indexmap::IndexMap;
use serde::Deserialize;

use super::{Evidence, ProbeName};
use crate::ir::{Kind, Scope};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Loading {
    pub places: Vec<OtherPlace>,
    pub dialects: Vec<Dialect>,
    pub entries: Option<Entries>,
    pub switches: Option<Switches>,
    pub display_names: Option<DisplayNames>,
}

/// A place of its own that the host loads from, and that arcus does not write to.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OtherPlace {
    pub kind: Kind,
    pub scope: Scope,
    /// With `{name}` in it, unless it is a manifest.
    pub path: String,
    /// In a carrier's table, the one consumer whose dialect the files are in.
    pub host: Option<String>,
    #[serde(rename = "evidence")]
    _evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

/// How the host translates the agents in another host's folder. An entry that is not listed is dropped.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dialect {
    pub folder: String,
    pub tools: IndexMap<String, Vec<String>>,
    pub models: IndexMap<String, String>,
    #[serde(rename = "evidence")]
    _evidence: Evidence,
}

/// More about the entries of a tool list.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entries {
    /// Old names that still work, and what to write now.
    #[serde(default)]
    pub legacy: IndexMap<String, Vec<String>>,
    /// Other spellings of an entry of the table.
    #[serde(default)]
    pub aliases: IndexMap<String, String>,
    /// Valid entries that select no tool of the table.
    #[serde(default)]
    pub others: Vec<String>,
    pub evidence: Evidence,
}

/// A map from tool to `true` or `false`, which the host turns into rules that come before the agent's own.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Switches {
    pub key: String,
    /// The names that stand for another's rule.
    pub aliases: IndexMap<String, String>,
    #[serde(rename = "evidence")]
    _evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

/// A model's display name, which starts with a capital, is taken to have this ending when it has none.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DisplayNames {
    pub ending: String,
    #[serde(rename = "evidence")]
    _evidence: Evidence,
}

impl Loading {
    pub fn dialect(&self, folder: &str) -> Option<&Dialect> {
        self.dialects.iter().find(|dialect| dialect.folder == folder)
    }
}
