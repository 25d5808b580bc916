//! The hooks, MCP servers, manifest fields, waivers and settings that came, went or changed.

use itertools::Itertools;

use super::facts::{self, Fact, Facts};
use super::{Change, Side, Verb, folded, merged};
use crate::frontend::project::Project;

pub fn compare(old: Option<&Side>, new: Option<&Side>, plugins: &[String]) -> Vec<Change> {
    let [old, new] = [old, new].map(|side| side.map(|side| &side.project));
    let hosts = new.or(old).map(|project| project.selected.as_slice()).unwrap_or_default();
    let mut changes = merged(hosts.iter().flat_map(|host| on_host(old, new, plugins, host)));
    for change in &mut changes {
        if change.hosts == hosts {
            change.hosts.clear();
        }
    }
    let has_both = old.is_some() && new.is_some();
    let [before, after] = [old, new].map(|it| it.map(|it| facts::in_source(it, plugins, has_both)).unwrap_or_default());
    changes.extend(between(&before, &after));
    changes
}

/// On a host that is new, only what differs from all the earlier ones and widens counts.
fn on_host(old: Option<&Project>, new: Option<&Project>, plugins: &[String], host: &'static str) -> Vec<Change> {
    let is_new_host = old.is_some_and(|old| !old.selected.contains(&host));
    let mut before = Facts::new();
    if let Some(old) = old {
        for earlier in old.selected.iter().filter(|earlier| is_new_host || **earlier == host) {
            before.extend(facts::on_host(old, plugins, earlier));
        }
    }
    let after = new.map(|new| facts::on_host(new, plugins, host)).unwrap_or_default();
    let changes = between(&before, &after).into_iter().filter(|change| !is_new_host || change.widens);
    changes.map(|change| change.on(host)).collect()
}

/// Whether a hook of this event, in any host's spelling, can refuse a tool call.
pub fn guards(event: &str) -> bool {
    matches!(folded(event).as_str(), "pretooluse" | "permissionrequest")
}

fn between(before: &Facts, after: &Facts) -> Vec<Change> {
    let change = |fact: &Fact, change, what: &str| {
        let joint = if fact.summary.is_empty() { "" } else { ": " };
        Change::new(fact.kind, &fact.name, change, format!("{} {what}{joint}{}", fact.subject, fact.summary))
    };
    let mut gone = before.iter().filter(|(key, _)| !after.contains_key(*key)).map(|(_, fact)| fact).collect_vec();
    let mut changes = Vec::new();
    for (_, fact) in after.iter().filter(|(key, _)| !before.contains_key(*key)) {
        let found = match gone.iter().position(|it| it.subject == fact.subject).map(|at| gone.remove(at)) {
            Some(it) if it.summary.is_empty() || fact.summary.is_empty() => change(fact, Verb::Changed, "changes"),
            Some(it) if it.summary == fact.summary => change(fact, Verb::Changed, "has other settings"),
            Some(it) => {
                let message = format!("{} changes from {} to {}", fact.subject, it.summary, fact.summary);
                Change::new(fact.kind, &fact.name, Verb::Changed, message)
            }
            None => change(fact, Verb::Added, "is added"),
        };
        changes.push(found.widening(fact.runs));
    }
    changes.extend(gone.into_iter().map(|fact| change(fact, Verb::Removed, "is removed").widening(fact.guards)));
    changes
}
