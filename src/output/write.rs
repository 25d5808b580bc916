//! Carries out a plan. Whatever is likely to fail is done before the first file of the output changes.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::manifest;
use super::plan::{Found, Plan, Step};
use super::staging::Staging;
use super::stamp::Stamp;
use crate::error::{IoContext, Result};

const BACKUPS: &str = ".arcus-backup";

#[derive(Default)]
pub struct Written {
    pub files: usize,
    pub removed: usize,
    pub unchanged: usize,
    /// Where the files that `--force` replaced are kept.
    pub backup: Option<PathBuf>,
}

pub fn write(out: &Path, plan: &Plan) -> Result<Written> {
    let staging = Staging::cleared(out)?;
    // An earlier release may have left backups in git's sight.
    hide_from_git(&out.join(BACKUPS))?;
    let manifest = manifest::render(&plan.records);
    if plan.steps.is_empty() && manifest.lines().eq(plan.old_manifest.lines()) {
        return Ok(Written { unchanged: plan.unchanged, ..Written::default() });
    }
    let written = apply(out, &staging, plan, &manifest);
    let cleared = staging.clear();
    written.and_then(|written| cleared.map(|()| written))
}

fn apply(out: &Path, staging: &Staging, plan: &Plan, manifest: &str) -> Result<Written> {
    let (writes, removals): (Vec<_>, Vec<_>) = plan.steps.iter().partition(|step| step.payload.is_some());
    check_writable(&plan.steps)?;
    staging.fill(&writes)?;
    // Until the last step is done the manifest lists old and new, so a build that is killed disowns no file.
    let listed = out.join(manifest::FILE_NAME);
    let last = staging.put_aside("last", manifest).cannot("write", &listed)?;
    let interim = (!plan.old_records.is_empty())
        .then(|| staging.put_aside("interim", &manifest::render(plan.old_records.iter().chain(&plan.records))))
        .transpose()
        .cannot("write", &listed)?;
    plan.stamps.iter().try_for_each(Stamp::still_holds)?;
    let backup = back_up(out, plan)?;

    fs::rename(interim.as_ref().unwrap_or(&last), &listed).cannot("write", &listed)?;
    for step in &removals {
        remove(&step.on_disk).cannot("remove", &step.on_disk)?;
    }
    remove_emptied_folders(out, plan);
    staging.put_in_place()?;
    if interim.is_some() {
        fs::rename(&last, &listed).cannot("write", &listed)?;
    }
    Ok(Written { files: writes.len(), removed: removals.len(), unchanged: plan.unchanged, backup })
}

/// Tries each folder that will change, since permission bits do not tell about owners and mounts.
fn check_writable(steps: &[Step]) -> Result<()> {
    let folders = steps.iter().filter_map(|step| step.on_disk.parent()).unique();
    let mut existing = folders.filter_map(|folder| folder.ancestors().find(|it| it.is_dir())).unique();
    existing.try_for_each(|folder| {
        // Without the name of the trial file.
        tempfile::tempfile_in(folder).map(drop).map_err(|error| error.kind().into()).cannot("write in", folder)
    })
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
    fs::create_dir_all(&backups).cannot("create", &backups)?;
    hide_from_git(&backups)?;
    let free = (1..).map(|number: u64| backups.join(number.to_string())).find(|it| it.symlink_metadata().is_err());
    let folder = free.unwrap_or(backups);
    for Step { on_disk, .. } in foreign {
        let kept = folder.join(on_disk.strip_prefix(out).unwrap_or(on_disk));
        fs::create_dir_all(kept.parent().unwrap_or(&folder)).cannot("create", &folder)?;
        let is_file = on_disk.symlink_metadata().is_ok_and(|metadata| metadata.is_file());
        let copy = || fs::copy(on_disk, &kept).map(drop).inspect_err(|_| drop(fs::remove_file(&kept)));
        if is_file { copy() } else { fs::rename(on_disk, &kept) }.cannot("back up", on_disk)?;
    }
    Ok(Some(folder))
}

/// A backup may be of a file that git ignores, such as settings with a token in them.
fn hide_from_git(backups: &Path) -> Result<()> {
    let rules = backups.join(".gitignore");
    let is_folder = backups.symlink_metadata().is_ok_and(|found| found.is_dir());
    if !is_folder || rules.symlink_metadata().is_ok() {
        return Ok(());
    }
    fs::write(&rules, "*\n").cannot("write", &rules)
}

fn remove(file: &Path) -> io::Result<()> {
    fs::remove_file(file).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Goes by the manifest and not by this run's removals, since a killed build may have removed the files.
fn remove_emptied_folders(out: &Path, plan: &Plan) {
    let kept: HashSet<_> = plan.records.iter().map(|record| &record.path).collect();
    let gone = plan.old_records.iter().filter(|record| !kept.contains(&record.path));
    let folders = gone.flat_map(|record| record.path.match_indices('/').map(|(at, _)| &record.path[..at]));
    for folder in folders.unique().sorted().rev() {
        let _ = fs::remove_dir(out.join(folder));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compile::compile;
    use crate::project::{Options, Project};

    #[test]
    fn a_file_that_is_saved_during_the_build_stops_it() {
        for saved in ["docs/x.txt", "dist/opencode/opencode.json"] {
            let folder = tempfile::tempdir().unwrap();
            let save = |path: &str, text: &str| {
                fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
                fs::write(folder.path().join(path), text).unwrap();
            };
            save(".mcp.json", r#"{"mcpServers": {"db": {"type": "http", "url": "https://db.invalid"}}}"#);
            save("docs/x.txt", "");
            let project = Project::load(folder.path(), Options::default()).unwrap();
            let artifacts = compile(&project).unwrap().artifacts;
            let plan = crate::output::plan(&project, &artifacts).unwrap();
            save(saved, "{}");
            let error = write(&project.out, &plan).err().unwrap().to_string();
            assert!(error.contains("changed during the build"), "{error}");
            assert!(!project.out.join("claude-code").exists());
        }
    }
}
