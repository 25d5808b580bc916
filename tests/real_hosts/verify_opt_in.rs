//! `verify` on the opt-in hosts.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::support::{arcus, edit, folder, observe, on_each_host, report};
use crate::verify::{item, remarks};

/// Codex and Goose enforce no tool list, and Goose offers every skill to the model.
fn waivers(host: &str) -> &'static [&'static str] {
    match host {
        "codex" => &["--allow=unenforced-restriction"],
        "goose" => &["--allow=unenforced-restriction,ignored-field"],
        _ => &[],
    }
}

on_each_host!(the_example_plugin_passes: codex, gemini_cli, qwen_code, mistral_vibe, goose);
fn the_example_plugin_passes(host: &str) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/review-kit");
    let report = report(&source, host, &[&["verify"], waivers(host)].concat(), 0);
    assert_eq!(report["items"].as_array().unwrap().len(), 4);
    let tools = &item(&report, "security-reviewer")["tools"];
    match host {
        "gemini-cli" => {
            assert_eq!(*tools, json!(["complete_task", "glob", "grep_search", "list_directory", "read_file"]))
        }
        "qwen-code" => assert_eq!(*tools, json!(["glob", "grep_search", "read_file"])),
        "mistral-vibe" => assert_eq!(*tools, json!(["read_file", "run_typescript", "search_tool_functions", "wait"])),
        "codex" => assert!(tools.as_array().unwrap().contains(&json!("exec_command"))),
        _ => assert!(tools.as_array().unwrap().contains(&json!("shell"))),
    }
    let unobserved: &[&str] = if host == "codex" { &["fixer: tools", "security-reviewer: tools"] } else { &[] };
    assert_eq!(remarks(&report, "unobserved"), unobserved);
}

on_each_host!(hooks_and_servers_pass_in_a_project: codex, gemini_cli, qwen_code, mistral_vibe, goose);
fn hooks_and_servers_pass_in_a_project(host: &str) {
    let hook = json!([{"hooks": [{"type": "command", "command": "true"}]}]);
    let mut hooks = json!({"hooks": {"PreToolUse": hook}});
    if host != "mistral-vibe" {
        hooks["hooks"]["SessionEnd"] = hook;
    }
    let server = crate::support::server("my-notes find erase");
    let source = folder(&[
        (".claude-plugin/plugin.json", r#"{"name": "kit"}"#),
        ("hooks/hooks.json", &hooks.to_string()),
        (".mcp.json", &json!({"mcpServers": {"my-notes": server}}).to_string()),
        ("agents/free.md", "---\ndescription: Helps.\ntools: '*'\n---\nYou do anything.\n"),
    ]);
    let arguments = ["verify", "--scope=project", "--run-plugin-code", "--allow=unavailable-tool"];
    let report = report(source.path(), host, &[&arguments, waivers(host)].concat(), 0);
    assert_eq!(item(&report, "my-notes")["tools"].as_array().unwrap().len(), 2);
    let unobserved: &[&str] = match host {
        "codex" => &["free: tools"],
        "qwen-code" => &["SessionEnd#1: fires"],
        _ => &[],
    };
    assert_eq!(remarks(&report, "unobserved"), unobserved);
}

on_each_host!(damage_in_a_project_is_caught: codex, gemini_cli, qwen_code, mistral_vibe, goose);
fn damage_in_a_project_is_caught(host: &str) {
    let definition = |header: &str, body: &str| format!("---\ndescription: Helps.\n{header}\n---\n{body}\n");
    let source = folder(&[
        (".claude-plugin/plugin.json", r#"{"name": "kit"}"#),
        ("agents/builder.md", &definition("tools: Read, Bash", "You build it.\n\nThen test it.")),
        ("agents/gone.md", &definition("tools: Read", "You are not there.")),
        ("agents/intact.md", &definition("tools: Read", "You stay as you are.")),
        ("agents/reviewer.md", &definition("tools: Read", "You review each change.")),
        ("skills/kept/SKILL.md", &definition("", "Keep words plain.")),
        ("skills/style/SKILL.md", &definition("", "Keep sentences short.")),
    ]);
    let scope = [&["--scope=project"], waivers(host)].concat();
    arcus(source.path()).args(["build", "--host", host, "--out=built"]).args(&scope).assert().success();

    // A change to the reviewer that the host takes without a word, and the checks that it fails.
    let (home, extension, from, to, costs): (_, _, _, _, &[&str]) = match host {
        "codex" => (".codex", "toml", "\ndescription", "\nfeatures.shell_tool = false\ndescription", &["tools"]),
        "gemini-cli" => (".gemini", "md", "read_file", "'*'", &["tools", "mcp"]),
        "qwen-code" => (".qwen", "md", "\ntools:", "\nformerly:", &["tools", "mcp"]),
        "mistral-vibe" => (".vibe", "toml", "enabled_tools", "formerly", &["tools"]),
        _ => (".goose", "md", "\ndescription:", "\nmodel: sonnet\ndescription:", &["model"]),
    };
    let built = source.path().join("built").join(home);
    let agent = |name: &str| built.join(format!("agents/{name}.{extension}"));
    edit(&agent("reviewer"), from, to);
    edit(&agent("builder"), "Then test it.", "");
    fs::remove_file(agent("gone")).unwrap();
    fs::remove_file(built.join("skills/style/SKILL.md")).unwrap();

    let report = report(source.path(), host, &[&["verify", "--built=built"], &scope[..]].concat(), 1);
    let mut expected = vec!["builder: body".to_owned(), "gone: registered".to_owned()];
    expected.extend(costs.iter().map(|check| format!("reviewer: {check}")));
    expected.push("style: registered".to_owned());
    assert_eq!(remarks(&report, "mismatches"), expected);
}

on_each_host!(an_extensions_code_runs_only_when_asked: gemini_cli, qwen_code);
fn an_extensions_code_runs_only_when_asked(host: &str) {
    let marks = folder(&[]);
    let touch = |name: &str| format!("touch {}", marks.path().join(name).display());
    let server = |name: &str| json!({name: {"command": "sh", "args": ["-c", touch(name)]}});
    let (manifest, key) = match host {
        "gemini-cli" => ("gemini-extension.json", "mcp_servers"),
        _ => ("qwen-extension.json", "mcpServers"),
    };
    let agent = format!("---\nname: helper\ndescription: Helps.\n{key}: {}\n---\nYou help out.\n", server("agent"));
    let extension = folder(&[
        (manifest, &json!({"name": "kit", "version": "1.0.0", "mcpServers": server("manifest")}).to_string()),
        ("agents/helper.md", &agent),
        ("commands/go.toml", &format!("prompt = 'Go on !{{{}}}'", touch("command"))),
    ]);
    for run_code in [false, true] {
        let steps = json!([{"dispatch": "helper"}, {"type": "/go"}]);
        let run =
            observe(host, &json!({"plugin": extension.path(), "run-code": run_code, "approve": true, "steps": steps}));
        assert_eq!(["manifest", "agent", "command"].map(|name| marks.path().join(name).exists()), [run_code; 3]);
        assert!(run_code || (run.prompt(0).contains("You help out.") && run.prompt(1).contains("Go on")));
    }
}
