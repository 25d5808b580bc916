//! `$ARGUMENTS`, `$0` and `$name`, and the dollars that only look like them: prices, SQL and shell samples.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::base::search::places;
use crate::diagnostics::{Finding, Rule};
use crate::ir::{Field, Item, Kind, Mark, Token};
use crate::syntax::markdown::{Code, CodeRange, Markdown};
use crate::syntax::tree::split_words;

const ALL: &str = "$ARGUMENTS";
const BEFORE_A_PRICE: [&str; 9] = ["cost", "costs", "pay", "pays", "price", "priced", "charge", "charges", "worth"];
const AFTER_A_PRICE: [&str; 7] = [" per ", " a month", " million", " billion", " usd", "/mo", "/year"];
/// After one of these, a `$1` between single quotes belongs to that program.
const QUOTED_LANGUAGES: [&str; 3] = ["awk", "sed", "perl"];
/// After one of these, a `$1` that is compared or listed is a parameter of a query.
const SQL: [&str; 4] = ["where", "values", "set", "limit"];
const SHELLS: [&str; 6] = ["", "sh", "bash", "zsh", "shell", "console"];

/// A `$` before a number.
struct Dollar {
    range: Range<usize>,
    number: usize,
    code: Code,
    /// The source's own host leaves it alone.
    is_spared: bool,
    is_sample: bool,
}

pub fn scan(item: &Item, text: &str, markdown: &Markdown, findings: &mut Vec<Finding>) -> Vec<Mark> {
    let mut found = Vec::new();
    let mut numbered = Vec::new();
    let names = item.names(Field::NamedArguments);
    for at in places(text, "$") {
        let word = text[at + 1..].split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default();
        let digits = word.len() - word.trim_start_matches(|c: char| c.is_ascii_digit()).len();
        let position = names.iter().position(|name| name.value == word);
        if digits == 0 && position.is_none() && !text[at..].starts_with(ALL) {
            continue;
        } else if text[..at].ends_with('\\') {
            found.push((at - 1..at + 1, Token::PlainDollar { is_spared: false }));
        } else if digits > 0 && item.kind == Kind::Agent {
            // An agent takes no arguments.
        } else if digits > 0 {
            numbered.push(classify(text, at..at + 1 + digits, markdown));
        } else if let Some(position) = position {
            found.push((at..at + 1 + word.len(), Token::Argument { position, is_named: true }));
        } else {
            found.push(indexed(text, at).unwrap_or((at..at + ALL.len(), Token::Arguments)));
        }
    }
    if item.kind == Kind::Agent {
        found.retain(|(range, token)| matches!(token, Token::Arguments) && markdown.code_at(range.start) == Code::No);
    } else {
        found.extend(positional(item, numbered, findings));
    }
    found.into_iter().map(|(range, token)| Mark { range, token }).collect()
}

/// `$ARGUMENTS[1]`.
fn indexed(text: &str, at: usize) -> Option<(Range<usize>, Token)> {
    let digits = text[at + ALL.len()..].strip_prefix('[')?.split(|c: char| !c.is_ascii_digit()).next()?;
    let end = at + ALL.len() + digits.len() + 2;
    if text.get(end - 1..end) != Some("]") {
        return None;
    }
    let position = digits.parse::<u8>().ok()?.into();
    Some((at..end, Token::Argument { position, is_named: false }))
}

/// Looks at what stands around a `$1` for signs that it is no argument.
fn classify(text: &str, range: Range<usize>, markdown: &Markdown) -> Dollar {
    let near = |range: Range<usize>| {
        text[text.ceil_char_boundary(range.start)..text.floor_char_boundary(range.end)].to_lowercase()
    };
    let (before, after) = (near(range.start.saturating_sub(200)..range.start), near(range.end..range.end + 200));
    let (before, after) =
        (before.rsplit('\n').next().unwrap_or_default(), after.split('\n').next().unwrap_or_default());
    let number = text[range.start + 1..range.end].parse().unwrap_or(usize::MAX);
    let is_amount = after.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        || after.strip_prefix(['.', ',']).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let is_awk_field =
        before.rsplit_once('{').is_some_and(|(command, program)| command.contains("awk") && !program.contains('}'));
    let around = markdown.code_around(range.start);
    let is_sample = match around {
        None => number > 0 && is_price(before, after),
        Some(code) => {
            let in_code =
                &before[before.floor_char_boundary(before.len().saturating_sub(range.start - code.range.start))..];
            let is_script = code.info.as_deref().is_some_and(|info| SHELLS.contains(&info))
                && super::near(&text[code.range.start..range.start]).contains("#!/");
            is_script || is_in_a_program(in_code) || (number > 0 && is_sql_parameter(code, in_code))
        }
    };
    let is_spared = is_amount || is_awk_field || number > 9;
    Dollar {
        range,
        number,
        code: around.map_or(Code::No, |around| around.code),
        is_spared,
        is_sample: is_sample || is_spared,
    }
}

/// `before` and `after` are the rest of the line, in lower case.
fn is_price(before: &str, after: &str) -> bool {
    let mut last_words = before.split_whitespace().rev().take(2);
    last_words.any(|word| BEFORE_A_PRICE.contains(&word)) || AFTER_A_PRICE.iter().any(|unit| after.starts_with(unit))
}

/// Here and below, `before` is the code on the line up to the `$`.
fn is_sql_parameter(code: &CodeRange, before: &str) -> bool {
    let is_compared = before.trim_end().ends_with(['=', '<', '>', '(', ',']) || before.ends_with("limit ");
    code.info.as_deref().is_some_and(|info| info.to_lowercase().contains("sql"))
        || (has_word(before, &SQL) && is_compared)
}

fn is_in_a_program(before: &str) -> bool {
    let is_quoted = before.matches('\'').count() % 2 == 1;
    (is_quoted && has_word(before, &QUOTED_LANGUAGES)) || before.contains(".replace(")
}

fn has_word(text: &str, words: &[&str]) -> bool {
    text.split(|c: char| !c.is_alphanumeric()).any(|word| words.contains(&word))
}

/// A number is an argument when the item says that it takes so many, or when its prose counts up to it.
fn positional(item: &Item, numbered: Vec<Dollar>, findings: &mut Vec<Finding>) -> Vec<(Range<usize>, Token)> {
    let hinted = item.word(Field::ArgumentHint).map_or(0, |hint| split_words(hint).count());
    let declared = hinted.max(item.names(Field::NamedArguments).len());
    let is_typed = item.kind == Kind::Command || item.is_user_only() || declared > 0;
    let in_prose = |it: &&Dollar| !it.is_sample && (it.code == Code::No || (it.code == Code::Inline && is_typed));
    let used: BTreeSet<_> = numbered.iter().filter(in_prose).map(|it| it.number).collect();
    let is_argument = |number| {
        (declared > 0 && number <= declared) || (used.contains(&number) && (1..number).all(|it| used.contains(&it)))
    };
    let token = |it: Dollar| {
        if !it.is_sample && is_argument(it.number) {
            return (it.range, Token::Argument { position: it.number, is_named: false });
        }
        // A price is only a guess where the item declares an argument of that number.
        let is_guess = !it.is_spared && it.code == Code::No && it.number < declared;
        if is_guess || (!it.is_sample && is_typed && (it.code != Code::No || it.number < 3)) {
            let span = item.body.span(&it.range);
            let finding = Finding::new(
                Rule::AmbiguousPlaceholder,
                &span,
                "a `$` and a number is taken for plain text, and may be an argument",
            );
            let help =
                format!("write `$ARGUMENTS[{}]` if it is an argument, or `\\{}` if it is text", it.number, span.text());
            findings.push(finding.help(help).safe_fix(&span, format!("\\{}", span.text())));
        }
        (it.range.start..it.range.start + 1, Token::PlainDollar { is_spared: it.is_spared })
    };
    numbered.into_iter().map(token).collect()
}

/// Each `$` before a number that is no price or sample, with the number.
pub fn possible_arguments(text: &str) -> Vec<(Range<usize>, usize, Code)> {
    let markdown = Markdown::new(text);
    let digits = |at: usize| text[at + 1..].bytes().take_while(u8::is_ascii_digit).count();
    let ranges = text.match_indices('$').map(|(at, _)| at..at + 1 + digits(at)).filter(|range| range.len() > 1);
    let found = ranges.map(|range| classify(text, range, &markdown)).filter(|it| !it.is_sample);
    found.map(|it| (it.range, it.number, it.code)).collect()
}
