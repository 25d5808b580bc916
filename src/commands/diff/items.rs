//! Agents, skills and commands that came, went or changed.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Change, Side, Verb, agents, keys, secrets, shown};
use crate::compiler::explanation::{self, BuildState, Built, Subject};
use crate::ir::{Field, Item, Kind, Plugin, Value};

/// One item on one side.
pub struct Version<'a> {
    pub side: &'a Side,
    pub plugin: &'a Plugin,
    pub item: &'a Item,
    subject: Subject<'a>,
}

impl<'a> Version<'a> {
    pub fn built(&self, host: &str) -> Option<&Built<'a>> {
        self.subject.hosts.iter().find(|on_host| on_host.host == host)?.built()
    }

    pub fn hosts(&self) -> impl Iterator<Item = &'static str> {
        self.subject.hosts.iter().filter(|on_host| on_host.built().is_some()).map(|on_host| on_host.host)
    }

    /// What the `arcus:` block sets a host's key to.
    pub fn native(&self, host: &str, key: &str) -> Option<&'a serde_json::Value> {
        Some(&self.item.native_field(host, key)?.value.value)
    }

    fn is_broken(&self) -> bool {
        self.subject.hosts.iter().any(|on_host| matches!(on_host.state, BuildState::Broken))
    }

    /// `what` follows the item's name.
    pub fn change(&self, change: Verb, what: impl std::fmt::Display) -> Change {
        let Subject { kind, label, .. } = &self.subject;
        Change::new(kind, label, change, format!("{kind} {} {what}", shown(label)))
    }

    /// The keys that no other comparison has told of, with their values as they are written.
    fn fields(&self, told_of_tools: bool) -> IndexMap<String, String> {
        let mut fields = IndexMap::new();
        for authored in &self.item.fields {
            let is_list = matches!(authored.field, Field::Tools | Field::DeniedTools);
            if matches!(authored.field, Field::Name | Field::Model) || (told_of_tools && is_list) {
                continue;
            }
            let value = match &authored.value {
                Value::Tools(rules) => rules.iter().map(|rule| &rule.written).sorted().join(", "),
                Value::Prose(text) => text.as_str().split_whitespace().join(" "),
                Value::Word(word) => word.clone(),
                Value::Data(data) => data.to_string(),
                _ => authored.value_span.text().split_whitespace().join(" "),
            };
            fields.insert(authored.key.value.clone(), value);
        }
        for native in &self.item.native {
            fields.insert(format!("arcus.{}.{}", native.host.value, native.key.value), native.value.value.to_string());
        }
        if self.item.read_only.is_some() {
            fields.insert("arcus.read-only".to_owned(), "true".to_owned());
        }
        fields
    }
}

/// A lone plugin may be renamed, so its name is no part of an item's identity.
fn versions<'a>(
    side: Option<&'a Side>,
    by_plugin: bool,
    chosen: &[String],
) -> IndexMap<(Kind, &'a str, &'a str), Version<'a>> {
    let Some(side) = side else { return IndexMap::new() };
    let catalog = side.project.catalog();
    let mut unique = IndexMap::<_, Version>::new();
    for subject in explanation::gather(&side.project, &catalog, &side.compilation) {
        let Some(id) = subject.item else { continue };
        if !chosen.is_empty() && !chosen.iter().any(|name| name == subject.plugin) {
            continue;
        }
        let key = (subject.kind, if by_plugin { subject.plugin } else { "" }, subject.name);
        let version = Version { side, plugin: catalog.plugin(id), item: catalog.item(id), subject };
        // Of two items with one name, the one that is not built is what a reviewer has to hear of.
        if version.is_broken() || !unique.contains_key(&key) {
            unique.insert(key, version);
        }
    }
    unique
}

pub fn compare(old: Option<&Side>, new: Option<&Side>, plugins: &[String]) -> Vec<Change> {
    let by_plugin = old.iter().chain(&new).any(|side| side.project.source.plugins.len() > 1);
    let (old, new) = (versions(old, by_plugin, plugins), versions(new, by_plugin, plugins));
    let mut changes = Vec::new();
    for key in old.keys().chain(new.keys()).sorted().dedup() {
        match (old.get(key), new.get(key)) {
            (Some(old), None) => changes.push(old.change(Verb::Removed, "is removed")),
            (Some(old), Some(new))
                if new.is_broken() && old.is_broken() && old.item.file.text() == new.item.file.text() => {}
            (_, Some(new)) if new.is_broken() => {
                let change = new.change(Verb::Unreadable, "has an error that leaves open what it may do");
                changes.push(change.widening(new.item.kind == Kind::Agent));
            }
            (None, Some(new)) => {
                changes.push(new.change(Verb::Added, "is added"));
                changes.extend(agents::compare(None, new));
                changes.extend(keys::compare(None, new));
            }
            (Some(old), Some(new)) => {
                let of_tools = agents::compare(Some(old), new);
                let of_source = in_source(old, new, !of_tools.is_empty());
                changes.extend(of_tools.into_iter().chain(keys::compare(Some(old), new)));
                changes.extend(on_hosts(old, new));
                changes.extend(of_source);
            }
            (None, None) => {}
        }
    }
    changes
}

fn on_hosts(old: &Version, new: &Version) -> Vec<Change> {
    let model = |built: &Built| built.model.as_ref().map_or("the session's model".to_owned(), shown);
    let mut changes = Vec::new();
    for host in old.hosts().chain(new.hosts()).unique() {
        // A host that comes or goes as a whole is one change of the settings.
        if !old.side.project.selected.contains(&host) || !new.side.project.selected.contains(&host) {
            continue;
        }
        let change = match (old.built(host), new.built(host)) {
            (Some(before), Some(after)) if before.model == after.model => continue,
            (Some(before), Some(after)) => {
                new.change(Verb::Model, format!("moves from {} to {}", model(before), model(after)))
            }
            (None, _) => new.change(Verb::Added, "is now built"),
            (_, None) => new.change(Verb::Removed, "is no longer built"),
        };
        changes.push(change.on(host));
    }
    changes
}

fn in_source(old: &Version, new: &Version, told_of_tools: bool) -> Vec<Change> {
    let (before, after) = (old.fields(told_of_tools), new.fields(told_of_tools));
    let key_of = |field| new.item.field(field).map(|authored| &authored.key.value);
    let mut changes = Vec::new();
    for key in before.keys().chain(after.keys()).unique() {
        let is_prose = [Field::Description, Field::WhenToUse].into_iter().any(|field| key_of(field) == Some(key));
        let what = match (before.get(key), after.get(key)) {
            (one, two) if one == two => continue,
            (_, Some(_)) if is_prose || secrets::may_be_in(key) => format!("has another {}", shown(key)),
            (Some(one), Some(two)) => format!("changes {} from {} to {}", shown(key), shown(one), shown(two)),
            (None, Some(value)) => format!("now sets {} to {}", shown(key), shown(value)),
            (_, None) => format!("no longer sets {}", shown(key)),
        };
        changes.push(new.change(Verb::Field, what));
    }
    if old.item.body.as_str() != new.item.body.as_str() {
        changes.push(new.change(Verb::Body, "has another body"));
    }
    changes
}
