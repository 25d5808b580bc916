//! How a host is told about an MCP server.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::hooks::ByScope;
use super::{Evidence, ProbeName};
use crate::config::Scope;
use crate::ir::mcp::Transport;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Servers {
    #[serde(default)]
    pub shape: Shape,
    /// The host honours every key of the source dialect.
    #[serde(default)]
    pub is_native: bool,
    /// A reference to the environment variable `{name}`.
    pub environment: Option<String>,
    /// The same with a `{default}`. A host with no such form reads an unset variable as empty.
    pub with_default: Option<String>,
    /// Text that is plain in the source and that the host takes for a reference.
    pub also_expands: Option<Expansion>,
    pub transports: BTreeMap<Transport, TransportRow>,
    /// In a scope with no row, arcus cannot give the host a server.
    scope: ByScope<Option<Place>>,
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    /// `command`, `args` and `env`.
    #[default]
    CommandAndArgs,
    /// One list in `command`, and `environment`.
    CommandList,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expansion {
    pub pattern: String,
    pub note: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TransportRow {
    pub name: String,
    #[expect(dead_code, reason = "every row must have it; `hosts` and `probe` read it from the table's text")]
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Place {
    pub file: String,
    /// Another host's file whose servers this one starts too, unless `file` has one of the same name.
    pub also_reads: Option<String>,
    /// The key of the file under which the servers are listed.
    pub key: String,
    /// Others write to the file too, and arcus owns only its own entries.
    #[serde(default)]
    pub is_shared: bool,
    /// How an entry names the output's folder, the project's, and the plugin's data folder.
    pub base: Option<String>,
    pub project: Option<String>,
    pub data: Option<String>,
    /// The host fills in `${user_config.<key>}`.
    #[serde(default)]
    pub has_options: bool,
    /// The `cwd` that starts a server in the project's folder, where it would not start there anyway.
    pub cwd: Option<String>,
    /// Where a server starts, when nothing makes it start in the project's folder.
    pub starts_elsewhere: Option<String>,
    /// A script that the host runs at start-up, which registers the servers that `file` cannot express.
    pub script: Option<String>,
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

impl Servers {
    pub fn place(&self, scope: Scope) -> Option<&Place> {
        self.scope.get(scope).as_ref()
    }
}
