//! Every field has a fate.

use serde_json::{Value, json};

use crate::support::{Dir, HOSTS, definition};

fn agent(fields: &str) -> Dir {
    Dir::agent(&format!("tools: Read\n{fields}"), "")
}

#[test]
fn a_key_of_another_kind_or_host_is_unknown_and_the_help_shows_the_real_one() {
    for (dir, help) in [
        (Dir::agent("allowed-tools: Read", ""), "write `tools: Read`"),
        (Dir::agent("disallowed-tools: Edit", ""), "write `disallowedTools: Edit`"),
        (Dir::agent("Tools: Read", ""), "write `tools: Read`"),
        (Dir::agent("permission: {bash: deny}", ""), "did you mean `tools`?"),
        (Dir::skill("user-invokable: false", ""), "write `user-invocable: false`"),
        (
            Dir::skill("tools: Read", ""),
            "no host limits a skill's tools; remove the key, or write `allowed-tools: Read` to pre-approve them",
        ),
    ] {
        let diagnostics = dir.diagnostics("");
        assert_eq!(
            diagnostics.iter().map(|it| json!([it["rule"], it["help"]])).collect::<Vec<_>>(),
            [json!(["unknown-field", help])]
        );
    }
}

#[test]
fn an_own_field_or_a_waived_one_reaches_no_host() {
    let declared = agent("team: billing").with(&[("arcus.toml", "own-fields = [\"team\"]")]).build("--strict");
    for dir in [declared, agent("team: billing").build("--allow unknown-field")] {
        assert!(HOSTS.iter().all(|host| !dir.read(&format!("dist/{host}/agents/a.md")).contains("billing")));
    }
}

#[test]
fn a_field_with_behaviour_is_refused_where_it_has_none() {
    assert_eq!(agent("permissionMode: plan").errors(""), ["ignored-field agents/a.md:5:1"]);
    assert_eq!(agent("permissionMode: plan").errors("--scope project --host claude-code"), [""; 0]);
    assert_eq!(agent("permissionMode: default\nbackground: false").errors(""), [""; 0]);
    assert_eq!(agent("maxTurns: 3").errors(""), ["ignored-field agents/a.md:5:1 copilot-cli,vscode,opencode"]);
    assert_eq!(agent("hooks: {Stop: []}").errors("--host gemini-cli"), ["ignored-field agents/a.md:5:1 gemini-cli"]);
    assert_eq!(
        Dir::skill("disallowed-tools: Bash", "").errors(""),
        ["ignored-field skills/s/SKILL.md:4:1 copilot-cli,vscode,opencode"]
    );
    assert_eq!(Dir::skill("paths: src/**", "").errors(""), ["ignored-field skills/s/SKILL.md:4:1"]);
    let waived = agent("maxTurns: 3").build("--allow ignored-field");
    assert_eq!(waived.header("dist/claude-code/agents/a.md")["maxTurns"], 3);
    assert_eq!(waived.header("dist/opencode/agents/a.md").get("steps"), None);
}

#[test]
fn a_finding_says_what_each_host_does_and_how_that_is_known() {
    let message = agent("maxTurns: 3").diagnostics("--host opencode")[0]["message"].as_str().unwrap().to_owned();
    assert!(message.contains("opencode: has only `steps`") && message.contains("1.19.5"), "{message}");
}

#[test]
fn one_cause_is_one_finding() {
    let dir = agent("maxTurns: 3").with(&[("agents/b.md", &definition("b", "maxTurns: 9\ntools: Read", ""))]);
    assert_eq!(dir.errors(""), ["ignored-field agents/a.md:5:1 agents/b.md:4:1 copilot-cli,vscode,opencode"]);
}

#[test]
fn an_agent_cannot_be_hidden_from_the_model() {
    assert_eq!(agent("disable-model-invocation: true").errors(""), ["undispatchable agents/a.md:5:1"]);
    assert_eq!(agent("disable-model-invocation: false").errors(""), [""; 0]);
    let dir = agent("user-invocable: false").build("");
    assert_eq!(dir.header("dist/vscode/agents/a.md")["user-invocable"], false);
    assert_eq!(dir.header("dist/opencode/agents/a.md")["hidden"], true);
}

#[test]
fn a_field_that_only_describes_is_dropped_and_counted() {
    let dir = agent("color: green\nversion: 1.10");
    assert!(dir.run("build").exits(0).stdout.contains("6 fields (color, version)"));
    assert_eq!(dir.header("dist/claude-code/agents/a.md")["color"], "green");
    assert_eq!(dir.header("dist/opencode/agents/a.md")["color"], "#22c55e");
    assert_eq!(
        dir.errors("--strict"),
        ["dropped-field agents/a.md:5:1 copilot-cli,vscode", "dropped-field agents/a.md:6:1"]
    );
    assert_eq!(agent("color: automatic").build("").header("dist/opencode/agents/a.md").get("color"), None);
}

#[test]
fn a_native_field_is_checked_against_its_hosts_table() {
    let dir = agent("arcus:\n  opencode: {temperature: 0.1, mode: all}").build("");
    let header = dir.header("dist/opencode/agents/a.md");
    assert_eq!((&header["temperature"], &header["mode"]), (&json!(0.1), &json!("all")));
    assert!(!dir.read("dist/claude-code/agents/a.md").contains("arcus"));
    for (native, error) in [
        ("opencode: {temperture: 0.1}", "unknown-field agents/a.md:6:14 opencode"),
        ("opencode: {temperature: \"0.3\"}", "invalid-value agents/a.md:6:14 opencode"),
        ("vscode: {mcp-servers: {}}", "ignored-field agents/a.md:6:12 vscode"),
        ("open-code: {top_p: 1}", "unknown-field agents/a.md:6:3"),
        ("opencode: {disable: true}", "undispatchable agents/a.md:6:14 opencode"),
        ("copilot-cli: {mcp-servers: {x: {command: x}}}", "invalid-value agents/a.md:6:17 copilot-cli"),
        ("hosts: []", "invalid-value agents/a.md:6:10"),
        ("{hosts: vscode, opencode: {top_p: 1}}", "ignored-field agents/a.md:6:19 vscode"),
        ("readonly: true", "unknown-field agents/a.md:6:3"),
        ("hosts: [claude]", "invalid-value agents/a.md:6:11"),
    ] {
        assert_eq!(agent(&format!("arcus:\n  {native}")).errors(""), [error]);
    }
}

#[test]
fn a_forks_agent_and_preloaded_skills_get_the_hosts_literal() {
    let dir = agent("skills: s").with(&[
        ("skills/s/SKILL.md", &definition("s", "", "")),
        ("skills/f/SKILL.md", &definition("f", "context: fork\nagent: a", "")),
    ]);
    let dir = dir.build("--allow ignored-field");
    assert_eq!(dir.header("dist/claude-code/skills/f/SKILL.md")["agent"], "kit:a");
    assert_eq!(dir.header("dist/claude-code/agents/a.md")["skills"], json!(["kit:s"]));
    assert_eq!(dir.header("dist/copilot-cli/agents/a.md")["skills"], json!(["s"]));
    let on_claude = |fields| Dir::skill(fields, "").errors("--host claude-code");
    assert_eq!(on_claude("context: fork\nagent: nobody"), ["dangling-reference skills/s/SKILL.md:5:8 claude-code"]);
    assert_eq!(on_claude("agent: Explore"), ["ignored-field skills/s/SKILL.md:4:1 claude-code"]);
}

#[test]
fn a_pre_approval_is_kept_or_lost_and_never_a_grant() {
    let dir = Dir::skill("allowed-tools: Bash(git log:*) Read", "").build("");
    assert_eq!(dir.findings(""), ["warning narrowed-tools skills/s/SKILL.md:4:1 copilot-cli,vscode,opencode"]);
    assert_eq!(dir.header("dist/claude-code/skills/s/SKILL.md")["allowed-tools"], "Bash(git log:*), Read");
    assert_eq!(dir.header("dist/copilot-cli/skills/s/SKILL.md")["allowed-tools"], Value::Null);
}

#[test]
fn a_description_is_rewritten_only_where_the_host_would_lose_part_of_it() {
    let dir = Dir::plugin(&[(
        "skills/s/SKILL.md",
        "---\ndescription: Say \"plan <STORY>\" --- or not.\nwhen_to_use: Before a merge.\n---\n",
    )])
    .build("");
    let description = |host: &str| dir.header(&format!("dist/{host}/skills/s/SKILL.md"))["description"].clone();
    assert_eq!(description("claude-code"), "Say \"plan <STORY>\" --- or not.");
    assert_eq!(dir.read("dist/claude-code/skills/s/SKILL.md").matches("---").count(), 2);
    assert_eq!(description("opencode"), "Say \"plan <STORY>\" --- or not. Before a merge.");
    assert_eq!(description("vscode"), "Say \"plan [STORY]\" --- or not. Before a merge.");
}

#[test]
fn a_limit_counts_as_the_host_does() {
    let skill = |text: String| Dir::plugin(&[("skills/s/SKILL.md", &format!("---\ndescription: {text}\n---\n"))]);
    assert_eq!(skill("é".repeat(1024)).errors(""), [""; 0]);
    assert_eq!(skill("😀".repeat(513)).errors(""), ["over-limit skills/s/SKILL.md:2:14 copilot-cli,vscode"]);
    let cut = skill("😀".repeat(513)).build("--allow over-limit");
    assert_eq!(cut.header("dist/copilot-cli/skills/s/SKILL.md")["description"], "😀".repeat(512));
    let long_name = Dir::plugin(&[(&format!("skills/{}/SKILL.md", "n".repeat(65)), "---\ndescription: d\n---\n")]);
    long_name.run("check --allow over-limit").exits(1);
}

#[test]
fn a_component_that_arcus_does_not_model_is_kept_for_claude_code_alone() {
    let dir = agent("").with(&[(".lsp.json", "{}"), ("output-styles/terse.md", "Be terse.")]);
    let refused = [
        "ignored-field .lsp.json:1:1 copilot-cli,vscode,opencode",
        "ignored-field output-styles/terse.md:1:1 copilot-cli,vscode,opencode",
    ];
    assert_eq!(dir.errors(""), refused);
    let dir = dir.build("--allow ignored-field");
    assert!(dir.has("dist/claude-code/.lsp.json") && dir.has("dist/claude-code/output-styles/terse.md"));
    // A hook may read them, so they ship where no host takes them for its own.
    assert!(!dir.has("dist/copilot-cli/.lsp.json") && dir.has("dist/copilot-cli/resources/kit/output-styles"));
}

#[test]
fn a_restriction_is_not_excused_by_an_own_field_or_an_advisory_key() {
    let own = agent("disallowed-tools: Read").with(&[("arcus.toml", "own-fields = [\"disallowed-tools\"]")]);
    assert_eq!(own.errors(""), ["unknown-field agents/a.md:5:1"]);
    let advisory = agent("maxTurns: 3\narcus:\n  opencode: {steps: 3}");
    assert_eq!(advisory.errors("--host opencode"), ["ignored-field agents/a.md:5:1 opencode"]);
}

#[test]
fn a_skill_gets_a_name_and_a_description_that_the_host_keeps() {
    let dir = Dir::plugin(&[("skills/_My C++/SKILL.md", "---\ndescription: When x < 3 and y > 5.\n---\n")]).build("");
    assert_eq!(dir.header("dist/copilot-cli/skills/My-C/SKILL.md")["name"], "My-C");
    assert_eq!(dir.header("dist/vscode/skills/_My C++/SKILL.md")["description"], "When x \u{ff1c} 3 and y > 5.");
}
