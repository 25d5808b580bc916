//! The part of a tool list that has to stay in its host's own spelling.

use itertools::Itertools;
use serde_json::Value;

use super::rules::{after_merge, asks};
use crate::frontend::native::{NativeFile, Reading};
use crate::hosts::reader::{Header, Meaning};
use crate::hosts::{ListFormat, Offered};
use crate::ir::Field;

/// Kept rules go last, where a wildcard would open a tool that the agent gets once any rule names it.
pub fn with_closings(author: &Reading, rules: &Header, built: Option<&Value>) -> Header {
    let is_by_request =
        |key: &str| author.reader.host.tools.selected_by(key).any(|row| row.offered == Offered::WhenSelected);
    let is_opening = rules.iter().any(|(key, rule)| key.contains('*') && rule != "deny");
    let mut kept = rules.clone();
    if is_opening && let Some(Value::Object(built)) = built {
        for (key, rule) in built {
            if rule == "deny" && is_by_request(key) && !rules.contains_key(key) {
                kept.insert(key.clone(), rule.clone());
            }
        }
    }
    kept
}

/// Whether an entry has a meaning that the neutral lists cannot hold.
fn is_extra(file: &NativeFile, entry: &str, rule: Option<&Value>) -> bool {
    let (reader, table) = (file.author().reader, &file.author().reader.host.tools);
    let is_neutral = match reader.meaning(&file.folder, entry) {
        Meaning::Mcp(tools) => !tools.server.iter().any(|server| server.contains('.')),
        Meaning::Known if table.format == ListFormat::Rules && entry.contains('*') => true,
        Meaning::Known => {
            table.everything.as_deref() == Some(entry) || table.selected_by(entry).any(|row| row.power.is_some())
        }
        Meaning::Unknown => false,
    };
    !is_neutral || rule.is_some_and(asks)
}

pub fn differs(file: &NativeFile, meant: &Header, built: &Header) -> bool {
    let (author, known) = (file.author(), file.named_mcp());
    let gives = |header| {
        let access = author.reader.access(header, &known).into_offered();
        (access.tools.into_iter().map(|tool| (tool.name, tool.limits)).collect_vec(), access.mcp)
    };
    let list =
        |header: &Header| author.key_for(Field::Tools).and_then(|key| header.get(key)).cloned().unwrap_or_default();
    let (written, spelled) = (list(meant), list(built));
    let spelled_entries = author.reader.written_entries(&spelled);
    let is_lost = |entry: &String| {
        is_extra(file, entry, written.get(entry))
            && (!spelled_entries.contains(entry) || written.get(entry) != spelled.get(entry))
    };
    gives(meant) != gives(built) || author.reader.written_entries(&written).iter().any(is_lost)
}

/// The part of a copy's list that has no neutral form, and that reopens nothing which another copy closes.
pub fn extras(file: &NativeFile, written: &Value, header: &Header) -> Option<Value> {
    let reader = file.author().reader;
    let built = file.author().key_for(Field::Tools).and_then(|key| header.get(key));
    let extras = reader.written_entries(written).into_iter().filter(|entry| is_extra(file, entry, written.get(entry)));
    let Value::Object(rules) = written else {
        let extras = extras.collect_vec();
        if extras.is_empty() {
            return None;
        }
        let spelled = reader.written_entries(built?);
        return Some(spelled.into_iter().chain(extras).unique().collect());
    };
    let built = built.and_then(Value::as_object).cloned().unwrap_or_default();
    let mut kept = after_merge(file, rules, &built, reader.access(header, &[]).is_open_to_mcp());
    for key in extras.filter(|key| !key.contains('*') && reader.meaning(&file.folder, key) == Meaning::Known) {
        if built.get(&key).is_none_or(|it| it == "allow") {
            kept.entry(&key).or_insert(rules.get(&key)?.clone());
        }
    }
    (!kept.is_empty()).then(|| kept.into())
}
