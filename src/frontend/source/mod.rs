//! From the files of a source to the IR, with byte spans. It knows the source dialect and no host.

pub mod arcus_block;
mod barriers;
mod carried;
mod code;
mod command_map;
mod components;
mod decisions;
mod declarations;
pub mod definition;
pub mod fields;
pub mod frontmatter;
pub mod guard_slot;
mod hook_code;
pub mod hooks;
pub mod ignore_rules;
mod instructions;
mod libraries;
pub mod links;
mod listing;
mod manifest;
mod marketplace;
mod mcp;
pub mod near_misses;
mod plugin;
mod project_scripts;
mod resources;
mod schema;
mod team_settings;
pub mod text;
mod tools;
mod tracked;
pub mod walk;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use rayon::prelude::*;

pub use declarations::ONLY_IN_PLACE;
pub use manifest::PATH as MANIFEST_PATH;
pub use marketplace::{MOVED_PATH as MOVED_MARKETPLACE_PATH, PATH as MARKETPLACE_PATH};
pub use mcp::SERVER_KEYS;
pub use plugin::{HOOKS_FILE, SERVERS_FILE};
pub use resources::{PathReach, mark_paths};
pub use tools::mcp_tool;

use crate::base::error::{Error, IoContext, Result};
use crate::base::files::FileSystem;
use crate::base::paths::{folder_of, join_path};
use crate::base::span::Span;
use crate::diagnostics::Finding;
use crate::frontend::config::Config;
use crate::ir::{LeftOut, Source, Team};

pub const PROJECT_FOLDER: &str = ".claude";

/// What loading needs, and what it gathers on the way.
pub struct Loader<'a> {
    files: &'a dyn FileSystem,
    config: &'a Config,
    /// The folder arcus runs in, which shown paths start from.
    base: &'a Path,
    /// Nothing outside this folder is read: the source's repository, or without one the folder arcus runs in.
    boundary: PathBuf,
    /// The hosts' folders in the output, which are never source.
    outputs: &'a [PathBuf],
    tracked: tracked::Tracked<'a>,
    ignore_files: Arc<ignore_rules::IgnoreFiles>,
    /// Of all plugins.
    definitions: Arc<AtomicUsize>,
    left_out: Vec<LeftOut>,
    settings_files: Vec<Span>,
    findings: &'a mut Vec<Finding>,
}

/// `base` and `outputs` are canonical.
pub fn load(
    files: &dyn FileSystem,
    base: &Path,
    config: &Config,
    outputs: &[PathBuf],
    findings: &mut Vec<Finding>,
) -> Result<Source> {
    let root = base.join(&config.source);
    let root = files.real_path(&root).cannot("open the source folder", &root)?;
    let mut loader = Loader::new(files, base, &root, config, outputs, findings)?;
    let mut source = loader.source(&root)?;
    text::fit_references(&mut source.plugins, config.reference_prefix.as_deref());
    let settings_files = loader.settings_files.iter().map(|file| file.path().to_owned()).collect();
    let git_misses_run_bits = loader.tracked.misses_run_bits(&root);
    Ok(Source { left_out: loader.left_out, settings_files, git_misses_run_bits, ..source })
}

/// A project's instruction files alone, whatever else it has. `project` is its shown path.
pub fn load_instructions(
    files: &dyn FileSystem,
    base: &Path,
    project: &str,
    findings: &mut Vec<Finding>,
) -> Result<Team> {
    let (config, root) = (Config::default(), files.resolve(&base.join(project)));
    let instructions = Loader::new(files, base, &root, &config, &[], findings)?.instructions(project)?;
    Ok(Team { instructions, ..Team::default() })
}

impl<'a> Loader<'a> {
    fn new(
        files: &'a dyn FileSystem,
        base: &'a Path,
        root: &Path,
        config: &'a Config,
        outputs: &'a [PathBuf],
        findings: &'a mut Vec<Finding>,
    ) -> Result<Self> {
        let repository = files.repository_of(root);
        let boundary = repository.unwrap_or(if root.starts_with(base) { base } else { root }).to_owned();
        let mut tracked = tracked::Tracked::new(files);
        if let Some(repository) = repository {
            tracked.read(repository)?;
        }
        let (ignore_files, definitions, left_out, settings_files) = Default::default();
        Ok(Self {
            files,
            config,
            base,
            boundary,
            outputs,
            tracked,
            ignore_files,
            definitions,
            left_out,
            settings_files,
            findings,
        })
    }

    /// Does one job for each input side by side, and gathers what they find in the order of the inputs.
    fn side_by_side<I: Sync, O: Send>(
        &mut self,
        inputs: &[I],
        job: impl Fn(&mut Loader, &I) -> Result<O> + Sync,
    ) -> Result<Vec<O>> {
        let run = |input| {
            let mut findings = Vec::new();
            let mut loader = Loader {
                boundary: self.boundary.clone(),
                tracked: self.tracked.clone(),
                ignore_files: Arc::clone(&self.ignore_files),
                definitions: Arc::clone(&self.definitions),
                left_out: Vec::new(),
                settings_files: Vec::new(),
                findings: &mut findings,
                ..*self
            };
            let output = job(&mut loader, input);
            (output, loader.left_out, loader.settings_files, findings)
        };
        let mut outputs = Vec::new();
        for (output, left_out, settings_files, findings) in
            inputs.par_iter().with_max_len(1).map(run).collect::<Vec<_>>()
        {
            outputs.push(output?);
            self.left_out.extend(left_out);
            self.settings_files.extend(settings_files);
            self.findings.extend(findings);
        }
        Ok(outputs)
    }

    /// A marketplace, or else a plugin, or else a project's `.claude` folder.
    fn source(&mut self, root: &Path) -> Result<Source> {
        let folder = &self.config.source;
        self.findings.extend(near_misses::of_file(self.files, self.base, folder, marketplace::PATH));
        if let Some(path) = self.authored_marketplace(root) {
            return self.marketplace(folder, path);
        }
        if root.ends_with(PROJECT_FOLDER) {
            return self.project_folder(folder, root.parent().unwrap_or(root));
        }
        if self.is_plugin(root) {
            let plugin = self.plugin(folder, plugin::Origin::Plugin(None))?;
            return Ok(Source { plugins: vec![plugin], ..Source::default() });
        }
        let inner = join_path(folder, PROJECT_FOLDER);
        if self.files.is_folder(&self.base.join(&inner)) {
            return self.project_folder(&inner, root);
        }
        self.near_misses(folder, &[]);
        if self.findings.is_empty() { Err(nothing_to_compile(root)) } else { Ok(Source::default()) }
    }

    /// `folder` is the shown path of the `.claude` folder in `project`.
    fn project_folder(&mut self, folder: &str, project: &Path) -> Result<Source> {
        if !self.stays_inside(&self.base.join(folder), folder) {
            return Ok(Source::default());
        }
        let mut plugin = self.plugin(folder, plugin::Origin::ProjectFolder)?;
        // What lies around `~/.claude` is no project.
        if std::env::home_dir().is_none_or(|home| self.files.resolve(&home) != project) {
            plugin.team.instructions = self.instructions(if folder.is_empty() { ".." } else { folder_of(folder) })?;
        }
        let project_scripts = self.project_scripts(&plugin, project);
        Ok(Source { plugins: vec![plugin], is_project_folder: true, project_scripts, ..Source::default() })
    }

    fn leave_out(&mut self, path: String, reason: &'static str) {
        self.left_out.push(LeftOut { path, reason });
    }
}

pub fn nothing_to_compile(folder: &Path) -> Error {
    Error::NothingToCompile(format!(
        "nothing to compile in {}: no agents, skills, commands, hooks or MCP servers for the chosen hosts",
        folder.display()
    ))
}
