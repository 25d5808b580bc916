//! The components that arcus carries as files without modelling them. Each gets a field, so that it has a fate.

use std::sync::LazyLock;

use regex::Regex;

use super::manifest::Manifest;
use super::schema::manifest::{LANGUAGE_SERVERS, MONITORS};
use super::{Loader, schema};
use crate::base::error::Result;
use crate::base::paths::{folder_of, resolve_path, within};
use crate::base::span::{Span, Spanned};
use crate::diagnostics::{Finding, Rule, Sink};
use crate::ir::vocabulary::{self, COMPONENT_PATHS};
use crate::ir::{Authored, Field, Kind, Plugin, Value, Workflow};
use crate::syntax::tree::{Node, Shape};
use crate::syntax::{json, read};

/// The fields whose values name files of the plugin.
const NAMING_FILES: [Field; 6] =
    [Field::LanguageServers, Field::Monitors, Field::OutputStyles, Field::Themes, Field::Workflows, Field::Types];

static WORKFLOW_NAME: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"(?s)export\s+const\s+meta\s*=\s*\{.*?\bname["']?\s*:\s*["'`]([^"'`\n]+)"#).ok());

/// Whether a value of `mcpServers` is a packed server, which the host unpacks.
pub fn is_bundle(node: &Node) -> bool {
    node.text().is_ok_and(|path| path.ends_with(".mcpb") || path.ends_with(".dxt"))
}

impl Loader<'_> {
    /// `hooks` are the plugin's declarations of hooks. Its resources have to be there already.
    pub(super) fn add_carried(&mut self, plugin: &mut Plugin, manifest: &Manifest, hooks: &[Node]) -> Result<()> {
        for field in NAMING_FILES {
            let mut places = self.named_places(plugin, manifest, field);
            // A manifest's list of workflows replaces their folder.
            if field != Field::Workflows || manifest.get("workflows").is_none() {
                places.extend(default_place(field).map(str::to_owned));
            }
            for place in places {
                self.read_component(plugin, field, &place)?;
            }
        }
        for (place, field) in COMPONENT_PATHS {
            add_default_files(plugin, *field, place);
        }
        self.add_bundles(plugin, manifest);
        self.add_hook_module(plugin, hooks);
        Ok(())
    }

    /// The paths under a field's key, at the top of the manifest or in `experimental`.
    fn named_places(&mut self, plugin: &Plugin, manifest: &Manifest, field: Field) -> Vec<String> {
        let key = vocabulary::key_of(Kind::Plugin, field).unwrap_or_default();
        let experimental = manifest.get("experimental").and_then(|experimental| experimental.get(key));
        let mut places = Vec::new();
        for node in manifest.get(key).into_iter().chain(experimental).flat_map(Node::one_or_more) {
            if matches!(node.shape, Shape::Scalar { plain: false, .. }) {
                places.extend(self.custom_path(&plugin.folder, node));
            }
        }
        places
    }

    /// Checks the JSON of language servers and monitors, and learns the names of workflows.
    fn read_component(&mut self, plugin: &mut Plugin, field: Field, place: &str) -> Result<()> {
        let form = match field {
            Field::Workflows => return self.read_workflows(plugin, place),
            Field::LanguageServers => &LANGUAGE_SERVERS,
            Field::Monitors => &MONITORS,
            _ => return Ok(()),
        };
        let Some(resource) = plugin.resource(place) else { return Ok(()) };
        let text = read::text_file(self.files, &resource.on_disk, &plugin.shown_path(place))?;
        if let Some(content) = self.findings.ok(text.and_then(|text| json::parse(&text))) {
            form.check(vocabulary::key_of(Kind::Plugin, field).unwrap_or_default(), &content, self.findings);
        }
        Ok(())
    }

    fn read_workflows(&mut self, plugin: &mut Plugin, place: &str) -> Result<()> {
        for resource in &plugin.resources {
            if !resource.path.ends_with(".js") || !(resource.path == place || lies_directly_in(&resource.path, place)) {
                continue;
            }
            let Ok(script) = read::text_file(self.files, &resource.on_disk, &resource.path)? else { continue };
            if let Some(found) = WORKFLOW_NAME.as_ref().and_then(|pattern| pattern.captures(script.text())) {
                plugin.workflows.push(Workflow { name: found[1].to_owned(), path: resource.path.clone() });
            }
        }
        Ok(())
    }

    fn add_bundles(&mut self, plugin: &mut Plugin, manifest: &Manifest) {
        let servers = manifest.get("mcpServers").map_or(&[][..], Node::one_or_more);
        let mut bundles = Vec::new();
        for node in servers.iter().filter(|node| is_bundle(node)) {
            match node.text() {
                Ok(url) if schema::is_url(url) => bundles.push(url.to_owned()),
                _ => bundles.extend(self.component_path(&plugin.folder, node).map(|path| format!("./{path}"))),
            }
        }
        if let Some(key) = servers.iter().find(|node| is_bundle(node)).and_then(|node| node.spanned_text().ok()) {
            let (value, value_span) = (Value::Data(bundles.into()), key.span.clone());
            plugin.fields.push(Authored { field: Field::McpServers, key, value, value_span });
        }
    }

    /// `modules` in a hooks file names one script, from that file's folder.
    fn add_hook_module(&mut self, plugin: &mut Plugin, hooks: &[Node]) {
        let mut modules = Vec::new();
        for list in hooks.iter().filter_map(|declaration| declaration.get("modules")) {
            modules.extend(self.findings.ok(list.list()).unwrap_or_default());
        }
        if let Some(second) = modules.get(1) {
            let finding = Finding::new(Rule::InvalidValue, &second.span, "a plugin has only one hooks module");
            self.findings.push(finding.help("import this one from the first"));
        }
        let Some(module) = modules.first() else { return };
        let Some(written) = self.findings.ok(module.text()) else { return };
        let hooks_file = within(module.span.path(), &plugin.folder).unwrap_or_default();
        let Some(path) = resolve_path(folder_of(hooks_file), written).filter(|path| plugin.resource(path).is_some())
        else {
            let message = format!("`{written}` is no file that the plugin ships");
            let finding = Finding::new(Rule::InvalidValue, &module.span, message);
            return self.findings.push(finding.help("correct the path; it starts in the folder of this file"));
        };
        let key = Spanned { value: "modules".to_owned(), span: module.span.clone() };
        let value = Value::Files(vec![path]);
        plugin.fields.push(Authored { field: Field::Hooks, key, value, value_span: module.span.clone() });
    }
}

fn default_place(field: Field) -> Option<&'static str> {
    COMPONENT_PATHS.iter().find(|(_, of)| *of == field).map(|(place, _)| *place)
}

/// `workflows/` and `themes/` are common names, so only what the host would load from them counts.
fn add_default_files(plugin: &mut Plugin, field: Field, place: &str) {
    let is_component = |path: &str| match field {
        Field::Workflows => lies_directly_in(path, place) && plugin.workflows.iter().any(|it| it.path == path),
        Field::Themes => lies_directly_in(path, place) && path.ends_with(".json"),
        _ => path == place || within(path, place).is_some(),
    };
    let paths = plugin.resources.iter().map(|resource| &resource.path);
    let files: Vec<_> = paths.filter(|path| is_component(path)).cloned().collect();
    let Some(first) = files.first() else { return };
    let span = Span::path_only(plugin.shown_path(first));
    let key = Spanned { value: place.to_owned(), span: span.clone() };
    plugin.fields.push(Authored { field, key, value: Value::Files(files), value_span: span });
}

fn lies_directly_in(path: &str, folder: &str) -> bool {
    within(path, folder).is_some_and(|name| !name.contains('/'))
}
