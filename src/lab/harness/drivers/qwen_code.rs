//! Qwen Code, headless, with an OpenAI-compatible provider.

use std::process::Command;

use serde_json::json;

use super::{DUMMY_KEY, Driver, Habits, Moves, SESSION_MODEL, captures, install};
use crate::lab::harness::model::Call;
use crate::lab::harness::sandbox::Stage;
use crate::lab::harness::session::{Failure, OfferedTool, Request};

pub static DRIVER: Driver = Driver {
    id: "qwen-code",
    program: "qwen",
    install: "npm install -g @qwen-code/qwen-code",
    needs_browser: false,
    version: r"(\d+\.\d+\.\d+)",
    manifests: &[("qwen-extension.json", &["name", "version", "description", "contextFileName"])],
    command,
    run,
    sample_calls: |path| {
        [
            ("write_file", json!({"file_path": path, "content": "one"})),
            ("read_file", json!({"file_path": path})),
            ("edit", json!({"file_path": path, "old_string": "one", "new_string": "two"})),
            ("run_shell_command", json!({"command": "echo arcus", "is_background": false})),
        ]
    },
    mcp_tool: |server, tool| format!("mcp__{server}__{tool}"),
    inherits_mcp_tools: true,
    sent_model: |pin| Some(if pin == "fast" { SESSION_MODEL } else { pin.trim_start_matches("openai:") }.to_owned()),
    successor: None,
    moves: Moves {
        dispatches_at_once: 10,
        dispatch: |agent, task| {
            let input =
                json!({"subagent_type": agent, "description": "Check", "prompt": task, "run_in_background": false});
            Call::new("agent", input)
        },
        load_skill: |skill, _| Some(Call::new("skill", json!({"skill": skill}))),
        listed_agents: |request| {
            captures(r"(?m)^- \*\*(.+?)\*\*:", request.tool("agent").map_or("", |it| &it.description))
        },
        listed_skills: |request| captures(r"<skill>\s*<name>\s*(.*?)\s*</name>", &request.text()),
        habits: Habits {
            correct_tools: add_deferred_mcp_tools,
            overflow_file: |answer| captures(r"\A<persisted-output>\n.*Full output saved to: (.+)", answer).pop(),
            needs_approval: true,
            ..Habits::PLAIN
        },
    },
};

fn command(stage: &Stage) -> Command {
    let mut command = stage.node_command();
    command.env("OPENAI_BASE_URL", format!("{}/v1", stage.model.url)).env("OPENAI_API_KEY", DUMMY_KEY);
    command.env("OPENAI_MODEL", SESSION_MODEL).env("QWEN_CODE_NO_RELAUNCH", "true");
    command
}

fn run(stage: &mut Stage) -> Result<(), Failure> {
    let settings = json!({
        "privacy": {"usageStatisticsEnabled": false},
        "general": {"enableAutoUpdate": false},
        "memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false},
        // A row of dispatches looks like a loop to it.
        "model": {"skipLoopDetection": true, "maxToolCallsPerTurn": 0},
        "disableAllHooks": !stage.session.has_hooks(),
        "mcpServers": stage.servers(|program, args| json!({"command": program, "args": args}))?,
    });
    stage.add_settings(".qwen/settings.json", settings)?;
    install::link_extensions(stage, "qwen")?;
    let approval: &[&str] = if stage.session.approve { &["yolo"] } else { &["default", "--allowed-tools=agent,skill"] };
    while let Some(prompt) = stage.next_prompt() {
        stage.run_prompt(
            &prompt,
            command(stage).arg("--approval-mode").args(approval).args(["--prompt", &prompt.text]),
        )?;
    }
    Ok(())
}

/// The main conversation is only told the names of MCP tools, and gets them through a search.
fn add_deferred_mcp_tools(request: &mut Request) {
    for name in captures(r#"(?m)^- "(mcp__[^"]+)""#, &request.text()) {
        if request.tool(&name).is_none() {
            request.tools.push(OfferedTool::named(name));
        }
    }
}
