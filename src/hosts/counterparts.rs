//! What a host has for a tool that prose names in some host's spelling.

use super::{Host, Offered, ToolRow};
use crate::ir::{Builtin, Power};

/// A tool by one of its names, with the jobs that it does.
pub struct NamedTool<'a> {
    pub name: &'a str,
    pub jobs: Vec<Builtin>,
}

impl Host {
    /// The host's tools for the same job, or else for the same power. `None` when it has no counterpart; empty when
    /// it needs no tool for the job.
    pub fn counterparts(&self, tool: &NamedTool) -> Option<Vec<&ToolRow>> {
        // A workflow is a program, which no dispatch tool runs.
        let powers = tool.jobs.iter().filter(|job| **job != Builtin::RunWorkflow).filter_map(|job| job.power());
        let main_jobs: Vec<_> = powers.filter_map(|power| Builtin::main_tools(power).next()).collect();
        let best_first: [&dyn Fn(&ToolRow) -> bool; 4] = [
            &|row| row.name == tool.name,
            &|row| row.does.iter().any(|job| tool.jobs.contains(job)),
            &|row| row.stands_in_for.iter().any(|job| tool.jobs.contains(job)),
            &|row| row.does.iter().any(|job| main_jobs.contains(job)),
        ];
        for fits in best_first {
            let rows: Vec<_> = self.tools.rows.iter().filter(|row| fits(row)).collect();
            if !rows.is_empty() {
                return Some(rows);
            }
        }
        let loads_by_reading =
            tool.jobs.contains(&Builtin::LoadSkill) && self.tools.rows.iter().any(|row| row.loads_skills);
        loads_by_reading.then(Vec::new)
    }

    /// Whether any subagent can have a power.
    pub fn offers(&self, power: Power) -> bool {
        let confers = |row: &ToolRow| row.power == Some(power) || (power == Power::Skill && row.loads_skills);
        self.tools.rows.iter().any(|row| row.offered != Offered::Never && confers(row))
    }

    /// Whether a text speaks of this host.
    pub fn is_named_in(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        [self.id, &self.name.to_lowercase(), self.name.to_lowercase().trim_end_matches(" cli")]
            .iter()
            .any(|name| text.contains(name))
    }
}
