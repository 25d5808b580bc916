//! Edits to decoded text, carried out on the bytes that it was decoded from.

use std::ops::Range;

use encoding_rs::{UTF_16BE, UTF_16LE};

use crate::syntax::read::encoding_of;

const BOM: char = '\u{feff}';

/// The whole text, with its byte-order mark and its own line ends.
pub fn decode(bytes: &[u8]) -> Option<String> {
    encoding_of(bytes).0.decode_without_bom_handling_and_without_replacement(bytes).map(String::from)
}

fn encode(text: String, like: &[u8]) -> Vec<u8> {
    match encoding_of(like).0 {
        encoding if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        encoding if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    }
}

/// Replaces ranges of `seen`, the text that arcus read from `bytes`, and keeps every other byte.
///
/// The ranges are in order. `None` when they overlap, or when `seen` is not the text of these bytes.
pub fn edit<'a>(bytes: &[u8], seen: &str, edits: impl IntoIterator<Item = (Range<usize>, &'a str)>) -> Option<Vec<u8>> {
    let saved = decode(bytes)?;
    let (mut rest, mut edited, mut done) = (saved.as_str(), String::new(), 0);
    let marks = |text: &str| text.chars().take_while(|c| *c == BOM).count();
    while marks(rest) > marks(seen) {
        edited.push(BOM);
        rest = rest.strip_prefix(BOM)?;
    }
    for (range, replacement) in edits {
        edited += take(&mut rest, seen.get(done..range.start)?)?;
        let line_end = first_line_end(rest).or_else(|| first_line_end(&saved)).unwrap_or("\n");
        edited += &replacement.replace("\r\n", "\n").replace('\n', line_end);
        take(&mut rest, seen.get(range.clone())?)?;
        done = range.end;
    }
    edited += take(&mut rest, seen.get(done..)?)?;
    rest.is_empty().then(|| encode(edited, bytes))
}

/// Takes from the start of `saved` the part that reads as `seen`.
fn take<'a>(saved: &mut &'a str, seen: &str) -> Option<&'a str> {
    let mut rest = *saved;
    for c in seen.chars() {
        rest = match rest.strip_prefix(c) {
            Some(after) => after,
            None if c == '\n' => rest.strip_prefix("\r\n").or(rest.strip_prefix('\r'))?,
            None => return None,
        };
    }
    let taken = saved.get(..saved.len() - rest.len())?;
    *saved = rest;
    Some(taken)
}

fn first_line_end(text: &str) -> Option<&'static str> {
    let from = text.get(text.find(['\r', '\n'])?..)?;
    ["\r\n", "\r", "\n"].into_iter().find(|end| from.starts_with(end))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::syntax::read;

    proptest! {
        #[test]
        fn only_the_edited_bytes_change(
            before in "[aé😀\r\n]{0,12}",
            after in "[aé😀\r\n]{0,12}",
            mark in prop::sample::select(vec![&b""[..], b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"]),
        ) {
            let bom = if mark.is_empty() { "" } else { "\u{feff}" };
            let saved = |word| encode(format!("{bom}{before}{word}{after}"), mark);
            let seen = read::decode(&saved("OLD"), "").unwrap();
            let edits = [(seen.narrow_to("OLD").range, "ñew")];
            prop_assert_eq!(edit(&saved("OLD"), seen.text(), edits), Some(saved("ñew")));
        }
    }

    #[test]
    fn other_text_is_not_edited() {
        assert_eq!(edit(b"one two", "one", [(0..1, "x")]), None);
        assert_eq!(edit(b"one", "two", [(0..1, "x")]), None);
    }
}
