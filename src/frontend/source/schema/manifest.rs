//! The values of `plugin.json`, and the files that they name.

use std::collections::HashSet;

use serde_json::json;

use super::{JsonForm, MAP, Object, SOME_TEXT, TEXT_BY_KEY, TEXTS, URL, mended};
use crate::diagnostics::{Finding, Rule};
use crate::ir::{Field, Kind, Value};
use crate::syntax::tree::{Entry, Node, Shape};

const PATH: JsonForm = JsonForm::TextThat(|path| path.starts_with("./"), "a path that starts with `./`");
const PATHS: JsonForm = JsonForm::Either(&[PATH, JsonForm::List(&PATH)]);
const JSON_PATH: JsonForm =
    JsonForm::TextThat(|path| path.starts_with("./") && path.ends_with(".json"), "a path like `./file.json`");
const TYPES_PATH: JsonForm =
    JsonForm::TextThat(|path| path.starts_with("./") && path.ends_with(".d.ts"), "a path like `./types.d.ts`");

pub const PERSON: JsonForm = JsonForm::Object(&Object {
    required: &[("name", SOME_TEXT)],
    optional: &[("email", JsonForm::Text), ("url", JsonForm::Text)],
    is_closed: false,
});

const ID_PART: JsonForm = JsonForm::TextThat(is_id_part, "a name of ASCII letters, digits, `.`, `_` and `-`");
const DEPENDENCY: JsonForm = JsonForm::Either(&[
    JsonForm::TextThat(is_dependency, "`plugin` or `plugin@marketplace`"),
    JsonForm::Object(&Object {
        required: &[("name", ID_PART)],
        optional: &[("marketplace", ID_PART)],
        is_closed: false,
    }),
]);

const OPTION: JsonForm = JsonForm::Object(&Object {
    required: &[
        ("type", JsonForm::Word(&["string", "number", "boolean", "directory", "file"])),
        ("title", JsonForm::Text),
        ("description", JsonForm::Text),
    ],
    optional: &[
        ("required", JsonForm::Flag),
        ("default", JsonForm::Either(&[JsonForm::Text, JsonForm::Number, JsonForm::Flag, TEXTS])),
        ("multiple", JsonForm::Flag),
        ("sensitive", JsonForm::Flag),
        ("min", JsonForm::Number),
        ("max", JsonForm::Number),
        ("options", JsonForm::List(&JsonForm::TextThat(is_choice, "1 to 64 characters with no space at either end"))),
    ],
    is_closed: true,
});
const OPTIONS: JsonForm =
    JsonForm::Checked(&JsonForm::Record(&JsonForm::Checked(&OPTION, choices_fit)), keys_are_identifiers);

const CHANNEL: JsonForm = JsonForm::Object(&Object {
    required: &[("server", SOME_TEXT)],
    optional: &[("displayName", JsonForm::Text), ("userConfig", OPTIONS)],
    is_closed: true,
});

/// The content of `.lsp.json`.
pub const LANGUAGE_SERVERS: JsonForm = JsonForm::Record(&JsonForm::Object(&Object {
    required: &[
        ("command", JsonForm::TextThat(is_program, "a program, with its arguments under `args`")),
        ("extensionToLanguage", JsonForm::Checked(&JsonForm::Record(&SOME_TEXT), keys_are_extensions)),
    ],
    optional: &[
        ("args", JsonForm::List(&SOME_TEXT)),
        ("transport", JsonForm::Word(&["stdio", "socket"])),
        ("env", TEXT_BY_KEY),
        ("initializationOptions", JsonForm::Any),
        ("settings", JsonForm::Any),
        ("workspaceFolder", JsonForm::Text),
        ("startupTimeout", JsonForm::WholeNumber),
        ("shutdownTimeout", JsonForm::WholeNumber),
        ("requestTimeout", JsonForm::WholeNumber),
        ("restartOnCrash", JsonForm::Flag),
        ("maxRestarts", JsonForm::WholeNumber),
        ("diagnostics", JsonForm::Flag),
    ],
    is_closed: true,
}));
const LANGUAGE_SERVER_PLACES: JsonForm =
    JsonForm::Either(&[JSON_PATH, LANGUAGE_SERVERS, JsonForm::List(&JsonForm::Either(&[JSON_PATH, LANGUAGE_SERVERS]))]);

const MONITOR: JsonForm = JsonForm::Object(&Object {
    required: &[("name", SOME_TEXT), ("command", SOME_TEXT), ("description", SOME_TEXT)],
    optional: &[("when", JsonForm::TextThat(is_trigger, "`always` or `on-skill-invoke:<skill>`"))],
    is_closed: true,
});
/// The content of `monitors/monitors.json`.
pub const MONITORS: JsonForm = JsonForm::Checked(&JsonForm::List(&MONITOR), names_differ);
const MONITOR_PLACES: JsonForm = JsonForm::Either(&[JSON_PATH, MONITORS]);

const EXPERIMENTAL: JsonForm = JsonForm::Object(&Object {
    required: &[],
    optional: &[
        ("themes", PATHS),
        ("outputStyles", PATHS),
        ("monitors", MONITOR_PLACES),
        ("syntaxHighlighting", MAP),
        ("evals", JsonForm::Either(&[JsonForm::Text, TEXTS])),
    ],
    is_closed: false,
});

/// One value of `commands`, where that is a map.
pub const COMMAND: JsonForm = JsonForm::Checked(
    &JsonForm::Object(&Object {
        required: &[],
        optional: &[
            ("source", JsonForm::Text),
            ("content", JsonForm::Text),
            ("description", JsonForm::Text),
            ("argumentHint", JsonForm::Text),
            ("model", JsonForm::Text),
            ("allowedTools", TEXTS),
        ],
        is_closed: false,
    }),
    has_one_body,
);

fn form(field: Field) -> &'static JsonForm {
    match field {
        Field::Name | Field::Description | Field::Version | Field::License | Field::Schema => &JsonForm::Text,
        Field::DisplayName | Field::Repository => &JsonForm::Text,
        Field::Author => &PERSON,
        Field::Homepage => &URL,
        Field::Keywords => &TEXTS,
        Field::DefaultEnabled => &JsonForm::Flag,
        Field::Dependencies | Field::OptionalDependencies => &JsonForm::List(&DEPENDENCY),
        Field::UserConfig => &OPTIONS,
        Field::Channels => &JsonForm::List(&CHANNEL),
        Field::LanguageServers => &LANGUAGE_SERVER_PLACES,
        Field::Monitors => &MONITOR_PLACES,
        Field::OutputStyles | Field::Themes | Field::Workflows => &PATHS,
        Field::Types => &TYPES_PATH,
        Field::Experimental => &EXPERIMENTAL,
        Field::Settings | Field::Binaries | Field::Network => &MAP,
        Field::Engines => &TEXT_BY_KEY,
        _ => &JsonForm::Any,
    }
}

/// The value of a manifest's key, as it goes into a build.
pub fn value(field: Field, entry: &Entry, findings: &mut Vec<Finding>) -> Value {
    let Entry { key, node } = entry;
    if let Some((value, written)) = mend(field, node) {
        let fault = format!("Claude Code does not take `{}` in this form", key.value);
        findings.push(mended(&node.span, fault, format!("write `{written}`")));
        return value;
    }
    let mut faults = Vec::new();
    form(field).check(&key.value, node, &mut faults);
    // The plugin loads without a value that only describes it.
    let is_harmless = field != Field::Name && field.only_describes(Kind::Plugin);
    findings.extend(faults.into_iter().map(|fault| if is_harmless { fault.waivable() } else { fault }));
    match node.to_json() {
        serde_json::Value::String(text) => Value::Word(text.trim().to_owned()),
        serde_json::Value::Bool(on) => Value::Flag(on),
        data => Value::Data(data),
    }
}

/// The forms that package.json allows, and text without its quotes. Gives the value, and how to write it.
fn mend(field: Field, node: &Node) -> Option<(Value, serde_json::Value)> {
    let word = |text: &str| Some((Value::Word(text.to_owned()), json!(text)));
    match (field, &node.shape) {
        (Field::Author, Shape::Scalar { text, .. }) if !text.is_empty() => {
            Some((Value::Data(json!({"name": text})), json!({"name": text})))
        }
        (Field::Repository, Shape::Map(_)) => word(node.get("url")?.text().ok()?),
        (Field::Name | Field::Version, Shape::Scalar { text, plain: true }) => word(text),
        (Field::DefaultEnabled, Shape::Scalar { plain: false, .. }) => {
            let on = node.flag().ok()?;
            Some((Value::Flag(on), json!(on)))
        }
        _ => None,
    }
}

fn is_id_part(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

/// A version range may follow, as in `kit@shop@^1.2`.
fn is_dependency(text: &str) -> bool {
    let id = text.split_once("@^").map_or(text, |(id, _)| id);
    id.splitn(2, '@').all(is_id_part)
}

fn is_program(text: &str) -> bool {
    !text.is_empty() && (text.starts_with('/') || !text.contains(' '))
}

fn is_choice(text: &str) -> bool {
    (1..=64).contains(&text.chars().count()) && text.trim() == text && !text.contains(char::is_control)
}

fn is_trigger(text: &str) -> bool {
    text == "always" || text.strip_prefix("on-skill-invoke:").is_some_and(|skill| !skill.is_empty())
}

fn fault(node: &Node, message: &str, help: &str) -> Result<(), Finding> {
    Err(Finding::new(Rule::InvalidValue, &node.span.first_line(), message).help(help))
}

fn keys_are_identifiers(options: &Node) -> Result<(), Finding> {
    for Entry { key, .. } in options.map()? {
        let starts_well = key.value.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
        if !starts_well || !key.value.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err(Finding::new(Rule::InvalidValue, &key.span, format!("`{}` cannot name an option", key.value))
                .help("use ASCII letters, digits and `_`, and start with a letter"));
        }
    }
    Ok(())
}

fn keys_are_extensions(languages: &Node) -> Result<(), Finding> {
    let entries = languages.map()?;
    if entries.is_empty() || entries.iter().any(|entry| entry.key.value.len() < 2 || !entry.key.value.starts_with('.'))
    {
        return fault(languages, "expected file endings, each with its dot", r#"write `{".rs": "rust"}`"#);
    }
    Ok(())
}

fn choices_fit(option: &Node) -> Result<(), Finding> {
    let Some(list) = option.get("options") else { return Ok(()) };
    let text_of = |key: &str| option.get(key).and_then(|node| node.text().ok());
    let choices = list.list()?.iter().map(Node::text).collect::<Result<Vec<_>, _>>()?;
    let distinct: HashSet<_> = choices.iter().map(|choice| choice.to_lowercase()).collect();
    if choices.is_empty() || distinct.len() < choices.len() {
        return fault(list, "`options` is empty or repeats a value", "list each choice once");
    }
    if text_of("type") != Some("string") || text_of("multiple") == Some("true") || text_of("sensitive") == Some("true")
    {
        return fault(list, "only a `string` that is not `multiple` or `sensitive` has `options`", "remove `options`");
    }
    let has_value = match option.get("default") {
        Some(default) => default.text().is_ok_and(|default| choices.contains(&default)),
        None => text_of("required") == Some("true"),
    };
    if !has_value {
        return fault(
            list,
            "no `default` is among the `options`",
            "set one, or make the option `required` without one",
        );
    }
    Ok(())
}

fn names_differ(monitors: &Node) -> Result<(), Finding> {
    let mut seen = HashSet::new();
    for name in monitors.list()?.iter().filter_map(|monitor| monitor.get("name")) {
        if !seen.insert(name.text()?) {
            return fault(name, "two monitors have this name", "rename one of them");
        }
    }
    Ok(())
}

fn has_one_body(command: &Node) -> Result<(), Finding> {
    if command.get("source").is_some() == command.get("content").is_some() {
        return fault(command, "a command has either `source` or `content`", "give it exactly one of the two");
    }
    Ok(())
}
