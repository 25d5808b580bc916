//! A host's tools, and how an agent's file selects them.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use itertools::Itertools;
use serde::Deserialize;
use wildmatch::WildMatch;

use super::{Evidence, Pattern, ProbeName};
use crate::ir::mcp::plain_name;
use crate::ir::{Builtin, HeldTool, Limits, McpTool, Power, Scope, Tool};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Tools {
    pub format: ListFormat,
    #[serde(default)]
    pub ignores_case: bool,
    /// An entry may have `*` in it.
    #[serde(default)]
    pub has_wildcards: bool,
    /// The entry that grants every tool.
    pub everything: Option<String>,
    /// An agent with no allowlist gets no tool.
    #[serde(default)]
    pub needs_allowlist: bool,
    /// Where an empty allowlist grants every tool, the lists that grant none.
    pub nothing: Option<Lists>,
    /// Rules that deny a power once more, where it is not known that the lists are enough.
    pub backstop: Option<Backstop>,
    /// The key whose `true` tells an agent to change nothing. Its row says which tools that removes.
    pub read_only: Option<String>,
    /// An entry's `(…)` is discarded, so it means the whole tool. Otherwise the entry means nothing.
    #[serde(default)]
    pub discards_scopes: bool,
    /// What the host does with an entry such as `Bash(git:*)`.
    pub on_scopes: String,
    /// How it is known that the list is enforced as this table says.
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    pub(super) _probe: ProbeName,
    pub mcp: McpNames,
    pub rows: Vec<ToolRow>,
    /// The positions of the rows that each entry selects. It is made on first use, after `extra-tools` are added.
    #[serde(skip)]
    by_entry: OnceLock<HashMap<String, Vec<usize>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ListFormat {
    /// An allowlist in one string, with commas.
    CommaString,
    /// An allowlist as a YAML list.
    List,
    /// A map from wildcard to `allow`, `ask` or `deny`. The last match wins, and with none a tool is allowed.
    Rules,
    /// Nothing in an agent's file chooses its tools: it has its parent's.
    None,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lists {
    #[serde(default)]
    pub allowed: Vec<String>,
    pub denied: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Backstop {
    /// The key of the header, and the key under it that holds the list of rules.
    pub keys: [String; 2],
    /// What a rule says that lets a call through without asking the user.
    pub approves: serde_json::Map<String, serde_json::Value>,
    /// The rule that denies each power.
    pub rules: BTreeMap<Power, serde_json::Value>,
}

/// One tool, as the model is offered it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ToolRow {
    pub name: String,
    pub power: Option<Power>,
    /// The neutral tools whose job it does.
    #[serde(default)]
    pub does: Vec<Builtin>,
    /// The jobs that the host has no tool for, and that the model does with this one.
    #[serde(default)]
    pub stands_in_for: Vec<Builtin>,
    /// The keys that lead to a flag in an agent's file whose `false` withholds it.
    #[serde(default)]
    pub switch: Vec<String>,
    /// The entries that select it, the best first. Without any, its own name does.
    #[serde(default)]
    pub selected_by: Vec<String>,
    #[serde(default)]
    pub offered: Offered,
    /// What else has to hold for the host to offer it.
    pub when: Option<String>,
    /// A tool that takes its place when the agent has both.
    pub replaced_by: Option<String>,
    /// Another tool whose denial removes this one too.
    pub denied_with: Option<String>,
    /// What the host can limit the tool to.
    pub scope: Option<ScopeKind>,
    /// An agent with this tool is shown the skills, and loads one by reading it.
    #[serde(default)]
    pub loads_skills: bool,
    /// What the end user has to set before a subagent can use it.
    pub needs: Option<String>,
    /// It comes from `extra-tools`, not from the table.
    #[serde(skip)]
    pub is_extra: bool,
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    pub(super) _probe: ProbeName,
}

/// Which subagents get a tool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Offered {
    /// Those that select it, and those with no allowlist.
    #[default]
    ByDefault,
    /// Only those that select it.
    WhenSelected,
    Always,
    /// None: it is for the main session.
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ScopeKind {
    Commands,
    Paths,
    Names,
}

/// How a tool list names MCP tools. `{server}`, `{tool}` and `{plugin}` are filled in.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct McpNames {
    pub tool: String,
    /// All of a server's tools, the best spelling first.
    pub server: Vec<String>,
    /// The same, where the spelling can only deny.
    #[serde(default)]
    pub denied_server: Vec<String>,
    /// Every MCP tool. It can only deny, unless `all-grants`.
    pub all: Option<String>,
    #[serde(default)]
    pub all_grants: bool,
    /// What an entry of an allowlist has to match. Any other grants nothing, or makes the host drop the agent.
    pub grant_pattern: Option<Pattern>,
    /// The host shortens a longer name, and the entry then grants nothing.
    pub longest: Option<usize>,
    /// The host sends a name as it is, and some of its providers reject a request with a longer one.
    pub providers_take: Option<usize>,
    /// No subagent gets an MCP tool.
    #[serde(default)]
    pub main_session_only: bool,
    /// The name of a server that comes with an installed plugin, where it is not just the server's.
    pub bundled_server: Option<String>,
    /// In a name, `_` stands for every sign but ASCII letters, digits and `-`.
    #[serde(default)]
    pub plain_names: bool,
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    pub(super) _probe: ProbeName,
}

impl Tools {
    pub(super) fn name_rows(&mut self) {
        for row in self.rows.iter_mut().filter(|row| row.selected_by.is_empty()) {
            row.selected_by.push(row.name.clone());
        }
    }

    pub fn row(&self, name: &str) -> Option<&ToolRow> {
        self.rows.iter().find(|row| row.name == name)
    }

    /// An entry as the host reads it, which may be without its `(…)`.
    pub fn as_read<'e>(&self, entry: &'e str) -> &'e str {
        match entry.split_once('(') {
            Some((name, _)) if self.discards_scopes => name.trim(),
            _ => entry.trim(),
        }
    }

    pub fn selects(&self, entry: &str, row: &ToolRow) -> bool {
        if self.has_wildcards && entry.contains(['*', '?']) {
            let wildcard =
                if self.ignores_case { WildMatch::new_case_insensitive(entry) } else { WildMatch::new(entry) };
            return row.selected_by.iter().any(|name| wildcard.matches(name));
        }
        row.selected_by.iter().any(|name| name == entry || (self.ignores_case && name.eq_ignore_ascii_case(entry)))
    }

    pub fn selected_by(&self, entry: &str) -> impl Iterator<Item = &ToolRow> {
        let positions = self.positions(entry);
        (0..positions.len()).filter_map(move |at| self.rows.get(positions[at]))
    }

    /// Where the rows that an entry selects stand in the table.
    pub fn positions(&self, entry: &str) -> Cow<'_, [usize]> {
        let search = |entry: &str| self.rows.iter().positions(|row| self.selects(entry, row)).collect_vec();
        let by_entry = self.by_entry.get_or_init(|| {
            let entries = self.rows.iter().flat_map(|row| &row.selected_by).unique();
            entries.map(|entry| (entry.clone(), search(entry))).collect()
        });
        by_entry.get(entry).map_or_else(|| search(entry).into(), |positions| positions.into())
    }
}

impl ToolRow {
    pub fn does(&self, tool: &Tool) -> bool {
        tool.is_done_by(&self.name, &self.does)
    }

    /// The tool in the hands of an agent.
    pub fn held(&self, limits: Limits) -> HeldTool<'_> {
        HeldTool {
            name: &self.name,
            power: self.power,
            jobs: &self.does,
            when: self.when.as_deref(),
            replaced_by: self.replaced_by.as_deref(),
            is_unavoidable: self.offered == Offered::Always,
            loads_skills: self.loads_skills,
            limits,
            is_guarded: false,
        }
    }
}

impl McpNames {
    /// The entry that grants these tools. `None` where the host has none that would.
    pub fn spell(&self, tools: &McpTool, scope: Scope) -> Option<String> {
        let entry = self.entry(tools, self.server.first(), scope)?;
        let is_cut_short = self.longest.is_some_and(|longest| entry.len() > longest);
        let is_taken = self.grant_pattern.as_ref().is_none_or(|pattern| pattern.is_found_in(&entry));
        (is_taken && !is_cut_short).then_some(entry)
    }

    /// The same for a denylist.
    pub fn spell_denial(&self, tools: &McpTool, scope: Scope) -> Option<String> {
        self.entry(tools, self.server.first().or(self.denied_server.first()), scope)
    }

    fn entry(&self, tools: &McpTool, whole_server: Option<&String>, scope: Scope) -> Option<String> {
        match (&tools.server, &tools.tool) {
            (None, _) => self.all.clone(),
            (Some(_), None) => Some(self.fill(whole_server?, tools, scope)),
            (Some(_), Some(_)) => Some(self.fill(&self.tool, tools, scope)),
        }
    }

    pub fn fill(&self, template: &str, tools: &McpTool, scope: Scope) -> String {
        let own_name = tools.server.as_deref().unwrap_or_default();
        let server = match (&self.bundled_server, &tools.plugin) {
            // In other scopes the server arrives through a settings file, like the user's own.
            (Some(form), Some(plugin)) if scope == Scope::Plugin => {
                form.replace("{plugin}", plugin).replace("{server}", own_name)
            }
            _ => own_name.to_owned(),
        };
        let tool = tools.tool.as_deref().unwrap_or_default();
        if !self.plain_names {
            return template.replace("{server}", &server).replace("{tool}", tool);
        }
        // A tool may be a pattern, whose `*` stays.
        template.replace("{server}", &plain_name(&server)).replace("{tool}", &tool.replace('.', "_"))
    }
}
