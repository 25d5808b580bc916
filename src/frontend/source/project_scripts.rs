//! The scripts that a project's hooks and servers start from outside its `.claude/` folder. They do not ship.

use std::collections::HashMap;
use std::path::Path;

use super::ignore_rules::is_ignored;
use super::{Loader, PROJECT_FOLDER};
use crate::ir::mcp::Transport;
use crate::ir::{Plugin, ProjectScript};

impl Loader<'_> {
    /// By the word that names each. What git ignores is left out: it may not be built or installed yet.
    pub(super) fn project_scripts(&self, plugin: &Plugin, project: &Path) -> HashMap<String, ProjectScript> {
        let mut scripts = HashMap::new();
        for words in command_lines(plugin) {
            for (position, word) in words.into_iter().enumerate() {
                let Some(path) = path_in_project(&word, position) else { continue };
                let file = project.join(path);
                if !self.tracked.has_file(&file) && is_ignored(self.files, &file, &self.boundary, project) {
                    continue;
                }
                let script = match self.files.metadata(&file) {
                    Ok(found) => ProjectScript::Found { executable: self.tracked.is_executable(&file, &found) },
                    Err(_) => ProjectScript::Missing,
                };
                scripts.insert(word, script);
            }
        }
        scripts
    }
}

/// The words of each command that a hook or a server starts.
fn command_lines(plugin: &Plugin) -> Vec<Vec<String>> {
    let mut lines = Vec::new();
    for command in plugin.hooks.iter().filter_map(|hook| hook.command.as_ref()) {
        lines.push(match &command.args {
            Some(_) => command.words().map(|word| word.value.clone()).collect(),
            None => shlex::split(&command.line.value).unwrap_or_default(),
        });
    }
    for server in plugin.servers.iter().filter(|server| server.transport == Transport::Stdio) {
        lines.push(server.address.iter().map(|word| word.written.clone()).collect());
    }
    lines
}

/// A relative path counts as the program, or right after an interpreter. Elsewhere it may start in another folder.
fn path_in_project(word: &str, position: usize) -> Option<&str> {
    let rooted = ["${CLAUDE_PROJECT_DIR}/", "$CLAUDE_PROJECT_DIR/"].iter().find_map(|root| word.strip_prefix(root));
    let path = rooted.or((position < 2 && word.contains('/')).then_some(word))?.trim_start_matches("./");
    let is_literal = path.chars().all(|c| c.is_alphanumeric() || "/._- ".contains(c)) && !path.starts_with('-');
    let is_plain = is_literal && path.split('/').all(|part| !matches!(part, "" | ".."));
    (is_plain && !Path::new(path).starts_with(PROJECT_FOLDER)).then_some(path)
}
