//! Paths that hold where a plugin is written, and not where it is installed.

use serde_json::{Value, json};

use crate::support::{Dir, definition};

/// Each finding as its severity and its rule.
fn kinds(dir: &Dir, arguments: &str) -> Vec<String> {
    let findings = dir.findings(&format!("--host claude-code {arguments}"));
    findings.iter().map(|line| line.split(' ').take(2).collect::<Vec<_>>().join(" ")).collect()
}

fn with_hook(command: &str) -> Dir {
    let hooks = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}});
    Dir::plugin(&[("hooks/hooks.json", &hooks.to_string()), ("hooks/guard.js", "")])
}

fn with_server(server: Value) -> Dir {
    Dir::plugin(&[(".mcp.json", &json!({"mcpServers": {"db": server}}).to_string())])
}

fn with_skill(body: &str) -> Dir {
    Dir::skill("", body).with(&[
        ("skills/s/scripts/sort.py", ""),
        ("skills/other/SKILL.md", &definition("other", "", "Hi.\n")),
        ("skills/other/references/models.md", ""),
    ])
}

#[test]
fn a_hook_names_nothing_of_its_authors_machine() {
    for dead in [
        r#"/home/dev/.nvm/versions/node/v22.1.0/bin/node "${CLAUDE_PLUGIN_ROOT}/hooks/guard.js""#,
        "node /Users/dev/kit/hooks/guard.js",
        "cd /tmp && python3 /home/dev/lint.py",
        "A=1 C:/Users/dev/lint.exe",
        "node ~/.claude/plugins/kit/hooks/guard.js",
    ] {
        assert_eq!(kinds(&with_hook(dead), ""), ["error dead-path"], "{dead}");
        assert_eq!(kinds(&with_hook(dead), "--scope user"), [""; 0], "{dead}");
    }
    for doubtful in ["/opt/homebrew/bin/jq .", "tee /home/dev/log.txt", "[ -x /home/dev/a.sh ] && /home/dev/a.sh"] {
        assert_eq!(kinds(&with_hook(doubtful), ""), ["warning dead-path"], "{doubtful}");
    }
    for live in
        ["/bin/sh -c true", "/usr/bin/env true", "cat /dev/stdin > /tmp/a", "sh ~/.claude/own.sh", "echo a/home/b"]
    {
        assert_eq!(kinds(&with_hook(live), ""), [""; 0], "{live}");
    }
}

#[test]
fn a_server_is_started_by_no_shell() {
    let script = with_server(json!({"command": "node", "args": ["~/tools/db/server.js"]}));
    assert_eq!(kinds(&script, ""), ["error dead-path"]);
    script.run("check --host claude-code --fix --unsafe-fixes").exits(0);
    assert_eq!(script.json(".mcp.json")["mcpServers"]["db"]["args"][0], "${HOME}/tools/db/server.js");
    for (server, expected) in [
        (json!({"command": "~/bin/db"}), &["error dead-path"][..]),
        (json!({"command": "db", "args": ["--root=~/data"]}), &["warning dead-path"]),
        (json!({"command": "db", "env": {"ROOT": "/Users/dev/data"}}), &["warning dead-path"]),
        (json!({"command": "python3 db.py"}), &["error missing-script"]),
        (json!({"command": "/usr/bin/npx -y db"}), &["error missing-script"]),
        (json!({"command": "${HOME}/My Tools/db"}), &[]),
        (json!({"command": "sh", "args": ["-c", "~/bin/db"]}), &[]),
        (json!({"command": "docker", "args": ["run", "-w", "/home/app", "db"]}), &[]),
    ] {
        assert_eq!(kinds(&with_server(server.clone()), ""), expected, "{server}");
    }
}

#[test]
fn a_skill_does_not_know_its_install_folder() {
    for start in [
        "~/.claude",
        "$HOME/.claude",
        "${HOME}/.claude/plugins/kit",
        ".claude",
        "/Users/dev/kit",
        "\"$HOME\"/.claude",
        "\"$CLAUDE_PROJECT_DIR\"/.claude",
        "$(git rev-parse --show-toplevel)/.claude",
    ] {
        let dir = with_skill(&format!("Run `python3 {start}/skills/s/scripts/sort.py` first.\n"));
        assert_eq!(dir.findings(""), ["error dead-path skills/s/SKILL.md:5:14"], "{start}");
        dir.run("check --fix --unsafe-fixes").exits(0);
        assert_eq!(dir.body("skills/s/SKILL.md"), "Run `python3 ${CLAUDE_SKILL_DIR}/scripts/sort.py` first.\n");
    }
    assert_eq!(kinds(&with_skill("Run `~/.claude/skills/s/scripts/sort.py`."), "--scope user"), [""; 0]);
    assert_eq!(kinds(&with_skill("Run `.claude/skills/s/scripts/sort.py`."), "--scope project"), [""; 0]);
    assert_eq!(kinds(&with_skill("Read ~/.claude/skills/other/references/models.md."), ""), ["warning dead-path"]);
    for live in [
        "Copy this skill to `~/.claude/skills/s/SKILL.md`.",
        "Edit `~/.claude/settings.json`.",
        "See https://example.invalid/o/r/blob/main/.claude/skills/s/scripts/sort.py for the source.",
        "Run `python3 <project>/.claude/skills/s/scripts/sort.py`.",
        "Run `python3 ${MINE:-~/.claude/skills/s/scripts/sort.py}`.",
        "Run `${CLAUDE_PLUGIN_ROOT}/skills/s/scripts/sort.py`, or else `~/.claude/skills/s/scripts/sort.py`.",
        "```sh\ncp -r ./s ~/.claude/skills/s\nrm -rf ~/.claude/skills/s\n```",
    ] {
        assert_eq!(kinds(&with_skill(live), ""), [""; 0], "{live}");
    }
}

#[test]
fn a_skill_points_only_to_files_that_it_has() {
    for dead in [
        "Read [the format](references/format.md) first.",
        "See [forms](forms.md).",
        "See [the other](../gone/SKILL.md).",
        "See `references/format.md`.",
        "Run scripts/merge.py.",
        "Read ${CLAUDE_PLUGIN_ROOT}/docs/format.md.",
        "```sh\npython3 ${CLAUDE_SKILL_DIR}/scripts/merge.py\n```",
    ] {
        assert_eq!(kinds(&with_skill(dead), ""), ["warning dead-path"], "{dead}");
    }
    for live in [
        "Run scripts/sort.py.",
        "Read [the entry point](src/main.py) and [the README](README.md).",
        "Write the result to `references/result.md`.",
        "Read `references/notes.md` if it exists.",
        "The other skill has `references/models.md`.",
        "Link it as `[text](references/name.md)`.",
        "```markdown\nSee [the format](references/format.md).\n```",
        "Read references/<topic>.md, or https://example.invalid/references/a.md.",
    ] {
        assert_eq!(kinds(&with_skill(live), ""), [""; 0], "{live}");
    }
}

#[test]
fn a_variable_that_a_server_names_is_passed_on_where_a_host_withholds_it() {
    let server = json!({"command": "docker", "args": ["run", "-e", "DB_TOKEN", "--env=DB_HOST", "-e", "A=1", "db"]});
    let dir = with_server(server).build("--host claude-code --host codex --host gemini-cli");
    let entry = |file: &str| dir.json(&format!("dist/{file}"))["mcpServers"]["db"].clone();
    assert_eq!(entry("claude-code/.mcp.json")["env"], Value::Null);
    assert_eq!(entry("codex/.mcp.json")["env_vars"], json!(["DB_TOKEN", "DB_HOST"]));
    assert_eq!(entry("gemini-cli/gemini-extension.json")["env"], json!({"DB_TOKEN": "${DB_TOKEN}"}));
    assert!(dir.errors("--host mistral-vibe")[0].starts_with("unsupported-text"));

    let dir = with_server(json!({"command": "sh", "args": ["-c", "N=1; exec db $N $DB_TOKEN $HOME"]}));
    assert_eq!(
        dir.build("--host codex").json("dist/codex/.mcp.json")["mcpServers"]["db"]["env_vars"],
        json!(["DB_TOKEN"])
    );
}
