//! Cursor. Paths, keys, payloads and replies are those of its documentation, since no build of it runs offline.

use serde_json::{Value, json};

use crate::support::{Dir, definition};

const HOST: &str = "--host cursor";
const WAIVED: &str = "--host cursor --allow unenforced-restriction";
const BODY: &str = "You review code.\n";
const MANIFEST: &str = ".claude-plugin/plugin.json";
const SETTINGS: &str = ".claude/settings.json";

fn hooks(event: &str, matcher: &str, command: &str) -> String {
    json!({"hooks": {event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]}}).to_string()
}

fn with_hook(event: &str, matcher: &str, command: &str) -> Dir {
    Dir::plugin(&[("hooks/hooks.json", &hooks(event, matcher, command))])
}

fn team(files: &[(&str, &str)]) -> Dir {
    Dir::empty().with(&[(".claude/skills/s/SKILL.md", &definition("s", "", BODY))]).with(files)
}

fn rules_of(dir: &Dir, arguments: &str) -> Vec<String> {
    dir.findings(arguments).iter().map(|line| line.split(' ').take(2).collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn a_plugin_has_the_documented_layout() {
    let manifest = json!({"name": "kit", "displayName": "Kit", "version": "1.2.0", "keywords": ["review"]});
    let dir = Dir::agent("tools: '*'\nbackground: true\nmodel: claude-opus-5\ncolor: red", BODY).with(&[
        (MANIFEST, &manifest.to_string()),
        ("skills/s/SKILL.md", &definition("s", "paths: ['**/*.tsx']", BODY)),
        ("commands/ship.md", "---\ndescription: Ships.\ndisable-model-invocation: true\n---\nShip it.\n"),
    ]);
    let dir = dir.build(HOST);
    let files =
        [".cursor-plugin/plugin.json", "INSTALL.arcus.md", "agents/a.md", "skills/s/SKILL.md", "skills/ship/SKILL.md"];
    assert_eq!(dir.files("dist/cursor"), files);
    assert_eq!(dir.json("dist/cursor/.cursor-plugin/plugin.json"), manifest);
    let agent = json!({"name": "a", "description": "Does a.", "model": "claude-opus-5", "is_background": true});
    assert_eq!(dir.header("dist/cursor/agents/a.md"), agent);
    assert_eq!(dir.header("dist/cursor/skills/s/SKILL.md")["paths"], json!(["**/*.tsx"]));
    let command = json!({"name": "ship", "description": "Ships.", "disable-model-invocation": true});
    assert_eq!(dir.header("dist/cursor/skills/ship/SKILL.md"), command);
}

#[test]
fn a_name_that_its_schema_rejects_is_refused() {
    let dir = Dir::agent("tools: '*'", BODY).with(&[(MANIFEST, r#"{"name": "my_kit"}"#)]);
    assert_eq!(rules_of(&dir, HOST), ["error invalid-value"]);
}

#[test]
fn no_resource_becomes_a_rule_or_a_command() {
    for path in ["rules/style.md", "commands/notes.txt"] {
        let dir = Dir::skill("", BODY).with(&[(path, "Text.\n")]).build(HOST);
        assert!(dir.has(&format!("dist/cursor/resources/kit/{path}")) && !dir.has(&format!("dist/cursor/{path}")));
    }
}

#[test]
fn a_catalogue_has_only_the_keys_of_its_schema() {
    let catalogue = json!({
        "name": "shop",
        "description": "Tools.",
        "owner": {"name": "Acme", "url": "https://acme.example"},
        "plugins": [
            {"name": "one", "source": "./one", "description": "The first.", "category": "testing"},
            {"name": "far", "source": {"source": "github", "repo": "acme/far"}},
        ],
    });
    let dir = Dir::empty().with(&[
        (".claude-plugin/marketplace.json", &catalogue.to_string()),
        ("one/skills/s/SKILL.md", &definition("s", "", BODY)),
    ]);
    assert_eq!(rules_of(&dir, HOST), ["warning remote-plugin"]);
    let entry = json!({"name": "one", "source": "./plugins/one", "description": "The first."});
    let expected = json!({"name": "shop", "owner": {"name": "Acme"}, "plugins": [entry]});
    assert_eq!(dir.build(HOST).json("dist/cursor/.cursor-plugin/marketplace.json"), expected);
}

#[test]
fn a_tool_list_is_refused_and_never_said_to_hold() {
    let dir = Dir::agent("tools: Read, Grep", BODY);
    assert_eq!(dir.findings(HOST), ["error unenforced-restriction agents/a.md:4:1 cursor"]);
}

#[test]
fn a_waived_agent_is_readonly_where_that_takes_nothing_from_it() {
    for (fields, readonly) in [
        ("tools: Read, Grep, WebFetch", json!(true)),
        ("disallowedTools: Write, Edit, NotebookEdit, Bash, PowerShell", json!(true)),
        ("tools: Read, Edit", Value::Null),
        ("tools: Read, Bash(git log:*)", Value::Null),
        ("tools: Read, Agent", Value::Null),
        ("tools: Read, mcp__db__query", Value::Null),
        ("tools: Read, mcp__db__query\narcus: {read-only: true}", json!(true)),
        ("tools: Read, Bash\narcus: {cursor: {readonly: true}}", json!(true)),
    ] {
        let dir = Dir::agent(fields, BODY).build(&format!("{WAIVED} --allow bypassed-restriction"));
        let header = dir.header("dist/cursor/agents/a.md");
        assert_eq!([&header["readonly"], &header["tools"]], [&readonly, &Value::Null], "{fields}");
    }
}

#[test]
fn readonly_on_an_agent_that_has_to_write_is_refused() {
    let dir = Dir::agent("tools: Read, Write\narcus: {cursor: {readonly: true}}", BODY);
    assert_eq!(rules_of(&dir, WAIVED), ["error unavailable-tool"]);
}

#[test]
fn audit_reads_readonly_and_no_tool_list() {
    let dir = Dir::empty().with(&[
        (".cursor/agents/careful.md", &definition("careful", "readonly: true", BODY)),
        (".claude/agents/listed.md", &definition("listed", "tools: Read", BODY)),
    ]);
    let printed = dir.run("audit --host cursor").exits(1);
    let all = format!("{}{}", printed.stdout, printed.stderr);
    let words = all.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.contains("careful r-xndsm") && words.contains("listed rwxndsm"), "{all}");
    assert!(all.contains("unenforced-restriction") && !all.contains("implicit-tools"), "{all}");
}

#[test]
fn what_is_kept_from_it_must_not_lie_in_a_folder_that_it_reads() {
    let others = "arcus: {hosts: [claude-code]}";
    let dir = Dir::plugin(&[
        ("agents/a.md", &definition("a", &format!("tools: '*'\n{others}"), BODY)),
        ("agents/b.md", &definition("b", "tools: '*'\narcus: {hosts: [codex]}", BODY)),
        ("skills/s/SKILL.md", &definition("s", others, BODY)),
        ("skills/t/SKILL.md", &definition("t", "arcus: {hosts: [codex]}", BODY)),
        ("skills/u/SKILL.md", &definition("u", "", BODY)),
    ]);
    for scope in ["project", "user"] {
        let mut leaked = Vec::new();
        for finding in dir.diagnostics(&format!("--host claude-code,codex,cursor --scope {scope} --out out")) {
            if finding["rule"] == "leaked-item" && finding["hosts"].as_array().unwrap().contains(&json!("cursor")) {
                leaked.extend(finding["locations"].as_array().unwrap().iter().map(|it| it["file"].to_string()));
            }
        }
        leaked.sort();
        assert_eq!(leaked, [r#""agents/a.md""#, r#""skills/s/SKILL.md""#, r#""skills/t/SKILL.md""#], "{scope}");
    }
}

#[test]
fn a_hook_in_claude_codes_settings_runs_there_too() {
    let says = |dir: &Dir, arguments: &str, words: &str| {
        dir.diagnostics(arguments).iter().any(|finding| finding["message"].as_str().unwrap().contains(words))
    };
    let dir = team(&[(SETTINGS, &hooks("Stop", "", "true"))]);
    assert!(says(&dir, HOST, "runs twice"));
    assert!(dir.build(HOST).read(".arcus/INSTALL.cursor.md").contains("Include Third-Party Plugins"));

    let dir = with_hook("Stop", "", "true");
    let both = "--host claude-code,cursor --scope user --out home";
    assert!(says(&dir, both, "runs twice"));
    dir.write("arcus.toml", "hosts = [\"cursor\"]\n");
    assert!(!says(&dir, "--scope user --out home", "runs twice"));
    dir.write("arcus.toml", "[[only]]\nfiles = [\"hooks/hooks.json\"]\nhosts = [\"claude-code\"]\n");
    assert_eq!(rules_of(&dir, both), ["error leaked-item"]);
}

#[cfg(unix)]
#[test]
fn no_command_is_written_into_the_source_through_a_link() {
    let dir = team(&[(".claude/commands/ship.md", "---\ndescription: Ships.\n---\nShip it.\n")]);
    std::fs::create_dir(dir.path(".cursor")).unwrap();
    std::os::unix::fs::symlink("../.claude/skills", dir.path(".cursor/skills")).unwrap();
    assert_eq!(dir.errors(HOST), ["leaked-item .claude/commands/ship.md:1:1 cursor"]);
    assert_eq!(dir.build("--host cursor --allow leaked-item").files(".claude/skills"), ["s/SKILL.md"]);
}

#[test]
fn a_teams_hooks_file_gets_a_version_and_keeps_its_own_entries() {
    let dir = team(&[(SETTINGS, &hooks("Stop", "", "true"))]).build(HOST);
    assert_eq!(dir.json(".cursor/hooks.json")["version"], 1);

    let own = json!({"version": 1, "hooks": {"stop": [{"command": "./audit.sh"}]}});
    let dir = team(&[(SETTINGS, &hooks("Stop", "", "true")), (".cursor/hooks.json", &own.to_string())]).build(HOST);
    assert_eq!(dir.json(".cursor/hooks.json")["hooks"]["stop"].as_array().unwrap().len(), 2);
    dir.run("clean").exits(0);
    assert_eq!(dir.json(".cursor/hooks.json"), own);

    let dir = team(&[(SETTINGS, &hooks("Stop", "", "true"))]).build(HOST);
    dir.run("clean").exits(0);
    assert!(!dir.has(".cursor/hooks.json"));
    let dir = dir.build(HOST);
    let mut added = dir.json(".cursor/hooks.json");
    added["hooks"]["stop"].as_array_mut().unwrap().push(json!({"command": "./audit.sh"}));
    dir.write(".cursor/hooks.json", added.to_string());
    dir.run("clean").exits(0);
    assert_eq!(dir.json(".cursor/hooks.json"), own);
}

#[test]
fn what_its_hooks_cannot_see_or_say_is_refused() {
    for (event, matcher, rule) in [
        ("PreToolUse", "WebFetch", "error dead-matcher"),
        ("PostToolUse", "mcp__db__query", "error dead-matcher"),
        ("UserPromptSubmit", "", "error ignored-field"),
        ("Notification", "", "error ignored-field"),
    ] {
        assert_eq!(rules_of(&with_hook(event, matcher, "true"), HOST)[0], rule, "{event}");
    }
    assert_eq!(rules_of(&with_hook("PreToolUse", "mcp__db__query", "true"), HOST), ["warning unmeasured-restriction"]);
}

#[test]
fn instructions_that_it_does_not_load_become_rules() {
    let dir = team(&[
        ("CLAUDE.md", "Be brief.\n\n@docs/style.md\n"),
        ("docs/style.md", "Use tabs.\n"),
        ("web/CLAUDE.md", "Use React.\n"),
        (".claude/rules/code.md", "---\npaths: ['*.{ts,tsx}', '/api/', 'db/schema']\n---\nType everything.\n"),
        (".claude/rules/odd.md", "---\npaths: ['a#b/**']\n---\nMind the sign.\n"),
    ]);
    let dir = dir.build(HOST);
    let rules: Vec<_> = dir.files(".cursor/rules").iter().map(|it| dir.read(&format!(".cursor/rules/{it}"))).collect();
    let for_code = "globs: **/*.ts,**/*.tsx,api/**,db/schema,db/schema/**\nalwaysApply: false\n---\nType everything.\n";
    assert!(rules.contains(&format!("---\n{for_code}")), "{rules:?}");
    assert!(rules.contains(&"---\nglobs: web/**\nalwaysApply: false\n---\nUse React.\n".to_owned()), "{rules:?}");
    let always = dir.read(".cursor/rules/arcus.mdc");
    assert!(always.starts_with("---\nalwaysApply: true\n---\n") && !always.contains("Be brief."), "{always}");
    assert!(always.contains("Use tabs.") && always.contains("`a#b/**`:\n\nMind the sign."), "{always}");
}

#[test]
fn a_server_gets_the_variables_of_each_scope() {
    let servers = json!({
        "db": {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/db.js"], "env": {"KEY": "${KEY}"}},
        "docs": {"type": "http", "url": "https://docs.example", "headers": {"Authorization": "Bearer ${TOKEN}"}},
    });
    for (scope, file, script) in [
        ("plugin", "out/cursor/mcp.json", "${CURSOR_PLUGIN_ROOT}/resources/kit/db.js"),
        ("project", "out/.cursor/mcp.json", "${workspaceFolder}/.arcus/kit/db.js"),
        ("user", "out/.cursor/mcp.json", "${userHome}/.arcus/kit/db.js"),
    ] {
        let dir = Dir::plugin(&[(".mcp.json", &servers.to_string()), ("db.js", "")]);
        let expected = json!({"mcpServers": {
            "db": {"type": "stdio", "command": "node", "args": [script], "env": {"KEY": "${env:KEY}"}},
            "docs": {"url": "https://docs.example", "headers": {"Authorization": "Bearer ${env:TOKEN}"}},
        }});
        assert_eq!(dir.build(&format!("{HOST} --scope {scope} --out out")).json(file), expected);
    }
}

#[test]
fn a_release_says_where_a_local_plugin_goes() {
    let dir = Dir::skill("", BODY).with(&[(MANIFEST, r#"{"name": "kit", "version": "1.2.0"}"#)]);
    dir.run("package --host cursor").exits(0);
    let file = std::fs::File::open(dir.path("dist/packages/kit-1.2.0-cursor.tar.gz")).unwrap();
    tar::Archive::new(flate2::read::GzDecoder::new(file)).unpack(dir.path("got")).unwrap();
    let read = |path: &str| dir.read(&format!("got/kit-1.2.0-cursor/{path}"));
    assert!(read(".cursor-plugin/marketplace.json").contains("./plugins/kit"));
    assert!(read("plugins/kit/.cursor-plugin/plugin.json").contains("1.2.0"));
    assert!(read("INSTALL.arcus.md").contains("cp -R kit-1.2.0-cursor/plugins/kit ~/.cursor/plugins/local/"));
}

/// The built hooks, started as Cursor starts them.
#[cfg(unix)]
mod running {
    use super::*;

    /// Refuses the call, and gives what it was told as the reason.
    const TELL: &str = "cat >&2; exit 2";

    fn fire(dir: &Dir, event: &str, mut payload: Value) -> Value {
        payload["conversation_id"] = "talk".into();
        payload["hook_event_name"] = event.into();
        payload["workspace_roots"] = json!([dir.path("")]);
        let file = if dir.has("dist/cursor") { "dist/cursor/hooks/hooks.json" } else { ".cursor/hooks.json" };
        let line = dir.json(file)["hooks"][event][0]["command"].as_str().unwrap().to_owned();
        let mut shell = assert_cmd::Command::new("sh");
        shell.args(["-c", &line]).current_dir(dir.path("")).env("HOME", dir.path("home"));
        let output = shell.env("CURSOR_PLUGIN_ROOT", dir.path("dist/cursor")).write_stdin(payload.to_string()).unwrap();
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("Cursor needs JSON: {output:?}"))
    }

    fn call(dir: &Dir, tool: &str, input: Value) -> Value {
        fire(dir, "preToolUse", json!({"tool_name": tool, "tool_input": input, "cwd": ""}))
    }

    fn mcp_call(dir: &Dir, server: &str, tool: &str) -> Value {
        let payload = json!({"tool_name": tool, "tool_input": r#"{"sql":"drop"}"#, "mcp_server_name": server});
        fire(dir, "beforeMCPExecution", payload)
    }

    fn told(reply: &Value, key: &str) -> Value {
        serde_json::from_str(reply[key].as_str().unwrap_or_else(|| panic!("{reply}"))).unwrap()
    }

    #[test]
    fn a_guard_is_asked_in_its_own_terms_and_fails_closed() {
        let dir = with_hook("PreToolUse", "Bash|Edit", TELL).build(HOST);
        assert_eq!(dir.json("dist/cursor/hooks/hooks.json")["hooks"]["preToolUse"][0]["failClosed"], true);

        let reply = call(&dir, "Shell", json!({"command": "npm install"}));
        assert_eq!([&reply["permission"], &reply["user_message"]], [&json!("deny"), &reply["agent_message"]]);
        let seen = told(&reply, "agent_message");
        let keys = [&seen["tool_name"], &seen["tool_input"]["command"], &seen["session_id"], &seen["cwd"]];
        assert_eq!(keys, [&json!("Bash"), &json!("npm install"), &json!("talk"), &json!(dir.path(""))]);

        let seen = told(&call(&dir, "Write", json!({"file_path": "/a.ts", "content": "b"})), "agent_message");
        assert_eq!(seen["tool_name"], "Edit");
        assert_eq!(seen["tool_input"], json!({"file_path": "/a.ts", "content": "b", "new_string": "b"}));
    }

    #[test]
    fn a_script_cannot_tell_the_host_and_so_replies_as_to_claude_code() {
        let dir = with_hook("SessionStart", "", "echo root:$CURSOR_PLUGIN_ROOT:; cat").build(HOST);
        let reply = fire(&dir, "sessionStart", json!({"cursor_version": "3.25"}));
        let seen = reply["additional_context"].as_str().unwrap();
        assert!(seen.starts_with("root::") && seen.contains("talk") && !seen.contains("3.25"), "{seen}");
    }

    #[test]
    fn a_call_that_no_hook_refuses_gets_a_reply_that_approves_nothing() {
        let dir = with_hook("PreToolUse", "Bash", "true").build(HOST);
        assert_eq!(call(&dir, "Shell", json!({"command": "ls"})), json!({}));
        assert_eq!(call(&dir, "Read", json!({"file_path": "/a"})), json!({}));
    }

    #[test]
    fn an_mcp_call_is_judged_once_and_by_its_server() {
        let dir = with_hook("PreToolUse", "mcp__db__.*", TELL).build(HOST);
        let seen = told(&mcp_call(&dir, "db", "query"), "agent_message");
        assert_eq!([&seen["tool_name"], &seen["tool_input"]], [&json!("mcp__db__query"), &json!({"sql": "drop"})]);
        assert_eq!(mcp_call(&dir, "db", "Delete")["permission"], "deny", "it has a built-in tool's name");
        assert_eq!(mcp_call(&dir, "docs", "query"), json!({}));

        let dir = with_hook("PreToolUse", "", TELL).build(HOST);
        assert_eq!(call(&dir, "MCP:query", json!({})), json!({}));
        assert_eq!(mcp_call(&dir, "db", "query")["permission"], "deny");
    }

    #[test]
    fn only_a_built_in_call_can_be_changed() {
        let reply =
            json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": {"command": "npm ci"}}});
        let dir = with_hook("PreToolUse", "", &format!("echo '{reply}'")).build(HOST);
        let changed = call(&dir, "Shell", json!({"command": "npm install"}));
        assert_eq!(changed, json!({"updated_input": {"command": "npm ci"}}));
        assert_eq!(mcp_call(&dir, "db", "query")["permission"], "deny");
    }

    #[test]
    fn a_result_is_decoded_and_feedback_reaches_the_model() {
        let dir = with_hook("PostToolUse", "Bash|mcp__.*__query", TELL).build(HOST);
        let after = |tool: &str| {
            let output = r#"{"exitCode":0,"stdout":"All tests passed"}"#;
            let payload = json!({"tool_name": tool, "tool_input": {"command": "npm test"}, "tool_output": output});
            told(&fire(&dir, "postToolUse", payload), "additional_context")
        };
        assert_eq!(after("Shell")["tool_response"]["stdout"], "All tests passed");
        assert_eq!(after("MCP:query")["tool_name"], "mcp__unknown__query");
    }

    #[test]
    fn the_other_events_get_their_documented_replies() {
        let refuse = "echo More. >&2; exit 2";
        for (ours, theirs, command, reply) in [
            ("SessionStart", "sessionStart", "echo More.", json!({"additional_context": "More."})),
            ("UserPromptSubmit", "beforeSubmitPrompt", refuse, json!({"continue": false, "user_message": "More."})),
            ("Stop", "stop", refuse, json!({"followup_message": "More."})),
            ("SubagentStop", "subagentStop", refuse, json!({"followup_message": "More."})),
        ] {
            let dir = with_hook(ours, "", command).build("--host cursor --allow ignored-field");
            assert_eq!(fire(&dir, theirs, json!({})), reply);
        }
    }

    #[test]
    fn a_teams_rules_deny_and_are_not_called_enforced() {
        let rules =
            json!({"deny": ["Bash(git push:*)", "Read(./api/.env)", "mcp__db"], "ask": ["Bash(npm publish:*)"]});
        let dir = team(&[(SETTINGS, &json!({"permissions": rules}).to_string())]).build(HOST);
        for (tool, input, permission) in [
            ("Shell", json!({"command": "git push -f"}), json!("deny")),
            ("Shell", json!({"command": "npm publish"}), json!("deny")),
            ("Shell", json!({"command": "cat .env", "working_directory": dir.path("api")}), json!("deny")),
            ("Shell", json!({"command": "cat .env", "cwd": dir.path("api")}), json!("deny")),
            ("Shell", json!({"command": "git status"}), Value::Null),
            ("Read", json!({"file_path": dir.path("api/.env")}), json!("deny")),
            ("Read", json!({"file_path": dir.path("api/a.ts")}), Value::Null),
            ("Grep", json!({"pattern": "KEY", "file_path": dir.path("api/.env")}), json!("deny")),
            ("Grep", json!({"pattern": "KEY"}), Value::Null),
        ] {
            assert_eq!(call(&dir, tool, input.clone())["permission"], permission, "{input}");
        }
        assert_eq!(mcp_call(&dir, "db", "query")["permission"], "deny");
        let fates = dir.run("explain claude-project --host cursor").exits(0).stdout;
        assert!(fates.contains("permissions.deny") && !fates.contains("enforced"), "{fates}");
    }
}
