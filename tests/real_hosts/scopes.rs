//! A project in which every host's folder lies beside the others'.

use serde_json::json;
use tempfile::TempDir;

use crate::support::{arcus, folder};
use crate::together::{Check, Plan};

/// A `.claude/` folder, built where it lies.
pub fn project() -> TempDir {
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
    project
}

pub fn each_host_takes_its_own_copy_once(plan: &mut Plan) -> Check {
    let steps = [json!({"dispatch": "reader"}), json!({"load": "style"}), json!({"type": "/manual"})];
    let [reader, style, manual] = steps.map(|step| plan.step(step));
    let translation = match plan.host.as_str() {
        "copilot-cli" => "On Copilot CLI",
        "vscode" => "On VS Code",
        _ => "Use the Grep tool.",
    };
    Box::new(move |run| {
        let listed =
            |list: &str, name: &str| run.transcript[list].as_array().unwrap().iter().filter(|it| *it == name).count();
        assert_eq!([listed("agents", "reader"), listed("skills", "style"), listed("skills", "manual")], [1, 1, 0]);
        let (tools, writers) =
            (run.tools(reader), ["Bash", "Write", "bash", "edit", "create", "run_in_terminal", "create_file"]);
        assert!(!tools.is_empty() && tools.iter().all(|tool| !writers.contains(tool)), "{tools:?}");
        let model = run.outcome(reader)["requests"][0]["model"].to_string();
        assert!(model.to_lowercase().contains("sonnet"), "{model}");
        let skill = run.outcome(style)["added"].to_string();
        assert!(skill.contains(translation), "{skill}");
        assert!(run.prompt(manual).contains("By hand."));
    })
}
