//! The neutral tools that all copies of an agent hold.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use strum::VariantArray;

use super::is_source_dialect;
use crate::frontend::native::{File, Reading};
use crate::hosts::reader::{Access, Header};
use crate::hosts::{ListFormat, Offered, ScopeKind, ToolRow};
use crate::ir::{Builtin, Field, Kind, McpTool, Power, vocabulary};

/// What one host gives one copy.
struct Witness<'a> {
    file: &'a File<'a>,
    reading: &'a Reading<'a>,
    access: Access<'a>,
}

enum Answer {
    Yes(Scopes),
    No,
    /// The file could not have said either.
    Silent,
}

/// In the source's spelling.
#[derive(Clone, Default, PartialEq)]
struct Scopes {
    only: Option<BTreeSet<String>>,
    never: BTreeSet<String>,
}

#[derive(PartialEq)]
pub struct Shared {
    jobs: BTreeMap<Builtin, Scopes>,
    refused: BTreeSet<Builtin>,
    /// Each MCP entry that some copy names, and whether all can call it.
    mcp: BTreeMap<String, bool>,
    any_mcp: bool,
}

/// Writes the lists. Those of a file in the source dialect stay as they are, unless another copy is narrower.
pub fn write(copies: &[&File], header: &mut Header) {
    let (first, shared) = (copies[0], Shared::of(copies, copies));
    if is_source_dialect(first) && !is_narrowed(first, copies) {
        return;
    }
    let lists = if is_source_dialect(first) { first.author().lists(first) } else { Vec::new() };
    let written =
        |denies| lists.iter().filter(move |list| list.denies == denies).flat_map(|list| list.entries.iter().cloned());
    let job = |entry: &str| vocabulary::tool(entry.split('(').next().unwrap_or(entry));
    let is_open = shared.any_mcp && shared.jobs.values().all(|scopes| scopes.only.is_none());
    let scoped = |job: Builtin, scope: &String| format!("{}({scope})", vocabulary::tool_name(job));
    let mcp =
        |wanted: bool| shared.mcp.iter().filter(move |(_, held)| **held == wanted).map(|(entry, _)| entry.clone());

    let mut denied = written(true).collect_vec();
    denied.extend(shared.jobs.iter().flat_map(|(job, scopes)| scopes.never.iter().map(|scope| scoped(*job, scope))));
    let mut allowed = Vec::new();
    if is_open {
        denied.extend(
            shared.refused.iter().filter(|job| !job.is_sibling()).map(|job| vocabulary::tool_name(*job).to_owned()),
        );
        allowed.extend(denied.is_empty().then(|| "*".to_owned()).filter(|_| mcp(false).next().is_none()));
    } else {
        for (&held, scopes) in &shared.jobs {
            let as_written = written(false).filter(|entry| job(entry) == Some(held)).collect_vec();
            match &scopes.only {
                Some(only) => allowed.extend(only.iter().map(|scope| scoped(held, scope))),
                None if as_written.is_empty() && (shared.any_mcp || !held.is_sibling()) => {
                    allowed.push(vocabulary::tool_name(held).to_owned())
                }
                None => allowed.extend(as_written),
            }
        }
        allowed.extend(written(false).filter(|entry| job(entry).is_some_and(|job| job.power().is_none())));
        allowed.extend(if shared.any_mcp { vec!["mcp__*".to_owned()] } else { mcp(true).collect() });
    }
    denied.extend(mcp(false).filter(|_| shared.any_mcp));
    for (field, entries) in [(Field::Tools, allowed), (Field::DeniedTools, denied)] {
        let key = vocabulary::key_of(Kind::Agent, field).unwrap_or_default().to_owned();
        match entries.is_empty() {
            true if field == Field::Tools && !is_open => header.insert(key, entries.into()),
            true => header.shift_remove(&key),
            false => header.insert(key, entries.iter().unique().join(", ").into()),
        };
    }
}

/// Whether another copy takes something away from this one.
pub fn is_narrowed(file: &File, copies: &[&File]) -> bool {
    if copies.len() == 1 {
        return false;
    }
    let (own, shared) = (Shared::of(&[file], copies), Shared::of(copies, copies));
    let loses_job = own.jobs.iter().any(|(job, scopes)| shared.jobs.get(job) != Some(scopes));
    let witness = Witness::new(file, file.author());
    let holds_more =
        |power: &Power| *power != Power::Skill && shared.jobs.keys().all(|job| job.power() != Some(*power));
    loses_job
        || own.mcp != shared.mcp
        || own.any_mcp != shared.any_mcp
        || witness.access.powers().iter().any(holds_more)
}

impl Shared {
    /// What `files` share. The MCP tools that are asked about are those that `copies` name.
    fn of(files: &[&File], copies: &[&File]) -> Self {
        // Among copies, a host that shares a folder counts too, if it understands the whole list.
        let counts = |file: &File, it: &Reading| {
            it.id() == file.author().id()
                || (files.len() > 1
                    && it.unknown_entries(file) == 0
                    && it.lists(file).len() == file.author().lists(file).len())
        };
        let witnesses =
            files.iter().flat_map(|file| file.owners().filter(|it| counts(file, it)).map(|it| Witness::new(file, it)));
        let witnesses = witnesses.filter(|it| it.reading.reader.host.tools.format != ListFormat::None).collect_vec();
        let (mut jobs, mut refused) = (BTreeMap::new(), BTreeSet::new());
        // A power that no copy had is not handed out by a host that gives it unasked. Reading brings skills along.
        let is_unheld = |job: Builtin| {
            let power = job.power().filter(|power| *power != Power::Skill && !witnesses.is_empty());
            power.is_some_and(|power| witnesses.iter().all(|it| !it.access.powers().contains(&power)))
        };
        for &job in Builtin::VARIANTS.iter().filter(|job| job.power().is_some()) {
            let merged = witnesses.iter().map(|witness| witness.answer(job)).fold(Answer::Silent, Answer::and);
            match merged {
                Answer::Yes(scopes) => drop(jobs.insert(job, scopes)),
                Answer::No => drop(refused.insert(job)),
                Answer::Silent if is_unheld(job) => drop(refused.insert(job)),
                Answer::Silent => {}
            }
        }
        // Reading by some tool that has no neutral form is still reading. No other power is guessed at.
        let all_read = witnesses.iter().all(|it| it.access.powers().contains(&Power::Read));
        let any_mcp = witnesses.iter().all(|it| it.access.is_open_to_mcp());
        if all_read && !any_mcp && jobs.keys().all(|job| job.power() != Some(Power::Read) || job.is_sibling()) {
            jobs.insert(Builtin::SearchText, Scopes::default());
        }
        // A server with a dot in its name is an editor's extension, unless the source dialect names it.
        let is_server =
            |file: &File, tools: &McpTool| is_source_dialect(file) || !tools.server.iter().any(|it| it.contains('.'));
        let named = copies.iter().flat_map(|file| file.named_mcp().into_iter().filter(|tools| is_server(file, tools)));
        let mcp = named.map(|tools| {
            let call = McpTool { tool: tools.tool.clone().or(Some("any".to_owned())), ..tools.clone() };
            let entry = ["mcp"].into_iter().chain(tools.server.as_deref()).chain(tools.tool.as_deref()).join("__");
            (entry, witnesses.iter().all(|it| it.access.allows_mcp(&call)))
        });
        Self { jobs, refused, mcp: mcp.collect(), any_mcp }
    }
}

impl Answer {
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::No, _) | (_, Self::No) => Self::No,
            (Self::Silent, answer) | (answer, Self::Silent) => answer,
            (Self::Yes(one), Self::Yes(two)) => {
                let only = [one.only, two.only].into_iter().flatten().reduce(|one, two| &one & &two);
                Self::within(Scopes { only, never: &one.never | &two.never })
            }
        }
    }

    fn within(scopes: Scopes) -> Self {
        if scopes.only.as_ref().is_some_and(BTreeSet::is_empty) { Self::No } else { Self::Yes(scopes) }
    }
}

impl<'a> Witness<'a> {
    fn new(file: &'a File<'a>, reading: &'a Reading<'a>) -> Self {
        Self { file, reading, access: reading.reader.access(&reading.meant(file)) }
    }

    fn answer(&self, job: Builtin) -> Answer {
        let host = self.reading.reader.host;
        let doing = host.tools.rows.iter().filter(|row| row.does.contains(&job) && row.offered != Offered::Never);
        // A tool that does several jobs comes with each of them, so it proves none.
        let rows = doing.min_set_by_key(|row| row.does.len());
        let is_held = |row: &&&ToolRow| self.access.tools.iter().any(|held| held.name == row.name);
        let is_denied = |row: &ToolRow| {
            let lists = self.reading.lists(self.file).into_iter().filter(|list| list.denies);
            lists.flat_map(|list| list.entries).any(|entry| host.tools.selects(&entry, row))
        };
        let is_by_request = |row: &&ToolRow| row.offered == Offered::WhenSelected && !is_denied(row);
        let lacks_power = job.power().is_some_and(|power| host.offers(power) && !self.access.powers().contains(&power));
        match rows.iter().find(is_held) {
            Some(row) => Answer::within(self.scopes(row)),
            None if rows.is_empty() && lacks_power => Answer::No,
            None if rows.is_empty() || job.is_sibling() && !lacks_power && !is_source_dialect(self.file) => {
                Answer::Silent
            }
            None if self.access.is_open_to_mcp() && rows.iter().all(is_by_request) => Answer::Silent,
            None => Answer::No,
        }
    }

    fn scopes(&self, row: &ToolRow) -> Scopes {
        let Some(limits) = self.access.limits.get(row.name.as_str()) else { return Scopes::default() };
        let spell = |patterns: &BTreeSet<String>| match row.scope {
            Some(ScopeKind::Commands | ScopeKind::Names) => patterns.clone(),
            // The host's `*` crosses folders.
            _ => patterns.iter().map(|pattern| pattern.replace("**", "*").replace('*', "**")).collect(),
        };
        Scopes { only: limits.only.as_ref().map(spell), never: spell(&limits.never) }
    }
}
