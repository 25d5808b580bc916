use serde_json::{Value, json};

use crate::support::{Dir, definition};

fn explained(dir: &Dir, arguments: &str) -> Value {
    serde_json::from_str(&dir.run(&format!("explain --format json {arguments}")).exits(0).stdout).unwrap()
}

/// What one host makes of one item.
fn on(dir: &Dir, name: &str, host: &str) -> Value {
    explained(dir, &format!("{name} --host {host}"))["items"][0]["hosts"][0].clone()
}

fn fates(on_host: &Value) -> Vec<String> {
    let fields = on_host["fields"].as_array().unwrap().iter();
    fields.map(|it| format!("{} {}", it["key"].as_str().unwrap(), it["fate"].as_str().unwrap())).collect()
}

fn team() -> Dir {
    Dir::plugin(&[
        ("agents/lead.md", &definition("lead", "tools: Read, Agent, Skill", "Dispatch the kit:reviewer agent.\n")),
        (
            "agents/reviewer.md",
            &definition("reviewer", "tools: Read, Skill\nmodel: sonnet\ncolor: red", "Load the kit:style skill.\n"),
        ),
        ("agents/git.md", &definition("git", "tools: Bash(git:*)", "Dispatched by kit:lead.\n")),
        ("agents/web.md", &definition("web", "tools: WebFetch(example.com)", "Dispatched by kit:lead.\n")),
        ("agents/local.md", &definition("local", "tools: \"*\"\narcus: {hosts: [claude-code]}", "")),
        ("skills/style/SKILL.md", &definition("style", "", "Be brief.\n")),
    ])
}

#[test]
fn the_grid_shows_powers_models_and_failures() {
    insta::assert_snapshot!(team().run("explain").exits(0).stdout);
}

#[test]
fn one_item_shows_fates_tools_and_addresses() {
    insta::assert_snapshot!(team().run("explain reviewer --host claude-code,opencode").exits(0).stdout);
}

#[test]
fn markdown_spells_the_powers_out() {
    let page = team().run("explain --format markdown --host claude-code,opencode").exits(0).stdout;
    assert!(page.starts_with("| agent | claude-code | opencode |\n|---|---|---|\n"), "{page}");
    assert!(page.contains("| `git` | shell (limited) | shell (limited) |\n"), "{page}");
    assert!(page.contains("| `web` | network<br>(fails) | network<br>(fails) |\n"), "{page}");
}

#[test]
fn long_names_still_fit_in_80_columns() {
    let name = "very-long-".repeat(12) + "name";
    let dir = Dir::plugin(&[("agents/a.md", &definition(&name, "tools: \"*\"\nmodel: opus", ""))]);
    for arguments in ["explain", "explain agents/a.md"] {
        let page = dir.run(arguments).exits(0).stdout;
        assert!(page.contains("opus") && page.lines().all(|line| line.chars().count() <= 80), "{page}");
    }
}

#[test]
fn every_field_has_one_fate() {
    let fields = "tools: Read\ncolor: red\nmaxTurns: 3\nlayer: 1\nbogus: 2\narcus: {read-only: true}";
    let dir = Dir::agent(fields, "").with(&[("arcus.toml", "own-fields = ['layer']")]);
    assert_eq!(
        fates(&on(&dir, "a", "vscode")),
        [
            "name kept",
            "description kept",
            "tools translated",
            "color dropped",
            "maxTurns refused",
            "layer consumed",
            "bogus refused",
            "arcus consumed"
        ]
    );
    assert!(fates(&on(&dir, "a", "claude-code")).contains(&"maxTurns kept".to_owned()));
}

#[test]
fn the_verdict_decides_between_refused_and_waived() {
    let dir = Dir::agent("tools: Bash(git:*)", "");
    assert_eq!(fates(&on(&dir, "a", "gemini-cli"))[2], "tools refused");
    assert_eq!(fates(&on(&dir, "a", "opencode"))[2], "tools enforced");

    let hosts = "hosts = ['gemini-cli', 'codex']";
    dir.write(
        "arcus.toml",
        format!("{hosts}\n[[waive]]\nrule = 'unenforced-restriction'\nhosts = ['gemini-cli']\nreason = 'Known.'"),
    );
    let waived = on(&dir, "a", "gemini-cli");
    assert_eq!((fates(&waived)[2].as_str(), &waived["findings"][0]["reason"]), ("tools waived", &json!("Known.")));
    assert_eq!(fates(&on(&dir, "a", "codex"))[2], "tools refused");

    dir.write("arcus.toml", "[rules]\nunenforced-restriction = 'warning'");
    assert_eq!(fates(&on(&dir, "a", "gemini-cli"))[2], "tools waived");
}

#[test]
fn a_finding_about_the_whole_item_refuses_no_field() {
    let agent = on(&Dir::agent("", "").with(&[("arcus.toml", "[rules]\nimplicit-tools = 'error'")]), "a", "opencode");
    assert_eq!(agent["findings"][0]["rule"], "implicit-tools");
    assert_eq!(fates(&agent), ["name kept", "description kept"]);
}

#[test]
fn one_cause_in_two_files_is_shown_where_it_holds() {
    let fields = |host| format!("tools: Read\nmaxTurns: 3\narcus: {{hosts: [{host}]}}");
    let dir = Dir::plugin(&[
        ("agents/a.md", &definition("a", &fields("vscode"), "")),
        ("agents/b.md", &definition("b", &fields("opencode"), "")),
    ]);
    let hosts = &explained(&dir, "a --host vscode,opencode")["items"][0]["hosts"];
    assert_eq!(hosts[0]["findings"][0]["rule"], "ignored-field");
    assert_eq!(hosts[1], json!({"host": "opencode", "status": "not-built", "findings": []}));
}

#[test]
fn a_broken_item_says_so_and_hides_no_other() {
    let dir = team().with(&[("agents/bad.md", "---\nname: bad\n")]);
    let bad = on(&dir, "bad", "vscode");
    assert_eq!((&bad["status"], &bad["findings"][0]["rule"]), (&json!("broken"), &json!("invalid-yaml")));
    assert!(dir.run("explain bad").exits(0).stdout.contains("Broken"));
    assert_eq!(on(&dir, "reviewer", "opencode")["powers"], json!(["read", "skill"]));
    assert_eq!(explained(&dir, "")["passed"], false);
}

#[test]
fn limits_and_mcp_tools_are_the_hosts_own() {
    let agent = on(&Dir::agent("tools: Bash(git status), mcp__docs__search", ""), "a", "opencode");
    assert_eq!(agent["limited"], json!(["shell"]));
    assert_eq!((&agent["tools"][0]["name"], &agent["tools"][0]["only"]), (&json!("bash"), &json!(["git status"])));
    assert_eq!(agent["mcp"], json!({"named": ["docs/search"], "others": false}));
}

#[test]
fn the_scope_decides_the_address() {
    let address = |scope: &str| {
        explained(&team(), &format!("kit:lead --scope {scope}"))["items"][0]["hosts"][0]["address"].clone()
    };
    assert_eq!([address("plugin"), address("project")], ["kit:lead", "lead"]);
}

#[test]
fn a_hidden_skill_is_not_typed() {
    assert_eq!(on(&Dir::skill("", ""), "s", "claude-code")["typed"], "kit:s");
    assert_eq!(on(&Dir::skill("user-invocable: false", ""), "s", "claude-code")["typed"], Value::Null);
}

#[test]
fn a_plugin_of_a_set_is_explained_with_its_manifest() {
    let marketplace = json!({"name": "set", "owner": {"name": "x"}, "plugins": [
        {"name": "one", "source": "./one", "version": "1.0.0"}, {"name": "two", "source": "./two"}]});
    let agent = definition("a", "tools: Read", "");
    let dir = Dir::empty().with(&[
        (".claude-plugin/marketplace.json", &marketplace.to_string()),
        ("one/agents/a.md", &agent),
        ("two/agents/a.md", &agent),
    ]);
    let files = |arguments| -> Vec<Value> {
        explained(&dir, arguments)["items"].as_array().unwrap().iter().map(|it| it["file"].clone()).collect()
    };
    assert_eq!(files("a"), ["one/agents/a.md", "two/agents/a.md"]);
    assert_eq!(files("one:a"), ["one/agents/a.md"]);
    assert_eq!(files("--plugin two"), ["two/agents/a.md"]);
    let manifest = &explained(&dir, "one --host opencode")["plugins"][0]["hosts"][0];
    assert!(fates(manifest).contains(&"version dropped".to_owned()), "{manifest}");
}

#[test]
fn the_graph_has_instructions_and_no_mentions() {
    insta::assert_snapshot!(team().run("explain --format mermaid").exits(0).stdout, @r#"
    flowchart LR
      n0_0["git"]
      n0_1["lead"]
      n0_2["local"]
      n0_3["reviewer"]
      n0_4["web"]
      n0_5(["style"])
      n0_1 -->|dispatches| n0_3
      n0_3 -.->|loads| n0_5
    "#);
    insta::assert_snapshot!(team().run("explain style --format mermaid").exits(0).stdout, @r#"
    flowchart LR
      n0_3["reviewer"]
      n0_5(["style"])
      n0_3 -.->|loads| n0_5
    "#);
}

#[test]
fn an_authored_name_stays_text() {
    let dir = Dir::plugin(&[("agents/a.md", &definition(r#""x\"]|<b>\e[2J""#, "", ""))]);
    assert!(dir.run("explain --format mermaid").stdout.contains(r#"["x#34;#93;#124;#60;b#62;#27;#91;2J"]"#));
    assert!(dir.run("explain --format markdown").stdout.contains(r#"| `x"]\|<b>?[2J` |"#));
    assert!(dir.run("explain agents/a.md").stdout.contains(r#"x"]|<b>?[2J"#));
}

#[test]
fn what_cannot_be_explained_is_no_pass() {
    assert!(team().run("explain reviwer").exits(2).stderr.contains("did you mean `reviewer`?"));
    assert!(team().with(&[("arcus.toml", "hots = []")]).run("explain").exits(1).stderr.contains("unknown-field"));
    Dir::empty().run("explain").exits(2);
}
