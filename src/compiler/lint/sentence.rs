//! The sentence around a place in Markdown, and whether it tells the model to do something there.

use std::ops::Range;

use crate::ir::Text;
use crate::syntax::markdown::Markdown;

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
const LEAD_INS: [&str; 14] = [
    "always",
    "then",
    "first",
    "next",
    "now",
    "finally",
    "and",
    "or",
    "but",
    "also",
    "please",
    "you",
    "immediately",
    "just",
];
const MODALS: [&str; 6] = ["must", "should", "shall", "will", "can", "may"];
const BEFORE_TO: [&str; 7] = ["need", "have", "sure", "remember", "is", "required", "expected"];
const CONDITIONS: [&str; 7] = ["if", "when", "whenever", "unless", "before", "after", "once"];
const PLAIN_VERBS: [&str; 4] = ["load", "consult", "invoke", "spawn"];
/// Somebody else is to act, or to be told.
const THIRD_PARTIES: [&str; 9] =
    ["user", "users", "caller", "orchestrator", "coordinator", "parent", "they", "them", "recommend"];
const EXAMPLES: [&str; 2] = ["example", "e.g"];

pub struct Prose<'a> {
    text: &'a str,
    markdown: Markdown<'a>,
}

/// Words are in lower case and without markup. Punctuation that starts a clause is the word `,`.
pub struct Sentence<'a> {
    pub before: Vec<String>,
    pub after: Vec<String>,
    /// The place is inside a quotation, so the words are for the model to say.
    is_quoted: bool,
    /// The words since a `(` or a `:` that is still open at the place: the start of an aside or of a list.
    pub aside: Option<Vec<String>>,
    /// The run of text that holds the sentence.
    pub paragraph: &'a str,
}

impl<'a> Prose<'a> {
    pub fn new(text: &'a Text) -> Self {
        Self { text: text.as_str(), markdown: text.markdown() }
    }

    /// `None` in a code block, an HTML comment or the like.
    pub fn sentence(&self, place: &Range<usize>) -> Option<Sentence<'a>> {
        let runs = self.markdown.runs();
        let run =
            runs.get(runs.partition_point(|run| run.end <= place.start)).filter(|run| run.start <= place.start)?;
        let start = self.text.ceil_char_boundary(run.start.max(place.start.saturating_sub(REACH)));
        let end = self.text.floor_char_boundary(run.end.min(place.end + REACH));
        let (before, after) = (self.text.get(start..place.start)?, self.text.get(place.end..end).unwrap_or_default());
        let before = sentence_ends(before).last().map_or(before, |end| &before[end..]);
        let after = sentence_ends(after).next().map_or(after, |end| &after[..end]);
        // A quote that opens right before the place holds the name alone.
        let is_quoted = before.trim_end_matches(['"', '`']).matches('"').count() % 2 == 1;
        let opening = before.rfind('(').filter(|at| !before[*at..].contains(')')).or(before.rfind(": "));
        let aside = opening.map(|at| words(&before[at + 1..]));
        Some(Sentence {
            is_quoted,
            aside,
            before: words(before),
            after: words(after),
            paragraph: self.text.get(start..end)?,
        })
    }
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
        let at = (0..self.before.len()).rev().find(|&at| self.is_order_at(at, verbs))?;
        let (lead, gap) = (&self.before[..at], &self.before[at + 1..]);
        // A condition in front may have a negation or a subject of its own, and "but" starts afresh.
        let main = match lead.iter().rposition(|word| word == "but") {
            Some(turn) => &lead[turn..],
            None if self.has_condition() => {
                lead.iter().position(|word| word == ",").map_or(&[][..], |end| &lead[end..])
            }
            None => lead,
        };
        let is_withdrawn = has_any(main, &NEGATIONS) || has_any(gap, &NEGATIONS) || has_any(&self.before, &EXAMPLES);
        let has_other_subject =
            main.windows(2).any(|it| has_any(&it[1..], &MODALS) && !has_any(&it[..1], &["you", ","]));
        let passes_it_on = gap.windows(2).any(|it| has_any(&it[..1], &THIRD_PARTIES) && it[1] == "to");
        let is_for_another = has_other_subject || has_any(main, &THIRD_PARTIES) || passes_it_on || self.is_quoted;
        (!is_withdrawn && !is_for_another).then_some(gap)
    }

    fn is_order_at(&self, at: usize, verbs: &[&str]) -> bool {
        let word = self.before[at].as_str();
        let previous = |back: usize| at.checked_sub(back).and_then(|at| self.before.get(at)).map(String::as_str);
        if let Some(stem) = word.strip_suffix("ing") {
            let begins = previous(1) == Some("by") && previous(2).is_some_and(|it| matches!(it, "begin" | "start"));
            return begins && verbs.iter().any(|verb| stem.starts_with(verb.trim_end_matches('e')));
        }
        verbs.contains(&word)
            && match previous(1) {
                None | Some(",") => true,
                Some("to") => previous(2).is_some_and(|word| BEFORE_TO.contains(&word)),
                Some(previous) if LEAD_INS.contains(&previous) || MODALS.contains(&previous) => true,
                // After a condition with no comma, only a verb that is never a noun.
                Some(previous) => self.has_condition() && PLAIN_VERBS.contains(&word) && !NEGATIONS.contains(&previous),
            }
    }

    fn has_condition(&self) -> bool {
        self.before.first().is_some_and(|word| CONDITIONS.contains(&word.as_str()))
    }

    pub fn is_negated(&self) -> bool {
        has_any(&self.before, &NEGATIONS)
    }
}
