//! The plugin's root has the source's whole layout, and paths between its files still lead somewhere.

use crate::support::{Dir, definition};

const HOOKS: &str = r#"{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "true"}]}]}}"#;

/// The destination of the first Markdown link in a file, followed from that file.
#[track_caller]
fn follow_link(dir: &Dir, file: &str) -> String {
    let text = dir.read(file);
    let link = text.split_once("](").unwrap().1.split([')', '#']).next().unwrap().replace("%20", " ");
    dir.read(&format!("{}/{link}", file.rsplit_once('/').unwrap().0))
}

#[test]
fn the_root_moves_to_a_subfolder_where_a_host_would_run_a_resource() {
    let dir = Dir::agent("tools: Read", "").with(&[("tools/release.js", ""), ("tools/release.py", "")]).build("");
    assert_eq!(dir.files("dist/opencode/resources/kit/tools"), ["release.js", "release.py"]);
    assert!(!dir.has("dist/opencode/tools") && dir.has("dist/vscode/tools/release.js"));
}

#[test]
fn a_sample_skill_lies_where_no_host_loads_it() {
    let dir = Dir::skill("", "See examples/x/SKILL.md.").with(&[("skills/s/examples/x/SKILL.md", "Sample")]);
    let dir = dir.build("").build("--scope project");
    assert_eq!(dir.files("dist/opencode/skills"), ["s/SKILL.md"]);
    assert!(dir.body("dist/opencode/skills/s/SKILL.md").starts_with("See ../../resources/kit/skills/s/examples/x/"));
    assert_eq!(dir.read("dist/opencode/resources/kit/skills/s/examples/x/SKILL.md"), "Sample");
    // OpenCode reads Claude Code's skills too.
    assert_eq!(dir.files(".claude/skills"), ["s/SKILL.md"]);
    assert_eq!(dir.read(".arcus/kit/skills/s/examples/x/SKILL.md"), "Sample");
}

#[test]
fn a_hook_finds_the_manifest_and_every_definition_under_the_root() {
    let skill = definition("s", "disable-model-invocation: true", "Then /kit:c.");
    let files = [("hooks/hooks.json", HOOKS), ("skills/s/SKILL.md", &skill), ("commands/c.md", "Go.")];
    let dir = Dir::agent("tools: Read", "").with(&files).build("").build("--scope project").build("--scope user");
    let in_subfolders = ["copilot-cli", "vscode", "opencode"].map(|host| format!("dist/{host}/resources/kit"));
    for root in in_subfolders.iter().map(String::as_str).chain(["dist/claude-code", ".arcus/kit", "home/.arcus/kit"]) {
        assert_eq!(dir.json(&format!("{root}/.claude-plugin/plugin.json"))["name"], "kit");
        for file in ["agents/a.md", "commands/c.md", "skills/s/SKILL.md", "hooks/hooks.json"] {
            assert!(dir.has(&format!("{root}/{file}")), "{root}/{file}");
        }
    }
    assert_eq!(dir.read("dist/opencode/resources/kit/skills/s/SKILL.md"), skill.replace("/kit:c", "/c"));
    assert!(!dir.has("dist/copilot-cli/commands") && !dir.has("dist/opencode/skills"));
}

#[test]
fn the_manifest_that_a_hook_reads_has_the_version_of_the_release() {
    let dir = Dir::skill("", "").with(&[("hooks/hooks.json", HOOKS)]);
    dir.run("package --set-version 2.0.0 --host opencode --tree out").exits(0);
    assert_eq!(dir.json("out/opencode/plugin/.claude-plugin/plugin.json")["version"], "2.0.0");
}

#[test]
fn a_script_that_opens_a_renamed_agent_is_refused_where_the_root_cannot_hold_it() {
    let dir =
        Dir::plugin(&[("agents/old.md", &definition("new", "tools: Read", "")), ("lib/x.sh", "cat agents/old.md")]);
    assert_eq!(dir.errors(""), ["reserved-path agents/old.md:2:7 claude-code"]);
    assert!(dir.build("--host vscode").has("dist/vscode/resources/kit/agents/old.md"));
}

#[test]
fn a_link_leads_to_its_file_from_wherever_its_text_lies() {
    let link = |up: &str| format!("Read [it]({up}references/the%20x.md#top).");
    let dir = Dir::agent("tools: Read", &link("../")).with(&[
        ("references/the x.md", "X"),
        ("commands/c.md", &link("../")),
        ("skills/s/SKILL.md", &definition("s", "", &link("../../"))),
        ("skills/s/more/notes.md", &link("../../../")),
    ]);
    let dir = dir.build("").build("--scope project");
    let mut files = dir.files("");
    files.retain(|path| path.ends_with(".md") && dir.read(path).contains("[it]"));
    assert!(files.len() > 30, "{files:?}");
    for file in files {
        assert_eq!(follow_link(&dir, &file), "X", "{file}");
    }
}

#[test]
fn a_link_to_a_definition_follows_it() {
    let dir = Dir::plugin(&[("commands/c.md", "Go."), ("README.md", "[c](commands/c.md)")]).build("");
    for host in crate::support::HOSTS {
        assert!(follow_link(&dir, &format!("dist/{host}/README.md")).contains("Go."), "{host}");
    }
}

#[test]
fn a_path_in_a_sample_is_the_users() {
    let body =
        "Look at `../package.json` and `../src`.\n\n```js\nimport a from '../src/a.js'; // [a](../src/a.js)\n```\n";
    let dir = Dir::agent("tools: Read", body).with(&[("package.json", "{}"), ("src/a.js", "")]);
    assert_eq!(dir.build("--scope project").body(".claude/agents/a.md"), body);
}

#[cfg(unix)]
#[test]
fn a_skills_script_that_reaches_into_the_plugin_runs_from_the_root() {
    let body = "sh scripts/run.sh\nsh ${CLAUDE_SKILL_DIR}/scripts/run.sh\ncat ${CLAUDE_SKILL_DIR}/../../lib/x\n";
    let dir = Dir::skill("", body).with(&[
        ("skills/s/scripts/run.sh", "cat \"$(dirname \"$0\")/../../../lib/x\""),
        ("skills/s/notes.txt", ""),
        ("skills/t/SKILL.md", &definition("t", "", "sh scripts/run.sh")),
        ("skills/t/scripts/run.sh", "cat \"$(dirname \"$0\")/../SKILL.md\""),
        ("lib/x", "found"),
        ("tools/x.js", ""),
    ]);
    let dir = dir.build("").build("--scope project").build("--scope user");
    let check = |skill: &str, start: &str| {
        assert_eq!(dir.files(skill), ["SKILL.md", "notes.txt"]);
        for line in dir.body(&format!("{skill}/SKILL.md")).lines().take(3) {
            let mut shell = std::process::Command::new("sh");
            shell.args(["-c", line]).current_dir(dir.path(start)).env("HOME", dir.path("home"));
            assert_eq!(shell.output().unwrap().stdout, b"found", "{skill}: {line}");
        }
    };
    check("dist/opencode/skills/s", "dist/opencode/skills/s");
    for skills in [".claude", ".github", ".opencode", "home/.claude", "home/.copilot", "home/.config/opencode"] {
        check(&format!("{skills}/skills/s"), "");
        assert_eq!(dir.body(&format!("{skills}/skills/t/SKILL.md")), "sh scripts/run.sh");
        assert!(dir.has(&format!("{skills}/skills/t/scripts/run.sh")));
    }
    assert_eq!(dir.errors("--host apm").iter().filter(|it| it.starts_with("unshipped-file")).count(), 1);
}

#[test]
fn a_node_script_keeps_its_module_type_in_any_project() {
    let dir = Dir::skill("", "").with(&[("skills/s/run.js", ""), ("hooks/guard", "#!/usr/bin/env node\n")]);
    let dir = dir.build("--scope project --out a").with(&[("package.json", r#"{"type": "module"}"#)]);
    let dir = dir.build("--scope project --out b");
    for folder in [".arcus/kit", ".claude/skills/s", ".github/skills/s", ".opencode/skills/s"] {
        assert_eq!(dir.json(&format!("a/{folder}/package.json")), serde_json::json!({}));
        assert_eq!(dir.json(&format!("b/{folder}/package.json")), serde_json::json!({"type": "module"}));
    }
}

#[test]
fn a_server_that_looks_for_the_root_in_its_environment_finds_it() {
    let servers = r#"{"mcpServers": {"db": {"command": "python3", "args": ["${CLAUDE_PLUGIN_ROOT}/db.py"]}}}"#;
    let files = [(".mcp.json", servers), ("db.py", "os.environ['CLAUDE_PLUGIN_ROOT']"), ("commands/c.md", "Go.")];
    let dir = Dir::plugin(&files).build("");
    let server = |host: &str| dir.json(&format!("dist/{host}/.mcp.json"))["mcpServers"]["db"].clone();
    assert_eq!(server("vscode")["env"]["CLAUDE_PLUGIN_ROOT"], "${CLAUDE_PLUGIN_ROOT}/resources/kit");
    assert!(server("claude-code")["env"].is_null());
}

#[test]
fn a_skills_script_runs_where_node_finds_the_plugins_packages() {
    let files = [("skills/s/run.mjs", "import 'dep';"), ("node_modules/dep/index.js", "")];
    let dir = Dir::skill("", "").with(&files).build("--scope project --host copilot-cli");
    assert!(dir.has(".arcus/kit/skills/s/run.mjs") && !dir.has(".github/skills/s/run.mjs"));
    assert!(dir.body(".github/skills/s/SKILL.md").contains("All of this skill's files are in `.arcus/kit/skills/s`"));
}

#[test]
fn a_path_to_a_page_at_the_root_follows_it() {
    let dir = Dir::agent("tools: Read", "Read `../NOTES.md` and `../README.md`.\n");
    let dir = dir.with(&[("NOTES.md", ""), ("README.md", "")]).build("--scope project --host opencode");
    assert_eq!(dir.body(".opencode/agents/a.md"), "Read `.arcus/kit/NOTES.md` and `../README.md`.\n");
}

#[test]
fn a_link_leads_home_from_a_hosts_folder_outside_it() {
    let dir = Dir::agent("tools: Read", "See [it](../references/x.md).\n").with(&[("references/x.md", "")]);
    dir.run_with(&[("CLAUDE_CONFIG_DIR", "elsewhere")], "build --scope user --host claude-code").exits(0);
    assert_eq!(dir.body("elsewhere/agents/a.md"), "See [it](~/.arcus/kit/references/x.md).\n");
    assert!(dir.has("home/.arcus/kit/references/x.md"));
}

#[cfg(unix)]
#[test]
fn a_program_in_bin_is_found_where_no_host_puts_it_on_the_path() {
    let with_program = |dir: Dir| {
        dir.write("bin/lint", "#!/bin/sh\n");
        let runnable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
        std::fs::set_permissions(dir.path("bin/lint"), runnable).unwrap();
        dir
    };
    let dir = with_program(Dir::skill("", "Run `lint --all`.\n")).build("");
    assert_eq!(dir.body("dist/claude-code/skills/s/SKILL.md"), "Run `lint --all`.\n");
    assert!(
        dir.body("dist/vscode/skills/s/SKILL.md").ends_with("`lint` is not on `PATH`; run it as `../../bin/lint`.\n")
    );

    let dir = with_program(Dir::skill("", "First lint it with `npm run lint`.\n")).build("");
    assert!(!dir.body("dist/vscode/skills/s/SKILL.md").contains("PATH"));
    let dir = with_program(Dir::agent("tools: Bash", "Run `lint`.\n"));
    assert_eq!(dir.errors(""), ["unsupported-text agents/a.md:6:6 copilot-cli,vscode"]);
    let dir = with_program(Dir::skill("", "State: !`lint`\n"));
    dir.write("arcus.toml", "hosts = ['claude-code']");
    assert_eq!(dir.errors("--scope project"), ["unsupported-text skills/s/SKILL.md:5:10 claude-code"]);
}
