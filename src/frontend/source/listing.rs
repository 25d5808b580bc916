//! What a marketplace entry adds to the manifest of the plugin that it lists, as Claude Code merges the two.

use std::path::Path;

use super::manifest::{Manifest, PLACE_KEYS};
use super::plugin::{HOOKS_FILE, SERVERS_FILE};
use super::schema::mended;
use crate::base::files::FileSystem;
use crate::diagnostics::{Finding, Rule};
use crate::ir::{Field, Kind, vocabulary};
use crate::syntax::tree::{Entry, Node, Shape};

/// `root` is the plugin's folder.
pub fn merge(
    files: &dyn FileSystem,
    manifest: &mut Manifest,
    listed: &[Entry],
    root: &Path,
    findings: &mut Vec<Finding>,
) {
    for entry in listed {
        let key = entry.key.value.as_str();
        let field = vocabulary::field(Kind::Plugin, key);
        let own = manifest.entries.iter().position(|own| own.key.value == key);
        if key == "hooks" && entry.node.map().is_err() {
            findings.push(hooks_by_path(entry));
        } else if key != "mcpServers" && PLACE_KEYS.contains(&key) {
            manifest.listed_places.push(entry.clone());
        } else if matches!(field, Some(Field::OutputStyles | Field::Themes | Field::Dependencies)) {
            append(files, manifest, entry, root);
        } else if !manifest.has_file {
            manifest.entries.push(entry.clone());
        } else if field == Some(Field::DefaultEnabled) {
            manifest.entries.retain(|own| own.key.value != key);
            manifest.entries.push(entry.clone());
        } else if key == "mcpServers" || field.is_some_and(|field| !field.only_describes(Kind::Plugin)) {
            let repeats = own.is_some_and(|own| manifest.entries[own].node.to_json() == entry.node.to_json());
            if !repeats && !names_only(&entry.node, SERVERS_FILE) {
                findings.push(beside_a_manifest(entry));
            }
        } else if own.is_none() {
            manifest.entries.push(entry.clone());
        }
    }
}

/// An entry's list adds to the manifest's, or to the default folder, which a manifest's list would replace.
fn append(files: &dyn FileSystem, manifest: &mut Manifest, entry: &Entry, root: &Path) {
    let own = manifest.entries.iter().position(|own| own.key.value == entry.key.value);
    let mut items = own.map_or_else(Vec::new, |own| manifest.entries.remove(own).node.one_or_more().to_vec());
    let field = vocabulary::field(Kind::Plugin, &entry.key.value);
    let default = vocabulary::COMPONENT_PATHS.iter().find(|(_, of)| Some(*of) == field);
    if let Some((folder, _)) = default
        && own.is_none()
        && files.is_folder(&root.join(folder))
    {
        let shape = Shape::Scalar { text: format!("./{folder}"), plain: false };
        items.push(Node { span: entry.node.span.clone(), shape });
    }
    if items.is_empty() {
        return manifest.entries.push(entry.clone());
    }
    let mut seen: std::collections::HashSet<_> = items.iter().map(same_for_equals).collect();
    items.extend(entry.node.one_or_more().iter().filter(|item| seen.insert(same_for_equals(item))).cloned());
    let node = Node { span: entry.node.span.clone(), shape: Shape::List(items.into()) };
    manifest.entries.push(Entry { key: entry.key.clone(), node });
}

fn same_for_equals(node: &Node) -> String {
    node.text().map_or_else(|_| node.to_json().to_string(), |path| path.trim_end_matches('/').to_owned())
}

/// Whether a value names nothing but a file that is read anyway.
fn names_only(node: &Node, file: &str) -> bool {
    node.one_or_more().iter().all(|path| path.text().is_ok_and(|path| path.trim_start_matches("./") == file))
}

fn hooks_by_path(entry: &Entry) -> Finding {
    let message = "Claude Code takes a marketplace entry's `hooks` only as a map of events";
    if names_only(&entry.node, HOOKS_FILE) {
        return mended(&entry.node.span, message, format!("remove the key; {HOOKS_FILE} is read without it"));
    }
    Finding::new(Rule::IgnoredField, &entry.key.span, message).help("move the key to the plugin's own plugin.json")
}

fn beside_a_manifest(entry: &Entry) -> Finding {
    let message = format!("a marketplace entry's `{}` is ignored where the plugin has a manifest", entry.key.value);
    Finding::new(Rule::IgnoredField, &entry.key.span, message).help("move the key to the plugin's own plugin.json")
}

/// The plugin's own declarations of hooks, less what the entry's replace, and then the entry's.
///
/// Beside a manifest the entry replaces the events that it has. Without one it replaces them all.
pub fn with_listed_hooks(own: Vec<Node>, manifest: &Manifest, findings: &mut Vec<Finding>) -> Vec<Node> {
    let Some(listed) = manifest.listed("hooks") else { return own };
    let listed_events = listed.get("hooks").unwrap_or(listed);
    let mut stays = |event: &Entry| {
        let replacement = listed_events.get(&event.key.value);
        if manifest.has_file && replacement.is_none() {
            return true;
        }
        if replacement.map(Node::to_json) != Some(event.node.to_json()) {
            let message = "the `hooks` of the marketplace entry replace these, which never run";
            let finding = Finding::new(Rule::IgnoredField, &event.key.span, message);
            findings.push(finding.help("keep the plugin's hooks in one place").warning());
        }
        false
    };
    let mut nodes: Vec<_> = own.iter().map(|node| keep_events(node, &mut stays)).collect();
    nodes.push(listed.clone());
    nodes
}

/// `declaration` is a map of events, bare or wrapped in `hooks`.
fn keep_events(declaration: &Node, stays: &mut impl FnMut(&Entry) -> bool) -> Node {
    let Shape::Map(entries) = &declaration.shape else { return declaration.clone() };
    let is_wrapped = declaration.get("hooks").is_some() || declaration.get("modules").is_some();
    let mut kept = Vec::new();
    for entry in entries.iter() {
        if entry.key.value == "hooks" {
            kept.push(Entry { key: entry.key.clone(), node: keep_events(&entry.node, stays) });
        } else if is_wrapped || stays(entry) {
            kept.push(entry.clone());
        }
    }
    Node { span: declaration.span.clone(), shape: Shape::Map(kept.into()) }
}
