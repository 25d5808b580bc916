//! What to ask of a host, and what came of it. Probes and the real-host tests read and write these as data.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Native files, and the steps to take once the host has loaded them.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Session {
    /// A folder to load as a plugin.
    pub plugin: Option<PathBuf>,
    /// The folders inside `plugin` to load instead, where it holds a set of plugins.
    pub members: Vec<String>,
    /// The plugins to install instead, as `name@marketplace`, where `plugin` is a marketplace. For Claude Code only.
    pub installs: Vec<String>,
    /// A folder whose content the project starts with.
    pub project: Option<PathBuf>,
    /// A folder with more of the project's files, which those of `project` replace.
    pub backdrop: Option<PathBuf>,
    /// A folder whose content the throwaway home starts with.
    pub home: Option<PathBuf>,
    /// Keeps the hooks, servers and scripts in those folders. Otherwise the host sees their definitions alone.
    pub run_code: bool,
    /// Files in those folders that are kept even without `run_code`.
    pub trusted: Vec<String>,
    /// Leaves the host's hooks on even without `run_code`, for those in the trusted files.
    pub run_trusted_hooks: bool,
    /// Answers yes wherever the host would ask before a tool call.
    pub approve: bool,
    /// The user has not trusted the project's folder. For Claude Code and Copilot CLI only.
    pub untrusted: bool,
    /// An agent makes no call to find out which tools it may use, so that a hook fires for the steps alone.
    pub no_trials: bool,
    /// Switches on what the host needs before a subagent may dispatch another.
    pub nested_dispatch: bool,
    /// The ids that the session's provider offers besides the session's model, on a host that lists them.
    pub models: BTreeSet<String>,
    /// MCP servers that stand for the end user's own, each with the names of its tools.
    pub servers: BTreeMap<String, Vec<String>>,
    /// The end user's settings, in the host's own keys.
    pub settings: Map<String, Value>,
    /// More variables for the host's environment.
    pub env: BTreeMap<String, String>,
    pub launch: Option<Launch>,
    /// The host is asked for its version, and for nothing else.
    pub version_only: bool,
    pub steps: Vec<Step>,
}

/// A command line in place of the driver's, with the prompt on standard input. It may leave the model no tool.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Launch {
    /// These two may name `{model-url}`. The variables are added to those that keep the host offline.
    pub arguments: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Follows the prompt.
    pub more_prompt: String,
}

/// Names are the literals that the host resolves.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum Step {
    /// The model dispatches an agent, which takes the steps in `then`.
    Dispatch {
        dispatch: String,
        #[serde(default)]
        then: Vec<Step>,
    },
    /// The model loads a skill.
    Load { load: String },
    /// The model calls a tool, on offer or not. The input may name `{project-folder}` and `{plugin-folder}`.
    Call {
        call: String,
        #[serde(default)]
        input: Map<String, Value>,
    },
    /// The user types this in a new conversation, where the model takes the steps in `then`.
    Type {
        #[serde(rename = "type")]
        text: String,
        /// The agent that the user has selected, on a host that lets them.
        #[serde(default)]
        agent: Option<String>,
        #[serde(default)]
        then: Vec<Step>,
    },
}

#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Transcript {
    pub version: Option<String>,
    /// The first request of the main conversation. It is missing when the host did not get that far.
    pub opening: Option<Request>,
    /// Every tool that any request offered.
    pub offered: BTreeSet<String>,
    /// The agents and skills that the opening request lists.
    pub agents: Vec<String>,
    pub skills: Vec<String>,
    /// One for each step of the session.
    pub outcomes: Vec<StepOutcome>,
    pub failure: Option<Failure>,
}

#[derive(Debug, Default, Deserialize, Serialize)]
pub struct StepOutcome {
    /// What the host answered to the step's tool call.
    pub result: Option<String>,
    /// All that the host added to the conversation after the call, the result included.
    pub added: String,
    /// The requests of the conversation that the step began: an agent's, a forked skill's or a typed prompt's.
    pub requests: Vec<Request>,
    /// One for each step in `then`.
    pub then: Vec<StepOutcome>,
}

/// Why a host did not finish.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, thiserror::Error)]
#[serde(rename_all = "kebab-case")]
pub enum Failure {
    /// Nothing was learnt about the files.
    #[error("{0}")]
    Setup(String),
    #[error("stopped ({status}){}", said(.last_words))]
    Exited {
        /// In words.
        status: String,
        /// `None` after a signal.
        code: Option<i32>,
        last_words: String,
    },
    #[error("made no progress for {seconds} s{}", said(.last_words))]
    Stalled { seconds: u64, last_words: String },
}

fn said(last_words: &str) -> String {
    if last_words.is_empty() { String::new() } else { format!(": {last_words}") }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::Setup(format!("could not be set up: {error}"))
    }
}

/// What a host sent to the model, whichever wire format carried it.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Request {
    pub model: String,
    pub tools: Vec<OfferedTool>,
    pub messages: Vec<Message>,
    /// The other top-level fields, such as `temperature`.
    pub options: Map<String, Value>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct OfferedTool {
    pub name: String,
    pub description: String,
    pub parameters: Value,
    /// The group that it is offered in, where the wire format has them.
    pub namespace: Option<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Message {
    pub role: Speaker,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Speaker {
    System,
    User,
    Assistant,
    /// The result of the tool call with this id.
    Result(String),
}

impl Request {
    pub fn tool(&self, name: &str) -> Option<&OfferedTool> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    /// Every message, in order.
    pub fn text(&self) -> String {
        join(&self.messages)
    }

    /// The messages that follow the model's last turn.
    pub fn latest(&self) -> String {
        join(self.messages.rsplit(|message| message.role == Speaker::Assistant).next().unwrap_or_default())
    }
}

fn join(messages: &[Message]) -> String {
    messages.iter().map(|message| message.text.as_str()).collect::<Vec<_>>().join("\n")
}

impl Session {
    pub fn has_hooks(&self) -> bool {
        self.run_code || self.run_trusted_hooks
    }

    /// The tools that its steps call by name, at any depth.
    pub fn called_tools(&self) -> Vec<&str> {
        let mut tools = Vec::new();
        let mut pending: Vec<&Step> = self.steps.iter().collect();
        while let Some(step) = pending.pop() {
            match step {
                Step::Dispatch { then, .. } | Step::Type { then, .. } => pending.extend(then),
                Step::Call { call, .. } => tools.push(call.as_str()),
                Step::Load { .. } => {}
            }
        }
        tools
    }
}
