//! The `arcus.toml` that `init` writes.

use toml::Value;

use crate::host::{self, Host, INHERIT};
use crate::words::{quoted, series};

#[derive(Default)]
pub struct Settings {
    pub source: Option<String>,
    pub reference_prefix: Option<String>,
    pub own_fields: Vec<String>,
    /// The hosts that have a choice of providers, each with its choices. The first is taken.
    providers: Vec<(&'static str, Vec<String>)>,
}

impl Settings {
    pub fn choose_providers(&mut self, hosts: &[Host]) {
        let with_choice = hosts.iter().filter(|host| host.models.providers.len() > 1);
        self.providers = with_choice.map(|host| (host.id, host.models.providers.keys().cloned().collect())).collect();
    }

    /// Authored text goes into values only, never into a comment, which a line break would end.
    pub fn to_toml(&self) -> String {
        let hosts = Value::from(host::DEFAULT_IDS.to_vec());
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
        for (host, choices) in &self.providers {
            let Some((chosen, others)) = choices.split_first() else { continue };
            let (chosen, others) = (Value::from(chosen.as_str()), series(others, "or"));
            parts.push(format!(
                "[host.{host}]\n# Who serves your users' models; also {others}. \"{INHERIT}\" pins no model.\n\
                 provider = {chosen}\n"
            ));
        }
        parts.join("\n")
    }

    pub fn in_words(&self) -> Vec<String> {
        let source = self.source.iter().map(|folder| format!("the source is `{folder}`"));
        let prefix = self.reference_prefix.iter().map(|prefix| format!("the reference prefix is `{prefix}`"));
        let own = (!self.own_fields.is_empty())
            .then(|| format!("own fields, which reach no host: {}", quoted(&self.own_fields, "and")));
        let providers = self.providers.iter().filter_map(|(host, choices)| {
            Some(format!(
                "{host} gets the models of `{}`; change `provider` if your users have another",
                choices.first()?
            ))
        });
        source.chain(prefix).chain(own).chain(providers).collect()
    }
}
