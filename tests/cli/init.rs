use serde_json::{Value, json};

use crate::support::{Dir, definition};

fn config(dir: &Dir) -> Value {
    toml::from_str(&dir.read("arcus.toml")).unwrap()
}

fn initialised(dir: &Dir, flags: &str) -> Value {
    dir.run(&format!("init {flags}")).exits(0);
    config(dir)
}

#[test]
fn an_empty_folder_gets_a_plugin_that_builds_without_a_word() {
    let dir = Dir::empty();
    std::fs::create_dir(dir.path("My_Kit")).unwrap();
    assert!(dir.run("-C My_Kit init").exits(0).stdout.contains("It builds"));
    assert_eq!(dir.findings("-C My_Kit --strict"), [""; 0]);
    let dir = dir.build("-C My_Kit");
    assert!(dir.body("My_Kit/dist/claude-code/skills/review/SKILL.md").contains("the my-kit:reviewer agent"));
    assert!(dir.body("My_Kit/dist/opencode/skills/review/SKILL.md").contains("the reviewer agent"));
}

#[test]
fn a_plugin_is_started_beside_other_files_only_on_request() {
    let dir = Dir::empty().with(&[("README.md", "An app.\n")]);
    assert!(dir.run("init").exits(2).stderr.contains("--new"));
    assert_eq!(dir.files(""), ["README.md"]);
    assert!(dir.run("init --new").exits(0).stdout.contains("It builds"));
}

#[test]
fn a_manifest_alone_is_kept_and_names_the_new_plugin() {
    let dir = Dir::plugin(&[]);
    dir.run("init").exits(0);
    assert_eq!(dir.json(".claude-plugin/plugin.json"), json!({"name": "kit"}));
    assert!(dir.read("skills/review/SKILL.md").contains("kit:reviewer"));
}

#[test]
fn a_plugin_is_adopted_with_its_own_fields_and_prefix() {
    let dir = Dir::plugin(&[
        ("agents/a.md", &definition("a", "tools: Read\nmodel: opus\nlayer: 1", "")),
        ("agents/b.md", &definition("b", "tools: Read\n\"x\\\"\\n[rules]\": 1", "")),
        ("skills/s/SKILL.md", &definition("s", "author: me", "Dispatch old:a, then old:b, then old:a again.\n")),
        (".claude-plugin/plugin.json", r#"{"name": "kit", "team": "core"}"#),
    ]);
    let (files, config) = (dir.files("").len(), initialised(&dir, ""));
    assert_eq!(config["own-fields"], json!(["author", "layer", "team", "x\"\n[rules]"]));
    assert_eq!(config["reference-prefix"], "old");
    assert_eq!(config.get("host"), None, "a provider would fail the users of every other");
    assert_eq!((dir.errors(""), dir.files("").len()), (vec![], files + 1));
}

#[test]
fn a_near_miss_is_left_as_a_decision() {
    let keys = ["allowed-tools", "modle", "Color", "temperature", "handoffs", "read-only", "blocked_tools", "context"];
    let dir = Dir::agent(&format!("tools: Read\nlayer: 1\n{}", keys.map(|key| format!("{key}: x")).join("\n")), "");
    let output = dir.run("init").exits(0).stdout;
    assert_eq!(config(&dir)["own-fields"], json!(["layer"]));
    assert!(output.contains("8 decisions left") && keys.iter().all(|key| output.contains(key)), "{output}");
}

#[test]
fn nothing_is_waived_or_narrowed_unasked() {
    let dir = Dir::agent("tools: Read\nmaxTurns: 3", "");
    let (errors, config) = (dir.errors(""), initialised(&dir, ""));
    assert_eq!(config.as_object().unwrap().keys().collect::<Vec<_>>(), ["hosts"]);
    assert_eq!((errors.len(), dir.errors("")), (1, errors));
}

#[test]
fn an_existing_file_is_not_replaced() {
    let dir = Dir::agent("tools: Read", "").with(&[("arcus.toml", "# mine\n")]);
    assert!(dir.run("init").exits(2).stderr.contains("exists already"));
    dir.run("init --narrow").exits(0);
    assert_eq!(dir.read("arcus.toml"), "# mine\n");
}

#[test]
fn a_plugin_further_down_becomes_the_source() {
    let dir = Dir::empty().with(&[
        ("plugins/kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#),
        ("plugins/kit/agents/a.md", &definition("a", "tools: Read", "")),
    ]);
    assert_eq!(initialised(&dir, "")["source"], "plugins/kit");

    let dir = dir.build("");
    std::fs::remove_file(dir.path("arcus.toml")).unwrap();
    dir.write("plugins/two/.claude-plugin/plugin.json", "{}");
    assert!(dir.run("init").exits(2).stderr.contains("in `plugins/kit` and `plugins/two`;"));
    assert!(!dir.has("arcus.toml") && !dir.has("agents"));
}

#[test]
fn narrowing_follows_references_and_leaves_the_rest() {
    let dir = Dir::plugin(&[
        ("agents/[a].md", &definition("capped", "tools: Read\nmaxTurns: 3", "")),
        ("agents/a.md", &definition("a", "tools: Read", "")),
        ("skills/s/SKILL.md", &definition("s", "", "Dispatch the kit:capped agent.\n")),
    ]);
    assert!(dir.run("init --narrow").exits(0).stdout.contains("`skills/s` is built only for claude-code"));
    let dir = dir.build("");
    assert_eq!(dir.files("dist/opencode/agents"), ["a.md"]);
    assert!(dir.has("dist/claude-code/skills/s/SKILL.md") && !dir.has("dist/opencode/skills"));
}

#[test]
fn narrowing_hides_no_mistake() {
    let dir = Dir::agent("tools: Grpe\npermissionMode: plan\narcus: {opencode: {bogus: 1}}", "");
    assert_eq!(initialised(&dir, "--narrow")["only"], Value::Null);
    assert_eq!(dir.errors("").len(), 3);
}

#[test]
fn a_manifest_field_narrows_its_whole_plugin() {
    let marketplace = json!({"name": "set", "owner": {"name": "x"}, "plugins": [
        {"name": "one", "source": "./one", "outputStyles": "./styles"}, {"name": "two", "source": "./two"}]});
    let dir = Dir::empty().with(&[
        (".claude-plugin/marketplace.json", &marketplace.to_string()),
        ("one/styles/terse.md", "Be terse.\n"),
        ("one/agents/a.md", &definition("a", "tools: Read", "")),
        ("two/agents/b.md", &definition("b", "tools: Read", "")),
    ]);
    assert_eq!(initialised(&dir, "--narrow")["only"][0]["files"], json!(["/one"]));
    assert_eq!(dir.build("").files("dist/opencode/agents"), ["b.md"]);
}

#[test]
fn narrowing_adds_to_an_existing_file() {
    let own = "# mine\r\nhosts = ['claude-code', 'vscode']";
    let dir = Dir::agent("tools: Read\nmaxTurns: 3", "").with(&[("arcus.toml", own)]);
    assert_eq!(initialised(&dir, "--narrow")["only"], json!([{"files": ["/agents/a.md"], "hosts": ["claude-code"]}]));
    let text = dir.read("arcus.toml");
    assert!(text.starts_with(own) && !text.replace("\r\n", "").contains('\n'), "{text:?}");
}
