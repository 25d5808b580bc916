//! Each key of each event's payload, with what its value has to be.

use std::path::Path;

use serde_json::Value;

const CALL: &str = "tool_name tool_input tool_use_id agent_id agent_type";
const TURN: &str = "prompt_id permission_mode model effort context_window";
const STOP: &str = "stop_hook_active last_assistant_message background_tasks session_crons";

/// The events that a headless run has, each with its keys besides those of every event.
const EVENTS: [(&str, &[&str]); 9] = [
    ("SessionStart", &["source"]),
    ("UserPromptSubmit", &["prompt prompt_id permission_mode"]),
    ("PreToolUse", &[CALL, TURN]),
    ("PostToolUse", &[CALL, TURN, "tool_response duration_ms"]),
    ("PostToolUseFailure", &[CALL, TURN, "error is_interrupt duration_ms"]),
    ("SubagentStart", &["agent_id agent_type prompt_id"]),
    ("SubagentStop", &[STOP, TURN, "agent_id agent_type agent_transcript_path"]),
    ("Stop", &[STOP, TURN]),
    ("SessionEnd", &["reason prompt_id"]),
];

/// Every host that has an event gives those of these keys that it has.
pub const BASIC: [&str; 8] =
    ["session_id", "cwd", "hook_event_name", "tool_name", "tool_input", "prompt", "source", "reason"];

/// What the main conversation and then a subagent run, so that each event occurs.
pub const COMMANDS: [&str; 2] = ["cat note.txt", "cp nothing noted"];

pub fn events() -> impl Iterator<Item = &'static str> {
    EVENTS.iter().map(|(event, _)| *event)
}

pub fn of(event: &str) -> Vec<&'static str> {
    let (_, own) = EVENTS.iter().find(|(name, _)| *name == event).unwrap();
    own.iter().chain(&["session_id transcript_path cwd hook_event_name"]).flat_map(|keys| keys.split(' ')).collect()
}

/// The payloads in which to look for a key. Only a subagent's calls name an agent, and they come after the others.
pub fn chosen<'a>(payloads: &'a [Value], event: &str, key: &str) -> Option<&'a Value> {
    let command = COMMANDS[usize::from(event == "PostToolUseFailure")];
    let mut of_event = payloads.iter().filter(|payload| payload["hook_event_name"] == event);
    if !event.contains("ToolUse") {
        // One case puts its word before the user's prompt.
        return of_event.find(|payload| !payload["prompt"].as_str().is_some_and(|it| it.starts_with("word-")));
    }
    let mut calls = of_event.filter(|payload| payload["tool_input"]["command"] == command);
    if key.starts_with("agent_") || key == "session_id" { calls.next_back() } else { calls.next() }
}

/// `first` is the first payload of the session.
pub fn is_right(key: &str, payload: &Value, first: &Value, project: &Path) -> bool {
    let value = &payload[key];
    let text = value.as_str().unwrap_or_default();
    match key {
        "session_id" => !text.is_empty() && *value == first[key],
        "cwd" => Path::new(text) == project,
        "transcript_path" | "agent_transcript_path" => text.contains("/.claude/projects/"),
        "source" => text == "startup",
        "reason" => text == "other",
        "prompt" => text.contains("Carry out"),
        "permission_mode" => ["default", "plan", "acceptEdits", "dontAsk", "bypassPermissions"].contains(&text),
        "effort" => value["level"].is_string(),
        "context_window" => value["context_window_size"].is_number(),
        "tool_name" => text == "Bash",
        "tool_input" => value["command"].is_string(),
        "tool_response" => value["stdout"].as_str().is_some_and(|output| output.contains("A note.")),
        "error" => text.contains("cannot stat"),
        "agent_type" => text == "kit:helper",
        "last_assistant_message" => text == "done",
        "stop_hook_active" | "is_interrupt" => *value == false,
        "duration_ms" => value.is_number(),
        "background_tasks" | "session_crons" => value.is_array(),
        "hook_event_name" | "tool_use_id" | "prompt_id" | "agent_id" | "model" => !text.is_empty(),
        other => panic!("no value is known for `{other}`"),
    }
}
