//! Lists the files in the hosts' folders. It reads nothing outside the repository.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use itertools::Itertools;
use walkdir::WalkDir;

use super::places::Place;
use crate::base::error::{Error, Result};
use crate::base::span::Span;
use crate::base::words::{join_path, slashed};
use crate::diagnostics::{Finding, Rule};
use crate::frontend::source::links;
use crate::syntax::read;

/// Deeper than any host's definitions lie, so that a skill's own files cost little.
const DEFINITION_DEPTH: usize = 6;

pub struct Found<'a> {
    pub on_disk: PathBuf,
    pub shown: String,
    pub path: String,
    pub stem: String,
    /// One for each host, and never empty.
    pub places: Vec<Place<'a>>,
}

pub fn definitions<'a>(
    shown_root: &str,
    root: &Path,
    places: &[Place<'a>],
    findings: &mut Vec<Finding>,
) -> Result<Vec<Found<'a>>> {
    let mut by_folder = IndexMap::<_, Vec<_>>::new();
    places.iter().for_each(|place| by_folder.entry(&place.folder).or_default().push(place));
    let mut found = Vec::new();
    for (folder, places) in by_folder {
        let shown_folder = join_path(shown_root, folder);
        for inner in files_under(root, folder, DEFINITION_DEPTH, &shown_folder, findings)? {
            let stem = |place: &Place| {
                let stem = inner.strip_suffix(&place.ending)?;
                (!stem.is_empty() && (place.has_subfolders || !stem.contains('/'))).then(|| stem.to_owned())
            };
            let fitting = places.iter().filter_map(|place| Some((*place, stem(place)?))).collect_vec();
            let Some((first, stem)) = fitting.first().cloned() else { continue };
            let fitting = fitting.into_iter().map(|(place, _)| place).filter(|place| place.kind == first.kind);
            let (path, shown) = (join_path(folder, &inner), join_path(&shown_folder, &inner));
            let places = fitting.unique_by(|place| place.reader.host.id).cloned().collect();
            found.push(Found { on_disk: root.join(&path), shown, path, stem, places });
        }
    }
    Ok(found)
}

/// The regular files under `folder`, from there. Links are followed as long as they stay in the repository.
pub fn files_under(
    root: &Path,
    folder: &str,
    depth: usize,
    shown: &str,
    findings: &mut Vec<Finding>,
) -> Result<Vec<String>> {
    let (top, mut files) = (root.join(folder), Vec::new());
    if !top.is_dir() {
        return Ok(files);
    }
    let mut entries = WalkDir::new(&top).max_depth(depth).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let on_disk = entry.as_ref().map_or_else(|error| error.path().unwrap_or(&top), |entry| entry.path());
        let inner = slashed(on_disk.strip_prefix(&top).unwrap_or(on_disk));
        let mut refuse = |message: &str| {
            let finding = Finding::new(Rule::UnsafePath, &Span::path_only(join_path(shown, &inner)), message);
            findings.push(finding.help("put a copy in its place"));
        };
        match &entry {
            Err(_) if on_disk.is_symlink() => refuse("this link leads nowhere, or back to a folder above it"),
            Err(error) => return Err(Error::Usage(format!("cannot read {}: {error}", join_path(shown, &inner)))),
            Ok(entry) => {
                let is_outside = (entry.depth() == 0 || entry.path_is_symlink()) && !is_inside(root, on_disk);
                if is_outside {
                    refuse("this link leads out of the repository");
                }
                let is_skipped = is_outside || matches!(entry.file_name().to_str(), Some(".git" | "node_modules"));
                if entry.file_type().is_dir() && is_skipped {
                    entries.skip_current_dir();
                } else if entry.file_type().is_file() && !is_skipped {
                    files.push(inner);
                }
            }
        }
    }
    Ok(files)
}

/// A text file by its path from the root, if it is there and can be read.
pub fn settings_file(root: &Path, path: &str) -> Option<Span> {
    let on_disk = Some(root.join(path)).filter(|on_disk| is_inside(root, on_disk))?;
    read::text_file(&on_disk, path).ok()?.ok()
}

fn is_inside(root: &Path, on_disk: &Path) -> bool {
    links::follow(on_disk, "", links::repository(root).unwrap_or(root)).is_ok()
}
