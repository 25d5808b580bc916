//! Commands, and the placeholders in a body.

use crate::support::{Dir, definition};

const COMMAND: [&str; 4] = [
    "claude-code/commands/c.md",
    "copilot-cli/skills/c/SKILL.md",
    "vscode/skills/c/SKILL.md",
    "opencode/commands/c.md",
];

fn command(fields: &str, body: &str) -> Dir {
    Dir::plugin(&[
        ("commands/c.md", &format!("---\ndescription: Does c.\n{fields}\n---\n{body}\n")),
        ("scripts/run.sh", ""),
    ])
}

/// Each host's body, up to the generated line.
fn texts(fields: &str, body: &str) -> [String; 4] {
    let dir = command(fields, body).build("");
    COMMAND.map(|path| dir.body(&format!("dist/{path}")).split("\n\n").next().unwrap().trim_end().to_owned())
}

#[test]
fn a_command_with_no_frontmatter_is_user_only_everywhere() {
    let dir = Dir::plugin(&[("commands/git/sync.md", "Sync the branch.\n")]).build("--strict");
    assert_eq!(dir.header("dist/claude-code/commands/git/sync.md")["disable-model-invocation"], true);
    assert_eq!(dir.header("dist/copilot-cli/skills/git-sync/SKILL.md")["disable-model-invocation"], true);
    assert_eq!(dir.header("dist/vscode/skills/git-sync/SKILL.md")["name"], "git-sync");
    assert!(dir.read("dist/opencode/commands/git/sync.md").ends_with("Sync the branch.\n"));
}

#[test]
fn who_may_start_an_item_decides_what_it_is_on_opencode() {
    let dir =
        Dir::skill("disable-model-invocation: true", "See notes.md.\n").with(&[("skills/s/notes.md", "")]).build("");
    assert_eq!(dir.files("dist/opencode/skills"), ["s/notes.md"]);
    assert_eq!(
        dir.body("dist/opencode/commands/s.md"),
        "See notes.md.\n\nBase directory for this skill: ${ARCUS_PLUGIN_ROOT}/skills/s\n"
    );
    let dir = command("", "").with(&[("agents/a.md", &definition("a", "tools: Read, Skill", "Load kit:c."))]).build("");
    assert!(dir.has("dist/opencode/skills/c/SKILL.md") && !dir.has("dist/opencode/commands"));
}

#[test]
fn arguments_get_each_hosts_form() {
    assert_eq!(
        texts("arguments: [first, second]", "$ARGUMENTS: $0 $ARGUMENTS[1] $second $third"),
        [
            "$ARGUMENTS: $0 $ARGUMENTS[1] $second $third",
            "$ARGUMENTS: $0 $ARGUMENTS[1] $1 $third",
            "<arguments>: <argument 1> <argument 2> <argument 2> $third",
            "$ARGUMENTS: $1 $2 $2 $third",
        ]
    );
    assert!(
        command("", "Open $0.")
            .build("")
            .body("dist/opencode/commands/c.md")
            .ends_with("(Further arguments, if any: $2)\n")
    );
}

#[test]
fn prices_sql_and_shell_samples_are_no_arguments() {
    let body = "It costs $5, or $1.50; `awk '{print $1}'`, `SELECT a WHERE b = $1`, \\$0.";
    assert_eq!(
        texts("argument-hint: <a> <b>", body).map(|text| text.replace('\u{2060}', "·")),
        [
            "It costs \\$5, or $1.50; `awk '{print $1}'`, `SELECT a WHERE b = \\$1`, \\$0.",
            "It costs \\$5, or \\$1.50; `awk '{print \\$1}'`, `SELECT a WHERE b = \\$1`, \\$0.",
            "It costs $5, or $1.50; `awk '{print $1}'`, `SELECT a WHERE b = $1`, $0.",
            "It costs $·5, or $·1.50; `awk '{print $·1}'`, `SELECT a WHERE b = $·1`, $·0.",
        ]
    );
}

#[test]
fn a_number_in_a_code_block_is_an_argument_only_with_a_sign_of_that() {
    let block = "```sh\ngh issue view $0\n```";
    assert_eq!(texts("argument-hint: <issue>", block)[3], "```sh\ngh issue view $1\n```");
    assert_eq!(texts("", &format!("Issue $0:\n{block}"))[3], "Issue $1:\n```sh\ngh issue view $1\n```");
    assert_eq!(command("", block).findings(""), ["warning ambiguous-placeholder commands/c.md:6:15"]);
    assert_eq!(Dir::skill("", block).findings(""), [""; 0]);
}

#[test]
fn a_skill_keeps_its_bytes_on_opencode_and_a_command_serves_who_types_it() {
    let dir = Dir::skill("", "It costs $1.50.\n").build("");
    assert_eq!(dir.body("dist/opencode/skills/s/SKILL.md"), "It costs $1.50.\n");
    assert!(dir.body("dist/opencode/commands/s.md").starts_with("It costs $\u{2060}1.50.\n"));
    assert!(!Dir::skill("", "Use $ARGUMENTS.").build("").has("dist/opencode/commands"));
}

#[test]
fn inline_shell_runs_only_where_it_is_checked() {
    let told = "Status: (run this command and use its output) `git status`";
    assert_eq!(texts("", "Status: !`git status`"), ["Status: !`git status`", told, told, told]);
    assert_eq!(texts("", "```!\ndate\n```")[3], "Run this and use its output:\n```sh\ndate\n```");
    let sample = texts("", "Use `!` and x!`date`.");
    assert_eq!(sample[0], "Use `!` and x!`date`.");
    assert_eq!(sample[3], "Use `!\u{2060}` and x!\u{2060}`date`.");
}

#[test]
fn an_attached_file_is_read_where_the_host_does_not_attach_it() {
    let dir = command("", "Review @src/main.rs for @octocat.").build("");
    let told = COMMAND.map(|path| dir.body(&format!("dist/{path}")).contains("read it before you start"));
    assert_eq!(told, [false, true, true, false]);
    assert!(
        !command("", "Install @scope/package.").build("").body("dist/vscode/skills/c/SKILL.md").contains("read it")
    );
}

#[test]
fn a_root_variable_leads_to_the_shipped_file() {
    let relative = "Run \"..\"/../resources/kit/scripts/run.sh or ../../resources/kit/scripts/*.sh; ${CLAUDE_PLUGIN_ROOT}/example.sh is prose.";
    let body = "Run \"${CLAUDE_PLUGIN_ROOT}\"/scripts/run.sh or ${CLAUDE_PLUGIN_ROOT}/scripts/*.sh; ${CLAUDE_PLUGIN_ROOT}/example.sh is prose.";
    assert_eq!(texts("", body), [body, relative, relative, &body.replacen("CLAUDE", "ARCUS", 2)]);
    let dir = Dir::skill("", "${CLAUDE_SKILL_DIR}/a.txt in ${CLAUDE_PROJECT_DIR}\n")
        .with(&[("skills/s/a.txt", "")])
        .build("");
    assert_eq!(dir.body("dist/claude-code/skills/s/SKILL.md"), "${CLAUDE_SKILL_DIR}/a.txt in ${CLAUDE_PROJECT_DIR}\n");
    assert!(dir.body("dist/opencode/skills/s/SKILL.md").starts_with("./a.txt in <project root>\n"));
}

#[test]
fn a_placeholder_with_no_translation_is_refused() {
    let agent = |body| Dir::agent("tools: Read", body).with(&[("docs/style.md", "")]).errors("");
    assert_eq!(
        agent("Read ${CLAUDE_PLUGIN_ROOT}/docs/style.md."),
        ["unsupported-text agents/a.md:6:6 copilot-cli,vscode"]
    );
    assert_eq!(agent("Review $ARGUMENTS."), ["unsupported-text agents/a.md:6:8"]);
    assert_eq!(
        command("", "Log to ${CLAUDE_PLUGIN_DATA}/log.").errors(""),
        ["unsupported-text commands/c.md:5:8 copilot-cli,vscode,opencode"]
    );
    assert_eq!(command("", "See ${CLAUDE_SKILL_DIR}/x.").errors(""), ["unsupported-text commands/c.md:5:5"]);
    let option = command("", "Use ${user_config.key}.");
    assert_eq!(option.findings_of("unsupported-text"), [""; 0]);
    option.write(".claude-plugin/plugin.json", r#"{"name": "kit", "userConfig": {"key": {}}}"#);
    assert_eq!(option.findings_of("unsupported-text").len(), 1);
    assert_eq!(agent("Check that hooks use ${CLAUDE_PLUGIN_ROOT}."), [""; 0]);
    assert_eq!(agent("Check that the command has `$ARGUMENTS`."), [""; 0]);
    assert_eq!(agent("It costs $1, and !`date` is text."), [""; 0]);
    assert_eq!(agent("<!-- only: claude-code -->\nRead ${CLAUDE_PLUGIN_ROOT}/docs/style.md.\n<!-- /only -->"), [""; 0]);
}

#[test]
fn a_declared_argument_is_not_taken_for_a_sample() {
    for body in ["Save $0 to disk.", "`brew update && brew install $0`", "`npm run based $0`", "Review $0 each time."] {
        assert!(texts("argument-hint: <file>", body)[3].contains("$1"), "{body}");
    }
    assert_eq!(command("argument-hint: <a> <b>", "It costs $1.").findings_of("ambiguous-placeholder").len(), 1);
}
