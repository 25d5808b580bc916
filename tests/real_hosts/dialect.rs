//! Holds arcus's verdict on a source against that of `claude plugin validate`.

use std::path::Path;

use assert_cmd::Command;
use serde_json::{Value, json};

use crate::support::{arcus, folder, pinned, program, write_files};

const MANIFEST: &str = ".claude-plugin/plugin.json";
const COMMAND: &str = "---\ndescription: Goes.\n---\nGo.\n";

fn claude_accepts(source: &Path) -> bool {
    let home = folder(&[]);
    let mut command = Command::new(program("claude-code"));
    command.env_clear().env("HOME", home.path()).env("PATH", pinned()).current_dir(home.path());
    command.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1").env("HTTPS_PROXY", "http://127.0.0.1:9");
    command.args(["plugin", "validate"]).arg(source).output().unwrap().status.success()
}

/// A fault that a build mends is a warning, so warnings count too.
fn arcus_accepts(source: &Path) -> bool {
    arcus(source).args(["check", "--strict", "--host", "claude-code"]).output().unwrap().status.success()
}

/// Both verdicts are the expected one, so neither tool can pass by accepting everything.
fn assert_verdicts(is_valid: bool, file: &str, documents: &[Value]) {
    let mut wrong = Vec::new();
    for document in documents {
        let source = folder(&[("commands/go.md", COMMAND), ("kit/commands/go.md", COMMAND)]);
        write_files(source.path(), &[(file, &document.to_string()), ("own/go.md", COMMAND)]);
        let (claude, arcus) = (claude_accepts(source.path()), arcus_accepts(source.path()));
        if claude != is_valid || arcus != is_valid {
            wrong.push(format!("{document}: Claude Code accepts it: {claude}; arcus: {arcus}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn manifests<const N: usize>(keys: [Value; N]) -> [Value; N] {
    keys.map(|mut keys| {
        keys["name"] = json!("kit");
        keys
    })
}

fn marketplace(name: &str, mut entry: Value) -> Value {
    (entry["name"], entry["source"]) = (json!("kit"), json!("./kit"));
    json!({"name": name, "owner": {"name": "Team"}, "plugins": [entry]})
}

#[test]
#[ignore = "needs the pinned hosts"]
fn what_claude_code_accepts_passes() {
    let valid = manifests([
        json!({"commands": {"start": {"source": "./own/go.md"}, "hi": {"content": "Say hi.", "description": "Greets."}}}),
        json!({"id": "kit-1", "_docs": "For people."}),
        json!({"userConfig": {"token": {"type": "string", "title": "Token", "description": "Yours.", "sensitive": true}}}),
        json!({"dependencies": ["base", {"name": "more", "version": "^1"}]}),
        json!({"lspServers": {"go": {"command": "gopls", "extensionToLanguage": {".go": "go"}}}}),
        json!({"mcpServers": {"db": {"command": "db", "tools": ["*"]}}}),
    ]);
    assert_verdicts(true, MANIFEST, &valid);
    let valid = [
        marketplace("shop", json!({"defaultEnabled": false})),
        marketplace("shop", json!({"relevance": {"topic": "Go", "signals": {"cli": ["go"]}}})),
    ];
    assert_verdicts(true, ".claude-plugin/marketplace.json", &valid);
}

#[test]
#[ignore = "needs the pinned hosts"]
fn what_claude_code_rejects_fails() {
    let invalid = manifests([
        json!({"commands": {"start": {"source": "./own/go.md", "content": "Both."}}}),
        json!({"userConfig": {"token": {"type": "secret", "title": "Token", "description": "Yours."}}}),
        json!({"userConfig": {"token": "Yours."}}),
        json!({"dependencies": [{"version": "1"}]}),
        json!({"lspServers": {"go": {"command": "gopls"}}}),
        json!({"author": "Team"}),
        json!({"agents": "../agents/a.md"}),
    ]);
    assert_verdicts(false, MANIFEST, &invalid);
    let invalid = [marketplace("inline", json!({})), marketplace("official-claude-tools", json!({}))];
    assert_verdicts(false, ".claude-plugin/marketplace.json", &invalid);
}
