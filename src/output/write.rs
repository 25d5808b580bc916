//! Carries out a plan. Every file is staged before the first one is put in place, and each appears by a rename.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::manifest;
use super::plan::{Found, Mode, Payload, Plan, Step};
use crate::error::{IoContext, Result};

const STAGING: &str = ".arcus-staging";
const BACKUPS: &str = ".arcus-backup";

#[derive(Default)]
pub struct Written {
    pub files: usize,
    pub removed: usize,
    pub unchanged: usize,
    /// Where the files that `--force` replaced are kept.
    pub backup: Option<PathBuf>,
}

/// Creates the output folder, and holds off other builds until the returned value is dropped.
pub fn lock(out: &Path) -> Result<Option<File>> {
    fs::create_dir_all(out).cannot("create", out)?;
    // Not every system can open or lock a folder. Writes are still atomic there.
    Ok(File::open(out).ok().filter(|folder| folder.lock().is_ok()))
}

pub fn write(out: &Path, plan: &Plan) -> Result<Written> {
    let staging = out.join(STAGING);
    // A build that was killed leaves it behind.
    discard(&staging)?;
    let manifest = manifest::render(&plan.records);
    if plan.steps.is_empty() && manifest == plan.old_manifest.replace("\r\n", "\n") {
        return Ok(Written { unchanged: plan.unchanged, ..Written::default() });
    }
    fs::create_dir(&staging).cannot("write in", out)?;
    let written = apply(out, &staging, plan, &manifest);
    discard(&staging).and(written)
}

fn discard(folder: &Path) -> Result<()> {
    if folder.symlink_metadata().is_ok() { fs::remove_dir_all(folder).cannot("remove", folder) } else { Ok(()) }
}

fn apply(out: &Path, staging: &Path, plan: &Plan, manifest: &str) -> Result<Written> {
    let (writes, removals): (Vec<_>, Vec<_>) = plan.steps.iter().partition(|step| step.payload.is_some());
    let staged = |index: usize| staging.join(index.to_string());
    writes
        .par_iter()
        .enumerate()
        .try_for_each(|(index, step)| stage(step, &staged(index)).cannot("write", &step.on_disk))?;
    // Until the last step is done the manifest lists old and new, so a build that is killed disowns no file.
    let (interim, last, listed) = (staging.join("interim"), staging.join("last"), out.join(manifest::FILE_NAME));
    fs::write(&interim, manifest::render(plan.old_records.iter().chain(&plan.records))).cannot("write", &listed)?;
    fs::write(&last, manifest).cannot("write", &listed)?;

    let backup = back_up(out, plan)?;
    fs::rename(&interim, &listed).cannot("write", &listed)?;
    for step in &removals {
        remove(&step.on_disk, out).cannot("remove", &step.on_disk)?;
    }
    for folder in writes.iter().filter_map(|step| step.on_disk.parent()).unique() {
        fs::create_dir_all(folder).cannot("create", folder)?;
    }
    for (index, step) in writes.iter().enumerate() {
        fs::rename(staged(index), &step.on_disk).cannot("write", &step.on_disk)?;
    }
    fs::rename(&last, &listed).cannot("write", &listed)?;
    Ok(Written { files: writes.len(), removed: removals.len(), unchanged: plan.unchanged, backup })
}

fn stage(step: &Step, staged: &Path) -> io::Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if step.mode == Mode::Executable { 0o777 } else { 0o666 });
    let mut file = options.write(true).create_new(true).open(staged)?;
    if let (Mode::AsFound, Ok(found)) = (step.mode, step.on_disk.metadata()) {
        file.set_permissions(found.permissions())?;
    }
    match &step.payload {
        Some(Payload::Text(text)) => file.write_all(text.as_bytes()),
        Some(Payload::Copy(from)) => io::copy(&mut File::open(from)?, &mut file).map(drop),
        None => Ok(()),
    }
}

/// Keeps what is about to be replaced and is not arcus's own, in a new numbered folder.
fn back_up(out: &Path, plan: &Plan) -> Result<Option<PathBuf>> {
    let foreign = plan.steps.iter().filter(|step| matches!(step.found, Found::Foreign(_))).collect_vec();
    if foreign.is_empty() {
        return Ok(None);
    }
    let backups = out.join(BACKUPS);
    if backups.is_symlink() {
        return Err(io::Error::other("it is a link")).cannot("keep backups in", &backups);
    }
    let free = (1..).map(|number: u64| backups.join(number.to_string())).find(|it| it.symlink_metadata().is_err());
    let folder = free.unwrap_or(backups);
    for Step { on_disk, .. } in foreign {
        let kept = folder.join(on_disk.strip_prefix(out).unwrap_or(on_disk));
        fs::create_dir_all(kept.parent().unwrap_or(&folder)).cannot("create", &folder)?;
        let is_file = on_disk.symlink_metadata().is_ok_and(|metadata| metadata.is_file());
        if is_file { fs::copy(on_disk, &kept).map(drop) } else { fs::rename(on_disk, &kept) }
            .cannot("back up", on_disk)?;
    }
    Ok(Some(folder))
}

/// Removes a file, and the folders that held nothing else.
fn remove(file: &Path, out: &Path) -> io::Result<()> {
    fs::remove_file(file).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })?;
    let _ = file.ancestors().skip(1).take_while(|folder| *folder != out).try_for_each(fs::remove_dir);
    Ok(())
}
