//! A package manager that copies one file to several hosts, its consumers.
//!
//! It has no facts of its own about agents or skills. Each consumer's table is loaded under the carrier's id and with
//! its layout, so that they become the readers of one target.

use itertools::Itertools;
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Value;

use super::loading::OtherPlace;
use super::registry::{Registration, broken_table, check_id, registration, registrations};
use super::{Evidence, FieldRow, Host, HostConfig, Layout, Package};
use crate::base::error::Result;
use crate::base::span::Spanned;
use crate::base::words::quoted;
use crate::diagnostics::{Finding, Rule};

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
struct Consumer {
    host: String,
    /// The carrier's word for the host.
    target: String,
    /// It is served unless `arcus.toml` declares the consumers.
    #[serde(default)]
    default: bool,
    #[serde(rename = "evidence")]
    _evidence: Evidence,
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

    fn unknown_consumer(&self, host: &Spanned<String>) -> Finding {
        let message = format!("one {} package cannot serve `{}`", self.name, host.value);
        let help = format!("use {}", quoted(self.consumers.iter().map(|consumer| &consumer.host), "or"));
        Finding::new(Rule::InvalidValue, &host.span, message).help(help)
    }
}

pub fn carriers() -> Result<Vec<Carrier>> {
    registrations().iter().filter(|entry| entry.is_carrier).map(Carrier::load).collect()
}

/// The tables of the consumers that `config` declares for the carrier `id`. For any other id there are none.
pub fn consumers(id: &str, config: Option<&HostConfig>, findings: &mut Vec<Finding>) -> Result<Vec<Host>> {
    let Some(entry) = registration(id).filter(|entry| entry.is_carrier) else { return Ok(Vec::new()) };
    let carrier = Carrier::load(entry)?;
    let declared = config.map_or(&[][..], |config| &config.consumers);
    for host in declared {
        if carrier.target_of(&host.value).is_none() {
            findings.push(carrier.unknown_consumer(host).for_host(entry.id));
        }
    }
    let is_declared = |consumer: &&Consumer| declared.iter().any(|host| host.value == consumer.host);
    let mut chosen = carrier.consumers.iter().filter(is_declared).collect_vec();
    if chosen.is_empty() {
        chosen.extend(carrier.consumers.iter().filter(|consumer| consumer.default));
    }
    chosen.into_iter().map(|consumer| carried_by(entry, consumer)).collect()
}

/// A consumer's table under the carrier's id, with the carrier's manifest, package and layout.
fn carried_by(entry: &Registration, consumer: &Consumer) -> Result<Host> {
    let (own_id, text) = check_id(&consumer.host)?;
    let broken = |error| broken_table(own_id, &error);
    let mut table: Value = toml::from_str(text).map_err(broken)?;
    let fact = |key| table.get(key).and_then(Value::as_str).unwrap_or_default().to_owned();
    let (name, version) = (fact("name"), fact("version"));
    name_in_evidence(&mut table, &name, &version);
    let mut host = Host::from_value(entry.id, table).map_err(broken)?;

    let mut carrier = Carrier::load(entry)?;
    carrier.target.clone_from(&consumer.target);
    host.fields.splice(..0, carrier.fields.drain(..));
    host.package = std::mem::take(&mut carrier.package);
    host.carrier = Some(carrier);
    Ok(host)
}

/// A finding is about the carrier, so evidence for the consumer's `version` has to say whose version that is.
fn name_in_evidence(value: &mut Value, name: &str, version: &str) {
    match value {
        Value::Array(rows) => {
            for row in rows {
                name_in_evidence(row, name, version);
            }
        }
        Value::Table(row) => {
            for (key, inner) in row.iter_mut() {
                if key != "evidence" {
                    name_in_evidence(inner, name, version);
                } else if let Ok(evidence) = inner.clone().try_into::<Evidence>()
                    && evidence.version == version
                {
                    *inner = format!("{} {name} {version}", evidence.basis).into();
                }
            }
        }
        _ => {}
    }
}
