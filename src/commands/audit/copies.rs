//! Copies of one item for several hosts, and where they have drifted apart.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;

use super::Audit;
use crate::base::span::Span;
use crate::base::words::series;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::manifest;
use crate::frontend::native::{File, Reading, State};
use crate::hosts::Offered;
use crate::hosts::reader::Powers;
use crate::ir::{Field, Kind, Model, Power, Release};

impl Audit<'_> {
    pub(super) fn copies(&self) -> Vec<Finding> {
        // What arcus wrote differs on purpose, and `check --drift` watches over it.
        let root = &self.survey.root;
        let built: HashSet<_> = manifest::records_in(root.files, &root.path).into_iter().map(|it| it.path).collect();
        let is_chosen = |file: &&File| self.hosts.contains(&file.author().id());
        let items = self.survey.items().into_iter().map(|files| files.into_iter().filter(is_chosen).collect_vec());
        let by_hand = items.filter(|files| files.iter().filter(|file| built.contains(&file.path)).count() == 0);
        by_hand.flat_map(|files| drift(&files)).chain(self.namesakes()).collect()
    }

    fn namesakes(&self) -> Vec<Finding> {
        let agents = self.survey.files.iter().filter(|file| file.kind == Kind::Agent && !file.is_readme());
        let groups = agents.into_group_map_by(|file| (&file.folder, file.name())).into_values();
        let finding = |file: &File| {
            let message = format!("two agents in one folder have the name `{}`", file.name());
            let finding = Finding::new(Rule::NameCollision, &file.key_span("name"), message).help("rename one");
            finding.for_host(file.author().id()).waivable()
        };
        groups.filter(|files| files.len() > 1).flatten().map(finding).collect()
    }
}

/// The powers that `one` holds and `other` does not, leaving out those that no file could make the same.
pub fn beyond(one: &Reading, other: &Reading) -> BTreeSet<Power> {
    let (Some(held), Some(others)) = (one.powers(&[]), other.powers(&[])) else { return BTreeSet::new() };
    let rows = || [one, other].into_iter().flat_map(|reading| &reading.reader.host.tools.rows);
    let is_open = |reading: &Reading| reading.reader.access(&reading.header).is_open_to_mcp();
    let is_by_request = |power: Power| {
        let mut rows = other.reader.host.tools.rows.iter().filter(|row| row.power == Some(power));
        rows.all(|row| row.offered != Offered::ByDefault) && is_open(one) && is_open(other)
    };
    let is_by_reading = |power: Power| power == Power::Skill && rows().any(|row| row.loads_skills);
    held.held
        .difference(&others.held)
        .copied()
        .filter(|it| other.reader.host.offers(*it) && !is_by_reading(*it) && !is_by_request(*it))
        .collect()
}

/// Holds each copy of an item against the first. Every finding points at both.
pub fn drift(files: &[&File]) -> Vec<Finding> {
    let mut loaded = files.iter().filter(|file| file.author().state == State::Loaded && !file.is_readme());
    let Some(first) = loaded.next() else { return Vec::new() };
    let mut findings = Vec::new();
    for other in loaded {
        let differences = [powers(first, other), powers(other, first), model(first, other), body(first, other)];
        for Difference { message, is_power, sites } in differences.into_iter().flatten() {
            for (file, span) in sites {
                let finding = Finding::new(Rule::DriftedCopy, &span, &message).for_host(file.author().id());
                findings.push(if is_power { finding } else { finding.warning() });
            }
        }
    }
    findings
}

struct Difference<'a> {
    message: String,
    is_power: bool,
    sites: [(&'a File<'a>, Span); 2],
}

fn powers<'a>(wider: &'a File, narrower: &'a File) -> Option<Difference<'a>> {
    let known = [wider.named_mcp(), narrower.named_mcp()].concat();
    let (wide, narrow) = (wider.author().powers(&known)?, narrower.author().powers(&known)?);
    let is_whole = |powers: &Powers, power| powers.held.contains(power) && !powers.limited.contains(power);
    let unlimited = narrow.limited.iter().filter(|power| is_whole(&wide, power)).map(|it| format!("unlimited {it}"));
    let mut more =
        beyond(wider.author(), narrower.author()).iter().map(Power::to_string).chain(unlimited).collect_vec();
    let is_power = !more.is_empty();
    if wide.any_mcp && !narrow.any_mcp {
        more.push("every MCP server".to_owned());
    } else {
        more.extend(wide.mcp.difference(&narrow.mcp).map(|name| format!("MCP `{name}`")));
    }
    let (wide, narrow) = (&wider.folder, &narrower.folder);
    (!more.is_empty()).then(|| Difference {
        message: format!("the copy in `{wide}` has {}, and the one in `{narrow}` does not", series(&more, "and")),
        is_power: is_power || !more.iter().eq(["every MCP server"]),
        sites: [wider, narrower].map(|file| (file, file.tools_span())),
    })
}

fn model<'a>(first: &'a File, other: &'a File) -> Option<Difference<'a>> {
    // A model that a host cannot resolve has a finding of its own, so what is written counts.
    let written =
        |file: &File| file.written_model().map(|(_, id)| id.to_owned()).filter(|id| id != crate::hosts::INHERIT);
    let [one, two] = [first, other].map(|file| file.author().model().or_else(|| written(file)));
    let tier = |id: &str| id.parse().ok().or_else(|| Model::Named(id.to_owned()).tier());
    let bare = |id: &str| {
        let name = id.rsplit('/').next().unwrap_or(id).split(" (").next().unwrap_or(id);
        name.to_lowercase().replace(' ', "-")
    };
    let is_same = match (&one, &two) {
        (Some(one), Some(two)) => match Release::of(one).zip(Release::of(two)) {
            Some((one, two)) => one == two,
            None => bare(one) == bare(two) || tier(one).is_some_and(|it| Some(it) == tier(two)),
        },
        _ => one == two,
    };
    let pins = |id: &Option<String>| id.as_ref().map_or("no model".to_owned(), |id| format!("`{id}`"));
    let span = |file: &File| file.key_span(file.written_model().map_or("name", |(key, _)| key));
    let can_pin = [first, other].iter().all(|file| file.author().key_for(Field::Model).is_some());
    (can_pin && !is_same).then(|| Difference {
        message: format!(
            "the copy in `{}` pins {}, and the one in `{}` {}",
            first.folder,
            pins(&one),
            other.folder,
            pins(&two)
        ),
        is_power: false,
        sites: [first, other].map(|file| (file, span(file))),
    })
}

fn body<'a>(first: &'a File, other: &'a File) -> Option<Difference<'a>> {
    let lines = |file: &'a File| {
        let starts = file
            .body
            .text()
            .split_inclusive('\n')
            .scan(0, |at, line| Some((std::mem::replace(at, *at + line.len()), line)));
        starts.map(|(at, line)| file.body.part(at..at + line.trim_end().len())).filter(|line| !line.range.is_empty())
    };
    let pair = lines(first)
        .zip_longest(lines(other))
        .find(|pair| pair.as_ref().both().is_none_or(|(a, b)| a.text() != b.text()))?;
    let (one, two) = pair.left_and_right();
    let site = |file: &'a File, line: Option<Span>| {
        (file, line.or_else(|| lines(file).last()).unwrap_or(file.span.first_line()))
    };
    Some(Difference {
        message: format!("the copies in `{}` and `{}` have different bodies", first.folder, other.folder),
        is_power: false,
        sites: [site(first, one), site(other, two)],
    })
}
