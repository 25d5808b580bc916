//! What is left of the findings once levels and waivers have been applied.

use super::{Effect, Finding, Fix, Rule, Severity};
use crate::base::span::Span;
use crate::base::words::count;

/// One cause, with every host and place where it shows.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub rule: Rule,
    pub severity: Severity,
    pub message: String,
    pub hosts: Vec<&'static str>,
    /// What would happen, for each host that has something to say.
    pub effects: Vec<Effect>,
    pub help: String,
    pub locations: Vec<Span>,
    /// In the order of their places. Not every place need show it on every host.
    pub occurrences: Vec<Occurrence>,
    pub fixes: Vec<Fix>,
    /// `arcus waive` can accept it, and that is a usual way on.
    pub offers_waiver: bool,
}

#[derive(Clone, Debug)]
pub struct Occurrence {
    pub host: &'static str,
    pub span: Span,
    pub fix: Option<Box<Fix>>,
    pub is_waivable: bool,
}

impl Diagnostic {
    /// The hosts on which one of its places shows it.
    pub fn hosts_at(&self, place: &Span) -> Vec<&'static str> {
        let from = self.occurrences.partition_point(|other| other.span.order() < place.order());
        let to = self.occurrences.partition_point(|other| other.span.order() <= place.order());
        let mut hosts = self.hosts.clone();
        hosts.retain(|host| self.occurrences[from..to].iter().any(|here| here.host == *host));
        hosts
    }

    /// The message, then a line for each host's effect.
    pub fn full_message(&self) -> String {
        let mut message = self.message.clone();
        for Effect { host, text } in &self.effects {
            message += &format!("\n{host}: {text}");
        }
        message
    }
}

/// A finding that a waiver, `--allow` or the level `allow` accepted on one host.
#[derive(Clone, Debug)]
pub struct Waived {
    pub finding: Finding,
    pub host: &'static str,
    pub reason: String,
}

#[derive(Default)]
pub struct Verdict {
    /// Errors first, then in the order of their files.
    pub diagnostics: Vec<Diagnostic>,
    pub waived: Vec<Waived>,
}

impl Verdict {
    pub fn count(&self, severity: Severity) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity).count()
    }

    /// "2 errors, 1 warning". It is empty when there is neither.
    pub fn tally(&self) -> String {
        let mut parts = Vec::new();
        for severity in [Severity::Error, Severity::Warning] {
            if self.count(severity) > 0 {
                parts.push(count(self.count(severity), &severity.to_string()));
            }
        }
        parts.join(", ")
    }

    pub fn passed(&self) -> bool {
        self.count(Severity::Error) == 0
    }

    pub fn extend(&mut self, other: Self) {
        self.diagnostics.extend(other.diagnostics);
        self.diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
        self.waived.extend(other.waived);
    }
}
