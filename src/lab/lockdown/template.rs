//! Fills in the placeholders of a recipe, and writes its files.

use serde_json::Value;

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
            let each = |item| {
                if item == TOOLS { names.iter().map(|name| (*name).into()).collect() } else { vec![spread(item)] }
            };
            items.into_iter().flat_map(each).collect()
        }
        Value::Object(fields) => {
            let each = |(key, value): (String, Value)| match key == TOOLS {
                true => names.iter().map(|name| ((*name).to_owned(), value.clone())).collect(),
                false => vec![(key, spread(value))],
            };
            fields.into_iter().flat_map(each).collect()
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
