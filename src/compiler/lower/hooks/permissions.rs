//! A project's `permissions.deny` and `ask`, as hooks that the adapter carries out itself.
//!
//! No host's own project rules would do: they match otherwise, and some widen what the user has set.

use std::collections::{BTreeMap, BTreeSet};

use super::support;
use crate::base::span::Spanned;
use crate::compiler::lower::{Lowered, Unit};
use crate::diagnostics::{Finding, Rule};
use crate::hosts::Host;
use crate::ir::features::Reply;
use crate::ir::hooks::{Condition, Event, Hook, Occasion};
use crate::ir::{Builtin, Grant, Limits, Power, Tool, ToolRule, vocabulary};

const EVENT: Event = Event::PreToolUse;

pub fn hooks(unit: Unit, host: &Host, lowered: &mut Lowered) -> Vec<Hook> {
    let (project, team) = (unit.target.project, &unit.plugin.team);
    let mut hooks = Vec::new();
    if !project.source_is_in_place || unit.target.is_source {
        return hooks;
    }
    for (rules, asks) in [(&team.denied, false), (&team.asked, true)] {
        let mut held = Vec::new();
        for rule in rules.iter().filter(|rule| project.is_built(rule.span.path(), host.id)) {
            match (&rule.tool, obstacle(host, rule)) {
                (_, Some(finding)) => lowered.findings.push(finding),
                (Tool::Mcp(_), None) => hooks.push(for_server(rule, asks)),
                (_, None) => held.push(rule.clone()),
            }
        }
        hooks.extend(for_built_ins(held, asks));
    }
    hooks.retain(|hook| {
        let review = support::review(unit, host, hook);
        // A rule for a tool that the host does not have holds by itself.
        let is_idle = |finding: &Finding| finding.rule == Rule::DeadMatcher && hook.condition.is_none();
        let help = "tell your users; the install notes that a build writes say so too";
        for finding in review.findings.into_iter().filter(|finding| !is_idle(finding)) {
            lowered.findings.push(if finding.rule == Rule::NeedsSetting { finding } else { finding.help(help) });
        }
        review.can_run
    });
    let row = host.hooks.events.get(&EVENT);
    if let Some((row, first)) = row.zip(hooks.first()) {
        if !row.replies.contains_key(&Reply::Ask) && !team.asked.is_empty() {
            lowered.note(
                host.id,
                format!("{} lets no hook ask you, so the calls in `permissions.ask` are denied.", host.name),
            );
        }
        if let Some(lapse) = &row.lapse {
            let finding =
                Finding::new(Rule::UnenforcedRestriction, &first.span, "the project's rules cannot always block");
            lowered.findings.push(
                finding.on(host.id, &lapse.effect, &row.evidence).help("waive this once your team knows").warning(),
            );
        }
    }
    hooks
}

fn obstacle(host: &Host, rule: &ToolRule) -> Option<Finding> {
    let unenforced = |message: &str| Finding::new(Rule::UnenforcedRestriction, &rule.span, message);
    if !rule.scopes.is_empty() && !rule.is_guardable() {
        return Some(
            unenforced("no hook can tell which calls this rule is for")
                .for_host(host.id)
                .help("write a plainer pattern"),
        );
    }
    let Tool::Builtin(job) = rule.tool else { return None };
    let is_reported = host.hooks.tools.values().any(|row| row.names().any(|name| name == vocabulary::tool_name(job)));
    let doing =
        host.tools.rows.iter().find(|row| row.does(&rule.tool) || (job == Builtin::LoadSkill && row.loads_skills));
    let row = doing.filter(|_| !is_reported && job.power().is_some())?;
    let finding = unenforced("the rule would not hold").help("waive this once your team knows");
    Some(finding.on(
        host.id,
        format!("does that with `{}`, and does not tell a hook", row.name),
        &host.hooks.guard.evidence,
    ))
}

fn for_server(rule: &ToolRule, asks: bool) -> Hook {
    let condition = Condition { tool: rule.written.clone(), scope: None };
    let hook = Hook::built_in(EVENT, None, Occasion::Rules { asks, bounds: BTreeMap::new() }, &rule.span);
    Hook { condition: Some(Spanned { value: condition, span: rule.span.clone() }), ..hook }
}

fn for_built_ins(rules: Vec<ToolRule>, asks: bool) -> Option<Hook> {
    let span = rules.first()?.span.clone();
    let grant = Grant { allowed: None, denied: rules };
    let mut bounds = grant.bounds();
    for rule in grant.denied.iter().filter(|rule| rule.scopes.is_empty()) {
        if let Tool::Builtin(job) = rule.tool {
            bounds.insert(job, Limits { only: Some(BTreeSet::new()), never: BTreeSet::new() });
        }
    }
    let has_paths = grant.scoped_denials().any(|rule| matches!(rule.tool.power(), Some(Power::Read | Power::Write)));
    // A shell can open a denied file too.
    let jobs = bounds.keys().copied().chain(has_paths.then_some(Builtin::RunShell));
    let tools: BTreeSet<_> = jobs.map(|job| vocabulary::tool_name(job).to_owned()).collect();
    let bounds = bounds.into_iter().map(|(job, limits)| (vocabulary::tool_name(job).to_owned(), limits)).collect();
    Some(Hook::built_in(EVENT, Some(tools.into_iter().collect()), Occasion::Rules { asks, bounds }, &span))
}
