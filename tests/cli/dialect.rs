//! All of Claude Code's dialect is read, and what Claude Code rejects is reported.
//!
//! tests/real_hosts/dialect.rs holds arcus against Claude Code's own verdicts.

use serde_json::{Value, json};

use crate::support::{Dir, definition};

const MANIFEST: &str = ".claude-plugin/plugin.json";
const CATALOGUE: &str = ".claude-plugin/marketplace.json";
const COMMAND: &str = "---\ndescription: Goes.\n---\nGo.\n";
const WORKFLOW: &str = "export const meta = {\n  name: 'sweep',\n  description: 'Sweeps.',\n}\n";
const OTHER_HOSTS: &str = "copilot-cli,vscode,opencode";

/// The plugin `kit` with one command, and these keys in its manifest.
fn kit(mut keys: Value) -> Dir {
    keys["name"] = json!("kit");
    Dir::empty().with(&[(MANIFEST, &keys.to_string()), ("commands/go.md", COMMAND)])
}

/// A marketplace whose one entry has these keys, and lists the folder `kit`.
fn shop(mut entry: Value) -> Dir {
    (entry["name"], entry["source"]) = (json!("kit"), json!("./kit"));
    let catalogue = json!({"name": "shop", "owner": {"name": "Team"}, "plugins": [entry]});
    Dir::empty().with(&[(CATALOGUE, &catalogue.to_string()), ("kit/commands/go.md", COMMAND)])
}

fn echo(word: &str) -> Value {
    json!([{"hooks": [{"type": "command", "command": format!("echo {word}")}]}])
}

/// The severity and rule of each finding for Claude Code.
#[track_caller]
fn verdicts(dir: &Dir) -> Vec<String> {
    let findings = dir.findings("--host claude-code");
    findings.iter().map(|finding| finding.split(' ').take(2).collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn a_skill_at_the_root_is_the_plugins_one_skill_and_has_its_files() {
    let skill = definition("review", "", "Run scripts/lint.sh.\n");
    let dir = kit(json!({})).with(&[("SKILL.md", &skill), ("scripts/lint.sh", "true\n")]).build("");
    for host in ["claude-code", "copilot-cli", "vscode", "opencode"] {
        assert_eq!(dir.header(&format!("dist/{host}/skills/review/SKILL.md"))["name"], "review");
        assert_eq!(dir.read(&format!("dist/{host}/skills/review/scripts/lint.sh")), "true\n");
    }
    assert!(dir.has("dist/claude-code/scripts/lint.sh"));

    let unnamed = kit(json!({})).with(&[("SKILL.md", COMMAND)]).build("--host claude-code");
    assert!(unnamed.has("dist/claude-code/skills/kit/SKILL.md"));
}

#[test]
fn beside_other_skills_the_root_skill_loads_only_when_it_is_listed() {
    let files = [("SKILL.md", &*definition("top", "", "")), ("skills/low/SKILL.md", &definition("low", "", ""))];
    assert_eq!(verdicts(&kit(json!({})).with(&files)), ["error misplaced-file"]);
    let dir = kit(json!({"skills": ["./"]})).with(&files).build("--host claude-code");
    assert!(dir.has("dist/claude-code/skills/top/SKILL.md") && dir.has("dist/claude-code/skills/low/SKILL.md"));
}

#[test]
fn a_listed_folder_may_have_any_spelling_and_a_skill_may_lie_among_the_commands() {
    let dir = kit(json!({"skills": "./Skills/"})).with(&[
        ("Skills/one/SKILL.md", &definition("one", "", "")),
        ("commands/two/SKILL.md", &definition("two", "", "")),
        ("commands/two/notes.md", "Notes.\n"),
    ]);
    let dir = dir.build("--host claude-code");
    for path in ["one/SKILL.md", "two/SKILL.md", "two/notes.md"] {
        assert!(dir.has(&format!("dist/claude-code/skills/{path}")), "{path}");
    }
}

#[test]
fn a_map_of_commands_names_them_and_overrules_their_frontmatter() {
    let commands = json!({
        "ship": {"source": "./prompts/release.md", "description": "Ships.", "argumentHint": "[tag]"},
        "about": {"content": "Say \"hi\" and run /kit:ship.", "description": "Greets."},
    });
    let dir = kit(json!({"commands": commands})).with(&[("prompts/release.md", COMMAND)]).build("");
    let header = dir.header("dist/claude-code/commands/ship.md");
    assert_eq!((&header["description"], &header["argument-hint"]), (&json!("Ships."), &json!("[tag]")));
    assert_eq!(dir.body("dist/opencode/commands/about.md").trim(), "Say \"hi\" and run /ship.");
    assert!(!dir.has("dist/claude-code/commands/go.md"));

    let both = kit(json!({"commands": {"a": {"source": "./commands/go.md", "content": "Go."}}}));
    assert_eq!(both.errors("").len(), 1);
}

#[test]
fn themes_only_display_and_workflows_are_refused_where_no_host_runs_them() {
    let themes = kit(json!({"themes": "./looks", "experimental": {"themes": "./looks"}, "icon": "./icon.png"}));
    let dir = themes.with(&[("looks/dark.json", "{}")]).build("");
    assert_eq!(dir.json("dist/claude-code/.claude-plugin/plugin.json")["themes"], "./looks");
    assert!(dir.has("dist/claude-code/looks/dark.json"));

    let dir = kit(json!({})).with(&[("workflows/a.js", WORKFLOW)]);
    assert_eq!(dir.errors(""), [format!("ignored-field workflows/a.js:1:1 {OTHER_HOSTS}")]);
    assert!(dir.build("--host claude-code").has("dist/claude-code/workflows/a.js"));
    let no_workflows = kit(json!({})).with(&[("workflows/ci.yml", ""), ("workflows/util.js", "")]);
    assert_eq!(no_workflows.findings(""), [""; 0]);
}

#[test]
fn a_packed_server_and_a_hooks_module_go_to_the_host_that_loads_them() {
    let dir = kit(json!({"mcpServers": ["./db.mcpb", {"web": {"command": "web"}}], "hooks": "./mod/hooks.json"}));
    let dir =
        dir.with(&[("db.mcpb", "PK\0"), ("mod/hooks.json", r#"{"modules": ["./main.js"]}"#), ("mod/main.js", "")]);
    let errors = dir.errors("");
    assert!(errors.iter().all(|it| it.starts_with("ignored-field") && it.ends_with(OTHER_HOSTS)), "{errors:?}");
    assert_eq!(errors.len(), 2);

    let dir = dir.build("--host claude-code");
    assert_eq!(dir.json("dist/claude-code/.claude-plugin/plugin.json")["mcpServers"], json!(["./db.mcpb"]));
    assert_eq!(dir.json("dist/claude-code/.mcp.json")["mcpServers"]["web"]["command"], "web");
    assert_eq!(dir.json("dist/claude-code/hooks/hooks.json")["modules"], json!(["../mod/main.js"]));
    assert!(dir.has("dist/claude-code/db.mcpb") && dir.has("dist/claude-code/mod/main.js"));
}

#[test]
fn notes_in_json_are_no_findings_and_a_misspelt_key_still_is() {
    let hook = json!({"type": "command", "command": "true", "id": "a", "_why": "b"});
    let hooks = json!({"_docs": "c", "hooks": {"Stop": [{"id": "d", "hooks": [hook]}]}});
    let servers = json!({"$comment": "e", "mcpServers": {"db": {"command": "db", "_docs": "f", "tools": ["*"]}}});
    let dir = kit(json!({"id": "g", "_docs": "h"}));
    let dir = dir.with(&[("hooks/hooks.json", &hooks.to_string()), (".mcp.json", &servers.to_string())]);
    assert_eq!(dir.errors(""), [""; 0]);
    dir.write(".mcp.json", r#"{"db": {"command": "db", "arg": []}}"#);
    assert_eq!(verdicts(&dir), ["error unknown-field"]);
}

#[test]
fn a_servers_tools_go_to_the_host_that_reads_them_in_that_form() {
    let dir = kit(json!({"mcpServers": {"db": {"command": "db", "tools": ["query"]}}}));
    let errors = dir.errors("");
    assert!(matches!(&errors[..], [only] if only.ends_with("claude-code,vscode,opencode")), "{errors:?}");
    let built = dir.build("--host copilot-cli").json("dist/copilot-cli/.mcp.json");
    assert_eq!(built["mcpServers"]["db"]["tools"], json!(["query"]));

    let policies = json!([{"name": "drop", "permission_policy": "always_deny"}]);
    let dir = kit(json!({"mcpServers": {"db": {"type": "http", "url": "https://db.example", "tools": policies}}}));
    assert!(dir.errors("")[0].ends_with(OTHER_HOSTS));
    assert_eq!(
        dir.build("--host claude-code").json("dist/claude-code/.mcp.json")["mcpServers"]["db"]["tools"],
        policies
    );
}

#[test]
fn every_spelling_of_a_flag_is_read() {
    for (written, is_on) in [("1", true), ("On", true), ("'YES'", true), ("0", false), ("off", false)] {
        let dir = Dir::skill(&format!("disable-model-invocation: {written}"), "").build("--host claude-code");
        let path = dir.files("dist/claude-code").into_iter().find(|path| path.ends_with("SKILL.md")).unwrap();
        let header = dir.header(&format!("dist/claude-code/{path}"));
        assert_eq!(header["disable-model-invocation"] == true, is_on, "{written}");
    }
    assert_eq!(Dir::agent("tools: Read\npermissionMode: manual", "").findings(""), [""; 0]);
}

#[test]
fn a_malformed_entry_inside_a_manifests_value_is_named_by_its_place() {
    let server = |key: &str, value: Value| {
        let mut server = json!({"command": "ls", "extensionToLanguage": {".rs": "rust"}});
        server[key] = value;
        json!({"lspServers": {"rust": server}})
    };
    let option = |key: &str, value: Value| {
        let mut option = json!({"type": "string", "title": "Token", "description": "Yours."});
        option[key] = value;
        json!({"userConfig": {"token": option}})
    };
    let cases = [
        (option("type", json!("text")), "`userConfig.token.type`: expected"),
        (option("secret", json!(true)), "`userConfig.token`: there is no key `secret`"),
        (option("required", json!("true")), "`userConfig.token.required`: expected"),
        (option("options", json!(["a"])), "`userConfig.token`: no `default`"),
        (json!({"dependencies": [{"version": "1"}]}), "`dependencies`: `name` is missing"),
        (json!({"dependencies": ["two words"]}), "`dependencies`: expected `plugin` or"),
        (server("command", json!("ls --stdio")), "`lspServers.rust.command`: expected"),
        (server("extensionToLanguage", json!({"rs": "rust"})), "`lspServers.rust.extensionToLanguage`: expected"),
        (json!({"channels": [{}]}), "`channels`: `server` is missing"),
        (json!({"outputStyles": "./gone"}), "`./gone` does not exist"),
        (json!({"homepage": "example.com"}), "`homepage`: expected a URL"),
    ];
    for (keys, message) in cases {
        let diagnostics = kit(keys).diagnostics("--host claude-code");
        assert_eq!(diagnostics.len(), 1, "{message}: {diagnostics:?}");
        assert_eq!(diagnostics[0]["rule"], "invalid-value");
        assert!(diagnostics[0]["message"].as_str().unwrap().starts_with(message), "{diagnostics:?}");
    }
    assert_eq!(
        verdicts(&kit(json!({})).with(&[(".lsp.json", r#"{"rust": {"command": "ls"}}"#)])),
        ["error invalid-value"]
    );
}

#[test]
fn what_only_the_build_has_mended_is_a_warning() {
    let agent = definition("a", "tools: Read", "");
    for keys in
        [json!({"author": "Ann"}), json!({"version": 2}), json!({"commands": "commands"}), json!({"agents": "./team"})]
    {
        assert_eq!(verdicts(&kit(keys).with(&[("team/a.md", &agent)])), ["warning rejected-source"]);
    }
}

#[test]
fn an_entry_adds_its_components_to_the_manifests_and_replaces_hooks_by_event() {
    let entry = json!({"commands": "./more/b.md", "hooks": {"Stop": echo("entry")}, "defaultEnabled": false});
    let hooks = json!({"Stop": echo("own"), "SessionStart": echo("start")});
    let manifest = json!({"name": "kit", "commands": "./more/a.md", "hooks": hooks, "defaultEnabled": true});
    let dir = shop(entry).with(&[
        ("kit/.claude-plugin/plugin.json", &manifest.to_string()),
        ("kit/more/a.md", COMMAND),
        ("kit/more/b.md", COMMAND),
    ]);
    assert_eq!(verdicts(&dir), ["warning ignored-field"]);
    let dir = dir.build("--host claude-code");
    let built = "dist/claude-code/plugins/kit";
    assert_eq!(dir.files(&format!("{built}/commands")), ["a.md", "b.md"]);
    let hooks = json!({"SessionStart": echo("start"), "Stop": echo("entry")});
    assert_eq!(dir.json(&format!("{built}/hooks/hooks.json"))["hooks"], hooks);
    assert_eq!(dir.json(&format!("{built}/{MANIFEST}"))["defaultEnabled"], false);
}

#[test]
fn an_entrys_paths_add_to_the_default_folder() {
    let dir = shop(json!({"commands": "./more"})).with(&[("kit/more/b.md", COMMAND)]).build("--host claude-code");
    assert_eq!(dir.files("dist/claude-code/plugins/kit/commands"), ["b.md", "go.md"]);
}

#[test]
fn an_entrys_servers_count_only_without_a_manifest() {
    let dir = shop(json!({"mcpServers": {"db": {"command": "db"}}})).build("--host claude-code");
    assert!(dir.has("dist/claude-code/plugins/kit/.mcp.json"));
    dir.write("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    assert_eq!(verdicts(&dir), ["error ignored-field"]);
}

#[test]
fn an_entry_keeps_its_relevance_and_headers() {
    let (relevance, headers) = (json!({"topic": "Rust", "signals": {"cli": ["cargo"]}}), json!({"X-Team": "a"}));
    let dir = shop(json!({"relevance": relevance, "headers": headers, "id": "kit"})).build("");
    let entry = &dir.json(&format!("dist/claude-code/{CATALOGUE}"))["plugins"][0];
    assert_eq!((&entry["relevance"], &entry["headers"]), (&relevance, &headers));
}

#[test]
fn a_plugin_in_a_submodule_that_is_not_checked_out_fails_the_build() {
    let plugins = json!([{"name": "kit", "source": "./kit"}, {"name": "sub", "source": "./sub"}]);
    let dir = shop(json!({}));
    dir.write(CATALOGUE, json!({"name": "shop", "owner": {"name": "Team"}, "plugins": plugins}).to_string());
    std::fs::create_dir(dir.path("sub")).unwrap();
    let run = dir.run("build").exits(1);
    assert!((run.stdout + &run.stderr).contains("git submodule update --init"));
}

#[test]
fn a_name_that_claude_code_keeps_for_others_is_refused() {
    let named = |name: &str, owner: &str| {
        let dir = shop(json!({}));
        let plugins = json!([{"name": "kit", "source": "./kit"}]);
        dir.write(CATALOGUE, json!({"name": name, "owner": {"name": owner}, "plugins": plugins}).to_string());
        verdicts(&dir)
    };
    for name in ["inline", "Agent.Skills", "claude-plugins-official", "official-claude-tools", "two words", "道具"] {
        assert_eq!(named(name, "Team"), ["error refused-name"], "{name}");
    }
    assert_eq!(named("claude-plugins-official", "Anthropic"), [""; 0]);
    assert_eq!(named("my-claude-plugins", "Team"), [""; 0]);
    assert_eq!(verdicts(&kit(json!({})).with(&[(MANIFEST, r#"{"name": "claude-kit"}"#)])), ["warning refused-name"]);
}

#[test]
fn part_of_an_mcp_tools_name_works_on_a_skill_and_not_on_an_agent() {
    let dir = Dir::skill("allowed-tools: mcp__db__get_*", "").with(&[(".mcp.json", r#"{"db": {"command": "db"}}"#)]);
    let header = dir.build("").header("dist/claude-code/skills/s/SKILL.md");
    assert_eq!(header["allowed-tools"], "mcp__plugin_kit_db__get_*");
    assert_eq!(verdicts(&Dir::agent("tools: Read, mcp__db__get_*", "")), ["error unknown-tool"]);
}

#[test]
fn the_tools_that_only_some_sessions_have_are_known() {
    let dir = Dir::agent("tools: Read, SendUserFile, StructuredOutput, WaitForMcpServers\nisolation: remote", "");
    let header = dir.build("--host claude-code").header("dist/claude-code/agents/a.md");
    assert_eq!(header["tools"], "Read, SendUserFile, StructuredOutput, WaitForMcpServers");
    assert_eq!(Dir::agent("tools: Read, SendUserFile", "").errors(""), [""; 0]);
}

#[test]
fn a_reference_ends_with_its_name_where_no_space_follows() {
    let body = "まずkit:確認を読み、kit:レビューとkit:goを使い、最後に/kit:goを実行。kit:これは説明です。\n";
    let dir = kit(json!({})).with(&[
        ("skills/確認/SKILL.md", &definition("確認", "", "")),
        ("skills/レビュー/SKILL.md", &definition("レビュー", "", "")),
        ("skills/s/SKILL.md", &definition("s", "", body)),
    ]);
    let dir = dir.build("--host opencode --host kiro");
    let built = "まず確認を読み、レビューとgoを使い、最後に/goを実行。kit:これは説明です。\n";
    assert_eq!(dir.body("dist/opencode/skills/s/SKILL.md"), built);
    assert_eq!(dir.files("dist/kiro").iter().filter(|path| path.ends_with("SKILL.md")).count(), 4);

    dir.write("skills/s/SKILL.md", definition("s", "", "次にkit:goneを使う。`kit:不在` も。"));
    let messages: Vec<_> = dir.diagnostics("").iter().map(|it| it["message"].to_string()).collect();
    assert!(messages.len() == 2 && messages[0].contains("`gone`") && messages[1].contains("`不在`"), "{messages:?}");
}

#[test]
fn skills_that_claude_code_lists_under_one_name_draw_a_warning() {
    let dir = kit(json!({})).with(&[("skills/確認/SKILL.md", COMMAND), ("skills/修正/SKILL.md", COMMAND)]);
    assert_eq!(verdicts(&dir), ["warning refused-name"]);
}

#[test]
fn an_order_to_run_a_slash_command_reaches_it_on_every_host() {
    let dir = kit(json!({})).with(&[("skills/s/SKILL.md", &definition("s", "", "Run /kit:go first.\n"))]).build("");
    assert_eq!(dir.body("dist/claude-code/skills/s/SKILL.md"), "Run /kit:go first.\n");
    assert!(
        dir.body("dist/copilot-cli/skills/s/SKILL.md").ends_with("To run `/kit:go` yourself, load the skill `go`.\n")
    );
    assert_eq!(dir.body("dist/opencode/skills/s/SKILL.md"), "Run /go first.\n");
    assert!(dir.has("dist/opencode/skills/go/SKILL.md"));

    dir.write("skills/s/SKILL.md", definition("s", "", "Ask the user to run /kit:go.\n"));
    let dir = dir.build("");
    assert_eq!(dir.body("dist/copilot-cli/skills/s/SKILL.md"), "Ask the user to run /kit:go.\n");
    assert!(dir.has("dist/opencode/commands/go.md"));
}

#[test]
fn a_slash_command_is_checked_like_any_other_reference() {
    let with = |fields: &str, body: &str| {
        let manual = definition("manual", "disable-model-invocation: true", "");
        verdicts(
            &kit(json!({})).with(&[("commands/manual.md", &manual), ("agents/a.md", &definition("a", fields, body))]),
        )
    };
    assert_eq!(with("tools: Read", "Run /kit:go first."), ["error unreachable-reference"]);
    assert_eq!(with("tools: Skill", "Run /kit:manual first."), ["error undispatchable"]);
    assert_eq!(with("tools: Read", "```\n/kit:gone now\n```"), ["error dangling-reference"]);
    assert_eq!(with("tools: Read", "Tell the user to run /kit:manual. You are started by /kit:go."), [""; 0]);
}

#[test]
fn a_workflow_is_found_by_its_name_on_the_host_that_runs_it() {
    let skill = definition("s", "", "Run /kit:sweep.");
    let dir = kit(json!({})).with(&[("workflows/a.js", WORKFLOW), ("skills/s/SKILL.md", &skill)]);
    assert_eq!(verdicts(&dir), [""; 0]);
    assert_eq!(
        dir.findings_of("dangling-reference"),
        [format!("error dangling-reference skills/s/SKILL.md:5:6 {OTHER_HOSTS}")]
    );
}

#[test]
fn a_command_hides_the_skill_of_its_name_only_with_a_waiver() {
    let dir = kit(json!({})).with(&[("skills/go/SKILL.md", &definition("go", "", "The skill.\n"))]);
    assert_eq!(verdicts(&dir), ["error name-collision"]);
    let dir = dir.build("--allow name-collision");
    assert_eq!(dir.body("dist/claude-code/commands/go.md"), "Go.\n");
    assert_eq!(dir.body("dist/vscode/skills/go/SKILL.md"), "Go.\n");
}

#[test]
fn a_guide_for_people_sets_no_reference_prefix_and_draws_no_warning() {
    let guide = "With the old plugin you typed old:go, and old:go again. Now there is kit:twin.\n";
    let twin = definition("twin", "tools: Read", "");
    let dir = kit(json!({})).with(&[
        ("docs/moving.md", guide),
        ("agents/twin.md", &twin),
        ("skills/twin/SKILL.md", &definition("twin", "", "")),
    ]);
    assert_eq!(dir.findings(""), [""; 0]);
    dir.run("init").exits(0);
    assert!(!dir.read("arcus.toml").contains("reference-prefix"));
}
