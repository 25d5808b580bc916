//! The powers that an agent gains and loses, from what each host's reader gives it on either side.

use itertools::Itertools;

use super::items::Version;
use super::patterns::{covers, overlap};
use super::{Change, shown};
use crate::base::words::series;
use crate::compiler::explanation;
use crate::hosts::reader::Powers;
use crate::hosts::{Offered, ToolRow};
use crate::ir::{Kind, McpTool, Power, Tool};

pub fn compare(old: Option<&Version>, new: &Version) -> Vec<Change> {
    if new.item.kind != Kind::Agent {
        return Vec::new();
    }
    // Both sides are asked about the same MCP tools, since an open list covers those that it does not name.
    let denied = |it: &Version| {
        it.item
            .grant
            .denied
            .iter()
            .filter_map(|rule| if let Tool::Mcp(it) = &rule.tool { Some(it.clone()) } else { None })
            .collect_vec()
    };
    let known = old
        .into_iter()
        .chain([new])
        .flat_map(|it| [explanation::known_mcp(it.plugin, it.item), denied(it)])
        .flatten()
        .collect_vec();
    let mut changes = Vec::new();
    for host in new.hosts() {
        let Some(after) = powers(new, host, &known) else { continue };
        let found = match old.and_then(|old| powers(old, host, &known)) {
            Some(before) => {
                [beyond(&after, &before).told(new, "gains"), beyond(&before, &after).told(new, "loses")].concat()
            }
            // On a host that is new to it, only what it had nowhere counts.
            None => {
                let elsewhere =
                    old.iter().flat_map(|old| old.hosts().filter_map(|host| powers(old, host, &known))).collect_vec();
                first_held(&after, &elsewhere).told(new, "gains")
            }
        };
        changes.extend(found.into_iter().map(|change| change.on(host)));
    }
    changes
}

fn powers<'a>(version: &Version<'a>, host: &str, known: &[McpTool]) -> Option<Powers<'a>> {
    let is_bundled =
        |tools: &McpTool| version.plugin.servers.iter().any(|it| Some(&it.name.value) == tools.server.as_ref());
    let own =
        |tools: &McpTool| McpTool { plugin: is_bundled(tools).then(|| version.plugin.name.clone()), ..tools.clone() };
    let reader = version.side.project.reader(host)?;
    Some(Powers::of(reader, &version.built(host)?.outcome.header.unpack(), &known.iter().map(own).collect_vec()))
}

/// What one side has and the other has not.
#[derive(Default)]
struct Surplus {
    powers: Vec<Power>,
    /// The rest that counts as a power, in words.
    others: Vec<String>,
    /// Tools that belong to no power, so that each does something of its own.
    lone_tools: Vec<String>,
    /// Tools of a power that both sides hold.
    tools: Vec<String>,
}

fn beyond(one: &Powers, other: &Powers) -> Surplus {
    let mut surplus = Surplus { powers: one.held.difference(&other.held).copied().collect(), ..Surplus::default() };
    for (tool, power) in
        one.tools.iter().filter_map(|tool| Some((tool, tool.row.power.filter(|it| other.held.contains(it))?)))
    {
        let Some(theirs) = other.tools.iter().find(|it| it.row.name == tool.row.name) else {
            let is_replaced = other.tools.iter().any(|it| Some(&it.row.name) == tool.row.replaced_by.as_ref());
            let stands_in = tool.row.replaced_by.is_some() && one.held != other.held;
            let lifts_limit = other.limited.contains(&power) && !one.limited.contains(&power);
            surplus.others.extend(lifts_limit.then(|| format!("unlimited {power}")));
            surplus.tools.extend((!is_replaced && !stands_in).then(|| shown(&tool.row.name)));
            continue;
        };
        let told = |pattern: &String| format!("{power} for {}", shown(pattern));
        match (&tool.only, &theirs.only) {
            (None, Some(_)) => surplus.others.push(format!("unlimited {power}")),
            (Some(mine), Some(theirs)) => {
                let more = mine.iter().filter(|it| !theirs.iter().any(|wide| covers(wide, it)));
                surplus.others.extend(more.map(told));
            }
            (_, None) => {}
        }
        let is_open = |pattern: &&String| {
            !tool.never.iter().any(|wide| covers(wide, pattern))
                && tool.only.as_ref().is_none_or(|only| only.iter().any(|it| overlap(it, pattern)))
        };
        surplus.others.extend(theirs.never.iter().filter(is_open).map(told));
    }
    let is_shared = |row: &ToolRow| {
        other.tools.iter().any(|it| it.row.name == row.name || Some(&it.row.name) == row.replaced_by.as_ref())
    };
    surplus.lone_tools = lone_tools(one).filter(|row| !is_shared(row)).map(|row| shown(&row.name)).collect();
    surplus.others.extend(servers(one, |name| other.mcp.contains(name), other.any_mcp));
    surplus
}

fn lone_tools<'a>(powers: &Powers<'a>) -> impl Iterator<Item = &'a ToolRow> {
    powers.tools.iter().map(|tool| tool.row).filter(|row| row.power.is_none() && row.offered != Offered::Always)
}

fn first_held(one: &Powers, elsewhere: &[Powers]) -> Surplus {
    // A host that loads skills by reading shows them to every agent that can read.
    let by_reading = |power| power == Power::Skill && one.tools.iter().all(|tool| tool.row.power != Some(power));
    let is_new = |power: &Power| !by_reading(*power) && elsewhere.iter().all(|other| !other.held.contains(power));
    let was_limited = |power: &&Power| {
        !is_new(power) && elsewhere.iter().all(|other| !other.held.contains(power) || other.limited.contains(power))
    };
    let unlimited = one
        .held
        .difference(&one.limited)
        .filter(|it| !by_reading(**it))
        .filter(was_limited)
        .map(|it| format!("unlimited {it}"));
    let servers =
        servers(one, |name| elsewhere.iter().any(|it| it.mcp.contains(name)), elsewhere.iter().any(|it| it.any_mcp));
    // Hosts name them differently, and beside a power they would be no news.
    let is_all_it_has = elsewhere.is_empty() && one.held.is_empty();
    Surplus {
        lone_tools: lone_tools(one).filter(|_| is_all_it_has).map(|row| shown(&row.name)).collect(),
        powers: one.held.iter().copied().filter(is_new).collect(),
        others: unlimited.chain(servers).collect(),
        tools: Vec::new(),
    }
}

fn servers(one: &Powers, is_shared: impl Fn(&String) -> bool, is_other_open: bool) -> Vec<String> {
    if one.any_mcp && !is_other_open {
        return vec!["every MCP server".to_owned()];
    }
    let more = one.mcp.iter().filter(|name| !is_shared(name)).collect_vec();
    let is_covered = |name: &str| name.split_once('/').is_some_and(|(server, _)| more.iter().any(|it| *it == server));
    more.iter().filter(|name| !is_covered(name)).map(|name| format!("MCP {}", shown(name))).collect()
}

impl Surplus {
    fn told(self, agent: &Version, verb: &'static str) -> Vec<Change> {
        let words = self.powers.iter().map(Power::to_string).chain(self.others).unique().collect_vec();
        let of_powers = (!words.is_empty()).then(|| {
            Change { powers: self.powers, ..agent.change(verb, format!("{verb} {}", series(words, "and"))) }
                .widening(verb == "gains")
        });
        // A whole power brings its helpers, such as the tool that stops a shell.
        let has_power = of_powers.as_ref().is_some_and(|change| !change.powers.is_empty());
        let of_tools = |tools: Vec<String>| {
            let noun = if tools.len() == 1 { "tool" } else { "tools" };
            (!tools.is_empty()).then(|| agent.change(verb, format!("{verb} the {noun} {}", series(tools, "and"))))
        };
        let lone = of_tools(self.lone_tools).filter(|_| !has_power).map(|change| change.widening(verb == "gains"));
        of_powers.into_iter().chain(lone).chain(of_tools(self.tools)).collect()
    }
}
