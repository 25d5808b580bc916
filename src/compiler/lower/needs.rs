//! What a host asks before it loads an item that is written right: a step by the end user, or a size.

use super::draft::Draft;
use super::{Lowered, Unit};
use crate::diagnostics::{Finding, Rule};
use crate::hosts::LongSkill;
use crate::ir::Kind;

pub fn lower(draft: &mut Draft) {
    let kind = draft.kind();
    for reader in draft.unit.target.readers_of(draft.item.file.path()) {
        let host = reader.host;
        // The steps for a skill are about the model's finding it.
        let needs = host.layout(reader.scope).needs.iter().filter(|need| need.on == kind && !draft.item.is_user_only());
        for need in needs.collect::<Vec<_>>() {
            let message = format!("{} needs a step by the end user: {}", kind.with_article(), need.step);
            let finding = Finding::new(Rule::NeedsSetting, &draft.item.span(), message)
                .help("the output's install notes say so; allow the rule once your users know");
            draft.report(finding.on(host.id, &need.note, &need.evidence));
            draft.lowered.notes.push((host.id, format!("{} {}, so {}.", host.name, need.note, need.step)));
        }
    }
}

pub fn check_size(draft: &mut Draft, text: &str) {
    for reader in if draft.kind() == Kind::Skill { draft.readers.clone() } else { Vec::new() } {
        let is_over = |limit: &&LongSkill| text.len() > limit.characters && text.chars().count() > limit.characters;
        let Some(limit) = reader.host.text.long_skill.as_ref().filter(is_over) else { continue };
        let message = format!("the skill is longer than {} characters", limit.characters);
        let finding = Finding::new(Rule::OverLimit, &draft.item.span(), message).warning();
        let finding = finding.help("move a part of it into a file that it points to");
        draft.report(finding.on(reader.host.id, &limit.note, &limit.evidence));
    }
    let layout = draft.unit.target.layout;
    if let Some(limit) = layout.agent_bytes.filter(|limit| draft.kind() == Kind::Agent && text.len() > *limit) {
        let message = format!("the agent's file would have more than {limit} bytes");
        let finding = Finding::new(Rule::OverLimit, &draft.item.span(), message).help("move a part of it into a skill");
        draft.report(dropping(draft.unit, finding));
    }
}

pub fn check_count(unit: Unit, lowered: &mut Lowered) {
    let agents = || lowered.outcomes.iter().filter(|outcome| outcome.kind == Kind::Agent).count();
    if let Some(limit) = unit.target.layout.agent_count.filter(|limit| agents() > *limit) {
        let finding =
            Finding::new(Rule::OverLimit, &unit.plugin.span, format!("the plugin has more than {limit} agents"));
        lowered.findings.push(dropping(unit, finding.help("split the plugin")));
    }
}

fn dropping(unit: Unit, finding: Finding) -> Finding {
    let hosts = unit.target.readers.iter().map(|reader| reader.host.id);
    hosts.fold(finding.unwaivable(), |finding, host| finding.on(host, "does not load it", &unit.target.layout.evidence))
}
