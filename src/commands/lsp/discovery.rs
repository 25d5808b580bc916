//! The folders in which `arcus check` might have to run, for a file to be checked.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::base::files::FileSystem;
use crate::base::paths::{file_name, slashed, within};
use crate::frontend::source::{MANIFEST_PATH, MARKETPLACE_PATH, PROJECT_FOLDER, SERVERS_FILE};
use crate::frontend::{config, manifest};
use crate::hosts;

/// The likeliest first. `opened` are the folders that the editor has open.
pub fn candidates(files: &dyn FileSystem, file: &Path, opened: &[PathBuf]) -> Vec<PathBuf> {
    let repository = files.repository_of(file);
    let is_inside = |folder: &&Path| repository.is_none_or(|repository| folder.starts_with(repository));
    let above = file.ancestors().skip(1).take_while(is_inside).collect_vec();
    let way_from = |folder: &Path| slashed(file.strip_prefix(folder).unwrap_or(file));
    if above.iter().any(|folder| is_output(files, folder, &way_from(folder))) {
        return Vec::new();
    }

    let mut found = Vec::new();
    // A plugin of a marketplace is checked with the others, and both as an `arcus.toml` above them says.
    for marker in [config::FILE_NAME, MARKETPLACE_PATH, MANIFEST_PATH] {
        found.extend(above.iter().filter(|folder| files.has_entry(&folder.join(marker))));
    }
    for folder in &above {
        let way = way_from(folder);
        let is_root = repository == Some(folder) || opened.iter().any(|open| open == folder);
        // What lies around `~/.claude` is no project.
        let is_home = std::env::home_dir().is_some_and(|home| files.resolve(&home) == *folder);
        let is_of_team = (within(&way, PROJECT_FOLDER).is_some() || (!is_home && is_beside_a_teams(&way)))
            && files.is_folder(&folder.join(PROJECT_FOLDER));
        if is_of_team || (is_root && is_bare_definition(files, file, &way)) {
            found.push(folder);
        }
    }
    found.into_iter().unique().map(|folder| folder.to_path_buf()).collect()
}

/// A build has manifests too, and is no source.
fn is_output(files: &dyn FileSystem, folder: &Path, way: &str) -> bool {
    let Some((first, _)) = way.split_once('/') else { return false };
    (first == ".arcus" || hosts::registration(first).is_some()) && files.has_entry(&folder.join(manifest::FILE_NAME))
}

fn is_beside_a_teams(way: &str) -> bool {
    way == SERVERS_FILE || file_name(way) == "CLAUDE.md"
}

/// A plugin needs no manifest. Documentation has folders of these names too, but rarely at the top and with frontmatter.
fn is_bare_definition(files: &dyn FileSystem, file: &Path, way: &str) -> bool {
    let is_placed = match way.split_once('/') {
        Some(("agents" | "commands", rest)) => rest.ends_with(".md"),
        Some(("skills", rest)) => rest.ends_with("/SKILL.md"),
        _ => false,
    };
    let text = if is_placed { files.read_utf8(file).ok().flatten() } else { None };
    text.is_some_and(|text| text.trim_start_matches('\u{feff}').trim_start().starts_with("---"))
}
