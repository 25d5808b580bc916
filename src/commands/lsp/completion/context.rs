//! Where in a file's structure the cursor is. A file that is being typed does not parse, so this goes by the text.

/// The keys that lead to the cursor, the outermost first.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct KeyPath {
    pub keys: Vec<String>,
    /// The cursor is in the value of the last key, and not where a key under it would go.
    pub is_value: bool,
}

/// What the start of a line means for a word that follows it.
pub struct LineState {
    pub is_quoted: bool,
    /// False in a comment, and right behind a closing quote.
    pub takes_a_word: bool,
    /// A key's colon comes right before it, and YAML needs a space there.
    pub touches_colon: bool,
}

impl LineState {
    pub fn of(start: &str) -> Self {
        let (mut quote, mut before, mut is_comment) = (None, ' ', false);
        for letter in start.chars() {
            match quote {
                Some(open) if letter == open && before != '\\' => quote = None,
                None if matches!(letter, '"' | '\'') && !before.is_alphanumeric() => quote = Some(letter),
                None if letter == '#' && before.is_whitespace() => is_comment = true,
                _ => {}
            }
            before = letter;
        }
        let is_quoted = quote.is_some();
        let takes_a_word = !is_comment && (is_quoted || !matches!(before, '"' | '\''));
        Self { is_quoted, takes_a_word, touches_colon: !is_quoted && before == ':' }
    }
}

/// The frontmatter up to the cursor, if that is in it. `before` is the text up to the cursor.
pub fn frontmatter_in(before: &str) -> Option<&str> {
    let (fence, rest) = before.trim_start().split_once('\n')?;
    (fence.trim_end() == "---" && rest.split('\n').all(|line| line.trim_end() != "---")).then_some(rest)
}

pub fn in_yaml(before: &str) -> KeyPath {
    let mut path = KeyPath::default();
    let mut depth = usize::MAX;
    for (distance, line) in before.split('\n').rev().enumerate() {
        // An item's dash counts as indentation, so that a list may stand right under its key.
        let content = line.trim_start_matches([' ', '\t', '-']);
        let indent = line.len() - content.len();
        if distance == 0 {
            path.is_value = content.contains(':') || line.trim_start().starts_with('-');
        } else if content.is_empty() || content.starts_with('#') || indent >= depth {
            continue;
        }
        depth = indent;
        let mut own: Vec<_> = content.split_once(':').map(|(key, _)| key).into_iter().collect();
        if distance == 0 {
            // Each `{` that is still open holds a map in the same line.
            for inner in content.rsplit('}').next().unwrap_or_default().split('{').skip(1) {
                let last = inner.rsplit_once(':').and_then(|(start, _)| start.rsplit(',').next());
                own.extend(last);
                path.is_value = last.is_some();
            }
        }
        path.keys.splice(0..0, own.into_iter().map(|key| key.trim().trim_matches(['"', '\'']).to_owned()));
    }
    path
}

pub fn in_toml(before: &str) -> KeyPath {
    let split = |keys: &str| keys.split('.').map(|key| key.trim().trim_matches(['"', '\'']).to_owned()).collect();
    let (above, line) = before.rsplit_once('\n').unwrap_or(("", before));
    if let Some(header) = line.trim_start().strip_prefix('[') {
        let mut keys: Vec<_> = split(header.trim_start_matches('['));
        keys.pop();
        return KeyPath { keys, is_value: false };
    }
    let header = above.lines().rev().find_map(|line| line.trim_start().strip_prefix('['));
    let mut keys =
        header.map_or(Vec::new(), |header| split(header.trim_start_matches('[').split(']').next().unwrap_or_default()));
    // A list may go on over several lines.
    let is_in_list = before.matches('[').count() > before.matches(']').count();
    let assignment =
        if is_in_list { before.lines().rev().find_map(|line| line.split_once('=')) } else { line.split_once('=') };
    keys.extend(assignment.map_or(Vec::new(), |(key, _)| split(key)));
    KeyPath { keys, is_value: assignment.is_some() }
}

pub fn in_json(before: &str) -> KeyPath {
    enum Open {
        /// With the key whose value comes next.
        Map(Option<String>),
        List,
    }
    let (mut open, mut text, mut is_quoted) = (Vec::new(), String::new(), false);
    let mut letters = before.chars();
    while let Some(letter) = letters.next() {
        match (is_quoted, letter, open.last_mut()) {
            (true, '\\', _) => text.extend(letters.next()),
            (true, '"' | '\n', _) => is_quoted = false,
            (true, ..) => text.push(letter),
            (false, '"', _) => (is_quoted, text) = (true, String::new()),
            (false, '{', _) => open.push(Open::Map(None)),
            (false, '[', _) => open.push(Open::List),
            (false, '}' | ']', _) => drop(open.pop()),
            (false, ':', Some(Open::Map(key))) => *key = Some(text.clone()),
            (false, ',', Some(Open::Map(key))) => *key = None,
            _ => {}
        }
    }
    let is_value = !matches!(open.last(), Some(Open::Map(None)));
    let keys = open.into_iter().filter_map(|level| if let Open::Map(key) = level { key } else { None });
    KeyPath { keys: keys.collect(), is_value }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The keys with dots between them, and `=` for a value.
    fn shown(path: KeyPath) -> String {
        path.keys.join(".") + if path.is_value { "=" } else { "" }
    }

    #[test]
    fn the_keys_are_found_in_text_that_does_not_parse() {
        for (before, path) in [
            ("name: a\nto", ""),
            ("name: a\ntools: Read, Bash(git log:*), G", "tools="),
            ("tools:\n- Read\n- G", "tools="),
            ("arcus:\n  read-only: true\n\n  waive:\n    un", "arcus.waive"),
            ("arcus:\n  waive: {un", "arcus.waive"),
            ("arcus: {read-only: true, hosts: [vscode, o", "arcus.hosts="),
            ("hooks:\n  PreToolUse:\n    - matcher: B", "hooks.PreToolUse.matcher="),
        ] {
            assert_eq!(shown(in_yaml(before)), path, "{before}");
        }
        for (before, path) in [
            ("ho", ""),
            ("hosts = [\n  \"vscode\",\n  \"o", "hosts="),
            ("[host.o", "host"),
            ("hosts = []\n[[waive]] # why\nrule = \"u", "waive.rule="),
            ("[host.opencode]\npro", "host.opencode"),
        ] {
            assert_eq!(shown(in_toml(before)), path, "{before}");
        }
        for (before, path) in [
            (r#"{"a": "\"{", "hooks": {"Stop": [], "Pre"#, "hooks"),
            (r#"{"hooks": {"Stop": [{"matcher": "B"#, "hooks.Stop.matcher="),
            (r#"{"permissions": {"deny": ["Read", "#, "permissions.deny="),
        ] {
            assert_eq!(shown(in_json(before)), path, "{before}");
        }
    }
}
