//! An agent's powers in the JSON of `explain` and `audit`. Programs rely on these types: add to them, and change nothing.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::ir::Access;

#[derive(Serialize)]
pub struct JsonPowers<'a> {
    powers: Vec<String>,
    limited: Vec<String>,
    tools: Vec<JsonTool<'a>>,
    mcp: JsonMcp,
}

#[derive(Serialize)]
struct JsonTool<'a> {
    name: &'a str,
    power: Option<String>,
    when: Option<&'a str>,
    only: Option<&'a BTreeSet<String>>,
    never: &'a BTreeSet<String>,
}

#[derive(Serialize)]
struct JsonMcp {
    named: BTreeSet<String>,
    others: bool,
}

pub fn powers<'a>(access: &'a Access) -> JsonPowers<'a> {
    let tools = access.tools.iter().map(|tool| JsonTool {
        name: tool.name,
        power: tool.power.map(|power| power.to_string()),
        when: tool.when,
        only: tool.limits.only.as_ref(),
        never: &tool.limits.never,
    });
    JsonPowers {
        powers: access.powers.iter().map(ToString::to_string).collect(),
        limited: access.limited.iter().map(ToString::to_string).collect(),
        tools: tools.collect(),
        mcp: JsonMcp { named: access.mcp_names(), others: access.is_open_to_mcp() },
    }
}
