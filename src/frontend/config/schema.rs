//! The JSON Schema of `arcus.toml`. It is for editors, and says which keys each table has.

use std::borrow::Cow;
use std::ops::Range;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use strum::VariantArray;
use toml::de::{DeTable, DeValue};

use super::file::{self, ConfigFile};
use crate::diagnostics::Rule;

pub fn schema() -> serde_json::Value {
    // The draft that editors for TOML know best.
    SchemaSettings::draft07().into_generator().into_root_schema_for::<ConfigFile>().to_value()
}

pub struct UnknownKey {
    pub key: String,
    /// The keys that its table can have.
    pub known: Vec<String>,
}

/// The key at `place`, if its table cannot have it.
pub fn unknown_key(top: &DeTable, place: &Range<usize>) -> Option<UnknownKey> {
    let inside = |key: &str| top.get(key).map(|value| tables_in(value.get_ref())).unwrap_or_default();
    unknown_in::<ConfigFile>(vec![top], place)
        .or_else(|| unknown_in::<file::HostSection>(inside("host"), place))
        .or_else(|| unknown_in::<file::OnlySection>(inside("only"), place))
        .or_else(|| unknown_in::<file::Waive>(inside("waive"), place))
}

/// The tables that are items of a list, or values of a table.
fn tables_in<'a, 't>(value: &'a DeValue<'t>) -> Vec<&'a DeTable<'t>> {
    match value {
        DeValue::Array(items) => items.iter().filter_map(|item| item.get_ref().as_table()).collect(),
        DeValue::Table(table) => table.values().filter_map(|inner| inner.get_ref().as_table()).collect(),
        _ => Vec::new(),
    }
}

fn unknown_in<T: JsonSchema>(tables: Vec<&DeTable>, place: &Range<usize>) -> Option<UnknownKey> {
    let key = tables.into_iter().flat_map(DeTable::keys).find(|key| key.span() == *place)?.get_ref().to_string();
    let known: Vec<_> = schemars::schema_for!(T).get("properties")?.as_object()?.keys().cloned().collect();
    (!known.contains(&key)).then_some(UnknownKey { key, known })
}

/// Stand-ins for strings that have a closed set of values.
pub struct HostId;
pub struct RuleName;

impl JsonSchema for HostId {
    fn schema_name() -> Cow<'static, str> {
        "HostId".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "enum": crate::hosts::all_ids()})
    }
}

impl JsonSchema for RuleName {
    fn schema_name() -> Cow<'static, str> {
        "RuleName".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "enum": Rule::VARIANTS.iter().map(Rule::to_string).collect::<Vec<_>>()})
    }
}
