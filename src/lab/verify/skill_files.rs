//! Looks for a skill's files in the folder that a host tells the model of.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::NO_BASELINE;
use super::baseline::{Original, SeenInSource, can_run};
use super::prediction::Prediction;
use super::report::{Aspect, ItemReport};
use crate::base::paths::{join_path, resolve};
use crate::base::words::quoted;
use crate::frontend::project::Project;
use crate::ir::{Item, Plugin};
use crate::lab::harness::session::StepOutcome;
use crate::lab::harness::{HOME, PROJECT};

const DEFINITION: &str = "SKILL.md";
/// A body may end with such words and a path, which then outranks the folder that the host announces. The first
/// outranks the second.
const POINTERS: [&str; 2] = ["All of this skill's files are in ", "Base directory for this skill: "];
/// How many files a message names.
const NAMED_FILES: usize = 5;

/// The files beside a skill's definition, from its folder. Any other item has none.
pub fn in_clone(project: &Project, original: &Original, plugin: &Plugin, item: &Item) -> Vec<String> {
    // Beside a skill at the plugin's root lie the other components, which a build rewrites and moves.
    let Some(folder) = item.folder().filter(|folder| !folder.is_empty()) else { return Vec::new() };
    let Some(folder) = original.place(project, &plugin.shown_path(folder)) else { return Vec::new() };
    let mut files = Vec::new();
    for entry in WalkDir::new(&folder).sort_by_file_name().into_iter().flatten() {
        let Ok(path) = entry.path().strip_prefix(&folder) else { continue };
        if entry.file_type().is_file() && !path.as_os_str().eq_ignore_ascii_case(DEFINITION) {
            files.push(path.to_string_lossy().into_owned());
        }
    }
    files
}

/// All that the model was told when a skill was loaded or typed.
pub fn told(outcome: &StepOutcome) -> String {
    let mut text = outcome.added.clone();
    if let Some(request) = outcome.requests.first() {
        text.push('\n');
        text.push_str(&request.latest());
    }
    text
}

/// The first folder of the run in `run` that the text names, and that holds a skill.
pub fn announced_folder(text: &str, run: &Path) -> Option<PathBuf> {
    let run = resolve(run);
    let start = run.to_string_lossy();
    for (at, _) in text.match_indices(&*start) {
        let rest = text[at + start.len()..].split(['\n', '"', '\'', '`', '<', '>']).next().unwrap_or_default();
        let path = PathBuf::from(format!("{start}{}", rest.trim_end()));
        let mut folders = path.ancestors().take_while(|folder| folder.starts_with(&run));
        if let Some(folder) = folders.find(|folder| folder.join(DEFINITION).is_file()) {
            return Some(folder.to_owned());
        }
    }
    None
}

/// The folder from which the model takes the skill's relative paths.
fn base_folder(text: &str, run: &Path) -> Option<PathBuf> {
    let announced = announced_folder(text, run);
    let Some((_, rest)) = POINTERS.iter().find_map(|words| text.rsplit_once(words)) else { return announced };
    let line = rest.lines().next().unwrap_or_default().trim();
    let path = line.strip_prefix('`').map_or(line, |quoted| quoted.split('`').next().unwrap_or_default());
    let mut places = Vec::new();
    match path.strip_prefix("~/") {
        Some(path) => places.push(run.join(HOME).join(path)),
        None => {
            places.extend(announced.iter().map(|folder| folder.join(path)));
            places.push(run.join(PROJECT).join(path));
        }
    }
    places.into_iter().find(|place| !path.is_empty() && place.is_dir()).or(announced)
}

/// One skill in one host's run of a build.
pub struct LoadedSkill<'a> {
    pub project: &'a Project,
    pub predicted: &'a Prediction<'a>,
    /// What the model was told of it.
    pub text: String,
    /// The run's folder.
    pub run: &'a Path,
}

impl LoadedSkill<'_> {
    pub fn compare(&self, original: &Original, source: Option<&SeenInSource>, report: &mut ItemReport) {
        let files = self.wanted_files(original);
        if files.is_empty() {
            return;
        }
        let Some(source) = source else { return report.unobserved(Aspect::Source, NO_BASELINE) };
        let Some(expected) = source.folder_of(self.predicted.item) else {
            return report.unobserved(Aspect::Source, "Claude Code did not load it from the source");
        };
        let Some(found) = base_folder(&self.text, self.run) else {
            return report.unobserved(Aspect::Files, "the model was not told where its files are");
        };
        let (mut missing, mut unrunnable) = (Vec::new(), Vec::new());
        for file in files.iter().filter(|file| expected.join(file).is_file()) {
            if !found.join(file).is_file() {
                missing.push(file);
            } else if can_run(&expected.join(file)) && !can_run(&found.join(file)) {
                unrunnable.push(file);
            }
        }
        if !missing.is_empty() {
            report.mismatch(Aspect::Files, format!("lacks {}, which it has in the source", some_of(&missing)));
        }
        if !unrunnable.is_empty() {
            report.mismatch(Aspect::Files, format!("cannot run {}, which it can in the source", some_of(&unrunnable)));
        }
    }

    /// Without those that `arcus.toml` keeps from this host.
    fn wanted_files(&self, original: &Original) -> Vec<String> {
        let Prediction { item, outcome, reader, .. } = self.predicted;
        let Some(plugin) = self.project.source.plugins.get(outcome.plugin) else { return Vec::new() };
        let folder = plugin.shown_path(item.folder().unwrap_or_default());
        let mut files = in_clone(self.project, original, plugin, item);
        files.retain(|file| {
            let shown = join_path(&folder, file);
            !self.project.config.exclude.matches(&shown) && self.project.is_built(&shown, reader.host.id)
        });
        files
    }
}

fn some_of(files: &[&String]) -> String {
    if files.len() <= NAMED_FILES {
        return quoted(files, "and");
    }
    format!("{} files such as {}", files.len(), quoted(&files[..NAMED_FILES], "and"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lab::harness::write_file;

    #[test]
    fn the_bodys_last_word_on_its_folder_outranks_the_hosts() {
        let scratch = tempfile::Builder::new().prefix("a run ").tempdir().unwrap();
        let run = resolve(scratch.path());
        for folder in ["plugin/skills/a", "plugin/resources/a", "project/.arcus/a", "home/.arcus/a"] {
            write_file(&run.join(folder).join(DEFINITION), "").unwrap();
        }
        let host = format!("<file>{}/plugin/skills/a/SKILL.md</file>\nDo it.\n", run.display());
        let base = |path: &str| {
            resolve(&base_folder(&format!("{host}All of this skill's files are in `{path}`; go.\n"), &run).unwrap())
        };
        assert_eq!(base_folder(&host, &run), Some(run.join("plugin/skills/a")));
        assert_eq!(base("../../resources/a"), run.join("plugin/resources/a"));
        assert_eq!(base(".arcus/a"), run.join("project/.arcus/a"));
        assert_eq!(base("~/.arcus/a"), run.join("home/.arcus/a"));
        assert_eq!(base(&run.join("home/.arcus/a").to_string_lossy()), run.join("home/.arcus/a"));
        assert_eq!(base("nowhere"), run.join("plugin/skills/a"));
        assert_eq!(base_folder("Do it.", &run), None);
    }
}
