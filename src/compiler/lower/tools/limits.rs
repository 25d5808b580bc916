//! Limits inside a power that the agent keeps: denied tools, and scopes such as `Bash(git:*)`.

use std::collections::BTreeMap;

use super::check::ToolCheck;
use super::scopes;
use crate::base::wildcards::covers;
use crate::base::words::series;
use crate::compiler::lower::text::Site;
use crate::diagnostics::{Finding, Rule};
use crate::hosts::reader::Reader;
use crate::hosts::{ToolRow, Tools};
use crate::ir::{Builtin, Gap, Grant, Limits, Power, Tool, ToolRule, Writing, vocabulary};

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
        self.report_unguarded(Finding::new(Rule::UnenforcedRestriction, &rule.span, message), effect);
    }

    /// Notes the entry as enforced, if the agent's guard holds it.
    fn leave_to_guard(&mut self, rule: &ToolRule) -> bool {
        let is_held = self.guard.is_some_and(|guard| guard.is_certain) && rule.is_guardable();
        if is_held {
            self.enforced.push(rule.span.clone());
        }
        is_held
    }

    pub(super) fn denials(&mut self) {
        for rule in self.grant.denied.iter().filter(|rule| rule.scopes.is_empty()) {
            if !self.gaps.iter().any(|gap| matches!(gap, Gap::KeepsDeniedJob(job) if *job == rule.tool))
                || self.leave_to_guard(rule)
            {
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
        // A host that loads skills by reading has no tool to limit.
        let reads_skills = self.access.tools.iter().any(|tool| tool.loads_skills);
        let is_about_reading = |rule: &ToolRule| reads_skills && rule.tool.power() == Some(Power::Skill);
        for rule in self.grant.scoped_grants() {
            let is_broken = is_about_reading(rule) || self.gaps.iter().any(|gap| self.breaks_grant(gap, rule));
            if is_broken && !self.leave_to_guard(rule) {
                self.unenforced_scope(rule, "is granted whole");
            }
        }
        for rule in self.grant.scoped_denials() {
            let is_broken = is_about_reading(rule) || self.gaps.iter().any(|gap| self.breaks_denial(gap, rule));
            if is_broken && !self.leave_to_guard(rule) {
                self.unenforced_scope(rule, "is not denied");
            }
        }
    }

    /// A dispatched agent is not bound by its parent's scopes.
    pub(super) fn ways_around_scopes(&mut self) {
        let is_dispatch = |rule: &ToolRule| rule.tool.power() == Some(Power::Dispatch);
        let Some(tool) = self.access.tools_with(Power::Dispatch).next() else { return };
        // An agent that is meant not to write has its finding about dispatch already.
        let names = self.grant.scoped_grants().filter(|rule| is_dispatch(rule)).flat_map(|rule| &rule.scopes);
        let has_every_tool = |name: &&String| vocabulary::OPEN_AGENTS.iter().any(|open| covers(name, open));
        let (open, limited): (Vec<_>, Vec<_>) = names.partition(has_every_tool);
        if (open.is_empty() && !limited.is_empty()) || self.intent.writing != Writing::Unsaid {
            return;
        }
        let mut scoped = self.grant.scoped_grants().chain(self.grant.scoped_denials());
        let Some(rule) = scoped.find(|rule| !is_dispatch(rule)) else { return };
        let help = if self.grant.is_open() {
            "add `Agent` to `disallowedTools`"
        } else if !open.is_empty() {
            "name only agents that have limits of their own, or take `Agent` out of `tools`"
        } else {
            "name the agents that it may start, as in `Agent(reviewer)`, or take `Agent` out of `tools`"
        };
        let finding = Finding::new(
            Rule::BypassedRestriction,
            &rule.span,
            "the agent has a scope, and can dispatch an agent without it",
        );
        self.report(finding.help(help), &format!("lets it start an agent that has every tool, with `{}`", tool.name));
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
        let help = match rule.tool {
            Tool::Builtin(Builtin::FetchUrl) if !rule.is_guardable() => {
                "write it as `WebFetch(domain:example.com)`".to_owned()
            }
            _ if rule.lists_patterns() => {
                format!("give each pattern an entry of its own, as in `{tool}(a), {tool}(b)`")
            }
            _ if !rule.is_guardable() => {
                format!("the guard cannot read this scope; write a plainer one, or `{tool}` alone")
            }
            _ => format!("write `{tool}` if all of it is meant, or leave it out; or build the agent for fewer hosts"),
        };
        let finding = Finding::new(Rule::UnenforcedRestriction, &rule.span, message).help(help);
        self.report_unguarded(finding, &self.reader.host.tools.on_scopes);
    }
}
