//! The keys and values of `arcus.toml`, from its schema.

use serde_json::Value;

use super::Choice;
use super::context::KeyPath;
use crate::frontend::config;

pub fn choices(path: &KeyPath) -> Vec<Choice> {
    let schema = config::schema();
    let mut shapes = forms(&schema, &schema);
    for key in &path.keys {
        shapes = shapes.iter().flat_map(|shape| forms(&schema, &shape["properties"][key])).collect();
    }
    let mut choices = Vec::new();
    for shape in shapes {
        if path.is_value {
            let words = shape["enum"].as_array().into_iter().flatten().chain([&shape["const"]]);
            choices.extend(words.filter_map(Value::as_str).map(|word| Choice::value(word, "")));
        } else {
            for (key, inner) in shape["properties"].as_object().into_iter().flatten() {
                choices.push(Choice::key(key, inner["description"].as_str().unwrap_or_default()));
            }
        }
    }
    choices
}

/// A part of the schema, with all that it refers to, offers as alternatives, or has as the items of a list.
fn forms<'a>(schema: &'a Value, part: &'a Value) -> Vec<&'a Value> {
    let mut inner = Vec::new();
    inner.extend(part["$ref"].as_str().and_then(|way| schema.pointer(way.trim_start_matches('#'))));
    inner.extend(part.get("items"));
    for key in ["allOf", "anyOf", "oneOf"] {
        inner.extend(part[key].as_array().into_iter().flatten());
    }
    [part].into_iter().chain(inner.into_iter().flat_map(|inner| forms(schema, inner))).collect()
}
