//! The `arcus.toml` that `init` writes.

use toml::Value;

use crate::base::words::quoted;
use crate::hosts;

#[derive(Default)]
pub struct InitSettings {
    pub source: Option<String>,
    pub reference_prefix: Option<String>,
    pub own_fields: Vec<String>,
}

impl InitSettings {
    /// Authored text goes into values only, never into a comment, which a line break would end.
    pub fn to_toml(&self) -> String {
        let hosts = Value::from(hosts::DEFAULT_IDS.to_vec());
        let mut parts = vec![format!("# The hosts to build for; `arcus hosts` lists all.\nhosts = {hosts}\n")];
        let mut add = |comment: &str, key: &str, value: Value| parts.push(format!("# {comment}\n{key} = {value}\n"));
        if let Some(source) = &self.source {
            add("The folder that is compiled.", "source", source.as_str().into());
        }
        if let Some(prefix) = &self.reference_prefix {
            let comment = "`<prefix>:<name>` in a prompt refers to an item, as `<plugin>:<name>` does.";
            add(comment, "reference-prefix", prefix.as_str().into());
        }
        if !self.own_fields.is_empty() {
            add(
                "Keys that are for your own tooling. They reach no host.",
                "own-fields",
                self.own_fields.clone().into(),
            );
        }
        parts.join("\n")
    }

    pub fn in_words(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some(folder) = &self.source {
            lines.push(format!("the source is `{folder}`"));
        }
        if let Some(prefix) = &self.reference_prefix {
            lines.push(format!("the reference prefix is `{prefix}`"));
        }
        if !self.own_fields.is_empty() {
            lines.push(format!("own fields, which reach no host: {}", quoted(&self.own_fields, "and")));
        }
        lines
    }
}
