//! The OpenAI Responses API.
//!
//! It groups tools in namespaces. A tool goes by its own name, and one of an MCP server by `mcp__SERVER__TOOL`. A call
//! of a tool that is not on offer can name its namespace as `NAMESPACE.TOOL`.

use serde_json::{Map, Value, json};

use super::{CLOSING_WORD, Call, ModelTurn, Wire, items, named_events, string, text_of};
use crate::lab::harness::session::{Message, OfferedTool, Request, Speaker};

pub const WIRE: Wire = Wire { endpoint: "/responses", read, whole, streamed };

const MCP: &str = "mcp__";

fn read(_path: &str, mut body: Map<String, Value>) -> Request {
    let [model, tools, instructions, input] =
        ["model", "tools", "instructions", "input"].map(|key| body.shift_remove(key).unwrap_or_default());
    let mut messages = vec![Message { role: Speaker::System, text: text_of(&instructions) }];
    messages.extend(items(&input).iter().map(message));
    let added = items(&input).iter().filter(|item| item["type"] == "additional_tools");
    let tools = items(&tools).iter().chain(added.flat_map(|item| items(&item["tools"]))).flat_map(offered);
    Request { model: string(&model), tools: tools.collect(), messages, options: body }
}

fn message(item: &Value) -> Message {
    let role = match (item["role"].as_str(), item.get("output")) {
        (_, Some(output)) => return Message { role: Speaker::Result(string(&item["call_id"])), text: text_of(output) },
        (Some("system" | "developer"), _) => Speaker::System,
        (Some("user"), _) => Speaker::User,
        _ => Speaker::Assistant,
    };
    Message { role, text: text_of(&item["content"]) }
}

fn offered(entry: &Value) -> Vec<OfferedTool> {
    let tool = |tool: &Value| OfferedTool::new(tool, &tool["parameters"]);
    match (entry["type"].as_str(), entry["name"].as_str()) {
        (Some("namespace"), Some(namespace)) => {
            let prefix = if namespace.starts_with(MCP) { format!("{namespace}__") } else { String::new() };
            let inside = |tool: OfferedTool| OfferedTool {
                name: format!("{prefix}{}", tool.name),
                namespace: Some(namespace.to_owned()),
                ..tool
            };
            items(&entry["tools"]).iter().map(tool).map(inside).collect()
        }
        // The provider runs this one itself.
        (Some(kind), None) => vec![OfferedTool::named(kind.to_owned())],
        _ => vec![tool(entry)],
    }
}

fn call_item(id: &str, call: &Call, offered: &[OfferedTool]) -> Value {
    let (namespace, name) = match offered.iter().find(|tool| tool.name == call.tool) {
        Some(OfferedTool { namespace: Some(namespace), .. }) => {
            (Some(namespace.as_str()), call.tool.trim_start_matches(&format!("{namespace}__")))
        }
        _ => call.tool.split_once('.').map_or((None, call.tool.as_str()), |(namespace, name)| (Some(namespace), name)),
    };
    let mut item = json!({"id": format!("fc_{id}"), "call_id": id, "namespace": namespace, "name": name});
    // A free-form tool, such as `apply_patch`, takes one text and no arguments.
    match call.input["input"].as_str() {
        Some(text) => (item["type"], item["input"]) = ("custom_tool_call".into(), text.into()),
        None => (item["type"], item["arguments"]) = ("function_call".into(), call.input.to_string().into()),
    }
    item
}

fn whole(reply: &ModelTurn) -> Value {
    let mut output: Vec<Value> = reply.calls.iter().map(|(id, call)| call_item(id, call, reply.offered)).collect();
    if output.is_empty() {
        let content = json!([{"type": "output_text", "text": CLOSING_WORD, "annotations": []}]);
        output.push(
            json!({"type": "message", "id": format!("msg_{}", reply.id), "role": "assistant", "content": content}),
        );
    }
    json!({
        "id": format!("resp_{}", reply.id),
        "object": "response",
        "created_at": 0,
        "model": reply.model,
        "status": "completed",
        "output": output,
        "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2},
    })
}

fn streamed(reply: &ModelTurn) -> String {
    let response = whole(reply);
    let mut events = vec![json!({"type": "response.created", "response": {"id": response["id"]}})];
    for (index, item) in items(&response["output"]).iter().enumerate() {
        events.push(json!({"type": "response.output_item.done", "output_index": index, "item": item}));
    }
    events.push(json!({"type": "response.completed", "response": response}));
    named_events(&events)
}
