//! Makes events occur in a run of their own, and holds each hook's marks against them.

use std::path::Path;

use itertools::Itertools;

use super::marks::{self, Firing};
use super::prediction::{Prediction, shown_name};
use super::report::{Check, ItemReport, Part};
use super::{NEEDS_FLAG, Verification};
use crate::ir::Kind;
use crate::ir::hooks::{Event, Hook, Subject};
use crate::reader::Reader;
use crate::source::vocabulary;
use crate::verify::harness::drivers::Driver;
use crate::verify::harness::session::{Step, Transcript};

/// The source dialect's names for the tools of [`Driver::sample_calls`].
const SAMPLE_TOOLS: [&str; 4] = ["Write", "Read", "Edit", "Bash"];
const DISPATCH_TOOL: &str = "Agent";

pub struct BuiltHook<'a> {
    hook: &'a Hook,
    pub name: String,
    /// The number in its marks.
    number: usize,
    /// The agent whose dispatch sets it off.
    agent: Option<&'a Prediction<'a>>,
    /// Why no run can show it.
    pub obstacle: Option<&'static str>,
}

pub fn built_for<'a>(run: &Verification<'a>, reader: Reader, items: &'a [Prediction<'a>]) -> Vec<BuiltHook<'a>> {
    let (project, table) = (run.project, &reader.host.hooks);
    let plugins = project.source.plugins.iter().enumerate();
    let all = plugins.flat_map(|(index, plugin)| (0..plugin.hooks.len()).map(move |at| (index, plugin, at)));
    let mut built = Vec::new();
    for (number, (index, plugin, at)) in all.enumerate() {
        let hook = &plugin.hooks[at];
        if !project.selects_plugin(&plugin.name) || !project.is_built(hook.span.path(), reader.host.id) {
            continue;
        }
        let event = hook.event.value;
        let sets_it_off = |it: &&Prediction| match event.subject() {
            Subject::Agent => matches(hook, [it.item.name.as_str(), &format!("{}:{}", plugin.name, it.item.name)]),
            Subject::Tool => matches(hook, [DISPATCH_TOOL]),
            _ => false,
        };
        let mut agents =
            items.iter().filter(|it| it.item.kind == Kind::Agent && it.outcome.plugin == index && !it.is_hidden());
        let obstacles = [
            (!run.run_plugin_code, NEEDS_FLAG),
            (run.is_foreign, "a hook in existing files leaves no mark"),
            (!marks::can_mark(hook), "only a command for a POSIX shell can leave a mark"),
            (table.place(reader.scope).is_none(), "the host runs no hook in this scope"),
            (table.adapter.is_some() && !table.events.contains_key(&event), "the host has no such event"),
            (table.events.get(&event).is_some_and(|row| row.is_interactive), "a headless run has no such event"),
            (hook.condition.is_some(), "no call is made to meet its `if`"),
        ];
        let place = plugin.hooks[..=at].iter().filter(|other| other.event.value == event).count();
        built.push(BuiltHook {
            hook,
            name: shown_name(project, plugin, &format!("{event}#{place}")),
            number,
            agent: agents.find(sets_it_off),
            obstacle: obstacles.into_iter().find_map(|(holds, reason)| holds.then_some(reason)),
        });
    }
    built
}

fn matches<'s>(hook: &Hook, subjects: impl IntoIterator<Item = &'s str>) -> bool {
    let matcher = hook.matcher.as_ref().filter(|_| hook.event.value.subject() != Subject::Nothing);
    matcher.is_none_or(|matcher| matcher.value.matches_any(subjects))
}

/// The sample calls, then one dispatch of each agent that a hook waits for.
pub fn steps(driver: &Driver, hooks: &[BuiltHook]) -> Vec<Step> {
    let calls = (driver.sample_calls)("{project-folder}/arcus-sample.txt").map(|(tool, input)| Step::Call {
        call: tool.to_owned(),
        input: input.as_object().cloned().unwrap_or_default(),
    });
    let agents = hooks.iter().filter_map(|hook| hook.agent).map(|agent| &agent.outcome.address).unique();
    calls.into_iter().chain(agents.map(|agent| Step::Dispatch { dispatch: agent.clone(), then: Vec::new() })).collect()
}

/// What took place in the run for the hooks.
pub struct Occurred {
    /// Once for each call, in the source dialect.
    tools: Vec<&'static str>,
    /// The addresses of the agents that ran.
    agents: Vec<String>,
}

impl Occurred {
    pub fn new(steps: &[Step], transcript: &Transcript) -> Self {
        let mut occurred = Self { tools: Vec::new(), agents: Vec::new() };
        let is_offered = |tool| transcript.opening.as_ref().is_some_and(|opening| opening.tool(tool).is_some());
        for (index, (step, seen)) in steps.iter().zip(&transcript.outcomes).enumerate() {
            match step {
                Step::Call { call, .. } if is_offered(call) && seen.result.is_some() => {
                    occurred.tools.extend(SAMPLE_TOOLS.get(index));
                }
                Step::Dispatch { dispatch, .. } if !seen.requests.is_empty() => {
                    occurred.tools.push(DISPATCH_TOOL);
                    occurred.agents.push(dispatch.clone());
                }
                _ => {}
            }
        }
        occurred
    }
}

/// Something that should set a hook off, with how often it did and should.
struct Tally {
    occasion: String,
    fired: usize,
    expected: usize,
}

impl BuiltHook<'_> {
    /// `home` is the throwaway home of the run in which `occurred` took place.
    pub fn compare(&self, occurred: &Occurred, home: &Path) -> ItemReport {
        let mut report = ItemReport::new(Part::Hook, &self.name);
        if let Some(obstacle) = self.obstacle {
            report.unseen(Check::Fires, obstacle);
            return report;
        }
        let firings = marks::read(home, self.number);
        let tallies = self.tallies(occurred, &firings);
        if tallies.is_empty() {
            report.unseen(Check::Fires, "nothing in the run sets it off");
        }
        for Tally { occasion, fired, expected } in tallies {
            if fired > expected {
                report.mismatch(Check::Fires, format!("fires more than once{occasion}"));
            } else if fired < expected && self.hook.in_background {
                report.unseen(Check::Fires, "the host may have ended before it started in the background");
            } else if fired < expected {
                report.mismatch(Check::Fires, format!("does not fire{occasion}"));
            }
        }
        for firing in &firings {
            if let Some(tool) = firing.payload["tool_name"].as_str().filter(|tool| self.excludes(tool)) {
                report.mismatch(Check::Fires, format!("fires for `{tool}`, which its matcher leaves out"));
            }
            match firing.status {
                // The second is a denial.
                Some(0 | 2) => {}
                Some(126 | 127) => report.mismatch(Check::Fires, "fires, and the shell cannot start its command"),
                Some(status) => report.unobserved(Check::Fires, format!("fires, and fails here with status {status}")),
                None => report.unobserved(Check::Fires, "fires, and was not seen to finish"),
            }
        }
        report
    }

    fn tallies(&self, occurred: &Occurred, firings: &[Firing]) -> Vec<Tally> {
        let event = self.hook.event.value;
        let key = event.subject().key().unwrap_or_default();
        let subjects = || firings.iter().filter_map(|firing| firing.payload[key].as_str());
        let once = |fired| vec![Tally { occasion: String::new(), fired, expected: 1 }];
        match event {
            Event::SessionStart if matches(self.hook, ["startup"]) => once(firings.len()),
            Event::SessionEnd if matches(self.hook, ["other"]) => once(firings.len()),
            Event::Stop => once(firings.len()),
            // A host may count a subagent's task as a prompt.
            Event::UserPromptSubmit => {
                once(firings.iter().counts_by(|it| it.payload["prompt"].as_str()).into_values().max().unwrap_or(0))
            }
            Event::PreToolUse | Event::PostToolUse => {
                let tools = occurred.tools.iter().dedup_with_count().filter(|(_, tool)| matches(self.hook, [**tool]));
                let tally = |(expected, tool): (usize, &&str)| {
                    let fired = subjects().filter(|subject| subject == tool).count();
                    Tally { occasion: format!(" for `{tool}`"), fired, expected }
                };
                tools.map(tally).collect()
            }
            Event::SubagentStart | Event::SubagentStop => {
                let ran = self.agent.filter(|agent| occurred.agents.contains(&agent.outcome.address));
                let fired = |agent: &Prediction| {
                    let is_it = |subject: &&str| {
                        *subject == agent.outcome.address || subject.rsplit(':').next() == Some(&agent.item.name)
                    };
                    subjects().filter(is_it).count()
                };
                ran.map(fired).map(once).unwrap_or_default()
            }
            _ => Vec::new(),
        }
    }

    /// A matcher may name a tool by an alias.
    fn excludes(&self, tool: &str) -> bool {
        let job = vocabulary::tool(tool);
        job.is_some() && !matches(self.hook, vocabulary::tool_names().filter(|name| vocabulary::tool(name) == job))
    }
}
