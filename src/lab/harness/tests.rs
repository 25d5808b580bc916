//! The scripted model, asked over HTTP with each driver's moves.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use serde_json::{Value, json};

use super::drivers;
use super::model::{ModelScript, ScriptedModel, items, string};

/// The model, and the prompt that opens its main conversation.
fn start(host: &str, steps: Value) -> (Arc<ScriptedModel>, String) {
    let steps: Vec<_> = serde_json::from_value(steps).unwrap();
    let script =
        ModelScript::new(&drivers::find(host).unwrap().moves, &steps, vec![("{project}", "/project".to_owned())]);
    let model = ScriptedModel::start(script, tempfile::tempfile().unwrap()).unwrap();
    let prompt = model.script().next_prompt().unwrap().text;
    (model, prompt)
}

/// The whole response, head included.
fn send(model: &ScriptedModel, target: &str, body: &str) -> String {
    let mut stream = TcpStream::connect(model.url.trim_start_matches("http://")).unwrap();
    let head = format!("POST {target} HTTP/1.1\r\nhost: x\r\nconnection: close\r\ncontent-length: {}", body.len());
    write!(stream, "{head}\r\n\r\n{body}").unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}

fn post(model: &ScriptedModel, target: &str, body: Value) -> Value {
    serde_json::from_str(send(model, target, &body.to_string()).split_once("\r\n\r\n").unwrap().1).unwrap()
}

/// The calls that answer these messages, as (id, tool, input).
fn chat(model: &ScriptedModel, tools: &[&str], messages: Value) -> Vec<(String, String, Value)> {
    let tools: Vec<_> = tools.iter().map(|name| json!({"type": "function", "function": {"name": name}})).collect();
    let reply = post(model, "/v1/chat/completions", json!({"model": "m", "tools": tools, "messages": messages}));
    let call = |call: &Value| {
        let input = serde_json::from_str(call["function"]["arguments"].as_str().unwrap()).unwrap();
        (string(&call["id"]), string(&call["function"]["name"]), input)
    };
    items(&reply["choices"][0]["message"]["tool_calls"]).iter().map(call).collect()
}

fn user(text: impl serde::Serialize) -> Value {
    json!({"role": "user", "content": text})
}

#[test]
fn agents_that_run_out_of_order_are_told_apart() {
    let (model, prompt) = start("opencode", json!([{"dispatch": "a"}, {"dispatch": "b"}, {"load": "s"}]));
    let calls = chat(&model, &["task"], json!([user(&prompt)]));
    assert_eq!(calls.iter().map(|call| &call.2["subagent_type"]).collect::<Vec<_>>(), ["a", "b"]);
    assert!(chat(&model, &["bash"], json!([user(&calls[1].2["prompt"])])).is_empty());
    assert!(chat(&model, &[], json!([user(&calls[0].2["prompt"])])).is_empty());
    let result = |index: usize| json!({"role": "tool", "tool_call_id": calls[index].0, "content": "over"});
    let next = chat(&model, &["task"], json!([user(&prompt), result(0), result(1)]));
    assert_eq!((next[0].1.as_str(), &next[0].2), ("skill", &json!({"name": "s"})));

    let outcomes = model.script().take_transcript().outcomes;
    assert!(outcomes[0].requests[0].tools.is_empty());
    assert_eq!(outcomes[1].requests[0].tools[0].name, "bash");
    assert_eq!((outcomes[1].result.as_deref(), outcomes[2].result.as_deref()), (Some("over"), None));
}

#[test]
fn a_retry_gets_the_same_calls_and_is_no_progress() {
    let (model, prompt) = start("opencode", json!([{"call": "read", "input": {"paths": ["{project}/a"]}}]));
    let first = chat(&model, &["read"], json!([user(&prompt)]));
    let progress = model.script().progress();
    assert_eq!(first[0].2, json!({"paths": ["/project/a"]}));
    assert_eq!(chat(&model, &["read"], json!([user(&prompt)])), first);
    assert_eq!(model.script().progress(), progress);
}

#[test]
fn a_request_for_a_title_takes_no_step() {
    let (model, prompt) = start("opencode", json!([{"dispatch": "a"}]));
    assert!(chat(&model, &[], json!([user(format!("Find a title for: {prompt}"))])).is_empty());
    assert!(!model.script().is_open());
}

#[test]
fn a_typed_prompt_has_a_conversation_of_its_own() {
    let (model, prompt) = start("opencode", json!([{"type": "/go", "then": [{"call": "read"}]}]));
    assert!(chat(&model, &["read"], json!([user(&prompt)])).is_empty());
    assert_eq!(post(&model, "/next-prompt", json!({}))["text"], "/go");
    assert_eq!(chat(&model, &["read"], json!([user("The body of go")]))[0].1, "read");
    assert_eq!(post(&model, "/next-prompt", json!({})), Value::Null);
    assert_eq!(model.script().take_transcript().outcomes[0].requests[0].text(), "The body of go");
}

#[test]
fn anthropic_results_and_what_follows_them_are_recorded() {
    let (model, prompt) = start("claude-code", json!([{"load": "s"}]));
    let request = |messages: Value| json!({"model": "m", "tools": [{"name": "Skill"}], "messages": messages});
    let reply = post(&model, "/v1/messages?beta=true", request(json!([user(&prompt)])));
    assert_eq!(reply["stop_reason"], "tool_use");
    let result = json!({"type": "tool_result", "tool_use_id": reply["content"][0]["id"], "content": "Loaded"});
    let said = json!({"role": "assistant", "content": reply["content"]});
    let mut last = request(json!([user(&prompt), said, user([result, json!({"type": "text", "text": "Body"})])]));
    last["stream"] = json!(true);
    let events = send(&model, "/v1/messages", &last.to_string());
    assert!(events.contains("text/event-stream") && events.contains("end_turn") && events.contains("message_stop"));
    assert_eq!(model.script().take_transcript().outcomes[0].added, "Loaded\nBody");
}

#[test]
fn a_gemini_agent_is_named_by_the_path_and_ends_with_a_call() {
    let (model, prompt) = start("gemini-cli", json!([{"dispatch": "a"}]));
    let ask = |target: &str, tool: &str, text: &Value| {
        let tools = json!([{"functionDeclarations": [{"name": tool}]}]);
        let body = json!({"tools": tools, "contents": [{"role": "user", "parts": [{"text": text}]}]});
        post(&model, target, body)["candidates"][0]["content"]["parts"][0]["functionCall"].take()
    };
    let dispatch = ask("/v1beta/models/main:generateContent", "invoke_agent", &json!(prompt));
    let last = ask("/v1beta/models/small:generateContent", "complete_task", &dispatch["args"]["prompt"]);
    assert_eq!(last["name"], "complete_task");
    assert_eq!(model.script().take_transcript().outcomes[0].requests[0].model, "small");
}

#[test]
fn codex_waits_for_an_agent_before_its_next_step() {
    let (model, prompt) = start("codex", json!([{"dispatch": "a"}, {"call": "mcp__own__ping"}]));
    let tools = json!([{"type": "namespace", "name": "mcp__own", "tools": [{"name": "ping"}]}]);
    let mut input = vec![user(prompt)];
    let mut calls = Vec::new();
    for answer in [r#"{"agent_id":"id-1"}"#, "timed out", r#"{"status":{"id-1":"completed"}}"#, "pong"] {
        let call = post(&model, "/v1/responses", json!({"tools": tools, "input": input}))["output"][0].take();
        calls.push(format!("{}.{}", string(&call["namespace"]), string(&call["name"])));
        input.extend([call.clone(), json!({"call_id": call["call_id"], "output": answer})]);
    }
    let wait = "multi_agent_v1.wait_agent";
    assert_eq!(calls, ["multi_agent_v1.spawn_agent", wait, wait, "mcp__own.ping"]);
}

#[test]
fn a_vibe_agent_has_the_tools_that_were_not_refused() {
    let (model, _) = start("mistral-vibe", json!([{"dispatch": "a"}]));
    let (tools, task) = (["read_file", "bash", "wait"], user("Carry out arcus-task-1 now"));
    let answer = |(id, tool, _): (String, String, Value)| json!({"role": "tool", "tool_call_id": id, "content": if tool == "bash" { "tool_denied" } else { "fine" }});
    let mut messages = vec![task.clone(), json!({"role": "assistant"})];
    messages.extend(chat(&model, &tools, json!([task])).into_iter().map(answer));
    assert!(chat(&model, &tools, json!(messages)).is_empty());

    let requests = model.script().take_transcript().outcomes.remove(0).requests;
    assert_eq!(requests.len(), 1);
    assert_eq!(requests[0].tools.iter().map(|tool| &tool.name).collect::<Vec<_>>(), ["read_file", "wait"]);
}

#[test]
fn rubbish_and_requests_for_a_proxy_are_refused() {
    let (model, _) = start("opencode", json!([]));
    let proxied = format!("{}/v1/chat/completions", model.url);
    for (target, body) in [("/v1/messages", "not json"), ("/v1/messages", "[]"), ("/other", "{}"), (&proxied, "{}")] {
        assert!(send(&model, target, body).starts_with("HTTP/1.1 404"), "{target} {body}");
    }
    let odd = json!({"tools": [1, {"type": 2}], "messages": [null, {"role": "tool", "tool_call_id": "call_arcus_99"}]});
    assert_eq!(post(&model, "/chat/completions", odd)["choices"][0]["finish_reason"], "stop");
}
