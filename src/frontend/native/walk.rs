//! Lists the files in the hosts' folders. It reads nothing outside the repository.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::places::LoadPlace;
use crate::base::error::{IoContext, Result};
use crate::base::files::{FileKind, FileSystem};
use crate::base::paths::{join_path, slashed};
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::source::links;
use crate::syntax::read;

/// Deeper than any host's definitions lie, so that a skill's own files cost little.
const DEFINITION_DEPTH: usize = 6;

/// The folder that is surveyed.
#[derive(Clone)]
pub struct SurveyedFolder<'a> {
    pub files: &'a dyn FileSystem,
    /// Canonical.
    pub path: PathBuf,
    /// From the folder arcus runs in.
    pub shown: String,
}

/// A definition that is not read yet.
pub struct Sighting<'a> {
    /// From the surveyed folder.
    pub path: String,
    pub stem: String,
    /// One for each host, and never empty.
    pub places: Vec<LoadPlace<'a>>,
}

impl SurveyedFolder<'_> {
    pub fn shown_path(&self, path: &str) -> String {
        join_path(&self.shown, path)
    }

    pub(super) fn definitions<'p>(
        &self,
        places: &[LoadPlace<'p>],
        findings: &mut Vec<Finding>,
    ) -> Result<Vec<Sighting<'p>>> {
        let mut by_folder = IndexMap::<_, Vec<_>>::new();
        for place in places {
            by_folder.entry(&place.folder).or_default().push(place);
        }
        let mut found = Vec::new();
        for (folder, places) in by_folder {
            for inner in self.files_under(folder, DEFINITION_DEPTH, findings)? {
                found.extend(sighting(&inner, &places));
            }
        }
        Ok(found)
    }

    /// The regular files under `folder`, from there. Links are followed as long as they stay in the repository.
    pub fn files_under(&self, folder: &str, depth: usize, findings: &mut Vec<Finding>) -> Result<Vec<String>> {
        let top = self.path.join(folder);
        let mut walk =
            FolderWalk { root: self, top: &top, folder, depth, above: Vec::new(), found: Vec::new(), findings };
        if self.files.is_folder(&top) {
            // Any folder on the way to it may be a link.
            walk.visit(Path::new(""), FileKind::Link)?;
        }
        Ok(walk.found)
    }

    /// A text file by its path from here, if it is there and can be read.
    pub fn settings_file(&self, path: &str) -> Option<Span> {
        let on_disk = self.path.join(path);
        if !self.is_in_repository(&on_disk) {
            return None;
        }
        read::text_file(self.files, &on_disk, path).ok()?.ok()
    }

    fn is_in_repository(&self, on_disk: &Path) -> bool {
        let boundary = self.files.repository_of(&self.path).unwrap_or(&self.path);
        links::follow(self.files, on_disk, "", boundary).is_ok()
    }
}

/// What the file `inner` of one folder is to the hosts that look there. The first place that fits decides its kind.
fn sighting<'p>(inner: &str, places: &[&LoadPlace<'p>]) -> Option<Sighting<'p>> {
    let (first, stem) = places.iter().find_map(|place| Some((place, place.stem_of(inner)?)))?;
    let mut fitting: Vec<LoadPlace> = Vec::new();
    for &place in places {
        let is_new_host = fitting.iter().all(|other| other.reader.host.id != place.reader.host.id);
        if place.kind == first.kind && is_new_host && place.stem_of(inner).is_some() {
            fitting.push(place.clone());
        }
    }
    Some(Sighting { path: join_path(&first.folder, inner), stem: stem.to_owned(), places: fitting })
}

struct FolderWalk<'a> {
    root: &'a SurveyedFolder<'a>,
    top: &'a Path,
    /// The top, from the root.
    folder: &'a str,
    depth: usize,
    /// The real paths of the folders on the way to the current entry.
    above: Vec<PathBuf>,
    found: Vec<String>,
    findings: &'a mut Vec<Finding>,
}

impl FolderWalk<'_> {
    /// `inner` starts at the top.
    fn visit(&mut self, inner: &Path, mut kind: FileKind) -> Result<()> {
        let (files, on_disk) = (self.root.files, self.top.join(inner));
        if kind == FileKind::Link {
            let real = match files.real_path(&on_disk) {
                Ok(real) if !self.above.contains(&real) => real,
                _ => return self.refuse(inner, "this link leads nowhere, or back to a folder above it"),
            };
            if !self.root.is_in_repository(&real) {
                return self.refuse(inner, "this link leads out of the repository");
            }
            kind = files.kind(&real).cannot("read", &on_disk)?;
        }
        if inner.ends_with(".git") || inner.ends_with("node_modules") {
            return Ok(());
        }
        if kind == FileKind::File {
            self.found.push(slashed(inner));
        } else if kind == FileKind::Folder && self.above.len() < self.depth {
            let mut entries = files.list(&on_disk).cannot("read", &on_disk)?;
            entries.sort_by(|a, b| a.name.cmp(&b.name));
            self.above.push(files.resolve(&on_disk));
            for entry in entries {
                self.visit(&inner.join(entry.name), entry.kind)?;
            }
            self.above.pop();
        }
        Ok(())
    }

    /// The walk goes on.
    fn refuse(&mut self, inner: &Path, message: &str) -> Result<()> {
        let span = Span::path_only(self.root.shown_path(&join_path(self.folder, &slashed(inner))));
        self.findings.push(Finding::new(Rule::UnsafePath, &span, message).help("put a copy in its place"));
        Ok(())
    }
}
