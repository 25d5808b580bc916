//! A release leaves the machine, so it stops for files that a build ships without asking.

use std::ffi::OsStr;

use itertools::Itertools;

use crate::base::paths::resolve;
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::project::Project;

/// Plugins share skills with these folders through links.
const SHARED_FOLDERS: [&str; 3] = [".claude", ".agents", ".github"];

pub fn refusals(project: &Project) -> Vec<Finding> {
    let mut findings = links_to_hidden_files(project);
    let undecided = project.undecided();
    // With the `/`, a pattern means this entry alone and not every one of its name.
    let patterns = undecided.iter().map(|path| toml::Value::from(format!("/{path}"))).join(", ");
    let help = format!("divide these between `include` and `exclude` in arcus.toml: {patterns}");
    for path in undecided {
        let message = "this would be released, and neither `include` nor `exclude` names it";
        findings.push(Finding::new(Rule::UndecidedFile, &Span::path_only(path), message).help(&help));
    }
    findings
}

/// A link with a plain name must not carry a hidden file into a release.
fn links_to_hidden_files(project: &Project) -> Vec<Finding> {
    let is_hidden =
        |part: &OsStr| part.as_encoded_bytes().starts_with(b".") && !SHARED_FOLDERS.iter().any(|it| part == *it);
    let mut findings = Vec::new();
    for plugin in project.chosen_plugins() {
        let definitions = plugin.items.iter().map(|it| (&it.path, resolve(&project.base.join(it.file.path()))));
        let resources = plugin.resources.iter().map(|it| (&it.path, it.on_disk.clone()));
        for (path, real) in definitions.chain(resources) {
            let shown = plugin.shown_path(path);
            let written = project.base.join(&shown);
            if real.iter().any(|part| is_hidden(part) && !written.iter().any(|own| own == part)) {
                let message = "this link would put a hidden file in the package";
                let finding = Finding::new(Rule::UnsafePath, &Span::path_only(shown), message);
                findings.push(finding.help("remove the link, or name it under `exclude` in arcus.toml"));
            }
        }
    }
    findings
}
