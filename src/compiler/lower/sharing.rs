//! Outside plugin scope hosts read each other's folders. None may load an item twice, or a copy meant for another.

use super::names::Name;
use super::text::Site;
use super::{Lowered, Target, Unit};
use crate::base::paths::within;
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::source::PROJECT_FOLDER;
use crate::hosts::reader::Reader;
use crate::hosts::{Clash, Quirk, Setting, SharedFolder};
use crate::ir::{Field, Item, ItemId, Kind, Mark, Token};
use crate::syntax::emit::{Content, SettingsEntry};

/// The readers of other targets whose copy of a skill has to be the same, since some host may take either copy.
pub fn twins<'a>(unit: Unit<'a>, id: ItemId) -> Vec<Reader<'a>> {
    let (own, path) = (unit.target, unit.target.catalog.item(id).file.path());
    let is_written = |target: &Target| !target.is_source && target.names.of(id).kind == Kind::Skill;
    let mut twins = Vec::new();
    if !is_written(own) {
        return twins;
    }
    for other in unit.all_targets {
        if is_written(other) && (may_take_from(own, other, path) || may_take_from(other, own, path)) {
            twins.extend(other.readers_of(path));
        }
    }
    twins
}

/// Whether a reader of `taker` may load the copy in `giver` of the skill at `path`, in place of its own.
fn may_take_from(taker: &Target, giver: &Target, path: &str) -> bool {
    let mut folders = taker.readers_of(path).into_iter().flat_map(|it| &it.host.layout(it.scope).also_reads);
    folders.any(|shared| shared.on_clash == Clash::TakesEither && shared.folder == giver.layout.skills)
}

pub fn lower(unit: Unit, lowered: &mut Lowered) {
    for (index, item) in unit.plugin.items.iter().enumerate().filter(|(_, item)| !item.is_broken) {
        let id = ItemId { plugin: unit.index, item: index };
        let meant = unit.target.readers_of(item.file.path());
        for &reader in &unit.target.readers {
            let is_meant = meant.iter().any(|it| it.host.id == reader.host.id);
            let layout = reader.host.layout(reader.scope);
            if !is_meant && (unit.target.is_source || !meant.is_empty()) {
                lowered.findings.push(leaked(item).on(
                    reader.host.id,
                    "loads it from the same folder",
                    &layout.evidence,
                ));
            } else if unit.target.is_source {
                lowered.findings.extend(misread_in_place(reader, item));
            }
            for shared in layout.also_reads.iter().filter(|shared| lies_in(unit, id, shared)) {
                let name = unit.target.names.of(id);
                Overlap { unit, reader, shared, item, name, lowered }.settle(is_meant);
            }
        }
    }
}

/// Whether a copy of the item, or the source file itself, is in a folder.
fn lies_in(unit: Unit, id: ItemId, shared: &SharedFolder) -> bool {
    let item = unit.target.catalog.item(id);
    // No host reads another's nested commands.
    let is_read = |kind| kind == shared.kind && !(kind == Kind::Command && item.stem.contains(':'));
    if unit.target.project.source_is_in_place && within(&shared.folder, PROJECT_FOLDER).is_some() {
        return is_read(item.kind);
    }
    let holds = |target: &Target| {
        target.layout.folder(shared.kind) == Some(&shared.folder) && is_read(target.names.of(id).kind)
    };
    unit.all_targets.iter().any(|target| holds(target) && !target.readers_of(item.file.path()).is_empty())
}

fn leaked(item: &Item) -> Finding {
    let span =
        item.hosts.as_ref().and_then(|hosts| hosts.first()).map_or_else(|| item.span(), |host| host.span.clone());
    Finding::new(
        Rule::LeakedItem,
        &span,
        format!("{} would be loaded by a host that it is not built for", item.kind.with_article()),
    )
}

/// What arcus would mend in a copy, and cannot in a file that its host reads where it lies.
fn misread_in_place(reader: Reader, item: &Item) -> Option<Finding> {
    let mut required = reader.host.rows(item.kind, reader.scope).filter(|row| row.required);
    if let Some(row) = required.find(|row| row.fields.contains(&Field::Name) && item.field(Field::Name).is_none()) {
        let finding = Finding::new(Rule::InvalidValue, &item.span(), format!("the {} has no name", item.kind));
        return Some(
            finding.on(reader.host.id, "does not load it", &row.evidence).help(format!("add `name: {}`", item.name)),
        );
    }
    let quirk = reader.host.quirk(Quirk::FenceAnywhere)?;
    let head = item.file.text().get(..item.body.origin.range.start).filter(|head| !head.is_empty())?;
    let finding = match head.strip_prefix("---") {
        None => {
            Finding::new(Rule::InvalidYaml, &item.file.first_line(), "the frontmatter does not start at the first byte")
                .help("remove what comes before `---`")
        }
        Some(header) => {
            let at = "---".len() + header.trim_end().trim_end_matches('-').find("---")?;
            Finding::new(
                Rule::InvalidYaml,
                &item.file.part(at..at + "---".len()),
                "`---` inside the frontmatter ends it",
            )
            .help("reword it, or write `\\x2d--` in double quotes")
        }
    };
    Some(finding.on(reader.host.id, &quirk.note, &quirk.evidence))
}

/// An item in another host's folder, which `reader` reads as well.
struct Overlap<'a, 'l> {
    unit: Unit<'a>,
    reader: Reader<'a>,
    shared: &'a SharedFolder,
    item: &'a Item,
    name: &'a Name,
    lowered: &'l mut Lowered,
}

impl Overlap<'_, '_> {
    fn settle(&mut self, has_own_copy: bool) {
        let shared = self.shared;
        if let Some(setting) = &shared.turn_off {
            return self.set(setting);
        }
        if !has_own_copy {
            return self.report(leaked(self.item), format!("loads it from `{}`", shared.folder));
        }
        let by_hand = shared.turn_off_by_hand.as_deref().unwrap_or("remove one of the two");
        match shared.on_clash {
            Clash::TakesOwn => {}
            Clash::ListsBoth => {
                self.lowered
                    .note(self.reader.host.id, format!("So that no {} is listed twice, {by_hand}.", shared.kind));
                let message = format!("the {} is listed twice without a setting", shared.kind);
                let finding = Finding::new(Rule::NeedsSetting, &self.item.span(), message);
                self.report(finding, format!("also reads `{}`, unless users {by_hand}", shared.folder));
            }
            // Here it is a command, so the other copy is only to be kept from the model.
            Clash::TakesEither if self.name.kind != shared.kind => {
                if let Some(setting) = &shared.hide {
                    self.set(setting);
                }
            }
            Clash::TakesEither => {
                let Some(span) = untranslated_in_source(self.unit, self.reader, self.item, self.name) else { return };
                // The script puts the translation in the place of the source.
                if self.unit.target.layout.startup_script.is_some() {
                    return;
                }
                self.lowered.note(self.reader.host.id, format!("So that it takes the translated skills, {by_hand}."));
                let message = "a host may take the source of this skill in place of its translation";
                let finding = Finding::new(Rule::LeakedItem, &span, message)
                    .help(format!("reword this for every host; or have users {by_hand}, and waive the rule"));
                self.report(finding, format!("reads `{}` too, and which copy it takes varies", shared.folder));
            }
        }
    }

    fn report(&mut self, finding: Finding, effect: String) {
        self.lowered.findings.push(finding.on(self.reader.host.id, effect, &self.shared.evidence));
    }

    fn set(&mut self, setting: &Setting) {
        let keys = setting.keys.iter().map(|key| key.replace("{name}", &self.name.id)).collect();
        let entry = SettingsEntry { keys, in_list: false, value: setting.value.clone() };
        let mut artifact =
            self.unit.target.artifact(setting.file.clone(), Content::Entries(vec![entry]), &self.item.span());
        artifact.hosts = vec![self.reader.host.id];
        self.lowered.artifacts.push(artifact);
    }
}

/// The first place where a source that is read in place says something else than its translation.
pub fn untranslated_in_source<'a>(unit: Unit<'a>, reader: Reader<'a>, item: &'a Item, name: &'a Name) -> Option<Span> {
    if !unit.target.project.source_is_in_place {
        return None;
    }
    let body = &item.body;
    let site = Site { unit, readers: vec![reader], item: Some((item, name)), lodging: None, kind: name.kind };
    // What depends on being typed is served by a command of the same name.
    let differs = |mark: &&Mark| match &mark.token {
        Token::Only(_) => !body.reaches(mark.range.start, reader.host.id),
        Token::InlineShell | Token::ShellBlock => true,
        Token::Variable { .. } | Token::Reference(_) => site.rewrites(body, mark),
        _ => false,
    };
    Some(body.span(&body.marks.iter().find(differs)?.range))
}
