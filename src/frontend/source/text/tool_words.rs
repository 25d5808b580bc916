//! Words in prose that may name a tool. Whether one does is for the hosts' tables to say.

use std::ops::Range;

use crate::ir::vocabulary;

/// `get_errors` and `WebFetch` are names wherever they stand. `Read` is one only as code or before "tool".
pub fn scan(text: &str) -> Vec<Range<usize>> {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut words = Vec::new();
    let (bytes, mut resume) = (text.as_bytes(), 0);
    // Every name has a capital or an underscore, and few other words do.
    while let Some(gap) = bytes[resume..].iter().position(|byte| byte.is_ascii_uppercase() || *byte == b'_') {
        let at = resume + gap;
        resume = at + bytes[at..].iter().take_while(|byte| is_part(byte)).count();
        let mut range = at - bytes[..at].iter().rev().take_while(|byte| is_part(byte)).count()..resume;
        let word = &bytes[range.clone()];
        let Some(first) = word.first().filter(|first| first.is_ascii_alphabetic()) else { continue };
        let is_compound = word[1..].iter().any(|byte| *byte == b'_' || byte.is_ascii_uppercase())
            && word.iter().any(u8::is_ascii_lowercase);
        if !is_compound && !first.is_ascii_uppercase() {
            continue;
        }
        if word.starts_with(b"mcp__") {
            range.end += super::near(&text[range.end..]).bytes().take_while(|it| is_part(it) || *it == b'-').count();
        }
        let (before, name, after) = (&text[..range.start], &text[range.clone()], &text[range.end..]);
        let is_marked = (before.ends_with('`') && after.starts_with(['`', '(']))
            || after.trim_start_matches('*').starts_with(" tool");
        let is_in_path = before.ends_with(['/', '.', '-'])
            || after.strip_prefix(['.', '/', '-']).is_some_and(|it| it.starts_with(char::is_alphanumeric));
        let is_name = is_compound || (is_marked && vocabulary::tool(name).is_some());
        if is_name && !is_in_path {
            words.push(range);
        }
    }
    words
}
