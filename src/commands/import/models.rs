//! A tier word for all hosts, and a host's own id wherever the tier would give it another.

use itertools::Itertools;
use serde_json::Value;

use super::fields::is_written_as_read;
use super::item::MergedItem;
use super::settings::ImportSettings;
use super::{is_source_dialect, left_out};
use crate::diagnostics::Finding;
use crate::frontend::native::{NativeFile, Reading};
use crate::hosts::INHERIT;
use crate::ir::{Field, Tier};

impl MergedItem<'_> {
    pub(super) fn add_model(&mut self, settings: &ImportSettings, findings: &mut Vec<Finding>) {
        let first = self.copies[0];
        if !is_source_dialect(first) && is_written_as_read(first.author()) {
            let word = pins(first, first.author()).first().and_then(|id| Tier::of(id));
            self.header.extend(word.map(|tier| ("model".to_owned(), tier.to_string().into())));
        }
        let neutral = self.header.get("model").and_then(Value::as_str).and_then(|word| word.parse::<Tier>().ok());
        for file in self.copies.clone().into_iter().filter(|file| !is_source_dialect(file)) {
            let Some((key, written)) = file.written_model().filter(|(_, id)| *id != INHERIT) else { continue };
            // An id that the file's own host ignores may be there for another that shares the folder.
            let mut pinned =
                file.owners().map(|reading| (reading, pins(file, reading))).filter(|(_, ids)| !ids.is_empty());
            match pinned.next().filter(|(reading, _)| is_written_as_read(reading)) {
                Some((reading, ids)) => {
                    let of_tier = neutral.and_then(|tier| settings.model_of(reading.reader.host, tier));
                    match ids.as_slice() {
                        [id] if Some(id) == of_tier.as_ref() => {}
                        [id] => self.keep(reading.id(), key, id.as_str().into()),
                        _ => self.keep(reading.id(), key, ids.into()),
                    }
                }
                None if neutral.is_some() && neutral == Tier::of(written) => {}
                None => {
                    let message = format!("the model `{written}` is left out, since a build could not pin it");
                    findings.push(left_out(file, &file.key_span(key), message));
                }
            }
        }
    }
}

/// The ids of a file that a host can resolve.
fn pins(file: &NativeFile, reading: &Reading) -> Vec<String> {
    let header = reading.meant(file);
    let Some(value) = reading.key_for(Field::Model).and_then(|key| header.get(key)) else { return Vec::new() };
    let ids = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str);
    ids.filter(|id| *id != INHERIT && reading.reader.host.can_pin(id)).map(str::to_owned).collect_vec()
}
