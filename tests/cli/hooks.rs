use serde_json::{Value, json};

use crate::support::Dir;

const GUARD: &str = r#"sh "${CLAUDE_PLUGIN_ROOT}/hooks/guard.sh""#;
const ADAPTED: &str = "copilot-cli,vscode,opencode";

fn plugin(hooks: &Value) -> Dir {
    Dir::plugin(&[("hooks/hooks.json", &format!("{hooks:#}")), ("hooks/guard.sh", "exit 0\n")])
}

/// One hook. Its event is on line 3, its matcher on line 5, and its `type`, `command` and other keys from line 8.
fn declared(event: &str, matcher: &str, keys: Value) -> Value {
    let mut hook = json!({"type": "command", "command": GUARD});
    hook.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    json!({"hooks": {event: [{"matcher": matcher, "hooks": [hook]}]}})
}

/// Each finding without its file and column.
#[track_caller]
fn findings(event: &str, matcher: &str, keys: Value) -> Vec<String> {
    let place = regex::Regex::new(r"hooks/hooks\.json:(\d+):\d+").unwrap();
    let findings = plugin(&declared(event, matcher, keys)).findings("");
    findings.iter().map(|line| place.replace_all(line, "$1").into_owned()).collect()
}

/// The data that a generated adapter runs on.
fn plan(dir: &Dir, path: &str) -> Value {
    let script = dir.read(path);
    let data = script.split_once("const plan = /** @type {any} */ (").unwrap().1;
    serde_json::Deserializer::from_str(data).into_iter().next().unwrap().unwrap()
}

#[test]
fn a_hook_is_kept_for_claude_code_and_adapted_elsewhere() {
    let source = declared("PreToolUse", "Write|Task", json!({"timeout": 5}));
    let dir = plugin(&source).build("");
    assert_eq!(dir.json("dist/claude-code/hooks/hooks.json"), source);
    for script in
        ["copilot-cli/hooks/arcus-adapter.cjs", "vscode/hooks/arcus-adapter.cjs", "opencode/plugins/arcus-kit-hooks.js"]
    {
        let hook = &plan(&dir, &format!("dist/{script}"))["hosts"][0]["events"]["PreToolUse"]["hooks"][0];
        assert_eq!(
            [&hook["command"], &hook["matcher"], &hook["seconds"]],
            [&json!(GUARD), &json!("^(?:Write|Task|Agent)$"), &json!(5.0)]
        );
    }
    assert!(dir.read("dist/vscode/INSTALL.arcus.md").contains("needs Node.js"));
    let exports: Vec<_> = dir
        .read("dist/opencode/plugins/arcus-kit-hooks.js")
        .lines()
        .filter(|it| it.starts_with("export"))
        .map(|it| it[..14].to_owned())
        .collect();
    assert_eq!(exports, ["export default"]);
}

#[cfg(unix)]
#[test]
fn without_node_the_call_is_denied_with_a_reason() {
    let dir = plugin(&declared("PreToolUse", "Bash", json!({}))).build("");
    for host in ["copilot-cli", "vscode"] {
        let entry = dir.json(&format!("dist/{host}/hooks/hooks.json"))["hooks"]["PreToolUse"][0].clone();
        let mut shell = std::process::Command::new("/bin/sh");
        let output =
            shell.args(["-c", entry["command"].as_str().unwrap()]).env("PATH", dir.path("none")).output().unwrap();
        let reply = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["hookSpecificOutput"];
        assert!(output.status.success() && reply["permissionDecision"] == "deny");
        assert!(reply["permissionDecisionReason"].as_str().unwrap().contains("Node.js"));
    }
}

#[test]
fn a_malformed_file_is_reported_with_its_line() {
    let errors = |text| Dir::plugin(&[("hooks/hooks.json", text)]).errors("");
    assert_eq!(errors("{\n\"hooks\": {,}}"), ["invalid-syntax hooks/hooks.json:2:11"]);
    assert_eq!(errors("{\n\"Stop\": []}"), ["invalid-value hooks/hooks.json:1:1"]);
    assert_eq!(errors("{\"hooks\": {\"Stop\": [\n{\"command\": \"a\"}]}}"), ["invalid-value hooks/hooks.json:2:1"]);
    assert_eq!(findings("preToolUse", "", json!({})), ["error unknown-field 3"]);
    assert_eq!(findings("Stop", "", json!({"type": "shell"})), ["error invalid-value 8"]);
    assert_eq!(findings("Stop", "", json!({"timeout": "5"})), ["error invalid-value 10"]);
    assert_eq!(findings("Stop", "", json!({"timeoutSec": 5})), ["error unknown-field 10"]);
    assert_eq!(findings("Stop", "", json!({"once": true})), ["error ignored-field 10"]);
}

#[test]
fn what_has_no_counterpart_is_refused_by_host() {
    assert_eq!(findings("Notification", "", json!({})), [format!("error ignored-field 3 {ADAPTED}")]);
    assert_eq!(findings("SessionEnd", "", json!({})), ["error ignored-field 3 vscode,opencode"]);
    assert_eq!(findings("Stop", "", json!({"asyncRewake": true})), [format!("error ignored-field 10 {ADAPTED}")]);
    assert_eq!(findings("PreToolUse", "", json!({"if": "Read(~/a)"})), [format!("error ignored-field 10 {ADAPTED}")]);
    assert_eq!(
        findings("Stop", "", json!({"command": "a ${user_config.b}"})),
        [format!("error unsupported-text 9 {ADAPTED}")]
    );

    let dir = plugin(&json!({"hooks": {"Stop": [{"hooks": [{"type": "prompt", "prompt": "Is it done?"}]}]}}));
    assert_eq!(dir.errors(""), [format!("ignored-field hooks/hooks.json:7:21 {ADAPTED}")]);
    let dir = dir.build("--allow ignored-field");
    assert!(dir.has("dist/claude-code/hooks/hooks.json") && !dir.has("dist/vscode/hooks/hooks.json"));
}

#[test]
fn a_dead_matcher_is_found_and_a_live_one_is_not() {
    for dead in [
        "bash",
        "Read Bash",
        "Bash(git *)",
        "(",
        "mcp__notes",
        "MultiEdit",
        "^(edit|write)$",
        "Bash;Write",
        "Edit|Bash && Write",
    ] {
        assert_eq!(findings("PreToolUse", dead, json!({})), ["error dead-matcher 5"], "{dead}");
    }
    for live in ["", "*", "Edit|MultiEdit", "Read, Bash", "Ba.*", "mcp__.*", ".*delete.*"] {
        assert_eq!(findings("PreToolUse", live, json!({})), [""; 0], "{live}");
    }
    assert_eq!(findings("PreToolUse", "Skill", json!({})), ["error dead-matcher 5 vscode"]);
    assert_eq!(findings("PreToolUse", "mcp__notes__.*", json!({})), ["error dead-matcher 5 vscode"]);
    assert_eq!(findings("SessionStart", "compact", json!({})), ["error dead-matcher 5 copilot-cli,vscode"]);
    assert_eq!(findings("SessionStart", "start", json!({})), ["error dead-matcher 5"]);
    assert_eq!(findings("PreToolUse", "Edit", json!({"if": "Bash(ls)"})), ["error dead-matcher 10"]);
    assert_eq!(findings("Stop", "Bash", json!({})), ["error ignored-field 5"]);
}

/// The rules that a hook draws when it starts this script.
#[track_caller]
fn findings_of_script(event: &str, keys: Value, script: &str) -> Vec<String> {
    plugin(&declared(event, "Bash", keys)).with(&[("hooks/guard.sh", script)]).findings("")
}

#[test]
fn a_variable_that_no_host_sets_is_found_where_it_is_read() {
    let of = |script| findings_of_script("PreToolUse", json!({}), script);
    for (dead, column) in [
        (r#"case "$CLAUDE_TOOL_INPUT" in *push*) exit 2;; esac"#, 8),
        ("fmt ${CLAUDE_FILE_PATHS}", 7),
        ("node -p process.env.CLAUDE_TOOL_NAME", 21),
        (r#"python3 -c 'os.getenv("CLAUDE_TOOL_INPUT")'"#, 24),
    ] {
        assert_eq!(of(dead), [format!("error unset-variable hooks/guard.sh:1:{column}")]);
    }
    for live in [
        "call=${CLAUDE_TOOL_INPUT:-$(cat)}",
        "CLAUDE_TOOL_NAME=a; echo $CLAUDE_TOOL_NAME",
        "echo ${CLAUDE_DEBUG:-}",
        r#"[ -n "$CLAUDE_DEBUG" ] && echo $CLAUDE_DEBUG"#,
        r"echo $CLAUDE_ENV_FILE $CLAUDE_PLUGIN_OPTION_KEY $CLAUDE_CODE_REMOTE \$CLAUDE_SESSION_ID",
        "# Not $CLAUDE_TOOL_INPUT.",
        "call=$(cat 2>/dev/null); echo ${call:-$CLAUDE_TOOL_INPUT}",
    ] {
        assert_eq!(of(live), [""; 0], "{live}");
    }
    assert_eq!(of("touch /tmp/$CLAUDE_SESSION_ID"), ["warning unset-variable hooks/guard.sh:1:13"]);
    assert_eq!(findings("PreToolUse", "", json!({"command": "echo $CLAUDE_TOOL_INPUT"})), ["error unset-variable 9"]);
}

#[test]
fn a_guard_in_the_background_is_found() {
    let of = |script| findings_of_script("PreToolUse", json!({"async": true}), script);
    assert_eq!(of("grep -q push && exit 2"), ["warning unenforced-restriction hooks/hooks.json:3:5"]);
    assert_eq!(of("# Never exit 2 here.\ncat >> calls.log"), [""; 0]);
    let redactor = plugin(&declared("PostToolUse", "Bash", json!({"async": true})));
    let redactor = redactor.with(&[("hooks/guard.sh", "echo updatedToolOutput")]);
    assert_eq!(redactor.findings("--host opencode"), ["error unenforced-restriction hooks/hooks.json:3:5 opencode"]);

    let mut both = declared("PreToolUse", "Bash", json!({"async": true, "command": format!("{GUARD} log")}));
    both["hooks"]["PreToolUse"][0]["hooks"].as_array_mut().unwrap().push(json!({"type": "command", "command": GUARD}));
    assert_eq!(plugin(&both).with(&[("hooks/guard.sh", "exit 2")]).findings(""), [""; 0]);
}

#[test]
fn a_redaction_is_refused_where_the_host_cannot_apply_it() {
    let redactor = "jq '{hookSpecificOutput: {updatedToolOutput: .tool_response}}'";
    let refusal = "error unenforced-restriction hooks/hooks.json:3:5 vscode";
    assert_eq!(findings_of_script("PostToolUse", json!({}), redactor), [refusal]);
    for command in [r#"cd "${CLAUDE_PLUGIN_ROOT}" && jq -f hooks/r.jq"#, r#"jq -f "${CLAUDE_PLUGIN_ROOT}/hooks"/r.jq"#]
    {
        let dir = plugin(&declared("PostToolUse", "Bash", json!({"command": command})));
        assert_eq!(dir.with(&[("hooks/r.jq", redactor)]).findings(""), [refusal], "{command}");
    }
    // A script that the hook does not start says nothing about it.
    let dir = plugin(&declared("PostToolUse", "Bash", json!({}))).with(&[("guard.s", redactor), ("a.sh", redactor)]);
    assert_eq!(dir.findings(""), [""; 0]);
}

#[test]
fn no_matcher_overflows_the_stack_or_takes_long() {
    assert_eq!(findings("PreToolUse", &"a|".repeat(200_000), json!({})), ["error over-limit 5"]);
    assert_eq!(findings("PreToolUse", &"(".repeat(2048), json!({})), ["error dead-matcher 5"]);
    for heavy in ["|".repeat(2047) + ".", "(.*)*".repeat(40) + "!"] {
        assert_eq!(findings("PreToolUse", &heavy, json!({})), [""; 0]);
    }
}

#[test]
fn a_script_has_to_ship_to_run_and_to_be_quoted() {
    let of = |command: &str| findings("Stop", "", json!({"command": command}));
    assert_eq!(of(r#"sh "${CLAUDE_PLUGIN_ROOT}/hooks/gone.sh""#), ["error missing-script 9"]);
    assert_eq!(of("sh ./hooks/guard.sh"), ["error missing-script 9"]);
    assert_eq!(of("sh ${CLAUDE_PLUGIN_ROOT}/hooks/guard.sh"), ["warning unquoted-root 9"]);
    if cfg!(unix) {
        assert_eq!(of(r#""$CLAUDE_PLUGIN_ROOT"/hooks/guard.sh"#), ["error non-executable-script 9"]);
    }
    for fine in [
        r#"[ -f "${CLAUDE_PLUGIN_ROOT}/extra.sh" ] && sh "${CLAUDE_PLUGIN_ROOT}/extra.sh""#,
        r#"echo "$(cat "${CLAUDE_PLUGIN_ROOT}/hooks/guard.sh")""#,
        r#"ROOT=${CLAUDE_PLUGIN_ROOT} sh "$CLAUDE_PROJECT_DIR/scripts/lint.sh""#,
    ] {
        assert_eq!(of(fine), [""; 0], "{fine}");
    }
}

#[test]
fn in_a_project_each_host_gets_the_hook_once() {
    let dir = plugin(&declared("PreToolUse", "mcp__plugin_kit_notes__.*", json!({}))).with(&[
        (".mcp.json", r#"{"notes": {"command": "notes"}}"#),
        ("project/.claude/settings.json", r#"{"model": "opus"}"#),
        ("arcus.toml", r#"exclude = ["project/**"]"#),
    ]);
    let dir = dir.build("--scope project --out project --allow dead-matcher");
    let settings = dir.json("project/.claude/settings.json");
    let group = &settings["hooks"]["PreToolUse"][0];
    assert_eq!(
        [&settings["model"], &group["matcher"], &group["hooks"][0]["bash"]],
        ["opus", "mcp__notes__.*", "exit 0"]
    );
    assert_eq!(dir.files("project/.github/hooks"), ["arcus-kit.cjs", "arcus-kit.json", "arcus-kit.sh"]);
    let plan = plan(&dir, "project/.github/hooks/arcus-kit.cjs");
    assert_eq!([&plan["output"], &plan["root"]], ["../..", ".arcus/kit"]);
    assert_eq!(
        [&plan["hosts"][0]["marker"], &plan["hosts"][1]["marker"]],
        [&json!("COPILOT_PROJECT_DIR"), &Value::Null]
    );
}

#[cfg(unix)]
#[test]
fn outside_a_plugin_arguments_stay_text_and_a_skills_script_is_found() {
    let args = ["${CLAUDE_PLUGIN_ROOT}/skills/s/say.sh", "it's $(false) \"a\"", "${CLAUDE_PLUGIN_ROOT}"];
    let dir = plugin(&declared("Stop", "", json!({"command": "sh", "args": args}))).with(&[
        ("skills/s/SKILL.md", "---\ndescription: Says.\n---\nSay.\n"),
        ("skills/s/say.sh", r#"printf '%s|' "$@""#),
    ]);
    let dir = dir.build("--scope user --host claude-code");
    let hook = dir.json("home/.claude/settings.json")["hooks"]["Stop"][0]["hooks"][0].clone();
    let mut shell = std::process::Command::new("/bin/sh");
    let output = shell.args(["-c", hook["command"].as_str().unwrap()]).env("HOME", dir.path("home")).output().unwrap();
    assert_eq!(
        String::from_utf8(output.stdout).unwrap(),
        format!("{}|{}|", args[1], dir.path("home/.arcus/kit").display())
    );
}

#[test]
fn a_projects_own_hook_has_to_be_muted_for_copilot_cli() {
    let project = |keys| {
        let settings =
            format!("{:#}", declared("Stop", "", keys)).replace("${CLAUDE_PLUGIN_ROOT}", "$CLAUDE_PROJECT_DIR/.claude");
        Dir::empty().with(&[(".claude/settings.json", &settings), (".claude/hooks/guard.sh", "exit 0\n")])
    };
    assert_eq!(project(json!({})).errors(""), ["leaked-item .claude/settings.json:9:24 copilot-cli"]);

    let dir = project(json!({"bash": "exit 0", "powershell": "exit 0"}));
    let before = dir.read(".claude/settings.json");
    let dir = dir.build("").build("--scope plugin --host claude-code");
    assert!(dir.read(".claude/settings.json") == before && dir.files(".github/hooks").len() == 2);
    let packaged = dir.json("dist/claude-code/hooks/hooks.json");
    assert_eq!(packaged["hooks"]["Stop"][0]["hooks"][0]["command"], GUARD);
}

const ON_REQUEST: &str = "--host codex --host gemini-cli --host qwen-code --host mistral-vibe --host goose --host kiro";

#[test]
fn a_guard_that_a_host_would_not_enforce_is_reported() {
    let dir = plugin(&declared("PreToolUse", "Bash", json!({})));
    let findings = |scope: &str| {
        let found = dir.findings(&format!("{ON_REQUEST} --scope {scope} --out dist"));
        found.iter().map(|line| line.replace(" hooks/hooks.json:3:5", "")).collect::<std::collections::BTreeSet<_>>()
    };
    let everywhere = ["error unenforced-restriction goose", "warning needs-setting codex"];
    let with = |line: &str| everywhere.into_iter().chain([line]).map(str::to_owned).collect();
    assert_eq!(findings("plugin"), with("error ignored-field mistral-vibe,kiro"));
    assert_eq!(findings("project"), with("warning unmeasured-restriction kiro"));
}

#[test]
fn a_hook_whose_output_is_lost_runs_only_with_a_waiver() {
    let dir = plugin(&declared("SessionStart", "startup", json!({})));
    assert_eq!(dir.errors("--host goose"), ["ignored-field hooks/hooks.json:3:5 goose"]);
    let dir = dir.build("--host goose --allow ignored-field");
    assert!(dir.json("dist/goose/hooks/hooks.json")["hooks"]["SessionStart"].is_array());
    assert!(dir.read("dist/goose/INSTALL.arcus.md").contains("does not show the model its output"));
}

#[test]
fn two_events_can_share_one_of_the_hosts() {
    let mut hooks = declared("PostToolUse", "Bash", json!({}));
    hooks["hooks"]["PostToolUseFailure"] = hooks["hooks"]["PostToolUse"].clone();
    let dir = plugin(&hooks).build("--host gemini-cli --allow ignored-field");
    let starter = |event: &str| {
        let posix = format!(r#"sh "${{extensionPath}}"/hooks/arcus-adapter.sh {event}"#);
        let windows = format!(r#"node (Join-Path "${{extensionPath}}" 'hooks/arcus-adapter.cjs') {event}"#);
        let command = format!(r#"echo "\" <#" >/dev/null; {posix} #> | Out-Null; {windows}"#);
        json!({"hooks": [{"type": "command", "command": command, "timeout": 86_400_000}]})
    };
    assert_eq!(
        dir.json("dist/gemini-cli/hooks/hooks.json"),
        json!({"hooks": {"AfterTool": [starter("PostToolUse"), starter("PostToolUseFailure")]}})
    );
}

#[cfg(unix)]
#[test]
fn without_node_every_starter_denies_the_call() {
    let dir = plugin(&declared("PreToolUse", "Bash", json!({})));
    let dir = dir.build(&format!("{ON_REQUEST} --scope project --out dist --allow unenforced-restriction"));
    let start = |file: &str, pointer: &str| {
        let text = dir.read(&format!("dist/{file}"));
        let listed: Value = serde_json::from_str(&text).unwrap_or_else(|_| toml::from_str(&text).unwrap());
        let mut shell = std::process::Command::new("/bin/sh");
        shell.args(["-c", listed.pointer(pointer).unwrap().as_str().unwrap()]).env("PATH", dir.path("nothing"));
        shell.current_dir(dir.path("dist")).output().unwrap()
    };
    let nested = "/hooks/PreToolUse/0/hooks/0/command";
    for (file, pointer, denial) in [
        (".codex/hooks.json", nested, r#""permissionDecision":"deny""#),
        (".gemini/settings.json", "/hooks/BeforeTool/0/hooks/0/command", r#""decision":"deny""#),
        (".qwen/settings.json", nested, r#""permissionDecision":"deny""#),
        (".vibe/hooks.toml", "/hooks/0/command", r#""decision":"deny""#),
        (".agents/plugins/kit/hooks/hooks.json", nested, r#""decision":"block""#),
    ] {
        let output = start(file, pointer);
        assert!(output.status.success() && String::from_utf8_lossy(&output.stdout).contains(denial), "{file}");
    }
    assert_eq!(start(".kiro/hooks/arcus-kit.json", "/hooks/0/action/command").status.code(), Some(2));
}

#[test]
fn a_patch_is_a_write_too() {
    let errors = |matcher| plugin(&declared("PreToolUse", matcher, json!({}))).errors("--host codex");
    assert_eq!(errors("Write"), [""; 0]);
    assert_eq!(errors("Read"), ["dead-matcher hooks/hooks.json:5:20 codex"]);
}

#[cfg(unix)]
#[test]
fn a_projects_adapter_is_found_from_a_folder_below() {
    let dir = plugin(&declared("Stop", "", json!({}))).build("--host codex --scope project --out dist");
    let dir = dir.with(&[("dist/a b/c/file", ""), ("bin/file", "")]);
    std::os::unix::fs::symlink("/bin/echo", dir.path("bin/node")).unwrap();
    let starter = dir.json("dist/.codex/hooks.json")["hooks"]["Stop"][0]["hooks"][0]["command"].take();
    let mut shell = std::process::Command::new("/bin/sh");
    shell.args(["-c", starter.as_str().unwrap()]).env("PATH", format!("{}:/bin", dir.path("bin").display()));
    let printed = String::from_utf8(shell.current_dir(dir.path("dist/a b/c")).output().unwrap().stdout).unwrap();
    assert!(printed.ends_with("/dist/.codex/hooks/arcus-kit.cjs Stop\n"), "{printed}");
}

#[test]
fn a_matcher_for_a_name_that_a_host_shortens_is_dead_there() {
    let dead_on = |matcher: &str| {
        let errors = plugin(&declared("PreToolUse", matcher, json!({}))).errors("--host gemini-cli,qwen-code");
        errors
            .iter()
            .filter(|line| line.starts_with("dead-matcher"))
            .filter_map(|line| line.rsplit(' ').next())
            .collect::<String>()
    };
    assert_eq!(
        dead_on("mcp__github-enterprise-server__delete_repository_collaborator_invitation"),
        "gemini-cli,qwen-code"
    );
    assert_eq!(dead_on("mcp__github-enterprise-server__delete_.*"), "gemini-cli");
    assert_eq!(dead_on("mcp__github-enterprise-server__delete_repository|mcp__github__.*"), "");
}
