//! References to the literal that each host resolves.

use super::{Rendering, Site};
use crate::compiler::lint;
use crate::diagnostics::{Finding, Rule};
use crate::hosts::BuiltinAgent;
use crate::hosts::reader::Reader;
use crate::ir::{Kind, Mark, Reference, Resolution};

impl<'a> Site<'a> {
    /// The literal for a name in a field.
    pub fn address(&self, reader: Reader<'a>, name: &str, kind: Kind) -> String {
        self.literal(reader, &Reference::in_field(name, kind)).unwrap_or(name).to_owned()
    }

    /// `None` leaves a reference as it is written.
    fn literal(&self, reader: Reader<'a>, reference: &Reference) -> Option<&'a str> {
        let target = self.unit.target;
        match target.catalog.resolve(self.unit.index, reference).item().map(|id| target.names.of(id)) {
            Some(name) => Some(if reference.typed && name.kind != Kind::Agent { &name.typed } else { &name.address }),
            None => self.built_in(reader, reference)?.name.as_deref(),
        }
    }

    fn built_in(&self, reader: Reader<'a>, reference: &Reference) -> Option<&'a BuiltinAgent> {
        if !reference.dispatched || reference.prefix.is_some() {
            return None;
        }
        let agent = reader.host.builtin_agent(&reference.name)?;
        // The plugin's own item comes first.
        (self.unit.target.catalog.resolve(self.unit.index, reference) == Resolution::Missing).then_some(agent)
    }
}

impl Rendering<'_> {
    /// A model that is told to run `/kit:go` loads the skill by that name, which some hosts do not resolve.
    pub(super) fn note_typed_orders(&mut self) {
        let (unit, target) = (self.site.unit, self.site.unit.target);
        for id in lint::typed_orders(target.catalog, unit.index, self.text) {
            let name = target.names.of(id);
            if name.typed != name.address {
                self.notes.push(format!("To run `/{}` yourself, load the skill `{}`.", name.typed, name.address));
            }
            self.note_own_names(id, false);
        }
    }

    pub(super) fn reference(&mut self, mark: &Mark, reference: &Reference) -> Option<String> {
        let site = self.site;
        let written = self.text.slice(&mark.range);
        let literal = site.readers.iter().find_map(|reader| site.literal(*reader, reference));
        let shown = literal.unwrap_or(written);
        for reader in &site.readers {
            let instead = match site.built_in(*reader, reference) {
                Some(BuiltinAgent { name: Some(name), .. }) if name != shown => Some(format!("use `{name}`")),
                Some(BuiltinAgent { name: None, note, .. }) => note.clone(),
                _ => None,
            };
            if let Some(instead) = instead {
                self.notes.push(format!("On {}, for the `{shown}` agent, {instead}.", reader.host.name));
            }
            if site.unit.target.is_source && shown != written {
                let finding = Finding::new(
                    Rule::DanglingReference,
                    &self.text.span(&mark.range),
                    "the reference is not rewritten where the source is read in place",
                )
                .on(
                    reader.host.id,
                    "reads the source file itself, and knows no prefix here",
                    &site.unit.target.layout.evidence,
                );
                self.findings.push(finding.help(format!("write `{shown}`")));
            }
        }
        if let Some(sigil) = site.unit.target.layout.sigil
            && reference.typed
            && literal.is_some()
        {
            self.notes.push(format!("Here a person types `{sigil}` before the name of a skill, in place of `/`."));
        }
        if site.readers.iter().any(|reader| reader.host.format.is_some())
            && let Some(id) = site.unit.target.catalog.resolve(site.unit.index, reference).item()
        {
            self.note_own_names(id, reference.typed);
        }
        literal.map(str::to_owned)
    }
}
