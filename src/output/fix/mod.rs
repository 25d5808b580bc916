//! `check --fix`: applies the fixes that findings carry, in memory and until none is left, and then saves.

mod bytes;

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use similar::TextDiff;

use crate::base::error::{IoContext, Result};
use crate::base::files::{SharedFiles, Unsaved};
use crate::base::paths::resolve;
use crate::base::secrets::Secrets;
use crate::base::words::printable;
use crate::compiler;
use crate::diagnostics::{Finding, Fix, Rule};
use crate::frontend::project::{Options, Project};

/// A fix can uncover the next fault, but never without end.
const MAX_ROUNDS: usize = 100;

/// A file with its fixes applied, not yet saved.
#[derive(Clone)]
pub struct FixedFile {
    pub shown: String,
    pub fixes: usize,
    on_disk: PathBuf,
    before: Vec<u8>,
    after: Vec<u8>,
}

/// By their canonical paths, since links can give one file several names.
type FixedFiles = BTreeMap<PathBuf, FixedFile>;

pub fn plan(folder: &Path, options: &Options, with_unsafe: bool) -> Result<Vec<FixedFile>> {
    let mut changes = FixedFiles::new();
    let mut chooser = Chooser { with_unsafe, ..Chooser::default() };
    let mut project = load_with(&changes, folder, options)?;
    for _ in 0..MAX_ROUNDS {
        let batches = chooser.batches(&project)?;
        if batches.is_empty() {
            break;
        }
        let mut trial = changes.clone();
        let mut applied = HashSet::new();
        for (path, fixes) in &batches {
            if apply(&mut trial, path, fixes)? {
                applied.insert(path);
            }
        }
        let tried = load_with(&trial, folder, options)?;
        let mut has_failed = false;
        for (path, fixes) in &batches {
            if !applied.contains(path) || fixes.iter().any(|fix| reads_worse(&project, &tried, fix.span.path())) {
                chooser.blame(path, fixes);
                has_failed = true;
            }
        }
        if !has_failed {
            (changes, project) = (trial, tried);
        }
    }
    Ok(changes.into_values().filter(|change| change.before != change.after).collect())
}

/// Whether [`plan`] would keep this fix. The project may be read from unsaved text.
pub fn is_harmless(project: &Project, fix: &Fix) -> bool {
    let (text, range) = (&fix.span.file.text, &fix.span.range);
    let (Some(before), Some(after)) = (text.get(..range.start), text.get(range.end..)) else { return false };
    let mut unsaved = Unsaved::over(project.options.files.clone());
    unsaved.set(&project.base.join(fix.span.path()), [before, &fix.replacement, after].concat().into_bytes());
    let options = Options { files: SharedFiles(Arc::new(unsaved)), ..project.options.clone() };
    let tried = Project::load(&project.base, options);
    fix.span.text() != fix.replacement && tried.is_ok_and(|tried| !reads_worse(project, &tried, fix.span.path()))
}

/// The project as it would be with the changes saved.
fn load_with(changes: &FixedFiles, folder: &Path, options: &Options) -> Result<Project> {
    let mut unsaved = Unsaved::over(options.files.clone());
    for (path, change) in changes {
        unsaved.set(path, change.after.clone());
    }
    Project::load(folder, Options { files: SharedFiles(Arc::new(unsaved)), ..options.clone() })
}

/// Picks the fixes of a round, and learns which ones do harm.
#[derive(Default)]
struct Chooser {
    with_unsafe: bool,
    /// Files that some fix harms. They get one fix a round, which shows the culprit.
    suspect: HashSet<PathBuf>,
    /// By file, old text and new text, because offsets move from round to round.
    harmful: HashSet<(PathBuf, String, String)>,
}

impl Chooser {
    /// For each file, fixes that do not overlap, in order.
    fn batches(&self, project: &Project) -> Result<BTreeMap<PathBuf, Vec<Fix>>> {
        let mut compilation = compiler::compile(project)?;
        super::package::installable::judge(project, &mut compilation);
        let diagnostics = compilation.verdict.diagnostics;
        let fixes = diagnostics.into_iter().flat_map(|it| it.fixes).filter(|fix| fix.keeps_meaning || self.with_unsafe);
        let mut batches = BTreeMap::<_, Vec<Fix>>::new();
        for fix in fixes.sorted_by(|a, b| a.span.order().cmp(&b.span.order())) {
            let path = resolve(&project.base.join(fix.span.path()));
            let follows = |last: &Fix| {
                let is_clear = last.span.range.end <= fix.span.range.start && last.span.range != fix.span.range;
                is_clear && last.span.path() == fix.span.path() && !self.suspect.contains(&path)
            };
            let fits = batches.get(&path).and_then(|batch| batch.last()).is_none_or(follows);
            if fits && fix.span.text() != fix.replacement && !self.harmful.contains(&identity(&path, &fix)) {
                batches.entry(path).or_default().push(fix);
            }
        }
        Ok(batches)
    }

    fn blame(&mut self, path: &Path, fixes: &[Fix]) {
        match fixes {
            [fix] => self.harmful.insert(identity(path, fix)),
            _ => self.suspect.insert(path.to_owned()),
        };
    }
}

fn identity(path: &Path, fix: &Fix) -> (PathBuf, String, String) {
    (path.to_owned(), fix.span.text().to_owned(), fix.replacement.clone())
}

/// False when the file does not hold the text that the fixes point into.
fn apply(changes: &mut FixedFiles, path: &Path, fixes: &[Fix]) -> Result<bool> {
    let Some(first) = fixes.first() else { return Ok(true) };
    let mut change = match changes.get(path) {
        Some(change) => change.clone(),
        None => FixedFile::of(path, first.span.path())?,
    };
    let edits = fixes.iter().map(|fix| (fix.span.range.clone(), fix.replacement.as_str()));
    let is_applied = change.edit(&first.span.file.text, edits);
    change.fixes += fixes.len();
    changes.insert(path.to_owned(), change);
    Ok(is_applied)
}

/// A file that did not parse may show new faults once it does. One that parsed may gain none that cannot be waived:
/// that is how a rename to a key that is there already shows.
fn reads_worse(before: &Project, after: &Project, shown: &str) -> bool {
    let faults = |project: &Project| {
        let is_fault = |finding: &&Finding| !finding.waivable && finding.span.path() == shown;
        let rules = project.findings.iter().filter(is_fault).map(|finding| finding.rule).collect_vec();
        let is_unparsed =
            rules.iter().any(|rule| matches!(rule, Rule::InvalidYaml | Rule::InvalidSyntax | Rule::OverLimit));
        (is_unparsed, rules.len())
    };
    faults(after) > faults(before)
}

/// A fix may make a new file, which is empty until then.
fn read_if_there(path: &Path) -> io::Result<Vec<u8>> {
    if path.try_exists()? { fs::read(path) } else { Ok(Vec::new()) }
}

impl FixedFile {
    /// A file as it is. `on_disk` is canonical, so that saving keeps a link a link.
    pub fn of(on_disk: &Path, shown: &str) -> Result<Self> {
        let before = read_if_there(on_disk).cannot("read", on_disk)?;
        Ok(Self { shown: shown.to_owned(), fixes: 0, on_disk: on_disk.to_owned(), after: before.clone(), before })
    }

    /// Replaces ranges of `seen`. False, and nothing is replaced, when that is not the file's text.
    pub fn edit<'a>(&mut self, seen: &str, edits: impl IntoIterator<Item = (Range<usize>, &'a str)>) -> bool {
        let Some(edited) = bytes::edit(&self.after, seen, edits) else { return false };
        self.after = edited;
        true
    }

    /// Replaces the file in one step, with its permissions.
    pub fn save(&self) -> Result<()> {
        let replace = || {
            if read_if_there(&self.on_disk)? != self.before {
                return Err(io::Error::other("it was changed meanwhile"));
            }
            if !self.on_disk.exists() {
                return fs::write(&self.on_disk, &self.after);
            }
            let mut staged = tempfile::NamedTempFile::new_in(self.on_disk.parent().unwrap_or(Path::new(".")))?;
            staged.write_all(&self.after)?;
            staged.as_file().set_permissions(self.on_disk.metadata()?.permissions())?;
            staged.as_file().sync_all()?;
            staged.persist(&self.on_disk).map(drop).map_err(io::Error::from)
        };
        replace().cannot("write", &self.on_disk)
    }

    /// A unified diff. It keeps CRLF, so that it applies to the file.
    pub fn diff(&self) -> String {
        let [before, after] = [&self.before, &self.after].map(|it| bytes::decode(it).unwrap_or_default());
        // The patch has to apply, so a word is hidden only where it is likely to be a secret.
        let [before, after] =
            [before, after].map(|text| Secrets::likely(&self.shown, &text).mask(&text, 0..text.len()));
        let name = self.shown.replace('\n', "?");
        let lines = TextDiff::from_lines(&before, &after);
        let diff = lines.unified_diff().header(&format!("a/{name}"), &format!("b/{name}")).to_string();
        diff.split("\r\n").map(printable).join("\r\n")
    }
}
