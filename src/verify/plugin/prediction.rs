//! What the compiler says that a host will make of one agent or skill.

use std::collections::HashMap;

use itertools::Itertools;

use crate::compile::Compilation;
use crate::emit::Content;
use crate::ir::{Field, Item, Kind};
use crate::lower::Outcome;
use crate::project::Project;
use crate::reader::Reader;

pub struct Prediction<'a> {
    pub reader: Reader<'a>,
    pub item: &'a Item,
    pub outcome: &'a Outcome,
    /// With its plugin's name in front, where the source has several.
    pub name: String,
    /// The MCP servers that come with the source.
    pub bundled_servers: Vec<&'a str>,
    /// The parts of its body that have to reach the model.
    pub phrases: Vec<String>,
    /// The files are not this compilation's, so they have to grant the same powers and not the same tools.
    pub is_foreign: bool,
}

pub fn predictions<'a>(
    project: &'a Project,
    compilation: &'a Compilation,
    reader: Reader<'a>,
    is_foreign: bool,
) -> Vec<Prediction<'a>> {
    let plugins = &project.source.plugins;
    let files: HashMap<_, _> = compilation.artifacts.iter().map(|file| (file.path.as_str(), &file.content)).collect();
    let predict = |outcome: &'a Outcome| {
        let plugin = plugins.get(outcome.plugin)?;
        let item = plugin.items.get(outcome.item?.item).filter(|item| item.kind != Kind::Command)?;
        let Content::Text(compiled) = files.get(outcome.path.as_str())? else { return None };
        let mut phrases = phrases(compiled.split_once("\n---\n").map_or("", |(_, body)| body));
        if is_foreign {
            // Another tool writes none of the text that arcus adds.
            let authored = squeeze(item.file.text());
            phrases.retain(|phrase| authored.contains(phrase));
        }
        let name = if plugins.len() > 1 { format!("{}:{}", plugin.name, item.name) } else { item.name.clone() };
        let bundled_servers =
            plugins.iter().flat_map(|plugin| &plugin.servers).map(|it| it.name.value.as_str()).collect();
        Some(Prediction { reader, item, outcome, name, bundled_servers, phrases, is_foreign })
    };
    let outcomes = compilation.outcomes.iter().filter(|outcome| outcome.host == reader.host.id);
    // Agents go first, so that no loaded skill bears on them.
    outcomes.filter_map(predict).sorted_by_key(|prediction| prediction.item.kind).collect()
}

impl Prediction<'_> {
    /// The model is not meant to know of it.
    pub fn is_hidden(&self) -> bool {
        let Reader { host, scope } = self.reader;
        let key = host.key_for(self.outcome.kind, scope, Field::UserOnly);
        self.item.is_user_only() || key.and_then(|key| self.outcome.header.get(key)).is_some_and(|value| *value == true)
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
