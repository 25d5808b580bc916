//! Findings for the MCP tools that an agent would lose or gain.

use super::check::ToolCheck;
use crate::diagnostics::{Finding, Rule};
use crate::ir::{Catalog, Gap, Grant, McpTool, ToolRule};

const NO_MCP: &str = "gives a subagent no MCP tool";

/// A host's list may have wildcards, so it can only be judged by trying calls on it.
pub fn calls_to_try(grant: &Grant, catalog: &Catalog) -> Vec<McpTool> {
    let mut calls = Vec::new();
    for named in grant.listed().iter().chain(&grant.denied).filter_map(ToolRule::mcp) {
        calls.extend(calls_for(named));
    }
    for named in grant.listed().iter().filter_map(ToolRule::mcp) {
        calls.extend(servers_with_longer_names(named, catalog));
    }
    calls
}

/// What an entry names, and another tool of the same server.
fn calls_for(named: &McpTool) -> [McpTool; 2] {
    [named.clone(), McpTool { tool: None, ..named.clone() }]
}

/// A host's wildcard for `db` may take in the tools of `db_admin`.
fn servers_with_longer_names(named: &McpTool, catalog: &Catalog) -> Vec<McpTool> {
    let McpTool { server: Some(granted), tool: None, .. } = named else { return Vec::new() };
    let longer = catalog.servers_starting_with(granted).filter(|(server, _)| server != granted);
    longer.map(|(server, plugin)| McpTool::of_server(server, plugin)).collect()
}

impl ToolCheck<'_> {
    pub(super) fn mcp_tools(&mut self) {
        for rule in self.grant.listed() {
            let Some(named) = rule.mcp() else { continue };
            if calls_for(named).into_iter().any(|call| self.gaps.contains(&Gap::LosesMcp(call))) {
                self.lost_entry(rule, named);
            }
            self.long_name(rule, named);
        }
        for rule in &self.grant.denied {
            let Some(named) = rule.mcp() else { continue };
            if calls_for(named).into_iter().any(|call| self.gaps.contains(&Gap::GainsMcp(call))) {
                self.unenforced_denial(rule, "can name only one tool of a server, or all of them");
            }
        }
        self.unnamed_servers();
        for rule in self.grant.listed() {
            let Some(named) = rule.mcp() else { continue };
            for call in servers_with_longer_names(named, self.site.unit.target.catalog) {
                let server = call.name().unwrap_or_default();
                if self.gaps.contains(&Gap::GainsMcp(call)) {
                    self.gained_server(rule, &server);
                }
            }
        }
    }

    fn lost_entry(&mut self, rule: &ToolRule, named: &McpTool) {
        let (effect, help) = if self.reader.host.tools.mcp.main_session_only {
            (NO_MCP, "leave the host out with `hosts` in the `arcus:` block")
        } else if named.server.is_none() {
            ("has no entry for it in an allowlist", "name each server")
        } else if named.tool.is_none() {
            ("has no entry for it in an allowlist", "name each tool, as `mcp__server__tool`")
        } else {
            ("gives the tool another name, which no entry can match", "give the server a short and plain name")
        };
        let message = format!("`{}` cannot be granted", rule.written);
        self.report(Finding::new(Rule::UnavailableTool, &rule.span, message).help(help), effect);
    }

    fn long_name(&mut self, rule: &ToolRule, named: &McpTool) {
        let names = &self.reader.host.tools.mcp;
        let Some(most) = names.providers_take.filter(|_| named.tool.is_some()) else { return };
        if names.spell(named, self.reader.scope).is_some_and(|name| name.len() > most) {
            let message = format!("the tool's name has more than {most} characters with its server's");
            let finding = Finding::new(Rule::OverLimit, &rule.span, message).help("give the server a shorter name");
            self.report(finding.warning(), "sends the whole name, for which some providers reject every request");
        }
    }

    fn gained_server(&mut self, rule: &ToolRule, server: &str) {
        let message = format!("`{}` would also grant the server `{server}`", rule.written);
        let help = format!("add `mcp__{server}` to `disallowedTools`, or rename one of the two servers");
        let finding = Finding::new(Rule::UnenforcedRestriction, &rule.span, message).help(help);
        self.report(finding, "tells the tools of a server by the start of their names");
    }

    /// The servers that nothing names, such as the end user's own.
    fn unnamed_servers(&mut self) {
        if self.gaps.contains(&Gap::GainsMcp(McpTool::ANY)) {
            let message = "the agent would get MCP tools that it is not granted";
            let finding = Finding::new(Rule::UnenforcedRestriction, &self.list_span(), message);
            self.report(finding, "offers the tools of every server");
        }
        // An allowlist that names them all has a finding for that entry.
        if !self.grant.is_open() || !self.gaps.contains(&Gap::LosesMcp(McpTool::ANY)) {
            return;
        }
        if self.reader.host.tools.mcp.main_session_only {
            let message = "an agent with no allowlist goes without MCP tools";
            let finding = Finding::new(Rule::NarrowedTools, &self.list_span(), message);
            self.report(finding.help("list the tools that it needs in `tools`"), NO_MCP);
        } else {
            let message = "the denylist becomes an allowlist, without the end user's own MCP servers";
            let finding = Finding::new(Rule::NarrowedTools, &self.list_span(), message)
                .help("list the agent's tools in `tools`, with the servers that it needs");
            self.report(finding, "has no denylist, and no entry for all servers");
        }
    }
}
