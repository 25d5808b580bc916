//! Small hooks, each with a call and what has to come of it.
//!
//! Claude Code runs the source as it stands, which shows that each expectation is right. The other hosts run a build.

use serde_json::{Value, json};

use crate::support::{arcus, folder, observe, on_each_host};
use crate::{guards, hooks};

/// Replaces a word wherever the result has it, as a redactor for Claude Code does.
const REDACT: &str = r#"
const { tool_response: result } = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
const holder = result.file ?? result;
const key = result.file ? "content" : "stdout";
holder[key] = holder[key].replaceAll("hunter2", "[redacted]");
console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: "PostToolUse", updatedToolOutput: result } }));
"#;
const DENY_IN_JSON: &str = r#"echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny",
"permissionDecisionReason": "Said in JSON."}}'; exit 2"#;

struct Case {
    /// A command, or `None` to read the file with the password.
    command: Option<&'static str>,
    /// What the model is told, and what it must not be.
    has: &'static str,
    lacks: &'static str,
}

const fn shell(command: &'static str, has: &'static str, lacks: &'static str) -> Case {
    Case { command: Some(command), has, lacks }
}

const REDACTIONS: [Case; 2] =
    [shell("cat password.txt", "[redacted]", "hunter2"), Case { command: None, has: "[redacted]", lacks: "hunter2" }];
/// A command that runs prints the file `ran`.
const DENIALS: [Case; 7] = [
    shell("mkdir a; cat ran", "Said in JSON", "It ran."),
    shell("touch a; cat ran", "No touching", "It ran."),
    shell("timeout 5 touch a; cat ran", "No touching", "It ran."),
    shell("nice touch a; cat ran", "No touching", "It ran."),
    shell("'touch' a; cat ran", "No touching", "It ran."),
    shell("echo touch a; cat ran", "It ran.", "No touching"),
    shell("timeout 5 echo touch a; cat ran", "It ran.", "No touching"),
];

fn hooks_file(redacts: bool) -> String {
    let guard = |rule: &str, command: &str| json!({"type": "command", "if": rule, "command": command});
    let guards = [guard("Bash(mkdir *)", DENY_IN_JSON), guard("Bash(touch *)", "echo No touching. >&2; exit 2")];
    let mut hooks = json!({"PreToolUse": [{"matcher": "Bash", "hooks": guards}]});
    if redacts {
        let redactor = json!({"type": "command", "command": r#"node "${CLAUDE_PLUGIN_ROOT}/redact.cjs""#});
        hooks["PostToolUse"] = json!([{"matcher": "Bash|Read", "hooks": [redactor]}]);
    }
    json!({"hooks": hooks}).to_string()
}

/// `None` on a host that has no such tool.
fn call(host: &str, case: &Case) -> Option<Value> {
    let read = |tool: &str, key: &str| Some(json!({"call": tool, "input": {key: "{project-folder}/password.txt"}}));
    match (case.command, host) {
        (Some(command), "claude-code" | "copilot-cli" | "opencode") => Some(hooks::shell(host, command)),
        (Some(command), _) => Some(guards::shell(host, command)),
        (None, "claude-code") => read("Read", "file_path"),
        (None, "copilot-cli") => read("view", "path"),
        (None, "opencode") => read("read", "filePath"),
        (None, "mistral-vibe") => read("read_file", "path"),
        (None, "gemini-cli" | "qwen-code") => read("read_file", "file_path"),
        (None, _) => None,
    }
}

on_each_host!(a_hook_does_what_it_does_on_claude_code:
    claude_code, copilot_cli, opencode, opencode_2, codex, gemini_cli, qwen_code, mistral_vibe, goose);
fn a_hook_does_what_it_does_on_claude_code(host: &str) {
    // Goose cannot redact, so its build would fail.
    let redacts = host != "goose";
    let manifest = (".claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    let source = folder(&[manifest, ("hooks/hooks.json", &hooks_file(redacts)), ("redact.cjs", REDACT)]);
    let project = folder(&[("password.txt", "It is hunter2.\n"), ("ran", "It ran.\n")]);
    let mut session = json!({"project": project.path(), "run-code": true, "approve": true});
    if host == "claude-code" {
        session["plugin"] = json!(source.path());
    } else {
        let mut build = arcus(source.path());
        build.args(["build", "--host", host, "--scope", "project", "--out"]).arg(project.path());
        build.args(if redacts { None } else { Some("--allow=unenforced-restriction") }).assert().success();
    }

    let (mut cases, mut steps) = (Vec::new(), Vec::new());
    for case in DENIALS.iter().chain(if redacts { &REDACTIONS[..] } else { &[] }) {
        let Some(step) = call(host, case) else { continue };
        cases.push(case);
        steps.push(step);
    }
    session["steps"] = steps.into();
    let run = observe(host, &session);
    let mut wrong = Vec::new();
    for (step, case) in cases.iter().enumerate() {
        let told = run.outcome(step)["added"].as_str().unwrap();
        if !told.contains(case.has) || told.contains(case.lacks) {
            wrong.push(format!("{:?}: {told}", case.command));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
