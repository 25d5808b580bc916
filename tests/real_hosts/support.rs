//! Runs arcus with the pinned hosts, and never with one that happens to be on `PATH`.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

/// Each host's id, and its program.
const PROGRAMS: [(&str, &str); 9] = [
    ("claude-code", "claude"),
    ("copilot-cli", "copilot"),
    ("vscode", "code-server"),
    ("opencode", "opencode"),
    ("codex", "codex"),
    ("gemini-cli", "gemini"),
    ("qwen-code", "qwen"),
    ("mistral-vibe", "vibe"),
    ("goose", "goose"),
];

/// A busy machine can take minutes to start VS Code.
const TIME_LIMIT: &str = "--timeout=600";

pub fn pinned() -> PathBuf {
    std::env::var_os("ARCUS_PINNED_HOSTS").expect("run this suite with tests/pinned-hosts/test").into()
}

thread_local! {
    /// Whether this test runs OpenCode 2 wherever it names `opencode`.
    static ON_OPENCODE_2: Cell<bool> = const { Cell::new(false) };
}

/// The id of the host that a test is named after. From here on, the test runs that version of it.
pub fn choose(test_name: &str) -> String {
    ON_OPENCODE_2.set(test_name == "opencode_2");
    test_name.trim_end_matches("_2").replace('_', "-")
}

/// A test for each host, named `$check::<host>`, that calls `$check` with the host's id. Without a list, the hosts
/// are the four default targets. A list may name `opencode_2`, and any of `PROGRAMS` with `_` for `-`.
macro_rules! on_each_host {
    ($check:ident) => {
        $crate::support::on_each_host!($check: claude_code, copilot_cli, vscode, opencode, opencode_2);
    };
    ($check:ident: $($host:ident),+) => {
        mod $check {$(
            #[test]
            #[ignore = "needs the pinned hosts"]
            fn $host() {
                super::$check(&$crate::support::choose(stringify!($host)));
            }
        )+}
    };
}
pub(crate) use on_each_host;

/// The entry of an MCP server, from its name and its tools. A shell starts it, since the binary may lie in a home folder,
/// and as the entry's `command` that would be a `dead-path`.
pub fn server(name_and_tools: &str) -> Value {
    let line = format!("exec '{}' harness mcp {name_and_tools}", env!("CARGO_BIN_EXE_arcus"));
    serde_json::json!({"command": "sh", "args": ["-c", line]})
}

/// A temporary folder with these files, each a path and its text.
pub fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    write_files(folder.path(), files);
    folder
}

pub fn write_files(root: &Path, files: &[(&str, &str)]) {
    for (path, text) in files {
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}

/// Replaces text in a file, and fails if it is not there.
pub fn edit(path: &Path, from: &str, to: &str) {
    let text = fs::read_to_string(path).unwrap();
    assert!(text.contains(from), "{} has no `{from}`:\n{text}", path.display());
    fs::write(path, text.replacen(from, to, 1)).unwrap();
}

fn search_path(more: &[PathBuf]) -> std::ffi::OsString {
    std::env::join_paths([pinned(), "/usr/bin".into(), "/bin".into()].iter().chain(more)).unwrap()
}

pub fn arcus(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_arcus"));
    let path = search_path(&[]);
    command.current_dir(folder).env_clear().env("PATH", path).env("XDG_CACHE_HOME", pinned().join("../cache"));
    // The tests run side by side already, so each keeps to one host process at a time.
    command.env("RAYON_NUM_THREADS", "1");
    command
}

/// Compiles the source in `folder` for one host, and gives the folder that the host installs.
pub fn build(folder: &Path, host: &str) -> PathBuf {
    arcus(folder).args(["build", "--host", host]).assert().success();
    folder.join("dist").join(host)
}

pub fn program(host: &str) -> PathBuf {
    if host == "opencode" && ON_OPENCODE_2.get() {
        return pinned().join("opencode-2");
    }
    pinned().join(PROGRAMS.iter().find(|(id, _)| *id == host).expect("no such host").1)
}

/// Runs `verify` or `probe` on one host, checks the exit status, and gives that host's part of the JSON report.
pub fn report(folder: &Path, host: &str, arguments: &[&str], status: i32) -> Value {
    let scratch = tempfile::tempdir().unwrap();
    let mut command = arcus(folder);
    command.env("TMPDIR", scratch.path()).args(arguments).args([TIME_LIMIT, "--format", "json", "--host", host]);
    let output = command.arg(format!("--host-bin={host}={}", program(host).display())).output().unwrap();
    if output.status.code() != Some(status) {
        let printed = [output.stdout, output.stderr].concat();
        panic!("{} (logs in {}):\n{}", output.status, scratch.keep().display(), String::from_utf8_lossy(&printed));
    }
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["hosts"][0].take()
}

/// One run of the harness. Its folder is kept when the test fails.
pub struct Run {
    /// A `Transcript` of src/lab/harness/session.rs.
    pub transcript: Value,
    root: TempDir,
}

/// Has a host take the steps of a `Session` (src/lab/harness/session.rs), and fails unless it finishes.
pub fn observe(host: &str, session: &Value) -> Run {
    observe_with(&[], host, session)
}

/// The same with more folders on the host's `PATH`.
pub fn observe_with(programs: &[PathBuf], host: &str, session: &Value) -> Run {
    // A space in every path of the run shows what is not quoted.
    let root = TempDir::with_prefix("arcus run ").unwrap();
    let mut command = arcus(root.path());
    command
        .env("PATH", search_path(programs))
        .args(["harness", "run", TIME_LIMIT, host])
        .arg(program(host))
        .arg(root.path())
        .write_stdin(session.to_string());
    let transcript = serde_json::from_slice(&command.assert().success().get_output().stdout).unwrap();
    let run = Run { transcript, root };
    assert_eq!(run.transcript["failure"], Value::Null);
    run
}

impl Run {
    /// The project as the host left it.
    pub fn project(&self) -> PathBuf {
        self.root.path().join("project")
    }

    /// Everything that the host sent to the model.
    pub fn requests(&self) -> String {
        fs::read_to_string(self.root.path().join("requests.jsonl")).unwrap()
    }

    pub fn outcome(&self, step: usize) -> &Value {
        &self.transcript["outcomes"][step]
    }

    /// The tools on offer in the conversation that a step began.
    pub fn tools(&self, step: usize) -> Vec<&str> {
        self.first_request(step, "tools").map(|tool| tool["name"].as_str().unwrap()).collect()
    }

    /// The messages with which that conversation began.
    pub fn prompt(&self, step: usize) -> String {
        self.first_request(step, "messages")
            .map(|message| message["text"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn first_request(&self, step: usize, key: &str) -> impl Iterator<Item = &Value> {
        let outcome = self.outcome(step);
        outcome["requests"][0][key].as_array().unwrap_or_else(|| panic!("step {step} began nothing: {outcome}")).iter()
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.root.disable_cleanup(true);
            eprintln!("the host's files and logs are in {}", self.root.path().display());
        }
    }
}
