//! The keys of a compiled header that let an item do more, apart from the powers of its tools.

use itertools::Itertools;
use serde_json::Value;

use super::items::Version;
use super::{Change, Verb, parts, rules, settings, shown};
use crate::base::wildcards::covers;
use crate::base::words::series;
use crate::compiler::lower::Fate;
use crate::hosts::reader::Reader;
use crate::hosts::{FieldRow, ListFormat, Support, Widens};
use crate::ir::{Field, Kind};
use crate::syntax::tree::split_words;

const OTHER_HOOKS: &str = "gains a hook, changes one or loses a guard";

/// One key on one host. A side without it has `null`.
struct Key<'a> {
    reader: Reader<'a>,
    row: &'a FieldRow,
    name: &'a str,
    kind: Kind,
    is_new_item: bool,
    before: &'a Value,
    after: &'a Value,
    /// What the `arcus:` block sets it to, before and after.
    authored: [&'a Value; 2],
}

pub fn compare(old: Option<&Version>, new: &Version) -> Vec<Change> {
    let mut changes = Vec::new();
    for host in new.hosts() {
        let Some(outcome) = new.built(host).map(|built| built.outcome) else { continue };
        let earlier = old.and_then(|old| old.built(host)).map(|built| built.outcome);
        let is_same_scope = old.is_some_and(|old| old.side.project.scope == new.side.project.scope);
        let [had, has] =
            [old, Some(new)].map(|version| version.and_then(|it| carried_hooks(it, host)).unwrap_or_default());
        if are_other_hooks(&had, &has) {
            changes.push(new.change(Verb::Gains, OTHER_HOOKS.to_owned()).widening(true).on(host));
        }
        if is_same_scope && earlier.is_some_and(|it| it.header == outcome.header) {
            continue;
        }
        let mut found = Vec::new();
        for reader in new.side.project.readers(host) {
            let (before, after) =
                (earlier.map(|it| it.own_header(reader)).unwrap_or_default(), outcome.own_header(reader));
            for name in before.keys().chain(after.keys()).unique() {
                let row = reader.host.key(outcome.kind, reader.scope, name);
                let Some(row) = row.filter(|row| row.support != Support::Ignored) else { continue };
                let key = Key {
                    reader,
                    row,
                    name,
                    kind: outcome.kind,
                    is_new_item: earlier.is_none(),
                    before: before.get(name).unwrap_or(&Value::Null),
                    after: after.get(name).unwrap_or(&Value::Null),
                    authored: [old, Some(new)]
                        .map(|it| it.and_then(|it| it.native(host, name)).unwrap_or(&Value::Null)),
                };
                found.extend(key.gains());
            }
        }
        found.retain(|what| what != OTHER_HOOKS || !are_other_hooks(&had, &has));
        changes.extend(found.into_iter().unique().map(|what| new.change(Verb::Gains, what).widening(true).on(host)));
    }
    changes
}

/// An item's `hooks` where arcus runs them, so that its header does not have them.
fn carried_hooks(version: &Version, host: &str) -> Option<Value> {
    let authored = version.item.field(Field::Hooks)?;
    let mut fates = version.built(host)?.outcome.fates.iter();
    fates.any(|it| it.key == authored.key.value && it.fate == Fate::Enforced).then(|| authored.value.to_json())
}

fn are_other_hooks(before: &Value, after: &Value) -> bool {
    let events = |hooks: &'_ Value| parts(hooks).into_iter().map(|(event, _)| event).collect_vec();
    let gains = events(after).iter().any(|it| has_more(&after[it], &before[it]));
    gains || events(before).iter().any(|it| settings::guards(it) && has_more(&before[it], &after[it]))
}

impl Key<'_> {
    fn gains(&self) -> Vec<String> {
        let (Self { row, before, after, .. }, name) = (self, shown(self.name));
        let is = |field| row.fields.contains(&field);
        let when = |holds: bool, what: String| Vec::from_iter(holds.then_some(what));
        let listed = |verb: &str, it: Vec<String>| {
            when(!it.is_empty(), format!("{verb} {}", series(it.iter().map(shown), "and")))
        };
        match row.widens {
            _ if is(Field::Tools) && self.reader.host.tools.format == ListFormat::Rules => {
                let authored = self.authored.iter().filter_map(|it| it.as_object()).flat_map(|it| it.keys());
                rules::loosened(&self.reader.host.tools, before, after, &authored.map(String::as_str).collect_vec())
            }
            _ if is(Field::Tools) => {
                let was_open = before.is_null() && !self.is_new_item && !self.reader.host.tools.needs_allowlist;
                listed("gains", if was_open { Vec::new() } else { self.unlisted(beyond(self.authored[1], before)) })
            }
            _ if is(Field::DeniedTools) && self.kind == Kind::Agent => {
                listed("is no longer denied", self.unlisted(beyond(self.authored[0], after)))
            }
            _ if is(Field::DeniedTools) => listed("no longer denies", beyond(before, after)),
            _ if is(Field::Isolation) => when(after.is_null(), format!("loses its {name}")),
            _ if row.undispatchable_at.is_some_and(|flag| **before == flag && **after != flag) => {
                vec![format!("is no longer held back by {name}")]
            }
            Some(Widens::LaterValue) => {
                let [from, to] = [before, after].map(|mode| mode.as_str().unwrap_or("default"));
                let rank = |mode: &str| row.values.iter().position(|it| it == mode).unwrap_or(row.values.len());
                when(rank(to) > rank(from), format!("loosens {name} from {} to {}", shown(from), shown(to)))
            }
            Some(Widens::MoreEntries) => listed("no longer asks before", beyond(after, before)),
            Some(Widens::MoreServers) => {
                when(has_more(after, before), "gains or changes an MCP server of its own".to_owned())
            }
            Some(Widens::OtherHooks) => when(are_other_hooks(before, after), OTHER_HOOKS.to_owned()),
            Some(Widens::TurningOn) => {
                when(!self.is_new_item && **after == true && **before != true, format!("turns on {name}"))
            }
            Some(Widens::AnyChange) => {
                when(self.authored[0] != self.authored[1], format!("has other {name}, which arcus cannot rank"))
            }
            None => Vec::new(),
        }
    }

    /// The entries that select no tool of the table, such as an extension's.
    fn unlisted(&self, mut entries: Vec<String>) -> Vec<String> {
        entries.retain(|entry| self.reader.host.tools.selected_by(entry).next().is_none());
        entries
    }
}

/// The entries of one tool list that the other does not cover.
fn beyond(one: &Value, other: &Value) -> Vec<String> {
    let other = entries(other);
    entries(one).into_iter().filter(|it| !other.iter().any(|wide| covers_entry(wide, it))).map(str::to_owned).collect()
}

/// As [`covers`], for entries of a tool list such as `Bash(git:*)`, `server` and `server/*`.
fn covers_entry(wide: &str, narrow: &str) -> bool {
    let is_part = |rest: &str| ["(", "/", "__"].iter().any(|joint| rest.starts_with(joint));
    let [wide, narrow] = [wide, narrow].map(|entry| entry.replace(":*)", " *)"));
    narrow.strip_prefix(&wide).is_some_and(is_part)
        || covers(&wide, &narrow)
        || covers(&wide.replace(" *)", ")"), &narrow)
}

fn entries(list: &Value) -> Vec<&str> {
    match list {
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
        other => split_words(other.as_str().unwrap_or_default()).collect(),
    }
}

fn has_more(one: &Value, other: &Value) -> bool {
    let other = parts(other);
    parts(one).iter().any(|part| !other.contains(part))
}
