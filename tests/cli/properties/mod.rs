//! What holds for every source, tried on seeded random ones and on every host.
//!
//! One case is a plugin of many items, since starting arcus costs more than an item. `ARCUS_CASES` sets how many there are.

mod agreement;
mod fates;
mod oracle;
mod powers;
mod reach;
mod stability;
mod strings;

use std::fmt::Debug;

use itertools::Itertools;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::Value;

use crate::support::Dir;

const CONFIG: &str = r#"hosts = ["claude-code", "copilot-cli", "vscode", "opencode", "codex", "gemini-cli",
    "qwen-code", "mistral-vibe", "goose", "kiro", "cursor"]
own-fields = ["layer"]"#;
const HOST_COUNT: usize = 11;
const CASES: usize = 4;

/// A failure names its item, so the plugin around it is not shrunk.
fn for_all<T: Debug>(item: impl Strategy<Value = T>, items: usize, property: impl Fn(&[T])) {
    let cases = std::env::var("ARCUS_CASES").map_or(CASES, |cases| cases.parse().unwrap());
    let mut runner = TestRunner::new(ProptestConfig { rng_seed: RngSeed::Fixed(9), ..ProptestConfig::default() });
    let plugins = prop::collection::vec(item, items);
    (0..cases).for_each(|_| property(&plugins.new_tree(&mut runner).unwrap().current()));
}

fn plugin(files: impl IntoIterator<Item = (String, String)>) -> Dir {
    let dir = Dir::plugin(&[("arcus.toml", CONFIG)]);
    files.into_iter().for_each(|(path, text)| dir.write(&path, text));
    dir
}

/// The path of the item `i<index>`, which is an agent, a skill or a command in turn.
fn place(index: usize) -> String {
    ["agents/i#.md", "skills/i#/SKILL.md", "commands/i#.md"][index % 3].replace('#', &index.to_string())
}

/// One item on one host, as `explain` has it.
struct Cell {
    index: usize,
    host: String,
    report: Value,
}

impl Cell {
    fn errors(&self) -> impl Iterator<Item = &str> {
        let findings = self.report["findings"].as_array().unwrap().iter();
        findings.filter(|it| it["status"] == "error").map(|it| it["rule"].as_str().unwrap())
    }

    /// The fields of its built file. A Markdown body is under `body`.
    fn read(&self, dir: &Dir) -> Value {
        let path = format!("dist/{}", self.report["file"].as_str().unwrap());
        if path.ends_with(".toml") {
            return toml::from_str(&dir.read(&path)).unwrap();
        }
        let mut fields = dir.header(&path);
        fields["body"] = dir.body(&path).into();
        fields
    }
}

fn explain(dir: &Dir, scope: &str) -> (Vec<Cell>, Value) {
    let run = dir.run(&format!("explain --format json --scope {scope}"));
    let report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.stderr));
    let cells = report["items"].as_array().unwrap().iter().flat_map(|item| {
        item["hosts"].as_array().unwrap().iter().map(|report| Cell {
            index: item["name"].as_str().unwrap()[1..].parse().unwrap(),
            host: report["host"].as_str().unwrap().to_owned(),
            report: report.clone(),
        })
    });
    (cells.collect(), report["diagnostics"].clone())
}

/// Builds with every refusal waived.
fn build_waived(dir: &Dir, scope: &str) -> Vec<Cell> {
    let (cells, diagnostics) = explain(dir, scope);
    let rules = diagnostics.as_array().unwrap().iter().map(|it| it["rule"].as_str().unwrap());
    let waivers = rules.unique().map(|rule| format!("--allow {rule}")).join(" ");
    dir.run(&format!("build --scope {scope} --out dist {waivers}")).exits(0);
    cells
}

/// The same, and gives the cells that needed no waiver.
fn build_accepted(dir: &Dir, scope: &str) -> Vec<Cell> {
    let mut cells = build_waived(dir, scope);
    cells.retain(|cell| cell.errors().next().is_none());
    assert_eq!(cells.iter().map(|cell| &cell.host).unique().count(), HOST_COUNT, "a host accepted nothing");
    cells
}
