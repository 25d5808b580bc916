use serde_json::{Value, json};

use crate::support::Dir;

/// The server's name is on line 2, and its keys follow.
fn plugin(server: Value) -> Dir {
    Dir::plugin(&[(".mcp.json", &format!("{:#}", json!({"notes": server}))), ("server.js", "")])
}

#[test]
fn references_are_translated_and_never_expanded() {
    let dir = plugin(json!({"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/server.js"], "env": {"AT": "${HOME}"}}));
    assert_eq!(dir.findings(""), ["warning wrong-folder .mcp.json:2:3 vscode"]);
    let dir = dir.build("").build("--scope project --out dist/project").build("--scope user --allow ignored-field");
    let entry = |root: &str, home: &str| json!({"type": "stdio", "command": "node", "args": [format!("{root}/server.js")], "env": {"AT": home}});
    let listed = |file: &str| dir.json(file)["mcpServers"]["notes"].clone();

    assert_eq!(listed("dist/claude-code/.mcp.json"), entry("${CLAUDE_PLUGIN_ROOT}", "${HOME}"));
    assert_eq!(listed("dist/vscode/.mcp.json"), entry("${CLAUDE_PLUGIN_ROOT}", "${env:HOME}"));
    assert_eq!(listed("dist/copilot-cli/.mcp.json")["cwd"], ".");
    assert_eq!(listed("dist/project/.mcp.json"), entry("./.arcus/kit", "${HOME}"));
    assert_eq!(
        dir.json("dist/project/.vscode/mcp.json")["servers"]["notes"],
        entry("${workspaceFolder}/.arcus/kit", "${env:HOME}")
    );
    assert_eq!(listed("home/.copilot/mcp-config.json"), entry("${HOME}/.arcus/kit", "${HOME}"));
    let script = dir.read("dist/opencode/plugins/arcus-kit-mcp.js");
    assert!(script.contains(r#""${ARCUS_OUTPUT}/server.js""#) && script.contains(r#""AT": "${HOME}""#), "{script}");
}

#[test]
fn a_wrapped_list_builds_like_a_bare_one() {
    let server = json!({"type": "http", "url": "https://notes.example/mcp", "headers": {"X-Team": "a"}});
    let wrapped = Dir::plugin(&[(".mcp.json", &json!({"mcpServers": {"notes": server}}).to_string())]);
    for dir in [wrapped.build(""), plugin(server.clone()).build("")] {
        assert_eq!(dir.json("dist/copilot-cli/.mcp.json"), json!({"mcpServers": {"notes": server}}));
        let remote = json!({"type": "remote", "url": server["url"], "headers": server["headers"]});
        assert_eq!(dir.json("dist/opencode/opencode.json")["mcp"], json!({"notes": remote}));
    }
}

#[test]
fn what_a_host_cannot_express_is_refused_there() {
    let errors = |argument: &str| plugin(json!({"command": "a", "args": [argument]})).errors("");
    assert_eq!(errors("${LEVEL:-}"), [""; 0]);
    assert_eq!(errors("${LEVEL:-info}"), ["unsupported-text .mcp.json:5:8 vscode"]);
    assert_eq!(errors("${CLAUDE_PROJECT_DIR}"), ["unsupported-text .mcp.json:5:8 vscode"]);
    assert_eq!(errors("${user_config.key}"), ["unsupported-text .mcp.json:5:8 copilot-cli,vscode,opencode"]);
    assert_eq!(errors("$HOME"), ["unsupported-text .mcp.json:5:8 copilot-cli"]);
    assert_eq!(errors("${workspaceFolder}"), ["unsupported-text .mcp.json:5:8"]);
    let remote = plugin(json!({"type": "http", "url": "https://notes.example", "oauth": {}}));
    assert_eq!(remote.errors(""), ["ignored-field .mcp.json:5:5 copilot-cli,vscode,opencode"]);
    assert_eq!(plugin(json!({"command": "a"})).errors("--scope user"), ["ignored-field .mcp.json:2:3 vscode"]);
}

#[test]
fn a_malformed_server_is_reported_with_its_line() {
    let errors = |server| plugin(server).errors("");
    assert_eq!(errors(json!({"url": "https://notes.example"})), ["invalid-value .mcp.json:2:3"]);
    assert_eq!(errors(json!({"type": "local", "command": "a"})), ["invalid-value .mcp.json:3:13"]);
    assert_eq!(errors(json!({"command": "a", "args": "b"})), ["invalid-value .mcp.json:4:13"]);
    assert_eq!(errors(json!({"command": "a", "cwd": "b"})), ["unknown-field .mcp.json:4:5"]);
    assert_eq!(
        errors(json!({"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/gone.js"]})),
        ["missing-script .mcp.json:5:30"]
    );
    let twice = Dir::plugin(&[(".mcp.json", "{\"a.b\": {\"command\": \"a\"},\n\"a_b\": {\"command\": \"a\"}}")]);
    assert_eq!(twice.errors(""), ["name-collision .mcp.json:2:1"]);
}

#[test]
fn a_projects_own_list_is_read_and_not_written() {
    let own = r#"{"mcpServers": {"notes": {"command": "notes", "args": ["${LEVEL}"]}}}"#;
    let dir = Dir::empty().with(&[(".claude/settings.json", "{}"), (".mcp.json", own)]).build("");
    assert_eq!(dir.read(".mcp.json"), own);
    assert_eq!(dir.json(".vscode/mcp.json")["servers"]["notes"]["args"], json!(["${env:LEVEL}"]));
}

#[test]
fn a_server_for_one_host_leaks_from_a_file_that_others_read() {
    let only = "[[only]]\nfiles = [\".mcp.json\"]\nhosts = [\"claude-code\"]\n";
    let dir = plugin(json!({"command": "a"})).with(&[("arcus.toml", only)]);
    assert_eq!(dir.errors(""), [""; 0]);
    assert_eq!(dir.errors("--scope project --out dist"), ["leaked-item .mcp.json:2:3 copilot-cli,vscode"]);
}

const ON_REQUEST: &str = "--host codex --host gemini-cli --host qwen-code --host mistral-vibe --host goose --host kiro";
const IN_PROJECT: &str = "--scope project --out dist --host codex --host mistral-vibe";

#[test]
fn a_plugins_server_is_listed_where_each_host_looks() {
    let dir = plugin(json!({"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/server.js"]}));
    assert!(
        dir.findings(ON_REQUEST).contains(&"warning wrong-folder .mcp.json:2:3 codex,mistral-vibe,kiro".to_owned())
    );
    let dir = dir.build(ON_REQUEST);
    for (file, root) in [
        ("codex/.mcp.json", "."),
        ("gemini-cli/gemini-extension.json", "${extensionPath}"),
        ("qwen-code/qwen-extension.json", "${extensionPath}"),
        ("mistral-vibe/mcp.json", "${PLUGIN_ROOT}"),
        ("goose/.mcp.json", "${PLUGIN_ROOT}"),
        ("kiro/mcp.json", "${PLUGIN_ROOT}"),
    ] {
        let args = dir.json(&format!("dist/{file}"))["mcpServers"]["notes"]["args"].take();
        assert_eq!(args, json!([format!("{root}/server.js")]), "{file}");
    }
}

#[test]
fn what_the_hosts_on_request_cannot_express_is_refused() {
    let refusing = |server| {
        let errors = plugin(server).errors(&format!("{ON_REQUEST} --scope project --out dist"));
        errors.iter().map(|line| line.rsplit(' ').next().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(refusing(json!({"command": "a", "env": {"A": "${B}"}})), "mistral-vibe");
    assert_eq!(refusing(json!({"command": "a", "args": ["${B}"]})), "mistral-vibe,kiro");
    assert_eq!(refusing(json!({"command": "a", "env": {"A": "${B:-}"}})), "qwen-code,mistral-vibe,kiro");
    assert_eq!(refusing(json!({"type": "http", "url": "https://notes.example"})), "goose");
    assert_eq!(refusing(json!({"type": "sse", "url": "https://notes.example"})), "codex,mistral-vibe,goose,kiro");
}

#[test]
fn a_token_is_named_in_the_hosts_own_key() {
    let headers = json!({"Authorization": "Bearer ${TOKEN}", "X-Team": "a"});
    let dir = plugin(json!({"type": "http", "url": "https://notes.example", "headers": headers})).build(IN_PROJECT);
    let read = |file: &str| toml::from_str::<Value>(&dir.read(file)).unwrap()["mcp_servers"].take();
    let url = "https://notes.example";
    assert_eq!(
        read("dist/.codex/config.toml"),
        json!({"notes": {"url": url, "bearer_token_env_var": "TOKEN", "http_headers": {"X-Team": "a"}}})
    );
    assert_eq!(
        read("dist/.vibe/config.toml"),
        json!([{"name": "notes", "transport": "streamable-http", "url": url, "api_key_env": "TOKEN", "headers": {"X-Team": "a"}}])
    );
}

#[cfg(unix)]
#[test]
fn a_shell_fills_in_variables_and_nothing_else() {
    let text = "it's \"$A\" `id` \\";
    let args = ["-c", r#"printf '%s|' "$@" "$A" "$B""#, "sh", "", text, "${A}", &format!("${{UNSET:-{text}}}")];
    let server = json!({"command": "sh", "args": args, "env": {"A": "${B}", "B": "${A}"}});
    let entry = plugin(server).build("--host codex").json("dist/codex/.mcp.json")["mcpServers"]["notes"].take();
    assert_eq!(entry["env_vars"], json!(["A", "UNSET", "B"]));
    let mut server = std::process::Command::new(entry["command"].as_str().unwrap());
    server.args(entry["args"].as_array().unwrap().iter().map(|arg| arg.as_str().unwrap()));
    let printed = server.env("A", "a  *").env("B", "b $A").env_remove("UNSET").output().unwrap().stdout;
    assert_eq!(String::from_utf8(printed).unwrap(), format!("|{text}|a  *|{text}|b $A|a  *|"));
}

#[test]
fn a_users_toml_file_is_as_it_was_once_the_entries_go() {
    let own = [
        (
            "dist/.codex/config.toml",
            "# Mine\nmodel = 'a'  # why\n\n[mcp_servers.own]\ncommand = \"b\"\n\n[z]\nat = 1979-05-27\n# End\n",
        ),
        ("dist/.codex/config.toml", "mcp_servers = { own = { command = \"b\" } }\n"),
        ("dist/.codex/config.toml", "mcp_servers.own.command = \"b\"\n"),
        ("dist/.codex/config.toml", "\u{feff}a = 1\r\n\r\n[b]\r\n"),
        ("dist/.vibe/config.toml", "[[mcp_servers]]\nname = \"own\" # Mine\n\n[[models]]\nname = \"a\"\n"),
        ("dist/.vibe/config.toml", "mcp_servers = []\n"),
    ];
    for (file, text) in own {
        let dir = plugin(json!({"command": "first"}))
            .with(&[(file, text), ("skills/s/SKILL.md", "---\ndescription: A.\n---\nA.")]);
        let dir = dir.build(IN_PROJECT).with(&[(".mcp.json", r#"{"notes": {"command": "second"}}"#)]).build(IN_PROJECT);
        let listed = toml::from_str::<Value>(dir.read(file).trim_start_matches('\u{feff}')).unwrap().to_string();
        assert!(listed.contains("second") && !listed.contains("first"), "{listed}");
        dir.run(&format!("check --drift {IN_PROJECT}")).exits(0);
        let dir = dir.with(&[(".mcp.json", "{}")]).build(IN_PROJECT);
        assert_eq!(dir.read(file), text);
        assert_eq!(dir.files("dist").iter().filter(|path| path.ends_with("config.toml")).count(), 1);
    }
}

#[test]
fn a_users_own_server_of_the_same_name_is_not_replaced() {
    for (file, text) in [
        ("dist/.codex/config.toml", "[mcp_servers.notes]\ncommand = \"own\"\n"),
        ("dist/.vibe/config.toml", "[[mcp_servers]]\nname = \"notes\"\ncommand = \"own\"\n"),
        ("dist/.vibe/config.toml", "not TOML"),
    ] {
        let dir = plugin(json!({"command": "a"})).with(&[(file, text)]);
        assert!(dir.run(&format!("build {IN_PROJECT}")).exits(1).stderr.contains("output-conflict"));
        assert_eq!(dir.read(file), text);
    }
}

#[test]
fn a_list_that_the_output_would_hide_is_reported() {
    let dir = plugin(json!({"command": "a"}));
    assert_eq!(dir.findings("--scope project --out dist"), [""; 0]);
    let dir = dir.with(&[("dist/.github/mcp.json", "{}")]);
    assert_eq!(dir.findings("--scope project --out dist"), ["warning hidden-servers .mcp.json:2:3 copilot-cli"]);
}

#[test]
fn a_program_that_vibe_would_drop_is_started_through_env() {
    let dir = plugin(json!({"command": "/usr/bin/notes", "args": ["a"]})).build("--host mistral-vibe");
    let server = &dir.json("dist/mistral-vibe/mcp.json")["mcpServers"]["notes"];
    assert_eq!((&server["command"], &server["args"]), (&json!("env"), &json!(["/usr/bin/notes", "a"])));
}

#[test]
fn a_users_comments_outlast_a_change_of_the_entry_and_stay_out_of_it() {
    for file in ["dist/.codex/config.toml", "dist/.vibe/config.toml"] {
        let own = "model = \"a\"\n# sandbox_mode = \"read-only\"\n";
        let dir = plugin(json!({"command": "first"})).with(&[(file, own)]).build(IN_PROJECT);
        assert!(dir.read(file).starts_with(own), "{}", dir.read(file));
        let annotate = |line: &str| match line.starts_with("command") {
            true => format!("# Why\n{line} # Keep\n"),
            false => format!("{line}\n"),
        };
        dir.write(file, dir.read(file).lines().map(annotate).collect::<String>());
        let text = dir.with(&[(".mcp.json", r#"{"notes": {"command": "second"}}"#)]).build(IN_PROJECT).read(file);
        assert!(text.starts_with(own) && ["second", "# Why", "# Keep"].iter().all(|it| text.contains(it)), "{text}");
    }
    let dir = plugin(json!({"command": "a"})).with(&[("dist/.codex/config.toml", "a = 1\nb = = 2\n")]);
    assert!(dir.diagnostics(IN_PROJECT).iter().any(|it| it["message"].as_str().unwrap().ends_with("on line 2")));
}

#[test]
fn a_build_for_one_reader_of_a_shared_list_writes_it() {
    let dir = Dir::plugin(&[(".mcp.json", r#"{"notes": {"command": "serve"}}"#)]);
    let dir = dir.build("--scope project --out dist --host copilot-cli");
    assert_eq!(dir.json("dist/.mcp.json")["mcpServers"]["notes"]["command"], "serve");
    dir.build("--scope project --out dist").run("check --drift --scope project --out dist").exits(0);
}
