//! A command's placeholders, as the source dialect counts and spells them.

use std::collections::BTreeSet;

use crate::frontend::source::text::possible_arguments;
use crate::hosts::Template;
use crate::syntax::markdown::Code;

/// Prices, samples and numbers far from any argument stay as they are written.
pub fn respell(text: &str, template: &Template) -> String {
    let text = text.replace(&template.arguments, "$ARGUMENTS");
    let Some(first) = template.first_position else { return text };
    let found = possible_arguments(&text);
    let positions = found.iter().filter_map(|(_, number, code)| Some((number.checked_sub(first)?, *code)));
    let used: BTreeSet<_> = positions.clone().map(|(position, _)| position).collect();
    let in_prose: BTreeSet<_> = positions.filter(|(_, code)| *code != Code::Block).map(|(it, _)| it).collect();
    let is_argument = |position: usize| position < 3 || (position - 2..position).any(|it| used.contains(&it));
    // The source dialect takes a bare number for an argument only where its prose counts up to it.
    let counts_up = |position: usize| (position.min(1)..=position).all(|it| in_prose.contains(&it));
    let (mut respelled, mut done) = (String::new(), 0);
    for (range, number, _) in &found {
        let spelled = match number.checked_sub(first) {
            None => format!("\\${number}"),
            Some(position) if !is_argument(position) => continue,
            Some(position) if counts_up(position) => format!("${position}"),
            Some(position) => format!("$ARGUMENTS[{position}]"),
        };
        respelled.extend([&text[done..range.start], &spelled]);
        done = range.end;
    }
    respelled + &text[done..]
}
