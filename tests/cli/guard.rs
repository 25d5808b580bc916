//! The generated guard: what a build makes of a scope, and what the script then answers. No host is needed.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Dir, HOSTS, definition};

const HIST: &str = "tools: Read, Bash(git log:*)";

/// Runs a hook's command as a host does, in the folder `project`. Gives the reason if the call is denied.
fn ask(dir: &Dir, command: &str, root: &str, payload: &Value) -> Option<String> {
    let mut shell = Command::new(if cfg!(unix) { "sh" } else { "node" });
    if cfg!(unix) {
        shell.args(["-c", command]).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    } else {
        // Windows has no `sh`, so the script is started as the command would. `powershell.rs` has the commands.
        let (_, rest) = command.split_once("arcus-guard.cjs ").unwrap();
        let agent = rest.split(' ').next().filter(|word| *word != "||").map(|word| word.trim_matches('\''));
        shell.arg(dir.path(root).join("hooks/arcus-guard.cjs")).args(agent);
    }
    shell.current_dir(dir.path("project")).env("HOME", dir.path("home")).env("USERPROFILE", dir.path("home"));
    shell.env("CLAUDE_PLUGIN_ROOT", dir.path(root)).env("CLAUDE_PROJECT_DIR", dir.path("project"));
    let mut shell = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    shell.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
    let output = shell.wait_with_output().unwrap();
    if output.status.code() == Some(2) {
        return Some(String::from_utf8(output.stderr).unwrap());
    }
    assert!(output.status.success(), "{output:?}");
    let reply: Value = serde_json::from_slice(&output.stdout).ok()?;
    assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny");
    Some(reply["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap().to_owned())
}

/// The agent `a` with these fields, built, and a project for it to work in.
struct Guarded(Dir);

impl Guarded {
    fn new(fields: &str) -> Self {
        let others = [
            ("agents/b.md", definition("b", "tools: Read", "Go.")),
            ("skills/notes/SKILL.md", definition("notes", "", "Go.")),
        ];
        let dir = Dir::agent(fields, "Go.").with(&others.each_ref().map(|(path, text)| (*path, text.as_str())));
        let dir = dir.with(&[("scripts/run.sh", "")]).build("");
        Self(
            dir.with(
                &["src/a.rs", "docs/a.md", "secrets/key", "sub/.env"]
                    .map(|it| format!("project/{it}"))
                    .each_ref()
                    .map(|it| (it.as_str(), "")),
            ),
        )
    }

    fn on_claude_code(&self, agent: &str, tool: &str, input: Value) -> Option<String> {
        let hooks = self.0.json("dist/claude-code/hooks/hooks.json");
        let command = hooks["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
        let payload =
            json!({"cwd": self.0.path("project"), "agent_type": agent, "tool_name": tool, "tool_input": input});
        ask(&self.0, command, "dist/claude-code", &payload)
    }

    /// For a host that has the hook in the agent's file.
    fn on(&self, host: &str, tool: &str, input: Value) -> Option<String> {
        let header = self.0.header(&format!("dist/{host}/agents/a.md"));
        let payload = json!({"cwd": self.0.path("project"), "tool_name": tool, "tool_input": input});
        ask(&self.0, header["hooks"]["PreToolUse"][0]["command"].as_str().unwrap(), &format!("dist/{host}"), &payload)
    }

    /// `key` is the argument that each subject goes into.
    #[track_caller]
    fn assert(&self, tool: &str, key: &str, allowed: &[&str], denied: &[&str]) {
        for (subjects, is_denied) in [(allowed, false), (denied, true)] {
            for subject in subjects {
                let reason = self.on_claude_code("kit:a", tool, json!({key: subject}));
                assert_eq!(reason.is_some(), is_denied, "{tool} {subject}: {reason:?}");
                assert!(reason.is_none_or(|it| it.starts_with("Denied for the agent kit:a")), "{subject}");
            }
        }
    }
}

#[cfg(windows)]
#[test]
fn a_denied_path_is_found_in_each_spelling_that_windows_has() {
    let guarded =
        Guarded::new("tools: Read, Bash\ndisallowedTools: Read(./secrets/**), Read(.env), Read(//c/vault/**)");
    let key = guarded.0.path(r"project\secrets\key").display().to_string();
    let in_bash = format!("/{}{}", key[..1].to_lowercase(), key[2..].replace('\\', "/"));
    let denied = [&key, &in_bash, r"SECRETS\Key", r"sub\.env.", "sub/.env::$DATA", r"secrets.\key", r"C:\vault\x"];
    guarded.assert("Read", "file_path", &[r"src\a.rs", r"..\project\docs\a.md", r"C:\other\x"], &denied);
    guarded.assert("Bash", "command", &["cat src/a.rs"], &[&format!("cat '{in_bash}'"), "cat /c/vault/x"]);
    let shared = format!(r"\\localhost\{}", key.replacen(':', "$", 1));
    guarded.assert("Read", "file_path", &[], &[&format!(r"\\?\{key}"), &format!(r"\\.\{key}"), &shared]);

    let guarded = Guarded::new("tools: Read\ndisallowedTools: Read(./private-keys/**)");
    guarded.0.write("project/private-keys/key", "");
    let mut listing = std::process::Command::new("cmd");
    listing.args(["/c", "dir", "/x"]).current_dir(guarded.0.path("project"));
    let listing = String::from_utf8(listing.output().unwrap().stdout).unwrap();
    let entry = listing.lines().find(|line| line.contains("private-keys")).unwrap();
    let short = entry.split_whitespace().find(|word| word.contains('~')).unwrap();
    guarded.assert("Read", "file_path", &["other~1/key"], &[&format!("{short}/key")]);
}

#[cfg(windows)]
#[test]
fn a_command_is_read_as_windows_would_run_it() {
    Guarded::new(HIST).assert("Bash", "command", &["git log"], &["git log <#\n#>; touch x", r"git log \; touch x"]);
    let guarded = Guarded::new("tools: Bash\ndisallowedTools: Bash(git push:*)");
    guarded.assert("Bash", "command", &["git.exe log"], &["git.exe push", "GIT push", r"'C:\Git\cmd\Git.EXE' push"]);
    let guarded = Guarded::new("tools: Read, Bash\ndisallowedTools: Bash(rm:*), Bash(Stop-Process:*), Read(.env)");
    let denied = ["Remove-Item a", "del a", "kill 1", "stop-process 1", "Get-Content .env", "type.exe .env"];
    guarded.assert("Bash", "command", &["Get-Content a", "Get-Process"], &denied);
}

#[test]
fn a_scope_builds_green_and_a_plugin_without_one_gets_no_guard() {
    let dir = Dir::agent(HIST, "Go.").build("--strict");
    assert_eq!(dir.header("dist/claude-code/agents/a.md")["tools"], "Read, Bash");
    assert_eq!(dir.header("dist/opencode/agents/a.md")["permission"]["bash"], "deny");
    for host in HOSTS {
        assert!(dir.read(&format!("dist/{host}/INSTALL.arcus.md")).contains("A generated guard limits"), "{host}");
    }
    let plain = Dir::agent("tools: Read, Bash\ndisallowedTools: WebFetch", "Go.").build("");
    assert!(plain.files("dist").iter().all(|file| !file.contains("guard") && !file.contains("hooks")));
}

#[test]
fn every_part_of_a_command_has_to_be_allowed() {
    let guarded = Guarded::new(HIST);
    guarded.assert(
        "Bash",
        "command",
        &["git log", "git log -1 | head -3", "cd src && git log 2>&1", "cat src/a.rs", "git log --grep='a && b'"],
        &[
            "git logs",
            "git status",
            "git log && touch x",
            "git log\ntouch x",
            "git log $(touch x)",
            "git log \"a $(touch x)\"",
            "git log > x",
            "git log 'open",
            "'git log' x",
            "cat /etc/passwd",
            "git log | sort -o x",
            "git log | sed -n 'w x'",
            "find . -delete",
            "git log <<END\n$(touch x)\nEND",
        ],
    );
    let reason = guarded.on_claude_code("kit:a", "Bash", json!({"command": "git log && touch x"})).unwrap();
    assert_eq!(reason, "Denied for the agent kit:a: `touch x` is not allowed. It may use only Bash(git log:*).");
    assert_eq!(guarded.on_claude_code("kit:b", "Bash", json!({"command": "touch x"})), None);
}

#[test]
fn what_needs_no_rule_stays_within_the_other_powers() {
    Guarded::new("tools: Bash(git log:*)").assert(
        "Bash",
        "command",
        &["git log | head -1 | wc -l", "git log && echo ok"],
        &["cat src/a.rs", "git log < src/a.rs", "ls", "echo *", "grep -r a", "git log | head src/a.rs"],
    );
    Guarded::new("tools: Read(src/**), Write(docs/**), Bash(git log:*)").assert(
        "Bash",
        "command",
        &["cat src/a.rs", "grep -rn a src", "git log > docs/log"],
        &["cat secrets/key", "cat src/*/../../secrets/key", "grep -r a", "git log > src/log", "cd secrets"],
    );
}

#[test]
fn a_denial_looks_into_every_part() {
    Guarded::new("tools: Read, Bash\ndisallowedTools: Bash(git push:*), Read(secrets/**)").assert(
        "Bash",
        "command",
        &[
            "git pull > out",
            "echo git push",
            "for f in *; do echo \"$f\"; done",
            "case $a in x|y) ls;; *) pwd;; esac",
            "[[ $a =~ ^(b|c)$ && $d ]] && ((n++))",
            "a=(1 2); f() { ls; }; f",
            "cat <<END\ngit push\nEND",
            "\"$dir\"/run.sh",
        ],
        &[
            "git push",
            "/usr/bin/git 'push' -f",
            "X=1 sudo -u bob timeout 5 git push",
            "echo $(git push)",
            "echo \"${a:-`git push`}\"",
            "cat <<END\n$(git push)\nEND",
            "case a in a) git push;; esac",
            "G=git; $G push",
            "git $P",
            "ls 'open",
            "cd secrets && cat key",
            "head < secrets/key",
        ],
    );
}

#[test]
fn a_denied_path_is_found_in_the_ways_that_people_name_it() {
    let guarded =
        Guarded::new("tools: Read, Edit, Bash\ndisallowedTools: Read(.env), Read(~/.ssh/**), Edit(docs/a.md)");
    guarded.assert(
        "Bash",
        "command",
        &[
            "grep -n .env .gitignore",
            "git ls-files | grep .env",
            "cat sub/*",
            "rm -r src",
            "cp b.md docs/",
            "cat docs/*",
        ],
        &[
            "cat sub/.env*",
            "cat */.e*",
            ". ./.env",
            "cat .{env,gitignore}",
            "grep -e a .env",
            "cat ${HOME}/.ssh/config",
            "rm -rf docs",
            "mv docs old",
            "rm docs/*",
            "sed -E -i.bak s/a/b/ docs/a.md",
            "sed -i s/a/b/ docs/*.md",
            "cp /x/a.md docs/",
            "echo > \"$PWD/docs/a.md\"",
        ],
    );
}

#[test]
fn a_denied_path_leaves_the_other_work_alone() {
    Guarded::new("tools: Read, Bash(npm test:*), Bash(cd web && make)\ndisallowedTools: Read(.env), Read(secrets/key)")
        .assert(
            "Bash",
            "command",
            &["ls -la", "find . -name '*.rs'", "cd sub && npm test", "cd web && make", "npm test '{a,b}'"],
            &["grep -r a .", "cd sub && cat .env", "cd secrets", "npm test {a,b}", "npm test {a,{b}}"],
        );
}

#[test]
fn an_agent_in_a_worktree_has_its_paths_there() {
    let guarded = Guarded::new(
        "tools: Read, Edit(docs/**)\ndisallowedTools: Read(sub/.env)\nmemory: project\narcus: {hosts: [claude-code]}",
    );
    let tree = ".claude/worktrees/one";
    guarded.0.write("project/.git/HEAD", "");
    guarded.0.write(&format!("project/{tree}/.git"), "gitdir: ../../../.git/worktrees/one\n");
    let may = |tool: &str, file: &str| {
        let hooks = guarded.0.json("dist/claude-code/hooks/hooks.json");
        let input = json!({"file_path": guarded.0.path(&format!("project/{file}"))});
        let cwd = guarded.0.path(&format!("project/{tree}"));
        let payload = json!({"cwd": cwd, "agent_type": "kit:a", "tool_name": tool, "tool_input": input});
        ask(
            &guarded.0,
            hooks["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap(),
            "dist/claude-code",
            &payload,
        )
        .is_none()
    };
    assert_eq!([may("Edit", &format!("{tree}/docs/a.md")), may("Edit", "docs/a.md")], [true, false]);
    assert_eq!([may("Read", &format!("{tree}/sub/.env")), may("Read", "sub/.env")], [false, false]);
    let notes = |agent| may("Edit", &format!(".claude/agent-memory/{agent}/MEMORY.md"));
    assert_eq!([notes("kit-a"), notes("kit-b")], [true, false]);
}

#[cfg(unix)]
#[test]
fn a_path_is_resolved_first() {
    let guarded = Guarded::new("tools: Read, Edit(docs/**)\ndisallowedTools: Read(./.env), Read(secrets/**)");
    for (link, target) in [("docs/out", "../src"), ("docs/dangling", "../src/new"), ("src/env", "../sub/.env")] {
        std::os::unix::fs::symlink(target, guarded.0.path(&format!("project/{link}"))).unwrap();
    }
    let denied =
        ["src/a.rs", "docs/../src/a.rs", "docs/out/a.rs", "docs/dangling", "docs/out/../a", "sub/docs/a", "docs/.env"];
    guarded.assert("Edit", "file_path", &["docs/a.md", "docs/new/deep.md"], &denied);
    guarded.assert(
        "Read",
        "file_path",
        &["src/a.rs", "/etc/hostname"],
        &[".env", "sub/.ENV", "src/env", "sub/secrets/a"],
    );

    let patch =
        |lines: &str| guarded.on("copilot-cli", "Edit", format!("*** Begin Patch\n{lines}\n*** End Patch").into());
    assert_eq!(patch("*** Update File: docs/a.md\n*** Add File: docs/b.md"), None);
    assert!(patch("*** Update File: docs/a.md\n*** Delete File: src/a.rs").is_some());
    assert!(patch("*** Update File: docs/a.md\n*** Move to: src/b.md").is_some());
}

#[test]
fn a_search_keeps_to_what_may_be_read() {
    let search = |guarded: &Guarded, input| guarded.on_claude_code("kit:a", "Grep", input).is_none();
    let guarded = Guarded::new("tools: Read(src/**), Grep");
    let inputs = [json!({"path": "src"}), json!({"glob": "src/**"}), json!({}), json!({"glob": "src/** secrets/**"})];
    assert_eq!(inputs.map(|input| search(&guarded, input)), [true, true, false, false]);
    let own_file = guarded.0.path("dist/claude-code/scripts/run.sh");
    guarded.assert("Read", "file_path", &[own_file.to_str().unwrap()], &["docs/a.md"]);

    let guarded = Guarded::new("tools: Read, Grep\ndisallowedTools: Read(.env)");
    let inputs = [json!({"path": "src"}), json!({"glob": "*.{rs,md}"}), json!({}), json!({"path": "sub"})];
    assert_eq!(inputs.map(|input| search(&guarded, input)), [true, true, false, false]);
    guarded.0.write("project/sub/.env", "TOKEN=abc\n");
    guarded.assert("Grep", "pattern", &["fn main", r"class\s+\w+"], &["token", "^T.*c$", "[[:upper:]]", "("]);
}

#[test]
fn sites_agents_skills_and_the_plugins_scripts_have_scopes() {
    let guarded = Guarded::new(
        "tools: WebFetch(domain:example.com), WebFetch(domain:*.example.org), Agent(b), Skill(notes), Bash(${CLAUDE_PLUGIN_ROOT}/scripts/run.sh:*)",
    );
    let denied =
        ["https://example.com.evil.test", "https://example.com@evil.test", "https://a.example.com", "example.com"];
    guarded.assert("WebFetch", "url", &["https://EXAMPLE.com/a", "http://a.example.org:8080"], &denied);
    guarded.assert("Agent", "subagent_type", &["kit:b"], &["kit:a", "general-purpose", ""]);
    guarded.assert("Skill", "skill", &["kit:notes", "notes"], &["other:notes", "review"]);
    let script = guarded.0.path("dist/claude-code/scripts/run.sh").display().to_string();
    guarded.assert("Bash", "command", &[&format!("\"{script}\" -v")], &["scripts/run.sh", &format!("sh {script}")]);
}

#[test]
fn one_tool_for_editing_and_writing_keeps_only_what_is_granted() {
    let guarded = Guarded::new("tools: Read, Write\ndisallowedTools: Edit");
    let patch =
        |line: &str| guarded.on("copilot-cli", "Edit", format!("*** Begin Patch\n{line}\n*** End Patch").into());
    assert_eq!(patch("*** Add File: a"), None);
    assert!(patch("*** Update File: src/a.rs").unwrap().ends_with("It may not use Edit."));
}

#[cfg(unix)]
#[test]
fn without_the_script_only_the_calls_that_it_is_for_are_denied() {
    let guarded = Guarded::new(HIST);
    let (log, read) = (json!({"command": "git log"}), json!({"file_path": "a", "filePath": "a"}));
    // VS Code has not run the hook that notes where the plugin lies.
    assert!(guarded.on("vscode", "run_in_terminal", log.clone()).unwrap().contains("could not run"));
    assert_eq!(guarded.on("vscode", "read_file", read.clone()), None);
    let noting = guarded.0.json("dist/vscode/hooks/hooks.json")["hooks"]["UserPromptSubmit"][0]["command"].take();
    assert_eq!(
        ask(&guarded.0, &format!("cat >/dev/null; {}", noting.as_str().unwrap()), "dist/vscode", &json!({})),
        None
    );
    assert_eq!(guarded.on("vscode", "run_in_terminal", log.clone()), None);
    assert!(guarded.on("vscode", "run_task", json!({"id": "a"})).unwrap().contains("does not show what it acts on"));

    std::fs::remove_file(guarded.0.path("dist/claude-code/hooks/arcus-guard.cjs")).unwrap();
    assert!(guarded.on_claude_code("kit:a", "Bash", log.clone()).unwrap().contains("could not run"));
    assert_eq!(guarded.on_claude_code("kit:a", "Read", read), None);
    assert_eq!(guarded.on_claude_code("kit:b", "Bash", log), None);
}

#[test]
fn what_no_guard_can_hold_stays_refused() {
    for tools in [
        "WebFetch(example.com)",
        "WebSearch(rust)",
        "PowerShell(Get-Item *)",
        "Read($HOME/a)",
        "Bash(ls:*, cat:*)",
        "Read(*.md, *.txt)",
        "Read([z-a]/**)",
    ] {
        let errors = Dir::agent(&format!("tools: {tools}"), "").errors("--host claude-code");
        assert_eq!(errors, ["unenforced-restriction agents/a.md:4:8 claude-code"], "{tools}");
    }
    for (host, why) in
        [("gemini-cli", "which agent is calling"), ("codex", "until each user has trusted"), ("apm", "discards")]
    {
        let refusals = Dir::agent(HIST, "Go.").diagnostics(&format!("--host {host}"));
        let is_it =
            |it: &Value| it["rule"] == "unenforced-restriction" && it["message"].as_str().unwrap().contains(why);
        assert!(refusals.iter().any(is_it), "{refusals:#?}");
    }
    let waived =
        Dir::agent(HIST, "Go.").build("--host codex --scope project --out dist --allow unenforced-restriction");
    assert!(waived.read("dist/.codex/hooks.json").contains("arcus-kit.guard.cjs"));
}

#[test]
fn a_scope_has_to_mean_something() {
    let findings = |fields| Dir::agent(fields, "Go.").findings("--host claude-code");
    let at = |rule, place| [format!("{rule} agents/a.md:{place} claude-code")];
    assert_eq!(findings("tools: Bash(git log:*), Agent"), at("error bypassed-restriction", "4:8"));
    assert_eq!(findings("disallowedTools: Bash(rm:*)"), at("error bypassed-restriction", "4:18"));
    assert_eq!(findings("disallowedTools: Bash(rm:*), Agent"), [""; 0]);
    assert_eq!(findings("tools: Bash(git log:*), Agent(Explore)"), [""; 0]);
    assert_eq!(findings("tools: Bash(git log:*)\narcus: {read-only: true}"), at("error bypassed-restriction", "5:9"));
    assert_eq!(findings("tools: Bash(python:*)"), at("warning open-pattern", "4:8"));
    assert_eq!(
        findings("tools: Bash(git log:*), Agent(Explore, general-purpose)"),
        at("error bypassed-restriction", "4:8")
    );
    assert_eq!(findings("tools: Edit(docs/**), Bash"), at("warning bypassed-restriction", "4:8"));
    assert_eq!(findings("tools: Bash(git log:*), Monitor"), at("warning bypassed-restriction", "4:8"));
    assert_eq!(findings("tools: Bash(cd web && npm test:*)"), at("error invalid-value", "4:8"));
}

#[test]
fn an_old_waiver_is_now_unused() {
    let dir = Dir::agent(&format!("{HIST}\narcus: {{waive: {{unenforced-restriction: Known.}}}}"), "Go.");
    assert_eq!((dir.findings_of("unused-waiver").len(), dir.errors("").len()), (1, 0));
}

#[test]
fn a_folder_that_is_read_in_place_gets_its_hook_from_a_fix() {
    let own = r#"{"matcher": "Read", "hooks": [{"type": "command", "command": "true"}]}"#;
    let with_own = format!("{{\r\n  \"hooks\": {{\"PreToolUse\": [{own}]}}\r\n}}");
    for settings in
        [None, Some("{}"), Some(r#"{"model": "opus"}"#), Some(r#"{"hooks": {"Stop": []}}"#), Some(&with_own)]
    {
        let dir = Dir::empty().with(&[(".claude/agents/a.md", &definition("a", HIST, "Go."))]);
        settings.inspect(|text| dir.write(".claude/settings.json", text));
        let only = "--host claude-code --host opencode";
        assert_eq!(dir.errors(only), ["unenforced-restriction .claude/agents/a.md:4:8 claude-code"]);
        dir.run(&format!("check --fix {only}")).exits(0);
        let dir = dir.build(only);
        assert!(dir.has(".arcus/guard.cjs"));
        dir.run("audit --host claude-code").exits(0);
        // The hook is no hook of the source's, so no other host gets it.
        assert!(
            dir.files(".opencode")
                .iter()
                .all(|file| !dir.read(&format!(".opencode/{file}")).contains(".arcus/guard.cjs"))
        );

        dir.write(".claude/agents/b.md", definition("b", HIST, "Go."));
        dir.run(&format!("check {only}")).exits(1);
        dir.run(&format!("check --fix {only}")).exits(0);
        assert_eq!(dir.read(".claude/settings.json").lines().filter(|it| it.contains(".arcus/guard.cjs")).count(), 1);

        for name in ["a", "b"] {
            dir.write(&format!(".claude/agents/{name}.md"), definition(name, "tools: Read", "Go."));
        }
        dir.run(&format!("check --fix {only}")).exits(0);
        let mut left = dir.json(".claude/settings.json");
        let before: Value = serde_json::from_str(settings.unwrap_or("{}")).unwrap();
        assert_eq!(left["hooks"]["PreToolUse"].take(), before["hooks"].get("PreToolUse").cloned().unwrap_or(json!([])));
        assert_eq!(left["model"], before["model"]);
    }
}

#[test]
fn audit_believes_a_guard_only_while_something_starts_it() {
    let dir = Dir::agent(HIST, "Go.").build("");
    let limited = |host: &str| {
        let report = dir.run(&format!("-C dist/{host} audit --scope plugin --host {host} --format json")).stdout;
        let report: Value = serde_json::from_str(&report).unwrap();
        let on_host = &report["items"][0]["hosts"][0];
        (on_host["powers"].to_string().contains("shell"), on_host["limited"].to_string().contains("shell"))
    };
    assert_eq!(HOSTS.map(limited), [(true, true); 4]);
    dir.write("dist/claude-code/hooks/hooks.json", r#"{"hooks": {}}"#);
    dir.write("dist/copilot-cli/agents/a.md", definition("a", "tools: [view, bash]", "Go."));
    for script in ["vscode/hooks/arcus-guard.cjs", "opencode/plugins/arcus-kit-guard.js"] {
        std::fs::remove_file(dir.path(&format!("dist/{script}"))).unwrap();
    }
    assert_eq!(HOSTS.map(limited), [(true, false), (true, false), (true, false), (false, false)]);
}

#[test]
fn a_hook_that_cannot_be_held_to_its_item_is_refused() {
    let hooks = |event: &str, more: &str| {
        format!("hooks: {{{event}: [{{hooks: [{{type: command, command: 'true'{more}}}]}}]}}")
    };
    let agent = |event| Dir::agent(&format!("tools: Read\n{}", hooks(event, "")), "Go.");
    assert_eq!(agent("PostToolUse").errors(""), [""; 0]);
    assert_eq!(agent("SessionStart").errors(""), ["ignored-field agents/a.md:5:9"]);
    assert_eq!(agent("PreToolUse").errors("--host gemini-cli"), ["ignored-field agents/a.md:5:1 gemini-cli"]);
    assert_eq!(Dir::skill(&hooks("Stop", ""), "Go.").errors(""), [""; 0]);
    assert_eq!(Dir::skill(&hooks("Stop", ", once: true"), "Go.").errors("").len(), 1);
}
