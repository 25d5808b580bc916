//! The host's own hooks, each of which starts the adapter or the guard.
//!
//! The tables give them a time-out of a day. The adapter keeps each hook's time, and a host that gave up on it first
//! would let the call through.

use serde_json::{Value, json};

use super::roots::quote;
use crate::compiler::lower::Unit;
use crate::hosts::Host;
use crate::hosts::hooks::{EventRow, HooksPlace};
use crate::ir::Scope;
use crate::ir::features::Reply;
use crate::ir::hooks::Event;

const POWERSHELL: &str = "{powershell}";

/// One command line for a POSIX shell, and the same for PowerShell.
pub struct Commands {
    pub posix: String,
    pub windows: String,
}

pub struct Starter<'a> {
    pub unit: Unit<'a>,
    /// Those that read the file.
    pub hosts: Vec<&'a Host>,
    pub place: &'a HooksPlace,
}

impl<'a> Starter<'a> {
    fn row(&self, event: Event) -> Option<&'a EventRow> {
        self.hosts.iter().find_map(|host| host.hooks.events.get(&event))
    }

    /// The host's events that stand for one of the source's.
    pub fn names_of(&self, event: Event) -> Vec<String> {
        let row = self.row(event);
        let name = row.and_then(|row| row.name.clone()).unwrap_or_else(|| event.to_string());
        [name].into_iter().chain(row.and_then(|row| row.other_name.clone())).collect()
    }

    /// The hook for one event, which the host calls `name`.
    pub fn item(&self, event: Event, name: &str, commands: &Commands) -> Value {
        let of_adapter = self.hosts.iter().find_map(|host| Some(&host.hooks.adapter.as_ref()?.starter));
        let in_source_dialect = json!({"hooks": [{"type": "command", "command": "{command}"}]});
        let template = self.row(event).and_then(|row| row.starter.as_ref()).or(of_adapter);
        let own_name = format!("arcus-{}-{event}", self.unit.plugin.name);
        let Commands { posix, windows } = commands;
        let values = [("{command}", posix.as_str()), (POWERSHELL, windows), ("{event}", name), ("{name}", &own_name)];
        fill(template.unwrap_or(&in_source_dialect), &values)
    }

    /// Starts the adapter from the hooks file. Paths start at the output's folder.
    pub fn for_all(&self, event: Event, script: &str, filter: Option<&String>) -> Commands {
        let name = event.to_string();
        let mut commands = self.start(&self.base(), "node", script, &[&name]);
        if let Some(filter) = filter {
            commands.posix = self.start(&self.base(), "sh", filter, &[&name]).posix;
        }
        self.failing_closed(event, commands, "hooks")
    }

    /// Starts a script from the hooks file, with no argument.
    pub fn for_guard(&self, script: &str) -> Commands {
        self.failing_closed(Event::PreToolUse, self.start(&self.base(), "node", script, &[]), "guards")
    }

    /// Starts a script from a hook in an agent's own file. `what` it holds is for a message.
    pub fn for_agent(&self, event: Event, script: &str, arguments: &[&str], what: &str) -> Commands {
        let base = if self.hides_root() { self.noted_root() } else { self.base() };
        self.failing_closed(event, self.start(&base, "node", script, arguments), what)
    }

    pub fn hides_root(&self) -> bool {
        self.unit.target.scope() == Scope::Plugin && self.hosts.iter().any(|host| host.hooks.guard.hides_root)
    }

    /// A hook of the plugin's that notes where the plugin lies, for the hooks in its agents' files.
    pub fn noting_root(&self) -> Commands {
        let (root, Commands { posix: file, windows }) = (self.base(), self.note_of_root());
        let (read, write) = (self.noted_root().posix, format!(r#"mkdir -p "${{f%/*}}" && printf %s {}"#, root.posix));
        Commands {
            // Another window may be reading the file, so it is left alone while it is right.
            posix: format!(r#"f={file}; [ -f "$f" ] && [ {read} = {} ] || {{ {write} > "$f"; }}"#, root.posix),
            windows: format!("$null = New-Item -Force -Path {windows} -Value {}", root.windows),
        }
    }

    fn note_of_root(&self) -> Commands {
        let path = format!(".local/share/arcus/{}/.root", self.unit.plugin.name);
        Commands {
            posix: format!(r#""$HOME"/{}"#, quote(&path)),
            windows: format!("(Join-Path $HOME {})", literal(&path)),
        }
    }

    fn noted_root(&self) -> Commands {
        let Commands { posix, windows } = self.note_of_root();
        Commands {
            posix: format!(r#""$(cat {posix})""#),
            windows: format!("(Get-Content -Raw -Encoding UTF8 {windows})"),
        }
    }

    /// The output's folder, as one word.
    fn base(&self) -> Commands {
        let (posix, windows) = match self.place.base_variable.as_deref() {
            None => (".".to_owned(), "'.'".to_owned()),
            Some("HOME") => (r#""$HOME""#.to_owned(), "$HOME".to_owned()),
            Some(name) if self.place.pastes_variable => (format!(r#""${{{name}}}""#), String::new()),
            Some(name) => (format!(r#""${name}""#), format!("$env:{name}")),
        };
        Commands { posix, windows }
    }

    fn start(&self, base: &Commands, program: &str, script: &str, arguments: &[&str]) -> Commands {
        let rest: String = arguments.iter().map(|argument| format!(" {}", quote(argument))).collect();
        let posix = if self.place.starts_below {
            // The host may use the user's own shell, which can be of any kind.
            let climb = r#"d=$PWD; until [ -f "$d/$0" ] || [ -z "$d" ]; do d=${d%/*}; done; "#;
            format!(r#"sh -c '{climb}exec {program} "$d/$0" $1' {}{rest}"#, quote(script))
        } else {
            format!("{program} {}/{}{rest}", base.posix, quote(script))
        };
        let word = |text: &&str| if text.chars().all(char::is_alphabetic) { (*text).to_owned() } else { literal(text) };
        let rest: String = arguments.iter().map(|argument| format!(" {}", word(argument))).collect();
        Commands { posix, windows: format!("{program} (Join-Path {} {}){rest}", base.windows, literal(script)) }
    }

    /// Before a call, the reply is a denial when the script cannot be started.
    fn failing_closed(&self, event: Event, Commands { posix, windows }: Commands, what: &str) -> Commands {
        if event != Event::PreToolUse || self.row(event).is_some_and(|row| row.fails_closed) {
            return Commands { posix, windows };
        }
        let reason = format!("The {what} of {} could not run. They need Node.js on PATH.", self.unit.plugin.name);
        match self.row(event).map(|row| row.replies.get(&Reply::Block)) {
            Some(None) => Commands { posix, windows },
            Some(Some(Value::String(_))) => Commands { posix: posix + " || exit 2", windows },
            Some(Some(denial)) => {
                let denial = fill(denial, &[("{}", &reason)]).to_string();
                Commands {
                    posix: format!("{posix} || printf %s {}", quote(&denial)),
                    windows: format!(
                        "try {{ {windows}; if ($LASTEXITCODE) {{ throw }} }} catch {{ {} }}",
                        literal(&denial)
                    ),
                }
            }
            // The host of the source's own dialect has no rows.
            None => Commands { posix: format!("{posix} || {{ echo {} >&2; exit 2; }}", quote(&reason)), windows },
        }
    }
}

/// Text as one word for PowerShell.
fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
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
