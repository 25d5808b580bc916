//! A rule's `paths`, which match as in `.gitignore`, for a host that takes plain globs in one unquoted line.

use itertools::Itertools;

/// Braces multiply, so a short pattern could otherwise fill the memory.
const MOST_CHOICES: usize = 256;

/// `None` if some pattern cannot be said so.
pub fn plain_globs(patterns: &[String]) -> Option<Vec<String>> {
    let mut globs = Vec::new();
    for pattern in patterns {
        for choice in choices(pattern)? {
            if choice.contains([',', '!', '#', ':', '"', '\'', '\\', '}']) || choice.contains(char::is_control) {
                return None;
            }
            globs.extend(from_the_root(&choice));
        }
    }
    Some(globs.into_iter().unique().collect())
}

/// One pattern for each choice in its braces, since the host splits at every comma.
fn choices(pattern: &str) -> Option<Vec<String>> {
    let (mut done, mut pending) = (Vec::new(), vec![pattern.to_owned()]);
    while let Some(pattern) = pending.pop() {
        match pattern.rsplit_once('{') {
            None => done.push(pattern),
            Some((before, rest)) => {
                let (inner, after) = rest.split_once('}')?;
                pending.extend(inner.rsplit(',').map(|choice| format!("{before}{choice}{after}")));
            }
        }
        if done.len() + pending.len() > MOST_CHOICES {
            return None;
        }
    }
    Some(done)
}

/// A pattern with no `/` before its end holds in every folder, and one that names a folder holds for all in it.
fn from_the_root(pattern: &str) -> Vec<String> {
    let bare = pattern.trim_end_matches('/');
    let glob = if bare.contains('/') || bare == "**" {
        bare.trim_start_matches("./").trim_start_matches('/').to_owned()
    } else {
        format!("**/{bare}")
    };
    if pattern.ends_with('/') {
        return vec![format!("{glob}/**")];
    }
    let name = bare.rsplit('/').next().unwrap_or_default();
    let is_for_files = name == "**" || (name.contains('*') && name.contains('.'));
    if is_for_files { vec![glob] } else { vec![glob.clone(), format!("{glob}/**")] }
}
