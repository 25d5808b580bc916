//! The `arcus.toml` that `init` writes.

use toml::Value;

use crate::base::words::quoted;
use crate::hosts;

#[derive(Default)]
pub struct Settings {
    pub source: Option<String>,
    pub reference_prefix: Option<String>,
    pub own_fields: Vec<String>,
}

impl Settings {
    /// Authored text goes into values only, never into a comment, which a line break would end.
    pub fn to_toml(&self) -> String {
        let hosts = Value::from(hosts::DEFAULT_IDS.to_vec());
        let mut parts = vec![format!("# The hosts to build for; `arcus hosts` lists all.\nhosts = {hosts}\n")];
        let mut add = |comment: &str, key: &str, value: Option<Value>| {
            parts.extend(value.map(|value| format!("# {comment}\n{key} = {value}\n")));
        };
        add("The plugin's folder.", "source", self.source.clone().map(Value::from));
        add(
            "`<prefix>:<name>` in a prompt refers to an item, as `<plugin>:<name>` does.",
            "reference-prefix",
            self.reference_prefix.clone().map(Value::from),
        );
        add(
            "Keys that are for your own tooling. They reach no host.",
            "own-fields",
            Some(self.own_fields.clone()).filter(|keys| !keys.is_empty()).map(Value::from),
        );
        parts.join("\n")
    }

    pub fn in_words(&self) -> Vec<String> {
        let source = self.source.iter().map(|folder| format!("the source is `{folder}`"));
        let prefix = self.reference_prefix.iter().map(|prefix| format!("the reference prefix is `{prefix}`"));
        let own = (!self.own_fields.is_empty())
            .then(|| format!("own fields, which reach no host: {}", quoted(&self.own_fields, "and")));
        source.chain(prefix).chain(own).collect()
    }
}
