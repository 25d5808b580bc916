//! A package manager that copies one file to several hosts, its consumers.
//!
//! It has no facts of its own about agents or skills. Each consumer's table is loaded under the carrier's id and with
//! its layout, so that they become the readers of one target.

use itertools::Itertools;
use serde::Deserialize;

use super::{Evidence, FieldRow, Host, Layout, Package, check_id};
use crate::base::error::{Error, Result};
use crate::base::words::quoted;
use crate::diagnostics::{Finding, Rule};
use crate::hosts::HostConfig;

pub(super) const TABLES: [(&str, &str); 1] = [("apm", include_str!("../../hosts/apm.toml"))];

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Carrier {
    pub name: String,
    #[serde(rename = "version")]
    _version: String,
    consumers: Vec<Consumer>,
    /// The rows of its manifest.
    fields: Vec<FieldRow>,
    /// The manifest's key that keeps the package from other hosts.
    pub targets: Fact,
    /// What becomes of hooks and MCP servers.
    pub code: Fact,
    package: Package,
    pub layout: Layout,
    #[serde(default)]
    pub places: Vec<super::loading::OtherPlace>,
    /// Its word for the consumer whose table holds this.
    #[serde(skip)]
    pub target: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Consumer {
    host: String,
    target: String,
    #[serde(default)]
    default: bool,
    #[serde(rename = "evidence")]
    _evidence: Evidence,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fact {
    #[serde(default)]
    pub key: String,
    pub note: String,
    pub evidence: Evidence,
}

impl Carrier {
    /// Its word for a host that it delivers to.
    pub fn target_of(&self, host: &str) -> Option<&str> {
        self.consumers.iter().find(|consumer| consumer.host == host).map(|consumer| consumer.target.as_str())
    }
}

pub fn carriers() -> Result<Vec<Carrier>> {
    let parse = |(id, table)| {
        toml::from_str(table).map_err(|error| Error::Bug(format!("the table of {id} does not parse: {error}")))
    };
    TABLES.into_iter().map(parse).collect()
}

pub fn is_carrier(id: &str) -> bool {
    TABLES.iter().any(|(known, _)| *known == id)
}

/// The tables of the consumers that `config` declares for the carrier `id`. For any other id there are none.
pub fn consumers(id: &str, config: Option<&HostConfig>, findings: &mut Vec<Finding>) -> Result<Vec<Host>> {
    let Some((id, table)) = TABLES.into_iter().find(|(known, _)| *known == id) else { return Ok(Vec::new()) };
    let bug = |error| Error::Bug(format!("the table of {id} does not parse: {error}"));
    let Carrier { consumers: known, name, .. } = toml::from_str(table).map_err(bug)?;
    let declared = config.map_or(&[][..], |config| &config.consumers);
    for host in declared.iter().filter(|host| known.iter().all(|it| it.host != host.value)) {
        let message = format!("one {name} package cannot serve `{}`", host.value);
        let help = format!("use {}", quoted(known.iter().map(|it| &it.host), "or"));
        findings.push(Finding::new(Rule::InvalidValue, &host.span, message).for_host(id).help(help));
    }
    let is_declared = |consumer: &&Consumer| declared.iter().any(|host| host.value == consumer.host);
    let mut chosen = known.iter().filter(is_declared).collect_vec();
    if chosen.is_empty() {
        chosen.extend(known.iter().filter(|consumer| consumer.default));
    }
    let carried = |consumer: &Consumer| {
        let (own, text) = (Host::load(&consumer.host)?, check_id(&consumer.host)?.1);
        // A finding is about the carrier, so its evidence has to say which consumer is meant.
        let text = text.replace(&format!(" {}\"", own.version), &format!(" {} {}\"", own.name, own.version));
        let mut host = Host::parse(id, &text).map_err(bug)?;
        let mut carrier: Carrier = toml::from_str(table).map_err(bug)?;
        carrier.target.clone_from(&consumer.target);
        host.fields.splice(..0, carrier.fields.drain(..));
        host.package = std::mem::take(&mut carrier.package);
        host.carrier = Some(carrier);
        Ok(host)
    };
    chosen.into_iter().map(carried).collect()
}
