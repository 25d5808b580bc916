//! Reports each reply and key of the payload that a hook's code relies on, and a host does not have.

use super::matchers;
use super::support::LIMIT_IT;
use crate::compiler::lower::Unit;
use crate::diagnostics::{Finding, Rule};
use crate::hosts::Host;
use crate::hosts::hooks::EventRow;
use crate::ir::features::{Feature, PayloadKey, Reliance, Reply};
use crate::ir::hooks::{Event, Hook};

pub fn check(host: &Host, row: &EventRow, hook: &Hook) -> Vec<Finding> {
    let event = hook.event.value;
    let mut findings = Vec::new();
    for Reliance { feature, span, is_sure } in hook.reliances.iter().filter(|it| !host.hooks.has(event, it.feature)) {
        let Some(loss) = loss(hook, *feature) else { continue };
        // The finding about the event covers these. A leak has a rule of its own, which is waived apart.
        if row.shortfall.is_some() && event != Event::PreToolUse && loss.rule == Rule::IgnoredField {
            continue;
        }
        let verb = if matches!(feature, Feature::Key(_)) { "reads" } else { "uses" };
        let message = format!("a `{event}` hook {verb} `{}`, which some hosts do not have", feature.name());
        let place = format!("{}:{}", span.path(), span.line_and_column().0);
        let finding = Finding::unmasked(loss.rule, &hook.event.span, message)
            .on(host.id, loss.effect, &row.evidence)
            .help(format!("see {place}. Waive this if the hook can do without, or {LIMIT_IT}"));
        // A secret that may leak is reason enough.
        let is_error = loss.breaks_the_hook && (*is_sure || *feature == Feature::Reply(Reply::Output));
        findings.push(if is_error { finding } else { finding.warning() });
    }
    findings
}

pub fn check_lapse(unit: Unit, host: &Host, row: &EventRow, hook: &Hook) -> Option<Finding> {
    let (event, lapse) = (hook.event.value, row.lapse.as_ref()?);
    let prolongs = event.is_stop() && hook.replies_with(Reply::Context).is_some();
    if hook.replies_with(Reply::Block).is_none() && !prolongs {
        return None;
    }
    if let (Some(tool), Some(matcher)) = (&lapse.tool, matchers::narrowest(unit, hook))
        && !matcher.matches_any([tool.as_str()])
    {
        return None;
    }
    let rule = if event == Event::PreToolUse { Rule::UnenforcedRestriction } else { Rule::IgnoredField };
    let finding = Finding::new(rule, &hook.event.span, format!("a `{event}` hook cannot always block"));
    let help = "tell your users; the install notes that a build writes say so too";
    Some(finding.on(host.id, &lapse.effect, &row.evidence).help(help).warning())
}

/// What becomes of a hook without a feature.
struct Loss {
    rule: Rule,
    effect: &'static str,
    /// Otherwise the adapter does something safe in its place, or a script can be expected to cope.
    breaks_the_hook: bool,
}

/// `None` for what is only shown to the user.
fn loss(hook: &Hook, feature: Feature) -> Option<Loss> {
    let broken = |rule, effect| Some(Loss { rule, effect, breaks_the_hook: true });
    let changed = |rule, effect| Some(Loss { rule, effect, breaks_the_hook: false });
    match feature {
        Feature::Reply(Reply::Notice) => None,
        Feature::Reply(Reply::Output) => broken(Rule::UnenforcedRestriction, "shows the model the original result"),
        Feature::Reply(Reply::Halt) => broken(Rule::UnenforcedRestriction, "lets the agent go on"),
        Feature::Reply(Reply::Context) => broken(Rule::IgnoredField, "does not show it to the model"),
        Feature::Reply(Reply::Environment) => broken(Rule::IgnoredField, "lets no hook set a variable for the shell"),
        Feature::Reply(Reply::Block | Reply::FirstMessage | Reply::Watch | Reply::Reload) => {
            broken(Rule::IgnoredField, "does not act on it")
        }
        Feature::Reply(Reply::Ask | Reply::Defer) => changed(Rule::IgnoredField, "denies the call instead"),
        Feature::Reply(Reply::Input) => {
            changed(Rule::IgnoredField, "denies the call, and tells the model the new arguments")
        }
        Feature::Reply(Reply::Allow) => changed(Rule::NarrowedTools, "still asks the user where it usually does"),
        Feature::Key(PayloadKey::AgentId | PayloadKey::AgentType)
            if hook.is_guard() && hook.replies_with(Reply::Block).is_some() =>
        {
            broken(Rule::UnenforcedRestriction, "does not tell a guard which agent is calling")
        }
        Feature::Key(PayloadKey::TranscriptPath | PayloadKey::AgentTranscriptPath) => {
            broken(Rule::IgnoredField, "keeps no transcript in Claude Code's format")
        }
        Feature::Key(key) if key.is_essential() => broken(Rule::IgnoredField, "leaves it out of the payload"),
        Feature::Key(_) => changed(Rule::IgnoredField, "leaves it out of the payload"),
    }
}
