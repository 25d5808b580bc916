//! The name and version under which a source is released.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value as Json};

use crate::error::{Error, Result};
use crate::ir::{Authored, Field, Plugin, Value};
use crate::lower::plain_value;
use crate::project::Project;
use crate::span::Spanned;

/// The keys of a manifest that describe a whole release.
const ABOUT: [(&str, Field); 6] = [
    ("description", Field::Description),
    ("author", Field::Author),
    ("homepage", Field::Homepage),
    ("repository", Field::Repository),
    ("license", Field::License),
    ("keywords", Field::Keywords),
];

static SEMANTIC: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let (number, words) = ("(0|[1-9][0-9]*)", r"[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*");
    let part = format!("({number}|[0-9]*[A-Za-z-][0-9A-Za-z-]*)");
    Regex::new(&format!(r"^{number}\.{number}\.{number}(-{part}(\.{part})*)?(\+{words})?$")).ok()
});

pub struct Release {
    /// The plugin's, or the marketplace's.
    pub name: String,
    pub version: String,
    pub(super) is_set: bool,
    /// The keys of [`ABOUT`] that the source has.
    pub(super) about: Map<String, Json>,
}

/// npm takes only a semantic version. The `v` of a tag is dropped.
pub fn parse_version(text: &str) -> Result<String, String> {
    let version = text.strip_prefix('v').unwrap_or(text);
    match SEMANTIC.as_ref().is_some_and(|pattern| pattern.is_match(version)) {
        true => Ok(version.to_owned()),
        false => Err(format!("`{text}` is not a version like 1.2.3 or 1.2.3-beta.1")),
    }
}

impl Release {
    /// Gives every plugin this version, as if its manifest had it.
    pub fn set_version(project: &mut Project, version: &str) {
        for plugin in &mut project.source.plugins {
            plugin.fields.retain(|authored| authored.field != Field::Version);
            plugin.fields.push(Authored {
                field: Field::Version,
                key: Spanned { value: "version".to_owned(), span: plugin.span.clone() },
                value: Value::Word(version.to_owned()),
                value_span: plugin.span.clone(),
            });
        }
        let Some(marketplace) = &mut project.source.marketplace else { return };
        let local = marketplace.entries.iter_mut().filter(|entry| entry.plugin.is_some());
        local.filter_map(|entry| entry.fields.get_mut("version")).for_each(|own| *own = version.into());
        if let Some(own) = marketplace.fields.get_mut("metadata").and_then(|metadata| metadata.get_mut("version")) {
            *own = version.into();
        }
        marketplace.fields.insert("version".to_owned(), version.into());
    }

    pub fn of(project: &Project) -> Result<Self> {
        let chosen: Vec<_> = project.source.plugins.iter().filter(|it| project.selects_plugin(&it.name)).collect();
        let only = if let [plugin] = chosen[..] { Some(plugin) } else { None };
        let set = project.source.marketplace.as_ref().map(|marketplace| &marketplace.fields);
        let of_set = |key: &str| set.and_then(|it| it.get(key).or_else(|| it.get("metadata")?.get(key))).cloned();
        let find = |key: &str, field| of_set(key).or_else(|| value_in(only?, field));
        let text = |value: Json| value.as_str().map_or_else(|| value.to_string(), str::to_owned);

        let name = of_set("name").map(text).or_else(|| Some(only?.name.clone())).unwrap_or_default();
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        if !name.starts_with(|c: char| c.is_ascii_alphanumeric()) || !name.chars().all(is_plain) {
            return Err(Error::Usage(format!("`{name}` cannot name a package; use ASCII letters, digits and `-`")));
        }
        let manifest = if set.is_some() { "marketplace.json" } else { "plugin.json" };
        let remedy = format!("set `version` in .claude-plugin/{manifest}, or pass --set-version");
        let version = find("version", Field::Version).map(text).ok_or("there is no version to package".to_owned());
        let version = version.and_then(|version| parse_version(&version));
        let version = version.map_err(|fault| Error::Usage(format!("{fault}; {remedy}")))?;
        let about = ABOUT.iter().filter_map(|(key, field)| Some(((*key).to_owned(), find(key, *field)?))).collect();
        Ok(Self { name, version, is_set: set.is_some(), about })
    }
}

fn value_in(plugin: &Plugin, field: Field) -> Option<Json> {
    plugin.fields.iter().find(|authored| authored.field == field).map(|authored| plain_value(&authored.value))
}
