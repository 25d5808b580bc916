//! The folders that one run writes: the output folder, each host's folder that the user has moved, and the root of an
//! installable repository. Each has a manifest of its own, so no manifest names a path outside its folder.

use std::path::{Path, PathBuf};

use crate::base::paths::within;
use crate::frontend::manifest::{ENTRIES_FILE, FILE_NAME};
use crate::frontend::project::Project;
use crate::ir::Scope;
use crate::syntax::emit::Artifact;

/// Stands for the way from the output folder to the repository's root. No host's folder has this name.
pub const ROOT_WAY: &str = ":root";

/// Where an artifact lies on the disk.
pub fn place_of(project: &Project, artifact: &Artifact) -> PathBuf {
    match within(&artifact.path, ROOT_WAY) {
        Some(path) => project.base.join(path),
        None => project.out.join(&artifact.path),
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Folder<'a> {
    pub path: &'a Path,
    /// From the output folder.
    pub way: &'a str,
}

impl<'a> Folder<'a> {
    /// The output folder comes first.
    pub fn all(project: &'a Project) -> Vec<Self> {
        let mut folders = vec![Self { path: &project.out, way: "" }];
        for moved in &project.moves {
            let folder = Self { path: &moved.folder, way: &moved.way };
            if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
        // The entry files of a repository that is no longer installable have to go.
        let is_own_output =
            project.scope == Scope::Plugin && project.owner.is_none() && project.out.starts_with(&project.base);
        if project.is_installable || (is_own_output && project.out.join(ENTRIES_FILE).exists()) {
            folders.push(Self { path: &project.base, way: ROOT_WAY });
        }
        folders
    }

    pub fn is_moved(&self) -> bool {
        !self.way.is_empty()
    }

    pub fn is_root(&self) -> bool {
        self.way == ROOT_WAY
    }

    /// The root gets nothing but what hosts look for there.
    pub fn manifest(&self, project: &Project) -> PathBuf {
        if self.is_root() { project.out.join(ENTRIES_FILE) } else { self.path.join(FILE_NAME) }
    }

    /// The path of an artifact from here, if this is the folder that it belongs in.
    pub fn path_of<'f>(&self, artifact: &'f Artifact, project: &Project) -> Option<&'f str> {
        let mut own_way = if within(&artifact.path, ROOT_WAY).is_some() { ROOT_WAY } else { "" };
        for moved in &project.moves {
            if artifact.hosts.contains(&moved.host) && within(&artifact.path, &moved.way).is_some() {
                own_way = &moved.way;
            }
        }
        if own_way == self.way { within(&artifact.path, own_way) } else { None }
    }
}
