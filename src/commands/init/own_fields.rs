//! The unknown keys that can only be the author's own. Declaring any other would silence a real fault.

use std::collections::BTreeMap;
use strum::VariantArray;

use crate::base::words::nearest;
use crate::diagnostics::Cause;
use crate::frontend::project::Project;
use crate::frontend::source::{MANIFEST_PATH, MARKETPLACE_PATH, MOVED_MARKETPLACE_PATH, arcus_block};
use crate::ir::{Kind, vocabulary};

/// A key with one of these in it reads as a restriction, whatever it is near to.
const RESTRICTING_WORDS: [&str; 9] =
    ["tool", "permi", "allow", "deny", "denied", "forbid", "restrict", "sandbox", "approv"];

pub fn find(project: &Project) -> Vec<String> {
    let mut kinds_by_key = BTreeMap::<&String, Vec<Kind>>::new();
    for item in project.source.plugins.iter().flat_map(|plugin| &plugin.items) {
        for skipped in item.skipped.iter().filter(|skipped| !skipped.consumed) {
            kinds_by_key.entry(&skipped.key).or_default().push(item.kind);
        }
    }
    // A marketplace's own keys are in no plugin, so they are taken from the findings.
    for finding in &project.findings {
        let path = finding.span.path();
        let is_in_manifest =
            [MANIFEST_PATH, MARKETPLACE_PATH, MOVED_MARKETPLACE_PATH].iter().any(|it| path.ends_with(it));
        if is_in_manifest && let Some(Cause::UnknownKey(key)) = &finding.cause {
            kinds_by_key.entry(key).or_default().push(Kind::Plugin);
        }
    }
    kinds_by_key.retain(|key, kinds| is_own(project, key, kinds));
    kinds_by_key.into_keys().cloned().collect()
}

/// `own-fields` holds for every kind of file, so what the key would mean in the others counts too.
fn is_own(project: &Project, key: &str, found_on: &[Kind]) -> bool {
    let is_near_miss = Kind::VARIANTS.iter().any(|&kind| {
        let meant = vocabulary::meant_field(kind, key);
        // `author` on a skill promises nothing, although a manifest has such a field.
        meant.is_some_and(|field| found_on.contains(&kind) || !field.only_describes(kind))
    });
    let rows = project.all_hosts().flat_map(|host| &host.fields).filter(|row| !row.on.contains(&Kind::Plugin));
    let with_behaviour = rows.filter(|row| !row.fields.iter().any(|field| field.only_describes(Kind::Agent)));
    let native = with_behaviour.filter_map(|row| row.key.as_deref());
    let others = native.chain(arcus_block::OWN_KEYS).chain([arcus_block::KEY]);
    let restricts = RESTRICTING_WORDS.iter().any(|word| key.to_lowercase().contains(word));
    !is_near_miss && !restricts && nearest(key, others).is_none()
}
