//! Arguments, inline shell and attached files: in the host's own form where every reader has it, and else in words.
//!
//! Each method returns what replaces a mark, or `None` to keep it.

use itertools::Itertools;

use super::Rendering;
use crate::diagnostics::{Finding, Rule};
use crate::hosts::reader::Reader;
use crate::hosts::{Escape, InlineShell, Template};
use crate::ir::{Item, Kind, Mark, Token};

/// Invisible, and enough to keep `$1` and `` !` `` from being read as one token.
pub const WORD_JOINER: char = '\u{2060}';

/// A host that has no escape still gives the model a skill as it is written. So such a skill keeps its bytes, and a
/// command of the same name serves the person who types it.
pub fn needs_own_command(reader: Reader, item: &Item) -> bool {
    let cannot_escape = reader.host.text.template(Kind::Skill).is_some_and(|it| it.escape == Some(Escape::WordJoiner));
    let is_misread = |mark: &Mark| {
        matches!(mark.token, Token::Argument { .. } | Token::PlainDollar { .. } | Token::InlineShell | Token::PlainBang)
    };
    cannot_escape && reader.host.layout(reader.scope).commands.is_some() && item.body.marks.iter().any(is_misread)
}

impl<'a> Rendering<'a> {
    /// The template of each reader that takes this file when its name is typed. `None` fills in nothing.
    fn templates(&self) -> Vec<Option<&'a Template>> {
        let site = self.site;
        let has_own_command = |reader: &&Reader| {
            site.kind == Kind::Skill && site.item.is_some_and(|(item, _)| needs_own_command(**reader, item))
        };
        site.readers
            .iter()
            .filter(|reader| !has_own_command(reader))
            .map(|reader| reader.host.text.template(site.kind))
            .collect()
    }

    /// What every template says, if there are some and they agree.
    fn agreed<T: PartialEq>(&self, ask: impl Fn(&'a Template) -> T) -> Option<T> {
        self.templates().into_iter().map(|template| template.map(&ask)).all_equal_value().ok().flatten()
    }

    /// Whether every reader does something, whoever starts the item.
    fn all_always(&self, does: impl Fn(&Template) -> bool) -> bool {
        let is_typed_only =
            self.site.kind == Kind::Command || self.site.item.is_some_and(|(item, _)| item.is_user_only());
        let always = |template: &Template| does(template) && (template.also_when_loaded || is_typed_only);
        self.site.readers.iter().all(|reader| reader.host.text.template(self.site.kind).is_some_and(always))
    }

    pub(super) fn arguments(&mut self, mark: &Mark) -> Option<String> {
        if self.site.kind == Kind::Agent {
            let finding =
                Finding::new(Rule::UnsupportedText, &self.text.span(&mark.range), "an agent has no `$ARGUMENTS`")
                    .help("write \"the task you were given\"; an agent's task arrives as its first message");
            self.refuse_everywhere(finding, &self.site.readers);
            return None;
        }
        let Some(placeholder) = self.agreed(|template| template.arguments.clone()) else {
            return Some(self.in_words("<arguments>".to_owned()));
        };
        // With the sign before it, a brace would start another of the host's placeholders.
        let needs_gap = placeholder.starts_with('{') && self.text.slice(&(0..mark.range.start)).ends_with(['@', '!']);
        Some(if needs_gap { format!(" {placeholder}") } else { placeholder })
    }

    pub(super) fn argument(&mut self, mark: &Mark, position: usize, is_named: bool) -> Option<String> {
        let is_short = self.text.slice(&mark.range).len() <= "$0".len();
        match self.agreed(|template| Some((template.first_position?, template.names_arguments))).flatten() {
            None => Some(self.in_words(format!("<argument {}>", position + 1))),
            Some((_, true)) if is_named => None,
            // `$ARGUMENTS[1]` is there for a host that would spare `$1.5`.
            Some((0, _)) if !is_named && !is_short => None,
            Some((first, _)) => Some(format!("${}", position + first)),
        }
    }

    fn in_words(&mut self, words: String) -> String {
        let meaning = "`<arguments>` stands for the text that came with this request, after its name, and `<argument 1>` for the first word of that text.";
        self.notes.push(meaning.to_owned());
        words
    }

    /// Where the highest placeholder takes all that remains, a higher one keeps it to its own argument.
    pub(super) fn note_remaining_arguments(&mut self) {
        let mut last = None;
        for mark in &self.text.marks {
            if let Token::Argument { position, .. } = mark.token
                && self.is_shown(mark.range.start)
            {
                last = last.max(Some(position));
            }
        }
        let Some(last) = last else { return };
        if let Some((Some(first), true)) = self.agreed(|it| (it.first_position, it.last_takes_rest)) {
            self.notes.push(format!("(Further arguments, if any: ${})", last + first + 1));
        }
    }

    pub(super) fn plain_dollar(&mut self, is_spared: bool) -> Option<String> {
        let mut at_risk =
            self.templates().into_iter().flatten().filter(|template| !(is_spared && template.spares_samples));
        Some(match at_risk.find_map(|template| template.escape) {
            None => "$".to_owned(),
            Some(Escape::WordJoiner) => format!("${WORD_JOINER}"),
            Some(Escape::Backslash) => {
                if !self.all_always(|template| template.escape == Some(Escape::Backslash)) {
                    self.notes.push("A backslash before a dollar sign is no part of the text.".to_owned());
                }
                r"\$".to_owned()
            }
        })
    }

    /// Only a host that checks the command as the source's own does may run it. Elsewhere the model runs it, with
    /// its tools and under the user's rules.
    pub(super) fn inline_shell(&mut self, mark: &Mark) -> Option<String> {
        if self.all_always(|template| template.inline_shell == Some(InlineShell::Checked)) {
            return None;
        }
        if matches!(mark.token, Token::InlineShell) {
            return Some("(run this command and use its output) ".to_owned());
        }
        let before = self.text.slice(&(0..mark.range.start));
        let indent = before.rsplit('\n').next().unwrap_or_default().replace(|c| c != '>' && c != '\t', " ");
        Some(format!("Run this and use its output:\n{indent}{}sh", self.text.slice(&mark.range).trim_end_matches('!')))
    }

    /// A sample must not run.
    pub(super) fn plain_bang(&self) -> Option<String> {
        let runs = |template: &Template| template.inline_shell == Some(InlineShell::Unchecked);
        self.templates().into_iter().flatten().any(runs).then(|| format!("!{WORD_JOINER}"))
    }

    pub(super) fn attached_file(&mut self) -> Option<String> {
        if !self.all_always(|template| template.attaches_files) {
            self.notes.push("A path after `@` names a file: read it before you start.".to_owned());
        }
        None
    }

    pub(super) fn refuse_everywhere(&mut self, mut finding: Finding, readers: &[Reader]) {
        for reader in readers {
            finding = finding.on(reader.host.id, "leaves it as it is", &reader.host.text.evidence);
        }
        self.findings.push(finding);
    }
}
