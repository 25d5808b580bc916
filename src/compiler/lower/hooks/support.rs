//! Whether a host can run a hook as it is written, and what it cannot do.

use super::{features, matchers, muting};
use crate::base::globs;
use crate::base::span::Span;
use crate::compiler::lower::Unit;
use crate::diagnostics::{Finding, Rule};
use crate::hosts::hooks::{Adapter, EventRow, HookToolRow, HooksPlace};
use crate::hosts::{Basis, Evidence, Host};
use crate::ir::hooks::{Command, Event, Hook, HookKind, MatchSubject, Matcher};
use crate::ir::{Scope, vocabulary};

pub const LIMIT_IT: &str = "in a plugin, move the hook to a second file under `hooks` in `plugin.json`, and choose that file's hosts with `[[only]]`";

pub struct Review {
    pub findings: Vec<Finding>,
    /// There is something to run when the findings are waived.
    pub can_run: bool,
}

struct Reviewer<'a> {
    unit: Unit<'a>,
    host: &'a Host,
    hook: &'a Hook,
    review: Review,
}

pub fn review(unit: Unit, host: &Host, hook: &Hook) -> Review {
    let mut reviewer = Reviewer { unit, host, hook, review: Review { findings: Vec::new(), can_run: true } };
    if let Some(carrier) = &host.carrier {
        let message = format!("a hook cannot go into a package for {}", carrier.name);
        reviewer.leave_out(&hook.event.span, message, &carrier.code.note, &carrier.code.evidence);
        return reviewer.review;
    }
    if let Some(format) = &host.format {
        let file = format!("/{}", globs::literal(hook.span.path()));
        let finding = format.no_place(host.id, &hook.event.span, "a hook", &file);
        return Review { findings: vec![finding], can_run: false };
    }
    let scope = unit.target.scope();
    let Some(place) = host.hooks.place(scope) else {
        let evidence = host.hooks.adapter.as_ref().map_or(&host.layout(scope).evidence, |adapter| &adapter.evidence);
        let effect = if evidence.basis == Basis::Measured { "never runs the hook" } else { "is not known to run it" };
        let finding =
            Finding::new(Rule::IgnoredField, &hook.event.span, format!("hooks have no place in {scope} scope"))
                .on(host.id, effect, evidence)
                .help(format!("build for this host with `--scope project`, or {LIMIT_IT}"));
        return Review { findings: vec![finding], can_run: false };
    };
    match &host.hooks.adapter {
        Some(adapter) => reviewer.check_adapted(adapter),
        None => reviewer.check_native(place),
    }
    // A hook that the adapter cannot run is better run as it is than not at all.
    if reviewer.review.can_run {
        reviewer.review.findings.extend(muting::check(unit, host, hook));
    }
    reviewer.review
}

impl Reviewer<'_> {
    fn check_native(&mut self, place: &HooksPlace) {
        if self.unit.target.scope() == Scope::Plugin || self.unit.target.is_source {
            return;
        }
        self.check_options(&place.evidence);
        let own_prefix = format!("mcp__plugin_{}_", self.unit.plugin.name);
        if let Some(matcher) = &self.hook.matcher
            && matchers::for_native(self.unit, self.host, self.hook).is_some_and(|it| it.text().contains(&own_prefix))
        {
            let message = format!("outside a plugin, no tool's name starts with `{own_prefix}`");
            let finding = Finding::new(Rule::DeadMatcher, &matcher.span, message).for_host(self.host.id);
            self.review.findings.push(finding.help("spell out the server's name, which arcus then translates"));
        }
    }

    fn check_adapted(&mut self, adapter: &Adapter) {
        let Hook { event, kind, .. } = self.hook;
        let Some(row) = self.host.hooks.events.get(&event.value) else {
            let message = format!("the hook event `{}` has no counterpart", event.value);
            return self.leave_out(&event.span, message, "never runs the hook", &adapter.evidence);
        };
        if kind.value != HookKind::Command {
            let message = format!("a hook of the type `{}` has no counterpart", kind.value);
            return self.leave_out(&kind.span, message, "can be given only commands", &adapter.evidence);
        }
        for key in &self.hook.native_keys {
            // A hook that would have woken the agent later can still report in the foreground.
            self.review.can_run &= key.value == "asyncRewake";
            let message = format!("the hook key `{}` has no counterpart", key.value);
            let finding = Finding::new(Rule::IgnoredField, &key.span, message).help(LIMIT_IT);
            self.review.findings.push(finding.for_host(self.host.id));
        }
        if let Some(rule) = &self.hook.condition
            && matchers::condition(self.unit, &rule.value).is_none()
        {
            let finding = Finding::new(Rule::IgnoredField, &rule.span, "this form of `if` cannot be translated");
            let help =
                "use `Bash(<command>)`, or a path inside the project with `*` and `**`; or let the script decide";
            self.review.findings.push(finding.for_host(self.host.id).help(help));
        }
        self.check_options(&adapter.evidence);
        if let Some((written, matcher)) = self.hook.matcher.as_ref().zip(matchers::for_adapter(self.unit, self.hook)) {
            self.check_matcher(adapter, row, &matcher, &written.span);
        }
        if let Some((rule, tool)) = self.hook.condition.as_ref().zip(matchers::of_condition(self.unit, self.hook))
            && rule.value.is_for_mcp()
        {
            self.check_matcher(adapter, row, &tool, &rule.span);
        }
        if self.review.can_run {
            self.review.findings.extend(features::check(self.host, row, self.hook));
            self.review.findings.extend(features::check_lapse(self.unit, self.host, row, self.hook));
            self.check_effect(adapter, row);
        }
    }

    /// The hook runs, and may still not do what it is for.
    fn check_effect(&mut self, adapter: &Adapter, row: &EventRow) {
        let (event, host) = (&self.hook.event, self.host.id);
        let is_guard = event.value == Event::PreToolUse;
        let findings = &mut self.review.findings;
        if let Some(shortfall) = &row.shortfall {
            let rule = if is_guard { Rule::UnenforcedRestriction } else { Rule::IgnoredField };
            let finding =
                Finding::new(rule, &event.span, format!("a `{}` hook would do only part of its job", event.value));
            findings.push(
                finding.on(host, shortfall, &row.evidence).help(format!("waive this to run it so, or {LIMIT_IT}")),
            );
        }
        if is_guard && self.host.hooks.has_untried_gate() {
            let finding = Finding::new(
                Rule::UnmeasuredRestriction,
                &event.span,
                "no run has shown that the hook can block a call",
            );
            findings
                .push(finding.on(host, "is said to refuse the call", &row.evidence).help("try the guard on the host"));
        }
        if row.is_interactive {
            let finding =
                Finding::new(Rule::IgnoredField, &event.span, format!("a `{}` hook does not always run", event.value))
                    .on(host, "runs it only in its interactive interface", &row.evidence)
                    .help("tell your users; the install notes that a build writes say so too");
            findings.push(finding.warning());
        }
        for needs in self.host.hooks.needs(self.unit.target.scope()) {
            let finding = Finding::new(Rule::NeedsSetting, &event.span, "a hook runs only after a step of the user's")
                .on(host, format!("skips it in silence until users {needs}"), &adapter.evidence)
                .help("tell your users; the install notes that a build writes say so too");
            findings.push(finding);
        }
    }

    fn check_options(&mut self, evidence: &Evidence) {
        let mut words = self.hook.command.iter().flat_map(Command::words);
        if let Some(word) = words.find(|word| word.value.contains("${user_config.")) {
            let message = "a plugin's `${user_config.…}` options have no counterpart";
            let finding = Finding::new(Rule::UnsupportedText, &word.span, message).help("read an environment variable");
            self.review.findings.push(finding.on(self.host.id, "does not fill it in", evidence));
        }
    }

    /// `written` is where the source has it.
    fn check_matcher(&mut self, adapter: &Adapter, row: &EventRow, matcher: &Matcher, written: &Span) {
        let subject = self.hook.event.value.subject();
        // A matcher that holds nowhere has its own finding already.
        let is_dead_here = match subject {
            MatchSubject::Tool => {
                matcher.matches_any(vocabulary::tool_names())
                    && !matcher.matches_any(self.host.hooks.tools.values().flat_map(HookToolRow::names))
                    && !matcher.text().contains("mcp")
            }
            MatchSubject::Word(_, words) => {
                matcher.matches_any(words.iter().copied())
                    && !matcher.matches_any(row.values.values().map(String::as_str))
            }
            _ => false,
        };
        if is_dead_here {
            let message = format!(
                "`{}` never matches on some hosts",
                self.hook.matcher.as_ref().map_or(matcher, |it| &it.value).text()
            );
            let effect = format!("reports no such {}", subject.key().unwrap_or_default().replace("_name", ""));
            let finding = Finding::new(Rule::DeadMatcher, written, message).help(LIMIT_IT);
            self.review.findings.push(finding.on(self.host.id, effect, &row.evidence));
        }
        if subject == MatchSubject::Tool && matchers::is_cut_short(self.unit, matcher, &adapter.mcp) {
            let finding = Finding::new(
                Rule::DeadMatcher,
                written,
                "a matcher spells out more of an MCP tool's name than a host keeps",
            )
            .on(self.host.id, "shortens a long name, so the hook would not run for that tool", &adapter.evidence)
            .help("match a shorter start of the name, as in `mcp__server__.*`, or give the server a shorter name");
            self.review.findings.push(finding);
        }
        let hides_server = adapter.mcp.server_key.is_some() && row.other_name.is_none();
        if subject == MatchSubject::Tool && hides_server && !matcher.servers().is_empty() {
            let finding = Finding::new(Rule::DeadMatcher, written, "a matcher for one MCP server never matches")
                .on(self.host.id, "does not name the server in this event", &row.evidence)
                .help("match `mcp__.*__<tool>`");
            self.review.findings.push(finding);
        }
        if subject == MatchSubject::Tool && adapter.mcp.reported_name_limit.is_some() && !matcher.servers().is_empty() {
            let finding = Finding::new(Rule::DeadMatcher, written, "a matcher for one MCP server may never match")
                .on(self.host.id, "names a tool after what its server calls itself", &adapter.evidence)
                .help("match `mcp__.*__<tool>`, or waive this if the server reports the name that it is listed under");
            self.review.findings.push(finding);
        }
    }

    fn leave_out(&mut self, span: &Span, message: String, effect: &str, evidence: &Evidence) {
        self.review.can_run = false;
        let finding = Finding::new(Rule::IgnoredField, span, message).help(LIMIT_IT);
        self.review.findings.push(finding.on(self.host.id, effect, evidence));
    }
}
