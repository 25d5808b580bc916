//! A format's package has one name for a skill. This tells the model what the consumers that differ call it.

use indexmap::IndexMap;

use super::Rendering;
use crate::base::words::series;
use crate::ir::{ItemId, Kind};

/// Stands for every skill of a plugin, so that one sentence serves a text with many references.
const ANY_NAME: &str = "<name>";

impl Rendering<'_> {
    pub(super) fn note_own_names(&mut self, id: ItemId, is_typed: bool) {
        let target = self.site.unit.target;
        let (kind, plugin) = (target.names.of(id).kind, &target.catalog.plugin(id).name);
        if kind == Kind::Agent {
            return;
        }
        let written = target.layout.spelling(kind, plugin, ANY_NAME, is_typed);
        let mut hosts_by_name = IndexMap::<_, Vec<_>>::new();
        for reader in &self.site.readers {
            let Some(format) = &reader.host.format else { continue };
            let own = format.own_layout.spelling(kind, plugin, ANY_NAME, is_typed);
            if own != written {
                hosts_by_name.entry(own).or_default().push(&reader.host.name);
            }
        }
        let lead = if is_typed { "a person types".to_owned() } else { format!("the skills of {plugin} are called") };
        for (own, hosts) in hosts_by_name {
            self.notes.push(format!("On {}, {lead} `{own}`.", series(hosts, "and")));
        }
    }
}
