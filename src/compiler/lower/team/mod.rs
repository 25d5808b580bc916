//! What a team's own folder has besides items, hooks and servers, where Claude Code reads that folder in place.

mod globs;
mod instructions;
pub mod loading;
mod supply;

pub use instructions::faults as instruction_faults;

use super::draft::Draft;
use super::manifest::PluginManifest;
use super::{Fate, FieldFate, Lowered, Unit};
use crate::diagnostics::{Finding, Rule};
use crate::hosts::reader::Reader;
use crate::ir::{Field, Kind, SettingEffect, TeamSetting};
use crate::syntax::emit::{Content, SettingsEntry};

pub fn lower(unit: Unit, manifest: &mut PluginManifest, lowered: &mut Lowered) {
    if !unit.target.project.source_is_in_place {
        return;
    }
    for &reader in &unit.target.readers {
        let is_built = |setting: &&TeamSetting| unit.target.project.is_built(setting.span.path(), reader.host.id);
        for setting in unit.plugin.team.settings.iter().filter(is_built) {
            manifest.add_fate(reader.host.id, settle(unit, reader, setting, &mut lowered.findings));
        }
        disable_servers(unit, reader, lowered);
        instructions::lower(unit, reader, manifest, lowered);
    }
}

/// On Claude Code a subagent gets the project's instructions. Another host may want to be asked.
pub fn give_instructions(draft: &mut Draft) {
    let omits = draft.item.field(Field::OmitInstructions).is_some_and(|flag| !flag.is_default());
    let has_any = draft.unit.target.project.source_is_in_place && !draft.unit.plugin.team.instructions.is_empty();
    if draft.kind() != Kind::Agent || omits || !has_any {
        return;
    }
    for key in draft.readers.iter().filter_map(|reader| reader.host.instructions.agent_key.as_ref()) {
        draft.header.entry(key).or_insert(true.into());
    }
}

fn settle(unit: Unit, reader: Reader, setting: &TeamSetting, findings: &mut Vec<Finding>) -> FieldFate {
    let TeamSetting { key, span, effect, .. } = setting;
    let settled =
        |fate, detail: &str| FieldFate { key: key.clone(), span: span.clone(), fate, detail: detail.to_owned() };
    let name = span.narrow_to(key.rsplit('.').next().unwrap_or_default());
    let finding = match effect {
        _ if unit.target.is_source => return settled(Fate::Kept, ""),
        SettingEffect::Carried => return settled(Fate::Translated, ""),
        SettingEffect::Rules if reader.host.hooks.has_untried_gate() => {
            return settled(Fate::Translated, "a hook is to hold each rule, which no run has shown");
        }
        SettingEffect::Rules => return settled(Fate::Enforced, "a hook holds each rule"),
        SettingEffect::Own => return settled(Fate::Dropped, "it concerns only Claude Code"),
        SettingEffect::Trust => return settled(Fate::Dropped, "trust in one host is never carried to another"),
        SettingEffect::Restricts => {
            Finding::unmasked(Rule::UnenforcedRestriction, &name, format!("`{key}` would hold on Claude Code alone"))
        }
        SettingEffect::Behaves => {
            Finding::unmasked(Rule::IgnoredField, &name, format!("`{key}` would have an effect on Claude Code alone"))
        }
        SettingEffect::Unknown => {
            Finding::unmasked(Rule::IgnoredField, &name, format!("`{key}` does not reach the other hosts")).warning()
        }
    };
    let help = "waive the rule for this file if the other hosts can do without; Claude Code keeps the setting";
    findings.push(finding.for_host(reader.host.id).help(help));
    settled(Fate::Refused, "")
}

/// A host that reads the source's own list of servers has to be told which of them are off.
fn disable_servers(unit: Unit, reader: Reader, lowered: &mut Lowered) {
    let Some(list) = reader.host.servers.place(reader.scope).and_then(|place| place.disables.as_ref()) else { return };
    for name in &unit.plugin.team.disabled_servers {
        let entry = SettingsEntry { keys: list.keys.clone(), in_list: true, value: name.value.as_str().into() };
        let mut artifact = unit.target.artifact(list.file.clone(), Content::Entries(vec![entry]), &name.span);
        artifact.hosts = vec![reader.host.id];
        lowered.artifacts.push(artifact);
    }
}
