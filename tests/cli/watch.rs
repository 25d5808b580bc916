use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crate::support::{Dir, definition};

struct Watching {
    arcus: Child,
    /// What each round printed to standard error.
    rounds: Receiver<String>,
}

impl Watching {
    fn start(dir: &Dir, scope: &str) -> Self {
        Self::with_stdout(dir, scope, Stdio::null())
    }

    fn with_stdout(dir: &Dir, scope: &str, stdout: Stdio) -> Self {
        let mut arcus = dir.command();
        arcus.args(["build", "--watch", "--scope", scope]);
        let mut arcus = arcus.stdout(stdout).stderr(Stdio::piped()).spawn().unwrap();
        let (lines, (sender, rounds)) = (BufReader::new(arcus.stderr.take().unwrap()).lines(), mpsc::channel());
        std::thread::spawn(move || {
            let mut round = String::new();
            for line in lines.map_while(Result::ok) {
                round += &line;
                if line.starts_with("watching") {
                    let _ = sender.send(std::mem::take(&mut round));
                }
            }
        });
        Self { arcus, rounds }
    }

    /// On a busy machine one edit may be seen as two.
    #[track_caller]
    fn until(&self, is_done: impl Fn(&str) -> bool) {
        while !is_done(&self.rounds.recv_timeout(Duration::from_secs(60)).unwrap()) {}
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        let _ = (self.arcus.kill(), self.arcus.wait());
    }
}

#[test]
fn it_follows_edits_new_folders_and_deletions_and_outlives_faults() {
    let dir = Dir::agent("tools: Read", "");
    let watching = Watching::start(&dir, "plugin");
    watching.until(|_| dir.has("dist/vscode/agents/a.md"));
    dir.write("agents/a.md", definition("a", "tools: Grpe", ""));
    watching.until(|printed| printed.contains("unknown-tool"));
    std::fs::remove_dir_all(dir.path("agents")).unwrap();
    watching.until(|printed| printed.contains("nothing to compile"));
    dir.write("skills/s/SKILL.md", definition("s", "", ""));
    watching.until(|_| dir.has("dist/vscode/skills/s/SKILL.md") && !dir.has("dist/vscode/agents"));
    dir.write("skills/s/data.txt", "");
    watching.until(|_| dir.has("dist/vscode/skills/s/data.txt"));
    dir.write("arcus.toml", "hosts = ['opencode']");
    watching.until(|_| !dir.has("dist/vscode"));
}

#[test]
fn its_own_output_and_an_editors_files_start_no_build() {
    let dir = Dir::agent("tools: Read", "");
    let watching = Watching::start(&dir, "project");
    watching.until(|_| dir.has(".claude/agents/a.md"));
    dir.write("agents/.a.md.swp", "");
    assert!(watching.rounds.recv_timeout(Duration::from_millis(1500)).is_err());
}

#[test]
fn a_bad_argument_ends_it() {
    Dir::agent("tools: Read", "").run("build --watch --host nobody").exits(2);
}

#[test]
fn a_log_of_its_own_output_starts_no_build() {
    let dir = Dir::agent("tools: Read", "");
    let log = std::fs::File::create(dir.path("build.log")).unwrap();
    let watching = Watching::with_stdout(&dir, "plugin", log.into());
    watching.until(|_| dir.has("dist/vscode/agents/a.md"));
    assert!(watching.rounds.recv_timeout(Duration::from_millis(1500)).is_err());
    assert_eq!(dir.read("build.log").matches("built 1 agent").count(), 1);
    dir.write("agents/b.md", definition("b", "tools: Read", ""));
    watching.until(|_| dir.has("dist/vscode/agents/b.md"));
}

#[test]
fn a_log_that_another_program_keeps_of_it_starts_no_build() {
    let dir = Dir::agent("tools: Read", "");
    let watching = Watching::start(&dir, "plugin");
    watching.until(|printed| {
        dir.write("agents/build.txt", format!("12:00:01 {printed}\n"));
        true
    });
    assert!(watching.rounds.recv_timeout(Duration::from_millis(1500)).is_err());
}
