//! The sentence around a place in Markdown, and whether it tells the model to do something there.

use std::cell::OnceCell;
use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// How far from a place its sentence is looked for.
const REACH: usize = 600;

const NEGATIONS: [&str; 16] = [
    "not",
    "never",
    "no",
    "don't",
    "cannot",
    "can't",
    "won't",
    "shouldn't",
    "mustn't",
    "avoid",
    "without",
    "instead",
    "rather",
    "nor",
    "neither",
    "stop",
];
/// Words after which a bare verb is still an order.
const LEAD_INS: [&str; 20] = [
    "must",
    "should",
    "always",
    "then",
    "first",
    "next",
    "now",
    "finally",
    "and",
    "or",
    "also",
    "please",
    "you",
    "immediately",
    "just",
    "only",
    "shall",
    "will",
    "can",
    "may",
];
const BEFORE_TO: [&str; 5] = ["need", "have", "sure", "remember", "is"];
/// Somebody else is to act, or to be told.
const THIRD_PARTIES: [&str; 9] =
    ["user", "users", "caller", "orchestrator", "coordinator", "parent", "they", "them", "recommend"];
const EXAMPLES: [&str; 2] = ["example", "e.g"];

/// Parses on first use, since most texts have nothing to ask about.
pub struct Prose<'a> {
    text: &'a str,
    /// Each run of running text: a paragraph, the text of a list item, a heading or a table's row.
    runs: OnceCell<Vec<Range<usize>>>,
}

/// Words are in lower case and without markup. Punctuation that starts a clause is the word `,`.
pub struct Sentence<'a> {
    pub before: Vec<String>,
    pub after: Vec<String>,
    /// The run of text that holds the sentence.
    pub paragraph: &'a str,
}

impl<'a> Prose<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, runs: OnceCell::new() }
    }

    /// `None` in a code block, an HTML comment or the like.
    pub fn sentence(&self, place: &Range<usize>) -> Option<Sentence<'a>> {
        let runs = self.runs.get_or_init(|| runs(self.text));
        let run =
            runs.get(runs.partition_point(|run| run.end <= place.start)).filter(|run| run.start <= place.start)?;
        let start = self.text.ceil_char_boundary(run.start.max(place.start.saturating_sub(REACH)));
        let end = self.text.floor_char_boundary(run.end.min(place.end + REACH));
        let (before, after) = (self.text.get(start..place.start)?, self.text.get(place.end..end).unwrap_or_default());
        let before = sentence_ends(before).last().map_or(before, |end| &before[end..]);
        let after = sentence_ends(after).next().map_or(after, |end| &after[..end]);
        Some(Sentence { before: words(before), after: words(after), paragraph: self.text.get(start..end)? })
    }
}

fn runs(text: &str) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    let (mut is_open, mut in_code) = (false, false);
    for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(_)) => (is_open, in_code) = (false, true),
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Start(
                Tag::Paragraph | Tag::Item | Tag::Heading { .. } | Tag::TableHead | Tag::TableRow | Tag::HtmlBlock,
            ) => {
                is_open = false;
            }
            // Prompts wrap their instructions in tags, which makes them HTML to Markdown.
            Event::Html(ref line) if line.trim_start().starts_with("<!--") => is_open = false,
            Event::Text(_) | Event::Code(_) | Event::InlineHtml(_) | Event::Html(_) if !in_code => {
                match runs.last_mut() {
                    Some(run) if is_open => run.end = range.end,
                    _ => {
                        runs.push(range);
                        is_open = true;
                    }
                }
            }
            _ => {}
        }
    }
    runs
}

/// The offsets just after each full stop or the like.
fn sentence_ends(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices(['.', '!', '?', ';']).map(|(at, _)| at + 1).filter(|&end| {
        let is_abbreviation = ["e.g.", "i.e.", "etc."].iter().any(|short| text[..end].ends_with(short));
        !is_abbreviation && text[end..].trim_start_matches(['*', '_', '"', ')']).starts_with(char::is_whitespace)
    })
}

fn words(text: &str) -> Vec<String> {
    let text = text.to_lowercase().replace('’', "'").replace(": ", " , ").replace(":*", " , ").replace(">\n", " , ");
    let text = text.replace(" - ", " , ").replace([',', '(', '—', '–', '|', '→'], " , ");
    let word = |word: &str| {
        if word == "," { ",".to_owned() } else { word.trim_matches(|c: char| !c.is_alphanumeric()).to_owned() }
    };
    text.split_whitespace().map(word).filter(|word| !word.is_empty()).collect()
}

pub fn has_any(words: &[String], wanted: &[&str]) -> bool {
    words.iter().any(|word| wanted.contains(&word.as_str()))
}

impl Sentence<'_> {
    /// The words between the place and the nearest of `verbs` that is an order to the reader.
    pub fn order(&self, verbs: &[&str]) -> Option<&[String]> {
        let is_order = |at: usize| {
            let previous = |back: usize| at.checked_sub(back).and_then(|at| self.before.get(at)).map(String::as_str);
            match previous(1) {
                None | Some(",") => true,
                Some("to") => previous(2).is_some_and(|word| BEFORE_TO.contains(&word)),
                // "The lead will dispatch" is no order, and "you will dispatch" is.
                Some("must" | "should" | "shall" | "will" | "can" | "may") => {
                    previous(2).is_none_or(|it| matches!(it, "you" | ","))
                }
                Some(word) => LEAD_INS.contains(&word),
            }
        };
        let at = (0..self.before.len()).rev().find(|&at| verbs.contains(&self.before[at].as_str()) && is_order(at))?;
        let (lead, gap) = (&self.before[..at], &self.before[at + 1..]);
        let clause = lead.rsplit(|word| word == ",").next().unwrap_or_default();
        let is_withdrawn = has_any(clause, &NEGATIONS) || has_any(gap, &NEGATIONS) || has_any(&self.before, &EXAMPLES);
        let is_for_another = has_any(clause, &THIRD_PARTIES)
            || gap.windows(2).any(|it| has_any(&it[..1], &THIRD_PARTIES) && it[1] == "to");
        (!is_withdrawn && !is_for_another).then_some(gap)
    }

    pub fn is_negated(&self) -> bool {
        has_any(&self.before, &NEGATIONS)
    }
}
