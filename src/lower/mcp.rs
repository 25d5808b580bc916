//! A plugin's MCP servers.

use serde_json::Value as Json;

use super::{Lowered, Unit};
use crate::config::Scope;
use crate::emit::{self, Content};
use crate::host::Quirk;
use crate::report::{Finding, Rule};
use crate::span::Spanned;

pub fn lower(unit: Unit, lowered: &mut Lowered) {
    keep_or_refuse(unit, "MCP servers", ".mcp.json", &unit.plugin.servers, lowered);
}

/// Keeps a single declaration for the host whose dialect the source is, and refuses it elsewhere.
pub fn keep_or_refuse(unit: Unit, what: &str, path: &str, declared: &[Spanned<Json>], lowered: &mut Lowered) {
    for declaration in declared {
        for reader in unit.target.readers_of(declaration.span.path()) {
            let is_source_dialect = reader.host.quirk(Quirk::FenceAnywhere).is_some();
            if is_source_dialect && (unit.target.is_source || (reader.scope == Scope::Plugin && declared.len() == 1)) {
                let content = Content::Text(emit::json(&declaration.value));
                lowered.artifacts.push(unit.target.artifact(unit.path(path), content, &declaration.span));
            } else {
                let finding = Finding::new(
                    Rule::IgnoredField,
                    &declaration.span.first_line(),
                    format!("{what} are not translated"),
                );
                lowered
                    .findings
                    .push(finding.for_host(reader.host.id).help("limit the file to claude-code with `[[only]]`"));
            }
        }
    }
}
