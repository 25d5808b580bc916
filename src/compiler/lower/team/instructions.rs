//! Brings each instruction of the source to one host exactly once.

use std::collections::{HashMap, HashSet};

use indicatif::DecimalBytes;
use itertools::Itertools;

use super::loading::{self, Arrival, LoadingHabits, paragraphs, squeezed};
use super::supply::{self, Missing};
use crate::base::words::quoted;
use crate::compiler::lower::manifest::PluginManifest;
use crate::compiler::lower::text::Site;
use crate::compiler::lower::{Fate, FieldFate, Lowered, Unit};
use crate::diagnostics::{Finding, Rule};
use crate::hosts::Host;
use crate::hosts::reader::Reader;
use crate::ir::Kind;

pub fn lower<'a>(unit: Unit<'a>, reader: Reader<'a>, manifest: &mut PluginManifest, lowered: &mut Lowered) {
    let (host, site) =
        (reader.host, Site { unit, readers: vec![reader], item: None, lodging: None, kind: Kind::Plugin });
    let mut source = loading::source(&unit.plugin.team);
    source.retain(|it| unit.target.project.is_built(it.file.text.origin.path(), host.id));
    let Loaded { arrivals, is_listed } = loaded(&site, &source);
    lowered.findings.extend(faults(host, &arrivals));
    let there: HashSet<_> =
        arrivals.iter().filter(|it| it.is_certain).flat_map(|it| paragraphs(it.file.text.as_str())).collect();

    let by_text = arrivals.iter().into_group_map_by(|it| it.file.text.as_str());
    let mut missing = Vec::new();
    for wanted in &source {
        let text = &wanted.file.text;
        let alike = by_text.get(text.as_str()).into_iter().flatten();
        let own = alike.filter(|it| it.paths.is_empty() || it.paths == wanted.paths).max_by_key(|it| it.is_certain);
        if let Some(span) = own.and_then(|_| site.first_change(text)) {
            let message = "a host loads this file as it is, with text that is not meant for it";
            let finding = Finding::new(Rule::LeakedItem, &span, message).help("say in the text which host is meant");
            let finding = finding.on(host.id, "reads the source file itself", &host.instructions.evidence);
            lowered.findings.push(if text.has_only_references() { finding.warning() } else { finding });
        }
        let (fate, detail) = if own.is_some_and(|it| it.is_certain) {
            (Fate::Kept, String::new())
        } else {
            let piece = Missing::new(
                wanted,
                copy_of(&site, wanted, &there, lowered),
                site.first_change(text).is_none(),
                own.is_some(),
            );
            let settled = piece.fate(host);
            missing.push(piece);
            settled
        };
        manifest.add_fate(host.id, FieldFate { key: wanted.path.to_owned(), span: text.origin.clone(), fate, detail });
    }
    supply::lower(unit, reader, &missing, is_listed, lowered);

    let supplied = missing
        .iter()
        .filter(|_| host.instructions.supply.is_some())
        .map(|it| (it.arrival.path, it.text.len(), it.is_always(host)));
    let by_itself = arrivals
        .iter()
        .filter(|it| it.is_certain)
        .map(|it| (it.path, it.file.text.as_str().len(), it.paths.is_empty()));
    let (always, on_read): (Vec<_>, Vec<_>) = by_itself.chain(supplied).partition(|(.., is_always)| *is_always);
    for (files, when) in [(always, "at the start"), (on_read, "when the model reads a file that they are for")] {
        if !files.is_empty() {
            let size = DecimalBytes(files.iter().map(|(_, size, _)| *size as u64).sum());
            let names = quoted(files.iter().map(|(path, ..)| path), "and");
            manifest.remarks.push((host.id, format!("{size} of instructions are loaded {when}: {names}")));
        }
    }
}

struct Loaded<'a> {
    arrivals: Vec<Arrival<'a>>,
    /// That includes the places which have to be listed in a setting.
    is_listed: bool,
}

/// Listing the source's own files is better than a copy, as long as they are right for the host and nothing is repeated.
fn loaded<'a>(site: &Site<'a>, source: &[Arrival]) -> Loaded<'a> {
    let (team, table) = (&site.unit.plugin.team, &site.readers[0].host.instructions);
    let plain = loading::by_default(team, table);
    let listed = loading::arrivals(team, table.loads.iter(), LoadingHabits::of(table));
    let is_right =
        |it: &Arrival| site.first_change(&it.file.text).is_none() && source.iter().any(|wanted| wanted.path == it.path);
    let is_listed = listed.len() > plain.len()
        && listed[plain.len()..].iter().all(is_right)
        && repeats(&listed).len() == repeats(&plain).len();
    Loaded { arrivals: if is_listed { listed } else { plain }, is_listed }
}

/// A text for this host, without the paragraphs that the team's own files give it already.
fn copy_of(site: &Site, wanted: &Arrival, there: &HashSet<String>, lowered: &mut Lowered) -> String {
    let mut text = site.render(&wanted.file.text, &mut lowered.findings).replace("\r\n", "\n");
    if wanted.file.only_imports() {
        return String::new();
    }
    // What it imports comes by itself, and a host would look for the path beside the copy.
    for import in &wanted.file.imports {
        text = text.replace(import.span.text(), &import.span.text()[1..]);
    }
    let mut kept = Vec::<String>::new();
    for block in loading::blocks(&text) {
        // "Never run this:" means nothing without what follows it.
        let is_announced = kept.last().is_some_and(|before| before.trim_end().ends_with(':'));
        if is_announced || block.trim_end().ends_with(':') || !there.contains(&squeezed(&block)) {
            kept.push(block);
        }
    }
    kept.join("\n\n").trim().to_owned()
}

/// Each file that mostly repeats an earlier one, with that one.
fn repeats<'s, 'a>(arrivals: &'s [Arrival<'a>]) -> Vec<[&'s Arrival<'a>; 2]> {
    let (mut first_with, mut pairs) = (HashMap::<String, usize>::new(), Vec::new());
    // Files for different paths rarely meet.
    for (at, arrival) in arrivals.iter().enumerate().filter(|(_, it)| it.is_certain && it.paths.is_empty()) {
        let text = arrival.file.text.as_str();
        let mut own = paragraphs(text).collect_vec();
        if own.is_empty() && arrival.file.imports.is_empty() && !text.trim().is_empty() {
            own.push(squeezed(text));
        }
        let earlier = own.iter().filter_map(|paragraph| first_with.get(paragraph)).collect_vec();
        if let Some(&&first) = earlier.first().filter(|_| earlier.len() * 2 > own.len()) {
            pairs.push([arrival, &arrivals[first]]);
        }
        for paragraph in own {
            first_with.entry(paragraph).or_insert(at);
        }
    }
    pairs
}

/// What is wrong with the files that the host loads by itself.
pub fn faults(host: &Host, arrivals: &[Arrival]) -> Vec<Finding> {
    let (table, mut findings) = (&host.instructions, Vec::new());
    for [again, first] in repeats(arrivals) {
        let repeat = |span| Finding::new(Rule::RepeatedInstructions, &span, "the model gets this text twice");
        let mut imports = arrivals.iter().flat_map(|it| &it.file.imports);
        findings.push(match imports.find(|import| again.path == first.path && import.path == again.path) {
            Some(import) => repeat(import.span.clone())
                .on(host.id, "loads it both by itself and as an import", &table.evidence)
                .help("take out the import if Claude Code loads the file without it, as it does a rule; or make one file a link to the other"),
            None => repeat(again.file.text.origin.first_line()).on(host.id, format!("loads `{}` too", first.path), &table.evidence),
        });
    }
    let Some(limit) = table.limit else { return findings };
    for arrival in arrivals.iter().filter(|it| it.file.text.as_str().len() > limit) {
        let at = arrival.file.text.as_str().floor_char_boundary(limit);
        let finding = Finding::new(
            Rule::OverLimit,
            &arrival.file.text.origin.part(at..at),
            "the instructions go on past a host's limit",
        )
        .help("move a part of them into `.claude/rules/`, which arcus brings to the host in another way");
        findings.push(finding.on(host.id, format!("cuts the file after {limit} bytes"), &table.evidence));
    }
    findings
}
