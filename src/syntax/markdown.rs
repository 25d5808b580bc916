//! Which parts of a Markdown text are code.

use std::cell::OnceCell;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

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

/// Parses on first use, since most texts have nothing to ask about.
pub struct Markdown<'a> {
    text: &'a str,
    code: OnceCell<Vec<CodeRange>>,
}

impl<'a> Markdown<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, code: OnceCell::new() }
    }

    /// In order, and not overlapping.
    pub fn code_ranges(&self) -> &[CodeRange] {
        self.code.get_or_init(|| find_code(self.text))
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
