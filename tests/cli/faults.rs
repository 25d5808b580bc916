//! Builds that are killed, run at once, or cannot write: no file is torn or lost, and the next build needs no `--force`.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::{Command, Stdio};
use std::time::Duration;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use crate::support::{Dir, definition};

const ARCUS: &str = env!("CARGO_BIN_EXE_arcus");
const MANIFEST: &str = ".arcus-manifest.json";
const VERSIONS: usize = 3;
const TRIES_FOR_A_KILL: usize = 50;

/// By path. A folder is null, and JSON is parsed, since the order of a settings file's keys depends on its past.
type Tree = BTreeMap<String, Value>;

/// Versions of a plugin in `v0/` to `v2/`, which are all built into `out/`, beside files of the user's.
struct Bench {
    dir: Dir,
    scope: &'static str,
    /// What each version leaves when nothing goes wrong.
    expected: Vec<Tree>,
}

impl Bench {
    fn new(scope: &'static str) -> Self {
        let mut bench = Self { dir: Dir::empty(), scope, expected: Vec::new() };
        for version in 0..VERSIONS {
            write_version(&bench.dir, version);
            let _ = fs::remove_dir_all(bench.dir.path("out"));
            for path in ["vscode/agents/mine.md", ".claude/agents/mine.md"] {
                bench.dir.write(&format!("out/{path}"), "Mine.");
            }
            for path in ["opencode/opencode.json", ".claude/settings.json", ".mcp.json"] {
                bench.dir.write(&format!("out/{path}"), r#"{"mine": true}"#);
            }
            bench.dir.run(&bench.arguments(version)).exits(0);
            bench.expected.push(bench.tree());
        }
        bench
    }

    fn arguments(&self, version: usize) -> String {
        format!("-C v{version} build --out ../out --scope {} --allow leaked-item", self.scope)
    }

    /// `wrapper` is a program that runs the rest of its arguments.
    fn command(&self, wrapper: &[&str], version: usize) -> Command {
        let mut command = Command::new("env");
        command.current_dir(self.dir.path("")).args(wrapper).arg(ARCUS).args(self.arguments(version).split(' '));
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn tree(&self) -> Tree {
        let out = self.dir.path("out");
        let entries = walkdir::WalkDir::new(&out).min_depth(1).into_iter().map(Result::unwrap);
        let content = |text: String| serde_json::from_str(&text).unwrap_or(Value::String(text));
        let entry = |entry: walkdir::DirEntry| {
            let path = entry.path().strip_prefix(&out).unwrap().to_str().unwrap().to_owned();
            (path, fs::read_to_string(entry.path()).map_or(Value::Null, content))
        };
        entries.map(entry).collect()
    }

    #[track_caller]
    fn assert_holds(&self, version: usize) {
        let (found, expected) = (self.tree(), &self.expected[version]);
        let differing = found.keys().chain(expected.keys()).find(|path| found.get(*path) != expected.get(*path));
        assert_eq!(differing, None);
    }

    #[track_caller]
    fn assert_builds(&self, version: usize) {
        self.dir.run(&self.arguments(version)).exits(0);
        self.assert_holds(version);
    }

    #[track_caller]
    fn assert_nothing_is_torn_or_lost(&self) {
        let found = self.tree();
        assert!(found[MANIFEST].is_object());
        for (path, content) in found.iter().filter(|(path, _)| !path.starts_with(".arcus-")) {
            assert!(self.expected.iter().any(|tree| tree.get(path) == Some(content)), "{path} is torn");
        }
        let lasting =
            self.expected[0].keys().filter(|path| path.ends_with("mine.md") || path.ends_with("settings.json"));
        lasting.for_each(|path| assert!(found.contains_key(path), "{path} is lost"));
    }
}

/// From one version to the next, files change, come and go, a file becomes a folder, and settings entries change.
fn write_version(dir: &Dir, version: usize) {
    let write = |path: &str, text: &str| dir.write(&format!("v{version}/{path}"), text);
    write(".claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    for name in (version..version + 6).map(|number| format!("a{number}")) {
        write(&format!("agents/{name}.md"), &definition(&name, "tools: Read", &format!("Version {version}.")));
        write(
            &format!("skills/s{name}/SKILL.md"),
            &definition(&format!("s{name}"), "", &format!("Version {version}.")),
        );
    }
    write(["docs/x", "docs/x/y", "docs/x/y/z"][version], "x");
    write("docs/large.txt", &format!("Version {version}.\n").repeat(32_000));
    let hook = json!({"type": "command", "command": "true", "timeout": version + 1});
    write("hooks/hooks.json", &json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [hook]}]}}).to_string());
    let server = json!({"type": "http", "url": format!("https://db.invalid/{version}")});
    write(".mcp.json", &json!({"mcpServers": {"db": server}}).to_string());
}

/// A kill may come after the build has ended, so only those count that leave the staging folder behind.
/// `ARCUS_KILLS` sets how many of them there are in each scope.
#[test]
fn a_killed_build_is_followed_by_any_other() {
    let kills = std::env::var("ARCUS_KILLS").map_or(8, |count| count.parse().unwrap());
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let mut below = |limit: usize| random.next_u32() as usize % limit;
    for bench in [Bench::new("plugin"), Bench::new("project")] {
        let (mut version, mut interrupted) = (VERSIONS - 1, 0);
        for _ in 0..kills * TRIES_FOR_A_KILL {
            if interrupted == kills {
                break;
            }
            version = (version + 1 + below(VERSIONS - 1)) % VERSIONS;
            // Most of a build writes nothing, so the delay starts at the staging or at the first rename.
            let sign = bench.dir.path(&format!("out/{}", [".arcus-staging", MANIFEST, MANIFEST][below(3)]));
            let identity = || sign.metadata().ok().map(|it| (it.ino(), it.ctime_nsec()));
            let before = identity();
            let mut build = bench.command(&[], version).spawn().unwrap();
            while identity() == before && build.try_wait().unwrap().is_none() {
                std::thread::sleep(Duration::from_micros(50));
            }
            std::thread::sleep(Duration::from_micros(below(1_500) as u64));
            build.kill().unwrap();
            let output = build.wait_with_output().unwrap();
            assert!(matches!(output.status.code(), None | Some(0)), "{output:?}");
            let was_writing = identity() != before && bench.dir.has("out/.arcus-staging");
            interrupted += usize::from(output.status.code().is_none() && was_writing);
            bench.assert_nothing_is_torn_or_lost();
            if below(2) == 0 {
                version = below(VERSIONS);
                bench.assert_builds(version);
            }
        }
        bench.assert_builds(0);
        assert_eq!(interrupted, kills, "too few kills fell while the build wrote");
    }
}

#[test]
fn what_a_killed_build_leaves_is_not_in_the_way() {
    let bench = Bench::new("plugin");
    bench.dir.write("out/.arcus-staging/new/vscode/agents/a0.md", "Half a fi");
    // The file is gone, and its folders lie where the next version has a file.
    fs::remove_file(bench.dir.path("out/vscode/docs/x/y/z")).unwrap();
    fs::remove_file(bench.dir.path("out/vscode/skills/sa7/SKILL.md")).unwrap();
    fs::create_dir(bench.dir.path("out/vscode/docs/x/empty")).unwrap();
    bench.assert_builds(0);
}

#[test]
fn after_a_kill_a_build_for_one_host_leaves_the_settings_of_the_others() {
    let bench = Bench::new("project");
    // The manifest of a build that was killed on its way from version 2 to version 1.
    let records = [2, 1].map(|version| bench.expected[version][MANIFEST]["files"].as_array().unwrap().clone());
    bench.dir.write(&format!("out/{MANIFEST}"), json!({"version": 1, "files": records.concat()}).to_string());
    bench.dir.run(&format!("{} --host opencode", bench.arguments(2))).exits(0);
    assert_eq!(bench.tree()[".claude/settings.json"], bench.expected[2][".claude/settings.json"]);
    bench.assert_builds(0);
}

#[test]
fn builds_that_run_at_once_take_turns() {
    for bench in [Bench::new("plugin"), Bench::new("project")] {
        let builds = [0, 1, 2, 0, 1].map(|version| bench.command(&[], version).spawn().unwrap());
        for output in builds.map(|build| build.wait_with_output().unwrap()) {
            assert!(output.status.success(), "{output:?}");
        }
        assert!(bench.expected.contains(&bench.tree()));
        bench.assert_builds(1);
    }
}

#[test]
fn a_build_that_runs_out_of_room_changes_nothing() {
    let bench = Bench::new("project");
    // A write past the limit fails as one on a full disk does. No generated script comes near the limit.
    let output = bench.command(&["sh", "-c", r#"trap "" XFSZ; ulimit -f 512; exec "$@""#, "sh"], 0).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("large.txt: File too large"), "{output:?}");
    bench.assert_holds(2);
    bench.assert_builds(0);
}

#[test]
fn a_read_only_folder_stops_the_build_before_it_changes_anything() {
    let bench = Bench::new("plugin");
    let is_root = bench.dir.path("").metadata().unwrap().uid() == 0;
    let as_user: &[&str] = if is_root { &["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] } else { &[] };
    for folder in ["out", "out/vscode/agents", "out/opencode/skills"] {
        let set_mode = |mode| fs::set_permissions(bench.dir.path(folder), Permissions::from_mode(mode)).unwrap();
        set_mode(0o555);
        let (changed, unchanged) = (bench.command(as_user, 0).output(), bench.command(as_user, 2).output());
        set_mode(0o755);
        let stderr = String::from_utf8(changed.unwrap().stderr).unwrap();
        assert!(stderr.contains("cannot write in") && stderr.contains(&format!("{folder}: ")), "{stderr}");
        assert!(unchanged.unwrap().status.success());
        bench.assert_holds(2);
    }
    bench.assert_builds(0);
}

#[test]
fn a_reader_that_went_away_is_no_failure() {
    let bench = Bench::new("plugin");
    let closed = || std::io::pipe().unwrap().1;
    assert!(bench.command(&[], 0).stdout(closed()).stderr(closed()).status().unwrap().success());
    bench.assert_holds(0);
    for arguments in ["check --format json", "explain", "hosts opencode", "rules", "--help"] {
        let mut command = Command::new(ARCUS);
        command.current_dir(bench.dir.path("v0")).args(arguments.split(' ')).stdout(closed()).stderr(closed());
        assert_eq!(command.status().unwrap().code(), Some(0), "{arguments}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_report_that_cannot_be_written_is_no_pass() {
    let dir = Dir::agent("tools: Read", "");
    let mut command = Command::new(ARCUS);
    command.current_dir(dir.path("")).args(["check", "--format", "sarif"]);
    let output = command.stdout(fs::File::options().write(true).open("/dev/full").unwrap()).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write to standard output"));
}
