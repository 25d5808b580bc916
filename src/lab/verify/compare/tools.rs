//! Holds the tools that an agent is predicted to have against those that it was offered.

use itertools::Itertools;

use super::Comparison;
use crate::base::words::quoted;
use crate::hosts::Basis;
use crate::ir::{Access, Gap, HeldTool, Intent, ToolRule, gaps};
use crate::lab::harness::session::Request;
use crate::lab::offer::{self, MCP_TOOLS};
use crate::lab::verify::prediction::Prediction;
use crate::lab::verify::report::Aspect;
use crate::lab::verify::servers::BundledTool;
use crate::lab::verify::{USER_SERVER, user_tool};

impl Comparison<'_> {
    pub(super) fn tools(&mut self, request: &Request) {
        let Prediction { reader, outcome, .. } = self.predicted;
        let calls = self.witness.bundled.iter().map(|tool| tool.call.clone()).collect_vec();
        let access = outcome.access(*reader, &calls);
        let offered = offer::offered(reader.host, request);
        self.known_tools(&access, &offered);
        self.conditional_powers(&access, &offered);
        self.unknown_tools(request);
        if (self.witness.driver.moves.habits.defers_mcp_tools)(request) {
            self.unobserved(Aspect::Mcp, "its model is shown MCP tools only after a search");
        } else {
            self.user_server(&access, request);
            self.bundled_tools(&access, request);
        }
    }

    fn known_tools(&mut self, predicted: &Access, offered: &Access) {
        let mut differences = offer::differences(predicted, offered);
        for names in [&mut differences.gained, &mut differences.lost] {
            names.retain(|name| !self.witness.driver.moves.habits.unlike_the_table.contains(name));
        }
        let mut gained = differences.gained.iter().filter_map(|name| offered.tool(name)).collect_vec();
        let mut lost = differences.lost.iter().filter_map(|name| predicted.tool(name)).collect_vec();
        // Another tool may spell a grant in its own way, so only a power or a denied job counts.
        if self.predicted.is_foreign {
            let gaps = gaps(&Intent::like([predicted]), offered);
            let has_gap = |tool: &HeldTool, gap: fn(_) -> _| tool.power.is_some_and(|power| gaps.contains(&gap(power)));
            let denied = Intent::of_source(self.predicted.item, &[]).denied;
            gained.retain(|tool| has_gap(tool, Gap::GainsPower) || denied.iter().any(|job| tool.does(job)));
            lost.retain(|tool| has_gap(tool, Gap::LosesPower));
        }
        for (verb, mut tools) in [("gains", gained), ("loses", lost)] {
            tools.sort_by_key(|tool| tool.power);
            for alike in tools.chunk_by(|one, other| one.power == other.power) {
                let power = alike[0].power.map(|power| format!(" ({power})")).unwrap_or_default();
                let names = quoted(alike.iter().map(|tool| tool.name), "and");
                self.mismatch(Aspect::Tools, format!("{verb} {names}{power}"));
            }
        }
    }

    /// A power whose every tool has a condition. If one of them was measured offline, one has to be there.
    fn conditional_powers(&mut self, predicted: &Access, offered: &Access) {
        let table = &self.predicted.reader.host.tools;
        let model_bound = self.witness.driver.moves.habits.model_bound_tools;
        let was_seen_offline = |tool: &HeldTool| {
            let is_measured = table.row(tool.name).is_some_and(|row| row.evidence.basis == Basis::Measured);
            is_measured && !model_bound.contains(&tool.name)
        };
        for gap in gaps(&Intent::like([predicted]), offered) {
            let Gap::LosesPower(power) = gap else { continue };
            // A tool with no condition is reported as lost by its name.
            if predicted.tools_with(power).any(|tool| tool.when.is_none()) {
                continue;
            }
            if predicted.tools_with(power).any(was_seen_offline) {
                self.mismatch(Aspect::Tools, format!("loses every {power} tool"));
            } else if let Some(when) = predicted.tools_with(power).find_map(|tool| tool.when) {
                self.unobserved(Aspect::Tools, format!("{power} tools are offered only when {when}"));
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
            self.unobserved(Aspect::Mcp, "has tools of a server that calls itself by another name");
        }
        // An agent with no restriction is granted whatever a newer host has.
        if !unknown.is_empty() && self.predicted.item.grant.is_restricted() {
            self.mismatch(
                Aspect::Tools,
                format!("gains {}, which the host's table does not know", quoted(unknown, "and")),
            );
        }
    }

    fn bundled_tools(&mut self, access: &Access, request: &Request) {
        let Prediction { item, is_foreign, .. } = self.predicted;
        for BundledTool { offered_as, call } in self.witness.bundled {
            match (request.tool(offered_as).is_some(), access.mcp.contains(call)) {
                (true, false) if *is_foreign && item.grant.grants_mcp(call) => {}
                (true, false) => self.mismatch(Aspect::Mcp, format!("gains `{offered_as}`")),
                (false, true) => self.mismatch(Aspect::Mcp, format!("loses `{offered_as}`")),
                _ => {}
            }
        }
        let named = item.grant.listed().iter().filter_map(ToolRule::mcp).filter(|tools| tools.plugin.is_some());
        for tools in named.filter(|tools| !self.witness.bundled.iter().any(|it| tools.covers(&it.call))).collect_vec() {
            let server = tools.server.as_deref().unwrap_or_default();
            self.unobserved(Aspect::Mcp, format!("what it is granted of the server `{server}` was not on offer"));
        }
    }

    fn user_server(&mut self, access: &Access, request: &Request) {
        let tool = (self.witness.driver.mcp_tool)(USER_SERVER, MCP_TOOLS[0]);
        // Another tool may keep the end user's servers where arcus has to close a denylist, as the source allows.
        let is_granted = self.predicted.is_foreign && self.predicted.item.grant.grants_mcp(&user_tool());
        match (request.tool(&tool).is_some(), access.is_open_to_mcp()) {
            (true, false) if !is_granted => self.mismatch(Aspect::Mcp, "gains the tools of the user's MCP servers"),
            (false, _) if self.witness.opening.tool(&tool).is_none() => {
                self.unobserved(Aspect::Mcp, "the host did not start arcus's MCP server, so a leak could not show");
            }
            (false, true) if !self.witness.driver.inherits_mcp_tools => {
                self.unobserved(
                    Aspect::Mcp,
                    "a subagent with no tool list is not offered arcus's MCP server in this run",
                );
            }
            (false, true) => self.mismatch(Aspect::Mcp, "loses the tools of the user's MCP servers"),
            _ => {}
        }
    }
}
