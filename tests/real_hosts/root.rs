//! Hooks that need the plugin's whole root: its manifest, its skills and its own library.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{arcus, folder, observe, on_each_host, write_files};

/// As superpowers does, it quotes a skill and answers in the form of the host that it detects.
const START: &str = r#"const { readFileSync } = require("node:fs");
const read = (path) => readFileSync(`${process.env.CLAUDE_PLUGIN_ROOT}/${path}`, "utf8");
const text = `${JSON.parse(read(".claude-plugin/plugin.json")).version}: ${read("skills/style/SKILL.md").split("\n").at(-2)}`;
const forClaude = { hookSpecificOutput: { hookEventName: "SessionStart", additionalContext: text } };
console.log(JSON.stringify(process.env.COPILOT_CLI ? { additionalContext: text } : forClaude));
"#;
/// No text names its library by a path.
const GUARD: &str = r#"const { refusal } = require(require("node:path").join(__dirname, "..", "co" + "re"));
if (require("node:fs").readFileSync(0, "utf8").includes("forbidden")) {
  console.error(refusal);
  process.exit(2);
}
"#;

fn source() -> TempDir {
    let hook = |script: &str| json!([{"type": "command", "command": format!(r#"node "${{CLAUDE_PLUGIN_ROOT}}/hooks/{script}""#)}]);
    let hooks = json!({"hooks": {
        "SessionStart": [{"hooks": hook("start.js")}],
        "PreToolUse": [{"matcher": "Write", "hooks": hook("guard.js")}],
    }});
    folder(&[
        (".claude-plugin/plugin.json", r#"{"name": "kit", "version": "4.2.0"}"#),
        ("skills/style/SKILL.md", "---\ndescription: Styles.\n---\nKeep sentences short.\n"),
        ("hooks/hooks.json", &hooks.to_string()),
        ("hooks/start.js", START),
        ("hooks/guard.js", GUARD),
        ("core/index.js", "exports.refusal = 'The library says no.';"),
        // OpenCode would run this, so there the root has to move.
        ("tools/helper.js", "throw new Error('not for the host');"),
    ])
}

fn write(host: &str, name: &str) -> Value {
    let path = format!("{{project-folder}}/{name}");
    match host {
        "claude-code" => json!({"call": "Write", "input": {"file_path": path, "content": "a"}}),
        "copilot-cli" => json!({"call": "create", "input": {"path": path, "file_text": "a"}}),
        "vscode" => json!({"call": "create_file", "input": {"filePath": path, "content": "a"}}),
        _ => json!({"call": "write", "input": {"filePath": path, "content": "a"}}),
    }
}

fn check(host: &str, mut session: Value) {
    session["steps"] = json!([write(host, "forbidden"), write(host, "allowed")]);
    (session["run-code"], session["approve"]) = (json!(true), json!(true));
    let run = observe(host, &session);
    assert!(run.transcript["opening"].to_string().contains("4.2.0: Keep sentences short."));
    assert!(run.outcome(0).to_string().contains("The library says no."), "{}", run.outcome(0));
    assert!(!run.project().join("forbidden").exists() && run.project().join("allowed").exists());
}

on_each_host!(an_installed_plugin_has_its_whole_root);
fn an_installed_plugin_has_its_whole_root(host: &str) {
    let source = source();
    check(host, json!({"plugin": crate::support::build(source.path(), host)}));
}

on_each_host!(commonjs_hooks_run_in_a_project_of_modules);
fn commonjs_hooks_run_in_a_project_of_modules(host: &str) {
    let (source, project) = (source(), folder(&[]));
    write_files(project.path(), &[("package.json", r#"{"type": "module"}"#)]);
    arcus(source.path())
        .args(["build", "--scope=project", "--host", host, "--out"])
        .arg(project.path())
        .assert()
        .success();
    check(host, json!({"project": project.path()}));
}

#[test]
#[ignore = "needs the pinned hosts"]
fn claude_code_has_a_plugins_programs_on_its_path() {
    let source = folder(&[("commands/go.md", "Run `kit-tool`.\n"), ("bin/kit-tool", "#!/bin/sh\necho It ran.\n")]);
    let runnable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    std::fs::set_permissions(source.path().join("bin/kit-tool"), runnable).unwrap();
    let plugin = crate::support::build(source.path(), "claude-code");
    let steps = json!([{"call": "Bash", "input": {"command": "kit-tool"}}]);
    let run = observe("claude-code", &json!({"plugin": plugin, "run-code": true, "approve": true, "steps": steps}));
    assert!(run.outcome(0)["result"].to_string().contains("It ran."), "{}", run.outcome(0));
}
