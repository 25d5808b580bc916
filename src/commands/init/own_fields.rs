//! The unknown keys that can only be the author's own. Declaring any other would silence a real fault.

use itertools::Itertools;
use strum::VariantArray;

use crate::base::words::nearest;
use crate::diagnostics::Rule;
use crate::frontend::project::Project;
use crate::frontend::source::{MANIFEST_PATH, arcus_block};
use crate::ir::{Kind, vocabulary};

/// A key with one of these in it reads as a restriction, whatever it is near to.
const RESTRICTING_WORDS: [&str; 9] =
    ["tool", "permi", "allow", "deny", "denied", "forbid", "restrict", "sandbox", "approv"];

pub fn find(project: &Project) -> Vec<String> {
    let items = project.source.plugins.iter().flat_map(|plugin| &plugin.items);
    let in_items =
        items.flat_map(|item| item.skipped.iter().filter(|it| !it.consumed).map(|it| (item.kind, it.key.clone())));
    let unknown = project.findings.iter().filter(|it| it.rule == Rule::UnknownField).map(|finding| &finding.span);
    let in_manifests = unknown
        .filter(|span| span.path().ends_with(MANIFEST_PATH) || span.path().ends_with("/marketplace.json"))
        .filter_map(|span| Some((Kind::Plugin, serde_json::from_str::<String>(span.text()).ok()?)));
    let kinds_by_key = in_items.chain(in_manifests).map(|(kind, key)| (key, kind)).unique().into_group_map();
    kinds_by_key.into_iter().filter(|(key, kinds)| is_own(project, key, kinds)).map(|(key, _)| key).sorted().collect()
}

/// `own-fields` holds for every kind of file, so what the key would mean in the others counts too.
fn is_own(project: &Project, key: &str, found_on: &[Kind]) -> bool {
    let is_near_miss = Kind::VARIANTS.iter().any(|&kind| {
        let meant = vocabulary::meant_key(kind, key).and_then(|meant| vocabulary::field(kind, meant));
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
