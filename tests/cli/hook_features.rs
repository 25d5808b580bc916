//! What `check` says of a hook's code, and which calls start the adapter at all.

use serde_json::{Value, json};

use crate::support::Dir;

fn hooks_file(event: &str, matcher: &str, hook: &Value) -> String {
    let mut hook = hook.clone();
    hook["type"] = "command".into();
    json!({"hooks": {event: [{"matcher": matcher, "hooks": [hook]}]}}).to_string()
}

/// A plugin whose one hook starts `hooks/main.py`.
fn plugin(event: &str, code: &str) -> Dir {
    let hook = json!({"command": r#"python3 "${CLAUDE_PLUGIN_ROOT}/hooks/main.py""#});
    Dir::plugin(&[("hooks/hooks.json", &hooks_file(event, "", &hook)), ("hooks/main.py", code)])
}

/// Each finding as its severity, its rule and its hosts.
fn verdicts(dir: &Dir) -> Vec<String> {
    let line = |it: &Value| format!("{} {} {}", it["severity"], it["rule"], it["hosts"]).replace(['"', '[', ']'], "");
    dir.diagnostics("").iter().map(line).collect()
}

#[test]
fn what_a_host_lacks_is_reported_for_the_hooks_that_use_it() {
    for (event, code, expected) in [
        ("PreToolUse", "if data.get('agent_type') == 'a': sys.exit(2)", "error unenforced-restriction vscode"),
        ("PreToolUse", "log('agent_type' in data)", "error ignored-field vscode"),
        ("PostToolUse", "reply = {'continue': False}", "error unenforced-restriction copilot-cli,vscode"),
        ("SessionStart", "open(os.environ['CLAUDE_ENV_FILE'], 'a')", "error ignored-field copilot-cli,vscode"),
        ("Stop", "open(data['transcript_path'])", "error ignored-field copilot-cli,vscode,opencode"),
        ("PreToolUse", "reply = {'permissionDecision': 'ask'}", "warning ignored-field opencode"),
        ("PreToolUse", "reply = {'permissionDecision': 'allow'}", "warning narrowed-tools copilot-cli,opencode"),
        ("PreToolUse", "log(data['tool_use_id'])", "warning ignored-field copilot-cli"),
        ("Stop", "sys.exit(2)", "warning ignored-field opencode"),
    ] {
        assert_eq!(verdicts(&plugin(event, code)), [expected], "{code}");
    }
}

#[test]
fn a_key_is_named_also_where_the_command_has_it() {
    let hooks = hooks_file("Stop", "", &json!({"command": "jq .transcript_path"}));
    let findings = Dir::plugin(&[("hooks/hooks.json", &hooks)]).diagnostics("");
    assert!(findings[0]["message"].as_str().unwrap().starts_with("a `Stop` hook reads `transcript_path`"));
}

#[test]
fn what_every_host_has_and_what_is_only_mentioned_draws_nothing() {
    for (event, code) in [
        ("Stop", "print(data['last_assistant_message'])"),
        ("SubagentStop", "print(data['agent_type'])"),
        ("Stop", "reply = {'continue': False}"),
        ("PreToolUse", "def main():\n    \"\"\"It never says\n    {'continue': False}.\"\"\""),
        ("PreToolUse", "# data['agent_type']\n'''{\"transcript_path\": \"/a\"}'''\nreply = {'continue': True}"),
    ] {
        assert_eq!(verdicts(&plugin(event, code)), [""; 0], "{code}");
    }
}

#[test]
fn a_redaction_is_found_in_a_library_where_anything_else_is_a_warning() {
    let with_library = |code| {
        let files = [("core/__init__.py", "from .replies import reply"), ("core/replies.py", code)];
        plugin("PostToolUse", "import core").with(&files).with(&[("other/unused.py", "{'continue': False}")])
    };
    assert_eq!(verdicts(&with_library("reply = {'updatedToolOutput': 1}")), ["error unenforced-restriction vscode"]);
    assert_eq!(verdicts(&with_library("data['agent_id']")), ["warning ignored-field vscode"]);
}

#[test]
fn a_redaction_is_found_behind_a_wrapper() {
    let wrapped = r#"sh "${CLAUDE_PLUGIN_ROOT}/hooks/wrap.sh""#;
    for (command, wrapper, redactor) in [
        (wrapped, r#"cat | "$(dirname "$0")/r.sh""#, "r.sh"),
        (wrapped, r#"S="$(dirname "$0")/r.py"; python3 "$S""#, "r.py"),
        (wrapped, r#"jq -f "$(dirname "$0")/r.jq""#, "r.jq"),
        (&format!("{wrapped} redact"), r#"exec bash "$(dirname "$0")/$1""#, "redact"),
        (r#"cd "${CLAUDE_PLUGIN_ROOT}"/hooks && python3 r.py"#, "", "r.py"),
    ] {
        let hooks = hooks_file("PostToolUse", "", &json!({"command": command}));
        let dir = Dir::plugin(&[("hooks/hooks.json", &hooks), ("hooks/wrap.sh", wrapper)]);
        dir.write(&format!("hooks/{redactor}"), "#!/bin/sh\nupdatedToolOutput");
        assert_eq!(verdicts(&dir), ["error unenforced-restriction vscode"], "{command} {wrapper}");
    }
}

#[test]
fn every_event_that_a_host_does_not_have_is_refused() {
    let events = "Setup InstructionsLoaded UserPromptExpansion PermissionRequest PermissionDenied PostToolBatch \
        MessageDisplay Notification StopFailure PostCompact TeammateIdle TaskCreated TaskCompleted Elicitation \
        ElicitationResult ConfigChange WorktreeCreate WorktreeRemove CwdChanged FileChanged DirectoryAdded \
        PreModelSwitch PostModelSwitch";
    for event in events.split(' ') {
        assert_eq!(verdicts(&plugin(event, "")), ["error ignored-field copilot-cli,vscode,opencode"], "{event}");
    }
}

#[test]
fn an_if_with_an_mcp_tool_is_renamed_as_a_matcher_is() {
    let hook = json!({"command": "exit 2", "if": "mcp__notes__erase"});
    let server = (".mcp.json", r#"{"notes": {"command": "serve"}}"#);
    let dir = Dir::plugin(&[("hooks/hooks.json", &hooks_file("PreToolUse", "", &hook)), server]);
    assert_eq!(dir.findings_of("dead-matcher").len(), 1, "VS Code names a tool after what its server reports");
    let hooks = dir.build("--host claude-code").json("dist/claude-code/hooks/hooks.json");
    assert_eq!(hooks["hooks"]["PreToolUse"][0]["hooks"][0]["if"], "mcp__plugin_kit_notes__erase");
}

#[test]
fn hooks_in_frontmatter_are_checked_as_all_others_are() {
    let rules = |hook: &str, matcher: &str, event: &str| {
        let fields = format!("hooks:\n  {event}:\n    - matcher: {matcher}\n      hooks:\n        - {{{hook}}}");
        let findings = Dir::skill(&fields, "").diagnostics("--host claude-code");
        findings.iter().map(|it| it["rule"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let plain = "type: command, command: exit 2";
    assert_eq!(rules(&format!("{plain}, once: true, timeout: 5"), "Bash", "PreToolUse"), [""; 0]);
    assert_eq!(rules(plain, "bash", "PreToolUse"), ["dead-matcher"]);
    assert_eq!(rules(plain, "Bash", "preToolUse"), ["unknown-field"]);
    assert_eq!(rules("command: exit 2", "Bash", "PreToolUse"), ["invalid-value"]);
    assert_eq!(rules(&format!("{plain}, async: true"), "Bash", "PreToolUse"), ["unenforced-restriction"]);
    assert_eq!(rules(&format!("{plain}, async: False"), "Bash", "PreToolUse"), [""; 0]);
    let beside = Dir::skill("hooks: {Stop: [{hooks: [{type: command, command: sh scripts/a.sh}]}]}", "");
    assert_eq!(beside.with(&[("skills/s/scripts/a.sh", "")]).findings_of("missing-script").len(), 1);
    let missing = r#"type: command, command: 'sh "${CLAUDE_PLUGIN_ROOT}/gone.sh"'"#;
    assert_eq!(rules(missing, "Bash", "PreToolUse"), ["missing-script"]);
}

#[test]
fn a_read_only_agent_does_not_preload_a_command() {
    let findings = |fields: &str, body: &str| {
        let skill = format!("---\ndescription: Shows.\n---\n{body}\n");
        let dir = Dir::agent(&format!("tools: Read\nskills: [state]\n{fields}"), "");
        dir.with(&[("skills/state/SKILL.md", &skill)]).findings_of("bypassed-restriction").len()
    };
    let read_only = "arcus: {read-only: true}";
    assert_eq!(
        [findings(read_only, "!`touch a`"), findings(read_only, "Plain."), findings("", "!`touch a`")],
        [1, 0, 0]
    );
}

#[cfg(unix)]
#[test]
fn node_starts_only_where_a_hook_may_be_for_the_call() {
    use std::os::unix::fs::PermissionsExt;

    let starts = |matcher: &str, mut hook: Value, payloads: &[Value]| {
        hook["command"] = "true".into();
        let dir = Dir::plugin(&[("hooks/hooks.json", &hooks_file("PreToolUse", matcher, &hook))]);
        let dir = dir.build("--host copilot-cli").with(&[("bin/node", "#!/bin/sh\ncat\n")]);
        std::fs::set_permissions(dir.path("bin/node"), std::fs::Permissions::from_mode(0o755)).unwrap();
        let starter = dir.json("dist/copilot-cli/hooks/hooks.json")["hooks"]["PreToolUse"][0]["command"].take();
        let run = |payload: &Value| {
            let mut shell = assert_cmd::Command::new("/bin/sh");
            shell.args(["-c", starter.as_str().unwrap()]).env("CLAUDE_PLUGIN_ROOT", dir.path("dist/copilot-cli"));
            shell.env("PATH", format!("{}:/usr/bin:/bin", dir.path("bin").display()));
            let passed_on = shell.write_stdin(payload.to_string()).output().unwrap().stdout;
            assert!(passed_on.is_empty() || passed_on == payload.to_string().as_bytes());
            !passed_on.is_empty()
        };
        payloads.iter().map(run).collect::<Vec<_>>()
    };
    let call = |tool: &str| json!({"tool_name": tool, "tool_input": {"text": "%s \\ $(a) `b` *\n"}});
    let disguised = json!({"tool_input": {"tool_name": "Read"}, "tool_name": "notes-erase"});
    // An edit may be a patch that adds a file, and a payload with no tool cannot be told.
    let calls = [call("Read"), call("Write"), call("Edit"), call("notes-erase"), disguised, json!({})];
    assert_eq!(starts("Write", json!({}), &calls), [false, true, true, false, false, true]);
    assert_eq!(starts("^(Write|Glob)$", json!({}), &calls), [false, true, true, false, false, true]);
    assert_eq!(starts("", json!({"if": "Read(*.md)"}), &calls), [true, false, false, false, true, true]);
    assert_eq!(starts("mcp__notes__.*", json!({}), &calls), [false, false, false, true, true, true]);
    assert_eq!(starts("", json!({}), &calls), [true; 6]);
}
