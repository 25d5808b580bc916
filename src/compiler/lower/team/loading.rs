//! Which of a project's instruction files a host loads by itself, and when.

use std::collections::HashSet;

use crate::base::paths::{folder_of, join_path, within};
use crate::frontend::source::PROJECT_FOLDER;
use crate::hosts::instructions::{InstructionPlace, Instructions};
use crate::ir::{InstructionFile, Team};

/// Claude Code follows imports this deep.
const DEEPEST_IMPORT: usize = 5;

/// One file on its way to the model.
#[derive(Clone)]
pub struct Arrival<'a> {
    /// From the project's root.
    pub path: &'a str,
    pub file: &'a InstructionFile,
    /// It arrives when the model reads a file that one of these matches. With none, it does at the start.
    pub paths: Vec<String>,
    pub is_import: bool,
    pub is_certain: bool,
}

/// What loading does with a text that it has seen, and with an import beside a sign.
#[derive(Clone, Copy, Default)]
pub struct LoadingHabits {
    pub skips_files: bool,
    pub skips_imports: bool,
    pub needs_lone_imports: bool,
}

impl LoadingHabits {
    pub fn of(table: &Instructions) -> Self {
        Self {
            skips_files: table.skips_copies,
            skips_imports: table.skips_imported_copies,
            needs_lone_imports: table.needs_lone_imports,
        }
    }
}

/// What a host loads with its default settings.
pub fn by_default<'a>(team: &'a Team, table: &Instructions) -> Vec<Arrival<'a>> {
    arrivals(team, table.loads.iter().filter(|place| !place.when_listed), LoadingHabits::of(table))
}

/// What Claude Code loads from its own files: the source, which each host has to get.
pub fn source(team: &Team) -> Vec<Arrival<'_>> {
    let places = [
        "CLAUDE.md",
        ".claude/CLAUDE.md",
        ".claude/rules/**",
        "**/CLAUDE.md",
        "**/.claude/CLAUDE.md",
        "**/.claude/rules/**",
    ]
    .map(InstructionPlace::with_imports);
    let mut all = arrivals(team, places.iter(), LoadingHabits::default());
    // What is loaded both always and for some paths is loaded always.
    all.sort_by_key(|arrival| !arrival.paths.is_empty());
    let mut seen = HashSet::new();
    let always: HashSet<_> = all.iter().filter(|it| it.paths.is_empty()).map(|it| it.file.text.as_str()).collect();
    all.retain(|it| {
        let is_covered = !it.paths.is_empty() && always.contains(it.file.text.as_str());
        !is_covered && seen.insert((it.file.text.as_str(), it.paths.clone()))
    });
    all
}

pub fn arrivals<'a, 'p>(
    team: &'a Team,
    places: impl Iterator<Item = &'p InstructionPlace>,
    habits: LoadingHabits,
) -> Vec<Arrival<'a>> {
    let mut all: Vec<Arrival> = Vec::new();
    for place in places {
        for (path, file) in &team.instructions {
            let Some(paths) = condition(team, place, path, file) else { continue };
            let mut pending = vec![(path.as_str(), file, 0)];
            let mut imported = HashSet::from([path.as_str()]);
            while let Some((path, file, depth)) = pending.pop() {
                let is_import = depth > 0;
                let is_copy = |other: &Arrival| {
                    let is_skipped =
                        if is_import || other.is_import { habits.skips_imports } else { habits.skips_files };
                    is_skipped && other.paths == paths && other.file.text.as_str() == file.text.as_str()
                };
                if !all.iter().any(is_copy) {
                    all.push(Arrival { path, file, paths: paths.clone(), is_import, is_certain: !place.is_uncertain });
                }
                let imports =
                    file.imports.iter().rev().filter(|import| import.stands_alone || !habits.needs_lone_imports);
                for import in imports.filter(|_| place.follows_imports && depth < DEEPEST_IMPORT) {
                    if let Some(inner) = team.instructions.get(&import.path).filter(|_| imported.insert(&import.path)) {
                        pending.push((&import.path, inner, depth + 1));
                    }
                }
            }
        }
    }
    all
}

/// The paths for which a place loads a file. `None` if it never does.
fn condition(team: &Team, place: &InstructionPlace, path: &str, file: &InstructionFile) -> Option<Vec<String>> {
    let folder = folder_of(path);
    let is_there = |name: &String| team.instructions.contains_key(&join_path(folder, name));
    if place.hidden_by.iter().any(is_there) {
        return None;
    }
    let fits = |pattern: &str, path: &str| match pattern.strip_suffix("/**") {
        Some(rules) => within(path, rules).is_some() && (file.paths.is_empty() || place.follows_paths),
        None => path == pattern,
    };
    let Some(pattern) = place.file.strip_prefix("**/") else {
        return fits(&place.file, path).then(|| file.paths.clone());
    };
    let mut splits = path.match_indices('/').map(|(at, _)| (&path[..at], &path[at + 1..]));
    let (above, _) =
        splits.find(|(above, rest)| fits(pattern, rest) && !above.split('/').any(|name| name == PROJECT_FOLDER))?;
    let placed = |glob: &String| {
        format!("{above}/{}{}", if glob.contains('/') { "" } else { "**/" }, glob.trim_start_matches('/'))
    };
    Some(if file.paths.is_empty() { vec![format!("{above}/**")] } else { file.paths.iter().map(placed).collect() })
}

/// The parts between blank lines. A fenced block is one part, whatever it holds.
pub fn blocks(text: &str) -> Vec<String> {
    let (mut blocks, mut is_in_fence) = (Vec::<String>::new(), false);
    for part in text.split("\n\n") {
        match blocks.last_mut().filter(|_| is_in_fence) {
            Some(block) => *block += &format!("\n\n{part}"),
            None => blocks.push(part.to_owned()),
        }
        let fences =
            part.lines().map(str::trim_start).filter(|line| line.starts_with("```") || line.starts_with("~~~"));
        is_in_fence ^= fences.count() % 2 == 1;
    }
    blocks
}

/// The paragraphs that are long enough to tell one text from another, without their line breaks.
pub fn paragraphs(text: &str) -> impl Iterator<Item = String> {
    const SHORTEST: usize = 60;
    blocks(text).into_iter().map(|block| squeezed(&block)).filter(|paragraph| paragraph.len() >= SHORTEST)
}

pub fn squeezed(paragraph: &str) -> String {
    let mut squeezed = String::with_capacity(paragraph.len());
    for word in paragraph.split_ascii_whitespace() {
        squeezed.push_str(word);
        squeezed.push(' ');
    }
    squeezed.pop();
    squeezed
}
