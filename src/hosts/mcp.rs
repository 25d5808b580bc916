//! How a host is told about an MCP server.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::scopes::{ByScope, in_scope};
use super::{Evidence, Pattern, ProbeName};
use crate::ir::Scope;
use crate::ir::mcp::Transport;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Servers {
    /// The host honours every key of the source dialect.
    #[serde(default)]
    pub is_native: bool,
    /// A reference to the environment variable `{name}`.
    pub environment: Option<String>,
    /// The same with a `{default}`.
    pub with_default: Option<String>,
    /// The host leaves a reference to an unset variable as it is, and does not read it as empty.
    #[serde(default)]
    pub keeps_unset: bool,
    /// The host fills a reference only in a server's environment or headers.
    #[serde(default)]
    pub fills_only_settings: bool,
    /// What users have to do before the host fills a reference.
    pub needs: Option<String>,
    /// The variables that a server gets from a host with no references. A shell that starts the server fills them in.
    pub passes: Option<Passes>,
    /// The user's variables that a server does not inherit. Without a row it inherits all.
    pub withholds: Option<WithheldVariables>,
    /// Text that is plain in the source and that the host takes for a reference.
    pub also_expands: Option<Expansion>,
    /// The keys of an entry that the source dialect lacks, or spells otherwise.
    #[serde(default)]
    keys: Vec<KeyRow>,
    /// What goes wrong in an entry that is written as the rest of the table says.
    #[serde(default)]
    pub faults: Vec<EntryFault>,
    pub transports: BTreeMap<Transport, TransportRow>,
    /// In a scope with no row, arcus cannot give the host a server.
    #[serde(default)]
    pub(super) scope: ByScope<ServersPlace>,
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct EntryFault {
    /// The keys of the entry whose texts are looked at.
    #[serde(rename = "in")]
    pub keys: Vec<String>,
    /// The texts are the names in a map, and not its values.
    #[serde(default)]
    pub names: bool,
    /// A text is at fault if it matches `pattern`, and does not match `unless`. Either may be left out.
    pub pattern: Option<Pattern>,
    pub unless: Option<Pattern>,
    /// The host rejects such an entry, so a waiver leaves the server out.
    #[serde(default)]
    pub is_invalid: bool,
    /// The finding's message, what the host does, and how the author avoids it.
    pub fault: String,
    pub note: String,
    pub help: String,
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

impl EntryFault {
    pub fn is_found_in(&self, text: &str) -> bool {
        let matches = |pattern: &Pattern| pattern.is_found_in(text);
        self.pattern.as_ref().is_none_or(matches) && !self.unless.as_ref().is_some_and(matches)
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct KeyRow {
    is: EntryPart,
    key: String,
    /// Every scope and every transport, unless some are named.
    scopes: Option<Vec<Scope>>,
    transport: Option<Transport>,
    #[serde(rename = "evidence")]
    _evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EntryPart {
    Url,
    Headers,
    /// A map from a header to the variable that is all of its value.
    VariableHeaders,
    /// The name of the variable that holds a bearer token.
    BearerVariable,
    /// The only tools that the model is offered.
    Tools,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EntryShape {
    /// `command`, `args` and `env`.
    #[default]
    CommandAndArgs,
    /// One list in `command`, and `environment`.
    CommandList,
    /// An item of a list, with its `name`, its `transport`, one list in `command`, and `env`.
    NamedItem,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Passes {
    All,
    /// Those that the entry lists under this key.
    ListedIn(String),
    Only(Vec<String>),
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WithheldVariables {
    pub names: Pattern,
    #[serde(rename = "evidence")]
    _evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expansion {
    pub pattern: String,
    pub note: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct TransportRow {
    /// Without one, the host tells the transport from the entry's keys.
    pub name: Option<String>,

    #[expect(dead_code, reason = "every row must have it; `hosts` and `probe` read it from the table's text")]
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ServersPlace {
    /// `{plugin}` is filled in. It may be the plugin's manifest.
    pub file: String,
    #[serde(default)]
    pub shape: EntryShape,
    /// The entries of this file name no transport.
    #[serde(default)]
    pub is_untyped: bool,
    /// The keys of the file besides `key`.
    #[serde(default)]
    pub header: Map<String, Value>,
    /// Another host's file whose servers this one starts too, unless `file` has one of the same name.
    pub also_reads: Option<String>,
    /// A list of the servers of `file` that the host is not to start.
    pub disables: Option<super::Setting>,
    /// A list that the host reads only when there is no `file`.
    pub hides: Option<String>,
    /// The key of the file under which the servers are listed.
    pub key: String,
    /// Others write to the file too, and arcus owns only its own entries.
    #[serde(default)]
    pub is_shared: bool,
    /// How an entry names the output's folder, the project's, and the plugin's data folder.
    pub base: Option<String>,
    pub project: Option<String>,
    pub data: Option<String>,
    /// Only a shell fills in `base`.
    #[serde(default)]
    pub base_needs_shell: bool,
    /// `base` for the program, where that differs.
    pub program_base: Option<String>,
    /// The host takes only a bare name or a path from `./` as the program. This program starts any other.
    pub launcher: Option<String>,
    /// The `cwd` without which `base` does not hold. It starts the server in the plugin's folder.
    pub base_cwd: Option<String>,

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
    pub fn place(&self, scope: Scope) -> Option<&ServersPlace> {
        self.scope.get(scope)
    }

    /// The host's own key for a part of an entry.
    pub fn key(&self, part: EntryPart, transport: Transport, scope: Scope) -> Option<&str> {
        let applies =
            |row: &&KeyRow| in_scope(&row.scopes, scope) && row.transport.is_none_or(|only| only == transport);
        self.keys.iter().filter(applies).find(|row| row.is == part).map(|row| row.key.as_str())
    }
}
