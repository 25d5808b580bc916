//! `.mcp.json`, or the `mcpServers` of a manifest, to the IR.

use super::hooks::{one_of, required, string, unknown_keys};
use super::tree::{Entry, Node};
use crate::ir::mcp::{Part, Server, Template, Transport};
use crate::report::{Finding, Rule, Sink};
use crate::span::Spanned;

const LOCAL_KEYS: [&str; 3] = ["command", "args", "env"];
const REMOTE_KEYS: [&str; 2] = ["url", "headers"];
const NATIVE_KEYS: [&str; 2] = ["timeout", "alwaysLoad"];
const NATIVE_REMOTE_KEYS: [&str; 2] = ["headersHelper", "oauth"];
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
    let (own, native) = match is_local {
        true => (&LOCAL_KEYS[..], NATIVE_KEYS.to_vec()),
        false => (&REMOTE_KEYS[..], [NATIVE_KEYS, NATIVE_REMOTE_KEYS].concat()),
    };
    findings.extend(unknown_keys(entries, &[&["type", "description"], own, &native].concat(), &what));

    let main = required(node, own[0], &what)?;
    if main.text()?.trim().is_empty() {
        return Err(main.expected("some text"));
    }
    let args = node.get("args").filter(|_| is_local).map(Node::list).transpose()?.unwrap_or_default();
    let settings = node.get(if is_local { "env" } else { "headers" }).map(Node::map).transpose()?.unwrap_or_default();
    let address = [main].into_iter().chain(args).map(|node| template(node, findings)).collect::<Result<_, _>>()?;
    let settings = settings.iter().map(|entry| Ok((entry.key.value.clone(), template(&entry.node, findings)?)));
    node.get("timeout").map(Node::count).transpose()?;
    node.get("alwaysLoad").map(Node::flag).transpose()?;
    let native_keys = entries.iter().filter(|entry| native.contains(&entry.key.value.as_str()));
    Ok(Server {
        name: key.clone(),
        transport,
        address,
        settings: settings.collect::<Result<_, Finding>>()?,
        native_keys: native_keys.map(|entry| (entry.key.clone(), entry.node.to_json())).collect(),
    })
}

fn template(node: &Node, findings: &mut Vec<Finding>) -> Result<Template, Finding> {
    let Spanned { value: written, span } = string(node)?;
    let mut parts = Vec::new();
    let mut rest = written.as_str();
    while let Some((before, (inside, after))) = rest.split_once("${").and_then(|(a, b)| Some((a, b.split_once('}')?))) {
        parts.push(Part::Text(before.to_owned()));
        let literal = format!("${{{inside}}}");
        if FOREIGN_REFERENCES.iter().any(|start| literal.starts_with(start)) {
            let message = format!("`{literal}` is another host's syntax, so the server would get it as it stands");
            let help = "write `${NAME}`, `${CLAUDE_PLUGIN_ROOT}` or `${CLAUDE_PROJECT_DIR}`; arcus translates them";
            findings.push(Finding::new(Rule::UnsupportedText, &span.narrow_to(&literal), message).help(help));
        }
        parts.push(reference(inside).unwrap_or(Part::Text(literal)));
        rest = after;
    }
    parts.push(Part::Text(rest.to_owned()));
    parts.retain(|part| !matches!(part, Part::Text(text) if text.is_empty()));
    Ok(Template { parts, written, span })
}

fn reference(inside: &str) -> Option<Part> {
    if let Some(key) = inside.strip_prefix("user_config.") {
        return Some(Part::Option(key.to_owned()));
    }
    let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
    let is_name =
        name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    // A root has a value wherever arcus writes it, so its default never applies.
    let variable = || Part::Environment { name: name.to_owned(), default: default.map(str::to_owned) };
    is_name.then(|| name.parse().map_or_else(|_| variable(), Part::Root))
}
