//! One git URL on loopback, and each host's own installer with the commands that arcus prints.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::hooks::shell;
use crate::package::offline;
use crate::support::{Run, arcus, folder, observe, on_each_host, program, write_files};

const URL: &str = "http://127.0.0.1:8123/kit/.git";
const HOSTS: [&str; 7] = ["claude-code", "copilot-cli", "vscode", "opencode", "codex", "gemini-cli", "qwen-code"];
const HOOKS: &str = r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
    {"type": "command", "command": "\"${CLAUDE_PLUGIN_ROOT}/scripts/ask.sh\""}]}]}}"#;
/// Starts OpenCode 2's service, which loads its plugins in the background.
const UNTIL_LOADED: &str = "timeout 120 sh -c 'until opencode-2 plugin list | grep -q kit; do sleep 1; done'\n";
const CONFIG: &str = r#"
[host.gemini-cli.manifest]
contextFileName = "context/always.md"

[host.qwen-code.manifest]
contextFileName = "context/always.md"

[host.codex.manifest.interface]
displayName = "The Kit"

[[only]]
files = ["agents/**", "hooks/**", ".mcp.json"]
hosts = ["claude-code", "copilot-cli", "vscode", "opencode"]
"#;

/// A repository with a plugin at its root, and a user's home.
struct Published {
    served: TempDir,
    home: TempDir,
}

impl Published {
    fn new() -> Self {
        let published = Self { served: folder(&[]), home: folder(&[]) };
        let config = format!("installable = true\nhosts = {HOSTS:?}\ninclude = [\"/context\"]\n{CONFIG}");
        let server = format!("#!/bin/sh\nexec '{}' harness mcp db ping\n", env!("CARGO_BIN_EXE_arcus"));
        let root = published.served.path().join("kit");
        write_files(
            &root,
            &[
                ("arcus.toml", &config),
                ("agents/tidy.md", "---\nname: tidy\ndescription: Tidies.\ntools: Bash(touch:*)\n---\nTidy it.\n"),
                ("context/always.md", "Always be kind.\n"),
                ("hooks/hooks.json", HOOKS),
                (".mcp.json", r#"{"mcpServers": {"db": {"command": "${CLAUDE_PLUGIN_ROOT}/scripts/server.sh"}}}"#),
                ("scripts/ask.sh", "#!/bin/sh\necho \"$0\" >> asked.log\n"),
                ("scripts/server.sh", &server),
            ],
        );
        for script in ["scripts/ask.sh", "scripts/server.sh"] {
            fs::set_permissions(root.join(script), fs::Permissions::from_mode(0o755)).unwrap();
        }
        offline("git init --quiet --initial-branch main", &root, published.home.path());
        published.publish("1.0.0");
        published
    }

    /// Builds and commits a version whose skill says which host and version it is for.
    fn publish(&self, version: &str) {
        let body = HOSTS.map(|host| format!("<!-- only: {host} -->\nBuilt for {host}.\n<!-- /only -->\n")).concat();
        let skill = format!("---\nname: guide\ndescription: Guides.\n---\n{body}This is {version}.\n");
        let manifest = json!({"name": "kit", "version": version, "repository": URL}).to_string();
        let root = self.served.path().join("kit");
        write_files(&root, &[(".claude-plugin/plugin.json", &manifest), ("skills/guide/SKILL.md", &skill)]);
        arcus(&root).arg("build").assert().success();
        let commit = "git add --all; git -c user.name=test -c user.email=test@example.invalid commit -qm release";
        offline(commit, &root, self.home.path());
    }

    /// Runs the commands under a heading of the host's page.
    fn follow(&self, host: &str, heading: &str) {
        let page = fs::read_to_string(self.served.path().join(format!("kit/dist/INSTALL.{host}.md"))).unwrap();
        let section = page.split_once(heading).unwrap().1.split("\n## ").next().unwrap();
        let (usual, on_version_2) = section.split_once("On OpenCode 2").unwrap_or((section, ""));
        if program(host).ends_with("opencode-2") {
            let commands = block_in(on_version_2).replace("opencode plugin", "opencode-2 plugin");
            let start = if on_version_2.contains("while it is running") { UNTIL_LOADED } else { "" };
            return self.run(&format!("{start}{commands}opencode-2 service stop"));
        }
        self.run(block_in(usual));
    }

    /// Runs commands while the repository is served.
    fn run(&self, commands: &str) {
        let server = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/real_hosts/git-server.cjs");
        let (server, served) = (server.display(), self.served.path().display());
        // The installers of extensions ask before they act. OpenCode's would read answers without end.
        let answers = if commands.contains(" extensions ") { "yes" } else { "true" };
        let script = format!(
            "PATH=$PATH:/usr/sbin:/sbin; ip link set lo up; mkfifo ready
            node '{server}' '{served}' 8123 > ready 2> server.log & trap \"kill $!\" EXIT; read -r _ < ready
            {answers} | {{\n{commands}\n}}"
        );
        offline(&script, folder(&[]).path(), self.home.path());
    }

    fn session(&self, host: &str, steps: &[Value]) -> Run {
        let mut session = json!({"home": self.home.path(), "run-code": true, "approve": true, "steps": steps});
        if host == "copilot-cli" {
            // Trusting the project would replace the file that lists the installed plugins.
            session["untrusted"] = true.into();
            // The harness writes this file anew, with the session's settings.
            let settings = fs::read(self.home.path().join(".copilot/settings.json")).unwrap_or(b"{}".into());
            session["settings"] = serde_json::from_slice(&settings).unwrap();
        }
        observe(host, &session)
    }

    /// The host has its own build of this version, and whatever else of the plugin is for it.
    fn assert_installed(&self, host: &str, version: &str) {
        let skill = if matches!(host, "claude-code" | "codex" | "qwen-code") { "kit:guide" } else { "guide" };
        let agent = if matches!(host, "claude-code" | "copilot-cli") { "kit:tidy" } else { "tidy" };
        let has_code = HOSTS[..4].contains(&host);
        let mut steps = vec![json!({"load": skill})];
        if has_code {
            steps.push(json!({"dispatch": agent, "then": [shell(host, "touch tidied"), shell(host, "mkdir wider")]}));
        }
        let run = self.session(host, &steps);
        let loaded = run.outcome(0)["added"].as_str().unwrap_or_else(|| panic!("{}", run.outcome(0)));
        assert!(loaded.contains(&format!("Built for {host}.")) && loaded.matches("Built for").count() == 1, "{loaded}");
        assert!(loaded.contains(&format!("This is {version}.")), "{loaded}");
        assert_eq!(run.requests().contains("Always be kind."), matches!(host, "gemini-cli" | "qwen-code"));
        if !has_code {
            return;
        }
        assert!(run.project().join("tidied").exists() && !run.project().join("wider").exists(), "{}", run.outcome(1));
        let asked = fs::read_to_string(run.project().join("asked.log")).unwrap();
        assert_eq!(asked.contains("/.copilot-cli/"), host == "copilot-cli", "{asked}");
        let offered = run.transcript["opening"]["tools"].as_array().unwrap();
        assert_eq!(offered.iter().filter(|tool| tool["name"].as_str().unwrap().ends_with("ping")).count(), 1);
    }
}

fn block_in(text: &str) -> &str {
    text.split_once("```sh\n").unwrap().1.split_once("```").unwrap().0
}

on_each_host!(the_url_installs_updates_and_removes: claude_code, copilot_cli, codex, gemini_cli, qwen_code);
on_each_host!(slowly_the_url_installs_updates_and_removes: opencode, opencode_2);
fn slowly_the_url_installs_updates_and_removes(host: &str) {
    the_url_installs_updates_and_removes(host);
}

fn the_url_installs_updates_and_removes(host: &str) {
    let published = Published::new();
    published.follow(host, "# Installing");
    published.assert_installed(host, "1.0.0");

    published.publish("1.1.0");
    published.follow(host, "## Updating");
    published.assert_installed(host, "1.1.0");

    if program(host).ends_with("opencode") {
        // Version 1 has no command for it, so its page says to edit this file.
        let settings = fs::read_dir(published.home.path().join(".config/opencode")).unwrap().flatten();
        let mut settings = settings.filter(|file| file.file_name().to_string_lossy().starts_with("opencode.json"));
        fs::write(settings.next().unwrap().path(), r#"{"plugin": []}"#).unwrap();
    } else {
        published.follow(host, "## Removing");
    }
    let requests = published.session(host, &[]).requests();
    assert!(!requests.is_empty() && !requests.contains("Guides.") && !requests.contains("kit:guide"));

    // What the first install left behind must not stop the commands of the page.
    if host == "copilot-cli" {
        return published.run("copilot plugin install kit@kit");
    }
    published.follow(host, "# Installing");
}

#[test]
#[ignore = "needs the pinned hosts"]
fn the_bare_url_gives_copilot_cli_its_build() {
    let published = Published::new();
    published.run(&format!("copilot plugin install {URL}"));
    published.assert_installed("copilot-cli", "1.0.0");
}

// In a browser VS Code clones only through GitHub's API, but it also loads what Copilot CLI has installed.
#[test]
#[ignore = "needs the pinned hosts"]
fn slowly_the_same_install_serves_vscode() {
    let published = Published::new();
    published.follow("copilot-cli", "# Installing");
    published.assert_installed("vscode", "1.0.0");
}
