//! `arcus.toml` as it is written. Every later release has to read what these types read.

use indexmap::IndexMap;
use serde::Deserialize;
use toml::Spanned;

use super::Scope;
use crate::ir::Power;
use crate::report::Level;

pub type Strings = Spanned<Vec<Spanned<String>>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct File {
    pub source: Option<String>,
    pub scope: Option<Scope>,
    pub out: Option<String>,
    pub hosts: Option<Strings>,
    pub reference_prefix: Option<String>,
    pub own_fields: Vec<Spanned<String>>,
    pub exclude: Option<Strings>,
    pub include: Option<Strings>,
    pub host: IndexMap<Spanned<String>, Host>,
    pub only: Vec<Only>,
    pub rules: IndexMap<Spanned<String>, Level>,
    pub waive: Vec<Waive>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Host {
    pub provider: Option<Spanned<String>>,
    pub region: Option<Spanned<String>>,
    pub models: IndexMap<String, Spanned<String>>,
    pub extra_tools: IndexMap<String, Power>,
    pub package_name: Option<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Only {
    pub files: Strings,
    pub hosts: Strings,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Waive {
    pub rule: Spanned<String>,
    pub files: Option<Strings>,
    pub hosts: Option<Strings>,
    #[serde(default)]
    pub reason: String,
}
