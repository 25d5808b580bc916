//! Which files ship, and where definitions are found.

use crate::support::{Dir, definition};

fn plugin(files: &[(&str, &str)]) -> Dir {
    Dir::agent("tools: Read", "Run scripts/go.sh.").with(files)
}

/// What ships to Claude Code besides the agent and the generated files.
fn shipped(dir: &Dir) -> Vec<String> {
    let mut files = dir.files("dist/claude-code");
    files.retain(|path| !["agents/a.md", ".claude-plugin/plugin.json", "INSTALL.arcus.md"].contains(&path.as_str()));
    files
}

#[cfg(unix)]
#[test]
fn a_resource_keeps_its_bytes_and_its_run_bit() {
    use std::os::unix::fs::PermissionsExt;
    let (dir, bytes) = (plugin(&[("scripts/go.sh", "")]), b"\xff\xfe\0\r\n");
    dir.write("docs/raw.md", bytes);
    std::fs::set_permissions(dir.path("scripts/go.sh"), PermissionsExt::from_mode(0o555)).unwrap();
    let dir = dir.build("");
    for host in crate::support::HOSTS {
        let runs =
            |path: &str| dir.path(&format!("dist/{host}/{path}")).metadata().unwrap().permissions().mode() & 0o100 != 0;
        assert!(runs("scripts/go.sh") && !runs("docs/raw.md"));
        assert_eq!(std::fs::read(dir.path(&format!("dist/{host}/docs/raw.md"))).unwrap(), bytes);
    }
}

#[test]
fn hidden_ignored_excluded_and_output_files_do_not_ship() {
    let dir = plugin(&[
        (".env", "KEY=1"),
        ("docs/.secret", ""),
        (".gitignore", "*.log\n!keep.log\n"),
        ("docs/a.log", ""),
        ("docs/keep.log", ""),
        ("tests/t.sh", ""),
        ("plugin.json", "{}"),
        ("agents/README.md", "About the agents."),
        ("arcus.toml", "exclude = [\"tests/**\"]"),
    ]);
    let summary = dir.build("--out other").build("");
    assert_eq!(shipped(&summary.build("")), ["docs/keep.log"]);
}

#[test]
fn custom_paths_replace_or_add_as_on_claude_code() {
    let dir = plugin(&[
        (
            ".claude-plugin/plugin.json",
            r#"{"name": "kit", "agents": ["./x/b.md"], "skills": "./more", "commands": "./x/run"}"#,
        ),
        ("x/b.md", &definition("b", "tools: Read", "")),
        ("x/run/c.md", "Go."),
        ("skills/one/SKILL.md", &definition("one", "", "")),
        ("more/two/skill.md", &definition("two", "", "")),
        ("more/two/notes.txt", ""),
    ]);
    assert!(dir.run("build").exits(0).stdout.contains("(the manifest does not list it): agents/a.md"));
    assert_eq!(
        shipped(&dir),
        [
            "agents/b.md",
            "commands/c.md",
            "more/two/notes.txt",
            "skills/one/SKILL.md",
            "skills/two/SKILL.md",
            "skills/two/notes.txt"
        ]
    );
    assert_eq!(dir.json("dist/claude-code/.claude-plugin/plugin.json"), serde_json::json!({"name": "kit"}));
}

#[test]
fn a_manifest_is_checked_like_any_other_file() {
    let errors = |manifest| plugin(&[(".claude-plugin/plugin.json", manifest)]).errors("");
    assert_eq!(errors(r#"{"name": "my kit"}"#), ["invalid-value .claude-plugin/plugin.json:1:10"]);
    assert_eq!(errors(r#"{"name": "kit", "skills": "../x"}"#), ["unsafe-path .claude-plugin/plugin.json:1:27"]);
    assert_eq!(errors(r#"{"name": "kit", "skills": "./x"}"#), ["invalid-value .claude-plugin/plugin.json:1:27"]);
    assert_eq!(errors(r#"{"name": "kit", "agnets": []}"#), ["unknown-field .claude-plugin/plugin.json:1:17"]);
    assert_eq!(
        errors(r#"{"name": "kit", "settings": {"agent": "a"}}"#),
        ["ignored-field .claude-plugin/plugin.json:1:17 copilot-cli,vscode,opencode"]
    );
}

#[test]
fn a_skill_that_no_host_would_find_is_refused() {
    let skill = definition("s", "", "");
    assert_eq!(plugin(&[("skills/s.md", &skill)]).errors(""), ["misplaced-file skills/s.md:1:1"]);
    assert_eq!(
        plugin(&[("skills/group/s/SKILL.md", &skill)]).errors(""),
        ["misplaced-file skills/group/s/SKILL.md:1:1"]
    );
}

#[cfg(unix)]
#[test]
fn a_link_is_ordinary_inside_the_repository_and_refused_outside() {
    let (dir, outside) = (plugin(&[("docs/a.txt", "A")]), Dir::empty().with(&[("key", "secret")]));
    let link = |to: &std::path::Path, from: &str| std::os::unix::fs::symlink(to, dir.path(from)).unwrap();
    link("a.txt".as_ref(), "docs/b.txt");
    dir.run("build").exits(0);
    assert_eq!(dir.read("dist/vscode/docs/b.txt"), "A");
    link(&outside.path("key"), "docs/key");
    link("..".as_ref(), "docs/up");
    link(&outside.path(""), "outside");
    assert_eq!(dir.errors("--allow unsafe-path"), ["unsafe-path docs/key:1:1 outside:1:1", "unsafe-path docs/up:1:1"]);
}

#[test]
fn an_earlier_output_is_no_resource_and_hides_none() {
    let dir = plugin(&[("docs/x.txt", "")]).build("--out docs").build("--out .").build("");
    assert_eq!(shipped(&dir), ["docs/x.txt"]);
}

#[test]
fn a_readme_with_a_description_is_a_definition() {
    let dir = plugin(&[("commands/readme.md", "---\ndescription: Writes a README.\n---\n")]).build("");
    assert_eq!(shipped(&dir), ["commands/readme.md"]);
}

#[test]
fn an_archive_of_the_plugin_is_no_resource() {
    let dir = plugin(&[("data-1.0.0.tar.gz", "")]);
    dir.run("package --set-version 1.0.0-rc.1").exits(0);
    for name in dir.files("dist/packages").iter().filter(|name| name.ends_with("gz")) {
        std::fs::copy(dir.path(&format!("dist/packages/{name}")), dir.path(name)).unwrap();
    }
    assert!(dir.run("build").exits(0).stdout.contains("kit-1.0.0-rc.1-opencode.tgz"));
    assert_eq!(shipped(&dir), ["data-1.0.0.tar.gz"]);
}

#[test]
fn a_script_elsewhere_in_a_project_has_to_be_there() {
    let errors = |command: &str| {
        let hooks =
            serde_json::json!({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": command}]}]}});
        let files = [(".claude/settings.json", &*hooks.to_string()), ("bin/guard.sh", ""), (".gitignore", ".venv/")];
        let errors = Dir::empty().with(&files).errors("--host opencode");
        errors.iter().map(|error| error.split(' ').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    for command in [r#""$CLAUDE_PROJECT_DIR"/bin/gaurd.sh"#, "sh bin/gaurd.sh", "./gaurd"] {
        assert_eq!(errors(command), ["missing-script"], "{command}");
    }
    for command in ["sh ./bin/guard.sh", ".venv/bin/python bin/guard.sh", "cd web && sh bin/x.sh", "/bin/true"] {
        assert_eq!(errors(command), [""; 0], "{command}");
    }
    #[cfg(unix)]
    assert_eq!(errors("bin/guard.sh"), ["non-executable-script"]);
}
