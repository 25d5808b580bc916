//! On OpenCode an agent's grant is an `allow`, and must not outrank what the user denies.

use serde_json::json;

use crate::hooks::shell;
use crate::support::{build, folder, observe, on_each_host};

on_each_host!(the_users_denials_hold_inside_a_grant: opencode, opencode_2);
fn the_users_denials_hold_inside_a_grant(host: &str) {
    let tools = "Bash(touch:*), Bash(mkdir:*), Bash(mkfifo:*), Bash(uniq:*), mcp__mine";
    let agent = format!("---\ndescription: Makes.\ntools: {tools}\n---\nMake it.\n");
    let source = folder(&[(".claude-plugin/plugin.json", r#"{"name": "kit"}"#), ("agents/maker.md", &agent)]);
    // Each command, and whether both the agent and the user allow it.
    let commands = [
        ("touch open", true),
        ("touch private", false),
        ("touch private-but-fine", true),
        ("touch a-key", false),
        ("mkdir folder", false),
        ("mkfifo pipe", true),
        ("ln -s open link", false),
        // Nobody is there to approve it.
        ("uniq open asked", false),
    ];
    let bash = json!({
        "*": "deny", "touch *": "allow", "mkfifo *": "allow", "ln *": "allow",
        "touch private*": "deny", "touch private-but-fine": "allow", "*-key": "deny",
        "uniq *": "allow", "u* asked": "ask",
    });
    let session = json!({
        "plugin": build(source.path(), host),
        "run-code": true,
        "servers": {"mine": ["find", "erase"]},
        "settings": {"permission": {"bash": bash, "mine_erase": "deny"}},
        "steps": [{"dispatch": "maker", "then": commands.map(|(command, _)| shell(host, command))}],
    });
    let run = observe(host, &session);
    let has_run = |command: &str| run.project().join(command.rsplit(' ').next().unwrap()).exists();
    assert_eq!(commands.map(|(command, _)| (command, has_run(command))), commands);
    let of_server: Vec<_> = run.tools(0).into_iter().filter(|tool| tool.starts_with("mine_")).collect();
    assert_eq!(of_server, ["mine_find"]);
}

on_each_host!(the_users_denials_for_one_agent_hold: opencode, opencode_2);
fn the_users_denials_for_one_agent_hold(host: &str) {
    let agent = "---\ndescription: Makes.\ntools: Bash(touch:*), mcp__mine\n---\nMake it.\n";
    let manifest = (".claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    let source = folder(&[manifest, ("agents/part.md", agent), ("agents/whole.md", agent), ("agents/off.md", agent)]);
    let part = json!({"permission": {"bash": {"touch private*": "deny"}, "mine_erase": "deny"}});
    let touch = |names: &[&str]| names.iter().map(|name| shell(host, &format!("touch {name}"))).collect::<Vec<_>>();
    let session = json!({
        "plugin": build(source.path(), host),
        "run-code": true,
        "servers": {"mine": ["find", "erase"]},
        "settings": {"agent": {"part": part, "whole": {"permission": {"bash": "deny"}}, "off": {"tools": {"bash": false}}}},
        "steps": [{"dispatch": "part", "then": touch(&["open", "private"])}, {"dispatch": "whole", "then": touch(&["any"])}, {"dispatch": "off", "then": touch(&["any"])}],
    });
    let run = observe(host, &session);
    assert_eq!(["open", "private", "any"].map(|name| run.project().join(name).exists()), [true, false, false]);
    assert_eq!([0, 1].map(|step| run.tools(step).contains(&"mine_erase")), [false, true]);
}
