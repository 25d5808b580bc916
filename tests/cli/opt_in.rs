//! The hosts that are built on request.

use serde_json::{Value, json};

use crate::support::{Dir, definition};

const ALL: &str = "--host codex,gemini-cli,qwen-code,mistral-vibe,goose,kiro";
const WITH_LISTS: &str = "--host gemini-cli,qwen-code,mistral-vibe,kiro";
const BODY: &str = "You review code.\n";
const VIBE_AGENT: &str = "dist/mistral-vibe/ai.mistral.vibe/agents/a.toml";

fn toml(dir: &Dir, path: &str) -> Value {
    toml::from_str(&dir.read(path)).unwrap()
}

fn agent(dir: &Dir, host: &str) -> Value {
    // Qwen Code takes no name of one letter.
    dir.header(&format!("dist/{host}/agents/{}.md", if host == "qwen-code" { "kit-a" } else { "a" }))
}

fn warnings(dir: &Dir, rule: &str, arguments: &str) -> Vec<String> {
    let prefix = format!("warning {rule} ");
    dir.findings(arguments).iter().filter_map(|line| Some(line.strip_prefix(&prefix)?.to_owned())).collect()
}

#[test]
fn they_are_built_only_on_request() {
    let dir = Dir::agent("tools: Read", BODY).build("");
    assert!(dir.has("dist/opencode") && !dir.has("dist/gemini-cli"));
}

#[test]
fn an_allowlist_gets_each_hosts_spelling() {
    let dir = Dir::agent("tools: Read, Grep\ncolor: red", BODY).build(WITH_LISTS);
    let expected = json!({"name": "a", "description": "Does a.", "tools": ["read_file", "grep_search"]});
    assert_eq!(agent(&dir, "gemini-cli"), expected, "one more key would drop the agent");
    assert_eq!(agent(&dir, "qwen-code")["tools"], json!(["read_file", "grep_search"]));
    assert_eq!(
        toml(&dir, VIBE_AGENT),
        json!({"description": "Does a.", "enabled_tools": ["read_file"], "agent_type": "subagent", "schema_version": 1, "instructions": BODY})
    );
    assert_eq!(agent(&dir, "kiro")["tools"], json!(["read"]));
    assert_eq!(agent(&dir, "kiro")["permissions"]["rules"][0], json!({"capability": "fs_write", "effect": "deny"}));
}

#[test]
fn no_tools_is_never_written_as_a_list_that_grants_all() {
    let dir = Dir::agent("tools: []", BODY).build(WITH_LISTS);
    let qwen = agent(&dir, "qwen-code");
    assert_eq!((&qwen["tools"], &qwen["disallowedTools"]), (&json!(["glob"]), &json!(["glob"])));
    let vibe = toml(&dir, VIBE_AGENT);
    assert_eq!((&vibe["enabled_tools"], &vibe["disabled_tools"]), (&Value::Null, &json!(["*"])));
    assert_eq!(agent(&dir, "gemini-cli")["tools"], json!([]));

    // Neither has a tool for this job, so the list would end up empty too.
    let dir = Dir::agent("tools: PushNotification", BODY).build(WITH_LISTS);
    assert_eq!(agent(&dir, "qwen-code")["disallowedTools"], json!(["glob"]));
    assert_eq!(toml(&dir, VIBE_AGENT)["disabled_tools"], json!(["*"]));
}

#[test]
fn an_empty_list_in_the_arcus_block_is_seen_to_grant_all() {
    let dir = Dir::agent("tools: Read\narcus:\n  qwen-code: {tools: []}", BODY);
    assert!(dir.errors("--host qwen-code").iter().any(|line| line.starts_with("unenforced-restriction")));
}

#[test]
fn a_denied_shell_takes_the_second_one_with_it() {
    let dir = Dir::agent("disallowedTools: Bash", BODY).build(WITH_LISTS);
    assert_eq!(agent(&dir, "qwen-code")["disallowedTools"], json!(["run_shell_command", "monitor", "exec"]));
    let gemini = agent(&dir, "gemini-cli")["tools"].to_string();
    assert!(gemini.contains("write_file") && gemini.contains("mcp_*") && !gemini.contains("shell"), "{gemini}");
    assert_eq!(toml(&dir, VIBE_AGENT)["disabled_tools"], json!(["bash"]));
    assert_eq!(agent(&dir, "kiro")["tools"], json!(["*"]), "with no list it would have no tool");
}

#[test]
fn a_restricted_agent_is_refused_once_where_nothing_enforces_it() {
    let dir = Dir::agent("tools: Read, Grep\narcus: {read-only: true}", BODY);
    assert_eq!(dir.errors(ALL), ["unenforced-restriction agents/a.md:4:1 codex,goose"]);
    let diagnostics = dir.diagnostics("--host codex");
    let help = diagnostics[0]["help"].as_str().unwrap();
    assert!(help.contains("leave the host out") && help.contains("waive"), "{help}");

    let dir = dir.build("--host codex,goose --allow unenforced-restriction");
    let expected = json!({"name": "a", "description": "Does a.", "developer_instructions": BODY});
    assert_eq!(toml(&dir, "dist/codex/agents/a.toml"), expected, "nothing may only look like a restriction");
    assert_eq!(agent(&dir, "goose"), json!({"name": "a", "description": "Does a."}));

    let dir = Dir::agent("tools: Read\narcus: {hosts: [gemini-cli]}", BODY);
    dir.write("skills/s/SKILL.md", definition("s", "", BODY));
    assert_eq!(dir.build(ALL).files("dist/codex/agents"), [""; 0]);
}

#[test]
fn codex_loses_its_shell_only_when_the_agent_need_not_read() {
    let dir = Dir::agent("tools: WebSearch", BODY).build("--host codex --allow unenforced-restriction");
    assert_eq!(toml(&dir, "dist/codex/agents/a.toml")["features"], json!({"shell_tool": false}));
    let dir = Dir::agent("tools: \"*\"\narcus:\n  codex: {sandbox_mode: read-only}", BODY);
    assert_eq!(dir.errors("--host codex"), ["ignored-field agents/a.md:6:11 codex"]);
}

#[test]
fn vibe_cannot_search_without_a_shell_and_gets_none_for_it() {
    let dir = Dir::agent("tools: Read, Grep", BODY);
    assert_eq!(warnings(&dir, "narrowed-tools", "--host mistral-vibe"), ["agents/a.md:4:14 mistral-vibe"]);
    assert_eq!(warnings(&Dir::agent("tools: Grep, Bash", BODY), "narrowed-tools", "--host mistral-vibe"), [""; 0]);
}

#[test]
fn a_subagent_that_has_to_dispatch_is_refused_where_it_cannot() {
    let hosts = "gemini-cli,mistral-vibe";
    assert_eq!(
        Dir::agent("tools: Agent", BODY).errors(WITH_LISTS),
        [format!("unavailable-tool agents/a.md:4:8 {hosts}")]
    );
    let dir = Dir::agent("tools: \"*\"", "Dispatch the kit:b agent.\n");
    dir.write("agents/b.md", definition("b", "tools: \"*\"", BODY));
    assert_eq!(dir.errors(WITH_LISTS), [format!("unreachable-reference agents/a.md:6:14 {hosts}")]);
}

#[test]
fn a_vibe_subagent_cannot_load_its_plugins_skill() {
    let dir = Dir::agent("tools: Skill", "Load the kit:s skill.\n");
    dir.write("skills/s/SKILL.md", definition("s", "", BODY));
    assert_eq!(dir.errors(WITH_LISTS), ["unreachable-reference agents/a.md:6:10 mistral-vibe"]);
    assert_eq!(dir.errors(&format!("{WITH_LISTS} --scope project")), [""; 0]);
}

#[test]
fn mcp_grants_that_a_host_cannot_spell_are_refused() {
    let errors = |tools: &str| Dir::agent(&format!("tools: {tools}"), BODY).errors(WITH_LISTS);
    assert_eq!(errors("mcp__db__query"), ["unavailable-tool agents/a.md:4:8 mistral-vibe"]);
    let long = "mcp__github-enterprise-server__delete_repository_collaborator_invitation";
    assert_eq!(errors(long), ["unavailable-tool agents/a.md:4:8 gemini-cli,qwen-code,mistral-vibe"]);
    assert_eq!(errors("mcp__db"), ["unavailable-tool agents/a.md:4:8 qwen-code,mistral-vibe"]);
    assert_eq!(errors("mcp__my_db"), ["unavailable-tool agents/a.md:4:8 gemini-cli,qwen-code,mistral-vibe"]);
    let dir = Dir::agent("tools: Read, mcp__my_db", BODY).build("--host gemini-cli --allow unavailable-tool");
    assert_eq!(agent(&dir, "gemini-cli")["tools"], json!(["read_file"]), "`mcp_my_db_*` would drop the agent");
    let dir = Dir::agent("disallowedTools: mcp__db", BODY).build("--host qwen-code");
    assert_eq!(agent(&dir, "qwen-code")["disallowedTools"], json!(["mcp__db"]));
}

#[test]
fn a_restriction_on_kiro_is_called_unmeasured() {
    assert_eq!(
        warnings(&Dir::agent("tools: Read", BODY), "unmeasured-restriction", WITH_LISTS),
        ["agents/a.md:4:1 kiro"]
    );
    assert_eq!(warnings(&Dir::agent("tools: \"*\"", BODY), "unmeasured-restriction", ALL), [""; 0]);
}

#[test]
fn tiers_inherit_with_one_warning_unless_they_are_mapped() {
    let dir = Dir::agent("tools: \"*\"\nmodel: sonnet", BODY);
    dir.write("agents/b.md", definition("b", "tools: \"*\"\nmodel: opus", BODY));
    let hosts = ALL.trim_start_matches("--host ");
    assert_eq!(warnings(&dir, "unknown-model", ALL), [format!("agents/a.md:5:8 agents/b.md:5:8 {hosts}")]);
    let dir = dir.build(ALL);
    assert_eq!(agent(&dir, "goose")["model"], Value::Null);

    dir.write(
        "arcus.toml",
        "[host.codex]\nmodels = { sonnet = \"gpt-5.5\", opus = \"inherit\" }\n[host.goose]\nprovider = \"inherit\"\n",
    );
    assert_eq!(warnings(&dir, "unknown-model", "--host codex,goose"), [""; 0]);
    let dir = dir.build("--host codex");
    assert_eq!(toml(&dir, "dist/codex/agents/a.toml")["model"], "gpt-5.5");

    dir.write("arcus.toml", "[host.mistral-vibe]\nmodels = { sonnet = \"devstral\" }\n");
    assert_eq!(dir.errors("--host mistral-vibe"), ["ignored-field agents/a.md:5:1 mistral-vibe"]);
}

#[test]
fn text_that_a_template_engine_destroys_is_escaped_or_refused() {
    let dir = Dir::agent("tools: \"*\"", "Run `echo ${HOME} ${#all[@]}`, on ${{ github.ref }} and {{{ a }}}.\n");
    assert_eq!(dir.errors(ALL), ["unsupported-text agents/a.md:6:11 gemini-cli,qwen-code"]);
    let dir = dir.build(&format!("{ALL} --allow unsupported-text"));
    let gemini = dir.body("dist/gemini-cli/agents/a.md");
    assert!(gemini.starts_with(r"Run `echo $\{HOME} ${#all[@]}`") && gemini.contains("A backslash before"), "{gemini}");
    assert_eq!(
        dir.body("dist/goose/agents/a.md"),
        "Run `echo ${HOME} ${{ '{#' }}all[@]}`, on ${{ '{{' }} github.ref }} and {{ '{{{' }} a }}}.\n"
    );
}

#[test]
fn a_root_is_the_hosts_own_placeholder_and_no_hazard() {
    let dir = Dir::agent("tools: Read", "Read ${CLAUDE_PLUGIN_ROOT}/notes/a.md.\n").with(&[("notes/a.md", "")]);
    assert_eq!(dir.errors("--host qwen-code"), ["unsupported-text agents/a.md:6:6 qwen-code"]);
    assert_eq!(
        dir.build("--host gemini-cli").body("dist/gemini-cli/agents/a.md"),
        "Read ${extensionPath}/notes/a.md.\n"
    );
}

#[test]
fn a_command_takes_each_hosts_form() {
    let command = "---\ndescription: Syncs.\ndisable-model-invocation: true\n---\nSync \"\"\"$ARGUMENTS\\n.\n";
    let dir = Dir::plugin(&[("commands/git/sync.md", command)]);
    assert_eq!(dir.errors(ALL), ["ignored-field commands/git/sync.md:3:1 goose,kiro"]);
    let dir = dir.build(&format!("{ALL} --allow ignored-field"));
    let expected = json!({"description": "Syncs.", "prompt": "Sync \"\"\"{{args}}\\n.\n"});
    assert_eq!(toml(&dir, "dist/gemini-cli/commands/git/sync.toml"), expected);
    assert_eq!(dir.header("dist/qwen-code/commands/git/sync.md")["disable-model-invocation"], true);
    assert_eq!(
        dir.read("dist/codex/skills/git-sync/agents/openai.yaml"),
        "policy:\n  allow_implicit_invocation: false\n"
    );
    assert!(dir.body("dist/mistral-vibe/skills/git-sync/SKILL.md").starts_with("Sync \"\"\"<arguments>"));
    assert!(dir.body("dist/goose/skills/git-sync/SKILL.md").contains("$ARGUMENTS"));
}

#[test]
fn a_command_runs_nothing_that_its_author_did_not_mean() {
    let dir = Dir::plugin(&[("commands/c.md", "---\ndescription: C.\n---\nNever write !{rm a}, and it costs \\$1.\n")]);
    let expected =
        ["unsupported-text commands/c.md:4:13 gemini-cli,qwen-code", "unsupported-text commands/c.md:4:36 goose"];
    assert_eq!(dir.errors(ALL), expected);
}

#[test]
fn an_undescribed_command_is_not_handed_to_the_model_in_silence() {
    let dir = Dir::plugin(&[("commands/deploy.md", "Deploy it.\n")]);
    assert_eq!(dir.errors(ALL), ["ignored-field commands/deploy.md:1:1 goose,kiro"]);
}

#[test]
fn names_take_the_form_that_each_host_loads() {
    let dir = Dir::empty().with(&[
        (".claude-plugin/plugin.json", r#"{"name": "my-kit"}"#),
        ("agents/r.md", &definition("Code_Reviewer", "tools: Read", "Hi.")),
        ("agents/main.md", &definition("main", "tools: Read", BODY)),
        ("skills/s/SKILL.md", &definition("s", "", "Dispatch the my-kit:Code_Reviewer agent.\n")),
    ]);
    let dir = dir.build(WITH_LISTS);
    assert_eq!(dir.files("dist/qwen-code/agents"), ["code-reviewer.md", "my-kit-main.md"]);
    assert_eq!(dir.body("dist/qwen-code/agents/code-reviewer.md"), "Hi.\nDo the task that you are given.\n");
    assert_eq!(dir.body("dist/gemini-cli/skills/s/SKILL.md"), "Dispatch the code-reviewer agent.\n");
    assert_eq!(dir.body("dist/mistral-vibe/skills/s/SKILL.md"), "Dispatch the my_kit:code-reviewer agent.\n");

    dir.write(".claude-plugin/plugin.json", r#"{"name": "my_kit"}"#);
    let refused = dir.diagnostics(WITH_LISTS).into_iter().filter(|it| it["rule"] == "invalid-value");
    assert_eq!(
        refused.map(|it| it["hosts"].clone()).collect::<Vec<_>>(),
        [json!(["gemini-cli"]), json!(["mistral-vibe"])]
    );
}

#[test]
fn an_agent_that_vibe_would_drop_for_its_size_is_refused() {
    let dir = Dir::agent("tools: Read", &"Review it.\n".repeat(7000));
    assert_eq!(dir.errors("--host mistral-vibe --allow over-limit"), ["over-limit agents/a.md:2:7 mistral-vibe"]);
}

#[test]
fn the_install_notes_say_where_agents_go_that_no_plugin_carries() {
    let dir = Dir::agent("tools: \"*\"", BODY);
    assert_eq!(warnings(&dir, "needs-setting", "--host codex"), ["agents/a.md:2:7 codex"]);
    let dir = dir.build(ALL);
    for host in ["codex", "goose", "kiro"] {
        assert!(dir.read(&format!("dist/{host}/INSTALL.arcus.md")).contains(&format!("`~/.{host}/agents/`")));
    }
    assert_eq!(
        dir.json("dist/codex/.agents/plugins/marketplace.json")["plugins"],
        json!([{"name": "kit", "source": "./"}])
    );
    assert_eq!(dir.json("dist/gemini-cli/gemini-extension.json"), json!({"name": "kit", "version": "0.0.0"}));
}

#[test]
fn in_a_project_each_host_has_its_own_folder() {
    let dir = Dir::agent("tools: \"*\"", BODY).build(&format!("{ALL} --scope project --out project"));
    let agents = dir.files("project").into_iter().filter(|path| path.contains("/agents/")).collect::<Vec<_>>();
    let expected = [
        ".codex/agents/a.toml",
        ".gemini/agents/a.md",
        ".goose/agents/a.md",
        ".kiro/agents/a.md",
        ".qwen/agents/kit-a.md",
        ".vibe/agents/a.toml",
    ];
    assert_eq!(agents, expected);
    assert_eq!(toml(&dir, "project/.vibe/agents/a.toml")["schema_version"], Value::Null);
}

#[test]
fn leaving_goose_out_does_not_help_where_it_reads_claude_codes_folder() {
    let dir = Dir::agent("tools: Read\narcus: {hosts: [claude-code]}", BODY);
    assert_eq!(dir.errors("--host claude-code,goose --scope project"), ["leaked-item agents/a.md:5:17 goose"]);
}

#[test]
fn each_plugin_of_a_set_is_an_extension_of_its_own() {
    let catalogue = r#"{"name": "set", "owner": {"name": "o"}, "plugins": [{"name": "x", "source": "./x"}, {"name": "y", "source": "./y"}]}"#;
    let skill = definition("s", "", BODY);
    let dir = Dir::empty().with(&[
        (".claude-plugin/marketplace.json", catalogue),
        ("x/skills/s/SKILL.md", &skill),
        ("y/skills/s/SKILL.md", &skill),
    ]);
    let dir = dir.build(ALL);
    assert_eq!(dir.json("dist/qwen-code/plugins/y/qwen-extension.json")["name"], "y");
    assert!(
        dir.has("dist/qwen-code/plugins/y/skills/s/SKILL.md")
            && dir.has("dist/gemini-cli/plugins/y/skills/y-s/SKILL.md")
    );
    assert_eq!(dir.json("dist/codex/.agents/plugins/marketplace.json")["plugins"][1]["source"], "./plugins/y");
}

#[test]
fn a_skill_that_qwen_would_cut_short_draws_a_warning() {
    let long = Dir::skill("", &"Review it.\n".repeat(3000));
    assert_eq!(warnings(&long, "over-limit", ALL), ["skills/s/SKILL.md:2:7 qwen-code"]);
    assert_eq!(warnings(&Dir::skill("", &"é".repeat(20_000)), "over-limit", ALL), [""; 0]);
}

#[test]
fn names_that_would_stop_vibe_are_changed_or_refused() {
    let dir = Dir::plugin(&[("agents/a.md", &definition("accept-edits", "tools: Read", BODY))]);
    let dir = dir.build("--host mistral-vibe --scope project --out project");
    assert_eq!(dir.files("project/.vibe/agents"), ["kit-accept-edits.toml"]);
    dir.write(".claude-plugin/plugin.json", r#"{"name": "file-system"}"#);
    assert_eq!(dir.errors("--host mistral-vibe"), ["invalid-value .claude-plugin/plugin.json:1:10 mistral-vibe"]);
}

#[test]
fn a_skills_own_settings_for_codex_are_never_replaced() {
    let own = "interface: {display_name: S}\n";
    let dir = Dir::skill("disable-model-invocation: true", BODY).with(&[("skills/s/agents/openai.yaml", own)]);
    assert_eq!(dir.errors("--host codex"), ["ignored-field skills/s/SKILL.md:4:1 codex"]);
    assert_eq!(dir.build("--host codex --allow ignored-field").read("dist/codex/skills/s/agents/openai.yaml"), own);
}

#[test]
fn an_agents_own_servers_on_gemini_are_more_than_its_allowlist() {
    let dir = Dir::agent("tools: Read\narcus:\n  gemini-cli: {mcp_servers: {db: {command: db}}}", BODY);
    assert_eq!(dir.errors("--host gemini-cli"), ["unenforced-restriction agents/a.md:6:16 gemini-cli"]);
}

#[test]
fn arguments_after_an_at_sign_start_no_other_placeholder() {
    let dir =
        Dir::plugin(&[("commands/c.md", "---\ndescription: C.\n---\nReview @$ARGUMENTS\n")]).build("--host qwen-code");
    assert!(dir.body("dist/qwen-code/commands/c.md").starts_with("Review @ {{args}}\n"));
}

#[test]
fn one_denied_tool_does_not_take_its_group_on_kiro() {
    let dir = Dir::agent("disallowedTools: Write", BODY).build("--host kiro");
    assert_eq!(agent(&dir, "kiro")["excludedTools"], json!(["fs_write"]));
}

#[test]
fn a_resource_never_arrives_as_an_unchecked_agent() {
    let dir = Dir::agent("tools: \"*\"", BODY).with(&[("agents/b.toml", ""), ("agents/c.json", "{}")]);
    let dir = dir.build("--host codex,kiro");
    assert!(dir.has("dist/codex/resources/kit/agents/b.toml") && dir.has("dist/kiro/resources/kit/agents/c.json"));
    assert!(!dir.has("dist/codex/agents/b.toml") && !dir.has("dist/kiro/agents/c.json"));
}

#[test]
fn kiros_own_rules_keep_the_denials_and_approve_nothing() {
    let with = |effect: &str| {
        let rules = format!("{{rules: [{{capability: fs_read, effect: {effect}}}]}}");
        Dir::agent(&format!("tools: Read\narcus:\n  kiro: {{permissions: {rules}}}"), BODY)
    };
    assert_eq!(with("allow").errors("--host kiro"), ["unenforced-restriction agents/a.md:6:10 kiro"]);
    let expected = json!([
        {"capability": "fs_read", "effect": "ask"},
        {"capability": "fs_write", "effect": "deny"},
        {"capability": "shell", "effect": "deny"},
    ]);
    assert_eq!(agent(&with("ask").build("--host kiro"), "kiro")["permissions"]["rules"], expected);
}

#[test]
fn the_key_that_holds_the_body_cannot_be_set() {
    let dir = Dir::agent("tools: \"*\"\narcus:\n  codex: {developer_instructions: Other.}", BODY);
    assert_eq!(dir.errors("--host codex"), ["invalid-value agents/a.md:6:11 codex"]);
}
