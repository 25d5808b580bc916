//! `verify` and `probe` with shell scripts in place of hosts: what they do when a host is missing or misbehaves.

#![cfg(unix)]
// Clippy allows these in tests, but not in the functions that tests share.
#![allow(clippy::unwrap_used, clippy::panic)]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};
use tempfile::TempDir;

const TELLS_VERSION: &str = r#"[ "$1" = --version ] && echo 9.8.7 && exit"#;

/// A plugin, a temporary folder for arcus, and a `PATH` on which no real host can be.
struct Machine(TempDir);

impl Machine {
    fn new() -> Self {
        let machine = Self(tempfile::tempdir().unwrap());
        for folder in ["bin", "tmp", "home", "kit/agents"] {
            fs::create_dir_all(machine.path(folder)).unwrap();
        }
        fs::write(machine.path("kit/agents/a.md"), "---\ndescription: Reads.\ntools: Read\n---\nYou read.\n").unwrap();
        for program in ["git", "sleep", "env", "cat", "setsid", "find"] {
            which::which(program).iter().for_each(|path| symlink(path, machine.path("bin").join(program)).unwrap());
        }
        machine
    }

    /// The script is Claude Code, and finds this machine's folder in `$machine`.
    fn with_host(script: &str) -> Self {
        let machine = Self::new();
        let program = machine.path("bin/claude");
        // A shell writes it: a file that this process has open while another thread forks cannot be run.
        let text = format!("#!/bin/sh\nmachine='{}'\n{script}\n", machine.0.path().display());
        Command::new("/bin/sh").args(["-c", r#"printf %s "$1" >"$0""#]).arg(&program).arg(text).status().unwrap();
        fs::set_permissions(program, fs::Permissions::from_mode(0o755)).unwrap();
        machine
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn arcus(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_arcus"));
        command.current_dir(self.path("kit")).args(arguments.split(' ')).env_clear();
        command
            .envs([("PATH", "bin"), ("TMPDIR", "tmp"), ("HOME", "home")].map(|(name, path)| (name, self.path(path))));
        command.env("ANTHROPIC_API_KEY", "the-users-key").env("UNRELATED", "the-users-token");
        command
    }

    /// All that it prints.
    fn run(&self, arguments: &str, status: i32) -> String {
        let output = self.arcus(arguments).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{printed}");
        printed
    }

    fn host_report(&self, arguments: &str, status: i32) -> Value {
        let printed = self.run(&format!("{arguments} --host claude-code --format json"), status);
        serde_json::from_str::<Value>(&printed).unwrap()["hosts"][0].take()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn left_no_folder(&self) -> bool {
        fs::read_dir(self.path("tmp")).unwrap().next().is_none()
    }

    /// Whether any process that the script listed in `ids` is still there.
    fn has_processes(&self) -> bool {
        self.read("ids").split_whitespace().any(|id| kill(Pid::from_raw(id.parse().unwrap()), None).is_ok())
    }
}

fn eventually(what: &str, holds: impl Fn() -> bool) {
    let waits = std::iter::repeat_n(Duration::from_millis(20), 3000);
    assert!(waits.map(std::thread::sleep).any(|()| holds()), "never happened: {what}");
}

#[test]
fn missing_hosts_are_skipped_and_that_is_no_pass() {
    let machine = Machine::new();
    for command in ["verify", "probe"] {
        let printed = machine.run(command, 2);
        assert!(
            printed
                .contains("skipped opencode: `opencode` is not on PATH; install it with `npm install -g opencode-ai`")
        );
        assert!(printed.ends_with("could not run any host\n"), "{printed}");
    }
    assert!(machine.left_no_folder());
}

#[test]
fn a_missing_host_that_was_named_is_an_error() {
    let machine = Machine::new();
    assert_eq!(machine.host_report("verify", 2)["status"], "error");
    assert!(machine.run("verify --host-bin vscode=agents/a.md", 2).contains("agents/a.md is not a program"));
    assert!(machine.run("probe --host-bin opencod=x", 2).contains("did you mean `opencode`?"));
}

#[test]
fn kiro_cannot_be_checked_and_that_is_no_pass() {
    let machine = Machine::new();
    for command in ["verify --host kiro", "probe --host kiro", "probe"] {
        let printed = machine.run(command, 2);
        assert!(
            printed.contains("skipped kiro: arcus cannot check it, since no build of it runs offline\n"),
            "{printed}"
        );
    }
}

#[test]
fn the_folder_under_test_cannot_supply_a_host() {
    let machine = Machine::with_host(r#": >"$machine/ran""#);
    fs::rename(machine.path("bin/claude"), machine.path("kit/claude")).unwrap();
    assert_eq!(machine.arcus("verify").env("PATH", ".:").output().unwrap().status.code(), Some(2));
    assert!(!machine.path("ran").exists());
}

#[test]
fn a_source_with_findings_starts_no_host() {
    let machine = Machine::with_host(r#": >"$machine/ran""#);
    fs::write(machine.path("kit/agents/b.md"), "---\ndescription: Greps.\ntools: Grpe\n---\n").unwrap();
    assert!(machine.run("verify", 1).contains("unknown-tool"));
    assert!(!machine.path("ran").exists() && machine.left_no_folder());
}

#[test]
fn a_built_folder_has_to_exist() {
    let machine = Machine::new();
    assert!(machine.run("verify --built nowhere", 2).contains("there is no folder nowhere"));
    machine.run("build --host opencode", 0);
    assert!(machine.run("verify --built dist", 2).contains("there is no folder dist/claude-code"));
}

#[test]
fn a_host_that_prints_rubbish_is_an_error_with_a_log() {
    let machine = Machine::with_host(r"printf '\033[31mrub\377bish\007\n'");
    let report = machine.host_report("verify", 2);
    assert!(report["message"].as_str().unwrap().starts_with("`claude --version` printed no version: rub"), "{report}");
    assert!(fs::read(report["log"].as_str().unwrap()).unwrap().ends_with(b"bish\x07\n"));
}

#[test]
fn a_host_that_always_crashes_says_nothing_about_the_files() {
    let machine = Machine::with_host(&format!("{TELLS_VERSION}\necho out of luck >&2; exit 3"));
    for command in ["verify", "probe --only memory"] {
        let report = machine.host_report(command, 2);
        assert_eq!((&report["status"], &report["version"]), (&"error".into(), &"9.8.7".into()));
        assert_eq!(report["message"], "stopped (exit status: 3): out of luck");
    }
}

/// The version of Claude Code's table, and the same with one added to the part at this index.
fn later_than_the_table(part: usize) -> (String, String) {
    let table: toml::Table = include_str!("../hosts/claude-code.toml").parse().unwrap();
    let described = table["version"].as_str().unwrap();
    let mut parts: Vec<u32> = described.split('.').map(|part| part.parse().unwrap()).collect();
    parts[part] += 1;
    (described.to_owned(), format!("{}.{}.{}", parts[0], parts[1], parts[2]))
}

fn host_of_version(version: &str) -> Machine {
    Machine::with_host(&format!(r#"[ "$1" = --version ] && echo {version}"#))
}

#[test]
fn a_host_that_is_newer_than_its_table_is_named() {
    let (described, installed) = later_than_the_table(2);
    let (current, newer) = (host_of_version(&described), host_of_version(&installed));
    let note = format!("note: claude-code {installed} is newer than its table, which describes {described}\n");
    for command in ["verify", "probe --only memory"] {
        let printed = newer.run(&format!("{command} --host claude-code"), 2);
        assert!(printed.contains(&note), "{printed}");
        assert_eq!(newer.host_report(command, 2)["version-gap"], json!({"kind": "newer", "described": [described]}));
        assert!(!current.run(&format!("{command} --host claude-code"), 2).contains("table"));
        assert_eq!(current.host_report(command, 2).get("version-gap"), Some(&Value::Null));
    }
}

#[test]
fn a_major_version_that_no_table_knows_is_a_warning() {
    let (described, installed) = later_than_the_table(0);
    let machine = host_of_version(&installed);
    let warning = format!("warning: claude-code {installed} is of a major version that no table knows");
    for command in ["verify", "probe --only memory"] {
        let printed = machine.run(&format!("{command} --host claude-code"), 2);
        assert!(printed.contains(&warning) && !printed.contains("is newer"), "{printed}");
        let gap = json!({"kind": "unknown-major", "described": [described]});
        assert_eq!(machine.host_report(command, 2)["version-gap"], gap);
    }
}

#[test]
fn a_host_that_never_asks_the_model_does_not_pass() {
    assert_eq!(Machine::with_host(TELLS_VERSION).host_report("verify", 2)["status"], "error");
}

#[test]
fn a_host_sees_nothing_of_the_users_environment() {
    let machine =
        Machine::with_host(&format!("{TELLS_VERSION}\nenv >\"$machine/env\"; cat /proc/net/dev >\"$machine/net\""));
    let printed = machine.run("verify --host claude-code", 2);
    let env = machine.read("env");
    assert!(env.contains("ANTHROPIC_API_KEY=arcus-dummy-key") && !env.contains("the-users"), "{env}");
    assert!(env.contains("\nHOME=") && !env.contains(machine.path("home").to_str().unwrap()), "{env}");
    // Either the host had no way out, or the user is told so.
    let interfaces: Vec<_> =
        machine.read("net").lines().filter_map(|line| Some(line.split_once(':')?.0.trim().to_owned())).collect();
    let has_way_out = interfaces.iter().any(|name| name.starts_with('e') || name.starts_with('w'));
    assert!(printed.contains("note: no network namespace") || (interfaces.contains(&"lo".to_owned()) && !has_way_out));
}

#[test]
fn without_the_flag_a_host_gets_no_script_but_the_one_that_arcus_generates() {
    let script = r#"cat "$OPENCODE_CONFIG_DIR"/plugins/* >>"$machine/scripts""#;
    let machine = Machine::with_host(&format!("{TELLS_VERSION}\n{script}"));
    fs::create_dir(machine.path("kit/hooks")).unwrap();
    let hooks = r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo own code"}]}]}}"#;
    fs::write(machine.path("kit/hooks/hooks.json"), hooks).unwrap();
    let verify = "verify --host opencode --host-bin opencode=../bin/claude";
    machine.run(verify, 2);
    assert!(machine.read("scripts").contains("Generated by arcus") && !machine.read("scripts").contains("own code"));

    machine.run("build --host opencode", 0);
    fs::write(machine.path("kit/dist/opencode/plugins/arcus.js"), "// Somebody else's.").unwrap();
    machine.run(&format!("{verify} --built dist"), 2);
    assert!(!machine.read("scripts").contains("Somebody"));
}

fn files_given_to_claude_code(machine: &Machine) -> Vec<String> {
    machine.run("verify --run-plugin-code --host claude-code", 2);
    let mut files: Vec<_> = machine.read("files").lines().map(str::to_owned).collect();
    files.sort();
    files
}

/// On its first start, which is for the source, it lists the files that it is given.
fn listing_host() -> Machine {
    let list = r#"cd ..; find plugin project -name .git -prune -o -type f -print >"$machine/files""#;
    let settings = r#"cat project/.claude/settings.json >"$machine/settings""#;
    Machine::with_host(&format!("{TELLS_VERSION}\n[ -e \"$machine/files\" ] && exit\n{list}; {settings}"))
}

#[test]
fn the_source_is_run_as_a_clone_has_it() {
    let machine = listing_host();
    for file in
        ["core/.tracked", "core/tracked.log", "core/.untracked", "core/ignored.log", "core/new.py", "a.local.md"]
    {
        machine.write(&format!("kit/{file}"), "");
    }
    machine.write("kit/.gitignore", "*.log\n");
    machine.write("kit/arcus.toml", "exclude = ['core/new.py']\n");
    symlink("core", machine.path("kit/linked")).unwrap();
    for arguments in [&["init", "--quiet"][..], &["add", "--force", "core/.tracked", "core/tracked.log"]] {
        let mut git = Command::new(machine.path("bin/git"));
        assert!(git.env_clear().current_dir(machine.path("kit")).args(arguments).status().unwrap().success());
    }
    let expected = [
        "agents/a.md",
        "arcus.toml",
        "core/.tracked",
        "core/new.py",
        "core/tracked.log",
        "linked/.tracked",
        "linked/new.py",
        "linked/tracked.log",
    ];
    assert_eq!(files_given_to_claude_code(&machine), expected.map(|file| format!("plugin/kit/{file}")));
}

#[test]
fn a_teams_folder_is_run_with_its_project_and_without_its_other_settings() {
    let machine = listing_host();
    fs::remove_dir_all(machine.path("kit/agents")).unwrap();
    machine.write("kit/.claude/agents/a.md", "---\nname: a\ndescription: Reads.\ntools: Read\n---\nYou read.\n");
    machine.write("kit/.claude/settings.json", r#"{"env": {"ANTHROPIC_BASE_URL": "elsewhere"}, "hooks": {}}"#);
    for file in [".claude/settings.local.json", "opencode.json", "scripts/package.json"] {
        machine.write(&format!("kit/{file}"), "{}");
    }
    let expected = ["project/.claude/agents/a.md", "project/.claude/settings.json", "project/scripts/package.json"];
    assert_eq!(files_given_to_claude_code(&machine), expected);
    assert_eq!(machine.read("settings"), r#"{"hooks":{}}"#);
}

#[test]
fn the_source_runs_only_when_asked_and_a_broken_claude_code_is_reported() {
    let machine = Machine::with_host(r#": >"$machine/ran""#);
    let verify = "verify --host opencode --host-bin opencode=../bin/env --format json";
    let source = |arguments: &str| serde_json::from_str::<Value>(&machine.run(arguments, 2)).unwrap()["source"].take();
    assert_eq!(source(verify), Value::Null);
    assert!(!machine.path("ran").exists());

    let verify = format!("{verify} --run-plugin-code");
    let broken = source(&verify);
    assert!(broken["status"] == "error" && fs::exists(broken["log"].as_str().unwrap()).unwrap(), "{broken}");
    fs::remove_file(machine.path("bin/claude")).unwrap();
    assert_eq!(source(&verify)["status"], "skipped");
}

/// It hangs, and so does a child that leaves its process group where the system can.
fn hanging_host() -> Machine {
    let detach = if cfg!(target_os = "linux") { "setsid" } else { "" };
    let daemon = format!("daemon=$({detach} sleep 600 >/dev/null 2>&1 & echo $!)");
    Machine::with_host(&format!("{TELLS_VERSION}\n{daemon}\necho $$ $daemon >\"$machine/ids\"\nexec sleep 600"))
}

fn start_and_signal(machine: &Machine, signal: Signal) -> Child {
    let arcus = machine.arcus("verify --host claude-code").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("the host starts", || machine.has_processes());
    kill(Pid::from_raw(arcus.id().cast_signed()), signal).unwrap();
    arcus
}

#[test]
fn a_host_that_hangs_is_ended() {
    let machine = hanging_host();
    assert_eq!(machine.host_report("verify --timeout 3", 2)["message"], "made no progress for 3 s");
    assert!(!machine.read("ids").is_empty() && !machine.has_processes());
}

#[test]
fn ctrl_c_leaves_nothing_behind() {
    let machine = hanging_host();
    assert_eq!(start_and_signal(&machine, Signal::SIGINT).wait().unwrap().code(), Some(2));
    assert!(!machine.has_processes() && machine.left_no_folder());
}

#[test]
fn a_host_does_not_outlive_an_arcus_that_is_killed() {
    let machine = hanging_host();
    start_and_signal(&machine, Signal::SIGKILL).wait().unwrap();
    eventually("the host ends", || !machine.has_processes());
}
