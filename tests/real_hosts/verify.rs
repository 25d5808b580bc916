use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{add_native_code, has_run};
use crate::support::{build, edit, folder, on_each_host, report};

fn source() -> TempDir {
    let agent = |header: &str, body: &str| format!("---\ndescription: Helps.\n{header}\n---\n{body}\n");
    folder(&[
        (".claude-plugin/plugin.json", r#"{"name": "kit"}"#),
        ("agents/reviewer.md", &agent("tools: Read, Grep, Glob", "You review each change.")),
        ("agents/builder.md", &agent("tools: Read, Edit, Write, Bash\nmodel: haiku", "You build it.\n\nThen test it.")),
        ("agents/lead.md", &agent("tools: Read, Agent, Skill, WebFetch", "You lead the work.")),
        ("agents/offline.md", &agent("disallowedTools: WebFetch, WebSearch", "You stay at home.")),
        ("agents/free.md", &agent("tools: \"*\"", "You do anything.")),
        ("skills/style/SKILL.md", &agent("", "Keep sentences short.")),
        ("skills/release/SKILL.md", &agent("disable-model-invocation: true", "Tag the release and push it.")),
    ])
}

/// Each remark of one sort, as `name: check`.
pub fn remarks(report: &Value, sort: &str) -> Vec<String> {
    let of_item = |item: &Value| -> Vec<String> {
        let checks = item[sort].as_array().unwrap().iter().map(|remark| remark["check"].as_str().unwrap());
        checks.map(|check| format!("{}: {check}", item["name"].as_str().unwrap())).collect()
    };
    let mut remarks: Vec<_> = report["items"].as_array().unwrap().iter().flat_map(of_item).collect();
    remarks.dedup();
    remarks
}

pub fn item<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["items"].as_array().unwrap().iter().find(|item| item["name"] == name).unwrap()
}

on_each_host!(a_compiled_plugin_passes);
fn a_compiled_plugin_passes(host: &str) {
    let report = report(source().path(), host, &["verify"], 0);
    assert_eq!(report["items"].as_array().unwrap().len(), 7);
    let (tools, unobserved): (_, &[&str]) = match host {
        "claude-code" => (json!(["Glob", "Grep", "Read"]), &[]),
        "copilot-cli" => (json!(["glob", "grep", "view"]), &["free: tools", "lead: tools"]),
        "vscode" => (
            json!(["file_search", "grep_search", "list_dir", "read_file", "session_store_sql"]),
            &["builder: model", "free: mcp", "lead: tools"],
        ),
        _ => (json!(["glob", "grep", "read"]), &[]),
    };
    assert_eq!(item(&report, "reviewer")["tools"], tools);
    assert_eq!(remarks(&report, "unobserved"), unobserved);
}

on_each_host!(damaged_output_is_caught);
fn damaged_output_is_caught(host: &str) {
    let (source, marks) = (source(), folder(&[]));
    let unconverted = "---\nname: plain\ndescription: Helps.\ntools: Read, Grep, Glob\n---\nYou were only copied.\n";
    if host == "vscode" {
        fs::write(source.path().join("agents/plain.md"), unconverted).unwrap();
    }
    let built = build(source.path(), host);
    if host == "vscode" {
        fs::write(built.join("agents/plain.md"), unconverted).unwrap();
        add_native_code(&built, marks.path());
    }
    let restriction = if host == "opencode" { "\npermission:" } else { "\ntools:" };
    edit(&built.join("agents/reviewer.md"), restriction, "\nformerly:");
    edit(&built.join("agents/builder.md"), "Then test it.", "");
    if host == "opencode" {
        edit(&built.join("plugins/arcus.js"), r#""haiku""#, r#""formerly""#);
    } else {
        edit(&built.join("agents/builder.md"), "\nmodel:", "\nformerly:");
    }
    fs::remove_file(built.join("agents/free.md")).unwrap();
    fs::remove_file(built.join("skills/style/SKILL.md")).unwrap();
    fs::create_dir_all(built.join("skills/release")).unwrap();
    fs::write(
        built.join("skills/release/SKILL.md"),
        "---\nname: release\ndescription: Helps.\n---\nTag the release and push it.\n",
    )
    .unwrap();

    let report = report(source.path(), host, &["verify", "--built", "dist"], 1);
    let mut expected = vec![
        "builder: body",
        "builder: model",
        "free: registered",
        "reviewer: tools",
        "reviewer: mcp",
        "release: registered",
        "style: registered",
    ];
    if host == "vscode" {
        expected.retain(|remark| !matches!(*remark, "builder: model" | "reviewer: mcp"));
        expected.insert(2, "plain: tools");
        assert_eq!(item(&report, "plain")["tools"], json!(["session_store_sql"]));
        assert!(item(&report, "plain")["mismatches"].to_string().contains("loses `read_file`"));
        assert_eq!(has_run(marks.path()), [false; 2], "a plugin's code runs only when asked");
    }
    if host == "opencode" && report["version"].as_str().unwrap().starts_with("2.") {
        // An edited start-up script is not run, and it is what closes the tools that version 2 adds.
        expected.insert(3, "offline: tools");
    }
    assert_eq!(remarks(&report, "mismatches"), expected);
    assert!(item(&report, "reviewer")["mismatches"].to_string().contains("(shell)"));
}

#[test]
#[ignore = "needs the pinned hosts"]
fn an_unconverted_plugin_keeps_opencode_from_starting() {
    let report = report(source().path(), "opencode", &["verify", "--built", "."], 1);
    assert!(report["message"].as_str().unwrap().contains("Configuration is invalid"), "{report}");
    assert_eq!(remarks(&report, "mismatches").len(), 7);
}

on_each_host!(a_set_of_plugins_passes: claude_code, copilot_cli, opencode, opencode_2);
fn a_set_of_plugins_passes(host: &str) {
    let entries = ["one", "two"].map(|name| json!({"name": name, "source": format!("./{name}")}));
    let source = folder(&[
        (
            ".claude-plugin/marketplace.json",
            &json!({"name": "set", "owner": {"name": "Us"}, "plugins": entries}).to_string(),
        ),
        ("one/agents/helper.md", "---\ndescription: Helps.\ntools: Read\n---\nYou are the first.\n"),
        ("two/agents/helper.md", "---\ndescription: Helps.\ntools: Bash\n---\nYou are the second.\n"),
    ]);
    let report = report(source.path(), host, &["verify"], 0);
    assert_ne!(item(&report, "one:helper")["tools"], item(&report, "two:helper")["tools"]);
}

/// A command, hooks and a server with an agent that gets one of its tools, as a plugin or as a `.claude/` folder.
fn whole_source(is_project: bool, start_command: &str) -> TempDir {
    let (root, hooks_file) = if is_project { (".claude/", ".claude/settings.json") } else { ("", "hooks/hooks.json") };
    let hook =
        |command: &str| json!([{"type": "command", "command": command, "bash": "exit 0", "powershell": "exit 0"}]);
    let hooks = json!({"hooks": {
        "SessionStart": [{"hooks": hook(start_command)}],
        "PreToolUse": [{"matcher": "Write|Bash", "hooks": hook("exit 2")}, {"matcher": "WebFetch", "hooks": hook("true")}],
    }});
    let server = crate::support::server("notes find erase");
    let agent = "---\nname: finder\ndescription: Finds.\ntools: Read, mcp__notes__find\n---\nYou find old notes.\n";
    let command = "---\ndescription: Ships.\ndisable-model-invocation: true\n---\nShip $ARGUMENTS before noon.\n";
    let mut files = vec![
        (hooks_file.to_owned(), hooks.to_string()),
        (".mcp.json".to_owned(), json!({"mcpServers": {"notes": server}}).to_string()),
        (format!("{root}agents/finder.md"), agent.to_owned()),
        (format!("{root}commands/ship.md"), command.to_owned()),
    ];
    files.extend((!is_project).then(|| (".claude-plugin/plugin.json".to_owned(), r#"{"name": "kit"}"#.to_owned())));
    folder(&files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect::<Vec<_>>())
}

fn with_status<'a>(report: &'a Value, status: &str) -> Vec<&'a str> {
    let items = report["items"].as_array().unwrap().iter().filter(|item| item["status"] == status);
    items.map(|item| item["name"].as_str().unwrap()).collect()
}

on_each_host!(commands_hooks_and_servers_pass_in_a_project);
fn commands_hooks_and_servers_pass_in_a_project(host: &str) {
    let source = whole_source(true, "true");
    let report = report(source.path(), host, &["verify", "--scope", "project", "--run-plugin-code"], 0);
    if host == "vscode" {
        // It finds the server in two of the project's files, and which of them keeps the server's name varies.
        let passed = with_status(&report, "ok");
        assert!(["ship", "SessionStart#1", "PreToolUse#1"].iter().all(|name| passed.contains(name)), "{report}");
        assert_eq!(item(&report, "finder")["tools"].to_string().matches("mcp_").count(), 1, "{report}");
    } else {
        assert_eq!(
            with_status(&report, "ok"),
            ["finder", "ship", "SessionStart#1", "PreToolUse#1", "notes"],
            "{report}"
        );
        assert_eq!(with_status(&report, "unobserved"), ["PreToolUse#2"]);
        assert_eq!(item(&report, "notes")["tools"].as_array().unwrap().len(), 2);
    }
    assert_eq!(fs::read_dir(source.path()).unwrap().count(), 2, "nothing is written into the project");
}

#[test]
#[ignore = "needs the pinned hosts"]
fn broken_commands_hooks_and_servers_are_caught_on_claude_code() {
    let (source, host) = (whole_source(false, "no-such-program"), "claude-code");
    let verify = |more: &[&str], status| report(source.path(), host, &[&["verify"], more].concat(), status);
    assert_eq!(with_status(&verify(&[], 0), "ok"), ["ship"], "without the flag nothing else is seen whole");
    assert_eq!(remarks(&verify(&["--run-plugin-code"], 1), "mismatches"), ["SessionStart#1: fires"]);

    let built = build(source.path(), host);
    edit(&built.join("agents/finder.md"), "__find", "__erase");
    edit(&built.join("commands/ship.md"), "$ARGUMENTS", "it");
    edit(&built.join("commands/ship.md"), "disable-model-invocation", "formerly");
    let report = verify(&["--run-plugin-code", "--built", "dist"], 1);
    assert_eq!(
        remarks(&report, "mismatches"),
        ["finder: mcp", "ship: registered", "ship: body", "SessionStart#1: fires"]
    );
}

#[test]
#[ignore = "needs the pinned hosts"]
fn a_hook_that_fires_twice_is_caught_on_copilot_cli() {
    let settings = json!({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "true"}]}]}});
    let source = folder(&[(".claude/settings.json", &settings.to_string())]);
    let report = report(source.path(), "copilot-cli", &["verify", "--run-plugin-code", "--allow", "leaked-item"], 1);
    assert_eq!(item(&report, "SessionStart#1")["mismatches"][0]["message"], "fires more than once");
}

#[test]
#[ignore = "needs the pinned hosts"]
fn a_guard_that_the_host_does_not_obey_is_caught_on_copilot_cli() {
    let (source, host) = (whole_source(false, "true"), "copilot-cli");
    let adapter = build(source.path(), host).join("hooks/arcus-adapter.cjs");
    edit(&adapter, r#""permissionDecision": "deny""#, r#""formerly": "deny""#);
    let report = report(source.path(), host, &["verify", "--run-plugin-code", "--built", "dist"], 1);
    assert_eq!(remarks(&report, "mismatches"), ["PreToolUse#1: blocks"]);
}

#[test]
#[ignore = "needs the pinned hosts"]
fn what_the_source_does_wrong_by_itself_is_no_mismatch_on_copilot_cli() {
    let source = folder(&[
        ("CLAUDE.md", "Greet the user in every answer.\n\n@.claude/rules/style.md\n"),
        (".claude/rules/style.md", "Keep every function short, and name it well.\n"),
        (".mcp.json", r#"{"mcpServers": {"db": {"command": "false"}}}"#),
    ]);
    let report = report(source.path(), "copilot-cli", &["verify", "--run-plugin-code"], 0);
    assert_eq!(remarks(&report, "unobserved"), ["db: mcp", ".claude/rules/style.md: context"]);
}
