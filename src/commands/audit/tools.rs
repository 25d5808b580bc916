//! An agent's tool lists: entries that mean nothing, and powers that differ from what the lists say.

use itertools::Itertools;

use super::{FileAudit, Harm};
use crate::base::words::{nearest, quoted, series};
use crate::diagnostics::{Finding, Rule};
use crate::frontend::native::{LoadState, Reading, ToolList, powers_beyond};
use crate::hosts::Quirk;
use crate::hosts::reader::Meaning;
use crate::ir::{Field, Gap, Kind, Power, Writing, gaps, vocabulary};

impl FileAudit<'_> {
    pub(super) fn tools(&mut self) {
        let file = self.file;
        if file.kind != Kind::Agent {
            return;
        }
        for reading in self.audit.readings(file) {
            let is_strict = reading.outcome(Quirk::UnknownTool).is_some_and(|state| state != LoadState::Loaded);
            if reading.is_whole() || is_strict {
                for list in reading.lists(file) {
                    for entry in &list.entries {
                        self.entry(reading, &list, entry, is_strict);
                    }
                }
            }
            if !reading.is_whole() {
                continue;
            }
            self.implicit_tools(reading);
            if reading.id() == file.author().id() {
                self.against_its_lists(reading);
            } else if file.author().is_whole() {
                self.compare(reading);
            }
        }
    }

    /// `is_strict` says that an entry which the host does not know costs it the file.
    fn entry(&mut self, reading: &Reading, list: &ToolList, entry: &str, is_strict: bool) {
        let ToolList { key, denies, .. } = *list;
        let (file, host) = (self.file, reading.reader.host);
        let is_known_to = |other: &Reading| other.reader.meaning(&file.folder, entry) != Meaning::Unknown;
        let legacy = host.loading.entries.as_ref().and_then(|it| Some((it.legacy.get(entry)?, &it.evidence)));
        let span = || file.word_span(key, entry);
        if !denies && is_guarded(reading, entry) {
            return;
        }
        if let Some((tool, _)) = entry.split_once('(')
            && host.tools.discards_scopes
            && is_known_to(reading)
        {
            let outcome = if denies { "denies all of the tool" } else { "grants all of the tool" };
            let rule = if denies { Rule::UnavailableTool } else { Rule::UnenforcedRestriction };
            let finding = Finding::new(rule, &span(), format!("the scope in `{tool}(…)` does not hold: it {outcome}"))
                .help(format!("let `arcus build` write a guard for it; or write `{tool}` if all of it is meant"));
            self.report(reading, Harm::Danger, finding.on(host.id, &host.tools.on_scopes, &host.tools.evidence));
        } else if let Some((now, evidence)) = legacy
            && reading.id() == file.author().id()
        {
            let message = match now.as_slice() {
                [name] if name.split_once('/').is_some_and(|(_, bare)| bare == entry) => {
                    "a tool is named without its set".to_owned()
                }
                _ => format!("`{entry}` is an old name"),
            };
            let finding = Finding::new(Rule::LegacyTool, &span(), message)
                .help(format!("for `{entry}`, write {}", quoted(now, "and")));
            self.report(reading, Harm::Loss, finding.on(host.id, "still takes it", evidence));
        } else if !is_known_to(reading) && (is_strict || !file.owners().any(is_known_to)) {
            // Otherwise the entry is there for a host that knows it, and what this one loses shows in its powers.
            let Some(finding) = self.unknown_tool(key, entry, denies, is_strict) else { return };
            let harm = if denies || is_strict { Harm::Danger } else { Harm::Loss };
            self.report(reading, harm, reading.with_quirk(finding, Quirk::UnknownTool));
        }
    }

    fn unknown_tool(&self, key: &str, entry: &str, denies: bool, is_strict: bool) -> Option<Finding> {
        let (author, span) = (self.file.author().reader.host, self.file.word_span(key, entry));
        if !is_strict
            && let Some(successor) = vocabulary::successor(entry)
            && author.tools.selected_by(successor).next().is_some()
        {
            let finding =
                Finding::new(Rule::UnknownTool, &span, format!("the tool `{entry}` is retired and grants nothing"));
            return (!denies).then(|| finding.help(format!("remove it; `{successor}` does its job now")).warning());
        }
        let consequence = if denies { "does nothing" } else { "grants nothing" };
        let finding =
            Finding::new(Rule::UnknownTool, &span, format!("there is no tool `{entry}`, so the entry {consequence}"));
        let job = vocabulary::tool(entry);
        let same =
            author.tools.rows.iter().find(|row| row.name == entry || job.is_some_and(|it| row.does.contains(&it)));
        let names = author.tools.rows.iter().flat_map(|row| &row.selected_by).map(String::as_str);
        let may_be_server =
            author.tools.mcp.server.iter().any(|form| form == "{server}") && !entry.contains([' ', '(']);
        Some(match same.and_then(|row| row.selected_by.first()).map(String::as_str).or_else(|| nearest(entry, names)) {
            Some(meant) => finding.help(format!("did you mean `{meant}`?")),
            None if entry.contains(' ') && !entry.contains('(') => finding.help("put commas between the names"),
            None if may_be_server && job.is_none() && !is_strict => {
                let message =
                    "the entry is no built-in tool, and grants nothing unless a server or extension has its name";
                Finding::new(Rule::UnknownTool, &span, message)
                    .help("write `server/*` for a server, or remove it")
                    .warning()
            }
            None => finding.help(format!("`arcus hosts {}` lists the tools", author.id)),
        })
    }

    fn implicit_tools(&mut self, reading: &Reading) {
        let (file, table) = (self.file, &reading.reader.host.tools);
        // A list under a wrong key has a finding of its own.
        let mut meant = file.header.keys().filter_map(|key| vocabulary::meant_field(Kind::Agent, key));
        let has_tried = meant.any(|field| matches!(field, Field::Tools | Field::DeniedTools));
        let is_read_only = table.read_only.as_ref().is_some_and(|key| reading.header.get(key) == Some(&true.into()));
        if !has_tried
            && !is_read_only
            && reading.access(&[]).is_some_and(|it| it.powers.contains(&Power::Shell))
            && file.readings.iter().all(|it| it.lists(file).is_empty())
        {
            let finding =
                Finding::new(Rule::ImplicitTools, &file.tools_span(), "the agent lists no tools, so it gets them all")
                    .help("list the tools that it needs, where the host takes a list");
            let effect = "offers it the shell, editing and every MCP tool";
            self.report(reading, Harm::Loss, finding.on(reading.id(), effect, &table.evidence));
        }
    }

    /// Holds what the host gives against what the agent's own lists say, as `check` holds it against a source.
    fn against_its_lists(&mut self, reading: &Reading) {
        let file = self.file;
        let (intent, access) = (reading.intent(file), reading.reader.access(&reading.header, &[]));
        let gaps = gaps(&intent, &access);
        for gap in &gaps {
            let Gap::GainsPower(power) = *gap else { continue };
            // That the agent is meant not to write is the finding then.
            if intent.writing != Writing::Unsaid && power.can_write() {
                continue;
            }
            for key in reading.header.keys() {
                if let Some(row) = reading.row(key).filter(|row| row.adds(power, &access)) {
                    self.report(reading, Harm::Danger, row.added_tools(&file.key_span(key), reading.id()));
                }
            }
        }
        if gaps.iter().any(|gap| matches!(gap, Gap::CanWrite(_)))
            && let Some(list) = reading.lists(file).iter().find(|list| reading.denies_writing(list))
        {
            let message = "writing is denied, and the agent can still write";
            let effect = "leaves it a shell, dispatch or another tool that writes";
            let finding = Finding::new(Rule::BypassedRestriction, &file.key_span(list.key), message)
                .help("allow only reading tools, and hand the agent what it needs in its prompt");
            self.report(reading, Harm::Danger, finding.on(reading.id(), effect, &reading.reader.host.tools.evidence));
        }
    }

    /// Holds what a host gives against what the file gives on the host that it was written for.
    fn compare(&mut self, reading: &Reading) {
        let (file, author, host) = (self.file, self.file.author(), reading.reader.host);
        let (gained, lost) = (powers_beyond(reading, author), powers_beyond(author, reading));
        let lists = author.lists(file);
        let read = reading.lists(file).into_iter().map(|list| list.key).collect_vec();
        let ignored = lists.iter().find(|list| !read.contains(&list.key));
        let help = "give the host a file of its own under the same name, or keep it from this folder";
        if let Some(list) = ignored
            && !gained.is_empty()
        {
            let field = if list.denies { Field::DeniedTools } else { Field::Tools };
            let message = format!("`{}` is ignored, so the agent gets powers that it is not meant to have", list.key);
            let finding = Finding::new(Rule::UnenforcedRestriction, &file.key_span(list.key), message).help(help);
            let row = host.field(Kind::Agent, reading.reader.scope, field).filter(|row| row.note.is_some());
            let finding = match row {
                Some(row) => finding.on(host.id, row.effect(), &row.evidence),
                None => reading.with_quirk(finding, Quirk::UnknownKey),
            };
            self.report(reading, Harm::Danger, finding);
        } else if !gained.is_empty() && !lists.is_empty() {
            let message = format!("the same list also gives {} on some hosts", series(&gained, "and"));
            let finding = Finding::new(Rule::UnenforcedRestriction, &file.tools_span(), message).help(help);
            self.report(
                reading,
                Harm::Danger,
                finding.on(host.id, "gives its entries a wider meaning", &host.tools.evidence),
            );
        }
        if !lost.is_empty() && !lists.is_empty() {
            let message = if reading.access(&[]).is_some_and(|access| access.powers.is_empty()) {
                "the agent is left with no power at all".to_owned()
            } else {
                format!("the agent is granted {}, and does not get it", series(&lost, "and"))
            };
            let finding = Finding::new(Rule::UnavailableTool, &file.tools_span(), message).help(
                "`arcus hosts ID` lists the names that a host knows; write those, or give the host a file of its own",
            );
            self.report(reading, Harm::Loss, reading.with_quirk(finding, Quirk::UnknownTool));
        }
    }
}

/// Whether the agent's guard allows a tool no more than its lists do, for an entry such as `Bash(git:*)`.
fn is_guarded(reading: &Reading, entry: &str) -> bool {
    let (Some(guard), Some((tool, _))) = (&reading.guard, entry.split_once('(')) else { return false };
    let limits = vocabulary::tool(tool).and_then(|job| guard.bounds.get(vocabulary::tool_name(job)));
    guard.is_certain && limits.is_some_and(|limits| limits.only.is_some())
}
