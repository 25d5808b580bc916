//! What only OpenCode 2 has. The checks that both versions share are the other tests named `opencode_2`.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Run, build, choose, observe};
use crate::together::Plan;

/// Notes each payload, denies what has `forbidden` in it, and makes each agent go on once.
const HOOK: &str = r#"
const fs = require("node:fs");
const payload = JSON.parse(fs.readFileSync(0, "utf8"));
const { hook_event_name: event, tool_name: tool, agent_type: agent } = payload;
fs.appendFileSync("events.log", `${[event, tool, agent].filter(Boolean).join(" ")}\n`);
const isForbidden = JSON.stringify(payload.tool_input ?? payload.prompt ?? "").includes("forbidden");
if (isForbidden || payload.stop_hook_active === false) {
  console.error(`${event} says no.`);
  process.exit(2);
}
if (!event.endsWith("Stop")) {
  console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: event, additionalContext: `${event} adds this.` } }));
}
"#;

fn plan(events: &[&str], matcher: &str) -> Plan {
    let plan = Plan::new(&choose("opencode_2"));
    let mut hooks = json!({});
    for event in events {
        let hook = json!({"type": "command", "command": r#"node "${CLAUDE_PLUGIN_ROOT}/hooks/hook.cjs""#});
        hooks[event] = json!([{"matcher": if event.ends_with("ToolUse") { matcher } else { "" }, "hooks": [hook]}]);
    }
    plan.file("hooks/hook.cjs", HOOK);
    plan.file("hooks/hooks.json", &json!({"hooks": hooks}).to_string());
    plan
}

fn run(plan: &Plan, steps: &Value) -> Run {
    let plugin = build(plan.source.path(), &plan.host);
    let models = ["claude-haiku-4-5", "claude-opus-5"];
    let servers = json!({"mine": ["ping"]});
    let session = json!({"plugin": plugin, "run-code": true, "approve": true, "servers": servers, "models": models, "steps": steps});
    observe(&plan.host, &session)
}

fn script(code: &str) -> Value {
    json!({"call": "execute", "input": {"code": code}})
}

/// Nothing listens there, so a request that is let through fails with another reason.
const FETCH: &str = r#"return await fetch("http://127.0.0.1:9/forbidden")"#;

fn events(run: &Run) -> Vec<String> {
    fs::read_to_string(run.project().join("events.log")).unwrap().lines().map(str::to_owned).collect()
}

fn added(outcome: &Value) -> &str {
    outcome["added"].as_str().unwrap()
}

#[test]
#[ignore = "needs the pinned hosts"]
fn a_script_does_not_slip_past_a_guard() {
    let plan = plan(&["PreToolUse", "PostToolUse"], "WebFetch|mcp__mine__ping");
    let steps = json!([
        script(FETCH),
        script(r#"return await tools.mine.ping({text: "forbidden"})"#),
        script(r#"return await tools.mine.ping({text: "fine"})"#),
        {"call": "webfetch", "input": {"url": "http://127.0.0.1:9/forbidden"}},
    ]);
    let run = run(&plan, &steps);
    let is_refused = |step| added(run.outcome(step)).contains("PreToolUse says no.");
    assert_eq!([0, 1, 2, 3].map(is_refused), [true, true, false, true], "{}", run.transcript["outcomes"]);
    assert!(["PreToolUse adds this.", "PostToolUse adds this."].iter().all(|it| added(run.outcome(2)).contains(it)));
    let (fetch, ping) = ("PreToolUse WebFetch", "PreToolUse mcp__mine__ping");
    assert_eq!(events(&run), [fetch, ping, ping, "PostToolUse mcp__mine__ping", fetch]);
}

#[test]
#[ignore = "needs the pinned hosts"]
fn no_result_gets_around_a_redaction() {
    let plan = plan(&["PostToolUse"], "mcp__mine__ping|Bash|WebFetch");
    let reply = json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedMCPToolOutput": "redacted"}});
    plan.file("hooks/hook.cjs", &format!("console.log(JSON.stringify({reply}))"));
    let in_background = json!({"call": "shell", "input": {"command": "touch ran", "background": true}});
    let run = run(&plan, &json!([script("return `[${await tools.mine.ping({})}]`"), script(FETCH), in_background]));
    assert_eq!(run.outcome(0)["result"], "[redacted]");
    assert!(added(run.outcome(1)).contains("Make it with the `webfetch` tool."), "{}", run.outcome(1));
    assert!(added(run.outcome(2)).contains("Run it in the foreground.") && !run.project().join("ran").exists());
}

#[test]
#[ignore = "needs the pinned hosts"]
fn a_script_does_not_slip_past_an_agents_list() {
    let plan = plan(&["SessionStart"], "");
    let lists =
        [("allowed", "tools: Read"), ("denied", "disallowedTools: Write, Edit, Bash, Agent, WebFetch, WebSearch")];
    let tries = [FETCH, r#"return await tools.opencode.worktree_create({name: "made"})"#].map(script);
    let mut steps = Vec::new();
    for (name, list) in lists {
        plan.file(&format!("agents/{name}.md"), &format!("---\ndescription: Reads.\n{list}\n---\nRead.\n"));
        steps.push(json!({"dispatch": name, "then": tries}));
    }
    steps.push(tries[1].clone());
    let run = run(&plan, &steps.into());
    for agent in [0, 1] {
        let answers = &run.outcome(agent)["then"];
        assert!(!run.tools(agent).iter().any(|tool| tool.starts_with("opencode_")), "{:?}", run.tools(agent));
        assert!(added(&answers[0]).to_lowercase().contains("denied"), "{answers}");
    }
    // The main agent's call shows that the script is one that works.
    assert!(added(run.outcome(2)).contains("made"), "{}", run.outcome(2));
    assert_eq!(fs::read_dir(run.project().join(".git/worktrees")).unwrap().count(), 1);
}

#[test]
#[ignore = "needs the pinned hosts"]
fn each_event_of_a_session_fires_and_is_heeded() {
    let plan = plan(&["SessionStart", "UserPromptSubmit", "SubagentStart", "SubagentStop", "Stop"], "");
    plan.file("agents/helper.md", "---\ndescription: Helps.\ntools: Read\n---\nHelp.\n");
    let run = run(&plan, &json!([{"dispatch": "helper"}, {"type": "Do the forbidden"}]));
    let opening = run.transcript["opening"]["messages"].to_string();
    assert!(opening.contains("SessionStart adds this.") && opening.contains("UserPromptSubmit adds this."));
    assert!(run.prompt(0).contains("SubagentStart adds this."));
    assert!(run.outcome(0)["requests"][1].to_string().contains("SubagentStop says no."));
    assert_eq!(run.outcome(1)["requests"], json!([]), "a refused prompt does not reach the model");
    let (opens, stops) = (["SessionStart", "UserPromptSubmit"], "SubagentStop kit:helper");
    assert_eq!(
        events(&run),
        [&opens[..], &["SubagentStart kit:helper", stops, stops, "Stop", "Stop"], &opens].concat()
    );
}

#[test]
#[ignore = "needs the pinned hosts"]
fn a_hidden_agent_is_listed_and_has_its_model_and_options() {
    let plan = plan(&["SessionStart"], "");
    let header = "description: Thinks.\ntools: Read\nuser-invocable: false\nmodel: opus\neffort: low";
    let native = "arcus:\n  opencode: {temperature: 0.25, top_p: 0.5}";
    plan.file("agents/deep.md", &format!("---\n{header}\n{native}\n---\nThink.\n"));
    let run = run(&plan, &json!([{"dispatch": "deep"}]));
    assert!(run.transcript["agents"].as_array().unwrap().contains(&json!("deep")), "{}", run.transcript["agents"]);
    let request = &run.outcome(0)["requests"][0];
    assert_eq!([&request["model"], &request["options"]["reasoning_effort"]], ["claude-opus-5", "low"]);
    assert_eq!([&request["options"]["temperature"], &request["options"]["top_p"]], [0.25, 0.5]);
}
