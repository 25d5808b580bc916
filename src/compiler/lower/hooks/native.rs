//! Hooks for a host that runs the source dialect itself.

use serde_json::{Map, Value, json};

use super::file::HooksFile;
use super::{matchers, roots, wrapping};
use crate::base::paths::{folder_of, relative};
use crate::base::span::Spanned;
use crate::compiler::lower::Unit;
use crate::frontend::source::hooks::{MUTE_COMMAND, MUTE_KEYS};
use crate::hosts::hooks::HooksPlace;
use crate::hosts::{Host, Support};
use crate::ir::hooks::Hook;
use crate::ir::{self, Field, Kind};

pub fn lower(unit: Unit, host: &Host, hooks: &[&Hook], file: &mut HooksFile) {
    let Some(place) = host.hooks.place(unit.target.scope()) else { return };
    // Hooks that follow each other with one event and one matcher are a group.
    let matcher_of = |hook| matchers::for_native(unit, host, hook);
    for hooks in hooks.chunk_by(|one, next| one.event.value == next.event.value && matcher_of(one) == matcher_of(next))
    {
        let mut group = Map::new();
        if let Some(matcher) = matcher_of(hooks[0]) {
            group.insert("matcher".to_owned(), matcher.text().into());
        }
        group.insert("hooks".to_owned(), hooks.iter().map(|hook| entry(unit, host, place, hook)).collect());
        file.add(&hooks[0].event.value.to_string(), group.into(), &hooks[0].span);
    }
    if let Some(module) = module(unit, host, place) {
        file.set("modules", json!([module.value]), &module.span);
    }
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
    let relocated = roots::relocate(unit, command, output);
    let roots::Relocated { line, args } = match wrapping::wrap(unit, host, place, hook, &relocated) {
        Some(line) => roots::Relocated { line, args: None },
        None => relocated,
    };
    if place.is_shared {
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
