//! A settings file in TOML.

use serde_json::Value;
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, RawString, Table, TableLike};

use super::SettingsDocument;
use crate::syntax::emit::SettingsEntry;

pub struct Toml<'a> {
    original: &'a str,
    document: DocumentMut,
    is_changed: bool,
}

impl<'a> Toml<'a> {
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let document = text.parse().map_err(|error: toml_edit::TomlError| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            format!("{} on line {}", error.message(), before.matches('\n').count() + 1)
        })?;
        Ok(Self { original: text, document, is_changed: false })
    }

    fn parent(&mut self, keys: &[String]) -> Option<&mut dyn TableLike> {
        let top: &mut dyn TableLike = self.document.as_table_mut();
        keys.iter().try_fold(top, |table, key| table.get_mut(key)?.as_table_like_mut())
    }

    /// The comments of a table that goes are the user's, and move to the end of the file.
    fn keep_comments(&mut self, removed: &Table) {
        let above = removed.decor().prefix().and_then(RawString::as_str).filter(|text| text.contains('#'));
        let inner: String = removed.iter().map(|(key, _)| comments_of(removed, key)).collect();
        let rest = self.document.trailing().as_str().unwrap_or_default();
        let kept = [above.unwrap_or_default(), &comment_lines([removed.decor().suffix()]), &inner, rest].concat();
        self.document.set_trailing(kept);
    }

    /// A new table goes below everything, so that a setting that is commented out at the end stays where it belongs.
    fn move_to_end(&mut self, keys: &[String]) {
        let last_lines = self.document.trailing().as_str().unwrap_or_default().to_owned();
        let Some((key, parents)) = keys.split_last() else { return };
        let table = match self.parent(parents).and_then(|parent| parent.get_mut(key)) {
            Some(Item::ArrayOfTables(tables)) => tables.iter_mut().last(),
            item => item.and_then(Item::as_table_mut),
        };
        let Some(table) = table.filter(|table| table.position().is_none() && !table.is_dotted()) else { return };
        table.set_position(Some(isize::MAX));
        if last_lines.contains('#') {
            let line_end = if last_lines.ends_with('\n') { "" } else { "\n" };
            table.decor_mut().set_prefix(last_lines + line_end);
            self.document.set_trailing("");
        }
    }
}

/// The comments above and after one key, each on a line of its own.
fn comments_of(table: &Table, key: &str) -> String {
    let above = table.key(key).and_then(|key| key.leaf_decor().prefix());
    comment_lines([above, table.get(key).and_then(Item::as_value).and_then(|value| value.decor().suffix())])
}

fn comment_lines<const N: usize>(decors: [Option<&RawString>; N]) -> String {
    let lines = decors.into_iter().flatten().filter_map(RawString::as_str).flat_map(str::lines).map(str::trim);
    lines.filter(|line| line.starts_with('#')).flat_map(|line| [line, "\n"]).collect()
}

/// Changes values in place, so that their comments stay. Those of a key that goes move above the table.
fn update(table: &mut Table, new: InlineTable) {
    let gone = table.iter().filter(|(key, _)| !new.contains_key(key));
    let comments: String = gone.map(|(key, _)| comments_of(table, key)).collect();
    if !comments.is_empty() {
        let above = table.decor().prefix().and_then(RawString::as_str).unwrap_or_default().to_owned();
        table.decor_mut().set_prefix(above + &comments);
    }
    table.retain(|key, _| new.contains_key(key));
    for (key, mut value) in new {
        match table.get_mut(&key).and_then(Item::as_value_mut) {
            Some(old) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            None => {
                table.insert(&key, Item::Value(value));
            }
        }
    }
}

impl SettingsDocument for Toml<'_> {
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
                if let Some(list) = list.and_then(Item::as_array_mut)
                    && index < list.len()
                {
                    list.remove(index);
                }
                None
            }
        };
        if let Some(table) = removed {
            self.keep_comments(&table);
        }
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
            (Some(Item::Table(old)), toml_edit::Value::InlineTable(new)) => update(old, new),
            (_, toml_edit::Value::InlineTable(new)) => {
                parent.insert(key, Item::Table(new.into_table()));
            }
            (_, new) => {
                parent.insert(key, Item::Value(new));
            }
        }
        self.move_to_end(&entry.keys);
        fits
    }

    fn text(&self) -> String {
        if !self.is_changed {
            return self.original.to_owned();
        }
        let text = self.document.to_string();
        // The parser keeps no line ends.
        if self.original.contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text }
    }
}

fn list_of(first: toml_edit::Value) -> Item {
    match first {
        toml_edit::Value::InlineTable(table) => Item::ArrayOfTables(ArrayOfTables::from_iter([table.into_table()])),
        other => Item::Value(toml_edit::Value::from_iter([other])),
    }
}

/// TOML has no null, and no entry holds one.
pub fn value(json: &Value) -> toml_edit::Value {
    match json {
        Value::Null => "".into(),
        Value::Bool(on) => (*on).into(),
        Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().into(), Into::into),
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(value).collect(),
        Value::Object(fields) => fields.iter().map(|(key, it)| (key, value(it))).collect::<InlineTable>().into(),
    }
}
