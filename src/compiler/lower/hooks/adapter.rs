//! The script that runs hooks on a host with another dialect.

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::bundle::{self, Modules};
use super::file::HooksFile;
use super::starter::{self, Starter};
use super::{HostHooks, filter, guard, matchers, muting, roots, shells};
use crate::compiler::lower::{Lowered, Unit};
use crate::hosts::Host;
use crate::hosts::hooks::{Adapter, Caller, EntryPoint, HooksPlace, McpName};
use crate::ir::Scope;
use crate::ir::features::Reply;
use crate::ir::hooks::{Command, Event, Hook, Matcher, Occasion};
use crate::syntax::emit::Content;

const MODULES: Modules = Modules {
    common: &[include_str!("adapter/occasions.js"), include_str!("adapter/launch.js"), include_str!("adapter/run.js")],
    for_command: &[include_str!("adapter/command.js")],
    for_module: &[
        include_str!("adapter/environment.js"),
        include_str!("adapter/module-1.js"),
        include_str!("adapter/module-2.js"),
        include_str!("adapter/module.js"),
    ],
};

/// The source dialect's time-out for a command.
const DEFAULT_SECONDS: f64 = 600.0;

/// `hosts` all read `file`.
pub fn lower(unit: Unit, hosts: &[HostHooks], file: &mut HooksFile, lowered: &mut Lowered) {
    let Some(HostHooks { host, hooks }) = hosts.first() else { return };
    let Some(place) = host.hooks.place(unit.target.scope()) else { return };
    let (Some(adapter), Some(first)) = (&host.hooks.adapter, hooks.first()) else { return };
    let script = path(unit, place);

    let mut readers = hosts.to_vec();
    readers.extend(bystanders(unit, place, hosts).map(|host| HostHooks { host, hooks: Vec::new() }));
    readers.sort_by_key(|reader| reader.host.id);

    let has_rules =
        hosts.iter().flat_map(|it| &it.hooks).any(|hook| matches!(hook.occasion, Some(Occasion::Rules { .. })));
    let judging = if has_rules { &guard::RULES } else { &Modules::NONE };
    let described = readers.iter().filter_map(|reader| describe(unit, reader.host, &reader.hooks)).collect();
    let mut files =
        vec![(script.clone(), bundle::script(unit, &script, &[&MODULES, judging], adapter.entry, described))];
    if adapter.entry == EntryPoint::Command {
        // The others are started from their agents' own files.
        let mut in_file = hosts.to_vec();
        for reader in in_file.iter_mut().filter(|reader| reader.host.hooks.guard.caller == Caller::Frontmatter) {
            reader.hooks.retain(|hook| !matches!(hook.occasion, Some(Occasion::Agent(_))));
        }
        let filter = filter::filter(unit, &in_file, &script);
        let filter_path = format!("{}.sh", script.trim_end_matches(".cjs"));
        let starter = Starter { unit, hosts: hosts.iter().map(|reader| reader.host).collect(), place };
        for event in in_file.iter().flat_map(|reader| &reader.hooks).map(|hook| hook.event.value).sorted().dedup() {
            let is_filtered = filter.as_ref().is_some_and(|filter| filter.events.contains(&event));
            let commands = starter.for_all(event, &script, is_filtered.then_some(&filter_path));
            for name in starter.names_of(event) {
                file.add(&name, starter.item(event, &name, &commands), &first.span);
            }
        }
        files.extend(filter.map(|filter| (filter_path, Content::Text(filter.script))));
    }
    for (path, content) in files {
        lowered.artifacts.push(unit.target.artifact(unit.path(&path), content, &first.span));
    }
    for HostHooks { host, hooks } in hosts {
        for note in notes(host, unit.target.scope(), adapter, hooks) {
            lowered.note(host.id, note);
        }
    }
}

/// Where the adapter lies, from the output's folder.
pub fn path(unit: Unit, place: &HooksPlace) -> String {
    place.adapter.as_ref().unwrap_or(&place.file).replace("{plugin}", &unit.plugin.name)
}

/// A host that the hooks are not built for still runs the file if it looks in the same place. The adapter has to
/// know it, so as to do nothing there.
fn bystanders<'a>(unit: Unit<'a>, place: &HooksPlace, hosts: &[HostHooks]) -> impl Iterator<Item = &'a Host> {
    let scope = unit.target.scope();
    // Those that share a file are default hosts, whose tables are always there.
    unit.target.project.all_hosts().filter(move |host| {
        let is_reader = hosts.iter().any(|reader| reader.host.id == host.id);
        scope != Scope::Plugin && !is_reader && host.hooks.place(scope).is_some_and(|own| own.file == place.file)
    })
}

/// A `Host` of the adapter's plan.
fn describe(unit: Unit, host: &Host, hooks: &[&Hook]) -> Option<Value> {
    let adapter = host.hooks.adapter.as_ref()?;
    let mut events = Map::new();
    for (event, row) in &host.hooks.events {
        let hooks =
            hooks.iter().filter(|hook| hook.event.value == *event).filter_map(|hook| describe_hook(unit, host, hook));
        let hooks = hooks.unique().collect_vec();
        if hooks.is_empty() {
            continue;
        }
        let mut described = json!(row);
        described["subject"] = event.subject().key().into();
        described["hooks"] = hooks.into();
        if adapter.mcp.server_key.is_some() && row.other_name.is_some() {
            described["namesServers"] = true.into();
        }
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
        "hasOwnHooks": host.hooks.guard.caller == Caller::Frontmatter,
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
        "folderArgument": host.hooks.guard.folder_argument,
        "readsSkills": host.tools.rows.iter().any(|row| row.loads_skills),
    });
    if !host.hooks.next_tools.is_empty() {
        described["nextTools"] = json!(host.hooks.next_tools);
    }
    if let Some(key) = &mcp.server_key {
        described["mcp"]["serverKey"] = json!(key);
    }
    if !adapter.hides.is_empty() {
        described["hides"] = json!(adapter.hides);
    }
    for (key, is_so) in [("needsReply", adapter.needs_reply), ("hasEncodedResults", adapter.has_encoded_results)] {
        if is_so {
            described[key] = true.into();
        }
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
fn describe_hook(unit: Unit, host: &Host, hook: &Hook) -> Option<Value> {
    let matcher = matchers::for_adapter(unit, hook).as_ref().map(matchers::to_regex);
    let condition = hook.condition.as_ref().and_then(|rule| matchers::condition(unit, &rule.value));
    if hook.command.is_none() {
        // Neither kind needs to see what an opaque tool does.
        return Some(
            json!({"matcher": matcher, "condition": condition, "occasion": hook.occasion.as_ref()?, "background": true}),
        );
    }
    let relocated = roots::relocate(unit, hook.command.as_ref()?, roots::OUTPUT_VARIABLE);
    let mut described = json!({
        "command": relocated.line,
        "args": relocated.args,
        "powershell": shells::as_call(&relocated, roots::OUTPUT_VARIABLE).filter(|_| relocated.args.is_none()),
        "matcher": matcher,
        "condition": condition,
        "seconds": hook.seconds.unwrap_or(DEFAULT_SECONDS),
        "background": hook.in_background && hook.native_keys.is_empty(),
        "blocksOnFailure": hook.blocks_on_failure,
    });
    if let Some(occasion) = &hook.occasion {
        described["occasion"] = json!(occasion);
    }
    if let Some(id) = muting::id(unit, host, hook) {
        described["id"] = id.into();
    }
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
                " Without it, each call that a hook is for is denied, and on Windows every call."
            } else {
                ""
            };
            let has_powershell = host.hooks.windows.is_some() || starter::has_powershell(&adapter.starter);
            let shell = if has_powershell { "" } else { "a POSIX shell, and " };
            let needs = format!("{shell}Node.js 18 or later on `PATH`");
            format!("The hooks run through a generated adapter, which needs {needs}.{denial}")
        }
    };
    let mut notes = vec![runtime];
    let needs_bash = |command: &Command| {
        let written = roots::Relocated { line: command.line.value.clone(), args: None };
        command.args.is_none() && shells::as_call(&written, roots::OUTPUT_VARIABLE).is_none()
    };
    if hooks.iter().filter_map(|hook| hook.command.as_ref()).any(needs_bash) {
        notes.push("On Windows the hooks also need the Bash that comes with Git.".to_owned());
    }
    notes.extend(host.hooks.needs(scope).map(|needs| format!("{} runs no hook until you {needs}.", host.name)));
    for (event, row) in events.iter().filter_map(|event| Some((event, host.hooks.events.get(event)?))) {
        let lacks = row.shortfall.iter().chain(row.lapse.as_ref().map(|lapse| &lapse.effect));
        notes.extend(lacks.map(|lack| format!("`{event}`: {} {lack}.", host.name)));
        notes.extend(row.note.clone());
    }
    notes
}
