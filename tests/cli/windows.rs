//! What a user on Windows gets. Each test runs on every system, and so shows that they agree.

use crate::support::Dir;

const HOOKS: &str =
    r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "\"${CLAUDE_PLUGIN_ROOT}/go.sh\""}]}]}}"#;

/// A repository whose git sees no run bits, as on Windows, with a hook that starts `go.sh`.
fn without_run_bits() -> Dir {
    let dir = Dir::agent("tools: Read", "Go.\n").with(&[("hooks/hooks.json", HOOKS), ("go.sh", "#!/bin/sh\ntrue\n")]);
    assert!(dir.git("init") && dir.git("config core.filemode false") && dir.git("add --all"));
    dir
}

#[test]
fn a_script_is_executable_when_git_says_so() {
    let dir = without_run_bits();
    let [finding] = &dir.diagnostics("")[..] else { panic!("{:?}", dir.findings("")) };
    assert_eq!(finding["rule"], "non-executable-script");
    assert!(finding["help"].as_str().unwrap().contains("git add --chmod=+x"));
    assert!(dir.git("add --chmod=+x go.sh"));
    assert_eq!(dir.errors(""), [""; 0]);
}

#[test]
fn a_build_says_how_to_commit_its_scripts_until_git_has_their_run_bits() {
    let dir = without_run_bits();
    assert!(dir.git("add --chmod=+x go.sh"));
    let commands = || {
        let summary = dir.run("build --host claude-code").exits(0).stdout;
        summary.lines().filter_map(|line| Some(line.strip_prefix("git ")?.to_owned())).collect::<Vec<_>>()
    };
    let drift = || dir.errors("--drift --host claude-code");
    assert_eq!(commands(), [""; 0], "the output is not committed");

    assert!(dir.git("add dist"));
    assert_eq!(commands(), ["add --chmod=+x -- dist/claude-code/go.sh"]);
    assert_eq!(drift(), ["stale-output dist/claude-code/go.sh:1:1 claude-code"]);
    assert!(dir.git(&commands()[0]) && commands().is_empty() && drift().is_empty());

    // A new script, whose source git does not have either.
    dir.write("new.sh", "#!/bin/sh\n");
    #[cfg(unix)]
    std::fs::set_permissions(dir.path("new.sh"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    assert_eq!(commands(), ["add --chmod=+x -- dist/claude-code/new.sh new.sh"]);
    assert!(dir.git(&commands()[0]) && dir.git("add --chmod=-x new.sh"));
    assert_eq!(commands(), ["add --chmod=-x -- dist/claude-code/new.sh"]);
}

#[cfg(windows)]
#[test]
fn outside_git_a_script_is_known_by_its_first_line() {
    let errors =
        |script| Dir::plugin(&[("hooks/hooks.json", HOOKS), ("go.sh", script)]).findings_of("non-executable-script");
    assert_eq!((errors("#!/bin/sh\n").len(), errors("true\n").len()), (0, 1));
}

// Windows cannot make these files.
#[cfg(unix)]
#[test]
fn a_name_that_windows_cannot_hold_is_a_finding() {
    use crate::support::definition;

    let with = |paths: &[&str]| {
        let dir = Dir::agent("tools: Read", "Go.");
        paths.iter().for_each(|path| dir.write(path, definition("other", "", "Go.").replace("name: other\n", "")));
        dir
    };
    for path in ["docs/aux.md", "NUL", "a/COM1.tar.gz", "a/lpt².txt", "a/12:00.log", "a/why?.md", "a/end.", "a /b"] {
        assert_eq!(with(&[path]).errors(""), [format!("unportable-name {path}:1:1")]);
    }
    assert_eq!(
        with(&["commands/git:push.md"]).errors("--host claude-code"),
        ["unportable-name commands/git:push.md:1:1 claude-code"]
    );
    assert_eq!(with(&["docs/con/a.txt", "docs/con/b.txt"]).errors(""), ["unportable-name docs/con/a.txt:1:1"]);
    assert_eq!(with(&["auxiliary.md", "a/com10", "a/console.log", "a/x.aux", "a/b. c"]).errors(""), [""; 0]);

    let renamed = Dir::plugin(&[("agents/aux.md", &definition("helper", "tools: Read", "Go."))]);
    assert_eq!(renamed.errors(""), ["unportable-name agents/aux.md:1:1"]);
    assert!(with(&["a/12:00.log"]).build("--allow unportable-name").has("dist/claude-code/a/12:00.log"));
    assert_eq!(with(&["aux.txt"]).with(&[("arcus.toml", "exclude = ['aux.txt']")]).errors(""), [""; 0]);
}
