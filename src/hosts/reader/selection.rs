//! The tools that a host gives a subagent for its header.

use std::collections::BTreeSet;

use serde_json::Value;
use wildmatch::WildMatch;

use super::{Header, Reader};
use crate::hosts::{ListFormat, Offered, ToolRow, Tools};
use crate::ir::{Access, Field, Kind, Limits, McpTool};

/// What stands in a call for a server and a tool that no header names.
const UNNAMED_SERVER: &str = "unnamed-server";
const UNNAMED_TOOL: &str = "unnamed-tool";

/// How a header chooses tools, in the host's format.
enum ToolSelection {
    Lists { allowed: Option<Vec<String>>, denied: Vec<String> },
    Rules(Vec<PermissionRule>),
}

struct PermissionRule {
    key: String,
    wildcard: Option<WildMatch>,
    /// One for the whole tool, or a map from patterns to actions.
    action: Value,
}

impl<'a> Reader<'a> {
    /// A header cannot list the MCP servers that a wildcard covers, so the caller asks about the calls that it knows.
    pub fn access(self, header: &Header, asked: &[McpTool]) -> Access<'a> {
        let table = &self.host.tools;
        let selection = self.selection(header);
        let limits = match &selection {
            ToolSelection::Lists { allowed, denied } => by_lists(table, allowed.as_deref(), denied),
            ToolSelection::Rules(rules) => table.rows.iter().map(|row| by_rules(row, rules)).collect(),
        };
        let mut tools = Vec::new();
        for (row, limits) in table.rows.iter().zip(limits) {
            let limits = match row.offered {
                Offered::Never => None,
                Offered::Always => Some(Limits::default()),
                Offered::ByDefault | Offered::WhenSelected => limits,
            };
            if let Some(limits) = limits
                && !is_switched_off(row, header)
            {
                tools.push(row.held(limits));
            }
        }
        let calls = asked.iter().chain([&McpTool::ANY]);
        Access {
            mcp: calls.filter(|call| self.allows_mcp(&selection, call)).cloned().collect(),
            has_memory: self.value(Kind::Agent, Field::Memory, header).is_some(),
            ..Access::of_tools(tools)
        }
    }

    /// The keys of the rules that outrank the end user's own: all that allow or ask.
    pub fn overrides(self, header: &Header) -> Vec<String> {
        if self.host.tools.format != ListFormat::Rules {
            return Vec::new();
        }
        let opens = |rule: &PermissionRule| rule.actions().any(|(_, action)| action != "deny");
        self.rules(header).into_iter().filter(opens).map(|rule| rule.key).collect()
    }

    /// Each rule of a header as its key, its pattern and its action.
    pub fn flat_rules(self, header: &Header) -> Vec<[String; 3]> {
        let mut flat = Vec::new();
        for rule in self.rules(header) {
            for (pattern, action) in rule.actions() {
                flat.push([&rule.key, pattern, action.as_str().unwrap_or_default()].map(str::to_owned));
            }
        }
        flat
    }

    fn selection(self, header: &Header) -> ToolSelection {
        let table = &self.host.tools;
        if table.format == ListFormat::Rules {
            return ToolSelection::Rules(self.rules(header));
        }
        let mut allowed = self.list(Field::Tools, header);
        if allowed.is_none() && table.needs_allowlist {
            allowed = Some(Vec::new());
        }
        allowed.take_if(|list| grants_everything(table, list));
        let mut denied = self.list(Field::DeniedTools, header).unwrap_or_default();
        // Other keys may change the lists, as `memory` does.
        for row in self.host.rows(Kind::Agent, self.scope) {
            if row.adds_tools.is_empty() && row.removes_tools.is_empty() {
                continue;
            }
            let Some(value) = row.key.as_ref().and_then(|key| header.get(key)) else { continue };
            if let Some(list) = &mut allowed {
                list.extend(row.adds_tools.iter().cloned());
            }
            if *value == true {
                denied.extend(row.removes_tools.iter().cloned());
            }
        }
        ToolSelection::Lists { allowed, denied }
    }

    fn rules(self, header: &Header) -> Vec<PermissionRule> {
        let Some(Value::Object(rules)) = self.value(Kind::Agent, Field::Tools, header) else { return Vec::new() };
        rules.iter().map(|(key, action)| PermissionRule::new(key, action)).collect()
    }

    fn list(self, field: Field, header: &Header) -> Option<Vec<String>> {
        let written = match self.value(Kind::Agent, field, header)? {
            Value::String(text) => text.split(',').collect(),
            Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
            _ => Vec::new(),
        };
        let entries = written.into_iter().map(|entry| self.host.tools.as_read(entry));
        Some(entries.filter(|entry| !entry.is_empty()).map(str::to_owned).collect())
    }

    fn allows_mcp(self, selection: &ToolSelection, call: &McpTool) -> bool {
        let names = &self.host.tools.mcp;
        if names.main_session_only {
            return false;
        }
        let call = McpTool {
            server: Some(call.server.as_deref().unwrap_or(UNNAMED_SERVER).to_owned()),
            tool: Some(call.tool.as_deref().unwrap_or(UNNAMED_TOOL).to_owned()),
            plugin: call.plugin.clone(),
        };
        let spell = |form: &String| names.fill(form, &call, self.scope);
        let (allowed, denied) = match selection {
            ToolSelection::Rules(rules) => return decide(rules, &spell(&names.tool)).is_some(),
            ToolSelection::Lists { allowed, denied } => (allowed, denied),
        };
        let names_it =
            |list: &[String]| names.server.iter().chain([&names.tool]).any(|form| list.contains(&spell(form)));
        let names_all = |list: &[String]| names.all.as_ref().is_some_and(|all| list.contains(all));
        if names_it(denied) || names_all(denied) || names.denied_server.iter().any(|form| denied.contains(&spell(form)))
        {
            return false;
        }
        allowed.as_ref().is_none_or(|list| names_it(list) || (names.all_grants && names_all(list)))
    }
}

/// A host that has special lists for no tools needs them because it takes an empty one for all.
fn grants_everything(table: &Tools, list: &[String]) -> bool {
    (list.is_empty() && table.nothing.is_some()) || table.everything.as_ref().is_some_and(|all| list.contains(all))
}

/// For each row of the table: `None` when the agent does not get the tool. A list cannot limit one.
fn by_lists(table: &Tools, allowed: Option<&[String]>, denied: &[String]) -> Vec<Option<Limits>> {
    let mut is_held: Vec<_> =
        table.rows.iter().map(|row| allowed.is_none() && row.offered == Offered::ByDefault).collect();
    for (list, verdict) in [(allowed.unwrap_or_default(), true), (denied, false)] {
        for entry in list {
            for &at in table.positions(entry).iter() {
                is_held[at] = verdict;
            }
        }
    }
    let mut limits = Vec::with_capacity(is_held.len());
    for (row, is_held) in table.rows.iter().zip(is_held) {
        let goes_with_another = row.denied_with.as_ref().is_some_and(|other| denied.contains(other));
        limits.push((is_held && !goes_with_another).then(Limits::default));
    }
    limits
}

/// `None` when the agent does not get the tool.
fn by_rules(row: &ToolRow, rules: &[PermissionRule]) -> Option<Limits> {
    let name = row.selected_by.first()?;
    if row.offered == Offered::WhenSelected && rules.iter().all(|rule| rule.key != *name) {
        return None;
    }
    decide(rules, name)
}

fn is_switched_off(row: &ToolRow, header: &Header) -> bool {
    let Some((first, rest)) = row.switch.split_first() else { return false };
    rest.iter().fold(header.get(first), |value, key| value?.get(key)) == Some(&Value::Bool(false))
}

/// Runs through the rules for one name in order. A tool is withheld when the last of them denies all of it.
fn decide(rules: &[PermissionRule], name: &str) -> Option<Limits> {
    let mut limits = Limits::default();
    let mut is_withheld = false;
    for (pattern, action) in rules.iter().filter(|rule| rule.is_about(name)).flat_map(PermissionRule::actions) {
        let denies = action == "deny";
        is_withheld = denies && pattern == "*";
        if pattern == "*" {
            limits = Limits { only: denies.then(BTreeSet::new), never: BTreeSet::new() };
        } else if denies {
            limits.never.insert(pattern.to_owned());
        } else {
            // A later allow may reopen any part of an earlier deny.
            limits.never.clear();
            if let Some(only) = &mut limits.only {
                only.insert(pattern.to_owned());
            }
        }
    }
    (!is_withheld).then_some(limits)
}

impl PermissionRule {
    fn new(key: &str, action: &Value) -> Self {
        let wildcard = key.contains(['*', '?']).then(|| WildMatch::new(key));
        Self { key: key.to_owned(), wildcard, action: action.clone() }
    }

    fn is_about(&self, name: &str) -> bool {
        self.wildcard.as_ref().map_or(self.key == name, |wildcard| wildcard.matches(name))
    }

    /// Each pattern with its action. A bare action is for `*`.
    fn actions(&self) -> impl Iterator<Item = (&str, &Value)> {
        let patterns =
            self.action.as_object().into_iter().flatten().map(|(pattern, action)| (pattern.as_str(), action));
        patterns.chain(self.action.is_string().then_some(("*", &self.action)))
    }
}
