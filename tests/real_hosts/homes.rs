//! User scope, for a user who has moved a host's folder.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{arcus, folder, on_each_host, program};

/// What a host's own documents call the variable, and the folder that it stands for.
struct Relocation {
    variable: &'static str,
    usual: &'static str,
    /// The file in which the harness points the host at the scripted model, from that folder.
    settings: Option<&'static str>,
}

fn relocation(host: &str) -> Relocation {
    let (variable, usual, settings) = match host {
        "claude-code" => ("CLAUDE_CONFIG_DIR", ".claude", None),
        "copilot-cli" | "vscode" => ("COPILOT_HOME", ".copilot", None),
        "opencode" => ("XDG_CONFIG_HOME", ".config", None),
        "goose" => ("XDG_CONFIG_HOME", ".config", Some("goose/config.yaml")),
        "codex" => ("CODEX_HOME", ".codex", Some("config.toml")),
        "mistral-vibe" => ("VIBE_HOME", ".vibe", Some("config.toml")),
        _ => panic!("no variable is known for {host}"),
    };
    Relocation { variable, usual, settings }
}

/// Its hook and its server each need a file of the plugin. VS Code has no servers in user scope.
fn plugin(host: &str, mark: &Path) -> TempDir {
    let command = format!(r#"cp "${{CLAUDE_PLUGIN_ROOT}}/data/note.txt" '{}'"#, mark.display());
    let hooks = json!({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": command}]}]}});
    let server = json!({"notes": {"command": "sh", "args": ["${CLAUDE_PLUGIN_ROOT}/data/server.sh"]}});
    folder(&[
        (".claude-plugin/plugin.json", r#"{"name": "kit"}"#),
        ("agents/reader.md", "---\nname: reader\ndescription: Reads.\ntools: \"*\"\n---\nYou read.\n"),
        ("skills/style/SKILL.md", "---\nname: style\ndescription: Style.\n---\nWrite plainly.\n"),
        ("hooks/hooks.json", &hooks.to_string()),
        (".mcp.json", &if host == "vscode" { "{}".to_owned() } else { server.to_string() }),
        ("data/note.txt", "found"),
        ("data/server.sh", &format!("exec '{}' harness mcp notes find\n", env!("CARGO_BIN_EXE_arcus"))),
    ])
}

on_each_host!(a_folder_outside_the_home_folder_works: claude_code, copilot_cli, vscode, opencode, opencode_2, codex, goose, mistral_vibe);
fn a_folder_outside_the_home_folder_works(host: &str) {
    works_from(host, "else where");
}

// Only outside the home folder do the generated scripts lie apart from the host's folder.
on_each_host!(a_folder_inside_the_home_folder_works: copilot_cli, opencode, opencode_2);
fn a_folder_inside_the_home_folder_works(host: &str) {
    works_from(host, "home/some/where");
}

/// `place` is from the folder of the run, whose `home/` the harness makes the home folder.
fn works_from(host: &str, place: &str) {
    let Relocation { variable, usual, settings } = relocation(host);
    let root = TempDir::with_prefix("arcus run ").unwrap();
    let [home, moved, mark] = ["home", place, "mark"].map(|name| root.path().join(name));
    fs::create_dir_all(&home).unwrap();
    let source = plugin(host, &mark);
    let mut build = arcus(source.path());
    build.env("HOME", &home).env(variable, &moved).args(["build", "--scope", "user", "--host", host]);
    // Goose runs no hook in a subagent, which is not at issue here.
    build.arg("--allow=unenforced-restriction").assert().success();
    if let Some(settings) = settings {
        let (link, file) = (home.join(usual).join(settings), moved.join(settings));
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        fs::OpenOptions::new().append(true).create(true).open(&file).unwrap();
        std::os::unix::fs::symlink(file, link).unwrap();
    }

    let steps = json!([{"load": "style"}, {"dispatch": "reader"}]);
    let session = json!({"env": {variable: moved}, "run-code": true, "approve": true, "steps": steps});
    let mut run = arcus(root.path());
    run.args(["harness", "run", "--timeout=600", host]).arg(program(host)).arg(root.path());
    let output = run.write_stdin(session.to_string()).assert().success();
    let transcript: Value = serde_json::from_slice(&output.get_output().stdout).unwrap();
    assert_eq!(transcript["failure"], Value::Null);

    let [skill, agent] = [0, 1].map(|step| &transcript["outcomes"][step]);
    assert!(skill["added"].to_string().contains("Write plainly."), "{}", skill["added"]);
    assert!(agent["requests"].to_string().contains("You read."), "{}", agent["added"]);
    assert_eq!(fs::read_to_string(&mark).ok().as_deref(), Some("found"), "the hook did not run");
    let offered = transcript["offered"].to_string();
    assert_eq!(offered.contains("notes"), host != "vscode", "{offered}");
}
