//! User scope, for a user whose variables move a host's folder.

use crate::support::{Dir, definition};

const NOTHING: [&str; 0] = [];
const HOOK: &str = r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo"}]}]}}"#;
const BUILD: &str = "build --scope user --host claude-code,copilot-cli,opencode";

fn kit() -> Dir {
    let dir = Dir::empty().with(&[
        ("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#),
        ("kit/agents/a.md", &definition("a", "tools: Read", "")),
        ("kit/hooks/hooks.json", HOOK),
        ("kit/.mcp.json", r#"{"s": {"command": "x"}}"#),
        ("kit/bin/x.txt", ""),
    ]);
    std::fs::create_dir(dir.path("home")).unwrap();
    dir
}

#[test]
fn each_hosts_files_go_where_its_variable_says_and_clean_finds_them() {
    for place in ["home/moved", "else where"] {
        let dir = kit();
        let [claude, copilot, config] = ["xdg/claude", "copilot", "xdg"].map(|name| format!("{place}/{name}"));
        let variables = [("CLAUDE_CONFIG_DIR", &*claude), ("COPILOT_HOME", &copilot), ("XDG_CONFIG_HOME", &config)];
        let run = |arguments: &str| dir.run_with(&variables, &format!("-C kit {arguments}")).exits(0).stdout;
        assert!(run(BUILD).contains("CLAUDE_CONFIG_DIR"));
        assert_eq!(dir.files(&claude), [".arcus-manifest.json", ".claude.json", "agents/a.md", "settings.json"]);
        for path in ["copilot/hooks/arcus-kit.json", "xdg/opencode/opencode.json", "xdg/opencode/plugins/arcus.kit.js"]
        {
            assert!(dir.has(&format!("{place}/{path}")), "{path}");
        }
        for usual in [".claude", ".claude.json", ".copilot", ".config"] {
            assert!(!dir.has(&format!("home/{usual}")), "{usual}");
        }
        assert!(dir.has("home/.arcus/kit/bin/x.txt"));
        run(&BUILD.replace("build", "check --drift"));
        run("clean --scope user");
        assert_eq!([dir.files("home"), dir.files(place)].concat(), NOTHING);
    }
}

#[test]
fn a_variable_that_names_the_usual_folder_moves_only_claude_json() {
    let dir = kit();
    let variables = [("CLAUDE_CONFIG_DIR", "home/.claude"), ("XDG_CONFIG_HOME", "home/.config")];
    dir.run_with(&variables, &format!("-C kit {BUILD}")).exits(0);
    assert_eq!(dir.files("home/.claude"), [".claude.json", "agents/a.md", "settings.json"]);
    assert!(dir.has("home/.config/opencode/agents/a.md") && !dir.has("home/.config/.arcus-manifest.json"));
}

#[test]
fn two_profiles_are_two_installations() {
    let dir = kit();
    let work = [("CLAUDE_CONFIG_DIR", "home/.claude-work")];
    dir.run("-C kit build --scope user --host claude-code").exits(0);
    dir.run_with(&work, "-C kit build --scope user --host claude-code").exits(0);
    assert!(dir.has("home/.claude/agents/a.md") && dir.has("home/.claude-work/agents/a.md"));
    assert!(dir.run("-C kit clean --scope user").exits(0).stdout.contains(".claude-work"));
    assert!(!dir.has("home/.claude") && dir.has("home/.arcus/kit/bin/x.txt"));
    dir.run_with(&work, "-C kit clean --scope user").exits(0);
    assert_eq!(dir.files("home"), NOTHING);
}

#[test]
fn a_conflict_in_a_moved_folder_stops_the_whole_build() {
    let dir = kit().with(&[("away/agents/a.md", "Mine.")]);
    let run = |flags: &str| dir.run_with(&[("CLAUDE_CONFIG_DIR", "away")], &format!("-C kit {BUILD} {flags}"));
    run("").exits(1);
    assert_eq!(dir.files("home"), NOTHING);
    run("--force").exits(0);
    let backups = dir.files("home/.arcus-backup/1");
    assert_eq!(dir.read(&format!("home/.arcus-backup/1/{}", backups[0])), "Mine.");
}

#[test]
fn a_named_output_folder_does_not_depend_on_the_variables() {
    let dir = kit();
    dir.run_with(&[("CLAUDE_CONFIG_DIR", "away")], &format!("-C kit {BUILD} --out ../home")).exits(0);
    assert!(dir.has("home/.claude/agents/a.md") && dir.has("home/.claude.json") && !dir.has("away"));
}

#[test]
fn an_empty_variable_is_unset_and_a_relative_one_is_refused() {
    let dir = kit();
    let status = |value: &str| {
        let mut arcus = dir.command();
        arcus.env("CLAUDE_CONFIG_DIR", value).args(["-C", "kit"]).args(BUILD.split(' '));
        arcus.output().unwrap().status.code()
    };
    assert_eq!(status("~/claude"), Some(2));
    assert_eq!(dir.files("home"), NOTHING);
    assert_eq!(status(""), Some(0));
    assert!(dir.has("home/.claude.json"));
}
