//! arcus never harms a file.

use std::fs;

use crate::support::{Dir, definition};

const BUILT: &str = "dist/vscode/agents/a.md";
const MANIFEST: &str = "dist/.arcus-manifest.json";

fn agent(name: &str, body: &str) -> String {
    definition(name, "tools: Read", body)
}

fn built() -> Dir {
    Dir::plugin(&[("agents/a.md", &agent("a", "One.\n")), ("agents/b.md", &agent("b", "")), ("docs/x.txt", "x\n")])
        .build("")
}

fn snapshot(dir: &Dir) -> Vec<(String, String)> {
    dir.files("dist").into_iter().map(|path| (dir.read(&format!("dist/{path}")), path)).collect()
}

#[test]
fn the_same_input_gives_the_same_bytes() {
    assert_eq!(snapshot(&built()), snapshot(&built()));
}

#[test]
fn a_rebuild_rewrites_nothing() {
    let dir = built();
    let times = || {
        dir.files("dist")
            .iter()
            .map(|path| dir.path(&format!("dist/{path}")).metadata().unwrap().modified().unwrap())
            .collect::<Vec<_>>()
    };
    let before = times();
    assert!(dir.run("build").exits(0).stdout.contains("0 written"));
    assert_eq!(times(), before);
}

#[test]
fn a_failed_build_and_a_check_change_nothing() {
    let dir = built().with(&[("agents/a.md", &agent("a", "Two."))]);
    let before = snapshot(&dir);
    dir.run("check").exits(0);
    dir.write("agents/b.md", "broken");
    dir.run("build --force").exits(1);
    assert_eq!(snapshot(&dir), before);
}

#[test]
fn stale_files_go_and_other_files_stay() {
    let dir = built().with(&[("dist/vscode/agents/mine.md", "Mine."), ("dist/opencode/.gitignore", "")]);
    fs::remove_file(dir.path("agents/b.md")).unwrap();
    fs::remove_dir_all(dir.path("docs")).unwrap();
    let dir = dir.build("");
    assert_eq!(dir.files("dist/vscode/agents"), ["a.md", "mine.md"]);
    assert!(!dir.has("dist/vscode/docs"));
    dir.run("check --drift").exits(0);
}

#[test]
fn building_one_host_leaves_the_others_and_dropping_a_host_removes_it() {
    let dir = built().with(&[("agents/a.md", &agent("a", "Two."))]).build("--host opencode");
    assert_eq!(dir.body(BUILT), "One.\n");
    let dir = dir.with(&[("arcus.toml", "hosts = [\"opencode\"]")]).build("");
    assert!(!dir.has("dist/vscode"));
}

#[test]
fn an_edited_or_unlisted_file_stops_the_build_until_it_is_forced() {
    let dir =
        built().with(&[(BUILT, "Edited."), ("dist/vscode/agents/c.md", "Mine."), ("agents/c.md", &agent("c", ""))]);
    let before = snapshot(&dir);
    let conflicts =
        ["output-conflict dist/vscode/agents/a.md:1:1 vscode", "output-conflict dist/vscode/agents/c.md:1:1 vscode"];
    assert_eq!(dir.errors("--allow output-conflict"), conflicts);
    dir.run("build").exits(1);
    assert_eq!(snapshot(&dir), before);
    let dir = dir.build("--force");
    assert_eq!(dir.body(BUILT), "One.\n");
    assert_eq!(dir.read("dist/.arcus-backup/1/vscode/agents/a.md"), "Edited.");
    assert_eq!(dir.read("dist/.arcus-backup/1/vscode/agents/c.md"), "Mine.");
}

#[test]
fn an_edited_stale_file_is_not_removed() {
    let dir = built().with(&[(BUILT, "Edited.")]);
    fs::remove_file(dir.path("agents/a.md")).unwrap();
    dir.run("build").exits(1);
    assert_eq!(dir.read(BUILT), "Edited.");
}

#[test]
fn a_file_equal_to_the_plan_is_adopted_whatever_the_manifest_says() {
    for manifest in ["", "not JSON", "{\"version\": 1, \"files\": []}"] {
        let dir = built().with(&[(MANIFEST, manifest)]);
        dir.run("check --drift").exits(0);
        assert_eq!(snapshot(&dir.build("")), snapshot(&built()));
    }
}

#[test]
fn line_ends_are_no_edit() {
    let dir = built();
    for (text, path) in snapshot(&dir) {
        dir.write(&format!("dist/{path}"), text.replace('\n', "\r\n"));
    }
    dir.run("check --drift").exits(0);
    let dir = dir.with(&[("agents/a.md", &agent("a", "Two."))]).build("");
    assert_eq!((dir.body(BUILT), dir.read("dist/vscode/docs/x.txt")), ("Two.".to_owned(), "x\n".to_owned()));
}

#[test]
fn committed_output_survives_a_merge_conflict() {
    let dir = built();
    let commit = |body: &str, added: &str| {
        dir.write("agents/a.md", agent("a", body));
        dir.write(&format!("agents/{added}.md"), agent(added, ""));
        dir.run("build").exits(0);
        assert!(dir.git("add -A") && dir.git("commit -m change"));
    };
    assert!(dir.git("init"));
    commit("One.\n", "b");
    assert!(dir.git("switch -c side"));
    commit("Side.\n", "c");
    assert!(dir.git("switch main"));
    commit("Main.\n", "d");
    assert!(!dir.git("merge side") && dir.read(MANIFEST).contains("<<<<<<<"));
    fs::remove_file(dir.path("agents/c.md")).unwrap();
    let dir = dir.with(&[("agents/a.md", &agent("a", "Both.\n"))]).build("");
    assert_eq!(dir.body(BUILT), "Both.\n");
    assert_eq!(dir.files("dist/vscode/agents"), ["a.md", "b.md", "d.md"]);
    assert_eq!(dir.json(MANIFEST)["version"], 2);
}

#[test]
fn a_merge_conflict_with_a_persons_edit_on_one_side_stops_the_build() {
    let dir = built();
    let commit = || assert!(dir.git("add -A") && dir.git("commit -m change"));
    assert!(dir.git("init"));
    commit();
    assert!(dir.git("switch -c side"));
    dir.write(BUILT, dir.read(BUILT).replace("One.", "By hand."));
    commit();
    assert!(dir.git("switch main"));
    dir.write("agents/a.md", agent("a", "Two.\n"));
    dir.run("build").exits(0);
    commit();
    assert!(!dir.git("merge side"));
    assert!(dir.run("build").exits(1).stderr.contains("merge conflict"));
    assert!(dir.read(BUILT).contains("By hand."));
    assert!(dir.build("--force").read("dist/.arcus-backup/1/vscode/agents/a.md").contains("By hand."));
}

#[test]
fn drift_is_a_missing_edited_old_or_left_over_file() {
    let drift = |change: &dyn Fn(&Dir)| {
        let dir = built();
        change(&dir);
        let diagnostics = dir.diagnostics("--drift --host vscode");
        diagnostics.iter().map(|it| format!("{} {}", it["rule"], it["message"]).replace('"', "")).collect::<Vec<_>>()
    };
    assert_eq!(drift(&|dir| fs::remove_file(dir.path(BUILT)).unwrap()), ["stale-output a built file is missing"]);
    assert_eq!(drift(&|dir| dir.write(BUILT, "x")), ["stale-output a built file was edited"]);
    assert_eq!(drift(&|dir| dir.write("docs/x.txt", "y")), ["stale-output a built file is out of date"]);
    assert_eq!(
        drift(&|dir| fs::remove_file(dir.path("agents/b.md")).unwrap()),
        ["stale-output a built file is left over"]
    );
    #[cfg(unix)]
    assert_eq!(
        drift(&|dir| fs::set_permissions(dir.path("docs/x.txt"), std::os::unix::fs::PermissionsExt::from_mode(0o755))
            .unwrap()),
        ["stale-output a built file is out of date"]
    );
}

#[test]
fn a_file_can_become_a_folder_and_back() {
    let dir = built();
    fs::remove_file(dir.path("docs/x.txt")).unwrap();
    let dir = dir.with(&[("docs/x.txt/inner", "i")]).build("");
    assert_eq!(dir.files("dist/vscode/docs"), ["x.txt/inner"]);
    fs::remove_dir_all(dir.path("docs/x.txt")).unwrap();
    assert_eq!(dir.with(&[("docs/x.txt", "x")]).build("").files("dist/vscode/docs"), ["x.txt"]);
}

#[test]
fn a_manifest_cannot_reach_outside_the_output_or_come_from_a_newer_arcus() {
    let dir = built();
    let manifest = dir.read(MANIFEST);
    dir.write(MANIFEST, manifest.replace("vscode/docs/x.txt", "../docs/x.txt"));
    dir.run("build --force").exits(2);
    assert!(dir.has("docs/x.txt"));
    dir.write(MANIFEST, manifest.replace("\"version\": 2", "\"version\": 3"));
    assert!(dir.run("build").exits(2).stderr.contains("newer arcus"));
}

#[test]
fn the_first_manifest_format_is_read() {
    let manifest = r#"{"version": 1, "files": [
        {"path":"vscode/old.md","hosts":["vscode"],"sha256":"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"},
        {"path":"settings.json","hosts":["vscode"],"entry":{"keys":["a","b"],"in_list":true,"value":1}}]}"#;
    let dir = Dir::agent("tools: Read", "").with(&[
        (MANIFEST, manifest),
        ("dist/vscode/old.md", "abc"),
        ("dist/settings.json", r#"{"a": {"b": [2, 1]}}"#),
    ]);
    let dir = dir.build("");
    assert!(!dir.has("dist/vscode/old.md"));
    assert_eq!(dir.read("dist/settings.json"), r#"{"a": {"b": [2]}}"#);
}

#[cfg(unix)]
#[test]
fn no_link_makes_it_write_outside_the_output_or_over_the_source() {
    let (dir, outside) = (built(), Dir::empty());
    fs::remove_dir_all(dir.path("dist/vscode/agents")).unwrap();
    std::os::unix::fs::symlink(outside.path(""), dir.path("dist/vscode/agents")).unwrap();
    dir.run("build --force").exits(1);
    assert_eq!(outside.files(""), [""; 0]);

    let dir = Dir::agent("tools: Read", "").with(&[(".opencode/keep", "")]);
    std::os::unix::fs::symlink("../agents", dir.path(".opencode/agents")).unwrap();
    let source = dir.read("agents/a.md");
    assert!(dir.run("build --scope project --force").exits(1).stderr.contains("would replace a source file"));
    assert_eq!(dir.read("agents/a.md"), source);
}
