//! `explain` for people.

use itertools::Itertools;

use crate::base::page::{Page, code};
use crate::base::words::{count, quoted};
use crate::compiler::explanation::{BuildState, Built, Note, OnHost, Subject};
use crate::compiler::lower::Fate;
use crate::diagnostics::{Severity, Verdict};
use crate::ir::{HeldTool, Kind};

pub fn add_verdict(page: &mut Page, verdict: &Verdict) {
    if !verdict.passed() {
        let errors = count(verdict.count(Severity::Error), "error");
        page.paragraph(format!("The build fails with {errors}, which `arcus check` shows."));
    }
}

pub fn add_subject(page: &mut Page, subject: &Subject) {
    page.heading(1, format!("{} `{}` (`{}`)", subject.kind, subject.label, subject.file));
    add_fates(page, subject);
    for on_host in &subject.hosts {
        page.heading(2, on_host.host);
        let mut remarks = Vec::new();
        match &on_host.state {
            BuildState::Built(built) => {
                page.facts(facts(built));
                remarks.extend(field_details(built).chain(built.outcome.remarks.iter().cloned()));
            }
            BuildState::NotBuilt if subject.item.is_none() => {
                page.paragraph("Not built: nothing in it is for this host.")
            }
            BuildState::NotBuilt => {
                page.paragraph("Not built: `arcus: hosts` or an `[[only]]` entry leaves this host out.")
            }
            BuildState::LeftOut => page.paragraph("Left out, with all its fields: the package has no place for it."),
            BuildState::Broken => page.paragraph("Broken: nothing can be said until its errors are mended."),
        }
        remarks.extend(on_host.notes.iter().map(note));
        page.list(remarks);
    }
}

fn add_fates(page: &mut Page, subject: &Subject) {
    let fields = subject.hosts.iter().filter_map(OnHost::built).flat_map(|built| &built.fates);
    let keys = fields.sorted_by_key(|field| field.span.order()).map(|field| &field.key).unique();
    let rows = keys.map(|key| {
        let fates = subject.hosts.iter().map(|on_host| {
            let field = on_host.built().and_then(|built| built.fates.iter().find(|field| field.key == *key));
            field.map_or_else(|| "-".to_owned(), |field| field.fate.to_string())
        });
        [code(key)].into_iter().chain(fates).collect()
    });
    page.table(["field"].into_iter().chain(subject.hosts.iter().map(|on_host| on_host.host)), rows.collect());
}

fn facts(built: &Built) -> Vec<(String, String)> {
    let outcome = built.outcome;
    let named = |label: &str, text: &str| (label.to_owned(), if text.is_empty() { String::new() } else { code(text) });
    let mut facts = vec![named("file", &outcome.path)];
    match outcome.kind {
        Kind::Agent => facts.push(named("dispatched as", &outcome.address)),
        Kind::Skill | Kind::Command => {
            facts.push(named(&format!("{} name", outcome.kind), &outcome.address));
            facts.extend(built.typed.map(|typed| named("typed as", &format!("/{typed}"))));
        }
        Kind::Plugin => return facts,
    }
    facts.push(("model".to_owned(), built.model.as_ref().map_or("the session's".to_owned(), code)));
    if let Some(access) = &built.access {
        facts.push(("powers".to_owned(), access.in_words()));
        let by_power = access.tools.iter().into_group_map_by(|tool| tool.power);
        for (power, tools) in by_power.into_iter().sorted_by_key(|(power, _)| (power.is_none(), *power)) {
            let label = power.map_or("other tools".to_owned(), |power| format!("{power} tools"));
            facts.push((label, tools.into_iter().map(tool).join(", ")));
        }
    }
    facts
}

fn tool(tool: &HeldTool) -> String {
    let mut terms = Vec::new();
    if let Some(only) = &tool.limits.only {
        terms.push(if only.is_empty() { "for nothing".to_owned() } else { format!("only {}", quoted(only, "and")) });
    }
    if !tool.limits.never.is_empty() {
        terms.push(format!("never {}", quoted(&tool.limits.never, "or")));
    }
    if let Some(when) = tool.when {
        terms.push(format!("if {when}"));
    }
    if terms.is_empty() { code(tool.name) } else { format!("`{}` ({})", tool.name, terms.join("; ")) }
}

/// Refused and waived fields are left to their notes.
fn field_details<'a>(built: &'a Built) -> impl Iterator<Item = String> + 'a {
    let changed =
        built.fates.iter().filter(|field| matches!(field.fate, Fate::Translated | Fate::Enforced | Fate::Dropped));
    let detailed = changed.filter(|field| !field.detail.is_empty());
    detailed.map(|field| format!("`{}` is {}: {}", field.key, field.fate, field.detail))
}

fn note(note: &Note) -> String {
    let reason = note.reason.map(|reason| format!(" Reason: {reason}")).unwrap_or_default();
    format!("{} `{}` at `{}`: {}.{reason}", note.standing, note.rule, note.span, note.message)
}
