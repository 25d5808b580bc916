//! A set of plugins.

use serde_json::json;

use crate::support::{Dir, definition};

const CATALOGUE: &str = r#"{"name": "shop", "owner": {"name": "Team"}, "plugins": [
  {"name": "one", "source": "./plugins/one", "category": "dev"},
  {"name": "two", "source": "./plugins/two"},
  {"name": "lsp", "source": "./plugins/lsp", "strict": false, "lspServers": {"rust": {"command": "rust-analyzer", "extensionToLanguage": {".rs": "rust"}}}},
  {"name": "far", "source": {"source": "github", "repo": "team/far"}}
]}"#;

fn shop() -> Dir {
    Dir::empty().with(&[
        (".claude-plugin/marketplace.json", CATALOGUE),
        ("arcus.toml", "[[only]]\nfiles = [\"plugins/lsp/**\"]\nhosts = [\"claude-code\"]"),
        ("plugins/one/agents/review.md", &definition("review", "tools: Read", "")),
        (
            "plugins/one/skills/go/SKILL.md",
            &definition("go", "", "one:review two:review two:only ${CLAUDE_PLUGIN_ROOT}/a.txt\n"),
        ),
        ("plugins/one/a.txt", "one"),
        ("plugins/two/agents/review.md", &definition("review", "tools: Read", "")),
        ("plugins/two/agents/only.md", &definition("only", "tools: Read", "")),
        ("plugins/two/a.txt", "two"),
        ("plugins/lsp/README.md", ""),
    ])
}

#[test]
fn each_host_gets_its_marketplace_with_remote_entries_carried() {
    let dir = shop().build("");
    let remote = json!({"name": "far", "source": {"source": "github", "repo": "team/far"}});
    let local = [
        json!({"name": "one", "source": "./plugins/one", "category": "dev"}),
        json!({"name": "two", "source": "./plugins/two"}),
    ];
    let lsp = json!({"name": "lsp", "source": "./plugins/lsp"});
    assert_eq!(
        dir.json("dist/claude-code/.claude-plugin/marketplace.json")["plugins"],
        json!([local[0], local[1], lsp, remote])
    );
    assert_eq!(
        dir.json("dist/copilot-cli/.github/plugin/marketplace.json")["plugins"],
        json!([local[0], local[1], remote])
    );
    assert_eq!(
        dir.json("dist/claude-code/plugins/lsp/.claude-plugin/plugin.json")["lspServers"]["rust"]["command"],
        "rust-analyzer"
    );
    assert!(!dir.has("dist/vscode/plugins/lsp"));
    assert_eq!(dir.findings(""), ["warning remote-plugin .claude-plugin/marketplace.json:5:12 opencode"]);
}

#[test]
fn clashing_names_are_qualified_where_the_namespace_is_flat() {
    let dir = shop().build("");
    let first_line =
        |path: &str| dir.body(&format!("dist/{path}/skills/go/SKILL.md")).lines().next().unwrap().to_owned();
    assert_eq!(first_line("copilot-cli/plugins/one"), "one:review two:review two:only ../../a.txt");
    assert_eq!(first_line("vscode/plugins/one"), "one-review two-review only ../../a.txt");
    assert_eq!(first_line("opencode"), "one-review two-review only ../../resources/one/a.txt");
    assert_eq!(dir.files("dist/opencode/agents"), ["one-review.md", "only.md", "two-review.md"]);
    assert_eq!(dir.read("dist/opencode/resources/two/a.txt"), "two");
}

#[test]
fn one_plugin_can_be_selected_and_keeps_its_names() {
    let dir = shop().with(&[("plugins/one/agents/bad.md", "No frontmatter.")]);
    assert_eq!(dir.errors(""), ["invalid-value plugins/one/agents/bad.md:1:1"]);
    let dir = dir.build("--plugin two");
    assert_eq!(dir.files("dist/opencode/agents"), ["only.md", "two-review.md"]);
    assert_eq!(
        dir.json("dist/claude-code/.claude-plugin/marketplace.json")["plugins"],
        json!([{"name": "two", "source": "./plugins/two"}])
    );
    dir.run("build --plugin three").exits(2);
}

#[test]
fn a_component_of_an_entry_is_refused_where_the_host_lacks_it() {
    let dir = shop().with(&[("arcus.toml", "")]);
    assert_eq!(dir.errors(""), ["ignored-field .claude-plugin/marketplace.json:4:63 copilot-cli,vscode,opencode"]);
    assert_eq!(dir.errors("--plugin one"), [""; 0]);
}

#[test]
fn a_faulty_catalogue_gets_its_line() {
    let errors =
        |from, to| shop().with(&[(".claude-plugin/marketplace.json", &CATALOGUE.replace(from, to))]).errors("");
    assert_eq!(errors("./plugins/lsp", "./plugins/gone"), ["invalid-value .claude-plugin/marketplace.json:4:29"]);
    assert_eq!(errors("./plugins/lsp", "../lsp"), ["unsafe-path .claude-plugin/marketplace.json:4:29"]);
    assert_eq!(errors("\"owner\": {\"name\": \"Team\"}, ", ""), ["invalid-value .claude-plugin/marketplace.json:1:1"]);
}

#[test]
fn plugins_that_share_the_root_get_only_what_their_entries_list() {
    let entry =
        |name: &str| json!({"name": name, "source": "./", "strict": false, "skills": [format!("./skills/{name}")]});
    let catalogue = json!({"name": "shop", "owner": {"name": "Team"}, "plugins": [entry("a"), entry("b")]}).to_string();
    let dir = Dir::empty().with(&[
        (".claude-plugin/marketplace.json", &catalogue),
        ("skills/a/SKILL.md", &definition("a", "", "")),
        ("skills/b/SKILL.md", &definition("b", "", "")),
    ]);
    let run = dir.run("build").exits(0);
    assert_eq!(dir.files("dist/vscode/plugins/a/skills"), ["a/SKILL.md"]);
    assert!(!run.stdout.contains("left out"), "{}", run.stdout);
}

#[test]
fn a_server_of_another_plugin_gets_each_hosts_name() {
    let dir = shop().with(&[
        ("plugins/one/.mcp.json", r#"{"docs": {"type": "http", "url": "https://example.com/mcp"}}"#),
        ("plugins/two/agents/only.md", &definition("only", "tools: mcp__plugin_one_docs__find", "")),
    ]);
    let dir = dir.build("");
    assert_eq!(dir.header("dist/claude-code/plugins/two/agents/only.md")["tools"], "mcp__plugin_one_docs__find");
    assert_eq!(dir.header("dist/copilot-cli/plugins/two/agents/only.md")["tools"], json!(["docs/find"]));
}
