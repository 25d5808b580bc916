//! The hosts that a carrier's or a format's package has to be right for.

use itertools::Itertools;
use serde::Deserialize;
use toml::Value;

use super::registry::{broken_table, check_id, registration};
use super::{Evidence, Host, HostConfig, carrier, format};
use crate::base::error::{Error, Result};
use crate::base::words::quoted;
use crate::diagnostics::{Finding, Rule};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Consumer {
    pub host: String,
    /// A carrier's word for the host.
    #[serde(default)]
    pub target: String,
    /// How the host installs a format's package, with the output's `{root}` and the plugin's `{folder}`.
    #[serde(default)]
    pub install: String,
    /// It is served unless `arcus.toml` declares the consumers.
    #[serde(default)]
    default: bool,
    #[serde(rename = "evidence")]
    _evidence: Evidence,
}

/// The tables of the consumers that `config` declares for the carrier or format `id`. For any other id there are none.
pub fn consumers(id: &str, config: Option<&HostConfig>, findings: &mut Vec<Finding>) -> Result<Vec<Host>> {
    match registration(id) {
        Some(entry) if entry.is_format => format::tables(entry, config, findings),
        Some(entry) if entry.is_carrier => carrier::tables(entry, config, findings),
        _ => Ok(Vec::new()),
    }
}

/// Those of `all` that `config` declares, or else the default ones. `id` and `name` are the package's.
pub(super) fn choose<'a>(
    id: &'static str,
    name: &str,
    all: &'a [Consumer],
    config: Option<&HostConfig>,
    findings: &mut Vec<Finding>,
) -> Vec<&'a Consumer> {
    let declared = config.map_or(&[][..], |config| &config.consumers);
    for host in declared {
        if all.iter().all(|consumer| consumer.host != host.value) {
            let message = format!("one {name} package cannot serve `{}`", host.value);
            let help = format!("use {}", quoted(all.iter().map(|consumer| &consumer.host), "or"));
            findings.push(Finding::new(Rule::InvalidValue, &host.span, message).help(help).for_host(id));
        }
    }
    let is_declared = |consumer: &&Consumer| declared.iter().any(|host| host.value == consumer.host);
    let mut chosen = all.iter().filter(is_declared).collect_vec();
    if chosen.is_empty() {
        chosen.extend(all.iter().filter(|consumer| consumer.default));
    }
    chosen
}

/// A consumer's own id, and its table under the package's `id`.
pub(super) fn table(id: &'static str, consumer: &Consumer) -> Result<(&'static str, Host)> {
    let (own_id, text) = check_id(&consumer.host)?;
    let broken = |error| broken_table(own_id, &error);
    let mut table: Value = toml::from_str(text).map_err(broken)?;
    let fact = |key| table.get(key).and_then(Value::as_str).unwrap_or_default().to_owned();
    let (name, version) = (fact("name"), fact("version"));
    name_in_evidence(&mut table, &name, &version);
    // By way of text, since the code that reads a table from a value would add a megabyte to the program.
    let text = toml::to_string(&table).map_err(|error| Error::Bug(error.to_string()))?;
    Ok((own_id, Host::parse(id, &text).map_err(broken)?))
}

/// A finding is about the package, so evidence for the consumer's `version` has to say whose version that is.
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
