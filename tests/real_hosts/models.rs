//! OpenCode's start-up script picks a model from the provider that the user has.

use serde_json::{Value, json};

use crate::support::{Run, build, folder, observe};

fn agent(name: &str, fields: &str) -> String {
    format!("---\nname: {name}\ndescription: Works.\ntools: Read\n{fields}\n---\nWork.\n")
}

/// Dispatches `fast`, `deep` and `exact`, and types two commands. The provider offers `models` too.
fn run(models: &[&str], settings: &Value) -> Run {
    let source = folder(&[
        (".claude-plugin/plugin.json", r#"{"name": "kit"}"#),
        ("agents/fast.md", &agent("fast", "model: haiku")),
        ("agents/deep.md", &agent("deep", "model: opus\neffort: low")),
        ("agents/exact.md", &agent("exact", "model: claude-opus-4-7")),
        ("commands/here.md", "---\nmodel: haiku\n---\nGo.\n"),
        ("commands/apart.md", "---\nmodel: haiku\ncontext: fork\nagent: general-purpose\n---\nGo.\n"),
    ]);
    let steps = json!([
        {"dispatch": "fast"}, {"dispatch": "deep"}, {"dispatch": "exact"}, {"type": "/here now"}, {"type": "/apart now"},
    ]);
    let plugin = build(source.path(), "opencode");
    observe(
        "opencode",
        &json!({"plugin": plugin, "run-code": true, "models": models, "settings": settings, "steps": steps}),
    )
}

fn sent(run: &Run) -> Vec<&str> {
    (0..5).map(|step| run.outcome(step)["requests"][0]["model"].as_str().unwrap()).collect()
}

#[test]
#[ignore = "needs the pinned hosts"]
fn a_provider_without_the_tiers_serves_every_agent_with_the_sessions_model() {
    assert_eq!(sent(&run(&["gpt-4o"], &json!({}))), ["arcus-session"; 5]);
}

#[test]
#[ignore = "needs the pinned hosts"]
fn a_tier_is_the_usual_release_or_else_the_newest() {
    let offered =
        ["claude-haiku-4-5-20251001", "claude-haiku-4-5", "claude-haiku-5-5", "claude-opus-4.7", "claude-opus-5"];
    let run = run(&offered, &json!({}));
    let haiku = "claude-haiku-4-5";
    assert_eq!(sent(&run), [haiku, "claude-opus-5", "claude-opus-4.7", haiku, haiku]);
    let effort = |step| run.outcome(step)["requests"][0]["options"]["reasoning_effort"].as_str();
    assert_eq!([effort(0), effort(1)], [None, Some("low")]);
}

#[test]
#[ignore = "needs the pinned hosts"]
fn the_users_region_and_pins_are_kept() {
    let session = "eu.anthropic.claude-opus-5";
    let offered = [session, "anthropic.claude-haiku-4-5-v1:0", "eu.anthropic.claude-haiku-4-5-v1:0", "mine"];
    let settings = json!({"model": format!("arcus/{session}"), "agent": {"exact": {"model": "arcus/mine"}}});
    let haiku = "eu.anthropic.claude-haiku-4-5-v1:0";
    assert_eq!(sent(&run(&offered, &settings)), [haiku, session, "mine", haiku, haiku]);
}
