//! Which parts of a Markdown text are code, and which are running text.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// Whether Markdown shows a place as code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    No,
    Inline,
    Block,
}

#[derive(Debug)]
pub struct CodeRange {
    /// With its backticks or fences.
    pub range: Range<usize>,
    pub code: Code,
    /// What follows the opening fence. Indented and inline code have none.
    pub info: Option<String>,
}

/// What is known of a text's structure so far. Its clones share that, so that no text is parsed again.
#[derive(Clone, Debug, Default)]
pub struct Outline(Arc<Parsed>);

#[derive(Debug, Default)]
struct Parsed {
    code: OnceLock<Vec<CodeRange>>,
    runs: OnceLock<Vec<Range<usize>>>,
}

/// Parses on first use, since most texts have nothing to ask about.
pub struct Markdown<'a> {
    text: &'a str,
    pub outline: Outline,
}

impl<'a> Markdown<'a> {
    pub fn new(text: &'a str) -> Self {
        Self::with(text, Outline::default())
    }

    /// `outline` has to be of the same text.
    pub fn with(text: &'a str, outline: Outline) -> Self {
        Self { text, outline }
    }

    /// Each run of running text, in order: a paragraph, the text of a list item, a heading or a table's row.
    pub fn runs(&self) -> &[Range<usize>] {
        self.outline.0.runs.get_or_init(|| find_runs(self.text))
    }

    /// In order, and not overlapping.
    pub fn code_ranges(&self) -> &[CodeRange] {
        self.outline.0.code.get_or_init(|| find_code(self.text))
    }

    pub fn code_around(&self, offset: usize) -> Option<&CodeRange> {
        let ranges = self.code_ranges();
        ranges.get(ranges.partition_point(|code| code.range.end <= offset)).filter(|code| code.range.start <= offset)
    }

    pub fn code_at(&self, offset: usize) -> Code {
        self.code_around(offset).map_or(Code::No, |around| around.code)
    }
}

fn find_code(text: &str) -> Vec<CodeRange> {
    let mut found = Vec::new();
    for (event, range) in Parser::new(text).into_offset_iter() {
        let (code, info) = match event {
            Event::Code(_) => (Code::Inline, None),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => (Code::Block, Some(info.to_string())),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => (Code::Block, None),
            _ => continue,
        };
        found.push(CodeRange { range, code, info });
    }
    found
}

fn find_runs(text: &str) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    let (mut is_open, mut in_code) = (false, false);
    for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(_)) => (is_open, in_code) = (false, true),
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Start(
                Tag::Paragraph | Tag::Item | Tag::Heading { .. } | Tag::TableHead | Tag::TableRow | Tag::HtmlBlock,
            ) => {
                is_open = false;
            }
            // Prompts wrap their instructions in tags, which makes them HTML to Markdown.
            Event::Html(ref line) if line.trim_start().starts_with("<!--") => is_open = false,
            Event::Text(_) | Event::Code(_) | Event::InlineHtml(_) | Event::Html(_) if !in_code => {
                match runs.last_mut() {
                    Some(run) if is_open => run.end = range.end,
                    _ => {
                        runs.push(range);
                        is_open = true;
                    }
                }
            }
            _ => {}
        }
    }
    runs
}
