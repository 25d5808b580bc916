//! Finds the values of hooks, servers and settings in JSON, YAML or TOML. It is no parser, since a file that does not
//! parse is quoted too.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// The keys under which a manifest or a definition has commands, servers or a provider's options.
const HOLDERS: [&str; 9] =
    ["mcpServers", "mcp-servers", "mcp_servers", "lspServers", "hooks", "env", "headers", "headersHelper", "options"];
/// The keys whose values are a word of the dialect, a name or a rule.
const PUBLIC_KEYS: [&str; 22] = [
    "$schema",
    "allow",
    "alwaysLoad",
    "ask",
    "async",
    "defaultMode",
    "deny",
    "description",
    "hooks",
    "if",
    "lspServers",
    "matcher",
    "mcpServers",
    "mcp-servers",
    "model",
    "name",
    "permissions",
    "shell",
    "statusMessage",
    "timeout",
    "tools",
    "type",
];
/// JSON files that mostly describe. In any other, every value is a setting.
const MANIFESTS: [&str; 3] = ["plugin.json", "marketplace.json", "marketplace.source.json"];

static TOKEN: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
    Regex::new(
        r#"(?x)
          "(?<key>[^"\n]*)"[\ \t]*: | '(?<single_key>[^'\n]*)'[\ \t]*: | (?<bare_key>[A-Za-z0-9_.-]+)(?::[[:space:]]|\ +=)
        | "(?<value>(?:[^"\\\n]|\\.)*)"? | '(?<single_value>[^'\n]*)'?
        | (?<open>[\[{]) | (?<close>[\]}])
        | (?<bare_value>(?:\$\{[^}\n]*\}|[^[:space:]\[\]{},"'])+)"#,
    )
});

pub struct FoundValue {
    /// Without its quotes.
    pub range: Range<usize>,
    /// It starts with the name of a program.
    pub is_command: bool,
}

/// The start of a file that is not prose: all of JSON or TOML, and the frontmatter of Markdown.
pub fn settings_part<'a>(path: &str, text: &'a str) -> &'a str {
    if is_json(path) || path.ends_with(".toml") {
        return text;
    }
    let Some(header) = text.trim_start().strip_prefix("---") else { return "" };
    let header_start = text.len() - header.len();
    header.find("\n---").map_or(text, |end| &text[..header_start + end])
}

/// The values that may hold a secret.
pub fn private(path: &str, text: &str) -> Vec<FoundValue> {
    let text = settings_part(path, text);
    let is_all_settings = is_json(path) && !MANIFESTS.iter().any(|name| path.ends_with(name));
    let mut values = Vec::new();
    if !is_all_settings && !HOLDERS.iter().any(|holder| text.contains(holder)) {
        return values;
    }
    let Ok(tokens) = &*TOKEN else { return values };
    let mut place = Nesting { text, is_json: is_json(path), brackets: 0, holder: None, own_keys: None };
    let (mut key, mut is_first_value) = ("", false);
    for token in tokens.captures_iter(text) {
        let group = |names: [&str; 3]| names.into_iter().find_map(|name| token.name(name));
        if let Some(found) = group(["key", "single_key", "bare_key"]) {
            (key, is_first_value) = (found.as_str(), true);
            place.enter(key, found.start());
        } else if let Some(found) = group(["value", "single_value", "bare_value"]) {
            if path.ends_with(".toml") {
                place.enter_table(found.as_str());
            }
            let is_public = PUBLIC_KEYS.contains(&key) && place.own_keys.is_none();
            if (is_all_settings || place.holder.is_some()) && !is_public {
                values.push(FoundValue { range: found.range(), is_command: key == "command" && is_first_value });
            }
            is_first_value = false;
        } else if token.name("open").is_some() {
            place.brackets += 1;
        } else {
            place.brackets = place.brackets.saturating_sub(1);
        }
    }
    values
}

fn is_json(path: &str) -> bool {
    path.ends_with(".json") || path.ends_with(".jsonc")
}

/// Whether the reading is under one of the `HOLDERS`.
struct Nesting<'a> {
    text: &'a str,
    is_json: bool,
    brackets: usize,
    /// The depth of the first key that is still under it.
    holder: Option<usize>,
    /// The same for a map whose keys are the author's own, so that `name` or `type` says nothing of a value.
    own_keys: Option<usize>,
}

impl Nesting<'_> {
    fn enter(&mut self, key: &str, at: usize) {
        let depth = if self.is_json { self.brackets } else { self.column(at) };
        if self.holder.is_some_and(|inside| depth < inside) {
            self.holder = None;
        }
        self.own_keys.take_if(|inside| depth < *inside);
        if self.own_keys.is_none() && matches!(key, "env" | "headers") {
            self.own_keys = Some(depth + 1);
        }
        if self.holder.is_none() && HOLDERS.contains(&key) {
            self.holder = Some(depth + 1);
        }
    }

    /// TOML does not indent, so such a table lasts to the end of the file.
    fn enter_table(&mut self, word: &str) {
        if self.brackets > 0 && word.split('.').any(|name| HOLDERS.contains(&name)) {
            self.holder = Some(0);
        }
    }

    /// A long line is not read to its start for each key.
    fn column(&self, at: usize) -> usize {
        self.text.as_bytes()[..at].iter().rev().take(200).take_while(|byte| **byte != b'\n').count()
    }
}
