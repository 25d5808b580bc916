//! Writes a grant as rules that allow or deny, for a host that has no lists.

use itertools::Itertools;
use serde_json::{Map, Value as Json};

use super::scopes;
use super::spell::{mcp_entry, mcp_tools, wanted};
use crate::compiler::lower::text::Site;
use crate::hosts::reader::Reader;
use crate::hosts::{Offered, ToolRow};
use crate::ir::Grant;

/// Denies what is not granted and leaves the rest unmentioned, since an `allow` outranks the user's own rules.
///
/// The last match wins, so wildcards come before what reopens them and authored denials come last.
pub fn spell(site: &Site, reader: Reader, grant: &Grant) -> Map<String, Json> {
    let table = &reader.host.tools;
    let wanted = wanted(table, grant);
    let mut rules = Map::with_capacity(table.rows.len());
    let grants_all_mcp = grant.is_open() || mcp_tools(grant.listed()).any(|tools| tools.server.is_none());
    let mut after_wildcard = Map::new();
    let closing_wildcard = table.mcp.all.as_deref().filter(|_| !grants_all_mcp).map(wildmatch::WildMatch::new);
    for key in table.rows.iter().filter_map(|row| row.selected_by.first()).dedup() {
        let rows = wanted.iter().copied().filter(|row| table.selects(key, row)).collect_vec();
        // A tool with an underscore in its name falls under the wildcard that closes MCP.
        let is_caught = closing_wildcard.as_ref().is_some_and(|all| all.matches(key));
        let needs_allow =
            rows.iter().any(|row| is_caught || (row.offered == Offered::WhenSelected && !grant.is_open()));
        let rule = match rows.is_empty() {
            true => Some("deny".into()),
            false => limited(site, reader, &rows, grant, needs_allow).or_else(|| needs_allow.then(|| "allow".into())),
        };
        if is_caught && !rows.is_empty() { &mut after_wildcard } else { &mut rules }
            .extend(rule.map(|rule| (key.clone(), rule)));
    }
    rules.extend(table.mcp.all.clone().filter(|_| !grants_all_mcp).map(|all| (all, "deny".into())));
    rules.extend(after_wildcard);
    let allowed = mcp_tools(grant.listed()).filter(|_| !grants_all_mcp).map(|tools| (tools, "allow"));
    for (tools, action) in allowed.chain(mcp_tools(&grant.denied).map(|tools| (tools, "deny"))) {
        if let Some(key) = mcp_entry(reader, tools) {
            rules.shift_remove(&key);
            rules.insert(key, action.into());
        }
    }
    rules
}

/// The pattern map of one key, if the grant limits the tools behind it and the host can follow.
fn limited(site: &Site, reader: Reader, rows: &[&ToolRow], grant: &Grant, needs_allow: bool) -> Option<Json> {
    let mut allowed =
        rows.iter().map(|row| scopes::patterns(site, reader, row, grant.scoped_grants()).unwrap_or_default());
    let allowed = allowed.next().filter(|first| allowed.all(|other| other == *first)).unwrap_or_default();
    let denied =
        rows.iter().flat_map(|row| scopes::patterns(site, reader, row, grant.scoped_denials()).unwrap_or_default());
    let catch_all = if allowed.is_empty() { needs_allow.then_some("allow") } else { Some("deny") };
    let mut patterns = Map::from_iter(catch_all.map(|action| ("*".to_owned(), action.into())));
    patterns.extend(allowed.into_iter().map(|pattern| (pattern, "allow".into())));
    for pattern in denied {
        patterns.shift_remove(&pattern);
        patterns.insert(pattern, "deny".into());
    }
    (patterns.len() > usize::from(catch_all.is_some())).then(|| patterns.into())
}
