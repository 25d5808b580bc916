//! Limits inside a power that the agent keeps: denied tools, scopes, and single MCP tools.

use itertools::Itertools;

use super::check::Check;
use super::scopes;
use crate::base::words::series;
use crate::diagnostics::Rule;
use crate::ir::{McpTool, Tool, ToolRule};

impl Check<'_> {
    pub(super) fn unenforced_denial(&mut self, rule: &ToolRule, effect: &str) {
        self.report(
            Rule::UnenforcedRestriction,
            &rule.span,
            format!("`{}` cannot be denied on its own", rule.written),
            effect,
            None,
        );
    }

    /// Denials inside a power that the agent keeps.
    pub(super) fn denials(&mut self) {
        let powers = self.granted;
        let inside =
            |rule: &&ToolRule| rule.scopes.is_empty() && rule.tool.power().is_none_or(|power| powers.contains(&power));
        for rule in self.grant.denied.iter().filter(inside) {
            let doing = self.access.tools.iter().copied().filter(|row| row.does(&rule.tool));
            let doing = doing.map(|row| {
                row.when.as_ref().map_or(format!("`{}`", row.name), |when| format!("`{}` when {when}", row.name))
            });
            let doing = doing.collect_vec();
            if !doing.is_empty() {
                self.unenforced_denial(
                    rule,
                    &format!("grants it together with another tool, as {}", series(doing, "or")),
                );
            }
        }
    }

    pub(super) fn scopes(&mut self) {
        let (site, reader, grant) = (&self.site, self.reader, self.grant);
        let is_enforced = |rule: &ToolRule, is_denial: bool| {
            let doing = self.access.tools.iter().filter(|row| row.does(&rule.tool)).collect_vec();
            // Where no tool does the job, another of its power stands in, and that one has no limit.
            let has_stand_in = doing.is_empty()
                && !is_denial
                && !reader.host.tools.rows.iter().any(|row| row.does(&rule.tool))
                && rule.tool.power().is_some_and(|power| self.access.tools_with(power).next().is_some());
            !has_stand_in
                && doing.iter().all(|row| {
                    let limits = self.access.limits.get(row.name.as_str());
                    if is_denial {
                        let denied = scopes::patterns(site, reader, row, [rule].into_iter());
                        denied.zip(limits).is_some_and(|(denied, limits)| denied.is_subset(&limits.never))
                    } else {
                        let allowed = scopes::patterns(site, reader, row, grant.scoped_grants());
                        allowed
                            .zip(limits.and_then(|it| it.only.as_ref()))
                            .is_some_and(|(allowed, only)| only.is_subset(&allowed))
                    }
                })
        };
        let grants =
            grant.scoped_grants().filter(|rule| !is_enforced(rule, false)).map(|rule| (rule, "is granted whole"));
        let denials =
            grant.scoped_denials().filter(|rule| !is_enforced(rule, true)).map(|rule| (rule, "is not denied"));
        for (rule, outcome) in grants.chain(denials).collect_vec() {
            let tool = rule.written.split('(').next().unwrap_or_default();
            let message = format!("the scope in `{tool}(…)` would not hold: what it names {outcome}");
            let help =
                format!("write `{tool}` if all of it is meant, or leave it out; or build the agent for fewer hosts");
            self.report(Rule::UnenforcedRestriction, &rule.span, message, &reader.host.tools.on_scopes, Some(help));
        }
    }

    /// A host's wildcard for `db` may take in the tools of `db_admin`.
    pub(super) fn servers_with_longer_names(&mut self) {
        for rule in self.grant.listed() {
            let Tool::Mcp(McpTool { server: Some(granted), tool: None, .. }) = &rule.tool else { continue };
            for (server, plugin) in self.site.unit.target.catalog.servers_starting_with(granted) {
                let (tool, plugin) = (Some("unnamed-tool".to_owned()), plugin.map(str::to_owned));
                let call = McpTool { server: Some(server.to_owned()), tool, plugin };
                if server != granted && !self.grant.grants_mcp(&call) && self.access.allows_mcp(&call) {
                    let message = format!("`{}` would also grant the server `{server}`", rule.written);
                    let help = format!("add `mcp__{server}` to `disallowedTools`, or rename one of the two servers");
                    let effect = "tells the tools of a server by the start of their names";
                    self.report(Rule::UnenforcedRestriction, &rule.span, message, effect, Some(help));
                }
            }
        }
    }

    /// Tries each tool that the source names, and another of the same server.
    pub(super) fn mcp_tools(&mut self) {
        const NO_MCP: &str = "gives a subagent no MCP tool";
        let names = &self.reader.host.tools.mcp;
        for rule in self.grant.listed().iter().chain(&self.grant.denied) {
            let Tool::Mcp(named) = &rule.tool else { continue };
            let server = named.server.clone().or(Some("unnamed-server".to_owned()));
            let calls = [named.tool.clone(), None].map(|tool| McpTool {
                server: server.clone(),
                tool: tool.or(Some("unnamed-tool".to_owned())),
                plugin: named.plugin.clone(),
            });
            let is_denial = self.grant.denied.iter().any(|denied| std::ptr::eq(denied, rule));
            let differs = |granted| {
                calls.iter().any(|it| self.grant.grants_mcp(it) == granted && self.access.allows_mcp(it) != granted)
            };
            if is_denial && differs(false) {
                self.unenforced_denial(rule, "can name only one tool of a server, or all of them");
            } else if !is_denial && differs(true) {
                let message = format!("`{}` cannot be granted", rule.written);
                let (effect, help) = match &named.server {
                    _ if names.main_session_only => (NO_MCP, "leave the host out with `hosts` in the `arcus:` block"),
                    None => ("has no entry for it in an allowlist", "name each server"),
                    Some(_) if named.tool.is_some() => (
                        "gives the tool another name, which no entry can match",
                        "give the server a short and plain name",
                    ),
                    Some(_) => ("has no entry for it in an allowlist", "name each tool, as `mcp__server__tool`"),
                };
                self.report(Rule::UnavailableTool, &rule.span, message, effect, Some(help.into()));
            }
        }
        let is_granted =
            self.grant.grants_mcp(&McpTool { server: Some("unnamed-server".into()), ..McpTool::default() });
        match (is_granted, self.access.is_open_to_mcp()) {
            (false, true) => {
                let message = "the agent would get MCP tools that it is not granted".to_owned();
                self.report(
                    Rule::UnenforcedRestriction,
                    &self.list_span(),
                    message,
                    "offers the tools of every server",
                    None,
                );
            }
            (true, false) if self.grant.is_open() && names.main_session_only => {
                let message = "an agent with no allowlist goes without MCP tools".to_owned();
                let help = "list the tools that it needs in `tools`".to_owned();
                self.report(Rule::NarrowedTools, &self.list_span(), message, NO_MCP, Some(help));
            }
            (true, false) if self.grant.is_open() => {
                let message = "the denylist becomes an allowlist, without the end user's own MCP servers".to_owned();
                let help = "list the agent's tools in `tools`, with the servers that it needs".to_owned();
                self.report(
                    Rule::NarrowedTools,
                    &self.list_span(),
                    message,
                    "has no denylist, and no entry for all servers",
                    Some(help),
                );
            }
            _ => {}
        }
    }
}
