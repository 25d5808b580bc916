//! The hooks in an agent's or a skill's frontmatter, where the host would not run them as they are written.
//!
//! They join the plugin's own hooks, each with the occasion on which it runs.

use itertools::Itertools;
use serde_json::Value as Json;

use super::file::HooksFile;
use super::starter::Starter;
use super::{adapter, support};
use crate::base::span::Spanned;
use crate::compiler::lower::draft::Draft;
use crate::compiler::lower::names::Name;
use crate::compiler::lower::{Fate, Lowered, Unit};
use crate::diagnostics::{Finding, Rule};
use crate::hosts::Support;
use crate::hosts::hooks::Caller;
use crate::hosts::reader::{OWN_HOOKS, Reader};
use crate::ir::hooks::{Event, Hook, HookKind, Occasion};
use crate::ir::{Field, Item, ItemId, Kind};

/// Whether arcus runs this item's hooks for a host. Otherwise the host does, or its row refuses them.
pub fn is_carried(reader: Reader, item: &Item, kind: Kind) -> bool {
    let Some(row) = reader.guard_row() else { return false };
    let is_honoured =
        reader.host.field(kind, reader.scope, Field::Hooks).is_some_and(|it| it.support == Support::Honoured);
    !is_honoured
        && item.field(Field::Hooks).is_some()
        && (item.kind == Kind::Agent || (item.kind == Kind::Skill && row.shows_skills))
}

/// Settles the field, and starts the adapter from an agent's own file where only that knows the agent.
pub fn lower(draft: &mut Draft) {
    let Some(authored) = draft.item.field(Field::Hooks) else { return };
    let mut events = Vec::new();
    for reader in draft.readers.clone().into_iter().filter(|it| is_carried(*it, draft.item, draft.name.kind)) {
        let carried = Carried::of(draft.unit, reader, draft.item, draft.name);
        draft.lowered.findings.extend(carried.findings);
        draft.settle(reader, authored, Fate::Enforced, format!("they run for this {} alone", draft.kind()));
        if draft.kind() != Kind::Agent {
            continue;
        }
        super::guard::make_selectable(draft, reader);
        if reader.host.hooks.guard.caller == Caller::Frontmatter {
            // Both hosts fire an agent's own `Stop` for a subagent too, and its `SubagentStop` for that agent's children.
            let own = |event: Event| if event.is_stop() { Event::Stop } else { event };
            events.extend(carried.hooks.iter().map(|hook| own(hook.event.value)));
            super::guard::report_needs(draft, reader, &authored.key.span);
        }
    }
    let Some(starter) = starter(draft.unit, &draft.readers) else { return };
    let script = adapter::path(draft.unit, starter.place);
    for event in events.into_iter().sorted().dedup() {
        let commands = starter.for_agent(event, &script, &[&event.to_string(), &draft.name.address], "hooks");
        for name in starter.names_of(event) {
            add_to_header(draft, &name, starter.item(event, &name, &commands));
        }
    }
}

pub fn starter<'a>(unit: Unit<'a>, readers: &[Reader<'a>]) -> Option<Starter<'a>> {
    let place = readers.first()?.host.hooks.place(unit.target.scope())?;
    Some(Starter { unit, hosts: readers.iter().map(|reader| reader.host).collect(), place })
}

/// Adds a hook to those that the `arcus:` block may have put there.
pub fn add_to_header(draft: &mut Draft, event: &str, item: Json) {
    let Json::Object(events) = draft.header.entry(OWN_HOOKS).or_insert_with(|| Json::Object(Default::default())) else {
        return;
    };
    match events.entry(event).or_insert_with(|| Json::Array(Vec::new())) {
        Json::Array(items) => items.push(item),
        single => *single = vec![single.take(), item].into(),
    }
}

/// The hooks of all the plugin's items that arcus runs for a host.
pub fn carried(unit: Unit, reader: Reader) -> Vec<Hook> {
    let mut hooks = Vec::new();
    for (index, item) in unit.plugin.items.iter().enumerate().filter(|(_, item)| !item.hooks.is_empty()) {
        let name = unit.target.names.of(ItemId { plugin: unit.index, item: index });
        let is_built = unit.target.project.is_built(item.file.path(), reader.host.id) && !item.is_broken;
        if is_built && is_carried(reader, item, name.kind) {
            hooks.extend(Carried::of(unit, reader, item, name).hooks);
        }
    }
    hooks
}

/// Where the hooks in an agent's file are not told the plugin's folder, one of the plugin's notes it before each turn.
pub fn note_root(unit: Unit, readers: &[Reader], file: &mut HooksFile, lowered: &Lowered) {
    let Some(starter) = starter(unit, readers).filter(Starter::hides_root) else { return };
    let has_hooks = |item: &Item| item.kind == Kind::Agent && !item.hooks.is_empty();
    let is_needed = lowered.outcomes.iter().any(|outcome| {
        outcome.guard.is_some() || outcome.item.is_some_and(|id| has_hooks(unit.target.catalog.item(id)))
    });
    if is_needed {
        let event = Event::UserPromptSubmit;
        file.add(
            &event.to_string(),
            starter.item(event, &event.to_string(), &starter.noting_root()),
            &unit.plugin.span,
        );
    }
}

/// One item's hooks on one host.
struct Carried {
    hooks: Vec<Hook>,
    findings: Vec<Finding>,
}

impl Carried {
    fn of(unit: Unit, reader: Reader, item: &Item, name: &Name) -> Self {
        let mut carried = Self { hooks: Vec::new(), findings: Vec::new() };
        for written in &item.hooks {
            if let Some(finding) = obstacle(reader, name.kind, written) {
                carried.findings.push(finding.for_host(reader.host.id));
                continue;
            }
            for hook in with_occasion(reader, name, written) {
                let review = support::review(unit, reader.host, &hook);
                let help = format!("leave the host out for this {}, with `hosts` in its `arcus:` block", name.kind);
                for finding in review.findings {
                    let is_about_files = finding.help.as_ref().is_some_and(|it| it.contains(support::LIMIT_IT));
                    carried.findings.push(if is_about_files { finding.help(&help) } else { finding });
                }
                if review.can_run {
                    carried.hooks.push(hook);
                }
            }
        }
        let (row, host) = (&reader.host.hooks.guard, reader.host.id);
        if let (Some(refusal), Some(guard)) = (&row.refusal, carried.hooks.iter().find(|hook| hook.is_guard())) {
            let finding = Finding::new(Rule::UnenforcedRestriction, &guard.event.span, "the hook would not always run");
            carried.findings.push(finding.on(host, refusal, &row.evidence).help("waive this to have it written"));
        }
        if name.kind != Kind::Agent
            && let Some(first) = carried.hooks.first()
        {
            carried.hooks.extend(noting_loads(reader, item, name, first));
        }
        carried
    }
}

/// Why a hook cannot be held to its item.
fn obstacle(reader: Reader, kind: Kind, hook: &Hook) -> Option<Finding> {
    let event = hook.event.value;
    let refusal = |span, message: String| {
        let help = format!("move it to the plugin's own hooks, or build the {kind} for fewer hosts");
        Some(Finding::new(Rule::IgnoredField, span, message).help(help))
    };
    let is_for_calls = event.subject() == crate::ir::hooks::MatchSubject::Tool;
    if kind == Kind::Agent && !is_for_calls && !event.is_stop() {
        return refusal(&hook.event.span, format!("a `{event}` hook cannot be held to one agent"));
    }
    if let Some(once) = &hook.once {
        return refusal(once, "`once` has no counterpart".to_owned());
    }
    // The test for the agent is a line of POSIX shell around the command.
    let has_own_shell = hook.native_keys.iter().any(|key| key.value == "shell");
    if reader.host.hooks.adapter.is_none() && (hook.kind.value != HookKind::Command || has_own_shell) {
        return refusal(&hook.kind.span, "in a plugin, only a shell command can be held to one agent".to_owned());
    }
    None
}

/// An agent's `Stop` is a `SubagentStop` when it was dispatched.
fn with_occasion(reader: Reader, name: &Name, written: &Hook) -> Vec<Hook> {
    let address = name.address.clone();
    if name.kind != Kind::Agent {
        return vec![Hook { occasion: Some(Occasion::Skill(address)), ..written.clone() }];
    }
    let hook = Hook { occasion: Some(Occasion::Agent(address)), ..written.clone() };
    if written.event.value != Event::Stop {
        return vec![hook];
    }
    let event = Spanned { value: Event::SubagentStop, span: written.event.span.clone() };
    let dispatched = Hook { event, matcher: None, ..hook.clone() };
    if reader.host.hooks.guard.selects_agents { vec![dispatched, hook] } else { vec![dispatched] }
}

/// The hooks that see the model load a skill, and a person type it.
fn noting_loads(reader: Reader, item: &Item, name: &Name, like: &Hook) -> [Hook; 2] {
    let occasion = Occasion::Loading { skill: name.address.clone(), typed: name.typed.clone(), line: plain_line(item) };
    let tool = if reader.host.tools.rows.iter().any(|row| row.loads_skills) { "Read" } else { "Skill" };
    [
        Hook::built_in(Event::PostToolUse, Some(vec![tool.to_owned()]), occasion.clone(), &like.span),
        Hook::built_in(Event::UserPromptSubmit, None, occasion, &like.span),
    ]
}

/// The longest stretch of a body, within one line, that reaches every host as it is written.
fn plain_line(item: &Item) -> Option<String> {
    let (text, mut from) = (item.body.as_str(), 0);
    let mut stretches = Vec::new();
    for mark in item.body.marks.iter().sorted_by_key(|mark| mark.range.start) {
        stretches.extend(text.get(from..mark.range.start));
        from = from.max(mark.range.end);
    }
    stretches.extend(text.get(from..));
    let lines = stretches.into_iter().flat_map(|stretch| stretch.split(['\n', '$', '!', '@'])).map(str::trim);
    lines.filter(|line| !line.is_empty()).max_by_key(|line| line.len()).map(str::to_owned)
}
