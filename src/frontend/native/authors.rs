//! Which of its readers a file was written for, and which of them never get to see it.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{Lapse, LoadState, NativeFile, Reading, SurveyedFolder};
use crate::hosts::reader::Fault;
use crate::hosts::{Clash, Setting, Support};

/// Of the hosts that share a folder, that is one that the user named, or else the one that understands most of it.
pub fn put_first(files: &mut [NativeFile], named: &[String]) {
    let mut puzzles = HashMap::<(String, &str), usize>::new();
    for file in files.iter() {
        for reading in &file.readings {
            *puzzles.entry((file.folder.clone(), reading.id())).or_default() += puzzles_of(file, reading);
        }
    }
    for NativeFile { folder, readings, .. } in files {
        readings.sort_by_cached_key(|reading| {
            let speaks_another = reading.reader.host.layout(reading.reader.scope).dialect.is_some();
            let is_named = named.iter().any(|id| id == reading.id());
            (!reading.is_own(), !is_named, puzzles.get(&(folder.clone(), reading.id())).copied(), speaks_another)
        });
    }
}

fn puzzles_of(file: &NativeFile, reading: &Reading) -> usize {
    let unknown = reading.lapses.iter().filter(|lapse| matches!(lapse, Lapse::Fault(Fault::UnknownKey(_), _)));
    let ignored = file.header.keys().filter_map(|key| reading.row(key)).filter(|row| row.support == Support::Ignored);
    unknown.count() + ignored.count() + reading.unknown_entries(file)
}

pub fn mark_hidden(files: &mut [NativeFile], root: &SurveyedFolder) {
    let mut own = HashSet::new();
    for file in files.iter() {
        let loaded = file.readings.iter().filter(|reading| reading.is_own() && reading.state == LoadState::Loaded);
        own.extend(loaded.map(|reading| (reading.id(), reading.kind, file.name().to_owned())));
    }
    let mut settings = HashMap::new();
    for file in files {
        let name = file.name().to_owned();
        for reading in &mut file.readings {
            let Some(shared) = reading.shared else { continue };
            let mut is_set = |setting: &Setting| {
                let document = settings.entry(setting.file.clone()).or_insert_with(|| parse(root, &setting.file));
                setting.keys.iter().fold(&*document, |value, key| &value[key.replace("{name}", &name)])
                    == &setting.value
            };
            let is_turned_off = shared.turn_off.iter().chain(&shared.hide).any(&mut is_set);
            let is_outranked = own.contains(&(reading.id(), reading.kind, name.clone()));
            reading.is_hidden = is_turned_off || (shared.on_clash == Clash::TakesOwn && is_outranked);
        }
    }
}

fn parse(root: &SurveyedFolder, path: &str) -> Value {
    let file = root.settings_file(path);
    let document =
        file.as_ref().and_then(|file| jsonc_parser::cst::CstRootNode::parse(file.text(), &Default::default()).ok());
    document.and_then(|document| document.to_serde_value()).unwrap_or_default()
}
