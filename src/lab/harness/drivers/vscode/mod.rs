//! VS Code: code-server, a headless browser that holds its window open, and an extension that types into the chat.

use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::process::Command;

use serde_json::{Value, json};

use super::{Driver, Habits, Moves, PLUGIN_MANIFEST, SESSION_MODEL, captures, tagged_names};
use crate::lab::harness::model::Call;
use crate::lab::harness::sandbox::{Stage, processes, write_file};
use crate::lab::harness::session::{Failure, Request};

/// Each is its own display name, so a definition can pin `gpt-5 (customendpoint)`. The editing tools follow the id.
const MODELS: [&str; 3] = [SESSION_MODEL, "gpt-5", "claude-sonnet-4.5"];

pub static DRIVER: Driver = Driver {
    id: "vscode",
    program: "code-server",
    install: "npm install -g code-server",
    needs_browser: true,
    version: r"with Code (\d+\.\d+\.\d+)",
    manifests: &[PLUGIN_MANIFEST, (".vscode/settings.json", &["chat.agentFilesLocations"])],
    command,
    run,
    sample_calls,
    mcp_tool: |server, tool| format!("mcp_{server}_{tool}"),
    inherits_mcp_tools: false,
    sent_model: |_| None,
    successor: None,
    moves: Moves {
        // Agents that run side by side can be offered each other's tools.
        dispatches_at_once: 1,
        dispatch: |agent, task| {
            Call::new("runSubagent", json!({"agentName": agent, "description": "Check", "prompt": task}))
        },
        load_skill,
        listed_agents: |request| tagged_names("agent", request),
        listed_skills: |request| tagged_names("skill", request),
        habits: Habits::PLAIN,
    },
};

fn command(stage: &Stage) -> Command {
    let mut command = stage.command(&stage.job.program);
    command.env("EXTENSIONS_GALLERY", "{}");
    command
}

fn run(stage: &mut Stage) -> Result<(), Failure> {
    write_profile(stage)?;
    // Without a network namespace, anyone on this machine could otherwise open a terminal as this user.
    let password = format!("{:x}{:x}", RandomState::new().hash_one(0), RandomState::new().hash_one(1));
    let mut server = command(stage);
    server.env("PASSWORD", &password).args(["--auth", "password", "--bind-addr", "127.0.0.1:0"]);
    server.args(["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust", "--disable-proxy"]);
    server.arg("--user-data-dir").arg(stage.root.join("data"));
    server.arg("--extensions-dir").arg(stage.root.join("extensions"));
    stage.start(server.arg(&stage.project))?;
    let address = stage.wait_for(|stage| captures(r"listening on (http://[\d.:]+)/", &stage.output()).pop())?;

    let sign_in = stage.root.join("sign-in.html");
    let form = format!(r#"<form method="post" action="{address}/login"><input name="password" value="{password}">"#);
    write_file(&sign_in, format!("{form}</form><script>document.forms[0].submit()</script>"))?;
    stage.start(browser(stage)?.arg(&sign_in))?;

    // The extension leaves this file empty, or with the error that stopped it.
    match stage.wait_for(|stage| fs::read_to_string(stage.root.join("finished")).ok())? {
        error if !error.is_empty() => Err(Failure::Setup(format!("could not open its chat: {error}"))),
        _ if !stage.model.script().is_open() => Err(Failure::Setup("sent nothing to the model".to_owned())),
        _ => Ok(()),
    }
}

fn write_profile(stage: &Stage) -> Result<(), Failure> {
    let session = stage.session;
    let user = stage.settings(json!({
        "chat.disableAIFeatures": false,
        "chat.agent.maxRequests": 100_000,
        "chat.useHooks": session.has_hooks(),
        "chat.tools.global.autoApprove": session.approve,
        // The terminal has approvals of its own, and a question from it would end the conversation.
        "chat.permissions.default": if session.approve { "autoApprove" } else { "default" },
        "chat.tools.terminal.autoApprove": if session.approve { json!({"/.*/": true}) } else { json!({}) },
        "chat.subagents.allowInvocationsFromSubagents": session.nested_dispatch,
        "telemetry.telemetryLevel": "off",
        "workbench.startupEditor": "none",
        // The rest only spares the browser work.
        "git.enabled": false,
        "workbench.reduceMotion": "on",
        "chat.agentHost.ahpJsonlLoggingEnabled": false,
    }));
    let plugins: serde_json::Map<_, _> =
        stage.plugins.iter().map(|folder| (folder.display().to_string(), json!(true))).collect();
    let models = MODELS.map(|id| {
        json!({
            "id": id,
            "name": id,
            "url": format!("{}/v1/chat/completions", stage.model.url),
            "toolCalling": true,
            "vision": false,
            "maxInputTokens": 10_000_000,
            "maxOutputTokens": 8000,
        })
    });
    let servers = stage.servers(|program, args| json!({"type": "stdio", "command": program, "args": args}))?;
    let manifest = json!({
        "name": "typist",
        "publisher": "arcus",
        "version": "1.0.0",
        "engines": {"vscode": "^1.100.0"},
        "main": "extension.cjs",
        "activationEvents": ["onStartupFinished"],
        "extensionKind": ["workspace"],
    });
    let orders = json!({
        "nextPrompt": stage.model.next_prompt_url(),
        "model": SESSION_MODEL,
        "finished": stage.root.join("finished"),
    });
    let files = [
        ("data/User/settings.json", user),
        ("data/Machine/settings.json", json!({"chat.pluginLocations": plugins}).to_string()),
        ("data/User/mcp.json", json!({"servers": servers}).to_string()),
        (
            "data/User/chatLanguageModels.json",
            json!([{"name": "Arcus", "vendor": "customendpoint", "models": models}]).to_string(),
        ),
        ("extensions/typist/package.json", manifest.to_string()),
        ("extensions/typist/orders.json", orders.to_string()),
        ("extensions/typist/extension.cjs", include_str!("extension.cjs").to_owned()),
    ];
    Ok(files.iter().try_for_each(|(path, content)| write_file(&stage.root.join(path), content))?)
}

fn browser(stage: &Stage) -> Result<Command, Failure> {
    let program = stage.job.browser.as_ref().ok_or_else(|| Failure::Setup("needs a browser".to_owned()))?;
    let mut browser = stage.command(program);
    browser.args([
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--window-size=600,400",
        "--force-prefers-reduced-motion",
    ]);
    browser.args(["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]);
    // These two keep it from the user's keyring.
    browser.args(["--password-store=basic", "--use-mock-keychain"]);
    browser.arg(format!("--proxy-server={}", stage.model.url));
    browser.arg(format!("--user-data-dir={}", stage.root.join("browser").display()));
    if processes::is_root() {
        browser.arg("--no-sandbox");
    }
    Ok(browser)
}

fn sample_calls(path: &str) -> [(&'static str, Value); 4] {
    let edit = json!({"filePath": path, "oldString": "one", "newString": "two", "explanation": "Check"});
    [
        ("create_file", json!({"filePath": path, "content": "one"})),
        ("read_file", json!({"filePath": path, "startLine": 1, "endLine": 1})),
        ("replace_string_in_file", edit),
        ("run_in_terminal", json!({"command": "echo arcus", "explanation": "Check", "goal": "Check", "mode": "sync"})),
    ]
}

/// There is no skill tool: the model reads the file that the catalogue names.
fn load_skill(skill: &str, request: &Request) -> Option<Call> {
    let entry = format!(r"(?s)<skill>\s*<name>{}</name>.*?<file>(.*?)</file>", regex::escape(skill));
    let file = captures(&entry, &request.text()).into_iter().next()?;
    Some(Call::new("read_file", json!({"filePath": file, "startLine": 1, "endLine": 100_000})))
}
