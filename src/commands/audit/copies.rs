//! Files that stand for one item: copies for several hosts, and namesakes in one folder.

use std::collections::HashSet;

use itertools::Itertools;

use super::Audit;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::manifest;
use crate::frontend::native::drift;
use crate::ir::Kind;

impl Audit<'_> {
    pub(super) fn copies(&self) -> Vec<Finding> {
        let root = &self.survey.root;
        let built: HashSet<_> = manifest::records_in(root.files, &root.path).into_iter().map(|it| it.path).collect();
        let mut findings = Vec::new();
        for mut files in self.survey.items() {
            files.retain(|file| self.hosts.contains(&file.author().id()));
            // What arcus wrote differs on purpose, and `check --drift` watches over it.
            if !files.iter().any(|file| built.contains(&file.path)) {
                findings.extend(drift(&files));
            }
        }
        findings.extend(self.namesakes());
        findings
    }

    fn namesakes(&self) -> Vec<Finding> {
        let agents = self.survey.files.iter().filter(|file| file.kind == Kind::Agent && !file.is_readme());
        let groups = agents.into_group_map_by(|file| (&file.folder, file.name()));
        let mut findings = Vec::new();
        for file in groups.into_values().filter(|files| files.len() > 1).flatten() {
            let message = format!("two agents in one folder have the name `{}`", file.name());
            let finding = Finding::new(Rule::NameCollision, &file.key_span("name"), message).help("rename one");
            findings.push(finding.for_host(file.author().id()).waivable());
        }
        findings
    }
}
