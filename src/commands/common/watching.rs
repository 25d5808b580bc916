//! Where the source of a project can change.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::frontend::project::Project;

/// Each is watched by itself: a watch on the whole tree would take in `node_modules` and `.git`.
pub fn folders(project: &Project, source: &str) -> BTreeSet<PathBuf> {
    let mut folders = walk(&project.base.join(source), Some(project.out.clone()));
    // Links and a manifest's paths lead to files that the walk does not reach.
    let files = project.source.paths().filter_map(|path| dunce::canonicalize(project.base.join(path)).ok());
    folders.extend(files.filter_map(|file| file.parent().map(Path::to_owned)));
    folders.insert(project.base.clone());
    folders
}

pub fn walk(root: &Path, out: Option<PathBuf>) -> BTreeSet<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.hidden(false).ignore(false).git_global(false).require_git(false).filter_entry(move |entry| {
        let is_output =
            Some(entry.path()) == out.as_deref() || entry.path().join(crate::frontend::manifest::FILE_NAME).exists();
        entry.file_type().is_some_and(|kind| kind.is_dir()) && may_be_source(entry.path()) && !is_output
    });
    walk.build().flatten().map(ignore::DirEntry::into_path).collect()
}

/// Most hidden files are an editor's, git's or arcus's own.
pub fn may_be_source(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_read = name == ".gitignore" || name.starts_with(".claude") || name.ends_with(".json");
    !name.starts_with('.') || (is_read && !name.starts_with(".arcus-"))
}
