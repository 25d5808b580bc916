//! What `arcus lockdown` writes. tests/real_hosts/lockdown.rs shows that it holds.

use serde_json::{Value, json};

use crate::support::Dir;

const MANIFEST: &str = "out/.arcus-manifest.json";

fn locked(host: &str) -> Dir {
    let dir = Dir::empty();
    dir.run(&format!("lockdown --host {host} --out out")).exits(0);
    dir
}

#[test]
fn lockdown_json_names_each_file_by_its_whole_path() {
    let dir = locked("gemini-cli");
    assert_eq!(dir.files(""), [MANIFEST, "out/lockdown.json", "out/policy.toml", "out/settings.json"]);
    let written = dir.json("out/lockdown.json");
    let keys = ["version", "host", "evidence", "program", "arguments", "environment", "files", "offered", "remains"];
    assert!(written.as_object().unwrap().keys().eq(keys));
    assert_eq!((&written["version"], &written["program"]), (&json!(1), &json!("gemini")));
    let out = dunce::canonicalize(dir.path("out")).unwrap();
    let argument = format!("--admin-policy={}/policy.toml", out.display());
    assert!(written["arguments"].as_array().unwrap().contains(&argument.into()));
    assert_eq!(written["environment"]["GEMINI_CLI_SYSTEM_SETTINGS_PATH"], format!("{}/settings.json", out.display()));
    assert_eq!(
        written["files"][1],
        json!({"path": "settings.json", "install-as": "/etc/gemini-cli/settings.json", "must-install": false})
    );
    assert_eq!(dir.read("out/policy.toml"), "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n");
    assert_eq!(
        dir.run("lockdown --host gemini-cli --out out --format json").exits(0).stdout,
        dir.read("out/lockdown.json")
    );
}

#[test]
fn tool_names_come_from_the_hosts_table() {
    let dir = locked("qwen-code");
    let table: Value = serde_json::from_str(&dir.run("hosts qwen-code --format json").exits(0).stdout).unwrap();
    let rows = table["hosts"][0]["tools"]["rows"].as_array().unwrap();
    let names: Vec<_> = rows.iter().map(|row| row["name"].as_str().unwrap()).collect();
    assert!(names.len() >= 67 && names.contains(&"monitor"));
    assert_eq!(dir.json("out/settings.json")["tools"]["disabled"], json!(names));
    assert!(dir.read("out/lockdown.json").contains(&format!("\"--exclude-tools={}\"", names.join(","))));
}

#[cfg(unix)]
#[test]
fn kiro_has_files_to_install_and_cannot_be_verified() {
    let dir = Dir::empty();
    let printed = dir.run("lockdown --host kiro --out out --verify").exits(2).stdout;
    assert!(printed.contains("does nothing until you install it as /etc/kiro/managed-settings.json"), "{printed}");
    assert!(printed.contains("error: kiro: it cannot be verified"), "{printed}");
    assert_eq!(dir.json("out/lockdown.json")["evidence"], "docs 3.1.0");
}

#[test]
fn a_file_that_it_did_not_write_stops_it() {
    let foreign = Dir::empty().with(&[("out/settings.json", "mine")]);
    let edited = locked("qwen-code").with(&[("out/settings.json", "mine")]);
    // The service that uses another host's policy would go on without it.
    for dir in [foreign, edited, locked("opencode")] {
        let contents = || dir.files("").iter().map(|path| (path.clone(), dir.read(path))).collect::<Vec<_>>();
        let before = contents();
        assert!(dir.run("lockdown --host qwen-code --out out").exits(2).stderr.contains("is in the way"));
        assert_eq!(contents(), before);
    }
}

#[cfg(unix)]
#[test]
fn it_writes_through_no_link() {
    let dir = Dir::empty().with(&[("elsewhere.json", "mine"), ("out/keep", "")]);
    std::os::unix::fs::symlink("../elsewhere.json", dir.path("out/lockdown.json")).unwrap();
    dir.run("lockdown --host goose --out out").exits(2);
    assert_eq!(dir.read("elsewhere.json"), "mine");
}

#[test]
fn it_replaces_its_own_files_after_the_folder_has_moved() {
    let dir = locked("opencode");
    std::fs::rename(dir.path("out"), dir.path("moved")).unwrap();
    dir.run("lockdown --host opencode --out moved").exits(0);
    assert!(dir.read("moved/lockdown.json").contains("moved/opencode.json"));
}

#[test]
fn a_build_and_a_lockdown_leave_each_others_files_alone() {
    let dir = Dir::agent("tools: Read", "You read.\n").build("");
    dir.run("lockdown --host opencode --out dist").exits(0);
    let files = dir.files("dist");
    assert!(dir.has("dist/opencode/agents/a.md") && dir.has("dist/opencode.json"));
    assert_eq!(dir.build("").files("dist"), files);
}

#[test]
fn bad_arguments_write_nothing() {
    let dir = Dir::empty();
    for (arguments, words) in [
        ("--host vscode --out out", "no lockdown for `vscode`"),
        ("--host gose --out out", "did you mean `goose`?"),
        ("--host gemini-cli --out a,b", "no comma"),
        ("--host goose --out out --timeout 5", "--verify"),
    ] {
        let run = dir.run(&format!("lockdown {arguments}")).exits(2);
        assert!(run.stderr.contains(words), "{}", run.stderr);
    }
    assert!(dir.files("").is_empty());
}

#[cfg(unix)]
#[test]
fn a_missing_host_is_no_pass() {
    let run = Dir::empty().run("lockdown --host goose --out out --verify --host-bin goose=missing").exits(2);
    assert!(run.stdout.contains("is not a program"), "{}", run.stdout);
}

#[cfg(windows)]
#[test]
fn windows_says_that_it_runs_no_host() {
    let run = Dir::empty().run("lockdown --host goose --out out --verify").exits(2);
    assert!(run.stderr.contains("on Windows, use WSL"), "{}", run.stderr);
}
