//! `installable = true`: what lies where, and what stops the build. tests/real_hosts/installable.rs installs it.

use serde_json::json;

use crate::support::{Dir, definition};

const CLAUDES: &str = ".claude-plugin/marketplace.json";
const MOVED: &str = ".claude-plugin/marketplace.source.json";
const COPILOTS: &str = ".github/plugin/marketplace.json";
const OWN: &str =
    "{\"name\": \"shop\", \"owner\": {\"name\": \"Ada\"},\n\"plugins\": [{\"name\": \"kit\", \"source\": \"./\"}]}\n";

/// A repository with the plugin `kit` at its root. `config` follows the key.
fn repository(config: &str, files: &[(&str, &str)]) -> Dir {
    let dir = Dir::skill("", "Do it.\n").with(files);
    dir.write("arcus.toml", format!("installable = true\n{config}"));
    assert!(dir.git("init"));
    dir
}

fn commit(dir: &Dir) {
    assert!(dir.git("add --all") && dir.git("commit --allow-empty --message build"));
}

fn is_committed(dir: &Dir) -> bool {
    dir.git("add --all") && dir.git("diff --cached --quiet")
}

fn outside_the_output(dir: &Dir) -> Vec<String> {
    dir.files("").into_iter().filter(|path| !path.starts_with("dist/") && !path.starts_with(".git/")).collect()
}

fn source_in(dir: &Dir, marketplace: &str) -> String {
    dir.json(marketplace)["plugins"][0]["source"].as_str().unwrap().to_owned()
}

#[test]
fn the_root_gets_entry_files_alone_and_a_second_round_changes_nothing() {
    let dir = repository("hosts = ['claude-code', 'copilot-cli', 'vscode', 'opencode', 'codex', 'gemini-cli']", &[]);
    let printed = dir.run("build").exits(0).stdout;
    assert_eq!(
        outside_the_output(&dir),
        [
            ".agents/plugins/marketplace.json",
            CLAUDES,
            ".claude-plugin/plugin.json",
            COPILOTS,
            ".github/plugin/plugin.json",
            "arcus.toml",
            "skills/s/SKILL.md"
        ]
    );
    assert_eq!(source_in(&dir, CLAUDES), "./dist/claude-code");
    assert_eq!(source_in(&dir, COPILOTS), "./dist/vscode");
    assert_eq!(source_in(&dir, ".agents/plugins/marketplace.json"), "./dist/codex");
    assert_eq!(dir.json(".github/plugin/plugin.json")["skills"], "./dist/vscode/.copilot-cli/skills");
    assert!(dir.has("dist/vscode/.copilot-cli/skills/s/SKILL.md") && dir.has("dist/opencode/package.json"));

    let mut built: Vec<_> = dir.files("dist").iter().map(|path| format!("dist/{path}")).collect();
    built.retain(|path| !path.contains(".arcus-"));
    built.extend([CLAUDES, COPILOTS, ".github/plugin/plugin.json", ".agents/plugins/marketplace.json"].map(Into::into));
    let kilobytes = built.iter().map(|path| dir.read(path).len()).sum::<usize>() as f64 / 1000.0;
    assert!(printed.contains(&format!("to commit: {} files ({kilobytes:.2} kB)", built.len())), "{printed}");
    assert!(printed.contains("## Install"), "{printed}");

    for _ in 0..2 {
        commit(&dir);
        let printed = dir.run("build").exits(0).stdout;
        assert!(!printed.contains("## Install") && !printed.contains("left out"), "{printed}");
        assert!(is_committed(&dir));
        dir.run("check --drift").exits(0);
    }
}

#[test]
fn drift_covers_the_entry_files() {
    let dir = repository("", &[]).build("");
    dir.write(".claude-plugin/plugin.json", r#"{"name": "kit", "version": "2.0.0"}"#);
    let stale = dir.errors("--drift").join("\n");
    assert!(stale.contains(CLAUDES) && stale.contains(COPILOTS), "{stale}");
    let dir = dir.build("");
    assert_eq!(dir.json(COPILOTS)["plugins"][0]["version"], "2.0.0");
    std::fs::remove_file(dir.path(COPILOTS)).unwrap();
    assert_eq!(dir.errors("--drift"), [format!("stale-output {COPILOTS}:1:1 copilot-cli,vscode")]);
}

#[test]
fn a_merge_conflict_in_the_generated_marketplace_is_not_read_as_source() {
    let dir = repository("", &[]).build("");
    let text = dir.read(CLAUDES);
    dir.write(CLAUDES, format!("<<<<<<< ours\n{text}=======\n{}>>>>>>> theirs\n", text.replace("kit", "old")));
    assert_eq!(dir.errors(""), [format!("output-conflict {CLAUDES}:1:1 claude-code")]);
    assert_eq!(dir.build("--force").read(CLAUDES), text);
}

#[test]
fn a_hand_written_entry_file_needs_force_and_is_kept() {
    let dir = repository("", &[(COPILOTS, "{\"mine\": true}")]);
    assert_eq!(dir.errors(""), [format!("output-conflict {COPILOTS}:1:1 copilot-cli,vscode")]);
    dir.run("build").exits(1);
    assert!(dir.files("dist").is_empty() && !dir.has(CLAUDES));
    let dir = dir.build("--force");
    assert_eq!(dir.read(&format!("dist/.arcus-backup/1/{COPILOTS}")), "{\"mine\": true}");
}

#[test]
fn switching_it_off_and_clean_remove_the_entry_files() {
    let dir = repository("", &[]);
    let before = outside_the_output(&dir);
    let dir = dir.build("");
    dir.run("clean").exits(0);
    assert_eq!((outside_the_output(&dir), dir.has("dist"), dir.has(".github")), (before.clone(), false, false));

    let dir = dir.build("").with(&[("arcus.toml", "")]).build("");
    assert_eq!(outside_the_output(&dir), before);
    assert_eq!(dir.files("dist"), Dir::skill("", "Do it.\n").build("").files("dist"));
}

#[test]
fn the_authors_marketplace_stays_while_the_build_is_the_source() {
    let agent = definition("a", "tools: Read, Grep\nmodel: sonnet", "Load kit:s.\n").replace('\n', "\r\n");
    let dir =
        repository("[rules]\nunreachable-reference = 'allow'", &[(CLAUDES, OWN), ("agents/a.md", &agent)]).build("");
    assert_eq!(dir.read(CLAUDES), OWN);
    assert!(!dir.has("dist/claude-code"), "nobody would install it");
    assert_eq!(source_in(&dir, COPILOTS), "./dist/vscode/plugins/kit");
}

#[test]
fn a_marketplace_written_over_the_generated_one_becomes_the_source() {
    let dir = repository("", &[]).build("").with(&[(CLAUDES, OWN)]).build("");
    assert_eq!((dir.read(CLAUDES).as_str(), &dir.json(COPILOTS)["name"]), (OWN, &json!("shop")));
    dir.run("clean --force").exits(0);
    assert_eq!(dir.read(CLAUDES), OWN);
}

#[test]
fn the_authors_marketplace_fails_where_the_build_differs() {
    let agent = |fields: &str, body: &str| definition("a", &format!("tools: Read{fields}"), body);
    let only = "[[only]]\nfiles = ['agents/a.md']\nhosts = ['vscode']";
    let cases = [
        ("", agent(", Bash(git log:*)", ""), "has a guard"),
        ("", agent("", "<!-- only: vscode -->\nHere.\n<!-- /only -->\n"), "has other text"),
        ("reference-prefix = 'old'", agent("", "See old:s.\n"), "has other text"),
        ("", agent("\narcus: {claude-code: {maxTurns: 3}}", ""), "has fields from the `arcus:` block"),
        ("[host.claude-code]\nmodels = {opus = 'sonnet'}", agent("\nmodel: opus", ""), "has another model"),
        ("[host.claude-code.manifest]\ndisplayName = 'Kit'", agent("", ""), "has manifest fields of its own"),
        (only, agent("", ""), "leaves this out"),
        ("exclude = ['agents/a.md']", agent("", ""), "leaves this out"),
        ("", format!("\n{}", agent("", "")), "mends what the host rejects"),
    ];
    for (config, agent, difference) in cases {
        let dir = repository(config, &[(CLAUDES, OWN), ("agents/a.md", &agent)]);
        let mut errors = dir.diagnostics("");
        errors.retain(|it| it["severity"] == "error");
        let [error] = errors.as_slice() else { panic!("{difference}: {errors:#?}") };
        assert_eq!((&error["rule"], &error["hosts"]), (&json!("bypassed-build"), &json!(["claude-code"])));
        assert!(error["message"].as_str().unwrap().ends_with(difference), "{error}");
    }
}

#[test]
fn the_fix_moves_the_authors_marketplace_and_loses_nothing() {
    let agent = definition("a", "tools: Bash(git log:*)", "Look.\n");
    let dir = repository("", &[(CLAUDES, OWN), ("agents/a.md", &agent)]);
    dir.run("build --force").exits(1);
    dir.run("check --fix").exits(0);
    let dir = dir.build("");
    assert_eq!(dir.read(MOVED), OWN);
    assert_eq!(source_in(&dir, CLAUDES), "./dist/claude-code/plugins/kit");
    assert!(dir.has("dist/claude-code/plugins/kit/hooks/arcus-guard.cjs"));
    assert!(!dir.files("dist").iter().any(|path| path.contains("marketplace")), "{:?}", dir.files("dist"));
    commit(&dir);
    let dir = dir.build("");
    assert!(is_committed(&dir));

    let dir = dir.with(&[(MOVED, &OWN.replace("shop", "store"))]).build("");
    assert_eq!(dir.json(CLAUDES)["name"], "store");

    dir.write(CLAUDES, dir.read(CLAUDES).replace("store", "mall"));
    assert!(dir.diagnostics("")[0]["help"].as_str().unwrap().starts_with(&format!("make your change in {MOVED}")));
}

#[test]
fn without_the_key_a_moved_marketplace_has_to_move_back() {
    let dir = repository("", &[(MOVED, OWN)]).build("").with(&[("arcus.toml", "")]);
    assert_eq!(dir.errors(""), [format!("invalid-value {MOVED}:1:1")]);
    dir.run("build").exits(1);
    assert!(dir.has(CLAUDES));
    std::fs::rename(dir.path(MOVED), dir.path(CLAUDES)).unwrap();
    let dir = dir.build("");
    assert_eq!((dir.read(CLAUDES).as_str(), dir.has(COPILOTS)), (OWN, false));
}

#[test]
fn the_finding_shows_the_line_that_the_build_changes() {
    let agent = definition("a", "tools: Read", "First.\nSee old:s.\n");
    let dir = repository("reference-prefix = 'old'", &[(CLAUDES, OWN), ("agents/a.md", &agent)]);
    let line = agent.lines().count();
    assert_eq!(dir.errors(""), [format!("bypassed-build agents/a.md:{line}:1 claude-code")]);
}

#[test]
fn a_marketplace_that_leads_to_no_build_fails() {
    let remote = OWN.replace("\"./\"", r#"{"source": "github", "repo": "acme/kit"}"#);
    let dir = repository("", &[(CLAUDES, &remote)]);
    assert_eq!(dir.errors(""), [format!("invalid-value {CLAUDES}:2:22")]);
    dir.write(CLAUDES, remote.replace("\"kit\"", "\"other\""));
    assert!(dir.run("build").exits(2).stderr.contains("nothing to compile"));
}

#[test]
fn an_entry_has_the_version_of_its_manifest() {
    let own = OWN.replace("\"source\"", "\"version\": \"1.0.0\", \"source\"");
    let manifest = r#"{"name": "kit", "version": "1.1.0"}"#;
    let dir = repository("", &[(CLAUDES, &own), (".claude-plugin/plugin.json", manifest)]).build("");
    assert_eq!(dir.json(COPILOTS)["plugins"][0]["version"], "1.1.0");
}

#[test]
fn the_build_names_the_untracked_files_that_it_copies() {
    let dir = repository("", &[]);
    commit(&dir);
    let printed = dir.with(&[("skills/s/scratch.txt", "Mine.")]).run("build").exits(0).stdout;
    assert!(printed.contains("git does not track: skills/s/scratch.txt\n"), "{printed}");
}

#[test]
fn archives_are_not_committed() {
    let dir = repository("", &[]).build("");
    commit(&dir);
    dir.run("package --set-version 1.0.0").exits(0);
    assert!(dir.has("dist/packages/SHA256SUMS") && is_committed(&dir));
}

#[test]
fn the_pages_of_a_set_have_the_url_from_its_metadata() {
    let plugins = json!([{"name": "kit", "source": "./"}, {"name": "two", "source": "./two"}]);
    let mut catalogue = json!({"name": "shop", "owner": {"name": "Ada"}, "plugins": plugins});
    let files = [(MOVED, &*catalogue.to_string()), ("two/skills/t/SKILL.md", &definition("t", "", "Go.\n"))];
    let dir = repository("hosts = ['gemini-cli', 'agent-plugins']\ninclude = ['/two']", &files);
    assert!(dir.run("build").exits(0).stdout.contains("until you set `repository` under `metadata`"));

    catalogue["metadata"] = json!({"repository": "acme/shop"});
    dir.write(MOVED, catalogue.to_string());
    assert!(!dir.run("build").exits(0).stdout.contains("placeholder"));
    for host in ["gemini-cli", "agent-plugins"] {
        let page = dir.read(&format!("dist/INSTALL.{host}.md"));
        assert!(page.contains("https://github.com/acme/shop.git") && !page.contains("<plugin>"), "{page}");
    }
}

#[test]
fn output_that_git_ignores_is_an_error() {
    let server = r#"{"mcpServers": {"db": {"type": "http", "url": "https://db.invalid"}}}"#;
    let places = |dir: &Dir| dir.errors("").join("\n").replace(":1:1", "");
    let dir = repository("hosts = ['claude-code']", &[(".gitignore", "dist/\n.mcp.json\n"), (".mcp.json", server)]);
    assert!(dir.git("add --force .mcp.json"));
    assert_eq!(places(&dir), "ignored-output dist claude-code");
    dir.write(".gitignore", ".mcp.json\n");
    assert_eq!(places(&dir), "ignored-output dist/claude-code/.mcp.json claude-code");

    // What the help says to add lets in the output, and no secret beside it.
    let (dir, mut rules) = (dir.with(&[("dist/.env", "KEY=1")]), "dist/\n.mcp.json\n.env\n".to_owned());
    for _ in 0..2 {
        dir.write(".gitignore", &rules);
        let help = dir.diagnostics("")[0]["help"].as_str().unwrap().to_owned();
        rules += &format!("{}\n", help.rsplit('`').nth(1).unwrap());
    }
    let dir = dir.with(&[(".gitignore", &rules)]).build("");
    commit(&dir);
    assert!(dir.git("ls-files --error-unmatch dist/claude-code/.mcp.json"));
    assert!(!dir.git("ls-files --error-unmatch dist/.env"));

    let config = "hosts = ['claude-code']\ninclude = ['skills/s/.gitignore', 'skills/s/sample.log']";
    let dir = repository(config, &[("skills/s/.gitignore", "*.log\n"), ("skills/s/sample.log", "a")]);
    assert!(dir.git("add --force skills"));
    assert_eq!(places(&dir), "ignored-output dist/claude-code/skills/s/sample.log claude-code");
}

#[test]
fn a_clone_on_windows_has_the_built_line_ends() {
    let files = [(".gitattributes", "/skills/s/run.sh text eol=lf\n"), ("skills/s/run.sh", "#!/bin/sh\ntrue\n")];
    let dir = repository("", &files).build("");
    commit(&dir);
    assert!(dir.git("clone --config core.autocrlf=true . clone"));
    assert!(dir.read("clone/skills/s/SKILL.md").contains('\r'));
    assert_eq!(dir.read("clone/dist/vscode/skills/s/run.sh"), "#!/bin/sh\ntrue\n");
    dir.run("-C clone check --drift").exits(0);
}

#[test]
fn files_that_a_host_would_take_first_are_findings() {
    let files = [("marketplace.json", "{}"), ("gemini-extension.json", "{}")];
    let dir = repository("hosts = ['copilot-cli', 'gemini-cli']", &files);
    assert_eq!(
        dir.findings(""),
        [
            "error bypassed-build marketplace.json:1:1 copilot-cli",
            "warning bypassed-build gemini-extension.json:1:1 gemini-cli"
        ]
    );
}

#[test]
fn it_stops_for_files_that_nobody_has_decided_on() {
    assert_eq!(repository("", &[("notes/plans.md", "Ours.")]).errors(""), ["undecided-file notes:1:1"]);
}

#[test]
fn a_host_without_a_plugin_gets_an_empty_marketplace_and_no_other_hosts() {
    let config = "hosts = ['claude-code', 'codex']\n[[only]]\nfiles = ['skills/**']\nhosts = ['claude-code']";
    let dir = repository(config, &[]).build("");
    assert_eq!(dir.json(".agents/plugins/marketplace.json")["plugins"], json!([]));

    let dir = repository(&config.replace("hosts = ['claude-code']", "hosts = ['codex']"), &[]).build("");
    assert_eq!(dir.json(CLAUDES)["plugins"], json!([]));
    dir.run("check --drift").exits(0);
}

#[test]
fn copilots_hooks_start_its_own_scripts_wherever_it_is_installed_from() {
    let hooks =
        r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "true"}]}]}}"#;
    let agent = definition("a", "tools: Bash(git log:*)", "Never open hooks/arcus-guard.cjs.\n");
    let dir = repository("[rules]\nunshipped-file = 'allow'", &[("hooks/hooks.json", hooks), ("agents/a.md", &agent)])
        .build("");
    dir.run("package --set-version 1.0.0 --tree dist/tree").exits(0);
    let scripts = regex::Regex::new(r"[\w./-]*hooks/arcus-\w+\.\w+").unwrap();
    for root in ["dist/vscode", ".", "dist/tree/vscode/plugins/kit"] {
        let manifest = dir.json(&format!("{root}/.github/plugin/plugin.json"));
        let agent = format!("{root}/{}/a.md", manifest["agents"].as_str().unwrap());
        assert!(dir.body(&agent).contains("Never open hooks/arcus-guard.cjs."));
        let hooks = dir.read(&format!("{root}/{}", manifest["hooks"].as_str().unwrap()));
        for commands in [hooks, dir.header(&agent).to_string()] {
            assert!(scripts.is_match(&commands), "{commands}");
            for script in scripts.find_iter(&commands).map(|found| found.as_str()) {
                let script = script.trim_start_matches("CLAUDE_PLUGIN_ROOT");
                assert!(script.contains(".copilot-cli/") && dir.has(&format!("{root}/{script}")), "{root}: {script}");
            }
        }
    }
}

#[test]
fn a_part_is_built_only_into_another_folder() {
    let dir = repository("", &[]).build("");
    for arguments in ["build --host vscode", "build --plugin kit", "check --drift --host vscode"] {
        assert!(dir.run(arguments).exits(2).stderr.contains("one output for all hosts"));
    }
    dir.run("check --host vscode").exits(0);
    let dir = dir.build("--host copilot-cli --out trial");
    assert!(dir.has("trial/copilot-cli/plugin.json"));
    dir.run("check --drift").exits(0);
}

#[test]
fn a_place_that_no_host_could_install_from_is_refused() {
    for config in ["out = '../elsewhere'", "out = '.'", "out = 'my builds'", "scope = 'project'"] {
        assert_eq!(repository(config, &[]).errors(""), ["invalid-value arcus.toml:1:15"], "{config}");
    }
    let skill = definition("s", "", "");
    let dir =
        repository("source = 'kit'", &[("kit/arcus.toml", "installable = true"), ("kit/skills/s/SKILL.md", &skill)]);
    assert!(dir.run("-C kit check").exits(1).stderr.contains("only in the root of a repository"));
    assert_eq!(source_in(&dir.build(""), CLAUDES), "./dist/claude-code");
}

#[test]
fn the_readme_has_the_remote_without_its_secret_and_no_built_file_has_it() {
    let dir = repository("", &[]);
    assert!(dir.git("remote add origin https://ada:hunter2@example.invalid/acme/kit"));
    let section = dir.run("readme").exits(0).stdout;
    assert!(section.contains("\nclaude plugin install kit --marketplace https://example.invalid/acme/kit.git\n"));
    assert!(!section.contains("hunter2") && section.starts_with("## Install\n"), "{section}");
    assert!(dir.run("readme --url acme/other").exits(0).stdout.contains("https://github.com/acme/other.git"));
    let dir = dir.build("");
    assert!(dir.files("dist").iter().all(|path| !dir.read(&format!("dist/{path}")).contains("example.invalid")));
    assert!(Dir::skill("", "").run("readme").exits(2).stderr.contains("installable = true"));
}
