//! `build --watch`: builds again whenever the source changes.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use notify::{Event, RecursiveMode, Watcher};

use super::terminal;
use crate::error::{Error, IoContext, Result};
use crate::project::{Options, Project};
use crate::source::ignore_rules::is_ignored;
use crate::source::links;
use crate::words::printable;

/// An editor's save or a checkout is many events. A build waits until they have stopped for this long.
const QUIET: Duration = Duration::from_millis(100);

/// `build` gives the paths that it built, from the output folder. Only a failure to start ends this.
pub fn forever<T>(folder: &Path, options: &Options, build: impl Fn(&Project) -> Result<Vec<String>>) -> Result<T> {
    let base = dunce::canonicalize(folder).cannot("open", folder)?;
    let mut watched = folders(&Project::load(&base, options.clone())?);
    let repository = links::repository(&base).unwrap_or(&base);
    let mut own = HashSet::new();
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
        match project.and_then(|project| Ok((build(&project)?, project.out))) {
            Ok((paths, out)) => {
                let paths: Vec<_> = paths.iter().map(|path| out.join(path)).collect();
                own.extend(paths.iter().flat_map(|path| path.ancestors()).map(Path::to_owned));
            }
            Err(error) => terminal::eprint(&format!("error: {}\n", printable(&error.to_string()))),
        }
        terminal::eprint("watching for changes; Ctrl-C ends it\n");
        wait(&events, |path| own.contains(path) || is_ignored(path, repository, &base))?;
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
            Some(entry.path()) == out.as_deref() || entry.path().join(crate::output::MANIFEST_NAME).exists();
        entry.file_type().is_some_and(|kind| kind.is_dir()) && may_be_source(entry.path()) && !is_output
    });
    walk.build().flatten().map(ignore::DirEntry::into_path).collect()
}

/// Most hidden files are an editor's, git's or arcus's own.
fn may_be_source(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_read = name == ".gitignore" || name.starts_with(".claude") || name.ends_with(".json");
    !name.starts_with('.') || (is_read && name != crate::output::MANIFEST_NAME)
}

/// Returns once something has changed that may be source.
fn wait(events: &Receiver<notify::Result<Event>>, is_no_source: impl Fn(&Path) -> bool) -> Result<()> {
    let is_change = |event: notify::Result<Event>| {
        // After an error or an overflow, anything may have changed.
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else { return true };
        !event.kind.is_access() && event.paths.iter().any(|path| may_be_source(path) && !is_no_source(path))
    };
    while !is_change(events.recv().map_err(cannot_watch)?) {}
    loop {
        std::thread::sleep(QUIET);
        if events.try_iter().map(&is_change).filter(|changed| *changed).count() == 0 {
            return Ok(());
        }
    }
}
