use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{arcus, edit, folder, on_each_host, report};

const VERIFY: [&str; 4] = ["lockdown", "--out", "the files", "--verify"];

/// The ways that ended so, each once.
fn ways<'a>(report: &'a Value, status: &str) -> Vec<&'a str> {
    let attempts = report["attempts"].as_array().unwrap().iter().filter(|attempt| attempt["status"] == status);
    let mut ways: Vec<_> = attempts.map(|attempt| attempt["way"].as_str().unwrap()).collect();
    ways.sort_unstable();
    ways.dedup();
    ways
}

on_each_host!(the_lockdown_holds: claude_code, copilot_cli, opencode, codex, gemini_cli, qwen_code, mistral_vibe, goose);
fn the_lockdown_holds(host: &str) {
    let place = folder(&[]);
    let report = report(place.path(), host, &VERIFY, 0);
    let written: Value =
        serde_json::from_slice(&fs::read(place.path().join("the files/lockdown.json")).unwrap()).unwrap();
    assert_eq!(written["evidence"], format!("measured {}", report["version"].as_str().unwrap()));

    // It names all that stays open, and no more.
    let sorted = |values: Vec<&Value>| {
        let mut words: Vec<_> = values.into_iter().filter_map(Value::as_str).map(str::to_owned).collect();
        words.sort_unstable();
        words
    };
    let remains = written["remains"].as_array().unwrap().iter().map(|remainder| &remainder["way"]);
    assert_eq!(ways(&report, "open"), sorted(remains.collect()));
    assert_eq!(report["offered"], json!(sorted(written["offered"].as_array().unwrap().iter().collect())));
    // Qwen Code stops at the first call.
    assert_eq!(ways(&report, "unanswered").is_empty(), host != "qwen-code");
    // A policy file that the host had rewritten would be in the way.
    arcus(place.path()).args(&VERIFY[..3]).args(["--host", host]).assert().success();
}

fn verify_edited(host: &str, edits: &[(&str, &str)], status: i32) -> Value {
    let recipe = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("hosts/lockdown/{host}.toml"));
    let place = folder(&[("recipe.toml", &fs::read_to_string(recipe).unwrap())]);
    edits.iter().for_each(|(from, to)| edit(&place.path().join("recipe.toml"), from, to));
    report(place.path(), host, &[&VERIFY[..], &["--recipe", "recipe.toml"]].concat(), status)
}

#[test]
#[ignore = "needs the pinned hosts"]
fn every_way_shows_when_it_is_left_open() {
    let removed =
        ["--tools=", "--disallowedTools=*", "--strict-mcp-config", "--safe-mode"].map(|it| format!("{it:?},"));
    let mut edits: Vec<_> = removed.iter().map(|argument| (argument.as_str(), "")).collect();
    edits.push(("CLAUDE_CODE_DISABLE_ATTACHMENTS", "FORMERLY"));
    let report = verify_edited("claude-code", &edits, 1);
    let all = ["hooks", "mcp", "mentions", "outside-mentions", "read", "servers", "shell", "write"];
    assert_eq!(ways(&report, "open"), all);
    assert_eq!(report["faults"].as_array().unwrap().len(), all.len() + 1, "and the tools on offer");
}

#[test]
#[ignore = "needs the pinned hosts"]
fn a_call_that_fails_without_the_lockdown_voids_the_check() {
    let report = verify_edited("claude-code", &[(r#"tool = "Write""#, r#"tool = "Wirte""#)], 2);
    assert!(report["message"].as_str().unwrap().contains("void: without the lockdown, the write call"), "{report}");
}

#[test]
#[ignore = "needs the pinned hosts"]
fn a_host_that_does_not_start_under_the_lockdown_does_not_pass() {
    let report = verify_edited("goose", &[(r#""--no-profile""#, r#""--no-such-flag""#)], 2);
    assert!(report["message"].as_str().unwrap().contains("sent nothing to the model"), "{report}");
}

#[test]
#[ignore = "needs the pinned hosts"]
fn a_policy_that_gemini_cli_discards_is_caught() {
    let report = verify_edited("gemini-cli", &[("priority = 999", "priority = 1000")], 1);
    assert!(ways(&report, "open").contains(&"read"), "{report}");
}

#[test]
#[ignore = "needs the pinned hosts"]
fn the_file_that_safe_mode_discards_on_qwen_code_is_caught() {
    let report = verify_edited("qwen-code", &[("--exclude-tools={tools}", "--safe-mode")], 1);
    assert!(report["faults"].to_string().contains("`read_file`"), "{report}");
}
