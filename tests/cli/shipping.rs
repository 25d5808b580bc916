//! A build ships what a clone has, and a release stops for what nobody has decided on.

use crate::support::{Dir, HOSTS, definition};

const GUARD: &str = r#"{"hooks": {"PreToolUse": [{"hooks": [
    {"type": "command", "command": "python3 \"${CLAUDE_PLUGIN_ROOT}/hooks/guard.py\""}]}]}}"#;

/// A plugin at the root of its repository. git tracks every file, ignored or not.
fn repository(files: &[(&str, &str)]) -> Dir {
    commit(Dir::plugin(&[("skills/a/SKILL.md", &definition("a", "", "Go."))]).with(files))
}

fn commit(dir: Dir) -> Dir {
    assert!(dir.git("init") && dir.git("add --all --force") && dir.git("commit --message Start"));
    dir
}

/// What ships to Claude Code besides the skill and the generated files.
fn shipped(dir: &Dir) -> Vec<String> {
    let mut files = dir.files("dist/claude-code");
    files.retain(|path| !["skills/a/SKILL.md", ".claude-plugin/plugin.json", "INSTALL.arcus.md"].contains(&&**path));
    files
}

/// The files that stop a release.
fn undecided(dir: &Dir) -> Vec<String> {
    let run = dir.run("package --set-version 1.0.0 --host claude-code --format json");
    let report: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    let findings = report["diagnostics"].as_array().unwrap().iter().filter(|it| it["rule"] == "undecided-file");
    let locations = findings.flat_map(|finding| finding["locations"].as_array().unwrap());
    let files: Vec<_> = locations.map(|location| location["file"].as_str().unwrap().to_owned()).collect();
    run.exits((!files.is_empty()).into());
    files
}

#[test]
fn every_tracked_file_ships_though_nothing_mentions_it() {
    let files =
        ["core/rules.py", "dist/server.js", "hooks/guard.py", "package.json", "skills/a/.eslintrc.json", "x.log"];
    let dir = repository(&[&files.map(|path| (path, "{}"))[..], &[(".gitignore", "*.log\ndist\n")]].concat());
    dir.write("hooks/hooks.json", GUARD);
    dir.write("y.log", "");
    dir.write("skills/a/.scratch", "");
    dir.write("dist/untracked.js", "");
    assert!(dir.run("build").exits(0).stdout.contains("ships 6 files (12 B)"));
    let mut found = shipped(&dir.build(""));
    found.retain(|path| path != "hooks/hooks.json");
    assert_eq!(found, files);
}

#[test]
fn committed_output_does_not_ship_into_the_next_build() {
    let dir = commit(repository(&[("dist/server.js", ""), ("package.json", "{}")]).build("").build("--scope project"));
    dir.run("check --drift").exits(0);
    dir.run("check --drift --scope project").exits(0);
    assert_eq!(shipped(&dir.build("")), ["dist/server.js", "package.json"]);
}

#[test]
fn a_plugin_in_a_subfolder_gets_the_licence_of_its_repository() {
    let skill = definition("a", "", "Go.");
    let files = [("arcus.toml", "source = 'p/kit'"), ("p/kit/skills/a/SKILL.md", &skill), ("LICENSE", "Outer")];
    let dir = commit(Dir::empty().with(&files).with(&[("license-check.sh", "")])).build("");
    assert_eq!(shipped(&dir), ["LICENSE"]);
    assert!(HOSTS.iter().all(|host| dir.read(&format!("dist/{host}/LICENSE")) == "Outer"));
    assert!(!dir.run("diff").exits(0).stdout.contains("LICENSE"));
    assert_eq!(shipped(&dir.with(&[("p/kit/COPYING", "Own")]).build("")), ["COPYING"]);
}

#[test]
fn what_is_no_part_of_a_plugin_ships_only_by_its_very_path() {
    let files = [
        ".claude/settings.json",
        ".codex-plugin/plugin.json",
        ".github/copilot-instructions.md",
        "AGENTS.md",
        "CLAUDE.md",
        "gemini-extension.json",
        "skills/a/notes.local.md",
    ];
    let dir = repository(&files.map(|path| (path, "{}"))).with(&[("arcus.toml", "include = ['**', 'skills']")]);
    dir.write("vendor/lib/a.txt", "");
    assert!(dir.git("init vendor/lib"));
    let dir = dir.build("");
    assert_eq!(shipped(&dir), [""; 0]);
    let dir = dir.with(&[("arcus.toml", "include = ['/CLAUDE.md', 'vendor/lib']")]).build("");
    assert_eq!(shipped(&dir), ["CLAUDE.md", "vendor/lib/a.txt"]);
}

#[test]
fn an_ignored_hidden_or_secret_file_ships_only_by_its_very_path() {
    let key = "-----BEGIN PRIVATE KEY-----";
    let files = [("data/.notes", ""), ("data/built.bin", ""), ("data/prod.env", ""), ("data/tls.pem", key)];
    let dir = repository(&[(".gitignore", "*.bin"), ("data/ca.pem", "-----BEGIN CERTIFICATE-----")]).with(&files);
    #[cfg(unix)]
    std::os::unix::fs::symlink("prod.env", dir.path("data/plain.txt")).unwrap();
    let dir = dir.with(&[("arcus.toml", "include = ['data', 'data/*', '**/.notes', '*.env']")]).build("");
    assert_eq!(shipped(&dir), ["data/ca.pem"]);
    let config = format!("include = {:?}", files.map(|(path, _)| path));
    assert_eq!(shipped(&dir.with(&[("arcus.toml", &config)]).build("")).len(), 5);
}

#[test]
fn a_tracked_secret_is_a_finding_until_it_is_named() {
    let dir = repository(&[(".env", "KEY=1"), (".env.example", "KEY="), ("skills/a/id_rsa", "x")]);
    assert_eq!(dir.errors(""), ["tracked-secret .env:1:1 skills/a/id_rsa:1:1"]);
    let dir = dir.build("--allow tracked-secret");
    assert_eq!(shipped(&dir), [".env.example"]);
    let dir = dir.with(&[("arcus.toml", "exclude = ['.env']\ninclude = ['skills/a/id_rsa']")]).build("");
    assert_eq!(shipped(&dir), [".env.example", "skills/a/id_rsa"]);
}

#[test]
fn a_mention_of_a_file_that_does_not_ship_is_a_finding() {
    let body =
        "Read [it](refs/a.md), `${CLAUDE_PLUGIN_ROOT}/CLAUDE.md`\nand ../../tests/data/x.json. Run tests/all.sh.";
    let hooks = GUARD.replace("hooks/guard.py", "tests/data");
    let files = ["skills/a/refs/a.md", "CLAUDE.md", "tests/data/x.json", "tests/all.sh"].map(|path| (path, ""));
    let dir = repository(&files).with(&[
        ("skills/a/SKILL.md", &definition("a", "", body)),
        ("hooks/hooks.json", &hooks),
        ("README.md", "See [the tests](tests/all.sh)."),
        ("arcus.toml", "exclude = ['/tests', 'refs']"),
    ]);
    let mut places: Vec<_> = dir.errors("").iter().map(|it| it.replace("unshipped-file ", "")).collect();
    places.sort();
    let in_skill = ["skills/a/SKILL.md:5:11", "skills/a/SKILL.md:5:24", "skills/a/SKILL.md:6:5"];
    assert_eq!(places, [&["hooks/hooks.json:2:69"], &in_skill[..]].concat());
}

#[test]
fn a_skill_in_another_repository_does_not_vanish() {
    let dir = repository(&[]).with(&[("skills/b/SKILL.md", &definition("b", "", ""))]);
    assert!(dir.git("init skills/b"));
    assert_eq!(dir.errors(""), ["unshipped-file skills/b:1:1"]);
    assert_eq!(shipped(&dir.with(&[("arcus.toml", "include = ['skills/b']")]).build("")), ["skills/b/SKILL.md"]);
}

#[test]
fn a_release_stops_for_each_file_that_nobody_has_decided_on() {
    let files =
        ["README.md", "bin/x", "core/a.py", "core/b.py", "refs/a.md", "skills/a/.eslintrc.json", "skills/a/a.log"];
    let dir = repository(&files.map(|path| (path, "x"))).with(&[
        (".gitignore", "*.log"),
        ("skills/a/SKILL.md", &definition("a", "", "Read ${CLAUDE_PLUGIN_ROOT}/refs/a.md.")),
    ]);
    let all = ["bin", "core", "skills/a/.eslintrc.json", "skills/a/a.log"];
    assert_eq!(undecided(&dir), all);
    assert!(!dir.has("dist"));
    assert!(dir.run("build --strict --host claude-code").exits(0).stdout.contains(&all.join(", ")));

    let listed = dir.run("init").exits(0).stdout;
    assert!(all.iter().all(|path| listed.contains(&format!("/{path}"))), "{listed}");
    assert!(!dir.read("arcus.toml").contains("clude"));

    dir.write("arcus.toml", "include = ['core/a.py', 'skills/**']\nexclude = ['/bin']");
    assert_eq!(undecided(&dir), all[1..]);
    dir.write("arcus.toml", "include = ['/core', '.eslintrc.json']\nexclude = ['/bin', '*.log']");
    assert_eq!(undecided(&dir), [""; 0]);
}

#[test]
fn a_release_lists_the_files_that_git_does_not_track() {
    let dir = repository(&[("skills/a/old.txt", "")]).with(&[("skills/a/new.txt", "")]);
    let summary = dir.run("package --set-version 1.0.0").exits(0).stdout;
    assert!(
        summary.contains("skills/a/new.txt, which git does not track") && !summary.contains("old.txt"),
        "{summary}"
    );
}

#[test]
fn a_release_of_a_project_folder_holds_nothing_of_the_hosts_or_the_users() {
    let private = [
        ".claude/CLAUDE.local.md",
        ".claude/CLAUDE.md",
        ".claude/history.jsonl",
        ".claude/projects/p/1.jsonl",
        ".claude/settings.json",
        ".claude/settings.local.json",
        ".claude/worktrees/w/src/main.rs",
    ];
    let dir = Dir::empty().with(&private.map(|path| (path, "{}")));
    let dir = dir.with(&[(".claude/skills/a/SKILL.md", &definition("a", "", "")), (".claude/lib/x.sh", "")]);
    dir.run("package --set-version 1.0.0 --host claude-code --tree out").exits(0);
    let mut files: Vec<_> = dir.files("out").iter().map(|path| path.rsplit('/').next().unwrap().to_owned()).collect();
    files.sort();
    let generated = [".arcus-manifest.json", "INSTALL.claude-code.md"];
    assert_eq!(files, [&generated[..], &["SKILL.md", "marketplace.json", "plugin.json", "x.sh"]].concat());
}

#[test]
fn the_exclude_file_of_git_holds_in_a_worktree_and_in_a_submodule() {
    let dir = repository(&[]);
    dir.write(".git/info/exclude", "private.txt\n");
    assert!(dir.git("worktree add tree"));
    assert!(dir.git("clone --separate-git-dir .git/sub . sub"));
    dir.write(".git/sub/info/exclude", "private.txt\n");
    for folder in ["tree", "sub"] {
        dir.write(&format!("{folder}/skills/a/private.txt"), "");
        dir.write(&format!("{folder}/skills/a/public.txt"), "");
        dir.run(&format!("-C {folder} build")).exits(0);
        assert_eq!(dir.files(&format!("{folder}/dist/vscode/skills/a")), ["SKILL.md", "public.txt"]);
    }
}

#[cfg(unix)]
#[test]
fn a_checkout_with_links_as_text_and_no_run_bits_builds_the_same_bytes() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let dir = Dir::plugin(&[
        ("shared/a/SKILL.md", &definition("a", "", "Go.")),
        ("shared/a/run.sh", "#!/bin/sh\n"),
        ("shared/hooks.json", &GUARD.replace("python3 ", "")),
        ("skills/.keep", ""),
        ("hooks/.keep", ""),
    ]);
    let set_mode =
        |path: &str, mode| std::fs::set_permissions(dir.path(path), PermissionsExt::from_mode(mode)).unwrap();
    set_mode("shared/a/run.sh", 0o755);
    symlink("../shared/a", dir.path("skills/a")).unwrap();
    symlink("../skills/a/run.sh", dir.path("hooks/guard.py")).unwrap();
    symlink("../shared/hooks.json", dir.path("hooks/hooks.json")).unwrap();
    assert!(dir.git("init") && dir.git("add --all") && dir.git("commit --message Start"));
    assert!(dir.git("clone . unix") && dir.git("clone --config core.symlinks=false . windows"));
    assert!(dir.git("-C windows config core.fileMode false") && !dir.path("windows/skills/a").is_dir());
    set_mode("windows/shared/a/run.sh", 0o644);
    set_mode("windows/skills/.keep", 0o777);

    let [unix, windows] = ["unix", "windows"].map(|clone| {
        dir.run(&format!("-C {clone} build")).exits(0);
        let describe = |path: String| {
            let whole = format!("{clone}/dist/{path}");
            (path, dir.read(&whole), dir.path(&whole).metadata().unwrap().permissions().mode())
        };
        dir.files(&format!("{clone}/dist")).into_iter().map(describe).collect::<Vec<_>>()
    });
    assert!(unix.iter().any(|(path, _, mode)| path == "claude-code/hooks/guard.py" && mode & 0o100 != 0));
    assert_eq!(unix, windows);
}

#[test]
fn a_decision_is_never_asked_for_the_manifest_and_excluding_it_is_refused() {
    let dir = repository(&[(".claude-plugin/README.md", "Notes.")]);
    assert_eq!(undecided(&dir), [".claude-plugin/README.md"]);
    dir.write("arcus.toml", "exclude = ['/.claude-plugin']");
    assert_eq!(dir.errors(""), ["unshipped-file .claude-plugin/plugin.json:1:1"]);
}

#[cfg(unix)]
#[test]
fn a_link_brings_in_no_personal_file_or_transcript() {
    let dir = repository(&[("CLAUDE.local.md", "Mine."), (".claude/projects/p/1.jsonl", "{}")]);
    std::os::unix::fs::symlink("../../CLAUDE.local.md", dir.path("skills/a/notes.md")).unwrap();
    std::os::unix::fs::symlink("../../.claude/projects", dir.path("skills/a/history")).unwrap();
    assert_eq!(shipped(&dir.build("")), [""; 0]);
}

#[test]
fn a_private_key_is_known_by_its_text() {
    let key = "-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1rZXktdjEAAAAA\n";
    let account = serde_json::json!({"private_key": key}).to_string();
    for (name, text) in [("example.com.key", key), ("deploy_key", key), ("account.json", &account)] {
        let path = format!("skills/a/{name}");
        assert_eq!(repository(&[(&path, text)]).errors(""), [format!("tracked-secret {path}:1:1")]);
    }
    let sample = r#"{"private_key": "-----BEGIN PRIVATE KEY-----\n..."}"#;
    assert_eq!(repository(&[("skills/a/sample.json", sample), ("skills/a/.env.example", "A=")]).errors(""), [""; 0]);
}

#[test]
fn a_checkout_with_crlf_ships_the_line_ends_that_were_committed() {
    let files = [("skills/a/run.sh", "#!/bin/sh\ntrue\n"), ("docs/a.md", "See kit:a.\n"), ("run.bat", "rem\n")];
    let dir = repository(&[&files[..], &[(".gitattributes", "*.bat text eol=crlf\n")]].concat());
    assert!(dir.git("config core.autocrlf true"));
    for (path, _) in files {
        std::fs::remove_file(dir.path(path)).unwrap();
    }
    assert!(dir.git("checkout ."));
    assert_eq!(dir.read("skills/a/run.sh"), "#!/bin/sh\r\ntrue\r\n");
    let dir = dir.build("--host opencode");
    let built = files.map(|(path, _)| dir.read(&format!("dist/opencode/{path}")));
    assert_eq!(built, ["#!/bin/sh\ntrue\n", "See a.\n", "rem\r\n"]);
}

#[test]
fn a_script_that_opens_a_file_which_does_not_ship_is_refused() {
    let dir = repository(&[("hooks/start.sh", "cat \"$CLAUDE_PLUGIN_ROOT/AGENTS.md\"\n"), ("AGENTS.md", "Rules.")]);
    assert_eq!(dir.errors(""), ["unshipped-file hooks/start.sh:1:26"]);
    dir.write("arcus.toml", "include = ['AGENTS.md']");
    assert!(dir.build("").has("dist/vscode/AGENTS.md"));
}

#[test]
fn a_made_up_path_in_a_skill_decides_nothing() {
    let skill = definition("a", "", "Run `pytest tests/exact/path.py`, as docs/testing.md says.");
    let dir = repository(&[("tests/own.py", "1"), ("docs/testing.md", "Hi."), ("skills/a/SKILL.md", &skill)]);
    assert_eq!(undecided(&dir), ["tests"]);
}
