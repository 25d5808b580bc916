//! The folders that one run writes: the output folder, and each host's folder that the user has moved. Each has a
//! manifest of its own, so no manifest names a path outside its folder.

use std::path::Path;

use crate::base::paths::within;
use crate::frontend::project::Project;
use crate::syntax::emit::Artifact;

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
        folders
    }

    pub fn is_moved(&self) -> bool {
        !self.way.is_empty()
    }

    /// The path of an artifact from here, if this is the folder that it belongs in.
    pub fn path_of<'f>(&self, artifact: &'f Artifact, project: &Project) -> Option<&'f str> {
        let mut own_way = "";
        for moved in &project.moves {
            if artifact.hosts.contains(&moved.host) && within(&artifact.path, &moved.way).is_some() {
                own_way = &moved.way;
            }
        }
        if own_way == self.way { within(&artifact.path, own_way) } else { None }
    }
}
