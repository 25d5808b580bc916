//! The files of a commit, at the paths that they have in the working tree.
//!
//! git is only asked for objects, so no checkout, index, hook or filter is involved. The tree is listed once, and a
//! file's bytes are fetched when it is opened. Nothing outside the repository exists here.

mod objects;

use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use itertools::Itertools;

use self::objects::{Objects, ask_git, complaint};
use super::git::is_git_folder;
use super::index::{GitMode, Index, IndexEntry};
use super::{Disk, FileKind, FileSystem, FolderEntry, MAX_LINKS, Metadata, OpenFile};
use crate::base::error::{Error, IoContext, Result};
use crate::base::paths::{join_path, slashed, within};

/// No system takes a longer path.
const LONGEST_LINK: u64 = 4096;

#[derive(Debug)]
pub struct Revision {
    /// The root of the working tree.
    top: PathBuf,
    /// It is empty before the first commit.
    index: Arc<Index>,
    /// The object of each entry of the index, in the same order.
    ids: Vec<String>,
    objects: Objects,
    /// The first file whose bytes git did not give.
    lost: OnceLock<String>,
}

/// A file or a link.
#[derive(Clone, Copy)]
struct Blob<'a> {
    entry: &'a IndexEntry,
    id: &'a str,
}

enum TreeNode<'a> {
    Blob(Blob<'a>),
    Folder,
}

impl Revision {
    /// The commit that the repository around `folder` knows by `name`.
    pub fn find(folder: &Path, name: &str) -> Result<Self> {
        let folder = Disk.real_path(folder).cannot("open", folder)?;
        let top = top_of(&folder)?;
        let mut blobs = match tree_of(&folder, name)? {
            Some(tree) => list_tree(&top, &tree)?,
            None if name == "HEAD" && !has_commits(&folder)? => Vec::new(),
            None => return Err(unknown_commit(name)),
        };
        blobs.sort_by(|(a, _), (b, _)| a.path.cmp(&b.path));
        let (entries, ids) = blobs.into_iter().unzip();
        let objects = Objects::new(folder);
        Ok(Self { top, index: Arc::new(Index::new(entries)), ids, objects, lost: OnceLock::new() })
    }

    /// Fails if git lacked a file that was asked for. To a reader that looks as if the file had not been there.
    pub fn check_complete(&self) -> Result<()> {
        match self.lost.get() {
            Some(path) => Err(Error::Usage(format!("git does not have the content of {path}"))),
            None => Ok(()),
        }
    }

    /// What lies at a path with no link and no `..` on the way.
    fn node(&self, path: &Path) -> io::Result<TreeNode<'_>> {
        if self.top.starts_with(path) {
            return Ok(TreeNode::Folder);
        }
        let Ok(inner) = path.strip_prefix(&self.top) else { return Err(io::ErrorKind::NotFound.into()) };
        let inner = slashed(inner);
        match self.index.position(&inner) {
            Some(at) => Ok(TreeNode::Blob(Blob { entry: &self.index.entries[at], id: &self.ids[at] })),
            None if self.index.has_files_in(&inner) => Ok(TreeNode::Folder),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn follow(&self, path: &Path, links_followed: &mut usize) -> io::Result<PathBuf> {
        let mut real = PathBuf::new();
        for part in path.components() {
            if part == Component::ParentDir {
                real.pop();
                continue;
            }
            real.push(part);
            if let TreeNode::Blob(blob) = self.node(&real)?
                && blob.entry.mode == GitMode::Link
            {
                *links_followed += 1;
                if *links_followed > MAX_LINKS {
                    return Err(io::Error::other("links lead in a circle"));
                }
                real.pop();
                real = self.follow(&real.join(self.link_target(blob)?), links_followed)?;
            }
        }
        Ok(real)
    }

    fn link_target(&self, link: Blob) -> io::Result<String> {
        let mut target = String::new();
        self.open_blob(link)?.bytes.take(LONGEST_LINK).read_to_string(&mut target)?;
        Ok(target)
    }

    fn open_blob(&self, blob: Blob) -> io::Result<OpenFile<'_>> {
        self.objects.open(blob.id).inspect_err(|_| self.note_lost(blob))
    }

    fn note_lost(&self, blob: Blob) {
        self.lost.get_or_init(|| blob.entry.path.clone());
    }
}

impl FileSystem for Revision {
    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        let node = match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) => self.node(&self.real_path(folder)?.join(name))?,
            _ => self.node(&self.real_path(path)?)?,
        };
        Ok(match node {
            TreeNode::Blob(blob) => kind_of(blob.entry),
            TreeNode::Folder => FileKind::Folder,
        })
    }

    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        let TreeNode::Blob(blob) = self.node(&self.real_path(path)?)? else {
            return Ok(Metadata { kind: FileKind::Folder, size: 0, is_executable: false });
        };
        let size = self.objects.size(blob.id).inspect_err(|_| self.note_lost(blob))?;
        Ok(Metadata { kind: FileKind::File, size, is_executable: blob.entry.mode == GitMode::Executable })
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        // Most paths are real already, and need no walk.
        match self.node(path) {
            Ok(TreeNode::Blob(blob)) if blob.entry.mode != GitMode::Link => Ok(path.components().collect()),
            Ok(TreeNode::Folder) => Ok(path.components().collect()),
            _ => self.follow(path, &mut 0),
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<FolderEntry>> {
        let real = self.real_path(folder)?;
        let (TreeNode::Folder, Ok(inner)) = (self.node(&real)?, real.strip_prefix(&self.top)) else {
            return Err(io::ErrorKind::NotADirectory.into());
        };
        let folder = slashed(inner);
        let mut entries = Vec::new();
        let mut rest = self.index.under(&folder);
        while let Some(first) = rest.first() {
            let path = within(&first.path, &folder).unwrap_or_default();
            if let Some((name, _)) = path.split_once('/') {
                entries.push(FolderEntry { name: name.into(), kind: FileKind::Folder });
                rest = &rest[self.index.under(&join_path(&folder, name)).len()..];
            } else {
                entries.push(FolderEntry { name: path.into(), kind: kind_of(first) });
                rest = &rest[1..];
            }
        }
        Ok(entries)
    }

    fn open(&self, path: &Path) -> io::Result<OpenFile<'_>> {
        match self.node(&self.real_path(path)?)? {
            TreeNode::Blob(blob) => self.open_blob(blob),
            TreeNode::Folder => Err(io::ErrorKind::IsADirectory.into()),
        }
    }

    fn is_repository(&self, folder: &Path) -> bool {
        folder == self.top
    }

    fn index(&self, _: &Path) -> Result<Arc<Index>> {
        Ok(Arc::clone(&self.index))
    }
}

fn kind_of(entry: &IndexEntry) -> FileKind {
    if entry.mode == GitMode::Link { FileKind::Link } else { FileKind::File }
}

fn top_of(folder: &Path) -> Result<PathBuf> {
    let answer = ask_git(folder, &["rev-parse", "--show-toplevel"], "")?;
    if !answer.status.success() {
        let fault = format!("{} is in no git repository that can be read", folder.display());
        return Err(Error::Usage(format!("{fault}: {}", complaint(&answer))));
    }
    let top = PathBuf::from(String::from_utf8_lossy(&answer.stdout).trim_end_matches(['\n', '\r']));
    Disk.real_path(&top).cannot("open", &top)
}

/// It takes two steps, since a name like `:/text` would swallow a suffix.
fn tree_of(folder: &Path, commit: &str) -> Result<Option<String>> {
    match object_id(folder, commit)? {
        Some(id) => object_id(folder, &format!("{id}^{{commit}}^{{tree}}")),
        None => Ok(None),
    }
}

fn object_id(folder: &Path, name: &str) -> Result<Option<String>> {
    // On standard input no name is an option.
    let answer = ask_git(folder, &["cat-file", "--batch-check=%(objectname)"], &format!("{name}\n"))?;
    let id = String::from_utf8_lossy(&answer.stdout).trim().to_owned();
    let is_id = !id.is_empty() && id.chars().all(|c| c.is_ascii_hexdigit());
    Ok(is_id.then_some(id))
}

/// Whether `HEAD` names a commit, even one that git has lost.
fn has_commits(folder: &Path) -> Result<bool> {
    Ok(ask_git(folder, &["rev-parse", "--quiet", "--verify", "HEAD"], "")?.status.success())
}

fn unknown_commit(name: &str) -> Error {
    let advice = if name.contains("..") {
        "name one commit, such as `$(git merge-base main HEAD)`"
    } else {
        "a shallow clone may need `git fetch`"
    };
    Error::Usage(format!("git knows no commit `{name}`; {advice}"))
}

/// Each file and link, with the id of its object. Sizes are not asked for: a partial clone would download every file.
fn list_tree(top: &Path, tree: &str) -> Result<Vec<(IndexEntry, String)>> {
    let listing = ask_git(top, &["ls-tree", "-r", "-z", "--full-tree", tree], "")?;
    if !listing.status.success() {
        return Err(Error::Usage(format!("git failed: {}", complaint(&listing))));
    }
    Ok(listing.stdout.split(|byte| *byte == 0).filter_map(parse_blob).collect())
}

/// `None` for a submodule, and for a path that git would not check out.
fn parse_blob(line: &[u8]) -> Option<(IndexEntry, String)> {
    let (facts, path) = std::str::from_utf8(line).ok()?.split_once('\t')?;
    let (mode, kind, id) = facts.split(' ').collect_tuple()?;
    let is_plain = |name: &str| !matches!(name, "" | "." | "..") && !is_git_folder(name.as_ref());
    if kind != "blob" || !path.split('/').all(is_plain) {
        return None;
    }
    Some((IndexEntry { path: path.to_owned(), mode: GitMode::parse(mode) }, id.to_owned()))
}
