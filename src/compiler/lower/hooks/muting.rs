//! Keeps a host that also reads the source's own `settings.json` from running each hook a second time.
//!
//! That host prefers two keys to `command`, and Claude Code ignores them. They run the hook as it is written for as long as
//! the adapter does not have it, so that no state of a checkout leaves it running nowhere.

use serde_json::Value;

use super::roots::quote;
use super::shells::literal;
use super::{adapter, wrapping};
use crate::base::digest;
use crate::compiler::lower::Unit;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::source::hooks::{HOOK_ID_START, MUTE_COMMAND, MUTE_KEYS};
use crate::hosts::Host;
use crate::ir::hooks::Hook;
use crate::ir::mcp::Root;

/// The word by which the adapter shows that it has this hook. `None` unless the host reads the hook's own file too.
pub fn id(unit: Unit, host: &Host, hook: &Hook) -> Option<String> {
    let file = host.hooks.place(unit.target.scope())?.also_reads.as_ref()?;
    let is_there = unit.target.project.source_is_in_place && hook.span.path().ends_with(file);
    let words: Vec<_> = hook.command.as_ref().filter(|_| is_there)?.words().map(|word| &word.value).collect();
    let matcher = hook.matcher.as_ref().map(|matcher| matcher.value.text());
    Some(format!(
        "{HOOK_ID_START}{}",
        digest::short(&serde_json::json!([hook.event.value, matcher, words]).to_string())
    ))
}

pub fn check(unit: Unit, host: &Host, hook: &Hook) -> Option<Finding> {
    let (id, place, command) = (id(unit, host, hook)?, host.hooks.place(unit.target.scope())?, hook.command.as_ref()?);
    let line = match &command.args {
        Some(args) => wrapping::as_line(
            &command.line.value,
            &args.iter().map(|it| it.value.clone()).collect::<Vec<_>>(),
            &Root::Project.to_string(),
        ),
        None => command.line.value.clone(),
    };
    let script = adapter::path(unit, place);
    let wanted = [
        format!("grep -qs {id} {} && exit 0; {line}", quote(&script)),
        format!(
            "if ((Test-Path {0}) -and (Select-String -Quiet {id} {0})) {{ exit 0 }}; Invoke-Expression {1}",
            literal(&script),
            literal(&line)
        ),
    ];
    let written = |key: &str| hook.mutes.iter().find(|(own, _)| own == key).map(|(_, value)| value);
    let (key, value) =
        MUTE_KEYS.into_iter().zip(wanted).find(|(key, value)| written(key).is_none_or(|it| it.value != *value))?;
    let (span, value) = (&hook.span, Value::from(value));
    let help = "run `arcus check --fix`, which gives the hook two keys that Claude Code ignores";
    Some(match written(key) {
        Some(old) if old.value == MUTE_COMMAND => {
            Finding::new(Rule::LeakedItem, span, "the hook is muted also where its built copy is missing")
                .on(host.id, "then runs it not at all", &place.evidence)
                .help(help)
                .safe_fix(&old.span, value.to_string())
                .warning()
        }
        old => {
            let finding = Finding::new(
                Rule::LeakedItem,
                span,
                format!("another host runs the hooks in `{}` untranslated", span.path()),
            )
            .on(host.id, "runs it a second time, with its own argument names", &place.evidence)
            .help(help);
            match old {
                Some(old) => finding.safe_fix(&old.span, value.to_string()),
                None => finding.safe_fix(span, format!(r#"{}, "{key}": {value}"#, span.text())),
            }
        }
    })
}
