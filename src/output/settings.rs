//! Edits arcus's own entries in a JSON file of the user's, whose keys, order and comments stay.

use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use crate::emit::SettingsEntry;

pub struct Edit {
    /// `None` when nothing is left of the file.
    pub text: Option<String>,
    /// For each wanted entry, whether it is arcus's. One that the user had already stays the user's.
    pub is_owned: Vec<bool>,
    /// The keys whose value was the user's, or was changed by the user, and is replaced or removed in `text`.
    pub overruled: Vec<String>,
}

/// `written` are the entries that arcus put there before. Fails when the file is not a JSON object.
pub fn edit(text: &str, written: &[&SettingsEntry], wanted: &[&SettingsEntry]) -> Result<Edit, String> {
    let (mark, json) = text.strip_prefix('\u{feff}').map_or(("", text), |json| ("\u{feff}", json));
    let root = CstRootNode::parse(if json.trim().is_empty() { "{}\n" } else { json }, &Default::default());
    let root = root.map_err(|error| error.to_string())?;
    let top = root.object_value_or_create().ok_or("it does not hold a JSON object")?;
    let mut overruled = Vec::new();
    let was_written = |keys: &[String], value: &Value| written.iter().any(|it| it.keys == keys && it.value == *value);

    let is_replaced =
        |old: &SettingsEntry| wanted.iter().any(|new| **new == *old || (!old.in_list && new.keys == old.keys));
    let stale: Vec<_> = written.iter().filter(|old| !is_replaced(old)).collect();
    for old in &stale {
        if find(&top, old).is_some_and(|(_, value)| !was_written(&old.keys, &value)) {
            overruled.push(old.keys.join("."));
        }
        remove(&top, old);
    }
    let mut is_owned = Vec::new();
    for new in wanted {
        let current = find(&top, new).map(|(_, value)| value);
        if let Some(edited) = edited_item(&top, new, wanted).filter(|_| current.is_none() && written.contains(new)) {
            edited.remove();
            overruled.push(new.keys.join("."));
        }
        let is_ours = current.as_ref().is_none_or(|value| was_written(&new.keys, value));
        let is_there = current.as_ref() == Some(&new.value);
        if !is_there && (!put(&top, new) || !is_ours) {
            overruled.push(new.keys.join("."));
        }
        is_owned.push(is_ours || !is_there);
    }
    let edited = root.to_string();
    let is_emptied = !stale.is_empty() && edited.split_whitespace().collect::<String>() == "{}";
    Ok(Edit { text: (!is_emptied).then(|| format!("{mark}{edited}")), is_owned, overruled })
}

/// Whether the file has an entry, with its value.
pub fn holds(text: &str, entry: &SettingsEntry) -> bool {
    let root = CstRootNode::parse(text.trim_start_matches('\u{feff}'), &Default::default()).ok();
    root.as_ref().and_then(|root| find(&root.object_value()?, entry)).is_some_and(|(_, value)| value == entry.value)
}

fn descend(top: &CstObject, keys: &[String]) -> Option<CstObject> {
    keys.iter().try_fold(top.clone(), |object, key| object.object_value(key))
}

/// What stands in an entry's place: the node to remove it by, and its value. A list item is found by its value.
fn find(top: &CstObject, entry: &SettingsEntry) -> Option<(CstNode, Value)> {
    let (key, parents) = entry.keys.split_last()?;
    let property = descend(top, parents)?.get(key)?;
    if !entry.in_list {
        return Some((property.clone().into(), property.value()?.to_serde_value()?));
    }
    let mut items = property.value()?.as_array()?.elements().into_iter();
    Some((items.find(|item| item.to_serde_value().as_ref() == Some(&entry.value))?, entry.value.clone()))
}

/// What became of a list item that is gone: another item that still has its longest text, such as a hook's command.
fn edited_item(top: &CstObject, entry: &SettingsEntry, wanted: &[&SettingsEntry]) -> Option<CstNode> {
    let (key, parents) = entry.keys.split_last().filter(|_| entry.in_list)?;
    let mut items = descend(top, parents)?.array_value(key)?.elements().into_iter();
    let is_edit =
        |value: Value| longest_text(&value) == longest_text(&entry.value) && wanted.iter().all(|it| it.value != value);
    items.find(|item| item.to_serde_value().is_some_and(is_edit))
}

fn longest_text(value: &Value) -> &str {
    let texts: Vec<_> = match value {
        Value::Array(items) => items.iter().map(longest_text).collect(),
        Value::Object(fields) => fields.values().map(longest_text).collect(),
        other => other.as_str().into_iter().collect(),
    };
    texts.into_iter().max_by_key(|text| text.len()).unwrap_or_default()
}

/// Removes an entry, and the lists and objects that held nothing else.
fn remove(top: &CstObject, entry: &SettingsEntry) {
    let Some((node, _)) = find(top, entry) else { return };
    node.remove();
    for (key, parents) in (1..=entry.keys.len()).rev().filter_map(|depth| entry.keys[..depth].split_last()) {
        let Some(property) = descend(top, parents).and_then(|object| object.get(key)) else { continue };
        let text = property.value().map(|value| value.to_string().split_whitespace().collect::<String>());
        if matches!(text.as_deref(), Some("{}" | "[]")) {
            property.remove();
        }
    }
}

/// False when a value of another type stood on the way and had to go.
fn put(top: &CstObject, entry: &SettingsEntry) -> bool {
    let Some((key, parents)) = entry.keys.split_last() else { return true };
    let mut fits = true;
    let mut object = top.clone();
    for parent in parents {
        fits &= object.object_value_or_create(parent).is_some();
        object = object.object_value_or_set(parent);
    }
    if entry.in_list {
        fits &= object.array_value_or_create(key).is_some();
        object.array_value_or_set(key).append(input(&entry.value));
    } else if let Some(property) = object.get(key) {
        property.set_value(input(&entry.value));
    } else {
        object.append(key, input(&entry.value));
    }
    fits
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(on) => CstInputValue::Bool(*on),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, it)| (key.clone(), input(it))).collect())
        }
    }
}
