//! The rows of a table as plain data, so that a new kind of row needs no new code here.

use serde_json::{Map, Value};

/// What a row says by leaving a key out.
const UNSAID: [(&str, &str); 2] = [("support", "honoured"), ("offered", "by-default")];
/// The keys that tell a row from its neighbours, the most telling first.
const NAMING: [&str; 7] = ["name", "is", "key", "fields", "folder", "paths", "serves"];

/// Any part of a table that has `evidence`.
#[derive(Debug)]
pub struct Row {
    /// The keys that lead to it, as in `tools.rows`.
    pub section: String,
    pub data: Value,
}

pub fn all(table: &Value) -> Vec<Row> {
    let mut rows = Vec::new();
    collect("", table, &mut rows);
    rows
}

fn collect(section: &str, value: &Value, rows: &mut Vec<Row>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect(section, item, rows)),
        Value::Object(keys) => {
            if keys.contains_key("evidence") {
                rows.push(Row { section: section.to_owned(), data: value.clone() });
            }
            for (key, inner) in keys {
                collect(format!("{section}.{key}").trim_start_matches('.'), inner, rows);
            }
        }
        _ => {}
    }
}

/// A value as the list of its words: none, one, or each of a list.
pub fn words(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(words).collect(),
        other => vec![other.to_string()],
    }
}

impl Row {
    pub fn is_measured(&self) -> bool {
        self.data["evidence"].as_str().is_some_and(|evidence| evidence.starts_with("measured "))
    }

    pub fn probe(&self) -> Option<&str> {
        self.data["probe"].as_str()
    }

    /// The value at a path such as `address.typed`.
    pub fn get(&self, path: &str) -> &Value {
        path.split('.').fold(&self.data, |value, key| &value[key])
    }

    /// Whether the row has, for every key, one of the values given. `true` stands for any value.
    pub fn says(&self, claims: &Map<String, Value>) -> bool {
        claims.iter().all(|(key, claimed)| {
            let mut said = words(self.get(key));
            if said.is_empty() {
                said.extend(UNSAID.iter().filter(|(unsaid, _)| unsaid == key).map(|(_, word)| (*word).to_owned()));
            }
            said.iter().any(|word| (*claimed == true && word != "false") || words(claimed).contains(word))
        })
    }

    /// As in `fields: effort on agent`.
    pub fn label(&self) -> String {
        let name = NAMING.iter().map(|key| words(self.get(key))).find(|name| !name.is_empty());
        let part = |joint: &str, words: Vec<String>| {
            if words.is_empty() { String::new() } else { format!("{joint}{}", words.join(", ")) }
        };
        let (kinds, scopes) = (words(self.get("on")), words(self.get("scopes")));
        [self.section.clone(), part(": ", name.unwrap_or_default()), part(" on ", kinds), part(" in ", scopes)].concat()
    }
}
