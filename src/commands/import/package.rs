//! What a package manager's package has besides agents, skills and commands.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::base::paths::join_path;
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::native::{self, Survey};
use crate::frontend::source::definition::name_fault;
use crate::hosts::Carrier;

const DESCRIBING: [&str; 3] = ["version", "description", "license"];

/// A package's own manifest, or else only a name after the folder. The rest of a package is named in findings.
pub fn manifest(survey: &Survey, findings: &mut Vec<Finding>) -> Value {
    let mut package = Value::Null;
    for carrier in &survey.tables.carriers {
        let top = carrier.layout.agents.split('/').next().unwrap_or_default();
        if survey.files.iter().any(|file| file.folder.split('/').next() == Some(top)) {
            package = native::carrier_manifest(carrier, &survey.root).unwrap_or_default();
            findings.extend(left_behind(survey, carrier, top, &package));
        }
    }
    let folder = survey.root.path.file_name().unwrap_or_default().to_string_lossy();
    let name = package["name"].as_str().unwrap_or(&folder).to_lowercase();
    let name = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).join("-");
    let mut manifest = json!({ "name": if name_fault(&name).is_none() { &name } else { "imported" } });
    for key in DESCRIBING.into_iter().filter(|key| package[key].is_string()) {
        manifest[key] = package[key].clone();
    }
    manifest
}

/// The entries of the package's folder `top`, and the keys of its manifest, that the source does not have.
fn left_behind(survey: &Survey, carrier: &Carrier, top: &str, package: &Value) -> Vec<Finding> {
    let finding = |path: &str, message: String| {
        Finding::new(Rule::NotImported, &Span::path_only(survey.root.shown_path(path)), message)
            .help("write it again in the source's terms, or go on installing it from the package")
    };
    let entries = survey.root.files.list(&survey.root.path.join(top)).into_iter().flatten();
    let paths = entries.map(|entry| join_path(top, &entry.name.to_string_lossy())).sorted();
    let paths = paths.filter(|path| survey.files.iter().all(|file| file.folder != *path));
    let paths = paths.map(|path| finding(&path, "a package's hooks, instructions and other parts are left out".into()));

    let is_taken = |key: &str| key == "name" || key == carrier.targets.key || DESCRIBING.contains(&key);
    let keys = package.as_object().into_iter().flatten().filter(|(key, value)| !is_taken(key) && !is_empty(value));
    let file = carrier.layout.manifest.as_deref().unwrap_or_default();
    paths.chain(keys.map(|(key, _)| finding(file, format!("the package's `{key}` is left out")))).collect()
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(map) => map.values().all(is_empty),
        other => other.is_null(),
    }
}
