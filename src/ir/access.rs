//! What an agent can really do on one host.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Builtin, McpTool, Power, Tool};

#[derive(Clone, Debug, Default)]
pub struct Access<'a> {
    pub powers: BTreeSet<Power>,
    /// The powers that reach only some commands, paths or names.
    pub limited: BTreeSet<Power>,
    /// In the order of the host's table.
    pub tools: Vec<HeldTool<'a>>,
    /// Of the MCP calls that were asked about, those that it can make. [`McpTool::ANY`] is always asked about.
    pub mcp: Vec<McpTool>,
    /// It keeps notes from one run to the next, which is a way to write.
    pub has_memory: bool,
}

/// One of a host's tools, as an agent has it.
#[derive(Clone, Debug)]
pub struct HeldTool<'a> {
    pub name: &'a str,
    pub power: Option<Power>,
    pub jobs: &'a [Builtin],
    /// What else has to hold for the host to offer it.
    pub when: Option<&'a str>,
    /// A tool that takes its place when the agent has both.
    pub replaced_by: Option<&'a str>,
    /// The host gives it to every agent.
    pub is_unavoidable: bool,
    /// An agent with this tool is shown the skills, and loads one by reading it.
    pub loads_skills: bool,
    pub limits: Limits,
    /// A guard checks its calls, and its limits are in the source's patterns.
    pub is_guarded: bool,
}

/// The commands, paths or names that a tool reaches, as the host's own patterns.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Limits {
    /// When set, nothing else is allowed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only: Option<BTreeSet<String>>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub never: BTreeSet<String>,
}

impl Limits {
    pub fn is_whole(&self) -> bool {
        self.only.is_none() && self.never.is_empty()
    }
}

impl HeldTool<'_> {
    pub fn does(&self, tool: &Tool) -> bool {
        tool.is_done_by(self.name, self.jobs)
    }
}

impl<'a> Access<'a> {
    /// With no MCP tool and no memory.
    pub fn of_tools(tools: Vec<HeldTool<'a>>) -> Self {
        let mut access = Self { tools, ..Self::default() };
        access.powers = access.tools.iter().filter_map(|tool| tool.power).collect();
        for &power in &access.powers {
            if access.tools_with(power).all(|tool| !tool.limits.is_whole()) {
                access.limited.insert(power);
            }
        }
        if access.tools.iter().any(|tool| tool.loads_skills) {
            access.powers.insert(Power::Skill);
        }
        access
    }

    /// Without the tools that another takes the place of. That is the list that the model sees.
    pub fn into_offered(mut self) -> Self {
        let names = self.tools.iter().map(|tool| tool.name).collect_vec();
        self.tools.retain(|tool| !tool.replaced_by.is_some_and(|other| names.contains(&other)));
        self
    }

    pub fn tool(&self, name: &str) -> Option<&HeldTool<'a>> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    /// The tools that confer a power.
    pub fn tools_with(&self, power: Power) -> impl Iterator<Item = &HeldTool<'a>> {
        self.tools.iter().filter(move |tool| tool.power == Some(power))
    }

    /// Whether it gets the MCP servers that nothing names, such as the end user's own.
    pub fn is_open_to_mcp(&self) -> bool {
        self.mcp.contains(&McpTool::ANY)
    }

    /// The MCP calls that have a name: `server`, or `server/tool`.
    pub fn mcp_names(&self) -> BTreeSet<String> {
        self.mcp.iter().filter_map(McpTool::name).collect()
    }

    /// "read, shell (limited), MCP `github`".
    pub fn in_words(&self) -> String {
        let mut words = Vec::new();
        for power in &self.powers {
            words.push(if self.limited.contains(power) { format!("{power} (limited)") } else { power.to_string() });
        }
        words.extend(self.mcp_names().iter().map(|name| format!("MCP `{name}`")));
        if self.is_open_to_mcp() {
            words.push("the user's MCP servers".to_owned());
        }
        if words.is_empty() { "none".to_owned() } else { words.join(", ") }
    }
}
