//! A model that follows a script, served over HTTP on loopback.

mod anthropic;
mod asides;
mod chat;
mod gemini;
mod moves;
mod responses;
mod script;
mod server;

use serde_json::{Map, Value};

pub use self::moves::{Habits, Moves};
pub use self::script::{ModelScript, Prompt};
pub use self::server::ScriptedModel;
use super::session::{OfferedTool, Request};

/// What the model says when its script has no call left.
const CLOSING_WORD: &str = "done";

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub tool: String,
    pub input: Value,
}

impl Call {
    pub fn new(tool: &str, input: Value) -> Self {
        Self { tool: tool.to_owned(), input }
    }
}

/// One turn of the model: tool calls with their ids, or none to end the conversation.
struct ModelTurn<'a> {
    /// Hosts merge turns that share an id.
    id: usize,
    model: &'a str,
    offered: &'a [OfferedTool],
    calls: &'a [(String, Call)],
}

/// One provider's API.
struct Wire {
    /// How the path of a request ends.
    endpoint: &'static str,
    /// Takes the path and the body.
    read: fn(&str, Map<String, Value>) -> Request,
    whole: fn(&ModelTurn) -> Value,
    /// The reply as server-sent events.
    streamed: fn(&ModelTurn) -> String,
}

const WIRES: [Wire; 4] = [anthropic::WIRE, chat::WIRE, gemini::WIRE, responses::WIRE];

impl OfferedTool {
    pub fn named(name: String) -> Self {
        Self { name, ..Self::default() }
    }

    fn new(details: &Value, parameters: &Value) -> Self {
        let (name, description) = (string(&details["name"]), string(&details["description"]));
        Self { name, description, parameters: parameters.clone(), namespace: None }
    }
}

/// Server-sent events that are named after their `type`.
fn named_events(events: &[Value]) -> String {
    events.iter().map(|event| format!("event: {}\ndata: {event}\n\n", string(&event["type"]))).collect()
}

pub(super) fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Content is a string, or a list of blocks of which some hold text.
fn text_of(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        _ => items(content).iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n"),
    }
}
