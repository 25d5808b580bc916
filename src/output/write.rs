//! Carries out a plan. Whatever is likely to fail is done before the first file of the output changes.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;

use super::plan::{FileStep, FolderPlan, Occupant, Plan};
use super::staging::Staging;
use super::stamp::Stamp;
use crate::base::error::{IoContext, Result};
use crate::base::paths::folders_above;
use crate::frontend::manifest;

const BACKUPS: &str = ".arcus-backup";

#[derive(Default)]
pub struct Written {
    pub files: usize,
    pub removed: usize,
    pub unchanged: usize,
    /// Where the files that `--force` replaced are kept.
    pub backup: Option<PathBuf>,
}

/// One folder whose files or manifest change.
struct FolderWrite<'a> {
    folder: &'a Path,
    plan: &'a FolderPlan<'a>,
    staging: Staging<'a>,
    manifest: String,
}

/// The manifests that wait in the staging folder.
struct Staged {
    /// Lists old and new until the last step is done, so a build that is killed disowns no file.
    interim: Option<PathBuf>,
    last: PathBuf,
}

pub fn write(out: &Path, plan: &Plan) -> Result<Written> {
    // An earlier release may have left backups in git's sight.
    hide_from_git(&out.join(BACKUPS))?;
    let mut written = Written::default();
    let mut changes = Vec::new();
    for plan in &plan.folders {
        let folder = plan.moved_to.as_deref().unwrap_or(out);
        let staging = Staging::cleared(folder)?;
        let manifest = if plan.records.is_empty() { String::new() } else { manifest::render(&plan.records) };
        if !plan.steps.is_empty() || !manifest.lines().eq(plan.old_manifest.lines()) {
            changes.push(FolderWrite { folder, plan, staging, manifest });
        }
        let files = plan.steps.iter().filter(|step| step.payload.is_some()).count();
        written.files += files;
        written.removed += plan.steps.len() - files;
        written.unchanged += plan.unchanged;
    }
    let backup = apply(out, &changes);
    let cleared: Vec<_> = changes.iter().map(|change| change.staging.clear()).collect();
    written.backup = backup?;
    cleared.into_iter().collect::<Result<()>>()?;
    Ok(written)
}

/// Gives the folder of the backups, if it made any.
fn apply(out: &Path, changes: &[FolderWrite]) -> Result<Option<PathBuf>> {
    let staged = changes.iter().map(FolderWrite::stage).collect::<Result<Vec<_>>>()?;
    changes.iter().flat_map(|change| &change.plan.stamps).try_for_each(Stamp::still_holds)?;
    let backup = back_up(out, changes)?;
    for (change, staged) in changes.iter().zip(staged) {
        change.put_in_place(&staged)?;
    }
    Ok(backup)
}

impl FolderWrite<'_> {
    fn stage(&self) -> Result<Staged> {
        let Self { plan, staging, .. } = self;
        check_writable(&plan.steps)?;
        staging.fill(&plan.steps.iter().filter(|step| step.payload.is_some()).collect_vec())?;
        let listed = &self.plan.manifest_file;
        let last = staging.put_aside("last", &self.manifest).cannot("write", listed)?;
        if plan.old_records.is_empty() {
            return Ok(Staged { interim: None, last });
        }
        let both = manifest::render(plan.old_records.iter().chain(&plan.records));
        Ok(Staged { interim: Some(staging.put_aside("interim", &both).cannot("write", listed)?), last })
    }

    fn put_in_place(&self, Staged { interim, last }: &Staged) -> Result<()> {
        let listed = &self.plan.manifest_file;
        fs::rename(interim.as_ref().unwrap_or(last), listed).cannot("write", listed)?;
        for step in self.plan.steps.iter().filter(|step| step.payload.is_none()) {
            remove(&step.on_disk).cannot("remove", &step.on_disk)?;
        }
        remove_emptied_folders(self.folder, self.plan);
        self.staging.put_in_place()?;
        if self.plan.records.is_empty() {
            remove(listed).cannot("remove", listed)?;
        } else if interim.is_some() {
            fs::rename(last, listed).cannot("write", listed)?;
        }
        Ok(())
    }
}

/// Tries each folder that will change, since permission bits do not tell about owners and mounts.
fn check_writable(steps: &[FileStep]) -> Result<()> {
    let folders = steps.iter().filter_map(|step| step.on_disk.parent()).unique();
    for folder in folders.filter_map(|folder| folder.ancestors().find(|it| it.is_dir())).unique() {
        // The error's kind alone, which does not have the name of the trial file.
        tempfile::tempfile_in(folder).map_err(|error| io::Error::from(error.kind())).cannot("write in", folder)?;
    }
    Ok(())
}

/// Keeps what is about to be replaced and is not arcus's own, in a new numbered folder.
fn back_up(out: &Path, changes: &[FolderWrite]) -> Result<Option<PathBuf>> {
    let steps = changes.iter().flat_map(|change| change.plan.steps.iter().map(|step| (change.folder, step)));
    let foreign = steps.filter(|(_, step)| matches!(step.found, Occupant::Foreign(_))).collect_vec();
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
    for (holder, FileStep { on_disk, .. }) in foreign {
        // A file in a moved folder is kept under its whole path.
        let start = if out.starts_with(holder) { holder } else { out };
        let names = on_disk.strip_prefix(start).unwrap_or(on_disk).components();
        let kept = folder.join(names.filter(|name| matches!(name, Component::Normal(_))).collect::<PathBuf>());
        fs::create_dir_all(kept.parent().unwrap_or(&folder)).cannot("create", &folder)?;
        keep(on_disk, &kept).cannot("back up", on_disk)?;
    }
    Ok(Some(folder))
}

/// A file is copied, so that it stays in place until its successor is ready. A link or a folder has to move.
fn keep(original: &Path, backup: &Path) -> io::Result<()> {
    if !original.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) {
        return fs::rename(original, backup);
    }
    if let Err(error) = fs::copy(original, backup) {
        let _ = fs::remove_file(backup);
        return Err(error);
    }
    Ok(())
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
fn remove_emptied_folders(out: &Path, plan: &FolderPlan) {
    let kept: HashSet<_> = plan.records.iter().map(|record| &record.path).collect();
    let gone = plan.old_records.iter().filter(|record| !kept.contains(&record.path));
    let folders = gone.flat_map(|record| folders_above(&record.path));
    for folder in folders.unique().sorted().rev() {
        let _ = fs::remove_dir(out.join(folder));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compiler::compile;
    use crate::frontend::project::{Options, Project};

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
