//! The powers that an agent gains and loses. A loss is a gain with the two sides swapped.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::items::Version;
use super::{Change, Verb, shown};
use crate::base::words::series;
use crate::compiler::explanation;
use crate::ir::{Access, Gap, HeldTool, Intent, Kind, McpTool, Power, ToolRule, gaps};

pub fn compare(old: Option<&Version>, new: &Version) -> Vec<Change> {
    if new.item.kind != Kind::Agent {
        return Vec::new();
    }
    // Both sides are asked about the same MCP tools, since an open list covers those that it does not name.
    let mut asked = Vec::new();
    for version in old.into_iter().chain([new]) {
        asked.extend(explanation::known_mcp(version.plugin, version.item));
        asked.extend(version.item.grant.denied.iter().filter_map(ToolRule::mcp).cloned());
    }
    let mut changes = Vec::new();
    for host in new.hosts() {
        let Some(after) = access(new, host, &asked) else { continue };
        let mut found = Vec::new();
        if let Some(before) = old.and_then(|old| access(old, host, &asked)) {
            found.extend(Surplus::on_one_host(&after, &before).told(new, Verb::Gains));
            found.extend(Surplus::on_one_host(&before, &after).told(new, Verb::Loses));
        } else {
            // On a host that is new to it, only what it had nowhere counts.
            let mut elsewhere = Vec::new();
            if let Some(old) = old {
                elsewhere.extend(old.hosts().filter_map(|host| access(old, host, &asked)));
            }
            found.extend(Surplus::across_hosts(&after, &elsewhere).told(new, Verb::Gains));
        }
        changes.extend(found.into_iter().map(|change| change.on(host)));
    }
    changes
}

fn access<'a>(version: &Version<'a>, host: &str, asked: &[McpTool]) -> Option<Access<'a>> {
    let plugin = version.plugin;
    let mut calls = asked.to_vec();
    for call in &mut calls {
        let is_bundled = plugin.servers.iter().any(|server| Some(&server.name.value) == call.server.as_ref());
        call.plugin = is_bundled.then(|| plugin.name.clone());
    }
    let reader = version.side.project.reader(host)?;
    let mut access = version.built(host)?.outcome.access(reader, &calls).into_offered();
    // A server is the same one, whether or not a side bundles it.
    for call in &mut access.mcp {
        call.plugin = None;
    }
    Some(access)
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

impl Surplus {
    fn on_one_host(one: &Access, other: &Access) -> Self {
        let gaps = gaps(&Intent::exactly(other), one);
        // A tool of a power that is new comes with that power.
        let shared_power = |name: &str| one.tool(name)?.power.filter(|power| other.powers.contains(power));
        let mut surplus = Self::default();
        for gap in &gaps {
            match gap {
                Gap::GainsPower(power) => surplus.powers.push(*power),
                Gap::SeesSkills => surplus.powers.push(Power::Skill),
                Gap::UnlimitedTool(tool) if let Some(power) = shared_power(tool) => {
                    surplus.others.push(format!("unlimited {power}"));
                }
                Gap::Reaches { tool, pattern } if let Some(power) = shared_power(tool) => {
                    surplus.others.push(format!("{power} for {}", shown(pattern)));
                }
                Gap::GainsTool(name) if let Some(tool) = one.tool(name) => {
                    let was_replaced = tool.replaced_by.is_some_and(|replacement| other.tool(replacement).is_some());
                    if is_lone(tool) && !was_replaced {
                        surplus.lone_tools.push(shown(name));
                    }
                    let Some(power) = shared_power(name) else { continue };
                    if gaps.contains(&Gap::UnlimitedPower(power)) {
                        surplus.others.push(format!("unlimited {power}"));
                    }
                    // It shows only because the tool that replaces it went with another power.
                    let stands_in = tool.replaced_by.is_some() && one.powers != other.powers;
                    if !was_replaced && !stands_in {
                        surplus.tools.push(shown(name));
                    }
                }
                _ => {}
            }
        }
        surplus.others.extend(gained_servers(&gaps));
        surplus
    }

    fn across_hosts(one: &Access, elsewhere: &[Access]) -> Self {
        let gaps = gaps(&Intent::like(elsewhere), one);
        let mut surplus = Self::default();
        for gap in &gaps {
            match gap {
                Gap::GainsPower(power) => surplus.powers.push(*power),
                Gap::UnlimitedPower(power) => surplus.others.push(format!("unlimited {power}")),
                _ => {}
            }
        }
        surplus.others.extend(gained_servers(&gaps));
        // Hosts name them differently, and beside a power they would be no news.
        if elsewhere.is_empty() && one.powers.is_empty() {
            surplus.lone_tools = one.tools.iter().filter(|tool| is_lone(tool)).map(|tool| shown(tool.name)).collect();
        }
        surplus
    }

    fn told(self, agent: &Version, verb: Verb) -> Vec<Change> {
        let widens = verb == Verb::Gains;
        let of_tools = |tools: &[String]| {
            let noun = if tools.len() == 1 { "tool" } else { "tools" };
            agent.change(verb, format!("{verb} the {noun} {}", series(tools, "and")))
        };
        let mut changes = Vec::new();
        let words = self.powers.iter().map(Power::to_string).chain(self.others).unique().collect_vec();
        if !words.is_empty() {
            let change = agent.change(verb, format!("{verb} {}", series(words, "and")));
            changes.push(Change { powers: self.powers.clone(), ..change }.widening(widens));
        }
        // A whole power brings its helpers, such as the tool that stops a shell.
        if self.powers.is_empty() && !self.lone_tools.is_empty() {
            changes.push(of_tools(&self.lone_tools).widening(widens));
        }
        if !self.tools.is_empty() {
            changes.push(of_tools(&self.tools));
        }
        changes
    }
}

fn is_lone(tool: &HeldTool) -> bool {
    tool.power.is_none() && !tool.is_unavoidable
}

/// A single tool is not named beside its whole server.
fn gained_servers(gaps: &[Gap]) -> Vec<String> {
    if gaps.contains(&Gap::GainsMcp(McpTool::ANY)) {
        return vec!["every MCP server".to_owned()];
    }
    let mut names = BTreeSet::new();
    for gap in gaps {
        let Gap::GainsMcp(call) = gap else { continue };
        let has_whole_server = gaps.contains(&Gap::GainsMcp(McpTool { tool: None, ..call.clone() }));
        if call.tool.is_none() || !has_whole_server {
            names.extend(call.name());
        }
    }
    names.iter().map(|name| format!("MCP {}", shown(name))).collect()
}
