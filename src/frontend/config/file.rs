//! `arcus.toml` as it is written. Every later release has to read what these types read.
//!
//! The comments on the fields are the descriptions in its JSON Schema.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::schema::{HostId, RuleName};
use crate::diagnostics::Level;
use crate::ir::{Power, Scope};

pub type Strings = Spanned<Vec<Spanned<String>>>;
pub type ManifestFields = IndexMap<Spanned<String>, serde_json::Value>;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(title = "arcus.toml")]
pub struct ConfigFile {
    /// The plugin, marketplace or `.claude` folder.
    pub source: Option<String>,
    /// How the output is installed.
    pub scope: Option<Scope>,
    /// The output folder.
    pub out: Option<String>,
    /// The builds are committed, and the repository's own URL installs each host's.
    #[schemars(with = "Option<bool>")]
    pub installable: Option<Spanned<bool>>,
    /// The hosts to build for.
    #[schemars(with = "Option<Vec<HostId>>")]
    pub hosts: Option<Strings>,
    /// A prefix for references, besides the plugin's name.
    pub reference_prefix: Option<String>,
    /// Keys for your own tooling. They reach no host.
    #[schemars(with = "Vec<String>")]
    pub own_fields: Vec<Spanned<String>>,
    /// Agents and hooks in the hosts' folders that your team writes by hand. `check --drift` accepts them.
    #[schemars(with = "Option<Vec<String>>")]
    pub own_files: Option<Strings>,
    /// Files that are neither compiled nor shipped, as in `.gitignore`.
    #[schemars(with = "Option<Vec<String>>")]
    pub exclude: Option<Strings>,
    /// Files that ship in a release. One that is ignored, hidden or secret needs its very path here.
    #[schemars(with = "Option<Vec<String>>")]
    pub include: Option<Strings>,
    /// Settings for one host.
    #[schemars(with = "BTreeMap<HostId, HostSection>")]
    pub host: IndexMap<Spanned<String>, HostSection>,
    /// Files that are built for some hosts only.
    pub only: Vec<OnlySection>,
    /// The level of a rule.
    #[schemars(with = "BTreeMap<RuleName, Level>")]
    pub rules: IndexMap<Spanned<String>, Level>,
    /// Findings that are accepted, each with a reason.
    pub waive: Vec<Waive>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(rename = "Host")]
pub struct HostSection {
    /// Whose ids the tier words become. `inherit` pins nothing.
    #[schemars(with = "Option<String>")]
    pub provider: Option<Spanned<String>>,
    /// The inference profile in front of a Bedrock id.
    #[schemars(with = "Option<String>")]
    pub region: Option<Spanned<String>>,
    /// From a tier word or model id in the source to the host's id.
    #[schemars(with = "BTreeMap<String, String>")]
    pub models: IndexMap<String, Spanned<String>>,
    /// Tools that are newer than the host's table, each with its power.
    #[schemars(with = "BTreeMap<String, Power>")]
    pub extra_tools: IndexMap<String, Power>,
    /// Fields of this host's own plugin manifest, in its spelling.
    #[schemars(with = "BTreeMap<String, serde_json::Value>")]
    pub manifest: ManifestFields,
    /// The same for one plugin of a marketplace, by its name. They outrank `manifest`.
    #[schemars(with = "BTreeMap<String, BTreeMap<String, serde_json::Value>>")]
    pub manifest_of: IndexMap<Spanned<String>, ManifestFields>,
    /// The name of the npm package, for `opencode`.
    #[schemars(with = "Option<String>")]
    pub package_name: Option<Spanned<String>>,
    /// The hosts that the package has to be right for, for `apm`.
    #[schemars(with = "Vec<HostId>")]
    pub consumers: Vec<Spanned<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Only")]
pub struct OnlySection {
    /// Patterns, as in `.gitignore`.
    #[schemars(with = "Vec<String>")]
    pub files: Strings,
    /// The hosts that get these files.
    #[schemars(with = "Vec<HostId>")]
    pub hosts: Strings,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Waive {
    /// The rule whose findings are accepted.
    #[schemars(with = "RuleName")]
    pub rule: Spanned<String>,
    /// Patterns, as in `.gitignore`. The default is every file.
    #[schemars(with = "Option<Vec<String>>")]
    pub files: Option<Strings>,
    /// The default is every host.
    #[schemars(with = "Option<Vec<HostId>>")]
    pub hosts: Option<Strings>,
    /// Why the finding is acceptable.
    #[serde(default)]
    #[schemars(!default)]
    pub reason: String,
}
