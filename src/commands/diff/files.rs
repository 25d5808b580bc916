//! The files that ship beside the definitions, the output as a whole, and the files that are not compared.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use itertools::Itertools;

use super::{Change, Side, Verb, shown};
use crate::base::digest;
use crate::base::paths::{join_path, within};
use crate::frontend::project::Project;
use crate::ir::mcp::Server;
use crate::ir::{Plugin, Resource, Scope};
use crate::syntax::emit::{Artifact, Content};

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

pub fn compare(old: &Side, new: &Side, chosen: &[String]) -> Vec<Change> {
    let (old, new) = (&old.project, &new.project);
    let (before, after, scripts) = (resources(old, chosen), resources(new, chosen), scripts(new));
    let mut changes = Vec::new();
    for path in before.keys().merge(after.keys()).dedup() {
        let change = |change, what: &str| {
            if scripts.contains(path) {
                let message = format!("the script {}, which a hook or server runs, {what}", shown(path));
                Change::new("script", path, change, message).widening(true)
            } else {
                Change::new("file", path, change, format!("the file {} {what}", shown(path)))
            }
        };
        let Some((one, two)) = before.get(path).zip(after.get(path)) else {
            let word = if after.contains_key(path) { Verb::Added } else { Verb::Removed };
            changes.push(change(word, &format!("is {word}")));
            continue;
        };
        if !is_same((old, one), (new, two)) {
            changes.push(change(Verb::Changed, "is edited"));
        } else if one.executable != two.executable {
            changes.push(change(
                Verb::Changed,
                if two.executable { "is now executable" } else { "is no longer executable" },
            ));
        }
        // A skill's files come and go with it.
        for &host in new.selected.iter().filter(|host| two.skill.is_none() && old.selected.contains(host)) {
            match (old.is_built(path, host), new.is_built(path, host)) {
                (false, true) => changes.push(change(Verb::Added, "now ships").on(host)),
                (true, false) => changes.push(change(Verb::Removed, "no longer ships").on(host)),
                _ => {}
            }
        }
    }
    changes
}

fn resources<'a>(project: &'a Project, chosen: &[String]) -> BTreeMap<String, &'a Resource> {
    let plugins = project.source.plugins.iter().filter(|plugin| chosen.is_empty() || chosen.contains(&plugin.name));
    plugins.flat_map(|plugin| plugin.resources.iter().map(|it| (plugin.shown_path(&it.path), it))).collect()
}

/// Each resource comes with the project that it is read through.
fn is_same((old, one): (&Project, &Resource), (new, two): (&Project, &Resource)) -> bool {
    if let (Some(one), Some(two)) = (&one.markdown, &two.markdown) {
        return is_same_text(one.as_str(), two.as_str());
    }
    match (digest::of_file(old.files(), &one.on_disk), digest::of_file(new.files(), &two.on_disk)) {
        (Ok(one), Ok(two)) => one.sha256 == two.sha256,
        _ => false,
    }
}

/// A checkout may have other line ends than the repository.
fn is_same_text(one: &str, two: &str) -> bool {
    one == two || one.replace("\r\n", "\n") == two.replace("\r\n", "\n")
}

/// The compiled files that differ, for when nothing else tells of a change.
pub fn outputs(old: &Side, new: &Side) -> Vec<Change> {
    let [before, after] = [old, new].map(|side| side.compilation.artifacts.iter().into_group_map_by(|it| &it.path));
    let is_same = |(one, two): (&&Artifact, &&Artifact)| match (&one.content, &two.content) {
        // Their bytes are compared as resources.
        (Content::Copy(_), Content::Copy(_)) => true,
        (one, two) => one == two || one.text().zip(two.text()).is_some_and(|(a, b)| is_same_text(&a, &b)),
    };
    let mut changes = Vec::new();
    for &path in before.keys().chain(after.keys()).sorted().dedup() {
        let verb = match (before.get(path), after.get(path)) {
            (Some(one), Some(two)) if one.len() == two.len() && one.iter().zip(two).all(is_same) => continue,
            (Some(_), Some(_)) => Verb::Changed,
            (None, _) => Verb::Added,
            (_, None) => Verb::Removed,
        };
        changes.push(Change::new("output", path, verb, format!("the compiled file {} is {verb}", shown(path))));
    }
    changes
}

/// The places in the project that a host reads, and that hold what is neither compiled nor output.
pub fn not_compared(Side { project, compilation }: &Side) -> Vec<String> {
    let source = &project.source;
    let own = match source.plugins.first() {
        Some(plugin) if source.is_project_folder => Some(plugin.folder.as_str()),
        _ => None,
    };
    let built: HashSet<_> = compilation.artifacts.iter().map(|it| Path::new(&it.path)).collect();
    let is_hand_written = |file: walkdir::DirEntry| {
        !file.file_type().is_dir() && !file.path().strip_prefix(&project.out).is_ok_and(|it| built.contains(it))
    };
    let layouts = project.all_hosts().map(|host| host.layout(Scope::Project));
    let places = layouts.flat_map(|it| [Some(&it.agents), Some(&it.skills), it.commands.as_ref()]).flatten();
    let folders = places.filter_map(|place| place.split("/{name}").next()).unique().filter(|folder| {
        !folder.is_empty()
            && own.is_none_or(|own| within(folder, own).is_none())
            && walkdir::WalkDir::new(project.base.join(folder)).into_iter().flatten().any(is_hand_written)
    });
    let settings = own.map(|own| join_path(own, "settings.json")).filter(|path| project.base.join(path).is_file());
    let scripts = source.project_scripts.keys().cloned();
    folders.map(str::to_owned).chain(settings).chain(scripts).sorted().collect()
}
