//! The packages for the opt-in hosts, installed as their notes say, and then used.

use std::fs;

use serde_json::json;
use tempfile::TempDir;

use crate::package::{commands, offline};
use crate::support::{arcus, folder, observe, on_each_host};

on_each_host!(an_archive_installs: codex, gemini_cli, qwen_code, mistral_vibe, goose);
fn an_archive_installs(host: &str) {
    let source = folder(&[
        (".claude-plugin/plugin.json", r#"{"name": "my-kit", "version": "1.0.0"}"#),
        ("agents/helper.md", "---\nname: helper\ndescription: Helps.\ntools: '*'\n---\nYou help with \"all\" of it.\n"),
        ("skills/guide/SKILL.md", "---\nname: guide\ndescription: Guides.\n---\nFollow the guide.\n"),
    ]);
    let (release, home) = (TempDir::with_prefix("a release ").unwrap(), folder(&[]));
    arcus(source.path()).args(["package", "--host", host, "--out"]).arg(release.path()).assert().success();

    // The installers of extensions ask before they act.
    let mut script = format!("yes | {{\n{}}}\n", commands(release.path(), host));
    let notes = fs::read_to_string(release.path().join(format!("INSTALL.{host}.md"))).unwrap();
    if let Some((_, step)) = notes.split_once("copy the files of the plugin's `agents/` to `") {
        let place = step.split_once('`').unwrap().0;
        script += &format!("mkdir -p {place}; cp $(find . -path '*/agents/helper.*') {place}");
    }
    offline(&script, release.path(), home.path());

    let (agent, skill) = match host {
        "codex" | "qwen-code" => ("helper", "my-kit:guide"),
        "mistral-vibe" => ("my_kit:helper", "my_kit:guide"),
        _ => ("helper", "guide"),
    };
    let steps = json!([{"dispatch": agent}, {"load": skill}]);
    let run = observe(host, &json!({"home": home.path(), "run-code": true, "approve": true, "steps": steps}));
    assert!(run.prompt(0).contains("You help with \"all\" of it."), "{}", run.prompt(0));
    assert!(run.outcome(1)["added"].as_str().unwrap().contains("Follow the guide."), "{}", run.outcome(1));
}
