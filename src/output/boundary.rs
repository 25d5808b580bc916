//! What no flag overrides: arcus writes nothing outside the output folder, and never over a source file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use itertools::Itertools;

use crate::base::files::git::is_git_folder;
use crate::base::paths::{folders_above, resolve};
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::project::Project;

pub struct Boundary<'a> {
    project: &'a Project,
    out: &'a Path,
    sources: OnceLock<HashSet<PathBuf>>,
}

impl<'a> Boundary<'a> {
    pub fn new(project: &'a Project, out: &'a Path) -> Self {
        Self { project, out, sources: OnceLock::new() }
    }

    /// Refuses each folder on the way to `paths` that is a link out of the output folder, or to nowhere.
    pub fn escaping_folders<'p>(&self, paths: impl Iterator<Item = &'p str>) -> Vec<Finding> {
        let folders = paths.flat_map(folders_above).unique();
        folders.filter_map(|folder| self.escaping_link(&self.out.join(folder))).collect()
    }

    pub fn escaping_link(&self, path: &Path) -> Option<Finding> {
        let is_inside = |real: PathBuf| real.strip_prefix(self.out).is_ok_and(|inner| !inner.iter().any(is_git_folder));
        if !path.is_symlink() || dunce::canonicalize(path).is_ok_and(is_inside) {
            return None;
        }
        let message = "this link leads out of the output folder, or into git's own files";
        Some(self.refusal(path, message, "replace it with a folder, or choose another `--out`"))
    }

    /// Refuses to change or remove a file that this run read as source.
    pub fn source_file(&self, path: &Path) -> Option<Finding> {
        let project = self.project;
        let sources =
            self.sources.get_or_init(|| project.source.paths().map(|it| resolve(&project.base.join(it))).collect());
        // The file itself may be a link, which is what would be replaced.
        let real = resolve(path.parent()?).join(path.file_name()?);
        if !sources.contains(&real) {
            return None;
        }
        Some(self.refusal(path, "the output would replace a source file", "choose another `--out`"))
    }

    fn refusal(&self, path: &Path, message: &str, help: &str) -> Finding {
        Finding::new(Rule::UnsafePath, &Span::path_only(self.project.shown(path)), message).help(help)
    }
}
