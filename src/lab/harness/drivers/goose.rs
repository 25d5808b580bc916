//! Goose, through `goose run`.

use std::process::Command;

use serde_json::json;

use super::{DUMMY_KEY, Driver, Habits, Moves, PLUGIN_MANIFEST, SESSION_MODEL, captures, install};
use crate::lab::harness::model::Call;
use crate::lab::harness::sandbox::Stage;
use crate::lab::harness::session::{Failure, Request};

pub static DRIVER: Driver = Driver {
    id: "goose",
    program: "goose",
    install: "brew install block-goose-cli",
    needs_browser: false,
    version: r"(\d+\.\d+\.\d+)",
    manifests: &[PLUGIN_MANIFEST],
    command,
    run,
    // It has no tool that reads text, so the second call is never on offer.
    sample_calls: |path| {
        [
            ("write", json!({"path": path, "content": "one"})),
            ("read", json!({"path": path})),
            ("edit", json!({"path": path, "before": "one", "after": "two"})),
            ("shell", json!({"command": "echo arcus"})),
        ]
    },
    mcp_tool: |server, tool| format!("{server}__{tool}"),
    inherits_mcp_tools: true,
    sent_model: |pin| Some(pin.to_owned()),
    successor: None,
    moves: Moves {
        dispatches_at_once: 10,
        dispatch: |agent, task| Call::new("delegate", json!({"source": agent, "instructions": task})),
        load_skill: |skill, _| Some(Call::new("load_skill", json!({"name": skill}))),
        listed_agents: |request| listed(request, "Agents:"),
        listed_skills: |request| listed(request, "You have these skills"),
        habits: Habits::PLAIN,
    },
};

fn command(stage: &Stage) -> Command {
    let mut command = stage.command(&stage.job.program);
    command.env("GOOSE_PROVIDER", "openai").env("GOOSE_MODEL", SESSION_MODEL);
    command.env("OPENAI_HOST", &stage.model.url).env("OPENAI_API_KEY", DUMMY_KEY).env("GOOSE_DISABLE_KEYRING", "1");
    command.env("GOOSE_TELEMETRY_OFF", "1").env("GOOSE_DISABLE_SESSION_NAMING", "true");
    command
}

/// A headless run cannot ask, so every call is approved.
fn run(stage: &mut Stage) -> Result<(), Failure> {
    let mut servers =
        stage.servers(|program, args| json!({"enabled": true, "type": "stdio", "cmd": program, "args": args}))?;
    for (name, server) in &mut servers {
        server["name"] = name.as_str().into();
    }
    stage.add_settings(".config/goose/config.yaml", json!({"extensions": servers}))?;
    install::copy_plugins(stage, ".agents/plugins")?;
    install::copy_agents(stage, ".goose/agents")?;
    stage.link_logs(".local/state/goose/logs")?;
    while let Some(prompt) = stage.next_prompt() {
        stage.run_prompt(&prompt, command(stage).args(["run", "--no-session", "--text", &prompt.text]))?;
    }
    Ok(())
}

/// The names in the `• name - description` lines between `heading` and the next empty line.
fn listed(request: &Request, heading: &str) -> Vec<String> {
    let text = request.text();
    let list = text.split_once(heading).and_then(|(_, rest)| rest.split("\n\n").next());
    captures(r"(?m)^\s*• (\S+)", list.unwrap_or_default())
}
