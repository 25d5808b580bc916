//! `commands` as a map in a manifest: each key names a command, whose text is in a file or in the manifest itself.

use std::path::Path;

use super::definition::{self, DefinitionPath};
use super::fields::Context;
use super::manifest::{self, Manifest};
use super::{Loader, schema};
use crate::base::error::Result;
use crate::base::files::FileSystem;
use crate::base::paths::join_path;
use crate::base::span::{Span, Spanned};
use crate::diagnostics::{Finding, Rule};
use crate::ir::{Item, Kind};
use crate::syntax::tree::{Entry, Node};

/// The keys that overrule a command's frontmatter, each with its spelling there.
const OVERRIDES: [(&str, &str); 4] = [
    ("description", "description"),
    ("argumentHint", "argument-hint"),
    ("model", "model"),
    ("allowedTools", "allowed-tools"),
];

impl Loader<'_> {
    pub(super) fn mapped_commands(
        &mut self,
        folder: &str,
        manifest: &Manifest,
        context: &Context,
    ) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        for command in entries(manifest.get("commands")) {
            items.extend(self.mapped_command(folder, command, context)?);
        }
        for command in entries(manifest.listed("commands")) {
            if command.node.get("content").is_some() {
                let message = "Claude Code takes a command's `content` only from the plugin's own manifest";
                let finding = Finding::new(Rule::IgnoredField, &command.key.span, message);
                self.findings.push(finding.help("move the text to a file, and name that under `source`"));
            } else {
                items.extend(self.mapped_command(folder, command, context)?);
            }
        }
        Ok(items)
    }

    fn mapped_command(&mut self, folder: &str, command: &Entry, context: &Context) -> Result<Option<Item>> {
        let Entry { key: name, node } = command;
        let before = self.findings.len();
        schema::manifest::COMMAND.check(&format!("commands.{}", name.value), node, self.findings);
        if self.findings.len() > before {
            return Ok(None);
        }
        let known: Vec<_> = OVERRIDES.iter().map(|(key, _)| *key).chain(["source", "content"]).collect();
        self.findings.extend(super::hooks::unknown_keys(node.map().unwrap_or_default(), &known, "a command"));

        let (path, text) = if let Some(source) = node.get("source") {
            let Some(path) = self.component_path(folder, source) else { return Ok(None) };
            let shown = join_path(folder, &path);
            // A folder's commands keep their own names, so `places` has it.
            if self.files.is_folder(&self.base.join(&shown)) {
                return Ok(None);
            }
            let Some(text) = self.read_text(&shown)? else { return Ok(None) };
            (path, text)
        } else {
            // Escapes keep the text from being a part of the manifest's own, so it stands as a file inside it.
            let shown = format!("{}#commands.{}", join_path(folder, manifest::PATH), name.value);
            let content = node.get("content").and_then(|content| content.text().ok()).unwrap_or_default();
            (format!("commands/{}.md", name.value.replace(':', "/")), Span::file(shown, content.replace("\r\n", "\n")))
        };
        let place = DefinitionPath { kind: Kind::Command, path, stem: name.value.clone() };
        Ok(Some(definition::parse_overruled(&place, Ok(text), &overrides(node), context, self.findings)))
    }
}

fn entries(commands: Option<&Node>) -> &[Entry] {
    commands.and_then(|commands| commands.map().ok()).unwrap_or_default()
}

fn overrides(command: &Node) -> Vec<Entry> {
    let mut overrides = Vec::new();
    for Entry { key, node } in command.map().unwrap_or_default() {
        if let Some((_, in_frontmatter)) = OVERRIDES.iter().find(|(name, _)| *name == key.value) {
            let key = Spanned { value: (*in_frontmatter).to_owned(), span: key.span.clone() };
            overrides.push(Entry { key, node: node.clone() });
        }
    }
    overrides
}

/// The folders that a map names under `source`, from the plugin's root, which is `root`.
pub fn folders(files: &dyn FileSystem, commands: &Node, root: &Path) -> Vec<String> {
    let mut folders = Vec::new();
    for command in entries(Some(commands)) {
        let Some(Ok(source)) = command.node.get("source").map(Node::spanned_text) else { continue };
        if let Ok(path) = manifest::inner_path(&source)
            && files.is_folder(&root.join(&path))
        {
            folders.push(path);
        }
    }
    folders
}
