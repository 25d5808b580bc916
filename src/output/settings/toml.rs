//! A settings file in TOML.

use serde_json::Value;
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike};

use super::Document;
use crate::emit::SettingsEntry;

pub struct Toml<'a> {
    original: &'a str,
    document: DocumentMut,
    is_changed: bool,
}

impl<'a> Toml<'a> {
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let document = text.parse().map_err(|error: toml_edit::TomlError| error.message().to_owned())?;
        Ok(Self { original: text, document, is_changed: false })
    }

    fn parent(&mut self, keys: &[String]) -> Option<&mut dyn TableLike> {
        let top: &mut dyn TableLike = self.document.as_table_mut();
        keys.iter().try_fold(top, |table, key| table.get_mut(key)?.as_table_like_mut())
    }

    /// A comment above a table that goes is the user's, and moves to the end of the file.
    fn keep_comment(&mut self, removed: Option<&Table>) {
        let comment = removed.and_then(|table| table.decor().prefix()?.as_str()).filter(|text| text.contains('#'));
        let rest = self.document.trailing().as_str().unwrap_or_default();
        self.document.set_trailing([comment.unwrap_or_default(), rest].concat());
    }
}

impl Document for Toml<'_> {
    fn get(&self, keys: &[String]) -> Option<Value> {
        let all = ::toml::from_str::<::toml::Value>(&self.document.to_string()).ok()?;
        serde_json::to_value(keys.iter().try_fold(&all, |value, key| value.get(key))?).ok()
    }

    fn remove(&mut self, keys: &[String], index: Option<usize>) {
        self.is_changed = true;
        let Some((key, parents)) = keys.split_last() else { return };
        let Some(parent) = self.parent(parents) else { return };
        let removed = match (index, parent.get_mut(key)) {
            (None, _) => parent.remove(key).and_then(|item| item.into_table().ok()),
            (Some(index), Some(Item::ArrayOfTables(tables))) if index < tables.len() => Some(tables.remove(index)),
            (Some(index), list) => {
                list.and_then(Item::as_array_mut).filter(|it| index < it.len()).map(|it| it.remove(index));
                None
            }
        };
        // A table with no header of its own, and a list of no tables, leave no text.
        self.keep_comment(removed.as_ref());
    }

    fn put(&mut self, entry: &SettingsEntry) -> bool {
        self.is_changed = true;
        let Some((key, parents)) = entry.keys.split_last() else { return true };
        let mut fits = true;
        let mut parent: &mut dyn TableLike = self.document.as_table_mut();
        for name in parents {
            if !parent.get(name).is_some_and(Item::is_table_like) {
                let mut table = Table::new();
                table.set_implicit(true);
                fits &= parent.insert(name, Item::Table(table)).is_none();
            }
            let Some(inner) = parent.get_mut(name).and_then(Item::as_table_like_mut) else { return false };
            parent = inner;
        }
        let new = value(&entry.value);
        match (parent.get_mut(key), new) {
            (Some(Item::Value(toml_edit::Value::Array(list))), new) if entry.in_list => list.push(new),
            (Some(Item::ArrayOfTables(list)), toml_edit::Value::InlineTable(new)) if entry.in_list => {
                list.push(new.into_table());
            }
            (_, new) if entry.in_list => fits &= parent.insert(key, list_of(new)).is_none(),
            (Some(Item::Table(old)), toml_edit::Value::InlineTable(new)) => {
                old.clear();
                old.extend(new);
            }
            (_, toml_edit::Value::InlineTable(new)) => drop(parent.insert(key, Item::Table(new.into_table()))),
            (_, new) => drop(parent.insert(key, Item::Value(new))),
        }
        fits
    }

    fn text(&self) -> String {
        match self.is_changed {
            false => self.original.to_owned(),
            // The parser keeps no line ends.
            true if self.original.contains("\r\n") => {
                self.document.to_string().replace("\r\n", "\n").replace('\n', "\r\n")
            }
            true => self.document.to_string(),
        }
    }
}

fn list_of(first: toml_edit::Value) -> Item {
    match first {
        toml_edit::Value::InlineTable(table) => Item::ArrayOfTables(ArrayOfTables::from_iter([table.into_table()])),
        other => Item::Value(toml_edit::Value::from_iter([other])),
    }
}

/// TOML has no null, and no entry holds one.
fn value(json: &Value) -> toml_edit::Value {
    match json {
        Value::Null => "".into(),
        Value::Bool(on) => (*on).into(),
        Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().into(), Into::into),
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(value).collect(),
        Value::Object(fields) => fields.iter().map(|(key, it)| (key, value(it))).collect::<InlineTable>().into(),
    }
}
