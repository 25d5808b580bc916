//! The script that runs hooks on a host with another dialect.
//!
//! The script is the modules of `adapter/` in one file: the plan, what all hosts share, and one entry point.

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::starter::Starter;
use super::{matchers, roots};
use crate::base::error::Result;
use crate::compiler::lower::paths::relative;
use crate::compiler::lower::{Lowered, Unit};
use crate::hosts::hooks::{Adapter, Entry, Place};
use crate::hosts::{self, Host};
use crate::ir::Scope;
use crate::ir::hooks::{Event, Hook, Matcher};
use crate::syntax::emit::{self, Content};

const SHARED: [&str; 3] =
    [include_str!("adapter/plan.js"), include_str!("adapter/calls.js"), include_str!("adapter/run.js")];
const COMMAND_ENTRY: &str = include_str!("adapter/command.js");
const MODULE_ENTRY: &str = include_str!("adapter/module.js");

/// The source dialect's time-out for a command.
const DEFAULT_SECONDS: f64 = 600.0;

/// `hosts` all read one place, and each comes with the hooks that it can run.
pub fn lower(unit: Unit, hosts: &[(&Host, Vec<&Hook>)], lowered: &mut Lowered) -> Result<()> {
    let Some((host, hooks)) = hosts.first() else { return Ok(()) };
    let Some(place) = host.hooks.place(unit.target.scope()) else { return Ok(()) };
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
        "root": unit.plugin_root(),
        "inProject": unit.target.scope() == Scope::Project,
        "hosts": readers.iter().filter_map(|(host, hooks)| describe(unit, host, hooks)).collect_vec(),
    });
    let entry = if adapter.entry == Entry::Command { COMMAND_ENTRY } else { MODULE_ENTRY };
    let mut files = vec![(script.clone(), Content::Text(emit::script(&bundle(entry), &plan)))];
    if adapter.entry == Entry::Command {
        let events = readers.iter().flat_map(|(_, hooks)| hooks).map(|hook| hook.event.value).sorted().dedup();
        files.push((named(&place.file), Starter { unit, host, adapter, place, script: &script }.list(events)));
    }
    for (path, content) in files {
        lowered.artifacts.push(unit.target.artifact(unit.path(&path), content, &first.span));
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
        hosts::ids().into_iter().filter(|id| scope != Scope::Plugin && hosts.iter().all(|(host, _)| host.id != *id));
    let reads_it = |host: &Host| host.hooks.place(scope).is_some_and(|own| own.file == place.file);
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
    let mcp = &adapter.mcp;
    let matchers = hooks.iter().filter_map(|hook| matchers::for_adapter(unit, hook)).collect_vec();
    let matched = matchers.iter().flat_map(Matcher::servers).map(|name| (mcp.server(&name), name));
    let bundled = unit.plugin.servers.iter();
    let bundled =
        bundled.map(|it| (mcp.bundled_server(&unit.plugin.name, &it.name.value), matchers::source_server(unit, it)));
    let servers: IndexMap<_, _> = matched.chain(bundled).collect();
    let words = matchers.iter().flat_map(matchers::words).map(|word| (mcp.spell(&word), word));
    let words: IndexMap<_, _> = words.filter(|(spelt, word)| spelt != word).collect();
    let agents: IndexMap<_, _> =
        matchers::agents(unit).map(|(it, address)| (address, matchers::source_agent(unit, it))).collect();
    Some(json!({
        "name": host.name,
        "marker": adapter.marker,
        "events": events,
        "tools": host.hooks.tools,
        "payload": adapter.payload,
        "mcp": {"prefix": mcp.prefix, "separator": mcp.separator, "suffix": mcp.suffix, "words": words},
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

fn notes(host: &Host, adapter: &Adapter, hooks: &[&Hook]) -> Vec<String> {
    let events = hooks.iter().map(|hook| hook.event.value).sorted().dedup().collect_vec();
    let runtime = match adapter.entry {
        Entry::Module => format!("The hooks run through a generated plugin, which {} loads itself.", host.name),
        Entry::Command => {
            let denial =
                if events.contains(&Event::PreToolUse) { " Without it, every tool call is denied." } else { "" };
            let shell = if adapter.starter.to_string().contains("{powershell}") { "" } else { "a POSIX shell, and " };
            let needs = format!("{shell}Node.js 18 or later on `PATH`");
            format!("The hooks run through a generated adapter, which needs {needs}.{denial}")
        }
    };
    let mut notes = vec![runtime];
    notes.extend(adapter.needs.iter().map(|needs| format!("{} runs no hook until you {needs}.", host.name)));
    for (event, row) in events.iter().filter_map(|event| Some((event, host.hooks.events.get(event)?))) {
        notes.extend(row.shortfall.iter().map(|shortfall| format!("`{event}`: {} {shortfall}.", host.name)));
        notes.extend(row.note.clone());
    }
    notes
}
