//! Copies a folder as a clone of its repository has it.
//!
//! It asks git and the disk, and shares no code with the compiler's choice of files, which it is there to check.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use ignore::WalkBuilder;

use crate::base::files::{Disk, FileSystem};
use crate::frontend::source::links;

/// The hidden names that are part of a source even before its first commit.
const HIDDEN_PARTS: [&str; 4] = [".claude", ".claude-plugin", ".mcp.json", ".lsp.json"];

/// Who says whether a file may be run.
#[derive(Clone, Copy)]
enum RunBit {
    Disk,
    Git(bool),
}

/// `is_wanted` is asked about each path from `from`. Links are followed while they stay inside the repository.
pub fn copy(from: &Path, to: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> io::Result<()> {
    let from = from.canonicalize()?;
    let boundary = Disk.repository_of(&from).unwrap_or(&from).to_owned();
    fs::create_dir_all(to)?;
    Cloner { to, boundary, is_wanted, open: Vec::new() }.folder(from, Path::new(""))
}

struct Cloner<'a> {
    to: &'a Path,
    boundary: PathBuf,
    is_wanted: &'a dyn Fn(&Path) -> bool,
    /// The folders that are being copied. A link to one of them would never end.
    open: Vec<PathBuf>,
}

impl Cloner<'_> {
    /// Copies the canonical folder `from` to `place` in the clone.
    fn folder(&mut self, from: PathBuf, place: &Path) -> io::Result<()> {
        let mut files = visible(&from);
        files.extend(tracked(&from));
        self.open.push(from.clone());
        for (path, run_bit) in files {
            let place = place.join(&path);
            if is_personal(&path) || !(self.is_wanted)(&place) {
                continue;
            }
            let Ok(real) = links::follow(&Disk, &from.join(&path), "", &self.boundary) else { continue };
            if real.is_file() {
                copy_file(&real, &self.to.join(place), run_bit)?;
            } else if real.is_dir() && !self.open.iter().any(|folder| folder.starts_with(&real)) {
                self.folder(real, &place)?;
            }
        }
        self.open.pop();
        Ok(())
    }
}

fn is_personal(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().contains(".local."))
}

/// Nothing, where the folder is in no repository.
fn tracked(folder: &Path) -> BTreeMap<PathBuf, RunBit> {
    let mut git = Command::new("git");
    git.args(["-c", "core.fsmonitor=false", "ls-files", "--stage", "--recurse-submodules", "-z"]);
    // A git hook that runs arcus sets these for its own repository.
    git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    let listing = git.current_dir(folder).stdin(Stdio::null()).output().map(|output| output.stdout).unwrap_or_default();
    let mut files = BTreeMap::new();
    for entry in String::from_utf8_lossy(&listing).split('\0') {
        let Some((details, path)) = entry.split_once('\t') else { continue };
        let run_bit = match details.split(' ').next() {
            Some("100755") => RunBit::Git(true),
            Some("100644") => RunBit::Git(false),
            _ => RunBit::Disk,
        };
        files.insert(PathBuf::from(path), run_bit);
    }
    files
}

/// The files and links that are neither ignored nor hidden, which the next commit is likely to hold.
fn visible(folder: &Path) -> BTreeMap<PathBuf, RunBit> {
    let is_in_repository = Disk.repository_of(folder).is_some();
    let mut files = BTreeMap::new();
    let mut walk = WalkBuilder::new(folder);
    walk.hidden(false).ignore(false).parents(is_in_repository).require_git(is_in_repository);
    walk.filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        (!name.starts_with('.') || HIDDEN_PARTS.contains(&&*name)) && !Disk.is_repository(entry.path())
    });
    for entry in walk.build().flatten() {
        let Ok(path) = entry.path().strip_prefix(folder) else { continue };
        if entry.file_type().is_some_and(|kind| !kind.is_dir()) {
            files.insert(path.to_owned(), RunBit::Disk);
        }
    }
    files
}

fn copy_file(from: &Path, to: &Path, run_bit: RunBit) -> io::Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::copy(from, to)?;
    let can_run = match run_bit {
        RunBit::Git(can_run) => can_run,
        RunBit::Disk => can_run(from),
    };
    set_mode(to, if can_run { 0o755 } else { 0o644 })
}

#[cfg(unix)]
pub fn can_run(file: &Path) -> bool {
    fs::metadata(file).is_ok_and(|it| std::os::unix::fs::PermissionsExt::mode(&it.permissions()) & 0o100 != 0)
}

#[cfg(unix)]
fn set_mode(file: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(file, std::os::unix::fs::PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
pub fn can_run(_: &Path) -> bool {
    false
}

#[cfg(not(unix))]
fn set_mode(_: &Path, _: u32) -> io::Result<()> {
    Ok(())
}
