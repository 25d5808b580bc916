//! Finds the scripts of a plugin that a script loads or starts. It goes by names, and knows no language.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::code;
use crate::base::error::Result;
use crate::base::files::FileSystem;
use crate::base::paths::{file_name, folder_of};
use crate::base::span::Span;
use crate::ir::hooks::{Command, is_in_comment};
use crate::ir::{Plugin, Resource};

/// A line that loads another file by its name without the ending, in JavaScript, Python or Ruby.
static LOADING: LazyLock<Result<Regex, regex::Error>> =
    LazyLock::new(|| Regex::new(r"(?-u)\b(?:import|require\w*|from)[ (]"));
/// Such a file is loaded by the name of its folder.
const INDEX_STEMS: [&str; 2] = ["__init__", "index"];

pub struct Libraries<'a> {
    files: &'a dyn FileSystem,
    plugin: &'a Plugin,
    /// The plugin's scripts, by the name without an ending that loads them.
    by_name: HashMap<&'a str, Vec<&'a Resource>>,
    /// The scripts read so far, by their paths.
    read: BTreeMap<&'a str, ReadScript<'a>>,
}

struct ReadScript<'a> {
    text: Span,
    loads: Vec<&'a Resource>,
}

impl<'a> Libraries<'a> {
    pub fn new(files: &'a dyn FileSystem, plugin: &'a Plugin) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for script in plugin.resources.iter().filter(|it| is_code(it) && !it.path.contains("node_modules/")) {
            by_name.entry(module_name(&script.path)).or_default().push(script);
        }
        Self { files, plugin, by_name, read: BTreeMap::new() }
    }

    /// The text of each script that a command may come to, apart from those whose paths it has.
    pub fn of(&mut self, command: &Command) -> Result<Vec<Span>> {
        let words = command.possible_paths();
        let mut pending = words.iter().filter_map(|path| self.plugin.resource(path)).collect_vec();
        let given: BTreeSet<_> = pending.iter().map(|script| &script.path).collect();
        // A file's name alone is enough after a `cd`, or as the argument of a launcher.
        for word in command.words().flat_map(|word| word.value.split([' ', '"', '\''])) {
            let named = self.by_name.get(module_name(word)).into_iter().flatten();
            pending.extend(named.filter(|script| file_name(&script.path) == word && !given.contains(&script.path)));
        }
        let mut seen: BTreeSet<_> = pending.iter().map(|script| &script.path).collect();
        let mut texts = Vec::new();
        while let Some(script) = pending.pop() {
            if !self.read.contains_key(script.path.as_str()) {
                let text = Span::file(self.plugin.shown_path(&script.path), code::text(self.files, &script.on_disk)?);
                self.read.insert(&script.path, ReadScript { loads: self.loaded_by(script, text.text()), text });
            }
            let Some(ReadScript { text, loads }) = self.read.get(script.path.as_str()) else { continue };
            pending.extend(loads.iter().filter(|library| seen.insert(&library.path)));
            if !given.contains(&script.path) {
                texts.push(text.clone());
            }
        }
        Ok(texts)
    }

    fn loaded_by(&self, script: &Resource, text: &str) -> Vec<&'a Resource> {
        let Ok(loading) = &*LOADING else { return Vec::new() };
        let mut loaded = Vec::new();
        for line in text.lines() {
            for name in line
                .split(|sign: char| !sign.is_alphanumeric() && sign != '_' && sign != '-')
                .filter(|it| !it.is_empty())
            {
                let Some(named) = self.by_name.get(name).filter(|_| !is_in_comment(line, line.len())) else { continue };
                let is_meant = |other: &&Resource| {
                    let whole = file_name(&other.path);
                    // A name with no ending is a file's only after a folder.
                    let is_spelt_out =
                        if whole == name { line.contains(&format!("/{whole}")) } else { line.contains(whole) };
                    is_spelt_out || (language(other) == language(script) && loading.is_match(line))
                };
                let named = named.iter().copied().filter(is_meant);
                loaded.extend(named.max_set_by_key(|other| shared_folders(&other.path, &script.path)));
            }
        }
        loaded
    }
}

/// A program, or the script that a shell gives to one.
fn is_code(resource: &Resource) -> bool {
    resource.script.is_some() || matches!(language(resource), "jq" | "awk" | "sed")
}

fn module_name(path: &str) -> &str {
    let name = file_name(path);
    let stem = name.split_once('.').map_or(name, |(stem, _)| stem);
    if INDEX_STEMS.contains(&stem) && !folder_of(path).is_empty() { file_name(folder_of(path)) } else { stem }
}

fn language(script: &Resource) -> &str {
    match file_name(&script.path).rsplit_once('.').map_or("", |(_, ending)| ending) {
        "mjs" | "cjs" | "ts" | "mts" | "cts" => "js",
        ending => ending,
    }
}

/// Of several files with one name, a script most likely means the nearest.
fn shared_folders(one: &str, other: &str) -> usize {
    folder_of(one).split('/').zip(folder_of(other).split('/')).take_while(|(one, other)| one == other).count()
}
