//! Paths that lead to a file in the source, and to none in a build.

use super::Linter;
use super::hooks::scripts::SCRIPT_ENDINGS;
use crate::base::paths::{resolve_path, within};
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::source::text::variables;
use crate::ir::mcp::Server;
use crate::ir::{Barrier, Plugin, Text, Token, Variable, Withheld};

impl Linter<'_> {
    pub(super) fn mentions(&mut self) {
        // Its files stay where they are, whatever would ship.
        if self.project.source_is_in_place {
            return;
        }
        for plugin in self.catalog.plugins.iter().filter(|plugin| !plugin.inventory.withheld.is_empty()) {
            for item in &plugin.items {
                self.mentions_in_text(plugin, &item.body, item.files_folder());
            }
            for text in plugin.texts_in_skills() {
                self.mentions_in_text(plugin, text, None);
            }
            for command in plugin.hooks.iter().filter_map(|hook| hook.command.as_ref()) {
                for word in command.words() {
                    self.mentions_in_command(plugin, &word.value, &word.span);
                }
            }
            for template in plugin.servers.iter().flat_map(Server::templates) {
                self.mentions_in_command(plugin, &template.written, &template.span);
            }
            for script in &plugin.inventory.scripts_naming_root {
                for path in paths_from_root(script.text()) {
                    self.check_mention(plugin, &path, &script.narrow_to(&path));
                }
            }
        }
    }

    fn mentions_in_text(&mut self, plugin: &Plugin, text: &Text, skill: Option<&str>) {
        for mark in &text.marks {
            let path = match &mark.token {
                Token::Path { target, .. } => Some(target.clone()),
                Token::Variable { variable: Variable::PluginRoot, path, .. } => resolve_path("", path),
                Token::Variable { variable: Variable::SkillFolder, path, .. } => {
                    skill.and_then(|folder| resolve_path(folder, path))
                }
                _ => None,
            };
            if let Some(path) = path {
                self.check_mention(plugin, &path, &text.span(&mark.range));
            }
        }
    }

    fn mentions_in_command(&mut self, plugin: &Plugin, command: &str, span: &Span) {
        for path in paths_from_root(command) {
            // A script is the concern of `missing-script`.
            if !SCRIPT_ENDINGS.iter().any(|ending| path.ends_with(ending)) {
                self.check_mention(plugin, &path, &span.narrow_to(&path));
            }
        }
    }

    fn check_mention(&mut self, plugin: &Plugin, path: &str, span: &Span) {
        let Some(withheld) = withheld_at(plugin, path) else { return };
        let help = match withheld.barrier {
            Barrier::Excluded => "take it out of `exclude` in arcus.toml, or remove the mention".to_owned(),
            Barrier::Unlisted => "list it in the manifest, move it to another folder, or remove the mention".to_owned(),
            _ => format!("add \"{}\" to `include` in arcus.toml, or remove the mention", withheld.path),
        };
        let message = format!("`{path}` does not ship: {}", withheld.barrier.reason());
        self.findings.push(Finding::new(Rule::UnshippedFile, span, message).help(help));
    }
}

/// What keeps a file, or all of a folder, from shipping.
fn withheld_at<'a>(plugin: &'a Plugin, path: &str) -> Option<&'a Withheld> {
    let is_at = |inner: &str, outer: &str| inner == outer || within(inner, outer).is_some();
    let withheld = plugin.inventory.withheld.iter().find(|it| is_at(path, &it.path) || is_at(&it.path, path))?;
    let ships = plugin.resources_at(path).next().is_some() || plugin.items.iter().any(|it| is_at(&it.path, path));
    (!ships && !path.is_empty()).then_some(withheld)
}

/// The paths that follow the root variable in shell code.
fn paths_from_root(code: &str) -> Vec<String> {
    let mut paths = Vec::new();
    for (_, token) in variables(&code.replace("$CLAUDE_PLUGIN_ROOT", "${CLAUDE_PLUGIN_ROOT}")) {
        if let Token::Variable { variable: Variable::PluginRoot, path, .. } = token {
            paths.push(path);
        }
    }
    paths
}
