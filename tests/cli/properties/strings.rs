//! Any string survives each emitter and a second parser.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{build_accepted, for_all, place, plugin};

/// What YAML, TOML, JSON, JavaScript or a fence could take for its own.
const SYNTAX: &str = r#"[-:#'"\\\n\t ,&*|>%\[\]=`]|---|\n---\n|\.\.\.|"""|'''|\\u0041|\\n|\*/|</script>|/\* DATA \*/ null|[\x01\x1b\x7f\u{85}\u{a0}\u{2028}\u{feff}\u{fffe}\u{10ffff}]"#;
/// Text that a parser may take for another type.
const TYPED: &str = r"null|~|[Nn]o|yes|[Oo]ff|y|True|1e3|0x1F|0o7|1_000|\.inf|NaN|2001-12-14|12:30:45|<<|=|e1";

/// Without the signs of placeholders, which are translated on purpose.
fn text(more: &str) -> impl Strategy<Value = String> + use<> {
    let any = prop::string::string_regex(&format!("({SYNTAX}|[^\\pC$@!{{}}]{more}){{0,20}}")).unwrap();
    let trimmed = prop_oneof![4 => any, 1 => TYPED].prop_map(|text: String| text.trim().to_owned());
    trimmed.prop_filter("there has to be some", |text| !text.is_empty())
}

fn texts_in(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(fields) => fields.values().flat_map(texts_in).collect(),
        other => other.as_str().into_iter().collect(),
    }
}

#[test]
fn a_description_and_a_body_survive() {
    for_all((text(r"|[\x00\r]"), text("")), 90, |items| {
        let file = |(description, body): &(String, String)| {
            let escaped: String = description.chars().map(|c| format!("\\U{:08x}", c as u32)).collect();
            format!("---\ndescription: \"{escaped}\"\n---\n{body}")
        };
        let dir = plugin(items.iter().enumerate().map(|(at, item)| (place(at), file(item))));
        for cell in build_accepted(&dir, "plugin") {
            let ((description, body), built) = (&items[cell.index], cell.read(&dir));
            // Where a host would take angle brackets for markup, `explain` shows them as translated.
            let is_translated = cell.report["fields"][0]["fate"] == "translated";
            let fold = |text: &str| text.replace(['<', '>', '[', ']', '\u{ff1c}'], "|");
            let found = built["description"].as_str().unwrap();
            let is_same = found == description || (is_translated && fold(found) == fold(description));
            assert!(is_same, "{description:?} is {found:?} in {}", cell.report["file"]);
            assert!(texts_in(&built).iter().any(|text| text.starts_with(body)), "{body:?} is not in {built}");
        }
    });
}

#[test]
fn the_words_of_servers_and_hooks_survive() {
    for_all(text(r"|\r"), 40, |texts| {
        let servers = json!({"mcpServers": {"db": {"command": "db", "args": texts}}});
        let hooks = texts.iter().map(|text| json!({"type": "command", "command": "printf", "args": ["%s", text]}));
        let hooks = json!({"hooks": {"PreToolUse": [{"hooks": hooks.collect::<Vec<_>>()}]}});
        let files = [(".mcp.json", servers), ("hooks/hooks.json", hooks)];
        let dir = plugin(files.map(|(path, value)| (path.to_owned(), value.to_string())));
        let dir = dir.build("--scope project --out dist --allow ignored-field,leaked-item,unenforced-restriction");
        let mut whole = Vec::new();
        for path in dir.files("dist").into_iter().filter(|path| !path.ends_with(".md") && !path.starts_with(".arcus-"))
        {
            let written = dir.read(&format!("dist/{path}"));
            let values: Vec<Value> = match path.rsplit('.').next().unwrap() {
                "json" => vec![serde_json::from_str(&written).unwrap()],
                "toml" => vec![toml::from_str(&written).unwrap()],
                // A script has its data as JSON after a type comment.
                _ => (written.match_indices("*/ ({"))
                    .filter_map(|(at, _)| {
                        serde_json::Deserializer::from_str(&written[at + 4..]).into_iter().next()?.ok()
                    })
                    .collect(),
            };
            let found: Vec<_> = values.iter().flat_map(texts_in).collect();
            if texts.iter().all(|text| found.contains(&text.as_str())) {
                whole.push(path);
            }
        }
        for wanted in [".mcp.json", ".vscode/mcp.json", "opencode.json", ".cjs", ".js"] {
            assert!(whole.iter().any(|path| path.ends_with(wanted)), "{wanted} is not among {whole:?}: {texts:?}");
        }
        // Claude Code gets a line for the shell, which is then the second parser.
        let settings = dir.json("dist/.claude/settings.json");
        for (index, text) in texts.iter().enumerate().filter(|_| cfg!(unix)) {
            let line = settings["hooks"]["PreToolUse"][0]["hooks"][index]["command"].as_str().unwrap();
            let mut shell = assert_cmd::Command::new("sh");
            shell.args(["-c", line]).current_dir(dir.path("")).env("HOME", dir.path("home"));
            assert_eq!(shell.output().unwrap().stdout, text.as_bytes(), "{line}");
        }
    });
}
