//! Powers that an agent would lose or gain, and the ways in which one that is meant not to write still could.

use itertools::Itertools;

use super::check::Check;
use crate::base::words::{quoted, series};
use crate::diagnostics::{Finding, Rule};
use crate::hosts::Offered;
use crate::ir::{Field, Kind, Power};

const LEAVE_IT_OUT: &str = "take the tool out of `tools`, or leave the host out with `hosts` in the `arcus:` block";

impl Check<'_> {
    pub(super) fn lost_powers(&mut self) {
        let table = &self.reader.host.tools;
        for &power in self.granted.difference(&self.given.clone()) {
            if let Some(rule) =
                self.grant.scoped_denials().find(|rule| rule.tool.power() == Some(power) && table.discards_scopes)
            {
                let message = format!("`{}` cannot be denied without the rest of the tool", rule.written);
                self.report(
                    Rule::UnavailableTool,
                    &rule.span,
                    message,
                    &table.on_scopes,
                    Some("deny the whole tool or none of it".into()),
                );
            } else if self.grant.is_open()
                && table.rows.iter().any(|row| row.power == Some(power) && row.offered == Offered::WhenSelected)
            {
                self.remarks.push(format!("the host gives a subagent {power} only when `tools` names it"));
            } else if self.grant.is_open() && !self.reader.host.offers(power) {
                // The author named no such tool. An order to use one is a finding of its own.
                let message = format!("an agent with no allowlist goes without {power}");
                let help = "list the tools that it needs in `tools`".to_owned();
                self.report(
                    Rule::NarrowedTools,
                    &self.list_span(),
                    message,
                    "offers a subagent no such tool",
                    Some(help),
                );
            } else {
                let rule = self.grant.listed().iter().find(|rule| rule.tool.power() == Some(power));
                let span = rule.map_or_else(|| self.list_span(), |rule| rule.span.clone());
                let message = format!("the agent is granted {power}, and would not get it");
                let (effect, help) = match table.rows.iter().find(|row| row.loads_skills && power == Power::Skill) {
                    Some(row) => (
                        format!("loads a skill by reading it, which takes `{}`", row.name),
                        Some("add `Read` to `tools`".into()),
                    ),
                    None if self.grant.denied.iter().any(|rule| rule.tool.power() == Some(power)) => (
                        "has no tool for it but the denied one".to_owned(),
                        Some(format!("deny every tool for {power} or none, or leave the host out")),
                    ),
                    None => ("offers a subagent no such tool".to_owned(), Some(LEAVE_IT_OUT.into())),
                };
                self.report(Rule::UnavailableTool, &span, message, &effect, help);
            }
        }
    }

    pub(super) fn gained_powers(&mut self) {
        let adding = self.item.fields.iter().find_map(|authored| {
            let row = self.reader.host.field(Kind::Agent, self.reader.scope, authored.field)?;
            (!row.adds_tools.is_empty()).then_some((authored, row))
        });
        for &power in self.given.clone().difference(self.granted) {
            let tools = self.access.tools_with(power).collect_vec();
            let denial = self.grant.denied.iter().find(|rule| rule.tool.power() == Some(power));
            match (adding.filter(|(_, row)| tools.iter().any(|tool| row.adds_tools.contains(&tool.name))), denial) {
                // That the agent is meant not to write is the finding then.
                (Some(_), _) if self.is_meant_not_to_write() && power.can_write() => {}
                (Some((authored, row)), _) => {
                    let message = format!("`{}` adds tools that the allowlist leaves out", authored.key.value);
                    let help = format!("remove the key, or add {} to `tools`", quoted(&row.adds_tools, "and"));
                    let finding = Finding::new(Rule::UnenforcedRestriction, &authored.key.span, message).help(help);
                    self.findings.push(finding.on(self.reader.host.id, row.effect(), &row.evidence));
                }
                (None, None) if tools.is_empty() => {
                    self.remarks.push("it sees the skills, since the host loads them by reading".into())
                }
                (None, Some(rule)) if tools.is_empty() => {
                    self.unenforced_denial(rule, "lists the skills to any agent that can read")
                }
                (None, _) => {
                    let message = format!("the agent would get {power}, which it is not granted");
                    self.report(
                        Rule::UnenforcedRestriction,
                        &self.list_span(),
                        message,
                        &format!("offers {}", quoted(tools.iter().map(|row| &row.name), "and")),
                        None,
                    );
                }
            }
        }
    }

    fn is_meant_not_to_write(&self) -> bool {
        self.item.read_only.is_some() || self.grant.denies_writing()
    }

    /// Proves, from the tools that the host really gives, that an agent which is meant not to write cannot.
    pub(super) fn ways_to_write(&mut self) {
        let (declared, message) = match (&self.item.read_only, self.item.field(Field::DeniedTools)) {
            (Some(span), _) => (span.clone(), "the agent is declared `read-only`, and can still write"),
            (None, Some(denylist)) if self.grant.denies_writing() => {
                (denylist.span(), "the denylist denies writing, and the agent can still write")
            }
            _ => return,
        };
        let is_declared = self.item.read_only.is_some();
        // A denylist that leaves a writing tool granted means it.
        let counts = |power: &Power| power.can_write() && (is_declared || *power != Power::Write);
        let mut ways = self
            .access
            .powers()
            .into_iter()
            .filter(counts)
            .map(|power| {
                let first = self.access.tools_with(power).next().map_or("", |row| &row.name);
                format!("{power} (`{first}`)")
            })
            .collect_vec();
        let has_memory = self.item.field(Field::Memory).is_some();
        ways.extend(
            (has_memory && self.reader.host.key_for(Kind::Agent, self.reader.scope, Field::Memory).is_some())
                .then(|| "`memory`".to_owned()),
        );
        ways.extend((is_declared && self.access.is_open_to_mcp()).then(|| "every MCP tool of the session".to_owned()));
        if !ways.is_empty() {
            let kept = self.grant.listed().iter().filter(|rule| !rule.tool.power().is_some_and(Power::can_write));
            let kept = Some(kept.map(|rule| &rule.written).join(", ")).filter(|kept| !kept.is_empty());
            let help = format!(
                "write `tools: {}`{}, and hand the agent what it needs in its prompt; or waive the rule with a reason",
                kept.as_deref().unwrap_or("Read, Grep, Glob"),
                if has_memory { " with no `memory`" } else { "" }
            );
            self.report(
                Rule::BypassedRestriction,
                &declared,
                message.to_owned(),
                &format!("leaves it {}", series(ways, "and")),
                Some(help),
            );
        }
    }
}
