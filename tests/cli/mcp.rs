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
