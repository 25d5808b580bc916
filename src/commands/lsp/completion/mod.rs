//! The words that can stand at the cursor. They come from the compiler's vocabulary and from the hosts' tables.

mod context;
mod settings;

use gen_lsp_types as lsp;
use itertools::Itertools;
use strum::VariantNames;

use self::context::KeyPath;
use super::workspace::Cursor;
use crate::base::paths::file_name;
use crate::base::span::Span;
use crate::diagnostics::reference;
use crate::frontend::config;
use crate::frontend::project::Project;
use crate::frontend::source::hooks::command_hook_keys;
use crate::frontend::source::{MANIFEST_PATH, SERVER_KEYS, arcus_block};
use crate::hosts::{self, INHERIT, Support};
use crate::ir::hooks::Event;
use crate::ir::{Builtin, Field, Kind, Owners, Plugin, Tier, vocabulary};

struct Choice {
    word: String,
    detail: String,
    kind: lsp::CompletionItemKind,
}

impl Choice {
    fn key(word: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { word: word.into(), detail: detail.into(), kind: lsp::CompletionItemKind::Property }
    }

    fn value(word: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { kind: lsp::CompletionItemKind::Value, ..Self::key(word, detail) }
    }
}

pub fn at(cursor: &Cursor) -> Vec<lsp::CompletionItem> {
    let (file, end) = (&cursor.file, cursor.place.range.start);
    let project = &file.analysis.project;
    let (before, after) = cursor.place.file.text.split_at(end);
    let owner = Owners::new(&project.catalog()).of(&Span::path_only(&file.shown));
    let plugin = project.source.plugins.get(owner.map_or(0, |owner| owner.plugin));
    let line = before.rsplit('\n').next().unwrap_or_default();
    let completer = Completer { project, plugin, line };
    let is_markdown = file.shown.ends_with(".md");

    let is_prose = is_markdown && context::frontmatter_in(before).is_none();
    // In prose a reference is one word with its prefix.
    let is_in_word = |letter: char| letter.is_alphanumeric() || "_-".contains(letter) || (is_prose && letter == ':');
    let word = &line[line.trim_end_matches(is_in_word).len()..];
    let state = context::LineState::of(&line[..line.len() - word.len()]);
    let choices = if !is_prose && !state.takes_a_word {
        Vec::new()
    } else if file.shown == config::FILE_NAME {
        settings::choices(&context::in_toml(before))
    } else if project.source.settings_files.contains(&file.shown) {
        completer.in_json(&file.shown, &context::in_json(before))
    } else if is_prose {
        completer.in_prose(word, file.item().is_some())
    } else if let (Some(header), Some((_, item))) = (context::frontmatter_in(before), file.item()) {
        let rest = after.split("\n---").next().unwrap_or_default();
        completer.in_frontmatter(item.kind, &context::in_yaml(header), &[header, rest].concat())
    } else {
        Vec::new()
    };

    let range = file.documents.range(file.path, &cursor.place.at(end - word.len()..end));
    let as_written = |choice: &Choice| {
        let is_bare_key = file.shown == config::FILE_NAME && choice.kind == lsp::CompletionItemKind::Property;
        match is_markdown {
            true if state.touches_colon && !is_prose => format!(" {}", choice.word),
            false if !state.is_quoted && !is_bare_key => format!("\"{}\"", choice.word),
            _ => choice.word.clone(),
        }
    };
    let item = |choice: Choice| lsp::CompletionItem {
        text_edit: Some(lsp::CompletionItemTextEdit::TextEdit(lsp::TextEdit { range, new_text: as_written(&choice) })),
        label: choice.word,
        kind: Some(choice.kind),
        detail: Some(choice.detail).filter(|detail| !detail.is_empty()),
        ..lsp::CompletionItem::default()
    };
    choices.into_iter().unique_by(|choice| choice.word.clone()).map(item).collect()
}

struct Completer<'a> {
    project: &'a Project,
    /// The one that the file is in.
    plugin: Option<&'a Plugin>,
    /// Up to the cursor.
    line: &'a str,
}

impl Completer<'_> {
    fn in_frontmatter(&self, kind: Kind, path: &KeyPath, header: &str) -> Vec<Choice> {
        let keys = path.keys.iter().map(String::as_str).collect_vec();
        match (keys.as_slice(), path.is_value) {
            ([], _) => {
                let mut choices = self.fields(kind);
                choices.push(Choice::key(arcus_block::KEY, "what only arcus reads"));
                choices.retain(|choice| !header.lines().any(|line| line.starts_with(&format!("{}:", choice.word))));
                choices
            }
            ([arcus_block::KEY], false) => {
                let keys = arcus_block::OWN_KEYS.into_iter().chain(self.project.selected.iter().copied());
                keys.map(|key| Choice::key(key, "")).collect()
            }
            ([arcus_block::KEY, "hosts"], _) => host_ids(),
            ([arcus_block::KEY, "waive"], false) => {
                let rules = reference::all().into_iter().filter(|entry| entry.waivable);
                rules.map(|entry| Choice::key(entry.name, entry.summary)).collect()
            }
            ([arcus_block::KEY, host], false) => {
                let rows =
                    self.project.reader(host).into_iter().flat_map(|reader| reader.host.rows(kind, reader.scope));
                let honoured = rows.filter(|row| row.support == Support::Honoured);
                honoured.filter_map(|row| Some(Choice::key(row.key.as_ref()?, row.evidence.to_string()))).collect()
            }
            (["hooks", ..], _) => self.in_hooks(&keys, path),
            ([key], _) => vocabulary::field(kind, key).map_or(Vec::new(), |field| self.values(field)),
            _ => Vec::new(),
        }
    }

    fn in_json(&self, shown: &str, path: &KeyPath) -> Vec<Choice> {
        let keys = path.keys.iter().map(String::as_str).collect_vec();
        match (keys.as_slice(), path.is_value) {
            ([], false) if file_name(shown) == file_name(MANIFEST_PATH) => self.fields(Kind::Plugin),
            (["permissions", "allow" | "ask" | "deny"], true) => self.tools(),
            (["mcpServers", _], false) => SERVER_KEYS.concat().into_iter().map(|key| Choice::key(key, "")).collect(),
            _ => self.in_hooks(&keys, path),
        }
    }

    fn in_hooks(&self, keys: &[&str], path: &KeyPath) -> Vec<Choice> {
        match (keys, path.is_value) {
            (["hooks"], false) => {
                Event::VARIANTS.iter().map(|name| Choice::key(*name, self.hosts_without(name))).collect()
            }
            (["hooks", _], false) => ["matcher", "hooks"].map(|key| Choice::key(key, "")).into(),
            (["hooks", _, "hooks"], false) => command_hook_keys().map(|key| Choice::key(key, "")).collect(),
            (["hooks", .., "matcher" | "if"], true) => self.tools(),
            _ => Vec::new(),
        }
    }

    fn hosts_without(&self, event: &str) -> String {
        let Ok(event) = event.parse::<Event>() else { return String::new() };
        self.lacking(|host| host.hooks.adapter.is_some() && !host.hooks.events.contains_key(&event))
    }

    /// The detail of a choice that some of the project's hosts do not have.
    fn lacking(&self, lacks: impl Fn(&hosts::Host) -> bool) -> String {
        let is_built = |host: &&hosts::Host| self.project.selected.contains(&host.id);
        let ids = self
            .project
            .hosts
            .iter()
            .filter(is_built)
            .filter(|host| lacks(host))
            .map(|host| host.id)
            .unique()
            .join(", ");
        if ids.is_empty() { ids } else { format!("not native to {ids}") }
    }

    fn in_prose(&self, word: &str, is_definition: bool) -> Vec<Choice> {
        if self.line.trim_start().starts_with("<!-- only:") && !self.line.contains("-->") {
            return host_ids();
        }
        let mut choices = Vec::new();
        for plugin in &self.project.source.plugins {
            let is_own = self.plugin.is_some_and(|own| own.name == plugin.name);
            let other_prefix = self.project.config.reference_prefix.as_ref().filter(|_| is_own);
            for prefix in [&plugin.name].into_iter().chain(other_prefix) {
                // Any other word is ordinary prose, where a list would only be in the way.
                if word.starts_with(&format!("{prefix}:"))
                    || (is_definition && !word.is_empty() && prefix.starts_with(word))
                {
                    let items = plugin.items.iter();
                    choices.extend(
                        items.map(|item| Choice::value(format!("{prefix}:{}", item.name), item.kind.to_string())),
                    );
                }
            }
        }
        let before_word = self.line[..self.line.len() - word.len()].trim_end_matches([' ', ':', '=', '"', '\'', '`']);
        if before_word.ends_with(vocabulary::DISPATCH_ARGUMENT) {
            choices.extend(self.names(Kind::Agent));
        }
        choices
    }

    fn fields(&self, kind: Kind) -> Vec<Choice> {
        let choice = |(key, field)| {
            let is_honoured = |host: &hosts::Host| {
                host.field(kind, self.project.scope, field).is_none_or(|row| row.support == Support::Honoured)
            };
            Choice::key(key, self.lacking(|host| !is_honoured(host)))
        };
        vocabulary::keys(kind).map(choice).collect()
    }

    fn values(&self, field: Field) -> Vec<Choice> {
        match field {
            Field::Tools | Field::DeniedTools | Field::PreApprovedTools => self.tools(),
            Field::Model => Tier::VARIANTS.iter().chain([&INHERIT]).map(|word| Choice::value(*word, "")).collect(),
            Field::PreloadedSkills => self.names(Kind::Skill),
            Field::ForkAgent => self.names(Kind::Agent),
            _ => vocabulary::choices(field).iter().map(|word| Choice::value(*word, "")).collect(),
        }
    }

    /// Inside the brackets of a tool, they are what it can be limited to.
    fn tools(&self) -> Vec<Choice> {
        if let Some((before, _)) = self.line.rsplit_once('(').filter(|(_, scope)| !scope.contains(')')) {
            return match before.rsplit(|letter: char| !letter.is_alphanumeric()).next().and_then(vocabulary::tool) {
                Some(Builtin::Dispatch) => self.names(Kind::Agent),
                Some(Builtin::LoadSkill) => self.names(Kind::Skill),
                _ => Vec::new(),
            };
        }
        let mut choices = Vec::new();
        for name in vocabulary::tool_names() {
            let power = vocabulary::tool(name).and_then(Builtin::power);
            choices.push(Choice::value(name, power.map(|power| power.to_string()).unwrap_or_default()));
        }
        for plugin in self.plugin.iter() {
            let start = if self.project.source.is_project_folder {
                "mcp__".to_owned()
            } else {
                format!("mcp__plugin_{}_", plugin.name)
            };
            choices.extend(
                plugin.servers.iter().map(|server| Choice::value(format!("{start}{}", server.name.value), "MCP")),
            );
        }
        choices
    }

    fn names(&self, kind: Kind) -> Vec<Choice> {
        let items = self.plugin.iter().flat_map(|plugin| &plugin.items).filter(|item| item.kind == kind);
        items.map(|item| Choice::value(&item.name, kind.to_string())).collect()
    }
}

fn host_ids() -> Vec<Choice> {
    hosts::all_ids().into_iter().map(|id| Choice::value(id, "")).collect()
}
