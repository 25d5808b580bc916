//! Tier words, model ids and efforts.

use serde_json::{Value, json};

use crate::support::{Dir, HOSTS, definition};

fn agent(fields: &str, config: &str) -> Dir {
    Dir::agent(&format!("tools: Read\n{fields}"), "").with(&[("arcus.toml", config)])
}

fn models(dir: &Dir) -> Value {
    HOSTS.map(|host| dir.header(&format!("dist/{host}/agents/a.md"))["model"].clone()).into_iter().collect()
}

#[test]
fn a_tier_becomes_each_hosts_id() {
    let dir = agent("model: Haiku", "").build("");
    assert_eq!(models(&dir), json!(["haiku", "claude-haiku-4.5", "Claude Haiku 4.5 (copilot)", null]));
    assert_eq!(dir.findings(""), [""; 0]);
    assert_eq!(models(&agent("model: inherit", "").build("--strict")), json!([null, null, null, null]));
}

#[test]
fn without_a_provider_opencode_gets_a_wish_in_its_script_and_no_pin() {
    let dir = agent("model: haiku", "").with(&[("commands/go.md", "---\nmodel: claude-sonnet-4-6\n---\nGo.\n")]);
    let dir = dir.build("--host opencode --strict");
    let script = dir.read("dist/opencode/plugins/arcus.js").replace([' ', '\n'], "");
    assert!(script.contains(r#""agents":[{"name":"a","tier":"haiku","version":"4.5","isNamed":false}]"#), "{script}");
    assert!(script.contains(r#""commands":[{"name":"go","tier":"sonnet","version":"4.6","isNamed":true}]"#));
    assert!(!dir.read("dist/opencode/commands/go.md").contains("model"));
    assert!(dir.run("explain a --host opencode").exits(0).stdout.contains("from the user's provider"));
}

#[test]
fn the_provider_and_the_authors_map_decide_on_opencode() {
    let model = |config: &str| {
        models(&agent("model: sonnet", &format!("[host.opencode]\n{config}")).build("--strict"))[3].clone()
    };
    assert_eq!(model("provider = \"anthropic\""), "anthropic/claude-sonnet-4-6");
    assert_eq!(model("provider = \"amazon-bedrock\""), "amazon-bedrock/anthropic.claude-sonnet-4-6");
    assert_eq!(
        model("provider = \"amazon-bedrock\"\nregion = \"eu\""),
        "amazon-bedrock/eu.anthropic.claude-sonnet-4-6"
    );
    assert_eq!(model("provider = \"inherit\""), Value::Null);
    assert_eq!(model("provider = \"inherit\"\nmodels = { sonnet = \"openai/gpt-5.5\" }"), "openai/gpt-5.5");
    assert_eq!(model("models = { sonnet = \"inherit\" }"), Value::Null);
}

#[test]
fn a_provider_region_or_mapped_id_has_to_exist() {
    let errors = |config: &str| agent("model: sonnet", &format!("[host.opencode]\n{config}")).errors("");
    assert_eq!(errors("provider = \"bedrock\""), ["invalid-value arcus.toml:2:12 opencode"]);
    assert_eq!(errors("region = \"eu\""), ["invalid-value arcus.toml:2:10 opencode"]);
    assert_eq!(errors("models = { sonnet = \"gpt-5.5\" }"), ["unknown-model arcus.toml:2:21 opencode"]);
}

#[test]
fn a_release_is_translated_where_the_host_has_it() {
    let dir = agent("model: claude-sonnet-4-6", "host.opencode.provider = 'github-copilot'").build("");
    assert_eq!(
        models(&dir),
        json!([
            "claude-sonnet-4-6",
            "claude-sonnet-4.6",
            "Claude Sonnet 4.6 (copilot)",
            "github-copilot/claude-sonnet-4.6"
        ])
    );
    assert_eq!(
        agent("model: claude-3-opus-20240229", "").errors(""),
        ["unknown-model agents/a.md:5:8 copilot-cli,vscode,opencode"]
    );
}

#[test]
fn an_unknown_model_is_refused_and_a_missing_tier_inherits() {
    for model in ["sonet", "gpt-5", "default"] {
        assert_eq!(agent(&format!("model: {model}"), "").errors(""), ["unknown-model agents/a.md:5:8"]);
    }
    assert_eq!(models(&agent("model: sonet", "").build("--allow unknown-model")), json!([null, null, null, null]));
    let dir = agent("model: fable", "[host.opencode]\nprovider = \"anthropic\"").build("");
    assert_eq!(dir.findings(""), ["warning unknown-model agents/a.md:5:8 copilot-cli,vscode"]);
    assert_eq!(models(&dir), json!(["fable", null, null, "anthropic/claude-fable-5"]));
}

#[test]
fn a_list_of_models_is_for_one_host() {
    assert_eq!(agent("model: [big, small]", "").errors(""), ["invalid-value agents/a.md:5:8"]);
    let dir = agent("arcus:\n  vscode: {model: [A (x), B (x)]}", "").build("");
    assert_eq!(models(&dir), json!([null, null, ["A (x)", "B (x)"], null]));
    assert_eq!(
        agent("arcus:\n  opencode: {model: sonnet}", "").errors(""),
        ["unknown-model agents/a.md:6:21 opencode"]
    );
}

#[test]
fn an_effort_needs_a_host_and_a_model_that_have_it() {
    let dir = agent("model: sonnet\neffort: low", "");
    assert_eq!(dir.errors(""), ["ignored-field agents/a.md:6:1 vscode"]);
    let dir = dir.build("--allow ignored-field");
    assert_eq!(dir.header("dist/copilot-cli/agents/a.md")["reasoning-effort"], "low");
    assert_eq!(dir.header("dist/opencode/agents/a.md")["variant"], "low");
    assert_eq!(agent("model: haiku\neffort: low", "").errors(""), ["ignored-field agents/a.md:6:1 vscode,opencode"]);
    assert_eq!(agent("effort: low", "").errors(""), ["ignored-field agents/a.md:5:1 vscode,opencode"]);
}

#[test]
fn a_costlier_subagent_is_one_warning() {
    let dir = Dir::plugin(&[
        ("agents/lead.md", &definition("lead", "tools: Agent\nmodel: haiku", "Dispatch kit:b.")),
        ("agents/b.md", &definition("b", "tools: Read\nmodel: sonnet", "")),
        ("agents/c.md", &definition("c", "tools: Read\nmodel: opus", "")),
        ("agents/d.md", &definition("d", "tools: Read\nmodel: sonnet", "")),
    ]);
    assert_eq!(
        dir.findings_of("costlier-subagent"),
        ["warning costlier-subagent agents/b.md:5:8 agents/c.md:5:8 vscode"]
    );
}
