//! One fault at one place, before levels and waivers are applied.

use std::fmt::Display;

use super::{Rule, Severity};
use crate::base::span::Span;

/// It is boxed, since it is the error of many a `Result`.
#[derive(Clone, Debug)]
pub struct Finding(Box<Details>);

#[derive(Clone, Debug)]
pub struct Details {
    pub rule: Rule,
    pub severity: Severity,
    pub span: Span,
    /// The cause. Findings with one rule and one message are shown as one, so it names no host and no file.
    pub message: String,
    /// The hosts it holds on. Empty means every host that the file is built for.
    pub hosts: Vec<&'static str>,
    pub effects: Vec<Effect>,
    pub help: Option<String>,
    pub fix: Option<Fix>,
    pub waivable: bool,
    pub cause: Option<Cause>,
}

/// What later code has to know of a finding, where its rule does not say enough. Nothing goes by a message's words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    WrongType,
    /// A `#` starts a comment in the middle of a value. The YAML is valid.
    CutByComment,
    UnknownKey(String),
}

/// What would happen on a host, and how that is known.
#[derive(Clone, Debug)]
pub struct Effect {
    pub host: &'static str,
    pub text: String,
}

/// An edit to the source that removes a finding.
#[derive(Clone, Debug)]
pub struct Fix {
    pub span: Span,
    pub replacement: String,
    /// False when the edit changes what a host does, so that it needs `--unsafe-fixes`.
    pub keeps_meaning: bool,
}

impl std::ops::Deref for Finding {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl Finding {
    pub fn new(rule: Rule, span: &Span, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            rule,
            severity: rule.default_severity(),
            span: span.clone(),
            message: span.mask_message(message.into()),
            hosts: Vec::new(),
            effects: Vec::new(),
            help: None,
            fix: None,
            waivable: rule.can_be_waived(),
            cause: None,
        }))
    }

    /// For a message that quotes nothing of the source, so that a word which a command has too is not masked.
    pub fn unmasked(rule: Rule, span: &Span, message: String) -> Self {
        let mut finding = Self::new(rule, span, "");
        finding.0.message = message;
        finding
    }

    /// Limits the finding to `host`, besides those named before.
    pub fn for_host(mut self, host: &'static str) -> Self {
        self.0.hosts.push(host);
        self
    }

    /// Says what would happen on `host`, without limiting the finding to it.
    pub fn effect(mut self, host: &'static str, effect: impl Display, evidence: impl Display) -> Self {
        let text = self.span.mask_message(format!("{effect} ({evidence})"));
        self.0.effects.push(Effect { host, text });
        self
    }

    /// Limits the finding to `host` and says what would happen there.
    pub fn on(self, host: &'static str, effect: impl Display, evidence: impl Display) -> Self {
        self.for_host(host).effect(host, effect, evidence)
    }

    pub fn because(mut self, cause: Cause) -> Self {
        self.0.cause = Some(cause);
        self
    }

    /// The same fault at `span`, said of one key or value, as in "`tools`: expected a list".
    pub fn about(&self, name: &str, span: &Span) -> Self {
        let mut finding = Self::new(self.rule, span, format!("`{name}`: {}", self.message));
        finding.0.cause.clone_from(&self.cause);
        finding.help(self.help.clone().unwrap_or_default())
    }

    /// Limits the finding to these hosts.
    pub fn for_hosts(mut self, hosts: &[&'static str]) -> Self {
        self.0.hosts.extend(hosts);
        self
    }

    pub fn under(mut self, rule: Rule) -> Self {
        self.0.rule = rule;
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(self.span.mask_message(help.into()));
        self
    }

    pub fn safe_fix(self, span: &Span, replacement: impl Into<String>) -> Self {
        self.with_fix(span, replacement.into(), true)
    }

    pub fn unsafe_fix(self, span: &Span, replacement: impl Into<String>) -> Self {
        self.with_fix(span, replacement.into(), false)
    }

    fn with_fix(mut self, span: &Span, replacement: String, keeps_meaning: bool) -> Self {
        self.0.fix = Some(Fix { span: span.clone(), replacement, keeps_meaning });
        self
    }

    /// The harmless case of a rule that is otherwise an error.
    pub fn warning(mut self) -> Self {
        self.0.severity = Severity::Warning;
        self
    }

    pub fn with_severity(mut self, severity: Severity) -> Self {
        self.0.severity = severity;
        self
    }

    /// No output depends on it, so levels and waivers apply whatever its rule.
    pub fn waivable(mut self) -> Self {
        self.0.waivable = true;
        self
    }

    /// There is no output that a host could load, so no level or waiver applies.
    pub fn unwaivable(mut self) -> Self {
        self.0.waivable = false;
        self
    }
}

/// Lets a parser record a fault and go on, so that one run reports every fault.
pub trait Sink {
    fn ok<T>(&mut self, result: Result<T, Finding>) -> Option<T>;
}

impl Sink for Vec<Finding> {
    fn ok<T>(&mut self, result: Result<T, Finding>) -> Option<T> {
        result.map_err(|finding| self.push(finding)).ok()
    }
}
