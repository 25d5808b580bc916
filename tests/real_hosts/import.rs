//! Real VS Code gives an imported and rebuilt agent what it gave the original.

use std::fs;

use serde_json::json;

use crate::support::{arcus, folder, observe};

const AGENTS: [(&str, &str); 4] = [
    ("neutral", "tools: [read/readFile, search/textSearch]\n"),
    ("legacy", "tools: ['codebase', 'search', 'editFiles', 'runCommands/terminalSelection', 'new', 'findTestFiles']\n"),
    ("starred", "tools: ['*']\n"),
    ("open", "handoffs: [{label: Go, agent: neutral, prompt: Go.}]\n"),
];

#[test]
#[ignore = "needs the pinned hosts"]
fn vscode() {
    let body = |name: &str| format!("# The {name} agent\n\nCall `read_file`, and pay $5.\n");
    let files = AGENTS.map(|(name, fields)| {
        (
            format!(".github/agents/{name}.agent.md"),
            format!("---\nname: {name}\ndescription: Tries.\n{fields}---\n{}", body(name)),
        )
    });
    let project = folder(&files.each_ref().map(|(path, text)| (path.as_str(), text.as_str())));
    let work = folder(&[]);
    arcus(work.path()).arg("import").arg(project.path()).args(["--out", ".", "--host", "vscode"]).assert().success();
    arcus(work.path()).arg("build").assert().success();
    // Both versions go into one project under two names, so that VS Code starts once.
    for (name, _) in AGENTS {
        let built = fs::read_to_string(work.path().join(format!(".github/agents/{name}.agent.md"))).unwrap();
        let renamed = built.replacen(&format!("name: {name}\n"), &format!("name: {name}-built\n"), 1);
        assert_ne!(built, renamed);
        fs::write(project.path().join(format!(".github/agents/{name}-built.agent.md")), renamed).unwrap();
    }
    let steps =
        AGENTS.map(|(name, _)| [json!({"dispatch": name}), json!({"dispatch": format!("{name}-built")})]).concat();
    let run = observe("vscode", &json!({"project": project.path(), "steps": steps}));
    for (index, (name, _)) in AGENTS.iter().enumerate() {
        let [before, after] = [2 * index, 2 * index + 1].map(|step| {
            assert!(run.prompt(step).contains(body(name).trim_end()), "{name}: {}", run.prompt(step));
            run.tools(step).into_iter().collect::<std::collections::BTreeSet<_>>()
        });
        assert_eq!(before, after, "{name}");
    }
    assert!(run.tools(0).contains(&"grep_search") && !run.tools(0).contains(&"create_file"));
    assert!(run.tools(2).contains(&"terminal_selection") && run.tools(6).contains(&"create_file"));
}
