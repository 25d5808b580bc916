//! The script that runs hooks on a host with another dialect.
//!
//! The script is the modules of `adapter/` in one file: the plan, what all hosts share, and one entry point.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::starter::{self, Starter};
use super::{HostHooks, filter, matchers, roots};
use crate::base::error::Result;
use crate::base::paths::{folder_of, relative};
use crate::compiler::lower::{Lowered, Unit};
use crate::hosts::hooks::{Adapter, EntryPoint, HooksPlace, McpName};
use crate::hosts::{self, Host};
use crate::ir::Scope;
use crate::ir::features::Reply;
use crate::ir::hooks::{Event, Hook, Matcher};
use crate::syntax::emit::{self, Content};

const SHARED: [&str; 3] =
    [include_str!("adapter/plan.js"), include_str!("adapter/calls.js"), include_str!("adapter/run.js")];
const COMMAND_ENTRY: &[&str] = &[include_str!("adapter/command.js")];
const MODULE_ENTRY: &[&str] = &[
    include_str!("adapter/environment.js"),
    include_str!("adapter/module-1.js"),
    include_str!("adapter/module-2.js"),
    include_str!("adapter/module.js"),
];

/// The source dialect's time-out for a command.
const DEFAULT_SECONDS: f64 = 600.0;

/// `hosts` all read one place.
pub fn lower(unit: Unit, hosts: &[HostHooks], lowered: &mut Lowered) -> Result<()> {
    let Some(HostHooks { host, hooks }) = hosts.first() else { return Ok(()) };
    let Some(place) = host.hooks.place(unit.target.scope()) else { return Ok(()) };
    let (Some(adapter), Some(first)) = (&host.hooks.adapter, hooks.first()) else { return Ok(()) };
    let named = |path: &String| path.replace("{plugin}", &unit.plugin.name);
    let script = named(place.adapter.as_ref().unwrap_or(&place.file));

    let bystanders = bystanders(unit, place, hosts)?;
    let mut readers = hosts.to_vec();
    readers.extend(bystanders.iter().map(|host| HostHooks { host, hooks: Vec::new() }));
    readers.sort_by_key(|reader| reader.host.id);

    let plan = json!({
        "plugin": unit.plugin.name,
        "output": relative(folder_of(&script), ""),
        "root": unit.plugin_root(),
        "inProject": unit.target.scope() == Scope::Project,
        "hosts": readers.iter().filter_map(|reader| describe(unit, reader.host, &reader.hooks)).collect_vec(),
    });
    let mut files = vec![(script.clone(), Content::Text(emit::script(&bundle(adapter.entry), &plan)))];
    if adapter.entry == EntryPoint::Command {
        let events = readers.iter().flat_map(|reader| &reader.hooks).map(|hook| hook.event.value).sorted().dedup();
        let filter = filter::filter(unit, hosts, &script);
        let filtered = filter.as_ref().map_or(&[][..], |filter| &filter.events);
        let starter = Starter { unit, hosts, adapter, place, script: &script, filtered };
        files.push((named(&place.file), starter.list(events)));
        files.extend(filter.as_ref().map(|filter| (starter.filter_path(), Content::Text(filter.script.clone()))));
    }
    for (path, content) in files {
        lowered.artifacts.push(unit.target.artifact(unit.path(&path), content, &first.span));
    }
    for HostHooks { host, hooks } in hosts {
        for note in notes(host, unit.target.scope(), adapter, hooks) {
            lowered.note(host.id, note);
        }
    }
    Ok(())
}

/// One module from several: they share a scope, so what they import from each other is there already.
fn bundle(entry: EntryPoint) -> String {
    let own = if entry == EntryPoint::Command { COMMAND_ENTRY } else { MODULE_ENTRY };
    let mut imports = BTreeSet::new();
    let mut code = Vec::new();
    for line in SHARED.iter().chain(own).flat_map(|module| module.lines().chain([""])) {
        if line.starts_with("import ") || line.starts_with("/** @import ") {
            if !line.contains(r#" from "./"#) {
                imports.insert(line);
            }
        } else if line.starts_with("export default") {
            code.push(line);
        } else {
            // A host that loads the file calls every export as a plugin.
            code.push(line.strip_prefix("export ").unwrap_or(line));
        }
    }
    // The first two lines say that the file is generated.
    code.splice(2..2, imports.into_iter().chain([""]));
    code.dedup_by(|line, before| line.is_empty() && before.is_empty());
    let code = code.join("\n");
    if entry == EntryPoint::Command { as_commonjs(&code) } else { code }
}

/// Node.js starts a script several milliseconds sooner than a module, and a tool call waits for that.
fn as_commonjs(module: &str) -> String {
    let mut lines = Vec::new();
    for line in module.lines().filter(|line| !line.starts_with("import { fileURLToPath }")) {
        match line.strip_prefix("import ").and_then(|rest| rest.strip_suffix(';')?.split_once(" from ")) {
            Some((names, from)) => lines.push(format!("const {names} = require({from});")),
            None => lines.push(line.replace("fileURLToPath(import.meta.url)", "__filename")),
        }
    }
    lines.join("\n") + "\n"
}

/// A host that the hooks are not built for still runs the file if it looks in the same place. The adapter has to
/// know it, so as to do nothing there.
fn bystanders(unit: Unit, place: &HooksPlace, hosts: &[HostHooks]) -> Result<Vec<Host>> {
    let scope = unit.target.scope();
    let mut bystanders = Vec::new();
    if scope == Scope::Plugin {
        return Ok(bystanders);
    }
    for id in hosts::ids() {
        if hosts.iter().any(|reader| reader.host.id == id) {
            continue;
        }
        let host = Host::load(id)?;
        if host.hooks.place(scope).is_some_and(|own| own.file == place.file) {
            bystanders.push(host);
        }
    }
    Ok(bystanders)
}

/// A `Host` of the adapter's plan.
fn describe(unit: Unit, host: &Host, hooks: &[&Hook]) -> Option<Value> {
    let adapter = host.hooks.adapter.as_ref()?;
    let mut events = Map::new();
    for (event, row) in &host.hooks.events {
        let hooks = hooks.iter().filter(|hook| hook.event.value == *event).filter_map(|hook| describe_hook(unit, hook));
        let hooks = hooks.unique().collect_vec();
        if hooks.is_empty() {
            continue;
        }
        let mut described = json!(row);
        described["subject"] = event.subject().key().into();
        described["hooks"] = hooks.into();
        events.insert(event.to_string(), described);
    }
    // Each of these maps leads from the host's spelling to the source's.
    let mcp = &adapter.mcp;
    let (mut servers, mut words, mut agents) = (IndexMap::new(), IndexMap::new(), IndexMap::new());
    let of_hook = |hook: &&Hook| [matchers::for_adapter(unit, hook), matchers::of_condition(unit, hook)];
    let all_matchers = hooks.iter().flat_map(of_hook).flatten().collect_vec();
    for matcher in &all_matchers {
        for name in matcher.servers() {
            servers.insert(mcp.server(&name), name);
        }
        for word in matchers::words(matcher) {
            let spelt = mcp.spell(&word);
            if spelt != word {
                words.insert(spelt, word);
            }
        }
    }
    for server in &unit.plugin.servers {
        servers
            .insert(mcp.bundled_server(&unit.plugin.name, &server.name.value), matchers::source_server(unit, server));
    }
    for (agent, address) in matchers::agents(unit) {
        agents.insert(address, matchers::source_agent(unit, agent));
    }
    let mut described = json!({
        "name": host.name,
        "marker": adapter.marker,
        "events": events,
        "tools": host.hooks.tools,
        "payload": adapter.payload,
        "messageLine": adapter.message_line,
        "hasAgentInId": adapter.has_agent_in_id,
        "failedCommand": adapter.failed_command,
        "mcp": {
            "prefix": mcp.prefix,
            "separator": mcp.separator,
            "suffix": mcp.suffix,
            "words": words,
            "cut": cut_names(mcp, &servers, &all_matchers),
        },
        "servers": servers,
        "agents": agents,
    });
    if !host.hooks.next_tools.is_empty() {
        described["nextTools"] = json!(host.hooks.next_tools);
    }
    Some(described)
}

/// For each long name in the matchers, a regular expression for what the host leaves of it.
fn cut_names(mcp: &McpName, servers: &IndexMap<String, String>, matchers: &[Matcher]) -> IndexMap<String, String> {
    let mut patterns = IndexMap::new();
    let Some(cut) = mcp.cuts.as_ref().filter(|cut| cut.is_recognisable) else { return patterns };
    for name in matchers.iter().flat_map(matchers::whole_mcp_names) {
        for (theirs, ours) in servers {
            let Some(tool) = name.strip_prefix(&format!("mcp__{ours}__")) else { continue };
            let native = format!("{}{theirs}{}{}", mcp.prefix, mcp.separator, mcp.spell(tool));
            if let (Some(kept), Some(ends)) = (native.get(..cut.keeps), native.get(cut.keeps..cut.over)) {
                // The host numbers those that would be alike.
                let numbered = (0..ends.len()).map(|at| format!(r"{}\d+", &ends[..at])).join("|");
                patterns.insert(name.clone(), format!("^{kept}(?:{ends}|{numbered})$"));
            }
        }
    }
    patterns
}

/// A `Hook` of the adapter's plan.
fn describe_hook(unit: Unit, hook: &Hook) -> Option<Value> {
    let roots::Relocated { line: command, args } =
        roots::relocate(unit, hook.command.as_ref()?, roots::OUTPUT_VARIABLE);
    let mut described = json!({
        "command": command,
        "args": args,
        "matcher": matchers::for_adapter(unit, hook).as_ref().map(matchers::to_regex),
        "condition": hook.condition.as_ref().and_then(|rule| matchers::condition(unit, &rule.value)),
        "seconds": hook.seconds.unwrap_or(DEFAULT_SECONDS),
        "background": hook.in_background && hook.native_keys.is_empty(),
        "blocksOnFailure": hook.blocks_on_failure,
    });
    if hook.replies_with(Reply::Output).is_some() {
        described["redacts"] = true.into();
    }
    Some(described)
}

fn notes(host: &Host, scope: Scope, adapter: &Adapter, hooks: &[&Hook]) -> Vec<String> {
    let events = hooks.iter().map(|hook| hook.event.value).sorted().dedup().collect_vec();
    let runtime = match adapter.entry {
        EntryPoint::Module => format!("The hooks run through a generated plugin, which {} loads itself.", host.name),
        EntryPoint::Command => {
            let denial = if events.contains(&Event::PreToolUse) {
                " Without it, each call that a hook is for is denied."
            } else {
                ""
            };
            let shell = if starter::has_powershell(&adapter.starter) { "" } else { "a POSIX shell, and " };
            let needs = format!("{shell}Node.js 18 or later on `PATH`");
            format!("The hooks run through a generated adapter, which needs {needs}.{denial}")
        }
    };
    let mut notes = vec![runtime];
    notes.extend(host.hooks.needs(scope).map(|needs| format!("{} runs no hook until you {needs}.", host.name)));
    for (event, row) in events.iter().filter_map(|event| Some((event, host.hooks.events.get(event)?))) {
        let lacks = row.shortfall.iter().chain(row.lapse.as_ref().map(|lapse| &lapse.effect));
        notes.extend(lacks.map(|lack| format!("`{event}`: {} {lack}.", host.name)));
        notes.extend(row.note.clone());
    }
    notes
}
