//! The files of this machine.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;

use itertools::Itertools;

use super::index::{GitMode, Index, IndexEntry};
use super::{FileKind, FileSystem, FolderEntry, Metadata, OpenFile, git};
use crate::base::error::{Error, IoContext, Result};

#[derive(Clone, Copy, Debug)]
pub struct Disk;

impl FileSystem for Disk {
    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        Ok(kind_of(path.symlink_metadata()?.file_type()))
    }

    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        let found = path.metadata()?;
        Ok(Metadata { kind: kind_of(found.file_type()), size: found.len(), is_executable: is_executable(&found) })
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        dunce::canonicalize(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<FolderEntry>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            entries.push(FolderEntry { name: entry.file_name(), kind: kind_of(entry.file_type()?) });
        }
        Ok(entries)
    }

    fn open(&self, path: &Path) -> io::Result<OpenFile<'_>> {
        let file = fs::File::open(path)?;
        Ok(OpenFile { size: file.metadata()?.len(), bytes: Box::new(file) })
    }

    /// Sandboxes leave empty `.git` folders behind, which git passes over too.
    fn is_repository(&self, folder: &Path) -> bool {
        let git = folder.join(".git");
        git.metadata().is_ok_and(|found| found.is_file() || git.join("HEAD").exists())
    }

    /// Fails when git does not answer: without the index, the same commit would build other files.
    fn index(&self, repository: &Path) -> Result<Arc<Index>> {
        // A repository has no index until something is added to it.
        if !git::own_folder(self, repository).join("index").exists() {
            return Ok(Arc::new(Index::new(Vec::new())));
        }
        let (entries, settings) = rayon::join(|| staged_files(repository), || checkout_settings(repository));
        let mut index = Index::new(entries?);
        index.trusts_run_bits = settings.get("core.filemode").is_none_or(|value| value != "false");
        let writes_crlf = settings.get("core.eol").map_or(cfg!(windows), |value| value == "crlf");
        // For this answer git opens every file, so it is asked only where it can matter.
        if writes_crlf || settings.get("core.autocrlf").is_some_and(|value| value == "true") {
            index.with_local_line_ends = with_local_line_ends(repository)?;
        }
        Ok(Arc::new(index))
    }
}

fn kind_of(found: fs::FileType) -> FileKind {
    if found.is_symlink() {
        FileKind::Link
    } else if found.is_dir() {
        FileKind::Folder
    } else if found.is_file() {
        FileKind::File
    } else {
        FileKind::Special
    }
}

#[cfg(unix)]
pub fn is_executable(metadata: &fs::Metadata) -> bool {
    use std::os::unix::fs::PermissionsExt;
    metadata.permissions().mode() & 0o100 != 0
}

#[cfg(not(unix))]
pub fn is_executable(_: &fs::Metadata) -> bool {
    false
}

fn staged_files(repository: &Path) -> Result<Vec<IndexEntry>> {
    let listing = ask_about_index(repository, &["ls-files", "--stage", "-z"])?;
    if !listing.status.success() {
        let said = String::from_utf8_lossy(&listing.stderr);
        let said = said.lines().next().unwrap_or_default();
        return Err(Error::Usage(format!("git cannot list the files of {}: {said}", repository.display())));
    }
    let mut entries = Vec::new();
    for line in String::from_utf8_lossy(&listing.stdout).split('\0') {
        let Some((facts, path)) = line.split_once('\t') else { continue };
        let mode = GitMode::parse(facts.split(' ').next().unwrap_or_default());
        entries.push(IndexEntry { path: path.to_owned(), mode });
    }
    Ok(entries)
}

/// The settings that make one checkout differ from another.
fn checkout_settings(repository: &Path) -> HashMap<String, String> {
    let question = ["config", "--type=bool-or-str", "--get-regexp", r"^core\.(filemode|autocrlf|eol)$"];
    let mut settings = HashMap::new();
    let Ok(answer) = ask_about_index(repository, &question) else { return settings };
    for line in String::from_utf8_lossy(&answer.stdout).lines() {
        if let Some((key, value)) = line.split_once(' ') {
            settings.insert(key.to_owned(), value.to_owned());
        }
    }
    settings
}

fn with_local_line_ends(repository: &Path) -> Result<HashSet<String>> {
    let listing = ask_about_index(repository, &["ls-files", "--eol", "-z"])?;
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

fn ask_about_index(repository: &Path, arguments: &[&str]) -> Result<Output> {
    let mut command = Command::new("git");
    // A repository's own settings may name a program to watch its files, which must not run.
    command.current_dir(repository).args(["--git-dir=.git", "-c", "core.fsmonitor=false"]).args(arguments);
    // Inside a git hook these name the repository that is being committed to.
    for variable in ["GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_COMMON_DIR"] {
        command.env_remove(variable);
    }
    command.output().cannot("run git in", repository)
}
