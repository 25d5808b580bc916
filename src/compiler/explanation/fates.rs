//! A field's fate once the verdict is known. Lowering sees neither waivers nor the findings of other passes.

use itertools::Itertools;

use super::{Note, Standing};
use crate::base::span::Span;
use crate::compiler::lower::{Fate, FieldFate};
use crate::diagnostics::Rule;

/// `whole` is where findings about the item as a whole point, which is at its name.
pub fn settle(field: &FieldFate, notes: &[Note], whole: &Span) -> FieldFate {
    let is_about_field = |note: &&Note| {
        let is_about_name = matches!(note.rule, Rule::InvalidValue | Rule::NameCollision | Rule::OverLimit);
        field.span.contains(note.span) && (is_about_name || !(whole.contains(note.span) && note.span.contains(whole)))
    };
    let own = notes.iter().filter(is_about_field).collect_vec();
    let messages = |wanted: fn(&Note) -> bool| {
        Some(own.iter().filter(|note| wanted(note)).map(|note| note.message).unique().join("; "))
            .filter(|text| !text.is_empty())
    };
    let (fate, detail) = if let Some(detail) = messages(|note| note.standing == Standing::Error) {
        (Fate::Refused, detail)
    } else if let Some(detail) = messages(|note| note.refuses) {
        (Fate::Waived, detail)
    } else if field.fate == Fate::Refused && !own.is_empty() {
        // The rule itself makes this case a warning: the nearest thing that the host has is written.
        (Fate::Translated, field.detail.clone())
    } else {
        return field.clone();
    };
    FieldFate { fate, detail, ..field.clone() }
}
