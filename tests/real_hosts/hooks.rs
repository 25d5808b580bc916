//! One guard script, written for Claude Code, on every host and in every scope.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Run, arcus, build, folder, observe, on_each_host};

const GUARD: &str = r#"
const fs = require("node:fs");
const { tool_input: input } = JSON.parse(fs.readFileSync(0, "utf8"));
fs.appendFileSync("asked.log", "asked\n");
if (input.file_path?.endsWith("/secret") || input.command?.includes("forbidden")) {
  console.error("The guard says no.");
  process.exit(2);
}
"#;
const MANIFEST: (&str, &str) = (".claude-plugin/plugin.json", r#"{"name": "kit"}"#);

fn hooks(root: &str, more: &Value) -> String {
    let hook = |command: String| {
        let mut hook = more.clone();
        (hook["type"], hook["command"]) = ("command".into(), command.into());
        json!([hook])
    };
    let start = json!([{"hooks": hook(r#"touch started && echo "Started in $PWD.""#.to_owned())}]);
    let guard = json!([{"matcher": "Write|Edit|Bash", "hooks": hook(format!(r#"node "{root}/hooks/guard.cjs""#))}]);
    json!({"hooks": {"SessionStart": start, "PreToolUse": guard}}).to_string()
}

fn guarded_plugin() -> TempDir {
    folder(&[MANIFEST, ("hooks/guard.cjs", GUARD), ("hooks/hooks.json", &hooks("${CLAUDE_PLUGIN_ROOT}", &json!({})))])
}

fn write(host: &str, name: &str) -> Value {
    let path = format!("{{project-folder}}/{name}");
    match host {
        "claude-code" => json!({"call": "Write", "input": {"file_path": path, "content": "a"}}),
        "copilot-cli" => json!({"call": "create", "input": {"path": path, "file_text": "a"}}),
        "vscode" => json!({"call": "create_file", "input": {"filePath": path, "content": "a"}}),
        _ => json!({"call": "write", "input": {"filePath": path, "content": "a"}}),
    }
}

fn shell(host: &str, command: &str) -> Value {
    match host {
        "claude-code" => json!({"call": "Bash", "input": {"command": command}}),
        "vscode" => {
            json!({"call": "run_in_terminal", "input": {"command": command, "explanation": "a", "goal": "a", "mode": "sync"}})
        }
        _ => json!({"call": "bash", "input": {"command": command, "description": "a"}}),
    }
}

/// `place` is the key of the session that takes the folder.
fn assert_guarded(host: &str, place: &str, folder: &Path) {
    let steps = [write(host, "secret"), write(host, "open"), shell(host, "touch forbidden"), shell(host, "touch fine")];
    let mut session = json!({place: folder, "run-code": true, "approve": true, "steps": steps});
    if host == "vscode" {
        // Its terminal has approvals of its own.
        session["settings"] =
            json!({"chat.permissions.default": "autoApprove", "chat.tools.terminal.autoApprove": {"/.*/": true}});
    }
    let run = observe(host, &session);
    let exists = |name| run.project().join(name).exists();
    assert_eq!(["secret", "open", "forbidden", "fine", "started"].map(exists), [false, true, false, true, true]);
    assert!(answer(&run, 0).contains("The guard says no.") && answer(&run, 2).contains("The guard says no."));
    assert_eq!(fs::read_to_string(run.project().join("asked.log")).unwrap().lines().count(), 4, "once for each call");
    assert!(run.project().to_string_lossy().contains(' '), "the folders of a run have a space in their path");
    let started = format!("Started in {}.", run.project().display());
    assert!(run.transcript["opening"]["messages"].to_string().contains(&started));
}

fn answer(run: &Run, step: usize) -> &str {
    run.outcome(step)["added"].as_str().unwrap()
}

on_each_host!(a_plugins_guard_holds);
fn a_plugins_guard_holds(host: &str) {
    assert_guarded(host, "plugin", &build(guarded_plugin().path(), host));
}

// Every host's files are there at once, so a host that also ran another's copy would ask twice.
on_each_host!(a_guard_holds_once_in_a_project);
fn a_guard_holds_once_in_a_project(host: &str) {
    let (source, out) = (guarded_plugin(), folder(&[]));
    arcus(source.path()).args(["build", "--scope", "project", "--out"]).arg(out.path()).assert().success();
    assert_guarded(host, "project", out.path());
}

on_each_host!(a_projects_own_guard_holds_once: claude_code, copilot_cli);
fn a_projects_own_guard_holds_once(host: &str) {
    let settings = hooks("$CLAUDE_PROJECT_DIR/.claude", &json!({"bash": "exit 0", "powershell": "exit 0"}));
    let project = folder(&[(".claude/settings.json", &settings), (".claude/hooks/guard.cjs", GUARD)]);
    arcus(project.path()).arg("build").assert().success();
    assert_guarded(host, "project", project.path());
}

on_each_host!(a_broken_adapter_denies_the_call: copilot_cli, vscode);
fn a_broken_adapter_denies_the_call(host: &str) {
    let source = guarded_plugin();
    let plugin = build(source.path(), host);
    fs::remove_file(plugin.join("hooks/arcus-adapter.mjs")).unwrap();
    let run =
        observe(host, &json!({"plugin": plugin, "run-code": true, "approve": true, "steps": [write(host, "open")]}));
    assert!(!run.project().join("open").exists() && answer(&run, 0).contains("could not run"), "{}", answer(&run, 0));
}

on_each_host!(an_agent_gets_one_tool_of_a_two_tool_server);
fn an_agent_gets_one_tool_of_a_two_tool_server(host: &str) {
    let server = json!({"command": env!("CARGO_BIN_EXE_arcus"), "args": ["harness", "mcp", "notes", "find", "erase"]});
    let source = folder(&[
        MANIFEST,
        (".mcp.json", &json!({"notes": server}).to_string()),
        ("agents/finder.md", "---\ndescription: Finds.\ntools: mcp__plugin_kit_notes__find\n---\nFind it.\n"),
    ]);
    let agent = if matches!(host, "claude-code" | "copilot-cli") { "kit:finder" } else { "finder" };
    let run =
        observe(host, &json!({"plugin": build(source.path(), host), "run-code": true, "steps": [{"dispatch": agent}]}));
    let of_server: Vec<_> = run.tools(0).into_iter().filter(|tool| tool.contains("notes")).collect();
    assert!(matches!(of_server[..], [tool] if tool.ends_with("find")), "{of_server:?}");
}

/// What Copilot CLI's adapter answers to a tool call, with this hook before it. It needs Node.js, and no host.
fn adapter_reply(mut hook: Value, tool: &str, input: Value) -> Value {
    hook["type"] = "command".into();
    let declared = json!({"hooks": {"PreToolUse": [{"hooks": [hook]}]}}).to_string();
    let source = folder(&[MANIFEST, ("hooks/guard.cjs", GUARD), ("hooks/hooks.json", &declared)]);
    let script = build(source.path(), "copilot-cli").join("hooks/arcus-adapter.mjs");
    let path = format!("{}:/usr/bin:/bin", std::env::var("ARCUS_PINNED_HOSTS").unwrap());
    let mut node = std::process::Command::new("node");
    node.arg(script).arg("PreToolUse").env_clear().env("PATH", path).env("HOME", source.path());
    let mut node = node.env("COPILOT_PROJECT_DIR", "/").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let payload = json!({"cwd": source.path(), "tool_name": tool, "tool_input": input});
    node.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
    serde_json::from_slice::<Value>(&node.wait_with_output().unwrap().stdout).unwrap()["hookSpecificOutput"].take()
}

#[test]
#[ignore = "needs the pinned hosts"]
fn the_guard_sees_every_file_of_a_patch() {
    let guard = json!({"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/hooks/guard.cjs"]});
    let decision = |lines: &str| {
        let patch = format!("*** Begin Patch\n{lines}\n*** End Patch");
        adapter_reply(guard.clone(), "Edit", patch.into())["permissionDecision"].take()
    };
    assert_eq!(decision("*** Add File: a\n+a\n*** Update File: b\n@@\n-a\n+b"), Value::Null);
    for denied in
        ["*** Add File: a\n+a\n*** Delete File: secret", "*** Update File: a\n*** Move to: b/../secret\r", "?"]
    {
        assert_eq!(decision(denied), "deny", "{denied}");
    }
}

#[test]
#[ignore = "needs the pinned hosts"]
fn a_hooks_result_means_what_it_does_on_claude_code() {
    let reply = |hook| adapter_reply(hook, "Write", json!({"path": "a.txt", "file_text": "a"}));
    for (hook, denies) in [
        (json!({"command": "exit 1"}), false),
        (json!({"command": "exit 1", "onFailure": "block"}), true),
        (json!({"command": "sleep 60; exit 2", "timeout": 0.2}), false),
        (json!({"command": "sleep 60", "timeout": 0.2, "onFailure": "block"}), true),
        (json!({"command": "exit 2", "async": true}), false),
        (json!({"command": "exit 2", "if": "Write(*.md)"}), false),
        (json!({"command": "exit 2", "if": "Write(*.txt)"}), true),
        (json!({"command": r#"echo '{"decision": "block"}'"#}), true),
    ] {
        assert_eq!(reply(hook.clone())["permissionDecision"] == "deny", denies, "{hook}");
    }
    let changed = json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": {"content": "b"}}});
    assert_eq!(
        reply(json!({"command": format!("echo '{changed}'")}))["updatedInput"],
        json!({"path": "a.txt", "file_text": "b"})
    );
}
