//! What the compiler says that a host will make of one agent, skill or command.

use std::borrow::Cow;
use std::collections::HashMap;

use itertools::Itertools;

use crate::compiler::Compilation;
use crate::compiler::lower::{Fate, Outcome};
use crate::frontend::project::Project;
use crate::hosts::reader::{self, Reader};
use crate::ir::{Field, Item, Kind, Plugin, Value};

/// What is typed after a command's name.
pub const ARGUMENTS: &str = "arcusfirst arcussecond";

pub struct Prediction<'a> {
    pub reader: Reader<'a>,
    pub item: &'a Item,
    pub outcome: &'a Outcome,
    pub name: String,
    /// As it was compiled.
    pub body: Cow<'a, str>,
    /// The parts of its body that have to reach the model.
    pub phrases: Vec<String>,
    /// Set for a command, and for a skill that only a person can start.
    pub typed: Option<Typed>,
    /// The files are not this compilation's, so they have to grant the same powers and not the same tools.
    pub is_foreign: bool,
}

pub struct Typed {
    pub line: String,
    /// With the arguments in their place, where the host fills them in.
    pub phrases: Vec<String>,
}

pub fn predictions<'a>(
    project: &'a Project,
    compilation: &'a Compilation,
    reader: Reader<'a>,
    is_foreign: bool,
) -> Vec<Prediction<'a>> {
    let plugins = &project.source.plugins;
    let files: HashMap<_, _> = compilation.artifacts.iter().map(|file| (file.path.as_str(), &file.content)).collect();
    let sigil = reader.host.layout(reader.scope).sigil.unwrap_or('/');
    let predict = |outcome: &'a Outcome| {
        let plugin = plugins.get(outcome.plugin)?;
        let item = plugin.items.get(outcome.item?.item)?;
        // With no file, the host reads the source where it lies.
        let text = files.get(outcome.path.as_str()).and_then(|content| content.text());
        let body = text.as_ref().map_or(item.body.as_str().into(), |text| {
            Cow::Owned(reader::parse(reader, outcome.kind, text).map_or(text.clone(), |(_, body)| body).into_owned())
        });
        let expected = |placeholder: Option<&str>| {
            let mut phrases = phrases(&with_arguments(&body, placeholder));
            if is_foreign {
                // Another tool writes none of the text that arcus adds.
                let authored = squeeze(&with_arguments(item.file.text(), placeholder));
                phrases.retain(|phrase| authored.contains(phrase));
            }
            phrases
        };
        let is_for_people = !matches!(item.value(Field::UserInvocable), Some(Value::Flag(false)));
        let typed = (is_for_people && (item.kind == Kind::Command || item.is_user_only())).then(|| Typed {
            line: format!("{sigil}{} {ARGUMENTS}", outcome.typed),
            phrases: expected(reader.host.text.template(outcome.kind).map(|template| template.arguments.as_str())),
        });
        let name = shown_name(project, plugin, &item.name);
        Some(Prediction { reader, item, outcome, name, phrases: expected(None), body, typed, is_foreign })
    };
    let outcomes = compilation.outcomes.iter().filter(|outcome| outcome.host == reader.host.id);
    // Agents go first, so that no loaded skill bears on them.
    outcomes.filter_map(predict).sorted_by_key(|prediction| prediction.item.kind).collect()
}

/// With its plugin's name in front, where the source has several.
pub fn shown_name(project: &Project, plugin: &Plugin, name: &str) -> String {
    if project.source.plugins.len() > 1 { format!("{}:{name}", plugin.name) } else { name.to_owned() }
}

/// Fills in the placeholder wherever it is a word of its own.
fn with_arguments(text: &str, placeholder: Option<&str>) -> String {
    let fill = |word: &str| match placeholder.filter(|it| word.trim_end().trim_end_matches(['.', ',']) == *it) {
        Some(placeholder) => word.replace(placeholder, ARGUMENTS),
        None => word.to_owned(),
    };
    text.split_inclusive(char::is_whitespace).map(fill).collect()
}

impl Prediction<'_> {
    /// The id under which the session's provider offers the model that the start-up script should pick.
    pub fn picked_model(&self) -> Option<String> {
        self.outcome.pick.as_ref().map(|pick| format!("claude-{}", pick.release))
    }

    /// The model is not meant to know of it.
    pub fn is_hidden(&self) -> bool {
        let Reader { host, scope } = self.reader;
        let key = host.key_for(self.outcome.kind, scope, Field::UserOnly);
        // The source compiled, so a refusal was waived, and the host is predicted to list the item.
        let written = self.item.field(Field::UserOnly).map(|field| &field.key.value);
        let is_waived = self.outcome.fates.iter().any(|it| Some(&it.key) == written && it.fate == Fate::Refused);
        (self.item.is_user_only() && !is_waived)
            || key.is_some_and(|key| self.outcome.header.unpack().get(key).is_some_and(|value| *value == true))
    }
}

/// The runs of plain words. A host may rewrite the rest: placeholders, paths, and commands in code.
fn phrases(body: &str) -> Vec<String> {
    let is_plain = |word: &&str| word.trim_end_matches(['.', ',', '。']).chars().all(char::is_alphanumeric);
    let prose = body.split('`').step_by(2).flat_map(str::lines);
    let runs = prose.flat_map(|line| {
        let words = line.split_whitespace().collect_vec();
        words.split(|word| !is_plain(word)).map(|run| run.join(" ")).collect_vec()
    });
    runs.filter(|run| run.chars().any(char::is_alphabetic)).collect()
}

/// The text with single spaces between its words.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().join(" ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_phrase_holds_nothing_that_a_host_rewrites() {
        let body =
            "Review  $ARGUMENTS with care.\nStatus: !`git log all`\n```!\ndate now\n```\nSee ${ROOT}/a.md first, 2";
        assert_eq!(super::phrases(body), ["Review", "with care.", "See", "first, 2"]);
    }
}
