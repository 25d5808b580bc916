//! The rules of `allow`, `ask` and `deny` that an `arcus:` block gives a host.

use itertools::Itertools;
use serde_json::Value;

use super::shown;
use crate::base::wildcards::covers;
use crate::hosts::Tools;

/// From the tightest. Without a rule the end user's own decide, which `allow` outranks.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
enum Action {
    Deny,
    Ask,
    Unset,
    Allow,
}

struct Permission<'a> {
    key: &'a str,
    pattern: &'a str,
    action: Action,
}

/// Only what the `authored` keys reach is judged. The other rules spell the grant, whose powers are compared.
pub fn loosened(table: &Tools, before: &Value, after: &Value, authored: &[&str]) -> Vec<String> {
    let (before, after) = (flattened(before), flattened(after));
    let all = || before.iter().chain(&after);
    let tools = table.rows.iter().filter_map(|row| row.selected_by.first()).map(String::as_str);
    let keys = all().map(|rule| rule.key).chain(tools).unique();
    let mut found = Vec::new();
    for key in keys.filter(|key| authored.iter().any(|it| covers(it, key))) {
        // The wildcard that closes MCP is reopened at start-up for some names, so those are judged without it too.
        let closing = if table.selected_by(key).next().is_none() { table.mcp.all.as_deref() } else { None };
        let patterns = all().filter(|rule| covers(rule.key, key)).map(|rule| rule.pattern);
        for pattern in ["*"].into_iter().chain(patterns).unique() {
            let readings = [None, closing].map(|skipped| [&before, &after].map(|it| decide(it, key, pattern, skipped)));
            let Some([from, to]) = readings.into_iter().find(|[from, to]| to > from) else { continue };
            let part = if pattern == "*" { String::new() } else { format!(" for {}", shown(pattern)) };
            found.push(format!("loosens {}{part} from {from} to {to}", shown(key)));
        }
    }
    found
}

fn flattened(rules: &Value) -> Vec<Permission<'_>> {
    let mut flat = Vec::new();
    for (key, rule) in rules.as_object().into_iter().flatten() {
        let parts = rule.as_object().into_iter().flatten().map(|(pattern, action)| (pattern.as_str(), action));
        for (pattern, action) in parts.chain([("*", rule)]) {
            flat.extend(action.as_str().and_then(|it| it.parse().ok()).map(|action| Permission {
                key,
                pattern,
                action,
            }));
        }
    }
    flat
}

/// The last match wins.
fn decide(rules: &[Permission], key: &str, pattern: &str, skipped: Option<&str>) -> Action {
    let applies =
        |rule: &&Permission| Some(rule.key) != skipped && covers(rule.key, key) && covers(rule.pattern, pattern);
    rules.iter().rfind(applies).map_or(Action::Unset, |rule| rule.action)
}
