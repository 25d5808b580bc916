//! Writes a grant as rules that allow or deny, for a host that has no lists.

use itertools::Itertools;
use serde_json::{Map, Value as Json};
use wildmatch::WildMatch;

use super::scopes;
use super::spell::{mcp_entry, mcp_tools, wanted};
use crate::compiler::lower::text::Site;
use crate::hosts::reader::Reader;
use crate::hosts::{Offered, ToolRow};
use crate::ir::Grant;

const ALLOW: &str = "allow";
const DENY: &str = "deny";

/// Denies what is not granted and leaves the rest unmentioned, since an `allow` outranks the user's own rules.
///
/// The last match wins, so wildcards come before what reopens them and authored denials come last.
pub fn spell(site: &Site, reader: Reader, grant: &Grant) -> Map<String, Json> {
    let table = &reader.host.tools;
    let wanted = wanted(table, grant);
    let grants_all_mcp = grant.is_open() || mcp_tools(grant.listed()).any(|tools| tools.server.is_none());
    let closes_mcp = if grants_all_mcp { None } else { table.mcp.all.as_deref() };
    let closing_wildcard = closes_mcp.map(WildMatch::new);

    let mut rules = Map::with_capacity(table.rows.len());
    let mut after_wildcard = Map::new();
    for key in table.rows.iter().filter_map(|row| row.selected_by.first()).dedup() {
        let rows = wanted.iter().copied().filter(|row| table.selects(key, row)).collect_vec();
        if rows.is_empty() {
            rules.insert(key.clone(), DENY.into());
            continue;
        }
        // A tool with an underscore in its name falls under the wildcard that closes MCP.
        let is_caught = closing_wildcard.as_ref().is_some_and(|all| all.matches(key));
        let needs_allow =
            is_caught || (!grant.is_open() && rows.iter().any(|row| row.offered == Offered::WhenSelected));
        let rule = match limited(site, reader, &rows, grant, needs_allow) {
            Some(patterns) => patterns,
            None if needs_allow => ALLOW.into(),
            None => continue,
        };
        let group = if is_caught { &mut after_wildcard } else { &mut rules };
        group.insert(key.clone(), rule);
    }
    if let Some(all) = closes_mcp {
        rules.insert(all.to_owned(), DENY.into());
    }
    rules.extend(after_wildcard);

    if !grants_all_mcp {
        for key in mcp_tools(grant.listed()).filter_map(|tools| mcp_entry(reader, tools)) {
            put_last(&mut rules, key, ALLOW);
        }
    }
    for key in mcp_tools(&grant.denied).filter_map(|tools| mcp_entry(reader, tools)) {
        put_last(&mut rules, key, DENY);
    }
    rules
}

fn put_last(rules: &mut Map<String, Json>, key: String, action: &str) {
    rules.shift_remove(&key);
    rules.insert(key, action.into());
}

/// The pattern map of one key, if the grant limits the tools behind it and the host can follow.
fn limited(site: &Site, reader: Reader, rows: &[&ToolRow], grant: &Grant, needs_allow: bool) -> Option<Json> {
    // One key stands for all of its tools, so it can be limited only where they all have the same scopes.
    let allowed = rows.iter().map(|row| scopes::patterns(site, reader, row, grant.scoped_grants()).unwrap_or_default());
    let allowed = allowed.into_iter().all_equal_value().unwrap_or_default();

    let mut patterns = Map::new();
    if !allowed.is_empty() {
        patterns.insert("*".to_owned(), DENY.into());
    } else if needs_allow {
        patterns.insert("*".to_owned(), ALLOW.into());
    }
    let without_scopes = patterns.len();
    for pattern in allowed {
        patterns.insert(pattern, ALLOW.into());
    }
    for row in rows {
        for pattern in scopes::patterns(site, reader, row, grant.scoped_denials()).unwrap_or_default() {
            put_last(&mut patterns, pattern, DENY);
        }
    }
    (patterns.len() > without_scopes).then(|| patterns.into())
}
