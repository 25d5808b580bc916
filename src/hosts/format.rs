//! A package format that several hosts, its consumers, load as a plugin of their own.
//!
//! A carrier copies files to where a host's own table holds. A host reads a format with another loader, so the format's
//! table replaces each consumer's rows about the manifest, skills, servers and layout. Its tools and text stay its own.

use std::collections::HashSet;

use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::{Table, Value};

use super::carrier::CarrierFact;
use super::consumers::{self, Consumer};
use super::registry::{Registration, broken_table};
use super::{FieldRow, Host, HostConfig, Layout, SizeLimit, mcp};
use crate::base::error::Result;
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::ir::Kind;

/// The key that limits a row of the table to one consumer.
const CONSUMER: &str = "consumer";

/// What a consumer's table keeps of the format that it is loaded for.
#[derive(Debug)]
pub struct PackageFormat {
    pub name: String,
    /// The consumer's own id.
    pub consumer: &'static str,
    /// It says what the consumer calls an item, where the package's text has one name for all.
    pub own_layout: Layout,
    lacks: CarrierFact,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FormatTable {
    name: String,
    #[serde(rename = "version")]
    _version: String,
    #[serde(rename = "order")]
    _order: IgnoredAny,
    /// Where the format is defined. `build.rs` tells a format from a carrier by this key.
    #[serde(rename = "specification")]
    _specification: String,
    #[serde(rename = "consumers")]
    _consumers: IgnoredAny,
    /// The first row for a field stands, and a field with none goes by the consumer's table.
    fields: Vec<FieldRow>,
    #[serde(default)]
    limits: Vec<SizeLimit>,
    /// Why it has no place for hooks, or for agents if its layout has none.
    lacks: CarrierFact,
    layout: Layout,
    servers: mcp::Servers,
}

#[derive(Deserialize)]
struct Roster {
    name: String,
    consumers: Vec<Consumer>,
}

impl PackageFormat {
    /// The refusal of an agent or a hook, which `what` names. `files` is the pattern that its help offers.
    pub fn no_place(&self, id: &'static str, span: &Span, what: &str, files: &str) -> Finding {
        let help = format!(
            "to go without, add a `[[waive]]` to arcus.toml with `rule = \"{}\"`, `files = [{}]`, `hosts = [\"{id}\"]` \
             and a `reason`; or an `[[only]]` with those `files` and the other `hosts`",
            Rule::IgnoredField,
            Value::from(files)
        );
        let finding =
            Finding::new(Rule::IgnoredField, span, format!("{what} cannot go into a package for {}", self.name));
        finding.help(help).on(id, &self.lacks.note, &self.lacks.evidence)
    }

    /// The ways past a fault that only this consumer has, as the end of a finding's help.
    pub fn without_consumer(&self, id: &str) -> String {
        format!("list the `consumers` under `[host.{id}]` without `{}`, or waive the rule", self.consumer)
    }
}

/// The tables of the consumers that `config` declares, under the format's id.
pub(super) fn tables(
    entry: &Registration,
    config: Option<&HostConfig>,
    findings: &mut Vec<Finding>,
) -> Result<Vec<Host>> {
    let broken = |error| broken_table(entry.id, &error);
    let table: Table = toml::from_str(entry.table).map_err(broken)?;
    let roster: Roster = table.clone().try_into().map_err(broken)?;
    let chosen = consumers::choose(entry.id, &roster.name, &roster.consumers, config, findings);

    let (mut hosts, mut steps) = (Vec::new(), Vec::new());
    for consumer in chosen {
        let (own_id, mut host) = consumers::table(entry.id, consumer)?;
        let mut rows = Value::Table(table.clone());
        keep_rows_for(own_id, &mut rows);
        lay_over(&mut host, own_id, rows.try_into().map_err(broken)?);
        steps.push(format!("- **{}**: {}", host.name, consumer.install));
        hosts.push(host);
    }
    for host in &mut hosts {
        set_install_notes(host, &steps.join("\n"));
    }
    Ok(hosts)
}

fn keep_rows_for(consumer: &str, value: &mut Value) {
    match value {
        Value::Array(rows) => rows.retain_mut(|row| {
            let only = row.as_table_mut().and_then(|row| row.remove(CONSUMER));
            only.is_none_or(|only| only.as_str() == Some(consumer))
        }),
        Value::Table(table) => {
            for (_, inner) in table.iter_mut() {
                keep_rows_for(consumer, inner);
            }
        }
        _ => {}
    }
}

fn lay_over(host: &mut Host, consumer: &'static str, table: FormatTable) {
    // A key with no field is the consumer's alone.
    host.fields.retain(|row| !row.fields.is_empty());
    host.fields = first_rows(table.fields.into_iter().chain(host.fields.drain(..)));
    host.limits.extend(table.limits);
    let own_servers = std::mem::replace(&mut host.servers, table.servers);
    host.servers.withholds = own_servers.withholds;
    host.hooks.scope = Default::default();

    let mut own_layout = std::mem::replace(&mut host.scope.plugin, table.layout);
    host.scope.plugin.needs.append(&mut own_layout.needs);
    host.format = Some(PackageFormat { name: table.name, consumer, own_layout, lacks: table.lacks });
}

/// The rows about skills and the manifest, each without the fields that an earlier one is about.
fn first_rows(rows: impl Iterator<Item = FieldRow>) -> Vec<FieldRow> {
    let (mut kept, mut settled) = (Vec::new(), HashSet::new());
    for mut row in rows {
        let Some(kind) = row.on.iter().copied().find(|kind| matches!(kind, Kind::Skill | Kind::Plugin)) else {
            continue;
        };
        let had_fields = !row.fields.is_empty();
        row.on = vec![kind];
        row.fields.retain(|field| settled.insert((kind, *field)));
        if !had_fields || !row.fields.is_empty() {
            kept.push(row);
        }
    }
    kept
}

/// In `steps`, `{root}` is the output's folder and `{folder}` one plugin's.
fn set_install_notes(host: &mut Host, steps: &str) {
    let fill =
        |root: &str, plugin: &str| Some(steps.replace("{folder}", &format!("{root}{plugin}")).replace("{root}", root));
    let (built, packed, member) = ("<this folder>", "./{folder}", "/plugins/<plugin>");
    (host.scope.plugin.install, host.scope.plugin.install_set) = (fill(built, ""), fill(built, member));
    host.package = Default::default();
    (host.package.install, host.package.install_set) = (fill(packed, ""), fill(packed, member));
}
