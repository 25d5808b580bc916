//! What a hook can rely on, by event and host, as a page.

use itertools::Itertools;
use strum::VariantNames;

use crate::base::page::{Page, code};
use crate::base::words::series;
use crate::hosts::Host;
use crate::hosts::hooks::EventRow;
use crate::ir::features::{Feature, Reply};
use crate::ir::hooks::{Event, MatchSubject};

pub fn page(hosts: &[Host]) -> Page {
    let mut page = Page::default();
    page.heading(1, "Hook events and replies");
    page.paragraph(
        "Claude Code has all of these. On another host, `arcus check` reports a hook whose event is missing, or whose \
         code uses something that the host lacks. `exit 2` stands for every way to block.",
    );
    let adapted = hosts.iter().filter(|host| host.hooks.adapter.is_some()).collect_vec();
    let mut missing = Vec::new();
    for event in Event::VARIANTS.iter().filter_map(|name| name.parse::<Event>().ok()) {
        if adapted.iter().any(|host| host.hooks.events.contains_key(&event)) {
            add_event(&mut page, event, &adapted);
        } else {
            missing.push(code(event));
        }
    }
    page.heading(2, "Other events");
    page.paragraph(format!("These run on Claude Code alone: {}.", missing.join(", ")));
    page
}

fn add_event(page: &mut Page, event: Event, hosts: &[&Host]) {
    let features = Feature::all().filter(|feature| feature.is_of(event));
    let (replies, keys): (Vec<_>, Vec<_>) = features.partition(|feature| matches!(feature, Feature::Reply(_)));
    let (with, without): (Vec<&Host>, Vec<&Host>) = hosts.iter().partition(|it| it.hooks.events.contains_key(&event));
    let is_anywhere = |feature: &Feature| with.iter().any(|host| host.hooks.has(event, *feature));
    let nowhere = replies.iter().chain(&keys).filter(|feature| !is_anywhere(feature));

    page.heading(2, code(event));
    page.facts([
        ("Replies", names(replies.iter())),
        ("On Claude Code alone", names(nowhere)),
        ("Never fires on", without.iter().map(|host| &host.name).join(", ")),
    ]);
    let mut rows = Vec::new();
    for host in &with {
        let Some(row) = host.hooks.events.get(&event) else { continue };
        let lacks = |all: &[Feature]| names(all.iter().filter(|it| is_anywhere(it) && !host.hooks.has(event, **it)));
        rows.push(vec![host.name.clone(), lacks(&replies), lacks(&keys), limits(event, row)]);
    }
    page.table(["host", "replies that it lacks", "keys that it lacks", "limits"], rows);
}

fn names<'a>(features: impl Iterator<Item = &'a Feature>) -> String {
    // Only the user sees that reply, and a host without a place for it has it in its log.
    let shown = features.filter(|feature| **feature != Feature::Reply(Reply::Notice));
    shown.map(|feature| code(feature.name())).join(", ")
}

fn limits(event: Event, row: &EventRow) -> String {
    let mut limits = Vec::new();
    if let MatchSubject::Word(key, _) = event.subject() {
        limits.push(format!("`{key}` is {}.", series(row.values.values().unique().map(code), "or")));
    }
    let lacks = row.shortfall.iter().chain(row.lapse.as_ref().map(|lapse| &lapse.effect));
    limits.extend(lacks.map(|lack| format!("The host {lack}.")));
    limits.extend(row.note.clone());
    limits.join("\n")
}
