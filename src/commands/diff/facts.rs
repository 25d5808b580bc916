//! Hooks, MCP servers, manifests, waivers and settings, each as something that is either there or not.

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::Value as Json;

use super::{parts, secrets, settings, shown};
use crate::base::words::series;
use crate::diagnostics::{Waiver, WaiverFiles};
use crate::frontend::project::Project;
use crate::ir::hooks::Hook;
use crate::ir::mcp::{Server, Transport};
use crate::ir::{Authored, Field, Kind, Plugin, SettingEffect, TeamSetting, ToolRule, Value};

#[derive(Clone)]
pub struct Fact {
    pub kind: &'static str,
    pub name: String,
    /// The start of a sentence about it.
    pub subject: String,
    /// What it says, for people.
    pub summary: String,
    /// It starts something, so that a new or another one widens.
    pub runs: bool,
    /// It can refuse a call, so that its loss widens.
    pub guards: bool,
}

/// By all that matters about each, which may be more than is shown.
pub type Facts = IndexMap<String, Fact>;

impl Fact {
    fn new(kind: &'static str, name: String, subject: String, summary: String) -> Self {
        Self { kind, name, subject, summary, runs: false, guards: false }
    }

    fn running(self) -> Self {
        Self { runs: true, ..self }
    }

    /// `details` tell it from every other fact with the same subject.
    fn keyed(self, details: impl std::fmt::Debug) -> (String, Self) {
        (format!("{}{details:?}", self.subject), self)
    }
}

/// Each with the words that name it in a set of plugins.
fn plugins<'a>(project: &'a Project, chosen: &'a [String]) -> impl Iterator<Item = (&'a Plugin, String)> {
    let plugins = project.source.plugins.iter().filter(|plugin| chosen.is_empty() || chosen.contains(&plugin.name));
    let is_set = project.source.marketplace.is_some();
    plugins.map(move |plugin| (plugin, if is_set { format!(" of {}", shown(&plugin.name)) } else { String::new() }))
}

/// What the plugins start on one host.
pub fn on_host(project: &Project, chosen: &[String], host: &str) -> Facts {
    let mut facts = Facts::new();
    let is_built = |path: &str| project.is_built(path, host);
    let is_read = |field| project.readers(host).any(|it| it.host.key_for(Kind::Plugin, it.scope, field).is_some());
    for (plugin, owner) in plugins(project, chosen) {
        facts.extend(plugin.hooks.iter().filter(|it| is_built(it.span.path())).map(|it| hook(it, &owner)));
        facts.extend(plugin.servers.iter().filter(|it| is_built(it.name.span.path())).map(|it| server(it, &owner)));
        for (list, rules) in [("deny", &plugin.team.denied), ("ask", &plugin.team.asked)] {
            facts.extend(rules.iter().filter(|it| is_built(it.span.path())).map(|it| permission(list, it)));
        }
        facts.extend(plugin.team.disabled_servers.iter().map(|name| {
            let fact = Fact::new(
                "setting",
                "disabledMcpjsonServers".to_owned(),
                "a disabled server".to_owned(),
                shown(&name.value),
            );
            Fact { guards: true, ..fact }.keyed(&name.value)
        }));
        let fields = plugin.fields.iter().filter(|it| runs(it.field) && is_read(it.field));
        let fields = fields.filter(|it| is_built(it.key.span.path()));
        facts.extend(fields.flat_map(|it| components(project, plugin, it, &owner)));
    }
    facts
}

/// With `has_both`, also the facts that come and go with the plugin as a whole.
pub fn in_source(project: &Project, chosen: &[String], has_both: bool) -> Facts {
    let (mut facts, config) = (Facts::new(), &project.config);
    for (plugin, owner) in plugins(project, chosen) {
        facts.extend(plugin.items.iter().flat_map(|item| &item.waivers).map(waiver));
        facts.extend(unguarded(plugin));
        facts.extend(plugin.team.settings.iter().flat_map(team_setting));
        for field in
            plugin.fields.iter().filter(|it| has_both && !runs(it.field) && !matches!(it.value, Value::Files(_)))
        {
            let (name, value) = (&field.key.value, field.value.to_json());
            let subject = format!("the manifest's {}{owner}", shown(name));
            let summary = value.as_str().filter(|it| !it.contains("://")).map(shown).unwrap_or_default();
            facts.extend([Fact::new("plugin", name.clone(), subject, summary).keyed(value)]);
        }
    }
    facts.extend(config.waivers.iter().map(waiver));
    for pattern in &config.own_files.patterns {
        let subject = format!("{} in `own-files`", shown(pattern));
        facts.extend([Fact::new("setting", "own-files".to_owned(), subject, String::new()).running().keyed(())]);
    }
    let mut settings = Vec::new();
    if has_both {
        settings.push(("hosts".to_owned(), project.selected.join(", ")));
        settings.push(("scope".to_owned(), project.scope.to_string()));
        settings.push(("include".to_owned(), config.include.patterns.join(", ")));
        settings.push(("exclude".to_owned(), config.exclude.patterns.join(", ")));
    }
    for (rule, level) in config.levels.iter().sorted_by_key(|(rule, _)| **rule) {
        settings.push((format!("rules.{rule}"), level.to_string()));
    }
    for (name, value) in settings.into_iter().filter(|(_, value)| !value.is_empty()) {
        let subject = format!("the setting {}", shown(&name));
        facts.extend([Fact::new("setting", name, subject, shown(&value)).keyed(value)]);
    }
    facts
}

/// The settings that hold on Claude Code alone. Their values may be secrets, so they are compared and never shown.
fn team_setting(setting: &TeamSetting) -> Vec<(String, Fact)> {
    let TeamSetting { key, value, effect, .. } = setting;
    let fact = |subject| Fact::new("setting", key.clone(), subject, String::new());
    match (effect, value) {
        (SettingEffect::Restricts, _) => vec![
            Fact { guards: true, ..fact(shown(key)) }.keyed(()),
            fact(format!("the value of {}", shown(key))).keyed(value),
        ],
        (SettingEffect::Trust, Json::Array(entries)) => {
            entries.iter().map(|entry| fact(format!("an entry of {}", shown(key))).running().keyed(entry)).collect()
        }
        (SettingEffect::Trust, _) if *value != false && *value != "default" => {
            vec![fact(shown(key)).running().keyed(value)]
        }
        _ => Vec::new(),
    }
}

/// The scopes of a folder that is read in place mean nothing unless its settings start the guard.
fn unguarded(plugin: &Plugin) -> Vec<(String, Fact)> {
    if plugin.inventory.guard_slot.as_ref().is_none_or(|slot| slot.present.is_some() && !slot.is_off) {
        return Vec::new();
    }
    let mut facts = Vec::new();
    for agent in plugin.items.iter().filter(|item| item.kind == Kind::Agent) {
        if agent.grant.scoped_grants().next().is_some() {
            let subject = format!("a way around the scopes of {}", shown(&agent.name));
            let fact = Fact::new("setting", "hooks".to_owned(), subject, "no hook starts the guard".to_owned());
            facts.push(fact.running().keyed(()));
        }
    }
    facts
}

/// Each has a subject of its own, so that a rule which is replaced by a narrower one counts as removed.
fn permission(list: &str, rule: &ToolRule) -> (String, Fact) {
    let subject = format!("{} in `permissions.{list}`", shown(&rule.written));
    Fact { guards: true, ..Fact::new("setting", format!("permissions.{list}"), subject, String::new()) }.keyed(())
}

fn runs(field: Field) -> bool {
    matches!(field, Field::LanguageServers | Field::Monitors | Field::Channels | Field::Dependencies | Field::Settings)
}

/// One for each entry, so that the removal of one is no change to the others.
fn components(project: &Project, plugin: &Plugin, field: &Authored, owner: &str) -> Vec<(String, Fact)> {
    let read = |path: &str| {
        let bytes = project.files().read(&plugin.resource(path.trim_start_matches("./"))?.on_disk).ok()??;
        Some(serde_json::from_slice(&bytes).unwrap_or_else(|_| Json::from(String::from_utf8_lossy(&bytes))))
    };
    let values = match &field.value {
        Value::Files(paths) => paths.iter().filter_map(|path| read(path)).collect(),
        // A manifest may name a file in place of the entries.
        other => {
            let value = other.to_json();
            vec![value.as_str().and_then(read).unwrap_or(value)]
        }
    };
    let fact = |(name, value): (String, &Json)| {
        let entry = if name.is_empty() { "an entry".to_owned() } else { shown(name) };
        let subject = format!("{entry} in {}{owner}", shown(&field.key.value));
        let summary = value["command"].as_str().map(|it| shown(secrets::command([it]))).unwrap_or_default();
        Fact::new("plugin", field.key.value.clone(), subject, summary).running().keyed(value)
    };
    values.iter().flat_map(parts).map(fact).collect()
}

fn hook(hook: &Hook, owner: &str) -> (String, Fact) {
    let name = hook.event.value.to_string();
    let text = |key: &str| hook.written.get(key)?.as_str();
    let action = match (&hook.command, text("url"), text("prompt").or(text("tool"))) {
        (Some(command), ..) => secrets::command(command.words().map(|word| word.value.as_str())),
        (_, Some(url), _) => secrets::url(url),
        (.., Some(words)) => words.to_owned(),
        _ => hook.kind.value.to_string(),
    };
    let matcher = hook.matcher.as_ref().map(|matcher| matcher.value.text());
    let limit = matcher.as_ref().map(|matcher| format!(" for {}", shown(matcher))).unwrap_or_default();
    let summary = format!("{}{limit}", shown(action));
    let written = hook.written.iter().filter(|(key, _)| *key != "statusMessage").sorted_by_key(|(key, _)| *key);
    let (subject, guards) = (format!("a `{name}` hook{owner}"), settings::guards(&name));
    Fact { guards, ..Fact::new("hook", name, subject, summary) }.running().keyed((matcher, written.collect_vec()))
}

/// Its arguments and the values of its environment and headers may be secrets, so they are compared and never shown.
fn server(server: &Server, owner: &str) -> (String, Fact) {
    let address = server.address.iter().map(|it| it.written.as_str()).collect_vec();
    let settings = server.settings.iter().map(|(key, value)| format!("{key}={}", value.written));
    let settings = settings.chain(server.native_keys.iter().map(|(key, value)| format!("{}={value}", key.value)));
    let keys = server.settings.iter().map(|(key, _)| shown(key)).sorted().collect_vec();
    let with = if keys.is_empty() { String::new() } else { format!(" with {}", series(keys, "and")) };
    let start = match server.transport {
        Transport::Stdio => secrets::command(address.iter().copied()),
        _ => secrets::url(&address.concat()),
    };
    let subject = format!("MCP server {}{owner}", shown(&server.name.value));
    let fact = Fact::new("server", server.name.value.clone(), subject, shown(start) + &with);
    fact.running().keyed((server.transport, address, settings.sorted().collect_vec()))
}

fn waiver(waiver: &Waiver) -> (String, Fact) {
    let files = match &waiver.files {
        WaiverFiles::All => Vec::new(),
        WaiverFiles::Matching(globs) => globs.patterns.clone(),
        WaiverFiles::Own(path) => vec![path.clone()],
    };
    let place = if files.is_empty() { "every file".to_owned() } else { series(files.iter().map(shown), "and") };
    let hosts = waiver.hosts.as_ref().map(|hosts| format!(" on {}", series(hosts, "and"))).unwrap_or_default();
    let summary = format!("{place}{hosts}, because {}", shown(&waiver.reason));
    let subject = format!("a waiver of `{}`", waiver.rule);
    Fact::new("waiver", waiver.rule.to_string(), subject, summary).keyed((files, hosts, &waiver.reason))
}
