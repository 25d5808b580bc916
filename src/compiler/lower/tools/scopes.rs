//! `Bash(git:*)`, `Edit(docs/**)` and `Agent(reviewer)` as a host's own patterns.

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
    if scope.contains(['$', '?']) {
        return None;
    }
    match row.scope? {
        ScopeKind::Commands => {
            Some(scope.strip_suffix(":*").map_or(scope.to_owned(), |command| format!("{command} *")))
        }
        ScopeKind::Paths => {
            // The host's `*` crosses folders, so it can stand only for `**`.
            let path = scope.strip_prefix("./").unwrap_or(scope);
            let is_exact = !path.replace("**", "").contains(['*', '[', '{']) && !path.starts_with(['/', '~']);
            (is_exact && !path.contains("**/")).then(|| path.replace("**", "*"))
        }
        ScopeKind::Names => Some(site.address(
            reader,
            scope,
            if row.power == Some(Power::Dispatch) { Kind::Agent } else { Kind::Skill },
        )),
    }
}
