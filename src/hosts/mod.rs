//! The capability tables in `hosts/`: their schema, and their loader.

mod carrier;
mod configure;
mod consumers;
mod counterparts;
mod evidence;
mod fields;
mod format;
pub mod hooks;
pub mod instructions;
mod layout;
mod limits;
mod loading;
mod manifest;
pub mod mcp;
mod models;
mod package;
mod pattern;
mod quirks;
pub mod reader;
mod refused_names;
mod registry;
mod release;
mod relocate;
mod scopes;
mod text;
mod tools;

use std::sync::OnceLock;

use serde::Deserialize;
use serde::de::IgnoredAny;
use strum::VariantArray;

pub use carrier::{Carrier, carriers};
pub use configure::HostConfig;
pub use consumers::consumers;
pub use counterparts::NamedTool;
use evidence::ProbeName;
pub use evidence::{Basis, Evidence};
use fields::FieldIndex;
pub use fields::{FieldRow, Form, Support, Widens};
pub use format::PackageFormat;
pub use layout::{Clash, Layout, Setting, SharedFolder};
pub use limits::{Measure, SizeLimit};
pub use manifest::ManifestField;
pub use models::{INHERIT, ListReading, Models};
pub use package::{Lodger, Package, PackageForm};
pub use pattern::Pattern;
pub use quirks::{Cost, Quirk, QuirkRow};
pub use refused_names::{Named, RefusedName};
pub use registry::{
    DEFAULT_IDS, all_ids, broken_table, check_any_id, check_id, ids, is_carrier, registration, registrations,
};
pub use release::{GapKind, VersionGap};
pub use relocate::PathUse;
pub use text::{ApprovedCommands, Escape, Hazard, InlineShell, Template, Texts};
pub use tools::{ListFormat, Offered, ScopeKind, ToolRow, Tools};

use crate::base::error::Result;
use crate::diagnostics::Finding;
use crate::ir::{Field, Kind, Scope};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Host {
    #[serde(skip)]
    pub id: &'static str,
    /// What `arcus.toml` says about this host.
    #[serde(skip)]
    pub config: HostConfig,
    /// What delivers the files to this host, and gives the table its id.
    #[serde(skip)]
    pub carrier: Option<Carrier>,
    /// The package format that this host is to load, and that gives the table its id.
    #[serde(skip)]
    pub format: Option<PackageFormat>,
    pub name: String,
    /// The release that the table describes.
    pub version: String,
    /// The release of the next major version that the same output is right on.
    next_version: Option<String>,
    /// Its place among the hosts, lowest first. `build.rs` reads this key and the next.
    #[serde(default, rename = "order")]
    _order: IgnoredAny,
    /// It is built when no host is named.
    #[serde(default, rename = "default")]
    _default: IgnoredAny,
    pub fields: Vec<FieldRow>,
    pub quirks: Vec<QuirkRow>,
    /// The agents that the host comes with.
    pub agents: Vec<BuiltinAgent>,
    /// The names that the host answers itself when a person types them.
    #[serde(default)]
    pub commands: Vec<BuiltinCommands>,
    #[serde(default)]
    pub refused_names: Vec<RefusedName>,
    #[serde(default)]
    limits: Vec<SizeLimit>,
    pub tools: Tools,
    pub models: Models,
    pub hooks: hooks::Hooks,
    pub servers: mcp::Servers,
    pub instructions: instructions::Instructions,
    pub text: Texts,
    #[serde(default)]
    pub package: Package,
    #[serde(default)]
    pub loading: loading::Loading,
    scope: Layouts,
    /// For each kind of file in each scope.
    #[serde(skip)]
    indexes: [[OnceLock<FieldIndex>; Scope::VARIANTS.len()]; Kind::VARIANTS.len()],
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Layouts {
    plugin: Layout,
    project: Layout,
    user: Layout,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BuiltinAgent {
    /// Without a name, `note` tells the model what to do instead.
    pub name: Option<String>,
    /// The built-in agent of the source dialect that it stands for.
    pub serves: Option<String>,
    /// An agent of the same name is merged into this one or hidden by it, so it gets another name.
    #[serde(default)]
    pub absorbs: bool,
    pub note: Option<String>,
    #[expect(dead_code, reason = "every row must have it; `hosts` and `probe` read it from the table's text")]
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct BuiltinCommands {
    pub names: Vec<String>,
    /// A command file of the same name takes its place. A skill never does.
    #[serde(default)]
    pub yields_to_command: bool,
    #[expect(dead_code, reason = "every row must have it; `hosts` and `probe` read it from the table's text")]
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

impl Host {
    pub fn load(id: &str) -> Result<Self> {
        let (id, _) = check_id(id)?;
        let json = registration(id).map_or("", |entry| entry.json);
        Self::from_json(id, json).map_err(|error| broken_table(id, &error))
    }

    pub fn parse(id: &'static str, table: &str) -> Result<Self, toml::de::Error> {
        let json = toml::from_str::<serde_json::Value>(table)?.to_string();
        Self::from_json(id, &json).map_err(serde::de::Error::custom)
    }

    fn from_json(id: &'static str, table: &str) -> serde_json::Result<Self> {
        Ok(serde_json::from_str::<Self>(table)?.completed(id))
    }

    /// Adds what the table leaves unsaid.
    fn completed(mut self, id: &'static str) -> Self {
        self.id = id;
        self.tools.name_rows();
        self
    }

    /// The name that goes with the id.
    pub fn title(&self) -> &str {
        match (&self.carrier, &self.format) {
            (Some(carrier), _) => &carrier.name,
            (_, Some(format)) => &format.name,
            _ => &self.name,
        }
    }

    /// Whether the table is one of several under the id of a carrier or a format.
    pub fn is_consumer(&self) -> bool {
        self.carrier.is_some() || self.format.is_some()
    }

    pub fn layout(&self, scope: Scope) -> &Layout {
        if let Some(carrier) = &self.carrier {
            return &carrier.layout;
        }
        match scope {
            Scope::Plugin => &self.scope.plugin,
            Scope::Project => &self.scope.project,
            Scope::User => &self.scope.user,
        }
    }

    pub fn rows(&self, kind: Kind, scope: Scope) -> impl Iterator<Item = &FieldRow> + Clone {
        self.index(kind, scope).rows.iter().filter_map(|&row| self.fields.get(row))
    }

    fn index(&self, kind: Kind, scope: Scope) -> &FieldIndex {
        self.indexes[kind as usize][scope as usize].get_or_init(|| FieldIndex::new(&self.fields, kind, scope))
    }

    /// What the host does with a neutral field.
    pub fn field(&self, kind: Kind, scope: Scope, field: Field) -> Option<&FieldRow> {
        self.fields.get(self.index(kind, scope).of_field[field as usize]?)
    }

    /// What the host does with a key in its own spelling.
    pub fn key(&self, kind: Kind, scope: Scope, key: &str) -> Option<&FieldRow> {
        self.rows(kind, scope).find(|row| row.key.as_deref() == Some(key))
    }

    /// The key under which the host honours a field.
    pub fn key_for(&self, kind: Kind, scope: Scope, field: Field) -> Option<&str> {
        self.field(kind, scope, field).filter(|row| row.support == Support::Honoured)?.key.as_deref()
    }

    /// The key that holds the body, where the file is TOML and has no text after a header.
    pub fn body_key(&self, kind: Kind, scope: Scope) -> Option<&str> {
        self.rows(kind, scope).find(|row| row.holds_body)?.key.as_deref()
    }

    /// The built-in agent that a source means by `name`, in the source's dialect or in the host's.
    pub fn builtin_agent(&self, name: &str) -> Option<&BuiltinAgent> {
        self.agents.iter().find(|agent| [&agent.serves, &agent.name].into_iter().flatten().any(|it| it == name))
    }

    /// Limits a finding to this host, with what its loader would do where the table says.
    pub fn with_quirk(&self, finding: Finding, quirk: Quirk) -> Finding {
        match self.quirk(quirk) {
            Some(row) => finding.on(self.id, &row.note, &row.evidence),
            None => finding.for_host(self.id),
        }
    }

    pub fn quirk(&self, quirk: Quirk) -> Option<&QuirkRow> {
        self.quirks.iter().find(|row| row.is == quirk)
    }
}

#[cfg(test)]
mod tests;
