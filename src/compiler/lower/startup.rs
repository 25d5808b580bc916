//! The script that a host runs at start-up, where its files alone cannot say enough.

use itertools::Itertools;
use serde_json::{Value, json};

use super::sharing::untranslated_in_source;
use super::text::WORD_JOINER;
use super::{Lowered, Target, Unit};
use crate::base::paths::{folder_of, join_path, relative};
use crate::frontend::source::PROJECT_FOLDER;
use crate::hosts::reader::Reader;
use crate::ir::{Field, Kind, Scope};
use crate::syntax::emit::{self, Artifact, Content};

const TEMPLATE: &str = include_str!("startup.js");

pub fn lower(target: &Target, built: &[Unit], lowered: &mut Lowered) {
    let (Some(script), Some(first), Some(reader)) =
        (&target.layout.startup_script, built.first(), target.readers.first())
    else {
        return;
    };
    let agents =
        lowered.outcomes.iter().filter(|it| it.kind == Kind::Agent).map(|it| &it.address).dedup().collect_vec();
    let root = reader.host.text.variables.iter().find(|row| row.by_script).map(|row| row.write.as_str());
    // The script takes these two markers out of whatever text the host has loaded.
    let needs_script = |artifact: &Artifact| {
        let text = artifact.content.text().unwrap_or_default();
        text.contains(WORD_JOINER) || root.is_some_and(|root| text.contains(root))
    };
    let (agent_picks, command_picks) = (picks(lowered, *reader, Kind::Agent), picks(lowered, *reader, Kind::Command));
    let script_folder = folder_of(script);
    let twins = twins(built, *reader, lowered, script_folder);
    if agents.is_empty() && command_picks.is_empty() && twins.is_empty() && !lowered.artifacts.iter().any(needs_script)
    {
        return;
    }
    let commands =
        lowered.outcomes.iter().filter(|it| matches!(it.kind, Kind::Skill | Kind::Command)).map(|it| &it.typed);
    let folders = match target.scope() {
        Scope::Plugin => vec![String::new()],
        _ => built.iter().map(|unit| unit.plugin_root().to_owned()).chain([target.layout.skills.clone()]).collect(),
    };
    let data = json!({
        "agents": agents,
        "granting": granting(lowered, *reader),
        "guarded": guarded(lowered),
        "restricted": restricted_agents(target, lowered),
        "commands": commands.unique().collect_vec(),
        "root": { "placeholder": root, "folder": relative(script_folder, "") },
        "folders": folders.iter().map(|folder| relative(script_folder, folder)).collect_vec(),
        "models": { "agents": agent_picks, "commands": command_picks },
        "twins": twins,
        "wildcard": reader.host.tools.mcp.all,
    });
    let content = Content::Text(emit::script(TEMPLATE, &data));
    let script = target.project.own_file_name(script);
    lowered.artifacts.push(target.artifact(join_path(target.root, &script), content, &first.plugin.span));
}

/// The skills whose source the host may take in place of their translation, with both files.
fn twins<'a>(built: &[Unit<'a>], reader: Reader<'a>, lowered: &Lowered, script_folder: &str) -> Vec<Value> {
    let mut twins = Vec::new();
    for outcome in lowered.outcomes.iter().filter(|outcome| outcome.kind == Kind::Skill) {
        let (Some(id), Some(unit)) = (outcome.item, built.iter().find(|unit| unit.index == outcome.plugin)) else {
            continue;
        };
        let item = unit.target.catalog.item(id);
        if item.kind == Kind::Skill && untranslated_in_source(*unit, reader, item, unit.target.names.of(id)).is_some() {
            let source = relative(script_folder, &join_path(PROJECT_FOLDER, &item.path));
            twins.push(json!({"source": source, "translation": relative(script_folder, &outcome.path)}));
        }
    }
    twins
}

/// Each agent whose file allows something, with the rules of that file.
fn granting(lowered: &Lowered, reader: Reader) -> Vec<Value> {
    let mut agents = Vec::new();
    for outcome in lowered.outcomes.iter().filter(|outcome| outcome.kind == Kind::Agent) {
        let rules = reader.flat_rules(&outcome.header.unpack());
        if rules.iter().any(|[_, _, action]| action != "deny") {
            agents.push(json!({"name": outcome.address, "rules": rules}));
        }
    }
    agents
}

fn guarded(lowered: &Lowered) -> Vec<Value> {
    let guards = lowered.outcomes.iter().filter_map(|outcome| outcome.guard.as_ref());
    guards.map(|guard| json!({"name": guard.agent, "keys": guard.reopens})).collect()
}

fn restricted_agents<'a>(target: &Target, lowered: &'a Lowered) -> Vec<&'a String> {
    let mut addresses = Vec::new();
    for outcome in lowered.outcomes.iter().filter(|outcome| outcome.kind == Kind::Agent) {
        let Some(item) = outcome.item else { continue };
        if target.catalog.item(item).grant.is_restricted() {
            addresses.push(&outcome.address);
        }
    }
    addresses
}

/// A list and no map, since an item may be called `__proto__`.
fn picks(lowered: &Lowered, reader: Reader, kind: Kind) -> Vec<Value> {
    let effort_key = reader.host.key_for(kind, reader.scope, Field::Effort);
    let mut picks = Vec::new();
    for outcome in lowered.outcomes.iter().filter(|outcome| outcome.kind == kind) {
        let Some(pick) = &outcome.pick else { continue };
        let mut wish = json!({
        "name": if kind == Kind::Agent { &outcome.address } else { &outcome.typed },
        "tier": pick.release.tier.to_string(),
        "version": pick.release.version.iter().join("."),
        "isNamed": pick.is_named,
        });
        if let Some(effort) = effort_key.and_then(|key| outcome.header.unpack().get(key).cloned()) {
            wish["variant"] = effort;
        }
        picks.push(wish);
    }
    picks
}
