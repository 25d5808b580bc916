//! Holds the tools that an agent is predicted to have against those that it was offered.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Comparison;
use crate::base::words::quoted;
use crate::hosts::reader::Access;
use crate::hosts::{Basis, ToolRow};
use crate::ir::{Power, Tool};
use crate::lab::harness::session::Request;
use crate::lab::offer::{self, MCP_TOOLS};
use crate::lab::verify::prediction::Prediction;
use crate::lab::verify::report::Check;
use crate::lab::verify::servers::BundledTool;
use crate::lab::verify::{USER_SERVER, user_tool};

impl Comparison<'_> {
    pub(super) fn tools(&mut self, request: &Request) {
        let access = self.predicted.reader.access(&self.predicted.outcome.header.unpack());
        self.known_tools(&access, request);
        self.conditional_powers(&access, request);
        self.unknown_tools(request);
        if (self.witness.driver.habits.defers_mcp_tools)(request) {
            self.unobserved(Check::Mcp, "its model is shown MCP tools only after a search");
        } else {
            self.user_server(&access, request);
            self.bundled_tools(&access, request);
        }
    }

    fn known_tools(&mut self, access: &Access, request: &Request) {
        let host = self.predicted.reader.host;
        let offer::Differences { mut gained, mut lost } = offer::differences(host, access, request);
        if self.predicted.is_foreign {
            let (granted, offered) = (access.powers(), offered_powers(&host.tools.rows, request));
            let grant = &self.predicted.item.grant;
            let is_denied = |row: &ToolRow| row.does.iter().any(|job| grant.denial(&Tool::Builtin(*job)).is_some());
            gained.retain(|row| row.power.is_some_and(|power| !granted.contains(&power)) || is_denied(row));
            lost.retain(|row| row.power.is_some_and(|power| !offered.contains(&power)));
        }
        for (verb, rows) in [("gains", gained), ("loses", lost)] {
            for (power, rows) in rows.into_iter().sorted_by_key(|row| row.power).chunk_by(|row| row.power).into_iter() {
                let power = power.map(|power| format!(" ({power})")).unwrap_or_default();
                self.mismatch(Check::Tools, format!("{verb} {}{power}", quoted(rows.map(|row| &row.name), "and")));
            }
        }
    }

    /// A power whose every tool has a condition. If one of them was measured offline, one has to be there.
    fn conditional_powers(&mut self, access: &Access, request: &Request) {
        let offered = offered_powers(&self.predicted.reader.host.tools.rows, request);
        let model_bound = self.witness.driver.habits.model_bound_tools;
        let is_reachable = |row: &ToolRow| !model_bound.contains(&row.name.as_str());
        for power in access.powers().difference(&offered) {
            let rows = access.tools_with(*power).collect_vec();
            let Some(when) = rows.iter().map(|row| row.when.as_ref()).collect::<Option<Vec<_>>>() else { continue };
            if rows.iter().any(|row| row.evidence.basis == Basis::Measured && is_reachable(row)) {
                self.mismatch(Check::Tools, format!("loses every {power} tool"));
            } else if let Some(when) = when.first() {
                self.unobserved(Check::Tools, format!("{power} tools are offered only when {when}"));
            }
        }
    }

    fn unknown_tools(&mut self, request: &Request) {
        let is_bundled = |tool: &&str| self.witness.bundled.iter().any(|it| it.offered_as == *tool);
        let host = self.predicted.reader.host;
        let reported = host.hooks.adapter.as_ref().map(|it| &it.mcp).filter(|it| it.reported_name_limit.is_some());
        let (renamed, unknown): (Vec<_>, Vec<_>) = offer::unknown(host, request)
            .filter(|tool| !is_bundled(tool))
            .partition(|tool| self.witness.runs_code && reported.is_some_and(|names| tool.starts_with(&names.prefix)));
        if !renamed.is_empty() {
            self.unobserved(Check::Mcp, "has tools of a server that calls itself by another name");
        }
        // An agent with no restriction is granted whatever a newer host has.
        if !unknown.is_empty() && self.predicted.item.grant.is_restricted() {
            self.mismatch(
                Check::Tools,
                format!("gains {}, which the host's table does not know", quoted(unknown, "and")),
            );
        }
    }

    fn bundled_tools(&mut self, access: &Access, request: &Request) {
        let Prediction { item, is_foreign, .. } = self.predicted;
        for BundledTool { offered_as, call } in self.witness.bundled {
            match (request.tool(offered_as).is_some(), access.allows_mcp(call)) {
                (true, false) if *is_foreign && item.grant.grants_mcp(call) => {}
                (true, false) => self.mismatch(Check::Mcp, format!("gains `{offered_as}`")),
                (false, true) => self.mismatch(Check::Mcp, format!("loses `{offered_as}`")),
                _ => {}
            }
        }
        let named = item.grant.listed().iter().filter_map(|rule| match &rule.tool {
            Tool::Mcp(tools) if tools.plugin.is_some() => Some(tools),
            _ => None,
        });
        for tools in named.filter(|tools| !self.witness.bundled.iter().any(|it| tools.covers(&it.call))).collect_vec() {
            let server = tools.server.as_deref().unwrap_or_default();
            self.unobserved(Check::Mcp, format!("what it is granted of the server `{server}` was not on offer"));
        }
    }

    fn user_server(&mut self, access: &Access, request: &Request) {
        let tool = (self.witness.driver.mcp_tool)(USER_SERVER, MCP_TOOLS[0]);
        // Another tool may keep the end user's servers where arcus has to close a denylist, as the source allows.
        let is_granted = self.predicted.is_foreign && self.predicted.item.grant.grants_mcp(&user_tool());
        match (request.tool(&tool).is_some(), access.is_open_to_mcp()) {
            (true, false) if !is_granted => self.mismatch(Check::Mcp, "gains the tools of the user's MCP servers"),
            (false, _) if self.witness.opening.tool(&tool).is_none() => {
                self.unobserved(Check::Mcp, "the host did not start arcus's MCP server, so a leak could not show");
            }
            (false, true) if !self.witness.driver.inherits_mcp_tools => {
                self.unobserved(
                    Check::Mcp,
                    "a subagent with no tool list is not offered arcus's MCP server in this run",
                );
            }
            (false, true) => self.mismatch(Check::Mcp, "loses the tools of the user's MCP servers"),
            _ => {}
        }
    }
}

fn offered_powers(rows: &[ToolRow], request: &Request) -> BTreeSet<Power> {
    rows.iter().filter(|row| request.tool(&row.name).is_some()).filter_map(|row| row.power).collect()
}
