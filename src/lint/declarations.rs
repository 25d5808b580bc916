//! Names of hosts and plugins that the parser could not check.

use itertools::Itertools;

use super::Linter;
use crate::config::unknown_host;
use crate::host;
use crate::ir::Token;
use crate::report::{Finding, Rule};
use crate::source::arcus_block::OWN_KEYS;
use crate::words::choose_from;

impl Linter<'_> {
    pub(super) fn declarations(&mut self) {
        let Self { project, catalog, findings } = self;
        let ids = host::ids();
        for (_, item) in catalog.items() {
            findings.extend(item.hosts.iter().flatten().filter_map(|id| unknown_host(id, &ids)));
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
        let by_name = project.source.plugins.iter().into_group_map_by(|plugin| plugin.name.to_lowercase());
        for (name, plugins) in by_name.iter().filter(|(_, plugins)| plugins.len() > 1) {
            let message = format!("two plugins are named `{name}`");
            findings.extend(plugins.iter().map(|plugin| Finding::new(Rule::NameCollision, &plugin.span, &message)));
        }
    }
}
