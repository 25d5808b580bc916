//! Writes a grant in the form that each reader enforces.

use itertools::Itertools;
use serde_json::Value as Json;

use super::rules;
use crate::compiler::lower::draft::Draft;
use crate::compiler::lower::text::Site;
use crate::hosts::reader::Reader;
use crate::hosts::{ListFormat, Offered, ToolRow, Tools};
use crate::ir::{Builtin, Field, Grant, Item, Kind, McpTool, Power, Tool, ToolRule};
use crate::syntax::emit;

pub fn spell(draft: &mut Draft) {
    if draft.kind() != Kind::Agent {
        return;
    }
    let grant = &draft.item.grant;
    let Some(&first) = draft.readers.first() else { return };
    let table = &first.host.tools;
    if !grant.is_restricted() && !table.needs_allowlist {
        return;
    }
    if let Some(key) = &table.read_only
        && only_reads(draft.item)
    {
        draft.header.insert(key.clone(), true.into());
    }
    match table.format {
        ListFormat::None => switch_off(draft, table),
        ListFormat::Rules => {
            let rules = rules::spell(&draft.site(), first, grant);
            if let Some(key) = draft.key_for(first, Field::Tools) {
                draft.header.insert(key.to_owned(), rules.into());
            }
        }
        ListFormat::CommaString | ListFormat::List => lists(draft, first),
    }
}

/// Whether a read-only mode would take nothing from the agent. A subagent or an MCP tool that it names may have to write.
fn only_reads(item: &Item) -> bool {
    let powers = item.grant.powers();
    if powers.contains(&Power::Write) || powers.contains(&Power::Shell) {
        return false;
    }
    let may_write = |rule: &ToolRule| rule.mcp().is_some() || rule.tool.power() == Some(Power::Dispatch);
    item.read_only.is_some() || !item.grant.listed().iter().any(may_write)
}

fn lists<'a>(draft: &mut Draft<'a>, first: Reader<'a>) {
    let (grant, table) = (&draft.item.grant, &first.host.tools);
    let all_can_deny = draft.readers.iter().all(|reader| draft.key_for(*reader, Field::DeniedTools).is_some());
    let mut allowed = match &table.everything {
        _ if !grant.is_open() || !all_can_deny => Some(allowlist(draft)),
        Some(everything) if table.needs_allowlist => Some(vec![everything.clone()]),
        _ => None,
    };
    let mut denied = denylist(draft, first);
    // Some hosts take an empty allowlist for none at all.
    if let Some(nothing) = &table.nothing
        && allowed.as_ref().is_some_and(Vec::is_empty)
    {
        allowed = if nothing.allowed.is_empty() { None } else { Some(nothing.allowed.clone()) };
        denied.clone_from(&nothing.denied);
    }
    if let Some(allowed) = allowed {
        put_list(draft, Field::Tools, list(table.format, allowed));
    }
    if !denied.is_empty() {
        put_list(draft, Field::DeniedTools, list(table.format, denied));
    }
}

fn put_list(draft: &mut Draft, field: Field, list: Json) {
    if let Some(key) = draft.readers.iter().find_map(|reader| draft.key_for(*reader, field)) {
        draft.header.insert(key.to_owned(), list);
    }
}

/// Where there is no list, a tool may still have a switch. It stays on if the agent needs it for anything.
fn switch_off(draft: &mut Draft, table: &Tools) {
    let powers = draft.item.grant.powers();
    let is_needed = |row: &ToolRow| {
        let jobs = row.stands_in_for.iter().filter_map(|job| job.power());
        row.power.into_iter().chain(jobs).any(|power| powers.contains(&power))
    };
    for row in &table.rows {
        let Some((key, inner)) = row.switch.split_first() else { continue };
        if !table.rows.iter().any(|other| other.switch == row.switch && is_needed(other)) {
            draft.header.insert(key.clone(), emit::nested(inner, false.into()));
        }
    }
}

fn list(format: ListFormat, entries: Vec<String>) -> Json {
    if format == ListFormat::CommaString && !entries.is_empty() { entries.join(", ").into() } else { entries.into() }
}

/// The row does a granted job, and no job that is denied in whole or in part.
fn is_kept(row: &ToolRow, grant: &Grant) -> bool {
    row.does.iter().any(|job| grant.grants(&Tool::Builtin(*job)))
        && !grant.denied.iter().any(|rule| row.does(&rule.tool))
}

fn does_denied_job(row: &ToolRow, grant: &Grant) -> bool {
    grant.denied.iter().any(|rule| rule.scopes.is_empty() && row.does(&rule.tool))
}

/// The host's tools for the granted jobs. A job that none of them does falls to another tool of the same power.
pub(super) fn wanted<'a>(table: &'a Tools, grant: &Grant) -> Vec<&'a ToolRow> {
    let usable = || table.rows.iter().filter(|row| !does_denied_job(row, grant));
    let granted = grant.tools();
    let mut rows = granted
        .iter()
        .flat_map(|tool| table.rows.iter().filter(|row| row.does(tool) && !does_denied_job(row, grant)))
        .collect_vec();
    let without_counterpart =
        granted.iter().filter(|tool| matches!(tool, Tool::Builtin(_)) && !table.rows.iter().any(|row| row.does(tool)));
    for power in without_counterpart.filter_map(Tool::power) {
        if rows.iter().all(|row| row.power != Some(power)) {
            rows.extend(usable().find(|row| Builtin::main_tools(power).any(|tool| row.does.contains(&tool))));
        }
    }
    if grant.is_open() {
        let is_granted = |row: &&ToolRow| row.power.is_some_and(|power| !grant.denies_power(power));
        rows.extend(usable().filter(is_granted).filter(|row| row.is_extra));
    }
    rows
}

/// Each reader adds what the entries so far do not give it; hosts skip the entries that they do not know.
fn allowlist(draft: &Draft) -> Vec<String> {
    let grant = &draft.item.grant;
    let powers = grant.powers();
    let mut entries: Vec<String> = Vec::new();
    for reader in &draft.readers {
        let table = &reader.host.tools;
        let brings = |entry: &str, unwanted: &dyn Fn(&ToolRow) -> bool| {
            draft.readers.iter().any(|reader| reader.host.tools.selected_by(entry).any(unwanted))
        };
        for row in wanted(table, grant) {
            if entries.iter().any(|entry| table.selects(entry, row)) {
                continue;
            }
            let widens = |row: &ToolRow| row.power.is_some_and(|power| !powers.contains(&power));
            let safe = row.selected_by.iter().filter(|entry| !brings(entry, &widens));
            let exact = safe.clone().find(|entry| !brings(entry, &|row| does_denied_job(row, grant)));
            entries.extend(exact.or_else(|| safe.clone().next()).cloned());
        }
        let names = &table.mcp;
        if !names.main_session_only {
            for tools in granted_mcp(draft, names.all_grants) {
                entries.extend(mcp_entry(*reader, &tools));
            }
        }
    }
    entries.into_iter().unique().collect()
}

/// An open grant covers every server. A list that has no entry for all can name only those that the plugin bundles.
fn granted_mcp(draft: &Draft, can_grant_all: bool) -> Vec<McpTool> {
    let (grant, plugin) = (&draft.item.grant, draft.unit.plugin);
    let grants_all = grant.is_open() || mcp_tools(grant.listed()).any(|tools| tools.server.is_none());
    if can_grant_all && grants_all && mcp_tools(&grant.denied).next().is_none() {
        return vec![McpTool::ANY];
    }
    let mut granted = mcp_tools(grant.listed()).filter(|tools| tools.server.is_some()).cloned().collect_vec();
    if grant.is_open() {
        for server in &plugin.servers {
            granted.push(McpTool::of_server(&server.name.value, Some(&plugin.name)));
        }
    }
    granted.retain(|tools| !mcp_tools(&grant.denied).any(|denied| denied.covers(tools)));
    granted
}

pub(super) fn mcp_tools(rules: &[ToolRule]) -> impl Iterator<Item = &McpTool> {
    rules.iter().filter_map(ToolRule::mcp)
}

pub(super) fn mcp_entry(reader: Reader, tools: &McpTool) -> Option<String> {
    reader.host.tools.mcp.spell(tools, reader.scope)
}

/// A scoped denial that the host would discard the scope of takes the whole tool, unless the guard holds it.
fn denylist(draft: &Draft, reader: Reader) -> Vec<String> {
    let (grant, table) = (&draft.item.grant, &reader.host.tools);
    // A source that is read in place keeps the entry as it is written.
    let has_guard = reader.guard_row().is_some() && !draft.unit.target.is_source;
    let takes_all = |rule: &ToolRule| table.discards_scopes && !(has_guard && rule.is_guardable());
    let mut rows = Vec::new();
    for rule in grant.denied.iter().filter(|rule| rule.scopes.is_empty() || takes_all(rule)) {
        rows.extend(table.rows.iter().filter(|row| row.does(&rule.tool)));
    }
    // With no allowlist, a denied power has to take the host's other tools for it too.
    if grant.is_open() {
        let offered = table.rows.iter().filter(|row| row.offered != Offered::Never);
        rows.extend(offered.filter(|row| row.power.is_some_and(|power| grant.denies_power(power))));
    }

    let mut entries = Vec::new();
    for row in rows {
        // An entry for a group of tools would take granted ones with it.
        let exact = row.selected_by.iter().find(|entry| !table.selected_by(entry).any(|row| is_kept(row, grant)));
        entries.extend(exact.or(row.selected_by.first()).cloned());
    }
    if !table.mcp.main_session_only {
        entries.extend(mcp_tools(&grant.denied).filter_map(|tools| table.mcp.spell_denial(tools, reader.scope)));
    }
    entries.into_iter().unique().collect()
}

/// A skill's list, on a host that takes it with its scopes.
pub fn scoped_list<'a>(site: &Site<'a>, reader: Reader<'a>, rules: &[ToolRule]) -> Json {
    let table = &reader.host.tools;
    let entry = |rule: &ToolRule| {
        let name = match &rule.tool {
            Tool::Mcp(tools) => mcp_entry(reader, tools)?,
            tool => table.rows.iter().find(|row| row.does(tool))?.selected_by.first()?.clone(),
        };
        let scope = |scope: &String| match rule.tool {
            Tool::Builtin(Builtin::Dispatch) => site.address(reader, scope, Kind::Agent),
            Tool::Builtin(Builtin::LoadSkill) => site.address(reader, scope, Kind::Skill),
            _ => site.with_roots(scope),
        };
        Some(if rule.scopes.is_empty() {
            name
        } else {
            format!("{name}({})", rule.scopes.iter().map(scope).join(", "))
        })
    };
    list(table.format, rules.iter().filter_map(entry).unique().collect())
}
