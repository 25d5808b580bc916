//! A plugin's hooks: kept for the host whose dialect they are in, and run through an adapter on the others.

mod adapter;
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

/// Returns the fate of each hook on each host.
pub fn lower(unit: Unit, lowered: &mut Lowered) -> Result<Vec<(&'static str, FieldFate)>> {
    let mut fates = Vec::new();
    let mut adapted = Vec::new();
    for host in unit.target.readers.iter().map(|reader| reader.host) {
        let mut runnable = Vec::new();
        for hook in built_for(unit, host) {
            let review = support::review(unit, host, hook);
            let refusal = review.findings.iter().find(|finding| finding.severity == Severity::Error);
            fates.extend(fates_of(hook, host, refusal).map(|fate| (host.id, fate)));
            runnable.extend(review.can_run.then_some(hook));
            lowered.findings.extend(review.findings);
        }
        match host.hooks.adapter {
            None => native::lower(unit, host, &runnable, lowered),
            Some(_) if runnable.is_empty() => {}
            Some(_) => adapted.push((host, runnable)),
        }
    }
    let file = |host: &Host| host.hooks.place(unit.target.scope()).map(|place| place.file.clone());
    for sharing in adapted.chunk_by(|(one, _), (other, _)| file(one) == file(other)) {
        adapter::lower(unit, sharing, lowered)?;
    }
    Ok(fates)
}

fn built_for<'a>(unit: Unit<'a>, host: &Host) -> Vec<&'a Hook> {
    unit.plugin.hooks.iter().filter(|hook| unit.target.project.is_built(hook.span.path(), host.id)).collect_vec()
}

fn fates_of(hook: &Hook, host: &Host, refusal: Option<&Finding>) -> impl Iterator<Item = FieldFate> {
    let is_adapted = host.hooks.adapter.is_some();
    let key = format!("hooks.{}", hook.event.value);
    let (span, fate, detail) = match refusal {
        Some(finding) => (&finding.span, Fate::Refused, finding.message.as_str()),
        None if is_adapted => (&hook.span, Fate::Translated, "run by the adapter"),
        None => (&hook.span, Fate::Kept, ""),
    };
    let status = (is_adapted && hook.written.contains_key("statusMessage")).then(|| FieldFate {
        key: format!("{key}.statusMessage"),
        span: hook.span.clone(),
        fate: Fate::Dropped,
        detail: String::new(),
    });
    [FieldFate { key, span: span.clone(), fate, detail: detail.to_owned() }].into_iter().chain(status)
}
