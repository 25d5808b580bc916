//! A host's list of hooks, which the plugin's own hooks and the guard both add to.

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::base::span::Span;
use crate::compiler::lower::{Lowered, Unit};
use crate::hosts::Host;
use crate::syntax::emit::{self, Content, SettingsEntry};

const KEY: &str = "hooks";

#[derive(Default)]
pub struct HooksFile {
    /// Each with the host's name for its event.
    items: Vec<(String, Value)>,
    /// The keys that follow `hooks`.
    trailer: Map<String, Value>,
    origin: Option<Span>,
}

impl HooksFile {
    pub fn add(&mut self, event: &str, item: Value, origin: &Span) {
        self.items.push((event.to_owned(), item));
        self.origin.get_or_insert_with(|| origin.clone());
    }

    pub fn set(&mut self, key: &str, value: Value, origin: &Span) {
        self.trailer.insert(key.to_owned(), value);
        self.origin.get_or_insert_with(|| origin.clone());
    }

    /// Adds the file, or arcus's entries in it, unless it has nothing.
    pub fn finish(self, unit: Unit, host: &Host, lowered: &mut Lowered) {
        let (Some(place), Some(origin)) = (host.hooks.place(unit.target.scope()), &self.origin) else { return };
        let adapter = host.hooks.adapter.as_ref();
        let has_one_list = adapter.is_some_and(|adapter| adapter.has_one_list);
        let content = if place.is_shared {
            let entry = |(event, value)| {
                let keys = if has_one_list { vec![KEY.to_owned()] } else { vec![KEY.to_owned(), event] };
                SettingsEntry { keys, in_list: true, value }
            };
            let mut entries = Vec::new();
            for (key, value) in adapter.iter().flat_map(|adapter| &adapter.header) {
                entries.push(SettingsEntry { keys: vec![key.clone()], in_list: false, value: value.clone() });
            }
            entries.extend(self.items.into_iter().unique().map(entry));
            Content::Entries(entries)
        } else {
            let mut by_event = IndexMap::<_, Vec<_>>::new();
            for (event, item) in self.items {
                by_event.entry(event).or_default().push(item);
            }
            let mut file = adapter.map(|adapter| adapter.header.clone()).unwrap_or_default();
            let lists = if has_one_list { by_event.into_values().flatten().collect() } else { json!(by_event) };
            file.insert(KEY.to_owned(), lists);
            file.extend(self.trailer);
            Content::Text(emit::json(&file.into()))
        };
        let path = unit.path(&place.file.replace("{plugin}", &unit.plugin.name));
        lowered.artifacts.push(unit.target.artifact(path, content, origin));
    }
}
