//! What belongs to no item: `arcus.toml`, the manifest, hooks and MCP servers.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::json;

use super::ignored::{self, Ignored};
use super::{NewContent, NewFiles, package, speaks_source};
use crate::base::globs;
use crate::base::paths::folder_of;
use crate::base::span::Span;

use crate::diagnostics::{Finding, Rule, Sink};
use crate::frontend::native::{NativeFile, Survey};
use crate::frontend::source::{HOOKS_FILE, MANIFEST_PATH};
use crate::hosts::Host;
use crate::ir::{Scope, Tier};
use crate::syntax::emit;

/// Not `.mcp.json`, which is where a build in project scope writes.
const SERVERS_FILE: &str = "servers.json";
const KEPT: &str = "Kept as it was imported, so that the host gives what it gave before.";

pub struct ImportSettings {
    pub hosts: Vec<&'static str>,
    /// For each host that has a choice of them, the one that its files pin.
    providers: BTreeMap<&'static str, String>,
    pub own_fields: Vec<String>,
    /// Each key that came along, with the file that still has it.
    pub taken_over: Vec<String>,
    /// The files of each rule and host.
    pub waivers: BTreeMap<(Rule, &'static str), BTreeSet<String>>,
}

impl ImportSettings {
    /// The hosts are those named, or else those that have files in a folder of their own.
    pub fn new(survey: &Survey, items: &[Vec<&NativeFile>], named: &[String]) -> Self {
        let files = || items.iter().flatten();
        let mut used: BTreeSet<_> =
            files().flat_map(|file| &file.readings).filter(|it| it.is_own()).map(|it| it.id()).collect();
        if used.is_empty() {
            used.extend(files().map(|file| file.author().id()));
        }
        let is_chosen =
            |host: &&Host| if named.is_empty() { used.contains(host.id) } else { named.iter().any(|id| id == host.id) };
        let hosts = survey.tables.hosts.iter().filter(is_chosen).collect_vec();
        let provider = |host: &Host| {
            let pins = files()
                .filter(|file| file.author().id() == host.id)
                .filter_map(|file| file.author().model())
                .collect_vec();
            // One with regions would need a region too, and each pin is kept as it is anyway.
            let mut providers = host.models.providers.iter().filter(|(_, provider)| provider.regions.is_empty());
            let used = providers.find(|(_, provider)| pins.iter().any(|id| id.starts_with(&provider.prefix)));
            Some((host.id, used?.0.clone()))
        };
        let providers =
            hosts.iter().filter(|host| host.models.providers.len() > 1).filter_map(|host| provider(host)).collect();
        Self {
            hosts: hosts.iter().map(|host| host.id).collect(),
            providers,
            own_fields: Vec::new(),
            taken_over: Vec::new(),
            waivers: BTreeMap::new(),
        }
    }

    /// The id that a build pins for a tier on a host.
    pub fn model_of(&self, host: &Host, tier: Tier) -> Option<String> {
        let providers = &host.models.providers;
        let provider = match self.providers.get(host.id) {
            Some(name) => providers.get(name)?,
            None if host.picks_models() => return None,
            None => providers.values().next()?,
        };
        Some(format!("{}{}", provider.prefix, provider.tiers.get(&tier)?))
    }

    pub fn to_toml(&self) -> String {
        let list = |items: &mut dyn Iterator<Item = &str>| toml::Value::from(items.collect_vec()).to_string();
        let mut text = format!("scope = \"{}\"\nhosts = {}\n", Scope::Project, list(&mut self.hosts.iter().copied()));
        if !self.own_fields.is_empty() {
            text += &format!("own-fields = {}\n", list(&mut self.own_fields.iter().map(String::as_str)));
        }
        for (host, provider) in &self.providers {
            text += &format!("\n[host.{host}]\nprovider = \"{provider}\"\n");
        }
        let mut waivers = BTreeMap::<_, Vec<_>>::new();
        for ((rule, host), files) in &self.waivers {
            waivers.entry((rule, files)).or_default().push(*host);
        }
        for ((rule, files), hosts) in waivers {
            let hosts = list(&mut hosts.into_iter());
            let files: String =
                files.iter().map(|path| format!("  {},\n", toml::Value::from(globs::literal(path)))).collect();
            text +=
                &format!("\n[[waive]]\nrule = \"{rule}\"\nhosts = {hosts}\nfiles = [\n{files}]\nreason = \"{KEPT}\"\n");
        }
        text
    }

    /// Hooks and servers come along from the source dialect alone. The other hosts' are named in a finding.
    pub fn files(&mut self, survey: &Survey, ignored: &Ignored, findings: &mut Vec<Finding>) -> NewFiles {
        let mut files = NewFiles::new();
        let mut read = |path: &str, key: &str| {
            let text = survey.root.settings_file(path)?.text().to_owned();
            if ignored.has(path) {
                findings.push(ignored::finding(&survey.root.shown_path(path)));
                return None;
            }
            let document = findings.ok(crate::syntax::json::parse(&Span::file(survey.root.shown_path(path), text)))?;
            let value = document.get(key)?.to_json();
            self.taken_over.push(format!("`{key}` from `{}`", survey.root.shown_path(path)));
            Some(NewContent::Text(emit::json(&json!({ key: value }))))
        };
        let mut taken = Vec::new();
        for host in survey.tables.hosts.iter().filter(|host| speaks_source(host)) {
            let Some(hooks) = host.hooks.place(Scope::Project).map(|place| &place.file) else { continue };
            files.extend(read(hooks, "hooks").map(|content| (HOOKS_FILE.to_owned(), content)));
            let servers = host.servers.place(Scope::Project);
            files.extend(
                servers.and_then(|it| read(&it.file, &it.key)).map(|content| (SERVERS_FILE.to_owned(), content)),
            );
            taken.extend([hooks].into_iter().chain(servers.map(|place| &place.file)).map(String::as_str));
        }
        for host in survey.tables.hosts.iter().filter(|host| self.hosts.contains(&host.id)) {
            let hooks = host.hooks.place(Scope::Project).map_or("", |place| &place.file);
            // Where each plugin has a file of its own, their folder stands for them.
            let hooks = if hooks.contains('{') { folder_of(hooks) } else { hooks };
            let servers = host.servers.place(Scope::Project).map_or("", |place| &place.file);
            for path in [hooks, servers] {
                if !path.is_empty() && !taken.contains(&path) && survey.root.files.exists(&survey.root.path.join(path))
                {
                    let message = "a host's own hooks, servers and settings are not imported";
                    let finding =
                        Finding::new(Rule::NotImported, &Span::path_only(survey.root.shown_path(path)), message);
                    findings.push(finding.for_host(host.id).help("they go on working where they are"));
                }
            }
        }
        let mut manifest = package::manifest(survey, findings);
        if files.contains_key(SERVERS_FILE) {
            manifest["mcpServers"] = format!("./{SERVERS_FILE}").into();
        }
        files.insert(MANIFEST_PATH.to_owned(), NewContent::Text(emit::json(&manifest)));
        files
    }
}
