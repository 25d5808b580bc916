//! Whether one pattern of commands, paths or names reaches further than another.

use wildmatch::WildMatch;

/// Whether `wide` matches all that `narrow` does. In doubt it does not.
pub fn covers(wide: &str, narrow: &str) -> bool {
    // A `?` would take the other's `*` for one character.
    let is_comparable = !(wide.contains('?') && narrow.contains('*'));
    wide == narrow || wide.strip_suffix(" *") == Some(narrow) || (is_comparable && WildMatch::new(wide).matches(narrow))
}

/// Whether anything could match both. In doubt it could.
pub fn overlap(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|it| it.split(['*', '?']).next().unwrap_or_default().trim_end());
    one.starts_with(other) || other.starts_with(one)
}

/// As [`covers`], for entries of a tool list such as `Bash(git:*)`, `server` and `server/*`.
pub fn covers_entry(wide: &str, narrow: &str) -> bool {
    let is_part = |rest: &str| ["(", "/", "__"].iter().any(|joint| rest.starts_with(joint));
    let [wide, narrow] = [wide, narrow].map(|entry| entry.replace(":*)", " *)"));
    narrow.strip_prefix(&wide).is_some_and(is_part)
        || covers(&wide, &narrow)
        || covers(&wide.replace(" *)", ")"), &narrow)
}
