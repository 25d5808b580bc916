//! The version of a release.

use std::sync::LazyLock;

use regex_lite::Regex;

static SEMANTIC: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let (number, words) = ("(0|[1-9][0-9]*)", r"[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*");
    let part = format!("({number}|[0-9]*[A-Za-z-][0-9A-Za-z-]*)");
    Regex::new(&format!(r"^{number}\.{number}\.{number}(-{part}(\.{part})*)?(\+{words})?$")).ok()
});

/// npm takes only a semantic version. The `v` of a tag is dropped.
pub fn parse_version(text: &str) -> Result<String, String> {
    let version = text.strip_prefix('v').unwrap_or(text);
    if !SEMANTIC.as_ref().is_some_and(|pattern| pattern.is_match(version)) {
        return Err(format!("`{text}` is not a version like 1.2.3 or 1.2.3-beta.1"));
    }
    Ok(version.to_owned())
}
