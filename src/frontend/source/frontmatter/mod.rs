//! Splits a definition into frontmatter and body, and reads the frontmatter as its author meant it.

mod repair;

use std::ops::Range;
use std::sync::Arc;

use crate::base::span::Span;
use crate::diagnostics::{Cause, Finding, Rule};
use crate::ir::{Kind, vocabulary};
use crate::syntax::tree::{Entry, Node, Shape};
use crate::syntax::{lookalikes, yaml};

pub struct Document {
    pub entries: Vec<Entry>,
    pub body: Span,
}

/// A file with no opening fence is all body.
pub fn parse(file: &Span) -> Result<Document, Finding> {
    let document = parse_as_written(file)?;
    document.check_comments()?;
    Ok(document)
}

impl Document {
    /// Fails where a `#` cuts a value short, which is valid YAML and never what was meant.
    pub fn check_comments(&self) -> Result<(), Finding> {
        match self.entries.iter().find_map(cut_by_hash) {
            Some(fault) => Err(fault),
            None => Ok(()),
        }
    }
}

/// As [`parse`], without [`Document::check_comments`].
pub fn parse_as_written(file: &Span) -> Result<Document, Finding> {
    let mut lines = lines(file.text()).skip_while(|(_, line)| line.trim().is_empty());
    let is_fence = |(_, line): &(usize, &str)| line.trim_end() == "---";
    let Some((opening_at, opening)) = lines.next().filter(is_fence) else {
        return match unfenced_fields(file) {
            Some(fault) => Err(fault),
            None => Ok(Document { entries: Vec::new(), body: file.clone() }),
        };
    };
    let Some((closing_at, closing)) = lines.find(is_fence) else {
        let fence = file.part(opening_at..opening_at + 3);
        return Err(Finding::new(Rule::InvalidYaml, &fence, "the frontmatter has no closing `---`")
            .help("end the frontmatter with a line that holds only `---`"));
    };
    let header = file.part(opening_at + opening.len()..closing_at);
    if header.range.len() > yaml::MAX_BYTES {
        return Err(yaml::too_large(&header));
    }
    let root = yaml::parse(header.text(), &header).or_else(|fault| match fault.rule {
        Rule::InvalidYaml => {
            parse_leniently(&header).map_err(|fault| repair::offer(lookalikes::explain(fault), &header))
        }
        _ => Err(fault),
    })?;
    let entries = match root.shape {
        Shape::Map(entries) => entries.to_vec(),
        Shape::Null => Vec::new(),
        _ => {
            let fault =
                Finding::new(Rule::InvalidYaml, &root.span, "the frontmatter is not a list of `key: value` lines")
                    .help("write each field as `key: value`, with a space after the colon");
            return Err(repair::offer(lookalikes::explain(fault), &header));
        }
    };
    Ok(Document { body: file.part(closing_at + closing.len()..file.range.len()), entries })
}

/// Fields that were meant as frontmatter: under a title, or after an opening fence that is missing or mistyped.
///
/// A command needs no frontmatter, so it would take them for text and lose them in silence.
fn unfenced_fields(file: &Span) -> Option<Finding> {
    let is_rule = |line: &str| line.contains(['-', '–', '—']) && !line.contains(char::is_alphanumeric);
    let is_preamble = |line: &str| line.trim().is_empty() || line.starts_with(['#', '<']) || is_rule(line);
    let mut block = lines(file.text())
        .skip_while(|(_, line)| is_preamble(line))
        .take_while(|(_, line)| !line.trim().is_empty() && !line.starts_with("```"));
    let (at, line) = block.next()?;
    let key = line.split_once(':')?.0.trim_start();
    let is_field = [Kind::Agent, Kind::Command].iter().any(|kind| vocabulary::field(*kind, key).is_some());
    if !is_field || !block.any(|(_, line)| is_rule(line)) {
        return None;
    }
    let message = "these fields are not frontmatter, because the file does not start with `---`";
    let finding = Finding::new(Rule::InvalidYaml, &file.part(at..at + line.trim_end().len()), message);
    Some(finding.help("make the first line three hyphens and nothing else, and put the fields right under it"))
}

/// Each line with its end, and the offset at which it starts.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |next, line| Some((std::mem::replace(next, *next + line.len()), line)))
}

/// Accepts what has one reading although strict YAML rejects it: tabs as indentation, and a plain value on one line.
///
/// Both are masked by text of the same length, so that every span still points into the author's file.
fn parse_leniently(header: &Span) -> Result<Node, Finding> {
    let values = awkward_values(header);
    let mut masked = String::with_capacity(header.range.len());
    for (_, line) in lines(header.text()) {
        let content = line.trim_start_matches('\t');
        masked.extend(std::iter::repeat_n(' ', line.len() - content.len()));
        masked.push_str(content);
    }
    for range in &values {
        masked.replace_range(range.clone(), &"x".repeat(range.len()));
    }
    let mut root = yaml::parse(&masked, header)?;
    if let Shape::Map(entries) = &mut root.shape {
        for Entry { node, .. } in Arc::make_mut(entries) {
            let start = node.span.range.start.saturating_sub(header.range.start);
            if values.binary_search_by_key(&start, |range| range.start).is_ok() {
                node.shape = Shape::Scalar { text: node.span.text().to_owned(), plain: false };
            }
        }
    }
    Ok(root)
}

/// The unquoted top-level values that fill one line and do not parse.
fn awkward_values(header: &Span) -> Vec<Range<usize>> {
    let mut lines = lines(header.text()).filter(|(_, line)| !line.trim().is_empty()).peekable();
    let mut values = Vec::new();
    while let Some((at, line)) = lines.next() {
        let continues = lines.peek().is_some_and(|(_, next)| next.starts_with([' ', '\t']));
        let Some((key, rest)) = line.split_once(": ") else { continue };
        let value = rest.trim();
        let is_key = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
        let is_open =
            |open, close| value.starts_with(open) && value.matches(open).count() > value.matches(close).count();
        // A key before an alias may have been anchored on an earlier line.
        let is_alias =
            value.strip_prefix('*').is_some_and(|name| !name.is_empty() && name.chars().all(char::is_alphanumeric));
        let is_plain = !value.starts_with(['"', '\'']) && !is_open('[', ']') && !is_open('{', '}') && !is_alias;
        if is_key && is_plain && !continues && yaml::parse(line, header).is_err() {
            let start = at + line.len() - rest.trim_start().len();
            values.push(start..start + value.len());
        }
    }
    values
}

/// `fix issue #12` reads as `fix issue`, and `#ff0000` as nothing. A comment has a space after its `#`.
fn cut_by_hash(entry: &Entry) -> Option<Finding> {
    let is_prose = repair::PROSE_KEYS.contains(&entry.key.value.as_str());
    let text = &entry.key.span.file.text;
    let (start, end, always) = match entry.node.shape {
        Shape::Scalar { plain: true, .. } => (entry.node.span.range.start, entry.node.span.range.end, is_prose),
        Shape::Null => (entry.key.span.range.end + 1, entry.key.span.range.end + 1, true),
        _ => return None,
    };
    let rest = text.get(end..)?.split('\n').next()?;
    let first = rest.trim_start().strip_prefix('#')?.chars().next()?;
    if first.is_whitespace() || !(always || first.is_ascii_digit()) {
        return None;
    }
    let written = text.get(start..end + rest.trim_end().len())?;
    let whole = entry.key.span.at(start + written.len() - written.trim_start().len()..start + written.len());
    let quoted = serde_json::Value::from(whole.text().lines().map(str::trim).collect::<Vec<_>>().join(" "));
    let hash = end + rest.len() - rest.trim_start().len();
    let finding = Finding::new(
        Rule::InvalidYaml,
        &whole.at(hash..whole.range.end),
        "`#` starts a comment and cuts the value short",
    );
    let finding = finding.help(format!("quote the value: {}: {quoted}", entry.key.value)).because(Cause::CutByComment);
    // After a word or a number, the rest of the line may be meant as a comment.
    let fix = if always { Finding::safe_fix } else { Finding::unsafe_fix };
    Some(fix(finding, &whole, quoted.to_string()))
}
