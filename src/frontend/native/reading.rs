//! One file as one host takes it.

use itertools::Itertools;
use serde_json::Value;

use super::NativeFile;
use super::meant::Surface;
use super::places::LoadPlace;
use crate::diagnostics::Finding;
use crate::hosts::reader::{self, Fault, Header, Meaning, Reader};
use crate::hosts::{Cost, FieldRow, ListFormat, Quirk, QuirkRow, SharedFolder, ToolRow};
use crate::ir::{Access, Field, Guard, Intent, Kind, McpTool, Power, Scope, Writing};

pub struct Reading<'a> {
    pub reader: Reader<'a>,
    /// What the file is to this host, where a command may be a skill.
    pub kind: Kind,
    /// Set when the file lies in another host's folder.
    pub shared: Option<&'a SharedFolder>,
    /// The keys that the host acts on, respelled for the reader.
    pub header: Header,
    /// A generated guard that holds the agent to more than its header does.
    pub guard: Option<Guard>,
    pub state: LoadState,
    pub lapses: Vec<Lapse<'a>>,
    /// A setting, or a namesake in its own folder, keeps the file from the host.
    pub is_hidden: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum LoadState {
    Loaded,
    /// The table does not say what becomes of such a file.
    Unknown,
    Dropped,
    StopsHost,
}

/// A way in which a host fails to take a file as it is meant.
pub enum Lapse<'a> {
    /// The header does not parse.
    Unparsed,
    /// The host sees less than the whole header, for this reason or because it does not start the file.
    Unseen(Option<Quirk>),
    EmptyBody,
    /// The key of this row turns the file off.
    Unloaded(&'a FieldRow),
    /// With what it leads to.
    Fault(Fault<'a>, LoadState),
}

/// An allowlist, a denylist or a map of rules, as it is written.
pub struct ToolList<'a> {
    pub key: &'a str,
    pub denies: bool,
    pub entries: Vec<String>,
}

impl<'a> Reading<'a> {
    pub(super) fn of(file: &NativeFile, place: &LoadPlace<'a>, surface: &Surface) -> Self {
        let LoadPlace { reader, shared, kind, .. } = *place;
        let kind = if reader.host.rows(kind, reader.scope).next().is_some() { kind } else { Kind::Skill };
        let (header, state, lapses) = (Header::new(), LoadState::Unknown, Vec::new());
        let mut reading = Self { reader, kind, shared, header, guard: None, state, lapses, is_hidden: false };
        if !surface.is_unreadable {
            reading.state = LoadState::Loaded;
            reading.parse(file, surface);
        }
        if reading.state == LoadState::Loaded {
            reading.validate(file);
        }
        reading.header = reader.respelled(kind, &file.folder, std::mem::take(&mut reading.header));
        reading
    }

    fn quirk(&self, quirk: Quirk) -> Option<&'a QuirkRow> {
        self.reader.host.quirk(quirk).filter(|row| !row.spares.contains(&self.kind))
    }

    fn has(&self, quirk: Quirk) -> bool {
        self.quirk(quirk).is_some()
    }

    /// Limits a finding to this host, with what its loader does where the table says.
    pub fn with_quirk(&self, finding: Finding, quirk: Quirk) -> Finding {
        if self.has(quirk) { self.reader.host.with_quirk(finding, quirk) } else { finding.for_host(self.id()) }
    }

    fn parse(&mut self, file: &NativeFile, surface: &Surface) {
        if surface.has_mark && self.has(Quirk::ByteOrderMark) && !file.header.is_empty() {
            return self.lapses.push(Lapse::Unseen(Some(Quirk::ByteOrderMark)));
        }
        let mut awkward = file.entries.iter().filter(|entry| entry.is_awkward).peekable();
        let is_repaired = awkward.peek().is_some() && awkward.all(|entry| self.repairs(entry.value.text()));
        let is_invalid = file.fault.is_some() && file.header.is_empty();
        match reader::parse(self.reader, self.kind, file.span.text()) {
            Ok((header, _)) if !is_invalid => {
                let is_cut = file.header.keys().any(|key| !header.contains_key(key));
                if is_cut {
                    let ends_early = self.has(Quirk::FenceAnywhere) && !header.is_empty();
                    self.lapses.push(Lapse::Unseen(ends_early.then_some(Quirk::FenceAnywhere)));
                }
                self.header = header;
            }
            Err(_) if is_repaired => {
                self.header = file.header.clone();
            }
            _ => {
                self.lapses.push(Lapse::Unparsed);
                self.state = self.outcome(Quirk::InvalidYaml).unwrap_or(LoadState::Unknown);
            }
        }
    }

    /// Whether the host takes a value that strict YAML rejects.
    fn repairs(&self, value: &str) -> bool {
        self.has(Quirk::RepairsValues) || (self.has(Quirk::RepairsColons) && value.starts_with(char::is_alphanumeric))
    }

    fn validate(&mut self, file: &NativeFile) {
        for fault in reader::faults(self.reader, self.kind, &self.header) {
            let state = match &fault {
                Fault::UnknownKey(_) => self.outcome(Quirk::UnknownKey),
                Fault::WrongType(_) => self.outcome(Quirk::WrongType),
                // The host loads a plugin's file with none of its keys, so it needs none of them there.
                Fault::Missing(_) if self.reader.scope == Scope::Plugin && self.loses_keys() => continue,
                Fault::Missing(_) => Some(LoadState::Dropped),
                Fault::OverLimit(_) => None,
            };
            let state = state.unwrap_or(LoadState::Loaded);
            self.state = self.state.max(state);
            self.lapses.push(Lapse::Fault(fault, state));
        }
        let set = self.header.iter().filter(|(_, value)| **value == true);
        if let Some(row) = set.filter_map(|(key, _)| self.row(key)).find(|row| row.unloads) {
            self.state = self.state.max(LoadState::Dropped);
            self.lapses.push(Lapse::Unloaded(row));
        }
        if self.unknown_entries(file) > 0 {
            self.state = self.state.max(self.outcome(Quirk::UnknownTool).unwrap_or(LoadState::Loaded));
        }
        let least = self.reader.host.quirk(Quirk::EmptyBody).map_or(0, |row| row.shorter_than.unwrap_or(1));
        if self.kind == Kind::Agent && file.body.text().trim().chars().take(least).count() < least {
            let state = self.outcome(Quirk::EmptyBody);
            let list = self.key_for(Field::Tools).and_then(|key| self.header.shift_remove(key));
            if state.is_some() || list.is_some() {
                self.lapses.push(Lapse::EmptyBody);
            }
            self.state = self.state.max(state.unwrap_or(LoadState::Loaded));
        }
    }

    fn loses_keys(&self) -> bool {
        self.outcome(Quirk::InvalidYaml) == Some(LoadState::Loaded)
    }

    /// What a fault leads to, where the table says.
    pub fn outcome(&self, quirk: Quirk) -> Option<LoadState> {
        Some(match self.quirk(quirk)?.outcome? {
            Cost::DropsFile => LoadState::Dropped,
            Cost::StopsHost => LoadState::StopsHost,
            Cost::LosesKeys => LoadState::Loaded,
        })
    }

    pub fn id(&self) -> &'static str {
        self.reader.host.id
    }

    pub fn is_own(&self) -> bool {
        self.shared.is_none()
    }

    /// The host loads the file and sees its whole header.
    pub fn is_whole(&self) -> bool {
        self.state == LoadState::Loaded && self.lapses.iter().all(|lapse| matches!(lapse, Lapse::Fault(..)))
    }

    pub fn key_for(&self, field: Field) -> Option<&'a str> {
        self.reader.host.key_for(self.kind, self.reader.scope, field)
    }

    pub fn row(&self, key: &str) -> Option<&'a FieldRow> {
        self.reader.host.key(self.kind, self.reader.scope, key)
    }

    /// `None` unless the host loads the file as an agent.
    pub fn access(&self, asked: &[McpTool]) -> Option<Access<'a>> {
        if self.kind != Kind::Agent || self.state != LoadState::Loaded {
            return None;
        }
        Some(self.reader.guarded_access(&self.header, self.guard.as_ref(), asked).into_offered())
    }

    /// What an agent's lists say by themselves, without the keys for which the host adds tools.
    pub fn intent(&self, file: &NativeFile) -> Intent<'a> {
        let mut header = self.header.clone();
        header.retain(|key, _| self.row(key).is_none_or(|row| row.adds_tools.is_empty()));
        let listed = self.reader.access(&header, &[]);
        let mut intent = Intent::like([&listed]);

        let lists = self.lists(file);
        // Rules that close everything else as well are an allowlist, which merely leaves writing out.
        let is_allowlist = self.reader.host.tools.format == ListFormat::Rules && !listed.is_open_to_mcp();
        let mut jobs = listed.tools_with(Power::Write).flat_map(|tool| tool.jobs);
        let has_main_tool = jobs.any(|job| !job.is_sibling());
        if !is_allowlist && !has_main_tool && lists.iter().any(|list| self.denies_writing(list)) {
            intent.writing = Writing::Denied;
            // Whoever denies the main tools means the lesser ones too, unless they are granted by name.
            if !lists.iter().any(|list| !list.denies && self.writing_tools(list).next().is_some()) {
                intent.powers.remove(&Power::Write);
            }
        }
        intent
    }

    /// As in a source, the denial of a lesser tool such as `NotebookEdit` says nothing about writing as a whole.
    pub fn denies_writing(&self, list: &ToolList) -> bool {
        list.denies && self.writing_tools(list).any(|row| row.does.iter().any(|job| !job.is_sibling()))
    }

    /// The tools that write, of those that a list selects.
    fn writing_tools(&self, list: &ToolList) -> impl Iterator<Item = &ToolRow> {
        let rows = list.entries.iter().flat_map(|entry| self.reader.host.tools.selected_by(entry));
        rows.filter(|row| row.power == Some(Power::Write))
    }

    /// The header that the host would act on if it took the file as it is meant.
    pub fn meant(&self, file: &NativeFile) -> Header {
        self.reader.respelled(self.kind, &file.folder, file.header.clone())
    }

    pub fn model(&self) -> Option<String> {
        if self.state == LoadState::Loaded { self.reader.model(self.kind, &self.header) } else { None }
    }

    /// The lists of an agent that this host reads.
    pub fn lists(&self, file: &NativeFile) -> Vec<ToolList<'a>> {
        let mut lists = Vec::new();
        if self.kind == Kind::Agent {
            // A map of rules has one key for both.
            let (allows, denies) = (self.key_for(Field::Tools), self.key_for(Field::DeniedTools));
            for key in allows.into_iter().chain(denies).dedup() {
                if let Some(value) = file.header.get(key)
                    && self.row(key).is_some_and(|row| row.accepts(value))
                {
                    lists.push(ToolList {
                        key,
                        denies: Some(key) == denies,
                        entries: self.reader.written_entries(value),
                    });
                }
            }
        }
        if let Some(switches) = &self.reader.host.loading.switches
            && let Some(Value::Object(names)) = file.header.get(&switches.key)
        {
            let entries = names.keys().filter(|name| !switches.aliases.contains_key(*name)).cloned().collect();
            lists.push(ToolList { key: &switches.key, denies: true, entries });
        }
        lists
    }

    pub fn unknown_entries(&self, file: &NativeFile) -> usize {
        let entries = self.lists(file).into_iter().flat_map(|list| list.entries);
        entries.filter(|entry| self.reader.meaning(&file.folder, entry) == Meaning::Unknown).count()
    }
}
