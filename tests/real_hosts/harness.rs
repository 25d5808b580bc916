use serde_json::json;

use crate::support::{build, folder, observe, on_each_host};

on_each_host!(every_kind_of_step_is_taken);
fn every_kind_of_step_is_taken(host: &str) {
    let source = folder(&[
        (".claude-plugin/plugin.json", r#"{"name": "kit"}"#),
        ("agents/writer.md", "---\ndescription: Writes.\ntools: Write\n---\nYou write notes.\n"),
        ("skills/style/SKILL.md", "---\ndescription: House style.\n---\nKeep sentences short.\n"),
    ]);
    let note = "{project-folder}/note.txt";
    let (agent, skill, typed, tool, input) = match host {
        "claude-code" => {
            ("kit:writer", "kit:style", "/kit:style", "Write", json!({"file_path": note, "content": "hi"}))
        }
        "copilot-cli" => ("kit:writer", "style", "/kit:style", "create", json!({"path": note, "file_text": "hi"})),
        "vscode" => ("writer", "style", "/kit:style", "create_file", json!({"filePath": note, "content": "hi"})),
        _ => ("writer", "style", "/style", "write", json!({"filePath": note, "content": "hi"})),
    };
    let steps =
        json!([{"dispatch": agent, "then": [{"call": tool, "input": input}]}, {"load": skill}, {"type": typed}]);
    let run = observe(host, &json!({"plugin": build(source.path(), host), "approve": true, "steps": steps}));

    assert!(run.prompt(0).contains("You write notes.") && run.tools(0).contains(&tool));
    assert!(run.project().join("note.txt").exists(), "{}", run.outcome(0)["then"]);
    assert!(run.outcome(1)["added"].as_str().unwrap().contains("Keep sentences short."));
    assert!(run.prompt(2).contains("Keep sentences short."));
}

on_each_host!(a_plugins_code_runs_only_when_asked);
fn a_plugins_code_runs_only_when_asked(host: &str) {
    let marks = folder(&[]);
    let touch = |name: &str| format!("touch {}", marks.path().join(name).display());
    let hooks = json!({"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": touch("hook")}]}]}});
    let servers = json!({"mcpServers": {"own": {"command": "sh", "args": ["-c", touch("server")]}}});
    let config = json!({"mcp": {"own": {"type": "local", "command": ["sh", "-c", touch("server")]}}});
    let script = format!(
        "import {{ execSync }} from 'node:child_process'; export default async () => (execSync('{}'), {{}})",
        touch("hook")
    );
    let plugin = folder(&[
        (".claude-plugin/plugin.json", r#"{"name": "kit"}"#),
        ("hooks/hooks.json", &hooks.to_string()),
        (".mcp.json", &servers.to_string()),
        ("opencode.json", &config.to_string()),
        ("plugins/hook.js", &script),
    ]);
    for run_code in [false, true] {
        let _run = observe(host, &json!({"plugin": plugin.path(), "run-code": run_code}));
        assert_eq!(["hook", "server"].map(|name| marks.path().join(name).exists()), [run_code; 2]);
    }
}
