//! From the disk to the IR, with byte spans. It knows the source dialect and no host.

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
pub mod hooks;
pub mod ignore_rules;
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
pub mod text;
mod tools;
mod tracked;
pub mod walk;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub use manifest::PATH as MANIFEST_PATH;
pub use plugin::{HOOKS_FILE, SERVERS_FILE};
pub use tools::mcp_tool;
pub use tracked::Tracking;

use crate::base::error::{Error, IoContext, Result};
use crate::base::span::Span;
use crate::base::words::join_path;
use crate::diagnostics::Finding;
use crate::frontend::config::Config;
use crate::ir::{LeftOut, Source};
use crate::syntax::read;

pub const PROJECT_FOLDER: &str = ".claude";

/// What loading needs, and what it gathers on the way.
pub struct Loader<'a> {
    config: &'a Config,
    /// The folder arcus runs in, which shown paths start from.
    base: &'a Path,
    /// Nothing outside this folder is read: the source's repository, or without one the folder arcus runs in.
    boundary: PathBuf,
    /// The hosts' folders in the output, which are never source.
    outputs: &'a [PathBuf],
    unsaved: &'a read::Unsaved,
    tracked: tracked::Tracked,
    definitions: usize,
    left_out: Vec<LeftOut>,
    settings_files: Vec<Span>,
    findings: &'a mut Vec<Finding>,
}

/// `base` and `outputs` are canonical.
pub fn load(
    base: &Path,
    config: &Config,
    outputs: &[PathBuf],
    unsaved: &read::Unsaved,
    tracking: Tracking,
    findings: &mut Vec<Finding>,
) -> Result<Source> {
    let root = base.join(&config.source);
    let root = dunce::canonicalize(&root).cannot("open the source folder", &root)?;
    let boundary = links::repository(&root).unwrap_or(if root.starts_with(base) { base } else { &root }).to_owned();
    let mut tracked = tracked::Tracked::new(tracking);
    if let Some(repository) = links::repository(&root) {
        tracked.read(repository)?;
    }
    let mut loader = Loader {
        config,
        base,
        boundary,
        outputs,
        unsaved,
        tracked,
        definitions: 0,
        left_out: Vec::new(),
        settings_files: Vec::new(),
        findings,
    };
    let mut source = loader.source(&root)?;
    text::fit_references(&mut source.plugins, config.reference_prefix.as_deref());
    let settings_files = loader.settings_files.iter().map(|file| file.path().to_owned()).collect();
    Ok(Source { left_out: loader.left_out, settings_files, ..source })
}

impl Loader<'_> {
    fn source(&mut self, root: &Path) -> Result<Source> {
        let folder = &self.config.source;
        self.findings.extend(near_misses::of_file(self.base, folder, marketplace::PATH));
        if root.join(marketplace::PATH).symlink_metadata().is_ok() {
            return self.marketplace(folder);
        }
        let project_folder = if root.ends_with(PROJECT_FOLDER) {
            Some(folder.clone())
        } else {
            (!plugin::is_plugin(root)).then(|| join_path(folder, PROJECT_FOLDER))
        };
        let plugin = match &project_folder {
            None => self.plugin(folder, plugin::Origin::Plugin(None))?,
            Some(folder) if self.base.join(folder).is_dir() => {
                if !self.stays_inside(&self.base.join(folder), folder) {
                    return Ok(Source::default());
                }
                self.plugin(folder, plugin::Origin::ProjectFolder)?
            }
            Some(_) => {
                self.near_misses(folder, &[]);
                return if self.findings.is_empty() { Err(nothing_to_compile(root)) } else { Ok(Source::default()) };
            }
        };
        let project = root.parent().filter(|_| root.ends_with(PROJECT_FOLDER)).unwrap_or(root);
        let is_project_folder = project_folder.is_some();
        let project_scripts = if is_project_folder { self.project_scripts(&plugin, project) } else { HashMap::new() };
        Ok(Source { plugins: vec![plugin], is_project_folder, project_scripts, ..Source::default() })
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
