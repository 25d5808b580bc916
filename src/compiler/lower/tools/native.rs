//! The entries of a tool list that the `arcus:` block gives a host in its own spelling.
//!
//! The powers of built-in tools are checked with all others. What is checked here would slip past that: names that
//! select nothing, MCP tools, and rules that outrank the user's.

use serde_json::Value as Json;
use wildmatch::WildMatch;

use super::check::ToolCheck;
use crate::base::words::nearest;
use crate::diagnostics::{Finding, Rule};
use crate::hosts::Quirk;
use crate::ir::{Field, Kind, McpTool, NativeField, Tool};
use crate::syntax::tree::split_words;

impl ToolCheck<'_> {
    pub(super) fn native_entries(&mut self) {
        let (host, scope) = (self.reader.host, self.reader.scope);
        for field in self.item.native.iter().filter(|field| field.host.value == host.id) {
            let Some(row) = host.key(Kind::Agent, scope, &field.key.value) else { continue };
            if row.adds_servers && !self.grant.is_open() {
                let message = format!("`{}` adds MCP tools that the allowlist leaves out", field.key.value);
                let finding = Finding::new(Rule::UnenforcedRestriction, &field.key.span, message);
                self.report(
                    finding.help("bundle the server in `.mcp.json`, and name its tools in `tools`"),
                    row.effect(),
                );
            }
            let grants = row.fields.contains(&Field::Tools);
            if !grants && !row.fields.contains(&Field::DeniedTools) {
                continue;
            }
            let entries = match &field.value.value {
                Json::Object(rules) => {
                    rules.keys().for_each(|key| self.native_rule(field, key));
                    continue;
                }
                Json::Array(items) => items.iter().filter_map(Json::as_str).collect(),
                other => Vec::from_iter(split_words(other.as_str().unwrap_or_default())),
            };
            for entry in entries {
                self.native_entry(field, entry, grants);
            }
        }
    }

    fn native_entry(&mut self, field: &NativeField, entry: &str, grants: bool) {
        let table = &self.reader.host.tools;
        let span = field.value.span.narrow_to(entry);
        if entry.contains('(') {
            let message = format!("the scope in `{entry}` would not hold");
            return self.report(Finding::new(Rule::UnenforcedRestriction, &span, message), &table.on_scopes);
        }
        let is_in_table = table.selected_by(entry).next().is_some() || table.everything.as_deref() == Some(entry);
        if is_in_table || self.grants_mcp_entry(entry) {
            return;
        }
        if !self.has_mcp_form(entry) {
            self.unknown_entry(field, entry);
        } else if grants && self.grant.is_restricted() {
            let message = format!("the agent would get `{entry}`, which it is not granted");
            let finding = Finding::new(Rule::UnenforcedRestriction, &span, message);
            self.report(finding.help("grant it in `tools`, as `mcp__server__tool`"), "offers it");
        }
    }

    fn native_rule(&mut self, field: &NativeField, key: &str) {
        let table = &self.reader.host.tools;
        if !key.contains('*') && !self.has_mcp_form(key) && table.selected_by(key).next().is_none() {
            return self.unknown_entry(field, key);
        }
        // A power that is not granted has a finding of its own.
        let is_gained = table.selected_by(key).filter_map(|row| row.power).any(|it| !self.intent.powers.contains(&it));
        if !is_gained && self.overrides.iter().any(|other| other == key) {
            let message = format!("the rule for `{key}` would outrank the end user's own");
            let finding = Finding::new(Rule::UnenforcedRestriction, &field.value.span.narrow_to(key), message)
                .help("write only `deny` here; a tool that is granted in `tools` needs no rule");
            self.report(finding, "lets an agent's `allow` or `ask` override the user's `deny`");
        }
    }

    fn unknown_entry(&mut self, field: &NativeField, entry: &str) {
        let host = self.reader.host;
        let names = host.tools.rows.iter().flat_map(|row| &row.selected_by).map(String::as_str);
        let help = nearest(entry, names)
            .map_or(format!("`arcus hosts {}` lists its tools", host.id), |it| format!("did you mean `{it}`?"));
        let finding = Finding::new(
            Rule::UnknownTool,
            &field.value.span.narrow_to(entry),
            format!("{} has no tool `{entry}`", host.name),
        );
        self.findings.push(host.with_quirk(finding.help(help), Quirk::UnknownTool));
    }

    fn has_mcp_form(&self, entry: &str) -> bool {
        let names = &self.reader.host.tools.mcp;
        // A form that is only a server's name would fit any misspelling.
        let forms = names.server.iter().chain([&names.tool]).filter(|form| *form != "{server}");
        forms
            .map(|form| form.replace("{server}", "?*").replace("{tool}", "?*"))
            .any(|form| WildMatch::new(&form).matches(entry))
    }

    fn grants_mcp_entry(&self, entry: &str) -> bool {
        let names = &self.reader.host.tools.mcp;
        let spell = |form: &String, tools: &McpTool| names.fill(form, tools, self.reader.scope);
        self.grant.listed().iter().any(|rule| match &rule.tool {
            Tool::Mcp(tools @ McpTool { tool: Some(_), .. }) => spell(&names.tool, tools) == entry,
            Tool::Mcp(tools) => {
                entry.starts_with(&spell(&names.tool, tools))
                    || names.server.iter().any(|form| spell(form, tools) == entry)
            }
            _ => false,
        })
    }
}
