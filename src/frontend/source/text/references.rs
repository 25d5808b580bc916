//! `prefix:name`, and the value of `subagent_type`.

use std::ops::Range;

use super::unspaced::{composed, is_unspaced};
use crate::base::search::places;
use crate::ir::vocabulary::DISPATCH_ARGUMENT;
use crate::ir::{Kind, Mark, Reference, Token};

const QUOTES: [char; 3] = ['"', '\'', '`'];

pub fn scan(text: &str) -> Vec<Mark> {
    // Dispatch values come first, since they win over the same text read as `prefix:name`.
    let found = dispatch_values(text).chain(prefixed(text));
    found.map(|(range, reference)| Mark { range, token: Token::Reference(reference) }).collect()
}

/// macOS may write an accent as a mark after its letter.
fn is_name_part(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '-' | '_') || matches!(c, '\u{300}'..='\u{36f}' | '\u{3099}' | '\u{309a}')
}

/// The same, for what makes a reference a part of something else. Japanese puts no space before a path.
fn is_spaced_name_part(c: char) -> bool {
    is_name_part(c) && !is_unspaced(c)
}

/// In `kit:aとkit:b` the name after the first colon is `aと`, and the next reference starts there.
fn before_next_reference(name: &str) -> &str {
    let Some((first, _)) = name.split_once(':') else { return name };
    let before_prefix = first.trim_end_matches(is_spaced_name_part);
    if before_prefix.ends_with(is_unspaced) && before_prefix.len() < first.len() { before_prefix } else { name }
}

/// The name that `text` starts with. A `:` or `.` belongs to it only between two of its parts.
fn leading_name(text: &str) -> &str {
    if !text.starts_with(char::is_alphanumeric) {
        return "";
    }
    let text = super::near(text);
    let end = text.find(|c| !is_name_part(c) && c != ':' && c != '.').unwrap_or(text.len());
    let run = &text[..end];
    let run = ["::", "..", ".:", ":."].iter().filter_map(|gap| run.find(gap)).min().map_or(run, |gap| &run[..gap]);
    run.trim_end_matches([':', '.', '-', '_'])
}

fn prefixed(text: &str) -> impl Iterator<Item = (Range<usize>, Reference)> {
    let mut resume = 0;
    places(text, ":").filter_map(move |colon| {
        if colon < resume || !text[colon + 1..].starts_with(char::is_alphanumeric) {
            return None;
        }
        let name = before_next_reference(leading_name(&text[colon + 1..]));
        let is_prefix_part = if text[..colon].ends_with(is_unspaced) { is_name_part } else { is_spaced_name_part };
        let word = &text[text[..colon].trim_end_matches(is_prefix_part).len()..colon];
        // Leading underscores are emphasis.
        let prefix = word.trim_start_matches('_');
        if name.is_empty() || prefix.is_empty() {
            return None;
        }
        let range = colon - prefix.len()..colon + 1 + name.len();
        resume = range.end;
        let (before, after) = (&text[..range.start], &text[range.end..]);
        let typed = before.ends_with('/');
        if is_embedded(before, name, after) {
            return None;
        }
        let kind = if typed { Some(Kind::Command) } else { named_kind(before, after) };
        let reference =
            Reference { prefix: Some(composed(prefix)), name: composed(name), kind, typed, dispatched: false };
        Some((range, reference))
    })
}

/// Part of a path, an address, a variable or a pattern: `a/kit:x`, `git@kit:x/y`, `${kit:x}`, `kit:review-*`.
fn is_embedded(before: &str, name: &str, after: &str) -> bool {
    let follows_folder =
        before.strip_suffix('/').is_some_and(|lead| lead.ends_with(|c| is_spaced_name_part(c) || "/.:".contains(c)));
    let follows_word = before.strip_suffix(['@', '.', ':']).is_some_and(|lead| lead.ends_with(is_spaced_name_part));
    let goes_on = after.strip_prefix(['/', '@']).is_some_and(|rest| rest.starts_with(is_spaced_name_part))
        && !name.ends_with(is_unspaced);
    let is_pattern = ["-*", "-<", "-{", "-$"].iter().any(|pattern| after.starts_with(pattern));
    follows_folder || follows_word || before.ends_with("${") || goes_on || is_pattern
}

/// The kind that the word after a reference names, or else the word before it.
fn named_kind(before: &str, after: &str) -> Option<Kind> {
    let is_markup = |c: char| c.is_whitespace() || QUOTES.contains(&c) || "*_(".contains(c);
    let next = after.trim_start_matches(is_markup).split(|c: char| !c.is_alphabetic()).next();
    let previous = before.trim_end_matches(|c| is_markup(c) || c == ':').rsplit(|c: char| !c.is_alphabetic()).next();
    [next, previous].into_iter().flatten().find_map(|word| match word.to_lowercase().as_str() {
        "agent" | "subagent" | "dispatch" | "dispatches" | "spawn" | "launch" => Some(Kind::Agent),
        "skill" | "load" | "loads" => Some(Kind::Skill),
        "command" => Some(Kind::Command),
        _ => None,
    })
}

fn dispatch_values(text: &str) -> impl Iterator<Item = (Range<usize>, Reference)> {
    places(text, DISPATCH_ARGUMENT).filter_map(|at| {
        let assignment = text[at + DISPATCH_ARGUMENT.len()..].trim_start_matches(['"', '\'', '`', '*', ' ']);
        let value = assignment.strip_prefix([':', '='])?.trim_start_matches([' ', '*']);
        let unquoted = value.strip_prefix(QUOTES).unwrap_or(value);
        let name = leading_name(unquoted);
        let after = &unquoted[name.len()..];
        // Without quotes, "subagent_type: the name of an agent" is prose.
        let is_value = if unquoted.len() < value.len() {
            after.starts_with(QUOTES)
        } else {
            name.contains(['-', ':'])
                || !after.strip_prefix(' ').is_some_and(|next| next.starts_with(char::is_alphabetic))
        };
        let start = text.len() - unquoted.len();
        (is_value && !name.is_empty() && !text[..at].ends_with(is_name_part))
            .then(|| (start..start + name.len(), Reference::in_field(name, Kind::Agent)))
    })
}
