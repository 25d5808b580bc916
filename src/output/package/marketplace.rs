//! The catalogues of a release. A single plugin gets one too, since that is what the hosts' install commands take.

use serde_json::{Map, Value, json};

use super::{Bundle, PackedFile, PackedFiles, Release};
use crate::base::paths::join_path;
use crate::syntax::emit;

pub(super) fn wrap(bundle: &mut Bundle, release: &Release) {
    let Some(path) = bundle.catalogue() else { return };
    // A set of plugins is built as a marketplace already.
    if release.is_set && bundle.files.contains_key(path) {
        return;
    }
    let folder = bundle.root_of(&release.name);
    let mut files = std::mem::take(&mut bundle.files);
    files.remove(path);
    bundle.files = files.into_iter().map(|(path, file)| (join_path(&folder, &path), file)).collect();

    let author = release.about.get("author").and_then(|author| author["name"].as_str());
    let mut entry = json!({"name": release.name, "source": format!("./{folder}")});
    let mut catalogue = json!({"name": release.marketplace, "owner": {"name": author.unwrap_or(&release.name)}});
    if let Some(version) = &release.own_version {
        entry["version"] = version.as_str().into();
    }
    if let Some(description) = release.about.get("description") {
        entry["description"] = description.clone();
        catalogue["metadata"] = json!({"description": description});
    }
    // A host that gets no plugin still needs its catalogue, or it would fall back on another host's.
    catalogue["plugins"] = if bundle.plugins.is_empty() { json!([]) } else { json!([entry]) };
    bundle.files.insert(path.clone(), PackedFile::text(emit::json(&catalogue)));
}

/// The bundle's catalogue, if it has one, for a place from which `folder` leads to the bundle.
pub(super) fn take_out(bundle: &mut Bundle, folder: &str) -> PackedFiles {
    let Some((path, file)) = bundle.catalogue().and_then(|path| bundle.files.remove_entry(path)) else {
        return PackedFiles::new();
    };
    let mut catalogue = file.fields().unwrap_or_default();
    for entry in entries(&mut catalogue).into_iter().flatten() {
        if let Some(place) = entry["source"].as_str().and_then(|source| source.strip_prefix("./")) {
            entry["source"] = format!("./{}", join_path(folder, place)).into();
        }
    }
    PackedFiles::from([(path, PackedFile::json(catalogue))])
}

pub(super) fn entries(catalogue: &mut Map<String, Value>) -> Option<&mut Vec<Value>> {
    catalogue.get_mut("plugins")?.as_array_mut()
}
