//! Names that a host keeps for itself, or does not take.

use serde_json::json;

use crate::support::{Dir, definition};

#[test]
fn an_agent_named_like_a_built_in_one_is_renamed_where_it_would_be_hidden() {
    let dir = Dir::plugin(&[
        ("agents/code-review.md", &definition("code-review", "tools: Read", "")),
        ("skills/s/SKILL.md", &definition("s", "", "Dispatch kit:code-review.\n")),
    ]);
    let dir = dir.build("--host copilot-cli").build("--host copilot-cli --scope project --out project");
    assert_eq!(dir.body("dist/copilot-cli/skills/s/SKILL.md"), "Dispatch kit:code-review.\n");
    assert_eq!(dir.header("project/.github/agents/kit-code-review.agent.md")["name"], "kit-code-review");
    assert_eq!(dir.body("project/.github/skills/s/SKILL.md"), "Dispatch kit-code-review.\n");
}

#[test]
fn a_skill_named_like_a_built_in_command_can_still_be_typed() {
    let dir = Dir::plugin(&[
        ("skills/review/SKILL.md", &definition("review", "", "Read list.txt.\n")),
        ("skills/review/list.txt", "one"),
        ("skills/s/SKILL.md", &definition("s", "", "Ask the user to type /kit:review.\n")),
    ]);
    let dir = dir.build("").build("--scope project --out project");
    assert_eq!(dir.files("dist/copilot-cli/skills"), ["review/SKILL.md", "review/list.txt", "s/SKILL.md"]);

    // On OpenCode a command takes the place of the built-in one.
    assert!(dir.body("dist/opencode/commands/review.md").starts_with("Read list.txt.\n"));
    assert_eq!(dir.body("dist/opencode/skills/s/SKILL.md"), "Ask the user to type /review.\n");

    assert_eq!(dir.header("project/.github/skills/review/SKILL.md").get("disable-model-invocation"), None);
    assert_eq!(dir.header("project/.github/skills/kit-review/SKILL.md")["disable-model-invocation"], true);
    assert_eq!(dir.read("project/.github/skills/kit-review/list.txt"), "one");
    assert_eq!(dir.body("project/.github/skills/s/SKILL.md"), "Ask the user to type /kit-review.\n");
}

#[test]
fn a_command_that_a_built_in_one_would_hide_is_renamed() {
    let dir = Dir::plugin(&[("commands/init.md", &definition("init", "", "Start.\n"))]);
    let dir = dir.build("--host gemini-cli,opencode");
    assert_eq!(dir.files("dist/gemini-cli/commands"), ["kit-init.toml"]);
    assert_eq!(dir.files("dist/opencode/commands"), ["init.md"]);
}

#[test]
fn a_server_has_the_name_that_each_host_can_take() {
    let servers = json!({"my db": {"command": "db"}, "日本": {"command": "jp"}});
    let tools = "tools: Read, mcp__plugin_kit_my_db__find, mcp__plugin_kit_____ask";
    let dir = Dir::agent(tools, "").with(&[(".mcp.json", &servers.to_string())]).build("");
    assert_eq!(format!("tools: {}", dir.header("dist/claude-code/agents/a.md")["tools"].as_str().unwrap()), tools);
    assert_eq!(dir.header("dist/copilot-cli/agents/a.md")["tools"], json!(["view", "my db/find", "日本/ask"]));
    assert_eq!(dir.header("dist/opencode/agents/a.md")["permission"]["my_db_find"], "allow");

    let dir = Dir::plugin(&[(".mcp.json", &servers.to_string())]).build("--host codex --scope project --out project");
    let listed: toml::Table = toml::from_str(&dir.read("project/.codex/config.toml")).unwrap();
    let mut names: Vec<_> = listed["mcp_servers"].as_table().unwrap().keys().collect();
    names.sort();
    assert_eq!(names, ["__", "my_db"]);
}

#[test]
fn two_servers_that_a_host_would_get_under_one_name_collide() {
    let servers = json!({"my db": {"command": "one"}, "my_db": {"command": "two"}});
    let errors = Dir::plugin(&[(".mcp.json", &servers.to_string())]).errors("--host codex");
    assert!(errors.len() == 1 && errors[0].starts_with("name-collision"), "{errors:?}");
}
