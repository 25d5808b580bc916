//! The name and version under which a source is released.

use serde_json::{Map, Value as Json};

use crate::base::error::{Error, Result};
use crate::base::span::Spanned;
use crate::base::version::parse_version;

use crate::frontend::project::Project;
use crate::hosts::Named;
use crate::ir::{Authored, Field, Plugin, Value};

/// The keys of a manifest that describe a whole release.
const ABOUT: [(&str, Field); 6] = [
    ("description", Field::Description),
    ("author", Field::Author),
    ("homepage", Field::Homepage),
    ("repository", Field::Repository),
    ("license", Field::License),
    ("keywords", Field::Keywords),
];

pub struct Release {
    /// The plugin's, or for a set of several the marketplace's.
    pub name: String,
    /// The name of the marketplace that people add.
    pub(super) marketplace: String,
    /// An installable repository needs none: hosts then go by its commits.
    pub(super) own_version: Option<String>,
    pub(super) is_set: bool,
    /// The keys of [`ABOUT`] that the source has.
    pub(super) about: Map<String, Json>,
}

impl Release {
    /// Gives the release this version, as if its manifests had it. Among several, a plugin keeps a version of its own.
    pub fn set_version(project: &mut Project, version: &str) {
        let is_single = project.chosen_plugins().count() == 1;
        for plugin in &mut project.source.plugins {
            if !is_single && value_in(plugin, Field::Version).is_some() {
                continue;
            }
            plugin.fields.retain(|authored| authored.field != Field::Version);
            plugin.fields.push(Authored {
                field: Field::Version,
                key: Spanned { value: "version".to_owned(), span: plugin.span.clone() },
                value: Value::Word(version.to_owned()),
                value_span: plugin.span.clone(),
            });
        }
        let Some(marketplace) = &mut project.source.marketplace else { return };
        for entry in marketplace.entries.iter_mut().filter(|entry| is_single && entry.plugin.is_some()) {
            if let Some(own) = entry.fields.get_mut("version") {
                *own = version.into();
            }
        }
        if let Some(own) = marketplace.fields.get_mut("metadata").and_then(|metadata| metadata.get_mut("version")) {
            *own = version.into();
        }
        marketplace.fields.insert("version".to_owned(), version.into());
    }

    /// For archives and trees, which need a version.
    pub fn versioned(project: &Project) -> Result<Self> {
        let mut release = Self::of(project)?;
        let is_alone = project.source.marketplace.as_ref().is_none_or(|marketplace| marketplace.entries.len() == 1);
        let manifest = if is_alone { "plugin.json" } else { "marketplace.json" };
        let remedy = format!("set `version` in .claude-plugin/{manifest}, or pass --set-version");
        let version = release.own_version.as_deref().ok_or("there is no version to package".to_owned());
        let version = version.and_then(parse_version).map_err(|fault| Error::Usage(format!("{fault}; {remedy}")))?;
        release.own_version = Some(version);
        Ok(release)
    }

    pub fn version(&self) -> &str {
        self.own_version.as_deref().unwrap_or("0.0.0")
    }

    pub fn of(project: &Project) -> Result<Self> {
        let chosen: Vec<_> = project.chosen_plugins().collect();
        let only = if let [plugin] = chosen[..] { Some(plugin) } else { None };
        let set = project.source.marketplace.as_ref().map(|marketplace| &marketplace.fields);
        let of_set = |key: &str| set.and_then(|it| it.get(key).or_else(|| it.get("metadata")?.get(key))).cloned();
        // A marketplace that lists one plugin is only the way to install that plugin.
        let is_alone = project.source.marketplace.as_ref().is_none_or(|marketplace| marketplace.entries.len() == 1);
        let alone = if is_alone { only } else { None };
        let find = |key: &str, field| {
            let own = only.and_then(|plugin| value_in(plugin, field));
            if is_alone { own.or(of_set(key)) } else { of_set(key).or(own) }
        };
        let text = |value: Json| value.as_str().map_or_else(|| value.to_string(), str::to_owned);

        let name = alone.map(|plugin| plugin.name.clone()).or(of_set("name").map(text)).unwrap_or_default();
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        if !name.starts_with(|c: char| c.is_ascii_alphanumeric()) || !name.chars().all(is_plain) {
            return Err(Error::Usage(format!("`{name}` cannot name a package; use ASCII letters, digits and `-`")));
        }
        let own_version = find("version", Field::Version).map(text);
        let about = ABOUT.iter().filter_map(|(key, field)| Some(((*key).to_owned(), find(key, *field)?))).collect();
        let marketplace = of_set("name").map_or_else(|| marketplace_for(project, &name), text);
        Ok(Self { name, marketplace, own_version, is_set: set.is_some(), about })
    }
}

/// A plugin's own name, unless a host refuses that for a marketplace.
fn marketplace_for(project: &Project, plugin: &str) -> String {
    let mut rows = project.hosts.iter().flat_map(|host| &host.refused_names);
    let is_refused = rows.any(|row| row.refuses(Named::Marketplace, plugin, &Json::Null));
    if is_refused { format!("plugin-{plugin}") } else { plugin.to_owned() }
}

fn value_in(plugin: &Plugin, field: Field) -> Option<Json> {
    Some(plugin.field(field)?.value.to_json())
}
