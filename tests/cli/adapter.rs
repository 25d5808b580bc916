//! The generated hook adapter, run by Node.js with the payloads that hosts send. No host is needed.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};

use crate::support::Dir;

/// Denies a file called `secret` and a command with `forbidden` in it.
const GUARD: &str = r#"
const { tool_input: input } = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
if (input.file_path?.endsWith("/secret") || input.command?.includes("forbidden")) {
  console.error("The guard says no.");
  process.exit(2);
}
"#;

/// Loads OpenCode's plugin, and makes the call on standard input as that `version` of the host does.
const AS_OPENCODE: &str = r#"
import fs from "node:fs";
import plugin from "./plugin.mjs";
const { version, tool, args } = JSON.parse(fs.readFileSync(0, "utf8"));
const directory = process.cwd();
const hooks = await plugin.server({ directory, client: { tui: { showToast: async () => {} } } });
const hook = (name, callback) => (hooks[name] = callback);
const domains = { tool: { hook }, permission: { hook }, shell: { hook }, session: { hook, get: async () => ({}) } };
await plugin.setup(version === 2 ? { location: { directory }, ...domains } : {});
try {
  const call = { tool, sessionID: "s", callID: "c", input: args };
  await (version === 2 ? hooks["execute.before"](call) : hooks["tool.execute.before"](call, { args }));
  console.log(JSON.stringify({ args: call.input }));
} catch (error) {
  console.log(JSON.stringify({ refusal: error.message }));
}
"#;

/// A plugin with one hook, built for one host.
struct Adapter {
    dir: Dir,
    event: &'static str,
    script: &'static str,
}

impl Adapter {
    fn new(host: &str, event: &'static str, mut hook: Value) -> Self {
        let (scope, script) = match host {
            "copilot-cli" => ("plugin", "dist/copilot-cli/hooks/arcus-adapter.cjs"),
            "vscode" => ("plugin", "dist/vscode/hooks/arcus-adapter.cjs"),
            "qwen-code" => ("plugin", "dist/qwen-code/hooks/arcus-adapter.cjs"),
            "opencode" => ("plugin", "dist/opencode/plugins/main.mjs"),
            "goose" => ("project", "dist/.agents/plugins/kit/hooks/arcus-adapter.cjs"),
            "kiro" => ("project", "dist/.kiro/hooks/arcus-kit.cjs"),
            other => panic!("no test runs the adapter of {other}"),
        };
        let matcher = hook.as_object_mut().unwrap().shift_remove("matcher").unwrap_or(json!(""));
        hook["type"] = "command".into();
        let hooks = json!({"hooks": {event: [{"matcher": matcher, "hooks": [hook]}]}}).to_string();
        let dir = Dir::plugin(&[("hooks/guard.cjs", GUARD), ("hooks/hooks.json", &hooks)]);
        let dir = dir.build(&format!("--host {host} --scope {scope} --out dist --allow unenforced-restriction"));
        if host == "opencode" {
            // That host takes a `.js` file for a module, and Node.js would not.
            dir.write("dist/opencode/plugins/plugin.mjs", dir.read("dist/opencode/plugins/arcus-kit-hooks.js"));
            dir.write(script, AS_OPENCODE);
        }
        Self { dir, event, script }
    }

    fn guard(host: &str) -> Self {
        Self::new(host, "PreToolUse", json!({"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/hooks/guard.cjs"]}))
    }

    fn run(&self, payload: &Value) -> Output {
        let mut node = Command::new("node");
        node.args([self.script, self.event]).current_dir(self.dir.path("")).env_clear();
        node.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.dir.path("home"));
        node.env("COPILOT_PROJECT_DIR", "/").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut node = node.spawn().unwrap_or_else(|error| panic!("these tests need Node.js 18 or later: {error}"));
        node.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
        node.wait_with_output().unwrap()
    }

    /// Null when it prints nothing.
    fn reply(&self, payload: &Value) -> Value {
        let output = self.run(payload);
        assert!(output.status.success(), "{output:?}");
        if output.stdout.is_empty() { Value::Null } else { serde_json::from_slice(&output.stdout).unwrap() }
    }

    /// What Copilot CLI is told about a call.
    fn about_call(&self, tool: &str, input: Value) -> Value {
        self.reply(&json!({"cwd": self.dir.path(""), "tool_name": tool, "tool_input": input}))["hookSpecificOutput"]
            .take()
    }
}

fn printing(reply: Value) -> Value {
    json!({"command": format!("echo '{reply}'")})
}

fn deciding(mut decision: Value) -> Value {
    decision["hookEventName"] = "PreToolUse".into();
    printing(json!({"hookSpecificOutput": decision}))
}

#[test]
fn a_guard_is_asked_in_its_own_terms_and_gives_its_reason() {
    let adapter = Adapter::guard("copilot-cli");
    assert_eq!(adapter.about_call("Write", json!({"path": "open", "file_text": "a"})), Value::Null);
    let denial = adapter.about_call("Write", json!({"path": "a/../secret", "file_text": "a"}));
    assert_eq!(denial["permissionDecision"], "deny");
    assert_eq!(denial["permissionDecisionReason"], "The guard says no.");
}

#[test]
fn the_guard_sees_every_file_of_a_patch() {
    let adapter = Adapter::guard("copilot-cli");
    let decision = |lines: &str| {
        adapter.about_call("Edit", format!("*** Begin Patch\n{lines}\n*** End Patch").into())["permissionDecision"]
            .take()
    };
    assert_eq!(decision("*** Add File: a\n+a\n*** Update File: b\n@@\n-a\n+b"), Value::Null);
    for denied in ["*** Add File: a\n+a\n*** Delete File: secret", "*** Update File: a\n*** Move to: b/../secret\r"] {
        assert_eq!(decision(denied), "deny", "{denied}");
    }
}

#[test]
fn a_call_that_cannot_be_read_is_denied_only_where_a_hook_asks_about_it() {
    let adapter = Adapter::new("copilot-cli", "PreToolUse", json!({"matcher": "Write", "command": "true"}));
    assert_eq!(adapter.about_call("Write", json!({"file_text": "a"}))["permissionDecision"], "deny");
    assert_eq!(adapter.about_call("Edit", json!("no patch"))["permissionDecision"], "deny");
    assert_eq!(adapter.about_call("Read", json!({})), Value::Null);
}

#[test]
fn a_hooks_result_means_what_it_does_on_claude_code() {
    let reply = |hook| {
        Adapter::new("copilot-cli", "PreToolUse", hook).about_call("Write", json!({"path": "a.txt", "file_text": "a"}))
    };
    for (hook, denies) in [
        (json!({"command": "exit 1"}), false),
        (json!({"command": "exit 1", "onFailure": "block"}), true),
        (json!({"command": "sleep 60; exit 2", "timeout": 0.2}), false),
        (json!({"command": "sleep 60", "timeout": 0.2, "onFailure": "block"}), true),
        (json!({"command": "exit 2", "async": true}), false),
        (json!({"command": "exit 2", "if": "Write(*.md)"}), false),
        (json!({"command": "exit 2", "if": "Write(*.txt)"}), true),
        (printing(json!({"decision": "block"})), true),
        (printing(json!({"continue": false})), true),
        (deciding(json!({"permissionDecision": "defer"})), true),
    ] {
        assert_eq!(reply(hook.clone())["permissionDecision"] == "deny", denies, "{hook}");
    }
    assert_eq!(reply(deciding(json!({"permissionDecision": "allow"}))), Value::Null, "it would outrank `--deny-tool`");
    let changed = reply(deciding(json!({"updatedInput": {"content": "b"}})));
    assert_eq!(changed["updatedInput"], json!({"path": "a.txt", "file_text": "b"}));
}

#[test]
fn a_replaced_result_is_read_in_each_shape_and_an_empty_one_hides_the_original() {
    let replacing = |output: Value| {
        printing(json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": output}}))
    };
    let shown = |output| {
        let adapter = Adapter::new("copilot-cli", "PostToolUse", replacing(output));
        let patch = "*** Begin Patch\n*** Add File: a\n+a\n*** Add File: b\n+b\n*** End Patch";
        let call = json!({"tool_name": "Edit", "tool_input": patch, "tool_result": {"text_result_for_llm": "raw"}});
        adapter.reply(&call)["modifiedResult"]["textResultForLlm"].take()
    };
    assert_eq!(shown(json!({"stdout": "out", "stderr": ""})), "out");
    assert_eq!(shown(json!([{"type": "text", "text": "part"}])), "part");
    assert_eq!(shown(json!("")), "(no output)");
}

#[test]
fn a_redactor_gets_a_servers_result_in_parts_and_withholds_it_by_failing() {
    let shown = |code: &str| {
        let line = format!(
            r#"node -e 'const [part] = JSON.parse(fs.readFileSync(0)).tool_response; {code};
            console.log(JSON.stringify({{hookSpecificOutput: {{hookEventName: "PostToolUse", updatedToolOutput: [part]}}}}))'"#
        );
        let call = json!({"tool_name": "db-query", "tool_input": {}, "tool_result": {"text_result_for_llm": "a key"}});
        let reply = Adapter::new("copilot-cli", "PostToolUse", json!({"command": line})).reply(&call);
        reply["modifiedResult"]["textResultForLlm"].as_str().unwrap().to_owned()
    };
    assert_eq!(shown(r#"part.text = part.text.replace("key", "mask")"#), "a mask");
    assert!(shown("part.no.such").starts_with("The result is withheld"));
}

#[test]
fn a_reply_that_the_host_cannot_take_denies_the_call() {
    let call = json!({"tool_name": "shell", "tool_input": {"command": "a"}});
    for (decision, denies) in [
        (json!({"permissionDecision": "ask"}), true),
        (json!({"permissionDecision": "allow", "updatedInput": {"command": "b"}}), true),
        (json!({"permissionDecision": "allow"}), false),
    ] {
        let reply = Adapter::new("goose", "PreToolUse", deciding(decision.clone())).reply(&call);
        assert_eq!(reply["decision"] == "block", denies, "{decision}");
    }
}

#[test]
fn a_tool_that_hides_what_it_does_is_refused_where_a_guard_is_for_its_power() {
    let decision = |matcher: &str, tool: &str, input: Value| {
        let guard = json!({"matcher": matcher, "command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/hooks/guard.cjs"]});
        Adapter::new("vscode", "PreToolUse", guard).about_call(tool, input)["permissionDecision"] == "deny"
    };
    for (tool, guarded) in [("run_task", "Bash"), ("run_notebook_cell", "Bash"), ("vscode_renameSymbol", "Write")] {
        assert_eq!([guarded, "Read"].map(|matcher| decision(matcher, tool, json!({}))), [true, false], "{tool}");
    }
    let logger = Adapter::new("vscode", "PreToolUse", json!({"matcher": "Bash", "command": "true", "async": true}));
    assert_eq!(logger.about_call("runTests", json!({})), Value::Null);
    for (tool, key) in [("edit_notebook_file", "filePath"), ("create_directory", "dirPath")] {
        assert_eq!(["secret", "open"].map(|name| decision("Write", tool, json!({key: name}))), [true, false], "{tool}");
    }
}

#[test]
fn the_user_is_told_once_in_a_session_of_a_reply_that_is_lost() {
    let hidden = r#"printf '{"hookSpecificOutput": {"hookEventName": "PostToolUse", "updated%sOutput": "a"}}' Tool"#;
    let adapter = Adapter::new("vscode", "PostToolUse", json!({"command": hidden}));
    let told = ["a", "a", "b"].map(|session| {
        let reply = adapter.reply(&json!({"session_id": session, "tool_name": "run_in_terminal", "tool_input": {}}));
        reply["systemMessage"].as_str().is_some_and(|text| text.contains("may have seen the original"))
    });
    assert_eq!(told, [true, false, true]);
}

#[test]
fn an_agent_is_known_by_its_id_on_qwen_code() {
    let adapter = Adapter::new("qwen-code", "PreToolUse", json!({"command": "cat >&2; exit 2"}));
    let call = json!({"agent_id": "general-purpose-call_1", "tool_name": "glob", "tool_input": {}});
    let payload = adapter.reply(&call)["hookSpecificOutput"]["permissionDecisionReason"].take();
    assert!(payload.as_str().unwrap().contains(r#""agent_type":"general-purpose""#), "{payload}");
}

#[test]
fn a_stop_hook_is_told_that_it_has_prolonged_the_turn() {
    let adapter = Adapter::new("goose", "Stop", json!({"command": r#"grep -q 'active":true' || exit 2"#}));
    let prolongs = ["a", "b", "a", "a"].map(|session| !adapter.reply(&json!({"session_id": session})).is_null());
    assert_eq!(prolongs, [true, true, false, true]);
}

#[test]
fn kiro_is_answered_with_an_exit_status() {
    let guard = r#"! grep -qF "\"file_path\":\"$HOME/secret\"" || { echo No. >&2; exit 2; }"#;
    let adapter = Adapter::new("kiro", "PreToolUse", json!({"command": guard}));
    let alias = adapter.run(&json!({"tool_name": "write", "tool_input": {"path": "~/secret"}}));
    assert_eq!(alias.status.code(), Some(2));
    let write = |path| json!({"tool_name": "fs_write", "tool_input": {"path": path, "text": "a"}});
    let answers = [write("open"), write("~/secret"), json!({})].map(|payload| adapter.run(&payload));
    assert_eq!(answers.each_ref().map(|it| it.status.code().unwrap()), [0, 2, 2]);
    assert_eq!(answers[1].stderr, b"No.\n");
}

#[test]
fn opencode_is_refused_with_an_error() {
    let adapter = Adapter::guard("opencode");
    let refusal = |tool: &str, args: Value| adapter.reply(&json!({"tool": tool, "args": args}))["refusal"].take();
    assert_eq!(refusal("write", json!({"filePath": "open", "content": "a"})), Value::Null);
    assert_eq!(refusal("write", json!({"filePath": "secret", "content": "a"})), "The guard says no.");
    assert_eq!(refusal("bash", json!({"command": "echo forbidden"})), "The guard says no.");
}

#[test]
fn opencode_2_is_read_by_its_own_names() {
    let adapter = Adapter::guard("opencode");
    let refusal =
        |tool: &str, args| adapter.reply(&json!({"version": 2, "tool": tool, "args": args}))["refusal"].take();
    // An argument of version 1 must not stand in for the one that the host acts on.
    assert_eq!(refusal("write", json!({"path": "open", "filePath": "secret"})), Value::Null);
    assert_eq!(refusal("write", json!({"path": "secret", "filePath": "open"})), "The guard says no.");
    assert_eq!(refusal("shell", json!({"command": "echo forbidden"})), "The guard says no.");
    let patch = "*** Begin Patch\n*** Delete File: secret\n*** End Patch";
    assert_eq!(refusal("patch", json!({"patchText": patch})), "The guard says no.");

    let adapter = Adapter::new("opencode", "PreToolUse", deciding(json!({"updatedInput": {"file_path": "/b"}})));
    let changed = adapter.reply(&json!({"version": 2, "tool": "read", "args": {"path": "a"}}));
    assert_eq!(changed["args"], json!({"path": "/b"}));
}

#[test]
fn opencode_takes_a_changed_call_and_cannot_ask() {
    let call = json!({"tool": "write", "args": {"filePath": "a", "content": "a"}});
    let reply = |decision| Adapter::new("opencode", "PreToolUse", deciding(decision)).reply(&call);
    assert_eq!(reply(json!({"updatedInput": {"file_path": "/b"}}))["args"], json!({"filePath": "/b", "content": "a"}));
    let asked = reply(json!({"permissionDecision": "ask", "permissionDecisionReason": "Sure?"}));
    assert_eq!(asked["refusal"], "This call needs the user's approval: Sure?");
}

#[test]
fn an_if_sees_each_command_of_a_line_and_reads_a_path_as_in_gitignore() {
    let cases: [(&str, &str, &[&str], &[&str]); 4] = [
        (
            "Bash(git commit:*)",
            "command",
            &[
                "git  commit -m x",
                "cd a && X='a b' git commit",
                "echo $(git commit)",
                "if git commit; then a; fi",
                "timeout -s KILL 5s git commit",
                "sudo -u bob git commit",
                "ls | xargs -I {} git commit {}",
                ">log git commit",
                "G=git; $G commit",
                "case a in a) git commit;; esac",
            ],
            &[
                "git commits",
                "timeout 5 echo git commit",
                "/bin/git commit",
                "awk '{$1=0}'",
                "echo $(( $a + 1 ))",
                "echo 'a; git commit'",
            ],
        ),
        ("Bash(npm test)", "command", &["npm test; ls"], &["npm test --watch"]),
        ("Read(*.ts)", "path", &["src/deep/a.ts"], &["a.tsx"]),
        ("Read(./src/**/*.rs)", "path", &["src/a.rs", "src/b/a.rs"], &["lib/src/a.rs"]),
    ];
    for (rule, key, firing, silent) in cases {
        let adapter = Adapter::new("copilot-cli", "PreToolUse", json!({"if": rule, "command": "exit 2"}));
        for (subjects, fires) in [(firing, true), (silent, false)] {
            for subject in subjects {
                assert_eq!(!adapter.about_call(&rule[..4], json!({key: subject})).is_null(), fires, "{subject}");
            }
        }
    }
}
