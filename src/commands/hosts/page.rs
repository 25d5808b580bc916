//! A host's table as a page. It follows the shape of the TOML, so a new section or column needs no code here.

use itertools::Itertools;
use serde_json::{Map, Value};

use crate::base::error::Result;
use crate::base::page::{MORE, Page, code};
use crate::hosts;

type TomlTable = Map<String, Value>;

/// A column that fewer than one row in this many has shares the column [`MORE`].
const RARE: usize = 3;
const LAST_COLUMNS: [&str; 3] = [MORE, "note", "evidence"];

/// The table as it is written, after the host's `id` and whether it is built by `default`.
pub fn table(id: &str) -> Result<TomlTable> {
    let (id, text) = hosts::check_any_id(id)?;
    let mut written: TomlTable = toml::from_str(text).map_err(|error| hosts::broken_table(id, &error))?;
    // The place among the hosts is no fact about this one.
    written.shift_remove("order");
    let added = [("id", Value::from(id)), ("default", hosts::DEFAULT_IDS.contains(&id).into())];
    Ok(added.into_iter().map(|(key, value)| (key.to_owned(), value)).chain(written).collect())
}

fn text<'a>(table: &'a TomlTable, key: &str) -> &'a str {
    table.get(key).and_then(Value::as_str).unwrap_or_default()
}

pub fn overview(tables: &[TomlTable]) -> Page {
    let row = |table: &TomlTable| {
        let built = if table.get("default") == Some(&Value::Bool(true)) { "by default" } else { "on request" };
        [&code(text(table, "id")), text(table, "name"), text(table, "version"), built].map(str::to_owned).to_vec()
    };
    let mut page = Page::default();
    page.table(["id", "host", "version", "built"], tables.iter().map(row).collect());
    page.paragraph("`arcus hosts ID` shows what a host does with each field, tool and model, and how that is known.");
    page
}

pub fn page(table: &TomlTable) -> Page {
    let mut page = Page::default();
    page.heading(1, text(table, "name"));
    page.paragraph(
        "Each fact has its evidence: `measured` on the real host, read in its `source` or `docs`, or `inferred`, \
         then the version. A field with no `support` is honoured. `docs/reference/hosts/README.md` explains the columns.",
    );
    add_section(&mut page, &[], table);
    page
}

/// The plain values of a table, then a section for each table or list of rows in it.
fn add_section(page: &mut Page, path: &[&str], table: &TomlTable) {
    let (sections, facts): (Vec<_>, Vec<_>) = table.iter().partition(|(_, value)| is_section(value));
    if !path.is_empty() && !facts.is_empty() {
        page.heading(2, code(path.join(".")));
    }
    page.facts(facts.into_iter().map(|(key, value)| (key, shown(value))));
    for (key, value) in sections {
        let path = [path, &[key]].concat();
        match value {
            Value::Object(table) => add_section(page, &path, table),
            rows => {
                page.heading(2, code(path.join(".")));
                add_rows(page, &rows.as_array().into_iter().flatten().filter_map(Value::as_object).collect_vec());
            }
        }
    }
}

fn is_section(value: &Value) -> bool {
    match value {
        Value::Object(table) => !table.is_empty(),
        Value::Array(rows) => !rows.is_empty() && rows.iter().all(Value::is_object),
        _ => false,
    }
}

fn add_rows(page: &mut Page, rows: &[&TomlTable]) {
    let keys = rows.iter().flat_map(|row| row.keys()).map(String::as_str).unique();
    let is_common = |key: &&str| {
        LAST_COLUMNS.contains(key) || rows.iter().filter(|row| row.contains_key(*key)).count() * RARE >= rows.len()
    };
    let (mut columns, rare): (Vec<_>, Vec<_>) = keys.partition(is_common);
    if !rare.is_empty() {
        columns.push(MORE);
    }
    columns.sort_by_key(|column| LAST_COLUMNS.iter().position(|last| last == column));
    let cell = |row: &TomlTable, column: &str| match row.get(column) {
        Some(value) => shown(value),
        None if column == MORE => {
            rare.iter().filter_map(|key| Some(format!("{key}: {}", shown(row.get(*key)?)))).join("\n")
        }
        None => String::new(),
    };
    page.table(&columns, rows.iter().map(|row| columns.iter().map(|column| cell(row, column)).collect()).collect());
}

/// Sentences stand as they are, and every other value is a literal.
fn shown(value: &Value) -> String {
    match value {
        Value::String(text) if text.contains(' ') && !text.starts_with(['?', '*', '{']) => text.clone(),
        Value::String(text) if text.is_empty() => code("\"\""),
        Value::String(text) => code(text),
        Value::Array(items) if items.is_empty() => "none".to_owned(),
        Value::Array(items) => items.iter().map(shown).join(", "),
        other => code(other),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(value: &Value) -> Vec<String> {
        match value {
            Value::Object(table) => {
                table.iter().flat_map(|(key, it)| [key.clone()].into_iter().chain(words(it))).collect()
            }
            Value::Array(items) => items.iter().flat_map(words).collect(),
            Value::String(text) => text.split(|c: char| !c.is_alphanumeric()).map(str::to_owned).collect(),
            other => vec![other.to_string()],
        }
    }

    #[test]
    fn a_page_leaves_out_no_key_and_no_value() {
        for id in hosts::all_ids() {
            let table = table(id).unwrap();
            let page = page(&table).to_markdown().replace('\\', "");
            for word in words(&table.into()).into_iter().unique() {
                assert!(page.contains(&word), "{id}: {word}");
            }
        }
    }
}
