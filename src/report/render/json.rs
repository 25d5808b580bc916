//! `--format json`. These types are the wire format, which programs rely on: add to them, and change nothing.

use serde::Serialize;

use crate::report::{Diagnostic, Severity};

pub const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct JsonDiagnostic<'a> {
    rule: &'static str,
    severity: Severity,
    hosts: &'a [&'static str],
    message: String,
    help: &'a str,
    locations: Vec<Location<'a>>,
}

#[derive(Serialize)]
struct Location<'a> {
    file: &'a str,
    line: usize,
    column: usize,
}

pub fn diagnostics(diagnostics: &[Diagnostic]) -> Vec<JsonDiagnostic<'_>> {
    diagnostics.iter().map(diagnostic).collect()
}

fn diagnostic(diagnostic: &Diagnostic) -> JsonDiagnostic<'_> {
    let locations = diagnostic.locations.iter().map(|span| {
        let (line, column) = span.line_and_column();
        Location { file: span.path(), line, column }
    });
    JsonDiagnostic {
        rule: diagnostic.rule.into(),
        severity: diagnostic.severity,
        hosts: &diagnostic.hosts,
        message: diagnostic.full_message(),
        help: &diagnostic.help,
        locations: locations.collect(),
    }
}

pub fn render(list: &[Diagnostic]) -> String {
    format!("{:#}\n", serde_json::json!({ "version": VERSION, "diagnostics": diagnostics(list) }))
}
