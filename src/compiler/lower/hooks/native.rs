//! Hooks for a host that runs the source dialect itself.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::{matchers, roots};
use crate::base::paths::{folder_of, relative};
use crate::base::span::Spanned;
use crate::compiler::lower::{Lowered, Unit};
use crate::frontend::source::hooks::{MUTE_COMMAND, MUTE_KEYS};
use crate::hosts::hooks::HooksPlace;
use crate::hosts::{Host, Support};
use crate::ir::hooks::Hook;
use crate::ir::mcp::Root;
use crate::ir::{self, Field, Kind};
use crate::syntax::emit::{self, Content, SettingsEntry};

pub fn lower(unit: Unit, host: &Host, hooks: &[&Hook], lowered: &mut Lowered) {
    let Some(place) = host.hooks.place(unit.target.scope()) else { return };
    let module = module(unit, host, place);
    let Some(origin) = hooks.first().map(|hook| &hook.span).or(module.as_ref().map(|module| &module.span)) else {
        return;
    };
    let groups = groups(unit, host, place, hooks);
    let content = if place.is_shared {
        let entry =
            |Group { event, value }| SettingsEntry { keys: vec!["hooks".to_owned(), event], in_list: true, value };
        Content::Entries(groups.into_iter().unique().map(entry).collect())
    } else {
        let mut events = indexmap::IndexMap::<_, Vec<_>>::new();
        for group in groups {
            events.entry(group.event).or_default().push(group.value);
        }
        let mut file = json!({"hooks": events});
        if let Some(module) = &module {
            file["modules"] = json!([module.value]);
        }
        Content::Text(emit::json(&file))
    };
    lowered.artifacts.push(unit.target.artifact(unit.path(&place.file), content, origin));
}

/// Hooks that follow each other with one event and one matcher.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Group {
    event: String,
    value: Value,
}

fn groups(unit: Unit, host: &Host, place: &HooksPlace, hooks: &[&Hook]) -> Vec<Group> {
    let mut groups = Vec::new();
    for ((event, matcher), hooks) in
        &hooks.iter().chunk_by(|hook| (hook.event.value, matchers::for_native(unit, host, hook)))
    {
        let mut group = Map::new();
        if let Some(matcher) = matcher {
            group.insert("matcher".to_owned(), matcher.text().into());
        }
        group.insert("hooks".to_owned(), hooks.map(|hook| entry(unit, host, place, hook)).collect());
        groups.push(Group { event: event.to_string(), value: group.into() });
    }
    groups
}

/// The way from the hooks file to the plugin's hooks module, if the host loads one here.
fn module(unit: Unit, host: &Host, place: &HooksPlace) -> Option<Spanned<String>> {
    let authored = unit.plugin.field(Field::Hooks)?;
    let row = host.field(Kind::Plugin, unit.target.scope(), Field::Hooks)?;
    let ir::Value::Files(files) = &authored.value else { return None };
    if row.support != Support::Honoured || !unit.target.project.is_built(authored.key.span.path(), host.id) {
        return None;
    }
    let way = relative(folder_of(&place.file), &unit.in_root(files.first()?));
    let value = if way.starts_with("../") { way } else { format!("./{way}") };
    Some(Spanned { value, span: authored.value_span.clone() })
}

fn entry(unit: Unit, host: &Host, place: &HooksPlace, hook: &Hook) -> Value {
    let mut entry = hook.written.clone();
    if let Some(rule) = hook.condition.as_ref().and_then(|rule| matchers::condition_for_native(unit, host, &rule.value))
    {
        entry.insert("if".to_owned(), rule.into());
    }
    let (Some(command), Some(output)) = (&hook.command, &place.base_variable) else { return entry.into() };
    let roots::Relocated { mut line, mut args } = roots::relocate(unit, command, output);
    if place.is_shared {
        if !hook.native_keys.iter().any(|key| key.value == "shell") {
            if let Some(args) = args.take() {
                line = as_line(&line, &args, output);
            }
            line = with_plugin_folders(unit, output, &line);
        }
        // Other hosts read this file too, and have an adapted copy of the hook.
        entry.extend(MUTE_KEYS.map(|key| (key.to_owned(), MUTE_COMMAND.into())));
    }
    entry.insert("command".to_owned(), line.into());
    match args {
        Some(args) => entry.insert("args".to_owned(), args.into()),
        None => entry.shift_remove("args"),
    };
    entry.into()
}

/// Only a plugin's hooks are given its folders, so any other has to set them itself.
fn with_plugin_folders(unit: Unit, output: &str, line: &str) -> String {
    let root = roots::quote(unit.plugin_root());
    let data = roots::quote(&format!(".local/share/arcus/{}", unit.plugin.name));
    // The host refuses a hook outside a plugin that has these exact words in it.
    let mut line = line.to_owned();
    for name in [Root::Plugin, Root::Data] {
        line = line.replace(&format!("${{{name}}}"), &format!("${{{name}:?}}"));
    }
    let (root_name, data_name) = (Root::Plugin, Root::Data);
    format!(r#"export {root_name}="${output}"/{root} {data_name}="$HOME"/{data}; mkdir -p "${data_name}"; {line}"#)
}

/// A program and its arguments as a line for the shell, in which only the folders' variables expand.
fn as_line(program: &str, args: &[String], output: &str) -> String {
    let variables = [Root::Plugin.to_string(), Root::Data.to_string(), Root::Project.to_string(), output.to_owned()];
    let mut line = "exec".to_owned();
    for text in [program].into_iter().chain(args.iter().map(String::as_str)) {
        let mut word = roots::quote(text);
        for name in variables.iter().unique() {
            word = word.replace(&format!("${{{name}}}"), &format!(r#"'"${{{name}}}"'"#));
        }
        line = format!("{line} {word}");
    }
    line
}
