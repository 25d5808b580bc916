//! A copy of the source as a revision has it. git is only asked for objects, so no checkout, index, hook or filter is involved.

use std::collections::HashSet;
use std::fs;
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Output, Stdio};

use itertools::Itertools;
use rayon::prelude::*;

use crate::base::error::{Error, IoContext, Result};
use crate::base::words::{join_path, within};
use crate::frontend::config::{self, Config};
use crate::frontend::project::Project;
use crate::syntax::read;

/// The endings of the files that can change what is compared. Other files are copied only where they may ship.
const READ_ENDINGS: [&str; 4] = [".md", ".json", ".toml", ".gitignore"];
const LINK_MODE: &str = "120000";
const EXECUTABLE_MODE: &str = "100755";

pub struct Revision {
    top: PathBuf,
    /// The folder arcus runs in, from the top.
    prefix: String,
    /// Its files. There are none before the first commit.
    blobs: Vec<Blob>,
    /// The source's folder by its `arcus.toml`, from the folder arcus runs in.
    source: String,
}

/// It is removed when it is dropped.
pub struct Copy {
    /// What the folder arcus runs in is there.
    pub base: PathBuf,
    top: PathBuf,
    _folder: tempfile::TempDir,
}

impl Drop for Copy {
    /// Threads share the removal. `_folder` removes what is left.
    fn drop(&mut self) {
        let folders = walkdir::WalkDir::new(&self.top).min_depth(2).max_depth(2).into_iter().flatten();
        let folders = folders.filter(|entry| entry.file_type().is_dir()).collect_vec();
        folders.par_iter().for_each(|folder| drop(fs::remove_dir_all(folder.path())));
    }
}

struct Blob {
    is_link: bool,
    #[cfg_attr(not(unix), expect(dead_code, reason = "only Unix has the mode"))]
    is_executable: bool,
    id: String,
    path: String,
}

impl Revision {
    pub fn find(folder: &Path, name: &str) -> Result<Self> {
        let folder = dunce::canonicalize(folder).cannot("open", folder)?;
        let located = git(&folder, &["rev-parse", "--show-toplevel"], "")?;
        if !located.status.success() {
            return Err(Error::Usage(format!(
                "{} is in no git repository that can be read: {}",
                folder.display(),
                said(&located)
            )));
        }
        let top = PathBuf::from(String::from_utf8_lossy(&located.stdout).trim_end_matches(['\n', '\r']));
        let top = dunce::canonicalize(&top).cannot("open", &top)?;
        let prefix =
            folder.strip_prefix(&top).unwrap_or(Path::new("")).iter().map(|part| part.to_string_lossy()).join("/");
        // On standard input no name is an option. It takes two steps, since `:/text` would swallow a suffix.
        let resolve = |name: &str| {
            let answer = git(&folder, &["cat-file", "--batch-check=%(objectname)"], &format!("{name}\n"))?;
            let id = String::from_utf8_lossy(&answer.stdout).trim().to_owned();
            Ok::<_, Error>(Some(id).filter(|id| !id.is_empty() && id.chars().all(|c| c.is_ascii_hexdigit())))
        };
        let tree = match resolve(name)? {
            Some(id) => resolve(&format!("{id}^{{commit}}^{{tree}}"))?,
            None => None,
        };
        if tree.is_none() && name != "HEAD" {
            let advice = if name.contains("..") {
                "name one commit, such as `$(git merge-base main HEAD)`"
            } else {
                "a shallow clone may need `git fetch`"
            };
            return Err(Error::Usage(format!("git knows no commit `{name}`; {advice}")));
        }
        let blobs = tree.map(|tree| list(&top, &tree)).transpose()?.unwrap_or_default();
        let config =
            blobs.iter().filter(|blob| blob.path == tidy(&join_path(&prefix, config::FILE_NAME))).collect_vec();
        let source = contents(&top, &config)?.first().map(|bytes| source_folder(bytes)).unwrap_or_default();
        Ok(Self { top, prefix, blobs, source })
    }

    /// `today` is the working tree's source, which tells the files that ship from the rest of the repository.
    pub fn copy(&self, today: Option<&Project>) -> Result<Copy> {
        let folder = tempfile::tempdir().cannot("create", &std::env::temp_dir())?;
        // A plugin with no manifest is named after its folder, and what ships depends on where the repository starts.
        let top = folder.path().join(self.top.file_name().unwrap_or("repository".as_ref()));
        fs::create_dir_all(&top).and_then(|()| fs::write(top.join(".git"), "")).cannot("create", &top)?;
        let blobs = &self.blobs;
        let from_top = |path: &str| tidy(&join_path(&self.prefix, path));
        let (config, source) = (from_top(config::FILE_NAME), from_top(&self.source));
        let out = today
            .map(|today| from_top(&today.shown(&today.out)))
            .filter(|out| within(&source, out).is_none() && *out != source && *out != self.prefix);
        // A `.claude` folder has its servers beside it, and a link may lead anywhere in the repository.
        let near = source
            .strip_suffix(crate::frontend::source::PROJECT_FOLDER)
            .map_or(&*source, |it| it.trim_end_matches('/'));
        let has_links = blobs.iter().any(|it| {
            it.is_link && (within(&it.path, near).is_some() || within(near, &it.path).is_some() || it.path == near)
        });
        let shipped = today.map(|today| self.shipped(today)).unwrap_or_default();
        let plugins = today.iter().flat_map(|today| &today.source.plugins).map(|it| from_top(&it.folder)).collect_vec();
        let may_ship = |path: &str| {
            let is_gone = || self.top.join(path).symlink_metadata().is_err();
            Path::new(path).ancestors().any(|it| shipped.contains(it))
                || (plugins.iter().any(|folder| within(path, folder).is_some()) && is_gone())
        };
        let is_wanted = |blob: &&Blob| {
            let is_read = blob.is_link || READ_ENDINGS.iter().any(|ending| blob.path.to_lowercase().ends_with(ending));
            let is_near = has_links || within(&blob.path, near).is_some() || blob.path.ends_with(".gitignore");
            let is_output = out.as_ref().is_some_and(|out| within(&blob.path, out).is_some());
            (!is_output && ((is_read && is_near) || may_ship(&blob.path))) || blob.path == config
        };
        let wanted = blobs.iter().filter(is_wanted).collect_vec();
        let (links, files): (Vec<_>, Vec<_>) =
            wanted.iter().copied().zip(contents(&self.top, &wanted)?).partition(|(blob, _)| blob.is_link);
        let copy = |(blob, bytes): &(&Blob, Vec<u8>)| write(&top, blob, bytes).cannot("copy", Path::new(&blob.path));
        files.par_iter().try_for_each(copy)?;
        // Links come last, so that no file is written through one.
        links.iter().try_for_each(copy)?;
        Ok(Copy { base: top.join(&self.prefix), top, _folder: folder })
    }

    /// From the top: the files and folders at a plugin's root that ship anything, and the files that ship from elsewhere.
    fn shipped(&self, project: &Project) -> HashSet<PathBuf> {
        let mut paths = HashSet::new();
        for plugin in &project.source.plugins {
            let files = plugin.items.iter().map(|it| &it.path).chain(plugin.resources.iter().map(|it| &it.path));
            let names = files.filter_map(|path| path.split('/').next()).unique();
            paths.extend(names.map(|name| PathBuf::from(tidy(&join_path(&self.prefix, &plugin.shown_path(name))))));
            let real = plugin.resources.iter().filter_map(|resource| resource.on_disk.strip_prefix(&self.top).ok());
            paths.extend(real.map(Path::to_owned));
        }
        paths
    }
}

fn list(top: &Path, tree: &str) -> Result<Vec<Blob>> {
    let listing = checked(git(top, &["ls-tree", "-r", "-z", "--full-tree", tree], "")?)?;
    let blob = |line: &[u8]| {
        let (facts, path) = std::str::from_utf8(line).ok()?.split_once('\t')?;
        let (mode, kind, id) = facts.split(' ').collect_tuple()?;
        let is_plain = |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
        (kind == "blob" && Path::new(path).components().all(is_plain)).then(|| Blob {
            is_link: mode == LINK_MODE,
            is_executable: mode == EXECUTABLE_MODE,
            id: id.to_owned(),
            path: path.to_owned(),
        })
    };
    Ok(listing.split(|byte| *byte == 0).filter_map(blob).collect())
}

fn contents(top: &Path, blobs: &[&Blob]) -> Result<Vec<Vec<u8>>> {
    if blobs.is_empty() {
        return Ok(Vec::new());
    }
    let ids: String = blobs.iter().map(|blob| format!("{}\n", blob.id)).collect();
    let answer = checked(git(top, &["cat-file", "--batch=%(objectsize)"], &ids)?)?;
    let mut rest = answer.as_slice();
    let mut next = || {
        let (size, after) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')?);
        let size: usize = std::str::from_utf8(size).ok()?.parse().ok()?;
        let bytes = after.get(1..=size).unwrap_or_default().to_vec();
        rest = after.get(size + 2..)?;
        Some(bytes)
    };
    blobs
        .iter()
        .map(|blob| next().ok_or_else(|| Error::Usage(format!("git does not have the content of {}", blob.path))))
        .collect()
}

fn source_folder(config: &[u8]) -> String {
    let file = read::decode(config, config::FILE_NAME).ok();
    file.map(|file| Config::parse(&file, &crate::hosts::all_ids(), &mut Vec::new()).source).unwrap_or_default()
}

/// Without `.` and `..`.
fn tidy(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        match part {
            ".." => parts.truncate(parts.len().saturating_sub(1)),
            part => parts.push(part),
        }
    }
    parts.join("/")
}

fn write(top: &Path, blob: &Blob, bytes: &[u8]) -> std::io::Result<()> {
    let path = top.join(&blob.path);
    if blob.is_link && path.ancestors().take_while(|folder| *folder != top).any(Path::is_symlink) {
        return Ok(());
    }
    fs::create_dir_all(path.parent().unwrap_or(top))?;
    #[cfg(unix)]
    if blob.is_link {
        return std::os::unix::fs::symlink(String::from_utf8_lossy(bytes).as_ref(), path);
    }
    fs::write(&path, bytes)?;
    #[cfg(unix)]
    if blob.is_executable {
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    }
    Ok(())
}

fn git(folder: &Path, arguments: &[&str], input: &str) -> Result<Output> {
    let mut command = Command::new("git");
    command.current_dir(folder).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().cannot("run", Path::new("git"))?;
    let stdin = child.stdin.take();
    // git answers while it is asked, so both ends have to move. If it stops listening, its status says why.
    std::thread::scope(|scope| {
        scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
        child.wait_with_output().cannot("run", Path::new("git"))
    })
}

fn checked(output: Output) -> Result<Vec<u8>> {
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(Error::Usage(format!("git failed: {}", said(&output))))
    }
}

fn said(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default().trim_start_matches("fatal: ").to_owned()
}
