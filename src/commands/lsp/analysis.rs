//! One run of `check` on one project, kept to answer questions from.

use std::collections::HashSet;
use std::path::Path;

use crate::base::error::Result;
use crate::base::files::SharedFiles;
use crate::commands::common::checking::{self, OutputCheck};
use crate::compiler::Compilation;
use crate::frontend::config;
use crate::frontend::project::{Options, Project, Purpose};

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
        if self.parsed.contains(&shown) {
            return Some(Membership::Parsed);
        }
        // A fault in `arcus.toml` or in the marketplace leaves the source unread, and any file may be part of it.
        (self.others.contains(&shown) || self.project.source.plugins.is_empty()).then_some(Membership::Other)
    }
}
