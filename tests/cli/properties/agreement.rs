//! `audit` of a build agrees with `check` of its source.

use std::collections::{BTreeSet, HashMap};

use proptest::prelude::*;
use serde_json::Value;

use super::powers::agent;
use super::{Cell, build_waived, for_all, plugin};
use crate::support::Dir;

/// What a native file shows by itself. The other findings of `check` are about what a host cannot be told.
const SHOWN_BY_THE_FILE: [&str; 2] = ["bypassed-restriction", "unenforced-restriction"];

fn source() -> impl Strategy<Value = String> {
    let with_memory = |(text, has_memory): (String, bool)| {
        if has_memory { text.replacen("---\nWork", "memory: user\n---\nWork", 1) } else { text }
    };
    (agent().prop_map(|agent| agent.text()), prop::bool::weighted(0.3)).prop_map(with_memory)
}

/// `audit` of the built files, by the host that each is for.
struct Audits(HashMap<String, Value>);

impl Audits {
    fn of(dir: &Dir, cells: &[Cell]) -> Self {
        let hosts: BTreeSet<_> = cells.iter().map(|cell| &cell.host).collect();
        let audit = |host| dir.run(&format!("-C dist/{host} audit --scope plugin --host {host} --format json"));
        Self(hosts.into_iter().map(|host| (host.clone(), serde_json::from_str(&audit(host).stdout).unwrap())).collect())
    }

    /// The cell's file, from its host's folder.
    fn file(cell: &Cell) -> &str {
        cell.report["file"].as_str().unwrap().split_once('/').unwrap().1
    }

    fn item(&self, cell: &Cell) -> &Value {
        let mut items = self.0[&cell.host]["items"].as_array().unwrap().iter();
        &items.find(|item| item["file"] == Self::file(cell)).unwrap()["hosts"][0]
    }

    fn errors(&self, cell: &Cell) -> BTreeSet<&str> {
        let is_here = |it: &Value| it["locations"].as_array().unwrap().iter().any(|at| at["file"] == Self::file(cell));
        let diagnostics = self.0[&cell.host]["diagnostics"].as_array().unwrap().iter();
        diagnostics
            .filter(|it| it["severity"] == "error" && is_here(it))
            .map(|it| it["rule"].as_str().unwrap())
            .collect()
    }
}

#[test]
fn audit_of_a_build_agrees_with_check_of_its_source() {
    for_all(source(), 100, |sources| {
        let dir = plugin(sources.iter().enumerate().map(|(at, text)| (format!("agents/i{at}.md"), text.clone())));
        let cells = build_waived(&dir, "plugin");
        let audits = Audits::of(&dir, &cells);
        let mut refused_by_both = 0;
        for cell in &cells {
            let (checked, audited) = (cell.errors().collect::<BTreeSet<_>>(), audits.errors(cell));
            let case = format!("{} on {}", sources[cell.index], cell.host);
            assert_eq!(audits.item(cell)["status"], "loaded", "{case}");
            for key in ["powers", "limited", "tools"] {
                assert_eq!(audits.item(cell)[key], cell.report[key], "{key} of {case}");
            }
            // Claude Code takes a scope for its whole tool, so such a file says something else than its source.
            if cell.host == "claude-code" && sources[cell.index].contains('(') {
                continue;
            }
            assert!(!checked.is_empty() || audited.is_empty(), "only audit has {audited:?} for {case}");
            if cell.host == "claude-code" {
                for rule in SHOWN_BY_THE_FILE {
                    assert_eq!(audited.contains(rule), checked.contains(rule), "{rule} for {case}");
                }
                refused_by_both += usize::from(!audited.is_empty());
            }
        }
        assert!(refused_by_both > 0);
    });
}

#[test]
fn memory_gives_a_reader_the_tools_to_write_in_both() {
    let reader = "---\nname: a\ndescription: d\ntools: Read\nmemory: user\n---\nWork.\n";
    let dir = Dir::empty().with(&[(".claude/agents/a.md", reader)]);
    let checked = dir.diagnostics("--host claude-code");
    let audited: Value =
        serde_json::from_str(&dir.run("audit --host claude-code --format json").exits(1).stdout).unwrap();
    assert_eq!(checked[0]["rule"], "unenforced-restriction");
    assert_eq!(audited["diagnostics"], Value::from(checked));
}
