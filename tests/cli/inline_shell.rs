//! Inline shell is read, and approved, as Claude Code does it.

#[path = "../support/inline_shell.rs"]
mod measured;

use crate::support::{Dir, definition};

#[test]
fn the_same_texts_count_as_commands() {
    let found = |text: &str| Dir::skill("", &text.replace("printf", "touch")).findings_of("unapproved-shell").len();
    for text in measured::RUNS {
        assert_eq!(found(text), 1, "{text}");
    }
    for text in measured::STAYS {
        assert_eq!(found(text), 0, "{text}");
    }
}

#[test]
fn a_command_that_would_stop_its_skill_is_reported() {
    for (allowed, command, loads) in measured::APPROVALS {
        let dir = Dir::skill(&format!("allowed-tools: {allowed}"), &format!("Latest: !`{command}`\n"));
        let expected = if loads { vec![] } else { vec!["warning unapproved-shell skills/s/SKILL.md:6:11 claude-code"] };
        assert_eq!(dir.findings_of("unapproved-shell"), expected, "{command}");
    }
}

#[test]
fn a_teams_own_rules_approve_too() {
    let dir = Dir::empty().with(&[(".claude/skills/s/SKILL.md", &definition("s", "", "!`npm view left-pad`\n"))]);
    assert!(dir.diagnostics("--host claude-code")[0]["help"].as_str().unwrap().contains("`Bash(npm view:*)`"));
    dir.write(".claude/settings.json", r#"{"permissions": {"allow": ["Bash(npm view:*)"]}}"#);
    assert_eq!(dir.findings("--host claude-code"), [""; 0]);
}

#[test]
fn other_hosts_are_told_to_run_what_claude_code_runs_but_for_samples() {
    let dir = Dir::skill("", "```\nBranch: !`git branch`\n```\n```markdown\nBranch: !`git branch`\n```\n").build("");
    assert_eq!(
        dir.body("dist/vscode/skills/s/SKILL.md"),
        "```\nBranch: (run this command and use its output) `git branch`\n```\n```markdown\nBranch: !`git branch`\n```\n"
    );
}
