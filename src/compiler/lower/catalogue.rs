//! The catalogue that makes a set of plugins a host's marketplace.

use serde_json::{Value as Json, json};

use super::{Lowered, Target, Unit};
use crate::base::paths::{join_path, within};
use crate::diagnostics::{Finding, Rule};
use crate::ir::{Marketplace, MarketplaceEntry};
use crate::syntax::emit::{self, Content};

pub fn lower(target: &Target, built: &[Unit], lowered: &mut Lowered) {
    let Some(marketplace) = &target.project.source.marketplace else { return list_itself(target, built, lowered) };
    let Some(path) = &target.layout.marketplace else {
        return report_remote_plugins(target, marketplace, "has no marketplace here", lowered);
    };
    let keys = target.layout.marketplace_keys.as_ref();
    if keys.is_some() {
        report_remote_plugins(target, marketplace, "does not read such a `source`", lowered);
    }

    let mut origin = None;
    let mut plugins = Vec::new();
    for entry in &marketplace.entries {
        if let Some(listed) = listing(target, built, entry) {
            origin.get_or_insert(&entry.span);
            plugins.push(listed);
        }
    }
    let Some(origin) = origin else { return };
    let mut fields = marketplace.fields.clone();
    if let Some(keys) = keys {
        fields.retain(|key, _| keys.top.contains(key));
        if let Some(Json::Object(owner)) = fields.get_mut("owner") {
            owner.retain(|key, _| keys.owner.contains(key));
        }
    }
    fields.insert("plugins".to_owned(), plugins.into());
    let content = Content::Text(emit::json(&fields.into()));
    lowered.artifacts.push(target.artifact(join_path(target.root, path), content, origin));
}

/// An entry of the source's catalogue as the output's has it. `None` leaves the plugin out.
fn listing(target: &Target, built: &[Unit], entry: &MarketplaceEntry) -> Option<Json> {
    let (mut fields, keys) = (entry.fields.clone(), target.layout.marketplace_keys.as_ref());
    fields.retain(|key, _| keys.is_none_or(|keys| keys.entry.contains(key)));
    if let Some(index) = entry.plugin {
        let root = built.iter().find(|unit| unit.index == index)?.root();
        fields.insert("source".to_owned(), format!("./{}", within(&root, target.root)?).into());
    } else if keys.is_some() || !lists_remote_plugins(target) {
        return None;
    }
    Some(fields.into())
}

/// `--plugin` can choose only among the plugins of this repository.
fn lists_remote_plugins(target: &Target) -> bool {
    target.project.options.plugins.is_empty()
}

/// Without a catalogue in the source's dialect, nothing can point to a plugin in another repository.
fn report_remote_plugins(target: &Target, marketplace: &Marketplace, effect: &str, lowered: &mut Lowered) {
    if !lists_remote_plugins(target) {
        return;
    }
    for entry in marketplace.entries.iter().filter(|entry| entry.plugin.is_none()) {
        for reader in target.readers_of(entry.span.path()) {
            let finding = Finding::new(
                Rule::RemotePlugin,
                &entry.span,
                "a plugin with a remote `source` is left out, since arcus fetches nothing",
            );
            lowered.findings.push(finding.on(reader.host.id, effect, &target.layout.evidence));
        }
    }
}

/// Some hosts install only from a marketplace, so a lone plugin is also a marketplace of one.
fn list_itself(target: &Target, built: &[Unit], lowered: &mut Lowered) {
    if !target.layout.needs_marketplace {
        return;
    }
    let (Some(path), Some(unit)) = (&target.layout.marketplace, built.first()) else { return };
    let name = &unit.plugin.name;
    let catalogue = json!({"name": name, "plugins": [{"name": name, "source": "./"}]});
    let content = Content::Text(emit::json(&catalogue));
    lowered.artifacts.push(target.artifact(unit.path(path), content, &unit.plugin.span));
}
