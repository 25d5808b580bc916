//! Finds the skills and commands of a team's folder that links have put into other hosts' folders.

use std::collections::HashMap;
use std::path::Path;

use crate::base::files::FileSystem;
use crate::base::paths::{join_path, within};
use crate::frontend::source::PROJECT_FOLDER;
use crate::hosts::{Clash, Layout};
use crate::ir::{Kind, Source};

/// See `Project::linked_items`.
pub fn items<'a>(
    files: &dyn FileSystem,
    source: &Source,
    base: &Path,
    out: &Path,
    layouts: impl Iterator<Item = &'a Layout>,
) -> HashMap<String, String> {
    let mut by_real_path = HashMap::new();
    for plugin in &source.plugins {
        for item in plugin.items.iter().filter(|item| item.kind != Kind::Agent) {
            let place = base.join(plugin.shown_path(item.folder().unwrap_or(&item.path)));
            by_real_path.insert(files.resolve(&place), item.file.path());
        }
    }
    let mut linked = HashMap::new();
    let skills = join_path(PROJECT_FOLDER, "skills");
    for layout in layouts {
        // Whatever is written into such a folder would be source in the next build.
        if layout.skills != skills && files.resolve(&out.join(&layout.skills)) == files.resolve(&out.join(&skills)) {
            linked.insert(layout.skills.clone(), skills.clone());
        }
        for kind in [Kind::Skill, Kind::Command] {
            let Some(own) = layout.folder(kind) else { continue };
            // Beside a link in such a folder, a copy would be listed twice or passed over. A script can mend the latter.
            let others = layout.also_reads.iter().filter(|shared| {
                shared.kind == kind && shared.on_clash != Clash::TakesOwn && layout.startup_script.is_none()
            });
            let folders = others.map(|shared| shared.folder.as_str()).chain([own]);
            for folder in folders.filter(|folder| within(folder, PROJECT_FOLDER).is_none()) {
                for entry in files.list(&out.join(folder)).unwrap_or_default() {
                    if let Some(file) = by_real_path.get(&files.resolve(&out.join(folder).join(&entry.name))) {
                        linked.insert(join_path(own, &entry.name.to_string_lossy()), (*file).to_owned());
                    }
                }
            }
        }
    }
    linked
}
