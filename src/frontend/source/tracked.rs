//! What git tracks. Its index also knows the links, run bits and line ends that a checkout on Windows lacks.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Output};

use itertools::Itertools;

use super::links;
use super::walk::is_executable;
use crate::base::error::{Error, IoContext, Result};

/// As many links in a row as Linux follows.
const MAX_LINKS: usize = 40;

/// Where to learn which files are tracked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tracking {
    #[default]
    AskGit,
    /// The folder is a copy of a commit, so it has no index and no other files.
    Everything,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Plain,
    Executable,
    Link,
    Submodule,
}

struct Entry {
    /// From the repository's root.
    path: String,
    mode: Mode,
}

struct Index {
    repository: PathBuf,
    /// In the order of their paths.
    entries: Vec<Entry>,
    /// On a Windows drive under Linux every file looks executable, and git is set to disregard that.
    trusts_run_bits: bool,
    /// The files that git has with LF, and gave CRLF because of a setting of this machine.
    with_local_line_ends: HashSet<String>,
}

/// The indexes of the repositories that a source lies in. Every path that it is asked about is canonical.
pub struct Tracked {
    tracking: Tracking,
    indexes: Vec<Index>,
}

impl Tracked {
    pub fn new(tracking: Tracking) -> Self {
        Self { tracking, indexes: Vec::new() }
    }

    /// Fails when git does not answer: without the index, the same commit would build other files.
    pub fn read(&mut self, repository: &Path) -> Result<()> {
        if self.tracking == Tracking::Everything || self.indexes.iter().any(|it| it.repository == repository) {
            return Ok(());
        }
        self.indexes.push(Index::read(repository)?);
        // The innermost repository of a path is the one that tracks it.
        self.indexes.sort_by_key(|index| std::cmp::Reverse(index.repository.as_os_str().len()));
        Ok(())
    }

    /// Whether a path lies in a repository, so that it can be called untracked at all.
    pub fn is_in_repository(&self, path: &Path) -> bool {
        self.locate(path).is_some()
    }

    pub fn has_file(&self, path: &Path) -> bool {
        self.tracking == Tracking::Everything || self.mode(path).is_some()
    }

    pub fn has_files_in(&self, folder: &Path) -> bool {
        let Some((index, path)) = self.locate(folder) else { return self.tracking == Tracking::Everything };
        let prefix = if path.is_empty() { path } else { path + "/" };
        let next = index.entries.partition_point(|entry| entry.path < prefix);
        index.entries.get(next).is_some_and(|entry| entry.path.starts_with(&prefix))
    }

    pub fn is_submodule(&self, path: &Path) -> bool {
        self.mode(path) == Some(Mode::Submodule)
    }

    /// The run bit that a clone will have. A `chmod +x` counts before it is staged, where git would notice it.
    pub fn is_executable(&self, path: &Path, on_disk: &fs::Metadata) -> bool {
        let Some((index, _)) = self.locate(path) else { return is_executable(on_disk) };
        match self.mode(path) {
            Some(Mode::Executable) => true,
            Some(_) => is_executable(on_disk) && index.trusts_run_bits,
            None => is_executable(on_disk),
        }
    }

    pub fn has_local_line_ends(&self, path: &Path) -> bool {
        self.locate(path).is_some_and(|(index, path)| index.with_local_line_ends.contains(&path))
    }

    /// Whether git has a link here, and the checkout a file that holds the link's target.
    pub fn is_link_as_text(&self, path: &Path) -> bool {
        self.mode(path) == Some(Mode::Link) && path.symlink_metadata().is_ok_and(|found| found.is_file())
    }

    /// Where a path leads once the links that were checked out as text are followed. It may lead anywhere.
    pub fn through_links(&self, path: &Path) -> PathBuf {
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            match self.through_first_link(&path) {
                Some(further) => path = further,
                None => return path,
            }
        }
        // Nothing lies below a file, so a circle leads nowhere.
        path.join("circle")
    }

    fn through_first_link(&self, path: &Path) -> Option<PathBuf> {
        let mut walked = PathBuf::new();
        let mut parts = path.components();
        while let Some(part) = parts.next() {
            if part == Component::ParentDir {
                walked.pop();
                continue;
            }
            walked.push(part);
            if self.is_link_as_text(&walked) {
                let target = fs::read_to_string(&walked).ok()?;
                walked.pop();
                walked.push(target.trim_end_matches(['\r', '\n']));
                walked.extend(parts);
                return Some(walked);
            }
        }
        None
    }

    fn mode(&self, path: &Path) -> Option<Mode> {
        let (index, path) = self.locate(path)?;
        let at = index.entries.binary_search_by(|entry| entry.path.cmp(&path)).ok()?;
        index.entries.get(at).map(|entry| entry.mode)
    }

    /// The index that a path belongs to, and the path as that index spells it.
    fn locate(&self, path: &Path) -> Option<(&Index, String)> {
        for index in &self.indexes {
            if let Ok(inner) = path.strip_prefix(&index.repository) {
                return Some((index, inner.iter().map(|part| part.to_string_lossy()).join("/")));
            }
        }
        None
    }
}

impl Index {
    fn read(repository: &Path) -> Result<Self> {
        let mut index = Self {
            repository: repository.to_owned(),
            entries: Vec::new(),
            trusts_run_bits: true,
            with_local_line_ends: HashSet::new(),
        };
        // A repository has no index until something is added to it.
        if !links::git_folder(repository).join("index").exists() {
            return Ok(index);
        }
        let (entries, settings) = rayon::join(|| list(repository), || settings(repository));
        index.entries = entries?;
        index.trusts_run_bits = settings.get("core.filemode").is_none_or(|value| value != "false");
        let writes_crlf = settings.get("core.eol").map_or(cfg!(windows), |value| value == "crlf");
        // For this answer git opens every file, so it is asked only where it can matter.
        if writes_crlf || settings.get("core.autocrlf").is_some_and(|value| value == "true") {
            index.with_local_line_ends = with_local_line_ends(repository)?;
        }
        Ok(index)
    }
}

/// The settings that make one checkout differ from another.
fn settings(repository: &Path) -> HashMap<String, String> {
    let answer = git(repository, &["config", "--type=bool-or-str", "--get-regexp", r"^core\.(filemode|autocrlf|eol)$"]);
    let mut settings = HashMap::new();
    for line in String::from_utf8_lossy(&answer.map(|answer| answer.stdout).unwrap_or_default()).lines() {
        if let Some((key, value)) = line.split_once(' ') {
            settings.insert(key.to_owned(), value.to_owned());
        }
    }
    settings
}

fn with_local_line_ends(repository: &Path) -> Result<HashSet<String>> {
    let listing = git(repository, &["ls-files", "--eol", "-z"]).cannot("run git in", repository)?;
    let mut paths = HashSet::new();
    for line in String::from_utf8_lossy(&listing.stdout).split('\0') {
        let Some((facts, path)) = line.split_once('\t') else { continue };
        let facts = facts.split_whitespace().collect_vec();
        // With `eol=crlf` in `.gitattributes`, every clone has CRLF.
        if facts.starts_with(&["i/lf", "w/crlf"]) && !facts.iter().any(|fact| fact.ends_with("eol=crlf")) {
            paths.insert(path.to_owned());
        }
    }
    Ok(paths)
}

fn list(repository: &Path) -> Result<Vec<Entry>> {
    let listing = git(repository, &["ls-files", "--stage", "-z"]).cannot("run git in", repository)?;
    if !listing.status.success() {
        let said = String::from_utf8_lossy(&listing.stderr);
        let said = said.lines().next().unwrap_or_default();
        return Err(Error::Usage(format!("git cannot list the files of {}: {said}", repository.display())));
    }
    let mut entries = Vec::new();
    for line in String::from_utf8_lossy(&listing.stdout).split('\0') {
        let Some((facts, path)) = line.split_once('\t') else { continue };
        let mode = match facts.split(' ').next() {
            Some("100755") => Mode::Executable,
            Some("120000") => Mode::Link,
            Some("160000") => Mode::Submodule,
            _ => Mode::Plain,
        };
        entries.push(Entry { path: path.to_owned(), mode });
    }
    entries.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(entries)
}

fn git(repository: &Path, arguments: &[&str]) -> std::io::Result<Output> {
    let mut command = Command::new("git");
    // A repository's own settings may name a program to watch its files, which must not run.
    command.current_dir(repository).args(["--git-dir=.git", "-c", "core.fsmonitor=false"]).args(arguments);
    // Inside a git hook these name the repository that is being committed to.
    for variable in ["GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_COMMON_DIR"] {
        command.env_remove(variable);
    }
    command.output()
}
