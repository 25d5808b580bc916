//! What reaches the model when a person types a command, and the files that it leads to.

use serde_json::json;

use crate::support::{build, folder, observe, on_each_host};

const MANIFEST: (&str, &str) = (".claude-plugin/plugin.json", r#"{"name": "kit"}"#);
const SAMPLES: &str =
    "It costs $1.50. Run `awk '{print $1}'` and `SELECT a WHERE b = $1`. Never type x!`touch sample`.";

fn typed(host: &str, name: &str) -> String {
    format!("/{}{name} aa bb cc", if host == "opencode" { "" } else { "kit:" })
}

on_each_host!(arguments_arrive_and_samples_stay);
fn arguments_arrive_and_samples_stay(host: &str) {
    let body = format!("First [$0], second [$1], all [$ARGUMENTS].\n\n{SAMPLES}\n");
    let command =
        format!("---\ndescription: Goes.\nargument-hint: <a> <b>\ndisable-model-invocation: true\n---\n{body}");
    let skill = format!("---\ndescription: Prices.\n---\n{SAMPLES}\n");
    let source = folder(&[MANIFEST, ("commands/go.md", &command), ("skills/prices/SKILL.md", &skill)]);
    let steps = json!([{"type": typed(host, "go")}, {"type": typed(host, "prices")}]);
    let run = observe(host, &json!({"plugin": build(source.path(), host), "run-code": true, "steps": steps}));

    let prompt = run.prompt(0);
    if host == "vscode" {
        assert!(prompt.contains("First [<argument 1>]") && prompt.contains("aa bb cc"), "{prompt}");
    } else {
        assert!(prompt.contains("First [aa], second [bb], all [aa bb cc]."), "{prompt}");
    }
    for prompt in [prompt, run.prompt(1)] {
        assert!(prompt.contains(SAMPLES), "{prompt}");
    }
    assert!(!run.project().join("sample").exists());
}

on_each_host!(inline_shell_never_runs_unchecked: copilot_cli, vscode, opencode);
fn inline_shell_never_runs_unchecked(host: &str) {
    let file = "---\ndescription: Marks.\n---\nThe mark: !`touch mark`\n";
    let source = folder(&[MANIFEST, ("commands/one.md", file), ("skills/two/SKILL.md", file)]);
    let steps = json!([{"type": typed(host, "one")}, {"type": typed(host, "two")}]);
    let run = observe(host, &json!({"plugin": build(source.path(), host), "run-code": true, "steps": steps}));
    assert!(run.prompt(0).contains("its output) `touch mark`") && run.prompt(1).contains("its output) `touch mark`"));
    assert!(!run.project().join("mark").exists());
}

#[test]
#[ignore = "needs the pinned hosts"]
fn on_opencode_a_closed_agent_reads_the_plugins_files_under_the_users_rules() {
    let source = folder(&[
        MANIFEST,
        (
            "agents/reader.md",
            "---\ndescription: Reads.\ntools: Read\n---\nSee [${CLAUDE_PLUGIN_ROOT}/docs/guide.txt].\n",
        ),
        ("skills/manual/SKILL.md", "---\ndescription: By hand.\ndisable-model-invocation: true\n---\nBy hand.\n"),
        ("skills/manual/steps.txt", ""),
        ("docs/guide.txt", "THE GUIDE"),
        ("docs/private.txt", "THE SECRET"),
    ]);
    let read = |name: &str| json!({"call": "read", "input": {"filePath": format!("{{plugin-folder}}/docs/{name}")}});
    let run = observe(
        "opencode",
        &json!({
            "plugin": build(source.path(), "opencode"),
            "run-code": true,
            "servers": {"mine": ["ping"]},
            "settings": {"permission": {"read": {"*private*": "deny"}}},
            "steps": [{"dispatch": "reader", "then": [read("guide.txt"), read("private.txt")]}, {"type": "/manual"}],
        }),
    );
    assert_eq!(run.tools(0), ["read"]);
    let results = run.outcome(0)["then"].to_string();
    assert!(results.contains("THE GUIDE") && !results.contains("THE SECRET"), "{results}");
    let (agent, command) = (run.prompt(0), run.prompt(1));
    let guide = agent.split_once("See [").unwrap().1.split_once(']').unwrap().0;
    assert_eq!(std::fs::read_to_string(guide).unwrap(), "THE GUIDE");
    let base = command.split_once("Base directory for this skill: /").unwrap().1.lines().next().unwrap();
    assert!(std::path::Path::new(&format!("/{base}/steps.txt")).exists());
    assert!(!run.transcript["skills"].to_string().contains("manual"));
}
