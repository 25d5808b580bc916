//! A guard and an MCP server, written for Claude Code, on the hosts that are built on request.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{arcus, folder, observe, on_each_host, report};

/// It denies a file in JSON, and anything else with its exit status.
const GUARD: &str = r#"
const fs = require("node:fs");
const { tool_name: tool, tool_input: input } = JSON.parse(fs.readFileSync(0, "utf8"));
fs.appendFileSync("asked.log", `${tool}\n`);
if (input.file_path === `${process.env.CLAUDE_PROJECT_DIR}/secret`) {
  const denial = { permissionDecision: "deny", permissionDecisionReason: "The guard says no." };
  console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: "PreToolUse", ...denial } }));
} else if ((input.command ?? input.text)?.includes("forbidden")) {
  console.error("The guard says no.");
  process.exit(2);
}
"#;
const AWKWARD: &str = "it's \"a\" `b` \\ c";

/// `level` is the value of a variable of the server's.
fn source(level: &str) -> TempDir {
    let hook = json!({"type": "command", "command": r#"node "${CLAUDE_PLUGIN_ROOT}/hooks/guard.cjs""#, "timeout": 60});
    let hooks =
        json!({"hooks": {"PreToolUse": [{"matcher": "Write|Edit|Bash|mcp__my-notes__find-it", "hooks": [hook]}]}});
    let args = [env!("CARGO_BIN_EXE_arcus"), AWKWARD];
    let server = json!({"command": "${CLAUDE_PLUGIN_ROOT}/server.sh", "args": args, "env": {"LEVEL": level}});
    let script =
        "#!/bin/sh\nprintf %s \"$LEVEL $2\" >\"$HOME/../project/served\"\nexec \"$1\" harness mcp notes find-it\n";
    let source = folder(&[
        (".claude-plugin/plugin.json", r#"{"name": "kit"}"#),
        (".mcp.json", &json!({"my-notes": server}).to_string()),
        ("hooks/guard.cjs", GUARD),
        ("hooks/hooks.json", &hooks.to_string()),
        ("server.sh", script),
    ]);
    fs::set_permissions(source.path().join("server.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    source
}

pub fn write(host: &str, name: &str) -> Value {
    let path = format!("{{project-folder}}/{name}");
    match host {
        "codex" => {
            json!({"call": "apply_patch", "input": {"input": format!("*** Begin Patch\n*** Add File: {name}\n+a\n*** End Patch")}})
        }
        "goose" => json!({"call": "write", "input": {"path": name, "content": "a"}}),
        "mistral-vibe" => json!({"call": "write_file", "input": {"path": name, "content": "a"}}),
        _ => json!({"call": "write_file", "input": {"file_path": path, "content": "a"}}),
    }
}

pub fn shell(host: &str, command: &str) -> Value {
    match host {
        "codex" => json!({"call": "exec_command", "input": {"cmd": command, "login": false}}),
        "goose" => json!({"call": "shell", "input": {"command": command}}),
        "mistral-vibe" => json!({"call": "bash", "input": {"command": command}}),
        _ => json!({"call": "run_shell_command", "input": {"command": command}}),
    }
}

fn find(host: &str, text: &str) -> Value {
    let input = json!({"text": text});
    match host {
        "codex" => json!({"call": "mcp__my_notes.find_it", "input": input}),
        "gemini-cli" => json!({"call": "mcp_my-notes_find-it", "input": input}),
        "qwen-code" => json!({"call": "tool_call", "input": {"name": "mcp__my-notes__find-it", "arguments": input}}),
        "goose" => json!({"call": "kit_my-notes__find-it", "input": input}),
        _ => {
            let code = format!("async function main() {{ return tools.mcp_my_notes.find_it({input}) }}");
            json!({"call": "run_typescript", "input": {"code": code}})
        }
    }
}

/// Builds for a scope, and has the host make a refused and a permitted call of each kind.
fn assert_guarded(host: &str, scope: &str, other_hosts: &[&str]) {
    // Vibe gives a server none of the user's variables.
    let (source, out) = (source(if host == "mistral-vibe" { "high" } else { "${CHOSEN}" }), folder(&[]));
    let mut build = arcus(source.path());
    build.args(["build", "--scope", scope, "--allow", "unenforced-restriction", "--out"]).arg(out.path());
    build.args([host].iter().chain(other_hosts).map(|id| format!("--host={id}"))).assert().success();
    let place = if scope == "plugin" { out.path().join(host) } else { out.path().to_owned() };
    let steps = [
        write(host, "secret"),
        write(host, "open"),
        shell(host, "touch forbidden"),
        shell(host, "touch fine"),
        find(host, "forbidden"),
        find(host, "fine"),
    ];
    // The session's usual model is not offered `apply_patch`.
    let settings = if host == "codex" { json!({"model": "gpt-5.5"}) } else { json!({}) };
    let env = json!({"CHOSEN": "high"});
    let session =
        json!({scope: place, "run-code": true, "approve": true, "settings": settings, "env": env, "steps": steps});
    let run = observe(host, &session);

    let exists = |name| run.project().join(name).exists();
    assert_eq!(["secret", "open", "forbidden", "fine"].map(exists), [false, true, false, true]);
    // Vibe gives a script no reason.
    let refusal = |step| if (host, step) == ("mistral-vibe", 4) { "tool_skipped" } else { "The guard says no" };
    let is_refused = |step| run.outcome(step)["added"].as_str().unwrap().contains(refusal(step));
    assert_eq!([0, 1, 2, 3, 4, 5].map(is_refused), [true, false, true, false, true, false]);
    let tool = "mcp__plugin_kit_my-notes__find-it";
    assert_eq!(read(&run.project(), "asked.log"), format!("Write\nWrite\nBash\nBash\n{tool}\n{tool}\n"));
    assert_eq!(read(&run.project(), "served"), format!("high {AWKWARD}"));
}

fn read(folder: &Path, name: &str) -> String {
    fs::read_to_string(folder.join(name)).unwrap()
}

on_each_host!(a_plugin_is_guarded_and_served: codex, gemini_cli, qwen_code, goose);
fn a_plugin_is_guarded_and_served(host: &str) {
    assert_guarded(host, "plugin", &[]);
}

// Other hosts' files are there too, so a host that also ran another's copy would ask twice.
on_each_host!(a_project_is_guarded_and_served: codex, gemini_cli, qwen_code, mistral_vibe, goose);
fn a_project_is_guarded_and_served(host: &str) {
    assert_guarded(host, "project", &["claude-code", "codex", "gemini-cli", "qwen-code", "goose"]);
}

// It runs no hook of a plugin's.
on_each_host!(a_plugins_server_is_verified: mistral_vibe);
fn a_plugins_server_is_verified(host: &str) {
    let source = source("high");
    fs::remove_file(source.path().join("hooks/hooks.json")).unwrap();
    let report = report(source.path(), host, &["verify", "--run-plugin-code"], 0);
    assert!(report.to_string().contains("mcp_my_notes.find_it"), "{report}");
}
