//! Fills in the placeholders of a recipe, and writes its files.

use serde_json::{Map, Value};

use crate::base::error::{Error, Result};
use crate::lab::probe::replace;
use crate::syntax::emit;

const TOOLS: &str = "{tools}";

/// Repeats each item or key that is `{tools}` for every name. Inside other text the names are joined by commas.
pub fn spread_tools(value: Value, names: &[&str]) -> Value {
    let spread = |value| spread_tools(value, names);
    match value {
        Value::String(text) => text.replace(TOOLS, &names.join(",")).into(),
        Value::Array(items) => {
            let mut spread_items = Vec::new();
            for item in items {
                if item == TOOLS {
                    spread_items.extend(names.iter().map(|name| Value::from(*name)));
                } else {
                    spread_items.push(spread(item));
                }
            }
            spread_items.into()
        }
        Value::Object(fields) => {
            let mut spread_fields = Map::new();
            for (key, value) in fields {
                if key == TOOLS {
                    spread_fields.extend(names.iter().map(|name| ((*name).to_owned(), value.clone())));
                } else {
                    spread_fields.insert(key, spread(value));
                }
            }
            spread_fields.into()
        }
        other => other,
    }
}

/// Replaces each placeholder in every string.
pub fn fill(value: &Value, placeholders: &[(&str, &str)]) -> Value {
    replace(value, &|text| placeholders.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to)))
}

/// The text of a file. It is TOML if its name says so, and otherwise JSON, which is YAML too.
pub fn render(path: &str, content: &Value) -> Result<String> {
    if path.ends_with(".toml") {
        toml::to_string(content).map_err(|error| Error::Bug(format!("{path} is no TOML: {error}")))
    } else {
        Ok(emit::json(content))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn tools_are_spread_in_place() {
        let given = json!({"deny": ["x", "{tools}", "--not={tools}"], "rules": {"*": 0, "{tools}": 1, "z": 2}});
        assert_eq!(
            spread_tools(given, &["b", "a"]).to_string(),
            r#"{"deny":["x","b","a","--not=b,a"],"rules":{"*":0,"b":1,"a":1,"z":2}}"#
        );
    }
}
