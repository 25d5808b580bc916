//! Merges `[host.<id>]` of `arcus.toml` into a table. Nothing else lets configuration change a host fact.

use indexmap::IndexMap;

use super::{Basis, Evidence, Host, INHERIT, ManifestField, Offered, PackageForm, ToolRow};
use crate::base::span::{Span, Spanned};
use crate::base::words::choose_from;
use crate::diagnostics::{Finding, Rule};
use crate::ir::{Power, Tier};

/// What the author says about one host.
#[derive(Clone, Debug, Default)]
pub struct HostConfig {
    pub provider: Option<Spanned<String>>,
    pub region: Option<Spanned<String>>,
    /// From a tier word or model id in the source to the host's id.
    pub models: IndexMap<String, Spanned<String>>,
    pub extra_tools: IndexMap<String, Power>,
    /// Those for every plugin come first. A configured host has only those that it takes.
    pub manifest: Vec<ManifestField>,
    pub package_name: Option<Spanned<String>>,
    pub consumers: Vec<Spanned<String>>,
}

impl Host {
    pub fn configure(&mut self, config: HostConfig, findings: &mut Vec<Finding>) {
        for (name, power) in &config.extra_tools {
            self.tools.rows.push(ToolRow {
                name: name.clone(),
                power: Some(*power),
                does: Vec::new(),
                stands_in_for: Vec::new(),
                switch: Vec::new(),
                selected_by: vec![name.clone()],
                offered: Offered::ByDefault,
                when: Some("the host has it, as arcus.toml declares".to_owned()),
                replaced_by: None,
                denied_with: None,
                scope: None,
                loads_skills: false,
                needs: None,
                is_extra: true,
                evidence: Evidence { basis: Basis::Inferred, version: self.version.clone() },
                _probe: Default::default(),
            });
        }
        self.config = config;
        self.config.manifest = self.taken_manifest_fields(&self.config.manifest, findings);
        findings.extend(self.unknown_provider().or_else(|| self.unknown_region()));
        findings.extend(self.malformed_models());
        findings.extend(self.unusable_package_name());
        if !self.is_consumer()
            && let Some(first) = self.config.consumers.first()
        {
            let finding = Finding::new(Rule::InvalidValue, &first.span, format!("{} has no consumers", self.name));
            findings.push(finding.for_host(self.id).help("remove the key"));
        }
    }

    fn unusable_package_name(&self) -> Option<Finding> {
        let name = self.config.package_name.as_ref()?;
        let npm_name = regex::Regex::new("^(@[a-z0-9][a-z0-9._-]*/)?[a-z0-9][a-z0-9._-]*$").ok()?;
        let (message, help) = match self.package.form {
            PackageForm::Npm if npm_name.is_match(&name.value) => return None,
            PackageForm::Npm => {
                ("npm would not take this name".to_owned(), "write `name` or `@scope/name` in lower case")
            }
            _ => (format!("the package for {} is named after the plugin", self.title()), "remove the key"),
        };
        Some(Finding::new(Rule::InvalidValue, &name.span, message).for_host(self.id).help(help))
    }

    fn unknown_provider(&self) -> Option<Finding> {
        let chosen = self.config.provider.as_ref()?;
        if chosen.value == INHERIT || self.provider().is_some() {
            return None;
        }
        let known = self.models.providers.keys().map(String::as_str).chain([INHERIT]);
        let help = format!("{}; for any other, map the tiers under `models`", choose_from(&chosen.value, known));
        let message = format!("{} has no provider `{}`", self.name, chosen.value);
        Some(Finding::new(Rule::InvalidValue, &chosen.span, message).for_host(self.id).help(help))
    }

    fn unknown_region(&self) -> Option<Finding> {
        let region = self.config.region.as_ref()?;
        let known = self.provider().map_or(&[][..], |provider| &provider.regions);
        if known.iter().any(|name| name == region.value.trim_end_matches('.')) {
            return None;
        }
        let help = match known {
            [] => "remove the key, or choose a provider that has regions".to_owned(),
            _ => choose_from(&region.value, known.iter().map(String::as_str)),
        };
        let message = format!("the provider has no region `{}`", region.value);
        Some(Finding::new(Rule::InvalidValue, &region.span, message).for_host(self.id).help(help))
    }

    fn malformed_models(&self) -> impl Iterator<Item = Finding> {
        let malformed = self.config.models.values().filter(|id| id.value != INHERIT && !self.can_pin(&id.value));
        malformed.map(|id| self.malformed_model(&id.value, &id.span))
    }

    /// Whether an id that the author chose for this host can be one of its models.
    pub fn can_pin(&self, id: &str) -> bool {
        let is_own_word = self.models.providers.values().any(|provider| provider.tiers.values().any(|word| word == id));
        let is_tier_word = id.parse::<Tier>().is_ok();
        self.models.has_form(id) && (is_own_word || !is_tier_word)
    }

    pub fn malformed_model(&self, id: &str, span: &Span) -> Finding {
        let mut providers = self.models.providers.values();
        let example =
            providers.find_map(|it| Some(format!("{}{}", it.prefix, it.tiers.values().chain(&it.releases).next()?)));
        Finding::new(Rule::UnknownModel, span, format!("`{id}` is not a model id of {}", self.name))
            .on(self.id, &self.models.on_unknown, &self.models.evidence)
            .help(example.map_or("write the provider's own id".to_owned(), |id| format!("write an id like `{id}`")))
    }
}
