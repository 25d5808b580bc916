//! Maps of `allow`, `ask` and `deny`: what the neutral lists cannot say of them, and what a merge keeps.

use itertools::Itertools;
use serde_json::{Value, json};
use wildmatch::WildMatch;

use crate::compiler::lower::Outcome;
use crate::frontend::native::NativeFile;
use crate::hosts::reader::{Header, Meaning, Reader};
use crate::ir::{Field, Kind};

/// A built agent's header, with rules in the place of its guard, so that it can be compared with a hand-written one.
pub fn with_guard_as_rules(reader: Reader, outcome: &Outcome) -> Header {
    let mut header = outcome.own_header(reader);
    let Some(guard) = &outcome.guard else { return header };
    let key = reader.host.key_for(Kind::Agent, reader.scope, Field::Tools);
    let Some(Value::Object(rules)) = key.and_then(|key| header.get_mut(key)) else { return header };
    for (tool, limits) in &guard.tools {
        let Some(key) = reader.host.tools.row(tool).and_then(|row| row.selected_by.first()) else { continue };
        let mut patterns = Header::from_iter(limits.only.iter().map(|_| ("*".to_owned(), "deny".into())));
        let allowed = limits.only.iter().flatten().map(|pattern| (pattern, "allow"));
        for (pattern, action) in allowed.chain(limits.never.iter().map(|pattern| (pattern, "deny"))) {
            // The host's `*` crosses folders.
            patterns.insert(pattern.replace("**", "*"), action.into());
        }
        if !patterns.is_empty() {
            rules.entry(key).or_insert(patterns.into());
        }
    }
    header
}

pub fn asks(rule: &Value) -> bool {
    has_action(rule, "ask")
}

fn has_action(rule: &Value, action: &str) -> bool {
    rule == action || rule.as_object().is_some_and(|patterns| patterns.values().any(|it| it == action))
}

/// Whether a rule restricts in a way that the neutral lists cannot.
pub fn is_own_restriction(file: &NativeFile, key: &str, rule: &Value) -> bool {
    let actions = rule.as_object().into_iter().flatten();
    let mut after_denial = actions.skip_while(|(pattern, action)| *pattern == "*" || *action != "deny");
    asks(rule) || is_own_denial(file, key, rule) || after_denial.any(|(_, action)| action != "deny")
}

/// Whether a rule denies something that has no neutral name.
fn is_own_denial(file: &NativeFile, key: &str, rule: &Value) -> bool {
    let reader = file.author().reader;
    let has_name = key == "*"
        || reader.host.tools.mcp.all.as_deref() == Some(key)
        || reader.host.tools.rows.iter().any(|row| row.selected_by.iter().any(|name| name == key))
        || matches!(reader.meaning(&file.folder, key), Meaning::Mcp(_));
    !has_name && has_action(rule, "deny")
}

/// The `ask` of a copy for each tool that a merge leaves it, and its denials that have no neutral name.
///
/// A build puts these after `built`, its own rules, where none may reopen what those close.
pub fn after_merge(file: &NativeFile, written: &Header, built: &Header, is_open_to_mcp: bool) -> Header {
    let table = &file.author().reader.host.tools;
    let all_mcp = table.mcp.all.as_ref();
    let tools = table.rows.iter().filter_map(|row| row.selected_by.first());
    let named = written.keys().chain(built.keys()).filter_map(|key| if key == "*" { all_mcp } else { Some(key) });
    let (wildcards, names): (Vec<_>, Vec<_>) = named.chain(tools).unique().partition(|key| key.contains(['*', '?']));
    let asking = |key: &String, is_open: bool| {
        let own = rule_for(written, key).filter(asks)?;
        let rule = match rule_for(built, key) {
            Some(Value::Object(limits)) => within(&own, &limits),
            Some(action) => (action == "allow").then_some(own)?,
            None => is_open.then_some(own)?,
        };
        Some((key.clone(), rule))
    };
    let mut kept: Header = wildcards.into_iter().filter_map(|key| asking(key, is_open_to_mcp)).collect();
    let openers = kept.keys().map(|key| WildMatch::new(key)).collect_vec();
    let is_reopened = |key: &String| Some(key) != all_mcp && openers.iter().any(|it| it.matches(key));
    let closings = built.iter().filter(|(key, rule)| *rule != "allow" && is_reopened(key));
    let closings = closings.map(|(key, rule)| (key.clone(), rule.clone()));
    let denials = written.iter().filter(|(key, rule)| *rule == "deny" && is_own_denial(file, key, rule));
    let denials = denials.map(|(key, rule)| (key.clone(), rule.clone()));
    for (key, rule) in closings.chain(names.into_iter().filter_map(|key| asking(key, true))).chain(denials) {
        kept.shift_remove(&key);
        kept.insert(key, rule);
    }
    kept
}

/// All the rules that match a name, as one. The last match wins.
fn rule_for(rules: &Header, name: &str) -> Option<Value> {
    let matching = rules.iter().filter(|(key, _)| WildMatch::new(key).matches(name)).map(|(_, rule)| rule.clone());
    matching.reduce(|earlier, later| {
        let Value::Object(later) = later else { return later };
        let earlier = if earlier.is_object() { earlier } else { json!({ "*": earlier }) };
        let stands = |(pattern, _): &(&String, &Value)| !later.contains_key(*pattern);
        let patterns = earlier.as_object().into_iter().flatten().filter(stands).chain(&later);
        patterns.map(|(pattern, action)| (pattern.clone(), action.clone())).collect()
    })
}

/// Asks for all that `limits` leave open, and denies what either denies.
fn within(own: &Value, limits: &Header) -> Value {
    let mut patterns = Header::from_iter([("*".to_owned(), "ask".into())]);
    let denials = own.as_object().into_iter().flatten().filter(|(pattern, it)| *pattern != "*" && *it == "deny");
    for (pattern, action) in limits.iter().chain(denials) {
        patterns.shift_remove(pattern);
        patterns.insert(pattern.clone(), if action == "deny" { "deny" } else { "ask" }.into());
    }
    patterns.into()
}
