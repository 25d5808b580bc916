//! `arcus import`: native files to one source, and back.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::audit::{project, report};
use crate::support::{Dir, definition, one_line};

const CLAUDE: &str = ".claude/agents/a.md";
const GITHUB: &str = ".github/agents/a.agent.md";
const OPENCODE: &str = ".opencode/agents/a.md";
const LESSER: [&str; 3] = ["LSP", "NotebookEdit", "PowerShell"];

/// Imports into `kit/`, and gives the findings.
#[track_caller]
fn import(dir: &Dir) -> Vec<String> {
    let run = dir.run("import --out kit --format json");
    let report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.stderr));
    let findings: Vec<_> = report["diagnostics"].as_array().unwrap().iter().map(one_line).collect();
    run.exits(findings.iter().any(|it| it.starts_with("error")).into());
    findings
}

/// Imports into `kit/`, and gives the summary on one line.
#[track_caller]
fn summary(dir: &Dir, arguments: &str) -> String {
    let run = dir.run(&format!("import --out kit {arguments}")).exits(0);
    run.stdout.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn what_has_no_neutral_form_stays_with_its_host() {
    let fields = "tools: [read, search, ms.azure/query, github/get_issue]\nmodel: GPT-5\nlayer: x\nuser-invocable: false\n\
                  handoffs: [{label: Go, agent: b, prompt: Go.}]";
    let dir = project(&[(GITHUB, fields)]);
    assert_eq!(import(&dir), [""; 0]);
    insta::assert_snapshot!(dir.read("kit/agents/a.md") + &dir.read("kit/arcus.toml"));
    dir.run("-C kit build").exits(0);
    let (before, after) = (dir.header(GITHUB), dir.header(&format!("kit/{GITHUB}")));
    for key in ["tools", "handoffs", "user-invocable", "description"] {
        assert_eq!(before[key], after[key], "{key}");
    }
    assert_eq!(after["model"], json!(["inherit", "GPT-5 (copilot)"]));
}

#[test]
fn a_list_that_neutral_tools_express_needs_no_block() {
    let dir = project(&[(GITHUB, "tools: [read/readFile, search/textSearch, db/*]\nmodel: Claude Sonnet 4.6")]);
    import(&dir);
    let expected = json!({"name": "a", "description": "Does a.", "tools": "Read, Grep, mcp__db", "model": "sonnet"});
    assert_eq!(dir.header("kit/agents/a.md"), expected);
}

#[test]
fn copies_merge_to_the_powers_that_all_of_them_hold() {
    let dir = project(&[
        (CLAUDE, "tools: Read, Grep, Bash, WebFetch, mcp__db\nmodel: sonnet\nmaxTurns: 5"),
        (GITHUB, "tools: [read, search, edit, web, db/query]"),
        (OPENCODE, "permission: {webfetch: ask, edit: ask}\ntemperature: 0.1\nmodel: anthropic/claude-opus-4-8"),
    ]);
    let run = dir.run("import --out kit").exits(0);
    assert!(run.stderr.contains("`.claude/agents` has shell") && run.stderr.contains("`.github/agents` has write"));
    assert!(run.stdout.contains("loses shell on claude-code"), "{}", run.stdout);
    insta::assert_snapshot!(dir.read("kit/agents/a.md") + &dir.read("kit/arcus.toml"));
    dir.run("-C kit build").exits(0);
    for item in report(&dir, "kit")["items"].as_array().unwrap() {
        for seen in
            item["hosts"].as_array().unwrap().iter().filter(|seen| seen["host"] != "goose" && seen["host"] != "cursor")
        {
            let powers = seen["powers"].as_array().unwrap();
            assert!(powers.iter().all(|it| ["read", "network", "skill"].contains(&it.as_str().unwrap())), "{seen}");
        }
    }
}

#[test]
fn claudes_files_come_as_they_are_with_their_hooks_and_servers() {
    let agent = definition("a", "# Keep this short.\ntools: Read Grep", "Review.\n");
    let hooks = json!({"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]});
    let dir = Dir::empty().with(&[
        (CLAUDE, &agent),
        (".claude/agents/README.md", "About these."),
        (".claude/commands/git/sync.md", "Sync $0.\n"),
        (".claude/skills/s/SKILL.md", &definition("s", "", "See notes/a.md.\n")),
        (".claude/skills/s/notes/a.md", "A."),
        (".claude/settings.json", &json!({"hooks": hooks, "env": {"A": "b"}}).to_string()),
        (".mcp.json", r#"{"mcpServers": {"db": {"command": "db"}}}"#),
    ]);
    assert_eq!(import(&dir), [""; 0]);
    assert_eq!(
        dir.files("kit"),
        [
            ".claude-plugin/plugin.json",
            "agents/a.md",
            "arcus.toml",
            "commands/git/sync.md",
            "hooks/hooks.json",
            "servers.json",
            "skills/s/SKILL.md",
            "skills/s/notes/a.md"
        ]
    );
    assert_eq!(dir.read("kit/agents/a.md"), agent);
    assert_eq!(dir.json("kit/hooks/hooks.json"), json!({"hooks": hooks}));
    dir.run("-C kit build").exits(0);
    assert_eq!(dir.json("kit/.mcp.json")["mcpServers"]["db"]["command"], "db");
}

#[test]
fn prose_that_was_written_for_a_host_gets_no_glossary() {
    let body = "Return a `Task`, and search with `Grep`.\n";
    let dir = Dir::empty().with(&[(GITHUB, &definition("a", "tools: [search]", body))]);
    import(&dir);
    dir.run("-C kit build").exits(0);
    assert_eq!(dir.body(&format!("kit/{GITHUB}")), body);
    dir.write("kit/agents/a.md", dir.read("kit/agents/a.md").replace("glossary: false", "glossary: true"));
    dir.run("-C kit build").exits(0);
    assert!(dir.body(&format!("kit/{GITHUB}")).contains("`Grep` is `grep_search`"));
}

#[test]
fn an_option_for_opencodes_provider_still_reaches_it() {
    let dir = project(&[(OPENCODE, "textVerbosity: low\noptions: {seed: 1}")]);
    import(&dir);
    dir.run("-C kit build").exits(0);
    assert_eq!(dir.header(&format!("kit/{OPENCODE}"))["options"], json!({"textVerbosity": "low", "seed": 1}));
}

#[test]
fn prompts_and_commands_stay_for_people_and_keep_their_arguments() {
    let dir = Dir::empty().with(&[
        (".github/prompts/p.prompt.md", "---\ndescription: P.\ntools: [read]\n---\nExplain.\n"),
        (".opencode/command/c.md", "---\ndescription: C.\n---\nMove $1 to $2.\n"),
    ]);
    assert_eq!(import(&dir), ["warning not-imported .github/prompts/p.prompt.md:3:1 vscode"]);
    assert_eq!(dir.header("kit/commands/p.md"), json!({"description": "P.", "disable-model-invocation": true}));
    assert_eq!(dir.body("kit/commands/c.md"), "Move $0 to $1.\n");
    dir.run("-C kit build --host opencode").exits(0);
    assert!(dir.body("kit/.opencode/commands/c.md").starts_with("Move $1 to $2.\n"));
}

#[test]
fn a_restriction_that_a_new_host_would_ignore_is_left_to_decide() {
    let dir = project(&[(CLAUDE, "tools: Read, Edit, Write\npermissionMode: plan")]);
    let run = dir.run("import --out kit --host claude-code,opencode").exits(0);
    assert!(run.stdout.contains("1 decision left"), "{}", run.stdout);
    assert_eq!(dir.errors("-C kit"), ["ignored-field agents/a.md:5:1 opencode"]);
}

#[test]
fn the_source_takes_the_place_of_the_originals() {
    let dir = project(&[(GITHUB, "tools: [read, gone]")]);
    import(&dir);
    std::fs::remove_dir_all(dir.path(".github")).unwrap();
    dir.write("arcus.toml", format!("source = \"kit\"\n{}", dir.read("kit/arcus.toml")));
    std::fs::remove_file(dir.path("kit/arcus.toml")).unwrap();
    assert_eq!(dir.build("").header(GITHUB)["tools"], json!(["read", "gone"]));
}

#[test]
fn a_trial_build_is_no_source_and_the_summary_names_what_would_be_there_twice() {
    let hooks = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}).to_string();
    let dir = project(&[(CLAUDE, "tools: Read")])
        .with(&[(".claude/settings.json", &hooks), (".mcp.json", r#"{"mcpServers": {"db": {"command": "db"}}}"#)]);
    let advice = "remove `hooks` from `.claude/settings.json` and `mcpServers` from `.mcp.json`";
    assert!(summary(&dir, "").contains(advice));
    dir.run("-C kit build").exits(0);
    dir.run("-C kit build").exits(0);
    std::fs::remove_dir_all(dir.path(".claude")).unwrap();
    dir.write("arcus.toml", format!("source = \"kit\"\n{}", dir.read("kit/arcus.toml")));
    ["kit/arcus.toml", ".mcp.json"].iter().for_each(|path| std::fs::remove_file(dir.path(path)).unwrap());
    dir.run("build").exits(0);
    assert_eq!(dir.json(".mcp.json")["mcpServers"]["db"]["command"], "db");
    assert_eq!(dir.json(".claude/settings.json")["hooks"]["Stop"].as_array().unwrap().len(), 1);
}

#[test]
fn a_restriction_with_no_neutral_form_keeps_an_item_from_new_hosts() {
    let command = ".opencode/commands/a.md";
    for (file, fields, lost) in [
        (OPENCODE, "permission: {bash: ask, edit: ask}", "`bash: ask` and `edit: ask`"),
        (OPENCODE, "disable: true", "`disable`"),
        (OPENCODE, "tools: {bash: false, mysrv*: false}", "`mysrv*: deny`"),
        (OPENCODE, "permission: {external_directory: deny}", "`external_directory: deny`"),
        (OPENCODE, "permission: {bash: {'rm *': deny, 'git *': allow}}", "`bash`"),
        (GITHUB, "tools: [read, agent]\nagents: [b]", "`agents`"),
        (command, "agent: plan", "`agent`"),
    ] {
        let dir = project(&[(file, fields)]).with(&[(".claude/agents/b.md", &definition("b", "tools: Read", "Go.\n"))]);
        let said = summary(&dir, "");
        assert!(said.contains(&format!("is not built for claude-code, where {lost} would be lost")), "{said}");
        dir.run("-C kit build").exits(0);
        assert_eq!(dir.files("kit/.claude"), ["agents/b.md"], "{fields}");
        assert!(dir.has(&format!("kit/{file}")), "{fields}");
    }
    let dir = project(&[(OPENCODE, "permission: {bash: ask}")]);
    assert!(dir.run("import --out kit --host claude-code").exits(2).stderr.contains("`bash: ask` would be lost"));
}

#[test]
fn a_new_host_gives_no_power_that_the_original_lacked() {
    let dir = project(&[(OPENCODE, "temperature: 0.1")]);
    assert!(!summary(&dir, "--host claude-code,opencode").contains("gains"));
    dir.run("-C kit build").exits(0);
    assert_eq!(dir.header(&format!("kit/{CLAUDE}"))["disallowedTools"], "Agent");
}

#[test]
fn a_host_that_only_read_the_folder_gets_no_copy_without_the_restriction() {
    let dir = project(&[(CLAUDE, "tools: Read, Edit, Bash\npermissionMode: plan")]);
    summary(&dir, "--host claude-code,copilot-cli");
    assert_eq!(dir.errors("-C kit"), ["ignored-field agents/a.md:5:1 copilot-cli"]);
}

#[test]
fn a_merge_keeps_ask_for_each_tool_that_remains() {
    let built = |claude: &str, opencode: &str| {
        let dir = project(&[(CLAUDE, claude), (OPENCODE, &format!("permission: {opencode}"))]);
        import(&dir);
        dir.run("-C kit build --host opencode").exits(0);
        dir.header(&format!("kit/{OPENCODE}"))["permission"].take()
    };
    let rules = built("tools: Read, Bash, Edit, mcp__db", "{'*': ask, read: allow}");
    let seen = ["bash", "edit", "db_*", "webfetch", "*_*", "read", "*"].map(|key| rules[key].as_str().unwrap_or(""));
    assert_eq!(seen, ["ask", "ask", "ask", "deny", "deny", "", ""]);

    let rules = built("tools: Bash", "{bash: {'*': deny, 'git *': ask}}");
    let patterns = rules["bash"].as_object().unwrap();
    assert!(patterns["*"] == "deny" && patterns.len() > 1 && patterns.values().skip(1).all(|it| it == "ask"));

    // The last rule wins, so the denials have to follow the wildcard.
    let rules = built("disallowedTools: WebFetch, mcp__db", "{'*': ask, mysrv*: deny}");
    let at = |key: &str| rules.as_object().unwrap().keys().position(|it| it == key).unwrap();
    assert_eq!(["*_*", "db_*", "mysrv*", "webfetch"].map(|key| &rules[key]), ["ask", "deny", "deny", "deny"]);
    assert!(at("*_*") < at("db_*") && at("*_*") < at("mysrv*"));
}

#[test]
fn a_tool_that_a_reader_of_the_body_always_lacked_is_waived_for_it_alone() {
    let agent = definition("a", "tools: [read]", "Run `get_errors` at the end.\n");
    let dir = Dir::empty().with(&[(GITHUB, &agent)]);
    summary(&dir, "--host vscode,copilot-cli,claude-code");
    let errors = dir.errors("-C kit");
    assert!(
        errors.len() == 1 && errors[0].starts_with("host-only-tool") && errors[0].ends_with(" claude-code"),
        "{errors:?}"
    );
}

#[test]
fn the_rest_of_an_apm_package_is_named_and_no_host_keeps_a_list_that_it_cannot_read() {
    let dir = project(&[(".apm/agents/a.agent.md", "tools: [read, search]")]).with(&[
        ("apm.yml", "name: kit\nscripts: {}\ndependencies: {apm: [a/b]}\n"),
        (".apm/hooks/h.json", "{}"),
        (".apm/instructions/x.instructions.md", "Be brief."),
    ]);
    let found = import(&dir);
    assert_eq!(found.len(), 2, "{found:?}");
    for path in [".apm/hooks", ".apm/instructions", "apm.yml"] {
        assert!(found.iter().any(|it| it.starts_with("warning not-imported") && it.contains(path)), "{found:?}");
    }
    dir.run("-C kit build").exits(0);
    assert_eq!(dir.header(&format!("kit/{CLAUDE}"))["tools"], "Read, Grep, Glob");
}

#[test]
fn a_copy_with_a_malformed_list_is_not_outvoted() {
    let dir = project(&[(CLAUDE, "tools: Read, Bash"), (GITHUB, "tools: {read: true}")]);
    assert!(import(&dir)[0].starts_with(&format!("error invalid-value {GITHUB}")));
    assert!(!dir.has("kit"));
}

#[test]
fn only_arguments_are_renumbered() {
    for (before, after) in [
        ("Do $1 and $2, costs $10 or $2.50.\n", "Do $0 and $1, costs $10 or $2.50.\n"),
        ("Do $1 within a budget of $7.\n", "Do $0 within a budget of $7.\n"),
        ("Do $1 and $3, not $0.\n", "Do $0 and $ARGUMENTS[2], not \\$0.\n"),
        ("Run:\n```\ngit show $1\n```\n", "Run:\n```\ngit show $ARGUMENTS[0]\n```\n"),
    ] {
        let dir = Dir::empty().with(&[(".opencode/commands/c.md", &format!("---\ndescription: C.\n---\n{before}"))]);
        import(&dir);
        assert_eq!(dir.body("kit/commands/c.md"), after);
    }
}

#[test]
fn a_key_that_its_host_knows_and_ignores_is_left_out() {
    let dir = project(&[(OPENCODE, "prompt: Only look.")]);
    assert_eq!(import(&dir), [format!("warning not-imported {OPENCODE}:4:1 opencode")]);
    assert!(!dir.read("kit/agents/a.md").contains("prompt"));
}

#[test]
fn an_apm_package_brings_its_name_and_its_targets() {
    let dir = project(&[(".apm/agents/a.agent.md", "tools: Read, Grep")])
        .with(&[("apm.yml", "name: kit\nversion: 1.2.0\ntargets: [claude]\n")]);
    import(&dir);
    assert_eq!(dir.json("kit/.claude-plugin/plugin.json"), json!({"name": "kit", "version": "1.2.0"}));
    assert_eq!(dir.read("kit/arcus.toml"), "scope = \"project\"\nhosts = [\"claude-code\"]\n");
}

#[test]
fn it_overwrites_nothing_and_guesses_at_nothing() {
    let dir = project(&[(CLAUDE, "tools: Read")]).with(&[("kit/agents/a.md", "Mine.")]);
    assert_eq!(import(&dir), ["error output-conflict kit/agents/a.md:1:1 claude-code"]);
    assert_eq!((dir.files("kit"), dir.read("kit/agents/a.md")), (vec!["agents/a.md".to_owned()], "Mine.".to_owned()));

    for (file, fields, rule) in [(CLAUDE, "tools: [Read", "invalid-yaml"), (OPENCODE, "tools: Read", "invalid-value")] {
        let dir = project(&[(file, fields)]);
        assert!(import(&dir)[0].starts_with(&format!("error {rule} {file}")));
        assert!(!dir.has("kit"));
    }
    assert!(Dir::agent("", "Go.").run("import --out kit").exits(2).stderr.contains("arcus init"));
    Dir::empty().run("import --out kit").exits(2);
}

fn list(key: &'static str, names: &[&'static str]) -> impl Strategy<Value = String> + use<> {
    let line = move |names: Vec<&str>| format!("{key}: {}", json!(names));
    subsequence(names.to_vec(), 0..=names.len().min(6)).prop_shuffle().prop_map(line)
}

/// Header lines in the dialect of a host.
fn fields(host: &str) -> BoxedStrategy<String> {
    let claude =
        ["Read", "Grep", "Glob", "Edit", "Write", "Bash", "WebFetch", "Task", "Skill", "mcp__db", "mcp__web__get"];
    match host {
        "claude-code" => prop_oneof![list("tools", &claude), list("disallowedTools", &claude)].boxed(),
        "copilot-cli" => list(
            "tools",
            &[
                "view",
                "grep",
                "glob",
                "create",
                "edit",
                "bash",
                "task",
                "skill",
                "sql",
                "web_fetch",
                "db/*",
                "web2/get",
                "*",
            ],
        )
        .boxed(),
        "vscode" => list(
            "tools",
            &[
                "read",
                "search",
                "codebase",
                "edit",
                "edit/editFiles",
                "runCommands",
                "execute",
                "fetch",
                "agent",
                "todo",
                "new",
                "vscode/memory",
                "search/usages",
                "db/*",
                "gone",
                "a.b/c",
            ],
        )
        .boxed(),
        "gemini-cli" => list(
            "tools",
            &[
                "read_file",
                "grep_search",
                "glob",
                "replace",
                "write_file",
                "run_shell_command",
                "web_fetch",
                "mcp_db_*",
            ],
        )
        .boxed(),
        "qwen-code" => {
            list("tools", &["read_file", "grep_search", "glob", "edit", "write_file", "run_shell_command", "web_fetch"])
                .boxed()
        }
        _ => {
            let keys = subsequence(
                vec!["*", "read", "grep", "edit", "bash", "webfetch", "task", "skill", "db_*", "external_directory"],
                0..=5,
            );
            let actions = select(vec![
                json!("allow"),
                json!("ask"),
                json!("deny"),
                json!({"*": "deny", "git *": "allow"}),
                json!({"rm *": "deny"}),
            ]);
            let rules = (keys.prop_shuffle(), prop::collection::vec(actions, 5)).prop_map(|(keys, actions)| {
                let rule = |(key, action): (&str, Value)| {
                    (key.to_owned(), if key != "bash" && action.is_object() { json!("deny") } else { action })
                };
                format!("permission: {}", Value::Object(keys.into_iter().zip(actions).map(rule).collect()))
            });
            prop_oneof![4 => rules, 1 => Just("tools: {write: false, bash: false, skill: true}".to_owned())].boxed()
        }
    }
}

/// Imports a batch of agents, builds them, and asks the host's reader about both.
fn round_trip(host: &str, folder: &str, ending: &str) {
    let config = Config {
        cases: 3,
        max_shrink_iters: 0,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..Config::default()
    };
    proptest!(config, |(agents in prop::collection::vec((fields(host), "[A-Za-z][A-Za-z .,#*\n-]{12,40}[a-z]\n"), 40))| {
        let (dir, path) = (Dir::empty(), |index: usize| format!("{folder}/a{index:02}{ending}"));
        for (index, (fields, body)) in agents.iter().enumerate() {
            dir.write(&path(index), definition(&format!("a{index:02}"), fields, body));
        }
        dir.run(&format!("import --out kit --host {host}")).exits(0);
        // A denylist that leaves a shell is a fault of the original, which `import` leaves to its author.
        dir.run("-C kit build --allow bypassed-restriction").exits(0);
        let [before, after] = [".", "kit"].map(|root| report(&dir, &format!("{root} --scope project --host {host}"))["items"].take());
        for (index, (fields, body)) in agents.iter().enumerate() {
            let [before, after] = [&before, &after].map(|items| &items[index]["hosts"][0]);
            assert_eq!(before["status"], "loaded", "{fields}");
            // In a source, denying a power's main tools denies its lesser ones too.
            let is_lesser = |tool: &&Value| fields.starts_with("disallowed") && LESSER.contains(&tool["name"].as_str().unwrap());
            let tools = |seen: &Value| seen["tools"].as_array().unwrap().iter().filter(|it| !is_lesser(it)).cloned().collect::<Vec<_>>();
            assert_eq!(tools(before), tools(after), "{fields}\n{}", dir.read(&format!("kit/{}", path(index))));
            assert_eq!(before["mcp"]["others"], after["mcp"]["others"], "{fields}");
            assert!(before["mcp"]["others"] == true || before["mcp"]["named"] == after["mcp"]["named"], "{fields}");
            assert_eq!(&dir.body(&format!("kit/{}", path(index))), body);
        }
    });
}

#[test]
fn every_dialect_comes_back_with_the_same_tools_and_body() {
    round_trip("claude-code", ".claude/agents", ".md");
    round_trip("copilot-cli", ".github/agents", ".agent.md");
    round_trip("vscode", ".github/agents", ".agent.md");
    round_trip("opencode", ".opencode/agents", ".md");
    round_trip("gemini-cli", ".gemini/agents", ".md");
    round_trip("qwen-code", ".qwen/agents", ".md");
}

proptest! {
    #![proptest_config(Config { cases: 3, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_merge_gives_no_host_a_power_that_a_copy_lacked(agents in prop::collection::vec((fields("claude-code"), fields("vscode"), fields("opencode")), 40)) {
        let dir = Dir::empty();
        for (index, (claude, vscode, opencode)) in agents.iter().enumerate() {
            for (path, fields) in [(CLAUDE, claude), (GITHUB, vscode), (OPENCODE, opencode)] {
                let name = format!("a{index:02}");
                dir.write(&path.replace("/a.", &format!("/{name}.")), definition(&name, fields, "Review.\n"));
            }
        }
        let hosts = "--host claude-code,vscode,opencode";
        dir.run(&format!("import --out kit {hosts}")).exits(0);
        let before = report(&dir, hosts);
        let after: Value = serde_json::from_str(&dir.run("-C kit explain --format json").exits(0).stdout).unwrap();
        for item in after["items"].as_array().unwrap() {
            let copies: Vec<_> = before["items"].as_array().unwrap().iter().filter(|it| it["name"] == item["name"]).collect();
            assert_eq!(copies.len(), 3);
            for (built, copy) in item["hosts"].as_array().unwrap().iter().flat_map(|built| copies.iter().map(move |it| (built, it))) {
                // VS Code shows skills to whoever reads, and OpenCode gives dispatch only on request.
                let had = &copy["hosts"][0];
                let is_excused = |power: &Value| power == "skill" || (power == "dispatch" && had["host"] == "opencode" && had["mcp"]["others"] == true);
                let gained = built["powers"].as_array().unwrap().iter().find(|it| !is_excused(it) && !had["powers"].as_array().unwrap().contains(it));
                assert_eq!(gained, None, "{}: {}", built["host"], dir.read(&format!("kit/{}", item["file"].as_str().unwrap())));
            }
        }
    }
}
