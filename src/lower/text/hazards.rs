//! Plain text that a host's template engine would take for its own: escaped where the host has a way, else refused.

use itertools::Itertools;

use super::Rendering;
use crate::host::Hazard;
use crate::reader::Reader;
use crate::report::{Finding, Rule};

impl Rendering<'_> {
    pub(super) fn defuse(&mut self, body: String) -> String {
        let site = self.site;
        let hazards =
            site.readers.iter().flat_map(|it| it.host.text.hazards(site.kind, it.scope).map(|row| (*it, row)));
        let found = hazards.flat_map(|(reader, hazard)| {
            let places = hazard.pattern.regex().into_iter().flat_map(|regex| regex.find_iter(&body));
            places.map(move |place| (place, reader, hazard))
        });
        let is_meant = |at: usize| self.placeholders.iter().any(|placeholder| placeholder.contains(&at));
        let found = found.filter(|(place, ..)| !is_meant(place.start())).sorted_by_key(|(place, ..)| place.start());
        if found.len() == 0 {
            return body;
        }
        let (mut defused, mut position) = (String::with_capacity(body.len()), 0);
        for (place, reader, hazard) in found {
            let Some(before) = body.get(position..place.start()) else { continue };
            defused.extend([before, &self.harmless(place.as_str(), reader, hazard)]);
            position = place.end();
        }
        defused + &body[position..]
    }

    fn harmless(&mut self, text: &str, reader: Reader, hazard: &Hazard) -> String {
        if let Some(escape) = &hazard.escape {
            return escape.replace("{text}", text);
        }
        let span = self.text.origin.narrow_to(text);
        // A variable that is not filled in has its finding already.
        if !self.findings.iter().any(|it| it.rule == Rule::UnsupportedText && it.span.range.start == span.range.start) {
            let message = format!("the host would take text in {} for a placeholder", self.site.kind.with_article());
            let finding = Finding::new(Rule::UnsupportedText, &span, message).help(
                "write it without the braces, as in `$NAME`, or move it into a skill; a waiver puts a backslash before the brace",
            );
            self.findings.push(finding.on(reader.host.id, &hazard.note, &hazard.evidence));
        }
        self.notes.push("A backslash before an opening brace is no part of the text.".to_owned());
        text.rsplit_once('{').map_or_else(|| text.to_owned(), |(before, after)| format!("{before}\\{{{after}"))
    }
}
