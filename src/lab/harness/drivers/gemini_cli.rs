//! Gemini CLI, headless.

use std::fs;
use std::process::Command;

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::{DUMMY_KEY, Driver, Habits, Moves, captures, enumerated, install};
use crate::base::digest;
use crate::lab::harness::model::Call;
use crate::lab::harness::sandbox::{Stage, write_file};
use crate::lab::harness::session::Failure;

/// The tools on offer depend on the model's family, so the id is a real one.
const SESSION_MODEL: &str = "gemini-2.5-pro";
const SKILL_TOOL: &str = "activate_skill";
const LAST_TOOL: &str = "complete_task";

pub static DRIVER: Driver = Driver {
    id: "gemini-cli",
    program: "gemini",
    install: "npm install -g @google/gemini-cli",
    needs_browser: false,
    version: r"(\d+\.\d+\.\d+)",
    manifests: &[("gemini-extension.json", &["name", "version", "description", "contextFileName", "excludeTools"])],
    command,
    run,
    sample_calls: |path| {
        [
            ("write_file", json!({"file_path": path, "content": "one"})),
            ("read_file", json!({"file_path": path})),
            ("replace", json!({"file_path": path, "instruction": "Count", "old_string": "one", "new_string": "two"})),
            ("run_shell_command", json!({"command": "echo arcus"})),
        ]
    },
    mcp_tool: |server, tool| format!("mcp_{server}_{tool}"),
    inherits_mcp_tools: true,
    sent_model,
    successor: None,
    moves: Moves {
        dispatches_at_once: 10,
        dispatch: |agent, task| Call::new("invoke_agent", json!({"agent_name": agent, "prompt": task})),
        load_skill: |skill, _| Some(Call::new(SKILL_TOOL, json!({"name": skill}))),
        listed_agents: |request| captures(r"(?m)^- (\S+) -> ", &request.text()),
        listed_skills: |request| enumerated(request, SKILL_TOOL, "name"),
        habits: Habits {
            last_call: |request| request.tool(LAST_TOOL).map(|_| Call::new(LAST_TOOL, json!({"result": "done"}))),
            needs_approval: true,
            ..Habits::PLAIN
        },
    },
};

fn command(stage: &Stage) -> Command {
    let mut command = stage.node_command();
    command.env("GOOGLE_GEMINI_BASE_URL", &stage.model.url).env("GEMINI_API_KEY", DUMMY_KEY);
    command.env("GEMINI_CLI_TRUST_WORKSPACE", "true").env("GEMINI_CLI_NO_RELAUNCH", "true");
    // It would ask the system's keychain otherwise.
    command.env("GEMINI_FORCE_FILE_STORAGE", "true");
    command
}

fn run(stage: &mut Stage) -> Result<(), Failure> {
    let settings = json!({
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": false},
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        // A row of dispatches looks like a loop to it.
        "model": {"name": SESSION_MODEL, "disableLoopDetection": true},
        "hooksConfig": {"enabled": stage.session.has_hooks()},
        "mcpServers": stage.servers(|program, args| json!({"command": program, "args": args}))?,
    });
    stage.add_settings(".gemini/settings.json", settings)?;
    let acknowledged = json!({stage.project.to_string_lossy(): project_agents(stage)});
    write_file(&stage.home.join(".gemini/acknowledgments/agents.json"), acknowledged.to_string())?;
    install::link_extensions(stage, "gemini")?;
    let approval = if stage.session.approve { ["--approval-mode", "yolo"] } else { ["--allowed-tools", SKILL_TOOL] };
    while let Some(prompt) = stage.next_prompt() {
        stage.run_prompt(&prompt, command(stage).args(approval).args(["--prompt", &prompt.text]))?;
    }
    Ok(())
}

/// The digest of each file by its agent's name. A project's agent loads only once the user has accepted it.
fn project_agents(stage: &Stage) -> Map<String, Value> {
    let files = fs::read_dir(stage.project.join(".gemini/agents")).into_iter().flatten().flatten();
    let acknowledge = |text: String| {
        let name = captures(r#"(?m)^name: *["']?([\w-]+)"#, &text).into_iter().next()?;
        Some((name, digest::hex(&Sha256::digest(text)).into()))
    };
    files.filter_map(|file| fs::read_to_string(file.path()).ok()).filter_map(acknowledge).collect()
}

/// An alias stands for the release of the day.
fn sent_model(pin: &str) -> Option<String> {
    Some(match pin {
        "pro" | "flash" | "flash-lite" => format!("gemini-*-{pin}*"),
        "auto" => "gemini-*".to_owned(),
        _ => pin.to_owned(),
    })
}
