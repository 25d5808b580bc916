//! The other hosts' manifests that a plugin keeps by hand, into `arcus.toml`.

use std::path::Path;

use serde_json::Value as Json;
use toml_edit::{Array, DocumentMut, Item, Table, Value};

use crate::base::error::{Error, Result};
use crate::base::files::Disk;
use crate::base::paths::resolve;
use crate::base::span::{Span, Spanned};
use crate::diagnostics::{Finding, Rule, Sink};
use crate::frontend::project::Project;
use crate::frontend::source::{MANIFEST_PATH, links};
use crate::frontend::{config, manifest};
use crate::hosts::{self, Host, ManifestField, Support};
use crate::ir::{Field, Kind, Plugin, Scope};
use crate::output::fix::FixedFile;
use crate::output::toml_value;
use crate::syntax::{json, read};

/// One hand-written manifest.
pub struct ReadManifest {
    pub host: &'static str,
    pub path: String,
    /// Those that the source does not give the host anyway.
    pub fields: Vec<ManifestField>,
    /// The shown paths of the files that they name, and that do not ship yet.
    unshipped: Vec<String>,
}

/// `named` are the hosts to look for, or none for all.
pub fn find(project: &Project, named: &[String], findings: &mut Vec<Finding>) -> Result<Vec<ReadManifest>> {
    let tables = hosts::ids().into_iter().map(Host::load).collect::<Result<Vec<_>>>()?;
    let place_of = |host: &Host| host.layout(Scope::Plugin).manifest.clone();
    let mut manifests = Vec::new();
    for host in &tables {
        let Some(place) = place_of(host).filter(|place| place != MANIFEST_PATH) else { continue };
        // A `plugin.json` could be that of several hosts.
        let is_its_alone = tables.iter().filter(|other| place_of(other).as_ref() == Some(&place)).count() == 1;
        let is_wanted = match named {
            [] => is_its_alone || project.selected.contains(&host.id),
            _ => named.iter().any(|id| id == host.id),
        };
        for plugin in project.source.plugins.iter().filter(|_| is_wanted) {
            manifests.extend(read_manifest(project, plugin, host, plugin.shown_path(&place), findings)?);
        }
    }
    Ok(manifests)
}

fn read_manifest(
    project: &Project,
    plugin: &Plugin,
    host: &Host,
    path: String,
    findings: &mut Vec<Finding>,
) -> Result<Option<ReadManifest>> {
    let (files, on_disk) = (project.files(), project.base.join(&path));
    let boundary = files.repository_of(&project.base).unwrap_or(&project.base);
    if !files.has_entry(&on_disk) || findings.ok(links::follow(files, &on_disk, &path, boundary)).is_none() {
        return Ok(None);
    }
    let root = read::text_file(files, &on_disk, &path)?.and_then(|text| json::parse(&text));
    let Some(root) = findings.ok(root) else { return Ok(None) };
    let Some(entries) = findings.ok(root.map()) else { return Ok(None) };
    let is_one_of_several = project.source.plugins.len() > 1;
    let owner = is_one_of_several.then(|| Spanned { value: plugin.name.clone(), span: plugin.span.clone() });

    let mut manifest = ReadManifest { host: host.id, path, fields: Vec::new(), unshipped: Vec::new() };
    for entry in entries {
        let whole = ManifestField { plugin: owner.clone(), key: entry.key.clone(), value: entry.node.to_json() };
        for field in host.split_by_rows(&whole).into_iter().filter(|field| !is_built_anyway(plugin, host, field)) {
            if let Err(fault) = host.check_manifest_field(&field) {
                findings.push(left_out(host, &field, &fault));
                continue;
            }
            let row = host.key(Kind::Plugin, Scope::Plugin, &field.key.value);
            let named = field.texts().into_iter().filter_map(|text| row?.file_named_by(text));
            let unshipped = named.filter(|path| plugin.resource(path).is_none()).map(|path| plugin.shown_path(&path));
            manifest.unshipped.extend(unshipped.filter(|path| is_plain_file(project, path)));
            manifest.fields.push(field);
        }
    }
    Ok(Some(manifest))
}

/// `include` would make a secret ship too, so only Markdown, which a context file is, goes there unasked.
fn is_plain_file(project: &Project, path: &str) -> bool {
    path.ends_with(".md") && manifest::is_inside(path) && project.files().is_file(&project.base.join(path))
}

/// Whether a field says nothing, or what the host's build says without it.
fn is_built_anyway(plugin: &Plugin, host: &Host, field: &ManifestField) -> bool {
    let (key, value) = (field.key.value.as_str(), &field.value);
    if value.is_null() || value.as_array().is_some_and(Vec::is_empty) || key == "$schema" {
        return true;
    }
    let Some(row) = host.key(Kind::Plugin, Scope::Plugin, key).filter(|row| row.support == Support::Honoured) else {
        // As in `"skills": "./skills/"`.
        return value.as_str().is_some_and(|path| path.trim_start_matches("./").trim_end_matches('/') == key);
    };
    let in_source = |field: &Field| match field {
        Field::Name => Some(plugin.name.as_str().into()),
        _ => Some(plugin.field(*field)?.value.to_json()),
    };
    row.fields.iter().find_map(in_source).or(row.default.clone()).as_ref() == Some(value)
}

fn left_out(host: &Host, field: &ManifestField, fault: &Finding) -> Finding {
    let message = format!("`{}` is left out: {}", field.key.value, fault.message);
    let help =
        "the build takes a plugin's name, version and components from the source; check that they serve this host";
    Finding::new(Rule::NotImported, &field.key.span, message).for_host(host.id).help(help)
}

/// Adds to `arcus.toml`, or makes it. A value that is there already stays.
pub fn save(project: &Project, manifests: &[ReadManifest]) -> Result<()> {
    let path = resolve(&project.base.join(config::FILE_NAME));
    let before = text_of(&path)?;
    let unreadable = || Error::Usage(format!("{} cannot be edited; save it as UTF-8", config::FILE_NAME));
    let mut document: DocumentMut = before.parse().map_err(|_| unreadable())?;
    for manifest in manifests {
        if !project.selected.contains(&manifest.host) {
            add_to_list(&mut document, "hosts", &project.selected, manifest.host);
        }
        for path in &manifest.unshipped {
            add_to_list(&mut document, "include", &[], &format!("/{path}"));
        }
        for field in &manifest.fields {
            let mut keys = vec!["host", manifest.host];
            match &field.plugin {
                Some(plugin) => keys.extend(["manifest-of", &plugin.value]),
                None => keys.push("manifest"),
            }
            keys.extend(field.key.value.split('.'));
            set_if_absent(document.as_item_mut(), &keys, &field.value);
        }
    }
    let mut file = FixedFile::of(&path, config::FILE_NAME)?;
    if !file.edit(&before, [(0..before.len(), document.to_string().as_str())]) {
        return Err(unreadable());
    }
    file.save()
}

fn text_of(path: &Path) -> Result<String> {
    if !path.exists() {
        return Ok(String::new());
    }
    Ok(read::text_file(&Disk, path, config::FILE_NAME)?.as_ref().map(Span::text).unwrap_or_default().to_owned())
}

fn add_to_list(document: &mut DocumentMut, key: &str, default: &[&str], item: &str) {
    let list = document.entry(key).or_insert_with(|| Array::from_iter(default.iter().copied()).into());
    if let Some(list) = list.as_array_mut().filter(|list| list.iter().all(|known| known.as_str() != Some(item))) {
        list.push(item);
    }
}

fn set_if_absent(item: &mut Item, keys: &[&str], value: &Json) -> Option<()> {
    let (key, inner) = keys.split_first()?;
    let is_inline = item.is_inline_table();
    let entry = item.as_table_like_mut()?.entry(key);
    if inner.is_empty() {
        entry.or_insert(toml_value(value).into());
        return Some(());
    }
    let mut table = Table::new();
    table.set_implicit(true);
    let empty = if is_inline { Value::from(table.into_inline_table()).into() } else { Item::Table(table) };
    set_if_absent(entry.or_insert(empty), inner, value)
}
