//! Names of files and folders that Windows cannot hold. They are findings on every system, since users are on all.

use std::collections::HashSet;

use super::Linter;
use crate::base::paths::{file_name, folders_above, is_device, is_forbidden_in_names};
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};

impl Linter<'_> {
    pub(super) fn file_names(&mut self) {
        let mut reported = HashSet::new();
        for plugin in self.catalog.plugins {
            // A broken item has been reported for its name already, if that is its fault.
            let broken = plugin.items.iter().filter(|item| item.is_broken);
            reported.extend(broken.flat_map(|item| folders_above(&item.path)).map(|it| plugin.shown_path(it)));
            let items = plugin.items.iter().filter(|item| !item.is_broken).map(|item| &item.path);
            let resources = plugin.resources.iter().map(|resource| &resource.path);
            for path in items.chain(resources).chain(plugin.workflows.iter().map(|workflow| &workflow.path)) {
                let Some((culprit, fault)) = first_fault(path) else { continue };
                // A folder is reported once, and not for each file in it.
                if reported.insert(plugin.shown_path(culprit)) {
                    let span = Span::path_only(plugin.shown_path(path));
                    self.findings.push(Finding::new(Rule::UnportableName, &span, fault));
                }
            }
        }
    }
}

/// The part of a path that ends with a faulty name, and the message for it.
fn first_fault(path: &str) -> Option<(&str, String)> {
    for part in folders_above(path).chain([path]) {
        let (name, what) = (file_name(part), if part == path { "file" } else { "folder" });
        let fault = if let Some(letter) = name.chars().find(|letter| is_forbidden_in_names(*letter)) {
            format!("has {letter:?} in it")
        } else if name.ends_with(['.', ' ']) {
            "ends with a dot or a space".to_owned()
        } else if is_device(name) {
            "is that of a device, such as `aux`, `con` or `nul`".to_owned()
        } else if name.eq_ignore_ascii_case("git~1") {
            "is the short form of `.git`".to_owned()
        } else {
            continue;
        };
        return Some((part, format!("Windows cannot hold a {what} whose name {fault}")));
    }
    None
}
