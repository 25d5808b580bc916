//! The names under which a host does not take a plugin, a marketplace or a server.

use serde::Deserialize;

use super::{Evidence, Host, Pattern, ProbeName};
use crate::ir::mcp::plain_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Named {
    #[strum(to_string = "a plugin")]
    Plugin,
    #[strum(to_string = "a marketplace entry")]
    Entry,
    #[strum(to_string = "a marketplace")]
    Marketplace,
    #[strum(to_string = "an MCP server")]
    Server,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct RefusedName {
    pub of: Vec<Named>,
    pub pattern: Pattern,
    /// The name is kept for an owner whose name or email has this.
    pub kept_for: Option<Pattern>,
    /// The host objects, and loads it all the same.
    #[serde(default)]
    pub loads: bool,
    pub note: String,
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

impl RefusedName {
    /// `owner` is an `owner` or an `author` of a manifest.
    pub fn refuses(&self, what: Named, name: &str, owner: &serde_json::Value) -> bool {
        let is_owner = |keeper: &Pattern| {
            ["name", "email"].iter().filter_map(|key| owner[key].as_str()).any(|text| keeper.is_found_in(text))
        };
        self.of.contains(&what) && self.pattern.is_found_in(name) && !self.kept_for.as_ref().is_some_and(is_owner)
    }
}

impl Host {
    /// The name under which the host is told of a server: the author's, unless the host would drop that.
    pub fn server_name(&self, name: &str) -> String {
        let is_refused =
            self.refused_names.iter().any(|row| row.refuses(Named::Server, name, &serde_json::Value::Null));
        if is_refused { plain_name(name) } else { name.to_owned() }
    }
}
