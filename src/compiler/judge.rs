//! Applies levels and waivers to findings, and merges those with one cause.

use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;

use crate::base::globs::GlobIndex;
use crate::diagnostics::{Diagnostic, Finding, Level, Occurrence, Rule, Severity, Verdict, Waived, Waiver, reference};

type IsBuilt<'a> = Box<dyn Fn(&str, &str) -> bool + 'a>;

pub struct Judge<'a> {
    /// The hosts of this run, in the order in which they are listed.
    pub hosts: &'a [&'static str],
    pub levels: &'a HashMap<Rule, Level>,
    pub waivers: Vec<&'a Waiver>,
    /// Rules waived for this run.
    pub allowed: &'a [Rule],
    pub strict: bool,
    /// Whether the file at a path is built for a host.
    pub is_built: IsBuilt<'a>,
}

impl Judge<'_> {
    /// `may_be_unused` says which waivers had their chance to match in this run.
    pub fn judge(&self, findings: Vec<Finding>, may_be_unused: impl Fn(&Waiver) -> bool) -> Verdict {
        let mut used = vec![false; self.waivers.len()];
        let mut verdict = self.sift(findings, &mut used);
        let mut unused = Vec::new();
        for (waiver, is_used) in self.waivers.iter().zip(&used) {
            if !is_used && may_be_unused(waiver) {
                let message = format!("the waiver of `{}` matches nothing", waiver.rule);
                unused.push(Finding::new(Rule::UnusedWaiver, &waiver.span, message));
            }
        }
        verdict.extend(self.sift(unused, &mut used));
        verdict
    }

    /// It sets `used` for each waiver that matches.
    fn sift(&self, mut findings: Vec<Finding>, used: &mut [bool]) -> Verdict {
        findings.sort_by(|a, b| a.span.order().cmp(&b.span.order()));
        let index = GlobIndex::new(&self.waivers.iter().map(|waiver| waiver.patterns()).collect_vec());
        let mut causes: IndexMap<(Rule, Severity, &str), Diagnostic> = IndexMap::new();
        let mut waived = Vec::new();
        for finding in &findings {
            let path = finding.span.path();
            let waivers = index.candidates(path).sorted().dedup().map(|position| (position, self.waivers[position]));
            let waivers = waivers.filter(|(_, it)| it.rule == finding.rule && it.covers_file(path)).collect_vec();
            for host in self.hosts_of(finding) {
                let mut reason = self.allowance(finding.rule).map(str::to_owned);
                for (index, waiver) in waivers.iter().filter(|(_, waiver)| waiver.covers_host(host)) {
                    used[*index] = true;
                    reason = Some(waiver.reason.clone());
                }
                match reason {
                    Some(reason) if finding.waivable => waived.push(Waived { finding: finding.clone(), host, reason }),
                    _ => {
                        let severity = self.severity(finding);
                        let cause = causes.entry((finding.rule, severity, &finding.message));
                        merge(cause.or_insert_with(|| start(finding, severity)), finding, host);
                    }
                }
            }
        }
        let mut diagnostics = causes.into_values().collect_vec();
        let rank = |host: &str| self.hosts.iter().position(|id| *id == host);
        for diagnostic in &mut diagnostics {
            diagnostic.hosts.sort_by_key(|host| rank(host));
            diagnostic.effects.sort_by_key(|effect| rank(effect.host));
        }
        diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
        Verdict { diagnostics, waived }
    }

    fn hosts_of(&self, finding: &Finding) -> impl Iterator<Item = &'static str> {
        self.hosts.iter().copied().filter(move |host| match finding.hosts.as_slice() {
            [] => (self.is_built)(finding.span.path(), host),
            named => named.contains(host),
        })
    }

    fn allowance(&self, rule: Rule) -> Option<&'static str> {
        if self.allowed.contains(&rule) {
            return Some("allowed for this run");
        }
        (self.levels.get(&rule) == Some(&Level::Allow)).then_some("allowed in arcus.toml")
    }

    fn severity(&self, finding: &Finding) -> Severity {
        match self.levels.get(&finding.rule) {
            _ if self.strict || !finding.waivable => Severity::Error,
            Some(Level::Error) => Severity::Error,
            Some(Level::Warning) => Severity::Warning,
            Some(Level::Allow) | None => finding.severity,
        }
    }
}

fn start(finding: &Finding, severity: Severity) -> Diagnostic {
    Diagnostic {
        rule: finding.rule,
        severity,
        message: finding.message.clone(),
        hosts: Vec::new(),
        effects: Vec::new(),
        help: finding.help.clone().unwrap_or_else(|| remedy(finding.rule)),
        locations: Vec::new(),
        occurrences: Vec::new(),
        fixes: Vec::new(),
        offers_waiver: false,
    }
}

/// The rule's own, in the style of other help: lower case, and no full stop.
fn remedy(rule: Rule) -> String {
    let mut remedy = reference::RuleEntry::of(rule).remedy;
    if let Some(first) = remedy.get_mut(..1) {
        first.make_ascii_lowercase();
    }
    remedy.trim_end_matches('.').to_owned()
}

/// Findings arrive sorted by place, so a repeated place is always the last one.
fn merge(diagnostic: &mut Diagnostic, finding: &Finding, host: &'static str) {
    let fix = finding.fix.clone().map(Box::new);
    diagnostic.occurrences.push(Occurrence { host, span: finding.span.clone(), fix, is_waivable: finding.waivable });
    if !diagnostic.hosts.contains(&host) {
        diagnostic.hosts.push(host);
        // The consumers of one package may all have the same to say.
        let effects = finding.effects.iter().filter(|effect| effect.host == host);
        diagnostic.effects.extend(effects.unique_by(|effect| &effect.text).cloned());
    }
    if diagnostic.locations.last().is_none_or(|last| last.order() != finding.span.order()) {
        diagnostic.locations.push(finding.span.clone());
        diagnostic.fixes.extend(finding.fix.clone());
    }
}
