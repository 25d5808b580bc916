//! Which project each open file belongs to, and the latest analysis of each.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use gen_lsp_types as lsp;
use itertools::Itertools;

use super::analysis::{Analysis, Membership};
use super::discovery;
use super::documents::{Documents, OpenDocument, path_of};
use crate::base::error::Error;
use crate::base::files::SharedFiles;
use crate::base::span::Span;
use crate::ir::{Item, ItemId};

#[derive(Default)]
pub struct Workspace {
    pub documents: Documents,
    /// The folders that the editor has open.
    folders: Vec<PathBuf>,
    /// By the folder that `check` would run in, also for those that turned out to hold no open file. `None` where it
    /// could not run.
    pub analyses: BTreeMap<PathBuf, Option<Analysis>>,
    /// That folder, for each open file that is part of a project.
    owners: HashMap<PathBuf, PathBuf>,
    /// The folders in which `check` cannot run, and of which the user has been told that. A path that is being typed
    /// fails anew with each letter.
    told: HashSet<PathBuf>,
}

/// An open file of a project.
pub struct ProjectFile<'a> {
    pub documents: &'a Documents,
    pub analysis: &'a Analysis,
    pub document: &'a OpenDocument,
    pub path: &'a Path,
    /// As findings have it.
    pub shown: String,
}

pub struct Cursor<'a> {
    pub file: ProjectFile<'a>,
    /// An empty span in the file's text.
    pub place: Span,
}

impl Workspace {
    pub fn add_folder(&mut self, uri: &lsp::Uri) {
        self.folders.extend(path_of(uri));
    }

    pub fn open(&mut self, params: lsp::DidOpenTextDocumentParams) {
        let lsp::TextDocumentItem { uri, version, text, .. } = params.text_document;
        let Some(path) = path_of(&uri) else { return };
        // It may be a new file, which no analysis knows yet.
        self.analyses.retain(|root, _| !path.starts_with(root));
        let is_saved = path.exists();
        self.documents.0.insert(path, OpenDocument { uri, version, text, is_saved });
    }

    pub fn change(&mut self, mut params: lsp::DidChangeTextDocumentParams) {
        let (uri, version) = (params.text_document.text_document_identifier.uri, params.text_document.version);
        let Some(path) = path_of(&uri) else { return };
        let Some(lsp::TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument(change)) =
            params.content_changes.pop()
        else {
            return;
        };
        self.forget_readers_of(&path);
        // Through links one file may be open twice. The copy that was last typed in counts.
        self.documents.0.insert(path, OpenDocument { uri, version, text: change.text, is_saved: false });
    }

    pub fn save(&mut self, params: lsp::DidSaveTextDocumentParams) {
        let Some(path) = path_of(&params.text_document.uri) else { return };
        self.documents.0.entry(path.clone()).and_modify(|document| document.is_saved = true);
        self.analyses.retain(|root, _| !path.starts_with(root));
    }

    pub fn close(&mut self, params: lsp::DidCloseTextDocumentParams) {
        let Some(path) = path_of(&params.text_document.uri) else { return };
        self.documents.0.retain(|_, document| document.uri != params.text_document.uri);
        self.forget_readers_of(&path);
    }

    /// Whether any analysis was out of date after a change on disk. With no path, all are.
    pub fn forget_around(&mut self, paths: &[PathBuf]) -> bool {
        let before = self.analyses.len();
        let is_untouched =
            |analysis: &Analysis| !paths.is_empty() && !paths.iter().any(|path| analysis.depends_on(path));
        self.analyses.retain(|_, analysis| analysis.as_ref().is_some_and(is_untouched));
        self.analyses.len() < before || before == 0
    }

    fn forget_readers_of(&mut self, file: &Path) {
        self.analyses.retain(|root, analysis| match analysis {
            Some(analysis) => analysis.membership(file).is_none(),
            None => !file.starts_with(root),
        });
    }

    /// Runs `check` wherever it is due. It gives the new reasons why that could not be done.
    pub fn refresh(&mut self) -> Vec<String> {
        let files = self.documents.shared_files();
        let (mut tried, mut failures) = (HashSet::new(), Vec::new());
        self.owners.clear();
        for file in self.documents.0.keys() {
            let mut best: Option<(Membership, PathBuf)> = None;
            for root in discovery::candidates(&*files, file, &self.folders) {
                tried.insert(root.clone());
                let analysis =
                    self.analyses.entry(root.clone()).or_insert_with(|| analyse(&root, &files, &mut failures));
                let Some(membership) = analysis.as_ref().and_then(|it| it.membership(file)) else { continue };
                // An example plugin inside another one only ships with that, and is checked by itself.
                if best.as_ref().is_none_or(|(before, _)| membership < *before) {
                    best = Some((membership, root));
                }
                if membership == Membership::Parsed {
                    break;
                }
            }
            self.owners.extend(best.map(|(_, root)| (file.clone(), root)));
        }
        self.analyses.retain(|root, _| tried.contains(root));
        self.told.retain(|root| self.analyses.get(root).is_some_and(Option::is_none));
        failures.retain(|failure| self.told.insert(failure.root.clone()));
        failures.iter().map(|it| format!("arcus cannot check {}: {}", it.root.display(), it.reason)).collect()
    }

    /// Those that have an open file.
    pub fn projects(&self) -> impl Iterator<Item = &Analysis> {
        self.owners.values().sorted().dedup().filter_map(|root| self.analyses.get(root)?.as_ref())
    }

    pub fn has_project(&self, file: &Path) -> bool {
        self.owners.contains_key(file)
    }

    pub fn file(&self, uri: &lsp::Uri) -> Option<ProjectFile<'_>> {
        let (path, document) = self.documents.0.get_key_value(&path_of(uri)?)?;
        let analysis = self.analyses.get(self.owners.get(path)?)?.as_ref()?;
        Some(ProjectFile { documents: &self.documents, analysis, document, path, shown: analysis.project.shown(path) })
    }

    pub fn cursor(&self, params: &lsp::TextDocumentPositionParams) -> Option<Cursor<'_>> {
        let file = self.file(&params.text_document.uri)?;
        Some(Cursor { place: file.document.place_of(params.position), file })
    }
}

struct FailedCheck {
    root: PathBuf,
    reason: String,
}

fn analyse(root: &Path, files: &SharedFiles, failures: &mut Vec<FailedCheck>) -> Option<Analysis> {
    // A bug that some half-typed text brings out must not end the server.
    let reason = match catch_unwind(AssertUnwindSafe(|| Analysis::of(root, files.clone()))) {
        Ok(Ok(analysis)) => return Some(analysis),
        Ok(Err(Error::NothingToCompile(_))) => return None,
        Ok(Err(error)) => error.to_string(),
        Err(_) => "this is a bug in arcus".to_owned(),
    };
    failures.push(FailedCheck { root: root.to_owned(), reason });
    None
}

impl<'a> ProjectFile<'a> {
    /// The agent, skill or command that the file defines.
    pub fn item(&self) -> Option<(ItemId, &'a Item)> {
        self.analysis.project.catalog().items().find(|(_, item)| item.file.path() == self.shown)
    }

    pub fn location(&self, span: &Span) -> Option<lsp::Location> {
        self.documents.location(&self.analysis.project.base, span)
    }
}

impl Cursor<'_> {
    /// The end of a span counts, since a cursor stands there after a word is typed.
    pub fn is_on(&self, span: &Span) -> bool {
        span.path() == self.file.shown && (span.range.start..=span.range.end).contains(&self.place.range.start)
    }
}
