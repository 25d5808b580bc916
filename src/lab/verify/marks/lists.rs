//! Finds the source's hooks in the files that list them, and puts a wrapped command in the place of each.
//!
//! A list is a JSON file, or the plan inside a generated adapter. In both, an entry lies somewhere under its event.

use std::collections::HashSet;
use std::path::Path;
use std::{fs, io};

use serde_json::{Map, Value, json};
use walkdir::WalkDir;

use super::likeness::likeness;
use super::{Numbered, marking};
use crate::frontend::source::hooks::MUTE_COMMAND;
use crate::ir::hooks::Event;

/// In an adapter, the plan's JSON follows these words.
const PLAN_START: &str = "const plan = /** @type {any} */ (";
/// The keys under which an entry has a line for a POSIX shell.
const COMMAND_KEYS: [&str; 2] = ["command", "bash"];

/// A hook to look for.
pub struct Wanted<'a> {
    pub hook: Numbered<'a>,
    /// Only in a set, where it tells one plugin's adapter from another's.
    pub plugin_name: Option<&'a str>,
    /// The host's own name for the event, where it has another.
    pub native_event: Option<&'a str>,
    /// The folder or file that holds its list, from the folder that is searched.
    pub within: &'a str,
}

/// What the search found.
#[derive(Default)]
pub struct Placed {
    /// The numbers of the hooks that now leave marks.
    pub marked: HashSet<usize>,
    /// The events that start a command which is none of the source's.
    pub with_other_commands: HashSet<Event>,
}

pub fn place_in_folder(folder: &Path, wanted: &[Wanted]) -> io::Result<Placed> {
    let mut placed = Placed::default();
    for file in WalkDir::new(folder).into_iter().flatten() {
        let Ok(path) = file.path().strip_prefix(folder) else { continue };
        let extension = path.extension().and_then(|extension| extension.to_str());
        if file.file_type().is_file() && matches!(extension, Some("json" | "js" | "cjs" | "mjs")) {
            let here = wanted.iter().filter(|it| path.starts_with(it.within)).collect();
            place_in_file(file.path(), here, &mut placed)?;
        }
    }
    Ok(placed)
}

/// A file that lists none of the hooks keeps its bytes.
pub fn place_in_file(file: &Path, mut wanted: Vec<&Wanted>, placed: &mut Placed) -> io::Result<()> {
    let Ok(text) = fs::read_to_string(file) else { return Ok(()) };
    let text = text.trim_start_matches('\u{feff}');
    let start = text.find(PLAN_START).map_or(0, |at| at + PLAN_START.len());
    let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
    let Some(Ok(original)) = values.next() else { return Ok(()) };
    let end = start + values.byte_offset();

    if let Some(plugin) = original["plugin"].as_str() {
        wanted.retain(|it| it.plugin_name.is_none_or(|name| name == plugin));
    }
    let program = std::env::current_exe()?;
    let arcus = shlex::try_quote(&program.to_string_lossy()).map_err(io::Error::other)?.into_owned();
    let mut marked = original.clone();
    HookSearch { wanted, arcus, placed }.find_events(&mut marked);
    if marked == original {
        return Ok(());
    }
    // The copy may be as read-only as the original was.
    fs::remove_file(file)?;
    fs::write(file, format!("{}{marked:#}{}", &text[..start], &text[end..]))
}

struct HookSearch<'a> {
    wanted: Vec<&'a Wanted<'a>>,
    /// This program, as a word for the shell.
    arcus: String,
    placed: &'a mut Placed,
}

/// The entries of one event, for one host.
struct EventList<'a> {
    hooks: Vec<Numbered<'a>>,
    /// The numbers of the hooks that an earlier entry stands for.
    taken: HashSet<usize>,
}

impl HookSearch<'_> {
    fn find_events(&mut self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.find_events(item)),
            Value::Object(fields) => {
                for (key, inner) in fields {
                    let hooks: Vec<_> = self.wanted.iter().filter(|it| it.has_event(key)).map(|it| it.hook).collect();
                    if hooks.is_empty() {
                        self.find_events(inner);
                    } else {
                        self.find_entries(inner, None, &mut EventList { hooks, taken: HashSet::new() });
                    }
                }
            }
            _ => {}
        }
    }

    /// `matcher` is that of the group in which `value` lies.
    fn find_entries(&mut self, value: &mut Value, matcher: Option<&str>, list: &mut EventList) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.find_entries(item, matcher, list)),
            Value::Object(fields) => {
                let matcher = fields.get("matcher").and_then(Value::as_str).or(matcher).map(str::to_owned);
                if let Some(inner) = fields.get_mut("hooks") {
                    return self.find_entries(inner, matcher.as_deref(), list);
                }
                for key in COMMAND_KEYS {
                    self.mark(fields, key, matcher.as_deref(), list);
                }
            }
            _ => {}
        }
    }

    fn mark(&mut self, entry: &mut Map<String, Value>, key: &str, matcher: Option<&str>, list: &mut EventList) {
        let Some(line) = entry.get(key).and_then(Value::as_str).map(str::to_owned) else { return };
        if key != "command" && line == MUTE_COMMAND {
            return;
        }
        let arguments: Option<Vec<String>> = entry.get("args").and_then(|it| serde_json::from_value(it.clone()).ok());
        let whole = format!("{line} {}", arguments.as_deref().unwrap_or_default().join(" "));
        let Some(hook) = list.take(&whole, matcher) else {
            let starts_adapter = line.contains("arcus-") && [".cjs", ".sh", ".mjs"].iter().any(|it| line.contains(it));
            if !starts_adapter {
                self.placed.with_other_commands.extend(list.hooks.iter().map(|it| it.hook.event.value));
            }
            return;
        };
        self.placed.marked.insert(hook.number);
        let Some(arguments) = arguments else {
            entry.insert(key.to_owned(), marking(hook, &line, &self.arcus).into());
            return;
        };
        let mut wrapped = vec!["-c".to_owned(), marking(hook, r#""$@""#, &self.arcus), "sh".to_owned(), line];
        wrapped.extend(arguments);
        entry.insert(key.to_owned(), json!("/bin/sh"));
        entry.insert("args".to_owned(), json!(wrapped));
    }
}

impl Wanted<'_> {
    fn has_event(&self, key: &str) -> bool {
        key.eq_ignore_ascii_case(&self.hook.hook.event.value.to_string()) || self.native_event == Some(key)
    }
}

impl<'a> EventList<'a> {
    /// The hook that an entry stands for. Those that fit equally well are taken in their order.
    fn take(&mut self, command: &str, matcher: Option<&str>) -> Option<Numbered<'a>> {
        let (mut best, mut best_rank) = (None, None);
        for candidate in &self.hooks {
            let Some(likeness) = likeness(candidate.hook, command, matcher) else { continue };
            let rank = Some((likeness, !self.taken.contains(&candidate.number)));
            if rank > best_rank {
                (best, best_rank) = (Some(*candidate), rank);
            }
        }
        self.taken.insert(best?.number);
        best
    }
}
