//! What an agent's allowlist and denylist add up to.

use std::collections::BTreeSet;

use strum::VariantArray;

use super::{Builtin, McpTool, Power, Tool};
use crate::base::span::Span;

/// One entry of an allowlist or denylist.
#[derive(Clone, Debug)]
pub struct ToolRule {
    pub tool: Tool,
    /// The commands, paths or names that the entry is limited to. Empty means the whole tool.
    pub scopes: Vec<String>,
    /// The entry as its author wrote it, for messages.
    pub written: String,
    pub span: Span,
}

impl ToolRule {
    pub fn mcp(&self) -> Option<&McpTool> {
        match &self.tool {
            Tool::Mcp(tools) => Some(tools),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Grant {
    /// `None` grants every tool that is not denied.
    pub allowed: Option<Vec<ToolRule>>,
    pub denied: Vec<ToolRule>,
}

impl Grant {
    pub fn is_open(&self) -> bool {
        self.allowed.is_none()
    }

    pub fn is_restricted(&self) -> bool {
        !self.is_open() || !self.denied.is_empty()
    }

    pub fn listed(&self) -> &[ToolRule] {
        self.allowed.as_deref().unwrap_or_default()
    }

    /// The entry that denies all of `tool` by name.
    pub fn denial(&self, tool: &Tool) -> Option<&ToolRule> {
        self.denied.iter().find(|rule| rule.tool == *tool && rule.scopes.is_empty())
    }

    pub fn denies_power(&self, power: Power) -> bool {
        Builtin::main_tools(power).all(|tool| self.denial(&Tool::Builtin(tool)).is_some())
    }

    pub fn grants(&self, tool: &Tool) -> bool {
        let granted = match &self.allowed {
            Some(rules) => rules.iter().any(|rule| rule.tool == *tool),
            None => !tool.power().is_some_and(|power| self.denies_power(power)),
        };
        granted && self.denial(tool).is_none()
    }

    /// Whether a call to one tool of one server is granted.
    pub fn grants_mcp(&self, call: &McpTool) -> bool {
        let covers = |rule: &ToolRule| rule.mcp().is_some_and(|tools| tools.covers(call));
        (self.is_open() || self.listed().iter().any(covers)) && !self.denied.iter().any(covers)
    }

    /// Every granted tool, apart from MCP tools.
    pub fn tools(&self) -> Vec<Tool> {
        let mut tools = Vec::new();
        // A tool is listed once for each of its scopes.
        for rule in self.listed() {
            if rule.mcp().is_none() && !tools.contains(&rule.tool) {
                tools.push(rule.tool.clone());
            }
        }
        if self.is_open() {
            tools.extend(Builtin::VARIANTS.iter().copied().map(Tool::Builtin));
        }
        if !self.denied.is_empty() {
            tools.retain(|tool| self.grants(tool));
        }
        tools
    }

    pub fn powers(&self) -> BTreeSet<Power> {
        self.tools().iter().filter_map(Tool::power).collect()
    }

    /// The denylist denies writing, as opposed to the allowlist merely leaving it out.
    pub fn denies_writing(&self) -> bool {
        let main = || Builtin::main_tools(Power::Write).map(Tool::Builtin);
        main().any(|tool| self.denial(&tool).is_some()) && !main().any(|tool| self.grants(&tool))
    }

    /// The allowlist entries that limit a tool, leaving out those whose tool is also granted whole or denied.
    pub fn scoped_grants(&self) -> impl Iterator<Item = &ToolRule> {
        let whole: Vec<_> = self.listed().iter().filter(|rule| rule.scopes.is_empty()).map(|rule| &rule.tool).collect();
        let is_limited = move |tool: &Tool| !whole.contains(&tool) && self.denial(tool).is_none();
        self.listed().iter().filter(move |rule| !rule.scopes.is_empty() && is_limited(&rule.tool))
    }

    /// The denylist entries that take a part away from a granted tool, or from one that a granted tool may bring.
    pub fn scoped_denials(&self) -> impl Iterator<Item = &ToolRule> {
        let (whole, scoped): (Vec<_>, Vec<_>) = self.denied.iter().partition(|rule| rule.scopes.is_empty());
        let tools = if scoped.is_empty() { Vec::new() } else { self.tools() };
        scoped.into_iter().filter(move |rule| {
            let has_power = rule.tool.power().is_some_and(|power| tools.iter().any(|it| it.power() == Some(power)));
            let may_come = has_power && whole.iter().all(|other| other.tool != rule.tool);
            may_come || tools.contains(&rule.tool) || (rule.mcp().is_some() && self.grants(&rule.tool))
        })
    }
}
