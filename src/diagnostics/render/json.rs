//! `--format json`. These types are the wire format, which programs rely on: add to them, and change nothing.

use serde::Serialize;

use crate::base::span::Span;
use crate::diagnostics::{Diagnostic, Severity};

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
pub struct Location<'a> {
    file: &'a str,
    line: usize,
    column: usize,
}

impl<'a> Location<'a> {
    pub fn of(span: &'a Span) -> Self {
        let (line, column) = span.line_and_column();
        Self { file: span.path(), line, column }
    }
}

pub fn diagnostics(diagnostics: &[Diagnostic]) -> Vec<JsonDiagnostic<'_>> {
    diagnostics.iter().map(diagnostic).collect()
}

fn diagnostic(diagnostic: &Diagnostic) -> JsonDiagnostic<'_> {
    JsonDiagnostic {
        rule: diagnostic.rule.into(),
        severity: diagnostic.severity,
        hosts: &diagnostic.hosts,
        message: diagnostic.full_message(),
        help: &diagnostic.help,
        locations: diagnostic.locations.iter().map(Location::of).collect(),
    }
}

pub fn render(list: &[Diagnostic]) -> String {
    format!("{:#}\n", serde_json::json!({ "version": VERSION, "diagnostics": diagnostics(list) }))
}
