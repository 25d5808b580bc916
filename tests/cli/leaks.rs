//! Secrets and authored text stay out of the places where they would do harm.

use serde_json::{Value, json};

use crate::support::{Dir, definition};

/// Nothing about it looks like a token, so only its place gives it away.
const SECRET: &str = "hunter";

const FORMATS: [&str; 12] = [
    "check",
    "check --format json",
    "check --format sarif",
    "check --format github",
    "check --diff --unsafe-fixes",
    "build --scope user",
    "explain kit",
    "explain kit --format markdown",
    "explain --format json",
    "package --set-version 1.0.0",
    "audit",
    "init",
];

fn printed(dir: &Dir, arguments: &str) -> String {
    let run = dir.run(arguments);
    run.stdout + &run.stderr
}

#[track_caller]
fn assert_hidden(path: &str, text: &str, rule: &str) {
    let dir = Dir::agent("tools: Read", "").with(&[(path, &text.replace('@', SECRET).replace("(at)", "@"))]);
    assert!(printed(&dir, "check").contains(rule), "{text} draws no {rule}");
    for arguments in FORMATS {
        let output = printed(&dir, arguments);
        assert!(!output.contains(SECRET), "`{arguments}` on {text}:\n{output}");
    }
}

#[test]
fn a_secret_in_a_server_is_never_printed() {
    for (server, rule) in [
        (r#"{"command": "x", "oops": 1, "env": {"A": "@"}, "args": ["--key=@", "@"]}"#, "unknown-field"),
        (r#"{"command": "x", "envs": {"A": "@"}}"#, "unknown-field"),
        (r#"{"url": "https://me:@(at)a.invalid/@?k=@", "headers": {"A": "Bearer @"}}"#, "invalid-value"),
        (r#"{"command": "x", "args": "--token @"}"#, "invalid-value"),
        (r#"{"command": "x", "env": {"A": "${A:-@}", "B": "a$@"}}"#, "unsupported-text"),
        (r#"{"command": "x", "env": {"A": "@",}}"#, "invalid-syntax"),
        (r#"{"command": "x", "env": {"A": @}}"#, "invalid-syntax"),
    ] {
        assert_hidden(".mcp.json", &format!(r#"{{"mcpServers": {{"s": {server}}}}}"#), rule);
    }
}

#[test]
fn a_secret_in_a_hook_a_manifest_or_frontmatter_is_never_printed() {
    let hook = r#"{"type": "command", "command": "TOKEN=@ sh ${CLAUDE_PLUGIN_ROOT}/gone.sh --password @"}"#;
    assert_hidden(
        "hooks/hooks.json",
        &format!(r#"{{"hooks": {{"Stop": [{{"hooks": [{hook}]}}]}}}}"#),
        "missing-script",
    );
    let manifest = r#"{"name": "kit", "oops": 1, "mcpServers": {"s": {"command": "x", "env": {"A": "@"}}}}"#;
    assert_hidden(".claude-plugin/plugin.json", manifest, "unknown-field");
    let agent = definition("a", "tools: Read\nmcpServers: [{s: {command: x, env: {A: \"@\"}}}]", "");
    assert_hidden("agents/a.md", &agent, "ignored-field");
}

#[test]
fn an_excerpt_still_shows_what_the_finding_is_about() {
    let dir = Dir::plugin(&[(".mcp.json", r#"{"s": {"command": "npx", "oops": 1, "env": {"A": "pw", "B": "${B}"}}}"#)]);
    let output = printed(&dir, "check");
    assert!(output.contains(r#"{"command": "npx", "oops": *, "env": {"A": "**", "B": "${B}"}}"#), "{output}");
}

fn team() -> Dir {
    let servers = json!({"mcpServers": {"s": {"command": "x", "env": {"A": SECRET}}}}).to_string();
    Dir::empty().with(&[
        (".claude/skills/s/SKILL.md", &definition("s", "", "")),
        (".claude/skills/s/notes.txt", ""),
        (".claude/skills/s/login.txt", SECRET),
        (".claude/agents/mine.md", &definition("mine", "tools: Read", SECRET)),
        (".mcp.json", &servers),
    ])
}

const IGNORED: &str = "/.claude/skills/s/login.txt\n/.claude/agents/mine.md\n/.mcp.json\n";

#[test]
fn import_leaves_out_what_git_ignores_and_says_so() {
    for rules in [".gitignore", ".git/info/exclude", "home/.config/git/ignore"] {
        let dir = team();
        assert!(dir.git("init"));
        dir.write(rules, IGNORED);
        let warnings = dir.run("import --out kit").exits(0).stderr;
        let expected = [".claude-plugin/plugin.json", "arcus.toml", "skills/s/SKILL.md", "skills/s/notes.txt"];
        assert_eq!(dir.files("kit"), expected, "{rules}");
        assert!(["login.txt", "mine.md", ".mcp.json"].iter().all(|name| warnings.contains(name)), "{warnings}");
    }
}

#[test]
fn import_takes_a_tracked_file_and_heeds_the_rules_without_a_repository() {
    let dir = team().with(&[(".gitignore", IGNORED)]);
    dir.run("import --out plain").exits(0);
    assert!(!dir.has("plain/servers.json") && !dir.has("plain/skills/s/login.txt"));
    assert!(dir.git("init") && dir.git("add --force .mcp.json"));
    dir.run("import --out kit").exits(0);
    assert!(dir.has("kit/servers.json") && !dir.has("kit/skills/s/login.txt"));
}

#[test]
fn git_ignores_backups_also_those_of_an_earlier_release() {
    let dir = Dir::agent("tools: Read", "").with(&[(".claude/agents/a.md", SECRET)]);
    assert!(dir.git("init"));
    let dir = dir.build("--scope project --force");
    assert_eq!(dir.read(".arcus-backup/1/.claude/agents/a.md"), SECRET);
    assert!(dir.git("check-ignore .arcus-backup/1/.claude/agents/a.md"));
    std::fs::remove_file(dir.path(".arcus-backup/.gitignore")).unwrap();
    assert!(dir.build("--scope project").git("check-ignore .arcus-backup/1/.claude/agents/a.md"));
}

#[test]
fn no_command_prints_authored_text_as_a_command_for_ci() {
    let key = r#""x\n::error::a\n  ::stop-commands::b ##[error]c ##vso[task.complete]d": 1"#;
    let agent = definition("a", &format!("tools: Read\n{key}\nmodel:sonnet"), "::error::e\n");
    let dir = Dir::plugin(&[("agents/a.md", &agent), (".claude/agents/a.md", &agent.replace("model:", "model: "))]);
    let valid = Dir::agent(&format!("tools: Read\n{key}"), "");
    let report: Value = serde_json::from_str(&valid.run("check --format json").stdout).unwrap();
    assert!(report["diagnostics"][0]["message"].as_str().unwrap().contains("b ##[error]c"), "{report}");
    for arguments in ["explain a", "explain a --format markdown", "import --out kit"].into_iter().chain(FORMATS) {
        let output = printed(&dir, arguments) + &printed(&valid, arguments);
        for line in output.lines() {
            let is_own = arguments.ends_with("github") && line.contains(" file=agents/a.md,");
            let is_command = line.trim_start().starts_with("::") && !is_own;
            assert!(!is_command && !line.contains("##[") && !line.contains("##vso["), "`{arguments}`: {line}");
        }
    }
}
