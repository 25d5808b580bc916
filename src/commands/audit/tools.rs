//! An agent's tool lists: entries that mean nothing, and powers that differ from what the lists say.

use itertools::Itertools;

use super::copies::beyond;
use super::{Check, Harm};
use crate::base::words::{nearest, quoted, series};
use crate::diagnostics::{Finding, Rule};
use crate::frontend::native::{Reading, State};
use crate::hosts::reader::Meaning;
use crate::hosts::{ListFormat, Quirk};
use crate::ir::vocabulary::{self, RETIRED_TOOLS};
use crate::ir::{Field, Kind, Power};

impl Check<'_> {
    pub(super) fn tools(&mut self) {
        let file = self.file;
        for reading in self.audit.readings(file).into_iter().filter(|_| file.kind == Kind::Agent) {
            let is_strict = reading.outcome(Quirk::UnknownTool).is_some_and(|state| state != State::Loaded);
            for list in reading.lists(file).iter().filter(|_| reading.is_whole() || is_strict) {
                list.entries.iter().for_each(|entry| self.entry(reading, list.key, entry, list.denies, is_strict));
            }
            if !reading.is_whole() {
                continue;
            }
            self.implicit_tools(reading);
            if reading.id() == file.author().id() {
                self.ways_to_write(reading);
            } else if file.author().is_whole() {
                self.compare(reading);
            }
        }
    }

    fn entry(&mut self, reading: &Reading, key: &str, entry: &str, denies: bool, is_strict: bool) {
        let (file, host) = (self.file, reading.reader.host);
        let is_known_to = |other: &Reading| other.reader.meaning(&file.folder, entry) != Meaning::Unknown;
        let legacy = host.loading.entries.as_ref().and_then(|it| Some((it.legacy.get(entry)?, &it.evidence)));
        let span = || file.word_span(key, entry);
        if let Some((tool, _)) = entry.split_once('(').filter(|_| host.tools.discards_scopes && is_known_to(reading)) {
            let outcome = if denies { "denies all of the tool" } else { "grants all of the tool" };
            let rule = if denies { Rule::UnavailableTool } else { Rule::UnenforcedRestriction };
            let finding = Finding::new(rule, &span(), format!("the scope in `{tool}(…)` does not hold: it {outcome}"))
                .help(format!("write `{tool}` if all of it is meant, or leave it out"));
            self.report(reading, Harm::Danger, finding.on(host.id, &host.tools.on_scopes, &host.tools.evidence));
        } else if let Some((now, evidence)) = legacy.filter(|_| reading.id() == file.author().id()) {
            let message = match now.as_slice() {
                [name] if name.split_once('/').is_some_and(|(_, bare)| bare == entry) => {
                    "a tool is named without its set".to_owned()
                }
                _ => format!("`{entry}` is an old name"),
            };
            let finding = Finding::new(Rule::LegacyTool, &span(), message)
                .help(format!("for `{entry}`, write {}", quoted(now, "and")));
            self.report(reading, Harm::Loss, finding.on(host.id, "still takes it", evidence));
        } else if is_known_to(reading) {
        } else if is_strict || !file.owners().any(is_known_to) {
            // Otherwise the entry is there for a host that knows it, and what this one loses shows in its powers.
            let Some(finding) = self.unknown_tool(key, entry, denies, is_strict) else { return };
            let harm = if denies || is_strict { Harm::Danger } else { Harm::Loss };
            self.report(reading, harm, reading.with_quirk(finding, Quirk::UnknownTool));
        }
    }

    fn unknown_tool(&self, key: &str, entry: &str, denies: bool, is_strict: bool) -> Option<Finding> {
        let (author, span) = (self.file.author().reader.host, self.file.word_span(key, entry));
        let retired = RETIRED_TOOLS.iter().find(|(name, _)| *name == entry).filter(|_| !is_strict);
        if let Some((_, successor)) = retired.filter(|(_, successor)| author.tools.selected_by(successor).count() > 0) {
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
        let meant = file.header.keys().filter_map(|key| vocabulary::meant_key(Kind::Agent, key));
        let tried = meant.filter_map(|key| vocabulary::field(Kind::Agent, key));
        let has_tried = tried.into_iter().any(|field| matches!(field, Field::Tools | Field::DeniedTools));
        if !has_tried
            && reading.powers(&[]).is_some_and(|it| it.held.contains(&Power::Shell))
            && file.readings.iter().all(|it| it.lists(file).is_empty())
        {
            let finding =
                Finding::new(Rule::ImplicitTools, &file.tools_span(), "the agent lists no tools, so it gets them all")
                    .help("list the tools that it needs, where the host takes a list");
            let effect = "offers it the shell, editing and every MCP tool";
            self.report(reading, Harm::Loss, finding.on(reading.id(), effect, &table.evidence));
        }
    }

    fn ways_to_write(&mut self, reading: &Reading) {
        let (file, table) = (self.file, &reading.reader.host.tools);
        let Some(powers) = reading.powers(&[]) else { return };
        let is_writing = |entry: &String| table.selected_by(entry).any(|row| row.power == Some(Power::Write));
        let Some(list) = reading.lists(file).into_iter().find(|it| it.denies && it.entries.iter().any(is_writing))
        else {
            return;
        };
        // Rules that close everything else as well are an allowlist, which merely leaves writing out.
        let is_denylist = table.format != ListFormat::Rules || powers.any_mcp;
        let writes = powers
            .tools
            .iter()
            .flat_map(|tool| &tool.row.does)
            .any(|job| job.power() == Some(Power::Write) && !job.is_sibling());
        let mut ways = powers.held.iter().filter(|power| power.can_write() && !powers.limited.contains(power));
        if is_denylist && !writes && ways.next().is_some() {
            let message = "writing is denied, and the agent can still write";
            let effect = "leaves it a shell, dispatch or another tool that writes";
            let finding = Finding::new(Rule::BypassedRestriction, &file.key_span(list.key), message)
                .help("allow only reading tools, and hand the agent what it needs in its prompt");
            self.report(reading, Harm::Danger, finding.on(reading.id(), effect, &table.evidence));
        }
    }

    /// Holds what a host gives against what the file gives on the host that it was written for.
    fn compare(&mut self, reading: &Reading) {
        let (file, author, host) = (self.file, self.file.author(), reading.reader.host);
        let (gained, lost) = (beyond(reading, author), beyond(author, reading));
        let lists = author.lists(file);
        let read = reading.lists(file).into_iter().map(|list| list.key).collect_vec();
        let ignored = lists.iter().find(|list| !read.contains(&list.key));
        let help = "give the host a file of its own under the same name, or keep it from this folder";
        if let Some(list) = ignored.filter(|_| !gained.is_empty()) {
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
            let message = match reading.powers(&[]).is_some_and(|powers| powers.held.is_empty()) {
                true => "the agent is left with no power at all".to_owned(),
                false => format!("the agent is granted {}, and does not get it", series(&lost, "and")),
            };
            let finding = Finding::new(Rule::UnavailableTool, &file.tools_span(), message).help(
                "write names that every reader knows, with commas between them; or give the host a file of its own",
            );
            self.report(reading, Harm::Loss, reading.with_quirk(finding, Quirk::UnknownTool));
        }
    }
}
