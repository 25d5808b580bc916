//! OpenCode 2, which loads the files of version 1 and has other names for their tools.
//!
//! The table and the steps use the names of version 1. This driver respells each call on its way to the host, and each
//! offer on its way back.

use serde_json::{Value, json};

use super::{VERSION_1, command, config};
use crate::lab::harness::drivers::{Driver, bulleted_names, captures};
use crate::lab::harness::model::{Call, Habits, Moves};
use crate::lab::harness::sandbox::{Stage, write_file};
use crate::lab::harness::session::{Failure, OfferedTool, Request};

const TYPIST: &str = include_str!("typist.mjs");
/// Each name of version 1, and what it became.
const TOOLS: [(&str, &str); 3] = [("bash", "shell"), ("task", "subagent"), ("apply_patch", "patch")];
/// A tool of version 1, one of its arguments, and what that became.
const ARGUMENTS: [(&str, &str, &str); 5] = [
    ("read", "filePath", "path"),
    ("write", "filePath", "path"),
    ("edit", "filePath", "path"),
    ("task", "subagent_type", "agent"),
    ("skill", "name", "id"),
];
/// It runs a script, from which alone the model can call MCP tools.
const SCRIPT_TOOL: &str = "execute";

pub static DRIVER: Driver = Driver {
    run,
    moves: Moves {
        listed_agents: |request| {
            bulleted_names(request.tool("task").map_or("", |tool| &tool.description), "Available subagents")
        },
        listed_skills: |request| captures(r"<skill>\s*<id>(.*?)</id>", &request.text()),
        habits: Habits { correct_tools, respell, unlike_the_table: &["todowrite", "question"], ..Habits::PLAIN },
        ..VERSION_1.moves
    },
    ..VERSION_1
};

fn run(stage: &mut Stage) -> Result<(), Failure> {
    let mut config = config(stage)?;
    config["experimental"] = json!({"subagent_depth": config["subagent_depth"]});
    let config_file = stage.root.join("opencode.json");
    write_file(&config_file, stage.settings(config))?;
    // A plugin's folder takes the place of the user's.
    let config_folder = stage.plugins.first().cloned().unwrap_or_else(|| stage.home.join(".config/opencode"));
    write_file(&config_folder.join("plugins/arcus-typist.js"), TYPIST)?;
    while let Some(prompt) = stage.next_prompt() {
        let mut command = command(stage);
        // Without `--standalone` it would start a service that outlives the run.
        command.env("OPENCODE_CONFIG", &config_file).args(["run", "--standalone", "--title", "Check"]);
        command.args(prompt.agent_flag());
        if stage.session.approve {
            command.arg("--auto");
        }
        stage.run_prompt(&prompt, command.args(prompt.text.split(' ')))?;
    }
    Ok(())
}

fn respell(mut call: Call, request: &Request) -> Call {
    if let Some(OfferedTool { namespace: Some(_), description: in_script, .. }) = request.tool(&call.tool) {
        return Call::new(SCRIPT_TOOL, json!({"code": format!("return await {in_script}({})", call.input)}));
    }
    if let Value::Object(input) = &mut call.input {
        for (_, old, new) in ARGUMENTS.iter().filter(|(tool, ..)| *tool == call.tool) {
            if let Some(value) = input.shift_remove(*old) {
                input.insert((*new).to_owned(), value);
            }
        }
    }
    if let Some((_, new)) = TOOLS.iter().find(|(old, _)| *old == call.tool) {
        call.tool = (*new).to_owned();
    }
    call
}

fn correct_tools(request: &mut Request) {
    let text = request.text();
    for tool in &mut request.tools {
        if let Some((old, _)) = TOOLS.iter().find(|(_, new)| *new == tool.name) {
            tool.name = (*old).to_owned();
        }
    }
    // `skill` stays on offer when it is denied, but then no skill is listed and each call is refused.
    let has_skills = text.contains("<available_skills>");
    // A script's `fetch` goes by the rule for `webfetch`, so the script tool stands only for the tools that it lists.
    request.tools.retain(|tool| tool.name != SCRIPT_TOOL && (has_skills || tool.name != "skill"));
    for in_script in captures(r"(?m)^\s*- (tools[.\[][^(\s]+)\(", &text) {
        let name = captures(r"([\w-]+)", &in_script)[1..].join("_");
        let namespace = Some(SCRIPT_TOOL.to_owned());
        request.tools.push(OfferedTool { name, description: in_script, namespace, parameters: Value::Null });
    }
    // This one goes by the rule for `edit`, and by none of its own.
    request.tools.retain(|tool| tool.name != "opencode_worktree_remove");
}
