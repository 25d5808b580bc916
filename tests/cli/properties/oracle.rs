//! What a host lets a built agent call, worked out without arcus's code.
//!
//! The tools and their powers are the rows of `hosts/<id>.toml`, which probes check. The rest is written here.

use serde_json::Value;
use wildmatch::WildMatch;

use crate::support::Dir;

pub struct Host {
    id: String,
    name: Value,
    rows: Vec<Value>,
}

pub fn words(list: &Value) -> Option<Vec<&str>> {
    match list {
        Value::String(text) => Some(text.split(',').map(str::trim).collect()),
        Value::Array(items) => Some(items.iter().map(|item| item.as_str().unwrap()).collect()),
        _ => None,
    }
}

impl Host {
    pub fn new(id: &str) -> Self {
        let table = std::fs::read_to_string(format!("{}/hosts/{id}.toml", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let table: Value = toml::from_str(&table).unwrap();
        Self {
            id: id.to_owned(),
            name: table["name"].clone(),
            rows: table["tools"]["rows"].as_array().unwrap().clone(),
        }
    }

    /// The data of this host's guards in a build. `tests/cli/guard.rs` shows that a script does what its data says.
    pub fn guards(&self, dir: &Dir) -> Vec<Value> {
        let mut guards = Vec::new();
        for path in dir.files("dist").iter().filter(|path| path.contains("guard.")) {
            let script = dir.read(&format!("dist/{path}"));
            let data = script.split_once("const plan = /** @type {any} */ (").unwrap().1;
            let plan: Value = serde_json::Deserializer::from_str(data).into_iter().next().unwrap().unwrap();
            for host in plan["hosts"].as_array().unwrap().iter().filter(|host| host["name"] == self.name) {
                guards.extend(host["guards"].as_array().unwrap().iter().filter(|it| it["isCertain"] == true).cloned());
            }
        }
        guards
    }

    /// The rows of the tools that the agent can call with this argument.
    pub fn tools(&self, agent: &Value, argument: &str) -> Vec<&Value> {
        let is_offered = |row: &&Value| {
            let names = words(&row["selected-by"]).or(words(&row["name"])).unwrap();
            let switch = words(&row["switch"]).map(|keys| keys.iter().fold(agent, |value, key| &value[key]));
            row["offered"] != "never" && switch.is_none_or(|on| on != false) && self.permits(agent, &names, argument)
        };
        self.rows.iter().filter(is_offered).collect()
    }

    pub fn calls_mcp(&self, agent: &Value, server: &str, tool: &str) -> bool {
        let spellings: &[&str] = match self.id.as_str() {
            "claude-code" | "qwen-code" => &["mcp__S__T", "mcp__S"],
            "copilot-cli" | "vscode" => &["S/T", "S"],
            "gemini-cli" => &["mcp_S_T", "mcp_S_*", "mcp_*"],
            "opencode" => &["S_T"],
            "kiro" => &["@S/T", "@S", "@mcp"],
            "mistral-vibe" => return false,
            _ => return true,
        };
        let names: Vec<_> = spellings.iter().map(|it| it.replace('S', server).replace('T', tool)).collect();
        self.permits(agent, &names.iter().map(String::as_str).collect::<Vec<_>>(), "")
    }

    fn permits(&self, agent: &Value, names: &[&str], argument: &str) -> bool {
        let (allowlist, denylist) = match self.id.as_str() {
            "claude-code" | "qwen-code" => ("tools", "disallowedTools"),
            "copilot-cli" | "vscode" | "gemini-cli" => ("tools", ""),
            "kiro" => ("tools", "excludedTools"),
            "mistral-vibe" => ("enabled_tools", "disabled_tools"),
            "opencode" => return last_rule_permits(&agent["permission"], names[0], argument),
            "codex" | "goose" => return true,
            "cursor" => {
                return agent["readonly"] != true
                    || !["StrReplace", "Write", "Delete", "EditNotebook"].contains(&names[0]);
            }
            other => panic!("the oracle does not know {other}"),
        };
        // None of these hosts enforces what is in parentheses.
        let covers = |entry: &&str| match self.id.as_str() {
            // It looks a server up by its name.
            "gemini-cli" => *entry == "*" || names.contains(entry),
            _ => names.iter().any(|name| matches(entry.split('(').next().unwrap(), name)),
        };
        let ignores_empty_list = matches!(self.id.as_str(), "qwen-code" | "mistral-vibe");
        let allowed = words(&agent[allowlist]).filter(|entries| !(entries.is_empty() && ignores_empty_list));
        allowed.is_none_or(|entries| entries.iter().any(covers))
            && !words(&agent[denylist]).is_some_and(|entries| entries.iter().any(covers))
    }
}

fn matches(pattern: &str, text: &str) -> bool {
    WildMatch::new(pattern).matches(text)
}

/// OpenCode's rules: the last that matches decides, and with none the call goes through.
fn last_rule_permits(rules: &Value, name: &str, argument: &str) -> bool {
    let mut for_tool = rules.as_object().into_iter().flatten().filter(|(key, _)| matches(key, name)).rev();
    let verdict = for_tool.find_map(|(_, rule)| match rule.as_object() {
        Some(patterns) => patterns.iter().rev().find(|(pattern, _)| matches(pattern, argument)).map(|it| it.1),
        None => Some(rule),
    });
    verdict.is_none_or(|verdict| verdict != "deny")
}
