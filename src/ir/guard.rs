//! What a generated guard holds an agent to, where the host's own lists cannot.

use std::collections::{BTreeMap, BTreeSet};

use ignore::gitignore::GitignoreBuilder;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::{Access, Builtin, Grant, Limits, Power, Tool, ToolRule};

/// One agent's guard on one host. The guard's script has it as it is here, and `audit` reads it back from there.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Guard {
    /// The agent's address.
    pub agent: String,
    /// Where its script lies, from the output's folder.
    pub script: String,
    /// By the source's name for a tool, and [`Self::MCP`]. A tool that is not here is whole.
    pub bounds: BTreeMap<String, Limits>,
    /// What that leaves of each tool that is checked, by the name that the model sees.
    pub tools: BTreeMap<String, Limits>,
    /// The names that those tools have in a hook's payload. `*` stands for any text.
    pub watched: BTreeSet<String>,
    /// Those of them that do not show what they act on, and so are always denied.
    pub closed: BTreeSet<String>,
    /// The keys that the agent's file denies, and that the host gives back once the guard has loaded.
    pub reopens: BTreeSet<String>,
    /// The name of the folder in which the agent keeps its notes, which its scopes on paths leave open.
    pub memory: Option<String>,
    /// The host runs it in ordinary use.
    pub is_certain: bool,
}

impl Guard {
    pub const MCP: &str = "mcp";

    /// Narrows what the host alone would give.
    pub fn limit<'a>(&self, access: Access<'a>) -> Access<'a> {
        if !self.is_certain {
            return access;
        }
        let mut tools = access.tools;
        for tool in &mut tools {
            let Some(limits) = self.tools.get(tool.name) else { continue };
            tool.limits = limits.clone();
            tool.is_guarded = true;
        }
        Access { mcp: access.mcp, has_memory: access.has_memory, ..Access::of_tools(tools) }
    }
}

/// What stands in a tool's brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeSubject {
    Commands,
    Paths,
    Domains,
    Names,
}

impl Builtin {
    pub fn scope_subject(self) -> Option<ScopeSubject> {
        match self.power()? {
            Power::Shell => Some(ScopeSubject::Commands),
            Power::Read | Power::Write => Some(ScopeSubject::Paths),
            Power::Network => (self == Self::FetchUrl).then_some(ScopeSubject::Domains),
            Power::Dispatch | Power::Skill => (self != Self::RunWorkflow).then_some(ScopeSubject::Names),
        }
    }
}

impl ToolRule {
    /// Whether a guard can tell if a call falls under this entry.
    pub fn is_guardable(&self) -> bool {
        let Tool::Builtin(job) = self.tool else { return false };
        let is_readable = |scope: &String| match job.scope_subject() {
            // The guard reads a POSIX shell.
            Some(ScopeSubject::Commands) => job != Builtin::RunPowershell,
            Some(ScopeSubject::Paths) => {
                let roots = ["${CLAUDE_PLUGIN_ROOT}/", "${CLAUDE_PROJECT_DIR}/"];
                let path = roots.iter().find_map(|root| scope.strip_prefix(root)).unwrap_or(scope);
                let is_glob = GitignoreBuilder::new("").add_line(None, path).is_ok();
                is_glob && !path.contains(['$', '{']) && !path.starts_with('!')
            }
            Some(ScopeSubject::Domains) => {
                scope.strip_prefix("domain:").is_some_and(|site| !site.contains(['/', ':', ' ']))
            }
            Some(ScopeSubject::Names) => !scope.contains(['$', '?']),
            None => false,
        };
        job.power().is_some() && self.scopes.iter().all(is_readable) && !self.lists_patterns()
    }

    /// Only names can be listed in one pair of brackets. `Bash(ls:*, cat:*)` would be one pattern that nothing fits.
    pub fn lists_patterns(&self) -> bool {
        let is_of_commands = self.tool.power() == Some(Power::Shell);
        self.scopes.iter().any(|scope| scope.contains("*,") || (!is_of_commands && scope.contains(',')))
    }
}

impl Grant {
    /// How far the grant lets each tool with a power reach, where that is not all the way.
    ///
    /// It also covers the tools that the grant does not name, since a host may bring them with one that it does.
    pub fn bounds(&self) -> BTreeMap<Builtin, Limits> {
        let denials: Vec<_> = self.scoped_denials().filter(|rule| rule.is_guardable()).collect();
        let mut bounds = BTreeMap::new();
        for &job in Builtin::VARIANTS {
            let Some(power) = job.power() else { continue };
            let mut limits = Limits { only: self.allowed_scopes(job, power), never: BTreeSet::new() };
            for rule in denials.iter().filter(|_| job.scope_subject().is_some()) {
                // As on Claude Code, what may not be read may not be changed either.
                let denied = rule.tool.power();
                if denied == Some(power) || (denied == Some(Power::Read) && power == Power::Write) {
                    limits.never.extend(rule.scopes.iter().cloned());
                }
            }
            if limits.only.as_ref().is_some_and(BTreeSet::is_empty) {
                limits.never.clear();
            }
            if !limits.is_whole() {
                bounds.insert(job, limits);
            }
        }
        bounds
    }

    /// `None` for all of a tool.
    fn allowed_scopes(&self, job: Builtin, power: Power) -> Option<BTreeSet<String>> {
        let mut scopes = BTreeSet::new();
        if self.grants(&Tool::Builtin(job)) {
            // A search reads files, so the scope of `Read` would mean nothing if it did not hold for searches too.
            let of_reading = || if power == Power::Read { self.own_scopes(Builtin::ReadFile) } else { None };
            return self.own_scopes(job).or_else(of_reading);
        }
        if self.denial(&Tool::Builtin(job)).is_some() {
            return Some(scopes);
        }
        for granted in self.tools().into_iter().filter(|tool| tool.power() == Some(power)) {
            let Tool::Builtin(granted) = granted else { return None };
            let of_granted = self.allowed_scopes(granted, power)?;
            scopes.extend(of_granted.into_iter().filter(|_| job.scope_subject().is_some()));
        }
        Some(scopes)
    }

    /// An entry that no guard can read has its finding, and counts as the whole tool once that is waived.
    fn own_scopes(&self, job: Builtin) -> Option<BTreeSet<String>> {
        let rules: Vec<_> = self.scoped_grants().filter(|rule| rule.tool == Tool::Builtin(job)).collect();
        let is_held = !rules.is_empty() && rules.iter().all(|rule| rule.is_guardable());
        is_held.then(|| rules.iter().flat_map(|rule| rule.scopes.iter().cloned()).collect())
    }
}
