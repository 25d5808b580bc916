//! A plugin's MCP servers, in each host's form.

mod entry;
mod faults;
mod inherited;
mod shell;
mod values;

use std::collections::HashMap;

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::manifest::PluginManifest;
use super::target::ListedServer;
use super::{Fate, FieldFate, Lowered, Unit};
use crate::base::paths::{folder_of, relative};
use crate::diagnostics::{Finding, Rule, Severity};
use crate::frontend::project::Project;
use crate::frontend::source::SERVERS_FILE;
use crate::hosts::Host;
use crate::hosts::mcp::{EntryShape, ServersPlace};
use crate::ir::mcp::Server;
use crate::ir::{Plugin, Scope};
use crate::syntax::emit::{self, Content, SettingsEntry};

const REGISTER: &str = include_str!("register.js");

/// `manifest` is given the fate of each server on each host, and the servers of a host that lists them there.
pub fn lower(unit: Unit, manifest: &mut PluginManifest, lowered: &mut Lowered) {
    for host in unit.target.readers.iter().map(|reader| reader.host) {
        let (mut listed, mut scripted) = (Map::new(), Map::new());
        for server in built_for(unit.target.project, unit.plugin, host) {
            let mut findings = Vec::from_iter(collision(unit, host, server));
            if let Some(entry) = entry::build(unit, host, &inherited::passed_on(&host.servers, server), &mut findings) {
                let list = if entry.needs_script { &mut scripted } else { &mut listed };
                list.insert(host.server_name(&server.name.value), entry.keys.into());
            }
            manifest.fates.push((host.id, fate(host, server, &findings)));
            if let Some(needs) = &host.servers.needs
                && findings.iter().any(|it| it.rule == Rule::NeedsSetting)
            {
                lowered.note(host.id, format!("For the variables of the MCP servers to be filled in, {needs}."));
            }
            lowered.findings.extend(findings);
        }
        lowered.findings.extend(unit.plugin.servers.iter().filter_map(|server| leak(unit, host, server)));
        let Some(place) = host.servers.place(unit.target.scope()) else { continue };
        if !listed.is_empty() {
            lowered.findings.extend(hidden_list(unit, host, place));
        }
        if !listed.is_empty() && unit.target.layout.manifest.as_ref() == Some(&place.file) {
            manifest.add_component(&place.key, listed.into());
        } else {
            write(unit, host, listed, scripted, lowered);
        }
    }
}

fn built_for<'a>(project: &'a Project, plugin: &'a Plugin, host: &'a Host) -> impl Iterator<Item = &'a Server> {
    plugin.servers.iter().filter(|server| project.is_built(server.name.span.path(), host.id))
}

/// Where the plugins of a set share one list, their servers share its names. So do two that a host gets renamed.
fn collision(unit: Unit, host: &Host, server: &Server) -> Option<Finding> {
    let counts = unit.target.server_counts.get_or_init(|| {
        let mut counts = HashMap::new();
        for (sharer, reader) in unit.target.units(unit.all_targets).cartesian_product(&unit.target.readers) {
            for other in built_for(unit.target.project, sharer.plugin, reader.host) {
                let name = reader.host.server_name(&other.name.value);
                *counts
                    .entry(ListedServer { host: reader.host.name.clone(), root: sharer.root(), name })
                    .or_default() += 1;
            }
        }
        counts
    });
    let listed =
        ListedServer { host: host.name.clone(), root: unit.root(), name: host.server_name(&server.name.value) };
    let message = format!("two MCP servers would be called `{}`", listed.name);
    (*counts.get(&listed)? > 1).then(|| Finding::new(Rule::NameCollision, &server.name.span, message).for_host(host.id))
}

/// A server that is not meant for a host, in a file that the host reads.
fn leak(unit: Unit, host: &Host, server: &Server) -> Option<Finding> {
    let (project, scope, name) = (unit.target.project, unit.target.scope(), &server.name);
    let is_built = |host: &Host| project.is_built(name.span.path(), host.id);
    if scope == Scope::Plugin || is_built(host) {
        return None;
    }
    let place = host.servers.place(scope)?;
    let files = project.hosts.iter().filter(|other| is_built(other)).filter_map(|other| other.servers.place(scope));
    let file =
        files.map(|other| &other.file).find(|file| **file == place.file || Some(*file) == place.also_reads.as_ref())?;
    let message = format!("a host that the server is not built for reads `{file}` too");
    Some(Finding::new(Rule::LeakedItem, &name.span, message).on(host.id, "starts the server", &place.evidence))
}

fn hidden_list(unit: Unit, host: &Host, place: &ServersPlace) -> Option<Finding> {
    let hidden = place.hides.as_ref().filter(|file| unit.target.project.hidden_lists.contains(*file))?;
    let message = format!("`{}` hides the servers in the project's `{hidden}`", place.file);
    let finding = Finding::new(Rule::HiddenServers, &unit.plugin.servers.first()?.name.span, message);
    Some(
        finding
            .on(host.id, "reads only one of the two", &place.evidence)
            .help(format!("move them to `{}`", place.file)),
    )
}

fn fate(host: &Host, server: &Server, findings: &[Finding]) -> FieldFate {
    let name = host.server_name(&server.name.value);
    let (span, fate, detail) = match findings.iter().find(|finding| finding.severity == Severity::Error) {
        Some(finding) => (&finding.span, Fate::Refused, finding.message.clone()),
        None if name != server.name.value => (&server.name.span, Fate::Translated, format!("as `{name}`")),
        None => (&server.name.span, if host.servers.is_native { Fate::Kept } else { Fate::Translated }, String::new()),
    };
    FieldFate { key: format!("mcpServers.{}", server.name.value), span: span.clone(), fate, detail }
}

fn write(unit: Unit, host: &Host, listed: Map<String, Value>, scripted: Map<String, Value>, lowered: &mut Lowered) {
    let (Some(place), Some(first)) = (host.servers.place(unit.target.scope()), unit.plugin.servers.first()) else {
        return;
    };
    // A build for one of them alone has to write the list too.
    let mut readers = vec![host.id];
    for other in unit.target.project.hosts.iter().filter(|other| other.id != host.id) {
        let own = other.servers.place(unit.target.scope());
        if own.is_some_and(|own| own.file == place.file && is_written_by_another(unit, other, own)) {
            readers.push(other.id);
        }
    }
    let mut add = |path: &str, content| {
        let mut artifact =
            unit.target.artifact(unit.path(&path.replace("{plugin}", &unit.plugin.name)), content, &first.name.span);
        artifact.hosts.clone_from(&readers);
        lowered.artifacts.push(artifact);
    };
    if let Some(script) = &place.script
        && !scripted.is_empty()
    {
        let plan = json!({
            "plugin": unit.plugin.name,
            "output": relative(folder_of(script), ""),
            "inProject": unit.target.scope() == Scope::Project,
            "servers": scripted,
        });
        add(script, Content::Text(emit::script(REGISTER, &plan)));
    }
    if listed.is_empty() || is_written_by_another(unit, host, place) {
        return;
    }
    if !place.is_shared {
        let mut file = place.header.clone();
        file.insert(place.key.clone(), listed.into());
        return add(&place.file, Content::Text(emit::json(&file.into())));
    }
    let in_list = place.shape == EntryShape::NamedItem;
    let mut entries = Vec::new();
    for (name, value) in listed {
        let keys = if in_list { vec![place.key.clone()] } else { vec![place.key.clone(), name] };
        entries.push(SettingsEntry { keys, in_list, value });
    }
    add(&place.file, Content::Entries(entries));
}

/// The list of the source dialect's host may be the source itself, and otherwise that host's entries are the fuller.
fn is_written_by_another(unit: Unit, host: &Host, place: &ServersPlace) -> bool {
    let (project, scope) = (unit.target.project, unit.target.scope());
    let is_source = project.source_is_in_place && place.file == SERVERS_FILE;
    let writes_it = |other: &Host| {
        other.servers.is_native
            && other.servers.place(scope).is_some_and(|own| own.file == place.file)
            && built_for(project, unit.plugin, host).all(|server| project.is_built(server.name.span.path(), other.id))
    };
    is_source || (scope != Scope::Plugin && !host.servers.is_native && project.hosts.iter().any(writes_it))
}
