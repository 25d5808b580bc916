//! Tells the server of changes on disk. Editors differ in which of those they report, so it looks for itself.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};

use super::server::Input;
use super::workspace::Workspace;
use crate::base::files::{Disk, FileSystem, git};
use crate::commands::common::watching;
use crate::frontend::manifest;

pub struct DiskWatcher {
    inputs: Sender<Input>,
    watcher: Option<RecommendedWatcher>,
    /// Those of the projects for which `folders` was worked out.
    roots: Vec<PathBuf>,
    folders: BTreeSet<PathBuf>,
    /// The disk has changed, so folders may have come, or have been made anew and lost their watch.
    has_expired: bool,
}

impl DiskWatcher {
    pub fn new(inputs: Sender<Input>) -> Self {
        Self { inputs, watcher: None, roots: Vec::new(), folders: BTreeSet::new(), has_expired: false }
    }

    pub fn expire(&mut self) {
        self.has_expired = true;
    }

    /// Call it before a check. An error is the one that [`Self::follow`] has given for the same folders.
    pub fn renew(&mut self) {
        if self.has_expired {
            let _ = self.watch();
        }
    }

    /// Call it after a check.
    pub fn follow(&mut self, workspace: &Workspace) -> notify::Result<()> {
        if !std::mem::take(&mut self.has_expired) && self.roots.iter().eq(workspace.analyses.keys()) {
            return Ok(());
        }
        self.roots = workspace.analyses.keys().cloned().collect();
        let wanted = folders(workspace);
        if wanted == self.folders {
            return Ok(());
        }
        let has_new = !wanted.is_subset(&self.folders);
        self.folders = wanted;
        let watched = self.watch();
        // A new folder was read before it was watched, and may have changed in between.
        if has_new {
            let _ = self.inputs.send(Input::DiskChange(Vec::new()));
        }
        watched
    }

    fn watch(&mut self) -> notify::Result<()> {
        let inputs = self.inputs.clone();
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            let paths = match event {
                Ok(event) if event.need_rescan() => Vec::new(),
                Ok(event) if event.kind.is_access() || !event.paths.iter().any(|path| matters(path)) => return,
                Ok(event) => event.paths,
                Err(_) => Vec::new(),
            };
            let _ = inputs.send(Input::DiskChange(paths));
        })?;
        // One folder that cannot be watched must not cost the others.
        let (mut outermost, mut watched) = (None::<&PathBuf>, Ok(()));
        for folder in self.folders.iter().filter(|folder| folder.is_dir()) {
            // Linux pays for each folder of a tree, `node_modules` too. On Windows no folder can be renamed that has a
            // watched one inside it.
            if cfg!(target_os = "linux") {
                watched = watched.and(watcher.watch(folder, RecursiveMode::NonRecursive));
            } else if outermost.is_none_or(|outer| !folder.starts_with(outer)) {
                watched = watched.and(watcher.watch(folder, RecursiveMode::Recursive));
                outermost = Some(folder);
            }
        }
        self.watcher = Some(watcher);
        watched
    }
}

fn folders(workspace: &Workspace) -> BTreeSet<PathBuf> {
    let mut folders = BTreeSet::new();
    for (root, analysis) in &workspace.analyses {
        // What git tracks decides what ships.
        if let Some(repository) = Disk.repository_of(root) {
            folders.extend([git::own_folder(&Disk, repository), git::shared_folder(&Disk, repository).join("info")]);
        }
        let Some(analysis) = analysis else {
            folders.extend(watching::walk(root, None));
            continue;
        };
        // Around a `.claude` folder lies a whole product, or the home folder.
        let (source, config) = (&analysis.project.source, &analysis.project.config);
        let team = source.plugins.first().filter(|_| source.is_project_folder);
        folders.extend(watching::folders(&analysis.project, team.map_or(&config.source, |team| &team.folder)));
        // In user scope the output is the home folder, where something changes all the time.
        folders.extend(Some(analysis.project.out.clone()).filter(|out| out.starts_with(root) && out.is_dir()));
        for span in analysis.compilation.verdict.diagnostics.iter().flat_map(|diagnostic| &diagnostic.locations) {
            let folder = root.join(span.path()).parent().map(Path::to_owned);
            folders.extend(folder.filter(|_| !span.path().starts_with("../")));
        }
    }
    folders
}

fn matters(path: &Path) -> bool {
    if path.iter().any(git::is_git_folder) {
        return path.ends_with("index") || path.ends_with("info/exclude");
    }
    watching::may_be_source(path) || path.ends_with(manifest::FILE_NAME)
}
