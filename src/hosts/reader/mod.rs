//! What a host makes of native bytes. It knows the tables, and nothing of lowering.

mod guard;
mod header;
mod selection;
mod spelling;

pub use guard::OWN_HOOKS;
pub use header::{Fault, Unreadable, faults, parse, parse_with, yaml};

pub use spelling::Meaning;

use itertools::Itertools;
use serde_json::Value;

use crate::hosts::{Host, ListReading};
use crate::ir::{Field, Kind, Scope};

/// A definition's frontmatter, in the order of its keys.
pub type Header = serde_json::Map<String, Value>;

/// A host in a scope.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a> {
    pub host: &'a Host,
    pub scope: Scope,
}

impl<'a> Reader<'a> {
    /// The reader of an output in `scope`. A carrier installs its package into a project.
    pub fn of_output(host: &'a Host, scope: Scope) -> Self {
        Self { host, scope: if host.carrier.is_some() { Scope::Project } else { scope } }
    }
}

/// A carrier's words for those of the readers that it delivers to.
pub fn carrier_targets<'a>(readers: impl Iterator<Item = Reader<'a>>) -> Vec<&'a str> {
    readers.filter_map(|reader| Some(reader.host.carrier.as_ref()?.target.as_str())).unique().collect()
}

impl Reader<'_> {
    /// The value under the key that the host honours a field by.
    fn value(self, kind: Kind, field: Field, header: &Header) -> Option<&Value> {
        header.get(self.host.key_for(kind, self.scope, field)?)
    }

    /// The model that a definition pins. `None` leaves the session's.
    pub fn model(self, kind: Kind, header: &Header) -> Option<String> {
        let models = &self.host.models;
        let id = match (self.value(kind, Field::Model, header)?, models.list) {
            (Value::Array(ids), Some(ListReading::FirstEntry)) => ids.first()?.as_str(),
            (Value::Array(ids), Some(ListReading::FirstAvailable)) => {
                ids.iter().filter_map(Value::as_str).find(|id| models.has_form(id))
            }
            // A host that falls back through a list does so from a single id too.
            (Value::String(id), Some(ListReading::FirstAvailable)) => models.has_form(id).then_some(id.as_str()),
            (id, _) => id.as_str(),
        };
        id.filter(|id| *id != crate::hosts::INHERIT).map(str::to_owned)
    }
}
