//! Whether `installable = true` holds for a run.

use std::path::Path;

use super::{Project, Purpose};
use crate::base::paths::slashed;
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::source::{MARKETPLACE_PATH, MOVED_MARKETPLACE_PATH};
use crate::ir::Scope;

/// A build into another folder or scope is an ordinary one.
pub fn settle(project: &mut Project, configured_scope: Scope) {
    let Some(key) = &project.config.installable else {
        project.findings.extend(stranded_marketplace(project));
        return;
    };
    let out = project.files().resolve(&project.base.join(project.config.out.as_deref().unwrap_or("dist")));
    match fault(project, configured_scope, &out) {
        Some((message, help)) => project.findings.push(Finding::new(Rule::InvalidValue, key, message).help(help)),
        None => {
            let is_committed = project.scope == Scope::Plugin && project.out == out;
            project.is_installable = is_committed && project.options.purpose != Purpose::Inspect;
        }
    }
}

/// Without the key, no build writes the marketplace that Claude Code reads in place of the moved one.
fn stranded_marketplace(project: &Project) -> Option<Finding> {
    let moved = project.source.marketplace.as_ref()?.span.path();
    let folder = moved.strip_suffix(MOVED_MARKETPLACE_PATH)?;
    let message = "no host reads this marketplace, and without `installable` none is generated from it";
    let help = format!("move it back to {folder}{MARKETPLACE_PATH}, or set `installable = true` in arcus.toml");
    Some(Finding::new(Rule::InvalidValue, &Span::path_only(moved), message).help(help))
}

/// Why no host could install from this repository, and the remedy.
fn fault(project: &Project, configured_scope: Scope, out: &Path) -> Option<(&'static str, &'static str)> {
    if configured_scope != Scope::Plugin {
        return Some(("only a plugin or a marketplace is installable", "remove the key, or set `scope = \"plugin\"`"));
    }
    if project.files().repository_of(&project.base).is_some_and(|root| root != project.base) {
        let help = "move arcus.toml there, and name this folder under `source`";
        return Some(("hosts look only in the root of a repository, and arcus.toml lies elsewhere", help));
    }
    // The path goes into commands for several shells.
    let is_plain = |sign: char| sign.is_ascii_alphanumeric() || "-_./".contains(sign);
    let way = out.strip_prefix(&project.base).map(slashed).unwrap_or_default();
    if way.is_empty() || !way.chars().all(is_plain) {
        let help = "set `out` to a folder like `dist`, in ASCII letters, digits, `-`, `_` and `.`";
        return Some(("the output has to be a plainly named folder inside the repository", help));
    }
    None
}
