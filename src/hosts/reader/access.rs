//! The tools that a host gives a subagent for its header.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use wildmatch::WildMatch;

use super::{Header, Reader};
use crate::hosts::{FieldRow, ListFormat, Offered, ToolRow, Tools};
use crate::ir::{Field, Kind, McpTool, Power, Scope};

#[derive(Debug)]
pub struct Access<'a> {
    reader: Reader<'a>,
    /// In the order of the host's table. Some depend on a condition: see [`ToolRow::when`].
    pub tools: Vec<&'a ToolRow>,
    /// By tool name, for the tools that are not whole.
    pub limits: BTreeMap<&'a str, Limits>,
    selection: Selection,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Limits {
    /// When set, nothing else is allowed.
    pub only: Option<BTreeSet<String>>,
    pub never: BTreeSet<String>,
}

#[derive(Debug)]
enum Selection {
    Lists { allowed: Option<Vec<String>>, denied: Vec<String> },
    Rules(Vec<Rule>),
}

#[derive(Debug)]
struct Rule {
    key: String,
    wildcard: Option<WildMatch>,
    /// One for the whole tool, or a map from patterns to actions.
    action: Value,
}

impl Rule {
    fn new((key, action): (&String, &Value)) -> Self {
        Self {
            key: key.clone(),
            wildcard: key.contains(['*', '?']).then(|| WildMatch::new(key)),
            action: action.clone(),
        }
    }

    fn is_about(&self, name: &str) -> bool {
        self.wildcard.as_ref().map_or(self.key == name, |wildcard| wildcard.matches(name))
    }
}

impl<'a> Reader<'a> {
    pub fn access(self, header: &Header) -> Access<'a> {
        let table = &self.host.tools;
        let selection = match table.format {
            ListFormat::Rules => {
                let rules = self.value(Kind::Agent, Field::Tools, header).and_then(Value::as_object);
                Selection::Rules(rules.into_iter().flatten().map(Rule::new).collect())
            }
            _ => self.lists(header),
        };
        let mut access = Access { reader: self, tools: Vec::new(), limits: BTreeMap::new(), selection };
        for (row, limits) in table.rows.iter().zip(access.selection.limits(table)) {
            let Some(limits) = limits.filter(|_| !is_switched_off(row, header)) else { continue };
            if limits != Limits::default() {
                access.limits.insert(&row.name, limits);
            }
            access.tools.push(row);
        }
        access
    }

    fn lists(self, header: &Header) -> Selection {
        let table = &self.host.tools;
        let list = |field| self.value(Kind::Agent, field, header).map(|list| self.entries(list));
        let grants_everything = |list: &Vec<String>| {
            (list.is_empty() && table.nothing.is_some())
                || table.everything.as_ref().is_some_and(|it| list.contains(it))
        };
        let allowed = list(Field::Tools).or_else(|| table.needs_allowlist.then(Vec::new));
        let mut allowed = allowed.filter(|list| !grants_everything(list));
        let mut denied = list(Field::DeniedTools).unwrap_or_default();
        let changes_tools = |row: &&FieldRow| !row.adds_tools.is_empty() || !row.removes_tools.is_empty();
        for row in self.host.rows(Kind::Agent, self.scope).filter(changes_tools) {
            let Some(value) = row.key.as_ref().and_then(|key| header.get(key)) else { continue };
            allowed.iter_mut().for_each(|list| list.extend(row.adds_tools.iter().cloned()));
            denied.extend(row.removes_tools.iter().filter(|_| *value == true).cloned());
        }
        Selection::Lists { allowed, denied }
    }

    fn entries(self, list: &Value) -> Vec<String> {
        let table = &self.host.tools;
        let entry = |text: &str| match text.split_once('(') {
            Some((name, _)) if table.discards_scopes => name.trim().to_owned(),
            _ => text.trim().to_owned(),
        };
        let entries: Vec<_> = match list {
            Value::String(text) => text.split(',').map(entry).collect(),
            Value::Array(items) => items.iter().filter_map(Value::as_str).map(entry).collect(),
            _ => Vec::new(),
        };
        entries.into_iter().filter(|entry| !entry.is_empty()).collect()
    }
}

impl Selection {
    /// For each row of the table: `None` when the agent does not get the tool.
    fn limits(&self, table: &Tools) -> Vec<Option<Limits>> {
        let selected = |list: &Vec<String>| {
            let mut is_selected = vec![false; table.rows.len()];
            list.iter().for_each(|entry| table.positions(entry).iter().for_each(|&at| is_selected[at] = true));
            is_selected
        };
        let (is_allowed, is_denied) = match self {
            Self::Lists { allowed, denied } => (allowed.as_ref().map(selected), selected(denied)),
            Self::Rules(_) => (None, Vec::new()),
        };
        let limits = |(at, row): (usize, &ToolRow)| match (self, row.offered) {
            (_, Offered::Never) => None,
            (_, Offered::Always) => Some(Limits::default()),
            (Self::Lists { denied, .. }, offered) => {
                let is_denied = is_denied[at] || row.denied_with.as_ref().is_some_and(|other| denied.contains(other));
                let is_allowed = is_allowed.as_ref().map_or(offered == Offered::ByDefault, |rows| rows[at]);
                (is_allowed && !is_denied).then(Limits::default)
            }
            (Self::Rules(rules), offered) => {
                let name = row.selected_by.first()?;
                decide(rules, name).filter(|_| offered == Offered::ByDefault || rules.iter().any(|it| it.key == *name))
            }
        };
        table.rows.iter().enumerate().map(limits).collect()
    }
}

fn is_switched_off(row: &ToolRow, header: &Header) -> bool {
    let Some((first, rest)) = row.switch.split_first() else { return false };
    rest.iter().fold(header.get(first), |value, key| value?.get(key)) == Some(&Value::Bool(false))
}

/// Runs through the rules for one name in order. A tool is withheld when the last of them denies all of it.
fn decide(rules: &[Rule], name: &str) -> Option<Limits> {
    let (mut limits, mut is_withheld) = (Limits::default(), false);
    for Rule { action: rule, .. } in rules.iter().filter(|rule| rule.is_about(name)) {
        let whole = rule.as_str().map(|_| ("*", rule));
        for (pattern, action) in rule.as_object().into_iter().flatten().map(|(key, it)| (key.as_str(), it)).chain(whole)
        {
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
    }
    (!is_withheld).then_some(limits)
}

impl<'a> Access<'a> {
    pub fn powers(&self) -> BTreeSet<Power> {
        let by_reading = self.tools.iter().any(|row| row.loads_skills).then_some(Power::Skill);
        self.tools.iter().filter_map(|row| row.power).chain(by_reading).collect()
    }

    /// The tools that confer a power.
    pub fn tools_with(&self, power: Power) -> impl Iterator<Item = &'a ToolRow> {
        self.tools.iter().copied().filter(move |row| row.power == Some(power))
    }

    /// Whether the agent can call one tool of one server.
    pub fn allows_mcp(&self, call: &McpTool) -> bool {
        let names = &self.reader.host.tools.mcp;
        let spell = |template: &String| names.fill(template, call, self.reader.scope == Scope::Plugin);
        match &self.selection {
            _ if names.main_session_only => false,
            Selection::Rules(rules) => decide(rules, &spell(&names.tool)).is_some(),
            Selection::Lists { allowed, denied } => {
                let listed =
                    |list: &Vec<String>| names.server.iter().chain([&names.tool]).any(|it| list.contains(&spell(it)));
                let has_all = |list: &Vec<String>| names.all.as_ref().is_some_and(|all| list.contains(all));
                let is_denied = listed(denied)
                    || has_all(denied)
                    || names.denied_server.iter().any(|it| denied.contains(&spell(it)));
                allowed.as_ref().is_none_or(|list| listed(list) || (names.all_grants && has_all(list))) && !is_denied
            }
        }
    }

    /// Whether the agent gets the tools of MCP servers that its file does not name.
    pub fn is_open_to_mcp(&self) -> bool {
        self.allows_mcp(&McpTool { server: Some("unnamed-server".into()), tool: Some("any".into()), plugin: None })
    }

    /// The rules that outrank the end user's own: all that allow or ask.
    pub fn overrides(&self) -> Vec<&str> {
        let Selection::Rules(rules) = &self.selection else { return Vec::new() };
        let opens =
            |rule: &Value| rule.as_object().map_or(rule != "deny", |rules| rules.values().any(|it| it != "deny"));
        rules.iter().filter(|rule| opens(&rule.action)).map(|rule| rule.key.as_str()).collect()
    }
}
