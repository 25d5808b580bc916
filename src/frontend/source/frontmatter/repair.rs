//! Fixes for frontmatter that does not parse, where it has one sensible reading.

use std::collections::HashSet;
use std::ops::Range;

use itertools::Itertools;

use super::{lines, parse_leniently};
use crate::base::span::Span;
use crate::diagnostics::Finding;
use crate::frontend::source::arcus_block;
use crate::ir::{Kind, vocabulary};
use crate::syntax::tree::Shape;
use crate::syntax::yaml;

pub const PROSE_KEYS: [&str; 3] = ["description", "when_to_use", "argument-hint"];

struct Repair {
    /// In the header.
    range: Range<usize>,
    replacement: String,
    help: String,
}

/// Gives the fault a fix, if the whole header parses once everything that can be repaired is.
pub fn offer(fault: Finding, header: &Span) -> Finding {
    let repairs = repairs(header.text());
    let Some((first, last)) = repairs.first().zip(repairs.last()) else { return fault };
    let (text, range) = (header.text(), first.range.start..last.range.end);
    let (mut replacement, mut done) = (String::new(), range.start);
    for repair in &repairs {
        replacement.extend([&text[done..repair.range.start], &repair.replacement]);
        done = repair.range.end;
    }
    let repaired = Span::file("", [&text[..range.start], &replacement, &text[range.end..]].concat());
    if !parse_leniently(&repaired).is_ok_and(|root| root.map().is_ok()) {
        return fault;
    }
    // One at a time, so that the lines between two repairs keep their bytes.
    fault.help(&first.help).safe_fix(&header.part(first.range.clone()), &first.replacement)
}

fn repairs(header: &str) -> Vec<Repair> {
    let lines = lines(header).collect_vec();
    let (mut repairs, mut seen) = (Vec::new(), HashSet::new());
    let mut rest = lines.as_slice();
    while let Some((&(at, line), following)) = rest.split_first() {
        rest = following;
        let Some((key, value)) = key_and_value(line) else { continue };
        let (value_at, own_lines) = (at + key.len() + 1, continuation(following));
        let has_more = following.iter().find(|(_, next)| !next.trim().is_empty()).is_some_and(|(_, it)| is_nested(it));
        if !value.starts_with(char::is_whitespace) {
            if is_field(key) {
                let help = format!("put a space after `{key}:`");
                repairs.push(Repair { range: value_at..value_at, replacement: " ".into(), help });
            }
        } else if !has_more && own_lines.is_empty() && !seen.insert(line.trim_end()) {
            let help = "remove the repeated line".to_owned();
            repairs.push(Repair { range: at..at + line.len(), replacement: String::new(), help });
        } else if PROSE_KEYS.contains(&key) {
            let end = own_lines.last().map_or(at + line.trim_end().len(), |(at, last)| at + last.trim_end().len());
            let Some(replacement) = quote(&header[at..end], key) else { continue };
            let help = match own_lines {
                [] => format!("quote the value: {key}:{replacement}"),
                _ => format!("write `{key}: |` and indent every line of the text under it"),
            };
            repairs.push(Repair { range: value_at..end, replacement, help });
            rest = &following[own_lines.len()..];
        }
    }
    repairs
}

fn key_and_value(line: &str) -> Option<(&str, &str)> {
    let is_key = |key: &str| {
        key.starts_with(char::is_alphabetic) && key.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
    };
    line.split_once(':').filter(|(key, _)| is_key(key))
}

fn is_nested(line: &str) -> bool {
    line.starts_with([' ', '\t', '-'])
}

/// A real key, or a near miss of one. Examples of a dialogue have `Context:` and `Agent:` lines.
fn is_field(key: &str) -> bool {
    let is_meant = |kind| vocabulary::meant_key(kind, key).is_some();
    key == arcus_block::KEY || (!matches!(key, "Context" | "Agent") && (is_meant(Kind::Agent) || is_meant(Kind::Skill)))
}

/// The lines that go on with a value: up to the last one before the next field that can be nothing but text.
fn continuation<'a, 'b>(following: &'a [(usize, &'b str)]) -> &'a [(usize, &'b str)] {
    let (mut length, mut is_in_text) = (0, true);
    for (index, (_, line)) in following.iter().enumerate() {
        match key_and_value(line) {
            Some((key, _)) if is_field(key) => break,
            Some((_, value)) if value.starts_with(char::is_whitespace) => is_in_text = false,
            _ if line.trim().is_empty() || line.starts_with('#') => {}
            _ if is_nested(line) && !is_in_text => {}
            _ => (length, is_in_text) = (index + 1, true),
        }
    }
    &following[..length]
}

/// What to write after the key's colon, for an entry that does not parse as it stands.
fn quote(entry: &str, key: &str) -> Option<String> {
    let parsed = yaml::parse(entry, &Span::file("", entry.to_owned()));
    if parsed.is_ok_and(|root| matches!(&root.shape, Shape::Map(entries) if entries.len() == 1)) {
        return None;
    }
    let value = entry.get(key.len() + 1..)?.trim_start_matches([' ', '\t']);
    let Some((first, others)) = value.split_once('\n') else {
        return Some(format!(" {}", serde_json::Value::from(misquoted(value)?)));
    };
    // An indented field may be meant as one, and text would swallow the restriction in it.
    let hides_field = others.lines().filter_map(|line| key_and_value(line.trim_start())).any(|(key, _)| is_field(key));
    if hides_field || first.starts_with(['"', '\'', '|', '>', '[', '{', '&', '*', '!', '#']) {
        return None;
    }
    // Indented lines are one wrapped paragraph, as YAML would fold them. Others are lines of their own.
    let is_wrapped = others.lines().all(|line| line.is_empty() || line.starts_with([' ', '\t']));
    let lines = value.trim_start().lines().map(|line| if is_wrapped { line.trim() } else { line.trim_end() });
    let block = lines.map(|line| if line.is_empty() { String::new() } else { format!("  {line}") }).join("\n");
    Some(format!(" {}\n{block}", if is_wrapped { ">-" } else { "|-" }))
}

/// The text of a one-line value that starts with a quote and has more of them inside.
fn misquoted(value: &str) -> Option<&str> {
    let mark = value.chars().next().filter(|c| matches!(c, '"' | '\''))?;
    if value.contains('\\') {
        return None;
    }
    let (quoted, after) = value[1..].split_once(mark)?;
    // In `"Use "x" here"` and `'It's here'` the second mark closes nothing. In `"x" is here` it does.
    let closes = !quoted.ends_with(' ') && !after.starts_with(char::is_alphanumeric);
    if closes { Some(value).filter(|it| !it.ends_with(mark)) } else { value[1..].strip_suffix(mark) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use crate::base::span::Span;
    use crate::frontend::source::frontmatter::parse;

    /// What the header reads as once no safe fix is left. `None` when it still does not parse.
    fn repaired(header: &str) -> Option<Value> {
        let mut text = format!("---\n{header}\n---\n");
        for _ in 0..50 {
            match parse(&Span::file("", text.clone())) {
                Ok(document) => {
                    return Some(document.entries.iter().map(|it| (it.key.value.clone(), it.node.to_json())).collect());
                }
                Err(fault) => {
                    let fix = fault.fix.as_ref().filter(|fix| fix.keeps_meaning)?;
                    text.replace_range(fix.span.range.clone(), &fix.replacement);
                }
            }
        }
        panic!("the fixes of {header:?} do not end");
    }

    #[test]
    fn examples_become_part_of_the_description() {
        let text = "Use it. Examples:\n\n<example>\nContext: A diff\nuser: \"Review\"\n  - now\n</example>";
        assert_eq!(
            repaired(&format!("description: {text}\nlayer:\n  - 1\ntools: Read")),
            Some(json!({"description": text, "layer": [1], "tools": "Read"}))
        );
    }

    #[test]
    fn what_has_one_reading_gets_it() {
        for (header, description) in [
            ("description: Use when: a\n  or: b\n\n  Then c", "Use when: a or: b\nThen c"),
            ("description: One\ntwo", "One\ntwo"),
            ("description:\nOne\ntwo", "One\ntwo"),
            (r#"description: "Say "hi" first""#, r#"Say "hi" first"#),
            ("description: 'It's here'", "It's here"),
            (r#"description: "Review" means this"#, r#""Review" means this"#),
            ("description: Fix #12", "Fix #12"),
            ("description:Terse", "Terse"),
            ("description: Twice\ndescription: Twice", "Twice"),
        ] {
            let expected = json!({"name": "a", "description": description, "model": "opus"});
            assert_eq!(repaired(&format!("name: a\n{header}\nmodel: opus")), Some(expected), "{header}");
        }
    }

    #[test]
    fn a_field_is_never_swallowed() {
        let header = "description: One\ntwo\ntools:Read\ndisallowed-tools: Bash";
        let expected = json!({"description": "One\ntwo", "tools": "Read", "disallowed-tools": "Bash"});
        assert_eq!(repaired(header), Some(expected));
    }

    #[test]
    fn what_has_two_readings_is_left() {
        for header in [
            "description: Use when: a\n  tools: Read",
            "description: One\n<example>\nmodel: opus\n</example>",
            "description: One\nTools: Read\ntwo",
            "description: \"a\" or \"b\"",
            "description: \"never closed",
            "description: One\ndescription: Two",
            "tools:\n- Read\ntools:\n- Bash",
            "model: sonnet #4.5",
        ] {
            assert_eq!(repaired(header), None, "{header}");
        }
    }

    proptest! {
        #[test]
        fn repairs_end_and_keep_the_tools(text in r#"(description:|user:|[é"' \n\t:#|<-]){0,14}"#) {
            if let Some(header) = repaired(&format!("description: x{text}\ntools: Read")) {
                prop_assert_eq!(&header["tools"], "Read");
            }
        }
    }
}
