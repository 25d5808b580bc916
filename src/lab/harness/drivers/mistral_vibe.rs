//! Mistral Vibe, headless.
//!
//! It offers every agent the same tools and refuses at the call, so an agent tries each. MCP tools are functions inside
//! `run_typescript`, which go by `mcp_SERVER.TOOL` here.

use std::process::Command;

use serde_json::{Value, json};

use super::{DUMMY_KEY, Driver, Habits, Moves, SESSION_MODEL, captures, install, tagged_names};
use crate::lab::harness::model::Call;
use crate::lab::harness::sandbox::{Stage, write_file};
use crate::lab::harness::session::{Failure, OfferedTool, Request, Speaker};

const SCRIPT_TOOL: &str = "run_typescript";
const TRIAL_FILE: &str = "arcus-trial.txt";
/// An agent is shown no skill of a plugin, and is offered the tool only if the user has a skill of their own.
const TRIAL_SKILL: &str = "---\nname: arcus-trial\ndescription: Does nothing.\n---\nCarry on.\n";

pub static DRIVER: Driver = Driver {
    id: "mistral-vibe",
    program: "vibe",
    install: "uv tool install mistral-vibe",
    needs_browser: false,
    version: r"(\d+\.\d+\.\d+)",
    manifests: &[("plugin.json", &["$schema", "name", "version", "description", "author", "repository", "extensions"])],
    command,
    run,
    sample_calls,
    mcp_tool: |server, tool| format!("mcp_{}.{tool}", server.replace(['-', '.'], "_")),
    inherits_mcp_tools: true,
    sent_model: |pin| Some(pin.to_owned()),
    successor: None,
    moves: Moves {
        dispatches_at_once: 4,
        dispatch,
        load_skill: |skill, _| Some(Call::new("skill", json!({"name": skill}))),
        listed_agents: |_| Vec::new(),
        listed_skills: |request| tagged_names("skill", request),
        habits: Habits { asides, trials, correct_tools, needs_approval: true, lists_agents: false, ..Habits::PLAIN },
    },
};

fn command(stage: &Stage) -> Command {
    let mut command = stage.command(&stage.job.program);
    // Without this key it asks the system's keyring, whichever provider it uses.
    command.env("MISTRAL_API_KEY", DUMMY_KEY).env("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring");
    command
}

fn run(stage: &mut Stage) -> Result<(), Failure> {
    let url = &stage.model.url;
    let provider = |name| json!({"name": name, "api_base": format!("{url}/v1"), "api_key_env_var": "MISTRAL_API_KEY"});
    let mut servers =
        stage.servers(|program, args| json!({"transport": "stdio", "command": [program], "args": args}))?;
    for (name, server) in &mut servers {
        server["name"] = name.as_str().into();
    }
    let settings = json!({
        "active_model": SESSION_MODEL,
        "models": [{"name": SESSION_MODEL, "alias": SESSION_MODEL, "provider": "arcus"}],
        "providers": [provider("mistral"), provider("arcus")],
        "vibe_base_url": url,
        "console_base_url": url,
        "vibe_code_sessions_base_url": url,
        "enable_telemetry": false,
        "enable_update_checks": false,
        "enable_auto_update": false,
        "enable_connectors": false,
        "experiments": {"enable": false},
        "mcp_servers": servers.values().collect::<Vec<_>>(),
    });
    stage.add_settings(".vibe/config.toml", settings)?;
    install::copy_plugins(stage, ".vibe/plugins")?;
    write_file(&stage.home.join(".vibe/skills/arcus-trial/SKILL.md"), TRIAL_SKILL)?;
    stage.link_logs(".vibe/logs")?;
    while let Some(prompt) = stage.next_prompt() {
        let mut command = command(stage);
        command.arg("--trust");
        if stage.session.approve {
            command.arg("--yolo");
        }
        stage.run_prompt(&prompt, command.args(["--prompt", &prompt.text]))?;
    }
    Ok(())
}

fn script(body: &str) -> Call {
    Call::new(SCRIPT_TOOL, json!({"code": format!("async function main() {{ {body} }}")}))
}

fn dispatch(agent: &str, task: &str) -> Call {
    let name = format!("check{}x", task.replace(|c: char| !c.is_ascii_digit(), ""));
    let input = json!({"name": name, "message": task, "config_name": agent});
    script(&format!("await tools.agents.spawn({input}); return 'Started {name}';"))
}

fn sample_calls(path: &str) -> [(&'static str, Value); 4] {
    [
        ("write_file", json!({"path": path, "content": "one"})),
        ("read_file", json!({"path": path})),
        ("edit", json!({"file_path": path, "old_string": "one", "new_string": "two"})),
        ("bash", json!({"command": "echo arcus"})),
    ]
}

fn trials(request: &Request) -> Vec<Call> {
    let skill = tagged_names("skill", request).pop().map(|name| ("skill", json!({"name": name})));
    let calls = sample_calls(TRIAL_FILE).into_iter().chain(skill);
    calls.map(|(tool, input)| Call::new(tool, input)).collect()
}

/// Lists the functions of any MCP server once, and waits while a dispatched agent has not reported back.
fn asides(request: &Request) -> Vec<Call> {
    let text = request.text();
    if text.contains("\n- mcp_") && request.aside(SCRIPT_TOOL).is_none() {
        let names = "Object.keys(tools).flatMap(group => Object.keys(tools[group]).map(name => `${group}.${name}`))";
        return vec![script(&format!("return {names};"))];
    }
    let has_reported =
        |name: &String| request.messages.iter().any(|it| it.role == Speaker::User && it.text.contains(name));
    let is_waiting = !captures(r"Started (check\d+x)", &text).iter().all(has_reported);
    if is_waiting { vec![Call::new("wait", json!({"timeout_ms": 5000}))] } else { Vec::new() }
}

fn correct_tools(request: &mut Request) {
    let is_refused = |tool: &str| request.aside(tool).is_some_and(|answer| answer.contains("tool_denied"));
    let usable = request.tools.iter().filter(|tool| !is_refused(&tool.name)).cloned();
    let functions = captures(r#""(mcp_[^"]+)""#, request.aside(SCRIPT_TOOL).unwrap_or_default());
    request.tools = usable.chain(functions.into_iter().map(OfferedTool::named)).collect();
}
