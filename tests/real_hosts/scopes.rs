//! A project in which every host's folder lies beside the others'.

use serde_json::json;

use crate::support::{arcus, folder, observe, on_each_host};

on_each_host!(each_host_takes_its_own_copy_once);
fn each_host_takes_its_own_copy_once(host: &str) {
    let agent = "---\nname: reader\ndescription: Reads.\ndisallowedTools: Edit, Write, Bash, Agent\nmodel: sonnet\n---\nYou read.\n";
    let project = folder(&[
        // The hosts that ignore a denylist would give this file every tool.
        (".claude/agents/reader.md", agent),
        // Offline, VS Code has no model of the vendor `copilot`.
        ("arcus.toml", "[host.vscode]\nmodels = { sonnet = \"claude-sonnet-4.5 (customendpoint)\" }"),
        (".claude/skills/style/SKILL.md", "---\nname: style\ndescription: Style.\n---\nUse the Grep tool.\n"),
        (
            ".claude/skills/manual/SKILL.md",
            "---\nname: manual\ndescription: Manual.\ndisable-model-invocation: true\n---\nBy hand.\n",
        ),
    ]);
    arcus(project.path()).arg("build").assert().success();
    let steps = json!([{"dispatch": "reader"}, {"load": "style"}, {"type": "/manual"}]);
    let run = observe(host, &json!({"project": project.path(), "run-code": true, "steps": steps}));

    let listed =
        |list: &str, name: &str| run.transcript[list].as_array().unwrap().iter().filter(|it| *it == name).count();
    assert_eq!([listed("agents", "reader"), listed("skills", "style"), listed("skills", "manual")], [1, 1, 0]);
    let writers = ["Bash", "Write", "bash", "edit", "create", "run_in_terminal", "create_file"];
    assert!(!run.tools(0).is_empty() && run.tools(0).iter().all(|tool| !writers.contains(tool)), "{:?}", run.tools(0));
    let model = run.outcome(0)["requests"][0]["model"].to_string();
    assert!(model.to_lowercase().contains("sonnet"), "{model}");
    let skill = run.outcome(1)["added"].to_string();
    let translation = match host {
        "copilot-cli" => "On Copilot CLI",
        "vscode" => "On VS Code",
        _ => "Use the Grep tool.",
    };
    assert!(skill.contains(translation), "{skill}");
    assert!(run.prompt(2).contains("By hand."));
}
