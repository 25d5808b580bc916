//! Input that is too large, too deep, or leads elsewhere.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::support::{Dir, definition};

fn plugin() -> Dir {
    Dir::agent("tools: Read", "").with(&[("docs/x.txt", "x")])
}

/// Builds in 256 MB of address space, with the threads of a large machine. Gives the status and what was printed.
#[cfg(target_os = "linux")]
fn build_in_little_memory(dir: &Dir) -> (Option<i32>, String) {
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -v 262144; exec "$0" build --format json"#, env!("CARGO_BIN_EXE_arcus")]);
    let output = command.current_dir(dir.path("")).env("RAYON_NUM_THREADS", "64").output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

#[cfg(target_os = "linux")]
#[test]
fn a_limit_is_refused_by_name_in_little_memory() {
    let agent = |fields: String| ("agents/a.md", definition("a", &fields, ""));
    let bomb: String = (1..12).map(|n| format!("  k{n}: &k{n} [{}]\n", format!("*k{}, ", n - 1).repeat(9))).collect();
    let anchors: String = (0..32).map(|n| format!("&a{n} [")).collect();
    for ((path, text), limit) in [
        (agent(format!("metadata:\n  k0: &k0 x\n{bomb}")), "256 KiB"),
        (agent(format!("metadata: {}", "[".repeat(200_000))), "32 levels"),
        (agent(format!("metadata:\n  {}x", "- ".repeat(100_000))), "32 levels"),
        (agent(format!("metadata: {anchors}{}", "x,".repeat(100_000))), "32 levels"),
        ((".mcp.json", "[".repeat(10_000)), "recursion limit"),
        ((".mcp.json", format!("[{}1]", "1,".repeat(2_000_000))), "100,000 values"),
        (("arcus.toml", format!("a = {}", "[".repeat(3_000_000))), "100,000 values"),
    ] {
        let (status, said) = build_in_little_memory(&plugin().with(&[(path, &text)]));
        assert!(status == Some(1) && said.contains(limit), "{path}, {limit}: {said}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_gigabyte_is_never_read_into_memory() {
    for (path, expected, words) in [
        ("agents/a.md", 1, "4 MiB"),
        ("arcus.toml", 1, "4 MiB"),
        (".mcp.json", 1, "4 MiB"),
        (".arcus-manifest.json", 0, ""),
        ("dist/.arcus-manifest.json", 2, "512 MiB"),
        (".gitignore", 0, ""),
    ] {
        let dir = plugin().with(&[(path, "")]);
        fs::File::create(dir.path(path)).unwrap().set_len(1 << 30).unwrap();
        let (status, said) = build_in_little_memory(&dir);
        assert!(status == Some(expected) && said.contains(words), "{path}: {said}");
    }
}

#[test]
fn links_that_multiply_are_refused() {
    let dir = plugin().with(&[("docs/d12/x", "")]);
    for level in 0..12 {
        fs::create_dir(dir.path(&format!("docs/d{level}"))).unwrap();
        for name in ["a", "b"] {
            symlink(format!("../d{}", level + 1), dir.path(&format!("docs/d{level}/{name}"))).unwrap();
        }
    }
    assert!(dir.run("build --allow over-limit").exits(1).stderr.contains("limit of 1,000"));
}

const PLACES: [&str; 9] = [
    "arcus.toml",
    ".claude-plugin/plugin.json",
    ".claude-plugin/marketplace.json",
    "hooks/hooks.json",
    ".mcp.json",
    "agents/b.md",
    "skills/s/SKILL.md",
    "docs/y.txt",
    "commands",
];

/// Puts something in each place that arcus reads, and expects it to be refused there.
fn assert_refused_everywhere(make: impl Fn(&std::path::Path)) {
    for place in PLACES {
        let dir = plugin().with(&[(place, "")]);
        fs::remove_file(dir.path(place)).unwrap();
        make(&dir.path(place));
        let errors = dir.errors("--allow unsafe-path");
        assert_eq!(errors, [format!("unsafe-path {place}:1:1")]);
    }
}

fn make_fifo(path: &std::path::Path) {
    assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
}

#[test]
fn a_fifo_a_loop_and_a_link_that_leads_out_are_refused_wherever_they_lie() {
    let outside = Dir::empty().with(&[("key", "secret")]);
    assert_refused_everywhere(make_fifo);
    assert_refused_everywhere(|place| symlink(place, place).unwrap());
    assert_refused_everywhere(|place| symlink(outside.path("key"), place).unwrap());
    assert_refused_everywhere(|place| symlink(outside.path(""), place).unwrap());
    let project = Dir::empty();
    symlink(outside.path(""), project.path(".claude")).unwrap();
    assert_eq!(project.errors(""), ["unsafe-path .claude:1:1"]);
}

#[test]
fn a_link_inside_the_repository_is_ordinary_wherever_it_lies() {
    let files = [
        ("kit/arcus.toml", "hosts = [\"opencode\"]"),
        ("kit/.mcp.json", r#"{"mcpServers": {"db": {"command": "db"}}}"#),
        ("kit/agents/a.md", &definition("a", "tools: Read", "")),
        ("kit/skills/s/SKILL.md", &definition("s", "", "")),
    ];
    let [plain, linked] = [(); 2].map(|()| Dir::empty().with(&files).with(&[(".git/HEAD", "")]));
    for (index, place) in ["kit/arcus.toml", "kit/.mcp.json", "kit/agents", "kit/skills/s"].iter().enumerate() {
        fs::rename(linked.path(place), linked.path(&index.to_string())).unwrap();
        symlink(linked.path(&index.to_string()), linked.path(place)).unwrap();
    }
    let [plain, linked] = [plain, linked].map(|dir| dir.build("-C kit").read("kit/dist/.arcus-manifest.json"));
    assert_eq!(plain, linked);
}

#[test]
fn no_link_leads_into_gits_own_files() {
    let dir = plugin().with(&[("vendor/.git/config", "token"), (".git/HEAD", "")]);
    symlink(".git", dir.path(".arcus")).unwrap();
    dir.write("README.md", "");
    assert!(dir.run("build --scope project --force").exits(1).stderr.contains("git's own"));
    assert_eq!(dir.files(".git"), ["HEAD"]);
    symlink("../vendor/.git/config", dir.path("agents/config")).unwrap();
    assert_eq!(dir.errors(""), ["unsafe-path agents/config:1:1"]);
}

#[test]
fn a_name_cannot_be_a_path_or_a_device() {
    for name in ["../x", "..", "/x", "a\\\\b", "CON", "nul.txt"] {
        let market =
            format!(r#"{{"name": "m", "owner": {{"name": "o"}}, "plugins": [{{"name": "{name}", "source": "./p"}}]}}"#);
        for (path, text) in [
            ("p/agents/a.md", format!("---\nname: \"{name}\"\ndescription: d\ntools: Read\n---\n")),
            ("p/skills/s/SKILL.md", format!("---\nname: \"{name}\"\ndescription: d\n---\n")),
            ("p/.claude-plugin/plugin.json", format!(r#"{{"name": "{name}"}}"#)),
            (".claude-plugin/marketplace.json", market),
        ] {
            let dir = Dir::empty().with(&[("p/commands/c.md", "Go."), (path, &text)]);
            let errors = dir.errors(if path.starts_with("p/") { "-C p" } else { "" });
            assert!(matches!(&errors[..], [error] if error.starts_with("invalid-value")), "{text}: {errors:?}");
        }
    }
}

#[test]
fn a_manifest_lists_nothing_but_plain_paths_inside_the_output() {
    let dir = plugin().with(&[("dist/.git/x", "x")]).build("");
    let (manifest, absolute) = (dir.read("dist/.arcus-manifest.json"), dir.path("docs/x.txt"));
    let list = |path: &str| dir.write("dist/.arcus-manifest.json", manifest.replace("vscode/docs/x.txt", path));
    for path in ["../docs/x.txt", absolute.to_str().unwrap(), "vscode/./docs/x.txt", "..\\\\docs\\\\x.txt", ".git/x"] {
        list(path);
        assert!(dir.run("build --force").exits(2).stderr.contains("not a path inside"), "{path}");
    }
    symlink("../docs", dir.path("dist/link")).unwrap();
    list("link/x.txt");
    dir.run("build --force").exits(1);
    assert!(dir.has("docs/x.txt") && dir.has("dist/.git/x") && dir.has("dist/vscode/docs/x.txt"));
}

#[test]
fn a_fifo_in_the_output_is_in_the_way() {
    for place in [".github/agents/a.agent.md", ".github/agents", ".vscode/settings.json", ".vscode"] {
        let dir = plugin().with(&[(place, "")]);
        fs::remove_file(dir.path(place)).unwrap();
        make_fifo(&dir.path(place));
        let stderr = dir.run("build --scope project").exits(1).stderr;
        assert!(stderr.contains("output-conflict") && !dir.has(".arcus-manifest.json"), "{place}: {stderr}");
    }
}
