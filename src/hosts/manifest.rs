//! The fields of a host's own plugin manifest that `arcus.toml` sets. They are checked against its table like all others.

use serde_json::Value;

use super::fields::Type;
use super::{FieldRow, Host, Support};
use crate::base::paths::resolve_path;
use crate::base::span::Spanned;
use crate::base::words::choose_from;
use crate::diagnostics::{Finding, Rule, Sink};
use crate::ir::{Field, Kind, Scope};

#[derive(Clone, Debug)]
pub struct ManifestField {
    /// `None` for every plugin.
    pub plugin: Option<Spanned<String>>,
    /// As a row spells it, once the host has taken the field.
    pub key: Spanned<String>,
    pub value: Value,
}

impl ManifestField {
    pub fn is_for(&self, plugin: &str) -> bool {
        self.plugin.as_ref().is_none_or(|own| own.value == plugin)
    }

    /// The value if it is text, or the texts in it.
    pub fn texts(&self) -> Vec<&str> {
        let items = self.value.as_array().map_or(std::slice::from_ref(&self.value), Vec::as_slice);
        items.iter().filter_map(Value::as_str).collect()
    }
}

/// The type of a neutral field that only describes a plugin, and may differ from host to host.
fn type_of_shown(field: Field) -> Option<Type> {
    use Field::*;
    match field {
        Description | DisplayName | Homepage | Repository | License | Icon => Some(Type::String),
        SupportUrl | DocumentationUrl | PrivacyPolicyUrl | TermsOfServiceUrl => Some(Type::String),
        Keywords | Screenshots => Some(Type::Strings),
        Author | Metadata => Some(Type::Map),
        _ => None,
    }
}

impl FieldRow {
    /// Whether an author may set the key for one host. What a plugin does is the source's to say, and arcus's to write.
    fn is_settable(&self) -> bool {
        let is_shown = self.fields.iter().all(|field| type_of_shown(*field).is_some());
        self.support == Support::Honoured && self.default.is_none() && is_shown
    }

    /// The file that a value of this row names, from the plugin's root. A path that leaves the plugin stays as it is.
    pub fn file_named_by(&self, text: &str) -> Option<String> {
        if self.file.as_ref()?.or_url && text.starts_with("https://") {
            return None;
        }
        let inner = if text.starts_with('/') { None } else { resolve_path("", text) };
        Some(inner.unwrap_or_else(|| text.to_owned()))
    }
}

impl Host {
    /// The fields that the host takes, one for each row. The others are findings.
    pub fn taken_manifest_fields(&self, fields: &[ManifestField], findings: &mut Vec<Finding>) -> Vec<ManifestField> {
        let mut taken = Vec::new();
        for field in fields.iter().flat_map(|field| self.split_by_rows(field)) {
            let checked = self.check_manifest_field(&field).map_err(|finding| finding.for_host(self.id));
            taken.extend(findings.ok(checked).map(|()| field));
        }
        taken
    }

    /// A table whose keys have rows of their own, as one field for each key.
    pub fn split_by_rows(&self, field: &ManifestField) -> Vec<ManifestField> {
        let (start, span) = (format!("{}.", field.key.value), &field.key.span);
        let has_inner_rows = self.manifest_keys().any(|key| key.starts_with(&start));
        let Some(inner) = field.value.as_object().filter(|_| has_inner_rows) else { return vec![field.clone()] };
        let mut fields = Vec::new();
        for (key, value) in inner {
            let rest = span.at(span.range.end..span.file.text.len());
            let span = if rest.text().contains(key) { rest.narrow_to(key) } else { span.clone() };
            let key = Spanned { value: format!("{start}{key}"), span };
            fields.push(ManifestField { plugin: field.plugin.clone(), key, value: value.clone() });
        }
        fields
    }

    fn manifest_keys(&self) -> impl Iterator<Item = &str> + Clone {
        self.rows(Kind::Plugin, Scope::Plugin).filter(|row| row.is_settable()).filter_map(|row| row.key.as_deref())
    }

    pub fn check_manifest_field(&self, field: &ManifestField) -> Result<(), Finding> {
        let Spanned { value: key, span } = &field.key;
        let Some(row) = self.key(Kind::Plugin, Scope::Plugin, key) else {
            let help = match self.manifest_keys().next() {
                Some(_) => choose_from(key, self.manifest_keys()),
                None => "remove the key; this host's manifest has none to set".to_owned(),
            };
            let message = format!("the manifest for {} has no field `{key}` to set", self.title());
            return Err(Finding::new(Rule::UnknownField, span, message).help(help));
        };
        if row.support != Support::Honoured {
            let harm =
                if row.support == Support::Destructive { "would bypass the build" } else { "would have no effect" };
            let finding = Finding::new(Rule::IgnoredField, span, format!("`{key}` {harm}"));
            return Err(finding.effect(self.id, row.effect(), &row.evidence).help("remove the key"));
        }
        if !row.is_settable() {
            let finding = Finding::new(Rule::InvalidValue, span, format!("`{key}` cannot be set for one host"));
            return Err(finding.help("remove the key; the build takes it from the source"));
        }
        let unmet = row.fields.iter().filter_map(|it| type_of_shown(*it)).find(|it| !it.accepts(&field.value));
        if unmet.is_some() || !row.accepts(&field.value) {
            let expected = unmet.map_or_else(|| row.expected(), |it| it.to_string());
            let finding = Finding::new(Rule::InvalidValue, span, format!("`{key}` has to be {expected}"));
            return Err(finding.help("change the value"));
        }
        if let Some(limit) = row.limit.filter(|_| field.texts().iter().any(|text| row.is_over_limit(text))) {
            let finding = Finding::new(Rule::OverLimit, span, format!("the `{key}` is longer than {limit} characters"));
            return Err(finding.effect(self.id, row.effect(), &row.evidence).help(format!("shorten it to {limit}")));
        }
        Ok(())
    }

    /// The files of a plugin that its manifest is to name, from the plugin's root.
    pub fn files_in_manifest(&self, plugin: &str) -> Vec<String> {
        let mut files = Vec::new();
        for field in self.config.manifest.iter().filter(|field| field.is_for(plugin)) {
            let Some(row) = self.key(Kind::Plugin, Scope::Plugin, &field.key.value) else { continue };
            files.extend(field.texts().iter().filter_map(|text| row.file_named_by(text)));
        }
        files
    }
}
