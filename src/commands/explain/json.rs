//! `explain --format json`. These types are the wire format, which programs rely on: add to them, and change nothing.

use serde::Serialize;

use crate::commands::common::json_powers::{JsonPowers, powers};
use crate::compiler::explanation::{Built, Note, OnHost, Subject};
use crate::diagnostics::Verdict;
use crate::diagnostics::render::json::{self, Location};
use crate::frontend::project::Project;

#[derive(Serialize)]
struct JsonItem<'a> {
    kind: String,
    plugin: &'a str,
    name: &'a str,
    file: &'a str,
    hosts: Vec<JsonHost<'a>>,
}

#[derive(Serialize)]
struct JsonHost<'a> {
    host: &'a str,
    status: String,
    #[serde(flatten)]
    output: Option<JsonOutput<'a>>,
    findings: Vec<JsonFinding<'a>>,
}

#[derive(Serialize)]
struct JsonOutput<'a> {
    kind: String,
    file: Option<&'a str>,
    address: &'a str,
    typed: Option<&'a str>,
    model: Option<&'a str>,
    #[serde(flatten)]
    powers: Option<JsonPowers<'a>>,
    fields: Vec<JsonField<'a>>,
    remarks: &'a [String],
}

#[derive(Serialize)]
struct JsonField<'a> {
    key: &'a str,
    fate: String,
    detail: &'a str,
}

#[derive(Serialize)]
struct JsonFinding<'a> {
    rule: String,
    status: String,
    message: &'a str,
    reason: Option<&'a str>,
    location: Location<'a>,
}

pub fn render(project: &Project, subjects: &[Subject], verdict: &Verdict) -> String {
    let (items, plugins): (Vec<_>, Vec<_>) = subjects.iter().partition(|subject| subject.item.is_some());
    let document = serde_json::json!({
        "version": json::VERSION,
        "scope": project.scope.to_string(),
        "hosts": project.selected,
        "passed": verdict.passed(),
        "items": items.into_iter().map(item).collect::<Vec<_>>(),
        "plugins": plugins.into_iter().map(item).collect::<Vec<_>>(),
        "diagnostics": json::diagnostics(&verdict.diagnostics),
    });
    format!("{document:#}\n")
}

fn item<'a>(subject: &'a Subject) -> JsonItem<'a> {
    let host = |on_host: &'a OnHost| JsonHost {
        host: on_host.host,
        status: on_host.state.word().replace(' ', "-"),
        output: on_host.built().map(output),
        findings: on_host.notes.iter().map(finding).collect(),
    };
    let Subject { kind, plugin, name, file, .. } = subject;
    JsonItem { kind: kind.to_string(), plugin, name, file, hosts: subject.hosts.iter().map(host).collect() }
}

fn output<'a>(built: &'a Built) -> JsonOutput<'a> {
    let outcome = built.outcome;
    let fields = built.fates.iter().map(|it| JsonField { key: &it.key, fate: it.fate.to_string(), detail: &it.detail });
    JsonOutput {
        kind: outcome.kind.to_string(),
        file: Some(outcome.path.as_str()).filter(|path| !path.is_empty()),
        address: &outcome.address,
        typed: built.typed,
        model: built.model.as_deref(),
        powers: built.access.as_ref().map(powers),
        fields: fields.collect(),
        remarks: &outcome.remarks,
    }
}

fn finding<'a>(note: &Note<'a>) -> JsonFinding<'a> {
    JsonFinding {
        rule: note.rule.to_string(),
        status: note.standing.to_string(),
        message: note.message,
        reason: note.reason,
        location: Location::of(note.span),
    }
}
