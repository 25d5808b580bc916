//! `arcus audit`: what every host that reads a hand-written file would do with it.

pub mod command;
mod copies;
mod instructions;
mod keys;
mod loading;
mod text;
mod tools;
pub mod view;

use std::collections::HashSet;

use itertools::Itertools;
use rayon::prelude::*;

use crate::compiler::Judge;
use crate::diagnostics::{Finding, Severity, Verdict};
use crate::frontend::config::Config;
use crate::frontend::native::{NativeFile, Reading, Survey};
use crate::frontend::project::Options;
use crate::ir::{Kind, Team};

pub struct Audit<'a> {
    survey: &'a Survey<'a>,
    team: &'a Team,
    config: &'a Config,
    options: &'a Options,
    /// The hosts that are reported on: those named, or else all that read some file.
    pub hosts: Vec<&'static str>,
    /// The hosts that have files of a kind in a folder of their own.
    in_use: HashSet<(&'static str, Kind)>,
}

/// What a finding does to a host, which decides whom it fails the audit for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Harm {
    /// The host gives more than is meant, or does not start: an error on every host in use.
    Danger,
    /// Something does not work: an error on the host that the file was written for.
    Loss,
}

impl<'a> Audit<'a> {
    pub fn new(survey: &'a Survey<'a>, team: &'a Team, config: &'a Config, options: &'a Options) -> Self {
        let readings = || survey.files.iter().flat_map(|file| &file.readings);
        let reading: HashSet<_> = readings().filter(|it| !it.is_hidden).map(Reading::id).collect();
        let is_chosen = |id: &str| options.hosts.is_empty() || options.hosts.iter().any(|named| named == id);
        // With no file to read, a faulty path still has to be reported for some host.
        let is_concerned = |id: &str| reading.contains(id) || survey.files.is_empty();
        let hosts = crate::hosts::ids().into_iter().filter(|id| is_chosen(id) && is_concerned(id)).collect();
        let in_use = readings().filter(|it| it.is_own()).map(|it| (it.id(), it.kind)).collect();
        Self { survey, team, config, options, hosts, in_use }
    }

    pub fn verdict(&self) -> Verdict {
        let of_file = |file| {
            let mut check = FileAudit { audit: self, file, findings: Vec::new() };
            check.loading();
            check.keys();
            check.model();
            check.tools();
            check.variables();
            check.findings
        };
        let mut findings: Vec<_> = self.survey.files.par_iter().flat_map_iter(of_file).collect();
        findings.extend(self.survey.findings.iter().cloned().chain(self.prefixes()).chain(self.copies()));
        findings.extend(self.instruction_findings());
        // A cause that fails on one host is not told a second time, as a warning, for another.
        let is_chosen = |finding: &Finding| finding.hosts.iter().any(|id| self.hosts.contains(id));
        let failing = findings.iter().filter(|finding| finding.severity == Severity::Error && is_chosen(finding));
        let failing: HashSet<_> = failing.map(|finding| (finding.rule, finding.message.clone())).collect();
        let mut weighed = Vec::new();
        for finding in findings {
            let fails = failing.contains(&(finding.rule, finding.message.clone()));
            weighed.push(if fails { finding.with_severity(Severity::Error) } else { finding });
        }
        let judge = Judge {
            hosts: &self.hosts,
            levels: &self.config.levels,
            waivers: self.config.waivers.iter().collect(),
            allowed: &self.options.allowed,
            strict: self.options.strict,
            is_built: Box::new(|_, _| true),
        };
        judge.judge(weighed, |_| false)
    }

    /// The readings of a file that are reported on.
    fn readings(&self, file: &'a NativeFile<'a>) -> Vec<&'a Reading<'a>> {
        file.readings.iter().filter(|it| !it.is_hidden && self.hosts.contains(&it.id())).collect_vec()
    }

    /// Nothing is built here, so every finding can be accepted.
    fn weighed(&self, finding: Finding, file: &NativeFile, reading: &Reading, harm: Harm) -> Finding {
        let fails = !self.options.hosts.is_empty()
            || reading.id() == file.author().id()
            || (harm == Harm::Danger && self.in_use.contains(&(reading.id(), reading.kind)));
        if fails { finding } else { finding.warning() }.waivable()
    }
}

/// The findings of one file.
struct FileAudit<'a> {
    audit: &'a Audit<'a>,
    file: &'a NativeFile<'a>,
    findings: Vec<Finding>,
}

impl<'a> FileAudit<'a> {
    fn report(&mut self, reading: &Reading, harm: Harm, finding: Finding) {
        self.findings.push(self.audit.weighed(finding, self.file, reading, harm));
    }

    /// The reported readings that get as far as the keys. For the others, one finding about the file says it all.
    fn whole_readings(&self) -> Vec<&'a Reading<'a>> {
        self.audit.readings(self.file).into_iter().filter(|reading| reading.is_whole()).collect()
    }
}
