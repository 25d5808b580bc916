//! Finds the places in a text that differ from host to host.

mod arguments;
mod inline_shell;
mod only_blocks;
pub mod paths;
mod placeholders;
mod references;
mod tool_words;
mod unspaced;

pub use arguments::possible_arguments;
pub use inline_shell::inline_commands;
pub use placeholders::variables;
pub use unspaced::fit_references;

use crate::base::span::Span;
use crate::diagnostics::Finding;
use crate::ir::{Item, Mark, Text, Token};
use crate::syntax::markdown::Markdown;

/// A Markdown resource.
pub fn scan(origin: &Span, findings: &mut Vec<Finding>) -> Text {
    marked(origin, None, &Markdown::new(origin.text()), findings)
}

/// The value of a field, which `origin` holds in some YAML style.
pub fn scan_value(origin: &Span, value: &str, findings: &mut Vec<Finding>) -> Text {
    marked(origin, (origin.text() != value).then(|| value.to_owned()), &Markdown::new(value), findings)
}

/// A body before its placeholders are added. Only there do the names of tools matter.
pub fn scan_body(origin: &Span, markdown: &Markdown, findings: &mut Vec<Finding>) -> Text {
    Text { tool_words: tool_words::scan(origin.text()), ..marked(origin, None, markdown, findings) }
}

/// Only a body has placeholders, and what counts as one depends on the item's fields.
pub fn add_placeholders(item: &mut Item, markdown: &Markdown, findings: &mut Vec<Finding>) {
    let text = item.body.as_str();
    let mut marks = placeholders::scan(text, item.kind, markdown);
    marks.extend(arguments::scan(item, text, markdown, findings));
    marks.append(&mut item.body.marks);
    set_marks(&mut item.body, marks);
}

fn marked(origin: &Span, cooked: Option<String>, markdown: &Markdown, findings: &mut Vec<Finding>) -> Text {
    let (origin, outline) = (origin.clone(), markdown.outline.clone());
    let mut text = Text {
        origin,
        cooked,
        marks: Vec::new(),
        markers: Vec::new(),
        tool_words: Vec::new(),
        loose_paths: Vec::new(),
        outline,
    };
    let mut marks = only_blocks::scan(&text, markdown, findings);
    marks.extend(references::scan(text.as_str()));
    set_marks(&mut text, marks);
    text
}

/// Of two marks that overlap, the one that starts first stays.
fn set_marks(text: &mut Text, mut marks: Vec<Mark>) {
    marks.sort_by_key(|mark| mark.range.start);
    marks.dedup_by(|later, earlier| later.range.start < earlier.range.end);
    let markers = marks.iter().filter(|mark| matches!(mark.token, Token::Only(_) | Token::EndOnly));
    text.markers = markers.map(|mark| mark.range.start).collect();
    text.marks = marks;
}

/// The start of a text, up to the length of the longest name. Looking further from every `:` would take quadratic time.
fn near(text: &str) -> &str {
    &text[..text.floor_char_boundary(1_024)]
}
