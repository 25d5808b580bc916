//! Paths as arcus keeps them: relative, as text, with `/` between their parts on every system.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use crate::base::files::{Disk, FileSystem};

/// `folder/rest`, where either may be empty.
pub fn join_path(folder: &str, rest: &str) -> String {
    if folder.is_empty() || rest.is_empty() { [folder, rest].concat() } else { [folder, "/", rest].concat() }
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

/// A path with `/` between its parts. It is absolute only where no relative one leads, as to another drive.
pub fn slashed(path: &Path) -> String {
    path.components().collect::<PathBuf>().to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// The same for two paths that macOS or Windows takes for one file.
pub fn folded_path(path: &str) -> String {
    if path.is_ascii() { path.to_ascii_lowercase() } else { path.to_lowercase().nfc().collect() }
}

/// Whether a letter cannot be in the name of a file on Windows.
pub fn is_forbidden_in_names(letter: char) -> bool {
    letter.is_control() || r#"/\:*?"<>|"#.contains(letter)
}

/// Windows takes such a name for a device, whatever its ending.
pub fn is_device(name: &str) -> bool {
    let device = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    if let Some(port) = device.strip_prefix("COM").or(device.strip_prefix("LPT")) {
        return port.chars().exactly_one().is_ok_and(|number| "0123456789¹²³".contains(number));
    }
    matches!(device.as_str(), "CON" | "PRN" | "AUX" | "NUL" | "CONIN$" | "CONOUT$")
}

/// Whether a path, as it is written, leads into the home folder of one person on Linux, macOS or Windows.
pub fn is_in_a_home(path: &str) -> bool {
    let on_windows = path.get(1..).is_some_and(|rest| rest.starts_with(r":\Users\") || rest.starts_with(":/Users/"));
    on_windows || ["/home/", "/Users/"].iter().any(|homes| path.starts_with(homes))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_absolute_path_keeps_its_one_root() {
        let (path, shown) = if cfg!(windows) { (r"D:\a\b\", "D:/a/b") } else { ("/a/b/", "/a/b") };
        assert_eq!(slashed(Path::new(path)), shown);
    }
}
