//! Whether one pattern of commands, paths or names reaches further than another.

use wildmatch::WildMatch;

/// Whether `wide` matches all that `narrow` does. In doubt it does not.
pub fn covers(wide: &str, narrow: &str) -> bool {
    // A `?` would take the other's `*` for one character.
    let is_comparable = !(wide.contains('?') && narrow.contains('*'));
    wide == narrow || wide.strip_suffix(" *") == Some(narrow) || (is_comparable && WildMatch::new(wide).matches(narrow))
}

/// The same for paths as in `.gitignore`, where `*` stays within one name.
pub fn covers_path(wide: &str, narrow: &str) -> bool {
    let is_below = |folder: &str| folder.ends_with('/') && narrow.starts_with(folder) && !narrow.contains("..");
    wide == narrow || wide.strip_suffix("**").is_some_and(is_below)
}

/// Whether anything could match both. In doubt it could.
pub fn overlap(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|pattern| pattern.split(['*', '?']).next().unwrap_or_default().trim_end());
    one.starts_with(other) || other.starts_with(one)
}
