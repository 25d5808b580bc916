//! The Anthropic Messages API.

use serde_json::{Map, Value, json};

use super::{CLOSING_WORD, ModelTurn, Wire, items, named_events, string, text_of};
use crate::lab::harness::session::{Message, OfferedTool, Request, Speaker};

pub const WIRE: Wire = Wire { endpoint: "/messages", read, whole, streamed };

fn read(_path: &str, mut body: Map<String, Value>) -> Request {
    let [model, tools, system, turns] =
        ["model", "tools", "system", "messages"].map(|key| body.shift_remove(key).unwrap_or_default());
    let mut messages = vec![Message { role: Speaker::System, text: text_of(&system) }];
    for turn in items(&turns) {
        let results = items(&turn["content"]).iter().filter(|block| block["type"] == "tool_result");
        messages.extend(results.map(|block| Message {
            role: Speaker::Result(string(&block["tool_use_id"])),
            text: text_of(&block["content"]),
        }));
        let role = match turn["role"].as_str() {
            Some("assistant") => Speaker::Assistant,
            Some("system") => Speaker::System,
            _ => Speaker::User,
        };
        messages.push(Message { role, text: text_of(&turn["content"]) });
    }
    // The model is not shown a deferred tool.
    let tools = items(&tools)
        .iter()
        .filter(|tool| tool["defer_loading"] != true)
        .map(|tool| OfferedTool::new(tool, &tool["input_schema"]));
    Request { model: string(&model), tools: tools.collect(), messages, options: body }
}

fn whole(reply: &ModelTurn) -> Value {
    let calls = reply.calls.iter();
    let mut content: Vec<Value> =
        calls.map(|(id, call)| json!({"type": "tool_use", "id": id, "name": call.tool, "input": call.input})).collect();
    if content.is_empty() {
        content.push(json!({"type": "text", "text": CLOSING_WORD}));
    }
    json!({
        "id": format!("msg_{}", reply.id),
        "type": "message",
        "role": "assistant",
        "model": reply.model,
        "content": content,
        "stop_reason": if reply.calls.is_empty() { "end_turn" } else { "tool_use" },
        "usage": {"input_tokens": 1, "output_tokens": 1},
    })
}

fn streamed(reply: &ModelTurn) -> String {
    let mut message = whole(reply);
    let blocks = std::mem::replace(&mut message["content"], json!([]));
    let stop_reason = message["stop_reason"].take();
    let mut events = vec![json!({"type": "message_start", "message": message})];
    for (index, block) in items(&blocks).iter().enumerate() {
        let mut empty = block.clone();
        let delta = if block["type"] == "text" {
            json!({"type": "text_delta", "text": std::mem::replace(&mut empty["text"], json!(""))})
        } else {
            let input = std::mem::replace(&mut empty["input"], json!({}));
            json!({"type": "input_json_delta", "partial_json": input.to_string()})
        };
        events.push(json!({"type": "content_block_start", "index": index, "content_block": empty}));
        events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": message["usage"]}));
    events.push(json!({"type": "message_stop"}));
    named_events(&events)
}
