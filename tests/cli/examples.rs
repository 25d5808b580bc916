//! The plugins in `fixtures/`, whole.

use crate::support::{Dir, HOSTS};

#[test]
fn the_example_builds_with_no_finding() {
    let dir = Dir::fixture("review-kit");
    let run = dir.run("build").exits(0);
    assert_eq!(run.stderr, "");
    insta::assert_snapshot!("summary", run.stdout);
    for host in HOSTS {
        let show = |path: &String| {
            let text = if path.ends_with(".js") {
                "(a script)\n".to_owned()
            } else {
                dir.read(&format!("dist/{host}/{path}"))
            };
            format!("==> {path}\n{text}")
        };
        insta::assert_snapshot!(host, dir.files(&format!("dist/{host}")).iter().map(show).collect::<String>());
    }
}

#[test]
fn the_faulty_example_fails_and_writes_nothing() {
    let dir = Dir::fixture("leaky-reviewer");
    let run = dir.run("build").exits(1);
    insta::assert_snapshot!("diagnostics", run.stderr + &run.stdout);
    assert!(!dir.has("dist"));
}

#[test]
fn json_is_one_object_with_paths_from_the_folder_arcus_runs_in() {
    let dir = Dir::empty().with(&[
        ("repo/arcus.toml", "source = \"plugins/kit\"\nhosts = [\"claude-code\"]"),
        ("repo/plugins/kit/agents/a.md", "---\ndescription: Is naïve.\ntools: [Read]\nlayer: x\n---\n"),
    ]);
    let run = dir.run("-C repo check --format json").exits(1);
    assert_eq!(run.stderr, "");
    insta::assert_snapshot!("json", run.stdout);
}

#[test]
fn nothing_to_compile_is_no_pass() {
    assert!(Dir::empty().run("check").exits(2).stderr.contains("nothing to compile"));
    Dir::plugin(&[("README.md", "Nothing yet.")]).run("build").exits(2);
    Dir::agent("tools: Read\narcus: {hosts: [vscode]}", "").run("check --host opencode").exits(2);
}

#[test]
fn a_wrong_argument_is_status_2() {
    let dir = Dir::agent("tools: Read", "");
    assert!(dir.run("check --host open-code").exits(2).stderr.contains("did you mean `opencode`?"));
    assert!(dir.run("check --allow unknown-feld").exits(2).stderr.contains("did you mean `unknown-field`?"));
    dir.run("-C missing check").exits(2);
    dir.run("build --out agents/out").exits(2);
}
