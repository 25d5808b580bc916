//! The files that are open in the editor, and the way between its positions and the compiler's.
//!
//! The editor counts UTF-16 units in a line. The compiler counts the bytes of a text that has no byte-order mark and only
//! `\n` for line ends, so both have the same lines.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gen_lsp_types as lsp;

use crate::base::files::{SharedFiles, Unsaved};
use crate::base::paths::resolve;
use crate::base::span::Span;
use crate::syntax::read;

pub struct OpenDocument {
    /// As the editor spells it, which may be through a link.
    pub uri: lsp::Uri,
    pub version: i32,
    pub text: String,
    /// It was on disk, and has not been edited since.
    pub is_saved: bool,
}

/// By their real paths.
#[derive(Default)]
pub struct Documents(pub BTreeMap<PathBuf, OpenDocument>);

/// `None` for what is no file, such as an old revision.
pub fn path_of(uri: &lsp::Uri) -> Option<PathBuf> {
    let path = uri.to_file_path().ok().filter(|_| uri.scheme() == "file")?;
    Some(resolve(&path))
}

impl OpenDocument {
    /// The text as the compiler reads it.
    pub fn as_read(&self) -> Span {
        read::decode(self.text.as_bytes(), "").unwrap_or_else(|fault| fault.span.clone())
    }

    /// An empty span of [`Self::as_read`]. A position past the end of its line means that end.
    pub fn place_of(&self, position: lsp::Position) -> Span {
        let file = self.as_read();
        let text = file.file.text.as_str();
        let mut offset = text.split_inclusive('\n').take(position.line as usize).map(str::len).sum();
        let mut units = self.marks_in(position.line);
        for letter in text[offset..].chars().take_while(|letter| *letter != '\n') {
            units += letter.len_utf16() as u32;
            if units > position.character {
                break;
            }
            offset += letter.len_utf8();
        }
        file.at(offset..offset)
    }

    /// Most editors hide a byte-order mark, and some count it.
    fn marks_in(&self, line: u32) -> u32 {
        if line == 0 { self.text.chars().take_while(|letter| *letter == '\u{feff}').count() as u32 } else { 0 }
    }
}

impl Documents {
    /// The disk with the open files laid over it.
    pub fn files(&self) -> Unsaved {
        let mut files = Unsaved::over(SharedFiles::default());
        // An editor keeps a file open that has been renamed or deleted under it.
        for (path, document) in self.0.iter().filter(|(path, document)| !document.is_saved || path.exists()) {
            files.set(path, document.text.clone().into_bytes());
        }
        files
    }

    pub fn shared_files(&self) -> SharedFiles {
        SharedFiles(Arc::new(self.files()))
    }

    pub fn uri(&self, path: &Path) -> Option<lsp::Uri> {
        match self.0.get(path) {
            Some(document) => Some(document.uri.clone()),
            None => lsp::Uri::from_file_path(path).ok(),
        }
    }

    /// `path` is the real path of the span's file.
    pub fn range(&self, path: &Path, span: &Span) -> lsp::Range {
        let position = |offset| {
            let place = span.at(offset..offset);
            let line = place.line_and_column().0 as u32 - 1;
            let before = place.at(place.line_start()..offset).text().encode_utf16().count() as u32;
            lsp::Position { line, character: before + self.0.get(path).map_or(0, |open| open.marks_in(line)) }
        };
        lsp::Range { start: position(span.range.start), end: position(span.range.end) }
    }

    /// `base` is where the span's path starts.
    pub fn location(&self, base: &Path, span: &Span) -> Option<lsp::Location> {
        let path = resolve(&base.join(span.path()));
        Some(lsp::Location { uri: self.uri(&path)?, range: self.range(&path, span) })
    }
}
