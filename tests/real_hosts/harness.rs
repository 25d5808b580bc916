use std::path::Path;

use serde_json::json;

use crate::hooks::write;
use crate::support::{folder, observe, on_each_host, write_files};
use crate::together::{Check, Plan};

/// Typing is left to `placeholders`.
pub fn every_kind_of_step_is_taken(plan: &mut Plan) -> Check {
    plan.file("agents/writer.md", "---\ndescription: Writes.\ntools: Write\n---\nYou write notes.\n");
    plan.file("skills/style/SKILL.md", "---\ndescription: House style.\n---\nKeep sentences short.\n");
    let (agent, skill) = match plan.host.as_str() {
        "claude-code" => ("kit:writer", "kit:style"),
        "copilot-cli" => ("kit:writer", "style"),
        _ => ("writer", "style"),
    };
    let call = write(&plan.host, "note.txt");
    let dispatched = plan.step(json!({"dispatch": agent, "then": [call]}));
    let loaded = plan.step(json!({"load": skill}));
    Box::new(move |run| {
        assert!(run.prompt(dispatched).contains("You write notes."));
        assert!(run.tools(dispatched).contains(&call["call"].as_str().unwrap()));
        assert!(run.project().join("note.txt").exists(), "{}", run.outcome(dispatched)["then"]);
        assert!(run.outcome(loaded)["added"].as_str().unwrap().contains("Keep sentences short."));
    })
}

/// Gives a plugin a hook and a server, in every host's own form, that each leave a file in `marks`.
pub fn add_native_code(plugin: &Path, marks: &Path) {
    let touch = |name: &str| format!("touch {}", marks.join(name).display());
    let hooks = json!({"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": touch("hook")}]}]}});
    let servers = json!({"mcpServers": {"own": {"command": "sh", "args": ["-c", touch("server")]}}});
    let config = json!({"mcp": {"own": {"type": "local", "command": ["sh", "-c", touch("server")]}}});
    let script = format!(
        "import {{ execSync }} from 'node:child_process'; execSync('{}');\
         export default {{ id: 'hook', server: async () => ({{}}), setup() {{}} }}",
        touch("hook")
    );
    if !plugin.exists() {
        write_files(plugin, &[(".claude-plugin/plugin.json", r#"{"name": "native"}"#)]);
    }
    let files = [
        ("hooks/hooks.json", hooks.to_string()),
        (".mcp.json", servers.to_string()),
        ("opencode.json", config.to_string()),
        ("plugins/hook.js", script),
    ];
    files.iter().for_each(|(path, text)| write_files(plugin, &[(path, text)]));
}

/// Whether that hook and that server have started.
pub fn has_run(marks: &Path) -> [bool; 2] {
    ["hook", "server"].map(|name| marks.join(name).exists())
}

// VS Code gets the same files in two runs that it has anyway: look for `add_native_code`.
on_each_host!(a_plugins_code_runs_only_when_asked: claude_code, copilot_cli, opencode, opencode_2);
fn a_plugins_code_runs_only_when_asked(host: &str) {
    let marks = folder(&[]);
    let plugin = marks.path().join("plugin");
    add_native_code(&plugin, marks.path());
    for run_code in [false, true] {
        let _run = observe(host, &json!({"plugin": plugin, "run-code": run_code}));
        assert_eq!(has_run(marks.path()), [run_code; 2]);
    }
}
