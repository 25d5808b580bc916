//! Compares the tools that a table predicts for an agent with those that the host offered it.

use crate::hosts::Host;
use crate::ir::{Access, Gap, Intent, Limits, gaps};
use crate::lab::harness::session::Request;

/// The tools of the MCP servers that arcus offers. Hosts put their own prefixes in front.
pub const MCP_TOOLS: [&str; 2] = ["arcus_ping", "arcus_pong"];

/// The tools of the table that a request offers the model. A request does not show their limits.
pub fn offered<'a>(host: &'a Host, request: &Request) -> Access<'a> {
    let rows = host.tools.rows.iter().filter(|row| request.tool(&row.name).is_some());
    Access::of_tools(rows.map(|row| row.held(Limits::default())).collect())
}

/// The names of the tools that were offered and not predicted, and the other way round.
#[derive(Default)]
pub struct Differences<'a> {
    pub gained: Vec<&'a str>,
    pub lost: Vec<&'a str>,
}

pub fn differences<'a>(predicted: &Access<'a>, offered: &Access<'a>) -> Differences<'a> {
    let mut found = Differences::default();
    for gap in gaps(&Intent::exactly(predicted), offered) {
        match gap {
            Gap::GainsTool(name) => found.gained.push(name),
            Gap::LosesTool(name) => found.lost.push(name),
            _ => {}
        }
    }
    found
}

/// The offered tools that have no row, apart from those of arcus's own MCP servers.
pub fn unknown<'a>(host: &Host, request: &'a Request) -> impl Iterator<Item = &'a str> {
    let names = request.tools.iter().map(|tool| tool.name.as_str());
    let names = names.filter(|name| !MCP_TOOLS.iter().any(|tool| name.contains(tool)));
    names.filter(|name| !host.tools.rows.iter().any(|row| row.name == *name))
}
