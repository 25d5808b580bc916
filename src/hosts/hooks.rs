//! Where a host looks for hooks, and what an adapter has to know to run them there.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::scopes::ByScope;
use super::{Basis, Evidence, ProbeName};
use crate::ir::Scope;
use crate::ir::features::{Feature, PayloadKey, Reply};
use crate::ir::hooks::Event;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Hooks {
    /// In a scope with no row, the host runs no hook.
    #[serde(default)]
    pub(super) scope: ByScope<HooksPlace>,
    /// Without one, the host runs the source's hooks as they are, and needs neither `events` nor `tools`.
    pub adapter: Option<Adapter>,
    pub guard: GuardRow,
    /// Of the source dialect's own host.
    pub variables: Option<HookVariables>,
    /// For a host that may give a hook's one command to PowerShell. Another has `{powershell}` in its starter, or
    /// needs a POSIX shell.
    pub windows: Option<WindowsRow>,
    #[serde(default)]
    pub events: BTreeMap<Event, EventRow>,
    /// By the name that the host gives a hook.
    #[serde(default)]
    pub tools: IndexMap<String, HookToolRow>,
    /// The tools that are new or have other arguments on the host's next major version, which loads the same output.
    #[serde(default)]
    pub next_tools: IndexMap<String, HookToolRow>,
}

/// The `CLAUDE_` variables in a hook's environment.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct HookVariables {
    pub sets: Vec<String>,
    /// Those that depend on the user's settings. A `*` stands for the rest of a name.
    pub may_have: Vec<String>,
    #[serde(rename = "evidence")]
    _evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct WindowsRow {
    pub shell: WindowsShell,
    #[serde(rename = "evidence")]
    _evidence: Evidence,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WindowsShell {
    /// The command is a script, with the payload on standard input.
    Powershell,
    /// The command is the end of a pipeline that brings the payload.
    PowershellPipeline,
}

/// `{plugin}` is filled in.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct HooksPlace {
    pub file: String,
    /// The file is the user's, and arcus owns only its own entries.
    #[serde(default)]
    pub is_shared: bool,
    /// Where the adapter goes, when it is not `file` itself.
    pub adapter: Option<String>,
    /// Where the guard goes, on a host that can tell it who is calling.
    pub guard: Option<String>,
    /// The variable that gives a hook the output's folder. Without one, hooks start in that folder.
    pub base_variable: Option<String>,
    /// The host does not set that variable, and pastes its value into the command.
    #[serde(default)]
    pub pastes_variable: bool,
    /// Hooks may start in any folder below the output's.
    #[serde(default)]
    pub starts_below: bool,
    /// Another host's file whose hooks this one runs as well, with nothing translated and no setting against it.
    pub also_reads: Option<String>,
    /// The same for a file in which nothing can mute a hook, and which the user can have the host skip.
    pub imports: Option<ImportedHooks>,
    /// A second folder whose files it runs like those beside `file`.
    pub other_folder: Option<String>,
    /// What users have to do before the host runs a hook from this place, besides what the adapter needs.
    pub needs: Option<String>,
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ImportedHooks {
    pub file: String,
    /// The step, as an order to the end user.
    pub turn_off_by_hand: String,
}

/// How a hook can be made to hold for one agent or skill.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct GuardRow {
    pub caller: Caller,
    /// What the host does that keeps a guard from being relied on. A restriction that needs one stays refused.
    pub refusal: Option<String>,
    /// When it runs no guard, although it does in ordinary use.
    pub skips_when: Option<String>,
    /// What users have to do before it runs the guard.
    #[serde(default)]
    pub needs: ByScope<String>,
    /// A person can select an agent for the main conversation, which then ends with `Stop`.
    #[serde(default)]
    pub selects_agents: bool,
    /// The keys without which selecting an agent runs another in its place, which has no guard.
    #[serde(default)]
    pub selectable: Map<String, Value>,
    /// A hook can tell when a skill is loaded, by the model or by a person.
    #[serde(default)]
    pub shows_skills: bool,
    /// A hook in the file of a plugin's agent is not told where the plugin lies.
    #[serde(default)]
    pub hides_root: bool,
    /// A hook may run in the user's own shell, which can be of any kind.
    #[serde(default)]
    pub has_any_shell: bool,
    /// The argument of the shell tool that says where a command runs.
    pub folder_argument: Option<String>,
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

/// How a hook learns which agent is acting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Caller {
    /// The host tells every hook.
    Payload,
    /// Only a hook in the agent's own file knows.
    Frontmatter,
    Unknown,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Adapter {
    pub entry: EntryPoint,
    /// A variable that this host sets for a hook, and the others that read the same file do not.
    pub marker: Option<String>,
    pub mcp: McpName,
    /// The item of a hooks file that starts the adapter, with `{command}`, `{powershell}`, `{event}` and `{name}`.
    #[serde(default)]
    pub starter: Value,
    /// The items are in one list, and not in one for each event.
    #[serde(default)]
    pub has_one_list: bool,
    /// The keys of a hooks file besides `hooks`.
    #[serde(default)]
    pub header: Map<String, Value>,
    /// The source's name for a key of the payload, to the host's. A dot reaches into an object.
    #[serde(default)]
    pub payload: IndexMap<String, String>,
    /// The keys that a hook gets on every event for which Claude Code has them, of those that some host leaves out.
    #[serde(default)]
    pub tells: Vec<PayloadKey>,
    /// The `type` of a line in the host's transcript that has a message of the model's under `data.content`.
    pub message_line: Option<String>,
    /// A call has no `agent_type`, and its `agent_id` is the agent's name, a hyphen and more.
    #[serde(default)]
    pub has_agent_in_id: bool,
    /// The host takes a command that fails for a call that succeeded. This regular expression finds it in the result.
    pub failed_command: Option<String>,
    /// A hook that prints nothing has failed, so one with nothing to say prints `{}`.
    #[serde(default)]
    pub needs_reply: bool,
    /// A tool's result comes as JSON in a text.
    #[serde(default)]
    pub has_encoded_results: bool,
    /// The variables and payload keys by which a script would know this host, and then reply in the host's own form.
    #[serde(default)]
    pub hides: Vec<String>,
    /// What users have to do before the host runs a hook.
    pub needs: Option<String>,
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

/// How the host reaches the adapter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EntryPoint {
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
    /// The characters that it can have, besides letters, digits and `_`.
    #[serde(default = "hyphen")]
    pub keeps: String,
    /// A regular expression for what the host appends to a name in which it has replaced a character.
    pub suffix: Option<String>,
    /// The name of a server that comes with a plugin, from `{plugin}` and `{server}`. The host writes it in lower case.
    bundled_server: Option<String>,
    /// The host uses the name that a server reports for itself, in lower case and cut to this length.
    pub reported_name_limit: Option<usize>,
    pub cuts: Option<Cut>,
    /// The name has only the prefix and the tool. The server is under this key, in an event's `other-name` alone.
    pub server_key: Option<String>,
}

/// A name with more characters than `over` is shortened, and only the first `keeps` of them are sure to stay.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Cut {
    pub over: usize,
    pub keeps: usize,
    /// So many stay that the adapter can tell which of a matcher's names it was.
    #[serde(default)]
    pub is_recognisable: bool,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all(deserialize = "kebab-case", serialize = "camelCase"))]
pub struct EventRow {
    /// The host's name for the event, where it has another.
    #[serde(skip_serializing)]
    pub name: Option<String>,
    /// Another event of the host's that can stand for this one.
    #[serde(skip_serializing)]
    pub other_name: Option<String>,
    /// Takes the place of the adapter's.
    #[serde(skip_serializing)]
    pub starter: Option<Value>,
    /// The host's words for the event's subject, and the source's word for each. `""` is for no word.
    #[serde(default)]
    pub values: BTreeMap<String, String>,
    /// The JSON that has each effect. `{}` stands for the text or the value. On its own it is plain output, which for
    /// `block` goes to stderr, with exit status 2. An adapter in the host's process needs only the keys.
    #[serde(default)]
    pub replies: BTreeMap<Reply, Value>,
    /// Besides the adapter's.
    #[serde(default, skip_serializing)]
    pub tells: Vec<PayloadKey>,
    /// The host fires it inside subagents too, which the adapter has to ignore.
    #[serde(default)]
    pub skips_subagents: bool,
    /// The host's event is this one only when the payload has something under this key, or nothing under that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only_with: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only_without: Option<String>,
    /// The starter has the host deny the call when the command fails.
    #[serde(default, skip_serializing)]
    pub fails_closed: bool,
    /// A headless run does not have the event.
    #[serde(default, skip_serializing)]
    pub is_interactive: bool,
    /// What the host leaves undone of the event's purpose. The hook runs if that is waived.
    #[serde(skip_serializing)]
    pub shortfall: Option<String>,
    #[serde(skip_serializing)]
    pub lapse: Option<BlockingLapse>,
    /// A difference that remains, for the install notes.
    #[serde(skip_serializing)]
    pub note: Option<String>,
    #[serde(skip_serializing)]
    pub evidence: Evidence,
    #[serde(default, skip_serializing, rename = "probe")]
    _probe: ProbeName,
}

/// Where a hook that blocks has no effect, although it mostly does.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BlockingLapse {
    /// What the host does.
    pub effect: String,
    /// It concerns only the hooks for this tool of the source's.
    pub tool: Option<String>,
}

/// `Tool` in the adapter says what each key means.
#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct HookToolRow {
    pub name: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub opaque: bool,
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

impl Hooks {
    pub fn place(&self, scope: Scope) -> Option<&HooksPlace> {
        self.scope.get(scope)
    }

    pub fn entry_point(&self) -> EntryPoint {
        self.adapter.as_ref().map_or(EntryPoint::Command, |adapter| adapter.entry)
    }

    /// Whether the hooks file starts the guard. Otherwise an agent's file does, or the host loads the script itself.
    pub fn lists_guard(&self) -> bool {
        self.guard.caller == Caller::Payload && self.entry_point() == EntryPoint::Command
    }

    /// Whether it is only said that a hook can block a call.
    pub fn has_untried_gate(&self) -> bool {
        let row = self.events.get(&Event::PreToolUse);
        row.is_some_and(|row| matches!(row.evidence.basis, Basis::Docs | Basis::Inferred))
    }

    /// Whether an adapted hook can rely on the feature.
    pub fn has(&self, event: Event, feature: Feature) -> bool {
        let (Some(adapter), Some(row)) = (&self.adapter, self.events.get(&event)) else { return false };
        match feature {
            Feature::Reply(Reply::Context) if event.is_stop() => row.replies.contains_key(&Reply::Block),
            Feature::Reply(reply) => row.replies.contains_key(&reply),
            Feature::Key(key) => adapter.tells.contains(&key) || row.tells.contains(&key),
        }
    }

    /// What users have to do before the host runs an adapted hook in this scope.
    pub fn needs(&self, scope: Scope) -> impl Iterator<Item = &String> {
        let of_place = self.place(scope).and_then(|place| place.needs.as_ref());
        self.adapter.iter().flat_map(|adapter| &adapter.needs).chain(of_place)
    }
}

impl HookToolRow {
    /// The source's tools that a call can stand for. A patch also adds and deletes files.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let named = [&self.name].into_iter().chain(&self.also).map(String::as_str);
        named.chain(self.patch.is_some().then_some("Write"))
    }
}

fn hyphen() -> String {
    "-".to_owned()
}

impl McpName {
    /// A server's or a tool's name with only the characters that the host keeps.
    pub fn spell(&self, name: &str) -> String {
        name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_' && !self.keeps.contains(c), &self.filler)
    }

    pub fn bundled_server(&self, plugin: &str, name: &str) -> String {
        match &self.bundled_server {
            Some(form) => self.server(&form.replace("{plugin}", plugin).replace("{server}", name)).to_lowercase(),
            None => self.server(name),
        }
    }

    pub fn server(&self, name: &str) -> String {
        let name = self.spell(name);
        match self.reported_name_limit {
            Some(limit) => name.to_lowercase().chars().take(limit).collect(),
            None => name,
        }
    }
}
