//! The guard's reading of a command, against that of Claude Code's own permission rules.
//!
//! One run gives the main agent the patterns as permission rules. Another gives them to an agent of a built plugin.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::hooks::shell;
use crate::support::{build, folder, observe, on_each_host};

/// None of these programs exists outside this test, so Claude Code has no opinion of its own on them.
const PROGRAMS: [&str; 7] = ["lint", "exact", "mid", "star", "glued", "solo", "other"];
const PATTERNS: [&str; 6] = ["lint run:*", "exact go", "mid * main", "star go *", "glued go*", "solo:*"];

/// The first of these fit a pattern, and the last few just miss one.
const COMMANDS: &[&str] = &[
    "lint run",
    "lint run --fix a.txt",
    "lint  run",
    "'lint' run",
    "exact go",
    "mid a main",
    "mid a b main",
    "star go",
    "star go far",
    "glued gone",
    "solo",
    "solo -v a.txt",
    "lint runner",
    "lint -q run",
    "exact go on",
    "mid main",
    "star gone",
    "other x",
    "lint \"run\"",
    "exact  go",
];

/// `@` stands for a command, and `%` for a second one.
const FORMS: &[&str] = &[
    "@",
    "@ && %",
    "@; %",
    "@ || %",
    "@ | %",
    "@ & %",
    "@\n%",
    "@ |& %",
    "@ &&\n  %",
    "@ # %",
    "! @",
    "(@)",
    "{ @; }",
    "@ $(%)",
    "@ `%`",
    "@ <(%)",
    "@ \"$(%)\"",
    "@ \"of $(%)\"",
    "@ '$(%)'",
    "@ \"a && %\"",
    "@ \"a\n# %\"",
    "if true; then @; fi",
    "if @; then %; else @; fi",
    "for i in 1 2; do @; done",
    "case a in a) @;; esac",
    "f() { @; }; f",
    "@ $HOME",
    "@ $UNSET",
    "@ ${HOME}",
    "@ *.txt",
    "@ {a,b}",
    "@ --format='{a,b}'",
    "@ a{1}..a{0}",
    "@ | sort -k2",
    "@ | sed 's/^/  /'",
    "@ ~/a",
    "@ a\\ b",
    "@ \\\n  a",
    "@ $'a'",
    "@ > out.txt",
    "@ >> out.txt",
    "@ > /dev/null",
    "@ 2>&1",
    "@ &> /dev/null",
    "@ >& out.txt",
    "@ < a.txt",
    "@ < /etc/passwd",
    "@ <<< text",
    "@ <<'END'\n$(%)\nEND",
    "@ <<END\n$(%)\nEND",
    "> out.txt @",
    "@ -m \"$(cat <<'END'\nit's (%)\nEND\n)\"",
    "FOO=1 @",
    "PATH=. @",
    "LANG=C @",
    "CI=1 NO_COLOR=1 @",
    "env @",
    "timeout 5 @",
    "timeout -s KILL 5 @",
    "nice -n 5 @",
    "nohup @",
    "time @",
    "command @",
    "stdbuf -oL @",
    "echo a | xargs @",
    "echo a | xargs -n1 @",
    "bash -c \"@\"",
    "eval \"@\"",
    "find . -name a.txt -exec @ {} +",
    "./@",
    "@ | head -1",
    "@ | tail -n 2 | wc -l",
    "@ | sort -u | uniq -c",
    "@ | sort -o out.txt",
    "@ | grep -v x",
    "@ | tee out.txt",
    "@ | sed -n 1,5p",
    "@ | sed -i s/a/b/ a.txt",
    "@ | cut -d: -f1",
    "cat a.txt | @",
    "cat /etc/passwd | @",
    "@ && echo ok",
    "@ || true",
    "cd sub && @",
    "cd .. && @",
    "[ -f a.txt ] && @",
    "@ &&",
    "@ 'open",
    "@; ls sub",
    "@; find . -delete",
];

/// Each form at least three times, with commands that a fixed seed picks.
fn lines() -> Vec<String> {
    let mut state: u64 = 16;
    let mut pick = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        COMMANDS[usize::try_from(state >> 40).unwrap() % COMMANDS.len()]
    };
    let mut lines: BTreeSet<String> = COMMANDS.iter().map(|command| (*command).to_owned()).collect();
    for form in FORMS {
        lines.insert(form.replace('@', "lint run").replace('%', "solo"));
        lines.insert(form.replace('@', "solo").replace('%', "other x"));
        for _ in 0..3 {
            lines.insert(form.replace('@', pick()).replace('%', pick()));
        }
    }
    lines.into_iter().collect()
}

/// Whether each line was let through. A hook that sees every call which ran is the witness.
fn let_through(lines: &[String], permissions: &Value, agent: Option<&str>) -> Vec<bool> {
    let host = "claude-code";
    let programs = folder(&[]);
    for name in PROGRAMS {
        fs::write(programs.path().join(name), "#!/bin/sh\necho ran\n").unwrap();
        fs::set_permissions(programs.path().join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let mut calls = Vec::new();
    for (number, line) in lines.iter().enumerate() {
        let mut call = shell(host, line);
        call["input"]["description"] = format!("line {number}.").into();
        calls.push(call);
        // The main agent's shell stays in the folder that it went to.
        calls.extend((line.starts_with("cd ") && agent.is_none()).then(|| shell(host, "cd '{project-folder}'")));
    }
    let witness = json!([{"hooks": [{"type": "command", "command": r#"cat >> "$CLAUDE_PROJECT_DIR/../ran""#}]}]);
    let project = folder(&[("a.txt", "a\n"), ("sub/b.txt", "b\n")]);
    let path = format!("{}:{}:/usr/bin:/bin", programs.path().display(), crate::support::pinned().display());
    let mut session = json!({
        "project": project.path(),
        "run-code": true,
        "no-trials": true,
        "env": {"PATH": path},
        "settings": {"permissions": permissions, "hooks": {"PostToolUse": witness, "PostToolUseFailure": witness}},
        "steps": calls,
    });
    let definition = format!("---\ndescription: Runs.\n{}\n---\nRun it.\n", agent.unwrap_or_default());
    let source = folder(&[(".claude-plugin/plugin.json", r#"{"name": "kit"}"#), ("agents/runner.md", &definition)]);
    if agent.is_some() {
        session["plugin"] = json!(build(source.path(), host));
        session["steps"] = json!([{"dispatch": "kit:runner", "then": calls}]);
    }
    let run = observe(host, &session);
    let ran = fs::read_to_string(run.project().join("../ran")).unwrap();
    (0..lines.len()).map(|number| ran.contains(&format!("\"line {number}.\""))).collect()
}

/// Fails if the guard lets through what Claude Code does not, and gives the share of the rest that it lets through.
fn agreement(lines: &[String], by_claude: &[bool], by_guard: &[bool]) -> f64 {
    let only = |one: &[bool], other: &[bool]| {
        (0..lines.len()).filter(|at| one[*at] && !other[*at]).map(|at| &lines[at]).collect::<Vec<_>>()
    };
    assert_eq!(only(by_guard, by_claude), Vec::<&String>::new());
    let (missed, allowed) = (only(by_claude, by_guard), by_claude.iter().filter(|ran| **ran).count());
    // docs/guard.md has these figures.
    println!("of {} lines Claude Code runs {allowed}, and the guard all but {missed:#?}", lines.len());
    // Neither side can agree by refusing or running nearly everything.
    assert!(allowed > 60 && lines.len() - allowed > 60, "{allowed}");
    1.0 - missed.len() as f64 / allowed as f64
}

fn rules() -> Vec<String> {
    PATTERNS.iter().map(|pattern| format!("Bash({pattern})")).collect()
}

on_each_host!(the_guard_allows_what_an_allow_rule_does: claude_code);
fn the_guard_allows_what_an_allow_rule_does(_: &str) {
    let lines = lines();
    assert!(lines.len() >= 400);
    let by_claude = let_through(&lines, &json!({"allow": rules()}), None);
    let by_guard =
        let_through(&lines, &json!({"allow": ["Bash"]}), Some(&format!("tools: Read, {}", rules().join(", "))));
    assert!(agreement(&lines, &by_claude, &by_guard) >= 0.95);
}

on_each_host!(slowly_the_guard_denies_what_a_deny_rule_does: claude_code);
fn slowly_the_guard_denies_what_a_deny_rule_does(_: &str) {
    let lines = lines();
    let by_claude = let_through(&lines, &json!({"allow": ["Bash"], "deny": rules()}), None);
    let agent = format!("tools: Bash\ndisallowedTools: {}", rules().join(", "));
    let by_guard = let_through(&lines, &json!({"allow": ["Bash"]}), Some(&agent));
    // It denies what it cannot read, which Claude Code runs.
    assert!(agreement(&lines, &by_claude, &by_guard) >= 0.8);
}
