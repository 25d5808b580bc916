//! An item whose restriction stays in one host's spelling is not built for hosts that are new to it.

use itertools::Itertools;
use serde_json::Value;

use super::item::MergedItem;
use super::rules::is_own_restriction;
use crate::base::words::{quoted, series};
use crate::frontend::native::Reading;
use crate::hosts::FieldRow;
use crate::ir::Field;

impl MergedItem<'_> {
    /// The hosts that loaded some copy, also from another's folder.
    pub(super) fn readings(&self) -> impl Iterator<Item = &Reading<'_>> {
        self.copies.iter().flat_map(|file| &file.readings).filter(|reading| !reading.is_hidden)
    }

    /// Limits the item to the hosts that had it, if one of `chosen` would get it without a restriction, and says so.
    pub(super) fn hold_back(&mut self, chosen: &[&'static str]) -> Option<String> {
        let had = self.readings().filter(|it| it.is_own() || chosen.contains(&it.id())).map(Reading::id);
        let had = had.chain(self.copies.iter().map(|file| file.author().id())).unique().collect_vec();
        let new = chosen.iter().filter(|id| !had.contains(id)).collect_vec();
        let keys = self.restrictions();
        if new.is_empty() || keys.is_empty() {
            return None;
        }
        self.hosts = had;
        let (new, keys) = (series(new, "or"), quoted(keys, "and"));
        Some(format!("`{}` is not built for {new}, where {keys} would be lost", self.path))
    }

    /// The keys that restrict the item and that no neutral field carries.
    fn restrictions(&self) -> Vec<String> {
        let mut keys = Vec::new();
        for reading in self.readings() {
            let kept = self.native.get(reading.id()).into_iter().flatten();
            let kept = kept.filter(|(key, value)| reading.row(key).is_some_and(|row| restricts(row, value)));
            keys.extend(kept.map(|(key, _)| key.clone()));
        }
        for file in &self.copies {
            let meant = file.author().meant(file);
            let rules = file.author().key_for(Field::Tools).and_then(|key| meant.get(key)?.as_object());
            let own = rules.into_iter().flatten().filter(|(key, rule)| is_own_restriction(file, key, rule));
            keys.extend(own.map(|(key, rule)| rule.as_str().map_or(key.clone(), |action| format!("{key}: {action}"))));
        }
        keys.into_iter().unique().collect()
    }
}

/// Whether a host that ignores the key lets the item do more. An agent's tools are judged apart.
pub fn restricts(row: &FieldRow, value: &Value) -> bool {
    let by_field = match row.fields.first() {
        Some(Field::PermissionMode) => value == "plan" || value == "dontAsk",
        Some(Field::UserOnly) => *value == true,
        Some(Field::Hooks | Field::Isolation | Field::DeniedTools | Field::ForkAgent) => true,
        _ => false,
    };
    by_field || row.restricts || row.undispatchable_at.is_some_and(|flag| *value == flag)
}
