//! Limits inside a power that the agent keeps: denied tools, and scopes such as `Bash(git:*)`.

use std::collections::BTreeMap;

use super::check::ToolCheck;
use super::scopes;
use crate::base::words::series;
use crate::compiler::lower::text::Site;
use crate::diagnostics::{Finding, Rule};
use crate::hosts::reader::Reader;
use crate::hosts::{ToolRow, Tools};
use crate::ir::{Gap, Grant, Limits, ToolRule};

/// What a denial with no translation has to be held to, since nothing less is sure to cover it.
const EVERYTHING: &str = "*";

/// How far the grant's scopes let each of the host's tools reach.
pub fn intended<'a>(site: &Site, reader: Reader<'a>, grant: &Grant) -> BTreeMap<&'a str, Limits> {
    let table = &reader.host.tools;
    let mut limits = BTreeMap::<&str, Limits>::new();
    for rule in grant.scoped_grants() {
        for row in table.rows.iter().filter(|row| is_bound_by(table, row, rule)) {
            // A scope with no translation allows nothing.
            let patterns = scopes::patterns(site, reader, row, [rule]).unwrap_or_default();
            limits.entry(&row.name).or_default().only.get_or_insert_default().extend(patterns);
        }
    }
    for rule in grant.scoped_denials() {
        for row in table.rows.iter().filter(|row| row.does(&rule.tool)) {
            limits.entry(&row.name).or_default().never.extend(denied_patterns(site, reader, row, rule));
        }
    }
    limits
}

/// Where no tool of the host does a job, the others of its power stand in, and the scope has to hold for them.
fn is_bound_by(table: &Tools, row: &ToolRow, rule: &ToolRule) -> bool {
    if table.rows.iter().any(|other| other.does(&rule.tool)) {
        return row.does(&rule.tool);
    }
    row.power.is_some() && row.power == rule.tool.power()
}

fn denied_patterns(site: &Site, reader: Reader, row: &ToolRow, rule: &ToolRule) -> Vec<String> {
    match scopes::patterns(site, reader, row, [rule]) {
        Some(patterns) => patterns.into_iter().collect(),
        None => vec![EVERYTHING.to_owned()],
    }
}

impl ToolCheck<'_> {
    pub(super) fn unenforced_denial(&mut self, rule: &ToolRule, effect: &str) {
        let message = format!("`{}` cannot be denied on its own", rule.written);
        self.report(Finding::new(Rule::UnenforcedRestriction, &rule.span, message), effect);
    }

    pub(super) fn denials(&mut self) {
        for rule in self.grant.denied.iter().filter(|rule| rule.scopes.is_empty()) {
            if !self.gaps.iter().any(|gap| matches!(gap, Gap::KeepsDeniedJob(job) if *job == rule.tool)) {
                continue;
            }
            let mut doing = Vec::new();
            for tool in self.access.tools.iter().filter(|tool| tool.does(&rule.tool)) {
                doing.push(match tool.when {
                    Some(when) => format!("`{}` when {when}", tool.name),
                    None => format!("`{}`", tool.name),
                });
            }
            self.unenforced_denial(rule, &format!("grants it together with another tool, as {}", series(doing, "or")));
        }
    }

    pub(super) fn scopes(&mut self) {
        for rule in self.grant.scoped_grants() {
            if self.gaps.iter().any(|gap| self.breaks_grant(gap, rule)) {
                self.unenforced_scope(rule, "is granted whole");
            }
        }
        for rule in self.grant.scoped_denials() {
            if self.gaps.iter().any(|gap| self.breaks_denial(gap, rule)) {
                self.unenforced_scope(rule, "is not denied");
            }
        }
    }

    fn breaks_grant(&self, gap: &Gap, rule: &ToolRule) -> bool {
        let tool = match gap {
            Gap::UnlimitedTool(tool) => tool,
            Gap::Reaches { tool, pattern } if !self.is_denied(tool, pattern) => tool,
            _ => return false,
        };
        let table = &self.reader.host.tools;
        table.row(tool).is_some_and(|row| is_bound_by(table, row, rule))
    }

    fn is_denied(&self, tool: &str, pattern: &str) -> bool {
        self.intent.limits.get(tool).is_some_and(|limits| limits.never.contains(pattern))
    }

    fn breaks_denial(&self, gap: &Gap, rule: &ToolRule) -> bool {
        let Gap::Reaches { tool, pattern } = gap else { return false };
        let Some(row) = self.reader.host.tools.row(tool) else { return false };
        row.does(&rule.tool) && denied_patterns(self.site, self.reader, row, rule).contains(pattern)
    }

    fn unenforced_scope(&mut self, rule: &ToolRule, outcome: &str) {
        let tool = rule.written.split('(').next().unwrap_or_default();
        let message = format!("the scope in `{tool}(…)` would not hold: what it names {outcome}");
        let help = format!("write `{tool}` if all of it is meant, or leave it out; or build the agent for fewer hosts");
        let finding = Finding::new(Rule::UnenforcedRestriction, &rule.span, message).help(help);
        self.report(finding, &self.reader.host.tools.on_scopes);
    }
}
