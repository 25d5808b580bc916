use serde_json::{Value, json};

use crate::support::{Dir, definition};

const OUT: &str = "dist/agent-plugins";
const SKILL: &str = "dist/agent-plugins/skills/s/SKILL.md";
const HOOKS: &str = r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}"#;

/// `more` follows the list of hosts.
fn configured(dir: Dir, more: &str) -> Dir {
    dir.with(&[("arcus.toml", &format!("hosts = ['agent-plugins']\n{more}"))])
}

fn for_consumers(dir: Dir, consumers: &str) -> Dir {
    configured(dir, &format!("[host.agent-plugins]\nconsumers = {consumers}"))
}

fn with_server(server: &Value) -> Dir {
    let servers = json!({"mcpServers": {"db": server}}).to_string();
    let dir = Dir::skill("", "").with(&[(".mcp.json", &servers), ("bin/db", "#!/bin/sh\n")]);
    #[cfg(unix)]
    std::fs::set_permissions(dir.path("bin/db"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    configured(dir, "")
}

fn built_server(dir: &Dir) -> Value {
    dir.json(&format!("{OUT}/mcp.json"))["mcpServers"]["db"].clone()
}

/// The one error's message and help.
fn refusal(dir: &Dir) -> String {
    let errors: Vec<_> = dir.diagnostics("").into_iter().filter(|it| it["severity"] == "error").collect();
    assert_eq!(errors.len(), 1, "{errors:#?}");
    format!("{}\n{}", errors[0]["message"].as_str().unwrap(), errors[0]["help"].as_str().unwrap())
}

#[test]
fn the_manifest_has_only_what_its_closed_schema_takes() {
    let manifest = json!({
        "name": "kit", "version": "1.2.0", "description": "Helps.", "displayName": "Kit", "license": "MIT",
        "author": {"name": "Ann", "url": "https://example.com", "team": "tools"}, "keywords": ["a"],
    });
    let dir =
        configured(Dir::skill("", "").with(&[(".claude-plugin/plugin.json", &manifest.to_string())]), "").build("");
    let expected = json!({
        "$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json",
        "name": "kit", "version": "1.2.0", "description": "Helps.", "license": "MIT",
        "author": {"name": "Ann", "url": "https://example.com"}, "keywords": ["a"],
    });
    assert_eq!(dir.json(&format!("{OUT}/plugin.json")), expected);
    assert_eq!(
        dir.files(OUT),
        [".agents/plugins/marketplace.json", "INSTALL.arcus.md", "plugin.json", "skills/s/SKILL.md"]
    );
    dir.run("check --drift").exits(0);
}

#[test]
fn a_name_that_the_schema_or_a_consumer_rejects_is_refused() {
    let named =
        |name: &str| Dir::skill("", "").with(&[(".claude-plugin/plugin.json", &json!({"name": name}).to_string())]);
    for name in ["My-Kit", "a--b", "a_b", &"a".repeat(65)] {
        assert!(
            refusal(&for_consumers(named(name), "['codex']")).starts_with("the plugin's `name` has to be"),
            "{name}"
        );
    }
    assert!(refusal(&configured(named("vibe"), "")).contains("and not `agent`"));
    assert_eq!(for_consumers(named("vibe"), "['codex']").errors(""), [""; 0]);
}

#[test]
fn a_skill_keeps_the_keys_of_the_standard_in_the_forms_that_it_takes() {
    let header = |fields| configured(Dir::skill(fields, ""), "").build("").header(SKILL);
    assert_eq!(
        header(
            "license: MIT\ncompatibility: Needs git.\nmetadata: {team: tools}\nargument-hint: x\nwhen_to_use: Often."
        ),
        json!({"name": "s", "description": "Does s. Often.", "license": "MIT", "compatibility": "Needs git.", "metadata": {"team": "tools"}})
    );
    let unfit = format!("metadata: {{tags: [a]}}\ncompatibility: {}", "x".repeat(501));
    assert_eq!(header(&unfit), json!({"name": "s", "description": "Does s."}));
    let forked = configured(Dir::skill("context: fork", ""), "");
    assert_eq!(forked.errors(""), ["ignored-field skills/s/SKILL.md:4:1 agent-plugins"]);
}

#[test]
fn a_command_becomes_a_skill_and_the_text_says_what_each_consumer_calls_it() {
    let dir = || {
        Dir::skill("", "Load kit:Go_On.\n")
            .with(&[("commands/Go_On.md", "---\ndescription: Goes.\n---\nDo $ARGUMENTS.\n")])
    };
    let all = configured(dir(), "").build("");
    assert!(all.body(&format!("{OUT}/skills/go-on/SKILL.md")).starts_with("Do <arguments>.\n"));
    assert_eq!(
        all.body(SKILL),
        "Load go-on.\n\nOn Codex, Qwen Code and Mistral Vibe, the skills of kit are called `kit:<name>`.\n"
    );
    assert_eq!(for_consumers(dir(), "['copilot-cli', 'vscode']").build("").body(SKILL), "Load go-on.\n");
}

#[test]
fn a_user_only_skill_needs_consumers_that_all_hide_it() {
    let dir = || Dir::skill("disable-model-invocation: true", "");
    let refused = refusal(&configured(dir(), ""));
    assert!(refused.contains("`[host.agent-plugins]` without `qwen-code`"), "{refused}");

    let dir = for_consumers(dir(), "['copilot-cli', 'vscode', 'codex', 'mistral-vibe']").build("");
    assert_eq!(dir.header(SKILL)["disable-model-invocation"], true);
    assert!(dir.read(&format!("{OUT}/skills/s/agents/openai.yaml")).contains("allow_implicit_invocation: false"));
}

#[test]
fn agents_and_hooks_are_refused_and_what_the_help_says_ends_that() {
    let dir = || {
        let agent = definition("a", "tools: Read\nmodel: sonnet", "Use the WebFetch tool.\n");
        Dir::skill("", "").with(&[("agents/a.md", &agent), ("hooks/hooks.json", HOOKS)])
    };
    let refused = configured(dir(), "");
    assert_eq!(
        refused.errors(""),
        ["ignored-field agents/a.md:2:7 agent-plugins", "ignored-field hooks/hooks.json:1:12 agent-plugins"]
    );
    let (mut waivers, mut choices) = (String::new(), String::new());
    for diagnostic in &refused.diagnostics("")[..2] {
        let settings: Vec<_> =
            diagnostic["help"].as_str().unwrap().split('`').filter(|it| it.contains(" = ")).collect();
        waivers += &format!("[[waive]]\n{}\nreason = 'Not needed.'\n", settings.join("\n"));
        choices += &format!("[[only]]\n{}\nhosts = ['claude-code']\n", settings[1]);
    }
    let state = |dir: &Dir| {
        let explained: Value = serde_json::from_str(&dir.run("explain a --format json").stdout).unwrap();
        explained["items"][0]["hosts"][0]["status"].clone()
    };
    let waived = configured(dir(), &waivers).build("");
    assert_eq!(state(&waived), "left-out");
    assert!(waived.run("explain a").stdout.contains("Not needed."));
    let chosen = configured(dir(), &choices).build("");
    assert_eq!(state(&chosen), "not-built");
    assert!(!chosen.has(&format!("{OUT}/agents")) && !chosen.has(&format!("{OUT}/hooks")));
}

#[test]
fn a_waived_agent_cannot_be_dispatched_and_its_file_can_still_be_read() {
    let dir = |body| configured(Dir::skill("", body).with(&[("agents/a.md", &definition("a", "", "Help.\n"))]), "");
    assert_eq!(
        dir("Dispatch kit:a.\n").errors("--allow ignored-field"),
        ["dangling-reference skills/s/SKILL.md:5:10 agent-plugins"]
    );
    let dir = dir("Read ${CLAUDE_PLUGIN_ROOT}/agents/a.md.\n").build("--allow ignored-field");
    assert!(dir.body(SKILL).starts_with("Read ../../agents/a.md.\n"));
    assert_eq!(dir.body(&format!("{OUT}/agents/a.md")), "Help.\n");
}

#[test]
fn a_server_is_one_of_the_schemas_variants() {
    let local = with_server(&json!({"command": "npx", "args": ["db"], "env": {"MODE": "fast"}})).build("");
    let server = json!({"type": "stdio", "command": "npx", "args": ["db"], "env": {"MODE": "fast"}});
    assert_eq!(
        local.json(&format!("{OUT}/mcp.json")),
        json!({"$schema": "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json", "mcpServers": {"db": server}})
    );
    let absolute = with_server(&json!({"command": "/opt/db"})).build("");
    assert_eq!(built_server(&absolute), json!({"type": "stdio", "command": "env", "args": ["/opt/db"]}));
    for url in ["https://example.com/mcp?a=b@c", "http://localhost:8080/mcp", "http://127.0.0.1"] {
        let remote = with_server(&json!({"type": "http", "url": url, "headers": {"X-Team": "a"}})).build("");
        assert_eq!(built_server(&remote), json!({"type": "streamable-http", "url": url, "headers": {"X-Team": "a"}}));
    }
}

#[test]
fn a_server_that_the_format_rejects_is_left_out_after_a_waiver() {
    let http = |url| json!({"type": "http", "url": url});
    for (server, fault) in [
        (http("http://example.com/mcp"), "has to be HTTPS"),
        (http("http://localhost.example.com"), "has to be HTTPS"),
        (http("https://ann@example.com"), "has to be HTTPS"),
        (http("https://example.com/#a"), "has to be HTTPS"),
        (json!({"command": "db", "env": {"PLUGIN_DATA": "x"}}), "the host's to set"),
        (json!({"command": "bin\\db"}), "neither one word"),
        (json!({"type": "sse", "url": "https://example.com"}), "has no counterpart"),
    ] {
        let dir = with_server(&server);
        assert!(refusal(&dir).contains(fault), "{server}");
        assert!(!dir.build("--allow unsupported-text,ignored-field").has(&format!("{OUT}/mcp.json")), "{server}");
    }
}

#[test]
fn a_users_variable_is_refused_since_no_consumer_has_to_pass_it() {
    let dir = with_server(&json!({"command": "db", "env": {"TOKEN": "${TOKEN}"}}));
    assert!(refusal(&dir).starts_with("`${TOKEN}` cannot be translated"));
}

#[test]
fn a_server_that_one_consumer_gets_wrong_is_refused_until_that_one_is_left_out() {
    for (server, consumer, others) in [
        (json!({"command": "${CLAUDE_PLUGIN_ROOT}/bin/db"}), "vscode", "'codex'"),
        (json!({"command": "sh", "args": ["${CLAUDE_PLUGIN_ROOT}/bin/db"]}), "vscode", "'codex'"),
        (json!({"command": "db", "args": ["${CLAUDE_PLUGIN_DATA}"]}), "mistral-vibe", "'codex'"),
        (json!({"command": "db", "args": ["$price"]}), "copilot-cli", "'qwen-code'"),
        (json!({"type": "http", "url": "https://a.example", "headers": {"User-Agent": "a"}}), "qwen-code", "'vscode'"),
    ] {
        let refused = refusal(&for_consumers(with_server(&server), &format!("['{consumer}', {others}]")));
        assert!(refused.contains(&format!("without `{consumer}`")), "{refused}");
        assert_eq!(for_consumers(with_server(&server), &format!("[{others}]")).errors(""), [""; 0]);
    }
    let server = json!({"command": "${CLAUDE_PLUGIN_ROOT}/bin/db", "args": ["${CLAUDE_PLUGIN_ROOT}/bin", "${CLAUDE_PLUGIN_DATA}/a"]});
    assert_eq!(
        built_server(&with_server(&server).build("--allow unsupported-text")),
        json!({"type": "stdio", "command": "./bin/db", "args": ["${PLUGIN_ROOT}/bin", "${PLUGIN_DATA}/a"]})
    );
}

#[test]
fn a_resource_never_lands_in_a_consumers_own_folder() {
    let body = "Read ${CLAUDE_PLUGIN_ROOT}/com.github.copilot/rules/r.md.\n";
    let dir = configured(Dir::skill("", body).with(&[("com.github.copilot/rules/r.md", "Obey.")]), "").build("");
    assert!(!dir.has(&format!("{OUT}/com.github.copilot")));
    assert!(dir.body(SKILL).starts_with("Read ../../resources/kit/com.github.copilot/rules/r.md.\n"));
}

#[test]
fn it_is_built_on_request_in_plugin_scope_for_the_hosts_that_read_it() {
    let dir = Dir::skill("", "").build("");
    assert!(!dir.has(OUT));
    assert!(dir.run("build --host agent-plugins --scope user").exits(2).stderr.contains("no user scope"));
    assert_eq!(for_consumers(dir, "['goose']").errors(""), ["invalid-value arcus.toml:3:14 agent-plugins"]);

    let dir = for_consumers(Dir::skill("", ""), "['kiro']").build("");
    assert_eq!(dir.json(&format!("{OUT}/plugin.json"))["version"], "0.0.0");
    let notes = dir.read(&format!("{OUT}/INSTALL.arcus.md"));
    assert!(notes.contains("Powers panel") && !notes.contains("Codex"), "{notes}");
}

#[test]
fn a_set_is_a_package_for_each_plugin() {
    let catalogue = json!({"name": "shop", "owner": {"name": "Acme"}, "plugins": [{"name": "one", "source": "./one"}]});
    let dir = Dir::empty().with(&[
        (".claude-plugin/marketplace.json", &catalogue.to_string()),
        ("one/skills/s/SKILL.md", &definition("s", "", "")),
    ]);
    dir.run("package --host agent-plugins,codex --tree t --set-version 2.0.0").exits(0);
    assert_eq!(dir.json("t/agent-plugins/plugins/one/plugin.json")["version"], "2.0.0");
    assert_eq!(dir.json("t/agent-plugins/.agents/plugins/marketplace.json")["plugins"][0]["source"], "./plugins/one");
    let notes = dir.read("t/INSTALL.agent-plugins.md");
    assert!(notes.contains("`qwen extensions install ./agent-plugins/plugins/<plugin>`"), "{notes}");
    assert!(notes.contains("`codex plugin marketplace add ./agent-plugins`"), "{notes}");
}
