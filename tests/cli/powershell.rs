//! The commands that start hooks and the guard, given to real PowerShell as each host does on Windows.
//!
//! They need `pwsh` on `PATH`: `cargo test --test cli powershell:: -- --ignored`.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};

use crate::support::{Dir, definition};

/// Every folder of these tests has this in its path.
const PLACE: &str = "Ada O'Neil [é]";
const REASON: &str = "Nein, größer.";
const SCRIPT: &str = r#"
const { tool_input: input } = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
if (input.command.includes("größer") && require("node:fs").existsSync(process.env.CLAUDE_PLUGIN_ROOT + "/check.cjs")) {
  console.error("Nein, größer.");
  process.exit(2);
}
"#;
const LINE: &str = r#"node "${CLAUDE_PLUGIN_ROOT}/check.cjs""#;

/// A build in one scope, in a folder that is also the project and the home folder.
struct Built {
    dir: Dir,
    host: &'static str,
    root: PathBuf,
    has_node: bool,
}

impl Built {
    fn new(source: &Dir, host: &'static str, scope: &str) -> Self {
        let dir = Dir::empty();
        let out = dir.path(PLACE);
        let mut build = source.command();
        build.args(["build", "--host", host, "--scope", scope, "--allow", "unenforced-restriction", "--out"]).arg(&out);
        let output = build.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        dir.write(&format!("{PLACE}/sub/file"), "");
        Self { root: if scope == "plugin" { out.join(host) } else { out }, dir, host, has_node: true }
    }

    fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.root.join(path)).unwrap_or_else(|error| panic!("{}: {path}: {error}", self.host))
    }

    /// What the host would run on Windows for the first hook of an event in a JSON file or an agent's file.
    fn command(&self, file: &str, event: &str) -> String {
        let text = self.read(file);
        let settings: Value = serde_yaml::from_str(text.split("\n---\n").next().unwrap()).unwrap();
        let item = &settings["hooks"][event][0];
        let hook = item.get("hooks").map_or(item, |hooks| &hooks[0]);
        let key = match self.host {
            "copilot-cli" | "vscode" => "powershell",
            "codex" => "commandWindows",
            _ => "command",
        };
        hook[key].as_str().unwrap_or_else(|| panic!("{}: {settings}", self.host)).to_owned()
    }

    fn run(&self, command: &str, payload: &Value) -> Output {
        let root = self.root.to_str().unwrap();
        let script = match self.host {
            "gemini-cli" => {
                command.replace("${extensionPath}", root) + "; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }"
            }
            "cursor" => {
                self.dir.write("payload.json", payload.to_string());
                let (command, file) = (command.replace("${CURSOR_PLUGIN_ROOT}", root), self.dir.path("payload.json"));
                format!("Get-Content -LiteralPath '{}' -Raw | & {{ $input | {command} }}", file.display())
            }
            "claude-code" => format!("{command}\n; if (-not $?) {{ if ($LASTEXITCODE -eq 2) {{ exit 2 }} }}"),
            _ => command.to_owned(),
        };
        let home = self.dir.path(PLACE);
        let mut shell = Command::new(which::which("pwsh").unwrap());
        shell.args(["-NoProfile", "-NonInteractive", "-Command", &script]).env("POWERSHELL_TELEMETRY_OPTOUT", "1");
        // Codex starts a hook wherever the user started it.
        shell.current_dir(if self.host == "codex" { home.join("sub") } else { home.clone() });
        shell.env("HOME", &home).env("USERPROFILE", &home).env("CLAUDE_PROJECT_DIR", &home);
        shell.env_remove("CLAUDE_PLUGIN_ROOT").env_remove("COPILOT_PROJECT_DIR");
        if self.root != home && payload.get("without_root").is_none() {
            shell.env("CLAUDE_PLUGIN_ROOT", root);
        }
        if self.host == "copilot-cli" {
            shell.env("COPILOT_PROJECT_DIR", &home);
        }
        if !self.has_node {
            shell.env("PATH", &home);
        }
        let mut shell = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        shell.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
        shell.wait_with_output().unwrap()
    }

    fn call(&self, line: &str) -> Value {
        let tool = match self.host {
            "vscode" => "run_in_terminal",
            "gemini-cli" => "run_shell_command",
            "cursor" => "Shell",
            _ => "Bash",
        };
        json!({"cwd": self.dir.path(PLACE), "tool_name": tool, "tool_input": {"command": line}})
    }

    /// What the host is told when the call is denied.
    #[track_caller]
    fn denial(&self, command: &str, payload: &Value) -> Option<String> {
        let output = self.run(command, payload);
        if output.status.code() == Some(2) {
            return Some(String::from_utf8(output.stderr).unwrap());
        }
        assert!(output.status.success() && output.stderr.is_empty(), "{}: {command}\n{output:?}", self.host);
        if output.stdout.is_empty() {
            return None;
        }
        assert!(output.stdout.is_ascii(), "{output:?}");
        let reply = serde_json::from_slice::<Value>(&output.stdout).unwrap().to_string();
        reply.contains(r#":"deny""#).then_some(reply)
    }

    #[track_caller]
    fn assert_hook_decides(&self, command: &str) {
        let denial = self.denial(command, &self.call("echo größer"));
        assert!(denial.as_ref().is_some_and(|it| it.contains(REASON)), "{}: {command}\n{denial:?}", self.host);
        assert_eq!(self.denial(command, &self.call("echo fine")), None, "{}", self.host);
    }
}

fn hooks(hook: Value) -> Value {
    json!({"PreToolUse": [{"matcher": "Bash", "hooks": [hook]}]})
}

fn with_hook(hook: Value) -> Dir {
    Dir::plugin(&[("check.cjs", SCRIPT), ("hooks/hooks.json", &json!({"hooks": hooks(hook)}).to_string())])
}

#[test]
#[ignore = "needs PowerShell"]
fn the_adapter_starts_on_each_host_and_in_each_scope() {
    let source = with_hook(json!({"type": "command", "command": LINE}));
    for (host, event, files) in [
        (
            "copilot-cli",
            "PreToolUse",
            ["hooks/hooks.json", ".github/hooks/arcus-kit.json", ".copilot/hooks/arcus-kit.json"],
        ),
        ("vscode", "PreToolUse", ["hooks/hooks.json", ".github/hooks/arcus-kit.json", ".copilot/hooks/arcus-kit.json"]),
        ("codex", "PreToolUse", ["hooks/hooks.json", ".codex/hooks.json", ".codex/hooks.json"]),
        ("gemini-cli", "BeforeTool", ["hooks/hooks.json", ".gemini/settings.json", ".gemini/settings.json"]),
        ("cursor", "preToolUse", ["hooks/hooks.json", ".cursor/hooks.json", ".cursor/hooks.json"]),
    ] {
        for (scope, file) in ["plugin", "project", "user"].into_iter().zip(files) {
            let mut built = Built::new(&source, host, scope);
            let command = built.command(file, event);
            built.assert_hook_decides(&command);
            // Cursor itself denies a call whose hook fails.
            if host != "cursor" {
                built.has_node = false;
                assert!(built.denial(&command, &built.call("echo fine")).unwrap().contains("need Node.js"), "{host}");
            }
        }
    }
}

#[test]
#[ignore = "needs PowerShell"]
fn a_hook_that_claude_code_runs_itself_is_given_its_folders() {
    let as_arguments = json!({"type": "command", "command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/check.cjs"]});
    let for_powershell = json!({"type": "command", "command": LINE, "shell": "powershell"});
    let lines = [LINE, r#"node "${CLAUDE_PLUGIN_ROOT}"/check.cjs"#, r#"node "$CLAUDE_PLUGIN_ROOT/check.cjs" 'a | b'"#];
    let lines = lines.map(|line| json!({"type": "command", "command": line}));
    for hook in lines.into_iter().chain([as_arguments, for_powershell]) {
        for scope in ["project", "user"] {
            let built = Built::new(&with_hook(hook.clone()), "claude-code", scope);
            built.assert_hook_decides(&built.command(".claude/settings.json", "PreToolUse"));
        }
    }
}

#[test]
#[ignore = "needs PowerShell"]
fn an_agents_own_hook_runs_for_that_agent_alone() {
    let fields = format!("tools: Bash\nhooks: {}", hooks(json!({"type": "command", "command": LINE})));
    let source = Dir::agent(&fields, "Go.").with(&[("check.cjs", SCRIPT)]);
    let built = Built::new(&source, "claude-code", "plugin");
    let (command, mut call) = (built.command("hooks/hooks.json", "PreToolUse"), built.call("echo größer"));
    assert_eq!(built.denial(&command, &call), None);
    call["agent_type"] = "kit:a".into();
    assert!(built.denial(&command, &call).unwrap().contains(REASON));

    let built = Built::new(&source, "copilot-cli", "plugin");
    built.assert_hook_decides(&built.command("agents/a.md", "PreToolUse"));
}

#[test]
#[ignore = "needs PowerShell"]
fn the_guard_starts_and_fails_closed_for_its_agent_alone() {
    let source = Dir::plugin(&[("agents/a.md", &definition("a", "tools: Bash(git log:*)", "Go."))]);
    for (host, scope, file) in [
        ("claude-code", "plugin", "hooks/hooks.json"),
        ("claude-code", "project", ".claude/settings.json"),
        ("claude-code", "user", ".claude/settings.json"),
        ("copilot-cli", "plugin", "agents/a.md"),
        ("copilot-cli", "project", ".github/agents/a.agent.md"),
        ("copilot-cli", "user", ".copilot/agents/a.agent.md"),
        ("vscode", "plugin", "agents/a.md"),
        ("vscode", "project", ".github/agents/a.agent.md"),
    ] {
        let mut built = Built::new(&source, host, scope);
        let command = built.command(file, "PreToolUse");
        let (mut allowed, mut wider) = (built.call("git log"), built.call("touch x"));
        for call in [&mut allowed, &mut wider] {
            call["agent_type"] = if scope == "plugin" { "kit:a" } else { "a" }.into();
            // A hook of the plugin's has to tell the agent's where the plugin lies.
            if (host, scope) == ("vscode", "plugin") {
                call["without_root"] = true.into();
                assert_eq!(built.denial(&built.command("hooks/hooks.json", "UserPromptSubmit"), &json!({})), None);
            }
        }
        assert_eq!(built.denial(&command, &allowed), None, "{host} {scope}");
        assert!(built.denial(&command, &wider).unwrap().contains("`touch x` is not allowed"), "{host} {scope}");
        built.has_node = false;
        assert!(built.denial(&command, &allowed).unwrap().contains("need Node.js"), "{host} {scope}");
        if host == "claude-code" {
            assert_eq!(built.denial(&command, &built.call("touch x")), None, "{scope}");
        }
    }
}

/// Makes Node.js say that it runs on Windows. The adapter then looks for that system's shells.
#[cfg(unix)]
#[test]
#[ignore = "needs PowerShell"]
fn on_windows_the_adapter_takes_gits_bash_or_else_powershell() {
    let reason_of = |line: &str, programs: &[(&str, &str)]| {
        let source = with_hook(json!({"type": "command", "command": line}));
        source.write("check.cjs", "console.error(process.env.PSModulePath ? 'PowerShell' : 'Bash'); process.exit(2);");
        source.write("deny.sh", "#!/bin/sh\necho Script >&2; exit 2\n");
        std::fs::set_permissions(source.path("deny.sh"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        let built = Built::new(&source, "copilot-cli", "plugin");
        for (link, program) in [("cmd/node", "node"), ("cmd/bash", "false")].iter().chain(programs) {
            std::fs::create_dir_all(built.dir.path(link).parent().unwrap()).unwrap();
            std::os::unix::fs::symlink(which::which(program).unwrap(), built.dir.path(link)).unwrap();
        }
        built.dir.write("windows.cjs", r#"Object.defineProperty(process, "platform", { value: "win32" });"#);
        built.dir.write("call.json", built.call("true").to_string());
        let mut node = Command::new(built.dir.path("cmd/node"));
        node.args(["--require", "./windows.cjs"]).arg(built.root.join("hooks/arcus-adapter.cjs")).arg("PreToolUse");
        node.current_dir(built.dir.path("")).env_clear().env("PATH", built.dir.path("cmd"));
        node.envs(["HOME", "USERPROFILE", "COPILOT_PROJECT_DIR"].map(|name| (name, built.dir.path(PLACE))));
        node.env("POWERSHELL_TELEMETRY_OPTOUT", "1").stdin(std::fs::File::open(built.dir.path("call.json")).unwrap());
        let output = node.output().unwrap();
        let reply: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        reply["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap().to_owned()
    };
    let (powershell, script) = (("cmd/pwsh.exe", "pwsh"), r#""${CLAUDE_PLUGIN_ROOT}"/deny.sh"#);
    let with_git = [powershell, ("cmd/git.exe", "git"), ("bin/bash.exe", "bash")];
    assert_eq!((reason_of(LINE, &with_git), reason_of(script, &with_git)), ("Bash".into(), "Script".into()));
    assert_eq!(reason_of(LINE, &[("cmd/powershell.exe", "pwsh")]), "PowerShell");
    assert_eq!(reason_of(r#"node "$CLAUDE_PLUGIN_ROOT"/check.cjs"#, &[powershell]), "PowerShell");
    // PowerShell would start nothing, or something else. The call must not pass for that.
    for line in [script, r#"cd "${CLAUDE_PLUGIN_ROOT}" && node check.cjs"#, r#"node "$HOME/check.cjs""#] {
        assert!(reason_of(line, &[powershell]).contains("needs the Bash that comes with Git"), "{line}");
    }
}

#[test]
#[ignore = "needs PowerShell"]
fn a_hook_in_a_teams_settings_runs_until_the_adapter_has_it() {
    let settings = json!({"hooks": hooks(json!({"type": "command", "command": "node -p \"'its' + ' run’'\""}))});
    let dir = Dir::empty().with(&[(".claude/settings.json", &settings.to_string())]);
    dir.run("check --fix --host claude-code,copilot-cli");
    let hook = dir.json(".claude/settings.json")["hooks"]["PreToolUse"][0]["hooks"][0].take();
    let printed = || {
        let mut shell = Command::new("pwsh");
        shell.args(["-NoProfile", "-NonInteractive", "-Command", hook["powershell"].as_str().unwrap()]);
        let output = shell.env("POWERSHELL_TELEMETRY_OPTOUT", "1").current_dir(dir.path("")).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    assert_eq!(printed().trim(), "its run’");
    dir.run("build --host claude-code,copilot-cli").exits(0);
    assert_eq!(printed(), "");
}

/// Each program is a stand-in that prints its arguments, so the two shells have to print the same.
#[cfg(unix)]
#[test]
#[ignore = "needs PowerShell"]
fn the_install_commands_mean_the_same_in_both_shells() {
    let hosts = ["claude-code", "copilot-cli", "opencode", "codex", "gemini-cli", "qwen-code"];
    let dir = Dir::skill("", "Go.").with(&[
        (".claude-plugin/plugin.json", r#"{"name": "kit", "version": "1.0.0", "repository": "acme/kit"}"#),
        ("arcus.toml", &format!("installable = true\nhosts = {hosts:?}")),
    ]);
    let dir = dir.build("");
    for program in ["git", "claude", "copilot", "opencode", "codex", "gemini", "qwen"] {
        dir.write(&format!("bin/{program}"), "#!/bin/sh\nprintf '<%s>' \"$@\"; echo\n");
        let mode = std::os::unix::fs::PermissionsExt::from_mode(0o755);
        std::fs::set_permissions(dir.path(&format!("bin/{program}")), mode).unwrap();
    }
    dir.write(&format!("{PLACE}/file"), "");
    for host in hosts {
        let page = dir.read(&format!("dist/INSTALL.{host}.md"));
        let script: String = page.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect();
        // Version 5.1 has none of these.
        assert!(["&&", "||", "~", "/dev/null"].iter().all(|sign| !script.contains(sign)), "{script}");
        let [posix, windows] = ["sh", "pwsh"].map(|shell| {
            let mut shell = Command::new(which::which(shell).unwrap());
            shell.args(["-c", &script]).env_clear().env("PATH", dir.path("bin")).env("HOME", dir.path(PLACE));
            let output = shell.env("POWERSHELL_TELEMETRY_OPTOUT", "1").output().unwrap();
            assert!(output.status.success() && output.stderr.is_empty(), "{script}{output:?}");
            String::from_utf8(output.stdout).unwrap()
        });
        assert_eq!((posix.lines().count(), &posix), (script.lines().count(), &windows));
    }
}
