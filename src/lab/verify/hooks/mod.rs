//! Makes events occur in a run of their own, and holds each hook's marks against them.

pub mod blocking;
mod effects;

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::marks::{self, Firing, Firings, Numbered, Placed};
use super::prediction::{Prediction, shown_name};
use super::report::{Aspect, ItemReport, PartKind};
use super::{NEEDS_FLAG, NO_BASELINE, Verification};
use crate::hosts::reader::Reader;
use crate::ir::hooks::{Event, Hook, MatchSubject};
use crate::ir::{Item, Kind, Plugin, vocabulary};
use crate::lab::harness::drivers::Driver;
use crate::lab::harness::session::{Step, Transcript};

/// The source dialect's names for the tools of [`Driver::sample_calls`].
const SAMPLE_TOOLS: [&str; 4] = ["Write", "Read", "Edit", "Bash"];
const DISPATCH_TOOL: &str = "Agent";

pub struct BuiltHook<'a> {
    pub source: Numbered<'a>,
    pub name: String,
    /// The agent whose dispatch sets it off.
    agent: Option<&'a Prediction<'a>>,
    /// Why no run can show it.
    pub obstacle: Option<&'static str>,
}

pub fn built_for<'a>(run: &Verification<'a>, reader: Reader, items: &'a [Prediction<'a>]) -> Vec<BuiltHook<'a>> {
    let (project, table) = (run.project, &reader.host.hooks);
    let mut built = Vec::new();
    for source in marks::numbered(&project.source) {
        let (hook, plugin) = (source.hook, &project.source.plugins[source.plugin]);
        if !project.selects_plugin(&plugin.name) || !project.is_built(hook.span.path(), reader.host.id) {
            continue;
        }
        let event = hook.event.value;
        let mut agents = items
            .iter()
            .filter(|it| it.item.kind == Kind::Agent && it.outcome.plugin == source.plugin && !it.is_hidden());
        let obstacles = [
            (!run.runs_code(), NEEDS_FLAG),
            (!marks::can_mark(hook), "only a command for a POSIX shell can leave a mark"),
            (table.place(reader.scope).is_none(), "the host runs no hook in this scope"),
            (table.adapter.is_some() && !table.events.contains_key(&event), "the host has no such event"),
            (table.events.get(&event).is_some_and(|row| row.is_interactive), "a headless run has no such event"),
            (hook.condition.is_some(), "no call is made to meet its `if`"),
        ];
        let earlier = plugin.hooks.iter().take_while(|other| !std::ptr::eq(*other, hook));
        let place = 1 + earlier.filter(|other| other.event.value == event).count();
        built.push(BuiltHook {
            source,
            name: shown_name(project, plugin, &format!("{event}#{place}")),
            agent: agents.find(|agent| waits_for(hook, plugin, agent.item)),
            obstacle: obstacles.into_iter().find_map(|(holds, reason)| holds.then_some(reason)),
        });
    }
    built
}

/// Whether a dispatch of the agent sets the hook off.
pub fn waits_for(hook: &Hook, plugin: &Plugin, agent: &Item) -> bool {
    match hook.event.value.subject() {
        MatchSubject::Agent => matches(hook, [agent.name.as_str(), &format!("{}:{}", plugin.name, agent.name)]),
        MatchSubject::Tool => matches(hook, [DISPATCH_TOOL]),
        _ => false,
    }
}

fn matches<'s>(hook: &Hook, subjects: impl IntoIterator<Item = &'s str>) -> bool {
    hook.event.value.subject() == MatchSubject::Nothing
        || hook.matcher.as_ref().is_none_or(|matcher| matcher.value.matches_any(subjects))
}

/// The addresses of the agents that the hooks wait for.
pub fn awaited_agents(hooks: &[BuiltHook]) -> Vec<String> {
    hooks.iter().filter_map(|hook| hook.agent).map(|agent| agent.outcome.address.clone()).collect()
}

/// The sample calls, then one dispatch of each agent.
pub fn steps(driver: &Driver, agents: Vec<String>) -> Vec<Step> {
    let calls = (driver.sample_calls)("{project-folder}/arcus-sample.txt").map(|(tool, input)| Step::Call {
        call: tool.to_owned(),
        input: input.as_object().cloned().unwrap_or_default(),
    });
    calls
        .into_iter()
        .chain(agents.into_iter().unique().map(|dispatch| Step::Dispatch { dispatch, then: Vec::new() }))
        .collect()
}

/// What took place in the run for the hooks.
#[derive(Default)]
pub struct Occurred {
    /// Once for each call, in the source dialect.
    tools: Vec<&'static str>,
    /// The addresses of the agents that ran.
    agents: Vec<String>,
    firings: Firings,
    folder: PathBuf,
}

impl Occurred {
    pub fn new(steps: &[Step], transcript: &Transcript, folder: &Path) -> Self {
        let mut occurred = Self { firings: Firings::read(folder), folder: folder.to_owned(), ..Self::default() };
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
    /// `source` is what the hooks did uncompiled, if that was seen.
    pub fn compare(&self, occurred: &Occurred, placed: &Placed, source: Option<&Firings>) -> ItemReport {
        let mut report = ItemReport::new(PartKind::Hook, &self.name);
        if let Some(obstacle) = self.obstacle {
            report.unseen(Aspect::Fires, obstacle);
            return report;
        }
        let Numbered { hook, number, .. } = self.source;
        let is_marked = placed.marked.contains(&number);
        if !is_marked && placed.with_other_commands.contains(&hook.event.value) {
            report.unseen(Aspect::Fires, "the files start another command for its event, which leaves no mark");
            return report;
        }
        let firings = occurred.firings.of(number);
        self.compare_counts(occurred, is_marked, &mut report);
        if hook.is_guard() && !firings.is_empty() {
            blocking::compare(self, &occurred.folder, &mut report);
        }

        let expected = source.map_or(&[][..], |source| source.of(number));
        effects::compare_ends(firings, expected, &mut report);
        // Whether the answer of a hook in the background comes in time is chance.
        if !hook.in_background {
            effects::compare_context(firings, expected, &mut report);
        }
        if !firings.is_empty() && expected.is_empty() {
            let reason = if source.is_some() { "Claude Code did not start it from the source" } else { NO_BASELINE };
            report.unobserved(Aspect::Source, reason);
        }
        report
    }

    fn compare_counts(&self, occurred: &Occurred, is_marked: bool, report: &mut ItemReport) {
        let firings = occurred.firings.of(self.source.number);
        let tallies = self.tallies(occurred, firings);
        if tallies.is_empty() {
            report.unseen(Aspect::Fires, "nothing in the run sets it off");
        }
        for Tally { occasion, fired, expected } in tallies {
            if fired > expected {
                report.mismatch(Aspect::Fires, format!("fires more than once{occasion}"));
            } else if !is_marked {
                report.mismatch(Aspect::Fires, "does not fire: no list of hooks in the files has its command");
            } else if fired < expected && self.source.hook.in_background {
                report.unseen(Aspect::Fires, "the host may have ended before it started in the background");
            } else if fired < expected {
                report.mismatch(Aspect::Fires, format!("does not fire{occasion}"));
            }
        }
        for firing in firings {
            if let Some(tool) = firing.payload["tool_name"].as_str().filter(|tool| self.excludes(tool)) {
                report.mismatch(Aspect::Fires, format!("fires for `{tool}`, which its matcher leaves out"));
            }
        }
    }

    fn tallies(&self, occurred: &Occurred, firings: &[Firing]) -> Vec<Tally> {
        let event = self.source.hook.event.value;
        let key = event.subject().key().unwrap_or_default();
        let subjects = || firings.iter().filter_map(|firing| firing.payload[key].as_str());
        let once = |fired| vec![Tally { occasion: String::new(), fired, expected: 1 }];
        match event {
            Event::SessionStart if matches(self.source.hook, ["startup"]) => once(firings.len()),
            Event::SessionEnd if matches(self.source.hook, ["other"]) => once(firings.len()),
            Event::Stop => once(firings.len()),
            // A host may count a subagent's task as a prompt.
            Event::UserPromptSubmit => {
                once(firings.iter().counts_by(|it| it.payload["prompt"].as_str()).into_values().max().unwrap_or(0))
            }
            Event::PreToolUse | Event::PostToolUse => {
                let tools =
                    occurred.tools.iter().dedup_with_count().filter(|(_, tool)| matches(self.source.hook, [**tool]));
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
        job.is_some()
            && !matches(self.source.hook, vocabulary::tool_names().filter(|name| vocabulary::tool(name) == job))
    }
}
