//! A plugin's hooks: kept for the host whose dialect they are in, and run through an adapter on the others. The guard
//! is a hook too.

mod adapter;
mod bundle;
mod features;
mod file;
mod filter;
pub mod frontmatter;
pub mod guard;
mod imported;
mod matchers;
mod muting;
mod native;
mod permissions;
pub mod roots;
pub mod shells;
mod starter;
mod support;
mod wrapping;

use itertools::Itertools;

use self::file::HooksFile;
use super::{Fate, FieldFate, Lowered, Unit};
use crate::diagnostics::{Finding, Rule, Severity};
use crate::hosts::Host;
use crate::hosts::reader::Reader;
use crate::ir::hooks::Hook;

/// A host with the hooks that it can run.
#[derive(Clone)]
pub struct HostHooks<'a> {
    host: &'a Host,
    hooks: Vec<&'a Hook>,
}

/// Returns the fate of each of the plugin's own hooks on each host.
pub fn lower(unit: Unit, lowered: &mut Lowered) -> Vec<(&'static str, FieldFate)> {
    let mut fates = Vec::new();
    let path = |reader: &Reader| reader.host.hooks.place(reader.scope).map(|place| place.file.clone());
    for readers in unit.target.readers.chunk_by(|one, other| path(one) == path(other)) {
        let more = |it: &Reader| [permissions::hooks(unit, it.host, lowered), frontmatter::carried(unit, *it)].concat();
        let more = readers.iter().map(more).collect_vec();
        let mut file = HooksFile::default();
        let mut adapted = Vec::new();
        for (Reader { host, .. }, more) in readers.iter().zip(&more) {
            let mut hooks = runnable(unit, host, &mut fates, lowered);
            imported::check(unit, host, &hooks, lowered);
            hooks.extend(more);
            match host.hooks.adapter {
                None => native::lower(unit, host, &hooks, &mut file),
                Some(_) if hooks.is_empty() => {}
                Some(_) => adapted.push(HostHooks { host, hooks }),
            }
        }
        adapter::lower(unit, &adapted, &mut file, lowered);
        guard::lower(unit, readers, &mut file, lowered);
        frontmatter::note_root(unit, readers, &mut file, lowered);
        file.finish(unit, readers[0].host, lowered);
    }
    fates
}

/// Those of the plugin's own hooks that a host gets.
fn runnable<'a>(
    unit: Unit<'a>,
    host: &Host,
    fates: &mut Vec<(&'static str, FieldFate)>,
    lowered: &mut Lowered,
) -> Vec<&'a Hook> {
    let mut runnable = Vec::new();
    for hook in unit.plugin.hooks.iter().filter(|hook| unit.target.project.is_built(hook.span.path(), host.id)) {
        let review = support::review(unit, host, hook);
        let refusal = review.findings.iter().find(|finding| finding.severity == Severity::Error);
        fates.extend(fates_of(hook, host, refusal).into_iter().map(|fate| (host.id, fate)));
        if review.can_run {
            runnable.push(hook);
        }
        // A team has one file for all its hooks, and a waiver for another of them must not cover a lost guard.
        let is_lost_guard = !review.can_run && hook.event.value.can_guard() && unit.target.project.source_is_in_place;
        for finding in review.findings {
            let is_raised = is_lost_guard && finding.rule == Rule::IgnoredField;
            lowered.findings.push(if is_raised { finding.under(Rule::UnenforcedRestriction) } else { finding });
        }
    }
    runnable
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
