//! Builds the files that the hosts are given, in a temporary folder.

use std::collections::HashMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use serde_json::{Value, json};

use crate::base::error::{Error, IoContext, Result};
use crate::compiler::{self, Compilation};
use crate::frontend::project::Project;
use crate::frontend::source::SERVERS_FILE;
use crate::frontend::source::hooks::{MUTE_COMMAND, MUTE_KEYS};
use crate::ir::hooks::{Event, Hook};
use crate::ir::{GuardSlot, Plugin};
use crate::lab::harness::write_file;
use crate::output;

/// The source has passed already, so the findings of this second compilation are of no interest.
pub fn build(project: &mut Project, out: PathBuf) -> Result<Compilation> {
    project.out = out;
    project.linked_items.clear();
    // Outside plugin scope a host meets the folders of all the others.
    project.selected = project.hosts.iter().map(|host| host.id).collect();
    let compilation = compiler::compile(project)?;
    let _lock = output::lock(&project.out)?;
    let plan = output::plan(project, &compilation.artifacts)?;
    if let Some(refusal) = plan.refusals.first() {
        return Err(Error::Bug(format!("a temporary build was refused: {}", refusal.message)));
    }
    output::write(&project.out, &plan)?;
    if project.source_is_in_place {
        for plugin in &project.source.plugins {
            copy_source(project, plugin)?;
        }
    }
    Ok(compilation)
}

/// Of the settings only the hooks and the rules go along: the rest may hold keys, or send the host to another provider.
fn copy_source(project: &Project, plugin: &Plugin) -> Result<()> {
    let root = Path::new(&plugin.folder).parent().unwrap_or(Path::new(""));
    let place = |shown: &str| {
        let inside = |path: &&Path| path.components().all(|part| matches!(part, Component::Normal(_)));
        Path::new(shown).strip_prefix(root).ok().filter(inside).map(|path| project.out.join(path))
    };
    let is_wanted = |path: &String| !project.source.settings_files.contains(path) || path.ends_with(SERVERS_FILE);
    let instructions = plugin.team.instructions.values().map(|file| file.text.origin.path().to_owned());
    for path in project.source.paths().filter(is_wanted).chain(instructions) {
        let (from, Some(to)) = (project.base.join(&path), place(&path)) else { continue };
        to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::copy(&from, &to)).cannot("copy", &from)?;
    }
    let mut groups = plugin.hooks.iter().map(|hook| (hook.span.path(), (hook.event.value, group(hook)))).collect_vec();
    if let Some(GuardSlot { present: Some(guard), span, .. }) = &plugin.inventory.guard_slot {
        groups.push((span.path(), (Event::PreToolUse, guard.clone())));
    }
    let mut settings = HashMap::<&str, Value>::new();
    for (path, groups) in groups.into_iter().into_group_map() {
        settings.insert(path, json!({"hooks": groups.into_iter().into_group_map()}));
    }
    if let Some(first) = plugin.team.denied.first() {
        let rules = plugin.team.denied.iter().map(|rule| &rule.written).collect_vec();
        settings.entry(first.span.path()).or_default()["permissions"] = json!({"deny": rules});
    }
    for (path, content) in settings {
        let Some(to) = place(path) else { continue };
        write_file(&to, content.to_string()).cannot("write", &to)?;
    }
    Ok(())
}

fn group(hook: &Hook) -> Value {
    let mut entry = hook.written.clone();
    if !hook.mutes.is_empty() {
        entry.extend(MUTE_KEYS.map(|key| (key.to_owned(), MUTE_COMMAND.into())));
    }
    match &hook.matcher {
        Some(matcher) => json!({"matcher": matcher.value.text(), "hooks": [entry]}),
        None => json!({"hooks": [entry]}),
    }
}
