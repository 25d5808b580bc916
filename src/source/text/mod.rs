//! Finds the places in a text that differ from host to host.

mod arguments;
mod only_blocks;
mod placeholders;
mod references;
mod tool_words;

pub use placeholders::variables;

use super::markdown::Markdown;
use crate::ir::{Item, Mark, Text};
use crate::report::Finding;
use crate::span::Span;

/// A Markdown resource, or a body before its placeholders are added.
pub fn scan(origin: &Span, findings: &mut Vec<Finding>) -> Text {
    marked(Text { origin: origin.clone(), cooked: None, marks: Vec::new(), tool_words: Vec::new() }, findings)
}

/// The value of a field, which `origin` holds in some YAML style.
pub fn scan_value(origin: &Span, value: &str, findings: &mut Vec<Finding>) -> Text {
    let cooked = (origin.text() != value).then(|| value.to_owned());
    marked(Text { origin: origin.clone(), cooked, marks: Vec::new(), tool_words: Vec::new() }, findings)
}

/// Only a body has placeholders, and what counts as one depends on the item's fields.
pub fn add_placeholders(item: &mut Item, findings: &mut Vec<Finding>) {
    let text = item.body.as_str();
    let markdown = Markdown::new(text);
    let mut marks = placeholders::scan(text, item.kind, &markdown);
    marks.extend(arguments::scan(item, text, &markdown, findings));
    marks.append(&mut item.body.marks);
    item.body.marks = without_overlaps(marks);
}

fn marked(mut text: Text, findings: &mut Vec<Finding>) -> Text {
    let markdown = Markdown::new(text.as_str());
    let mut marks = only_blocks::scan(&text, &markdown, findings);
    marks.extend(references::scan(text.as_str(), &markdown));
    (text.tool_words, text.marks) = (tool_words::scan(text.as_str(), &markdown), without_overlaps(marks));
    text
}

/// Of two marks that overlap, the one that starts first stays.
fn without_overlaps(mut marks: Vec<Mark>) -> Vec<Mark> {
    marks.sort_by_key(|mark| mark.range.start);
    marks.dedup_by(|later, earlier| later.range.start < earlier.range.end);
    marks
}
