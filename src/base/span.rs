//! Authored files and byte ranges in them.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::base::secrets::Secrets;

/// No message quotes more of a value than this.
const QUOTED_VALUE_BYTES: usize = 80;

pub struct SourceFile {
    /// Relative to the folder arcus runs in, with `/` between its parts.
    pub path: String,
    pub text: String,
    line_starts: OnceLock<Vec<usize>>,
    secrets: OnceLock<Secrets>,
}

impl SourceFile {
    fn secrets(&self) -> &Secrets {
        self.secrets.get_or_init(|| Secrets::possible(&self.path, &self.text))
    }

    /// The one-based line and the offset at which it starts.
    fn line_at(&self, offset: usize) -> (usize, usize) {
        let starts = self
            .line_starts
            .get_or_init(|| [0].into_iter().chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect());
        let line = starts.partition_point(|&start| start <= offset);
        (line, starts.get(line.saturating_sub(1)).copied().unwrap_or(0))
    }
}

#[derive(Clone)]
pub struct Span {
    pub file: Arc<SourceFile>,
    pub range: Range<usize>,
}

impl Span {
    /// The whole of a new file.
    pub fn file(path: impl Into<String>, text: String) -> Self {
        let range = 0..text.len();
        let file = SourceFile { path: path.into(), text, line_starts: OnceLock::new(), secrets: OnceLock::new() };
        Self { file: Arc::new(file), range }
    }

    /// A file or folder whose text is not shown.
    pub fn path_only(path: impl Into<String>) -> Self {
        Self::file(path, String::new())
    }

    pub fn path(&self) -> &str {
        &self.file.path
    }

    pub fn text(&self) -> &str {
        self.file.text.get(self.range.clone()).unwrap_or_default()
    }

    /// The text as it may be printed, with as many bytes.
    pub fn masked_text(&self) -> String {
        self.file.secrets().mask(&self.file.text, self.range.clone())
    }

    /// A message about this span as it may be printed. One about a key may quote the value that follows it.
    pub fn mask_message(&self, message: String) -> String {
        let end = self.file.text.floor_char_boundary(self.range.end + QUOTED_VALUE_BYTES);
        self.file.secrets().mask_message(&self.file.text, self.range.start..end, message)
    }

    /// Another range of the same file.
    pub fn at(&self, range: Range<usize>) -> Self {
        Self { file: Arc::clone(&self.file), range }
    }

    /// A part of this span, by offsets from its start.
    pub fn part(&self, range: Range<usize>) -> Self {
        self.at(self.range.start + range.start..self.range.start + range.end)
    }

    pub fn first_line(&self) -> Self {
        self.part(0..self.text().find('\n').unwrap_or(self.range.len()))
    }

    /// The first `needle` in this span, or all of the span when escapes or folding hide it.
    pub fn narrow_to(&self, needle: &str) -> Self {
        self.text().find(needle).map_or_else(|| self.clone(), |at| self.part(at..at + needle.len()))
    }

    pub fn contains(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.file, &other.file)
            && self.range.start <= other.range.start
            && other.range.end <= self.range.end
    }

    pub fn line_start(&self) -> usize {
        self.file.line_at(self.range.start).1
    }

    /// Where the span starts: both one-based, the column in characters.
    pub fn line_and_column(&self) -> (usize, usize) {
        let (line, start) = self.file.line_at(self.range.start);
        (line, self.file.text.get(start..self.range.start).map_or(0, |before| before.chars().count()) + 1)
    }

    /// Orders spans by file, then by position.
    pub fn order(&self) -> (&str, usize) {
        (self.path(), self.range.start)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (line, column) = self.line_and_column();
        write!(f, "{}:{line}:{column}", self.path())
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[derive(Clone, Debug)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}
