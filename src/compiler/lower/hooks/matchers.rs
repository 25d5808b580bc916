//! Matchers and conditions, in the names that they will be held against.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::compiler::lower::Unit;
use crate::hosts::Host;
use crate::hosts::hooks::McpName;
use crate::ir::hooks::{Condition, Hook, MatchSubject, Matcher, is_plain_name};
use crate::ir::mcp::{Server, plain_name};
use crate::ir::{Builtin, Item, ItemId, Kind, McpTool, Plugin, vocabulary};

/// What a hook's script knows one of the plugin's servers by.
pub fn source_server(unit: Unit, server: &Server) -> String {
    if unit.target.project.source.is_project_folder {
        return plain_name(&server.name.value);
    }
    bundled_name(unit.plugin, server)
}

/// How Claude Code names a server that came with a plugin.
fn bundled_name(plugin: &Plugin, server: &Server) -> String {
    plain_name(&format!("plugin_{}_{}", plugin.name, server.name.value))
}

/// What a hook's script knows one of the plugin's agents by.
pub fn source_agent(unit: Unit, agent: &Item) -> String {
    let is_bare = unit.target.project.source.is_project_folder;
    if is_bare { agent.name.clone() } else { format!("{}:{}", unit.plugin.name, agent.name) }
}

/// The plugin's agents, each with its address on the target.
pub fn agents<'a>(unit: Unit<'a>) -> impl Iterator<Item = (&'a Item, &'a str)> {
    let agents = unit.plugin.items.iter().enumerate().filter(|(_, item)| item.kind == Kind::Agent);
    agents.map(move |(item, agent)| (agent, unit.target.names.of(ItemId { plugin: unit.index, item }).address.as_str()))
}

/// A host that matches by itself does so against its own names.
pub fn for_native(unit: Unit, host: &Host, hook: &Hook) -> Option<Matcher> {
    respell(unit, hook, native_server(unit, host), |_, address| address.to_owned())
}

/// The same for an `if` that names an MCP tool.
pub fn condition_for_native(unit: Unit, host: &Host, rule: &Condition) -> Option<String> {
    (rule.is_for_mcp() && rule.scope.is_none()).then(|| respell_rule(unit, rule, native_server(unit, host)))
}

fn native_server<'a>(unit: Unit<'a>, host: &'a Host) -> impl Fn(&Plugin, &Server) -> String + 'a {
    move |plugin, server| {
        let tools = McpTool::of_server(&server.name.value, Some(&plugin.name));
        host.tools.mcp.fill("{server}", &tools, unit.target.scope())
    }
}

/// To the adapter, a server of another plugin is one like the user's own.
fn adapted_server(unit: Unit<'_>) -> impl Fn(&Plugin, &Server) -> String + '_ {
    move |plugin, server| {
        if plugin.name == unit.plugin.name { source_server(unit, server) } else { plain_name(&server.name.value) }
    }
}

/// A server's name alone stands for all its tools.
fn respell_rule(unit: Unit, rule: &Condition, server_name: impl Fn(&Plugin, &Server) -> String) -> String {
    if rule.tool.matches("__").count() > 1 {
        return respell_servers(unit, &rule.tool, server_name);
    }
    respell_servers(unit, &format!("{}__*", rule.tool), server_name)
}

/// The tools that a hook's `if` can hold for, in the adapter's names.
pub fn of_condition(unit: Unit, hook: &Hook) -> Option<Matcher> {
    hook.condition.as_ref().map(|rule| tools_of(unit, &rule.value))
}

fn tools_of(unit: Unit, rule: &Condition) -> Matcher {
    if !rule.is_for_mcp() {
        return Matcher::Names(vec![canonical(&rule.tool).to_owned()]);
    }
    let name = respell_rule(unit, rule, adapted_server(unit));
    if !name.contains('*') {
        return Matcher::Names(vec![name]);
    }
    Matcher::Pattern(format!("^{}$", name.split('*').map(escape).join(".*")))
}

/// The tools that a hook is for. `None` is every tool.
pub fn narrowest(unit: Unit, hook: &Hook) -> Option<Matcher> {
    of_condition(unit, hook).or_else(|| for_adapter(unit, hook))
}

/// The adapter gives matchers and scripts the source's names.
pub fn for_adapter(unit: Unit, hook: &Hook) -> Option<Matcher> {
    let matcher = respell(unit, hook, adapted_server(unit), |agent, _| source_agent(unit, agent))?;
    if hook.event.value.subject() != MatchSubject::Tool {
        return Some(matcher);
    }

    // The adapter calls a tool by its first name, so a matcher for another of its names has to take that in.
    let mut first_names = Vec::new();
    for name in vocabulary::tool_names() {
        if canonical(name) != name && matcher.matches_any([name]) && !matcher.matches_any([canonical(name)]) {
            first_names.push(canonical(name).to_owned());
        }
    }
    Some(match matcher {
        Matcher::Names(names) => Matcher::Names([names, first_names].concat()),
        Matcher::Pattern(pattern) => {
            Matcher::Pattern(first_names.iter().map(|name| format!("^{name}$|")).join("") + &pattern)
        }
    })
}

fn canonical(name: &str) -> &str {
    vocabulary::tool(name).map_or(name, |tool| vocabulary::tool_name(tool))
}

/// The source may name the plugin's own servers and agents with or without the plugin's name.
fn respell(
    unit: Unit,
    hook: &Hook,
    server_name: impl Fn(&Plugin, &Server) -> String,
    agent_name: impl Fn(&Item, &str) -> String,
) -> Option<Matcher> {
    let subject = hook.event.value.subject();
    if subject == MatchSubject::Nothing {
        return None;
    }
    let respell = |text: &String| match subject {
        MatchSubject::Tool => respell_servers(unit, text, &server_name),
        MatchSubject::Agent => respell_agents(unit, text, &agent_name),
        _ => text.clone(),
    };
    match &hook.matcher.as_ref()?.value {
        Matcher::Names(names) => Some(Matcher::Names(names.iter().map(respell).collect())),
        Matcher::Pattern(pattern) => Some(Matcher::Pattern(respell(pattern))),
    }
}

fn respell_servers(unit: Unit, text: &str, server_name: impl Fn(&Plugin, &Server) -> String) -> String {
    let mut text = text.to_owned();
    for plugin in &unit.target.project.source.plugins {
        for server in &plugin.servers {
            let wanted = format!("mcp__{}__", server_name(plugin, server));
            if plugin.name == unit.plugin.name {
                text = text.replace(&format!("mcp__{}__", plain_name(&server.name.value)), &wanted);
            }
            text = text.replace(&format!("mcp__{}__", bundled_name(plugin, server)), &wanted);
        }
    }
    text
}

fn respell_agents(unit: Unit, text: &str, agent_name: impl Fn(&Item, &str) -> String) -> String {
    if let Some((agent, address)) = agents(unit).find(|(agent, _)| agent.name == text) {
        return agent_name(agent, address);
    }
    let mut text = text.to_owned();
    for (agent, address) in agents(unit) {
        text = text.replace(&format!("{}:{}", unit.plugin.name, agent.name), &agent_name(agent, address));
    }
    text
}

/// The pieces of MCP names that a matcher spells out.
pub fn words(matcher: &Matcher) -> Vec<String> {
    let text = matcher.text().replace("__", "|");
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-').map(str::to_owned).collect()
}

/// Whether a matcher names an MCP tool by characters that the host cuts from a long name.
pub fn is_cut_short(unit: Unit, matcher: &Matcher, names: &McpName) -> bool {
    let Some(cut) = &names.cuts else { return false };
    let text = matcher.text().replace(&format!("mcp__plugin_{}_", unit.plugin.name), "mcp__");
    text.split("mcp__").skip(1).any(|rest| {
        let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-').unwrap_or(rest.len());
        let length = names.prefix.len() + rest[..end].replacen("__", &names.separator, 1).len();
        let is_whole_name = rest[end..].chars().next().is_none_or(|next| "|$)".contains(next));
        if is_whole_name { length > cut.over && !cut.is_recognisable } else { length > cut.keeps }
    })
}

/// Each MCP tool that a matcher spells out in full.
pub fn whole_mcp_names(matcher: &Matcher) -> Vec<String> {
    let text = matcher.text();
    let names = text.split(['|', '^', '$', '(', ')', ':']);
    names.filter(|name| name.starts_with("mcp__") && is_plain_name(name)).map(str::to_owned).collect()
}

pub fn to_regex(matcher: &Matcher) -> String {
    match matcher {
        Matcher::Names(names) => format!("^(?:{})$", names.iter().map(|name| escape(name)).join("|")),
        Matcher::Pattern(pattern) => pattern.clone(),
    }
}

/// An `if` rule as the adapter tests it. `None` is a form that it cannot test.
pub fn condition(unit: Unit, rule: &Condition) -> Option<Value> {
    let name = to_regex(&tools_of(unit, rule));
    let Some(scope) = &rule.scope else { return Some(json!({"tool": name})) };
    match vocabulary::tool(&rule.tool)? {
        Builtin::RunShell => Some(json!({"tool": name, "command": scope})),
        // Where such a path starts in an `if` is not known.
        _ if scope.starts_with(['/', '~', '!']) || scope.contains('{') => None,
        Builtin::ReadFile | Builtin::EditFile | Builtin::WriteFile => Some(json!({"tool": name, "path": scope})),
        _ => None,
    }
}

fn escape(text: &str) -> String {
    text.chars().map(|c| if r"\^$.|?*+()[]{}".contains(c) { format!(r"\{c}") } else { c.to_string() }).collect()
}
