//! Names of hosts and plugins that the parser could not check.

use std::cell::LazyCell;

use itertools::Itertools;

use super::Linter;
use crate::base::words::choose_from;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::config::unknown_host;
use crate::frontend::source::MANIFEST_PATH;
use crate::frontend::source::arcus_block::OWN_KEYS;
use crate::hosts;
use crate::ir::Token;

impl Linter<'_> {
    pub(super) fn declarations(&mut self) {
        let Self { project, catalog, findings } = self;
        let ids = hosts::all_ids();
        for (_, item) in catalog.items() {
            findings.extend(item.hosts.iter().flatten().filter_map(|id| unknown_host(id, &ids)));
            let is_excluded =
                |id: &String| item.hosts.as_ref().is_some_and(|hosts| hosts.iter().all(|it| it.value != *id));
            for key in item
                .native
                .iter()
                .map(|field| &field.host)
                .filter(|key| ids.contains(&key.value.as_str()) && is_excluded(&key.value))
            {
                let message = format!("there are fields for {}, and the item is not built for it", key.value);
                findings.push(
                    Finding::new(Rule::IgnoredField, &key.span, message)
                        .help("add the host to `hosts`, or remove them"),
                );
            }
            for key in item.native.iter().map(|field| &field.host).filter(|key| !ids.contains(&key.value.as_str())) {
                let finding = Finding::new(
                    Rule::UnknownField,
                    &key.span,
                    format!("unknown key `{}` in the `arcus:` block", key.value),
                );
                findings.push(finding.help(choose_from(&key.value, ids.iter().copied().chain(OWN_KEYS))));
            }
        }
        for mark in project.source.plugins.iter().flat_map(|plugin| plugin.texts()).flat_map(|text| &text.marks) {
            if let Token::Only(hosts) = &mark.token {
                findings.extend(hosts.iter().filter_map(|id| unknown_host(id, &ids)));
            }
        }
        let manifests = project.source.plugins.iter().map(|plugin| plugin.shown_path(MANIFEST_PATH));
        let paths = LazyCell::new(|| project.source.paths().chain(manifests).collect_vec());
        for only in project.config.only.iter().filter(|only| !paths.iter().any(|path| only.files.matches(path))) {
            findings.push(
                Finding::new(Rule::UnusedWaiver, &only.span, "the `[[only]]` entry matches no file")
                    .help("correct the pattern, or remove the entry"),
            );
        }
        let by_name = project.source.plugins.iter().into_group_map_by(|plugin| plugin.name.to_lowercase());
        for (name, plugins) in by_name.iter().filter(|(_, plugins)| plugins.len() > 1) {
            let message = format!("two plugins are named `{name}`");
            findings.extend(plugins.iter().map(|plugin| Finding::new(Rule::NameCollision, &plugin.span, &message)));
        }
    }
}
