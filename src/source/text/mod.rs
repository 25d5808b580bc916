//! Finds the places in a text that differ from host to host.

mod only_blocks;
mod references;
mod tool_words;

use super::markdown::Markdown;
use crate::ir::{Mark, Text};
use crate::report::Finding;
use crate::span::Span;

/// A body, or a Markdown resource.
pub fn scan(origin: &Span, findings: &mut Vec<Finding>) -> Text {
    marked(Text { origin: origin.clone(), cooked: None, marks: Vec::new(), tool_words: Vec::new() }, findings)
}

/// The value of a field, which `origin` holds in some YAML style.
pub fn scan_value(origin: &Span, value: &str, findings: &mut Vec<Finding>) -> Text {
    let cooked = (origin.text() != value).then(|| value.to_owned());
    marked(Text { origin: origin.clone(), cooked, marks: Vec::new(), tool_words: Vec::new() }, findings)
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
