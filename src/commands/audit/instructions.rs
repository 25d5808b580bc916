//! The instruction files that each host loads by itself.

use indicatif::DecimalBytes;
use serde_json::{Value, json};

use super::Audit;
use crate::base::words::quoted;
use crate::compiler::lower::{instruction_faults, loading};
use crate::diagnostics::Finding;
use crate::hosts::Host;

impl Audit<'_> {
    fn loaded(&self) -> impl Iterator<Item = (&Host, Vec<loading::Arrival<'_>>)> {
        let hosts = self.survey.tables.hosts.iter().filter(|host| self.hosts.contains(&host.id));
        hosts.map(|host| (host, loading::by_default(self.team, &host.instructions)))
    }

    /// None of them gives a power, so each is a warning.
    pub(super) fn instruction_findings(&self) -> impl Iterator<Item = Finding> {
        self.loaded().flat_map(|(host, arrivals)| instruction_faults(host, &arrivals)).map(Finding::warning)
    }

    pub(super) fn instruction_lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (host, mut arrivals) in self.loaded().filter(|_| !self.team.instructions.is_empty()) {
            arrivals.retain(|arrival| arrival.paths.is_empty());
            let size = DecimalBytes(arrivals.iter().map(|it| it.file.text.as_str().len() as u64).sum());
            lines.push(match arrivals.as_slice() {
                [] => format!("  {} starts with none of the instruction files", host.id),
                files => format!(
                    "  {} starts with {size} of instructions: {}",
                    host.id,
                    quoted(files.iter().map(|it| it.path), "and")
                ),
            });
        }
        lines
    }

    pub(super) fn instructions_json(&self) -> Vec<Value> {
        let mut all = Vec::new();
        for (host, arrivals) in self.loaded() {
            for loading::Arrival { file, paths, .. } in arrivals {
                all.push(json!({"host": host.id, "file": file.text.origin.path(), "bytes": file.text.as_str().len(), "paths": paths}));
            }
        }
        all
    }
}
