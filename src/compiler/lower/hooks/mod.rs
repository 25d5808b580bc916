//! A plugin's hooks: kept for the host whose dialect they are in, and run through an adapter on the others.

mod adapter;
mod features;
mod filter;
mod matchers;
mod native;
pub mod roots;
mod starter;
mod support;

use itertools::Itertools;

use super::{Fate, FieldFate, Lowered, Unit};
use crate::base::error::Result;
use crate::diagnostics::{Finding, Severity};
use crate::hosts::Host;
use crate::ir::hooks::Hook;

/// A host with the hooks that it can run.
#[derive(Clone)]
pub struct HostHooks<'a> {
    host: &'a Host,
    hooks: Vec<&'a Hook>,
}

/// Returns the fate of each hook on each host.
pub fn lower(unit: Unit, lowered: &mut Lowered) -> Result<Vec<(&'static str, FieldFate)>> {
    let mut fates = Vec::new();
    let mut adapted = Vec::new();
    for host in unit.target.readers.iter().map(|reader| reader.host) {
        let mut runnable = Vec::new();
        for hook in built_for(unit, host) {
            let review = support::review(unit, host, hook);
            let refusal = review.findings.iter().find(|finding| finding.severity == Severity::Error);
            for fate in fates_of(hook, host, refusal) {
                fates.push((host.id, fate));
            }
            if review.can_run {
                runnable.push(hook);
            }
            lowered.findings.extend(review.findings);
        }
        match host.hooks.adapter {
            None => native::lower(unit, host, &runnable, lowered),
            Some(_) if runnable.is_empty() => {}
            Some(_) => adapted.push(HostHooks { host, hooks: runnable }),
        }
    }
    let file = |host: &Host| host.hooks.place(unit.target.scope()).map(|place| place.file.clone());
    for sharing in adapted.chunk_by(|one, other| file(one.host) == file(other.host)) {
        adapter::lower(unit, sharing, lowered)?;
    }
    Ok(fates)
}

fn built_for<'a>(unit: Unit<'a>, host: &Host) -> Vec<&'a Hook> {
    unit.plugin.hooks.iter().filter(|hook| unit.target.project.is_built(hook.span.path(), host.id)).collect_vec()
}

fn fates_of(hook: &Hook, host: &Host, refusal: Option<&Finding>) -> Vec<FieldFate> {
    let is_adapted = host.hooks.adapter.is_some();
    let key = format!("hooks.{}", hook.event.value);
    let (span, fate, detail) = match refusal {
        Some(finding) => (&finding.span, Fate::Refused, finding.message.as_str()),
        None if is_adapted => (&hook.span, Fate::Translated, "run by the adapter"),
        None => (&hook.span, Fate::Kept, ""),
    };
    let mut fates = vec![FieldFate { key: key.clone(), span: span.clone(), fate, detail: detail.to_owned() }];
    if is_adapted && hook.written.contains_key("statusMessage") {
        let key = format!("{key}.statusMessage");
        fates.push(FieldFate { key, span: hook.span.clone(), fate: Fate::Dropped, detail: String::new() });
    }
    fates
}
