//! Where the copies of one item for several hosts have drifted apart.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{LoadState, NativeFile, Reading};
use crate::base::paths::file_name;
use crate::base::span::Span;
use crate::base::words::series;
use crate::diagnostics::{Finding, Rule, Severity};
use crate::hosts::{INHERIT, Offered};
use crate::ir::{Field, Gap, Intent, McpTool, ModelRelease, Power, Tier, gaps};

/// Holds each copy of an item against the first. Every finding points at both.
pub fn drift(files: &[&NativeFile]) -> Vec<Finding> {
    let mut loaded = files.iter().filter(|file| file.author().state == LoadState::Loaded && !file.is_readme());
    let Some(first) = loaded.next() else { return Vec::new() };
    let mut findings = Vec::new();
    for other in loaded {
        let differences = [powers(first, other), powers(other, first), model(first, other), body(first, other)];
        for Difference { message, severity, sites } in differences.into_iter().flatten() {
            for (file, span) in sites {
                let finding = Finding::new(Rule::DriftedCopy, &span, &message).for_host(file.author().id());
                findings.push(finding.with_severity(severity));
            }
        }
    }
    findings
}

/// The powers that `one` holds and `other` does not, leaving out those that no file could make the same.
pub fn powers_beyond(one: &Reading, other: &Reading) -> BTreeSet<Power> {
    let mut powers = BTreeSet::new();
    let (Some(wide), Some(narrow)) = (one.access(&[]), other.access(&[])) else { return powers };
    let (own_rows, other_rows) = (&one.reader.host.tools.rows, &other.reader.host.tools.rows);
    for gap in gaps(&Intent::like([&narrow]), &wide) {
        let Gap::GainsPower(power) = gap else { continue };
        let is_by_reading = power == Power::Skill && own_rows.iter().chain(other_rows).any(|row| row.loads_skills);
        // With no allowlist, a host may keep back what the other gives unasked.
        let is_unasked = other_rows.iter().any(|row| row.power == Some(power) && row.offered == Offered::ByDefault);
        let is_by_request = !is_unasked && wide.is_open_to_mcp() && narrow.is_open_to_mcp();
        if other.reader.host.offers(power) && !is_by_reading && !is_by_request {
            powers.insert(power);
        }
    }
    powers
}

struct Difference<'a> {
    message: String,
    severity: Severity,
    sites: [(&'a NativeFile<'a>, Span); 2],
}

fn powers<'a>(wider: &'a NativeFile, narrower: &'a NativeFile) -> Option<Difference<'a>> {
    let asked = [wider.named_mcp(), narrower.named_mcp()].concat();
    let (wide, narrow) = (wider.author().access(&asked)?, narrower.author().access(&asked)?);
    let gaps = gaps(&Intent::like([&narrow]), &wide);
    let mut more = powers_beyond(wider.author(), narrower.author()).iter().map(Power::to_string).collect_vec();
    let mut servers = BTreeSet::new();
    for gap in &gaps {
        match gap {
            Gap::UnlimitedPower(power) => more.push(format!("unlimited {power}")),
            Gap::GainsMcp(call) => servers.extend(call.name()),
            _ => {}
        }
    }
    let mut severity = Severity::Error;
    if gaps.contains(&Gap::GainsMcp(McpTool::ANY)) {
        // Some hosts have no way to leave the user's servers open beside a list.
        if more.is_empty() {
            severity = Severity::Warning;
        }
        more.push("every MCP server".to_owned());
    } else {
        more.extend(servers.iter().map(|name| format!("MCP `{name}`")));
    }
    if more.is_empty() {
        return None;
    }
    let (wide, narrow, more) = (&wider.folder, &narrower.folder, series(more, "and"));
    let message = format!("the copy in `{wide}` has {more}, and the one in `{narrow}` does not");
    Some(Difference { message, severity, sites: [wider, narrower].map(|file| (file, file.tools_span())) })
}

fn model<'a>(first: &'a NativeFile, other: &'a NativeFile) -> Option<Difference<'a>> {
    first.author().key_for(Field::Model)?;
    other.author().key_for(Field::Model)?;
    let (one, two) = (pinned_model(first), pinned_model(other));
    let is_same = match (&one, &two) {
        (Some(one), Some(two)) => is_same_model(one, two),
        _ => one == two,
    };
    if is_same {
        return None;
    }
    let [one, two] = [one, two].map(|id| id.map_or("no model".to_owned(), |id| format!("`{id}`")));
    let message = format!("the copy in `{}` pins {one}, and the one in `{}` {two}", first.folder, other.folder);
    let sites = [first, other].map(|file| (file, file.key_span(file.written_model().map_or("name", |(key, _)| key))));
    Some(Difference { message, severity: Severity::Warning, sites })
}

/// A model that a host cannot resolve has a finding of its own, so what is written counts.
fn pinned_model(file: &NativeFile) -> Option<String> {
    if let Some(id) = file.author().model() {
        return Some(id);
    }
    let (_, written) = file.written_model()?;
    (written != INHERIT).then(|| written.to_owned())
}

/// Whichever host or provider spells each.
fn is_same_model(one: &str, two: &str) -> bool {
    if let (Some(one), Some(two)) = (ModelRelease::of(one), ModelRelease::of(two)) {
        return one == two;
    }
    let bare = |id: &str| file_name(id).split(" (").next().unwrap_or(id).to_lowercase().replace(' ', "-");
    bare(one) == bare(two) || Tier::of(one).is_some_and(|tier| Some(tier) == Tier::of(two))
}

fn body<'a>(first: &'a NativeFile, other: &'a NativeFile) -> Option<Difference<'a>> {
    let (one, two) = (lines(&first.body), lines(&other.body));
    let common = one.iter().zip(&two).take_while(|(one, two)| one.text() == two.text()).count();
    if common == one.len() && common == two.len() {
        return None;
    }
    let site = |file: &'a NativeFile, lines: &[Span]| {
        (file, lines.get(common).or(lines.last()).cloned().unwrap_or_else(|| file.span.first_line()))
    };
    let message = format!("the copies in `{}` and `{}` have different bodies", first.folder, other.folder);
    Some(Difference { message, severity: Severity::Warning, sites: [site(first, &one), site(other, &two)] })
}

/// Without blank lines, and without the white space at the end of each.
fn lines(body: &Span) -> Vec<Span> {
    let (mut lines, mut at) = (Vec::new(), 0);
    for line in body.text().split_inclusive('\n') {
        if !line.trim_end().is_empty() {
            lines.push(body.part(at..at + line.trim_end().len()));
        }
        at += line.len();
    }
    lines
}
