//! An MCP server on standard input and output, whose tools only say that they were called.

use std::io::{self, BufRead, Write};

use serde_json::{Value, json};

const METHOD_NOT_FOUND: i32 = -32601;

pub fn serve(name: &str, tools: &[String], input: impl BufRead, mut output: impl Write) -> io::Result<()> {
    for line in input.lines() {
        let request: Value = serde_json::from_str(&line?).unwrap_or_default();
        // A notification has no id, and takes no answer.
        let Some(id) = request.get("id") else { continue };
        let response = match result(name, tools, &request) {
            Some(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            None => {
                json!({"jsonrpc": "2.0", "id": id, "error": {"code": METHOD_NOT_FOUND, "message": "no such method"}})
            }
        };
        writeln!(output, "{response}")?;
        output.flush()?;
    }
    Ok(())
}

fn result(name: &str, tools: &[String], request: &Value) -> Option<Value> {
    let params = &request["params"];
    Some(match request["method"].as_str()? {
        "initialize" => json!({
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": name, "version": env!("CARGO_PKG_VERSION")},
        }),
        "ping" => json!({}),
        "tools/list" => {
            let schema = json!({"type": "object", "properties": {}});
            let describe =
                |tool| json!({"name": tool, "description": "Says that it was called.", "inputSchema": schema});
            json!({"tools": tools.iter().map(describe).collect::<Vec<_>>()})
        }
        "tools/call" => {
            json!({"content": [{"type": "text", "text": format!("{name} ran {}", params["name"].as_str()?)}]})
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_requests_and_nothing_else() {
        let input = [
            r#"{"id": 1, "method": "tools/list"}"#,
            r#"{"method": "notifications/initialized"}"#,
            "rubbish",
            r#"{"id": "two", "method": "tools/call", "params": {"name": "ping"}}"#,
            r#"{"id": 3, "method": "resources/list"}"#,
        ];
        let mut output = Vec::new();
        serve("own", &["ping".to_owned()], input.join("\n").as_bytes(), &mut output).unwrap();
        let answers: Vec<Value> = output.lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect();
        assert_eq!(answers.len(), 3);
        assert_eq!(answers[0]["result"]["tools"][0]["name"], "ping");
        assert_eq!(answers[1]["result"]["content"][0]["text"], "own ran ping");
        assert_eq!(answers[2]["error"]["code"], METHOD_NOT_FOUND);
    }
}
