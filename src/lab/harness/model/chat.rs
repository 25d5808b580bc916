//! The OpenAI Chat Completions API.

use serde_json::{Map, Value, json};

use super::{CLOSING_WORD, ModelTurn, Wire, items, string, text_of};
use crate::lab::harness::session::{Message, OfferedTool, Request, Speaker};

pub const WIRE: Wire = Wire { endpoint: "/chat/completions", read, whole, streamed };

fn read(_path: &str, mut body: Map<String, Value>) -> Request {
    let [model, tools, messages] = ["model", "tools", "messages"].map(|key| body.shift_remove(key).unwrap_or_default());
    let messages = items(&messages).iter().map(|message| {
        let role = match message["role"].as_str() {
            Some("system" | "developer") => Speaker::System,
            Some("assistant") => Speaker::Assistant,
            Some("tool") => Speaker::Result(string(&message["tool_call_id"])),
            _ => Speaker::User,
        };
        Message { role, text: text_of(&message["content"]) }
    });
    let tools = items(&tools).iter().map(|tool| {
        // The details lie under the name of the tool's type: `function` or `custom`.
        let details = &tool[tool["type"].as_str().unwrap_or("function")];
        OfferedTool::new(details, &details["parameters"])
    });
    Request { model: string(&model), tools: tools.collect(), messages: messages.collect(), options: body }
}

fn whole(reply: &ModelTurn) -> Value {
    completion(reply, "chat.completion", json!({"index": 0, "message": message(reply), "finish_reason": finish(reply)}))
}

fn streamed(reply: &ModelTurn) -> String {
    let chunk = |delta: Value, finish: Option<&str>| {
        completion(reply, "chat.completion.chunk", json!({"index": 0, "delta": delta, "finish_reason": finish}))
    };
    let (content, end) = (chunk(message(reply), None), chunk(json!({}), Some(finish(reply))));
    format!("data: {content}\n\ndata: {end}\n\ndata: [DONE]\n\n")
}

fn completion(reply: &ModelTurn, object: &str, choice: Value) -> Value {
    json!({
        "id": format!("chatcmpl-{}", reply.id),
        "object": object,
        "created": 0,
        "model": reply.model,
        "choices": [choice],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    })
}

fn message(reply: &ModelTurn) -> Value {
    if reply.calls.is_empty() {
        return json!({"role": "assistant", "content": CLOSING_WORD});
    }
    let calls = reply.calls.iter().enumerate().map(|(index, (id, call))| {
        let function = json!({"name": call.tool, "arguments": call.input.to_string()});
        json!({"index": index, "id": id, "type": "function", "function": function})
    });
    json!({"role": "assistant", "content": null, "tool_calls": calls.collect::<Vec<_>>()})
}

fn finish(reply: &ModelTurn) -> &'static str {
    if reply.calls.is_empty() { "stop" } else { "tool_calls" }
}
