//! The catalogue that makes a set of plugins a host's marketplace.

use serde_json::{Value as Json, json};

use super::{Lowered, Target, Unit};
use crate::base::words::{join_path, within};
use crate::diagnostics::{Finding, Rule};
use crate::ir::MarketplaceEntry;
use crate::syntax::emit::{self, Content};

pub fn lower(target: &Target, built: &[Unit], lowered: &mut Lowered) {
    let project = target.project;
    let Some(marketplace) = &project.source.marketplace else { return list_itself(target, built, lowered) };
    let Some(path) = &target.layout.marketplace else {
        let remote =
            marketplace.entries.iter().filter(|entry| entry.plugin.is_none() && project.options.plugins.is_empty());
        for entry in remote {
            for reader in target.readers_of(entry.span.path()) {
                let finding = Finding::new(Rule::RemotePlugin, &entry.span, "a remote plugin is left out");
                lowered.findings.push(finding.on(reader.host.id, "has no marketplace here", &target.layout.evidence));
            }
        }
        return;
    };
    let listed = |entry: &MarketplaceEntry| {
        let mut fields = entry.fields.clone();
        match entry.plugin {
            None => project.options.plugins.is_empty().then_some(fields),
            Some(index) => {
                let root = built.iter().find(|unit| unit.index == index)?.root();
                fields.insert("source".to_owned(), format!("./{}", within(&root, target.root)?).into());
                Some(fields)
            }
        }
    };
    let plugins: Vec<_> = marketplace.entries.iter().filter_map(|entry| Some((entry, listed(entry)?))).collect();
    let Some((first, _)) = plugins.first() else { return };
    let origin = first.span.clone();
    let mut fields = marketplace.fields.clone();
    fields.insert("plugins".to_owned(), plugins.into_iter().map(|(_, fields)| Json::from(fields)).collect());
    let content = Content::Text(emit::json(&fields.into()));
    lowered.artifacts.push(target.artifact(join_path(target.root, path), content, &origin));
}

fn list_itself(target: &Target, built: &[Unit], lowered: &mut Lowered) {
    let path = target.layout.marketplace.as_ref().filter(|_| target.layout.needs_marketplace);
    for (path, unit) in path.into_iter().zip(built) {
        let name = &unit.plugin.name;
        let catalogue = json!({"name": name, "plugins": [{"name": name, "source": "./"}]});
        lowered.artifacts.push(target.artifact(
            unit.path(path),
            Content::Text(emit::json(&catalogue)),
            &unit.plugin.span,
        ));
    }
}
