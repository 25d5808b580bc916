//! A copy of the uncompiled source whose hooks leave marks, and how Claude Code is given it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use itertools::Itertools;
use serde_json::{Map, Value};
use walkdir::WalkDir;

use super::clone;
use crate::base::error::{IoContext, Result};
use crate::base::paths::resolve;
use crate::frontend::project::Project;
use crate::frontend::source::{MARKETPLACE_PATH, MOVED_MARKETPLACE_PATH, PROJECT_FOLDER, SERVERS_FILE};
use crate::lab::harness::session::Session;
use crate::lab::verify::marks::{self, Placed, Wanted};

/// The copy of a marketplace gets this name, since Claude Code takes some names from their owners' repositories only.
const MARKETPLACE: &str = "arcus-source";
const SETTINGS: &str = ".claude/settings.json";

/// What other hosts read in a project. It is an earlier build, or settings that may send a host to another provider.
const OTHER_HOSTS_FILES: [&str; 19] = [
    ".agents",
    ".arcus",
    ".codex",
    ".cursor",
    ".env",
    ".gemini",
    ".github/agents",
    ".github/copilot",
    ".github/hooks",
    ".github/mcp.json",
    ".github/prompts",
    ".github/skills",
    ".goose",
    ".opencode",
    ".qwen",
    ".vibe",
    ".vscode",
    "opencode.json",
    "opencode.jsonc",
];

pub struct Original {
    /// The folder that was copied: a plugin's, a marketplace's, or the project around a `.claude/` folder.
    root: PathBuf,
    copy: PathBuf,
    /// Gives the copy to Claude Code, and has no steps.
    pub session: Session,
    /// For a `.claude/` source, the files of the project that no build replaces. Its hooks may need them.
    pub rest_of_project: Option<PathBuf>,
}

impl Original {
    /// Makes the copy in the new folder `scratch`.
    pub fn new(project: &Project, scratch: &Path) -> Result<Self> {
        let original = if project.source.is_project_folder {
            Self::of_project(project, scratch)
        } else if project.source.marketplace.is_some() {
            Self::of_marketplace(project, scratch)
        } else {
            Self::of_plugin(project, scratch)
        };
        let original = original.cannot("copy the source to", scratch)?;
        original.mark_hooks(project).cannot("write in", scratch)?;
        Ok(original)
    }

    fn of_plugin(project: &Project, scratch: &Path) -> io::Result<Self> {
        let plugin = project.source.plugins.first().ok_or(io::ErrorKind::NotFound)?;
        // Without a manifest, a plugin is named after its folder.
        let (root, copy) = (project.base.join(&plugin.folder), scratch.join(&plugin.name));
        clone::copy(&root, &copy, &|_| true)?;
        let members = vec![plugin.name.clone()];
        let session = Session { plugin: Some(scratch.to_owned()), members, ..Session::default() };
        Ok(Self { root, copy, session, rest_of_project: None })
    }

    /// Claude Code installs from it, since an entry can add to its plugin's manifest or stand for it.
    fn of_marketplace(project: &Project, scratch: &Path) -> io::Result<Self> {
        let (root, copy) = (project.base.join(&project.config.source), scratch.to_owned());
        clone::copy(&root, &copy, &|_| true)?;
        // In the usual place there is then a generated one, which installs the build.
        if copy.join(MOVED_MARKETPLACE_PATH).exists() {
            fs::rename(copy.join(MOVED_MARKETPLACE_PATH), copy.join(MARKETPLACE_PATH))?;
        }
        edit_json(&copy.join(MARKETPLACE_PATH), |catalogue| {
            catalogue.insert("name".to_owned(), MARKETPLACE.into());
        })?;
        let mut session = Session { plugin: Some(copy.clone()), ..Session::default() };
        for entry in project.source.marketplace.iter().flat_map(|marketplace| &marketplace.entries) {
            let Some(plugin) = entry.plugin.and_then(|index| project.source.plugins.get(index)) else { continue };
            if project.selects_plugin(&plugin.name) {
                let name = entry.fields.get("name").and_then(Value::as_str).unwrap_or(&plugin.name);
                session.installs.push(format!("{name}@{MARKETPLACE}"));
            }
        }
        Ok(Self { root, copy, session, rest_of_project: None })
    }

    fn of_project(project: &Project, scratch: &Path) -> io::Result<Self> {
        let plugin = project.source.plugins.first().ok_or(io::ErrorKind::NotFound)?;
        let folder = project.base.join(&plugin.folder);
        let root = folder.parent().ok_or(io::ErrorKind::NotFound)?.to_owned();
        let (copy, rest) = (scratch.join("source"), scratch.join("rest"));

        // The folder is the source even where git ignores it.
        clone::copy(&folder, &copy.join(PROJECT_FOLDER), &|_| true)?;
        // Of the settings only the hooks go along: the rest may hold keys, or send the host to another provider.
        edit_json(&copy.join(SETTINGS), |settings| settings.retain(|key, _| key == "hooks"))?;
        if project.source.settings_files.iter().any(|path| project.base.join(path) == root.join(SERVERS_FILE)) {
            fs::copy(root.join(SERVERS_FILE), copy.join(SERVERS_FILE))?;
        }
        // What lies around `~/.claude` is no project.
        let is_home = std::env::home_dir().is_some_and(|home| resolve(&home) == resolve(&root));
        let rest_of_project = if is_home {
            None
        } else {
            let others = [&OTHER_HOSTS_FILES[..], &[PROJECT_FOLDER, SERVERS_FILE]].concat();
            clone::copy(&root, &rest, &|path| !others.iter().any(|other| path.starts_with(other)))?;
            Some(rest)
        };
        let session = Session { project: Some(copy.clone()), backdrop: rest_of_project.clone(), ..Session::default() };
        Ok(Self { root, copy, session, rest_of_project })
    }

    /// A build leaves a `.claude/` source in place, and with it the files of which the compiler knows nothing.
    pub fn add_to_build(&self, project: &Project) -> Result<()> {
        for entry in WalkDir::new(&self.copy).into_iter().flatten() {
            let Ok(path) = entry.path().strip_prefix(&self.copy) else { continue };
            let to = project.out.join(path);
            if entry.file_type().is_file() && !to.exists() {
                to.parent().map_or(Ok(()), fs::create_dir_all).cannot("write", &to)?;
                fs::copy(entry.path(), &to).cannot("write", &to)?;
            }
        }
        Ok(())
    }

    /// Where the copy has the file at a shown path.
    pub fn place(&self, project: &Project, shown: &str) -> Option<PathBuf> {
        Some(self.copy.join(project.base.join(shown).strip_prefix(&self.root).ok()?))
    }

    fn mark_hooks(&self, project: &Project) -> io::Result<()> {
        let mut wanted = Vec::new();
        for hook in marks::numbered(&project.source) {
            if marks::can_mark(hook.hook) {
                wanted.push(Wanted { hook, plugin_name: None, native_event: None, within: hook.hook.span.path() });
            }
        }
        for (shown, hooks) in wanted.iter().into_group_map_by(|it| it.within) {
            let Some(file) = self.place(project, shown) else { continue };
            marks::place_in_file(&file, hooks, &mut Placed::default())?;
        }
        Ok(())
    }
}

/// A file that holds no JSON object is taken for an empty one, and a missing file stays missing.
fn edit_json(file: &Path, edit: impl FnOnce(&mut Map<String, Value>)) -> io::Result<()> {
    let Ok(bytes) = fs::read(file) else { return Ok(()) };
    let text = String::from_utf8_lossy(&bytes);
    let mut fields = serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    edit(&mut fields);
    fs::write(file, Value::Object(fields).to_string())
}
