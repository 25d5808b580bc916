//! The script that runs hooks on a host with another dialect, and the entries that start it.
//!
//! The script is the modules of `adapter/` in one file: the plan, what all hosts share, and one entry point.

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::{matchers, roots};
use crate::config::Scope;
use crate::emit::{self, Content};
use crate::error::Result;
use crate::host::hooks::{Adapter, Entry, Place, Reply};
use crate::host::{self, Host};
use crate::ir::hooks::{Event, Hook};
use crate::lower::paths::relative;
use crate::lower::{Lowered, Unit};

const SHARED: [&str; 3] =
    [include_str!("adapter/plan.js"), include_str!("adapter/calls.js"), include_str!("adapter/run.js")];
const COMMAND_ENTRY: &str = include_str!("adapter/command.js");
const MODULE_ENTRY: &str = include_str!("adapter/module.js");

/// The source dialect's time-out for a command.
const DEFAULT_SECONDS: f64 = 600.0;
/// The adapter keeps each hook's time. A host that gave up on it first would let the call through.
const HOST_SECONDS: u32 = 86_400;

/// `hosts` all read one place, and each comes with the hooks that it can run.
pub fn lower(unit: Unit, hosts: &[(&Host, Vec<&Hook>)], lowered: &mut Lowered) -> Result<()> {
    let Some((host, hooks)) = hosts.first() else { return Ok(()) };
    let place = host.hooks.place(unit.target.scope());
    let (Some(adapter), Some(first)) = (&host.hooks.adapter, hooks.first()) else { return Ok(()) };
    let named = |path: &String| path.replace("{plugin}", &unit.plugin.name);
    let script = named(place.adapter.as_ref().unwrap_or(&place.file));

    let bystanders = bystanders(unit, place, hosts)?;
    let mut readers = hosts.to_vec();
    readers.extend(bystanders.iter().map(|host| (host, Vec::new())));
    readers.sort_by_key(|(host, _)| host.id);

    let plan = json!({
        "plugin": unit.plugin.name,
        "output": relative(script.rsplit_once('/').map_or("", |(folder, _)| folder), ""),
        "root": unit.resource_folder(),
        "inProject": unit.target.scope() == Scope::Project,
        "hosts": readers.iter().filter_map(|(host, hooks)| describe(unit, host, hooks)).collect_vec(),
    });
    let entry = if adapter.entry == Entry::Command { COMMAND_ENTRY } else { MODULE_ENTRY };
    let mut files = vec![(script.clone(), emit::script(&bundle(entry), &plan))];
    if adapter.entry == Entry::Command {
        let events = readers.iter().flat_map(|(_, hooks)| hooks).map(|hook| hook.event.value).sorted().dedup();
        let events: Map<_, _> =
            events.map(|it| (it.to_string(), json!([starter(unit, host, place, &script, it)]))).collect();
        files.push((named(&place.file), emit::json(&json!({"version": 1, "hooks": events}))));
    }
    for (path, text) in files {
        lowered.artifacts.push(unit.target.artifact(unit.path(&path), Content::Text(text), &first.span));
    }
    for (host, hooks) in hosts {
        lowered.notes.extend(notes(host, adapter, hooks).into_iter().map(|note| (host.id, note)));
    }
    Ok(())
}

/// One module from several: they share a scope, so what they import from each other is there already.
fn bundle(entry: &str) -> String {
    let text = [&SHARED[..], &[entry]].concat().join("\n");
    let (imports, code): (Vec<_>, Vec<_>) =
        text.lines().partition(|line| line.starts_with("import ") || line.starts_with("/** @import "));
    let imports = imports.into_iter().filter(|line| !line.contains(r#" from "./"#)).sorted().dedup();
    // A host that loads the file calls every export as a plugin.
    let mut code = code
        .into_iter()
        .map(|line| line.strip_prefix("export ").filter(|it| !it.starts_with("default")).unwrap_or(line));
    let banner = code.by_ref().take(2).collect_vec();
    banner.into_iter().chain(imports).chain([""]).chain(code).dedup_by(|a, b| a.is_empty() && b.is_empty()).join("\n")
        + "\n"
}

/// A host that the hooks are not built for still runs the file if it looks in the same place. The adapter has to
/// know it, so as to do nothing there.
fn bystanders(unit: Unit, place: &Place, hosts: &[(&Host, Vec<&Hook>)]) -> Result<Vec<Host>> {
    let scope = unit.target.scope();
    let others =
        host::ids().into_iter().filter(|id| scope != Scope::Plugin && hosts.iter().all(|(host, _)| host.id != *id));
    let reads_it = |host: &Host| host.hooks.place(scope).file == place.file;
    others.map(Host::load).filter_ok(reads_it).collect()
}

/// A `Host` of the adapter's plan.
fn describe(unit: Unit, host: &Host, hooks: &[&Hook]) -> Option<Value> {
    let adapter = host.hooks.adapter.as_ref()?;
    let mut events = Map::new();
    for (event, row) in &host.hooks.events {
        let hooks = hooks.iter().filter(|hook| hook.event.value == *event).filter_map(|hook| describe_hook(unit, hook));
        let mut described = json!(row);
        described["subject"] = event.subject().key().into();
        described["hooks"] = hooks.unique().collect();
        events.extend((described["hooks"] != json!([])).then(|| (event.to_string(), described)));
    }
    let matched =
        hooks.iter().filter_map(|hook| matchers::for_adapter(unit, hook)).flat_map(|matcher| matcher.servers());
    let bundled =
        unit.plugin.servers.iter().map(|it| (adapter.mcp.server(&it.name.value), matchers::source_server(unit, it)));
    let servers: IndexMap<_, _> = matched.map(|name| (adapter.mcp.server(&name), name)).chain(bundled).collect();
    let agents: IndexMap<_, _> =
        matchers::agents(unit).map(|(it, address)| (address, matchers::source_agent(unit, it))).collect();
    Some(json!({
        "name": host.name,
        "marker": adapter.marker,
        "events": events,
        "tools": host.hooks.tools,
        "mcp": {"prefix": adapter.mcp.prefix, "separator": adapter.mcp.separator},
        "servers": servers,
        "agents": agents,
    }))
}

/// A `Hook` of the adapter's plan.
fn describe_hook(unit: Unit, hook: &Hook) -> Option<Value> {
    let (command, args) = roots::relocate(unit, hook.command.as_ref()?, roots::OUTPUT_VARIABLE);
    Some(json!({
        "command": command,
        "args": args,
        "matcher": matchers::for_adapter(unit, hook).as_ref().map(matchers::to_regex),
        "condition": hook.condition.as_ref().and_then(|rule| matchers::condition(&rule.value)),
        "seconds": hook.seconds.unwrap_or(DEFAULT_SECONDS),
        "background": hook.in_background && hook.native_keys.is_empty(),
        "blocksOnFailure": hook.blocks_on_failure,
    }))
}

/// The host's own hook, which starts the adapter. Before a tool call, a failure to start it is a denial.
fn starter(unit: Unit, host: &Host, place: &Place, script: &str, event: Event) -> Value {
    let literal = |text: &str| format!("'{}'", text.replace('\'', "''"));
    let (posix_base, windows_base) = match place.base_variable.as_deref() {
        None => (".".to_owned(), "'.'".to_owned()),
        Some("HOME") => (r#""$HOME""#.to_owned(), "$HOME".to_owned()),
        Some(name) => (format!(r#""${name}""#), format!("$env:{name}")),
    };
    let mut posix = format!("node {posix_base}/{} {event}", roots::quote(script));
    let mut windows = format!("node (Join-Path {windows_base} {}) {event}", literal(script));
    let row = host.hooks.events.get(&event).filter(|_| event == Event::PreToolUse);
    if let Some(denial) = row.and_then(|row| row.replies.get(&Reply::Block)) {
        let reason = format!("The hooks of {} could not run. They need Node.js on PATH.", unit.plugin.name);
        let denial = denial.to_string().replace(r#""{}""#, &Value::from(reason).to_string());
        posix = format!("{posix} || printf %s {}", roots::quote(&denial));
        windows = format!("try {{ {windows}; if ($LASTEXITCODE) {{ throw }} }} catch {{ {} }}", literal(&denial));
    }
    json!({"type": "command", "command": posix, "powershell": windows, "timeout": HOST_SECONDS})
}

fn notes(host: &Host, adapter: &Adapter, hooks: &[&Hook]) -> Vec<String> {
    let events = hooks.iter().map(|hook| hook.event.value).sorted().dedup().collect_vec();
    let runtime = match adapter.entry {
        Entry::Module => format!("The hooks run through a generated plugin, which {} loads itself.", host.name),
        Entry::Command => {
            let denial =
                if events.contains(&Event::PreToolUse) { " Without it, every tool call is denied." } else { "" };
            format!("The hooks run through a generated adapter, which needs Node.js 18 or later on `PATH`.{denial}")
        }
    };
    [runtime].into_iter().chain(events.iter().filter_map(|event| host.hooks.events.get(event)?.note.clone())).collect()
}
