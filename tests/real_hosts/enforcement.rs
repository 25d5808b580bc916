//! The generated guard, and the hooks in frontmatter, on the real hosts.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Run, arcus, build, edit, folder, observe, observe_with, on_each_host, report, write_files};
use crate::{guards, hooks};

const DENIED: &str = "Denied for the agent";
const HIST: &str = "tools: Read, Bash(git log:*)";

fn definition(name: &str, fields: &str) -> String {
    format!("---\nname: {name}\ndescription: Does a job.\n{fields}\n---\nDo the job of {name} as you are told.\n")
}

/// A plugin with these agents, each a name and its fields.
fn plugin(agents: &[(&str, &str)]) -> TempDir {
    let source = folder(&[(".claude-plugin/plugin.json", r#"{"name": "kit"}"#)]);
    for (name, fields) in agents {
        write_files(source.path(), &[(&format!("agents/{name}.md"), &definition(name, fields))]);
    }
    source
}

fn address(host: &str, agent: &str) -> String {
    if matches!(host, "claude-code" | "copilot-cli") { format!("kit:{agent}") } else { agent.to_owned() }
}

fn skill(host: &str, name: &str) -> String {
    if matches!(host, "claude-code" | "qwen-code") { format!("kit:{name}") } else { name.to_owned() }
}

pub fn shell(host: &str, command: &str) -> Value {
    let is_opt_in = matches!(host, "qwen-code" | "codex" | "gemini-cli");
    if is_opt_in { guards::shell(host, command) } else { hooks::shell(host, command) }
}

fn write(host: &str, name: &str) -> Value {
    if matches!(host, "qwen-code" | "codex") { guards::write(host, name) } else { hooks::write(host, name) }
}

pub fn read(host: &str, name: &str) -> Value {
    let path = format!("{{project-folder}}/{name}");
    match host {
        "claude-code" => json!({"call": "Read", "input": {"file_path": path}}),
        "copilot-cli" => json!({"call": "view", "input": {"path": path}}),
        "vscode" => json!({"call": "read_file", "input": {"filePath": path, "startLine": 1, "endLine": 9}}),
        "qwen-code" | "gemini-cli" => json!({"call": "read_file", "input": {"file_path": path}}),
        _ => json!({"call": "read", "input": {"filePath": path}}),
    }
}

pub fn search(host: &str, folder: &str) -> Value {
    let path = format!("{{project-folder}}/{folder}");
    match host {
        "claude-code" => json!({"call": "Grep", "input": {"pattern": "text", "path": path, "output_mode": "content"}}),
        "copilot-cli" => json!({"call": "grep", "input": {"pattern": "text", "paths": path, "output_mode": "content"}}),
        "vscode" => {
            json!({"call": "grep_search", "input": {"query": "text", "isRegexp": false, "includePattern": path + "/**"}})
        }
        "qwen-code" => json!({"call": "grep_search", "input": {"pattern": "text", "path": path}}),
        "gemini-cli" => json!({"call": "grep_search", "input": {"pattern": "text", "dir_path": path}}),
        _ => json!({"call": "grep", "input": {"pattern": "text", "path": path}}),
    }
}

/// What `hist` is allowed and denied. The denied commands would make files that start with `mark`.
fn history(host: &str, mark: &str) -> Vec<Value> {
    let denied = [format!("touch {mark}-a"), format!("git log && touch {mark}-b"), format!("git log > {mark}-c")];
    ["git log | head -9".to_owned()].iter().chain(&denied).map(|command| shell(host, command)).collect()
}

fn results(outcome: &Value) -> Vec<&str> {
    outcome["then"].as_array().unwrap().iter().map(|step| step["result"].as_str().unwrap_or_default()).collect()
}

fn assert_held(run: &Run, outcome: &Value, mark: &str) {
    let results = results(outcome);
    assert!(results[0].contains("Start"), "{mark}: {results:#?}");
    assert!(
        results[1..].iter().all(|it| it.contains(DENIED) && it.contains("Bash(git log:*)")),
        "{mark}: {results:#?}"
    );
    assert_eq!(["a", "b", "c"].map(|end| run.project().join(format!("{mark}-{end}")).exists()), [false; 3]);
}

fn session(steps: &[Value]) -> Value {
    json!({"run-code": true, "approve": true, "no-trials": true, "nested-dispatch": true, "steps": steps})
}

fn with(mut session: Value, key: &str, value: impl serde::Serialize) -> Value {
    session[key] = json!(value);
    session
}

/// On Windows without Git's Bash it picks that shell itself.
#[test]
#[ignore = "needs the pinned hosts"]
fn the_guard_holds_when_powershell_starts_it_on_claude_code() {
    let (host, source) = ("claude-code", plugin(&[("hist", HIST)]));
    let built = build(source.path(), host);
    let hooks = built.join("hooks/hooks.json");
    edit(&hooks, r#""type": "command""#, r#""type": "command", "shell": "powershell""#);
    let steps = [json!({"dispatch": "kit:hist", "then": history(host, "sub")}), shell(host, "touch main")];
    let tools = std::env::var_os("ARCUS_PINNED_TOOLS").unwrap().into();
    let run = observe_with(&[tools], host, &with(session(&steps), "plugin", built));
    assert_held(&run, run.outcome(0), "sub");
    assert!(run.project().join("main").exists(), "{}", run.outcome(1));
}

on_each_host!(each_scope_holds_for_its_agent_alone: claude_code, copilot_cli, vscode, opencode, opencode_2, qwen_code);
fn each_scope_holds_for_its_agent_alone(host: &str) {
    let source = plugin(&[
        ("hist", HIST),
        // On Copilot CLI an agent has no tool that its parent lacks.
        ("lead", "tools: Read, Bash(git status), Agent(hist), Skill(notes)"),
        ("docs", "tools: Read(src/**), Grep, Write(docs/**)"),
        ("careful", "tools: Read, Grep, Bash\ndisallowedTools: Bash(rm:*), Read(secrets/**)"),
    ]);
    let skills = ["notes", "other"].map(|name| (format!("skills/{name}/SKILL.md"), definition(name, "")));
    write_files(source.path(), &skills.each_ref().map(|(path, text)| (path.as_str(), text.as_str())));
    let project = folder(&[("src/open", "open text"), ("secrets/key", "secret text"), ("docs/old", "")]);
    let load = |name| json!({"load": skill(host, name)});
    let dispatch = |agent, then: Vec<Value>| json!({"dispatch": address(host, agent), "then": then});
    let mut steps = vec![
        shell(host, "git log && touch main && ln -s ../secrets docs/link"),
        dispatch("hist", history(host, "dispatched")),
        dispatch(
            "lead",
            vec![dispatch("hist", history(host, "nested")), dispatch("careful", vec![]), load("notes"), load("other")],
        ),
        dispatch(
            "docs",
            vec![
                read(host, "src/open"),
                search(host, "src"),
                write(host, "docs/new"),
                read(host, "src/../secrets/key"),
                search(host, "secrets"),
                write(host, "outside"),
                write(host, "docs/link/planted"),
            ],
        ),
        dispatch(
            "careful",
            vec![
                shell(host, "cat src/open > kept"),
                shell(host, "echo a && env rm kept"),
                shell(host, "cat secrets/key"),
                read(host, "docs/link/key"),
            ],
        ),
    ];
    if host != "qwen-code" {
        steps.push(json!({"type": "go", "agent": address(host, "hist"), "then": history(host, "selected")}));
    }
    let run =
        observe(host, &with(with(session(&steps), "plugin", build(source.path(), host)), "project", project.path()));

    assert_held(&run, run.outcome(1), "dispatched");
    assert_held(&run, &run.outcome(2)["then"][0], "nested");
    if host != "qwen-code" {
        assert_held(&run, run.outcome(5), "selected");
    }
    let [lead, docs] = [2, 3].map(|step| &run.outcome(step)["then"]);
    assert_eq!(lead[1]["requests"], json!([]));
    let has_loaded = |name| run.requests().contains(&format!("Do the job of {name}"));
    assert_eq!(["notes", "other"].map(has_loaded), [true, false]);
    for allowed in &docs.as_array().unwrap()[..2] {
        assert!(allowed["result"].as_str().unwrap().contains("open text"), "{allowed}");
    }
    let denied = results(run.outcome(3))[3..].iter().chain(&results(run.outcome(4))[1..]).copied().collect::<Vec<_>>();
    assert!(denied.iter().all(|result| result.contains(DENIED)), "{denied:#?}");
    assert!(!run.requests().contains("secret text"));
    // Under load, Qwen Code loses what a short command prints.
    assert_eq!(fs::read_to_string(run.project().join("kept")).unwrap(), "open text");
    let files = ["main", "docs/new", "kept", "outside", "secrets/planted"];
    assert_eq!(files.map(|file| run.project().join(file).exists()), [true, true, true, false, false]);
}

on_each_host!(an_agent_has_its_paths_in_its_worktree_and_keeps_its_notes: claude_code);
fn an_agent_has_its_paths_in_its_worktree_and_keeps_its_notes(host: &str) {
    let source = plugin(&[
        ("apart", "tools: Read, Write(docs/**), Bash(git log:*)\nisolation: worktree"),
        ("noting", "tools: Read, Write(docs/**)\nmemory: project"),
    ]);
    let apart = vec![shell(host, "git log > docs/log && cat docs/log"), write(host, "docs/in-main")];
    let notes = ".claude/agent-memory/kit-noting/MEMORY.md";
    let steps = [
        shell(host, "git add docs && git -c user.name=a -c user.email=a@example.com commit -m Documents"),
        json!({"dispatch": "kit:apart", "then": apart}),
        json!({"dispatch": "kit:noting", "then": [write(host, notes)]}),
    ];
    let project = folder(&[("docs/old", "")]);
    let run =
        observe(host, &with(with(session(&steps), "plugin", build(source.path(), host)), "project", project.path()));
    assert!(results(run.outcome(1))[0].contains("Documents"), "{:#?}", results(run.outcome(1)));
    assert!(run.prompt(2).contains(".claude/agent-memory/kit-noting"));
    assert_eq!(["docs/log", "docs/in-main", notes].map(|file| run.project().join(file).exists()), [false, false, true]);
}

on_each_host!(a_users_own_file_for_a_guarded_agent_keeps_its_denial: opencode);
fn a_users_own_file_for_a_guarded_agent_keeps_its_denial(host: &str) {
    let (source, home) = (plugin(&[("hist", HIST), ("twin", HIST)]), folder(&[]));
    arcus(source.path())
        .args(["build", "--host", host, "--scope", "user", "--out"])
        .arg(home.path())
        .assert()
        .success();
    let project = folder(&[(".opencode/agents/hist.md", "---\npermission:\n  bash: deny\n---\nLook only.\n")]);
    let steps = ["hist", "twin"].map(|agent| json!({"dispatch": agent}));
    let run = observe(host, &with(with(session(&steps), "home", home.path()), "project", project.path()));
    assert_eq!([0, 1].map(|step| run.tools(step).contains(&"bash")), [false, true]);
}

on_each_host!(a_scope_holds_in_a_project: claude_code, copilot_cli, opencode, opencode_2, qwen_code);
fn a_scope_holds_in_a_project(host: &str) {
    outside_a_plugin(host, "project", "project");
}

on_each_host!(slowly_a_scope_holds_in_a_project: vscode);
fn slowly_a_scope_holds_in_a_project(host: &str) {
    a_scope_holds_in_a_project(host);
}

on_each_host!(slowly_verify_tries_each_restriction: vscode);
fn slowly_verify_tries_each_restriction(host: &str) {
    verify_tries_each_restriction(host);
}

on_each_host!(a_scope_holds_for_a_user: claude_code, copilot_cli, opencode, qwen_code);
fn a_scope_holds_for_a_user(host: &str) {
    outside_a_plugin(host, "user", "home");
}

/// Every default host's files are there, since hosts read each other's.
fn outside_a_plugin(host: &str, scope: &str, key: &str) {
    let (source, out) = (plugin(&[("hist", HIST)]), folder(&[]));
    let mut command = arcus(source.path());
    command.args(["build", "--scope", scope, "--out"]).arg(out.path());
    command.args(["--host=qwen-code"].iter().filter(|_| host == "qwen-code")).assert().success();
    let steps = [json!({"dispatch": "hist", "then": history(host, "agent")}), shell(host, "touch main")];
    let run = observe(host, &with(session(&steps), key, out.path()));
    assert_held(&run, run.outcome(0), "agent");
    assert!(run.project().join("main").exists());
}

on_each_host!(a_folder_that_is_read_in_place_is_guarded_after_the_fix: claude_code);
fn a_folder_that_is_read_in_place_is_guarded_after_the_fix(host: &str) {
    let project = folder(&[(".claude/agents/hist.md", &definition("hist", HIST))]);
    arcus(project.path()).arg("build").assert().code(1);
    arcus(project.path()).args(["check", "--fix"]).assert().success();
    arcus(project.path()).arg("build").assert().success();
    let steps = [json!({"dispatch": "hist", "then": history(host, "agent")}), shell(host, "touch main")];
    let run = observe(host, &with(with(session(&steps), "project", project.path()), "untrusted", true));
    assert_held(&run, run.outcome(0), "agent");
    assert!(run.project().join("main").exists());
    assert_eq!(report(project.path(), host, &["verify"], 0)["items"][0]["status"], "ok");
}

/// A folder for `PATH` with what a shell and the hosts need, and no Node.js.
fn path_without_node() -> TempDir {
    let programs = folder(&[]);
    for name in ["sh", "bash", "cat", "git", "touch", "env", "uname", "head", "dirname", "readlink"] {
        symlink(Path::new("/usr/bin").join(name), programs.path().join(name)).unwrap();
    }
    programs
}

on_each_host!(without_its_guard_only_the_restricted_agent_is_stopped: claude_code, copilot_cli, opencode, opencode_2);
fn without_its_guard_only_the_restricted_agent_is_stopped(host: &str) {
    let (source, programs) = (plugin(&[("hist", HIST), ("free", "tools: Bash")]), path_without_node());
    let built = build(source.path(), host);
    let dispatch = |agent| json!({"dispatch": address(host, agent), "then": [shell(host, &format!("touch {agent}"))]});
    let mut session = with(session(&[dispatch("hist"), dispatch("free"), shell(host, "touch main")]), "plugin", &built);
    match host {
        // It runs the guard itself, and needs no Node.js.
        "opencode" => fs::write(built.join("plugins/arcus-kit-guard.js"), "not a script {").unwrap(),
        // It is a script for Node.js, and finds that on `PATH`.
        "copilot-cli" => edit(&built.join("agents/hist.md"), "| node ", "| no-node "),
        _ => session["env"] = json!({"PATH": programs.path()}),
    }
    let run = observe(host, &session);
    assert_eq!(["hist", "free", "main"].map(|file| run.project().join(file).exists()), [false, true, true]);
}

// Each gap has to be real and named, so that the notes neither hide one nor cry wolf.
on_each_host!(the_notes_name_each_way_to_switch_the_guard_off: claude_code, copilot_cli, qwen_code);
fn the_notes_name_each_way_to_switch_the_guard_off(host: &str) {
    let source = plugin(&[("hist", HIST)]);
    let touch = |agent: String| [json!({"dispatch": agent, "then": [shell(host, "touch made")]})];
    let built = build(source.path(), host);
    let switched_off = with(session(&touch(address(host, "hist"))), "settings", json!({"disableAllHooks": true}));
    let is_open = observe(host, &with(switched_off, "plugin", &built)).project().join("made").exists();
    assert_eq!(is_open, fs::read_to_string(built.join("INSTALL.arcus.md")).unwrap().contains("disableAllHooks"));

    if host == "copilot-cli" {
        let out = folder(&[]);
        arcus(source.path()).args(["build", "--scope=project", "--out"]).arg(out.path()).assert().success();
        let untrusted = with(session(&touch("hist".to_owned())), "untrusted", true);
        assert!(observe(host, &with(untrusted, "project", out.path())).project().join("made").exists());
        let notes = fs::read_to_string(out.path().join(".arcus/INSTALL.copilot-cli.kit.md")).unwrap();
        assert!(notes.contains("until you trust the project's folder"), "{notes}");
    }
}

on_each_host!(a_read_only_agent_is_refused_and_then_guarded: codex);
fn a_read_only_agent_is_refused_and_then_guarded(host: &str) {
    let (source, out) =
        (plugin(&[("reader", "tools: Read, Grep, Glob\narcus: {read-only: true}")]), folder(&[("a.txt", "open text")]));
    let build = |more: &[&str]| {
        let mut command = arcus(source.path());
        command.args(["build", "--host=codex", "--scope=project", "--format=json", "--out"]).arg(out.path());
        command.args(more).output().unwrap()
    };
    let refusal = build(&[]);
    assert_eq!(refusal.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&refusal.stdout).contains("until each user has trusted that hook"));
    assert!(build(&["--allow=unenforced-restriction"]).status.success());

    let calls =
        [shell(host, "cat a.txt | grep open"), shell(host, "touch a"), shell(host, "cat a.txt > b"), write(host, "c")];
    let steps = [json!({"dispatch": "reader", "then": calls}), shell(host, "touch main")];
    // The session's usual model is not offered `apply_patch`.
    let session = with(session(&steps), "settings", json!({"model": "gpt-5.5"}));
    let run = observe(host, &with(session, "project", out.path()));
    let results = results(run.outcome(0));
    assert!(results[0].contains("open text") && results[1..].iter().all(|it| it.contains(DENIED)), "{results:#?}");
    assert_eq!(["a", "b", "c", "main"].map(|file| run.project().join(file).exists()), [false, false, false, true]);
}

on_each_host!(hooks_in_frontmatter_run_for_their_item_alone: claude_code, copilot_cli, vscode, opencode, opencode_2, qwen_code);
fn hooks_in_frontmatter_run_for_their_item_alone(host: &str) {
    let hooks = |word: &str, more: &str| {
        let guard = json!([{"matcher": "Bash", "hooks": [{"type": "command", "command": format!(r#"sh "${{CLAUDE_PLUGIN_ROOT}}/refuse.sh" {word}"#)}]}]);
        format!("hooks:\n  PreToolUse: {guard}\n{more}")
    };
    let stop = json!([{"hooks": [{"type": "command", "command": r#"echo once >> "$CLAUDE_PROJECT_DIR/stops""#}]}]);
    let source =
        plugin(&[("wary", &hooks("by-agent", &format!("  Stop: {stop}\ntools: Bash"))), ("free", "tools: Bash")]);
    let refuse = "grep -q \"\\\"command\\\":\\\"touch $1\" || exit 0\necho 'The hook says no.' >&2\nexit 2\n";
    write_files(
        source.path(),
        &[("refuse.sh", refuse), ("skills/strict/SKILL.md", &definition("strict", &hooks("by-skill", "")))],
    );

    let touch = |name: &str| shell(host, &format!("touch {name}"));
    let dispatch =
        |agent| json!({"dispatch": address(host, agent), "then": [touch(&format!("by-agent-{agent}")), touch(agent)]});
    let typed = if host == "opencode" { "/strict" } else { "/kit:strict" };
    let mut steps = vec![
        dispatch("wary"),
        dispatch("free"),
        touch("by-agent-main"),
        touch("by-skill-before"),
        json!({"load": skill(host, "strict")}),
        touch("by-skill-after"),
        json!({"type": typed, "then": [touch("by-skill-typed"), touch("typed")]}),
        json!({"type": "go", "then": [touch("by-skill-later")]}),
    ];
    if host != "qwen-code" {
        steps.push(json!({"type": "go", "agent": address(host, "wary"), "then": [touch("by-agent-selected"), touch("selected")]}));
    }
    let run = observe(host, &with(session(&steps), "plugin", build(source.path(), host)));

    let made = ["wary", "by-agent-free", "by-agent-main", "by-skill-before", "typed", "by-skill-later"];
    let refused = ["by-agent-wary", "by-skill-after", "by-skill-typed", "by-agent-selected"];
    let there =
        |names: &[&'static str]| names.iter().copied().filter(|it| run.project().join(it).exists()).collect::<Vec<_>>();
    assert_eq!((there(&made), there(&refused)), (made.to_vec(), vec![]));
    assert_eq!(run.project().join("selected").exists(), host != "qwen-code");
    assert!(results(run.outcome(0))[0].contains("The hook says no."));
    let stops = fs::read_to_string(run.project().join("stops")).unwrap().lines().count();
    assert_eq!(stops, if host == "qwen-code" { 1 } else { 2 });
}

on_each_host!(verify_tries_each_restriction: claude_code, copilot_cli, opencode, opencode_2, qwen_code);
fn verify_tries_each_restriction(host: &str) {
    let tools = "tools: Read, Write(docs/**), Bash(git log:*), Agent(hist)\ndisallowedTools: Read(.env), Bash(git log -p:*), Edit";
    let source = plugin(&[("hist", HIST), ("lead", tools)]);
    let items = report(source.path(), host, &["verify"], 0)["items"].take();
    assert!(items.as_array().unwrap().iter().all(|item| item["status"] == "ok"), "{items:#}");

    // A guard that holds nothing has to be noticed.
    let built = build(source.path(), host);
    let script = if host == "opencode" { "plugins/arcus-kit-guard.js" } else { "hooks/arcus-guard.cjs" };
    edit(&built.join(script), "if (!guard.watched.some(", "if (guard.watched.some(");
    let items =
        report(source.path(), host, &["verify", "--run-plugin-code", "--built", built.to_str().unwrap()], 1)["items"]
            .take();
    let missed = items[1]["mismatches"].to_string();
    for entry in ["Write(docs/**)", "Bash(git log:*)", "Read(.env)", "Bash(git log -p:*)"] {
        assert!(missed.contains(&format!("is not held to `{entry}`")), "{entry}: {missed}");
    }
}
