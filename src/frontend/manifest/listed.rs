//! An entry as the manifest lists it: by hashes, since its value may hold a secret.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::digest;
use crate::syntax::emit::SettingsEntry;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(from = "Stored")]
pub struct ListedEntry {
    pub keys: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_list: bool,
    sha256: String,
    /// By which a list item is known after an edit.
    #[serde(skip_serializing_if = "Option::is_none")]
    mark: Option<String>,
}

/// In any format of the manifest.
#[derive(Deserialize)]
struct Stored {
    keys: Vec<String>,
    #[serde(default)]
    in_list: bool,
    #[serde(default)]
    value: Value,
    sha256: Option<String>,
    mark: Option<String>,
}

impl From<Stored> for ListedEntry {
    fn from(Stored { keys, in_list, value, sha256, mark }: Stored) -> Self {
        match sha256 {
            Some(sha256) => Self { keys, in_list, sha256, mark },
            None => Self::of(&SettingsEntry { keys, in_list, value }),
        }
    }
}

impl ListedEntry {
    pub fn of(entry: &SettingsEntry) -> Self {
        let mark = if entry.in_list { mark_of(&entry.value) } else { None };
        Self { keys: entry.keys.clone(), in_list: entry.in_list, sha256: hash_of(&entry.value), mark }
    }

    pub fn has_value(&self, value: &Value) -> bool {
        self.sha256 == hash_of(value)
    }

    /// Whether a list item has the same name or, without a name, the same longest text, such as a hook's command.
    pub fn resembles(&self, item: &Value) -> bool {
        self.mark.is_some() && self.mark == mark_of(item)
    }
}

/// The order of keys does not count, since hosts write their settings anew.
fn hash_of(value: &Value) -> String {
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    digest::of_text(&sorted.to_string()).sha256
}

fn mark_of(item: &Value) -> Option<String> {
    let text = item.get("name").and_then(Value::as_str).unwrap_or_else(|| longest_text(item));
    (!text.is_empty()).then(|| digest::short(text))
}

fn longest_text(value: &Value) -> &str {
    let texts: Vec<_> = match value {
        Value::Array(items) => items.iter().map(longest_text).collect(),
        Value::Object(fields) => fields.values().map(longest_text).collect(),
        other => other.as_str().into_iter().collect(),
    };
    texts.into_iter().max_by_key(|text| (text.len(), *text)).unwrap_or_default()
}
