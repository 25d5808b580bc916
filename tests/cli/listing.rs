//! A host's list of skills and tools has to be the author's.

use crate::support::{Dir, definition};

fn with_descriptions(count: usize, fields: &str) -> Dir {
    let dir = Dir::plugin(&[]);
    for number in 10..10 + count {
        let description = "word ".repeat(160 + number % 20);
        dir.write(
            &format!("skills/s{number}/SKILL.md"),
            format!("---\ndescription: {description}\n{fields}---\nHi.\n"),
        );
    }
    dir
}

#[test]
fn descriptions_past_a_hosts_budget_are_reported_with_the_longest() {
    assert_eq!(with_descriptions(15, "").findings(""), [""; 0]);
    assert_eq!(
        with_descriptions(20, "").findings(""),
        ["warning over-limit .claude-plugin/plugin.json:1:1 copilot-cli"]
    );
    let found = with_descriptions(40, "").diagnostics("");
    assert_eq!(found[0]["hosts"], serde_json::json!(["claude-code", "copilot-cli"]));
    assert!(found[0]["message"].as_str().unwrap().contains("33980 characters"), "{}", found[0]);
    assert!(found[0]["help"].as_str().unwrap().contains("`s19` (894), `s39` (894) and `s18` (889)"), "{}", found[0]);
    assert_eq!(with_descriptions(40, "disable-model-invocation: true\n").findings_of("over-limit"), [""; 0]);
}

#[test]
fn a_sample_lies_where_no_host_takes_it_for_a_skill() {
    for host in ["codex", "goose", "opencode", "agent-plugins"] {
        for scope in if host == "agent-plugins" { &["plugin"][..] } else { &["plugin", "project", "user"] } {
            let dir = Dir::skill("", "See [the sample](examples/demo/SKILL.md).\n")
                .with(&[("skills/s/examples/demo/SKILL.md", &definition("demo", "", ""))])
                .build(&format!("--host {host} --scope {scope} --out out"));
            let samples: Vec<_> = dir.files("out").into_iter().filter(|path| path.contains("/demo/")).collect();
            let root = if *scope == "plugin" { format!("{host}/resources") } else { ".arcus".to_owned() };
            assert_eq!(samples, [format!("{root}/kit/skills/s/examples/demo/SKILL.md")]);
        }
    }
}

#[test]
fn a_skill_that_nobody_can_start_is_refused() {
    let dir = Dir::skill("disable-model-invocation: true\nuser-invocable: false", "Hi.\n");
    assert_eq!(dir.findings(""), ["error undispatchable skills/s/SKILL.md:5:1"]);
    let undescribed = Dir::plugin(&[("commands/c.md", "---\nuser-invocable: false\n---\nHi.\n")]);
    assert_eq!(undescribed.findings_of("undispatchable"), ["error undispatchable commands/c.md:2:1"]);
    assert_eq!(Dir::skill("user-invocable: false", "Hi.\n").findings(""), [""; 0]);
}

#[test]
fn a_name_that_some_providers_reject_is_reported() {
    let with =
        |tool: &str| Dir::agent(&format!("tools: mcp__warehouse-reporting-server__{tool}"), "Hi.\n").findings("");
    assert_eq!(with(&"t".repeat(37)), [""; 0]);
    assert_eq!(with(&"t".repeat(38)), ["warning over-limit agents/a.md:4:8 opencode"]);
}
