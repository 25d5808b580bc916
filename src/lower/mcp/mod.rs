//! A plugin's MCP servers, in each host's form.

mod values;

use itertools::Itertools;
use serde_json::{Map, Value, json};

use self::values::Writer;
use super::paths::relative;
use super::{Fate, FieldFate, Lowered, Unit};
use crate::config::Scope;
use crate::emit::{self, Content, SettingsEntry};
use crate::host::Host;
use crate::host::mcp::{Place, Shape};
use crate::ir::Plugin;
use crate::ir::mcp::{Server, Transport};
use crate::project::Project;
use crate::report::{Finding, Rule, Severity};

const REGISTER: &str = include_str!("register.js");
const LIMIT_IT: &str = "choose the file's hosts with `[[only]]` in `arcus.toml`";

/// Returns the fate of each server on each host.
pub fn lower(unit: Unit, lowered: &mut Lowered) -> Vec<(&'static str, FieldFate)> {
    let mut fates = Vec::new();
    for host in unit.target.readers.iter().map(|reader| reader.host) {
        let (mut listed, mut scripted) = (Map::new(), Map::new());
        for server in built_for(unit.target.project, unit.plugin, host) {
            let mut findings = Vec::from_iter(collision(unit, host, server));
            if let Some((entry, in_script)) = entry(unit, host, server, &mut findings) {
                if in_script { &mut scripted } else { &mut listed }.insert(server.name.value.clone(), entry);
            }
            fates.push((host.id, fate(host, server, &findings)));
            lowered.findings.extend(findings);
        }
        lowered.findings.extend(unit.plugin.servers.iter().filter_map(|server| leak(unit, host, server)));
        write(unit, host, listed, scripted, lowered);
    }
    fates
}

fn built_for<'a>(project: &'a Project, plugin: &'a Plugin, host: &'a Host) -> impl Iterator<Item = &'a Server> {
    plugin.servers.iter().filter(|server| project.is_built(server.name.span.path(), host.id))
}

/// Where the plugins of a set share one list, their servers share its names.
fn collision(unit: Unit, host: &Host, server: &Server) -> Option<Finding> {
    let mut others =
        unit.target.units(unit.all_targets).filter(|other| other.index != unit.index && other.root() == unit.root());
    let name = &server.name;
    others.any(|other| built_for(unit.target.project, other.plugin, host).any(|it| it.name.value == name.value)).then(
        || {
            Finding::new(Rule::NameCollision, &name.span, format!("two MCP servers would be called `{}`", name.value))
                .for_host(host.id)
        },
    )
}

/// A server that is not meant for a host, in a file that the host reads.
fn leak(unit: Unit, host: &Host, server: &Server) -> Option<Finding> {
    let (project, scope, name) = (unit.target.project, unit.target.scope(), &server.name);
    let place = host.servers.place(scope).filter(|_| scope != Scope::Plugin)?;
    let is_built = |host: &Host| project.is_built(name.span.path(), host.id);
    let files = project.hosts.iter().filter(|other| is_built(other)).filter_map(|other| other.servers.place(scope));
    let file =
        files.map(|other| &other.file).find(|file| **file == place.file || Some(*file) == place.also_reads.as_ref())?;
    (!is_built(host)).then(|| {
        Finding::new(
            Rule::LeakedItem,
            &name.span,
            format!("a host that the server is not built for reads `{file}` too"),
        )
        .on(host.id, "starts the server", &place.evidence)
    })
}

/// The server as the host lists it, and whether only the host's start-up script can.
fn entry(unit: Unit, host: &Host, server: &Server, findings: &mut Vec<Finding>) -> Option<(Value, bool)> {
    let (table, scope) = (&host.servers, unit.target.scope());
    let refusal =
        |span, message: String| Finding::new(Rule::IgnoredField, span, message).for_host(host.id).help(LIMIT_IT);
    if let Some(carrier) = &host.carrier {
        let finding =
            refusal(&server.name.span, format!("an MCP server cannot go into a package for {}", carrier.name));
        findings.push(finding.effect(host.id, &carrier.code.note, &carrier.code.evidence));
        return None;
    }
    let Some(place) = table.place(scope) else {
        findings.push(refusal(&server.name.span, format!("MCP servers have no place in {scope} scope")));
        return None;
    };
    let Some(transport) = table.transports.get(&server.transport) else {
        findings.push(refusal(
            &server.name.span,
            format!("a server of the type `{}` has no counterpart", server.transport),
        ));
        return None;
    };

    let in_script = place.script.is_some() && server.templates().any(|text| !values::is_plain(table, text));
    let writer = Writer { unit, host, place, in_script };
    let address = server.address.iter().map(|text| writer.write(text, findings)).collect_vec();
    let settings: Map<_, _> =
        server.settings.iter().map(|(key, text)| (key.clone(), writer.write(text, findings).into())).collect();
    let (main, args) = address.split_first()?;
    let is_local = server.transport == Transport::Stdio;
    let (mut entry, settings_key) = match table.shape {
        _ if !is_local => (json!({"type": transport.name, "url": main}), "headers"),
        Shape::CommandAndArgs => (json!({"type": transport.name, "command": main, "args": args}), "env"),
        Shape::CommandList => (json!({"type": transport.name, "command": address}), "environment"),
    };
    if !settings.is_empty() {
        entry[settings_key] = settings.into();
    }
    if let Some(cwd) = place.cwd.as_ref().filter(|_| is_local) {
        entry["cwd"] = cwd.as_str().into();
    }
    if let Some(effect) = place.starts_elsewhere.as_ref().filter(|_| is_local) {
        let finding =
            Finding::new(Rule::WrongFolder, &server.name.span, "the server does not start in the project's folder");
        findings.push(finding.on(host.id, effect, &place.evidence));
    }
    for (key, value) in &server.native_keys {
        match table.is_native {
            true => entry[&key.value] = value.clone(),
            false => findings.push(refusal(&key.span, format!("the server key `{}` has no counterpart", key.value))),
        }
    }
    Some((entry, in_script))
}

fn fate(host: &Host, server: &Server, findings: &[Finding]) -> FieldFate {
    let (span, fate, detail) = match findings.iter().find(|finding| finding.severity == Severity::Error) {
        Some(finding) => (&finding.span, Fate::Refused, finding.message.clone()),
        None => (&server.name.span, if host.servers.is_native { Fate::Kept } else { Fate::Translated }, String::new()),
    };
    FieldFate { key: format!("mcpServers.{}", server.name.value), span: span.clone(), fate, detail }
}

fn write(unit: Unit, host: &Host, listed: Map<String, Value>, scripted: Map<String, Value>, lowered: &mut Lowered) {
    let (Some(place), Some(first)) = (host.servers.place(unit.target.scope()), unit.plugin.servers.first()) else {
        return;
    };
    let mut add = |path: &str, content| {
        let mut artifact = unit.target.artifact(unit.path(path), content, &first.name.span);
        artifact.hosts = vec![host.id];
        lowered.artifacts.push(artifact);
    };
    if let Some(script) = place.script.as_ref().filter(|_| !scripted.is_empty()) {
        let plan = json!({
            "plugin": unit.plugin.name,
            "output": relative(script.rsplit_once('/').map_or("", |(folder, _)| folder), ""),
            "inProject": unit.target.scope() == Scope::Project,
            "servers": scripted,
        });
        add(&script.replace("{plugin}", &unit.plugin.name), Content::Text(emit::script(REGISTER, &plan)));
    }
    if listed.is_empty() || is_written_by_another(unit, host, place) {
        return;
    }
    let entry = |(name, value)| SettingsEntry { keys: vec![place.key.clone(), name], in_list: false, value };
    match place.is_shared {
        true => add(&place.file, Content::Entries(listed.into_iter().map(entry).collect())),
        false => add(&place.file, Content::Text(emit::json(&json!({&place.key: listed})))),
    }
}

/// The list of the source dialect's host may be the source itself, and otherwise that host's entries are the fuller.
fn is_written_by_another(unit: Unit, host: &Host, place: &Place) -> bool {
    let (project, scope) = (unit.target.project, unit.target.scope());
    let is_source = project.source_is_in_place && place.file == crate::source::SERVERS_FILE;
    let writes_it = |other: &Host| {
        other.servers.is_native
            && other.servers.place(scope).is_some_and(|own| own.file == place.file)
            && built_for(project, unit.plugin, host).all(|server| project.is_built(server.name.span.path(), other.id))
    };
    is_source || (scope != Scope::Plugin && !host.servers.is_native && project.hosts.iter().any(writes_it))
}
