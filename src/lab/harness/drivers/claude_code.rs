//! Claude Code, in print mode.

use std::process::Command;

use serde_json::{Map, Value, json};

use super::{DUMMY_KEY, Driver, Habits, Moves, PLUGIN_MANIFEST, bulleted_names};
use crate::lab::harness::OWN_LOGS;
use crate::lab::harness::model::Call;
use crate::lab::harness::sandbox::{Stage, write_file};
use crate::lab::harness::session::Failure;

const AGENT_LIST: &str = "Available agent types for the Agent tool";
const SKILL_LIST: &str = "The following skills are available for use with the Skill tool";

pub static DRIVER: Driver = Driver {
    id: "claude-code",
    program: "claude",
    install: "npm install -g @anthropic-ai/claude-code",
    needs_browser: false,
    version: r"(\d+\.\d+\.\d+)",
    manifests: &[PLUGIN_MANIFEST],
    command,
    run,
    sample_calls: |path| {
        [
            ("Write", json!({"file_path": path, "content": "one"})),
            ("Read", json!({"file_path": path})),
            ("Edit", json!({"file_path": path, "old_string": "one", "new_string": "two"})),
            ("Bash", json!({"command": "echo arcus"})),
        ]
    },
    mcp_tool: |server, tool| format!("mcp__{server}__{tool}"),
    inherits_mcp_tools: true,
    sent_model,
    successor: None,
    moves: Moves {
        dispatches_at_once: 10,
        // In the background, which is the default, an agent loses some of its tools.
        dispatch: |agent, task| {
            let input =
                json!({"subagent_type": agent, "description": "Check", "prompt": task, "run_in_background": false});
            Call::new("Agent", input)
        },
        load_skill: |skill, _| Some(Call::new("Skill", json!({"skill": skill}))),
        listed_agents: |request| {
            bulleted_names(request.text().split(SKILL_LIST).next().unwrap_or_default(), AGENT_LIST)
        },
        listed_skills: |request| bulleted_names(&request.text(), SKILL_LIST),
        habits: Habits::PLAIN,
    },
};

fn command(stage: &Stage) -> Command {
    let mut command = stage.command(&stage.job.program);
    command.env("ANTHROPIC_BASE_URL", &stage.model.url).env("ANTHROPIC_API_KEY", DUMMY_KEY);
    // On macOS the keychain entry is named after this folder, so the user's own sign-in is not looked up.
    command.env("CLAUDE_CONFIG_DIR", stage.home.join(".claude"));
    command.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1").env("DISABLE_AUTOUPDATER", "1");
    // With tool search on, a request names only some of the tools.
    command.env("ENABLE_TOOL_SEARCH", "false");
    command
}

fn run(stage: &mut Stage) -> Result<(), Failure> {
    let session = stage.session;
    // With `CLAUDE_CONFIG_DIR` set, the host looks for this file of the home folder in there.
    let state = std::fs::read(stage.home.join(".claude.json")).unwrap_or_default();
    let mut state: Map<String, Value> = serde_json::from_slice(&state).unwrap_or_default();
    let trust = json!({"hasTrustDialogAccepted": !session.untrusted});
    state.insert("projects".to_owned(), json!({stage.project.to_string_lossy(): trust}));
    write_file(&stage.home.join(".claude/.claude.json"), Value::Object(state).to_string())?;
    install_plugins(stage)?;
    let enabled: Map<String, Value> = session.installs.iter().map(|id| (id.clone(), true.into())).collect();
    let servers = json!({"mcpServers": stage.servers(|program, args| json!({"command": program, "args": args}))?});
    let mut settings =
        json!({"disableAllHooks": !session.has_hooks(), "disableSkillShellExecution": !session.run_code});
    if !enabled.is_empty() {
        settings["enabledPlugins"] = enabled.into();
    }
    let settings = stage.settings(settings);
    // Naming Grep or Glob here would change the tools that agents are offered.
    let mut allowed = vec!["Skill".to_owned()];
    if session.approve {
        allowed.extend(["Bash", "Read", "Edit", "Write", "NotebookEdit"].map(str::to_owned));
        allowed.extend(session.called_tools().into_iter().filter(|tool| tool.starts_with("mcp__")).map(str::to_owned));
    }
    while let Some(prompt) = stage.next_prompt() {
        let mut command = command(stage);
        command.args(["--print", &prompt.text, "--no-session-persistence", "--settings", &settings]);
        command.args(["--mcp-config", &servers.to_string(), "--allowedTools", &allowed.join(",")]);
        command.args(prompt.agent_flag());
        command.arg("--debug-file").arg(stage.root.join(OWN_LOGS).join("debug.log"));
        if session.installs.is_empty() {
            for plugin in &stage.plugins {
                command.arg("--plugin-dir").arg(plugin);
            }
        }
        stage.run_prompt(&prompt, &mut command)?;
    }
    Ok(())
}

fn install_plugins(stage: &mut Stage) -> Result<(), Failure> {
    let session = stage.session;
    if session.installs.is_empty() {
        return Ok(());
    }
    let status = stage.run(command(stage).args(["plugin", "marketplace", "add"]).args(&stage.plugins))?;
    if !status.success() {
        return Err(stage.exited(status));
    }
    for id in &session.installs {
        // One that fails, say for a dependency on the network, is missing from the run. The others can still be seen.
        stage.run(command(stage).args(["plugin", "install", "--", id]))?;
    }
    Ok(())
}

/// An alias stands for the release of the day, and a suffix such as `[1m]` becomes a header.
fn sent_model(pin: &str) -> Option<String> {
    let id = pin.split('[').next()?;
    Some(match id.to_lowercase().as_str() {
        tier @ ("haiku" | "sonnet" | "opus" | "fable") => format!("claude-{tier}-*"),
        "opusplan" | "best" => "claude-*".to_owned(),
        _ => id.to_owned(),
    })
}
