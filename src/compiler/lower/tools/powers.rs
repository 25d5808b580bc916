//! Findings for the powers and jobs that an agent would lose or gain, and for its ways to write.

use itertools::Itertools;

use super::check::ToolCheck;
use crate::base::words::{quoted, series};
use crate::diagnostics::{Finding, Rule};
use crate::hosts::{FieldRow, Offered, ToolRow};
use crate::ir::{Authored, Builtin, Field, Gap, Kind, Power, Tool, ToolRule, WayToWrite, Writing, vocabulary};

const NO_SUCH_TOOL: &str = "offers a subagent no such tool";

impl<'a> ToolCheck<'a> {
    pub(super) fn powers(&mut self) {
        for gap in self.gaps {
            match gap {
                Gap::LosesPower(power) => self.lost_power(*power),
                Gap::GainsPower(power) => self.gained_power(*power),
                Gap::SeesSkills => match self.denial_of(Power::Skill) {
                    Some(rule) => self.unenforced_denial(rule, "lists the skills to any agent that can read"),
                    None => self.remarks.push("it sees the skills, since the host loads them by reading".to_owned()),
                },
                _ => {}
            }
        }
    }

    fn denial_of(&self, power: Power) -> Option<&'a ToolRule> {
        self.grant.denied.iter().find(|rule| rule.tool.power() == Some(power))
    }

    fn lost_power(&mut self, power: Power) {
        let table = &self.reader.host.tools;
        if table.discards_scopes
            && let Some(rule) = self.grant.scoped_denials().find(|rule| rule.tool.power() == Some(power))
        {
            let message = format!("`{}` cannot be denied without the rest of the tool", rule.written);
            let finding = Finding::new(Rule::UnavailableTool, &rule.span, message);
            return self.report(
                finding.help("deny the whole tool or none of it, or list what is allowed in `tools`"),
                &table.on_scopes,
            );
        }
        if self.grant.is_open() {
            if table.rows.iter().any(|row| row.power == Some(power) && row.offered == Offered::WhenSelected) {
                return self.remarks.push(format!("the host gives a subagent {power} only when `tools` names it"));
            }
            // The author named no such tool. An order to use one is a finding of its own.
            if !self.reader.host.offers(power) {
                let message = format!("an agent with no allowlist goes without {power}");
                let finding = Finding::new(Rule::NarrowedTools, &self.list_span(), message);
                return self.report(finding.help("list the tools that it needs in `tools`"), NO_SUCH_TOOL);
            }
        }

        let rule = self.grant.listed().iter().find(|rule| rule.tool.power() == Some(power));
        let span = rule.map_or_else(|| self.list_span(), |rule| rule.span.clone());
        let message = format!("the agent is granted {power}, and would not get it");
        let finding = Finding::new(Rule::UnavailableTool, &span, message);
        if power == Power::Skill
            && let Some(row) = table.rows.iter().find(|row| row.loads_skills)
        {
            let effect = format!("loads a skill by reading it, which takes `{}`", row.name);
            self.report(finding.help("add `Read` to `tools`"), &effect);
        } else if self.denial_of(power).is_some() {
            let help = format!("deny every tool for {power} or none, or leave the host out");
            self.report(finding.help(help), "has no tool for it but the denied one");
        } else {
            let help = "take the tool out of `tools`, or leave the host out with `hosts` in the `arcus:` block";
            self.report(finding.help(help), NO_SUCH_TOOL);
        }
    }

    fn gained_power(&mut self, power: Power) {
        let Some((authored, row)) = self.field_that_adds(power) else {
            let message = format!("the agent would get {power}, which it is not granted");
            let effect = format!("offers {}", quoted(self.access.tools_with(power).map(|tool| tool.name), "and"));
            return self.report(Finding::new(Rule::UnenforcedRestriction, &self.list_span(), message), &effect);
        };
        // That the agent is meant not to write is the finding then.
        if self.intent.writing != Writing::Unsaid && power.can_write() {
            return;
        }
        self.findings.push(row.added_tools(&authored.key.span, self.reader.host.id));
    }

    /// A field such as `memory`, for which the host adds a tool with this power.
    fn field_that_adds(&self, power: Power) -> Option<(&'a Authored, &'a FieldRow)> {
        for authored in &self.item.fields {
            let Some(row) = self.reader.host.field(Kind::Agent, self.reader.scope, authored.field) else { continue };
            if row.adds(power, self.access) {
                return Some((authored, row));
            }
        }
        None
    }

    pub(super) fn lost_jobs(&mut self) {
        for rule in self.grant.listed() {
            if !self.gaps.iter().any(|gap| matches!(gap, Gap::LosesJob(job) if *job == rule.tool)) {
                continue;
            }
            match rule.tool {
                // The host may load skills by reading. If not, the power is lost, which has its finding.
                Tool::Builtin(Builtin::LoadSkill) => {}
                Tool::Builtin(job) if job.power().is_none() => self.report(goes_without(job, rule), NO_SUCH_TOOL),
                Tool::Builtin(job) if let Some(row) = self.withheld_stand_in(job) => {
                    let effect = format!("does that only with `{}`, which the agent is not granted", row.name);
                    let help = "hand the agent the paths that it needs in its prompt";
                    self.report(goes_without(job, rule).help(help), &effect);
                }
                _ => self.remarks.push(format!("`{}` has no counterpart of its own", rule.written)),
            }
        }
    }

    /// The tool with which the model would do a job that has none of its own, if the agent has no such tool.
    fn withheld_stand_in(&self, job: Builtin) -> Option<&'a ToolRow> {
        let mut stand_ins = self.reader.host.tools.rows.iter().filter(|row| row.stands_in_for.contains(&job));
        if stand_ins.clone().any(|row| self.access.tool(&row.name).is_some()) {
            return None;
        }
        stand_ins.next()
    }

    pub(super) fn ways_to_write(&mut self) {
        let mut ways = Vec::new();
        for gap in self.gaps {
            let Gap::CanWrite(way) = gap else { continue };
            ways.push(match way {
                WayToWrite::Power(power) => {
                    format!("{power} (`{}`)", self.access.tools_with(*power).next().map_or("", |tool| tool.name))
                }
                WayToWrite::Memory => "`memory`".to_owned(),
                WayToWrite::AnyMcpTool => "every MCP tool of the session".to_owned(),
            });
        }
        if ways.is_empty() {
            return;
        }
        let (span, message) = match (&self.item.read_only, self.item.field(Field::DeniedTools)) {
            (Some(declared), _) => (declared.clone(), "the agent is declared `read-only`, and can still write"),
            (None, Some(denylist)) => (denylist.span(), "the denylist denies writing, and the agent can still write"),
            (None, None) => return,
        };
        let harmless = self.grant.listed().iter().filter(|rule| !rule.tool.power().is_some_and(Power::can_write));
        let mut kept = harmless.map(|rule| &rule.written).join(", ");
        if kept.is_empty() {
            kept = "Read, Grep, Glob".to_owned();
        }
        let memory = if self.item.field(Field::Memory).is_some() { " with no `memory`" } else { "" };
        let help = format!(
            "write `tools: {kept}`{memory}, and hand the agent what it needs in its prompt; \
             or waive the rule with a reason"
        );
        let finding = Finding::new(Rule::BypassedRestriction, &span, message).help(help);
        self.report(finding, &format!("leaves it {}", series(ways, "and")));
    }
}

fn goes_without(job: Builtin, rule: &ToolRule) -> Finding {
    Finding::new(Rule::NarrowedTools, &rule.span, format!("the agent goes without `{}`", vocabulary::tool_name(job)))
}
