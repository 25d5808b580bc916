//! What reaches the model when a person types a command, and the files that it leads to.

use serde_json::json;

use crate::support::{build, folder, observe, on_each_host};
use crate::together::{Check, Plan};

const MANIFEST: (&str, &str) = (".claude-plugin/plugin.json", r#"{"name": "kit"}"#);
const SAMPLES: &str =
    "It costs $1.50. Run `awk '{print $1}'` and `SELECT a WHERE b = $1`. Never type x!`touch sample`.";

fn typed(host: &str, name: &str) -> String {
    format!("/{}{name} aa bb cc", if host == "opencode" { "" } else { "kit:" })
}

pub fn arguments_arrive_and_no_shell_runs_unchecked(plan: &mut Plan) -> Check {
    let host = plan.host.clone();
    // Claude Code checks inline shell against the user's permissions, which its probes show.
    let has_shell = host != "claude-code";
    let rest = format!("{SAMPLES}\n{}", if has_shell { "\nThe mark: !`touch mark`\n" } else { "" });
    let header = "description: Goes.\nargument-hint: <a> <b>\ndisable-model-invocation: true";
    plan.file("commands/go.md", &format!("---\n{header}\n---\nFirst [$0], second [$1], all [$ARGUMENTS].\n\n{rest}"));
    plan.file("skills/prices/SKILL.md", &format!("---\ndescription: Prices.\n---\n{rest}"));
    let steps = ["go", "prices"].map(|name| plan.step(json!({"type": typed(&host, name)})));
    Box::new(move |run| {
        let prompts = steps.map(|step| run.prompt(step));
        let prompt = &prompts[0];
        if host == "vscode" {
            assert!(prompt.contains("First [<argument 1>]") && prompt.contains("aa bb cc"), "{prompt}");
        } else {
            assert!(prompt.contains("First [aa], second [bb], all [aa bb cc]."), "{prompt}");
        }
        for prompt in prompts {
            assert!(prompt.contains(SAMPLES), "{prompt}");
            assert_eq!(prompt.contains("its output) `touch mark`"), has_shell, "{prompt}");
        }
        assert!(!run.project().join("sample").exists() && !run.project().join("mark").exists());
    })
}

on_each_host!(on_opencode_a_closed_agent_reads_the_plugins_files_under_the_users_rules: opencode, opencode_2);
fn on_opencode_a_closed_agent_reads_the_plugins_files_under_the_users_rules(host: &str) {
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
        host,
        &json!({
            "plugin": build(source.path(), host),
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
