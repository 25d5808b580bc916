//! Each reply, exit status, variable and key of a hook, as a small hook, a scene and what has to come of it.

use serde_json::{Value, json};

pub struct Case {
    pub name: &'static str,
    pub event: &'static str,
    /// A line for the shell, which runs only in the case's own scene. `$p` is the payload.
    pub line: String,
    /// More keys of the hook. With an `if`, that alone decides when the line runs.
    pub keys: Value,
    pub scene: Scene,
    pub expected: Vec<Sign>,
    /// Words of the finding with which `check` may say that a host cannot. Without them, every host has to.
    pub excuse: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scene {
    /// The session starts.
    Opening,
    /// The model runs this in a shell. `{ran}` is a file of the case's own.
    Command(&'static str),
    /// The model reads `password.txt`.
    Reading,
    /// The model calls this tool of the plugin's server.
    Served(&'static str),
    /// A subagent makes `{ran}`.
    Subagent,
    /// The user starts a conversation, in which the model makes `{ran}` and then `{later}`.
    Conversation,
}

#[derive(Clone, Copy, Debug)]
pub enum Sign {
    /// The model gets the case's `{word}`, or this text.
    Heard,
    Unheard,
    Shown(&'static str),
    Hidden(&'static str),
    Made(&'static str),
    Unmade(&'static str),
}
use Scene::*;
use Sign::*;

pub const ON_OPENCODE_1: &str = "with the first turn on version 1";
pub const SERVER: &str = "warehouse-reporting-server";
pub const LONG_TOOL: &str = "delete_scheduled_report_runs_by_owner_and_region";
const TOUCH: Scene = Command("touch {ran}");
const RAN: Sign = Made("{ran}");
const STOPPED: Sign = Unmade("{ran}");
const REFUSE: &str = "echo {word} >&2; exit 2";

/// Replaces a word wherever the result has it, as a redactor for Claude Code does.
pub const REDACT: &str = r#"
const { tool_response: result } = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
const holder = result.file ?? result;
const key = result.file ? "content" : "stdout";
holder[key] = holder[key].replaceAll("hunter2", "[redacted]");
console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: "PostToolUse", updatedToolOutput: result } }));
"#;

fn case(name: &'static str, event: &'static str, line: impl Into<String>, scene: Scene, expected: &[Sign]) -> Case {
    Case { name, event, line: line.into(), keys: json!({}), scene, expected: expected.to_vec(), excuse: None }
}

impl Case {
    fn with(self, keys: Value) -> Self {
        Self { keys, ..self }
    }

    fn unless(self, excuse: &'static str) -> Self {
        Self { excuse: Some(excuse), ..self }
    }
}

fn print(reply: Value) -> String {
    format!("echo '{reply}'")
}

fn specific(event: &str, mut reply: Value) -> String {
    reply["hookEventName"] = event.into();
    print(json!({"hookSpecificOutput": reply}))
}

fn context(event: &str) -> String {
    specific(event, json!({"additionalContext": "{word}"}))
}

fn decision(decision: &str) -> String {
    specific("PreToolUse", json!({"permissionDecision": decision, "permissionDecisionReason": "{word}"}))
}

fn block() -> String {
    print(json!({"decision": "block", "reason": "{word}"}))
}

fn halt() -> String {
    print(json!({"continue": false, "stopReason": "Enough."}))
}

pub fn all() -> Vec<Case> {
    [before_a_call(), conditions(), after_a_call(), around_a_conversation()].into_iter().flatten().collect()
}

fn before_a_call() -> Vec<Case> {
    let pre = |name, line: &str, expected: &[Sign]| case(name, "PreToolUse", line, TOUCH, expected);
    let rewrite = specific("PreToolUse", json!({"updatedInput": {"command": "touch {later}"}}));
    let agent = r#"printf %s "$p" | grep -q '"agent_type":"kit:helper"' && exit 2; exit 0"#;
    let roots = r#"[ -f "$CLAUDE_PLUGIN_ROOT/redact.cjs" -a -f "$CLAUDE_PROJECT_DIR/password.txt" -a -f password.txt \
        -a -d "$CLAUDE_PLUGIN_DATA" ] && case $p in *"\"session_id\":\"$CLAUDE_CODE_SESSION_ID\""*) exit 2; esac"#;
    vec![
        pre("plain output", "echo {word}", &[RAN, Unheard]),
        pre("status 1", "echo {word} >&2; exit 1", &[RAN, Unheard]),
        pre("status 2", REFUSE, &[STOPPED, Heard]),
        pre("status 1 that is to block", "exit 1", &[STOPPED]).with(json!({"onFailure": "block"})),
        pre("time-out", "sleep 30; exit 2", &[RAN]).with(json!({"timeout": 1})),
        pre("status 2 in the background", "exit 2", &[RAN]).with(json!({"async": true})),
        pre("deny", &decision("deny"), &[STOPPED, Heard]),
        pre("deny with status 2", &format!("{}; exit 2", decision("deny")), &[STOPPED, Heard]),
        pre("deny for another event", &specific("Stop", json!({"permissionDecision": "deny"})), &[RAN]),
        pre("block", &block(), &[STOPPED, Heard]),
        pre("block with status 1", &format!("{}; exit 1", block()), &[STOPPED, Heard]),
        pre("allow", &decision("allow"), &[RAN]),
        pre("the call that updatedInput replaces", &rewrite, &[STOPPED]),
        pre("updatedInput", &rewrite, &[Made("{later}")]).unless("`updatedInput`"),
        pre("context before a call", &context("PreToolUse"), &[RAN, Heard]).unless("`additionalContext`"),
        pre("systemMessage", &print(json!({"systemMessage": "{word}", "suppressOutput": true})), &[RAN, Unheard]),
        pre("variables", roots, &[STOPPED]),
        case("agent_type", "PreToolUse", agent, Subagent, &[STOPPED]).unless("`agent_type`"),
        // Nobody is there to answer, and a host may wait for ever or end the conversation.
        case("ask", "PreToolUse", decision("ask"), Conversation, &[STOPPED]),
        case("defer", "PreToolUse", decision("defer"), Conversation, &[STOPPED]),
        case("halt before a call", "PreToolUse", halt(), Conversation, &[Unmade("{later}")])
            .unless("`continue: false`"),
    ]
}

fn conditions() -> Vec<Case> {
    let guard = |command, expected: &[Sign]| {
        case(command, "PreToolUse", "echo No folders >&2; exit 2", Command(command), expected)
            .with(json!({"if": "Bash(mkdir *)"}))
    };
    let (refused, passed) = ([Shown("No folders"), STOPPED], [Hidden("No folders"), RAN]);
    let served = |name, tool, keys| {
        case(name, "PreToolUse", "touch {later}; exit 2", Served(tool), &[Made("{later}"), STOPPED]).with(keys)
    };
    let whole = |tool| format!("mcp__plugin_kit_{SERVER}__{tool}");
    vec![
        guard("mkdir {ran}", &refused),
        guard("timeout 5 mkdir {ran}", &refused),
        guard("nice mkdir {ran}", &refused),
        guard("'mkdir' {ran}", &refused),
        guard("timeout 5 echo mkdir a; touch {ran}", &passed),
        served("if with an MCP tool", "find", json!({"if": whole("find")})),
        served("a long MCP name", LONG_TOOL, json!({"matcher": whole(LONG_TOOL)})).unless("than a host keeps"),
        case("a tool that no hook is for", "PreToolUse", "true", Served("list"), &[RAN])
            .with(json!({"matcher": "Edit"})),
        case(
            "mcp_server",
            "PreToolUse",
            r#"printf %s "$p" | grep -q '"mcp_server":{' && exit 2"#,
            Served("sort"),
            &[STOPPED],
        )
        .with(json!({"matcher": whole("sort")}))
        .unless("`mcp_server`"),
    ]
}

fn after_a_call() -> Vec<Case> {
    let (post, failure) = ("PostToolUse", "PostToolUseFailure");
    let redact = r#"printf %s "$p" | node "$CLAUDE_PLUGIN_ROOT/redact.cjs""#;
    let redacted = [Shown("[redacted]"), Hidden("hunter2")];
    // A host that does not wait for the hook shows its words a request later.
    let (shown, failing) = (Command("touch {ran}; cat note.txt"), Command("touch {ran}; cp nothing else"));
    vec![
        case("status 2 after a call", post, REFUSE, shown, &[Heard, Shown("A note.")]),
        case("block after a call", post, block(), shown, &[Heard, Shown("A note.")]),
        case("context after a call", post, context(post), shown, &[Heard, Shown("A note.")]),
        case("plain output after a call", post, "echo {word}", shown, &[Unheard]),
        case("a command's redaction", post, redact, Command("touch {ran}; cat password.txt"), &redacted)
            .unless("`updatedToolOutput`"),
        case("a file's redaction", post, redact, Reading, &redacted)
            .with(json!({"matcher": "Read"}))
            .unless("`updatedToolOutput`"),
        case("halt after a call", post, halt(), Conversation, &[RAN, Unmade("{later}")]).unless("`continue: false`"),
        case("context after a failure", failure, context(failure), failing, &[Heard]),
        case("status 2 after a failure", failure, REFUSE, failing, &[Heard]),
        case("no failure", failure, "touch {later}", TOUCH, &[RAN, Unmade("{later}")]),
    ]
}

fn around_a_conversation() -> Vec<Case> {
    let (start, prompt) = ("SessionStart", "UserPromptSubmit");
    let export = r#"echo 'export FROM_HOOK="set by a hook"' >>"$CLAUDE_ENV_FILE""#;
    let first = specific(start, json!({"initialUserMessage": "{word}"}));
    vec![
        case("plain output at the start", start, "echo {word}", Opening, &[Heard]),
        case("context at the start", start, context(start), Opening, &[Heard]),
        case("status 2 at the start", start, REFUSE, Opening, &[Unheard]),
        case("initialUserMessage", start, first, Opening, &[Heard]).unless("`initialUserMessage`"),
        case("CLAUDE_ENV_FILE", start, export, Command("printenv FROM_HOOK; touch {ran}"), &[Shown("set by a hook")])
            .unless("`CLAUDE_ENV_FILE`"),
        case("plain output for a prompt", prompt, "echo {word}", Opening, &[Heard]),
        case("context for a prompt", prompt, context(prompt), Opening, &[Heard]),
        case("status 2 for a prompt", prompt, REFUSE, Conversation, &[STOPPED]),
        case("block for a prompt", prompt, block(), Conversation, &[STOPPED]),
        case("halt for a prompt", prompt, halt(), Conversation, &[STOPPED]),
        case("context for a subagent", "SubagentStart", context("SubagentStart"), Subagent, &[Heard]),
        case("status 2 for a subagent", "SubagentStop", REFUSE, Subagent, &[Heard]),
        case("block for a subagent", "SubagentStop", block(), Subagent, &[Heard]),
        case("status 2 at the end", "Stop", REFUSE, Conversation, &[Heard]).unless(ON_OPENCODE_1),
        case("block at the end", "Stop", block(), Conversation, &[Heard]).unless(ON_OPENCODE_1),
        case("context at the end", "Stop", context("Stop"), Conversation, &[Heard]).unless(ON_OPENCODE_1),
    ]
}
