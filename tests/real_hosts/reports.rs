//! Faults that users have met, on the hosts where they met them.

#[path = "../support/inline_shell.rs"]
mod measured;

use serde_json::json;

use crate::support::{build, folder, observe, on_each_host, write_files};

const MANIFEST: (&str, &str) = (".claude-plugin/plugin.json", r#"{"name": "kit", "version": "1.0.0"}"#);

fn definition(name: &str, fields: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: About {name}.\n{fields}\n---\n{body}\n")
}

on_each_host!(inline_shell_is_read_and_approved_as_listed: claude_code);
fn inline_shell_is_read_and_approved_as_listed(host: &str) {
    let texts = measured::RUNS.iter().chain(&measured::STAYS).map(|text| ("Read", (*text).to_owned()));
    let commands = measured::APPROVALS.iter().map(|(allowed, command, _)| (*allowed, format!("!`{command}`")));
    let (source, mut steps) = (folder(&[MANIFEST]), Vec::new());
    for (number, (allowed, body)) in texts.chain(commands).enumerate() {
        let skill = definition(&format!("s{number}"), &format!("allowed-tools: {allowed}"), &body);
        write_files(source.path(), &[(&format!("skills/s{number}/SKILL.md"), &skill)]);
        // An approval lasts for the turn, so each has a conversation of its own.
        steps.push(json!({"type": format!("/kit:s{number}")}));
    }
    let run = observe(host, &json!({"plugin": source.path(), "run-code": true, "steps": steps}));
    for (step, text) in measured::RUNS.iter().chain(&measured::STAYS).enumerate() {
        assert_eq!(run.prompt(step).contains("RANX"), step < measured::RUNS.len(), "{text}");
    }
    for (at, (_, command, loads)) in measured::APPROVALS.iter().enumerate() {
        let outcome = run.outcome(measured::RUNS.len() + measured::STAYS.len() + at);
        assert_eq!(outcome["requests"] != json!([]), *loads, "{command}");
    }
}

on_each_host!(a_server_keeps_its_variable_and_a_sample_is_no_skill: opencode, codex, gemini_cli, goose);
fn a_server_keeps_its_variable_and_a_sample_is_no_skill(host: &str) {
    let programs = folder(&[]);
    let (docker, seen) = (programs.path().join("docker"), programs.path().join("seen"));
    std::fs::write(&docker, format!("#!/bin/sh\nprintenv DB_TOKEN > '{}'\n", seen.display())).unwrap();
    std::fs::set_permissions(&docker, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    // By its full path: Goose looks in the system's folders before `PATH`, and would start a real Docker.
    let servers = json!({"mcpServers": {"db": {"command": docker, "args": ["run", "-e", "DB_TOKEN", "db"]}}});
    let source = folder(&[
        MANIFEST,
        ("skills/notes/SKILL.md", &definition("notes", "", "Hi.")),
        ("skills/notes/examples/demo/SKILL.md", &definition("only-a-sample", "", "Hi.")),
        (".mcp.json", &servers.to_string()),
    ]);
    let session = json!({"plugin": build(source.path(), host), "run-code": true, "env": {"DB_TOKEN": "dummy"}});
    let run = observe(host, &session);
    assert_eq!(std::fs::read_to_string(seen).unwrap(), "dummy\n");
    assert!(run.requests().contains("notes") && !run.requests().contains("only-a-sample"));
}

on_each_host!(a_long_name_is_granted_alone: claude_code, copilot_cli, opencode);
fn a_long_name_is_granted_alone(host: &str) {
    let (server, tool) = ("warehouse-reporting-server", "delete_scheduled_report_runs_by_owner_and_region");
    let agent = definition("a", &format!("tools: Read, mcp__{server}__{tool}"), "Hi.");
    let source = folder(&[MANIFEST, ("agents/a.md", &agent)]);
    let steps = json!([{"dispatch": if host == "opencode" { "a" } else { "kit:a" }}]);
    let servers = json!({server: [tool, format!("{tool}_too"), "ping"]});
    let session = json!({"plugin": build(source.path(), host), "run-code": true, "servers": servers, "steps": steps});
    let run = observe(host, &session);
    let offered: Vec<_> = run.tools(0).into_iter().filter(|name| name.contains(server)).collect();
    assert!(matches!(offered[..], [name] if name.contains("by_owner") && !name.ends_with("_too")), "{offered:?}");
}
