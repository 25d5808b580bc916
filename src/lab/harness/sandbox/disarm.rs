//! Takes out of one file what would make a host run code. The rest stays, since a file's faults are what is tested.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::{Map, Value};

/// Frontmatter keys under which some host takes a command line. They are renamed.
const CODE_KEYS: [&str; 5] = ["hooks", "mcpServers", "mcp-servers", "executor", "auth"];
/// This one is removed, since the host that reads it drops an agent with a key that it does not know.
const STRICT_CODE_KEY: &str = "mcp_servers";
/// The lists and tables of a TOML definition that start nothing.
const HARMLESS_TOML_KEYS: [&str; 9] = [
    "tools",
    "enabled_tools",
    "disabled_tools",
    "skills",
    "enabled_skills",
    "disabled_skills",
    "features",
    "nickname_candidates",
    "rule",
];
/// A file that does not parse stays broken, in a way that no lenient parser can find a command in.
const BROKEN: &str = "{";

/// `None` if the frontmatter has code in a form that cannot be taken out.
pub fn markdown(text: &[u8]) -> Option<Vec<u8>> {
    static PATTERNS: LazyLock<Option<[Regex; 3]>> = LazyLock::new(|| {
        let frontmatter = Regex::new(r"(?s-u)\A(?:\xEF\xBB\xBF)?\s*---(.*?)(?:\n---\s*?\n|\z)").ok()?;
        let key = Regex::new(&format!(r#"(?m)^([ \t]*["']?)((?:{})["']?[ \t]*:)"#, CODE_KEYS.join("|"))).ok()?;
        let entry = Regex::new(&format!(r#"(?-u)\n["']?{STRICT_CODE_KEY}["']?[ \t]*:.*(?:[\r\n]*\n[ \t].*)*"#)).ok()?;
        Some([frontmatter, key, entry])
    });
    let [frontmatter, key, entry] = PATTERNS.as_ref()?;
    let Some(block) = frontmatter.captures(text).and_then(|found| found.get(1)) else {
        return Some(without_inline_shell(text));
    };
    let header = entry.replace_all(block.as_bytes(), b"");
    let header = key.replace_all(&header, b"${1}unused-${2}");
    let parsed: serde_yaml::Value = serde_yaml::from_slice(&header).unwrap_or_default();
    // A list defines several agents.
    let definitions = parsed.as_sequence().map_or(std::slice::from_ref(&parsed), Vec::as_slice);
    let has_key = |key: &&str| definitions.iter().any(|definition| definition.get(key).is_some());
    let is_clean = !CODE_KEYS.iter().chain([&STRICT_CODE_KEY]).any(has_key);
    is_clean.then(|| without_inline_shell(&[&text[..block.start()], &header, &text[block.end()..]].concat()))
}

/// Hosts run ``!`command` ``, `!{command}` and a fence opened with ` ```! ` as they load a body. A space stops each.
/// It also stops `@{file}`, which would bring in such a command from elsewhere.
fn without_inline_shell(body: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(body.len());
    for &byte in body {
        let openings: &[&str] = match byte {
            b'`' => &["!"],
            b'{' => &["!", "@"],
            b'!' => &["```"],
            _ => &[],
        };
        if openings.iter().any(|opening| text.ends_with(opening.as_bytes())) {
            text.push(b' ');
        }
        text.push(byte);
    }
    text
}

/// Such a definition can hold any of its host's settings, servers and providers among them.
pub fn toml(text: &[u8]) -> Vec<u8> {
    let Ok(written) = toml::from_slice::<toml::Table>(text) else { return BROKEN.into() };
    let mut kept = written.clone();
    kept.retain(|key, value| !(value.is_table() || value.is_array()) || HARMLESS_TOML_KEYS.contains(&key));
    if let Some(toml::Value::String(prompt)) = kept.get_mut("prompt") {
        *prompt = String::from_utf8_lossy(&without_inline_shell(prompt.as_bytes())).into_owned();
    }
    if kept == written { text.to_vec() } else { kept.to_string().into_bytes() }
}

/// Keeps these keys alone. The result is JSON, which is YAML too.
pub fn manifest(text: &[u8], keys: &[&str], is_yaml: bool) -> String {
    let text = String::from_utf8_lossy(text);
    let text = text.trim_start_matches('\u{feff}');
    let fields: Option<Map<String, Value>> =
        if is_yaml { serde_yaml::from_str(text).ok() } else { serde_json::from_str(text).ok() };
    let Some(mut fields) = fields else { return BROKEN.to_owned() };
    fields.retain(|key, _| keys.contains(&key.as_str()));
    Value::Object(fields).to_string()
}
