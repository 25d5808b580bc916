//! `Agent(reviewer)` and `Skill(notes)` as a host's own patterns.
//!
//! No host's patterns for commands or paths are exact: `mkdir *` lets `mkdir z > file` write, and none follows a link.
//! Those are the guard's.

use std::collections::BTreeSet;

use crate::compiler::lower::text::Site;
use crate::hosts::reader::Reader;
use crate::hosts::{ScopeKind, ToolRow};
use crate::ir::{Kind, Power, ToolRule};

/// The patterns for those of `rules` that are about the tool in `row`. `None` if one of them has no translation.
pub fn patterns<'r>(
    site: &Site,
    reader: Reader,
    row: &ToolRow,
    rules: impl IntoIterator<Item = &'r ToolRule>,
) -> Option<BTreeSet<String>> {
    let scopes = rules.into_iter().filter(|rule| row.does(&rule.tool)).flat_map(|rule| &rule.scopes);
    scopes.map(|scope| pattern(site, reader, row, scope)).collect()
}

fn pattern(site: &Site, reader: Reader, row: &ToolRow, scope: &str) -> Option<String> {
    // A variable or a `?` would not mean on the host what it means in the source.
    if row.scope != Some(ScopeKind::Names) || scope.contains(['$', '?']) {
        return None;
    }
    Some(site.address(reader, scope, if row.power == Some(Power::Dispatch) { Kind::Agent } else { Kind::Skill }))
}
