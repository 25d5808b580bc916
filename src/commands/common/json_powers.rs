//! An agent's powers in the JSON of `explain` and `audit`. Programs rely on these types: add to them, and change nothing.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::hosts::reader::Powers;

#[derive(Serialize)]
pub struct JsonPowers<'a> {
    powers: Vec<String>,
    limited: Vec<String>,
    tools: Vec<Tool<'a>>,
    mcp: Mcp<'a>,
}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    power: Option<String>,
    when: Option<&'a str>,
    only: Option<&'a BTreeSet<String>>,
    never: &'a BTreeSet<String>,
}

#[derive(Serialize)]
struct Mcp<'a> {
    named: &'a BTreeSet<String>,
    others: bool,
}

pub fn powers<'a>(powers: &'a Powers) -> JsonPowers<'a> {
    let tools = powers.tools.iter().map(|tool| Tool {
        name: &tool.row.name,
        power: tool.row.power.map(|power| power.to_string()),
        when: tool.row.when.as_deref(),
        only: tool.only.as_ref(),
        never: &tool.never,
    });
    JsonPowers {
        powers: powers.held.iter().map(ToString::to_string).collect(),
        limited: powers.limited.iter().map(ToString::to_string).collect(),
        tools: tools.collect(),
        mcp: Mcp { named: &powers.mcp, others: powers.any_mcp },
    }
}
