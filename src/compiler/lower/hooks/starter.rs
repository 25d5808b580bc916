//! The host's own hooks, each of which starts the adapter for one event.
//!
//! The tables give them a time-out of a day. The adapter keeps each hook's time, and a host that gave up on it first
//! would let the call through.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::HostHooks;
use super::roots::quote;
use crate::compiler::lower::Unit;
use crate::hosts::hooks::{Adapter, EventRow, HooksPlace};
use crate::ir::features::Reply;
use crate::ir::hooks::Event;
use crate::syntax::emit::{self, Content, SettingsEntry};

const KEY: &str = "hooks";
const POWERSHELL: &str = "{powershell}";

/// One command line for a POSIX shell, and the same for PowerShell.
struct Commands {
    posix: String,
    windows: String,
}

pub struct Starter<'a> {
    pub unit: Unit<'a>,
    /// Those that read the file.
    pub hosts: &'a [HostHooks<'a>],
    pub adapter: &'a Adapter,
    pub place: &'a HooksPlace,
    /// The adapter, from the output's folder.
    pub script: &'a str,
    /// The events that go through the filter.
    pub filtered: &'a [Event],
}

impl Starter<'_> {
    pub fn filter_path(&self) -> String {
        format!("{}.sh", self.script.trim_end_matches(".cjs"))
    }

    /// The hooks file, or arcus's entries in it.
    pub fn list(&self, events: impl Iterator<Item = Event>) -> Content {
        let mut entries = Vec::new();
        for event in events {
            let row = self.hosts.iter().find_map(|reader| reader.host.hooks.events.get(&event));
            let name = row.and_then(|row| row.name.clone()).unwrap_or_else(|| event.to_string());
            for name in [name].into_iter().chain(row.and_then(|row| row.other_name.clone())) {
                let value = self.item(event, &name, row);
                let keys = if self.adapter.has_one_list { vec![KEY.to_owned()] } else { vec![KEY.to_owned(), name] };
                entries.push(SettingsEntry { keys, in_list: true, value });
            }
        }
        if self.place.is_shared {
            return Content::Entries(entries);
        }

        let mut file = self.adapter.header.clone();
        if self.adapter.has_one_list {
            file.insert(KEY.to_owned(), entries.into_iter().map(|entry| entry.value).collect());
        } else {
            let mut by_event = IndexMap::<_, Vec<_>>::new();
            for mut entry in entries {
                by_event.entry(entry.keys.pop().unwrap_or_default()).or_default().push(entry.value);
            }
            file.insert(KEY.to_owned(), json!(by_event));
        }
        Content::Text(emit::json(&file.into()))
    }

    /// The hook for one event, which the host calls `name`.
    fn item(&self, event: Event, name: &str, row: Option<&EventRow>) -> Value {
        let denial = match row {
            Some(row) if event == Event::PreToolUse => row.replies.get(&Reply::Block),
            _ => None,
        };
        let Commands { posix, windows } = self.commands(event, denial);
        let own_name = format!("arcus-{}-{event}", self.unit.plugin.name);
        let values = [("{command}", posix.as_str()), (POWERSHELL, &windows), ("{event}", name), ("{name}", &own_name)];
        fill(row.and_then(|row| row.starter.as_ref()).unwrap_or(&self.adapter.starter), &values)
    }

    /// With a `denial`, that is the reply when the adapter cannot be started.
    fn commands(&self, event: Event, denial: Option<&Value>) -> Commands {
        let literal = |text: &str| format!("'{}'", text.replace('\'', "''"));
        let (posix_base, windows_base) = match self.place.base_variable.as_deref() {
            None => (".".to_owned(), "'.'".to_owned()),
            Some("HOME") => (r#""$HOME""#.to_owned(), "$HOME".to_owned()),
            Some(name) if self.place.pastes_variable => (format!(r#""${{{name}}}""#), String::new()),
            Some(name) => (format!(r#""${name}""#), format!("$env:{name}")),
        };
        let is_filtered = self.filtered.contains(&event);
        let (program, script) =
            if is_filtered { ("sh", quote(&self.filter_path())) } else { ("node", quote(self.script)) };
        let mut posix = if self.place.starts_below {
            // The host may use the user's own shell, which can be of any kind.
            let climb = r#"d=$PWD; until [ -f "$d/$0" ] || [ -z "$d" ]; do d=${d%/*}; done; "#;
            format!(r#"sh -c '{climb}exec {program} "$d/$0" $1' {script} {event}"#)
        } else {
            format!("{program} {posix_base}/{script} {event}")
        };
        let mut windows = format!("node (Join-Path {windows_base} {}) {event}", literal(self.script));
        match denial {
            None => {}
            Some(Value::String(_)) => posix += " || exit 2",
            Some(denial) => {
                let reason =
                    format!("The hooks of {} could not run. They need Node.js on PATH.", self.unit.plugin.name);
                let denial = fill(denial, &[("{}", &reason)]).to_string();
                posix = format!("{posix} || printf %s {}", quote(&denial));
                windows =
                    format!("try {{ {windows}; if ($LASTEXITCODE) {{ throw }} }} catch {{ {} }}", literal(&denial));
            }
        }
        Commands { posix, windows }
    }
}

/// Replaces each text that is a placeholder as a whole.
fn fill(template: &Value, values: &[(&str, &str)]) -> Value {
    match template {
        Value::Array(items) => items.iter().map(|item| fill(item, values)).collect(),
        Value::Object(keys) => keys.iter().map(|(key, value)| (key.clone(), fill(value, values))).collect(),
        other => values.iter().find(|(mark, _)| other == mark).map_or(other.clone(), |(_, text)| (*text).into()),
    }
}

/// Whether a starter has a place for a PowerShell command, so that the host needs no POSIX shell.
pub fn has_powershell(template: &Value) -> bool {
    match template {
        Value::Array(items) => items.iter().any(has_powershell),
        Value::Object(keys) => keys.values().any(has_powershell),
        other => other == POWERSHELL,
    }
}
