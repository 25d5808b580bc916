//! Items and servers whose names a host keeps for itself, or does not take.

use serde_json::json;

use crate::support::{build, folder, observe, on_each_host, report};
use crate::verify::item;

const MANIFEST: (&str, &str) = (".claude-plugin/plugin.json", r#"{"name": "kit"}"#);

on_each_host!(no_built_in_answers_for_an_item: copilot_cli, vscode, gemini_cli);
fn no_built_in_answers_for_an_item(host: &str) {
    let agent = |name: &str| format!("---\nname: {name}\ndescription: Looks.\ntools: Read\n---\nLook in our way.\n");
    let source = folder(&[
        MANIFEST,
        ("agents/explore.md", &agent("explore")),
        ("agents/generalist.md", &agent("generalist")),
        ("commands/plan.md", "---\ndescription: Plans.\n---\nPlan in our way.\n"),
    ]);
    let report = report(source.path(), host, &["verify", "--scope=project"], 0);
    assert_eq!(item(&report, "plan")["status"], "ok");
}

#[test]
#[ignore = "needs the pinned hosts"]
fn typing_review_on_opencode_runs_the_skill() {
    let source = folder(&[MANIFEST, ("skills/review/SKILL.md", "---\ndescription: Reviews.\n---\nReview our way.\n")]);
    let plugin = build(source.path(), "opencode");
    let run = observe("opencode", &json!({"plugin": plugin, "run-code": true, "steps": [{"type": "/review now"}]}));
    assert!(run.prompt(0).contains("Review our way."));
}

on_each_host!(a_server_with_a_space_in_its_name_starts: claude_code, copilot_cli, opencode, opencode_2, codex);
fn a_server_with_a_space_in_its_name_starts(host: &str) {
    let server = crate::support::server("db find");
    let source = folder(&[MANIFEST, (".mcp.json", &json!({"my db": server}).to_string())]);
    let report = report(source.path(), host, &["verify", "--run-plugin-code"], 0);
    assert_eq!(item(&report, "my db")["status"], "ok");
}
