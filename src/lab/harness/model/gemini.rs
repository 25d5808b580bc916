//! The Gemini API's `generateContent`, whose path names the model and says whether to stream.

use serde_json::{Map, Value, json};

use super::{CLOSING_WORD, ModelTurn, Wire, items, string, text_of};
use crate::lab::harness::session::{Message, OfferedTool, Request, Speaker};

pub const WIRE: Wire = Wire { endpoint: "enerateContent", read, whole, streamed };

fn read(path: &str, mut body: Map<String, Value>) -> Request {
    let [tools, system, turns] =
        ["tools", "systemInstruction", "contents"].map(|key| body.shift_remove(key).unwrap_or_default());
    let (model, method) = path.split_once("/models/").and_then(|(_, rest)| rest.rsplit_once(':')).unwrap_or_default();
    body.insert("stream".to_owned(), method.starts_with("stream").into());

    let mut messages = vec![Message { role: Speaker::System, text: text_of(&system["parts"]) }];
    for turn in items(&turns) {
        let results = items(&turn["parts"]).iter().filter_map(|part| part.get("functionResponse"));
        messages.extend(results.map(|result| Message {
            role: Speaker::Result(string(&result["id"])),
            text: ["output", "error"].map(|key| text_of(&result["response"][key])).concat(),
        }));
        let role = if turn["role"] == "model" { Speaker::Assistant } else { Speaker::User };
        messages.push(Message { role, text: text_of(&turn["parts"]) });
    }
    let tools = items(&tools).iter().flat_map(|group| items(&group["functionDeclarations"]));
    let tools =
        tools.map(|tool| OfferedTool::new(tool, tool.get("parametersJsonSchema").unwrap_or(&tool["parameters"])));
    Request { model: model.to_owned(), tools: tools.collect(), messages, options: body }
}

fn whole(reply: &ModelTurn) -> Value {
    let calls = reply.calls.iter();
    let mut parts: Vec<Value> =
        calls.map(|(id, call)| json!({"functionCall": {"id": id, "name": call.tool, "args": call.input}})).collect();
    if parts.is_empty() {
        parts.push(json!({"text": CLOSING_WORD}));
    }
    json!({
        "responseId": format!("response-{}", reply.id),
        "candidates": [{"index": 0, "finishReason": "STOP", "content": {"role": "model", "parts": parts}}],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
    })
}

fn streamed(reply: &ModelTurn) -> String {
    format!("data: {}\n\n", whole(reply))
}
