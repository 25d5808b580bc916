//! The hook that starts the guard.
//!
//! Its command tests the payload's text in the shell. A call that no restriction concerns therefore starts nothing, and
//! cannot be denied because Node.js or the script is missing.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::Value;

use super::script_path;
use crate::compiler::lower::draft::Draft;
use crate::compiler::lower::hooks::filter::{READ_PAYLOAD, patterns};
use crate::compiler::lower::hooks::frontmatter;
use crate::compiler::lower::hooks::roots::quote;
use crate::compiler::lower::hooks::shells::has_value;
use crate::compiler::lower::hooks::starter::Starter;
use crate::compiler::lower::{Lowered, Unit};
use crate::diagnostics::{Finding, Rule};
use crate::frontend::source::hooks::{MUTE_COMMAND, MUTE_KEYS};
use crate::hosts::Host;
use crate::ir::hooks::Event;
use crate::ir::{Field, Guard};

const EVENT: Event = Event::PreToolUse;

/// For the hosts that run a hook in an agent's file for that agent alone.
pub fn in_agents_file(draft: &mut Draft) {
    let watched: BTreeSet<_> = draft.guards.values().flat_map(|guard| &guard.watched).collect();
    let Some(starter) = frontmatter::starter(draft.unit, &draft.readers).filter(|_| !watched.is_empty()) else {
        return;
    };
    let Some(script) = script_path(draft.unit, draft.readers[0]) else { return };
    let mut commands = starter.for_agent(EVENT, &script, &[&draft.name.address], "guards");
    let tools = watched.iter().map(|name| format!("*{}*", quote(&format!("\"{name}\"")))).join("|");
    commands.posix = format!(r#"{READ_PAYLOAD}; case $p in {tools}) printf %s "$p" | {};; esac"#, commands.posix);
    let name = EVENT.to_string();
    frontmatter::add_to_header(draft, &name, starter.item(EVENT, &name, &commands));
}

/// For a host whose payload names the agent.
pub fn in_hooks_file(starter: &Starter, script: &str, guards: &[Guard]) -> Value {
    let host = starter.hosts[0];
    let has_agent_in_id = host.hooks.adapter.as_ref().is_some_and(|adapter| adapter.has_agent_in_id);
    let mut by_tools = IndexMap::<_, Vec<_>>::new();
    for guard in guards {
        by_tools.entry(&guard.watched).or_default().push(&guard.agent);
    }
    let mut steps = vec![READ_PAYLOAD.to_owned(), "g=".to_owned()];
    for (tools, agents) in by_tools {
        let agents = if has_agent_in_id {
            patterns("agent_id", agents.iter().map(|agent| format!("{agent}-*")))
        } else {
            patterns("agent_type", agents)
        };
        steps.push(format!("case $p in {agents}) case $p in {}) g=1;; esac;; esac", patterns("tool_name", tools)));
    }
    let mut commands = starter.for_guard(script, &has_value("agent_type", guards.iter().map(|guard| &guard.agent)));
    steps.push(format!(r#"[ -z "$g" ] || printf %s "$p" | {}"#, commands.posix));
    commands.posix = steps.join("; ");
    if host.hooks.guard.has_any_shell {
        commands.posix = format!("sh -c {}", quote(&commands.posix));
    }

    let mut item = starter.item(EVENT, &EVENT.to_string(), &commands);
    if host.hooks.adapter.is_none() {
        item["matcher"] = guards.iter().flat_map(|guard| &guard.watched).sorted().dedup().join("|").into();
        // Other hosts read this file too, and have a guard of their own.
        for key in MUTE_KEYS.into_iter().filter(|_| starter.place.is_shared) {
            item["hooks"][0][key] = MUTE_COMMAND.into();
        }
    }
    item
}

/// A host that reads the source in place starts the guard only if the source's own settings have the hook.
pub fn check_source(unit: Unit, host: &Host, wanted: Option<Value>, lowered: &mut Lowered) {
    let Some(slot) = &unit.plugin.inventory.guard_slot else { return };
    let file = slot.span.path();
    let Some(wanted) = wanted else {
        if slot.present.is_some() {
            let finding =
                Finding::new(Rule::StaleOutput, &slot.span, "the hook starts a guard that no agent needs now")
                    .help("`arcus check --fix` removes it");
            lowered.findings.push(finding.for_host(host.id).safe_fix(&slot.removal, ""));
        }
        return;
    };
    if slot.present.as_ref() == Some(&wanted) && !slot.is_off {
        return;
    }
    let hook = format!("{}{}{}", slot.before, format!("{wanted:#}").replace('\n', "\n      "), slot.after);
    for outcome in lowered.outcomes.iter().filter(|outcome| outcome.guard.is_some()) {
        let Some(item) = outcome.item.map(|id| unit.target.catalog.item(id)) else { continue };
        let span = item.field(Field::Tools).map_or_else(|| item.span(), |list| list.value_span.clone());
        let message = format!("the agent's scopes hold only once a hook in `{file}` starts the guard");
        let finding = Finding::unmasked(Rule::UnenforcedRestriction, &span, message).on(
            host.id,
            &host.tools.on_scopes,
            &host.tools.evidence,
        );
        lowered.findings.push(if slot.is_off {
            finding.help(format!("remove `disableAllHooks` from `{file}`"))
        } else {
            finding
                .help("run `arcus check --fix`, which writes the hook, and then `arcus build`")
                .safe_fix(&slot.span, &hook)
        });
    }
}
