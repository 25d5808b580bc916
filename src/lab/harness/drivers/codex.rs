//! Codex CLI, through `codex exec`.

use std::process::Command;

use serde_json::{Value, json};

use super::{Driver, Habits, Moves, PLUGIN_MANIFEST, SESSION_MODEL, captures, install};
use crate::lab::harness::model::Call;
use crate::lab::harness::sandbox::{Stage, settings, write_file};
use crate::lab::harness::session::{Failure, OfferedTool, Request};

const PROVIDER: &str = "arcus";
const MARKETPLACE: &str = "arcus";
const MANIFESTS: [&str; 3] = [".codex-plugin/plugin.json", ".claude-plugin/plugin.json", "plugin.json"];
/// The newer models are offered this tool, whose JavaScript calls the others.
const SCRIPT_TOOL: &str = "exec";
/// More tokens than any skill has, so that none is cut short as it is read.
const OUTPUT_LIMIT: u32 = 1_000_000;

pub static DRIVER: Driver = Driver {
    id: "codex",
    program: "codex",
    install: "npm install -g @openai/codex",
    needs_browser: false,
    version: r"codex-cli (\d+\.\d+\.\d+)",
    manifests: &[PLUGIN_MANIFEST, ("agents/openai.yaml", &["policy", "interface"])],
    command,
    run,
    // Only some models are offered `apply_patch`, and none a tool that reads text.
    sample_calls: |path| {
        let patch = |change: String| json!({"input": format!("*** Begin Patch\n{change}\n*** End Patch\n")});
        [
            ("apply_patch", patch(format!("*** Add File: {path}\n+one"))),
            ("read_file", json!({"path": path})),
            ("apply_patch", patch(format!("*** Update File: {path}\n@@\n-one\n+two"))),
            ("exec_command", json!({"cmd": "echo arcus", "login": false})),
        ]
    },
    mcp_tool: |server, tool| format!("mcp__{server}__{tool}").replace(['-', '.'], "_"),
    inherits_mcp_tools: true,
    sent_model: |pin| Some(pin.to_owned()),
    successor: None,
    moves: Moves {
        dispatches_at_once: 10,
        dispatch: |agent, task| Call::new("multi_agent_v1.spawn_agent", json!({"agent_type": agent, "message": task})),
        load_skill,
        listed_agents: |request| {
            let roles =
                request.tool("spawn_agent").map(|tool| &tool.parameters["properties"]["agent_type"]["description"]);
            captures(r"(?m)^(.+): \{$", roles.and_then(Value::as_str).unwrap_or_default())
        },
        listed_skills: |request| captures(r"(?m)^- (\S+): .*\(file: .+\)$", &request.text()),
        habits: Habits {
            asides,
            correct_tools: add_scripted_tools,
            defers_mcp_tools: |request| request.tool("tool_search").is_some(),
            model_bound_tools: &["apply_patch", "web_search"],
            ..Habits::PLAIN
        },
    },
};

fn command(stage: &Stage) -> Command {
    stage.command(&stage.job.program)
}

fn run(stage: &mut Stage) -> Result<(), Failure> {
    let approval = if stage.session.approve { "approve" } else { "prompt" };
    // Unless a server is required, the first request does not wait for it.
    let server = |program: &str, args: &[&str]| json!({"command": program, "args": args, "required": true, "default_tools_approval_mode": approval});
    let url = &stage.model.url;
    let settings = json!({
        "model": SESSION_MODEL,
        "model_provider": PROVIDER,
        "model_providers": {PROVIDER: {"name": PROVIDER, "base_url": format!("{url}/v1"), "wire_api": "responses"}},
        "chatgpt_base_url": url,
        "check_for_update_on_startup": false,
        "analytics": {"enabled": false},
        "tool_output_token_limit": OUTPUT_LIMIT,
        "features": {"shell_snapshot": false},
        // Its sandbox makes mount points such as `.git` in every writable folder, and leaves them when it is killed.
        "sandbox_workspace_write": {"exclude_slash_tmp": true},
        // An agent that has finished still counts.
        "agents": {"max_threads": 10_000, "max_depth": if stage.session.nested_dispatch { 3 } else { 1 }},
        "projects": {stage.project.to_string_lossy(): {"trust_level": "trusted"}},
        "mcp_servers": stage.servers(server)?,
    });
    stage.add_settings(".codex/config.toml", settings)?;
    install_plugins(stage)?;
    install::copy_agents(stage, ".codex/agents")?;
    while let Some(prompt) = stage.next_prompt() {
        let mut command = command(stage);
        command.arg("exec");
        if stage.session.has_hooks() {
            command.arg("--dangerously-bypass-hook-trust");
        }
        // A person starts a skill as `$name`.
        let mention = prompt.text.strip_prefix('/').map(|line| format!("${}", line.trim_start_matches('$')));
        stage.run_prompt(&prompt, command.arg(mention.as_ref().unwrap_or(&prompt.text)))?;
    }
    Ok(())
}

/// Codex installs from a marketplace only, so the run's folder becomes one.
fn install_plugins(stage: &mut Stage) -> Result<(), Failure> {
    let names: Vec<_> = stage.plugins.iter().map(|plugin| install::name(plugin, &MANIFESTS)).collect();
    let entries = stage.plugins.iter().zip(&names).map(|(plugin, name)| {
        let path = format!("./{}", plugin.strip_prefix(&stage.root).unwrap_or(plugin).display());
        json!({"name": name, "source": {"source": "local", "path": path}})
    });
    let marketplace = json!({"name": MARKETPLACE, "plugins": entries.collect::<Vec<_>>()});
    write_file(&stage.root.join(".agents/plugins/marketplace.json"), marketplace.to_string())?;
    let source = json!({"marketplaces": {MARKETPLACE: {"source_type": "local", "source": stage.root}}});
    settings::add(&stage.home.join(".codex/config.toml"), [source])?;
    for name in names {
        let status = stage.run(command(stage).args(["plugin", "add", "--", &format!("{name}@{MARKETPLACE}")]))?;
        if !status.success() {
            return Err(stage.exited(status));
        }
    }
    Ok(())
}

/// There is no tool for it: the model reads the file that the list of skills names.
fn load_skill(skill: &str, request: &Request) -> Option<Call> {
    let text = request.text();
    let path = captures(&format!(r"(?m)^- {}: .*\(file: (.+)\)$", regex::escape(skill)), &text).pop()?;
    let (alias, rest) = path.split_once('/')?;
    let root = captures(&format!(r"(?m)^- `{}` = `(.+)`$", regex::escape(alias)), &text).pop();
    let path = format!("{}/{rest}", root.as_deref().unwrap_or(alias));
    let line = format!("cat {}", shlex::try_quote(&path).ok()?);
    Some(Call::new("exec_command", json!({"cmd": line, "login": false, "max_output_tokens": OUTPUT_LIMIT})))
}

fn asides(request: &Request) -> Vec<Call> {
    if request.tool(SCRIPT_TOOL).is_some() && request.aside(SCRIPT_TOOL).is_none() {
        return vec![Call::new(
            SCRIPT_TOOL,
            json!({"input": "text(ALL_TOOLS.map(tool => `<${tool.name}>`).join(' '))"}),
        )];
    }
    wait_for_agents(request)
}

/// In a script, a tool has its namespace in front. Elsewhere only those of MCP servers do.
fn add_scripted_tools(request: &mut Request) {
    let names = captures(
        r"<(?:(?:clock|goals|message_user|multi_agent_v1|collaboration)__)?(\w+)>",
        request.aside(SCRIPT_TOOL).unwrap_or_default(),
    );
    request.tools.extend(names.into_iter().map(OfferedTool::named));
}

/// A dispatch answers at once with an id, which comes up again when the agent has ended.
fn wait_for_agents(request: &Request) -> Vec<Call> {
    let text = request.text();
    let started = request.messages.iter().flat_map(|it| captures(r#"\A\{"agent_id":"([^"]+)""#, &it.text));
    let running = started.filter(|id| text.matches(id).count() == 1);
    running.map(|id| Call::new("multi_agent_v1.wait_agent", json!({"targets": [id]}))).collect()
}
