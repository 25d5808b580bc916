//! The one comparison of what an agent is meant to do with what it can do.
//!
//! `check`, `audit`, `import`, `diff` and `verify` all ask it. They differ in where the intent comes from, and in how
//! they word a gap.

use super::{Access, HeldTool, Intent, McpTool, Power, Tool, Writing};
use crate::base::wildcards::{covers, covers_path, overlap};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gap<'a> {
    LosesPower(Power),
    GainsPower(Power),
    /// It is not meant to load skills, and the host shows them to whoever can read.
    SeesSkills,
    /// A power that is meant to be limited is whole.
    UnlimitedPower(Power),
    /// No tool does a job that is granted by name. Another tool may still give its power.
    LosesJob(Tool),
    /// A denied job comes with a power that the agent keeps.
    KeepsDeniedJob(Tool),
    /// These two are for an intent that names the very tools.
    GainsTool(&'a str),
    LosesTool(&'a str),
    /// A tool that is meant for some patterns only reaches everything.
    UnlimitedTool(&'a str),
    /// A tool also reaches what this pattern matches: the pattern is allowed and was not meant, or is meant to be
    /// denied and is not.
    Reaches {
        tool: &'a str,
        pattern: String,
    },
    GainsMcp(McpTool),
    LosesMcp(McpTool),
    /// It is meant not to write, and could in this way.
    CanWrite(WayToWrite),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WayToWrite {
    Power(Power),
    Memory,
    AnyMcpTool,
}

/// MCP tools cannot be listed, so each side holds those of a few sample calls that it permits. The caller has to give
/// both the same samples.
pub fn gaps<'a>(intent: &Intent<'a>, access: &Access<'a>) -> Vec<Gap<'a>> {
    let mut gaps = Vec::new();
    in_powers(intent, access, &mut gaps);
    in_jobs(intent, access, &mut gaps);
    in_tools(intent, access, &mut gaps);
    for tool in &access.tools {
        in_limits(intent, tool, &mut gaps);
    }
    in_mcp(intent, access, &mut gaps);
    in_writing(intent, access, &mut gaps);
    gaps
}

fn in_powers(intent: &Intent, access: &Access, gaps: &mut Vec<Gap>) {
    for &power in intent.powers.difference(&access.powers) {
        gaps.push(Gap::LosesPower(power));
    }
    for &power in &access.powers {
        let has_tool = access.tools_with(power).next().is_some();
        if !intent.powers.contains(&power) {
            // A host that loads skills by reading files has no tool for it.
            gaps.push(if power == Power::Skill && !has_tool { Gap::SeesSkills } else { Gap::GainsPower(power) });
        } else if intent.limited.contains(&power) && !access.limited.contains(&power) && has_tool {
            gaps.push(Gap::UnlimitedPower(power));
        }
    }
}

fn in_jobs(intent: &Intent, access: &Access, gaps: &mut Vec<Gap>) {
    let is_done = |job: &Tool| access.tools.iter().any(|tool| tool.does(job));
    for job in &intent.denied {
        // Where the whole power is denied, its gain is the gap.
        let keeps_power = job.power().is_none_or(|power| intent.powers.contains(&power));
        if keeps_power && is_done(job) {
            gaps.push(Gap::KeepsDeniedJob(job.clone()));
        }
    }
    for job in &intent.jobs {
        if !is_done(job) {
            gaps.push(Gap::LosesJob(job.clone()));
        }
    }
}

fn in_tools<'a>(intent: &Intent<'a>, access: &Access<'a>, gaps: &mut Vec<Gap<'a>>) {
    let Some(meant) = &intent.tools else { return };
    for tool in &access.tools {
        if meant.iter().all(|other| other.name != tool.name) {
            gaps.push(Gap::GainsTool(tool.name));
        }
    }
    for tool in meant {
        let may_be_absent = tool.when.is_some() || tool.replaced_by.is_some_and(|other| access.tool(other).is_some());
        if access.tool(tool.name).is_none() && !may_be_absent {
            gaps.push(Gap::LosesTool(tool.name));
        }
    }
}

fn in_limits<'a>(intent: &Intent, tool: &HeldTool<'a>, gaps: &mut Vec<Gap<'a>>) {
    let (Some(meant), held) = (intent.limits.get(tool.name), &tool.limits) else { return };
    let has_paths = tool.is_guarded && matches!(tool.power, Some(Power::Read | Power::Write));
    let covers = if has_paths { covers_path } else { covers };
    match (&meant.only, &held.only) {
        (None, _) => {}
        (Some(_), None) => gaps.push(Gap::UnlimitedTool(tool.name)),
        (Some(meant), Some(held)) => {
            for pattern in held {
                if !meant.contains(pattern) && !meant.iter().any(|wide| covers(wide, pattern)) {
                    gaps.push(Gap::Reaches { tool: tool.name, pattern: pattern.clone() });
                }
            }
        }
    }
    for pattern in &meant.never {
        if held.never.contains(pattern) || held.never.iter().any(|wide| covers(wide, pattern)) {
            continue;
        }
        let is_in_reach = held.only.as_ref().is_none_or(|only| only.iter().any(|allowed| overlap(allowed, pattern)));
        if is_in_reach {
            gaps.push(Gap::Reaches { tool: tool.name, pattern: pattern.clone() });
        }
    }
}

fn in_mcp(intent: &Intent, access: &Access, gaps: &mut Vec<Gap>) {
    for call in access.mcp.iter().filter(|call| !intent.mcp.contains(call)) {
        gaps.push(Gap::GainsMcp(call.clone()));
    }
    for call in intent.mcp.iter().filter(|call| !access.mcp.contains(call)) {
        gaps.push(Gap::LosesMcp(call.clone()));
    }
}

/// A limited shell counts too: few commands cannot be made to write a file.
fn in_writing(intent: &Intent, access: &Access, gaps: &mut Vec<Gap>) {
    if intent.writing == Writing::Unsaid {
        return;
    }
    let is_read_only = intent.writing == Writing::ReadOnly;
    for &power in access.powers.iter().filter(|power| power.can_write()) {
        // Whoever denies `Write` and `Edit`, and grants `NotebookEdit` by name, means it.
        let is_meant = power == Power::Write && !is_read_only && intent.powers.contains(&power);
        if !is_meant {
            gaps.push(Gap::CanWrite(WayToWrite::Power(power)));
        }
    }
    if access.has_memory {
        gaps.push(Gap::CanWrite(WayToWrite::Memory));
    }
    if is_read_only && access.is_open_to_mcp() {
        gaps.push(Gap::CanWrite(WayToWrite::AnyMcpTool));
    }
}
