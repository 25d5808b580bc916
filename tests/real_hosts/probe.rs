use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{edit, folder, on_each_host, report};

on_each_host!(every_measured_row_holds: claude_code, copilot_cli, vscode, opencode, opencode_2, codex, gemini_cli, qwen_code, mistral_vibe, goose);
fn every_measured_row_holds(host: &str) {
    let report = report(folder(&[]).path(), host, &["probe"], 0);
    let count = |start: &str| table(host).matches(&format!("\"measured {start}")).count();
    let [pinned, own] = ["version", "table-version"].map(|key| report[key].as_str().unwrap());
    assert!(count(&format!("{pinned}\"")) > 0, "the pinned host is not one that the table describes");
    assert_eq!(report["version-gap"], Value::Null);
    // A row is probed whichever release its evidence names, and the next major version has rows of its own besides.
    let of_major = |version: &str| count(version.split_inclusive('.').next().unwrap());
    assert_eq!(report["rows"], of_major(own) + if pinned == own { 0 } else { of_major(pinned) });
}

fn table(host: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("hosts/{host}.toml"))).unwrap()
}

/// Runs some probes on a table with these edits.
fn probe_edited(host: &str, probes: &str, edits: &[(&str, &str)]) -> Value {
    let name = format!("{host}.toml");
    let tables = folder(&[(&name, &table(host))]);
    for (from, to) in edits {
        edit(&tables.path().join(&name), from, to);
    }
    report(tables.path(), host, &["probe", "--tables", ".", "--only", probes], 1)
}

fn wrong_rows(report: &Value) -> Vec<&str> {
    let mut rows: Vec<_> =
        report["wrong-rows"].as_array().unwrap().iter().map(|row| row["row"].as_str().unwrap()).collect();
    rows.sort_unstable();
    rows.dedup();
    rows
}

#[test]
#[ignore = "needs the pinned hosts"]
fn wrong_field_rows_are_caught() {
    let edits = [
        (r#"key = "maxTurns""#, r#"key = "max-turns""#),
        (r#"key = "permissionMode", support = "ignored""#, r#"key = "permissionMode""#),
        (r#"key = "omitClaudeMd""#, r#"key = "omitClaudeMd", support = "ignored""#),
        ("limit = 256", "limit = 200"),
        (r#"haiku = "haiku""#, r#"haiku = "opus""#),
    ];
    let report =
        probe_edited("claude-code", "turn-limit,permission-mode,omit-instructions,agent-name,tiers,memory", &edits);
    let expected = [
        "fields: max-turns on agent",
        "fields: name on agent",
        "fields: omitClaudeMd on agent",
        "fields: permissionMode on agent in plugin",
        "models.providers.anthropic",
    ];
    assert_eq!(wrong_rows(&report), expected);
}

#[test]
#[ignore = "needs the pinned hosts"]
fn an_unknown_major_version_fails_though_the_rows_hold() {
    let report = probe_edited("claude-code", "turn-limit", &[("\nversion = \"", "\nversion = \"9")]);
    assert_eq!(wrong_rows(&report), [""; 0]);
    assert_eq!(report["version-gap"]["kind"], "unknown-major");
}

#[test]
#[ignore = "needs the pinned hosts"]
fn wrong_and_missing_tool_rows_are_caught() {
    let edits = [
        // One entry that selects nothing, one that is left out, and a tool that the table forgets.
        (r#"["view", "read","#, r#"["view", "peek", "read","#),
        (r#"["create", "edit", "Write","#, r#"["create", "edit","#),
        (r#"{ name = "sql","#, r#"# { name = "sql","#),
    ];
    let report = probe_edited("copilot-cli", "tool", &edits);
    assert_eq!(wrong_rows(&report), ["tools.rows: create", "tools.rows: view"]);
    assert_eq!(report["unknown-tools"], json!(["sql"]));
}
