//! A package manager that copies one file to several hosts, its consumers.
//!
//! It has no facts of its own about agents or skills. Each consumer's table is loaded under the carrier's id and with
//! its layout, so that they become the readers of one target.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::consumers::{self, Consumer};
use super::loading::OtherPlace;
use super::registry::{Registration, broken_table, registrations};
use super::{Evidence, FieldRow, Host, HostConfig, Layout, Package};
use crate::base::error::Result;
use crate::diagnostics::Finding;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Carrier {
    pub name: String,
    #[serde(rename = "version")]
    _version: String,
    #[serde(rename = "order")]
    _order: IgnoredAny,
    consumers: Vec<Consumer>,
    /// The rows of its manifest.
    fields: Vec<FieldRow>,
    /// The manifest's key that keeps the package from other hosts.
    pub targets: CarrierFact,
    /// What becomes of hooks and MCP servers.
    pub code: CarrierFact,
    package: Package,
    pub layout: Layout,
    #[serde(default)]
    pub places: Vec<OtherPlace>,
    /// Its word for the consumer whose table holds this.
    #[serde(skip)]
    pub target: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CarrierFact {
    #[serde(default)]
    pub key: String,
    pub note: String,
    pub evidence: Evidence,
}

impl Carrier {
    fn load(entry: &Registration) -> Result<Self> {
        toml::from_str(entry.table).map_err(|error| broken_table(entry.id, &error))
    }

    /// Its word for a host that it delivers to.
    pub fn target_of(&self, host: &str) -> Option<&str> {
        self.consumers.iter().find(|consumer| consumer.host == host).map(|consumer| consumer.target.as_str())
    }
}

pub fn carriers() -> Result<Vec<Carrier>> {
    registrations().iter().filter(|entry| entry.is_carrier && !entry.is_format).map(Carrier::load).collect()
}

/// The tables of the consumers that `config` declares.
pub(super) fn tables(
    entry: &Registration,
    config: Option<&HostConfig>,
    findings: &mut Vec<Finding>,
) -> Result<Vec<Host>> {
    let carrier = Carrier::load(entry)?;
    let chosen = consumers::choose(entry.id, &carrier.name, &carrier.consumers, config, findings);
    chosen.into_iter().map(|consumer| carried_by(entry, consumer)).collect()
}

/// A consumer's table under the carrier's id, with the carrier's manifest, package and layout.
fn carried_by(entry: &Registration, consumer: &Consumer) -> Result<Host> {
    let (_, mut host) = consumers::table(entry.id, consumer)?;
    let mut carrier = Carrier::load(entry)?;
    carrier.target.clone_from(&consumer.target);
    host.fields.splice(..0, carrier.fields.drain(..));
    host.package = std::mem::take(&mut carrier.package);
    host.carrier = Some(carrier);
    Ok(host)
}
