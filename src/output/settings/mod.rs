//! Edits arcus's own entries in a JSON or TOML file of the user's, whose keys, order and comments stay.

mod json;
mod toml;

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

/// A parsed file that remembers how it was written.
trait Document {
    fn get(&self, keys: &[String]) -> Option<Value>;
    /// Removes a value, or one item of it, and the lists and objects that held nothing else.
    fn remove(&mut self, keys: &[String], item: Option<usize>);
    /// False when a value of another type stood on the way and had to go.
    fn put(&mut self, entry: &SettingsEntry) -> bool;
    fn text(&self) -> String;
}

/// `written` are the entries that arcus put there before. Fails when the file does not parse.
pub fn edit(path: &str, text: &str, written: &[&SettingsEntry], wanted: &[&SettingsEntry]) -> Result<Edit, String> {
    let (mark, text) = text.strip_prefix('\u{feff}').map_or(("", text), |rest| ("\u{feff}", rest));
    let mut edit = match path.ends_with(".toml") {
        true => apply(&mut toml::Toml::parse(text)?, written, wanted),
        false => apply(&mut json::Json::parse(text)?, written, wanted),
    };
    edit.text = edit.text.map(|text| format!("{mark}{text}"));
    Ok(edit)
}

/// Whether the file has an entry, with its value.
pub fn holds(path: &str, text: &str, entry: &SettingsEntry) -> bool {
    edit(path, text, &[], &[entry]).is_ok_and(|edit| edit.is_owned == [false])
}

fn apply(file: &mut impl Document, written: &[&SettingsEntry], wanted: &[&SettingsEntry]) -> Edit {
    let mut overruled = Vec::new();
    let was_written = |keys: &[String], value: &Value| written.iter().any(|it| it.keys == keys && it.value == *value);

    let is_replaced =
        |old: &SettingsEntry| wanted.iter().any(|new| **new == *old || (!old.in_list && new.keys == old.keys));
    let stale: Vec<_> = written.iter().filter(|old| !is_replaced(old)).collect();
    for old in &stale {
        let Some((item, value)) = find(file, old) else { continue };
        if !was_written(&old.keys, &value) {
            overruled.push(old.keys.join("."));
        }
        file.remove(&old.keys, item);
    }
    let mut is_owned = Vec::new();
    for new in wanted {
        let current = find(file, new).map(|(_, value)| value);
        let rival = rival_item(file, new, wanted, written.contains(new)).filter(|_| current.is_none());
        let is_ours = current.as_ref().is_none_or(|value| was_written(&new.keys, value));
        let is_there = current.as_ref() == Some(&new.value);
        if !is_there && (!file.put(new) || !is_ours || rival.is_some()) {
            overruled.push(new.keys.join("."));
        }
        if rival.is_some() {
            file.remove(&new.keys, rival);
        }
        is_owned.push(is_ours || !is_there);
    }
    let text = file.text();
    let is_emptied = !stale.is_empty() && matches!(text.split_whitespace().collect::<String>().as_str(), "" | "{}");
    Edit { text: (!is_emptied).then_some(text), is_owned, overruled }
}

/// What stands in an entry's place. A list item is found by its value, and comes with its index.
fn find(file: &impl Document, entry: &SettingsEntry) -> Option<(Option<usize>, Value)> {
    let value = file.get(&entry.keys)?;
    if !entry.in_list {
        return Some((None, value));
    }
    Some((Some(value.as_array()?.iter().position(|item| *item == entry.value)?), entry.value.clone()))
}

/// Another item in the place of a list item: one of the same name, or what an edit has made of one that arcus wrote.
/// That still has its longest text, such as a hook's command.
fn rival_item(
    file: &impl Document,
    entry: &SettingsEntry,
    wanted: &[&SettingsEntry],
    was_written: bool,
) -> Option<usize> {
    let is_rival = |item: &Value| match item_name(entry) {
        Some(name) => item.get("name") == Some(name),
        None => was_written && longest_text(item) == longest_text(&entry.value),
    };
    let items = file.get(&entry.keys).filter(|_| entry.in_list)?;
    items.as_array()?.iter().position(|item| is_rival(item) && wanted.iter().all(|it| it.value != *item))
}

/// Whether a file can hold only one of the two.
pub fn compete(one: &SettingsEntry, other: &SettingsEntry) -> bool {
    let shares_place = !one.in_list || item_name(one).is_some_and(|name| item_name(other) == Some(name));
    one.keys == other.keys && one.value != other.value && shares_place
}

fn item_name(entry: &SettingsEntry) -> Option<&Value> {
    entry.value.get("name").filter(|_| entry.in_list)
}

fn longest_text(value: &Value) -> &str {
    let texts: Vec<_> = match value {
        Value::Array(items) => items.iter().map(longest_text).collect(),
        Value::Object(fields) => fields.values().map(longest_text).collect(),
        other => other.as_str().into_iter().collect(),
    };
    texts.into_iter().max_by_key(|text| text.len()).unwrap_or_default()
}
