//! The JSON Schema of `arcus.toml`, for editors.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use strum::VariantArray;

use super::file::File;
use crate::diagnostics::Rule;

pub fn schema() -> serde_json::Value {
    // The draft that editors for TOML know best.
    SchemaSettings::draft07().into_generator().into_root_schema_for::<File>().to_value()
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
