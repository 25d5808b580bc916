//! GitHub Copilot CLI, offline with a provider of one's own.

use std::process::Command;

use serde_json::json;

use super::{Driver, Habits, Moves, PLUGIN_MANIFEST, SESSION_MODEL, enumerated, tagged_names};
use crate::lab::harness::OWN_LOGS;
use crate::lab::harness::model::Call;
use crate::lab::harness::sandbox::{Stage, write_file};
use crate::lab::harness::session::Failure;

pub static DRIVER: Driver = Driver {
    id: "copilot-cli",
    program: "copilot",
    install: "npm install -g @github/copilot",
    needs_browser: false,
    version: r"(\d+\.\d+\.\d+)",
    manifests: &[PLUGIN_MANIFEST],
    command,
    run,
    sample_calls: |path| {
        [
            ("create", json!({"path": path, "file_text": "one"})),
            ("view", json!({"path": path})),
            ("edit", json!({"path": path, "old_str": "one", "new_str": "two"})),
            ("bash", json!({"command": "echo arcus", "description": "Check"})),
        ]
    },
    mcp_tool: |server, tool| format!("{server}-{tool}"),
    inherits_mcp_tools: true,
    sent_model: |pin| Some(pin.to_owned()),
    successor: None,
    moves: Moves {
        dispatches_at_once: 10,
        dispatch: |agent, task| {
            let input =
                json!({"agent_type": agent, "name": "check", "description": "Check", "prompt": task, "mode": "sync"});
            Call::new("task", input)
        },
        load_skill: |skill, _| Some(Call::new("skill", json!({"skill": skill}))),
        listed_agents: |request| enumerated(request, "task", "agent_type"),
        listed_skills: |request| tagged_names("skill", request),
        habits: Habits::PLAIN,
    },
};

fn command(stage: &Stage) -> Command {
    let mut command = stage.command(&stage.job.program);
    command.env("COPILOT_OFFLINE", "true").env("COPILOT_AUTO_UPDATE", "false");
    command.env("COPILOT_PROVIDER_BASE_URL", format!("{}/v1", stage.model.url)).env("COPILOT_MODEL", SESSION_MODEL);
    // It unpacks over 200 MB of itself into each new home otherwise.
    command.env("COPILOT_PKG_CACHE_HOME", &stage.job.cache);
    command
}

fn run(stage: &mut Stage) -> Result<(), Failure> {
    let settings = stage.settings(json!({"disableAllHooks": !stage.session.has_hooks()}));
    write_file(&stage.home.join(".copilot/settings.json"), settings)?;
    if !stage.session.untrusted {
        write_file(&stage.home.join(".copilot/config.json"), json!({"trustedFolders": [stage.project]}).to_string())?;
    }
    let servers = stage.servers(|program, args| json!({"command": program, "args": args, "tools": ["*"]}))?;
    let servers = json!({"mcpServers": servers}).to_string();
    while let Some(prompt) = stage.next_prompt() {
        let mut command = command(stage);
        command.args(["--additional-mcp-config", &servers]).args(prompt.agent_flag());
        command.arg("--log-dir").arg(stage.root.join(OWN_LOGS));
        if stage.session.approve {
            command.args(["--allow-all-tools", "--allow-all-paths"]);
        }
        for plugin in &stage.plugins {
            command.arg("--plugin-dir").arg(plugin);
        }
        // Only the interactive interface expands a slash command.
        if prompt.text.starts_with('/') {
            stage.run_on_terminal(command.args(["--interactive", &prompt.text]), "Unknown command")?;
        } else {
            stage.run_prompt(&prompt, command.args(["--prompt", &prompt.text]))?;
        }
    }
    Ok(())
}
