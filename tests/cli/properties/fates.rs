//! On each host every authored field has exactly one fate, and only what describes is dropped.

use itertools::Itertools;
use proptest::prelude::*;

use super::{HOST_COUNT, explain, for_all, place, plugin};

const DESCRIBING: [&str; 7] = [
    "color: blue",
    "argument-hint: file",
    "metadata: {a: b}",
    "version: 1.0.0",
    "license: MIT",
    "compatibility: any",
    "user-invocable: false",
];
const CONSUMED: [&str; 2] = ["layer: 3", "arcus: {waive: {needs-setting: Known.}}"];
/// Some are for one kind of item only, and some for none.
const BEHAVING: [&str; 26] = [
    "when_to_use: Always.",
    "tools: Read, Bash",
    "disallowedTools: WebFetch",
    "allowed-tools: Read",
    "model: sonnet",
    "effort: high",
    "maxTurns: 3",
    "memory: user",
    "isolation: worktree",
    "skills: [i1]",
    "background: true",
    "omitClaudeMd: true",
    "autoCompactWindow: 100000",
    "permissionMode: plan",
    "hooks: {Stop: [{hooks: [{type: command, command: 'true'}]}]}",
    "mcpServers: [db]",
    "initialPrompt: Go.",
    "observer: i0",
    "disable-model-invocation: true",
    "arguments: [file]",
    "context: fork",
    "agent: i0",
    "paths: ['*.rs']",
    "shell: bash",
    "temperature: 0.1",
    "Model: opus",
];

fn key(line: &str) -> &str {
    line.split(':').next().unwrap()
}

#[test]
fn every_field_has_one_fate() {
    let lines = prop::sample::subsequence([&DESCRIBING[..], &CONSUMED, &BEHAVING].concat(), 0..7).prop_shuffle();
    for_all(lines, 90, |items| {
        let text = |lines: &[&str]| format!("---\ndescription: d\n{}\n---\nWork.\n", lines.join("\n"));
        let dir = plugin(items.iter().enumerate().map(|(at, lines)| (place(at), text(lines))));
        let mut faults = Vec::new();
        for scope in ["plugin", "project", "user"] {
            let cells = explain(&dir, scope).0;
            assert_eq!(cells.len(), items.len() * HOST_COUNT);
            for cell in cells {
                let lines = &items[cell.index];
                let mut fault =
                    |what| faults.push(format!("{what} on {} {scope}: {} {lines:?}", cell.host, place(cell.index)));
                let is_refused = cell.errors().next().is_some();
                let Some(fields) = cell.report["fields"].as_array() else {
                    (!is_refused).then(|| fault("nothing is built or refused".to_owned()));
                    continue;
                };
                let fates = fields.iter().map(|it| (it["key"].as_str().unwrap(), it["fate"].as_str().unwrap()));
                let authored = lines.iter().map(|line| key(line)).chain(["description"]);
                if !fates.clone().map(|(key, _)| key).sorted().eq(authored.sorted()) {
                    fault(format!("the fates are {:?}", fates.clone().collect_vec()));
                }
                for (name, fate) in fates {
                    let is_among = |lines: &[&str]| lines.iter().any(|line| key(line) == name);
                    let is_possible = match fate {
                        // A pre-approval goes with a warning.
                        "dropped" => {
                            is_among(&DESCRIBING)
                                || cell.report["findings"].to_string().contains("narrowed-tools")
                                    && name == "allowed-tools"
                        }
                        "consumed" => is_among(&CONSUMED),
                        "refused" => is_refused,
                        "kept" | "translated" => !is_among(&CONSUMED),
                        "enforced" => name == "hooks",
                        _ => false,
                    };
                    (!is_possible).then(|| fault(format!("`{name}` is {fate}")));
                }
            }
        }
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    });
}
