//! A field's fate once the verdict is known. Lowering sees neither waivers nor the findings of other passes.

use itertools::Itertools;

use super::{Note, NoteStatus};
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
    let settled = |fate, notes: Vec<&&Note>| FieldFate {
        fate,
        detail: notes.iter().map(|note| note.message).unique().join("; "),
        ..field.clone()
    };
    let errors = own.iter().filter(|note| note.standing == NoteStatus::Error).collect_vec();
    if !errors.is_empty() {
        return settled(Fate::Refused, errors);
    }
    let accepted = own.iter().filter(|note| note.refuses).collect_vec();
    if !accepted.is_empty() {
        return settled(Fate::Waived, accepted);
    }
    if field.fate == Fate::Refused && !own.is_empty() {
        // The rule itself makes this case a warning: the nearest thing that the host has is written.
        return FieldFate { fate: Fate::Translated, ..field.clone() };
    }
    field.clone()
}
