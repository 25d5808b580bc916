//! Finds the guard of each agent that arcus has built, and makes sure that something starts it.

use std::collections::HashMap;

use wildmatch::WildMatch;

use super::{NativeFile, SurveyedFolder};
use crate::base::error::Result;
use crate::base::paths::{file_name, folder_of, join_path};
use crate::frontend::source::guard_slot::IN_PLACE_GUARD;
use crate::hosts::hooks::Caller;
use crate::hosts::reader::Reader;
use crate::ir::{Guard, Kind};

/// A guard, with the file name of the script that has it.
struct FoundGuard {
    script: String,
    guard: Guard,
}

pub fn attach(files: &mut [NativeFile], root: &SurveyedFolder) -> Result<()> {
    let mut by_reader = HashMap::new();
    for file in files.iter_mut().filter(|file| file.kind == Kind::Agent) {
        let (name, own_hooks) = (file.name().to_owned(), file.header.get("hooks").map(ToString::to_string));
        for reading in file.readings.iter_mut().filter(|reading| reading.is_own()) {
            let reader = reading.reader;
            let key = (reader.host.id, reader.scope);
            if !by_reader.contains_key(&key) {
                by_reader.insert(key, find(reader, root)?);
            }
            let is_its = |found: &&FoundGuard| {
                let is_started = reader.host.hooks.guard.caller != Caller::Frontmatter
                    || own_hooks.as_ref().is_some_and(|hooks| hooks.contains(&found.script));
                is_started && found.guard.agent.rsplit(':').next() == Some(&name)
            };
            reading.guard = by_reader[&key].iter().find(is_its).map(|found| found.guard.clone());
        }
    }
    Ok(())
}

fn find(reader: Reader, root: &SurveyedFolder) -> Result<Vec<FoundGuard>> {
    let mut found = Vec::new();
    let Some(place) = reader.host.hooks.place(reader.scope) else { return Ok(found) };
    let Some(template) = &place.guard else { return Ok(found) };
    let (folder, wildcard) = (folder_of(template), WildMatch::new(&template.replace("{plugin}", "*")));
    // A host that loads the script itself has no list of hooks.
    let has_list = reader.host.hooks.guard.caller == Caller::Payload && template.ends_with(".cjs");
    let list = root.settings_file(&place.file).map(|list| list.text().to_owned()).unwrap_or_default();
    for script in root.files_under(folder, 1, &mut Vec::new())? {
        let path = join_path(folder, &script);
        let is_guard = wildcard.matches(&path) || path == IN_PLACE_GUARD;
        let Some(text) = is_guard.then(|| root.settings_file(&path)).flatten() else { continue };
        for guard in reader.guards_in(text.text()) {
            if !has_list || (list.contains(file_name(&path)) && list.contains(&format!("\\\"{}", guard.agent))) {
                found.push(FoundGuard { script: script.clone(), guard });
            }
        }
    }
    Ok(found)
}
