//! One Agent Plugins package on each of its consumers. This also measures the measured rows of its table again.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::json;
use tempfile::TempDir;

use crate::package::offline;
use crate::support::{Run, arcus, folder, observe, on_each_host};

/// A plugin whose hook and servers each add their arguments to a file of their own in `marks`.
fn source(marks: &Path) -> TempDir {
    let (marks, arcus) = (marks.display(), env!("CARGO_BIN_EXE_arcus"));
    let script = format!("#!/bin/sh\necho \"$2\" >> '{marks}'/\"$1\"\nexec '{arcus}' harness mcp \"$1\" ping\n");
    let hook = json!({"type": "command", "command": format!("touch '{marks}/hook'")});
    let source = folder(&[
        (".claude-plugin/plugin.json", r#"{"name": "my-kit", "version": "1.0.0"}"#),
        ("skills/guide/SKILL.md", "---\ndescription: Guides.\n---\nFollow the guide, then load my-kit:long.\n"),
        (
            "skills/long/SKILL.md",
            &format!("---\ndescription: Is long.\n---\nIt starts. {} It ends.\n", "word ".repeat(1700)),
        ),
        ("skills/hidden/SKILL.md", "---\ndescription: Hides.\ndisable-model-invocation: true\n---\nFor people.\n"),
        ("agents/helper.md", "---\ndescription: Helps.\n---\nYou help with all that you are asked for.\n"),
        ("hooks/hooks.json", &json!({"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}).to_string()),
        ("scripts/server.sh", &script),
    ]);
    let (installed, bundled) = (source.path().join("scripts/server.sh"), "${CLAUDE_PLUGIN_ROOT}/scripts/server.sh");
    fs::set_permissions(&installed, fs::Permissions::from_mode(0o755)).unwrap();
    let servers = json!({"mcpServers": {
        "installed": {"command": installed, "args": ["installed", "$MINE"]},
        "program": {"command": bundled, "args": ["program"]},
        "argument": {"command": "sh", "args": [bundled, "argument", "${CLAUDE_PLUGIN_DATA}"]},
    }});
    fs::write(source.path().join(".mcp.json"), servers.to_string()).unwrap();
    source
}

/// The waivers keep in what one consumer gets wrong, so that the run shows whether it still does.
fn build(source: &Path) -> PathBuf {
    let arguments = ["build", "--host", "agent-plugins", "--allow", "ignored-field,unsupported-text"];
    arcus(source).args(arguments).assert().success();
    source.join("dist/agent-plugins")
}

fn prefix(host: &str) -> &'static str {
    match host {
        "codex" | "qwen-code" => "my-kit:",
        "mistral-vibe" => "my_kit:",
        _ => "",
    }
}

fn offers(run: &Run, server: &str) -> bool {
    let mut tools = run.transcript["offered"].as_array().unwrap().iter().map(|tool| tool.as_str().unwrap());
    tools.any(|tool| tool.contains(server) && tool.ends_with("ping"))
}

on_each_host!(a_consumer_loads_the_skills_and_starts_the_servers: copilot_cli, codex, qwen_code, mistral_vibe);

#[test]
#[ignore = "needs the pinned hosts"]
fn slowly_a_consumer_loads_the_skills_and_starts_the_servers_on_vscode() {
    a_consumer_loads_the_skills_and_starts_the_servers("vscode");
}

fn a_consumer_loads_the_skills_and_starts_the_servers(host: &str) {
    let marks = folder(&[]);
    let (source, prefix) = (source(marks.path()), prefix(host));
    let typed = if host == "mistral-vibe" { "/my_kit:long" } else { "/my-kit:long" };
    let steps = json!([{"load": format!("{prefix}guide")}, {"type": typed}]);
    let session = json!({"plugin": build(source.path()), "run-code": true, "approve": true, "env": {"MINE": "mine"}, "steps": steps});
    let run = observe(host, &session);

    let guide = run.outcome(0)["added"].as_str().unwrap();
    assert!(guide.contains("Follow the guide, then load long."), "{guide}");
    assert!(prefix.is_empty() || guide.contains(&format!("`{prefix}<name>`")), "{guide}");
    let lists = |kind: &str, name: &str| run.transcript[kind].to_string().contains(name);
    assert_eq!(lists("skills", "hidden"), host == "qwen-code");
    assert!(run.prompt(1).contains("It starts."));
    assert_eq!(run.prompt(1).contains("It ends."), host != "codex");
    // The copies that scripts may read lie where a plugin of another format has its agents and hooks.
    assert!(!lists("agents", "helper") && !marks.path().join("hook").exists());

    let given = |server: &str| -> BTreeSet<String> {
        fs::read_to_string(marks.path().join(server)).unwrap_or_default().lines().map(str::to_owned).collect()
    };
    assert!(offers(&run, "installed"), "{}", run.transcript["offered"]);
    assert_eq!(Vec::from_iter(given("installed")), [if host == "copilot-cli" { "mine" } else { "$MINE" }]);
    assert_eq!([offers(&run, "program"), offers(&run, "argument")], [host != "vscode"; 2]);
    // The two steps are two sessions.
    let data_folders = given("argument");
    assert!(data_folders.iter().all(|folder| folder.starts_with('/')), "{data_folders:?}");
    assert_eq!(data_folders.len() > 1, host == "mistral-vibe", "{data_folders:?}");
}

on_each_host!(the_commands_in_the_notes_install_the_package: codex, qwen_code);
fn the_commands_in_the_notes_install_the_package(host: &str) {
    let (marks, home) = (folder(&[]), folder(&[]));
    let source = source(marks.path());
    let package = build(source.path());
    let notes = fs::read_to_string(package.join("INSTALL.arcus.md")).unwrap();
    let program = if host == "codex" { "codex " } else { "qwen " };
    let commands: Vec<_> = notes.split('`').filter(|code| code.starts_with(program)).collect();
    let script = commands.join("\n").replace("<this folder>", "./dist/agent-plugins");
    let script = script.replace("<plugin>", "my-kit").replace("<marketplace>", "my-kit");
    // The installer of extensions asks before it acts.
    offline(&format!("yes | {{\n{script}\n}}"), source.path(), home.path());

    let steps = json!([{"load": "my-kit:guide"}]);
    let run = observe(host, &json!({"home": home.path(), "run-code": true, "approve": true, "steps": steps}));
    assert!(run.outcome(0)["added"].as_str().unwrap().contains("Follow the guide"), "{}", run.outcome(0));
    assert!(offers(&run, "program"), "{}", run.transcript["offered"]);
}

#[test]
#[ignore = "needs the pinned hosts"]
fn goose_is_no_consumer_since_it_starts_no_server_of_the_package() {
    let marks = folder(&[]);
    let source = source(marks.path());
    let package = build(source.path());
    // Goose would read this copy of the source's list, which is no part of the format.
    fs::remove_file(package.join(".mcp.json")).unwrap();
    let run = observe("goose", &json!({"plugin": package, "run-code": true, "steps": [{"load": "guide"}]}));
    assert!(run.outcome(0)["added"].as_str().unwrap().contains("Follow the guide"), "{}", run.outcome(0));
    assert!(!offers(&run, "installed") && !marks.path().join("installed").exists());
}
