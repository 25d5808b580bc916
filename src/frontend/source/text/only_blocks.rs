//! `<!-- only: vscode, opencode -->` and `<!-- /only -->`.

use std::ops::Range;

use crate::base::search::places;
use crate::base::span::Spanned;
use crate::diagnostics::{Finding, Rule};
use crate::ir::{Mark, Text, Token};
use crate::syntax::markdown::{Code, Markdown};
use crate::syntax::tree::split_words;

/// The longest comment that can be a marker.
const LONGEST: usize = 400;

pub fn scan(text: &Text, markdown: &Markdown, findings: &mut Vec<Finding>) -> Vec<Mark> {
    let mut marks = Vec::new();
    let mut open: Option<Range<usize>> = None;
    let mut refuse = |range: &Range<usize>, message: &str| {
        let help = "a block starts with `<!-- only: vscode, opencode -->` and ends with `<!-- /only -->`";
        findings.push(Finding::new(Rule::InvalidValue, &text.span(range), message).help(help));
    };
    for (range, token) in markers(text) {
        // In inline or fenced code it is an example. Indentation alone is no sign of that.
        if markdown.code_around(range.start).is_some_and(|around| around.code == Code::Inline || around.info.is_some())
        {
            continue;
        }
        match (&token, &open) {
            (Token::Only(hosts), _) if hosts.is_empty() => refuse(&range, "the host-only block names no host"),
            (Token::Only(_), Some(_)) => refuse(&range, "a host-only block starts inside another"),
            (Token::EndOnly, None) => refuse(&range, "no host-only block is open here"),
            _ => {}
        }
        open = matches!(token, Token::Only(_)).then(|| range.clone());
        marks.push(Mark { range: with_own_line(text.as_str(), range), token });
    }
    if let Some(range) = open {
        refuse(&range, "the host-only block is never closed");
    }
    marks
}

fn markers(text: &Text) -> impl Iterator<Item = (Range<usize>, Token)> {
    let whole = text.as_str();
    let opening = "<!--";
    places(whole, opening).filter_map(move |start| {
        let comment =
            whole.get(start + opening.len()..whole.floor_char_boundary(start + LONGEST))?.split_once("-->")?.0;
        let range = start..start + "<!---->".len() + comment.len();
        let words = comment.trim().to_lowercase();
        // The other spellings close a block too, so that one whose opening is misspelt is noticed.
        if matches!(words.replace([' ', '-', ':'], "").as_str(), "/only" | "endonly" | "onlyend") {
            return Some((range, Token::EndOnly));
        }
        let hosts = split_words(words.strip_prefix("only")?.trim_start().strip_prefix(':')?);
        let hosts = hosts.map(|id| Spanned { value: id.to_owned(), span: text.span(&range).narrow_to(id) }).collect();
        Some((range, Token::Only(hosts)))
    })
}

/// A marker that has a line to itself takes the line with it.
fn with_own_line(text: &str, marker: Range<usize>) -> Range<usize> {
    let before = text[..marker.start].trim_end_matches([' ', '\t']);
    let after = text[marker.end..].trim_start_matches([' ', '\t', '\r']);
    if (before.is_empty() || before.ends_with('\n')) && (after.is_empty() || after.starts_with('\n')) {
        before.len()..(text.len() - after.len() + 1).min(text.len())
    } else {
        marker
    }
}
