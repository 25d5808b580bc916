//! JSON to a spanned tree.

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;

use super::tree::{Entry, Node, Shape, duplicate_key};
use super::{lookalikes, read};
use crate::base::span::{Span, Spanned};
use crate::diagnostics::{Finding, Rule};

/// Strict JSON, as the hosts read it: no comments and no trailing commas.
pub fn parse(file: &Span) -> Result<Node, Finding> {
    read::check_complexity(file)?;
    // serde_json is the judge of validity, and bounds the depth; the second parser only supplies positions.
    serde_json::from_str::<serde_json::Value>(file.text()).map_err(|error| {
        let line_start: usize =
            file.text().split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let at = file.text().floor_char_boundary(line_start + error.column().saturating_sub(1));
        let cause = error.to_string();
        let cause = match file.text().get(at..).unwrap_or_default() {
            _ if file.text().trim().is_empty() => "the file is empty",
            rest if rest.starts_with("//") || rest.starts_with("/*") => "a comment",
            rest if rest.starts_with('\'') => "single quotes",
            _ if cause.starts_with("invalid escape") => r"a `\` that is not written as `\\`",
            _ => cause.split(" at line ").next().unwrap_or_default(),
        };
        lookalikes::explain(invalid(&file.at(at..at), cause))
    })?;
    let parsed = jsonc_parser::parse_to_ast(file.text(), &Default::default(), &Default::default());
    match parsed.map_err(|error| invalid(file, &error.to_string()))?.value {
        Some(value) => node(file, &value),
        None => Err(invalid(file, "the file is empty")),
    }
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
            duplicate_key(&entries, Rule::InvalidSyntax).map_or(Ok(Shape::Map(entries.into())), Err)?
        }
    };
    Ok(Node { span, shape })
}
