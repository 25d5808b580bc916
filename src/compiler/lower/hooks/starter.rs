//! The host's own hooks, each of which starts the adapter for one event.
//!
//! The tables give them a time-out of a day. The adapter keeps each hook's time, and a host that gave up on it first
//! would let the call through.

use serde_json::{Map, Value};

use super::roots::quote;
use crate::compiler::lower::Unit;
use crate::hosts::Host;
use crate::hosts::hooks::{Adapter, Place, Reply};
use crate::ir::hooks::Event;
use crate::syntax::emit::{self, Content, SettingsEntry};

const KEY: &str = "hooks";

pub struct Starter<'a> {
    pub unit: Unit<'a>,
    pub host: &'a Host,
    pub adapter: &'a Adapter,
    pub place: &'a Place,
    /// The adapter, from the output's folder.
    pub script: &'a str,
}

impl Starter<'_> {
    /// The hooks file, or arcus's entries in it.
    pub fn list(&self, events: impl Iterator<Item = Event>) -> Content {
        let items = events.map(|event| self.item(event));
        let is_flat = self.adapter.has_one_list;
        if self.place.is_shared {
            let keys = |event| [KEY.to_owned()].into_iter().chain((!is_flat).then_some(event)).collect();
            let entry = |(event, value)| SettingsEntry { keys: keys(event), in_list: true, value };
            return Content::Entries(items.map(entry).collect());
        }
        let mut file = self.adapter.header.clone();
        if is_flat {
            file.insert(KEY.to_owned(), items.map(|(_, item)| item).collect());
        } else {
            let mut by_event = Map::new();
            for (event, item) in items {
                let list = by_event.entry(event).or_insert(Value::Array(Vec::new()));
                list.as_array_mut().into_iter().for_each(|list| list.push(item.clone()));
            }
            file.insert(KEY.to_owned(), by_event.into());
        }
        Content::Text(emit::json(&file.into()))
    }

    /// The host's name for the event, and the item.
    fn item(&self, event: Event) -> (String, Value) {
        let row = self.host.hooks.events.get(&event);
        let name = row.and_then(|row| row.name.clone()).unwrap_or_else(|| event.to_string());
        let denial = row.filter(|_| event == Event::PreToolUse).and_then(|row| row.replies.get(&Reply::Block));
        let (posix, windows) = self.commands(event, denial);
        let own_name = format!("arcus-{}-{event}", self.unit.plugin.name);
        let values = [("{command}", &posix), ("{powershell}", &windows), ("{event}", &name), ("{name}", &own_name)];
        let item = fill(row.and_then(|row| row.starter.as_ref()).unwrap_or(&self.adapter.starter), &values);
        (name, item)
    }

    /// For a POSIX shell and for PowerShell. With a `denial`, that is the reply when the adapter cannot be started.
    fn commands(&self, event: Event, denial: Option<&Value>) -> (String, String) {
        let literal = |text: &str| format!("'{}'", text.replace('\'', "''"));
        let (posix_base, windows_base) = match self.place.base_variable.as_deref() {
            None => (".".to_owned(), "'.'".to_owned()),
            Some("HOME") => (r#""$HOME""#.to_owned(), "$HOME".to_owned()),
            Some(name) if self.place.pastes_variable => (format!(r#""${{{name}}}""#), String::new()),
            Some(name) => (format!(r#""${name}""#), format!("$env:{name}")),
        };
        let script = quote(self.script);
        let mut posix = match self.place.starts_below {
            false => format!("node {posix_base}/{script} {event}"),
            // The host may use the user's own shell, which can be of any kind.
            true => {
                let climb = r#"d=$PWD; until [ -f "$d/$0" ] || [ -z "$d" ]; do d=${d%/*}; done; exec node "$d/$0" $1"#;
                format!("sh -c '{climb}' {script} {event}")
            }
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
        (posix, windows)
    }
}

/// Replaces each text that is a placeholder as a whole.
fn fill(template: &Value, values: &[(&str, &String)]) -> Value {
    match template {
        Value::Array(items) => items.iter().map(|item| fill(item, values)).collect(),
        Value::Object(keys) => keys.iter().map(|(key, value)| (key.clone(), fill(value, values))).collect(),
        other => values.iter().find(|(mark, _)| other == mark).map_or(other.clone(), |(_, text)| text.as_str().into()),
    }
}
