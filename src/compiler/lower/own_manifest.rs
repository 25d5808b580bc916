//! Puts the fields that `arcus.toml` sets for one host into its manifest, with paths that lead to the shipped files.

use serde_json::Value as Json;

use super::{Fate, FieldFate, Unit};
use crate::diagnostics::{Finding, Rule};
use crate::hosts::reader::{Header, Reader};
use crate::hosts::{FieldRow, ManifestField};
use crate::ir::Kind;

/// Gives the fate of each field.
pub fn lower(unit: Unit, reader: Reader, header: &mut Header, findings: &mut Vec<Finding>) -> Vec<FieldFate> {
    let mut fates = Vec::new();
    for field in reader.host.config.manifest.iter().filter(|field| field.is_for(&unit.plugin.name)) {
        // Outside plugin scope there is no manifest.
        let Some(row) = reader.host.key(Kind::Plugin, reader.scope, &field.key.value) else { continue };
        let fate = match with_shipped_paths(unit, reader, row, field, &field.value) {
            Ok(value) => {
                insert(header, &field.key.value, value);
                Fate::Kept
            }
            Err(finding) => {
                findings.push(finding);
                Fate::Refused
            }
        };
        let (key, span) = (field.key.value.clone(), field.key.span.clone());
        fates.push(FieldFate { key, span, fate, detail: "from arcus.toml".to_owned() });
    }
    fates
}

fn insert(header: &mut Header, key: &str, value: Json) {
    let Some((outer, inner)) = key.split_once('.') else {
        header.insert(key.to_owned(), value);
        return;
    };
    if let Json::Object(fields) = header.entry(outer).or_insert_with(|| Header::new().into()) {
        insert(fields, inner, value);
    }
}

fn with_shipped_paths(
    unit: Unit,
    reader: Reader,
    row: &FieldRow,
    field: &ManifestField,
    value: &Json,
) -> Result<Json, Finding> {
    if let Json::Array(items) = value {
        return items.iter().map(|item| with_shipped_paths(unit, reader, row, field, item)).collect();
    }
    let path = value.as_str().and_then(|text| row.file_named_by(text));
    let (Some(path), Some(form)) = (path, &row.file) else { return Ok(value.clone()) };
    let shown = unit.plugin.shown_path(&path);
    if unit.plugin.resource(&path).is_none() || !unit.target.project.is_built(&shown, reader.host.id) {
        let message = format!("`{}` names `{shown}`, which does not ship", field.key.value);
        let help = "give the path from the plugin's root; if the file is there, name it under `include`";
        return Err(Finding::new(Rule::UnshippedFile, &field.key.span, message).for_host(reader.host.id).help(help));
    }
    Ok(format!("{}{}", form.prefix, unit.in_root(&path)).into())
}
