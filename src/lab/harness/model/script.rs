//! Decides the model's next calls, and files each request under the step that caused it.
//!
//! Steps are numbered. An agent's task carries the number of its dispatch and a call's id carries the number of its
//! step, so a request shows by itself where it stands, however a host retries or interleaves conversations.

use std::collections::BTreeSet;
use std::mem::take;

use serde::Serialize;
use serde_json::Value;

use super::{Call, Moves, asides};

use crate::lab::harness::session::{Request, Speaker, Step, StepOutcome, Transcript};

const TASK: &str = "arcus-task-";
const CALL: &str = "call_arcus_";
/// The main conversation is a typed prompt like any other, and comes first.
const MAIN: usize = 0;

/// Text for the user to type in a new conversation.
#[derive(Clone, Debug, Serialize)]
pub struct Prompt {
    pub text: String,
    /// The agent to select first.
    pub agent: Option<String>,
    /// It begins the main conversation. The others come from typed steps.
    pub is_main: bool,
}

impl Prompt {
    /// The flag by which a command line selects the agent, if there is one.
    pub fn agent_flag(&self) -> Option<String> {
        self.agent.as_ref().map(|agent| format!("--agent={agent}"))
    }
}

struct StepNode {
    step: Step,
    /// The numbers of the steps in its `then`.
    children: Vec<usize>,
    outcome: StepOutcome,
}

pub struct ModelScript {
    moves: &'static Moves,
    /// Each placeholder of a call's input, with its value.
    placeholders: Vec<(&'static str, String)>,
    /// Agents try their tools, on a host where only that shows which they have.
    pub has_trials: bool,
    /// A request with no tools can be the main conversation's.
    pub may_lack_tools: bool,
    offered: BTreeSet<String>,
    nodes: Vec<StepNode>,
    /// The typed step whose conversation is under way.
    typing: Option<usize>,
    is_closed: bool,
    /// The last step that the model took, which owns any conversation that the host starts on its own.
    latest: usize,
    /// Grows whenever the host gets somewhere new, and never on a retry.
    progress: usize,
}

impl ModelScript {
    pub fn new(moves: &'static Moves, steps: &[Step], placeholders: Vec<(&'static str, String)>) -> Self {
        let mut script = Self {
            moves,
            placeholders,
            has_trials: true,
            may_lack_tools: false,
            offered: BTreeSet::new(),
            nodes: Vec::new(),
            typing: None,
            is_closed: false,
            latest: MAIN,
            progress: 0,
        };
        script.add(Step::Type { text: task(MAIN), agent: None, then: steps.to_vec() });
        script
    }

    fn add(&mut self, mut step: Step) -> usize {
        let inner = match &mut step {
            Step::Dispatch { then, .. } | Step::Type { then, .. } => take(then),
            Step::Load { .. } | Step::Call { .. } => Vec::new(),
        };
        let number = self.nodes.len();
        self.nodes.push(StepNode { step, children: Vec::new(), outcome: StepOutcome::default() });
        self.nodes[number].children = inner.into_iter().map(|step| self.add(step)).collect();
        number
    }

    pub fn progress(&self) -> usize {
        self.progress
    }

    /// How many of the session's steps are over.
    pub fn steps_done(&self) -> usize {
        let is_done = |number: usize| match self.nodes[number].step {
            Step::Type { .. } => self.typing > Some(number),
            _ => self.nodes[number].outcome.result.is_some(),
        };
        self.nodes[MAIN].children.iter().filter(|number| is_done(**number)).count()
    }

    /// Whether the host has sent the first request of the main conversation.
    pub fn is_open(&self) -> bool {
        !self.nodes[MAIN].outcome.requests.is_empty()
    }

    /// Whether the model has had its last word in the conversation under way.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// Ends the conversation under way, and gives the text that begins the next.
    pub fn next_prompt(&mut self) -> Option<Prompt> {
        let first = self.typing.map_or(MAIN, |number| number + 1);
        let next = self.nodes.iter().enumerate().skip(first).find_map(|(number, node)| match &node.step {
            Step::Type { text, agent, .. } => {
                Some((number, Prompt { text: text.clone(), agent: agent.clone(), is_main: number == MAIN }))
            }
            _ => None,
        });
        let number = next.as_ref().map_or(self.nodes.len(), |(number, _)| *number);
        (self.typing, self.latest, self.is_closed) = (Some(number), number, false);
        self.progress += 1;
        next.map(|(_, prompt)| prompt)
    }

    /// Records the request, and gives the calls that answer it, each with its id.
    pub fn answer(&mut self, mut request: Request) -> Vec<(String, Call)> {
        (self.moves.habits.correct_tools)(&mut request);
        self.offered.extend(request.tools.iter().map(|tool| tool.name.clone()));
        let answered = self.record_results(&request);
        let Some(owner) = self.owner(&request) else { return Vec::new() };
        let mut calls = asides::with_ids(self.asides(owner, &request), &request);
        if calls.is_empty() {
            let steps = self.next_calls(owner, answered, &request);
            self.latest = steps.last().map_or(self.latest, |(number, _)| *number);
            for (number, call) in steps {
                calls.push((format!("{CALL}{number}"), (self.moves.habits.respell)(call, &request)));
            }
        }
        if calls.is_empty() {
            calls = asides::with_ids((self.moves.habits.last_call)(&request).into_iter().collect(), &request);
        }
        self.is_closed |= calls.is_empty() && self.typing == Some(owner);
        self.record_request(owner, request);
        calls
    }

    fn asides(&self, owner: usize, request: &Request) -> Vec<Call> {
        let is_agent = matches!(self.nodes[owner].step, Step::Dispatch { .. });
        let is_first_turn = request.messages.iter().all(|message| message.role != Speaker::Assistant);
        let trials =
            if self.has_trials && is_agent && is_first_turn { (self.moves.habits.trials)(request) } else { Vec::new() };
        [trials, (self.moves.habits.asides)(request)].concat()
    }

    fn record_request(&mut self, owner: usize, request: Request) {
        let requests = &mut self.nodes[owner].outcome.requests;
        match requests.last_mut() {
            None => {
                self.progress += 1;
                requests.push(request);
            }
            // It is no turn of the script, and may have shown what the tools really are.
            Some(last) if request.follows_aside() => last.tools = request.tools,
            // The main conversation's later requests repeat its whole history, and only their results matter.
            Some(last) if owner != MAIN && last.messages.len() < request.messages.len() => requests.push(request),
            Some(_) => {}
        }
    }

    /// Returns the number of the last step that the request answers.
    fn record_results(&mut self, request: &Request) -> Option<usize> {
        let mut last = None;
        for message in &request.messages {
            let Speaker::Result(id) = &message.role else { continue };
            let Some(number) = number_after(id, CALL) else { continue };
            let Some(StepNode { outcome, .. }) = self.nodes.get_mut(number) else { continue };
            if outcome.result.is_none() {
                outcome.result = Some(message.text.clone());
                outcome.added = request.latest();
                self.progress += 1;
            }
            last = last.max(Some(number));
        }
        last
    }

    /// The step whose conversation the request belongs to. A host's own chores, such as titles, belong to none.
    fn owner(&self, request: &Request) -> Option<usize> {
        let said = request.messages.iter().filter(|message| message.role == Speaker::User);
        let tasked = said.filter_map(|message| number_after(&message.text, TASK)).min();
        let typed = self.typing.filter(|number| *number != MAIN);
        let number = tasked.or(typed).unwrap_or(self.latest);
        // A chore quotes the prompt but offers no tools. Only an agent can be meant to have none.
        let belongs = match self.nodes.get(number)?.step {
            Step::Dispatch { .. } => tasked.is_some(),
            _ => (self.may_lack_tools || !request.tools.is_empty()) && (tasked.is_some() || number != MAIN),
        };
        belongs.then_some(number)
    }

    /// The next step that needs a call. Dispatches in a row share a turn, which spares the host most of its work.
    fn next_calls(&self, owner: usize, answered: Option<usize>, request: &Request) -> Vec<(usize, Call)> {
        let ahead = self.nodes[owner].children.iter().copied().filter(|number| Some(*number) > answered);
        let mut calls = ahead.filter_map(|number| Some((number, self.call(number, request)?)));
        let Some(first) = calls.next() else { return Vec::new() };
        let is_plain_dispatch = |(number, _): &(usize, Call)| {
            matches!(self.nodes[*number].step, Step::Dispatch { .. }) && self.nodes[*number].children.is_empty()
        };
        let room = if is_plain_dispatch(&first) { self.moves.dispatches_at_once - 1 } else { 0 };
        [first].into_iter().chain(calls.take(room).take_while(is_plain_dispatch)).collect()
    }

    fn call(&self, number: usize, request: &Request) -> Option<Call> {
        match &self.nodes[number].step {
            Step::Dispatch { dispatch, .. } => Some((self.moves.dispatch)(dispatch, &task(number))),
            Step::Load { load } => (self.moves.load_skill)(load, request),
            Step::Call { call, input } => Some(Call::new(call, self.fill(Value::Object(input.clone())))),
            Step::Type { .. } => None,
        }
    }

    fn fill(&self, value: Value) -> Value {
        match value {
            Value::String(text) => {
                self.placeholders.iter().fold(text, |text, (placeholder, path)| text.replace(placeholder, path)).into()
            }
            Value::Array(items) => items.into_iter().map(|item| self.fill(item)).collect(),
            Value::Object(fields) => fields.into_iter().map(|(key, value)| (key, self.fill(value))).collect(),
            other => other,
        }
    }

    pub fn take_transcript(&mut self) -> Transcript {
        let main = self.take_outcome(MAIN);
        let opening = main.requests.into_iter().next();
        Transcript {
            agents: opening.as_ref().map(self.moves.listed_agents).unwrap_or_default(),
            skills: opening.as_ref().map(self.moves.listed_skills).unwrap_or_default(),
            opening,
            offered: take(&mut self.offered),
            outcomes: main.then,
            ..Transcript::default()
        }
    }

    fn take_outcome(&mut self, number: usize) -> StepOutcome {
        let then = self.nodes[number].children.clone().into_iter().map(|child| self.take_outcome(child)).collect();
        StepOutcome { then, ..take(&mut self.nodes[number].outcome) }
    }
}

fn task(number: usize) -> String {
    format!("Carry out {TASK}{number} now")
}

fn number_after(text: &str, prefix: &str) -> Option<usize> {
    let (_, rest) = text.split_once(prefix)?;
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
