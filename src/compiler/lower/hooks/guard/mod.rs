//! The guard: a script that a host asks before a call, and that holds an agent to what the host's own lists cannot.
//!
//! `plan` decides what it checks for one agent, and `wiring` how a host starts it. The modules in JavaScript are the
//! script.

mod plan;
mod wiring;

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::bundle::{self, Modules};
use super::file::HooksFile;
use super::{frontmatter, matchers};
use crate::base::span::Span;
use crate::base::words::quoted;
use crate::compiler::lower::draft::Draft;
use crate::compiler::lower::{Lowered, Unit};
use crate::diagnostics::{Finding, Rule};
use crate::frontend::source::guard_slot::IN_PLACE_GUARD;
use crate::hosts::hooks::{Caller, EntryPoint};
use crate::hosts::reader::Reader;
use crate::hosts::{Host, ListFormat, Offered};
use crate::ir::features::Reply;
use crate::ir::hooks::Event;
use crate::ir::{Field, Guard, Kind};

/// What judges a call. The adapter has these too, where a project has permission rules.
pub const RULES: Modules = Modules {
    common: &[
        include_str!("checkouts.js"),
        include_str!("files.js"),
        include_str!("helpers.js"),
        include_str!("operands.js"),
        include_str!("commands.js"),
        include_str!("judge.js"),
    ],
    ..Modules::NONE
};
const ENTRIES: Modules =
    Modules { for_command: &[include_str!("command.js")], for_module: &[include_str!("module.js")], ..Modules::NONE };

/// Gives an agent a guard on each host that needs one. The header has its lists by now.
pub fn lower_agent(draft: &mut Draft) {
    if draft.kind() != Kind::Agent || !draft.item.grant.is_restricted() {
        return;
    }
    for reader in draft.readers.clone() {
        let Some(mut guard) = plan::plan(draft, reader) else { continue };
        guard.script = script_path(draft.unit, reader).unwrap_or_default();
        if reader.host.tools.format == ListFormat::Rules {
            close_until_loaded(draft, reader, &mut guard);
        }
        make_selectable(draft, reader);
        let list = draft.item.field(Field::Tools).or(draft.item.field(Field::DeniedTools));
        report_needs(draft, reader, &list.map_or_else(|| draft.item.span(), |list| list.key.span.clone()));
        draft.remark(
            reader,
            format!("a guard checks each call of {}. {}", quoted(guard.tools.keys(), "and"), terms(reader.host)),
        );
        draft.guards.insert(reader.host.id, guard);
    }
    if draft.readers.iter().any(|reader| reader.host.hooks.guard.caller == Caller::Frontmatter) {
        wiring::in_agents_file(draft);
    }
}

/// The agent's file denies each guarded tool, so that it has none of them if the guard fails to load.
fn close_until_loaded<'a>(draft: &mut Draft<'a>, reader: Reader<'a>, guard: &mut Guard) {
    let key = draft.key_for(reader, Field::Tools);
    let Some(Value::Object(rules)) = key.and_then(|key| draft.header.get_mut(key)) else { return };
    for key in guard.tools.keys().filter_map(|name| reader.host.tools.row(name)?.selected_by.first()) {
        // A rule from the `arcus:` block stays its author's.
        if !rules.contains_key(key) {
            rules.insert(key.clone(), "deny".into());
            guard.reopens.insert(key.clone());
        }
    }
}

/// Whoever selects a guarded agent has to get that agent, with the tools that it has when it is dispatched.
pub fn make_selectable<'a>(draft: &mut Draft<'a>, reader: Reader<'a>) {
    let keys = &reader.host.hooks.guard.selectable;
    if keys.is_empty() || draft.item.field(Field::UserInvocable).is_some_and(|flag| !flag.is_default()) {
        return;
    }
    for (key, value) in keys {
        if draft.native(reader, key).is_none() {
            draft.header.insert(key.clone(), value.clone());
        }
    }
    let key = draft.key_for(reader, Field::Tools);
    let Some(Value::Object(rules)) = key.and_then(|key| draft.header.get_mut(key)) else { return };
    for row in reader.host.tools.rows.iter().filter(|row| row.offered == Offered::WhenSelected && row.power.is_some()) {
        rules.entry(&row.name).or_insert("deny".into());
    }
}

/// Warns where a hook for one agent waits for a step of the user's.
pub fn report_needs(draft: &mut Draft, reader: Reader, span: &Span) {
    let (host, row) = (reader.host, &reader.host.hooks.guard);
    let Some(step) = row.needs.get(reader.scope) else { return };
    let finding = Finding::new(Rule::NeedsSetting, span, "an agent is held to this only after a step of the user's")
        .on(host.id, format!("loads the agent and skips its hooks until users {step}"), &row.evidence)
        .help("tell your users; the install notes that a build writes say so too");
    draft.report(finding);
    draft.lowered.note(host.id, format!("{} runs no guard or hook of an agent's until you {step}.", host.name));
}

/// What becomes of an agent when its guard cannot run, in sentences.
fn terms(host: &Host) -> String {
    let row = &host.hooks.guard;
    let mut terms = vec![match host.hooks.entry_point() {
        EntryPoint::Module => "Without plugins, as under `--pure`, the agent lacks those tools.".to_owned(),
        EntryPoint::Command => {
            "It needs Node.js 18 or later on `PATH`, and without that denies those calls.".to_owned()
        }
    }];
    terms.extend(row.skips_when.iter().map(|when| format!("When {when}, nothing is checked.")));
    terms.extend(row.refusal.iter().map(|refusal| format!("{} {refusal}.", host.name)));
    terms.join(" ")
}

/// Where the script lies, from the output's folder.
fn script_path(unit: Unit, reader: Reader) -> Option<String> {
    let path = reader.host.hooks.place(reader.scope)?.guard.as_ref()?;
    Some(if unit.target.is_source { IN_PLACE_GUARD.to_owned() } else { path.replace("{plugin}", &unit.plugin.name) })
}

/// Writes the script for the plugin's guarded agents, if it has any. `readers` all read `file`.
pub fn lower(unit: Unit, readers: &[Reader], file: &mut HooksFile, lowered: &mut Lowered) {
    let (Some(first), Some(starter)) = (readers.first(), frontmatter::starter(unit, readers)) else { return };
    let Some(path) = script_path(unit, *first) else { return };
    let guards_on = |reader: &Reader| {
        let outcomes = lowered.outcomes.iter().filter(|outcome| outcome.host == reader.host.id);
        outcomes.filter_map(|outcome| outcome.guard.as_deref().cloned()).collect_vec()
    };
    let guards = readers.iter().map(guards_on).collect_vec();
    let hook = (first.host.hooks.lists_guard() && !guards[0].is_empty())
        .then(|| wiring::in_hooks_file(&starter, &path, &guards[0]));
    if unit.target.is_source {
        wiring::check_source(unit, first.host, hook, lowered);
    } else if let Some(hook) = hook {
        file.add(&Event::PreToolUse.to_string(), hook, &unit.plugin.span);
    }
    if guards.iter().all(Vec::is_empty) {
        return;
    }

    let hosts = readers.iter().zip(&guards).map(|(reader, guards)| describe(unit, reader.host, guards)).collect();
    let script = bundle::script(unit, &path, &[&RULES, &ENTRIES], first.host.hooks.entry_point(), hosts);
    lowered.artifacts.push(unit.target.artifact(unit.path(&path), script, &unit.plugin.span));
    for (reader, guards) in readers.iter().zip(&guards).filter(|(_, guards)| !guards.is_empty()) {
        let agents = quoted(guards.iter().map(|guard| &guard.agent), "and");
        lowered.note(reader.host.id, format!("A generated guard limits the tools of {agents}. {}", terms(reader.host)));
    }
}

/// A `Host` of the script's plan.
fn describe(unit: Unit, host: &Host, guards: &[Guard]) -> Value {
    // The guard compares the host's own names, so each stands for itself.
    let agents: Map<_, _> = matchers::agents(unit).map(|(_, address)| (address.to_owned(), address.into())).collect();
    let adapter = host.hooks.adapter.as_ref();
    json!({
        "name": host.name,
        "marker": adapter.map(|adapter| &adapter.marker),
        "guards": guards,
        "agents": agents,
        "tools": host.hooks.tools,
        "nextTools": host.hooks.next_tools,
        "payload": adapter.map_or(json!({}), |adapter| json!(adapter.payload)),
        "hasAgentInId": adapter.is_some_and(|adapter| adapter.has_agent_in_id),
        "denial": host.hooks.events.get(&Event::PreToolUse).and_then(|row| row.replies.get(&Reply::Block)),
        "folderArgument": host.hooks.guard.folder_argument,
        "readsSkills": host.tools.rows.iter().any(|row| row.loads_skills),
    })
}
