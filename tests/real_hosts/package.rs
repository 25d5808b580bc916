//! Each package, installed by the very commands in its notes, and then used.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::hooks::shell;
use crate::support::{Run, arcus, folder, observe, on_each_host, pinned};
use crate::together::{Check, Plan};

const HOSTS: [&str; 4] = ["claude-code", "copilot-cli", "vscode", "opencode"];
const HOOKS: &str = r#"{"hooks": {"SessionStart": [{"hooks": [
    {"type": "command", "command": "\"${CLAUDE_PLUGIN_ROOT}/scripts/start.sh\""}]}]}}"#;
const SERVERS: &str = r#"{"mcpServers": {"db": {"command": "${CLAUDE_PLUGIN_ROOT}/scripts/server.sh"}}}"#;

/// A plugin in which every text says which host it was built for.
fn plugin(name: &str) -> TempDir {
    let body = HOSTS.map(|host| format!("<!-- only: {host} -->\nBuilt for {host}.\n<!-- /only -->\n")).concat();
    let server = format!("#!/bin/sh\nexec '{}' harness mcp db ping\n", env!("CARGO_BIN_EXE_arcus"));
    let source = folder(&[
        (".claude-plugin/plugin.json", &json!({"name": name, "version": "1.0.0"}).to_string()),
        ("agents/reader.md", &format!("---\nname: reader\ndescription: Reads.\ntools: Read\n---\n{body}")),
        ("skills/guide/SKILL.md", &format!("---\nname: guide\ndescription: Guides.\n---\n{body}")),
        (
            "agents/maker.md",
            "---\ndescription: Makes.\ntools: Bash(touch:*)\narcus: {hosts: [opencode]}\n---\nMake it.\n",
        ),
        (
            "agents/tidy.md",
            "---\ndescription: Tidies.\ntools: Bash(touch:*)\narcus: {hosts: [opencode]}\n---\nTidy it.\n",
        ),
        ("commands/greet.md", "Greet $ARGUMENTS warmly.\n"),
        ("hooks/hooks.json", HOOKS),
        (".mcp.json", SERVERS),
        ("scripts/start.sh", "#!/bin/sh\necho \"$0\" >> started.log\n"),
        ("scripts/server.sh", &server),
    ]);
    for script in ["scripts/start.sh", "scripts/server.sh"] {
        fs::set_permissions(source.path().join(script), fs::Permissions::from_mode(0o755)).unwrap();
    }
    source
}

/// Runs a script with no network, the pinned programs and a home of its own, and gives what it printed.
pub fn offline(script: &str, place: &Path, home: &Path) -> String {
    let path = std::env::join_paths([pinned(), "/usr/bin".into(), "/bin".into()]).unwrap();
    let mut shell = Command::new("unshare");
    shell.args(["--net", "--map-root-user", "sh", "-ec", script]).current_dir(place);
    shell.env_clear().env("PATH", path).env("HOME", home).env("CLAUDE_CONFIG_DIR", home.join(".claude"));
    shell.env("COPILOT_OFFLINE", "true").env("COPILOT_PKG_CACHE_HOME", pinned().join("../cache/installer"));
    shell.env("OPENCODE_DISABLE_MODELS_FETCH", "1").env("npm_config_fetch_retries", "0");
    let output = shell.output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{script}\n{printed}{}", String::from_utf8_lossy(&output.stderr));
    printed
}

/// The shell blocks of a host's install notes.
pub fn commands(release: &Path, host: &str) -> String {
    let notes = fs::read_to_string(release.join(format!("INSTALL.{host}.md"))).unwrap();
    notes.split("```sh\n").skip(1).map(|block| block.split_once("```").unwrap().0).collect()
}

/// Packages the plugin with `flag` and follows the notes. Gives the release, the home, and what the commands printed.
fn install(name: &str, host: &str, flag: &str) -> (TempDir, TempDir, String) {
    let (source, release, home) = (plugin(name), TempDir::with_prefix("a release ").unwrap(), folder(&[]));
    arcus(source.path()).args(["package", "--allow", "wrong-folder", flag]).arg(release.path()).assert().success();
    drop(source);
    let printed = offline(&commands(release.path(), host), release.path(), home.path());
    (release, home, printed)
}

/// Has the host take the steps of `session` with the plugin installed.
fn installed(host: &str, flag: &str, mut session: Value) -> Run {
    let (_release, home, _) = install("kit", host, flag);
    (session["home"], session["run-code"]) = (json!(home.path()), true.into());
    if host == "copilot-cli" {
        // The harness writes this file anew, with the session's settings.
        let settings = fs::read(home.path().join(".copilot/settings.json")).unwrap();
        session["settings"] = serde_json::from_slice(&settings).unwrap();
    }
    observe(host, &session)
}

fn assert_works(host: &str, flag: &str) {
    let (agent, skill, tool) = match host {
        "claude-code" => ("kit:reader", "kit:guide", "Read"),
        "copilot-cli" => ("kit:reader", "guide", "view"),
        _ => ("reader", "guide", "read"),
    };
    let run = installed(host, flag, json!({"approve": true, "steps": [{"dispatch": agent}, {"load": skill}]}));
    assert_parts_arrived(&run, host, tool, [0, 1]);
    assert_started_once(&run, "started.log", host == "copilot-cli" && flag == "--tree");
}

/// Moves the plugin that VS Code takes from a tree to `place`, for a run to load beside others.
pub fn a_tree_installs_on_vs_code(plan: &mut Plan, place: &Path) -> Check {
    let (_release, _home, printed) = install("packed", "vscode", "--tree");
    fs::rename(printed.trim(), place).unwrap();
    let steps = [json!({"dispatch": "reader"}), json!({"load": "guide"})].map(|step| plan.step(step));
    plan.step(shell("vscode", "cp started.log first-session.log"));
    Box::new(move |run| {
        assert_parts_arrived(run, "vscode", "read_file", steps);
        assert_started_once(run, "first-session.log", false);
    })
}

fn assert_parts_arrived(run: &Run, host: &str, tool: &str, [dispatched, loaded]: [usize; 2]) {
    let mark = format!("Built for {host}.");
    assert!(run.prompt(dispatched).contains(&mark), "{}", run.prompt(dispatched));
    let tools = run.tools(dispatched);
    let is_wider =
        |tool: &&str| ["edit", "write", "create", "bash", "terminal"].iter().any(|it| tool.to_lowercase().contains(it));
    assert!(tools.contains(&tool) && !tools.iter().any(is_wider), "{tools:?}");
    assert!(run.outcome(loaded)["added"].as_str().unwrap().contains(&mark), "{}", run.outcome(loaded));
    let offered = run.transcript["opening"]["tools"].as_array().unwrap();
    assert_eq!(offered.iter().filter(|tool| tool["name"].as_str().unwrap().ends_with("ping")).count(), 1);
}

fn assert_started_once(run: &Run, log: &str, from_copilots_folder: bool) {
    let started = fs::read_to_string(run.project().join(log)).unwrap();
    assert_eq!(started.lines().count(), 1, "{started}");
    assert_eq!(started.contains("/.copilot-cli/"), from_copilots_folder, "{started}");
}

on_each_host!(an_archive_installs: claude_code, copilot_cli, opencode, opencode_2);
fn an_archive_installs(host: &str) {
    assert_works(host, "--out");
}

on_each_host!(a_tree_installs: claude_code, copilot_cli);
fn a_tree_installs(host: &str) {
    assert_works(host, "--tree");
}

/// Each file's text, and whether it can be run.
fn contents(root: &Path) -> BTreeMap<PathBuf, (String, bool)> {
    let files = walkdir::WalkDir::new(root).into_iter().map(Result::unwrap).filter(|it| !it.file_type().is_dir());
    let content = |path: &Path| {
        (fs::read_to_string(path).unwrap(), fs::metadata(path).unwrap().permissions().mode() & 0o100 != 0)
    };
    files.map(|file| (file.path().strip_prefix(root).unwrap().to_owned(), content(file.path()))).collect()
}

// VS Code loads a folder where it lies, and `together::a_plugin_works` runs it on a built one.
#[test]
#[ignore = "needs the pinned hosts"]
fn an_archive_gives_vs_code_the_built_plugin() {
    let source = plugin("kit");
    arcus(source.path()).args(["build", "--host", "vscode", "--allow", "wrong-folder"]).assert().success();
    let mut built = contents(&source.path().join("dist/vscode"));
    built.remove(Path::new("INSTALL.arcus.md"));
    assert!(built[Path::new("agents/reader.md")].0.contains("Built for vscode."));
    let (_release, _home, printed) = install("kit", "vscode", "--out");
    assert_eq!(contents(Path::new(printed.trim())), built);
}

on_each_host!(the_npm_package_keeps_the_users_rules_and_copies_nothing: opencode, opencode_2);
fn the_npm_package_keeps_the_users_rules_and_copies_nothing(host: &str) {
    let project = folder(&[("open.txt", "OPEN TEXT"), ("private.txt", "PRIVATE TEXT")]);
    let read = |name: &str| json!({"call": "read", "input": {"filePath": format!("{{project-folder}}/{name}")}});
    let session = json!({
        "project": project.path(),
        "settings": {
            "permission": {"read": {"*private*": "deny"}, "edit": "allow"},
            "agent": {"reader": {"permission": {"bash": {"rm *": "deny"}}}, "maker": {"permission": {"bash": "deny"}}},
        },
        "steps": [
            {"dispatch": "reader", "then": [read("open.txt"), read("private.txt")]},
            {"type": "/greet Ada"},
            {"dispatch": "maker", "then": [shell(host, "touch made")]},
            {"dispatch": "tidy", "then": [shell(host, "touch tidied"), shell(host, "touch a > b")]},
        ],
    });
    let run = installed(host, "--tree", session);
    let answer = |step: usize| run.outcome(0)["then"][step]["result"].as_str().unwrap();
    assert!(answer(0).contains("OPEN TEXT") && !answer(1).contains("PRIVATE TEXT"), "{}", run.outcome(0));
    assert_eq!(run.tools(0), ["read"], "a narrower rule of the user's reopens no tool");
    assert!(run.prompt(1).contains("Greet Ada warmly."));
    assert!(run.prompt(2).contains("Make it.") && !run.project().join("made").exists());
    let mut files: Vec<_> = fs::read_dir(run.project()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    files.sort();
    assert_eq!(files, [".git", "open.txt", "private.txt", "started.log", "tidied"]);
}

on_each_host!(an_apm_package_installs: claude_code, copilot_cli);
fn an_apm_package_installs(host: &str) {
    let source = folder(&[
        (".claude-plugin/plugin.json", r#"{"name": "kit", "version": "1.0.0"}"#),
        ("agents/reader.md", "---\nname: reader\ndescription: Reads.\ntools: Read Grep Glob\n---\nRead it.\n"),
        (
            "agents/fenced.md",
            "---\nname: fenced\ndescription: Looks.\ndisallowedTools: Write, Edit, NotebookEdit, Bash, Agent\n---\n",
        ),
        ("skills/guide/SKILL.md", "---\nname: guide\ndescription: Guides.\n---\nDispatch kit:reader.\n"),
        ("skills/guide/more.txt", ""),
    ]);
    let project = folder(&[]);
    let release = source.path().join("dist/packages");
    arcus(source.path()).args(["package", "--host", "apm"]).assert().success();
    fs::copy(release.join("kit-1.0.0-apm.tar.gz"), project.path().join("kit-1.0.0-apm.tar.gz")).unwrap();
    let tools = std::env::var("ARCUS_PINNED_TOOLS").expect("run this suite with tests/pinned-hosts/test");
    let widen = "apm install --target claude,copilot,opencode";
    let script = format!("PATH=$PATH:'{tools}'\n{}{widen}", commands(&release, "apm"));
    offline(&script, project.path(), folder(&[]).path());
    assert!(project.path().join(".claude/skills/guide/more.txt").exists());
    assert!(!project.path().join(".opencode/agents").exists(), "OpenCode would not start on these files");

    let steps = json!([{"dispatch": "reader"}, {"dispatch": "fenced"}, {"load": "guide"}]);
    let run = observe(host, &json!({"project": project.path(), "steps": steps}));
    let mut granted = run.tools(0);
    granted.sort_unstable();
    assert_eq!(granted, if host == "claude-code" { ["Glob", "Grep", "Read"] } else { ["glob", "grep", "view"] });
    let (left, closed) = (run.tools(1), ["Write", "Edit", "Bash", "Agent", "create", "edit", "bash", "task"]);
    assert!(
        granted.iter().all(|tool| left.contains(tool)) && !closed.iter().any(|tool| left.contains(tool)),
        "{left:?}"
    );
    assert!(run.outcome(2)["added"].as_str().unwrap().contains("Dispatch reader."));
}
