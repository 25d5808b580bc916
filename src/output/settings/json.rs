//! A settings file in JSON, with comments or without.

use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::SettingsDocument;
use crate::syntax::emit::SettingsEntry;

pub struct Json {
    root: CstRootNode,
    top: CstObject,
}

impl Json {
    pub fn parse(text: &str) -> Result<Self, String> {
        let root = CstRootNode::parse(if text.trim().is_empty() { "{}\n" } else { text }, &Default::default());
        let root = root.map_err(|error| error.to_string())?;
        let top = root.object_value_or_create().ok_or("it does not hold a JSON object")?;
        Ok(Self { root, top })
    }

    fn property(&self, keys: &[String]) -> Option<CstObjectProp> {
        let (key, parents) = keys.split_last()?;
        parents.iter().try_fold(self.top.clone(), |object, key| object.object_value(key))?.get(key)
    }
}

impl SettingsDocument for Json {
    fn get(&self, keys: &[String]) -> Option<Value> {
        self.property(keys)?.value()?.to_serde_value()
    }

    fn remove(&mut self, keys: &[String], item: Option<usize>) {
        let Some(property) = self.property(keys) else { return };
        match item {
            None => property.remove(),
            Some(index) => {
                let list = property.value().and_then(|value| value.as_array());
                if let Some(item) = list.and_then(|list| list.elements().into_iter().nth(index)) {
                    item.remove();
                }
            }
        }
        for depth in (1..=keys.len()).rev() {
            let Some(property) = self.property(&keys[..depth]) else { continue };
            let text = property.value().map(|value| value.to_string().split_whitespace().collect::<String>());
            if matches!(text.as_deref(), Some("{}" | "[]")) {
                property.remove();
            }
        }
    }

    fn put(&mut self, entry: &SettingsEntry) -> bool {
        let Some((key, parents)) = entry.keys.split_last() else { return true };
        let mut fits = true;
        let mut object = self.top.clone();
        for parent in parents {
            fits &= object.object_value_or_create(parent).is_some();
            object = object.object_value_or_set(parent);
        }
        if entry.in_list {
            fits &= object.array_value_or_create(key).is_some();
            object.array_value_or_set(key).append(input(&entry.value));
        } else if let Some(property) = object.get(key) {
            property.set_value(input(&entry.value));
        } else {
            object.append(key, input(&entry.value));
        }
        fits
    }

    fn text(&self) -> String {
        self.root.to_string()
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(on) => CstInputValue::Bool(*on),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, it)| (key.clone(), input(it))).collect())
        }
    }
}
