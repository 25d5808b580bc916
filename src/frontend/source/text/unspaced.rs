//! References in scripts that put no space after a word, such as Japanese: in `kit:確認を読む` the name is `確認`.
//!
//! Only the names of the items say where such a name ends, so this runs once the whole source is read.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use crate::ir::{Mark, Plugin, Reference, Text, Token, Value};
use crate::syntax::markdown::Code;

/// Thai, kana, Chinese characters, and Hangul, whose particles join the word before them.
pub fn is_unspaced(c: char) -> bool {
    matches!(
        c,
        '\u{e00}'..='\u{e7f}'
            | '\u{1100}'..='\u{11ff}'
            | '\u{3005}'..='\u{3007}'
            | '\u{3040}'..='\u{30ff}'
            | '\u{3400}'..='\u{9fff}'
            | '\u{ac00}'..='\u{d7af}'
            | '\u{f900}'..='\u{faff}'
            | '\u{ff66}'..='\u{ff9f}'
            | '\u{20000}'..='\u{3ffff}'
    )
}

/// The names that each plugin's items answer to.
type ItemNames = HashMap<String, HashSet<String>>;

/// `own_prefix` stands for the plugin that a text is in.
pub fn fit_references(plugins: &mut [Plugin], own_prefix: Option<&str>) {
    let mut names: ItemNames = plugins.iter().map(|plugin| (plugin.name.clone(), names_in(plugin))).collect();
    for plugin in plugins {
        if let Some(prefix) = own_prefix {
            names.insert(prefix.to_owned(), names_in(plugin));
        }
        for item in &mut plugin.items {
            fit_text(&mut item.body, &names);
            for field in &mut item.fields {
                if let Value::Prose(text) = &mut field.value {
                    fit_text(text, &names);
                }
            }
        }
        for text in plugin.resources.iter_mut().filter_map(|resource| resource.markdown.as_mut()) {
            fit_text(text, &names);
        }
    }
}

fn names_in(plugin: &Plugin) -> HashSet<String> {
    let items = plugin.items.iter().flat_map(|item| [item.name.clone(), item.stem.clone()]);
    items.chain(plugin.workflows.iter().map(|workflow| workflow.name.clone())).collect()
}

fn fit_text(text: &mut Text, names: &ItemNames) {
    let mut marks = std::mem::take(&mut text.marks);
    marks.retain_mut(|mark| fit_mark(mark, text, names));
    text.marks = marks;
}

/// Cuts the words around a reference off it. `false` when no reference is left.
fn fit_mark(mark: &mut Mark, text: &Text, names: &ItemNames) -> bool {
    let written = text.slice(&mark.range);
    if !written.contains(is_unspaced) {
        return true;
    }
    let is_in_prose = text.code_of(mark) == Code::No;
    let Token::Reference(reference @ Reference { dispatched: false, .. }) = &mut mark.token else { return true };
    let Some((prefix, name)) = written.split_once(':') else { return true };
    let known_prefix = breaks(prefix).find_map(|at| Some((at, names.get(&composed(&prefix[at..]))?)));
    let Some((start, known)) = known_prefix else { return true };

    let end = match breaks(name).rev().find(|&end| known.contains(&composed(&name[..end]))) {
        Some(end) => end,
        None if !name.starts_with(is_unspaced) => name.find(is_unspaced).unwrap_or(name.len()),
        // `kit:` before a sentence is a label.
        None if is_in_prose && !reference.typed => return false,
        None => name.len(),
    };
    reference.prefix = Some(composed(&prefix[start..]));
    reference.name = composed(&name[..end]);
    mark.range = mark.range.start + start..mark.range.end - (name.len() - end);
    true
}

/// The offsets at which a word may start or end: both ends, and either side of each unspaced character.
fn breaks(run: &str) -> impl DoubleEndedIterator<Item = usize> {
    (0..=run.len()).filter(move |&at| {
        let Some((before, after)) = run.split_at_checked(at) else { return false };
        // A voicing mark belongs to the kana before it.
        let is_inside = after.starts_with(['\u{3099}', '\u{309a}']);
        let is_end = before.is_empty() || after.is_empty();
        is_end || (!is_inside && (before.ends_with(is_unspaced) || after.starts_with(is_unspaced)))
    })
}

pub fn composed(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { text.nfc().collect() }
}
