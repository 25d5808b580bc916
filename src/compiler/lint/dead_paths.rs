//! Paths in a text that are meant for a file of the plugin, and would not reach one.

use std::ops::Range;

use super::Linter;
use super::sentence::{Prose, Sentence, has_any};
use crate::base::paths::{file_name, is_in_a_home, resolve_path, within};
use crate::base::search::places;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::source::text::paths::is_shipped_kind;
use crate::ir::{Item, LoosePath, Plugin, Scope, Text, Token, Variable};
use crate::syntax::markdown::Code;

/// In a sentence with one of these, a file need not be there yet.
const DOUBTS: [&str; 22] = [
    "example",
    "examples",
    "e.g",
    "like",
    "such",
    "if",
    "exists",
    "optional",
    "create",
    "creates",
    "write",
    "writes",
    "save",
    "saves",
    "add",
    "generate",
    "generates",
    "move",
    "not",
    "no",
    "instead",
    "your",
];
/// A sentence with one of these tells people where to put the file themselves.
const INSTALLING: [&str; 6] = ["copy", "install", "installs", "installed", "clone", "symlink"];
/// These programs install or remove what they are given.
const MOVING: [&str; 8] = ["cp", "mv", "rm", "ln", "mkdir", "rsync", "clone", "unzip"];
const HOMES: [&str; 4] = ["~", "$HOME", "${HOME}", "%USERPROFILE%"];

impl Linter<'_> {
    pub(super) fn dead_paths(&mut self) {
        for plugin in self.catalog.plugins {
            for item in &plugin.items {
                for path in &item.body.loose_paths {
                    self.loose_path(&item.body, path, Some(item));
                }
                self.paths_from_roots(plugin, item);
            }
            for text in plugin.texts_in_skills() {
                for path in &text.loose_paths {
                    self.loose_path(text, path, None);
                }
            }
        }
    }

    /// `item` is `None` in a resource.
    fn loose_path(&mut self, text: &Text, path: &LoosePath, item: Option<&Item>) {
        let written = text.slice(&path.range);
        let Some(meant) = &path.meant else {
            // The other files of a skill are full of templates, and nothing says that the model reads them.
            if item.is_some() {
                self.missing_file(text, &path.range, written);
            }
            return;
        };
        let is_from_home =
            is_in_a_home(written) || HOMES.iter().any(|it| written.trim_start_matches('"').starts_with(it));
        let is_right = match self.project.scope {
            Scope::Plugin => false,
            Scope::Project => !is_from_home,
            Scope::User => is_from_home,
        };
        // Much else in `~/.claude` is the user's own, and has a namesake in the plugin.
        if is_right || within(meant, "skills").is_none() && !is_shipped_kind(meant) || meant.starts_with("rules/") {
            return;
        }
        let is_hint = |sentence: Sentence| has_any(&sentence.before, &INSTALLING);
        if Prose::new(text).sentence(&path.range).is_some_and(is_hint)
            || is_moved(text, path)
            || is_fallback(text, meant)
        {
            return;
        }
        let (span, own_folder) = (text.span(&path.range), item.and_then(Item::files_folder));
        let inner = own_folder.and_then(|folder| if meant == folder { Some("") } else { within(meant, folder) });
        let finding = Finding::new(Rule::DeadPath, &span, format!("the text names `{meant}` where no install puts it"));
        let way = match (inner, item) {
            (Some(inner), _) => format!("${{CLAUDE_SKILL_DIR}}/{inner}"),
            (None, Some(_)) if !self.project.source.is_project_folder => format!("${{CLAUDE_PLUGIN_ROOT}}/{meant}"),
            _ => return self.findings.push(finding.help("give the path from the skill's folder").warning()),
        };
        let way = way.trim_end_matches('/');
        let finding = finding.help(format!("write `{way}`")).unsafe_fix(&span, way);
        // Of another skill's file, the text may give this path as a second way.
        let is_own_script = inner.is_some() && is_shipped_kind(meant) && !meant.ends_with(".md");
        self.findings.push(if is_own_script { finding } else { finding.warning() });
    }

    fn paths_from_roots(&mut self, plugin: &Plugin, item: &Item) {
        for mark in &item.body.marks {
            let Token::Variable { variable, path, .. } = &mark.token else { continue };
            let start = match (variable, item.files_folder()) {
                (Variable::SkillFolder, Some(folder)) => folder,
                (Variable::PluginRoot, _) => "",
                _ => continue,
            };
            let Some(target) = resolve_path(start, path).filter(|it| is_shipped_kind(it)) else { continue };
            let is_withheld = plugin.inventory.withheld.iter().any(|it| target.starts_with(&it.path));
            let is_made = target.split('/').any(|name| name.starts_with('.') || name == "node_modules");
            if !is_withheld
                && !is_made
                && plugin.resource(&target).is_none()
                && plugin.items.iter().all(|it| it.path != target)
            {
                self.missing_file(&item.body, &mark.range, path);
            }
        }
    }

    fn missing_file(&mut self, text: &Text, range: &Range<usize>, path: &str) {
        let is_link = text.as_str()[..range.start].ends_with("](");
        let is_code = text.markdown().code_at(range.start) != Code::No;
        // A skill about writing skills names the files of made-up ones.
        if is_code && (is_link || places(text.as_str(), "SKILL.md").nth(2).is_some()) {
            return;
        }
        let is_meant = match Prose::new(text).sentence(range) {
            Some(sentence) => !has_any(&sentence.before, &DOUBTS) && !has_any(&sentence.after, &["if", "exists"]),
            // In a block of code only the skill's own folder tells a command from a sample.
            None => text.slice(range).starts_with("${CLAUDE_SKILL_DIR}"),
        };
        if is_meant && !file_name(path).contains("example") {
            let finding = Finding::new(
                Rule::DeadPath,
                &text.span(range),
                "the text points to a file that the plugin does not have",
            );
            let help = "add the file or correct the path; a file that git ignores does not ship";
            self.findings.push(finding.help(help).warning());
        }
    }
}

fn is_moved(text: &Text, path: &LoosePath) -> bool {
    let before = &text.as_str()[..path.range.start];
    let command = before.rsplit(['\n', '`', '&', ';', '|']).next().unwrap_or_default();
    command.split_whitespace().take(3).any(|word| MOVING.contains(&word))
}

/// The text has the right way to the file too.
fn is_fallback(text: &Text, meant: &str) -> bool {
    text.marks.iter().any(|mark| match &mark.token {
        Token::Variable { variable: Variable::PluginRoot, path, .. } => {
            resolve_path("", path).as_deref() == Some(meant)
        }
        _ => false,
    })
}
