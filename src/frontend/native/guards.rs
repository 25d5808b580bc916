//! Finds the guard of each agent that arcus has built, and makes sure that something starts it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use wildmatch::WildMatch;

use super::{NativeFile, SurveyedFolder};
use crate::base::error::Result;
use crate::base::paths::{folder_of, join_path};
use crate::frontend::source::guard_slot::IN_PLACE_GUARD;
use crate::hosts::hooks::Caller;
use crate::hosts::reader::{OWN_HOOKS, Reader};
use crate::ir::{Guard, Kind};

/// A guarded agent is then read as if its file had nothing of the guard's in it.
pub fn attach(files: &mut [NativeFile], root: &SurveyedFolder) -> Result<()> {
    let mut by_reader = HashMap::new();
    for file in files.iter_mut().filter(|file| file.kind == Kind::Agent) {
        let name = file.name().to_owned();
        let own_hooks = file.header.get(OWN_HOOKS).map(ToString::to_string).unwrap_or_default();
        for reading in file.readings.iter_mut().filter(|reading| reading.is_own()) {
            let reader = reading.reader;
            let guards = match by_reader.entry((reader.host.id, reader.scope)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(unknown) => unknown.insert(find(reader, root)?),
            };
            let is_its = |guard: &&Guard| {
                let is_started =
                    reader.host.hooks.guard.caller != Caller::Frontmatter || own_hooks.contains(&guard.script);
                is_started && guard.agent.rsplit(':').next() == Some(&name)
            };
            let Some(guard) = guards.iter().find(is_its) else { continue };
            reading.header = reader.without_guard(&reading.header, guard);
            file.header = reader.without_guard(&file.header, guard);
            reading.guard = Some(guard.clone());
        }
    }
    Ok(())
}

fn find(reader: Reader, root: &SurveyedFolder) -> Result<Vec<Guard>> {
    let mut found = Vec::new();
    let Some(place) = reader.host.hooks.place(reader.scope) else { return Ok(found) };
    let Some(template) = &place.guard else { return Ok(found) };
    let (folder, wildcard) = (folder_of(template), WildMatch::new(&template.replace("{plugin}", "*")));
    let list = root.settings_file(&place.file).map(|list| list.text().to_owned()).unwrap_or_default();
    for script in root.files_under(folder, 1, &mut Vec::new())? {
        let path = join_path(folder, &script);
        let is_guard = wildcard.matches(&path) || path == IN_PLACE_GUARD;
        let Some(text) = is_guard.then(|| root.settings_file(&path)).flatten() else { continue };
        for guard in reader.guards_in(text.text()) {
            // The hook's command has the agent's name after a quote.
            let is_listed = list.contains(&path) && list.contains(&format!("\\\"{}", guard.agent));
            if is_listed || !reader.host.hooks.lists_guard() {
                found.push(guard);
            }
        }
    }
    Ok(found)
}
