//! Compares the tools that a table predicts for an agent with those that the host offered it.

use crate::hosts::reader::Access;
use crate::hosts::{Host, ToolRow};
use crate::lab::harness::session::Request;

/// The tools of the MCP servers that arcus offers. Hosts put their own prefixes in front.
pub const MCP_TOOLS: [&str; 2] = ["arcus_ping", "arcus_pong"];

#[derive(Default)]
pub struct Differences<'a> {
    pub gained: Vec<&'a ToolRow>,
    pub lost: Vec<&'a ToolRow>,
}

/// A tool with a condition may be absent, and so may one that another has replaced.
pub fn differences<'a>(host: &'a Host, predicted: &Access, request: &Request) -> Differences<'a> {
    let mut found = Differences::default();
    for row in &host.tools.rows {
        let is_predicted = predicted.tools.iter().any(|other| other.name == row.name);
        let is_replaced = row.replaced_by.as_ref().is_some_and(|other| request.tool(other).is_some());
        match (is_predicted, request.tool(&row.name).is_some()) {
            (false, true) => found.gained.push(row),
            (true, false) if row.when.is_none() && !is_replaced => found.lost.push(row),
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
