//! The entries of an allowlist or denylist.

use super::fields::Context;
use crate::base::span::Spanned;
use crate::base::words::nearest;
use crate::diagnostics::{Finding, Rule, Sink};
use crate::ir::mcp::plain_name;
use crate::ir::{Builtin, Field, Kind, McpTool, Power, Tool, ToolRule, Value, vocabulary};
use crate::syntax::tree::{Node, Shape};

pub fn parse(
    kind: Kind,
    field: Field,
    node: &Node,
    context: &Context,
    findings: &mut Vec<Finding>,
) -> Result<Value, Finding> {
    let is_flag = matches!(node.shape, Shape::Scalar { plain: true, .. }) && node.flag().is_ok();
    if is_flag || matches!(node.shape, Shape::Null | Shape::Map(_)) {
        // Hosts read these as no tools, as all tools, or as a reason not to start.
        return Err(node.expected("a list of tools").help("write `Read, Grep`; `[]` for none; or `\"*\"` for all"));
    }
    let words = node.words()?;
    if field == Field::Tools && words.iter().any(|word| word.value == "*") {
        // The other names change nothing, but a misspelt one still shows a wrong belief.
        for word in words.iter().filter(|word| word.value != "*") {
            findings.ok(rule(kind, field, word, context));
        }
        return Ok(Value::AllTools);
    }
    let mut rules = Vec::with_capacity(words.len());
    for word in &words {
        if let Some(Some(rule)) = findings.ok(rule(kind, field, word, context)) {
            rules.push(rule);
        }
    }
    Ok(Value::Tools(rules))
}

/// `None` is a retired name where it does no harm.
pub(super) fn rule(
    kind: Kind,
    field: Field,
    word: &Spanned<String>,
    context: &Context,
) -> Result<Option<ToolRule>, Finding> {
    let (name, scope) = match word.value.strip_suffix(')').and_then(|entry| entry.split_once('(')) {
        Some((name, scope)) => (name, scope.trim()),
        None => (word.value.as_str(), ""),
    };
    let extra = || context.config.extra_tool(name).map(|power| Tool::Extra { name: name.to_owned(), power });
    let tool = vocabulary::tool(name)
        .map(Tool::Builtin)
        .or_else(extra)
        .or_else(|| mcp_tool(name, context.plugin, context.servers).map(Tool::Mcp))
        .or_else(|| mcp_pattern(kind, name, context).map(Tool::Mcp));
    let Some(tool) = tool else {
        return match vocabulary::successor(name) {
            Some(successor) if field == Field::Tools => Err(Finding::new(
                Rule::UnknownTool,
                &word.span,
                format!("the tool `{name}` is retired and grants nothing"),
            )
            .help(format!("remove it; `{successor}` does its job now"))
            .warning()),
            Some(_) => Ok(None),
            None => Err(unknown(field, name, word)),
        };
    };
    let scopes = match (&tool, scope) {
        (_, "" | "*" | "**") => Vec::new(),
        (Tool::Builtin(Builtin::Dispatch | Builtin::LoadSkill), names) => {
            names.split(',').map(|it| it.trim().to_owned()).collect()
        }
        // A command that was copied from a web page would fit nothing.
        (tool, command) if tool.power() == Some(Power::Shell) => vec![command.replace('\u{a0}', " ")],
        _ => vec![scope.to_owned()],
    };
    Ok(Some(ToolRule { tool, scopes, written: word.value.clone(), span: word.span.clone() }))
}

fn unknown(field: Field, name: &str, word: &Spanned<String>) -> Finding {
    let span = word.span.narrow_to(name);
    let consequence = if field == Field::DeniedTools { "denies" } else { "grants" };
    let finding = Finding::new(
        Rule::UnknownTool,
        &span,
        format!("there is no tool `{name}`, so the entry {consequence} nothing"),
    );
    if name.starts_with("mcp__") && name.contains('*') {
        return finding.help("an agent's lists take no part of a name; list each tool, or write `mcp__server__*`");
    }
    if name.starts_with("mcp__") {
        return finding.help("write `mcp__server__tool`, or `mcp__server` for all of a server's tools");
    }
    match nearest(name, vocabulary::tool_names()) {
        Some(meant) if span.text() == name => finding.help(format!("did you mean `{meant}`?")).unsafe_fix(&span, meant),
        _ => finding,
    }
}

/// `mcp__server__get_*`. The lists of a skill or command are permission rules, in which that works.
fn mcp_pattern(kind: Kind, name: &str, context: &Context) -> Option<McpTool> {
    let (server, pattern) = name.strip_prefix("mcp__")?.split_once("__")?;
    if kind == Kind::Agent {
        return None;
    }
    let example = format!("mcp__{server}__{}", pattern.replace('*', "x"));
    Some(McpTool { tool: Some(pattern.to_owned()), ..mcp_tool(&example, context.plugin, context.servers)? })
}

/// Reads `mcp__*`, `mcp__server`, `mcp__server__*` and `mcp__server__tool`.
///
/// A bundled server answers to its own name and to `plugin_<plugin>_<server>`.
pub fn mcp_tool(name: &str, plugin: &str, servers: &[String]) -> Option<McpTool> {
    let rest = name.strip_prefix("mcp__")?;
    if rest == "*" {
        return Some(McpTool::ANY);
    }
    let is_name = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    let bundled = bundled_server(rest, plugin, servers);
    let (server, tool) = bundled.or(rest.split_once("__")).unwrap_or((rest, "*"));
    if !(bundled.is_some() || is_name(server)) || !(tool == "*" || is_name(tool)) {
        return None;
    }
    Some(McpTool {
        server: Some(server.to_owned()),
        tool: (tool != "*").then(|| tool.to_owned()),
        plugin: bundled.map(|_| plugin.to_owned()),
    })
}

/// The bundled server that `text` starts with, and the tool after it. Its plain name may have a `__` of its own.
fn bundled_server<'a>(text: &'a str, plugin: &str, servers: &'a [String]) -> Option<(&'a str, &'a str)> {
    let text = text.strip_prefix(&plain_name(&format!("plugin_{plugin}_"))).unwrap_or(text);
    let mut found = Vec::new();
    for server in servers {
        let Some(rest) = text.strip_prefix(server).or_else(|| text.strip_prefix(&plain_name(server))) else { continue };
        let tool = if rest.is_empty() { Some("*") } else { rest.strip_prefix("__") };
        found.extend(tool.map(|tool| (server.as_str(), tool)));
    }
    found.into_iter().max_by_key(|(server, _)| server.chars().count())
}
