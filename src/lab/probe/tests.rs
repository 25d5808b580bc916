//! The probes fit the tables. No host is run.

use std::collections::BTreeSet;

use serde_json::json;

use super::*;
use crate::hosts;

fn tables() -> Vec<ProbedTable> {
    hosts::ids().into_iter().map(|id| ProbedTable::load(id, None).unwrap()).collect()
}

#[test]
fn every_measured_row_names_a_probe_that_applies_to_it() {
    for table in tables() {
        for major in [Major::Table, Major::Next] {
            let batches = plan::batches(&table, &table.measured(major), major).unwrap();
            assert_eq!(batches.is_empty(), ["kiro", "cursor"].contains(&table.host.id));
        }
        let idle = table.rows.iter().filter(|row| !row.is_measured() && row.probe().is_some());
        assert_eq!(
            idle.map(Row::label).collect_vec(),
            [""; 0],
            "{}: these name a probe that never runs",
            table.host.id
        );
    }
}

#[test]
fn every_probe_is_named_by_a_row() {
    let tables = tables();
    let named: BTreeSet<_> = tables.iter().flat_map(|table| &table.rows).filter_map(Row::probe).collect();
    let written: BTreeSet<_> = tables
        .iter()
        .flat_map(|table| table.probes.probes.keys().chain(table.probes.next.keys()).map(String::as_str))
        .collect();
    assert_eq!(named, written);
}

#[test]
fn a_measured_row_without_a_usable_probe_is_refused() {
    let table = ProbedTable::load("opencode", None).unwrap();
    let refusal =
        |data| table.probes.trials(&Row { section: "tools.rows".to_owned(), data }, Major::Table).unwrap_err();
    assert_eq!(refusal(json!({"name": "read"})), "it is measured, and names no probe");
    assert_eq!(refusal(json!({"name": "read", "probe": "none"})), "there is no probe `none`");
    assert_eq!(
        refusal(json!({"name": "read", "probe": "tool", "when": "it rains"})),
        "no condition says how to meet `it rains`"
    );
}

#[test]
fn what_a_trial_must_show_follows_the_row() {
    let table = ProbedTable::load("claude-code", None).unwrap();
    let demands = |support: &str| {
        let data = json!({"on": ["agent"], "key": "maxTurns", "support": support, "probe": "turn-limit"});
        let trials = table.probes.trials(&Row { section: "fields".to_owned(), data }, Major::Table).unwrap();
        assert!(trials[0].given.header.contains("maxTurns: "));
        trials[0].should_hold
    };
    assert!(demands("honoured") && !demands("ignored"));
}
