//! Diagnostics for a terminal, drawn by miette.

use std::fmt::{self, Display};

use itertools::Itertools;
use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan,
    SpanContents,
};

use crate::base::span::Span;
use crate::base::words::printable;
use crate::diagnostics::{Diagnostic, Severity};

const WIDTH: usize = 100;
/// Places listed after the one that is quoted. JSON output has them all.
const LISTED_PLACES: usize = 12;
/// How much of a long line is quoted, before the span and from its start.
const BYTES_BEFORE: usize = 70;
const BYTES_FROM: usize = 90;

pub fn render(diagnostics: &[Diagnostic], colour: bool) -> String {
    let theme = if colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
    let handler = GraphicalReportHandler::new_themed(theme).with_width(WIDTH).with_context_lines(0);
    let handler = handler.with_break_words(false).with_word_splitter(textwrap::WordSplitter::NoHyphenation);
    let handler = handler.with_word_separator(textwrap::WordSeparator::AsciiSpace);
    let mut text = String::new();
    for diagnostic in diagnostics {
        let report = Report { diagnostic, excerpt: diagnostic.locations.first().and_then(Excerpt::new) };
        // Writing to a string cannot fail.
        let _ = handler.render_report(&mut text, &report);
        // Outside the report, which would break a long line in two.
        text.extend(diagnostic.offers_waiver.then(|| waiving(diagnostic, diagnostics)));
        text.push('\n');
    }
    text
}

/// The command that accepts this finding, and no other one in other files.
fn waiving(diagnostic: &Diagnostic, all: &[Diagnostic]) -> String {
    let files = diagnostic.locations.iter().map(Span::path).dedup().collect_vec();
    let is_alone = || all.iter().filter(|other| other.rule == diagnostic.rule).nth(1).is_none();
    let paths = match files.len() {
        2.. if is_alone() => String::new(),
        ..=LISTED_PLACES => format!(" {}", shlex::try_join(files).unwrap_or_default()),
        _ => " <files or folders>".to_owned(),
    };
    printable(&format!("  to accept it: arcus waive {}{paths} --reason \"…\"\n", diagnostic.rule))
}

#[derive(Debug)]
struct Report<'a> {
    diagnostic: &'a Diagnostic,
    excerpt: Option<Excerpt>,
}

impl Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.diagnostic.full_message()))?;
        let unquoted = self.diagnostic.locations.iter().skip(usize::from(self.excerpt.is_some()));
        let more = unquoted.len().saturating_sub(LISTED_PLACES);
        let place = |span: &Span| if span.file.text.is_empty() { span.path().to_owned() } else { span.to_string() };
        let places = printable(&unquoted.take(LISTED_PLACES).map(place).join(", "));
        if !places.is_empty() {
            write!(f, "\n{} {places}", if self.excerpt.is_some() { "also at" } else { "at" })?;
        }
        if more > 0 {
            write!(f, " and {more} more")?;
        }
        Ok(())
    }
}

impl std::error::Error for Report<'_> {}

impl miette::Diagnostic for Report<'_> {
    fn code(&self) -> Option<Box<dyn Display + '_>> {
        let Diagnostic { severity, rule, hosts, .. } = self.diagnostic;
        Some(Box::new(format!("{severity}[{rule}] on {}", hosts.join(", "))))
    }

    fn severity(&self) -> Option<miette::Severity> {
        Some(match self.diagnostic.severity {
            Severity::Error => miette::Severity::Error,
            Severity::Warning => miette::Severity::Warning,
        })
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(printable(&self.diagnostic.help)))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        self.excerpt.as_ref().map(|excerpt| excerpt as &dyn SourceCode)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let label = LabeledSpan::new_primary_with_span(None, self.excerpt.as_ref()?.marked);
        Some(Box::new(std::iter::once(label)))
    }
}

/// The line on which a span starts, cut to a readable length.
#[derive(Debug)]
struct Excerpt {
    path: String,
    text: String,
    marked: SourceSpan,
    line: usize,
    column: usize,
}

impl Excerpt {
    fn new(span: &Span) -> Option<Self> {
        let whole = &span.file.text;
        if whole.is_empty() {
            return None;
        }
        let start = whole.floor_char_boundary(span.range.start);
        let from = whole.ceil_char_boundary(span.line_start().max(start.saturating_sub(BYTES_BEFORE)));
        let quoted = span.at(from..whole.floor_char_boundary(start + BYTES_FROM)).masked_text();
        let quoted = quoted.split('\n').next()?;
        let offset = start.saturating_sub(from).min(quoted.len());
        let length = span.range.len().min(quoted.len() - offset);
        let (line, column) = span.line_and_column();
        // The space gives a span at the end of the line something to point at.
        let text = printable(quoted) + if length == 0 { " " } else { "" };
        Some(Self { path: printable(span.path()), text, marked: (offset, length).into(), line, column })
    }
}

impl SourceCode for Excerpt {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let (path, all) = (self.path.clone(), (0, self.text.len()).into());
        Ok(Box::new(MietteSpanContents::new_named(path, self.text.as_bytes(), all, self.line - 1, self.column - 1, 1)))
    }
}
