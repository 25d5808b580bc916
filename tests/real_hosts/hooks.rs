//! One guard script, written for Claude Code, on every host and in every scope.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Run, arcus, on_each_host};
use crate::together::{Check, Plan};

const GUARD: &str = r#"
const fs = require("node:fs");
const { tool_input: input } = JSON.parse(fs.readFileSync(0, "utf8"));
fs.appendFileSync("asked.log", `${input.file_path ?? input.command}\n`);
if (input.file_path?.endsWith("/secret") || input.command?.includes("forbidden")) {
  console.error("The guard says no.");
  process.exit(2);
}
"#;

/// Adds the scripts to `folder` of the source, which a hook knows as `root`, and gives the hooks that run them.
fn add_guard(plan: &Plan, folder: &str, root: &str, more: &Value) -> String {
    plan.file(&format!("{folder}/hooks/guard.cjs"), GUARD);
    plan.script(&format!("{folder}/hooks/start.sh"), r#"echo once >> started && echo "Started in $PWD.""#);
    let hook = |command: String| {
        let mut hook = more.clone();
        (hook["type"], hook["command"]) = ("command".into(), command.into());
        json!([hook])
    };
    let start = json!([{"hooks": hook(format!(r#""{root}/hooks/start.sh""#))}]);
    let guard = json!([{"matcher": "Write|Edit|Bash", "hooks": hook(format!(r#"node "{root}/hooks/guard.cjs""#))}]);
    json!({"hooks": {"SessionStart": start, "PreToolUse": guard}}).to_string()
}

pub fn write(host: &str, name: &str) -> Value {
    let path = format!("{{project-folder}}/{name}");
    match host {
        "claude-code" => json!({"call": "Write", "input": {"file_path": path, "content": "a"}}),
        "copilot-cli" => json!({"call": "create", "input": {"path": path, "file_text": "a"}}),
        "vscode" => json!({"call": "create_file", "input": {"filePath": path, "content": "a"}}),
        _ => json!({"call": "write", "input": {"filePath": path, "content": "a"}}),
    }
}

pub fn shell(host: &str, command: &str) -> Value {
    match host {
        "claude-code" => json!({"call": "Bash", "input": {"command": command}}),
        "vscode" => {
            json!({"call": "run_in_terminal", "input": {"command": command, "explanation": "a", "goal": "a", "mode": "sync"}})
        }
        _ => json!({"call": "bash", "input": {"command": command, "description": "a"}}),
    }
}

fn try_the_guard(plan: &mut Plan) -> Check {
    let host = &plan.host;
    // Each typed step is a new session, so the starts are counted in a copy that is made during the first.
    let calls =
        [write(host, "secret"), write(host, "open"), shell(host, "touch forbidden"), shell(host, "cp started fine")];
    let [secret, _, forbidden, _] = calls.map(|call| plan.step(call));
    Box::new(move |run| {
        let (project, names) = (run.project(), ["secret", "open", "forbidden", "fine"]);
        assert_eq!(names.map(|name| project.join(name).exists()), [false, true, false, true]);
        assert!([secret, forbidden].iter().all(|step| answer(run, *step).contains("The guard says no.")));
        let asked = fs::read_to_string(project.join("asked.log")).unwrap();
        assert_eq!(names.map(|name| asked.lines().filter(|line| line.ends_with(name)).count()), [1; 4], "{asked}");
        assert_eq!(fs::read_to_string(project.join("fine")).unwrap(), "once\n");
        assert!(project.to_string_lossy().contains(' '), "the folders of a run have a space in their path");
        let started = format!("Started in {}.", project.display());
        assert!(run.transcript["opening"]["messages"].to_string().contains(&started));
    })
}

fn answer(run: &Run, step: usize) -> &str {
    run.outcome(step)["added"].as_str().unwrap()
}

pub fn a_guard_holds_once(plan: &mut Plan) -> Check {
    plan.file("hooks/hooks.json", &add_guard(plan, ".", "${CLAUDE_PLUGIN_ROOT}", &json!({})));
    try_the_guard(plan)
}

on_each_host!(a_projects_own_guard_holds_once: claude_code, copilot_cli);
fn a_projects_own_guard_holds_once(host: &str) {
    let mut plan = Plan::new(host);
    let project = plan.source.path().to_owned();
    fs::remove_dir_all(project.join(".claude-plugin")).unwrap();
    let muted = json!({"bash": "exit 0", "powershell": "exit 0"});
    plan.file(".claude/settings.json", &add_guard(&plan, ".claude", "$CLAUDE_PROJECT_DIR/.claude", &muted));
    arcus(&project).arg("build").assert().success();
    let check = try_the_guard(&mut plan);
    plan.run(json!({"project": project}), [check]);
}

/// It needs the guard, and has to be the last part that types, since no hook runs after it.
pub fn a_broken_adapter_denies_the_call(plan: &mut Plan) -> Check {
    let host = &plan.host;
    let removal = shell(host, &format!("unlink '{{plugin-folder}}/{host}/hooks/arcus-adapter.cjs'"));
    let typed = plan.step(json!({"type": "Go on", "then": [removal, write(host, "late")]}));
    Box::new(move |run| {
        let calls = &run.outcome(typed)["then"];
        assert!(!run.project().join("late").exists(), "{calls}");
        assert!(calls[1]["added"].as_str().unwrap().contains("could not run"), "{calls}");
    })
}

pub fn an_agent_gets_one_tool_of_a_two_tool_server(plan: &mut Plan) -> Check {
    plan.script("scripts/server.sh", &format!("exec '{}' harness mcp notes find erase", env!("CARGO_BIN_EXE_arcus")));
    plan.file(".mcp.json", r#"{"notes": {"command": "${CLAUDE_PLUGIN_ROOT}/scripts/server.sh"}}"#);
    plan.file("agents/finder.md", "---\ndescription: Finds.\ntools: mcp__plugin_kit_notes__find\n---\nFind it.\n");
    let agent = if matches!(plan.host.as_str(), "claude-code" | "copilot-cli") { "kit:finder" } else { "finder" };
    let dispatched = plan.step(json!({"dispatch": agent}));
    Box::new(move |run| {
        let of_server: Vec<_> = run.tools(dispatched).into_iter().filter(|tool| tool.contains("notes")).collect();
        assert!(matches!(of_server[..], [tool] if tool.ends_with("find")), "{of_server:?}");
        let offered = run.transcript["opening"]["tools"].as_array().unwrap();
        assert_eq!(offered.iter().filter(|tool| tool["name"].as_str().unwrap().ends_with("erase")).count(), 1);
    })
}
