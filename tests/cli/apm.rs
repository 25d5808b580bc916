use serde_json::{Value, json};

use crate::support::{Dir, definition};

const AGENT: &str = "dist/apm/.apm/agents/a.agent.md";

fn configured(dir: Dir, settings: &str) -> Dir {
    dir.with(&[("arcus.toml", &format!("hosts = ['apm']\n[host.apm]\n{settings}"))])
}

fn manifest(dir: &Dir, folder: &str) -> Value {
    serde_yaml::from_str(&dir.read(&format!("{folder}/apm.yml"))).unwrap()
}

#[test]
fn one_allowlist_serves_both_consumers_and_the_manifest_keeps_others_away() {
    let dir = Dir::agent("tools: Read Grep Glob", "")
        .with(&[("skills/s/SKILL.md", &definition("s", "", "Dispatch kit:a.\n"))])
        .build("--host apm");
    assert_eq!(dir.header(AGENT)["tools"], "Read, Grep, Glob");
    assert_eq!(dir.body("dist/apm/.apm/skills/s/SKILL.md"), "Dispatch a.\n");
    assert_eq!(
        manifest(&dir, "dist/apm"),
        json!({"name": "kit", "version": "0.0.0", "targets": ["claude", "copilot"]})
    );
    dir.run("check --drift --host apm").exits(0);
}

#[test]
fn a_denylist_is_not_trusted_alone() {
    let dir = Dir::agent("disallowedTools: Write, Edit, NotebookEdit, Bash, Agent", "").build("--host apm");
    let list = dir.header(AGENT)["tools"].as_str().unwrap().to_lowercase();
    let has = |entry: &str| list.split(", ").any(|it| it == entry);
    assert!(has("read") && !["edit", "write", "create", "bash", "agent", "task"].into_iter().any(has), "{list}");
}

#[test]
fn a_field_that_one_consumer_ignores_is_refused_and_the_consumer_is_named() {
    let dir = || Dir::agent("tools: Read\nmaxTurns: 3", "");
    assert_eq!(dir().errors("--host apm"), ["ignored-field agents/a.md:5:1 apm"]);
    assert!(dir().run("check --host apm").stderr.contains("Copilot CLI"));
    let explained: Value = serde_json::from_str(&dir().run("explain a --host apm --format json").stdout).unwrap();
    let fields = explained["items"][0]["hosts"][0]["fields"].as_array().unwrap();
    let fates: Vec<_> = fields.iter().filter(|it| it["key"] == "maxTurns").map(|it| &it["fate"]).collect();
    assert_eq!(fates, ["refused"]);

    let alone = configured(dir(), "consumers = ['claude-code']").build("");
    assert_eq!(alone.header(AGENT)["maxTurns"], 3);
    assert_eq!(manifest(&alone, "dist/apm")["targets"], json!(["claude"]));
}

#[test]
fn a_model_is_pinned_only_where_one_value_is_right_for_all() {
    let dir = |settings| configured(Dir::agent("tools: Read\nmodel: sonnet", ""), settings);
    let model = |dir: Dir| dir.header(AGENT)["model"].clone();
    assert_eq!(dir("").errors(""), ["unknown-model agents/a.md:5:8 apm"]);
    assert_eq!(model(dir("").build("--allow unknown-model")), Value::Null);
    assert_eq!(model(dir("provider = 'inherit'").build("")), Value::Null);
    assert_eq!(model(dir("models = {sonnet = 'claude-sonnet-4-6'}").build("")), "claude-sonnet-4-6");
    assert_eq!(model(dir("consumers = ['copilot-cli']").build("")), "claude-sonnet-4.6");
}

#[test]
fn each_declared_consumer_gets_its_tool_names() {
    let dir = |consumers| configured(Dir::agent("tools: Read", ""), &format!("consumers = {consumers}"));
    let all = dir("['vscode', 'claude-code', 'copilot-cli']").build("");
    assert_eq!(
        all.header(AGENT)["tools"].as_str().unwrap().split(", ").take(2).collect::<Vec<_>>(),
        ["Read", "read/readFile"]
    );
    assert_eq!(dir("['opencode']").errors(""), ["invalid-value arcus.toml:3:14 apm"]);
}

#[test]
fn hooks_servers_and_paths_that_apm_does_not_keep_are_refused() {
    let dir = Dir::skill("", "Run ${CLAUDE_SKILL_DIR}/own.sh.\nRun ${CLAUDE_PLUGIN_ROOT}/scripts/far.sh.\n").with(&[
        ("skills/s/own.sh", ""),
        ("scripts/far.sh", ""),
        ("hooks/hooks.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}"#),
        (".mcp.json", r#"{"mcpServers": {"db": {"command": "db"}}}"#),
    ]);
    let mut errors = dir.errors("--host apm");
    errors.sort();
    let expected = [
        "ignored-field .mcp.json:1:17 apm",
        "ignored-field hooks/hooks.json:1:12 apm",
        "unsupported-text skills/s/SKILL.md:6:5 apm",
    ];
    assert_eq!(errors, expected);
    let dir = dir.build("--host apm --allow ignored-field,unsupported-text");
    assert!(dir.body("dist/apm/.apm/skills/s/SKILL.md").starts_with("Run ./own.sh.\n"));
    assert!(!dir.has("dist/apm/hooks") && !dir.has("dist/apm/.mcp.json"));
}

#[test]
fn it_is_built_on_request_and_in_plugin_scope_alone() {
    let dir = Dir::agent("tools: Read", "").build("");
    assert!(!dir.has("dist/apm"));
    assert!(dir.run("build --host apm --scope project").exits(2).stderr.contains("no project scope"));
    let dir = dir.with(&[("arcus.toml", "hosts = ['apm', 'opencode']")]).build("--scope project");
    assert!(dir.has(".opencode/agents/a.md") && !dir.has(".apm"));
}

#[test]
fn a_set_is_a_package_for_each_plugin_and_its_catalogue_stays_out_of_a_trees_root() {
    let catalogue = json!({"name": "shop", "owner": {"name": "Acme"}, "plugins": [{"name": "one", "source": "./one"}]});
    let dir = Dir::empty().with(&[
        (".claude-plugin/marketplace.json", &catalogue.to_string()),
        ("one/agents/a.md", &definition("a", "tools: Read", "")),
    ]);
    dir.run("package --host apm,vscode --tree t --set-version 2.0.0").exits(0);
    assert_eq!(manifest(&dir, "t/apm/plugins/one")["version"], "2.0.0");
    assert!(dir.read("t/INSTALL.apm.md").contains("apm install ./apm/plugins/one --target claude,copilot\n"));
    assert!(!dir.has("t/marketplace.json"), "VS Code would take it over its own");
}
