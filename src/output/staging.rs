//! A tree of finished files inside the output folder, which renames put in place.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;
use walkdir::WalkDir;

use super::plan::{FileStep, Mode, Payload};
use crate::base::error::{IoContext, Result};

const NAME: &str = ".arcus-staging";

pub struct Staging<'a> {
    out: &'a Path,
    folder: PathBuf,
    /// Has the layout of the output folder.
    tree: PathBuf,
}

impl<'a> Staging<'a> {
    /// Removes what a killed build left.
    pub fn cleared(out: &'a Path) -> Result<Self> {
        let folder = out.join(NAME);
        let staging = Self { out, tree: folder.join("new"), folder };
        staging.clear()?;
        Ok(staging)
    }

    pub fn clear(&self) -> Result<()> {
        if self.folder.symlink_metadata().is_err() {
            return Ok(());
        }
        fs::remove_dir_all(&self.folder).cannot("remove", &self.folder)
    }

    pub fn fill(&self, steps: &[&FileStep]) -> Result<()> {
        fs::create_dir_all(&self.tree).cannot("write in", self.out)?;
        // Keeps what a killed build leaves out of a commit.
        self.put_aside(".gitignore", "*\n").cannot("write in", self.out)?;
        let staged = |path: &Path| self.tree.join(path.strip_prefix(self.out).unwrap_or(Path::new("")));
        let by_folder = steps.iter().into_group_map_by(|step| step.on_disk.parent().unwrap_or(self.out));
        // The system creates one file at a time in a folder, so threads share out folders.
        by_folder.into_par_iter().try_for_each(|(folder, steps)| {
            fs::create_dir_all(staged(folder)).cannot("create", folder)?;
            steps.iter().try_for_each(|step| create(step, &staged(&step.on_disk)).cannot("write", &step.on_disk))
        })
    }

    /// Stages a file that is not put in place with the others.
    pub fn put_aside(&self, name: &str, text: &str) -> io::Result<PathBuf> {
        let path = self.folder.join(name);
        fs::write(&path, text).map(|()| path)
    }

    pub fn put_in_place(&self) -> Result<()> {
        merge(&self.tree, self.out)
    }
}

fn create(step: &FileStep, staged: &Path) -> io::Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if step.mode == Mode::Executable { 0o777 } else { 0o666 });
    let mut file = options.write(true).create_new(true).open(staged)?;
    let replaced =
        if step.mode == Mode::AsFound { step.on_disk.metadata().ok().filter(fs::Metadata::is_file) } else { None };
    if let Some(found) = &replaced {
        file.set_permissions(found.permissions())?;
    }
    match &step.payload {
        Some(Payload::Text(text)) => file.write_all(text.as_bytes())?,
        Some(Payload::Framed(head, tail)) => file.write_all([*head, tail].concat().as_bytes())?,
        Some(Payload::Copy(from)) => {
            io::copy(&mut File::open(from)?, &mut file)?;
        }
        None => {}
    }
    // The user's settings cannot be built again, so they have to outlast a power cut.
    if replaced.is_some() { file.sync_all() } else { Ok(()) }
}

/// Moves what one folder holds into another. A folder that is new there arrives whole, by one rename.
fn merge(from: &Path, into: &Path) -> Result<()> {
    let entries = fs::read_dir(from).and_then(Iterator::collect::<io::Result<Vec<_>>>).cannot("list", from)?;
    entries.par_iter().try_for_each(|entry| {
        let (staged, target) = (entry.path(), into.join(entry.file_name()));
        if !entry.file_type().cannot("list", from)?.is_dir() {
            return move_file(&staged, &target).cannot("write", &target);
        }
        if !target.is_dir() && fs::rename(&staged, &target).is_ok() {
            return Ok(());
        }
        fs::create_dir_all(&target).cannot("create", &target)?;
        merge(&staged, &target)
    })
}

fn move_file(staged: &Path, target: &Path) -> io::Result<()> {
    match fs::rename(staged, target) {
        // A container often has `~/.claude` on a volume of its own.
        Err(error) if error.kind() == ErrorKind::CrossesDevices => copy_and_rename(staged, target),
        Err(_) if target.symlink_metadata().is_ok_and(|found| found.is_dir()) => {
            let mut empty_folders = WalkDir::new(target).contents_first(true).into_iter();
            empty_folders.try_for_each(|folder| fs::remove_dir(folder?.path()))?;
            move_file(staged, target)
        }
        moved => moved,
    }
}

/// The copy's name depends on the target alone, so the next build replaces what a killed one left.
fn copy_and_rename(staged: &Path, target: &Path) -> io::Result<()> {
    let name = crate::base::digest::of_text(&target.to_string_lossy()).sha256;
    let beside = target.with_file_name(format!("{NAME}-{name}"));
    let _ = fs::remove_file(&beside);
    let moved = fs::copy(staged, &beside).and_then(|_| fs::rename(&beside, target));
    if moved.is_err() {
        let _ = fs::remove_file(&beside);
    }
    moved
}
