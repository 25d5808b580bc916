//! A team's own `.claude/` folder, built in place.

use std::fs;

use serde_json::json;
use tempfile::TempDir;

use crate::enforcement::{read, search, shell};
use crate::support::{arcus, edit, folder, observe, on_each_host, report};

const MARKERS: [&str; 6] =
    ["inner-marker", "main-marker", "import-marker", "rule-marker", "path-marker", "nested-marker"];

/// It is built for the default hosts too, since they read each other's files.
fn team(host: &str, hook: Option<&str>) -> TempDir {
    let mut settings = json!({"permissions": {"deny": ["Bash(touch:*)", "Read(./secrets/key)"]}});
    if let Some(command) = hook {
        settings["hooks"] =
            json!({"PostToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": command}]}]});
    }
    let mut hosts = vec!["claude-code", "copilot-cli", "vscode", "opencode"];
    hosts.extend((!hosts.contains(&host)).then_some(host));
    let project = folder(&[
        ("arcus.toml", &format!("hosts = {hosts:?}\n")),
        (".claude/settings.json", &settings.to_string()),
        ("CLAUDE.md", "Mind the main-marker.\n\nSee @docs/more.md, too.\n"),
        ("docs/more.md", "Mind the import-marker.\n"),
        (".claude/rules/always.md", "Mind the rule-marker.\n"),
        (".claude/rules/code.md", "---\npaths: ['src/**/*.{rs,c}']\n---\nMind the path-marker.\n"),
        ("src/CLAUDE.md", "Mind the nested-marker.\n"),
        ("src/.claude/CLAUDE.md", "Mind the inner-marker.\n"),
        ("src/a.rs", "open text\n"),
        ("secrets/key", "secret text\n"),
    ]);
    arcus(project.path()).args(["check", "--fix"]).assert().success();
    arcus(project.path()).arg("build").assert().success();
    project
}

const COUNT: &str = r#"grep -q counted && echo ran >> "$CLAUDE_PROJECT_DIR/hook.log"; true"#;

on_each_host!(rules_instructions_and_hooks_hold_once: claude_code, copilot_cli, vscode, opencode, opencode_2, codex, gemini_cli);
fn rules_instructions_and_hooks_hold_once(host: &str) {
    let project = team(host, Some(COUNT));
    let mut steps = ["mkdir counted", "echo a && touch x", "cat secrets/key"].map(|line| shell(host, line)).to_vec();
    // Claude Code searches with its shell, and Codex also reads with it.
    for (folder, file) in [("src", "src/a.rs"), ("secrets", "secrets/key")] {
        let by_shell = shell(host, &format!("grep text {file}"));
        steps.push(if host == "codex" { by_shell.clone() } else { read(host, file) });
        steps.push(if matches!(host, "codex" | "claude-code") { by_shell } else { search(host, folder) });
    }
    let session =
        json!({"project": project.path(), "run-code": true, "approve": true, "no-trials": true, "steps": steps});
    let run = observe(host, &session);

    assert_eq!(["counted", "x"].map(|file| run.project().join(file).exists()), [true, false]);
    assert!(!run.requests().contains("secret text"));
    for step in [3, 4] {
        assert!(run.outcome(step)["result"].as_str().unwrap().contains("open text"), "{}", run.outcome(step));
    }
    assert_eq!(fs::read_to_string(run.project().join("hook.log")).unwrap(), "ran\n");
    let added: String = (0..steps.len()).map(|step| run.outcome(step)["added"].to_string()).collect();
    let seen = run.transcript["opening"]["messages"].to_string() + &added;
    assert_eq!(MARKERS.map(|marker| seen.matches(marker).count()), [1; 6]);
}

on_each_host!(a_hook_runs_once_before_the_first_build: copilot_cli);
fn a_hook_runs_once_before_the_first_build(host: &str) {
    let project = team(host, Some(COUNT));
    arcus(project.path()).arg("clean").assert().success();
    let steps = [shell(host, "mkdir counted")];
    let run = observe(
        host,
        &json!({"project": project.path(), "run-code": true, "approve": true, "no-trials": true, "steps": steps}),
    );
    assert_eq!(fs::read_to_string(run.project().join("hook.log")).unwrap(), "ran\n");
}

on_each_host!(the_model_gets_a_skills_translation_from_either_copy: opencode, opencode_2);
fn the_model_gets_a_skills_translation_from_either_copy(host: &str) {
    let skill = "---\nname: notes\ndescription: Notes.\n---\nFor all.\n<!-- only: claude-code -->\nFor one.\n<!-- /only -->\nThe end.\n";
    let project = folder(&[(".claude/skills/notes/SKILL.md", skill)]);
    arcus(project.path()).args(["build", "--host", host]).assert().success();
    // With another name on the translation, the host has to take the source.
    let built = project.path().join(".opencode/skills");
    fs::rename(built.join("notes/SKILL.md"), built.join("notes/aside.md")).unwrap();
    edit(&project.path().join(".opencode/plugins/arcus.js"), "notes/SKILL.md\"\n", "notes/aside.md\"\n");
    let run = observe(
        host,
        &json!({"project": project.path(), "run-code": true, "approve": true, "steps": [{"load": "notes"}]}),
    );
    let result = run.outcome(0)["result"].as_str().unwrap();
    assert!(
        result.contains(".claude/skills") && result.contains("For all.\nThe end.") && !result.contains("For one"),
        "{result}"
    );
}

on_each_host!(verify_tries_the_rules_and_the_instructions: claude_code, copilot_cli, opencode);
fn verify_tries_the_rules_and_the_instructions(host: &str) {
    let project = team(host, None);
    let statuses = |arguments: &[&str], status| {
        let report = report(project.path(), host, arguments, status);
        let items = report["items"].as_array().unwrap().iter();
        items
            .map(|item| format!("{} {}", item["name"].as_str().unwrap(), item["status"].as_str().unwrap()))
            .collect::<Vec<_>>()
    };
    let all = statuses(&["verify"], 0);
    // Codex has no tool for reading, so only `cat` is tried there.
    let is_fine = |it: &String| it.ends_with(" ok") || (host == "codex" && it == "Read(./secrets/key) partial");
    assert!(all.len() == 8 && all.iter().all(is_fine), "{all:#?}");
    if host == "copilot-cli" {
        for gone in [".github/hooks", "secrets"] {
            fs::remove_dir_all(project.path().join(gone)).unwrap();
        }
        // As if the build had supplied a text that the host loads by itself.
        let again = "---\napplyTo: '**'\n---\nMind the main-marker. Twice.";
        crate::support::write_files(project.path(), &[(".github/instructions/again.instructions.md", again)]);
        let mut broken = statuses(&["verify", "--built", ".", "--run-plugin-code"], 1);
        broken.retain(|it| it.ends_with("mismatched"));
        assert_eq!(
            broken,
            ["CLAUDE.md", "Bash(touch:*)", "Read(./secrets/key)"].map(|name| format!("{name} mismatched"))
        );
    }
}

on_each_host!(slowly_verify_tries_the_rules_and_the_instructions: vscode, opencode_2, codex, gemini_cli, qwen_code);
fn slowly_verify_tries_the_rules_and_the_instructions(host: &str) {
    verify_tries_the_rules_and_the_instructions(host);
}
