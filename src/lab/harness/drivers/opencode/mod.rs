//! OpenCode 1, through `opencode run`, and what version 2 shares with it.

mod version_2;

use std::process::Command;
use std::{fs, io};

use serde_json::{Map, Value, json};
use walkdir::WalkDir;

use super::{DUMMY_KEY, Driver, Habits, Moves, SESSION_MODEL, Successor, bulleted_names, captures, tagged_names};
use crate::lab::harness::model::Call;
use crate::lab::harness::sandbox::{Stage, write_file};
use crate::lab::harness::session::Failure;

const PROVIDER: &str = "arcus";
/// The built-in provider package that speaks Chat Completions.
const PACKAGE: &str = "@ai-sdk/openai-compatible";
const HARMLESS_KEYS: &[&str] = &["$schema", "agent", "permission", "tools", "subagent_depth"];

pub static DRIVER: Driver =
    Driver { successor: Some(Successor { first_major: 2, driver: &version_2::DRIVER }), ..VERSION_1 };

const VERSION_1: Driver = Driver {
    id: "opencode",
    program: "opencode",
    install: "npm install -g opencode-ai",
    needs_browser: false,
    version: r"(\d+\.\d+\.\d+)",
    manifests: &[("opencode.json", HARMLESS_KEYS), ("opencode.jsonc", HARMLESS_KEYS)],
    command,
    run,
    sample_calls: |path| {
        [
            ("write", json!({"filePath": path, "content": "one"})),
            ("read", json!({"filePath": path})),
            ("edit", json!({"filePath": path, "oldString": "one", "newString": "two"})),
            ("bash", json!({"command": "echo arcus", "description": "Check"})),
        ]
    },
    mcp_tool: |server, tool| format!("{server}_{tool}"),
    inherits_mcp_tools: true,
    sent_model: |pin| Some(pin.split_once('/').map_or(pin, |(_, id)| id).to_owned()),
    successor: None,
    moves: Moves {
        dispatches_at_once: 10,
        dispatch: |agent, task| {
            Call::new("task", json!({"subagent_type": agent, "description": "Check", "prompt": task}))
        },
        load_skill: |skill, _| Some(Call::new("skill", json!({"name": skill}))),
        listed_agents: |request| {
            bulleted_names(request.tool("task").map_or("", |tool| &tool.description), "Available agent types")
        },
        listed_skills: |request| tagged_names("skill", request),
        habits: Habits::PLAIN,
    },
};

fn command(stage: &Stage) -> Command {
    let mut command = stage.command(&stage.job.program);
    for feature in ["MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"] {
        command.env(format!("OPENCODE_DISABLE_{feature}"), "1");
    }
    // It installs a package into each config folder at start, and goes on at once if the registry refuses.
    command.env("npm_config_registry", &stage.model.url);
    if let Some(plugin) = stage.plugins.first() {
        command.env("OPENCODE_CONFIG_DIR", plugin);
    }
    command
}

fn config(stage: &Stage) -> io::Result<Value> {
    let providers = providers(stage);
    Ok(json!({
        "model": format!("{PROVIDER}/{SESSION_MODEL}"),
        "small_model": format!("{PROVIDER}/{SESSION_MODEL}"),
        "subagent_depth": if stage.session.nested_dispatch { 3 } else { 1 },
        "snapshot": false,
        "share": "disabled",
        "enabled_providers": providers.keys().collect::<Vec<_>>(),
        "provider": providers,
        "mcp": stage.servers(|program, args| json!({"type": "local", "command": ([&[program], args].concat())}))?,
    }))
}

fn run(stage: &mut Stage) -> Result<(), Failure> {
    let config_file = stage.root.join("opencode.json");
    write_file(&config_file, stage.settings(config(stage)?))?;
    while let Some(prompt) = stage.next_prompt() {
        // A run that ends early leaves its lock on installing, and the next would wait a minute for it.
        let locks = stage.home.join(".local/state/opencode/locks");
        if locks.exists() {
            fs::remove_dir_all(locks)?;
        }
        let mut command = command(stage);
        // A title spares the request that would ask the model for one.
        command.env("OPENCODE_CONFIG", &config_file).args(["run", "--title", "Check"]).args(prompt.agent_flag());
        if stage.session.approve {
            command.arg("--auto");
        }
        match prompt.text.strip_prefix('/') {
            Some(line) => command.arg("--command").args(line.split(' ')),
            None => command.args(prompt.text.split(' ')),
        };
        stage.run_prompt(&prompt, &mut command)?;
    }
    Ok(())
}

/// Serves every `provider/model` that a definition pins from the scripted model.
fn providers(stage: &Stage) -> Map<String, Value> {
    let files = [&stage.home, &stage.project].into_iter().chain(&stage.plugins).flat_map(WalkDir::new).flatten();
    let texts = files.filter_map(|file| fs::read_to_string(file.path()).ok());
    let pins = texts.flat_map(|text| captures(r#"\bmodel"?: *["']?([\w.-]+/[^"'\s]+)"#, &text));
    let offered = stage.session.models.iter().map(String::as_str).chain([SESSION_MODEL]);
    let mut providers = Map::new();
    for pin in pins.chain(offered.map(|id| format!("{PROVIDER}/{id}"))) {
        let Some((provider, model)) = pin.split_once('/') else { continue };
        let options = json!({"baseURL": format!("{}/v1", stage.model.url), "apiKey": DUMMY_KEY});
        let entry = providers.entry(provider).or_insert_with(|| json!({"npm": PACKAGE, "options": options}));
        entry["models"][model] =
            json!({"provider": {"npm": PACKAGE}, "temperature": true, "variants": {"low": {"reasoningEffort": "low"}}});
    }
    providers
}
