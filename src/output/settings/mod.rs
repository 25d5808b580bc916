//! Edits arcus's own entries in a JSON or TOML file of the user's, whose keys, order and comments stay.

mod json;
mod toml;

pub use self::toml::value as toml_value;

use std::collections::HashSet;

use itertools::Itertools;
use serde_json::{Map, Value};

use crate::frontend::manifest::ListedEntry;
use crate::syntax::emit::SettingsEntry;

/// It names the format of a file, so what the user has added since needs it too.
const FORMAT_KEY: &str = "version";

pub struct Edit {
    /// `None` when nothing is left of the file.
    pub text: Option<String>,
    /// For each wanted entry, whether it is arcus's. One that the user had already stays the user's.
    pub is_owned: Vec<bool>,
    /// The keys whose value was the user's, or was changed by the user, and is replaced or removed in `text`.
    pub overruled: Vec<String>,
}

/// A parsed file that remembers how it was written.
trait SettingsDocument {
    fn get(&self, keys: &[String]) -> Option<Value>;
    /// Removes a value, or one item of it, and the lists and objects that held nothing else.
    fn remove(&mut self, keys: &[String], item: Option<usize>);
    /// False when a value of another type stood on the way and had to go.
    fn put(&mut self, entry: &SettingsEntry) -> bool;
    fn text(&self) -> String;
}

/// What has become of an entry that arcus wrote.
pub enum EntryState {
    Intact(SettingsEntry),
    Edited,
    Gone,
}

pub struct EditableSettings<'a> {
    byte_order_mark: &'static str,
    document: Box<dyn SettingsDocument + 'a>,
}

/// A value in the file. A list item comes with its index.
struct Held {
    item: Option<usize>,
    value: Value,
}

impl<'a> EditableSettings<'a> {
    /// Fails with the cause.
    pub fn parse(path: &str, bytes: &'a [u8]) -> Result<Self, String> {
        let text = std::str::from_utf8(bytes).map_err(|_| "it is not UTF-8")?;
        let (byte_order_mark, text) = text.strip_prefix('\u{feff}').map_or(("", text), |rest| ("\u{feff}", rest));
        let document: Box<dyn SettingsDocument> = if path.ends_with(".toml") {
            Box::new(toml::Toml::parse(text)?)
        } else {
            Box::new(json::Json::parse(text)?)
        };
        Ok(Self { byte_order_mark, document })
    }

    /// `written` are all the entries that arcus put in the file.
    pub fn standing(&self, entry: &ListedEntry, written: &[&ListedEntry]) -> EntryState {
        match self.find(entry).or_else(|| self.find_edited(entry, written)) {
            Some(Held { value, .. }) if entry.has_value(&value) => {
                EntryState::Intact(SettingsEntry { keys: entry.keys.clone(), in_list: entry.in_list, value })
            }
            Some(Held { value, .. }) if !is_among(written, &entry.keys, &value) => EntryState::Edited,
            _ => EntryState::Gone,
        }
    }

    /// Puts the `wanted` entries in place of those `written` before.
    pub fn edit(mut self, written: &[&ListedEntry], wanted: &[&SettingsEntry]) -> Edit {
        let listed: Vec<_> = wanted.iter().map(|entry| ListedEntry::of(entry)).collect();
        let known: Vec<_> = written.iter().copied().chain(&listed).collect();
        let mut overruled = Vec::new();

        let is_replaced =
            |old: &ListedEntry| listed.iter().any(|new| new == old || (!old.in_list && new.keys == old.keys));
        let mut stale: Vec<_> = written.iter().filter(|old| !is_replaced(old)).collect();
        stale.sort_by_key(|old| old.keys == [FORMAT_KEY]);
        for old in &stale {
            if old.keys == [FORMAT_KEY] && !self.has_only(FORMAT_KEY) {
                continue;
            }
            let Some(held) = self.find(old).or_else(|| self.find_edited(old, &known)) else { continue };
            if !is_among(written, &old.keys, &held.value) {
                overruled.push(old.keys.join("."));
            }
            self.document.remove(&old.keys, held.item);
        }

        let (mut is_owned, items) = (Vec::new(), self.items_beside(wanted));
        for (new, listed) in wanted.iter().zip(&listed) {
            let current = if new.in_list {
                items.contains(listed).then(|| new.value.clone())
            } else {
                self.document.get(&new.keys)
            };
            // The user's own item may resemble one that arcus has never written. Only a name cannot be had twice.
            let may_have_rival = current.is_none() && (written.contains(&listed) || item_name(new).is_some());
            let rival = if may_have_rival { self.find_edited(listed, &known) } else { None };
            let is_ours = current.as_ref().is_none_or(|value| is_among(written, &new.keys, value));
            let is_there = current.as_ref() == Some(&new.value);
            if !is_there && (!self.document.put(new) || !is_ours || rival.is_some()) {
                overruled.push(new.keys.join("."));
            }
            if let Some(rival) = rival {
                self.document.remove(&new.keys, rival.item);
            }
            is_owned.push(is_ours || !is_there);
        }

        let text = self.document.text();
        let is_emptied = !stale.is_empty() && matches!(text.split_whitespace().collect::<String>().as_str(), "" | "{}");
        Edit { text: (!is_emptied).then(|| format!("{}{text}", self.byte_order_mark)), is_owned, overruled }
    }

    /// What the lists hold that some of the entries are for.
    fn items_beside(&self, entries: &[&SettingsEntry]) -> HashSet<ListedEntry> {
        let mut held = HashSet::new();
        for keys in entries.iter().filter(|entry| entry.in_list).map(|entry| &entry.keys).unique() {
            let Some(Value::Array(items)) = self.document.get(keys) else { continue };
            held.extend(
                items
                    .into_iter()
                    .map(|value| ListedEntry::of(&SettingsEntry { keys: keys.clone(), in_list: true, value })),
            );
        }
        held
    }

    /// Whether the file has nothing but this key.
    fn has_only(&self, key: &str) -> bool {
        let text = self.document.text();
        serde_json::from_str::<Map<String, Value>>(&text).is_ok_and(|all| all.keys().all(|other| other == key))
    }

    /// What stands in an entry's place. A list item is found by its value.
    fn find(&self, entry: &ListedEntry) -> Option<Held> {
        if entry.in_list {
            return self.find_item(&entry.keys, |item| entry.has_value(item));
        }
        Some(Held { item: None, value: self.document.get(&entry.keys)? })
    }

    /// What an edit has made of a list item. It is none of the `known` ones.
    fn find_edited(&self, entry: &ListedEntry, known: &[&ListedEntry]) -> Option<Held> {
        self.find_item(&entry.keys, |item| entry.resembles(item) && !is_among(known, &entry.keys, item))
    }

    fn find_item(&self, keys: &[String], is_sought: impl Fn(&Value) -> bool) -> Option<Held> {
        let Value::Array(items) = self.document.get(keys)? else { return None };
        let (index, value) = items.into_iter().enumerate().find(|(_, item)| is_sought(item))?;
        Some(Held { item: Some(index), value })
    }
}

fn is_among(entries: &[&ListedEntry], keys: &[String], value: &Value) -> bool {
    entries.iter().any(|entry| entry.keys == keys && entry.has_value(value))
}

/// Whether a file can hold only one of the two.
pub fn compete(one: &SettingsEntry, other: &SettingsEntry) -> bool {
    let shares_place = !one.in_list || item_name(one).is_some_and(|name| item_name(other) == Some(name));
    one.keys == other.keys && one.value != other.value && shares_place
}

fn item_name(entry: &SettingsEntry) -> Option<&Value> {
    if entry.in_list { entry.value.get("name") } else { None }
}
