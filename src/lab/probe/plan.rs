//! Turns a table's measured rows into trials, and the trials into few runs of the host.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::case::{Probes, Trial};
use super::rows::{self, Row};
use super::setup::{Given, Setup};
use crate::base::error::{Error, IoContext, Result};
use crate::hosts::{self, Host};
use crate::ir::Scope;

/// The probes that several hosts share.
const COMMON: &str = include_str!("../../../hosts/probes/common.toml");

/// A host's table, read twice: as the compiler reads it, and as rows of plain data.
pub struct ProbedTable {
    pub host: Host,
    pub text: String,
    pub rows: Vec<Row>,
    pub probes: Probes,
}

impl ProbedTable {
    /// A file that `folder` has, laid out like `hosts/`, takes the place of the built-in one.
    pub fn load(id: &'static str, folder: Option<&Path>) -> Result<Self> {
        let read = |name: String, built_in: &str| match folder.map(|folder| folder.join(name)) {
            Some(path) if path.exists() => fs::read_to_string(&path).cannot("read", &path),
            _ => Ok(built_in.to_owned()),
        };
        let broken =
            |error: toml::de::Error| Error::Usage(format!("the table or probes of {id} do not parse: {error}"));
        let table = read(format!("{id}.toml"), hosts::check_id(id)?.1)?;
        let own = hosts::registration(id).and_then(|entry| entry.probes).unwrap_or_default();
        let mut probes: Probes = toml::from_str(&read("probes/common.toml".to_owned(), COMMON)?).map_err(broken)?;
        probes.extend(toml::from_str(&read(format!("probes/{id}.toml"), own)?).map_err(broken)?);
        let rows = rows::all(&toml::from_str::<Value>(&table).map_err(broken)?);
        Ok(Self { host: Host::parse(id, &table).map_err(broken)?, text: table, rows, probes })
    }

    /// The rows to measure again on that version.
    pub fn measured(&self, major: Major) -> Vec<&Row> {
        let is_of_next = |row: &Row| row.section.starts_with("hooks.next-tools.");
        self.rows.iter().filter(|row| row.is_measured() && (major == Major::Next || !is_of_next(row))).collect()
    }
}

/// One run of the host.
pub struct Batch<'a> {
    /// Each with the trials that look at it, and their rows.
    pub setups: Vec<(Setup<'a>, Vec<(&'a Row, Trial)>)>,
}

/// Which major version of a host is probed.
#[derive(Clone, Copy, PartialEq)]
pub enum Major {
    Table,
    Next,
}

pub fn batches<'a>(table: &'a ProbedTable, rows: &[&'a Row], major: Major) -> Result<Vec<Batch<'a>>> {
    let mut setups: Vec<(Setup, Vec<_>)> = Vec::new();
    for &row in rows {
        let unfit =
            |reason: String| Error::Usage(format!("{}: cannot probe `{}`: {reason}", table.host.id, row.label()));
        for trial in table.probes.trials(row, major).map_err(unfit)? {
            if !trial.should_hold && !trial.expect.has_checks() {
                return Err(unfit("a case that the row denies checks nothing".to_owned()));
            }
            match setups.iter_mut().find(|(setup, _)| setup.given == trial.given) {
                Some((_, trials)) => trials.push((row, trial)),
                None => {
                    let setup = Setup::new(&table.host, trial.given.clone(), setups.len());
                    setup.step().map_err(|error| unfit(error.to_string()))?;
                    setups.push((setup, vec![(row, trial)]));
                }
            }
        }
    }
    // Dispatches come first, so that they share turns and no loaded skill bears on them.
    setups.sort_by_key(|(setup, _)| setup.kind());
    let mut batches: Vec<Batch> = Vec::new();
    for entry in setups {
        let given = &entry.0.given;
        let takes = |batch: &&mut Batch| {
            batch.setups.first().is_some_and(|(Setup { given: other, .. }, _)| {
                let is_alike =
                    (&given.settings, &given.env, given.unattended) == (&other.settings, &other.env, other.unattended);
                // A hook runs for every call of its batch, which would slow the many trials that need none.
                // The next version's driver loads a plugin in the place of the user's folder.
                let is_user = |given: &Given| given.scope == Some(Scope::User);
                let is_hidden = major == Major::Next && is_user(given) != is_user(other);
                is_alike && !is_hidden && given.hook.is_some() == other.hook.is_some() && !given.alone && !other.alone
            })
        };
        match batches.iter_mut().find(takes) {
            Some(batch) => batch.setups.push(entry),
            None => batches.push(Batch { setups: vec![entry] }),
        }
    }
    Ok(batches)
}
