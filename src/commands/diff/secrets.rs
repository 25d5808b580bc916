//! Commands and addresses as a public comment may show them. No rule tells a secret from another word, so little is kept.

use itertools::Itertools;

/// The program and the files of the plugin or project that it is given.
pub fn command<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let is_plain = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "/\\._-${}\"'".contains(c));
    let is_file = |word: &str| {
        let name = word.trim_start_matches(['"', '\'', '$', '{']);
        name.starts_with("CLAUDE_PLUGIN_ROOT") || name.starts_with("CLAUDE_PROJECT_DIR")
    };
    let words = words.into_iter().flat_map(str::split_whitespace).enumerate();
    words.map(|(at, word)| if is_plain(word) && (at == 0 || is_file(word)) { word } else { "…" }).dedup().join(" ")
}

/// The scheme and the host.
pub fn url(url: &str) -> String {
    let is_plain = |text: &str| text.chars().all(|c| c.is_alphanumeric() || ".-:[]".contains(c));
    let Some((scheme, rest)) = url.split_once("://").filter(|(scheme, _)| is_plain(scheme)) else {
        return "…".to_owned();
    };
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    // An `@` further on may end a password that has a `/` in it.
    let host = authority.rsplit('@').next().filter(|host| is_plain(host) && !path.contains('@')).unwrap_or("…");
    format!("{scheme}://{host}{}", if path.len() > 1 { "/…" } else { "" })
}

/// Whether a field holds commands, servers or a provider's options.
pub fn may_be_in(key: &str) -> bool {
    ["mcpservers", "hooks", "options"].iter().any(|ending| super::folded(key).ends_with(ending))
}
