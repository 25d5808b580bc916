//! `build --watch`: builds again whenever the source changes.

mod changes;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use notify::{RecursiveMode, Watcher};

use self::changes::{Changes, may_be_source};
use crate::base::error::{Error, IoContext, Result};
use crate::base::words::printable;
use crate::commands::common::terminal;
use crate::frontend::project::{Options, Project};

/// `build` gives the files that it built. Only a failure to start ends this.
pub fn forever<T>(folder: &Path, options: &Options, build: impl Fn(&mut Project) -> Result<Vec<PathBuf>>) -> Result<T> {
    let base = dunce::canonicalize(folder).cannot("open", folder)?;
    let mut watched = folders(&Project::load(&base, options.clone())?);
    let mut changes = Changes::new(&base);
    loop {
        // A new watcher each time, since a folder that was removed and made again has lost its watch.
        let (sender, events) = mpsc::channel();
        let mut watcher = notify::recommended_watcher(sender).map_err(cannot_watch)?;
        for folder in &watched {
            match watcher.watch(folder, RecursiveMode::NonRecursive) {
                Err(error) if folder.exists() => return Err(cannot_watch(error)),
                _ => {}
            }
        }
        let project = Project::load(&base, options.clone());
        let wanted = project.as_ref().map_or_else(|_| &watched | &walk(&base, None), folders);
        // A new folder has to be watched before it is read, or a change in between would be missed.
        let has_new = wanted.iter().any(|folder| !watched.contains(folder));
        watched = wanted;
        if has_new {
            continue;
        }
        match project.and_then(|mut project| Ok((build(&mut project)?, project))) {
            Ok((built, project)) => changes.note_build(&project, &built),
            Err(error) => terminal::eprint(&format!("error: {}\n", printable(&error.to_string()))),
        }
        terminal::eprint("watching for changes; Ctrl-C ends it\n");
        changes.wait(&events)?;
    }
}

fn cannot_watch(error: impl std::fmt::Display) -> Error {
    Error::Usage(format!("cannot watch the source: {error}"))
}

/// Each is watched by itself: a watch on the whole tree would take in `node_modules` and `.git`.
fn folders(project: &Project) -> BTreeSet<PathBuf> {
    let mut folders = walk(&project.base.join(&project.config.source), Some(project.out.clone()));
    // Links and a manifest's paths lead to files that the walk does not reach.
    let files = project.source.paths().filter_map(|path| dunce::canonicalize(project.base.join(path)).ok());
    folders.extend(files.filter_map(|file| file.parent().map(Path::to_owned)));
    folders.insert(project.base.clone());
    folders
}

fn walk(root: &Path, out: Option<PathBuf>) -> BTreeSet<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.hidden(false).ignore(false).git_global(false).require_git(false).filter_entry(move |entry| {
        let is_output =
            Some(entry.path()) == out.as_deref() || entry.path().join(crate::frontend::manifest::FILE_NAME).exists();
        entry.file_type().is_some_and(|kind| kind.is_dir()) && may_be_source(entry.path()) && !is_output
    });
    walk.build().flatten().map(ignore::DirEntry::into_path).collect()
}
