//! How large a definition may be, and how many a plugin may have.

use serde::Deserialize;

use super::scopes::in_scope;
use super::{Evidence, Host, ProbeName};
use crate::ir::{Kind, Scope};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SizeLimit {
    pub on: Kind,
    scopes: Option<Vec<Scope>>,
    pub most: usize,
    pub unit: Measure,
    /// For `listing`: the characters that the host adds for each item.
    #[serde(default)]
    pub each: usize,
    /// The host loads what is over the limit all the same.
    #[serde(default)]
    pub loads: bool,
    pub note: String,
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Measure {
    /// These two are of one file.
    Bytes,
    Characters,
    /// In one plugin.
    Items,
    /// The characters of the names and descriptions that the model is shown, of all the plugin's skills and commands.
    Listing,
}

impl Host {
    pub fn limits(&self, scope: Scope) -> impl Iterator<Item = &SizeLimit> {
        self.limits.iter().filter(move |limit| in_scope(&limit.scopes, scope))
    }
}
