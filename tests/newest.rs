//! `tests/pinned-hosts/newest` and `update-issue`, with shell scripts in place of npm, the hosts and the GitHub CLI.

#![cfg(target_os = "linux")]
// Clippy allows these in tests, but not in the functions that tests share.
#![allow(clippy::unwrap_used, clippy::panic)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/pinned-hosts");

/// Its newest release of everything is 7.7.7, and it installs `$machine/host` as Codex and as Qwen Code.
const NPM: &str = r#"
case $1 in
  view) echo 7.7.7 ;;
  install)
    echo "$*" >>"$machine/installs"
    mkdir -p node_modules/.bin
    for name in codex qwen; do [ ! -e "$machine/host" ] || cp "$machine/host" node_modules/.bin/$name; done ;;
esac"#;

/// A folder whose `bin` comes first on `PATH`.
struct Machine(TempDir);

impl Machine {
    fn new() -> Self {
        let machine = Self(tempfile::tempdir().unwrap());
        fs::create_dir(machine.path("bin")).unwrap();
        let node = manifest("package.json")["engines"]["node"].take();
        machine.script("bin/node", &format!(r#"[ "$1" = --version ] && echo v{node} || echo "$0""#));
        machine.script("bin/npm", NPM);
        for program in ["chromium", "rg", "python3", "micromamba"] {
            machine.script(&format!("bin/{program}"), "exit 1");
        }
        machine
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// The script finds this machine's folder in `$machine`.
    fn script(&self, name: &str, script: &str) {
        // A shell writes it: a file that this process has open while another thread forks cannot be run.
        let text = format!("#!/bin/sh\nmachine='{}'\n{script}\n", self.0.path().display());
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", r#"printf %s "$1" >"$0" && chmod +x "$0""#]).arg(self.path(name)).arg(text);
        assert!(shell.status().unwrap().success());
    }

    /// All that it prints. It runs the script `arcus` if there is one, and the real program otherwise.
    fn run(&self, command_line: &str, status: i32) -> String {
        let mut words = command_line.split(' ');
        let mut command = Command::new(Path::new(SCRIPTS).join(words.next().unwrap()));
        command.args(words).current_dir(self.path("")).env_clear().env("UNRELATED", "the-users-token");
        command.env("PATH", format!("{}:/usr/bin:/bin", self.path("bin").display()));
        command.env("HOME", self.path("home")).env("TMPDIR", self.path(""));
        let stand_in = Some(self.path("arcus")).filter(|path| path.exists());
        let output = command.env("ARCUS", stand_in.unwrap_or(env!("CARGO_BIN_EXE_arcus").into())).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{printed}");
        printed
    }
}

fn manifest(name: &str) -> Value {
    serde_json::from_slice(&fs::read(Path::new(SCRIPTS).join(name)).unwrap()).unwrap()
}

#[test]
fn the_exact_newest_version_is_installed_once_and_probed() {
    let machine = Machine::new();
    machine.script("arcus", "echo passed");
    let pin = manifest("opt-in/package.json")["dependencies"]["@openai/codex"].take();
    let heading = format!("== codex: @openai/codex 7.7.7, pinned at {}", pin.as_str().unwrap());
    let report = format!("{heading}\npassed\n\ntables that hold: codex\nchanged: none\nnot checked: none\n");
    for _ in 0..2 {
        assert_eq!(machine.run("newest codex", 0), report);
    }
    assert_eq!(machine.read("installs"), "install --ignore-scripts --save-exact @openai/codex@7.7.7\n");

    machine.script("bin/npm", &NPM.replace("7.7.7", "7.8.0"));
    machine.run("newest codex", 0);
    assert!(machine.read("installs").ends_with("@openai/codex@7.8.0\n"));
}

#[test]
fn a_changed_host_fails_the_run_and_the_others_are_still_probed() {
    let machine = Machine::new();
    machine.script("arcus", r#"case "$*" in *"--host codex "*) echo "no longer holds: a row"; exit 1; esac"#);
    let printed = machine.run("newest codex qwen-code", 1);
    assert!(printed.contains("no longer holds: a row\n"), "{printed}");
    assert!(printed.ends_with("tables that hold: qwen-code\nchanged: codex\nnot checked: none\n"), "{printed}");
}

#[test]
fn a_failed_install_is_no_pass_and_the_earlier_release_is_not_probed() {
    let machine = Machine::new();
    machine.script("arcus", "echo passed");
    machine.run("newest codex", 0);
    for npm in ["exit 1", "exit 0", r#"[ "$1" = view ] && echo 7.8.0"#] {
        machine.script("bin/npm", &format!("echo out of luck >&2; {npm}"));
        // What a failed install leaves behind is not taken for the host the next time.
        for _ in 0..2 {
            let printed = machine.run("newest codex", 2);
            assert!(printed.starts_with("== codex: @openai/codex could not be installed\nout of luck\n"), "{printed}");
            assert!(printed.ends_with("not checked: codex\n") && !printed.contains("passed"), "{printed}");
        }
    }
}

#[test]
fn a_fault_of_the_script_is_not_taken_for_a_changed_host() {
    let machine = Machine::new();
    machine.script("bin/flock", "echo no lock >&2; exit 1");
    assert_eq!(machine.run("newest codex", 2), "no lock\n");
}

#[test]
fn a_host_on_the_path_never_stands_in() {
    let machine = Machine::new();
    machine.script("bin/codex", r#": >"$machine/ran""#);
    let printed = machine.run("newest codex", 2);
    assert!(printed.contains("node_modules/.bin/codex is not a program"), "{printed}");
    assert!(!machine.path("ran").exists());
}

#[test]
fn a_host_runs_in_the_sandbox_and_its_crash_is_no_pass() {
    let machine = Machine::new();
    machine.script("host", r#"env >>"$machine/env"; exit 3"#);
    assert!(machine.run("newest codex", 2).ends_with("not checked: codex\n"));
    let env = machine.read("env");
    assert!(env.contains("HOME=") && !env.contains("the-users-token"), "{env}");
    assert!(!env.contains(&format!("HOME={}", machine.path("home").display())), "{env}");
}

#[test]
fn every_pinned_host_is_looked_up_and_no_other_name_is_taken() {
    let machine = Machine::new();
    machine.script("bin/npm", "exit 1");
    let printed = machine.run("newest", 2);
    for pins in ["package.json", "opt-in/package.json"].map(manifest) {
        for package in pins["dependencies"].as_object().unwrap().keys() {
            assert!(printed.contains(&format!(": {package} could not be installed")), "{package}: {printed}");
        }
    }
    assert!(printed.contains(": mistral-vibe could not be installed"), "{printed}");
    assert!(machine.run("newest codx", 2).contains("there is no host 'codx'"));
}

/// Its GitHub CLI knows one issue, and lists in `calls` what it is asked to do with it.
fn with_issues() -> Machine {
    let machine = Machine::new();
    let script = r#"
case "$1 $2" in
  "issue list") cat "$machine/open" 2>/dev/null; exit 0 ;;
  "label create") exit 0 ;;
  "issue create") echo 12 >"$machine/open"; echo create >>"$machine/calls" ;;
  "issue close") rm "$machine/open"; echo "close $3" >>"$machine/calls"; exit 0 ;;
  *) echo "$2 $3" >>"$machine/calls" ;;
esac
for last; do :; done
cp "$last" "$machine/body""#;
    machine.script("bin/gh", script);
    machine
}

#[test]
fn one_issue_is_opened_updated_and_closed() {
    let machine = with_issues();
    for (status, report) in [(0, ""), (1, "first"), (2, "second"), (1, "```\n@someone\n"), (0, ""), (0, "")] {
        fs::write(machine.path("report"), report).unwrap();
        machine.run(&format!("update-issue {status} report"), 0);
    }
    assert_eq!(machine.read("calls"), "create\nedit 12\nedit 12\nclose 12\n");
    assert!(machine.read("body").ends_with("\n\n    ```\n    @someone\n"), "{}", machine.read("body"));
}

#[test]
fn a_missing_or_huge_report_still_opens_the_issue() {
    let machine = with_issues();
    machine.run("update-issue 2 report", 0);
    assert!(machine.read("body").ends_with("The run ended before it had a report.\n"));

    fs::write(machine.path("report"), "a row\n".repeat(50_000) + "changed: codex\n").unwrap();
    machine.run("update-issue 1 report", 0);
    let body = machine.read("body");
    assert!(body.len() < 65_536 && body.ends_with("the whole report]\n    changed: codex\n"));
}

#[test]
fn no_second_issue_is_opened_when_the_list_cannot_be_read() {
    let machine = Machine::new();
    machine.script("bin/gh", r#"echo "$2" >>"$machine/calls"; [ "$2" != list ]"#);
    machine.run("update-issue 1 report", 1);
    assert_eq!(machine.read("calls"), "list\n");
}
