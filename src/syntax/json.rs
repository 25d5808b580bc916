//! JSON to a spanned tree.

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;

use super::tree::{Entry, Node, Shape, check_keys};
use super::{lookalikes, read};
use crate::base::span::{Span, Spanned};
use crate::diagnostics::{Finding, Rule};

/// Strict JSON, as the hosts read it: no comments and no trailing commas.
pub fn parse(file: &Span) -> Result<Node, Finding> {
    read::check_complexity(file)?;
    // serde_json is the judge of validity, and bounds the depth; the second parser only supplies positions.
    serde_json::from_str::<serde_json::Value>(file.text()).map_err(|error| syntax_fault(file, &error))?;
    let parsed = jsonc_parser::parse_to_ast(file.text(), &Default::default(), &Default::default());
    match parsed.map_err(|error| invalid(file, &error.to_string()))?.value {
        Some(value) => node(file, &value),
        None => Err(invalid(file, "the file is empty")),
    }
}

/// Says what people really did wrong, where the parser's own words would not.
fn syntax_fault(file: &Span, error: &serde_json::Error) -> Finding {
    let text = file.text();
    let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let at = text.floor_char_boundary(line_start + error.column().saturating_sub(1));
    let (rest, said) = (&text[at..], error.to_string());
    let cause = if text.trim().is_empty() {
        "the file is empty"
    } else if rest.starts_with("//") || rest.starts_with("/*") {
        "a comment"
    } else if rest.starts_with('\'') {
        "single quotes"
    } else if is_wrong_escape(&text[line_start.min(at)..at], rest) {
        r"a `\` that is not written as `\\`"
    } else {
        // The finding has a place of its own.
        said.trim_end_matches(&format!(" at line {} column {}", error.line(), error.column()))
    };
    lookalikes::explain(invalid(&file.at(at..at), cause))
}

/// The parser stops at the sign after the `\`, or at the last of the four that should be digits after `\u`.
fn is_wrong_escape(before: &str, rest: &str) -> bool {
    let Some((start, escape)) = before.rsplit_once('\\') else { return false };
    let is_itself_escaped = start.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1;
    let is_cut_short = escape.starts_with('u') && escape.len() <= "u000".len();
    !is_itself_escaped && !rest.is_empty() && (escape.is_empty() || is_cut_short)
}

fn invalid(span: &Span, cause: &str) -> Finding {
    Finding::new(Rule::InvalidSyntax, span, format!("invalid JSON: {cause}"))
        .help("mend the syntax here; JSON has no comments and no trailing commas")
}

fn node(file: &Span, value: &Value) -> Result<Node, Finding> {
    let span = file.at(value.start()..value.end());
    let shape = match value {
        Value::NullKeyword(_) => Shape::Null,
        Value::StringLit(text) => Shape::Scalar { text: text.value.to_string(), plain: false },
        Value::NumberLit(_) | Value::BooleanLit(_) => Shape::Scalar { text: span.text().to_owned(), plain: true },
        Value::Array(array) => {
            Shape::List(array.elements.iter().map(|item| node(file, item)).collect::<Result<_, _>>()?)
        }
        Value::Object(object) => {
            let entries = object.properties.iter().map(|property| {
                let name = &property.name;
                let key = Spanned { value: name.as_str().to_owned(), span: file.at(name.start()..name.end()) };
                Ok(Entry { key, node: node(file, &property.value)? })
            });
            let entries = entries.collect::<Result<Vec<_>, Finding>>()?;
            check_keys(&entries, Rule::InvalidSyntax)?;
            Shape::Map(entries.into())
        }
    };
    Ok(Node { span, shape })
}
