//! The schema of `hosts/probes/`, and how a probe's cases become trials of one row.

use std::collections::BTreeMap;

use itertools::{Itertools, iproduct};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::expect::Expect;
use super::plan::Major;
use super::rows::{Row, words};
use super::setup::Given;
use crate::base::words::split_around;
use crate::ir::{Field, Kind, Scope, vocabulary};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Probes {
    /// How to meet each `when` of a row: more `header` lines, an `env`, or `settings`.
    pub conditions: BTreeMap<String, Precondition>,
    /// A plausible value, as YAML, for each key that a case tries with `{sample}`.
    pub samples: BTreeMap<String, String>,
    pub probes: BTreeMap<String, Vec<Case>>,
    /// The probes that take the place of these on the host's next major version.
    pub next: BTreeMap<String, Vec<Case>>,
    /// The tools of that version which the table need not know.
    pub next_tools: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Precondition {
    header: String,
    env: BTreeMap<String, String>,
    settings: Map<String, Value>,
}

/// An experiment. Its expectation has to hold if the row says `if` and not `unless`, and has to fail otherwise.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    /// Skips the rows that do not say this.
    only: Map<String, Value>,
    /// Without it, the claim is that the host honours the row's key.
    #[serde(rename = "if")]
    claim: Option<Map<String, Value>>,
    unless: Option<Map<String, Value>>,
    /// Repeats the case for each `{value}` of a list, or of the row's key with this name.
    each: Option<Value>,
    /// These two hold placeholders, so they get their types once those are filled in.
    given: Map<String, Value>,
    expect: Map<String, Value>,
}

/// One case for one kind of file, key and value.
#[derive(Debug)]
pub struct Trial {
    pub given: Given,
    pub expect: Expect,
    pub should_hold: bool,
}

impl Probes {
    /// Adds what a host's own file says, which wins.
    pub fn extend(&mut self, other: Self) {
        self.conditions.extend(other.conditions);
        self.samples.extend(other.samples);
        self.probes.extend(other.probes);
        self.next.extend(other.next);
        self.next_tools.extend(other.next_tools);
    }

    pub fn trials(&self, row: &Row, major: Major) -> Result<Vec<Trial>, String> {
        let name = row.probe().ok_or("it is measured, and names no probe")?;
        let of_next = if major == Major::Next { self.next.get(name) } else { None };
        let cases = of_next.or(self.probes.get(name)).ok_or(format!("there is no probe `{name}`"))?;
        let cases = cases.iter().filter(|case| row.says(&case.only));
        let trials: Vec<_> = cases.map(|case| self.trials_of(case, row)).flatten_ok().try_collect()?;
        if trials.is_empty() { Err(format!("no case of the probe `{name}` applies to it")) } else { Ok(trials) }
    }

    fn trials_of(&self, case: &Case, row: &Row) -> Result<Vec<Trial>, String> {
        let honoured = Map::from_iter([("support".to_owned(), "honoured".into())]);
        let should_hold = row.says(case.claim.as_ref().unwrap_or(&honoured))
            && !case.unless.as_ref().is_some_and(|claim| row.says(claim));
        let mut trials = Vec::new();
        for kind in kinds(case, row) {
            for (key, (entry, value)) in iproduct!(keys(row, kind), values(case, row)) {
                let sample = self.samples.get(&key).map_or("a-value", String::as_str);
                let own = [("{sample}", sample), ("{key}", &key), ("{entry}", &entry), ("{value}", &value)];
                let fill =
                    |data: &Map<String, Value>| replace(&Value::Object(data.clone()), &|text| fill(text, &own, row));
                let mut given: Given = serde_json::from_value(fill(&case.given)).map_err(|error| error.to_string())?;
                given.kind.get_or_insert(kind);
                given.scope.get_or_insert(scope(row));
                if let Some(when) = row.get("when").as_str() {
                    let condition =
                        self.conditions.get(when).ok_or(format!("no condition says how to meet `{when}`"))?;
                    given.header = [condition.header.as_str(), &given.header].join("\n").trim().to_owned();
                    given.env.extend(condition.env.clone());
                    given.settings.extend(condition.settings.clone());
                }
                let expect = serde_json::from_value(fill(&case.expect)).map_err(|error| error.to_string())?;
                trials.push(Trial { given, expect, should_hold });
            }
        }
        Ok(trials)
    }
}

/// The kinds of definition that the row is on, unless the case chooses. An agent shows the effect of a manifest.
fn kinds(case: &Case, row: &Row) -> Vec<Kind> {
    let on = [case.given.get("kind").unwrap_or(&Value::Null), row.get("on"), row.get("kind")].map(words);
    let on = on.into_iter().find(|kinds| !kinds.is_empty()).unwrap_or_default();
    let kinds = [Kind::Agent, Kind::Skill, Kind::Command].into_iter().filter(|kind| on.contains(&kind.to_string()));
    kinds.pad_using(1, |_| Kind::Agent).collect()
}

/// The row's own key, or else how the source spells each of its fields.
fn keys(row: &Row, kind: Kind) -> Vec<String> {
    let fields: Vec<Field> = serde_json::from_value(row.get("fields").clone()).unwrap_or_default();
    let spelt = fields.into_iter().filter_map(|field| vocabulary::key_of(kind, field)).map(str::to_owned);
    match row.get("key").as_str() {
        Some(key) => vec![key.to_owned()],
        None => spelt.pad_using(1, |_| String::new()).collect(),
    }
}

/// Each value, with its key where it comes from a map.
fn values(case: &Case, row: &Row) -> Vec<(String, String)> {
    let each = match &case.each {
        None => return vec![Default::default()],
        // A tool with no other spelling is selected by its name.
        Some(Value::String(path)) if path == "selected-by" && row.get(path).is_null() => row.get("name"),
        Some(Value::String(path)) => row.get(path),
        Some(list) => list,
    };
    match each {
        Value::Object(entries) => entries.iter().map(|(key, value)| (key.clone(), words(value).concat())).collect(),
        _ => words(each).into_iter().map(|value| (String::new(), value)).collect(),
    }
}

/// The first scope that the row is about.
fn scope(row: &Row) -> Scope {
    let named = row.section.split_once("scope.").and_then(|(_, rest)| rest.split('.').next()).map(Value::from);
    serde_json::from_value(named.unwrap_or_else(|| row.get("scopes")[0].clone())).unwrap_or(Scope::Plugin)
}

/// Fills in the case's own placeholders, `{row.KEY}`, and text that is as long as the row's limit or just longer.
fn fill(text: &str, own: &[(&str, &str)], row: &Row) -> String {
    let mut text = own.iter().fold(text.to_owned(), |text, (placeholder, value)| text.replace(placeholder, value));
    while let Some((before, path, after)) = split_around(&text, "{row.", "}") {
        text = [before, &words(row.get(path)).join(", "), after].concat();
    }
    // A definition's name is part of the text, so that no two are the same.
    let padding = row.get("limit").as_u64().unwrap_or_default().saturating_sub(super::setup::NAME_LENGTH as u64);
    let at_limit = format!("{{name}}{}", "x".repeat(padding as usize));
    text.replace("{at-limit}", &at_limit).replace("{over-limit}", &format!("{at_limit}z"))
}

/// Rewrites every string and key.
pub fn replace(value: &Value, rewrite: &impl Fn(&str) -> String) -> Value {
    match value {
        Value::String(text) => rewrite(text).into(),
        Value::Array(items) => items.iter().map(|item| replace(item, rewrite)).collect(),
        Value::Object(keys) => keys.iter().map(|(key, value)| (rewrite(key), replace(value, rewrite))).collect(),
        other => other.clone(),
    }
}
