//! Files that a host drops, half reads, or does not start on.

use super::{FileAudit, Harm};
use crate::diagnostics::{Finding, Rule};
use crate::frontend::native::{Lapse, LoadState, Reading};
use crate::hosts::reader::Fault;
use crate::hosts::{Quirk, Support};

impl FileAudit<'_> {
    pub(super) fn loading(&mut self) {
        let file = self.file;
        for reading in self.audit.readings(file) {
            let is_unparsed = reading.lapses.iter().any(|lapse| matches!(lapse, Lapse::Unparsed));
            if !is_unparsed && let Some(fault) = &file.fault {
                self.report(reading, Harm::Loss, fault.clone().for_host(reading.id()));
            }
            // What follows from a header that was not read is no cause of its own.
            let causes = match reading.lapses.first() {
                Some(Lapse::Unparsed | Lapse::Unseen(_)) => &reading.lapses[..1],
                _ => &reading.lapses,
            };
            let is_harmless = matches!(reading.state, LoadState::Dropped | LoadState::Unknown);
            if file.is_readme() && is_harmless {
                continue;
            }
            for lapse in causes {
                let harm = match lapse {
                    _ if is_harmless => Harm::Loss,
                    Lapse::Fault(_, LoadState::Loaded) => Harm::Loss,
                    _ => Harm::Danger,
                };
                if let Some(finding) = self.lapse(reading, lapse) {
                    self.report(reading, harm, finding);
                }
            }
        }
    }

    fn lapse(&self, reading: &Reading, lapse: &Lapse) -> Option<Finding> {
        let (file, host) = (self.file, reading.reader.host);
        let at_start =
            |rule, message: &str, help: &str| Finding::new(rule, &file.span.first_line(), message).help(help);
        Some(match lapse {
            Lapse::Unparsed => {
                reading.with_quirk(file.fault.clone().unwrap_or_else(|| self.unquoted()), Quirk::InvalidYaml)
            }
            Lapse::Unseen(Some(quirk @ Quirk::ByteOrderMark)) => {
                let message = "a byte-order mark stands before the frontmatter";
                reading.with_quirk(at_start(Rule::InvalidYaml, message, "save the file as UTF-8 without one"), *quirk)
            }
            Lapse::Unseen(Some(quirk)) => {
                let finding = at_start(Rule::InvalidYaml, "a value holds `---`", "take the dashes out of the value");
                reading.with_quirk(finding, *quirk)
            }
            Lapse::Unseen(None) => {
                let message = "the frontmatter does not start on the first line, so none of its keys is read";
                at_start(Rule::InvalidYaml, message, "remove what stands before `---`").for_host(host.id)
            }
            Lapse::EmptyBody => {
                let finding =
                    Finding::new(Rule::InvalidValue, &file.tools_span(), "the agent has no body, or too short a one");
                reading.with_quirk(finding.help("write at least one line after the frontmatter"), Quirk::EmptyBody)
            }
            Lapse::Unloaded(row) => {
                let key = row.key.as_deref()?;
                let finding =
                    Finding::new(Rule::Undispatchable, &file.key_span(key), format!("`{key}` turns the agent off"));
                finding
                    .help("remove the key if the agent is meant to run")
                    .on(host.id, row.effect(), &row.evidence)
                    .warning()
            }
            Lapse::Fault(fault, state) => self.fault(reading, fault, *state)?,
        })
    }

    fn unquoted(&self) -> Finding {
        let file = self.file;
        let span = match file.entries.iter().find(|entry| entry.is_awkward) {
            Some(entry) => file.span.at(entry.key.span.range.start..entry.value.range.end).first_line(),
            None => file.span.first_line(),
        };
        Finding::new(Rule::InvalidYaml, &span, "strict YAML rejects this frontmatter, and only some hosts repair it")
            .help("put the value in quotes, and indent with spaces")
    }

    fn fault(&self, reading: &Reading, fault: &Fault, state: LoadState) -> Option<Finding> {
        let (file, host) = (self.file, reading.reader.host);
        let (Fault::WrongType(row) | Fault::OverLimit(row) | Fault::Missing(row)) = fault else {
            let Fault::UnknownKey(key) = fault else { return None };
            let finding = Finding::new(Rule::UnknownField, &file.key_span(key), format!("`{key}` is not accepted"));
            // A key that is merely ignored is judged with the others.
            return (state != LoadState::Loaded)
                .then(|| reading.with_quirk(finding.help("remove the key"), Quirk::UnknownKey));
        };
        let key = row.key.as_deref()?;
        let span = file.key_span(key);
        let is_harmless = row.support == Support::Ignored || row.fields.iter().any(|it| it.only_describes(file.kind));
        match fault {
            Fault::WrongType(_) if state == LoadState::Loaded && is_harmless => None,
            Fault::WrongType(_) => {
                let finding = Finding::new(Rule::InvalidValue, &span, format!("`{key}` has to be {}", row.expected()));
                Some(reading.with_quirk(finding.help("change the value"), Quirk::WrongType))
            }
            Fault::OverLimit(_) => {
                let message = format!("the `{key}` is longer than {} characters", row.limit?);
                let finding = Finding::new(Rule::OverLimit, &span, message).help("shorten it");
                Some(finding.on(host.id, row.effect(), &row.evidence))
            }
            _ => {
                let finding = Finding::new(Rule::InvalidValue, &span, format!("the {} has no `{key}`", file.kind));
                Some(finding.help(format!("add `{key}`")).on(host.id, "does not load the file", &row.evidence))
            }
        }
    }
}
