//! One run of `check` on one project, kept to answer questions from.

use std::collections::HashSet;
use std::path::Path;

use crate::base::error::Result;
use crate::base::files::{Disk, FileSystem, SharedFiles, git};
use crate::base::paths::{resolve, within};
use crate::commands::common::checking::{self, OutputCheck};
use crate::compiler::Compilation;
use crate::frontend::project::{Options, Project, Purpose};
use crate::frontend::source::ignore_rules::is_ignored;
use crate::frontend::{config, manifest};

pub struct Analysis {
    pub project: Project,
    pub compilation: Compilation,
    /// The shown paths of the files that are parsed: definitions, instructions, manifests and settings.
    parsed: HashSet<String>,
    /// Those of the files that only ship, or that a finding is about.
    others: HashSet<String>,
}

/// What a file is to a project.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Membership {
    Parsed,
    Other,
}

impl Analysis {
    pub fn of(root: &Path, files: SharedFiles) -> Result<Self> {
        let mut project = Project::load(root, Options { files, purpose: Purpose::Install, ..Options::default() })?;
        let compilation = checking::check(&mut project, OutputCheck::Conflicts)?;
        let mut others = HashSet::new();
        for plugin in &project.source.plugins {
            others.extend(plugin.resources.iter().map(|resource| plugin.shown_path(&resource.path)));
        }
        let mut parsed: HashSet<_> = project.source.paths().filter(|path| !others.contains(path)).collect();
        // A hooks file both ships and is parsed.
        parsed.extend(project.source.settings_files.iter().cloned().chain([config::FILE_NAME.to_owned()]));
        let places = compilation.verdict.diagnostics.iter().flat_map(|diagnostic| &diagnostic.locations);
        others.extend(places.map(|span| span.path().to_owned()));
        Ok(Self { project, compilation, parsed, others })
    }

    pub fn membership(&self, file: &Path) -> Option<Membership> {
        let shown = self.project.shown(file);
        // A fault in `arcus.toml` or in the marketplace leaves the source unread. Its files must not pass to a plugin
        // further down meanwhile, which would be checked without these settings.
        if self.parsed.contains(&shown)
            || (self.project.source.plugins.is_empty() && file.starts_with(&self.project.base))
        {
            return Some(Membership::Parsed);
        }
        self.others.contains(&shown).then_some(Membership::Other)
    }

    /// Whether a change on disk can change the result. A log that git ignores cannot, nor a host's own state.
    pub fn depends_on(&self, path: &Path) -> bool {
        let (project, shown) = (&self.project, self.project.shown(path));
        if self.membership(path).is_some() || path.iter().any(git::is_git_folder) || path.ends_with(manifest::FILE_NAME)
        {
            return true;
        }
        let is_left_out =
            project.source.left_out.iter().any(|it| it.path == shown || within(&shown, &it.path).is_some());
        let repository = Disk.repository_of(&project.base).unwrap_or(&project.base);
        let is_near =
            path.starts_with(&project.base) || path.starts_with(resolve(&project.base.join(&project.config.source)));
        is_near && !is_left_out && !is_ignored(&Disk, path, repository, &project.base)
    }
}
