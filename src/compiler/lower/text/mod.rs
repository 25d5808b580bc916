//! Text for the model. Marks are rewritten, and every other byte is kept, apart from one generated line at the end.

mod consumers;
mod glossary;
mod hazards;
mod paths;
mod programs;
mod references;
mod templates;
mod variables;

use std::ops::Range;

use itertools::Itertools;

pub use paths::Lodging;
pub use templates::{WORD_JOINER, needs_own_command};

use super::Unit;
use super::names::Name;
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::hosts::reader::Reader;
use crate::ir::{Item, Kind, Mark, Text, Token};

/// Where a text will stand.
#[derive(Clone)]
pub struct Site<'a> {
    pub unit: Unit<'a>,
    pub readers: Vec<Reader<'a>>,
    /// `None` in a resource.
    pub item: Option<(&'a Item, &'a Name)>,
    /// `None` in a definition.
    pub lodging: Option<Lodging<'a>>,
    /// The kind of file that the text goes into.
    pub kind: Kind,
}

/// A text in the making.
struct Rendering<'a> {
    site: &'a Site<'a>,
    text: &'a Text,
    findings: &'a mut Vec<Finding>,
    /// Sentences for the generated line, which say what a rewritten mark means.
    notes: Vec<String>,
    /// The places in the rewritten text that hold a placeholder of the host's own.
    placeholders: Vec<Range<usize>>,
}

impl Site<'_> {
    /// The first place where a text as it is written is not what the readers have to get.
    pub fn first_change(&self, text: &Text) -> Option<Span> {
        let changed = text.marks.iter().find(|mark| match mark.token {
            Token::Only(_) => self.readers.iter().any(|reader| !text.reaches(mark.range.start, reader.host.id)),
            Token::EndOnly => false,
            _ => self.rewrites(text, mark),
        });
        Some(text.span(&changed?.range))
    }

    /// A description, or a resource.
    pub fn render(&self, text: &Text, findings: &mut Vec<Finding>) -> String {
        Rendering::new(self, text, findings).rewrite()
    }

    /// Whether a mark would not stay as it is written.
    pub fn rewrites(&self, text: &Text, mark: &Mark) -> bool {
        let mut unheard = Vec::new();
        let mut rendering = Rendering::new(self, text, &mut unheard);
        rendering.replacement(mark).is_some_and(|replacement| replacement != text.slice(&mark.range))
    }

    /// The body of a definition, with the generated line if it needs one.
    pub fn body(&self, text: &Text, findings: &mut Vec<Finding>) -> String {
        let mut rendering = Rendering::new(self, text, findings);
        let body = rendering.rewrite();
        let mut body = rendering.defuse(body);
        rendering.note_tool_names();
        rendering.note_typed_orders();
        rendering.note_programs();
        rendering.note_remaining_arguments();
        rendering.note_skill_folder();
        if !rendering.notes.is_empty() {
            let gap = if body.ends_with('\n') { "\n" } else { "\n\n" };
            body.extend([gap, &rendering.notes.iter().unique().join(" "), "\n"]);
        }
        body
    }
}

impl<'a> Rendering<'a> {
    fn new(site: &'a Site<'a>, text: &'a Text, findings: &'a mut Vec<Finding>) -> Self {
        Self { site, text, findings, notes: Vec::new(), placeholders: Vec::new() }
    }

    fn rewrite(&mut self) -> String {
        let text = self.text;
        let mut rewritten = String::with_capacity(text.as_str().len());
        let (mut position, mut is_shown) = (0, true);
        for mark in &text.marks {
            if is_shown {
                rewritten.push_str(text.slice(&(position..mark.range.start)));
            }
            position = mark.range.end;
            if matches!(mark.token, Token::Only(_) | Token::EndOnly) {
                is_shown = self.shows_block(mark);
            } else if is_shown {
                let (start, replacement) = (rewritten.len(), self.replacement(mark));
                rewritten.push_str(replacement.as_deref().unwrap_or(text.slice(&mark.range)));
                if replacement.is_some()
                    && matches!(
                        mark.token,
                        Token::Variable { .. } | Token::Path { .. } | Token::Arguments | Token::Argument { .. }
                    )
                {
                    self.placeholders.push(start..rewritten.len());
                }
            }
        }
        if is_shown {
            rewritten.push_str(text.slice(&(position..text.as_str().len())));
        }
        rewritten
    }

    /// `None` keeps a mark as it is written.
    fn replacement(&mut self, mark: &Mark) -> Option<String> {
        match &mark.token {
            Token::Only(_) | Token::EndOnly => Some(String::new()),
            Token::Reference(reference) => self.reference(mark, reference),
            Token::Variable { variable, quote, path } => self.variable(mark, *variable, *quote, path),
            Token::Path { target, from, is_link } => self.path(mark, target, from, *is_link),
            Token::Arguments => self.arguments(mark),
            Token::Argument { position, is_named } => self.argument(mark, *position, *is_named),
            Token::PlainDollar { is_spared } => self.plain_dollar(*is_spared),
            Token::InlineShell | Token::ShellBlock => self.inline_shell(mark),
            Token::PlainBang => self.plain_bang(),
            Token::AttachedFile => self.attached_file(),
        }
    }

    /// Whether the text after the marker of a host-only block goes to this site.
    fn shows_block(&mut self, marker: &Mark) -> bool {
        let reaches = |reader: &&Reader| self.text.reaches(marker.range.start, reader.host.id);
        let (meant, others): (Vec<&Reader>, Vec<_>) = self.site.readers.iter().partition(reaches);
        let is_source = self.site.unit.target.is_source;
        if meant.is_empty() && !is_source {
            return false;
        }
        for other in others {
            let effect = if is_source {
                "reads the source file itself".to_owned()
            } else {
                format!("reads the same file as {}", meant.iter().map(|reader| reader.host.id).join(" and "))
            };
            let message = "a host-only block is in a file that another host reads";
            let finding = Finding::new(Rule::LeakedItem, &self.text.span(&marker.range), message)
                .help("name every host that reads the file, or say in the text which host is meant");
            self.findings.push(finding.on(other.host.id, effect, &other.host.layout(other.scope).evidence));
        }
        !meant.is_empty()
    }

    /// Whether the text at an offset is written for some reader.
    fn is_shown(&self, offset: usize) -> bool {
        self.site.readers.iter().any(|reader| self.text.reaches(offset, reader.host.id))
    }
}
