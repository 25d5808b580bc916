//! `build --watch`: builds again whenever the source changes.

mod changes;

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use notify::{RecursiveMode, Watcher};

use self::changes::Changes;
use crate::base::error::{Error, IoContext, Result};
use crate::base::words::printable;
use crate::commands::common::terminal;
use crate::commands::common::watching::{self, walk};
use crate::frontend::project::{Options, Project};

/// `build` gives the files that it built. Only a failure to start ends this.
pub fn forever<T>(folder: &Path, options: &Options, build: impl Fn(&mut Project) -> Result<Vec<PathBuf>>) -> Result<T> {
    let base = dunce::canonicalize(folder).cannot("open", folder)?;
    let folders = |project: &Project| watching::folders(project, &project.config.source);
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
