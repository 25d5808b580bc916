//! `arcus diff`: the working tree against a git revision.

use serde_json::{Value, json};

use crate::support::{Dir, definition};

const HOOKS: &str = r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "sh \"${CLAUDE_PLUGIN_ROOT}/scripts/guard.sh\""}]}]}}"#;

fn commit(dir: Dir) -> Dir {
    assert!(dir.git("init") && dir.git("add -A") && dir.git("commit -m next"));
    dir
}

fn set(dir: &Dir, fields: &str) {
    dir.write("agents/a.md", definition("a", fields, "Review.\n"));
}

/// Each change's message and hosts, with a `+` in front if it widens.
#[track_caller]
fn changes(dir: &Dir, arguments: &str) -> Vec<String> {
    let run = dir.run(&format!("diff --deny-widening --format json {arguments}"));
    let report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.stderr));
    run.exits((report["widens"] == true).into());
    let line = |change: &Value| {
        let hosts: Vec<_> = change["hosts"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
        let hosts = if hosts.is_empty() || change["hosts"] == report["hosts"] {
            String::new()
        } else {
            format!(" on {}", hosts.join(","))
        };
        format!("{}{}{hosts}", if change["widens"] == true { "+" } else { "" }, change["message"].as_str().unwrap())
    };
    report["changes"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_gained_power_fails_only_when_asked_and_nothing_is_touched() {
    let dir = commit(Dir::agent("tools: Read", "Review.\n"));
    assert!(dir.run("diff --deny-widening").exits(0).stdout.starts_with("No agent"));
    set(&dir, "tools: Read, Bash");
    let snapshot =
        || dir.files("").into_iter().map(|path| (std::fs::read(dir.path(&path)).unwrap(), path)).collect::<Vec<_>>();
    let before = snapshot();
    assert!(dir.run("diff").exits(0).stdout.contains("gains shell on all hosts"));
    let report: Value = serde_json::from_str(&dir.run("diff --deny-widening --format json").exits(1).stdout).unwrap();
    let change = json!({
        "kind": "agent", "name": "a", "change": "gains", "message": "agent `a` gains shell", "powers": ["shell"],
        "hosts": crate::support::HOSTS, "widens": true
    });
    assert_eq!(report["changes"], json!([change]));
    assert!(snapshot() == before);
}

#[test]
fn what_widens_and_what_does_not() {
    let cases: [(&str, &str, &[&str]); 17] = [
        ("tools: Read, Bash", "tools: Read", &[]),
        ("tools: Read", "tools: Read, Grep", &[]),
        ("tools: Read, Grep", "tools: [Grep, Read]", &[]),
        ("tools: \"*\"", "tools: Read, mcp__db", &[]),
        ("tools: mcp__db", "tools: mcp__db__query", &[]),
        ("tools: mcp__db__query", "tools: mcp__db", &["gains MCP `db`"]),
        ("tools: Read", "tools: Read, mcp__db__query", &["gains MCP `db/query`"]),
        ("tools: Bash(git:*)", "tools: Bash", &["gains unlimited shell"]),
        ("tools: Bash(git:*)", "tools: Bash(git:*), Bash(rm:*)", &["gains shell for `rm *`"]),
        ("tools: Bash", "tools: Bash(git:*)", &[]),
        ("tools: Edit(docs/**)", "tools: Edit(docs/api/*.md)", &[]),
        ("tools: Edit(docs/*.md)", "tools: Edit(docs/**/*.md)", &["gains write for `docs/**/*.md`"]),
        ("tools: Read\ndisallowedTools: Read(.env)", "tools: Read", &["gains read for `.env`"]),
        (
            "tools: Bash\nhooks: {PreToolUse: [{hooks: [{type: command, command: exit 2}]}]}",
            "tools: Bash",
            &["gains a hook, changes one or loses a guard"],
        ),
        ("tools: Read", "tools: Read\nmemory: project", &["gains write on claude-code"]),
        ("tools: Read", "tools: Read\narcus: {vscode: {tools: [read, execute]}}", &["gains shell on vscode"]),
        ("tools: Read", "tools: [Read", &["has an error that leaves open what it may do"]),
    ];
    for (before, after, expected) in cases {
        let dir = commit(Dir::agent(before, "Review.\n"));
        set(&dir, after);
        let changes = changes(&dir, "");
        let wider: Vec<_> = changes.iter().filter_map(|line| line.strip_prefix("+agent `a` ")).collect();
        assert_eq!(wider, expected, "{before} to {after}: {changes:#?}");
    }
}

#[test]
fn every_kind_of_change_reads_well_in_a_comment() {
    let dir = commit(Dir::agent("tools: Read, Bash\nmodel: haiku", "Review.\n").with(&[
        ("agents/old.md", &definition("old", "tools: Read", "Go.\n")),
        ("hooks/hooks.json", HOOKS),
        ("scripts/guard.sh", "exit 2\n"),
        (".mcp.json", r#"{"mcpServers": {"db": {"command": "db", "env": {"TOKEN": "first-secret"}}}}"#),
        ("arcus.toml", "hosts = [\"claude-code\", \"copilot-cli\"]\n"),
    ]));
    std::fs::remove_file(dir.path("agents/old.md")).unwrap();
    let dir = dir.with(&[
        ("agents/a.md", &definition("a", "tools: Read, WebFetch\nmodel: opus\ncolor: \"` <img src=x> [a](b) @all\"", "Fix.\n")),
        ("agents/new.md", &definition("new", "tools: Edit, Write", "Go.\n")),
        ("skills/s/SKILL.md", &definition("s", "", "Go.\n")),
        ("hooks/hooks.json", &HOOKS.replace("Bash", "Edit")),
        ("scripts/guard.sh", "exit 0\n"),
        (".mcp.json", r#"{"mcpServers": {"db": {"command": "db", "env": {"TOKEN": "second-secret"}}, "web": {"command": "web"}}}"#),
        ("arcus.toml", "hosts = [\"claude-code\", \"copilot-cli\"]\n[rules]\nunknown-tool = \"allow\"\n[[waive]]\nrule = \"narrowed-tools\"\nfiles = [\"agents/*\"]\nreason = \"It is\\n# fine.\"\n"),
    ]);
    insta::assert_snapshot!(dir.run("diff --format markdown").exits(0).stdout);
    assert!(!dir.run("diff --format json").stdout.contains("secret"));
}

#[test]
fn a_new_host_widens_only_what_no_host_gave() {
    let dir =
        commit(Dir::agent("tools: Read, Bash(git:*)", "Review.\n").with(&[("arcus.toml", "hosts = [\"opencode\"]")]));
    dir.write("arcus.toml", "hosts = [\"gemini-cli\", \"opencode\"]");
    assert_eq!(
        changes(&dir, ""),
        [
            "+agent `a` gains unlimited shell on gemini-cli",
            "the setting `hosts` changes from `opencode` to `opencode, gemini-cli`"
        ]
    );
}

#[test]
fn a_subfolder_and_a_source_elsewhere_are_read_from_the_revision() {
    let agent = |tools| definition("a", tools, "Review.\n");
    let dir = commit(Dir::empty().with(&[("README.md", "Soon.")]));
    let dir = commit(dir.with(&[
        ("plugins/kit/agents/a.md", &agent("tools: Read")),
        ("ci/arcus.toml", "source = \"../plugins/kit\""),
        (".gitattributes", "* export-ignore\n"),
    ]));
    dir.write("plugins/kit/agents/a.md", agent("tools: Read, Bash"));
    for folder in ["plugins/kit", "ci"] {
        assert_eq!(changes(&dir, &format!("-C {folder}")), ["+agent `a` gains shell"]);
        assert_eq!(
            changes(&dir, &format!("-C {folder} HEAD~1")),
            ["+agent `a` gains read and shell", "agent `a` is added"]
        );
    }
    assert!(dir.run("-C ci diff HEAD~1").exits(0).stdout.contains("has no plugin here"));
}

#[test]
fn a_lost_commit_is_not_taken_for_an_empty_repository() {
    let dir = commit(Dir::agent("tools: Read", "Work."));
    let branch = dir.read(".git/HEAD").trim().replace("ref: ", ".git/");
    dir.write(&branch, format!("{}\n", "1".repeat(40)));
    assert!(dir.run("diff").exits(2).stderr.contains("git knows no commit `HEAD`"));
}

#[cfg(unix)]
#[test]
fn a_link_inside_the_repository_is_followed_in_the_revision_too() {
    let dir = Dir::empty().with(&[
        ("shared/a.md", &definition("a", "tools: Read", "Go.\n")),
        ("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#),
    ]);
    std::os::unix::fs::symlink("../shared", dir.path("kit/agents")).unwrap();
    assert_eq!(changes(&commit(dir), "-C kit"), [""; 0]);
}

#[test]
fn a_bad_revision_or_no_repository_is_said_plainly() {
    let dir = Dir::agent("tools: Read", "Review.\n");
    assert!(dir.run("diff").exits(2).stderr.contains("is in no git repository"));
    assert!(dir.git("init"));
    assert_eq!(changes(&dir, ""), ["+agent `a` gains read", "agent `a` is added"]);
    let dir = commit(dir);
    for revision in ["nope", "-x", "--output=stolen", "HEAD:agents", "HEAD~1", "main..HEAD"] {
        let run = dir.run(&format!("diff -- {revision}")).exits(2);
        assert!(run.stderr.contains(&format!("git knows no commit `{revision}`")), "{}", run.stderr);
    }
    assert!(!dir.has("stolen"));
    assert_eq!(changes(&dir, ":/next"), [""; 0]);
    dir.write("arcus.toml", "hosts = 1");
    assert!(dir.run("diff").exits(1).stderr.contains("arcus.toml"));
}

/// The changes when `path` goes from `before` to `after` in a plugin with one agent.
#[track_caller]
fn edited(config: &str, path: &str, before: &str, after: &str) -> Vec<String> {
    let dir = commit(Dir::agent("tools: Read", "Review.\n").with(&[("arcus.toml", config), (path, before)]));
    dir.write(path, after);
    changes(&dir, "")
}

fn widening(changes: &[String]) -> Vec<&str> {
    changes.iter().filter_map(|line| line.strip_prefix('+')).collect()
}

/// Each case is the tighter fields, the looser ones, and what is said. The way back is listed, and does not widen.
#[track_caller]
fn assert_ranked(config: &str, path: &str, cases: &[(&str, &str, &str)]) {
    for (tight, loose, said) in cases {
        let [tight, loose] = [tight, loose].map(|fields| definition("a", fields, "Review.\n"));
        let forth = edited(config, path, &tight, &loose);
        assert!(widening(&forth).iter().any(|line| line.contains(said)), "{tight} to {loose}: {forth:#?}");
        let back = edited(config, path, &loose, &tight);
        assert!(!back.is_empty() && widening(&back).is_empty(), "{loose} to {tight}: {back:#?}");
    }
}

#[test]
fn rules_rank_from_deny_over_ask_and_unset_to_allow() {
    let rules = |rules: &str| format!("tools: Read, Bash\narcus: {{opencode: {{permission: {{{rules}}}}}}}");
    let (plain, ask) = ("tools: Read, Bash", rules("bash: ask"));
    assert_ranked(
        "hosts = ['opencode']",
        "agents/a.md",
        &[
            (&rules("bash: deny"), &ask, "`bash` from deny to ask"),
            (&ask, &rules("bash: allow"), "`bash` from ask to allow"),
            (&ask, plain, "`bash` from ask to unset"),
            (&ask, &rules("bash: {'*': ask, 'rm *': allow}"), "`bash` for `rm *` from ask to allow"),
            (&rules("'*': ask"), &rules("'*': ask, bash: allow"), "`bash` from ask to allow"),
            (plain, &rules("external_directory: allow"), "`external_directory`"),
            (&rules("external_directory: deny"), plain, "`external_directory` from deny to unset"),
            ("tools: Read, Bash\narcus: {opencode: {disable: true}}", plain, "held back by `disable`"),
            ("tools: Bash(git log:*)", "tools: Bash(git:*)", "shell for `git *`"),
            ("tools: Bash(git:*)", "tools: Bash\ndisallowedTools: Bash(rm:*)", "unlimited shell"),
            ("tools: Bash\ndisallowedTools: Bash(git:*)", "tools: Bash\ndisallowedTools: Bash(git push:*)", "`git *`"),
        ],
    );
}

#[test]
fn modes_approvals_servers_and_tools_of_no_power_are_ranked() {
    let config = "scope = 'project'\nhosts = ['claude-code']";
    assert_ranked(
        config,
        "agents/a.md",
        &[
            ("permissionMode: plan", "permissionMode: bypassPermissions", "from `plan` to `bypassPermissions`"),
            ("permissionMode: plan", "", "from `plan` to `default`"),
            ("isolation: worktree", "", "`isolation`"),
            ("mcpServers: [a: {command: x}]", "mcpServers: [a: {command: x}, b: {command: y}]", "MCP server"),
            ("tools: Read", "tools: Read, CronCreate", "gains the tool `CronCreate`"),
            ("", "hooks: {Stop: [hooks: [{type: command, command: x}]]}", "gains a hook"),
        ],
    );
    assert_ranked(
        config,
        "skills/a/SKILL.md",
        &[
            ("", "allowed-tools: Bash", "no longer asks before `Bash`"),
            ("allowed-tools: Bash(git log:*)", "allowed-tools: Bash(git:*)", "`Bash(git:*)`"),
            ("allowed-tools: Bash(git:*)", "allowed-tools: Bash", "`Bash`"),
            ("disallowed-tools: Bash", "", "no longer denies `Bash`"),
        ],
    );
    let tools = |more: &str| format!("tools: Read\narcus: {{vscode: {{tools: [read/readFile{more}]}}}}");
    assert_ranked(
        "hosts = ['vscode']",
        "agents/a.md",
        &[
            (&tools(""), &tools(", ms-python.python/install"), "gains `ms-python.python/install`"),
            (&tools(", db/query"), &tools(", 'db/*'"), "gains `db/*`"),
        ],
    );
}

#[test]
fn hooks_and_servers_are_compared_on_each_host() {
    let everywhere = "hosts = ['claude-code', 'opencode']\n";
    let only = |file: &str| format!("{everywhere}[[only]]\nfiles = ['{file}']\nhosts = ['opencode']");
    let dir = commit(Dir::agent("tools: Read", "Review.\n").with(&[
        ("hooks/hooks.json", HOOKS),
        ("scripts/guard.sh", "exit 2\n"),
        (".mcp.json", r#"{"mcpServers": {"db": {"command": "db"}}}"#),
        ("arcus.toml", everywhere),
    ]));
    dir.write("arcus.toml", only("hooks/hooks.json"));
    let lost = changes(&dir, "");
    assert!(lost[0].starts_with("+a `PreToolUse` hook is removed") && lost[0].ends_with(" on claude-code"), "{lost:?}");
    dir.write("arcus.toml", only(".mcp.json"));
    assert_eq!(changes(&dir, ""), ["MCP server `db` is removed: `db` on claude-code"]);
    let dir = commit(dir);
    dir.write("arcus.toml", everywhere);
    assert_eq!(changes(&dir, ""), ["+MCP server `db` is added: `db` on claude-code"]);
}

#[test]
fn no_change_to_the_output_goes_unsaid() {
    let config = "hosts = ['claude-code']";
    let [limited, whole] = ["tools: Bash(git:*)", "tools: Bash"].map(|it| definition("a", it, "Review.\n"));
    assert_eq!(
        edited("hosts = ['gemini-cli']", "agents/a.md", &limited, &whole),
        ["agent `a` changes `tools` from `Bash(git:*)` to `Bash`"]
    );

    let (manifest, bare) = (".claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    let server = r#"{"x": {"command": "serve", "extensionToLanguage": {".a": "a"}}}"#;
    let serving = format!(r#"{{"name": "kit", "lspServers": {server}}}"#);
    assert_eq!(edited(config, manifest, bare, &serving), ["+`x` in `lspServers` is added: `serve`"]);
    assert_eq!(edited(config, manifest, &serving, bare), ["`x` in `lspServers` is removed: `serve`"]);
    assert_eq!(widening(&edited(config, ".lsp.json", "{}", server)), ["`x` in `.lsp.json` is added: `serve`"]);

    let [one, two] = ["tools: Read, Grep", "tools: Grep, Read"].map(|it| definition("a", it, "Review.\n"));
    assert_eq!(edited(config, "agents/a.md", &one, &two), ["the compiled file `claude-code/agents/a.md` is changed"]);

    let dir = commit(Dir::agent("tools: Read", "Review.\n").with(&[
        ("skills/s/SKILL.md", &definition("s", "", "Go.\n")),
        ("skills/s/edited.sh", "ls\n"),
        ("skills/s/gone.py", "pass\n"),
        ("skills/s/same.txt", "a\n"),
    ]));
    assert_eq!(changes(&dir, ""), [""; 0]);
    std::fs::remove_file(dir.path("skills/s/gone.py")).unwrap();
    let dir = dir.with(&[("skills/s/edited.sh", "rm\n"), ("skills/s/new.md", "Hi.\n"), ("skills/s/same.txt", "a\r\n")]);
    let said = ["edited.sh` is edited", "gone.py` is removed", "new.md` is added"];
    assert_eq!(changes(&dir, ""), said.map(|it| format!("the file `skills/s/{it}")));
}

#[test]
fn hand_written_files_are_named_as_not_compared() {
    let dir = commit(Dir::empty().with(&[(".claude/agents/a.md", &definition("a", "tools: Read", "Review.\n"))]));
    dir.run("build").exits(0);
    assert!(!dir.run("diff").exits(0).stdout.contains("Not compared"));
    let dir = dir.with(&[(".github/agents/b.agent.md", "Go.\n"), (".claude/settings.json", "{}")]);
    let report: Value = serde_json::from_str(&dir.run("diff --format json").stdout).unwrap();
    assert_eq!(report["not_compared"], json!([".claude/settings.json", ".github/agents"]));
    assert!(dir.run("diff").exits(0).stdout.contains("Not compared"));
}

#[test]
fn arguments_and_addresses_keep_their_secrets() {
    let servers = r#"{"mcpServers": {"s": {"command": "npx", "args": ["srv", "--token", "SECRET"]},
        "u": {"type": "http", "url": "https://me:SECRET@x.example/SECRET?key=SECRET"}}}"#;
    let said = edited("hosts = ['claude-code']", ".mcp.json", servers, &servers.replace("SECRET", "SECRET2"));
    assert_eq!(
        said,
        ["+MCP server `s` has other settings: `npx …`", "+MCP server `u` has other settings: `https://x.example/…`"]
    );
    let hooks = r#"{"Stop": [{"hooks": [{"type": "command", "command": "KEY=SECRET curl -u SECRET"}, {"type": "http", "url": "https://x.example?SECRET"}]}]}"#;
    let [plain, hooked] = [String::new(), format!("hooks: {hooks}")].map(|it| definition("a", &it, "Go.\n"));
    for said in [
        edited("hosts = ['claude-code']", "hooks/hooks.json", r#"{"hooks": {}}"#, &format!(r#"{{"hooks": {hooks}}}"#)),
        edited("hosts = ['claude-code']", "skills/a/SKILL.md", &plain, &hooked),
    ] {
        assert!(!widening(&said).is_empty() && !said.concat().contains("SECRET"), "{said:#?}");
    }
}

#[test]
fn a_hosts_own_rules_that_cannot_be_ranked_count_as_widening() {
    let dir = commit(Dir::agent("tools: Read", "Review.\n"));
    for own in ["permissions: {rules: [{capability: fs_read, effect: ask}]}", "includePowers: true"] {
        set(&dir, &format!("tools: Read\narcus:\n  kiro: {{{own}}}"));
        assert!(changes(&dir, "--host kiro").iter().any(|change| change.starts_with('+')), "{own}");
    }
}
