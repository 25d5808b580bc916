//! `.claude-plugin/plugin.json`: the plugin's name, and where its components lie.

use std::path::Path;

use unicode_normalization::UnicodeNormalization;

use super::{Loader, definition, listing, schema};
use crate::base::error::Result;
use crate::base::paths::join_path;
use crate::base::span::{Span, Spanned};
use crate::diagnostics::{Finding, Rule, Sink};
use crate::syntax::json;
use crate::syntax::tree::{Entry, Node};

pub const PATH: &str = ".claude-plugin/plugin.json";

/// The keys that say where components lie. Output has them in each host's default place, so these keys end here.
pub const PLACE_KEYS: [&str; 5] = ["agents", "skills", "commands", "hooks", "mcpServers"];

pub struct Manifest {
    pub entries: Vec<Entry>,
    /// The marketplace entry's keys among [`PLACE_KEYS`]. They add to what the plugin has by itself.
    pub listed_places: Vec<Entry>,
    /// There is a `plugin.json`. Without one, the marketplace entry stands in for it.
    pub has_file: bool,
    pub span: Span,
}

impl Manifest {
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries.iter().find(|entry| entry.key.value == key).map(|entry| &entry.node)
    }

    pub fn listed(&self, key: &str) -> Option<&Node> {
        self.listed_places.iter().find(|entry| entry.key.value == key).map(|entry| &entry.node)
    }
}

impl Loader<'_> {
    /// The plugin's manifest, merged with its marketplace entry.
    pub(super) fn manifest(&mut self, folder: &str, from_entry: &[Entry]) -> Result<Manifest> {
        let shown = join_path(folder, PATH);
        let root = self.read_json(&shown)?;
        let span = root.as_ref().map_or_else(|| Span::path_only(shown), |root| root.span.first_line());
        let own = root.as_ref().and_then(|root| self.findings.ok(root.map())).unwrap_or_default();
        if root.as_ref().is_some_and(|root| root.map().is_ok() && root.get("name").is_none()) {
            self.findings.push(schema::mended(&span, "Claude Code loads no manifest without `name`", "add it"));
        }
        let mut manifest =
            Manifest { entries: own.to_vec(), listed_places: Vec::new(), has_file: root.is_some(), span };
        listing::merge(self.files, &mut manifest, from_entry, &self.base.join(folder), self.findings);
        Ok(manifest)
    }

    pub(super) fn read_json(&mut self, shown: &str) -> Result<Option<Node>> {
        Ok(self.read_text(shown)?.and_then(|file| self.findings.ok(json::parse(&file))))
    }

    /// The manifest's `name`, or else one made from the folder's.
    pub(super) fn plugin_name(&mut self, manifest: &Manifest, folder: &Path) -> String {
        if let Some(node) = manifest.get("name")
            && let Ok(name) = node.text()
        {
            let space = name.contains(char::is_whitespace).then_some("it has a space");
            let Some(fault) = definition::name_fault(name).or(space) else { return name.nfc().collect() };
            let message = format!("`{name}` cannot be the name of a plugin: {fault}");
            let finding = Finding::new(Rule::InvalidValue, &node.span, message);
            self.findings.push(finding.help("use lower-case letters, digits and hyphens"));
        }
        let folder_name = folder.file_name().unwrap_or_default().to_string_lossy().nfc().collect::<String>();
        let words = folder_name.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
        let name = words.collect::<Vec<_>>().join("-");
        if definition::name_fault(&name).is_none() { name } else { "plugin".to_owned() }
    }

    /// As [`Self::custom_path`], for a key that the build does not repeat.
    pub(super) fn component_path(&mut self, folder: &str, node: &Node) -> Option<String> {
        let path = self.custom_path(folder, node)?;
        if node.text().is_ok_and(|written| written != "." && !written.starts_with("./")) {
            let fault = "Claude Code takes only a path that starts with `./`";
            self.findings.push(schema::mended(&node.span, fault, format!("write `./{path}`")));
        }
        Some(path)
    }

    /// The path that a manifest names, from the root of the plugin in `folder`.
    pub(super) fn custom_path(&mut self, folder: &str, node: &Node) -> Option<String> {
        let written = self.findings.ok(node.spanned_text())?;
        let path = self.findings.ok(inner_path(&written))?;
        if !self.files.has_entry(&self.base.join(folder).join(&path)) {
            let finding = Finding::new(Rule::InvalidValue, &node.span, format!("`{}` does not exist", written.value));
            self.findings.push(finding.help("correct the path; it starts at the plugin's root"));
            return None;
        }
        Some(path)
    }
}

/// A path that stays inside the folder it starts in, without `./`.
pub fn inner_path(written: &Spanned<String>) -> Result<String, Finding> {
    let path = written.value.strip_prefix("${CLAUDE_PLUGIN_ROOT}/").unwrap_or(&written.value);
    let parts: Vec<_> = path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
    if path.starts_with(['/', '\\']) || parts.iter().any(|part| *part == ".." || part.contains(':')) {
        return Err(Finding::new(Rule::UnsafePath, &written.span, format!("`{path}` leads out of its folder"))
            .help("write a path that starts with `./` and has no `..`"));
    }
    Ok(parts.join("/"))
}
