//! What an agent can do on one host, from its native header alone.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::hosts::ToolRow;
use crate::hosts::reader::{Header, Reader};
use crate::ir::{McpTool, Power};

#[derive(Debug)]
pub struct Powers<'a> {
    pub held: BTreeSet<Power>,
    /// The held powers that reach only some commands, paths or names.
    pub limited: BTreeSet<Power>,
    pub tools: Vec<HeldTool<'a>>,
    /// Of the MCP tools that were asked about, those it can call: `server`, or `server/tool`.
    pub mcp: BTreeSet<String>,
    /// It also gets the MCP servers that nothing names, such as the end user's own.
    pub any_mcp: bool,
}

#[derive(Debug)]
pub struct HeldTool<'a> {
    pub row: &'a ToolRow,
    /// When set, nothing else is allowed.
    pub only: Option<BTreeSet<String>>,
    pub never: BTreeSet<String>,
}

impl<'a> Powers<'a> {
    /// A header cannot list the servers that a wildcard covers, so the caller names those it knows.
    pub fn of(reader: Reader<'a>, header: &Header, known_mcp: &[McpTool]) -> Self {
        let access = reader.access(header);
        let is_replaced = |row: &ToolRow| access.tools.iter().any(|it| Some(&it.name) == row.replaced_by.as_ref());
        let tools = access.tools.iter().filter(|row| !is_replaced(row)).map(|&row| {
            let limits = access.limits.get(row.name.as_str());
            HeldTool {
                row,
                only: limits.and_then(|limits| limits.only.clone()),
                never: limits.map(|limits| limits.never.clone()).unwrap_or_default(),
            }
        });
        let is_limited = |power: &Power| {
            let mut rows = access.tools_with(*power).peekable();
            rows.peek().is_some() && rows.all(|row| access.limits.contains_key(row.name.as_str()))
        };
        let callable = known_mcp.iter().filter(|it| it.server.is_some()).filter(|it| {
            access.allows_mcp(&McpTool { tool: it.tool.clone().or(Some("any".to_owned())), ..(*it).clone() })
        });
        let held = access.powers();
        Self {
            limited: held.iter().copied().filter(is_limited).collect(),
            held,
            tools: tools.collect(),
            mcp: callable.map(|it| it.server.iter().chain(&it.tool).join("/")).collect(),
            any_mcp: access.is_open_to_mcp(),
        }
    }

    /// "read, shell (limited), MCP `github`".
    pub fn in_words(&self) -> String {
        let limit = |power| if self.limited.contains(power) { " (limited)" } else { "" };
        let held = self.held.iter().map(|power| format!("{power}{}", limit(power)));
        let servers = self.mcp.iter().map(|name| format!("MCP `{name}`"));
        let words = held.chain(servers).chain(self.any_mcp.then(|| "the user's MCP servers".to_owned())).join(", ");
        if words.is_empty() { "none".to_owned() } else { words }
    }
}
