//! A host that is given the URL of a single plugin, and no marketplace, takes the repository's root for the plugin.
//!
//! Where the host prefers a manifest that can name other folders, such a manifest in the root leads it to its build.

use crate::base::paths::{join_path, within};
use crate::frontend::project::Project;
use crate::ir::{Kind, Scope};
use crate::output::package::{Bundle, PackedFile, PackedFiles, lodging};

/// Holds the files that start programs once more, with paths that begin at the repository's root.
const COPIES: &str = ".from-root";

/// The entry file, if the bundle has such a host. `folder` leads from the root to the bundle.
pub(super) fn manifest(bundle: &mut Bundle, folder: &str, project: &Project) -> Option<(String, PackedFile)> {
    let [plugin] = project.source.plugins.as_slice() else { return None };
    let host = bundle.lodgers.iter().copied().chain([bundle.host]).find(|host| host.package.lodger.is_some())?;
    let (lodger, layout) = (host.package.lodger.as_ref()?, host.layout(Scope::Plugin));
    let root = bundle.root_of(&plugin.name);
    let (room, own_manifest) = if bundle.lodgers.is_empty() {
        (String::new(), layout.manifest.as_ref()?)
    } else {
        (lodging::room_of(host), &lodger.manifest)
    };
    let mut manifest = bundle.files.get(&join_path(&root, own_manifest))?.fields()?;

    let own = join_path(&root, &room);
    let starts_programs = |path: &str| {
        Some(path) == layout.folder(Kind::Agent)
            || host.hooks.place(Scope::Plugin).is_some_and(|place| place.file == path)
            || host.servers.place(Scope::Plugin).is_some_and(|place| place.file == path)
    };
    let mut copies = PackedFiles::new();
    for (key, place) in &lodger.paths {
        let holder = if starts_programs(place) { join_path(&own, COPIES) } else { own.clone() };
        manifest.insert(key.clone(), format!("./{}/{place}", join_path(folder, &holder)).into());
        for (path, file) in bundle.files.iter().filter(|_| starts_programs(place)) {
            if let Some(path) = within(path, &own).filter(|path| path == place || within(path, place).is_some()) {
                copies.insert(path.to_owned(), file.clone());
            }
        }
    }
    lodging::move_roots(host, &mut copies, &room, &join_path(folder, &own));
    for (path, file) in copies {
        bundle.files.insert(join_path(&own, &join_path(COPIES, &path)), file);
    }
    Some((lodger.manifest.clone(), PackedFile::json(manifest)))
}
