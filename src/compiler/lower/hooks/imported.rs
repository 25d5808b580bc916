//! The hooks that a host also runs from another host's file, where only a step of the user's stops it.

use crate::compiler::lower::{Lowered, Unit};
use crate::diagnostics::{Finding, Rule};
use crate::hosts::Host;
use crate::ir::hooks::Hook;

/// `adapted` are the hooks that the host has in its own file.
pub fn check(unit: Unit, host: &Host, adapted: &[&Hook], lowered: &mut Lowered) {
    let Some(place) = host.hooks.place(unit.target.scope()) else { return };
    let Some(imported) = &place.imports else { return };
    let (file, step) = (&imported.file, &imported.turn_off_by_hand);
    for hook in unit.plugin.hooks.iter().filter(|hook| lies_in(unit, hook, file)) {
        let span = &hook.event.span;
        if !unit.target.project.is_built(hook.span.path(), host.id) {
            let finding =
                Finding::new(Rule::LeakedItem, span, "a hook would be run by a host that it is not built for")
                    .help(format!("have users {step}, and waive the rule"));
            lowered.findings.push(finding.on(host.id, format!("runs it from `{file}`"), &place.evidence));
        } else if adapted.iter().any(|own| std::ptr::eq(*own, hook)) {
            let finding = Finding::new(Rule::NeedsSetting, span, "a hook runs twice without a setting")
                .on(host.id, format!("also runs it from `{file}`, untranslated, unless users {step}"), &place.evidence)
                .help("tell your users; the install notes that a build writes say so too");
            lowered.findings.push(finding);
            lowered.note(host.id, format!("So that no hook runs twice, {step}."));
        }
    }
}

/// Whether the file is the hook's own source, or gets a copy of it for another host.
fn lies_in(unit: Unit, hook: &Hook, file: &str) -> bool {
    let (project, path) = (unit.target.project, hook.span.path());
    if project.source_is_in_place {
        return path.ends_with(file);
    }
    let is_its_file = |host: &Host| host.hooks.place(project.scope).is_some_and(|place| place.file == file);
    project.hosts.iter().any(|host| is_its_file(host) && project.is_built(path, host.id))
}
