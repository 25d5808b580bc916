//! The host's own hooks, each of which starts the adapter or the guard.
//!
//! The tables give them a time-out of a day. The adapter keeps each hook's time, and a host that gave up on it first
//! would let the call through.

use serde_json::{Value, json};

use super::roots::quote;
use super::shells::{Commands, literal};
use crate::compiler::lower::Unit;
use crate::hosts::Host;
use crate::hosts::hooks::{EventRow, HooksPlace};
use crate::ir::Scope;
use crate::ir::features::Reply;
use crate::ir::hooks::Event;

const POWERSHELL: &str = "{powershell}";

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
        let command = self.hosts.first().map_or(String::new(), |host| commands.for_either(&host.hooks));
        let values =
            [("{command}", &*command), (POWERSHELL, &commands.windows), ("{event}", name), ("{name}", &own_name)];
        fill(template.unwrap_or(&in_source_dialect), &values)
    }

    /// Starts the adapter from the hooks file. Paths start at the output's folder.
    pub fn for_all(&self, event: Event, script: &str, filter: Option<&String>) -> Commands {
        let name = event.to_string();
        let mut commands = self.start(&self.base(), "node", script, &[&name]);
        if let Some(filter) = filter {
            commands.posix = self.start(&self.base(), "sh", filter, &[&name]).posix;
        }
        self.failing_closed(event, commands, "hooks", None)
    }

    /// Starts a script from the hooks file, with no argument. `concern` is PowerShell's test for a guarded call.
    pub fn for_guard(&self, script: &str, concern: &str) -> Commands {
        self.failing_closed(Event::PreToolUse, self.start(&self.base(), "node", script, &[]), "guards", Some(concern))
    }

    /// Starts a script from a hook in an agent's own file. `what` it holds is for a message.
    pub fn for_agent(&self, event: Event, script: &str, arguments: &[&str], what: &str) -> Commands {
        let base = if self.hides_root() { self.noted_root() } else { self.base() };
        self.failing_closed(event, self.start(&base, "node", script, arguments), what, None)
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
            windows: format!("(Get-Content -Raw -Encoding UTF8 -LiteralPath {windows})"),
        }
    }

    /// The output's folder, as one word.
    fn base(&self) -> Commands {
        let (posix, windows) = match self.place.base_variable.as_deref() {
            None => (".".to_owned(), "'.'".to_owned()),
            // One host pastes the variables of its environment into its settings, so PowerShell needs the quotes too.
            Some("HOME") => (r#""$HOME""#.to_owned(), r#""$HOME""#.to_owned()),
            Some(name) if self.place.pastes_variable => (format!(r#""${{{name}}}""#), format!(r#""${{{name}}}""#)),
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
        let script = literal(script);
        let windows = if self.place.starts_below {
            let climb = format!(
                "while ($d -and -not (Test-Path -LiteralPath (Join-Path $d {script}))) {{ $d = Split-Path $d }}"
            );
            format!("$d = $PWD.Path; {climb}; {program} (Join-Path $d {script}){rest}")
        } else {
            format!("{program} (Join-Path {} {script}){rest}", base.windows)
        };
        Commands { posix, windows }
    }

    /// Before a call, the reply is a denial when the script cannot be started. `concern` is PowerShell's test of the
    /// payload in `$p`, for a denial that is not for every call.
    fn failing_closed(&self, event: Event, commands: Commands, what: &str, concern: Option<&str>) -> Commands {
        if event != Event::PreToolUse || self.row(event).is_some_and(|row| row.fails_closed) {
            return commands;
        }
        let reason = format!("The {what} of {} could not run. They need Node.js on PATH.", self.unit.plugin.name);
        let (posix, windows) = match self.row(event).map(|row| row.replies.get(&Reply::Block)) {
            Some(None) => return commands,
            Some(Some(Value::String(_))) => ("exit 2".to_owned(), "exit 2".to_owned()),
            Some(Some(denial)) => {
                let denial = fill(denial, &[("{}", &reason)]).to_string();
                (format!("printf %s {}", quote(&denial)), format!("{}; exit 0", literal(&denial)))
            }
            // The host of the source's own dialect has no rows.
            None => (
                format!("{{ echo {} >&2; exit 2; }}", quote(&reason)),
                format!("[Console]::Error.WriteLine({}); exit 2", literal(&reason)),
            ),
        };
        // Node.js reads the payload itself, since PowerShell 5.1 would garble its letters. It is left only if that failed.
        let windows = match concern {
            Some(test) => format!("$p = [Console]::In.ReadToEnd(); if ($p -and -not ({test})) {{ exit 0 }}; {windows}"),
            None => windows,
        };
        Commands {
            posix: format!("{} || {posix}", commands.posix),
            windows: format!("try {{ {}; if ($LASTEXITCODE) {{ throw }} }} catch {{ {windows} }}", commands.windows),
        }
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
