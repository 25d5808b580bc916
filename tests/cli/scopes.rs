//! Project and user scope, where hosts share folders and settings files.

use serde_json::json;

use crate::support::{Dir, definition};

fn team(files: &[(&str, &str)]) -> Dir {
    let reviewer = definition("a", "tools: Read, Write\nmodel: sonnet", "");
    Dir::empty()
        .with(&[(".claude/agents/a.md", &reviewer), (".claude/skills/s/SKILL.md", &definition("s", "", "Go.\n"))])
        .with(files)
}

#[test]
fn a_claude_folder_gives_the_other_hosts_the_same_agents_and_is_not_touched() {
    let dir = team(&[
        (".claude/settings.json", "{\"model\": \"opus\"}"),
        (".claude/scripts/x.sh", ""),
        ("commands/run.py", ""),
    ]);
    let own = || dir.files(".claude").iter().map(|path| dir.read(&format!(".claude/{path}"))).collect::<Vec<_>>();
    let before = own();
    dir.run("build --force").exits(0);
    assert_eq!(own(), before);
    assert_eq!(dir.files(".github"), ["agents/a.agent.md", "skills/s/SKILL.md"]);
    assert_eq!(dir.files(".opencode"), ["agents/a.md", "plugins/arcus.js", "skills/s/SKILL.md"]);
    dir.run("check --drift").exits(0);
}

#[test]
fn one_agent_file_is_right_for_copilot_cli_and_vs_code() {
    let header = team(&[]).build("").header(".github/agents/a.agent.md");
    assert_eq!(
        header["tools"],
        json!(["read/readFile", "edit/editFiles", "edit/createFile", "edit/createDirectory", "create"])
    );
    assert_eq!(header["model"], json!(["claude-sonnet-4.6", "Claude Sonnet 4.6 (copilot)"]));
    assert_eq!(team(&[]).build("--host vscode").header(".github/agents/a.agent.md"), header);
    let unpinned = team(&[("arcus.toml", "[host.copilot-cli]\nprovider = \"inherit\"")]).build("");
    assert_eq!(
        unpinned.header(".github/agents/a.agent.md")["model"],
        json!(["inherit", "Claude Sonnet 4.6 (copilot)"])
    );
}

#[test]
fn a_settings_file_keeps_the_users_keys_order_and_comments() {
    let original =
        "{\n  // Ours.\n  \"z\": 1,\n  \"chat.agentFilesLocations\": {\n    \"mine\": true\n  },\n  \"a\": 2\n}\n";
    let dir = team(&[(".vscode/settings.json", original)]).build("");
    assert_eq!(dir.read(".vscode/settings.json"), original.replace("true\n", "true,\n    \".claude/agents\": false\n"));
    dir.write(".vscode/settings.json", dir.read(".vscode/settings.json").replace("\"z\": 1", "\"z\": 3"));
    dir.run("check --drift").exits(0);
    let dir = dir.with(&[("arcus.toml", "hosts = [\"opencode\"]")]).build("");
    assert_eq!(dir.read(".vscode/settings.json"), original.replace("\"z\": 1", "\"z\": 3"));
}

#[test]
fn an_entry_of_the_users_is_neither_changed_nor_removed() {
    let settings = |value| json!({"chat.agentFilesLocations": {".claude/agents": value}}).to_string();
    let dir = team(&[(".vscode/settings.json", &settings(true))]);
    assert_eq!(dir.errors(""), ["output-conflict .vscode/settings.json:1:1 vscode"]);
    let dir = team(&[(".vscode/settings.json", &settings(false))])
        .build("")
        .with(&[("arcus.toml", "hosts = [\"opencode\"]")])
        .build("");
    assert_eq!(dir.read(".vscode/settings.json"), settings(false));
    team(&[(".vscode/settings.json", "{ broken")]).run("build --force").exits(1);
}

#[test]
fn a_plugins_resources_go_to_one_place_that_its_paths_reach() {
    let body = "${CLAUDE_PLUGIN_ROOT}/scripts/x.sh \"${CLAUDE_PLUGIN_ROOT}/skills/s/n.txt\"\n";
    let dir = Dir::agent("tools: Read", body).with(&[
        ("scripts/x.sh", ""),
        ("skills/s/SKILL.md", &definition("s", "", "")),
        ("skills/s/n.txt", ""),
    ]);
    let dir = dir.build("--scope project").build("--scope user");
    assert_eq!(dir.body(".github/agents/a.agent.md"), ".arcus/kit/scripts/x.sh \".github/skills/s/n.txt\"\n");
    assert_eq!(
        dir.body("home/.config/opencode/agents/a.md"),
        "~/.arcus/kit/scripts/x.sh \"$HOME/.config/opencode/skills/s/n.txt\"\n"
    );
    for path in [
        ".arcus/kit/scripts/x.sh",
        "home/.arcus/kit/scripts/x.sh",
        ".github/skills/s/n.txt",
        "home/.copilot/agents/a.agent.md",
    ] {
        assert!(dir.has(path), "{path}");
    }
    assert_eq!(dir.findings("--scope user"), ["warning needs-setting agents/a.md:2:7 vscode"]);
}

#[test]
fn copies_that_opencode_chooses_between_are_the_same() {
    let body = "Open $0 with the Read tool: !`ls` ${CLAUDE_SKILL_DIR}/n.md ${CLAUDE_PLUGIN_ROOT}/x.txt\n";
    let dir = Dir::skill("argument-hint: <file>", body)
        .with(&[("skills/s/n.md", "kit:s"), ("x.txt", "")])
        .build("--scope project");
    for file in ["SKILL.md", "n.md"] {
        assert_eq!(dir.read(&format!(".claude/skills/s/{file}")), dir.read(&format!(".opencode/skills/s/{file}")));
    }
    assert!(
        dir.body(".claude/skills/s/SKILL.md").starts_with(
            "Open $0 with the Read tool: (run this command and use its output) `ls` ./n.md .arcus/kit/x.txt"
        )
    );
    assert!(dir.body(".opencode/commands/s.md").starts_with("Open $1 "));
}

#[test]
fn a_user_only_skill_is_hidden_from_opencode_in_the_other_folder_too() {
    let dir = team(&[(".claude/skills/s/SKILL.md", &definition("s", "disable-model-invocation: true", ""))]).build("");
    assert!(dir.has(".opencode/commands/s.md") && !dir.has(".opencode/skills"));
    assert_eq!(dir.json(".opencode/opencode.json"), json!({"permission": {"skill*": {"s": "deny"}}}));
}

#[test]
fn no_host_loads_what_is_meant_for_another() {
    let errors = |dir: Dir| dir.errors("--scope project");
    let only = |hosts: &str| format!("tools: Read\narcus: {{hosts: [{hosts}]}}");
    assert_eq!(errors(Dir::agent(&only("claude-code"), "")), ["leaked-item agents/a.md:5:17 copilot-cli"]);
    assert_eq!(errors(Dir::agent(&only("vscode"), "")), ["leaked-item agents/a.md:5:17 copilot-cli"]);
    assert_eq!(errors(Dir::agent(&only("opencode"), "")), [""; 0]);
    assert_eq!(
        errors(Dir::skill("arcus: {hosts: [claude-code]}", "")),
        ["leaked-item skills/s/SKILL.md:4:17 copilot-cli,vscode,opencode"]
    );
    assert_eq!(
        errors(Dir::agent("tools: Read", "<!-- only: vscode -->\nx\n<!-- /only -->")),
        ["leaked-item agents/a.md:6:1 copilot-cli"]
    );
}

#[test]
fn a_source_that_is_read_in_place_has_to_be_right_as_it_is() {
    let errors = |path, text: &str| team(&[(path, text)]).errors("");
    let skill = ".claude/skills/s/SKILL.md";
    let translated = team(&[(skill, &definition("s", "", "Now: !`date`"))]).build("");
    assert!(translated.read(".opencode/plugins/arcus.js").contains("../../.claude/skills/s/SKILL.md"));
    assert_eq!(errors(skill, &definition("s", "", "Use $ARGUMENTS and $0.")), [""; 0]);
    let agent = ".claude/agents/b.md";
    assert_eq!(
        errors(agent, "---\nname: b\ndescription: a --- b\ntools: Read\n---\n"),
        [format!("invalid-yaml {agent}:3:16 claude-code")]
    );
    assert_eq!(
        errors(agent, "---\ndescription: b\ntools: Read\n---\n"),
        [format!("invalid-value {agent}:1:1 claude-code")]
    );
    assert_eq!(
        errors(agent, &definition("b", "tools: Read\narcus: {hosts: [opencode]}", "")),
        [format!("leaked-item {agent}:5:17 claude-code,copilot-cli")]
    );
}

#[test]
fn a_claude_folder_can_be_built_as_a_plugin() {
    let dir = team(&[(".claude/settings.local.json", "{}")]).build("--scope plugin");
    assert_eq!(
        dir.files("dist/claude-code"),
        [".claude-plugin/plugin.json", "INSTALL.arcus.md", "agents/a.md", "skills/s/SKILL.md"]
    );
}

#[test]
fn several_plugins_share_a_home_folder() {
    let dir = Dir::empty();
    let build = |plugin: &str, agent: &str, body: &str| {
        dir.write(&format!("{plugin}/agents/a.md"), definition(agent, "tools: Read", body));
        dir.run(&format!("-C {plugin} build --scope user"))
    };
    build("one", "a", "One.").exits(0);
    build("two", "b", "Two.").exits(0);
    build("two", "c", "Two.").exits(0);
    assert_eq!(
        dir.files("home/.config/opencode"),
        ["agents/a.md", "agents/c.md", "plugins/arcus.one.js", "plugins/arcus.two.js"]
    );
    assert!(build("two", "a", "Two.").exits(1).stderr.contains("another plugin"));
    assert_eq!(dir.body("home/.claude/agents/a.md"), "One.");
}

const HOOK: &str = r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
    {"type": "command", "command": "echo a long command", "bash": "exit 0", "powershell": "exit 0"}]}]}}"#;

#[test]
fn committed_output_does_not_depend_on_the_checkouts_name() {
    let built = || team(&[(".claude/settings.json", HOOK)]).build("").read(".arcus-manifest.json");
    assert_eq!(built(), built());
}

#[test]
fn what_the_settings_switch_off_stays_off() {
    let settings =
        HOOK.replacen('{', r#"{"disableAllHooks": true, "disabledMcpjsonServers": ["n"], "permissions": {},"#, 1);
    let dir =
        team(&[(".claude/settings.json", &settings), (".mcp.json", r#"{"mcpServers": {"n": {"command": "n"}}}"#)]);
    let dir = dir.build("");
    assert!(!dir.has(".github/hooks") && !dir.has(".vscode/mcp.json"));
}

#[test]
fn an_edited_hook_entry_stops_the_build_and_is_never_doubled() {
    let dir = Dir::agent("tools: Read", "").with(&[("hooks/hooks.json", HOOK)]).build("--scope project");
    let built = dir.json(".claude/settings.json");
    dir.write(".claude/settings.json", dir.read(".claude/settings.json").replace("\"Bash\"", "\"Edit\""));
    dir.run("build --scope project").exits(1);
    assert_eq!(dir.build("--scope project --force").json(".claude/settings.json"), built);
}

#[test]
fn a_root_between_single_quotes_is_filled_in() {
    let line = "sh '${CLAUDE_PLUGIN_ROOT}/b.sh'";
    let hooks = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": line}]}]}}).to_string();
    let dir = Dir::plugin(&[("hooks/hooks.json", &hooks), ("b.sh", "")]).build("--scope project --host claude-code");
    let command = dir.json(".claude/settings.json")["hooks"]["Stop"][0]["hooks"][0]["command"].clone();
    assert!(command.as_str().unwrap().ends_with(r#"sh ''"${CLAUDE_PLUGIN_ROOT:?}"'/b.sh'"#), "{command}");
}
