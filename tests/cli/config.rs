//! `arcus.toml`: levels, waivers and the choice of hosts.

use crate::support::{Dir, definition};

const LIMITED: &str = "ignored-field agents/a.md:5:1 copilot-cli,vscode,opencode";

fn plugin(config: &str) -> Dir {
    Dir::agent("tools: Read\nmaxTurns: 3", "").with(&[("arcus.toml", config)])
}

#[test]
fn a_fault_in_the_file_is_a_finding_with_its_line() {
    for (config, error) in [
        ("\nown-field = []", "unknown-field arcus.toml:2:1"),
        ("[host.opencode]\nprovder = \"x\"", "unknown-field arcus.toml:2:1"),
        ("hosts = [\"notepad\"]", "invalid-value arcus.toml:1:10"),
        ("hosts = []", "invalid-value arcus.toml:1:9"),
        ("scope = \"global\"", "invalid-value arcus.toml:1:9"),
        ("exclude = [\"a[\"]", "invalid-value arcus.toml:1:11"),
        ("[rules]\nunknown-feld = \"allow\"", "invalid-value arcus.toml:2:1"),
        ("[[waive]]\nrule = \"ignored-field\"", "invalid-value arcus.toml:2:8"),
        ("\n\nout = dist", "invalid-syntax arcus.toml:3:7"),
    ] {
        assert_eq!(plugin(config).errors(""), [error], "{config}");
    }
}

#[test]
fn a_level_changes_a_rules_severity() {
    assert_eq!(plugin("[rules]\nignored-field = \"warning\"").findings(""), [format!("warning {LIMITED}")]);
    assert_eq!(plugin("[rules]\nignored-field = \"warning\"").errors("--strict"), [LIMITED]);
    assert_eq!(plugin("[rules]\nignored-field = \"allow\"").findings("--strict"), [""; 0]);
    let implicit = Dir::agent("", "").with(&[("arcus.toml", "[rules]\nimplicit-tools = \"error\"")]);
    assert_eq!(implicit.errors(""), ["implicit-tools agents/a.md:2:7"]);
}

#[test]
fn a_waiver_covers_its_files_and_hosts() {
    let waive = |rest: &str| plugin(&format!("[[waive]]\nrule = \"ignored-field\"\nreason = \"A hint.\"\n{rest}"));
    assert_eq!(waive("").findings(""), [""; 0]);
    assert_eq!(
        waive("files = [\"agents/*.md\"]\nhosts = [\"vscode\"]").findings(""),
        ["error ignored-field agents/a.md:5:1 copilot-cli,opencode"]
    );
    assert_eq!(
        waive("files = [\"agents/b.md\"]").findings(""),
        [format!("error {LIMITED}"), "warning unused-waiver arcus.toml:2:8".to_owned()]
    );
}

#[test]
fn a_waiver_is_unused_only_if_its_hosts_were_built() {
    let dir = plugin("[[waive]]\nrule = \"ignored-field\"\nreason = \"A hint.\"");
    assert_eq!(dir.findings("--host claude-code"), [""; 0]);
}

#[test]
fn a_waiver_in_the_block_covers_its_own_file() {
    let waived = "tools: Read\nmaxTurns: 3\narcus:\n  waive: {ignored-field: A hint.}";
    assert_eq!(plugin("").with(&[("agents/b.md", &definition("b", waived, ""))]).errors(""), [LIMITED]);
    assert_eq!(
        Dir::agent("tools: Read\narcus:\n  waive: {ignored-field: }", "").errors(""),
        ["invalid-value agents/a.md:6:11"]
    );
    assert_eq!(
        Dir::agent("tools: Read\narcus:\n  waive: {ignored-field: x}", "").findings(""),
        ["warning unused-waiver agents/a.md:6:11"]
    );
}

#[test]
fn only_chooses_hosts_without_editing_the_source() {
    let dir = plugin("out = \"built\"\nhosts = [\"claude-code\", \"vscode\"]\n[[only]]\nfiles = [\"agents/a.md\", \"skills/s/**\"]\nhosts = [\"claude-code\"]")
        .with(&[("agents/b.md", &definition("b", "tools: Read", "")), ("skills/s/SKILL.md", &definition("s", "", "")), ("skills/s/x.txt", "")])
        .build("");
    assert_eq!(dir.files("built/vscode"), [".claude-plugin/plugin.json", "INSTALL.arcus.md", "agents/b.md"]);
    assert!(dir.has("built/claude-code/agents/a.md") && !dir.has("built/opencode"));
}

#[test]
fn patterns_start_at_the_source_or_at_the_file() {
    for pattern in ["agents/a.md", "plugins/kit/agents/a.md"] {
        let config = format!(
            "source = \"./plugins/kit/\"\n[[waive]]\nrule = \"implicit-tools\"\nfiles = [\"{pattern}\"]\nreason = \"Meant.\""
        );
        let dir = Dir::empty()
            .with(&[("arcus.toml", &config), ("plugins/kit/agents/a.md", &definition("a", "", ""))])
            .build("--strict");
        assert_eq!(dir.json("dist/copilot-cli/plugin.json")["name"], "kit");
    }
}

#[test]
fn an_only_entry_that_matches_nothing_is_reported() {
    let dir = plugin("[[only]]\nfiles = [\"agnts/a.md\"]\nhosts = [\"claude-code\"]");
    assert_eq!(dir.findings_of("unused-waiver"), ["warning unused-waiver arcus.toml:2:9"]);
}
