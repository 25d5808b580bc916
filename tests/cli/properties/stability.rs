//! Two builds give the same bytes, and `--fix` has nothing to do the second time.

use std::collections::BTreeMap;

use proptest::prelude::*;

use super::{for_all, place, plugin, powers};
use crate::support::Dir;

fn contents(dir: &Dir) -> BTreeMap<String, String> {
    dir.files("").into_iter().map(|path| (path.clone(), dir.read(&path))).collect()
}

#[track_caller]
fn assert_same(first: &BTreeMap<String, String>, second: &BTreeMap<String, String>) {
    first.keys().chain(second.keys()).for_each(|path| assert_eq!(first.get(path), second.get(path), "{path}"));
}

#[test]
fn neither_threads_nor_the_order_of_files_change_a_byte() {
    for_all((powers::agent(), "(kit:i[0-9] |Use `Read`\\. |\\$ARGUMENTS |\n){0,8}"), 24, |items| {
        let files = items.iter().enumerate().map(|(at, (agent, body))| {
            let header = if at % 3 == 0 { agent.text() } else { "---\ndescription: d\n---\n".to_owned() };
            (place(at), header + body)
        });
        let waivers = "unenforced-restriction,unavailable-tool,bypassed-restriction,unreachable-reference,\
                       unsupported-text,host-only-tool,leaked-item,ignored-field";
        for scope in ["plugin", "project"] {
            let build = |dir: Dir, threads| {
                let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_arcus"));
                command.current_dir(dir.path("")).env("RAYON_NUM_THREADS", threads);
                let run =
                    command.args(["build", "--out", "dist", "--scope", scope, "--allow", waivers]).assert().success();
                (contents(&dir), run.get_output().clone())
            };
            let (first, second) = (build(plugin(files.clone()), "1"), build(plugin(files.clone().rev()), "7"));
            assert_same(&first.0, &second.0);
            assert_eq!(first.1, second.1);
        }
    });
}

const LINES: [&str; 17] = [
    "description: Use when: x",
    "description: Fix #12",
    "description: \"Say \"hi\" first\"",
    "description: One\ntwo",
    "description:Terse",
    "<example>\nuser: \"go\"\n</example>",
    "tools: Read, Grpe, bash",
    "tools:Read",
    "tools: Read",
    "allowed-tools: Read",
    "disallowed-tools: Edit, Write",
    "Model: opus",
    "model: sonet",
    "color: #ff0000",
    "argument-hint: [a] [b]",
    "\t- Read",
    "",
];

#[test]
fn fixing_twice_is_fixing_once() {
    let header = prop::collection::vec(prop::sample::select(&LINES[..]), 1..4);
    let body = "(kit:i1 |kit:ii2 |Dispatch kit:i0\\. |\\$[0-3] |`\\$1` |costs |```\n|é|\n){0,8}";
    for_all((header, body, prop::sample::select(vec!["\n", "\r\n"])), 30, |items| {
        let files = items.iter().enumerate().map(|(at, (header, body, line_end))| {
            (place(at), format!("---\n{}\n---\n{body}", header.join("\n")).replace('\n', line_end))
        });
        for flags in ["--fix", "--fix --unsafe-fixes"] {
            let dir = plugin(files.clone());
            let [before, once, twice] = ["", flags, flags].map(|flags| {
                let run = dir.run(&format!("check {flags}"));
                assert!(run.status <= 1, "{}", run.stderr);
                contents(&dir)
            });
            assert_ne!(before, once);
            assert_same(&once, &twice);
        }
    });
}
