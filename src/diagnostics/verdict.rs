//! What is left of the findings once levels and waivers have been applied.

use super::{Finding, Fix, Rule, Severity};
use crate::base::span::Span;

/// One cause, with every host and place where it shows.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub rule: Rule,
    pub severity: Severity,
    pub message: String,
    pub hosts: Vec<&'static str>,
    /// What would happen, for each host that has something to say.
    pub effects: Vec<(&'static str, String)>,
    pub help: String,
    pub locations: Vec<Span>,
    /// Which place shows it on which host, since not every place need show it on all.
    pub sites: Vec<(&'static str, Span)>,
    pub fixes: Vec<Fix>,
}

impl Diagnostic {
    /// The hosts on which one of its places shows it.
    pub fn hosts_at(&self, place: &Span) -> Vec<&'static str> {
        let from = self.sites.partition_point(|(_, span)| span.order() < place.order());
        let here = self.sites.iter().skip(from).take_while(|(_, span)| span.order() == place.order());
        self.hosts.iter().copied().filter(|host| here.clone().any(|(id, _)| id == host)).collect()
    }

    /// The message, then a line for each host's effect.
    pub fn full_message(&self) -> String {
        let effects = self.effects.iter().map(|(host, effect)| format!("\n{host}: {effect}"));
        [self.message.clone()].into_iter().chain(effects).collect()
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

    pub fn passed(&self) -> bool {
        self.count(Severity::Error) == 0
    }

    pub fn extend(&mut self, other: Self) {
        self.diagnostics.extend(other.diagnostics);
        self.diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
        self.waived.extend(other.waived);
    }
}
