//! One server as a host lists it.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::values::{self, Filler, Writer};
use super::{faults, shell};
use crate::compiler::lower::Unit;
use crate::diagnostics::{Finding, Rule};
use crate::hosts::Host;
use crate::hosts::mcp::{EntryPart, EntryShape, Passes};
use crate::ir::mcp::{Root, Server, ServerText, ServerTextPart, Transport};

const LIMIT_IT: &str = "choose the file's hosts with `[[only]]` in `arcus.toml`";

type Keys = Map<String, Value>;

pub struct ServerEntry {
    pub keys: Keys,
    /// Only the host's start-up script can list it.
    pub needs_script: bool,
}

/// `None` when the host cannot be given the server at all.
pub fn build(unit: Unit, host: &Host, server: &Server, findings: &mut Vec<Finding>) -> Option<ServerEntry> {
    let (table, scope, name) = (&host.servers, unit.target.scope(), &server.name);
    let refusal =
        |span, message: String| Finding::new(Rule::IgnoredField, span, message).for_host(host.id).help(LIMIT_IT);
    if let Some(carrier) = &host.carrier {
        let finding = refusal(&name.span, format!("an MCP server cannot go into a package for {}", carrier.name));
        findings.push(finding.effect(host.id, &carrier.code.note, &carrier.code.evidence));
        return None;
    }
    let Some(place) = table.place(scope) else {
        findings.push(refusal(&name.span, format!("MCP servers have no place in {scope} scope")));
        return None;
    };
    let Some(transport) = table.transports.get(&server.transport) else {
        findings.push(refusal(&name.span, format!("a server of the type `{}` has no counterpart", server.transport)));
        return None;
    };

    let in_script = place.script.is_some() && server.templates().any(|text| !values::is_plain(table, text));
    let writer = Writer {
        unit,
        host,
        place,
        filler: if in_script { Filler::Script } else { Filler::Host },
        base: if place.base_needs_shell { None } else { place.base.as_deref() },
        project: place.project.as_deref(),
        takes_variables: true,
    };
    let mut entry = Keys::new();
    let is_item = place.shape == EntryShape::NamedItem;
    if is_item {
        entry.insert("name".to_owned(), host.server_name(&name.value).into());
    }
    if let Some(transport) = &transport.name
        && !place.is_untyped
    {
        entry.insert(if is_item { "transport" } else { "type" }.to_owned(), json!(transport));
    }
    match server.transport {
        Transport::Stdio => local(writer, server, &mut entry, findings)?,
        _ => remote(writer, server, &mut entry, findings)?,
    }
    if let Some(names) = &server.only_tools {
        match table.key(EntryPart::Tools, server.transport, scope) {
            Some(key) => {
                entry.insert(key.to_owned(), json!(names.value));
            }
            None => findings.push(
                Finding::new(Rule::IgnoredField, &names.span, "a server's `tools` would not limit what it offers")
                    .on(host.id, "offers every tool of the server", &table.evidence)
                    .help("remove the key, and limit each agent with its own `tools`"),
            ),
        }
    }
    for (key, value) in &server.native_keys {
        if table.is_native {
            entry.insert(key.value.clone(), value.clone());
        } else {
            findings.push(refusal(&key.span, format!("the server key `{}` has no counterpart", key.value)));
        }
    }
    if let Some(needs) = &table.needs
        && server.templates().flat_map(variables).next().is_some()
    {
        let finding = Finding::new(Rule::NeedsSetting, &name.span, "a server gets its variables only with a setting")
            .on(host.id, format!("passes the reference as text until users {needs}"), &table.evidence)
            .help("tell your users; the install notes that a build writes say so too");
        findings.push(finding);
    }
    faults::check(host, server, &entry, findings).then_some(ServerEntry { keys: entry, needs_script: in_script })
}

/// The keys of a server that the host starts.
fn local(mut writer: Writer, server: &Server, entry: &mut Keys, findings: &mut Vec<Finding>) -> Option<()> {
    let (table, place) = (&writer.host.servers, writer.place);
    let names_root = server.templates().any(|text| writer.names_root(text));
    let base_cwd = if names_root { place.base_cwd.as_ref() } else { None };
    // From the plugin's folder, no way leads back to the project's.
    if base_cwd.is_some() {
        writer.project = None;
    }

    // `A = ${A}` needs no entry where the host passes the variable on.

    let is_inherited =
        |(key, text): &&(String, ServerText)| sole_variable(&text.parts) == Some(key) && shell::is_passed(table, key);
    let root = if names_root { root_variable(writer, server) } else { None };
    let settings = server.settings.iter().chain(&root).filter(|setting| !is_inherited(setting)).collect_vec();
    let has_passed = |text| variables(text).any(|name| shell::is_passed(table, name));
    let needs_shell = |text| has_passed(text) || (place.base_needs_shell && writer.names_root(text));
    let (for_shell, settings): (Vec<_>, Vec<_>) = settings.into_iter().partition(|(_, text)| needs_shell(text));

    let mut address = if server.address.iter().any(needs_shell) || !for_shell.is_empty() {
        let writer = Writer { filler: Filler::Shell, base: place.base.as_deref(), ..writer };
        let words = server.address.iter().map(|text| writer.write(text, findings)).collect_vec();
        shell::address(&for_shell.iter().map(|(key, text)| (key, writer.write(text, findings))).collect_vec(), &words)
    } else {
        let for_args = Writer { takes_variables: !table.fills_only_settings, ..writer };
        let for_program = Writer { base: place.program_base.as_deref().or(writer.base), ..for_args };
        let writers = [for_program].into_iter().chain(std::iter::repeat(for_args));
        writers.zip(&server.address).map(|(writer, text)| writer.write(text, findings)).collect()
    };
    let is_elsewhere = address.first().is_some_and(|program| program.contains('/') && !program.starts_with("./"));
    if is_elsewhere && let Some(launcher) = &place.launcher {
        address.insert(0, launcher.clone());
    }
    let (program, args) = address.split_first()?;
    match place.shape {
        EntryShape::CommandAndArgs => {
            entry.extend([("command".to_owned(), json!(program)), ("args".to_owned(), json!(args))])
        }
        EntryShape::CommandList | EntryShape::NamedItem => entry.extend([("command".to_owned(), json!(address))]),
    }
    let settings_key = if place.shape == EntryShape::CommandList { "environment" } else { "env" };
    for (key, text) in settings {
        set(entry, settings_key, key, writer.write(text, findings));
    }
    let passed = server.templates().flat_map(variables).unique().collect_vec();
    if let (Some(Passes::ListedIn(key)), false) = (&table.passes, passed.is_empty()) {
        entry.insert(key.clone(), json!(passed));
    }
    entry.extend(base_cwd.or(place.cwd.as_ref()).map(|cwd| ("cwd".to_owned(), json!(cwd))));
    let elsewhere = match base_cwd {
        Some(_) => Some("starts it in the plugin's folder, which it can name in no other way"),
        None => place.starts_elsewhere.as_deref(),
    };
    if let Some(effect) = elsewhere {
        let finding =
            Finding::new(Rule::WrongFolder, &server.name.span, "the server does not start in the project's folder");
        findings.push(finding.on(writer.host.id, effect, &place.evidence));
    }
    Some(())
}

/// Claude Code puts a plugin's root into its servers' environment. Elsewhere a script that looks for it has to be told.
fn root_variable(writer: Writer, server: &Server) -> Option<(String, ServerText)> {
    let (unit, name) = (writer.unit, Root::Plugin.to_string());
    let is_given = unit.target.layout.is_plugin_root || server.settings.iter().any(|(key, _)| *key == name);
    if is_given || unit.plugin.inventory.scripts_naming_root.is_empty() || unit.target.project.source.is_project_folder
    {
        return None;
    }
    let (parts, written) = (vec![ServerTextPart::Root(Root::Plugin)], format!("${{{name}}}"));
    Some((name, ServerText { parts, written, span: server.name.span.clone() }))
}

/// The keys of a server that the host connects to.
fn remote(writer: Writer, server: &Server, entry: &mut Keys, findings: &mut Vec<Finding>) -> Option<()> {
    let key_for = |part| writer.host.servers.key(part, server.transport, writer.unit.target.scope());
    let for_url = Writer { takes_variables: !writer.host.servers.fills_only_settings, ..writer };
    let url = for_url.write(server.address.first()?, findings);
    entry.insert(key_for(EntryPart::Url).unwrap_or("url").to_owned(), url.into());
    for (header, text) in &server.settings {
        let token = match text.parts.split_first() {
            Some((ServerTextPart::Text(scheme), rest))
                if scheme == "Bearer " && header.eq_ignore_ascii_case("authorization") =>
            {
                sole_variable(rest)
            }
            _ => None,
        };
        if let Some((key, name)) = key_for(EntryPart::BearerVariable).zip(token) {
            entry.insert(key.to_owned(), json!(name));
        } else if let Some((key, name)) = key_for(EntryPart::VariableHeaders).zip(sole_variable(&text.parts)) {
            set(entry, key, header, name.clone());
        } else {
            set(entry, key_for(EntryPart::Headers).unwrap_or("headers"), header, writer.write(text, findings));
        }
    }
    Some(())
}

fn set(entry: &mut Keys, group: &str, key: &str, value: String) {
    entry.entry(group).or_insert(json!({}))[key] = value.into();
}

fn variables(text: &ServerText) -> impl Iterator<Item = &String> {
    text.parts.iter().filter_map(|part| match part {
        ServerTextPart::Environment { name, .. } => Some(name),
        _ => None,
    })
}

/// The variable that is all of a text.
fn sole_variable(parts: &[ServerTextPart]) -> Option<&String> {
    match parts {
        [ServerTextPart::Environment { name, default: None }] => Some(name),
        _ => None,
    }
}
