//! `verify --run-plugin-code` holds each build against the uncompiled source on Claude Code.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{arcus, build, edit, folder, on_each_host, pinned, program, report, write_files};
use crate::verify::{item, remarks};

const VERIFY: [&str; 2] = ["verify", "--run-plugin-code"];
const VERIFY_BUILT: [&str; 3] = ["verify", "--run-plugin-code", "--built=dist"];

/// Reads the plugin's manifest, and fails without it.
const START: &str = r#"set -e
version=$(cat "$CLAUDE_PLUGIN_ROOT/.claude-plugin/plugin.json")
echo "The kit is ready"
"#;
/// Succeeds with or without the file that it quotes.
const REMIND: &str = r#"printf '{"hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": "%s"}}' \
  "Remember: $(cat "$(dirname "$0")/../lib/rules.txt")"
"#;
const GUARD: &str = r#"const { reason } = require("../lib/policy.cjs");
console.error(reason);
process.exit(2);
"#;
/// Offers the tools that a file lists.
const SERVER: &str = r#"exec "$1" harness mcp notes $(cat "$(dirname "$0")/tools.txt")"#;
const SKILL: &str = "---\ndescription: Styles.\n---\nKeep sentences short.\n";

fn hook(command: &str) -> Value {
    json!([{"hooks": [{"type": "command", "command": command}]}])
}

/// A plugin in which every part needs a file that no definition names.
fn write_kit(root: &Path, name: &str) {
    let guard = json!({"type": "command", "command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/hooks/guard.cjs"]});
    let hooks = json!({"hooks": {
        "SessionStart": hook(r#"sh "${CLAUDE_PLUGIN_ROOT}/hooks/start.sh""#),
        "UserPromptSubmit": hook(r#"sh "${CLAUDE_PLUGIN_ROOT}/hooks/remind.sh""#),
        "PreToolUse": [{"matcher": "Write", "hooks": [guard]}],
    }});
    let server = json!({"command": "sh", "args": ["${CLAUDE_PLUGIN_ROOT}/lib/server.sh", env!("CARGO_BIN_EXE_arcus")]});
    write_files(
        root,
        &[
            (".claude-plugin/plugin.json", &json!({"name": name}).to_string()),
            (".mcp.json", &json!({"mcpServers": {"notes": server}}).to_string()),
            ("hooks/hooks.json", &hooks.to_string()),
            ("hooks/start.sh", START),
            ("hooks/remind.sh", REMIND),
            ("hooks/guard.cjs", GUARD),
            ("lib/policy.cjs", "exports.reason = 'No writing today.';"),
            ("lib/rules.txt", "always write the test first"),
            ("lib/server.sh", SERVER),
            ("lib/tools.txt", "find erase"),
            ("skills/style/SKILL.md", SKILL),
            ("skills/style/words.txt", "plain"),
            ("skills/style/check.sh", "#!/bin/sh\n"),
        ],
    );
    set_mode(&root.join("skills/style/check.sh"), 0o755);
}

fn kit() -> TempDir {
    let source = folder(&[]);
    write_kit(source.path(), "kit");
    source
}

fn set_mode(file: &Path, mode: u32) {
    fs::set_permissions(file, fs::Permissions::from_mode(mode)).unwrap();
}

/// Changes every copy that a build has of a file, wherever the plugin's root lies in it.
fn damage(built: &Path, path: &str, change: impl Fn(&Path)) {
    let files = walkdir::WalkDir::new(built).into_iter().map(|entry| entry.unwrap().into_path());
    let copies: Vec<_> = files.filter(|file| file.ends_with(path)).collect();
    assert!(!copies.is_empty(), "{} has no {path}", built.display());
    copies.iter().for_each(|copy| change(copy));
}

fn remove(built: &Path, path: &str) {
    damage(built, path, |file| fs::remove_file(file).unwrap());
}

/// Nothing mismatched and nothing went unobserved, so each comparison was made.
fn assert_all_ok(report: &Value, parts: usize) {
    let items = report["items"].as_array().unwrap();
    assert_eq!(items.len(), parts, "{report:#}");
    assert!(items.iter().all(|item| item["status"] == "ok"), "{report:#}");
}

fn first_mismatch<'a>(report: &'a Value, name: &str, key: &str) -> &'a str {
    item(report, name)["mismatches"][0][key].as_str().unwrap_or_else(|| panic!("{name} has no {key}: {report:#}"))
}

on_each_host!(a_whole_build_does_what_its_source_does);
fn a_whole_build_does_what_its_source_does(host: &str) {
    assert_all_ok(&report(kit().path(), host, &VERIFY, 0), 5);
}

on_each_host!(a_build_that_lacks_files_fails: claude_code, copilot_cli, opencode, opencode_2);
fn a_build_that_lacks_files_fails(host: &str) {
    let source = kit();
    let built = build(source.path(), host);
    for path in ["lib/policy.cjs", "lib/rules.txt", "style/words.txt"] {
        remove(&built, path);
    }
    damage(&built, "style/check.sh", |file| set_mode(file, 0o644));
    damage(&built, "lib/tools.txt", |file| edit(file, "erase", ""));

    let report = report(source.path(), host, &VERIFY_BUILT, 1);
    let expected = ["style: files", "UserPromptSubmit#1: context", "PreToolUse#1: status", "notes: mcp"];
    assert_eq!(remarks(&report, "mismatches"), expected, "{report:#}");
    assert_eq!(first_mismatch(&report, "PreToolUse#1", "message"), "fails with status 1, and works in the source");
    assert!(first_mismatch(&report, "PreToolUse#1", "error-output").contains("Cannot find module '../lib/policy.cjs'"));
    assert!(first_mismatch(&report, "notes", "message").starts_with("does not offer `erase`,"));
    let files = item(&report, "style")["mismatches"].to_string();
    assert!(files.contains("lacks `words.txt`") && files.contains("cannot run `check.sh`"), "{files}");
}

#[test]
#[ignore = "needs the pinned hosts"]
fn a_build_without_the_manifest_fails_with_or_without_claude_code() {
    let (source, host) = (kit(), "copilot-cli");
    remove(&build(source.path(), host), ".claude-plugin/plugin.json");
    let compared = report(source.path(), host, &VERIFY_BUILT, 1);
    assert_eq!(remarks(&compared, "mismatches"), ["SessionStart#1: status"]);
    assert!(first_mismatch(&compared, "SessionStart#1", "error-output").contains("plugin.json: No such file"));

    // These tools alone are on `PATH`, so no Claude Code can be found.
    let (tools, scratch) = (folder(&[]), folder(&[]));
    symlink(pinned().join("node"), tools.path().join("node")).unwrap();
    for tool in ["sh", "bash", "git", "cat", "dirname", "mktemp", "grep", "rm"] {
        symlink(which::which(tool).unwrap(), tools.path().join(tool)).unwrap();
    }
    let mut command = arcus(source.path());
    command.env("PATH", tools.path()).env("TMPDIR", scratch.path()).args(VERIFY_BUILT).args(["--host", host]);
    let output = command.arg(format!("--host-bin={host}={}", program(host).display())).assert().code(1);
    let printed = String::from_utf8_lossy(&output.get_output().stdout);
    for expected in [
        "mismatch on copilot-cli: fails with status 1\n  SessionStart#1\n  | cat: ",
        "which Claude Code did not run\n  style, SessionStart#1, UserPromptSubmit#1, PreToolUse#1, notes\n",
        "not compared with the source on claude-code: `claude` is not on PATH",
        "failed: 4 partial, 1 mismatched",
    ] {
        assert!(printed.contains(expected), "no `{expected}` in:\n{printed}");
    }
}

#[test]
#[ignore = "needs the pinned hosts"]
fn context_that_a_host_never_gets_fails_and_a_hook_that_always_fails_does_not() {
    // Outside Claude Code it answers under a key that no host reads.
    let script = r#"if [ -n "$COPILOT_CLI" ]; then echo '{"additional_context": "Be brief"}'; else echo Be brief; fi"#;
    let hooks = json!({"name": "kit", "hooks": {"SessionStart": hook(script), "Stop": hook("exit 3")}});
    let source = folder(&[(".claude-plugin/plugin.json", &hooks.to_string())]);
    let report = report(source.path(), "copilot-cli", &VERIFY, 1);
    assert_eq!(remarks(&report, "mismatches"), ["SessionStart#1: context"]);
    assert_eq!(remarks(&report, "unobserved"), ["Stop#1: status"]);
}

#[test]
#[ignore = "needs the pinned hosts"]
fn a_file_that_is_excluded_is_missed_by_a_hook_and_not_by_a_skill() {
    let source = kit();
    write_files(source.path(), &[("arcus.toml", r#"exclude = ["lib/policy.cjs", "skills/style/words.txt"]"#)]);
    // No check of the source can see what this imports.
    edit(
        &source.path().join("hooks/guard.cjs"),
        r#""../lib/policy.cjs""#,
        r#"["..", "lib", "pol" + "icy.cjs"].join("/")"#,
    );
    let report = report(source.path(), "claude-code", &VERIFY, 1);
    assert_eq!(remarks(&report, "mismatches"), ["PreToolUse#1: status"]);
}

on_each_host!(a_plugin_is_compared_in_every_scope: claude_code, copilot_cli);
fn a_plugin_is_compared_in_every_scope(host: &str) {
    let (source, out) = (kit(), folder(&[]));
    for scope in ["--scope=project", "--scope=user"] {
        assert_all_ok(&report(source.path(), host, &[&VERIFY[..], &[scope]].concat(), 0), 5);
    }
    arcus(source.path()).args(["build", "--scope=user", "--host", host, "--out"]).arg(out.path()).assert().success();
    remove(out.path(), "lib/policy.cjs");
    let built = format!("--built={}", out.path().display());
    let report = report(source.path(), host, &[&VERIFY[..], &["--scope=user", &built]].concat(), 1);
    assert_eq!(remarks(&report, "mismatches"), ["PreToolUse#1: status"]);
}

on_each_host!(each_plugin_of_a_marketplace_is_compared: claude_code, copilot_cli);
fn each_plugin_of_a_marketplace_is_compared(host: &str) {
    // The second has no manifest, so only a real installation gives it its hook and its skill.
    let command = hook(r#"sh "${CLAUDE_PLUGIN_ROOT}/hooks/start.sh""#);
    let entries = json!([
        {"name": "one", "source": "./one"},
        {"name": "two", "source": "./two", "strict": false, "skills": ["./own/tone"], "hooks": {"SessionStart": command}},
    ]);
    let catalogue = json!({"name": "set", "owner": {"name": "Us"}, "plugins": entries});
    let source = folder(&[
        (".claude-plugin/marketplace.json", &catalogue.to_string()),
        ("two/hooks/start.sh", r#"cat "$CLAUDE_PLUGIN_ROOT/greeting.txt""#),
        ("two/greeting.txt", "Good morning"),
        ("two/own/tone/SKILL.md", "---\ndescription: Tones.\ndisable-model-invocation: true\n---\nStay calm today.\n"),
        ("two/own/tone/tones.txt", "calm"),
    ]);
    write_kit(&source.path().join("one"), "one");
    let built = build(source.path(), host);
    assert_all_ok(&report(source.path(), host, &VERIFY_BUILT, 0), 7);

    remove(&built, "greeting.txt");
    remove(&built, "tones.txt");
    let report = report(source.path(), host, &VERIFY_BUILT, 1);
    assert_eq!(remarks(&report, "mismatches"), ["two:tone: files", "two:SessionStart#1: status"]);
}

on_each_host!(a_teams_folder_is_compared_within_its_project: claude_code, copilot_cli);
fn a_teams_folder_is_compared_within_its_project(host: &str) {
    let command = r#"sh "$CLAUDE_PROJECT_DIR/.claude/hooks/start.sh""#;
    let entry = json!({"type": "command", "command": command, "bash": "exit 0", "powershell": "exit 0"});
    let source = folder(&[
        (".claude/settings.json", &json!({"hooks": {"SessionStart": [{"hooks": [entry]}]}}).to_string()),
        (".claude/hooks/start.sh", r#"cat "$CLAUDE_PROJECT_DIR/notes/today.txt" "$(dirname "$0")/more.txt""#),
        (".claude/hooks/more.txt", "Mind the gap"),
        (".claude/skills/style/SKILL.md", SKILL),
        (".claude/skills/style/words.txt", "plain"),
        ("notes/today.txt", "Ship on Friday"),
    ]);
    assert_all_ok(&report(source.path(), host, &VERIFY, 0), 2);

    let out = folder(&[]);
    arcus(source.path()).args(["build", "--host", host, "--out"]).arg(out.path()).assert().success();
    remove(out.path(), "more.txt");
    let built = format!("--built={}", out.path().display());
    let report = report(source.path(), host, &[&VERIFY[..], &[&built]].concat(), 1);
    assert_eq!(remarks(&report, "mismatches"), ["SessionStart#1: status"]);
}

#[test]
#[ignore = "needs the pinned hosts"]
fn a_skill_whose_scripts_lie_under_the_root_has_its_files() {
    let source = folder(&[
        (".claude-plugin/plugin.json", r#"{"name": "kit"}"#),
        ("skills/style/SKILL.md", SKILL),
        ("skills/style/scripts/run.sh", r#"cat "$(dirname "$0")/../../../tools/rules.js""#),
        ("tools/rules.js", ""),
    ]);
    for scope in ["--scope=plugin", "--scope=project"] {
        assert_all_ok(&report(source.path(), "opencode", &[&VERIFY[..], &[scope]].concat(), 0), 1);
    }
}
