//! The rules that read prose. Each has as many sentences that must stay quiet as sentences that must fire.

use crate::support::{Dir, definition};

/// Each sentence is the body of an agent of its own, beside the skill `notes` and the restricted agent `helper`.
#[track_caller]
fn judge<const N: usize>(rule: &str, fields: &str, firing: [&str; N], quiet: [&str; N]) {
    let dir = Dir::plugin(&[
        ("skills/notes/SKILL.md", &definition("notes", "", "")),
        ("skills/manual/SKILL.md", &definition("manual", "disable-model-invocation: true", "")),
        ("agents/helper.md", &definition("helper", "tools: Read", "")),
        ("agents/open.md", &definition("open", "tools: \"*\"", "")),
        ("agents/twin.md", &definition("twin", "tools: Read", "")),
        ("skills/twin/SKILL.md", &definition("twin", "", "")),
    ]);
    let sentences: Vec<_> = firing.iter().chain(&quiet).collect();
    for (index, sentence) in sentences.iter().enumerate() {
        dir.write(&format!("agents/case{index}.md"), definition(&format!("case{index}"), fields, sentence));
    }
    let findings = dir.findings_of(rule).join(" ");
    let fired = sentences.iter().enumerate().filter(|(index, _)| findings.contains(&format!("case{index}.md")));
    assert_eq!(fired.map(|(_, sentence)| **sentence).collect::<Vec<_>>(), firing);
}

#[test]
fn an_order_needs_the_tool_and_a_mention_does_not() {
    judge(
        "unreachable-reference",
        "tools: Read",
        [
            "Consult the kit:notes skill first.",
            "Before you start, load `kit:notes`.",
            "1. **Dispatch** the `kit:helper` agent.",
            "You must always use kit:notes for the format.",
            "Use the Task tool to launch kit:helper.",
            "Delegate the search to kit:helper.",
            "Resolve the tier via the\n`kit:notes` skill.",
            "If the diff is large, spawn kit:helper and wait.",
            "Call it with `subagent_type: \"helper\"`.",
            "<steps>\nLoad the kit:notes skill.\n</steps>",
            "If you have not done so, invoke kit:notes.",
            "You are required to load the kit:notes skill.",
            "ALWAYS begin by loading the kit:notes skill.",
            "Before reviewing load the kit:notes skill.",
            "If the file is not found consult the kit:notes skill.",
            "Do not guess, but load kit:notes.",
        ],
        [
            "Dispatched by kit:helper.",
            "kit:helper dispatches you with a diff.",
            "Do not load kit:notes.",
            "Never dispatch kit:helper yourself.",
            "Use the same format as kit:helper.",
            "Use ids that differ from `kit:helper`'s.",
            "Ask the user to run /kit:notes.",
            "The lead will dispatch kit:helper afterwards.",
            "```\nLoad kit:notes\n```",
            "Send your findings back to kit:helper.",
            "Tell the caller to dispatch kit:helper next.",
            "Do not edit files, run commands, or dispatch kit:helper.",
            "You cannot edit, run tests, or use the kit:notes skill.",
            "The lead will read your report, then dispatch kit:helper.",
            "Tell the user: run kit:notes when ready.",
            "End your report with \"Next, run kit:notes\".",
        ],
    );
}

#[test]
fn an_order_can_be_followed_with_the_tool_or_a_preload() {
    let findings = |fields: &str, body: &str| {
        let others =
            [("skills/notes/SKILL.md", definition("notes", "", "")), ("agents/b.md", definition("b", "tools: []", ""))];
        let dir = Dir::agent(fields, body);
        others.iter().for_each(|(path, text)| dir.write(path, text));
        dir.findings_of("unreachable-reference").len()
    };
    assert_eq!(findings("tools: Read, Skill", "Load kit:notes."), 0);
    assert_eq!(findings("tools: Read\nskills: notes", "Follow kit:notes."), 0);
    assert_eq!(findings("tools: Agent(b)", "Dispatch kit:b."), 0);
    assert_eq!(findings("tools: Agent(a)", "Dispatch kit:b."), 1);
    assert_eq!(findings("disallowedTools: Skill", "Load kit:notes."), 1);
    assert_eq!(findings("tools: Read, Skill", "Dispatch kit:b."), 1);
}

#[test]
fn the_model_cannot_load_what_only_a_person_starts() {
    judge(
        "undispatchable",
        "tools: Read, Skill",
        ["Load the kit:manual skill.", "When done, invoke `kit:manual`.", "Follow the steps in kit:manual."],
        ["Ask the user to type /kit:manual.", "People start kit:manual by hand.", "Load the kit:notes skill."],
    );
    let dir = Dir::agent("tools: Read\nskills: [manual]", "")
        .with(&[("skills/manual/SKILL.md", &definition("manual", "disable-model-invocation: true", ""))]);
    assert_eq!(dir.errors("--host claude-code"), ["undispatchable agents/a.md:5:10 claude-code"]);
}

#[test]
fn a_tool_of_one_host_is_refused_only_in_an_order() {
    judge(
        "host-only-tool",
        "tools: Read",
        [
            "Call get_errors to verify.",
            "After each edit, run `get_errors`.",
            "Verify the result with the `get_errors` tool.",
            "- Use CronCreate for the nightly run.",
            "You must call `get_errors` before you answer.",
            "Publish it with the Artifact tool.",
            "<!-- only: opencode -->\nCall get_errors.\n<!-- /only -->",
            "Edit the file, then call `get_errors`.",
            "Start with `EnterWorktree`.",
            "Check the files first (list_dir, get_errors).",
            "Look for problems (`get_errors`) before you answer.",
            "Use read_file, get_errors and the like.",
            "Find the problems with `get_errors`.",
            "Gather what you need: read_file, get_errors.",
        ],
        [
            "Never call get_errors.",
            "In VS Code, call `get_errors`.",
            "Call `get_errors` if it is available.",
            "`get_errors` lists the problems.",
            "```js\n// call get_errors\n```",
            "Use the Read tool, then call `read_file` again.",
            "<!-- only: vscode -->\nCall get_errors.\n<!-- /only -->",
            "Run `scripts/get_errors.py`.",
            "Use the tests instead of `get_errors`.",
            "Do not check the files (get_errors).",
            "Check the files first (list_dir, read_file).",
            "Read the module (it defines `get_errors`).",
            "The editor lists them (get_errors).",
            "Check the files (get_errors, where available).",
        ],
    );
    let dir = Dir::agent("tools: Read", "Call get_errors.");
    assert_eq!(dir.errors(""), ["host-only-tool agents/a.md:6:6 claude-code,copilot-cli,opencode"]);
    assert_eq!(dir.errors("--host vscode"), [""; 0]);
    let dir = Dir::agent("tools: Read, Glob", "Check the files first (list_dir, read_file).").build("");
    assert!(dir.body("dist/claude-code/agents/a.md").contains("`list_dir` is `Glob`; `read_file` is `Read`"));
}

#[test]
fn prose_that_says_read_only_needs_tools_to_match() {
    judge(
        "implied-restriction",
        "tools: Read, Bash",
        [
            "You are a read-only reviewer.",
            "You are strictly **read-only**.",
            "This agent is read-only.",
            "Never modify files.",
            "IMPORTANT: do not edit or create any files.",
            "You must not change anything.",
        ],
        [
            "Check that the bucket is read-only.",
            "Treat `vendor/` as read-only.",
            "You are read-only except for the report.",
            "Never modify files outside `docs/`.",
            "Do not create files.",
            "```\nYou are read-only.\n```",
        ],
    );
    assert_eq!(Dir::agent("tools: Read", "You are read-only.").findings(""), [""; 0]);
}

#[test]
fn handing_over_a_restricted_agents_file_enforces_nothing() {
    judge(
        "advisory-dispatch",
        "tools: Read, Agent",
        [
            "Start a general-purpose subagent and have it read and follow agents/helper.md.",
            "Spawn a subagent with `agents/helper.md` as its prompt.",
            "Otherwise use a generic subagent: \"Read and follow the spec at $HOME/agents/<name>.md.\"",
            "Pass the text of `agents/helper.md` to the Task tool.",
        ],
        [
            "Have a generic subagent read and follow agents/open.md.",
            "The helper is defined in agents/helper.md.",
            "Never have a subagent read and follow agents/helper.md.",
            "Read agents/helper.md for the report's format.",
        ],
    );
}

#[test]
fn a_shared_name_needs_a_word_for_its_kind() {
    judge(
        "ambiguous-reference",
        "tools: \"*\"",
        ["Next comes kit:twin.", "| 3 | `kit:twin` |", "See **kit:twin** for more."],
        ["Next comes the kit:twin agent.", "It is in the skill `kit:twin`.", "Type /kit:twin."],
    );
}

#[test]
fn a_reference_has_to_lead_somewhere() {
    judge(
        "dangling-reference",
        "tools: \"*\"",
        [
            "See kit:missing.",
            "Type `/kit:missing`.",
            "Use `subagent_type: \"missing\"`.",
            "Use subagent_type: notes",
            "```\nTask(subagent_type=\"kit:missing\")\n```",
            "See _kit:helpr_.",
            "Use subagent_type='Plan'.",
        ],
        [
            "See other:missing, and toolkit:missing.",
            "Write `kit:<name>` or `kit:review-*`.",
            "Use `subagent_type: \"general-purpose\"`.",
            "subagent_type: the name of an agent",
            "```sh\nnpm run kit:build\n```",
            "Clone git@kit:team/repo, or open http://kit:8080/x.",
            "See kit:helper, and run `npm run kit:build`.",
        ],
    );
}

#[test]
fn a_prefix_that_recurs_with_real_names_has_to_be_declared() {
    let count = |body: &str, config: &str| {
        let dir = Dir::agent("tools: Read", body)
            .with(&[("agents/b.md", &definition("b", "tools: Read", "")), ("arcus.toml", config)]);
        dir.findings_of("undeclared-prefix").len()
    };
    assert_eq!(count("After k:a comes k:b.", ""), 1);
    assert_eq!(count("`k:b` first, `k:b` last.", ""), 1);
    assert_eq!(count("After k:a comes k:b.", "reference-prefix = \"other\""), 1);
    assert_eq!(count("After k:a comes k:b.", "reference-prefix = \"k\""), 0);
    assert_eq!(count("Only k:b.", ""), 0);
    assert_eq!(count("Tags: v:a v:b v:c v:d v:e.", ""), 0);
}
