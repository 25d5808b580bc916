//! The names under which a host does not take a plugin or a marketplace.

use serde::Deserialize;

use super::{Evidence, Pattern};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Named {
    #[strum(to_string = "a plugin")]
    Plugin,
    #[strum(to_string = "a marketplace entry")]
    Entry,
    #[strum(to_string = "a marketplace")]
    Marketplace,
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
