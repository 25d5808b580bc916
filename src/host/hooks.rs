//! Where a host looks for hooks, and what an adapter has to know to run them there.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Evidence, ProbeName};
use crate::config::Scope;
use crate::ir::hooks::Event;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hooks {
    scope: ByScope<Place>,
    /// Without one, the host runs the source's hooks as they are, and needs neither `events` nor `tools`.
    pub adapter: Option<Adapter>,
    #[serde(default)]
    pub events: BTreeMap<Event, EventRow>,
    /// By the name that the host gives a hook.
    #[serde(default)]
    pub tools: IndexMap<String, ToolRow>,
}

/// `{plugin}` is filled in.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Place {
    pub file: String,
    /// The file is the user's, and arcus owns only its own entries.
    #[serde(default)]
    pub is_shared: bool,
    /// Where the adapter goes, when it is not `file` itself.
    pub adapter: Option<String>,
    /// The variable that gives a hook the output's folder. Without one, hooks start in that folder.
    pub base_variable: Option<String>,
    /// Another host's file whose hooks this one runs as well, with nothing translated and no setting against it.
    pub also_reads: Option<String>,
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Adapter {
    pub entry: Entry,
    /// A variable that this host sets for a hook, and the others that read the same file do not.
    pub marker: Option<String>,
    pub mcp: McpName,
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

/// How the host reaches the adapter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Entry {
    /// It starts Node.js for each event.
    Command,
    /// It loads the adapter into its own process.
    Module,
}

/// The name of an MCP tool in a payload: the prefix, the server, the separator, the tool.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct McpName {
    pub prefix: String,
    pub separator: String,
    /// What stands for a character that a tool's name cannot have.
    pub filler: String,
    /// The host uses the name that a server reports for itself, in lower case and cut to this length.
    pub reported_name_limit: Option<usize>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all(deserialize = "kebab-case", serialize = "camelCase"))]
pub struct EventRow {
    /// The host's words for the event's subject, and the source's word for each.
    #[serde(default)]
    pub values: BTreeMap<String, String>,
    /// The JSON that has each effect. `{}` stands for the text or the value.
    #[serde(default)]
    pub replies: BTreeMap<Reply, Value>,
    /// The host fires it inside subagents too, which the adapter has to ignore.
    #[serde(default)]
    pub skips_subagents: bool,
    /// A difference that remains, for the install notes.
    #[serde(skip_serializing)]
    pub note: Option<String>,
    #[serde(skip_serializing)]
    pub evidence: Evidence,
    #[serde(default, skip_serializing, rename = "probe")]
    _probe: ProbeName,
}

/// What a hook can ask for; `Verdict` in the adapter says what each means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Reply {
    Block,
    Ask,
    Allow,
    Halt,
    Context,
    Notice,
    Input,
}

/// `Tool` in the adapter says what each key means.
#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ToolRow {
    pub name: String,
    #[serde(default)]
    pub arguments: IndexMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub each: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<String>,
    #[serde(skip_serializing)]
    #[expect(dead_code, reason = "every row must have it; `hosts` and `probe` read it from the table's text")]
    pub evidence: Evidence,
    #[serde(default, skip_serializing, rename = "probe")]
    _probe: ProbeName,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ByScope<T> {
    plugin: T,
    project: T,
    user: T,
}

impl<T> ByScope<T> {
    pub(super) fn get(&self, scope: Scope) -> &T {
        match scope {
            Scope::Plugin => &self.plugin,
            Scope::Project => &self.project,
            Scope::User => &self.user,
        }
    }
}

impl Hooks {
    pub fn place(&self, scope: Scope) -> &Place {
        self.scope.get(scope)
    }
}

impl McpName {
    pub fn server(&self, name: &str) -> String {
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-', &self.filler);
        self.reported_name_limit.map_or_else(|| name.clone(), |limit| name.to_lowercase().chars().take(limit).collect())
    }
}
