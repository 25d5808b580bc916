//! A team's own `.claude/` folder: its rules, settings and instructions, the first run, and the gate.

use serde_json::{Value, json};

use crate::support::{Dir, definition};

const SETTINGS: &str = ".claude/settings.json";
const LONG: &str = "A paragraph that is long enough to be told from every other paragraph here.";

fn team(settings: &Value, files: &[(&str, &str)]) -> Dir {
    let agent = definition("a", "tools: Read", "Look at what you are given.");
    Dir::empty().with(&[(".claude/agents/a.md", &agent), (SETTINGS, &settings.to_string())]).with(files)
}

fn hook(event: &str, command: &str) -> Value {
    json!({event: [{"hooks": [{"type": "command", "command": command}]}]})
}

/// The fate of each of the project's keys and files on a host.
fn fates(dir: &Dir, host: &str) -> String {
    dir.run(&format!("explain claude-project --host {host}")).stdout.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(unix)]
#[test]
fn the_rules_deny_or_ask_and_leave_the_rest_alone() {
    let rules = json!({"deny": ["Bash(git\u{a0}push:*)", "Read(./.env)"], "ask": ["Bash(npm publish:*)"], "allow": ["Bash(make:*)"]});
    let dir = team(&json!({"permissions": rules}), &[]).build("--host copilot-cli");
    let hooks = dir.json(".github/hooks/arcus-claude-project.json");
    let decision = |tool: &str, input: Value| {
        let payload =
            json!({"hook_event_name": "PreToolUse", "cwd": dir.path(""), "tool_name": tool, "tool_input": input});
        let mut replies = String::new();
        for entry in hooks["hooks"]["PreToolUse"].as_array().unwrap() {
            let mut shell = assert_cmd::Command::new("sh");
            shell
                .args(["-c", entry["command"].as_str().unwrap()])
                .current_dir(dir.path(""))
                .env("COPILOT_PROJECT_DIR", dir.path(""));
            replies += &String::from_utf8(shell.write_stdin(payload.to_string()).output().unwrap().stdout).unwrap();
        }
        ["deny", "ask", "allow"].into_iter().find(|word| replies.contains(&format!("\"{word}\"")))
    };
    for (command, wanted) in [
        ("ls && git push -f", Some("deny")),
        ("cat .env", Some("deny")),
        ("npm publish", Some("ask")),
        ("make all", None),
        ("echo 'open", None),
        ("git push 'open", Some("deny")),
        ("$CC -o a a.c", None),
    ] {
        assert_eq!(decision("Bash", json!({"command": command})), wanted, "{command}");
    }
    assert_eq!(decision("Read", json!({"path": dir.path(".env")})), Some("deny"));
    assert_eq!(decision("Read", json!({"path": dir.path("a.txt")})), None);
    assert!(dir.files("").iter().all(|file| file == SETTINGS || !dir.read(file).contains("make:*")));
}

#[test]
fn every_setting_has_a_fate() {
    let findings = |settings: Value| {
        let all = team(&settings, &[(".claude/settings.local.json", "{broken")]).diagnostics("--host opencode");
        all.iter()
            .map(|it| format!("{} {}", it["severity"].as_str().unwrap(), it["rule"].as_str().unwrap()))
            .collect::<Vec<_>>()
    };
    let own = json!({"theme": "dark", "env": {"CLAUDE_CODE_X": "1"}, "permissions": {"allow": ["Read"]}});
    assert_eq!(findings(own.clone()), [""; 0]);
    assert!(fates(&team(&own, &[]), "opencode").contains("`permissions.allow` is dropped: trust in one host"));
    for behaving in
        [json!({"env": {"NODE_ENV": "test"}}), json!({"agent": "a"}), json!({"skillOverrides": {"s": "off"}})]
    {
        assert_eq!(findings(behaving), ["error ignored-field"]);
    }
    for restricting in [json!({"sandbox": {"enabled": true}}), json!({"permissions": {"denied": ["Read"]}})] {
        assert_eq!(findings(restricting), ["error unenforced-restriction"]);
    }
    assert_eq!(findings(json!({"newKey": 1})), ["warning ignored-field"]);

    let servers = r#"{"mcpServers": {"on": {"command": "a"}, "off": {"command": "b"}}}"#;
    let dir = team(&json!({"disabledMcpjsonServers": ["off"]}), &[(".mcp.json", servers)]).build("");
    assert_eq!(dir.json(".github/copilot/settings.json")["disabledMcpServers"], json!(["off"]));
    assert_eq!(dir.json(".opencode/opencode.json")["mcp"].as_object().unwrap().keys().collect::<Vec<_>>(), ["on"]);
}

#[test]
fn nothing_is_written_for_instructions_that_a_host_reads_rightly() {
    let written = |files: &[(&str, &str)]| {
        let dir = team(&json!({}), files).build("--host copilot-cli --host vscode");
        (dir.has(".github/instructions"), dir.has(".arcus/instructions"))
    };
    assert_eq!(written(&[("CLAUDE.md", LONG)]), (false, false));
    assert_eq!(written(&[("CLAUDE.md", LONG), ("AGENTS.md", LONG)]), (false, false));
    assert_eq!(written(&[("CLAUDE.md", "@AGENTS.md\n"), ("AGENTS.md", LONG)]), (false, false));
    assert_eq!(written(&[(".claude/CLAUDE.md", LONG)]), (true, false));
    assert_eq!(written(&[("CLAUDE.md", "@a.md\n"), ("a.md", LONG)]), (false, true));
}

#[test]
fn a_copy_is_lowered_and_states_its_paths() {
    let rule = "---\npaths: src/**, *.{c,h}\n---\nFor all.\n<!-- only: claude-code -->\nFor one.\n<!-- /only -->\n";
    let personal = [("CLAUDE.md", "@mine.md\n"), ("mine.md", "Private."), (".gitignore", "mine.md\n")];
    let dir = team(&json!({}), &[(".claude/rules/c.md", rule)]).with(&personal).build("--host opencode");
    let copy = "Instructions from `.claude/rules/c.md`, only for files that match `src/**` or `*.{c,h}`:\n\nFor all.\n";
    assert_eq!(dir.read(".arcus/instructions/opencode.md"), copy);
    assert!(fates(&dir, "opencode").contains("always and with its paths stated"));
    assert_eq!(dir.errors("--host copilot-cli"), ["leaked-item .claude/rules/c.md:5:1 copilot-cli"]);
}

#[cfg(unix)]
#[test]
fn what_a_clone_lacks_is_never_copied() {
    let personal =
        [".claude/rules/mine.md", "CLAUDE.local.md", "notes/me.md", "me.md"].map(|path| (path, "Private words."));
    let shared = [
        (".gitignore", ".claude/rules/mine.md\nnotes/\n"),
        ("home/.config/git/ignore", "/me.md\n"),
        (".claude/CLAUDE.md", "Shared words. @../me.md"),
        ("a/.keep", ""),
    ];
    let dir = team(&json!({}), &personal).with(&shared);
    assert!(dir.git("init"));
    for (link, target) in [("a/CLAUDE.md", "../CLAUDE.local.md"), ("CLAUDE.md", "notes/me.md")] {
        std::os::unix::fs::symlink(target, dir.path(link)).unwrap();
    }
    let folders = [("HOME", "home"), ("XDG_CONFIG_HOME", "home/.config")];
    dir.run_with(&folders, "build --host codex --allow unenforced-restriction").exits(0);
    let config = dir.read(".codex/config.toml");
    assert!(config.contains("Shared words") && !config.contains("Private"), "{config}");
}

#[test]
fn a_copy_keeps_code_whole_and_finds_every_file_that_claude_code_loads() {
    let main = format!("Never run this:\n\n```\n{LONG}\n\nrm a\n```\n\nSee @a.md, and **@b.md**. @logo.png\n");
    let dir = team(&json!({}), &[("CLAUDE.md", &main), ("AGENTS.md", &format!("```\n{LONG}\n\nls\n```\n"))]).with(&[
        ("a.md", "One."),
        ("b.md", "Two."),
        (".github/CLAUDE.md", "Three."),
        ("pkg/.claude/CLAUDE.md", "Four."),
        ("pkg/.claude/rules/r.md", "---\npaths: src/*.ts\n---\nFive."),
        (".claude/rules/all.md", "---\npaths:\n---\nSix."),
    ]);
    for path in ["logo.png", "vendor/AGENTS.md"] {
        dir.write(path, b"\xff\0");
    }
    let copy = dir.build("--host codex --allow unenforced-restriction").read(".codex/config.toml");
    let with_paths = ["`.github/**`:\n\nThree.", "`pkg/**`:\n\nFour.", "`pkg/src/*.ts`:\n\nFive."];
    for part in [&format!("```\n{LONG}\n\nrm a\n```"), "One.", "Two.", "all.md`:\n\nSix."].iter().chain(&with_paths) {
        assert_eq!(copy.matches(part).count(), 1, "{part}: {copy}");
    }
}

#[test]
fn a_file_in_a_teams_own_list_is_not_loaded_again() {
    let list = r#"{"context": {"fileName": ["AGENTS.md"]}}"#;
    let dir = team(&json!({}), &[("CLAUDE.md", "@AGENTS.md\n"), ("AGENTS.md", LONG), (".gemini/settings.json", list)]);
    let dir = dir.build("--host gemini-cli");
    assert!(!dir.read(".gemini/settings.json").contains("CLAUDE.md") && !dir.has(".arcus/instructions"));
    dir.run("check --drift --host gemini-cli").exits(0);
}

#[test]
fn instructions_are_left_out_in_user_scope() {
    let dir = team(&json!({}), &[(".claude/CLAUDE.md", LONG)]);
    let said = dir.run("build --scope user --out . --host copilot-cli").exits(0).stdout;
    assert!(said.contains("left out") && said.contains(".claude/CLAUDE.md") && !dir.has(".github"), "{said}");
}

#[test]
fn a_dead_import_a_repeat_and_a_cut_are_findings() {
    let dir =
        team(&json!({}), &[("CLAUDE.md", &format!("{LONG}\n\nSee @gone.md and `@code.md`.\n")), ("AGENTS.md", LONG)]);
    let wanted = [
        "warning dangling-reference CLAUDE.md:3:5 copilot-cli",
        "warning repeated-instructions AGENTS.md:1:1 copilot-cli",
    ];
    let mut findings = dir.findings("--host copilot-cli");
    findings.sort();
    assert_eq!(findings, wanted);
    let audit: Value = serde_json::from_str(&dir.run("audit --host copilot-cli --format json").stdout).unwrap();
    assert!(audit["diagnostics"].to_string().contains("repeated-instructions"));
    assert_eq!(
        audit["instructions"][1],
        json!({"host": "copilot-cli", "file": "AGENTS.md", "bytes": LONG.len(), "paths": []})
    );
    let imported = dir.run("import --out new --host claude-code,opencode").stderr;
    assert!(imported.contains("these instructions stay where they are"), "{imported}");

    dir.write("AGENTS.md", "word\n".repeat(7000));
    assert_eq!(dir.errors("--host codex --allow unenforced-restriction"), ["over-limit AGENTS.md:6554:4 codex"]);
}

#[test]
fn a_skills_folder_beside_a_teams_is_not_taken_for_the_source() {
    let dir = team(&json!({}), &[("skills/s/SKILL.md", &definition("s", "", "Go."))]);
    let said = dir.run("init").exits(0).stdout;
    assert!(said.contains("the source is `.claude`") && said.contains("source = \".\""), "{said}");
    assert!(dir.build("").has(".github/agents/a.agent.md"));
    let dir = team(&json!({}), &[("skills/s/SKILL.md", &definition("s", "", "Go.")), ("arcus.toml", "source = '.'")]);
    assert!(dir.build("").has("dist/opencode/skills/s/SKILL.md"));
}

#[test]
fn the_first_run_keeps_each_hook_and_changes_nothing_for_claude_code() {
    let settings = json!({"hooks": hook("PreToolUse", "echo \"a b\"")});
    let dir = team(&settings, &[]);
    let said = dir.run("init").exits(0).stdout;
    assert!(said.contains("--fix") && !said.contains("--narrow"), "{said}");
    dir.run("check --fix").exits(0);
    let mut fixed = dir.json(SETTINGS);
    let entry = fixed["hooks"]["PreToolUse"][0]["hooks"][0].as_object_mut().unwrap();
    assert!(entry.shift_remove("bash").unwrap().as_str().unwrap().ends_with("exit 0; echo \"a b\""));
    entry.shift_remove("powershell").unwrap();
    assert_eq!(fixed, settings);

    dir.write(".claude/agents/a.md", definition("a", "tools: Read\narcus: {claude-code: {maxTurns: 3}}", "Go."));
    assert_eq!(dir.errors(""), ["ignored-field .claude/agents/a.md:5:23 claude-code"]);
}

#[test]
fn narrowing_gives_up_an_entry_and_never_a_guard() {
    let mut hooks = hook("Notification", "echo note");
    hooks["PreToolUse"] = hook("PreToolUse", "echo guard")["PreToolUse"].take();
    let skill = definition("s", "model: opus", "Go.");
    let dir = team(&json!({"hooks": hooks}), &[(".claude/skills/s/SKILL.md", &skill)]);
    assert!(dir.run("init --narrow").exits(0).stdout.contains("`.claude/settings.json` gets a waiver on"));
    dir.run("check --fix").exits(0);
    let dir = dir.build("");
    assert!(dir.read(".opencode/plugins/arcus-claude-project-hooks.js").contains("echo guard"));
    assert!(dir.has(".github/skills/s/SKILL.md"));

    hooks["PreToolUse"] = json!([{"hooks": [{"type": "prompt", "prompt": "Is it safe?"}]}]);
    // The waiver that is there now does not cover a guard that comes later, and no second one is written.
    dir.write(SETTINGS, json!({"hooks": hooks, "sandbox": {"enabled": true}}).to_string());
    dir.run("init --narrow").exits(0);
    dir.run("check --fix").exits(1);
    let errors = dir.errors("");
    assert!(errors.len() == 2 && errors.iter().all(|it| it.starts_with("unenforced-restriction")), "{errors:?}");

    // An agent cannot be kept from a host that reads the folder itself, and a waiver would cover both fields.
    let fields = "tools: Bash(ls:*)\nmaxTurns: 3\npermissionMode: plan";
    let dir = team(&json!({}), &[(".claude/agents/b.md", &definition("b", fields, "Go."))]);
    let before = dir.errors("");
    dir.run("init --narrow").exits(0);
    assert_eq!(dir.errors(""), before);
}

#[cfg(unix)]
#[test]
fn a_link_into_a_hosts_folder_is_left_alone() {
    let skill = |body| definition("s", "", body);
    let dir = team(
        &json!({}),
        &[
            (".agents/skills/s/SKILL.md", &skill("Go.")),
            (".agents/skills/s/notes.txt", ""),
            (".claude/commands/c.md", "---\ndescription: Goes.\n---\nGo."),
            (".opencode/commands/.keep", ""),
        ],
    );
    std::os::unix::fs::symlink("../.agents/skills", dir.path(".claude/skills")).unwrap();
    std::os::unix::fs::symlink("../../.claude/commands/c.md", dir.path(".opencode/commands/c.md")).unwrap();
    let hosts = "--host opencode --host codex --allow unenforced-restriction";
    let dir = dir.build(hosts);
    dir.run(&format!("check --drift {hosts}")).exits(0);
    assert!(!dir.has(".codex/skills/s"));
    dir.run("clean").exits(0);
    assert_eq!(dir.read(".agents/skills/s/SKILL.md"), skill("Go."));
    assert!(dir.path(".opencode/commands/c.md").is_symlink());

    dir.write(".agents/skills/s/SKILL.md", skill("<!-- only: claude-code -->\nGo.\n<!-- /only -->\n"));
    assert_eq!(dir.errors(hosts), ["leaked-item .claude/skills/s/SKILL.md:5:1 codex"]);
}

#[test]
fn output_that_git_ignores_is_no_drift() {
    let dir = team(
        &json!({"permissions": {"deny": ["Read(.env)"]}}),
        &[(".gitignore", ".opencode/\n.github/\n.vscode/\n.arcus*\n")],
    );
    assert!(dir.git("init"));
    dir.run("check --drift").exits(0);
    let dir = dir.build("");
    dir.run("check --drift").exits(0);
    dir.write(".claude/agents/a.md", definition("a", "tools: Read, Grep", "Look at what you are given."));
    dir.run("check --drift").exits(1);
    dir.build("").run("check --drift").exits(0);
}

#[test]
fn drift_reports_what_was_added_by_hand() {
    let dir = team(&json!({}), &[("arcus.toml", "hosts = ['copilot-cli', 'opencode', 'gemini-cli']")]).build("");
    let dir = dir.with(&[
        (".github/agents/reader.agent.md", &definition("reader", "tools: [read]", "Go.")),
        (".github/agents/runner.agent.md", &definition("runner", "tools: [execute]", "Go.")),
        (".github/hooks/mine.json", "{}"),
        (".opencode/plugin/mine.ts", ""),
        (".gemini/settings.json", &json!({"hooks": hook("BeforeTool", "true")}).to_string()),
    ]);
    let mut all = dir.diagnostics("--drift");
    all.retain(|it| it["rule"] == "hand-added");
    let mut files: Vec<_> =
        all.iter().flat_map(|it| it["locations"].as_array().unwrap()).map(|it| it["file"].as_str().unwrap()).collect();
    files.sort_unstable();
    assert_eq!(
        files,
        [
            ".gemini/settings.json",
            ".github/agents/runner.agent.md",
            ".github/hooks/mine.json",
            ".opencode/plugin/mine.ts"
        ]
    );
    dir.write("arcus.toml", format!("{}\nown-files = {files:?}", dir.read("arcus.toml")));
    dir.run("check --drift").exits(0);
}

#[test]
fn a_removed_rule_or_guard_widens() {
    let rules = json!({"permissions": {"deny": ["Read(.env)"]}});
    let dir = team(&rules, &[(".claude/agents/b.md", &definition("b", "tools: Bash(git log:*)", "Go."))]);
    dir.run("check --fix").exits(0);
    assert!(dir.git("init") && dir.git("add .") && dir.git("commit -m Start"));
    let whole = dir.json(SETTINGS);
    for (key, said) in [("permissions", "in `permissions.deny`"), ("hooks", "no hook starts the guard")] {
        let mut less = whole.clone();
        less.as_object_mut().unwrap().shift_remove(key);
        dir.write(SETTINGS, less.to_string());
        let report = dir.run("diff HEAD --deny-widening").exits(1).stdout;
        assert!(report.split_whitespace().collect::<Vec<_>>().join(" ").contains(said), "{report}");
    }
    for (key, value) in [("allow", json!(["Bash"])), ("defaultMode", json!("bypassPermissions"))] {
        let mut looser = whole.clone();
        looser["permissions"][key] = value;
        dir.write(SETTINGS, looser.to_string());
        dir.run("diff HEAD --deny-widening").exits(1);
    }
    let mut more = whole;
    more["permissions"]["ask"] = json!(["Bash(rm:*)"]);
    more["sandbox"] = json!({"enabled": true});
    dir.write(SETTINGS, more.to_string());
    dir.run("diff HEAD --deny-widening").exits(0);
    dir.write("arcus.toml", "own-files = ['**']");
    dir.run("diff HEAD --deny-widening").exits(1);
}

#[test]
fn a_rule_that_is_also_imported_is_reported_at_the_import() {
    let dir = team(&json!({}), &[("CLAUDE.md", "Rules:\n\n@.claude/rules/a.md\n"), (".claude/rules/a.md", LONG)]);
    assert_eq!(dir.findings("--host copilot-cli"), ["warning repeated-instructions CLAUDE.md:3:1 copilot-cli"]);
}
