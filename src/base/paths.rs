//! Paths as arcus keeps them: relative, as text, with `/` between their parts on every system.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use crate::base::files::{Disk, FileSystem};

/// `folder/rest`, where either may be empty.
pub fn join_path(folder: &str, rest: &str) -> String {
    if folder.is_empty() || rest.is_empty() { [folder, rest].concat() } else { format!("{folder}/{rest}") }
}

/// Where `path` leads from `folder`, without `.` and `..`. `None` when it climbs above where `folder` starts.
pub fn resolve_path(folder: &str, path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => {
                parts.pop()?;
            }
            name => parts.push(name),
        }
    }
    Some(parts.join("/"))
}

/// The folder that holds `path`.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Each folder on the way to `path`, the outermost first: `a` and `a/b` for `a/b/c`.
pub fn folders_above(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at])
}

/// The last part of a path.
pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// A relative path with `/` between its parts.
pub fn slashed(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).join("/")
}

/// The same for two paths that macOS or Windows takes for one file.
pub fn folded_path(path: &str) -> String {
    if path.is_ascii() { path.to_ascii_lowercase() } else { path.to_lowercase().nfc().collect() }
}

/// What follows `folder/` in `path`. Everything lies in the empty folder.
pub fn within<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

/// The way from one folder to a path, both given from the same place.
pub fn relative(folder: &str, path: &str) -> String {
    let parts = |path| str::split(path, '/').filter(|part| !part.is_empty());
    let shared = parts(folder).zip(parts(path)).take_while(|(a, b)| a == b).count();
    let mut way = vec![".."; parts(folder).count() - shared];
    way.extend(parts(path).skip(shared));
    if way.is_empty() { ".".to_owned() } else { way.join("/") }
}

/// The real path, on the disk, of something whose last parts may not exist yet.
pub fn resolve(path: &Path) -> PathBuf {
    Disk.resolve(path)
}
