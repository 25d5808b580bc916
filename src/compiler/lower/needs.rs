//! What a host asks before it loads an item that is written right: a step by the end user, or a size.

use std::cmp::Reverse;

use itertools::Itertools;

use super::draft::Draft;
use super::{Lowered, Unit};
use crate::base::words::series;
use crate::diagnostics::{Finding, Rule};
use crate::hosts::{Measure, SizeLimit};
use crate::ir::{Field, Item, Kind};

pub fn lower(draft: &mut Draft) {
    // The steps for a skill are about the model's finding it.
    if draft.item.is_user_only() {
        return;
    }
    let kind = draft.kind();
    for reader in draft.unit.target.readers_of(draft.item.file.path()) {
        let host = reader.host;
        for need in host.layout(reader.scope).needs.iter().filter(|need| need.on == kind) {
            let message = format!("{} needs a step by the end user: {}", kind.with_article(), need.step);
            let finding = Finding::new(Rule::NeedsSetting, &draft.item.span(), message)
                .help("tell your users; the install notes that a build writes say so too");
            draft.report(finding.on(host.id, &need.note, &need.evidence));
            draft.lowered.note(host.id, format!("{} {}, so {}.", host.name, need.note, need.step));
        }
    }
}

/// `text` is the item's whole file.
pub fn check_size(draft: &mut Draft, text: &str) {
    let kind = draft.kind();
    for reader in draft.readers.clone() {
        for limit in reader.host.limits(reader.scope).filter(|limit| limit.on == kind && text.len() > limit.most) {
            let most = limit.most;
            let message = match limit.unit {
                Measure::Bytes => format!("the {kind}'s file would have more than {most} bytes"),
                Measure::Characters if text.chars().count() > most => {
                    format!("the {kind} is longer than {most} characters")
                }
                Measure::Characters | Measure::Items | Measure::Listing => continue,
            };
            let place = if kind == Kind::Agent { "a skill" } else { "a file that it points to" };
            let finding = Finding::new(Rule::OverLimit, &draft.item.span(), message);
            draft.report(over(limit, reader.host.id, finding.help(format!("move a part of it into {place}"))));
        }
    }
}

pub fn check_count(unit: Unit, lowered: &mut Lowered) {
    for reader in &unit.target.readers {
        for limit in reader.host.limits(reader.scope).filter(|limit| limit.unit == Measure::Items) {
            let built = lowered.outcomes.iter().filter(|it| it.kind == limit.on && it.host == reader.host.id);
            if built.count() > limit.most {
                let message = format!("the plugin has more than {} {}s", limit.most, limit.on);
                let finding = Finding::new(Rule::OverLimit, &unit.plugin.span, message);
                lowered.findings.push(over(limit, reader.host.id, finding.help("split the plugin")));
            }
        }
    }
}

pub fn check_listing(unit: Unit, lowered: &mut Lowered) {
    let length = |item: &Item| -> usize {
        let texts = [Field::Description, Field::WhenToUse].into_iter().filter_map(|field| item.prose(field));
        texts.map(|text| text.as_str().chars().count()).sum()
    };
    for reader in &unit.target.readers {
        let Some(limit) = reader.host.limits(reader.scope).find(|limit| limit.unit == Measure::Listing) else {
            continue;
        };
        let built = lowered.outcomes.iter().filter(|it| it.host == reader.host.id).filter_map(|it| it.item).dedup();
        let items = built.map(|id| unit.target.catalog.item(id));
        let mut listed = items.filter(|item| item.kind != Kind::Agent && !item.is_user_only()).collect_vec();
        let total: usize = listed.iter().map(|item| length(item) + item.name.len()).sum();
        if total + listed.len() * limit.each <= limit.most {
            continue;
        }
        listed.sort_by_key(|item| Reverse(length(item)));
        let longest = listed.iter().take(3).map(|item| format!("`{}` ({})", item.name, length(item)));
        let message = format!("the names and descriptions of the plugin's skills come to {total} characters");
        let help = format!(
            "shorten the longest: {}; or give the skills that only people start `disable-model-invocation: true`",
            series(longest, "and")
        );
        let finding = Finding::new(Rule::OverLimit, &unit.plugin.span, message).help(help);
        lowered.findings.push(over(limit, reader.host.id, finding));
    }
}

fn over(limit: &SizeLimit, host: &'static str, finding: Finding) -> Finding {
    let finding = finding.on(host, &limit.note, &limit.evidence);
    if limit.loads { finding.warning() } else { finding.unwaivable() }
}
