//! `arcus audit`: hand-written files, as each host that reads them takes them.

use serde_json::{Value, json};

use crate::support::{Dir, definition, one_line};

const BODY: &str = "Review the change.\n";
const CLAUDE: &str = ".claude/agents/a.md";
const GITHUB: &str = ".github/agents/a.agent.md";
const OPENCODE: &str = ".opencode/agents/a.md";

/// A project with the agent `a` in each of these files, with these fields.
pub fn project(files: &[(&str, &str)]) -> Dir {
    let dir = Dir::empty();
    files.iter().for_each(|(path, fields)| dir.write(path, definition("a", fields, BODY)));
    dir
}

#[track_caller]
pub fn report(dir: &Dir, arguments: &str) -> Value {
    let run = dir.run(&format!("audit --format json {arguments}"));
    let report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.stderr));
    run.exits((report["passed"] == false).into());
    report
}

#[track_caller]
fn findings(dir: &Dir, arguments: &str) -> Vec<String> {
    report(dir, arguments)["diagnostics"].as_array().unwrap().iter().map(one_line).collect()
}

#[track_caller]
fn errors(dir: &Dir, arguments: &str) -> Vec<String> {
    findings(dir, arguments).iter().filter_map(|line| Some(line.strip_prefix("error ")?.to_owned())).collect()
}

/// The powers that a host gives a file, or else what becomes of the file.
#[track_caller]
fn gets(dir: &Dir, file: &str, host: &str) -> String {
    let report = report(dir, "");
    let item = report["items"].as_array().unwrap().iter().find(|item| item["file"] == file).unwrap();
    let Some(seen) = item["hosts"].as_array().unwrap().iter().find(|it| it["host"] == host) else {
        return "not read".to_owned();
    };
    match seen["powers"].as_array() {
        Some(powers) => powers.iter().map(|it| it.as_str().unwrap()).collect::<Vec<_>>().join(" "),
        None => seen["status"].as_str().unwrap().to_owned(),
    }
}

#[test]
fn hosts_that_read_anothers_folder_only_warn_until_they_are_named() {
    let dir = project(&[(CLAUDE, "disallowedTools: Edit, Write, NotebookEdit, Bash, PowerShell, Agent")]);
    let before = dir.files("");
    assert_eq!(
        findings(&dir, ""),
        ["warning unenforced-restriction .claude/agents/a.md:4:1 copilot-cli,vscode,goose,cursor"]
    );
    assert_eq!(gets(&dir, CLAUDE, "claude-code"), "read network skill");
    assert_eq!(gets(&dir, CLAUDE, "copilot-cli"), "read write shell network dispatch skill");
    assert_eq!(gets(&dir, CLAUDE, "opencode"), "not read");
    assert_eq!(errors(&dir, "--host vscode"), ["unenforced-restriction .claude/agents/a.md:4:1 vscode"]);
    assert_eq!(findings(&dir, "--host claude-code"), [""; 0]);
    assert_eq!(errors(&dir, "--strict").len(), 1);
    assert_eq!(dir.files(""), before);

    dir.write(".github/agents/b.agent.md", definition("b", "tools: [read]", BODY));
    assert_eq!(errors(&dir, ""), ["unenforced-restriction .claude/agents/a.md:4:1 copilot-cli,vscode,goose,cursor"]);
}

#[test]
fn vs_code_translates_claudes_names_in_claudes_folder_alone() {
    let dir = project(&[(CLAUDE, "tools: Read, Bash, Agent\nmodel: sonnet")]);
    assert_eq!(gets(&dir, CLAUDE, "vscode"), "read shell skill");
    assert_eq!(report(&dir, "--host vscode")["items"][0]["hosts"][0]["model"], "Claude Sonnet 4.5 (copilot)");
    assert_eq!(errors(&dir, "--host vscode"), ["unavailable-tool .claude/agents/a.md:4:1 vscode"]);

    let plugin = Dir::agent("tools: Read, Bash", BODY);
    assert_eq!(gets(&plugin, "agents/a.md", "vscode"), "");
    assert_eq!(gets(&plugin, "agents/a.md", "copilot-cli"), "read shell");
}

#[test]
fn a_pair_that_agrees_passes_and_each_drift_is_told() {
    let (claude, github) = ("tools: Read Grep Glob\nmodel: sonnet", "tools: [read, search]\nmodel: Claude Sonnet 4.6");
    let of_drift =
        |dir: &Dir| findings(dir, "").into_iter().filter(|it| it.contains("drifted-copy")).collect::<Vec<_>>();
    let dir = project(&[(CLAUDE, claude), (GITHUB, github)]);
    assert_eq!(of_drift(&dir), [""; 0]);
    assert_eq!(gets(&dir, CLAUDE, "copilot-cli"), "not read");

    dir.write(
        GITHUB,
        definition("a", "tools: [read, search, execute]\nmodel: Claude Opus 4.6", "\nReview the change.\nFix it.\n"),
    );
    assert_eq!(
        of_drift(&dir),
        [
            "error drifted-copy .claude/agents/a.md:4:1 .github/agents/a.agent.md:4:1 claude-code,vscode",
            "warning drifted-copy .claude/agents/a.md:5:1 .github/agents/a.agent.md:5:1 claude-code,vscode",
            "warning drifted-copy .claude/agents/a.md:7:1 .github/agents/a.agent.md:9:1 claude-code,vscode",
        ]
    );
    assert!(dir.run("audit").stderr.contains("`.github/agents` has shell"));
    assert_eq!(findings(&dir, "--host claude-code"), [""; 0]);
}

#[test]
fn a_converter_that_leaves_out_the_tools_is_caught() {
    let dir = project(&[(CLAUDE, "tools: Read, Grep, Glob"), (GITHUB, ""), (OPENCODE, "mode: subagent")]);
    assert_eq!(
        errors(&dir, ""),
        [
            "drifted-copy .claude/agents/a.md:4:1 .github/agents/a.agent.md:2:1 claude-code,vscode",
            "drifted-copy .claude/agents/a.md:4:1 .opencode/agents/a.md:2:1 claude-code,opencode",
        ]
    );
}

#[test]
fn a_converter_that_copies_the_file_is_caught() {
    let fields = "tools: Read, Grep\ndisallowedTools: Bash\nmodel: sonnet\ncolor: red";
    let dir = project(&[(CLAUDE, fields), (GITHUB, fields), (OPENCODE, fields)]);
    assert_eq!(gets(&dir, OPENCODE, "opencode"), "stops-host");
    assert_eq!(gets(&dir, GITHUB, "vscode"), "");
    assert_eq!(
        errors(&dir, "--host copilot-cli,vscode,opencode"),
        [
            "unavailable-tool .github/agents/a.agent.md:4:1 vscode",
            "ignored-field .github/agents/a.agent.md:5:1 copilot-cli,vscode",
            "unknown-model .github/agents/a.agent.md:6:8 copilot-cli,vscode",
            "invalid-value .opencode/agents/a.md:4:1 opencode",
            "invalid-value .opencode/agents/a.md:7:1 opencode",
        ]
    );
    assert!(dir.run("audit").stdout.contains("opencode does not start with these files"));
}

#[test]
fn an_apm_package_is_read_by_the_targets_that_it_names() {
    let file = ".apm/agents/a.agent.md";
    let dir = project(&[(file, "disallowedTools: Edit, Write, NotebookEdit")]);
    assert_eq!(
        errors(&dir, ""),
        [
            "bypassed-restriction .apm/agents/a.agent.md:4:1 claude-code",
            "unenforced-restriction .apm/agents/a.agent.md:4:1 copilot-cli,vscode"
        ]
    );
    dir.write("apm.yml", "name: kit\ntargets: [claude]\n");
    assert_eq!(gets(&dir, file, "copilot-cli"), "not read");
}

#[test]
fn a_native_key_is_judged_by_what_its_host_does_and_not_by_what_a_build_would() {
    let dir = project(&[(".claude/commands/a.md", "allowed-tools: Bash(git:*)")]);
    let said = dir.run("audit --host copilot-cli --format github").exits(0).stdout;
    assert!(said.contains("unenforced-restriction") && said.contains("for the rest of the session"), "{said}");
    assert!(!said.contains("left out") && !said.contains("nothing is unsafe"), "{said}");

    let agent = definition("query", "tools: [read_file]\nmcpServers: {db: {command: db}}", BODY);
    let dir = Dir::empty().with(&[(".qwen/agents/query.md", &agent)]);
    assert_eq!(findings(&dir, ""), [""; 0]);

    let dir = project(&[(GITHUB, "tools: [read, agent]\nagents: [b]")]);
    let said = dir.run("audit --host vscode --format github").exits(0).stdout;
    assert!(said.contains("is not enforced") && !said.contains("remove the key"), "{said}");
}

#[test]
fn an_agent_that_is_turned_off_is_not_loaded() {
    let dir = project(&[(OPENCODE, "disable: true")]);
    assert_eq!(gets(&dir, OPENCODE, "opencode"), "dropped");
    assert_eq!(findings(&dir, ""), [format!("warning undispatchable {OPENCODE}:4:1 opencode")]);
    assert!(gets(&project(&[(OPENCODE, "disable: false")]), OPENCODE, "opencode").contains("shell"));
}

#[test]
fn each_fault_of_a_tool_list_or_a_key_has_its_rule() {
    let cases = [
        (CLAUDE, "tools: Read, Grpe", "error unknown-tool", "4:14"),
        (CLAUDE, "tools: Read, MultiEdit", "warning unknown-tool", "4:14"),
        (CLAUDE, "tools: Read, Bash(git add:*)", "error unenforced-restriction", "4:14"),
        (CLAUDE, "allowed-tools: Read", "error unknown-field", "4:1"),
        (CLAUDE, "tools: Read\nlayer: x", "warning unknown-field", "5:1"),
        (CLAUDE, "tools: Read\nmodel: gpt-5", "error unknown-model", "5:8"),
        (CLAUDE, "", "warning implicit-tools", "2:1"),
        (GITHUB, "tools: [read, runCommands]", "warning legacy-tool", "4:15"),
        (GITHUB, "tools: [read, read_file]", "error unknown-tool", "4:15"),
        (GITHUB, "tools: [read, search/gone]", "warning unknown-tool", "4:15"),
        (GITHUB, "tools: [read]\nmaxTurns: 3", "error ignored-field", "5:1"),
        (GITHUB, "tools: [read]\ndisable-model-invocation: true", "warning undispatchable", "5:1"),
        (OPENCODE, "permission: {write: deny}", "error unknown-tool", "4:14"),
        (OPENCODE, "permission: {edit: deny}", "error bypassed-restriction", "4:1"),
        (OPENCODE, "permission: {bash: deny}\nmodel: inherit", "error unknown-model", "5:8"),
        (OPENCODE, "tools: {write: false, bash: false}", "warning legacy-tool", "4:1"),
    ];
    for (file, fields, finding, place) in cases {
        let host = [(CLAUDE, "claude-code"), (GITHUB, "vscode"), (OPENCODE, "opencode")]
            .iter()
            .find(|it| it.0 == file)
            .unwrap()
            .1;
        let found = findings(&project(&[(file, fields)]), &format!("--host {host}"));
        assert_eq!(found, [format!("{finding} {file}:{place} {host}")], "{fields}");
    }
    assert_eq!(
        gets(&project(&[(OPENCODE, "tools: {write: false, bash: false}")]), OPENCODE, "opencode"),
        "read network skill"
    );
}

#[test]
fn each_host_parses_a_file_in_its_own_way() {
    let all = "read write shell network dispatch skill";
    let with = |text: &str| Dir::empty().with(&[(CLAUDE, text)]);
    let on_each = |dir: &Dir| ["claude-code", "copilot-cli", "vscode"].map(|host| gets(dir, CLAUDE, host));
    let plain = definition("a", "tools: Grep", BODY);
    assert_eq!(on_each(&with(&plain.replace('\n', "\r\n"))), ["read", "read", "read"]);
    assert_eq!(on_each(&with(&plain.replace("Does a.", "Use when: x"))), ["read", "dropped", "read"]);
    assert_eq!(on_each(&with(&format!("\u{feff}{plain}"))), ["read", "read", all]);
    assert_eq!(on_each(&with(&plain.replace("Does a.", "\"Does\" a"))), ["dropped", "dropped", all]);
    assert_eq!(on_each(&with(&format!("\n{plain}"))), ["dropped", "dropped", all]);
    assert_eq!(on_each(&with(&plain.replace("Does a.", "a --- b"))), [all, "read", "read"]);
    assert_eq!(on_each(&with(&plain.replace(BODY, ""))), ["read", all, "read"]);
    assert_eq!(
        errors(&with(&plain.replace("Does a.", "a --- b")), ""),
        ["invalid-yaml .claude/agents/a.md:1:1 claude-code"]
    );
}

#[test]
fn the_other_hosts_files_are_read_from_their_tables() {
    let codex = "name = \"a\"\ndescription = \"A.\"\ndeveloper_instructions = \"Review.\"\n";
    let dir = project(&[(".gemini/agents/a.md", "tools: [Read]")]).with(&[
        (".codex/agents/b.toml", &format!("{}sandbox_mode = \"read-only\"\n", codex.replace("\"a\"", "\"b\""))),
        (".codex/agents/c.toml", "name = "),
    ]);
    assert_eq!(gets(&dir, ".gemini/agents/a.md", "gemini-cli"), "dropped");
    assert_eq!(
        errors(&dir, ""),
        [
            "ignored-field .codex/agents/b.toml:4:1 codex",
            "invalid-syntax .codex/agents/c.toml:1:8 codex",
            "unknown-tool .gemini/agents/a.md:4:9 gemini-cli"
        ]
    );
}

#[test]
fn text_from_a_plugin_leads_nowhere_in_a_project() {
    let body = "Dispatch kit:a, then kit:b. Run ${CLAUDE_PLUGIN_ROOT}/run.sh.\n";
    let dir =
        project(&[(CLAUDE, "tools: Read")]).with(&[(".claude/agents/b.md", &definition("b", "tools: Read", body))]);
    assert_eq!(
        errors(&dir, "--host claude-code"),
        [
            "dangling-reference .claude/agents/b.md:6:10 claude-code",
            "unsupported-text .claude/agents/b.md:6:33 claude-code"
        ]
    );
}

#[test]
fn what_arcus_builds_passes() {
    let dir = Dir::fixture("review-kit").build("--scope project --out project");
    assert_eq!(errors(&dir, "project"), [""; 0]);
    let report = report(&dir, "project --host vscode");
    let agents = report["items"].as_array().unwrap().iter().filter(|item| item["kind"] == "agent");
    assert_eq!(
        agents.map(|item| &item["file"]).collect::<Vec<_>>(),
        [&json!("project/.github/agents/fixer.agent.md"), &json!("project/.github/agents/security-reviewer.agent.md")]
    );
}

#[test]
fn it_has_the_formats_waivers_and_statuses_of_check() {
    let dir = project(&[(CLAUDE, "tools: Read, Grpe")]);
    assert!(dir.run("audit --format github").exits(1).stdout.starts_with("::error "));
    let sarif: Value = serde_json::from_str(&dir.run("audit --format sarif").exits(1).stdout).unwrap();
    assert_eq!(sarif["runs"][0]["results"][0]["ruleId"], "unknown-tool");
    insta::assert_snapshot!(dir.run("audit --allow unknown-tool").exits(0).stdout);
    dir.write(
        "arcus.toml",
        "[[waive]]\nrule = \"unknown-tool\"\nfiles = [\".claude/**\"]\nreason = \"It is coming.\"\n",
    );
    dir.run("audit").exits(0);

    assert!(Dir::empty().run("audit").exits(2).stderr.contains("there is no agent"));
    assert!(dir.run("audit --host opencode").exits(2).stderr.contains("is read by opencode"));
    assert!(dir.run("audit --host vscod").exits(2).stderr.contains("did you mean `vscode`?"));
    dir.run("audit missing").exits(2);
}

#[cfg(unix)]
#[test]
fn a_link_out_of_the_repository_is_not_read() {
    let (dir, outside) = (project(&[(CLAUDE, "tools: Read")]), Dir::empty().with(&[("b.md", "private")]));
    assert!(dir.git("init"));
    std::os::unix::fs::symlink(outside.path("b.md"), dir.path(".claude/agents/b.md")).unwrap();
    assert_eq!(errors(&dir, "--host claude-code"), ["unsafe-path .claude/agents/b.md:1:1 claude-code"]);
}
