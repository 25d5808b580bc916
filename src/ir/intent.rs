//! What an agent is meant to be able to do: by its source, by another copy of it, or by an earlier version.

use std::collections::{BTreeMap, BTreeSet};

use super::{Access, HeldTool, Item, Limits, McpTool, Power, Tool};

#[derive(Clone, Debug, Default)]
pub struct Intent<'a> {
    pub powers: BTreeSet<Power>,
    /// The powers that are meant to reach only some commands, paths or names, whichever they are.
    pub limited: BTreeSet<Power>,
    /// The jobs that it is granted by name.
    pub jobs: Vec<Tool>,
    /// The jobs that it is denied by name.
    pub denied: Vec<Tool>,
    /// Set where it is meant to have exactly these tools of one host.
    pub tools: Option<Vec<HeldTool<'a>>>,
    /// How far a tool may reach, by the host's name for it.
    pub limits: BTreeMap<&'a str, Limits>,
    /// Of the MCP calls that were asked about, those that it may make.
    pub mcp: Vec<McpTool>,
    pub writing: Writing,
}

/// What is said about writing by any means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Writing {
    /// Nothing. Merely leaving `Write` out of an allowlist says nothing.
    #[default]
    Unsaid,
    /// A denylist denies it.
    Denied,
    /// `read-only` is declared, which also rules out the MCP tools that nothing names.
    ReadOnly,
}

impl<'a> Intent<'a> {
    /// What an agent's source says. Its scopes are missing, since only lowering can spell them as a host does.
    pub fn of_source(agent: &Item, asked: &[McpTool]) -> Self {
        let grant = &agent.grant;
        let mut intent = Self { powers: grant.powers(), ..Self::default() };
        if !grant.is_open() {
            intent.jobs = grant.tools();
        }
        intent.denied =
            grant.denied.iter().filter(|rule| rule.scopes.is_empty()).map(|rule| rule.tool.clone()).collect();
        intent.mcp = asked.iter().chain([&McpTool::ANY]).filter(|call| grant.grants_mcp(call)).cloned().collect();
        if agent.read_only.is_some() {
            intent.writing = Writing::ReadOnly;
        } else if grant.denies_writing() {
            intent.writing = Writing::Denied;
        }
        intent
    }

    /// Whatever some of these can do. They may be on other hosts, so their tools and patterns say nothing.
    pub fn like<'o>(others: impl IntoIterator<Item = &'o Access<'o>>) -> Self {
        let mut intent = Self::default();
        let mut whole = BTreeSet::new();
        for other in others {
            intent.powers.extend(&other.powers);
            whole.extend(other.powers.difference(&other.limited));
            intent.mcp.extend(other.mcp.iter().cloned());
        }
        intent.limited = &intent.powers - &whole;
        intent
    }

    /// The very tools of another agent on the same host, within the same limits.
    pub fn exactly(other: &Access<'a>) -> Self {
        let limits = other.tools.iter().map(|tool| (tool.name, tool.limits.clone())).collect();
        Self { tools: Some(other.tools.clone()), limits, ..Self::like([other]) }
    }
}
