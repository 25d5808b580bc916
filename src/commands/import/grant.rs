//! The neutral tools that all copies of an agent hold.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use strum::VariantArray;

use super::is_source_dialect;
use crate::frontend::native::{NativeFile, Reading};
use crate::hosts::reader::Header;
use crate::hosts::{ListFormat, Offered, ScopeKind, ToolRow};
use crate::ir::{Access, Builtin, Field, Kind, Limits, McpTool, Power, vocabulary};

/// What one host gives one copy.
struct Holding<'a> {
    file: &'a NativeFile<'a>,
    reading: &'a Reading<'a>,
    access: Access<'a>,
}

/// Whether a copy has a job. The limits are in the source's spelling.
enum JobAnswer {
    Yes(Limits),
    No,
    /// The file could not have said either.
    Silent,
}

/// What some copies have in common.
#[derive(Default)]
struct Shared {
    jobs: BTreeMap<Builtin, Limits>,
    refused: BTreeSet<Builtin>,
    /// Each MCP entry that some copy names, and whether all can call it.
    mcp: BTreeMap<String, bool>,
    any_mcp: bool,
}

/// Writes the lists. Those of a file in the source dialect stay as they are, unless another copy is narrower.
pub fn write(copies: &[&NativeFile], header: &mut Header) {
    let first = copies[0];
    let (mut written, mut denied) = (Vec::new(), Vec::new());
    if is_source_dialect(first) {
        if !is_narrowed(first, copies) {
            return;
        }
        for list in first.author().lists(first) {
            if list.denies { denied.extend(list.entries) } else { written.extend(list.entries) }
        }
    }
    let shared = Shared::of(copies, copies);
    let is_open = shared.any_mcp && shared.jobs.values().all(|limits| limits.only.is_none());
    for (job, limits) in &shared.jobs {
        denied.extend(limits.never.iter().map(|scope| scoped(*job, scope)));
    }
    if is_open {
        let main_tools = shared.refused.iter().filter(|job| !job.is_sibling());
        denied.extend(main_tools.map(|job| vocabulary::tool_name(*job).to_owned()));
    }
    if shared.any_mcp {
        denied.extend(shared.mcp_entries(false));
    }

    let [allowing, denying] =
        [Field::Tools, Field::DeniedTools].map(|field| vocabulary::key_of(Kind::Agent, field).unwrap_or_default());
    if !is_open {
        let allowed = shared.allowlist(&written);
        let list = if allowed.is_empty() { allowed.into() } else { allowed.iter().unique().join(", ").into() };
        header.insert(allowing.to_owned(), list);
    } else if denied.is_empty() {
        header.insert(allowing.to_owned(), "*".into());
    } else {
        header.shift_remove(allowing);
    }
    if denied.is_empty() {
        header.shift_remove(denying);
    } else {
        header.insert(denying.to_owned(), denied.iter().unique().join(", ").into());
    }
}

fn scoped(job: Builtin, scope: &str) -> String {
    format!("{}({scope})", vocabulary::tool_name(job))
}

fn job_of(entry: &str) -> Option<Builtin> {
    vocabulary::tool(entry.split('(').next().unwrap_or(entry))
}

/// Whether another copy takes something away from this one.
pub fn is_narrowed(file: &NativeFile, copies: &[&NativeFile]) -> bool {
    if copies.len() == 1 {
        return false;
    }
    let (own, shared) = (Shared::of(&[file], copies), Shared::of(copies, copies));
    let loses_job = own.jobs.iter().any(|(job, limits)| shared.jobs.get(job) != Some(limits));
    let powers = Holding::new(file, file.author(), &[]).access.powers;
    let is_unshared =
        |power: &Power| *power != Power::Skill && shared.jobs.keys().all(|job| job.power() != Some(*power));
    loses_job || own.mcp != shared.mcp || own.any_mcp != shared.any_mcp || powers.iter().any(is_unshared)
}

impl Shared {
    /// What `files` share. The MCP tools that are asked about are those that `copies` name.
    fn of(files: &[&NativeFile], copies: &[&NativeFile]) -> Self {
        let asked = named_servers(copies);
        let holdings = holdings(files, &asked);
        let mut shared = Self { any_mcp: holdings.iter().all(|it| it.access.is_open_to_mcp()), ..Self::default() };
        for &job in Builtin::VARIANTS {
            let Some(power) = job.power() else { continue };
            // A power that no copy had is not handed out by a host that gives it unasked. Reading brings skills along.
            let is_unheld = power != Power::Skill
                && !holdings.is_empty()
                && holdings.iter().all(|holding| !holding.access.powers.contains(&power));
            match holdings.iter().map(|holding| holding.answer(job)).fold(JobAnswer::Silent, JobAnswer::and) {
                JobAnswer::Yes(limits) => {
                    shared.jobs.insert(job, limits);
                }
                JobAnswer::Silent if !is_unheld => {}
                JobAnswer::Silent | JobAnswer::No => {
                    shared.refused.insert(job);
                }
            }
        }
        // Reading by some tool that has no neutral form is still reading. No other power is guessed at.
        let all_read = holdings.iter().all(|holding| holding.access.powers.contains(&Power::Read));
        let has_reading_job = Builtin::main_tools(Power::Read).any(|job| shared.jobs.contains_key(&job));
        if all_read && !shared.any_mcp && !has_reading_job {
            shared.jobs.insert(Builtin::SearchText, Limits::default());
        }
        for call in asked {
            let entry = ["mcp"].into_iter().chain(call.server.as_deref()).chain(call.tool.as_deref()).join("__");
            shared.mcp.insert(entry, holdings.iter().all(|holding| holding.access.mcp.contains(&call)));
        }
        shared
    }

    /// `written` are the entries that the first copy has, whose spelling is kept.
    fn allowlist(&self, written: &[String]) -> Vec<String> {
        let mut allowed = Vec::new();
        for (&job, limits) in &self.jobs {
            let as_written = written.iter().filter(|entry| job_of(entry) == Some(job)).cloned().collect_vec();
            if let Some(only) = &limits.only {
                allowed.extend(only.iter().map(|scope| scoped(job, scope)));
            } else if !as_written.is_empty() {
                allowed.extend(as_written);
            } else if self.any_mcp || !job.is_sibling() {
                allowed.push(vocabulary::tool_name(job).to_owned());
            }
        }
        let is_harmless = |entry: &&String| job_of(entry).is_some_and(|job| job.power().is_none());
        allowed.extend(written.iter().filter(is_harmless).cloned());
        if self.any_mcp {
            allowed.push("mcp__*".to_owned());
        } else {
            allowed.extend(self.mcp_entries(true));
        }
        allowed
    }

    fn mcp_entries(&self, is_shared: bool) -> impl Iterator<Item = String> {
        self.mcp.iter().filter(move |(_, by_all)| **by_all == is_shared).map(|(entry, _)| entry.clone())
    }
}

/// A server with a dot in its name is an editor's extension, unless the source dialect names it.
fn named_servers(copies: &[&NativeFile]) -> Vec<McpTool> {
    let mut named = Vec::new();
    for file in copies {
        for tools in file.named_mcp() {
            if is_source_dialect(file) || !tools.server.iter().any(|server| server.contains('.')) {
                named.push(tools);
            }
        }
    }
    named
}

/// One for each host that has a say in what `files` hold.
fn holdings<'a>(files: &[&'a NativeFile<'a>], asked: &[McpTool]) -> Vec<Holding<'a>> {
    let mut holdings = Vec::new();
    for file in files {
        for reading in file.owners().filter(|reading| reading.reader.host.tools.format != ListFormat::None) {
            // Among copies, a host that shares a folder counts too, if it understands the whole list.
            let counts = reading.id() == file.author().id()
                || (files.len() > 1
                    && reading.unknown_entries(file) == 0
                    && reading.lists(file).len() == file.author().lists(file).len());
            if counts {
                holdings.push(Holding::new(file, reading, asked));
            }
        }
    }
    holdings
}

impl JobAnswer {
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::No, _) | (_, Self::No) => Self::No,
            (Self::Silent, answer) | (answer, Self::Silent) => answer,
            (Self::Yes(one), Self::Yes(two)) => {
                let only = [one.only, two.only].into_iter().flatten().reduce(|one, two| &one & &two);
                Self::within(Limits { only, never: &one.never | &two.never })
            }
        }
    }

    fn within(limits: Limits) -> Self {
        if limits.only.as_ref().is_some_and(BTreeSet::is_empty) { Self::No } else { Self::Yes(limits) }
    }
}

impl<'a> Holding<'a> {
    fn new(file: &'a NativeFile<'a>, reading: &'a Reading<'a>, asked: &[McpTool]) -> Self {
        Self {
            file,
            reading,
            access: reading.reader.guarded_access(&reading.meant(file), reading.guard.as_ref(), asked),
        }
    }

    fn answer(&self, job: Builtin) -> JobAnswer {
        let host = self.reading.reader.host;
        let doing = host.tools.rows.iter().filter(|row| row.does.contains(&job) && row.offered != Offered::Never);
        // A tool that does several jobs comes with each of them, so it proves none.
        let rows = doing.min_set_by_key(|row| row.does.len());
        for row in &rows {
            if let Some(tool) = self.access.tool(&row.name) {
                return JobAnswer::within(if tool.is_guarded {
                    tool.limits.clone()
                } else {
                    in_source_spelling(row, &tool.limits)
                });
            }
        }
        let lacks_power = job.power().is_some_and(|power| host.offers(power) && !self.access.powers.contains(&power));
        if rows.is_empty() {
            return if lacks_power { JobAnswer::No } else { JobAnswer::Silent };
        }
        let is_overlooked = job.is_sibling() && !lacks_power && !is_source_dialect(self.file);
        let is_by_request = rows.iter().all(|row| row.offered == Offered::WhenSelected && !self.denies(row));
        if is_overlooked || (self.access.is_open_to_mcp() && is_by_request) { JobAnswer::Silent } else { JobAnswer::No }
    }

    fn denies(&self, row: &ToolRow) -> bool {
        let denylists = self.reading.lists(self.file).into_iter().filter(|list| list.denies);
        denylists.flat_map(|list| list.entries).any(|entry| self.reading.reader.host.tools.selects(&entry, row))
    }
}

fn in_source_spelling(row: &ToolRow, limits: &Limits) -> Limits {
    let spell = |patterns: &BTreeSet<String>| match row.scope {
        Some(ScopeKind::Commands | ScopeKind::Names) => patterns.clone(),
        // The host's `*` crosses folders.
        _ => patterns.iter().map(|pattern| pattern.replace("**", "*").replace('*', "**")).collect(),
    };
    Limits { only: limits.only.as_ref().map(spell), never: spell(&limits.never) }
}
