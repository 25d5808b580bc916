//! The models that a host can resolve.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Deserialize;
use wildmatch::WildMatch;

use super::{Evidence, Host, ProbeName};
use crate::ir::{ModelRelease, Tier};

/// As a provider or as a mapped model, it pins nothing.
pub const INHERIT: &str = "inherit";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Models {
    /// Wildcards for what has the form of a model id on this host.
    pub form: Vec<String>,
    /// Wildcards for the ids and aliases in a source that the host resolves as they are.
    #[serde(default)]
    pub resolves: Vec<String>,
    /// What the host does with a model that it cannot resolve.
    pub on_unknown: String,
    pub list: Option<ListReading>,
    /// The efforts that each release defines, where an effort depends on the model.
    #[serde(default)]
    pub efforts: Vec<Efforts>,

    /// The first is the default, or says which release the script prefers for a tier.
    pub providers: IndexMap<String, Provider>,
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

/// Which entry the host takes from a list of models.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ListReading {
    FirstEntry,
    FirstAvailable,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Provider {
    /// What goes in front of every id, before the region.
    #[serde(default)]
    pub prefix: String,
    /// The regions that may go in front of an id, with a `.`.
    #[serde(default)]
    pub regions: Vec<String>,
    /// None, where the tier words mean nothing to the host.
    #[serde(default)]
    pub tiers: BTreeMap<Tier, String>,
    /// Its other ids, for a source that names one release.
    #[serde(default)]
    pub releases: Vec<String>,
    #[expect(dead_code, reason = "every row must have it; `hosts` and `probe` read it from the table's text")]
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Efforts {
    pub releases: Vec<String>,
    pub levels: Vec<String>,
    #[expect(dead_code, reason = "every row must have it; `hosts` and `probe` read it from the table's text")]
    pub evidence: Evidence,
    #[serde(default, rename = "probe")]
    _probe: ProbeName,
}

impl Models {
    pub fn has_form(&self, id: &str) -> bool {
        self.form.iter().any(|form| WildMatch::new(form).matches(id))
    }

    pub fn resolves(&self, id: &str) -> bool {
        self.resolves.iter().any(|form| WildMatch::new_case_insensitive(form).matches(id))
    }

    pub fn efforts_of(&self, release: &ModelRelease) -> Option<&Efforts> {
        self.efforts.iter().find(|row| row.releases.iter().any(|name| ModelRelease::of(name).as_ref() == Some(release)))
    }
}

impl Provider {
    pub fn release(&self, release: &ModelRelease) -> Option<&String> {
        self.tiers.values().chain(&self.releases).find(|id| ModelRelease::of(id).as_ref() == Some(release))
    }
}

impl Host {
    /// The chosen provider. There is none when the author chose to inherit.
    pub fn provider(&self) -> Option<&Provider> {
        match &self.config.provider {
            Some(chosen) => self.models.providers.get(&chosen.value),
            None => self.models.providers.values().next(),
        }
    }

    /// Whether the files pin nothing, and the start-up script picks a model from the provider that the user has.
    pub fn picks_models(&self) -> bool {
        self.scope.plugin.startup_script.is_some() && self.config.provider.is_none()
    }

    /// One of the provider's ids as an agent's file has to give it.
    pub fn full_model_id(&self, provider: &Provider, id: &str) -> String {
        let region = self.config.region.as_ref().map(|region| format!("{}.", region.value.trim_end_matches('.')));
        format!("{}{}{id}", provider.prefix, region.unwrap_or_default())
    }
}
