//! References, host-only blocks and tool names in text.

use crate::support::{Dir, HOSTS, definition};

fn plugin(body: &str) -> Dir {
    Dir::skill("", body).with(&[
        ("agents/file-name.md", &definition("b", "tools: Read", "")),
        ("skills/folder/SKILL.md", &definition("notes", "", "")),
        ("commands/git/sync.md", "---\ndescription: Syncs.\n---\n"),
        ("arcus.toml", "reference-prefix = \"k\""),
    ])
}

fn bodies(body: &str) -> [String; 4] {
    let dir = plugin(body).build("");
    HOSTS.map(|host| dir.body(&format!("dist/{host}/skills/s/SKILL.md")))
}

#[test]
fn a_reference_becomes_the_literal_that_the_host_resolves() {
    assert_eq!(
        bodies("k:b, `kit:notes` and /k:git:sync."),
        [
            "kit:b, `kit:folder` and /kit:git:sync.",
            "kit:b, `folder` and /kit:git-sync.",
            "b, `folder` and /kit:git-sync.",
            "b, `folder` and /git/sync."
        ]
    );
}

#[test]
fn an_agents_file_has_its_name() {
    let dir = plugin("").build("");
    assert!(HOSTS.iter().all(|host| dir.files(&format!("dist/{host}/agents")) == ["b.md"]));
}

#[test]
fn every_other_byte_is_kept() {
    let body = "\n\n  Toolkit:b, a/kit:b, <kit:x-*> \t\n---\n\\n 12:30 é\n\n\n";
    assert_eq!(bodies(body), [body; 4]);
}

#[test]
fn a_dispatch_value_names_an_own_or_a_built_in_agent() {
    let bodies = bodies("subagent_type: \"b\"\nsubagent_type='general-purpose'\n");
    assert_eq!(bodies[0], "subagent_type: \"kit:b\"\nsubagent_type='general-purpose'\n");
    assert!(bodies[1].ends_with("\nOn Copilot CLI, `subagent_type` is the argument `agent_type` of `task`.\n"));
    assert!(bodies[2].contains("for the `general-purpose` agent, leave the agent's name out of the call."));
    assert_eq!(bodies[3], "subagent_type: \"b\"\nsubagent_type='general'\n");
}

#[test]
fn a_host_only_block_goes_to_its_hosts_alone() {
    let body = "A\n<!-- only: vscode, opencode -->\nB\n<!-- /only -->\nC <!-- only: vscode -->D<!-- /only -->\n`<!-- only: x -->`\n";
    let rest = "\n`<!-- only: x -->`\n";
    assert_eq!(bodies(body), ["A\nC ", "A\nC ", "A\nB\nC D", "A\nB\nC "].map(|start| format!("{start}{rest}")));
    for broken in ["<!-- only: vscode -->\n", "<!-- /only -->\n", "<!-- only: vs-code -->\n<!-- /only -->\n"] {
        assert!(
            matches!(plugin(broken).errors("").as_slice(), [error] if error.starts_with("invalid-value skills/s/SKILL.md:5"))
        );
    }
}

#[test]
fn a_reference_dangles_where_its_item_is_not_built() {
    let limited = definition("b", "tools: Read\narcus: {hosts: [claude-code, vscode]}", "");
    let errors = |body| plugin(body).with(&[("agents/file-name.md", &limited)]).errors("");
    assert_eq!(errors("See k:b."), ["dangling-reference skills/s/SKILL.md:5:5 copilot-cli,opencode"]);
    assert_eq!(errors("<!-- only: vscode -->\nSee k:b.\n<!-- /only -->"), [""; 0]);
}

#[test]
fn resources_are_rewritten_and_checked_where_a_definition_reaches_them() {
    let dir = plugin("See refs/one.md.")
        .with(&[("skills/s/refs/one.md", "Ask k:b.\r\nSee two.md.\r\n"), ("docs/old.md", "k:gone")])
        .build("");
    assert_eq!(dir.read("dist/claude-code/skills/s/refs/one.md"), "Ask kit:b.\r\nSee two.md.\r\n");
    assert_eq!(
        dir.with(&[("skills/s/refs/two.md", "k:gone")]).errors(""),
        ["dangling-reference skills/s/refs/two.md:1:1"]
    );
}

#[test]
fn one_line_says_what_the_host_calls_a_tool() {
    let body = "Read it with the Read tool, then use `Bash` and WebFetch.\n";
    let bodies = bodies(body);
    assert_eq!(bodies[0], body);
    assert_eq!(
        bodies[1],
        format!("{body}\nOn Copilot CLI, `Read` is `view`; `Bash` is `bash`; `WebFetch` is `web_fetch`.\n")
    );
}

#[test]
fn an_agent_is_kept_from_merging_into_a_built_in_one() {
    let dir = Dir::skill("", "Dispatch kit:explore.")
        .with(&[("agents/explore.md", &definition("explore", "tools: Read", ""))])
        .build("");
    assert_eq!(dir.header("dist/opencode/agents/kit-explore.md")["name"], "kit-explore");
    assert_eq!(dir.body("dist/opencode/skills/s/SKILL.md"), "Dispatch kit-explore.");
}

#[test]
fn on_copilot_cli_a_skill_with_its_plugins_name_is_typed_bare() {
    let dir = Dir::skill("", "Type /kit:kit.").with(&[("commands/kit.md", "Go.")]).build("");
    assert_eq!(dir.body("dist/copilot-cli/skills/s/SKILL.md"), "Type /kit.");
}
