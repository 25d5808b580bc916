//! `--format sarif`: SARIF 2.1.0, for code scanning.

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Checkout;
use crate::base::span::Span;
use crate::diagnostics::reference::RuleEntry;
use crate::diagnostics::{Diagnostic, Rule};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// One result for each place, since viewers show only a result's first location.
pub fn render(diagnostics: &[Diagnostic], checkout: &Checkout) -> String {
    let rules = diagnostics.iter().map(|diagnostic| diagnostic.rule).sorted().dedup().collect_vec();
    let results = diagnostics.iter().flat_map(|it| it.locations.iter().map(move |span| result(it, span, checkout)));
    let log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "arcus",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.into_iter().map(descriptor).collect_vec(),
            }},
            "columnKind": "unicodeCodePoints",
            "results": results.collect_vec(),
        }],
    });
    format!("{log:#}\n")
}

fn descriptor(rule: Rule) -> Value {
    let entry = RuleEntry::of(rule);
    json!({
        "id": entry.name,
        "shortDescription": {"text": entry.summary},
        "fullDescription": {"text": entry.reason},
        "help": {"text": entry.remedy},
        "defaultConfiguration": {"level": entry.default},
    })
}

fn result(diagnostic: &Diagnostic, span: &Span, checkout: &Checkout) -> Value {
    let uri = utf8_percent_encode(&checkout.path_of(span.path()), NOT_IN_A_PATH).to_string();
    let mut location = json!({"artifactLocation": {"uri": uri}});
    if !span.file.text.is_empty() {
        let (line, column) = span.line_and_column();
        let (end_line, end_column) = span.at(span.range.end..span.range.end).line_and_column();
        location["region"] =
            json!({"startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column});
    }
    json!({
        "ruleId": diagnostic.rule.to_string(),
        "level": diagnostic.severity.to_string(),
        "message": {"text": literal(&format!("{}\nhelp: {}", diagnostic.full_message(), diagnostic.help))},
        "locations": [{"physicalLocation": location}],
        "properties": {"hosts": diagnostic.hosts_at(span)},
    })
}

/// In a message, `{0}` is a placeholder and `[text](target)` is a link.
fn literal(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}").replace("](", "] (")
}
