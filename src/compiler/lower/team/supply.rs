//! Gives a host the instructions that it does not load by itself.

use itertools::Itertools;
use serde_json::{Value, json};

use super::globs::plain_globs;
use super::loading::{Arrival, squeezed};
use crate::base::span::Span;
use crate::base::words::quoted;
use crate::compiler::lower::{Fate, Lowered, Unit};
use crate::diagnostics::{Finding, Rule};
use crate::hosts::instructions::Supply;
use crate::hosts::reader::Reader;
use crate::hosts::{Host, Setting};
use crate::syntax::emit::{Content, SettingsEntry};

/// One file of the source that a host would miss.
pub struct Missing<'s, 'a> {
    pub arrival: &'s Arrival<'a>,
    /// What a copy of it says.
    pub text: String,
    /// The source file itself would do.
    is_right_as_it_is: bool,
}

impl<'s, 'a> Missing<'s, 'a> {
    /// `is_verbatim` says that nothing in it is rewritten, and `may_be_loaded` that some version of the host loads it.
    pub fn new(arrival: &'s Arrival<'a>, text: String, is_verbatim: bool, may_be_loaded: bool) -> Self {
        let lost = squeezed(arrival.file.text.as_str()).len().saturating_sub(squeezed(&text).len());
        // A copy has only lost the `@` of each import, unless it leaves out paragraphs. A rule states its own paths.
        let is_whole = lost <= arrival.file.imports.len() && (arrival.paths.is_empty() || !arrival.is_import);
        let is_plain = !arrival.path.contains(['*', '?', '[', '{', '(', '!']);
        Self { arrival, text, is_right_as_it_is: is_plain && (may_be_loaded || (is_verbatim && is_whole)) }
    }

    fn is_listed(&self, host: &Host) -> bool {
        self.is_right_as_it_is && host.instructions.supply.as_ref().is_some_and(|supply| supply.lists_sources)
    }

    pub fn is_always(&self, host: &Host) -> bool {
        host.instructions.supply.as_ref().and_then(|supply| self.header(supply)).is_none()
    }

    /// The frontmatter of a file that is loaded for its paths alone. `None` if it has none, or the host cannot take them.
    fn header(&self, supply: &Supply) -> Option<String> {
        let paths = &self.arrival.paths;
        if paths.is_empty() || supply.by_path.is_none() {
            return None;
        }
        match &supply.by_path_header {
            Some(header) => Some(header.replace("{globs}", &plain_globs(paths)?.join(","))),
            None => Some(format!("---\npaths: {}\n---\n", json!(paths))),
        }
    }

    /// With its detail.
    pub fn fate(&self, host: &Host) -> (Fate, String) {
        if host.instructions.supply.is_none() && !self.text.is_empty() {
            return (Fate::Refused, String::new());
        }
        let how = if self.is_listed(host) { "the host is told to load it" } else { "the host loads a copy" };
        let is_wider = self.is_always(host) && !self.arrival.paths.is_empty();
        (Fate::Translated, format!("{how}{}", if is_wider { ", always and with its paths stated" } else { "" }))
    }
}

/// `is_listed` says that the host's list is to name the source's own `CLAUDE.md`.
pub fn lower(unit: Unit, reader: Reader, missing: &[Missing], is_listed: bool, lowered: &mut Lowered) {
    let (host, table) = (reader.host, &reader.host.instructions);
    let missing = missing.iter().filter(|it| !it.text.is_empty()).collect_vec();
    let Some(supply) = &table.supply else {
        for piece in missing {
            let finding = Finding::new(
                Rule::IgnoredField,
                &piece.arrival.file.text.origin.first_line(),
                "the instructions would not reach the model",
            )
            .help("make `AGENTS.md` a link to `CLAUDE.md`, and waive the rule for what is left");
            lowered.findings.push(finding.on(host.id, "loads only `AGENTS.md`", &table.evidence));
        }
        return;
    };
    let origin =
        missing.first().map_or_else(|| unit.plugin.span.clone(), |it| it.arrival.file.text.origin.first_line());
    let mut output = Supplier { unit, host, origin, lowered };
    let mut listed = table
        .loads
        .iter()
        .filter(|place| is_listed && place.when_listed && !place.file.contains('/'))
        .map(|place| place.file.clone())
        .collect_vec();
    let mut sections = Vec::new();
    for (number, piece) in missing.iter().enumerate() {
        let Arrival { path, paths, .. } = piece.arrival;
        if piece.is_listed(host) {
            listed.push((*path).to_owned());
        } else if let Some((template, header)) = supply.by_path.as_ref().zip(piece.header(supply)) {
            let text = format!("{header}{}\n", piece.text);
            output.add(template.replace("{n}", &(number + 1).to_string()), Content::Text(text));
        } else {
            let only = if paths.is_empty() {
                String::new()
            } else {
                format!(", only for files that match {}", quoted(paths, "or"))
            };
            sections.push(format!("Instructions from `{path}`{only}:\n\n{}\n", piece.text));
        }
    }
    if !sections.is_empty() {
        let text = sections.join("\n");
        if let Some(file) = &supply.file {
            output.add(file.clone(), Content::Text(format!("{}{text}", supply.header)));
            listed.push(file.clone());
        }
        if let Some(setting) = &supply.setting {
            output.set(setting, false, if supply.file.is_some() { setting.value.clone() } else { text.into() });
        }
        if let Some(step) = &supply.needs {
            let finding = Finding::new(
                Rule::NeedsSetting,
                &output.origin,
                "the instructions are loaded only after a step of the user's",
            )
            .on(host.id, format!("skips them until users {step}"), &table.evidence)
            .help("tell your users; the install notes that a build writes say so too");
            output.lowered.findings.push(finding);
            output
                .lowered
                .note(host.id, format!("{} loads the project's instructions only once you {step}.", host.name));
        }
    }
    if let Some(list) = supply.list.as_ref().filter(|_| !listed.is_empty()) {
        for entry in list.value.as_array().into_iter().flatten().cloned().chain(listed.into_iter().map(Value::from)) {
            output.set(list, true, entry);
        }
    }
}

struct Supplier<'a, 'l> {
    unit: Unit<'a>,
    host: &'a Host,
    origin: Span,
    lowered: &'l mut Lowered,
}

impl Supplier<'_, '_> {
    fn add(&mut self, path: String, content: Content) {
        let mut artifact = self.unit.target.artifact(path, content, &self.origin);
        artifact.hosts = vec![self.host.id];
        self.lowered.artifacts.push(artifact);
    }

    fn set(&mut self, setting: &Setting, in_list: bool, value: Value) {
        self.add(
            setting.file.clone(),
            Content::Entries(vec![SettingsEntry { keys: setting.keys.clone(), in_list, value }]),
        );
    }
}
