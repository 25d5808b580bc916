//! `.mcp.json`, or the `mcpServers` of a manifest, to the IR.

use super::hooks::{one_of, required, string, unknown_keys};
use super::schema::{
    self,
    servers::{NATIVE_KEYS, NATIVE_REMOTE_KEYS},
};
use crate::base::span::Spanned;
use crate::base::words::split_around;
use crate::diagnostics::{Finding, Rule, Sink};
use crate::ir::mcp::{Server, ServerText, ServerTextPart, Transport};
use crate::syntax::tree::{Entry, Node};

const LOCAL_KEYS: [&str; 3] = ["command", "args", "env"];
const REMOTE_KEYS: [&str; 2] = ["url", "headers"];
/// The keys that every host can be given, for an editor to offer.
pub const SERVER_KEYS: [&[&str]; 3] = [&["type"], &LOCAL_KEYS, &REMOTE_KEYS];
const FOREIGN_REFERENCES: [&str; 5] = ["${env:", "${input:", "${workspaceFolder}", "${userHome}", "${PLUGIN_ROOT}"];

/// Each node lists servers, bare or wrapped in `mcpServers`.
pub fn parse(nodes: &[Node], findings: &mut Vec<Finding>) -> Vec<Server> {
    let mut servers: Vec<Server> = Vec::new();
    for node in nodes {
        if node.get("mcpServers").is_some() {
            findings.extend(unknown_keys(
                node.map().unwrap_or_default(),
                &["mcpServers", "$schema"],
                "a list of servers",
            ));
        }
        for entry in findings.ok(node.get("mcpServers").unwrap_or(node).map()).unwrap_or_default() {
            if entry.node.map().is_err() && (schema::is_note(&entry.key.value) || entry.key.value == "$schema") {
                let fault = "Claude Code takes each key here for a server";
                findings.push(schema::mended(&entry.key.span, fault, "move it beside `mcpServers`"));
                continue;
            }
            let server = server(entry, findings).and_then(|server| unique(server, &servers));
            servers.extend(findings.ok(server));
        }
    }
    servers
}

/// Hosts put `_` or `-` for whatever else a name has between its letters.
fn unique(server: Server, earlier: &[Server]) -> Result<Server, Finding> {
    let fold = |server: &Server| server.name.value.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "_");
    match earlier.iter().find(|other| fold(other) == fold(&server)) {
        None => Ok(server),
        Some(other) => {
            let message = format!("two MCP servers would be called `{}`", other.name.value);
            Err(Finding::new(Rule::NameCollision, &server.name.span, message).help("rename one of them"))
        }
    }
}

fn server(Entry { key, node }: &Entry, findings: &mut Vec<Finding>) -> Result<Server, Finding> {
    let entries = node.map()?;
    let transport = match node.get("type") {
        Some(word) => one_of(&string(word)?, Rule::InvalidValue, "type of MCP server")?.value,
        None if node.get("url").is_some() => {
            return Err(Finding::new(Rule::InvalidValue, &key.span, "a server with a `url` needs `type`")
                .help(r#"add `"type": "http"`; without it the server is not loaded"#));
        }
        None if key.value == "servers" && node.get("command").is_none() => {
            return Err(Finding::new(Rule::InvalidValue, &key.span, "`servers` is VS Code's word for `mcpServers`")
                .help("write `mcpServers`; arcus translates it"));
        }
        None => Transport::Stdio,
    };
    let is_local = transport == Transport::Stdio;
    let what = format!("a server of the type `{transport}`");
    let own = if is_local { &LOCAL_KEYS[..] } else { &REMOTE_KEYS[..] };
    let native: Vec<_> = NATIVE_KEYS.iter().chain(if is_local { &[] } else { NATIVE_REMOTE_KEYS }).collect();
    let mut known = [&["type", "description", "tools", "network"], own].concat();
    known.extend(native.iter().map(|(name, _)| name).filter(|name| **name != "tools"));
    findings.extend(unknown_keys(entries, &known, &what));

    let main = required(node, own[0], &what)?;
    if main.text()?.trim().is_empty() {
        return Err(main.expected("some text"));
    }
    let args = match node.get("args") {
        Some(args) if is_local => args.list()?,
        _ => &[],
    };
    let written_settings = match node.get(if is_local { "env" } else { "headers" }) {
        Some(settings) => settings.map()?,
        None => &[],
    };
    let mut address = vec![template(main, findings)?];
    for arg in args {
        address.push(template(arg, findings)?);
    }
    let mut settings = Vec::new();
    for entry in written_settings {
        settings.push((entry.key.value.clone(), template(&entry.node, findings)?));
    }
    // A variable may supply the scheme.
    if !is_local && !schema::is_url(main.text()?) && !main.text()?.starts_with("${") {
        return Err(main.expected("a URL with its scheme"));
    }
    let mut only_tools = None;
    let mut native_keys = Vec::new();
    for entry in entries {
        let form = native.iter().find(|(name, _)| *name == entry.key.value).map(|(_, form)| form);
        let lists_names = is_local || entry.node.one_or_more().iter().all(|item| item.text().is_ok());
        if entry.key.value == "tools" && lists_names {
            only_tools = tool_names(entry, is_local, findings)?;
        } else if let Some(form) = form {
            form.check(&entry.key.value, &entry.node, findings);
            native_keys.push((entry.key.clone(), entry.node.to_json()));
        }
    }
    Ok(Server { name: key.clone(), transport, address, settings, only_tools, native_keys })
}

/// `tools` as Copilot CLI reads it: the tools that the model is offered. `None` is all of them.
fn tool_names(
    Entry { key, node }: &Entry,
    is_local: bool,
    findings: &mut Vec<Finding>,
) -> Result<Option<Spanned<Vec<String>>>, Finding> {
    let names = node.list()?.iter().map(|name| Ok(string(name)?.value)).collect::<Result<Vec<_>, Finding>>()?;
    if !is_local && !names.is_empty() {
        let fault = "Claude Code drops a remote server whose `tools` is a list of names";
        findings.push(schema::mended(&node.span, fault, "remove the key, and limit each agent with its own `tools`"));
    }
    let is_all = names.iter().any(|name| name == "*");
    Ok((!is_all).then(|| Spanned { value: names, span: key.span.clone() }))
}

fn template(node: &Node, findings: &mut Vec<Finding>) -> Result<ServerText, Finding> {
    let Spanned { value: written, span } = string(node)?;
    let mut parts = Vec::new();
    let mut rest = written.as_str();
    while let Some((before, inside, after)) = split_around(rest, "${", "}") {
        parts.push(ServerTextPart::Text(before.to_owned()));
        let literal = format!("${{{inside}}}");
        if FOREIGN_REFERENCES.iter().any(|start| literal.starts_with(start)) {
            let message = format!("`{literal}` is another host's syntax, so the server would get it as it stands");
            let help = "write `${NAME}`, `${CLAUDE_PLUGIN_ROOT}` or `${CLAUDE_PROJECT_DIR}`; arcus translates them";
            findings.push(Finding::new(Rule::UnsupportedText, &span.narrow_to(&literal), message).help(help));
        }
        parts.push(reference(inside).unwrap_or(ServerTextPart::Text(literal)));
        rest = after;
    }
    parts.push(ServerTextPart::Text(rest.to_owned()));
    parts.retain(|part| !matches!(part, ServerTextPart::Text(text) if text.is_empty()));
    Ok(ServerText { parts, written, span })
}

fn reference(inside: &str) -> Option<ServerTextPart> {
    if let Some(key) = inside.strip_prefix("user_config.") {
        return Some(ServerTextPart::Option(key.to_owned()));
    }
    let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
    let is_name =
        name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_name {
        return None;
    }
    // A root has a value wherever arcus writes it, so its default never applies.
    Some(match name.parse() {
        Ok(root) => ServerTextPart::Root(root),
        Err(_) => ServerTextPart::Environment { name: name.to_owned(), default: default.map(str::to_owned) },
    })
}
