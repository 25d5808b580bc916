//! Names of hosts and plugins that the parser could not check.

use itertools::Itertools;

use super::Linter;
use crate::base::span::Spanned;
use crate::base::words::choose_from;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::config::unknown_host;
use crate::frontend::project::Project;
use crate::frontend::source::MANIFEST_PATH;
use crate::frontend::source::arcus_block::OWN_KEYS;
use crate::hosts;
use crate::ir::{Item, Plugin, Token};

impl Linter<'_> {
    pub(super) fn declarations(&mut self) {
        let ids = hosts::all_ids();
        for (_, item) in self.catalog.items() {
            self.hosts_in_block(item, &ids);
        }
        for mark in self.catalog.plugins.iter().flat_map(Plugin::texts).flat_map(|text| &text.marks) {
            if let Token::Only(hosts) = &mark.token {
                self.findings.extend(hosts.iter().filter_map(|id| unknown_host(id, &ids)));
            }
        }
        self.idle_only_entries();
        self.plugins_with_one_name();
    }

    fn hosts_in_block(&mut self, item: &Item, ids: &[&'static str]) {
        self.findings.extend(item.hosts.iter().flatten().filter_map(|id| unknown_host(id, ids)));
        for Spanned { value: id, span } in item.native.iter().map(|field| &field.host) {
            if !ids.contains(&id.as_str()) {
                let finding =
                    Finding::new(Rule::UnknownField, span, format!("unknown key `{id}` in the `arcus:` block"));
                self.findings.push(finding.help(choose_from(id, ids.iter().copied().chain(OWN_KEYS))));
            } else if item.hosts.as_ref().is_some_and(|hosts| hosts.iter().all(|host| host.value != *id)) {
                let message = format!("there are fields for {id}, and the item is not built for it");
                let finding = Finding::new(Rule::IgnoredField, span, message);
                self.findings.push(finding.help("add the host to `hosts`, or remove them"));
            }
        }
    }

    fn idle_only_entries(&mut self) {
        let Project { config, source, .. } = self.project;
        if config.only.is_empty() {
            return;
        }
        let manifests = source.plugins.iter().map(|plugin| plugin.shown_path(MANIFEST_PATH));
        let mut used = vec![false; config.only.len()];
        for path in source.paths().chain(manifests) {
            for position in config.only_candidates(&path) {
                used[position] = used[position] || config.only[position].files.matches(&path);
            }
        }
        for (only, is_used) in config.only.iter().zip(used) {
            if !is_used {
                let finding = Finding::new(Rule::UnusedWaiver, &only.span, "the `[[only]]` entry matches no file");
                self.findings.push(finding.help("correct the pattern, or remove the entry"));
            }
        }
    }

    fn plugins_with_one_name(&mut self) {
        let by_name = self.catalog.plugins.iter().into_group_map_by(|plugin| plugin.name.to_lowercase());
        for (name, plugins) in by_name.iter().filter(|(_, plugins)| plugins.len() > 1) {
            let message = format!("two plugins are named `{name}`");
            self.findings
                .extend(plugins.iter().map(|plugin| Finding::new(Rule::NameCollision, &plugin.span, &message)));
        }
    }
}
