//! The bytes of a file to text.

use std::path::Path;

use encoding_rs::{DecoderResult, Encoding, UTF_8};

use crate::base::error::{IoContext, Result};
use crate::base::files::{FileKind, FileSystem};
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};

const MAX_VALUES: usize = 100_000;

/// Reads a definition or a settings file. `shown` is its path in findings.
///
/// The outer error ends the run, and the inner one is a fault of the file.
pub fn text_file(files: &dyn FileSystem, on_disk: &Path, shown: &str) -> Result<Result<Span, Finding>> {
    if files.target_kind(on_disk).cannot("read", on_disk)? != FileKind::File {
        return Ok(Err(Finding::new(Rule::UnsafePath, &Span::path_only(shown), "this is not a regular file")));
    }
    regular_text_file(files, on_disk, shown)
}

/// The same for what is known to be a regular file.
pub fn regular_text_file(files: &dyn FileSystem, on_disk: &Path, shown: &str) -> Result<Result<Span, Finding>> {
    let Some(bytes) = files.read(on_disk)? else {
        let finding =
            Finding::new(Rule::OverLimit, &Span::path_only(shown), "the file is larger than the limit of 4 MiB");
        return Ok(Err(finding.help("move the bulk of it into a resource, which may have any size").unwaivable()));
    };
    Ok(decode(&bytes, shown))
}

/// The parsers of JSON and TOML need hundreds of bytes for each value, so the size of a file does not bound them.
pub fn check_complexity(file: &Span) -> Result<(), Finding> {
    if file.text().bytes().filter(|byte| b",=[{".contains(byte)).count() <= MAX_VALUES {
        return Ok(());
    }
    let message = "the file has more than the limit of 100,000 values";
    Err(Finding::new(Rule::OverLimit, &file.at(0..0), message).help("move the data into a resource").unwaivable())
}

/// The encoding that a byte-order mark names, or else UTF-8, and the length of that mark.
pub fn encoding_of(bytes: &[u8]) -> (&'static Encoding, usize) {
    Encoding::for_bom(bytes).unwrap_or((UTF_8, 0))
}

/// Text with no byte-order mark and with `\n` line ends, so that every way of saving a file gives one output.
pub fn decode(bytes: &[u8], shown: &str) -> Result<Span, Finding> {
    let mut decoder = encoding_of(bytes).0.new_decoder_with_bom_removal();
    let mut text = String::with_capacity(decoder.max_utf8_buffer_length_without_replacement(bytes.len()).unwrap_or(0));
    let (result, _) = decoder.decode_to_string_without_replacement(bytes, &mut text, true);
    // A tool that adds a mark may not see that there is one.
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    // UTF-16 with no mark decodes as UTF-8 full of zeros.
    let fault = text.find('\0').or((result != DecoderResult::InputEmpty).then_some(text.len()));
    let file = Span::file(shown, text);
    match fault {
        None => Ok(file),
        Some(at) => Err(Finding::new(Rule::InvalidSyntax, &file.at(at..at), "the file is not UTF-8 text")
            .help("save it as UTF-8, or as UTF-16 with a byte-order mark")),
    }
}
