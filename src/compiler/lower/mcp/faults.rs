//! Holds a finished entry against what its host's table says goes wrong in one.

use serde_json::{Map, Value};

use crate::diagnostics::{Finding, Rule};
use crate::hosts::Host;
use crate::hosts::mcp::EntryFault;
use crate::ir::mcp::Server;

/// Reports each fault, and says whether the host would still take the entry.
pub fn check(host: &Host, server: &Server, entry: &Map<String, Value>, findings: &mut Vec<Finding>) -> bool {
    let mut is_valid = true;
    for row in &host.servers.faults {
        let mut texts = row.keys.iter().filter_map(|key| entry.get(key)).flat_map(|value| texts(row, value));
        if !texts.any(|text| row.is_found_in(text)) {
            continue;
        }
        is_valid &= !row.is_invalid;
        let otherwise = match &host.format {
            Some(format) if !row.is_invalid => format.without_consumer(host.id),
            _ => "choose the file's hosts with `[[only]]`".to_owned(),
        };
        let finding = Finding::unmasked(Rule::UnsupportedText, &server.name.span, row.fault.clone());
        findings.push(finding.help(format!("{}; or {otherwise}", row.help)).on(host.id, &row.note, &row.evidence));
    }
    is_valid
}

fn texts<'a>(row: &EntryFault, value: &'a Value) -> Vec<&'a str> {
    match value {
        Value::Object(map) if row.names => map.keys().map(String::as_str).collect(),
        Value::Object(map) => map.values().filter_map(Value::as_str).collect(),
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
        other => Vec::from_iter(other.as_str()),
    }
}
