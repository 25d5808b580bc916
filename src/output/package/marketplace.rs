//! A single plugin as a marketplace of one, since that is what the hosts' install commands take.

use serde_json::json;

use super::{Bundle, PackedFile, Release};
use crate::syntax::emit;

/// Where a marketplace holds a plugin.
pub(super) fn plugin_folder(plugin: &str) -> String {
    format!("plugins/{plugin}")
}

pub(super) fn wrap(bundle: &mut Bundle, release: &Release) {
    // A set of plugins is built as a marketplace already.
    if release.is_set {
        return;
    }
    let Some(path) = bundle.catalogue() else { return };
    let folder = plugin_folder(&release.name);
    let mut files = std::mem::take(&mut bundle.files);
    files.remove(path);
    bundle.files = files.into_iter().map(|(path, file)| (format!("{folder}/{path}"), file)).collect();

    let author = release.about.get("author").and_then(|author| author["name"].as_str());
    let mut entry = json!({"name": release.name, "source": format!("./{folder}"), "version": release.version});
    let mut catalogue = json!({"name": release.marketplace, "owner": {"name": author.unwrap_or(&release.name)}});
    if let Some(description) = release.about.get("description") {
        entry["description"] = description.clone();
        catalogue["metadata"] = json!({"description": description});
    }
    catalogue["plugins"] = json!([entry]);
    bundle.files.insert(path.clone(), PackedFile::text(emit::json(&catalogue)));
}
