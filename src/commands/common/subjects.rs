//! The items of a source in the grid of hosts.

use super::grid::{Cell, CellContent, CellMark, Grid};
use crate::compiler::explanation::{Built, NoteStatus, OnHost, Subject};
use crate::ir::Kind;

/// A grid for each kind of subject.
pub fn grids<'a>(subjects: &'a [Subject], hosts: &'a [&'static str]) -> Vec<Grid<'a>> {
    let titles = [(Kind::Agent, "agent"), (Kind::Skill, "skill"), (Kind::Command, "command"), (Kind::Plugin, "plugin")];
    let grid = |(kind, title)| {
        let of_kind = subjects.iter().filter(|subject| subject.kind == kind);
        let rows = of_kind.map(|subject| (subject.label.clone(), subject.hosts.iter().map(cell).collect()));
        Grid { title, hosts, rows: rows.collect() }
    };
    titles.into_iter().map(grid).collect()
}

fn cell<'a>(on_host: &'a OnHost) -> Cell<'a> {
    let content = match on_host.built() {
        Some(Built { access: Some(access), .. }) => CellContent::Powers(access),
        Some(built) if built.outcome.item.is_some() => CellContent::Words(built.outcome.kind.to_string()),
        _ => CellContent::Words(on_host.state.word().to_owned()),
    };
    let refusals = on_host.notes.iter().filter(|note| note.refuses);
    let mark =
        refusals.map(|note| if note.standing == NoteStatus::Error { CellMark::Fails } else { CellMark::Waived }).min();
    Cell { content, model: on_host.built().and_then(|built| built.model.as_deref()), mark }
}
