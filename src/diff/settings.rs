//! Hooks, MCP servers, waivers and the settings that decide what is checked.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Change, Side, shown};
use crate::ir::Plugin;
use crate::ir::hooks::Hook;
use crate::ir::mcp::Server;
use crate::project::Project;
use crate::report::{Waiver, WaiverFiles};
use crate::words::series;

/// Something that is either there or not.
struct Fact {
    kind: &'static str,
    name: String,
    /// The start of a sentence about it.
    subject: String,
    /// What it says, for people.
    summary: String,
}

/// By all that matters about each, which may be more than is shown.
type Facts = IndexMap<String, Fact>;

pub fn compare(old: Option<&Side>, new: Option<&Side>, plugins: &[String]) -> Vec<Change> {
    // Where the whole plugin comes or goes, so do its settings.
    let has_both = old.is_some() && new.is_some();
    let [before, after] =
        [old, new].map(|side| side.map(|side| facts(&side.project, plugins, has_both)).unwrap_or_default());
    let mut gone = before.iter().filter(|(key, _)| !after.contains_key(*key)).map(|(_, fact)| fact).collect_vec();
    let mut changes = Vec::new();
    for (_, fact) in after.iter().filter(|(key, _)| !before.contains_key(*key)) {
        let earlier = gone.iter().position(|it| it.subject == fact.subject).map(|at| gone.remove(at));
        let Fact { kind, name, subject, summary } = fact;
        changes.push(match earlier {
            Some(it) if it.summary == *summary => {
                Change::new(kind, name, "changed", format!("{subject} has other settings: {summary}"))
            }
            Some(it) => {
                Change::new(kind, name, "changed", format!("{subject} changes from {} to {summary}", it.summary))
            }
            // Each server is a power, which the main session holds even if no agent does.
            None => {
                Change::new(kind, name, "added", format!("{subject} is added: {summary}")).widening(*kind == "server")
            }
        });
    }
    let removed =
        |it: &Fact| Change::new(it.kind, &it.name, "removed", format!("{} is removed: {}", it.subject, it.summary));
    changes.extend(gone.into_iter().map(removed));
    if let Some((old, new)) = old.zip(new) {
        let is_changed = |path: &String| old.resource(path).is_some_and(|bytes| Some(bytes) != new.resource(path));
        let edited = scripts(&new.project).into_iter().filter(is_changed);
        changes.extend(edited.map(|path| {
            Change::new(
                "script",
                &path,
                "changed",
                format!("the script {}, which a hook or server runs, is edited", shown(&path)),
            )
        }));
    }
    changes
}

/// The shown paths of the files that hooks and servers name.
pub fn scripts(project: &Project) -> Vec<String> {
    let in_plugin = |plugin: &Plugin| {
        let hooks = plugin.hooks.iter().map(|hook| serde_json::Value::from(hook.written.clone()).to_string());
        let text =
            hooks.chain(plugin.servers.iter().flat_map(Server::templates).map(|it| it.written.clone())).join("\n");
        let named = plugin.resources.iter().filter(|resource| text.contains(&format!("/{}", resource.path)));
        named.map(|resource| plugin.shown_path(&resource.path)).collect_vec()
    };
    project.source.plugins.iter().flat_map(in_plugin).collect()
}

fn facts(project: &Project, chosen: &[String], with_settings: bool) -> Facts {
    let plugins = project.source.plugins.iter().filter(|plugin| chosen.is_empty() || chosen.contains(&plugin.name));
    let mut facts = Facts::new();
    for plugin in plugins {
        let owner =
            if project.source.marketplace.is_some() { format!(" of {}", shown(&plugin.name)) } else { String::new() };
        facts.extend(plugin.hooks.iter().map(|it| hook(it, &owner)));
        facts.extend(plugin.servers.iter().map(|it| server(it, &owner)));
        facts.extend(plugin.items.iter().flat_map(|item| &item.waivers).map(waiver));
    }
    facts.extend(project.config.waivers.iter().map(waiver));
    let setting = |name: String, value: String| {
        (
            format!("{name}={value}"),
            Fact { kind: "setting", subject: format!("the setting {}", shown(&name)), name, summary: shown(value) },
        )
    };
    let levels = project.config.levels.iter().sorted_by_key(|(rule, _)| **rule);
    let levels = levels.map(|(rule, level)| (format!("rules.{rule}"), format!("{level:?}").to_lowercase()));
    let general = [("hosts".to_owned(), project.selected.join(", ")), ("scope".to_owned(), project.scope.to_string())];
    facts.extend(general.into_iter().filter(|_| with_settings).chain(levels).map(|(name, value)| setting(name, value)));
    facts
}

fn hook(hook: &Hook, owner: &str) -> (String, Fact) {
    let name = hook.event.value.to_string();
    let command = hook
        .command
        .as_ref()
        .map(|it| [&it.line].into_iter().chain(it.args.iter().flatten()).map(|it| &it.value).join(" "));
    let action = command.or_else(|| {
        ["prompt", "url", "tool"].iter().find_map(|key| Some(hook.written.get(*key)?.as_str()?.to_owned()))
    });
    let matcher =
        hook.matcher.as_ref().map(|matcher| format!(" for {}", shown(matcher.value.text()))).unwrap_or_default();
    let summary = format!("{}{matcher}", shown(action.unwrap_or_else(|| hook.kind.value.to_string())));
    let written =
        hook.written.iter().sorted_by_key(|(key, _)| *key).map(|(key, value)| format!("{key}={value}")).join(",");
    let subject = format!("a `{name}` hook{owner}");
    (
        format!("{subject}{:?}{written}", hook.matcher.as_ref().map(|it| &it.value)),
        Fact { kind: "hook", name, subject, summary },
    )
}

/// The values of its environment and headers may be secrets, so they are compared and never shown.
fn server(server: &Server, owner: &str) -> (String, Fact) {
    let (name, address) = (server.name.value.clone(), server.address.iter().map(|it| &it.written).join(" "));
    let settings = server.settings.iter().map(|(key, value)| format!("{key}={}", value.written));
    let settings = settings
        .chain(server.native_keys.iter().map(|(key, value)| format!("{}={value}", key.value)))
        .sorted()
        .join(",");
    let keys = server.settings.iter().map(|(key, _)| shown(key)).sorted().collect_vec();
    let with = if keys.is_empty() { String::new() } else { format!(" with {}", series(keys, "and")) };
    let subject = format!("MCP server {}{owner}", shown(&name));
    (
        format!("{subject}{}{address}{settings}", server.transport),
        Fact { kind: "server", name, subject, summary: shown(address) + &with },
    )
}

fn waiver(waiver: &Waiver) -> (String, Fact) {
    let (name, files) = (
        waiver.rule.to_string(),
        match &waiver.files {
            WaiverFiles::All => Vec::new(),
            WaiverFiles::Matching(globs) => globs.patterns.clone(),
            WaiverFiles::Own(path) => vec![path.clone()],
        },
    );
    let place = if files.is_empty() { "every file".to_owned() } else { series(files.iter().map(shown), "and") };
    let hosts = waiver.hosts.as_ref().map(|hosts| format!(" on {}", series(hosts, "and"))).unwrap_or_default();
    let summary = format!("{place}{hosts}, because {}", shown(&waiver.reason));
    let subject = format!("a waiver of `{name}`");
    (format!("{subject}{files:?}{hosts}{}", waiver.reason), Fact { kind: "waiver", name, subject, summary })
}
