use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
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
        let mut arcus = Command::new(env!("CARGO_BIN_EXE_arcus"));
        arcus.current_dir(dir.path("")).args(["build", "--watch", "--scope", scope]);
        let mut arcus = arcus.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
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
