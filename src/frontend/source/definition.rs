//! One agent, skill or command file to an item.

use unicode_normalization::UnicodeNormalization;

use super::fields::{self, Context};
use super::{arcus_block, frontmatter, hooks, text};
use crate::base::paths::{is_device, is_forbidden_in_names};
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule, Sink};
use crate::ir::{Field, Grant, Item, Kind, Skipped, Value, vocabulary};
use crate::syntax::markdown::Markdown;
use crate::syntax::tree::Entry;

/// Where a definition lies, and what that says about it.
pub struct DefinitionPath {
    pub kind: Kind,
    /// From the plugin's root.
    pub path: String,
    pub stem: String,
}

/// A file that does not parse still gives an item with its name, so that references to it do not fail as well.
pub fn parse(
    place: &DefinitionPath,
    file: Result<Span, Finding>,
    context: &Context,
    findings: &mut Vec<Finding>,
) -> Item {
    parse_overruled(place, file, &[], context, findings)
}

/// The same, with keys from elsewhere that take the place of the frontmatter's.
pub fn parse_overruled(
    place: &DefinitionPath,
    file: Result<Span, Finding>,
    overrides: &[Entry],
    context: &Context,
    findings: &mut Vec<Finding>,
) -> Item {
    let whole = file.as_ref().map_or_else(|fault| fault.span.at(0..0), Span::clone);
    let document = findings.ok(file.and_then(|file| frontmatter::parse(&file)));
    let (entries, body) = match &document {
        Some(document) => (document.entries.as_slice(), document.body.clone()),
        None => (&[][..], whole.at(0..0)),
    };
    let own = entries.iter().filter(|own| overrides.iter().all(|other| other.key.value != own.key.value));
    let (block, entries): (Vec<_>, Vec<_>) =
        own.chain(overrides).partition(|entry| entry.key.value == arcus_block::KEY);
    let own_hooks = entries.iter().find(|entry| vocabulary::field(place.kind, &entry.key.value) == Some(Field::Hooks));
    let own_hooks = own_hooks.map(|entry| hooks::parse_frontmatter(place.kind, &entry.node, findings));
    let (mut fields, skipped) = fields::parse(place.kind, entries, context, findings);
    fields.shrink_to_fit();
    let markdown = Markdown::new(body.text());
    let mut item = Item {
        kind: place.kind,
        name: String::new(),
        stem: place.stem.nfc().collect(),
        path: place.path.clone(),
        file: whole,
        fields,
        skipped,
        grant: Grant::default(),
        hooks: own_hooks.unwrap_or_default(),
        body: text::scan_body(&body, &markdown, findings),
        read_only: None,
        has_glossary: true,
        hosts: None,
        native: Vec::new(),
        waivers: Vec::new(),
        is_broken: document.is_none(),
    };
    if item.is_root_skill() {
        // The name of the plugin's folder differs from clone to clone.
        item.stem = item.word(Field::Name).unwrap_or(context.plugin).nfc().collect();
    }
    name(&mut item, findings);
    text::add_placeholders(&mut item, &markdown, findings);
    if item.kind == Kind::Agent {
        item.grant = grant(&item);
    }
    for entry in block {
        item.skipped.push(Skipped { key: entry.key.value.clone(), span: entry.span(), consumed: true });
        arcus_block::apply(entry, &mut item, findings);
    }
    let has_description =
        item.field(Field::Description).is_some() || item.skipped.iter().any(|it| it.key == "description");
    if !item.is_broken && !has_description && item.kind != Kind::Command {
        findings.push(no_description(&item));
        item.is_broken = item.fields.is_empty();
    }
    // What is left of a wrongly typed list would be judged as a grant that nobody wrote.
    item.is_broken |= item.skipped.iter().any(|skipped| item.kind == Kind::Agent && skipped.key == "tools");
    item
}

fn name(item: &mut Item, findings: &mut Vec<Finding>) {
    // An agent's folder is no part of its name; a command's is.
    let from_place =
        if item.kind == Kind::Agent { item.stem.rsplit(':').next().unwrap_or_default() } else { &item.stem };
    item.name = item.word(Field::Name).unwrap_or(from_place).nfc().collect();
    let fault = match item.kind {
        Kind::Agent => name_fault(&item.name),
        _ => item.name.split(':').chain(item.stem.split(':')).find_map(name_fault),
    };
    if let Some(fault) = fault {
        let message = format!("`{}` cannot be the name of {}: {fault}", item.name, item.kind.with_article());
        findings.push(Finding::new(Rule::InvalidValue, &item.span(), message).help("use letters, digits and hyphens"));
        item.is_broken = true;
    }
}

/// Why a name cannot be a file name on every system, or a name on every host.
pub fn name_fault(name: &str) -> Option<&'static str> {
    if name.is_empty() {
        Some("it is empty")
    } else if name.contains(is_forbidden_in_names) {
        Some("it has a character that a file name cannot have")
    } else if name.starts_with(['.', '-']) || name.ends_with(['.', ' ']) {
        Some("it starts or ends with punctuation")
    } else if is_device(name) {
        Some("Windows reserves it for a device")
    } else {
        None
    }
}

fn grant(item: &Item) -> Grant {
    let rules = |field| match item.value(field) {
        Some(Value::Tools(rules)) => Some(rules.clone()),
        _ => None,
    };
    Grant { allowed: rules(Field::Tools), denied: rules(Field::DeniedTools).unwrap_or_default() }
}

fn no_description(item: &Item) -> Finding {
    let has_frontmatter = item.body.origin.range.start > 0;
    let (lack, help) = if has_frontmatter {
        ("description", "add `description:` and say when to use it; the model chooses by that text")
    } else {
        ("frontmatter", "start the file with `---`, a `description:` line and `---`; or leave it out with `exclude`")
    };
    Finding::new(Rule::InvalidValue, &item.file.first_line(), format!("the {} has no {lack}", item.kind)).help(help)
}
