//! Plain text that a host's template engine would take for its own: escaped where the host has a way, else refused.

use super::Rendering;
use crate::diagnostics::{Finding, Rule};
use crate::hosts::Hazard;
use crate::hosts::reader::Reader;

impl Rendering<'_> {
    pub(super) fn defuse(&mut self, body: String) -> String {
        let site = self.site;
        let mut found = Vec::new();
        for &reader in &site.readers {
            for hazard in reader.host.text.hazards(site.kind, reader.scope) {
                let Some(regex) = hazard.pattern.regex() else { continue };
                for place in regex.find_iter(&body) {
                    let is_meant = self.placeholders.iter().any(|placeholder| placeholder.contains(&place.start()));
                    if !is_meant {
                        found.push((place, reader, hazard));
                    }
                }
            }
        }
        if found.is_empty() {
            return body;
        }
        found.sort_by_key(|(place, ..)| place.start());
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
                "reword it, as `$NAME` for `${NAME}`, or move it to a file that the text points to; a waiver breaks it up with a backslash",);
            self.findings.push(finding.on(reader.host.id, &hazard.note, &hazard.evidence));
        }
        let (at, place) = text.rfind('{').map_or((1, "after a dollar sign"), |at| (at, "before an opening brace"));
        self.notes.push(format!("A backslash {place} is no part of the text."));
        text.split_at_checked(at).map_or_else(|| text.to_owned(), |(before, after)| format!("{before}\\{after}"))
    }
}
