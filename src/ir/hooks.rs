//! Hooks: something to run when an event occurs.
//!
//! Hook scripts are written against the source dialect's payload, so its names for events and tools are the neutral
//! ones here: every host has to present them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use strum::{Display, EnumString, VariantNames};

use super::Limits;
use super::features::{Feature, Reliance, Reply};
use crate::base::span::{Span, Spanned};

#[derive(Clone, Debug)]
pub struct Hook {
    pub event: Spanned<Event>,
    /// Without one, the hook runs every time.
    pub matcher: Option<Spanned<Matcher>>,
    pub kind: Spanned<HookKind>,
    /// Only a hook of the kind `Command` has one.
    pub command: Option<Command>,
    pub condition: Option<Spanned<Condition>>,
    pub seconds: Option<f64>,
    pub in_background: bool,
    pub blocks_on_failure: bool,
    /// The keys that only a host which runs the source dialect itself can honour.
    pub native_keys: Vec<Spanned<String>>,
    /// What another host that reads the same file runs in place of the command, by key.
    pub mutes: Vec<(String, Spanned<String>)>,
    /// Where it asks to run only the first time.
    pub once: Option<Span>,
    /// Its valid keys, as written.
    pub written: Map<String, Value>,
    pub reliances: Vec<Reliance>,
    /// Set by lowering, for a hook from frontmatter that runs with the plugin's own.
    pub occasion: Option<Occasion>,
    pub span: Span,
}

/// What has to hold, besides its event and matcher, for a hook to run.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Occasion {
    /// The agent with this address is acting.
    Agent(String),
    /// The skill with this address has been loaded.
    Skill(String),
    /// The hook runs nothing, and notes when a skill is loaded.
    Loading {
        skill: String,
        /// What a person types after `/`.
        typed: String,
        /// A line of its body, for a host that hands a hook the prompt with the skill filled in.
        line: Option<String>,
    },
    /// The hook runs nothing, and holds each call to some of a project's permission rules.
    Rules {
        /// The user is asked. Otherwise the call is denied.
        asks: bool,
        /// As in a guard. An MCP tool that the hook is for needs none.
        bounds: BTreeMap<String, Limits>,
    },
}

impl Hook {
    /// One that the adapter carries out itself, with no command.
    pub fn built_in(event: Event, tools: Option<Vec<String>>, occasion: Occasion, span: &Span) -> Self {
        let span = span.clone();
        Self {
            event: Spanned { value: event, span: span.clone() },
            matcher: tools.map(|names| Spanned { value: Matcher::Names(names), span: span.clone() }),
            kind: Spanned { value: HookKind::Command, span: span.clone() },
            command: None,
            condition: None,
            seconds: None,
            in_background: false,
            blocks_on_failure: false,
            native_keys: Vec::new(),
            mutes: Vec::new(),
            once: None,
            written: Map::new(),
            reliances: Vec::new(),
            occasion: Some(occasion),
            span,
        }
    }

    /// It is asked before a call, and waited for.
    pub fn is_guard(&self) -> bool {
        self.event.value == Event::PreToolUse && !self.in_background
    }

    /// Where its code seems to give this reply.
    pub fn replies_with(&self, reply: Reply) -> Option<&Reliance> {
        self.reliances.iter().find(|reliance| reliance.feature == Feature::Reply(reply))
    }
}

#[derive(Clone, Debug)]
pub struct Command {
    /// A line for the shell, or with `args` the program alone.
    pub line: Spanned<String>,
    pub args: Option<Vec<Spanned<String>>>,
}

impl Command {
    /// The line, and then each argument.
    pub fn words(&self) -> impl Iterator<Item = &Spanned<String>> {
        [&self.line].into_iter().chain(self.args.iter().flatten())
    }

    /// What may be a path of the plugin in it: each of its words, and each end of one that follows a `/`.
    pub fn possible_paths(&self) -> Vec<String> {
        let mut paths = Vec::new();
        for word in self.words() {
            let unquoted = word.value.replace(['"', '\''], "");
            for path in unquoted.split(|c: char| c.is_whitespace() || ";&|()<>=,[]".contains(c)) {
                paths.push(path.to_owned());
                paths.extend(path.match_indices('/').map(|(at, _)| path[at + 1..].to_owned()));
            }
        }
        paths
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum HookKind {
    Command,
    Prompt,
    Agent,
    Http,
    McpTool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Matcher {
    /// Any of these, whole.
    Names(Vec<String>),
    /// A JavaScript regular expression, which may match anywhere.
    Pattern(String),
}

/// The `if` key: a tool, and what its command or path has to look like.
#[derive(Clone, Debug)]
pub struct Condition {
    pub tool: String,
    pub scope: Option<String>,
}

impl Condition {
    pub fn is_for_mcp(&self) -> bool {
        self.tool.starts_with("mcp__")
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize, Display, EnumString, VariantNames,
)]
pub enum Event {
    SessionStart,
    Setup,
    InstructionsLoaded,
    UserPromptSubmit,
    UserPromptExpansion,
    PreToolUse,
    PermissionRequest,
    PermissionDenied,
    PostToolUse,
    PostToolUseFailure,
    PostToolBatch,
    SubagentStart,
    SubagentStop,
    MessageDisplay,
    Notification,
    Stop,
    StopFailure,
    PreCompact,
    PostCompact,
    TeammateIdle,
    TaskCreated,
    TaskCompleted,
    Elicitation,
    ElicitationResult,
    ConfigChange,
    WorktreeCreate,
    WorktreeRemove,
    CwdChanged,
    FileChanged,
    DirectoryAdded,
    PreModelSwitch,
    PostModelSwitch,
    SessionEnd,
}

/// What an event's matcher is held against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatchSubject {
    Tool,
    Agent,
    /// One of a few words, under this key of the payload.
    Word(&'static str, &'static [&'static str]),
    /// The event takes no matcher.
    Nothing,
    /// Something that arcus does not check.
    Other,
}

impl Event {
    /// A hook of this event can refuse a call or a prompt.
    pub fn can_guard(self) -> bool {
        matches!(self, Self::PreToolUse | Self::PermissionRequest | Self::UserPromptSubmit)
    }

    /// It ends an agent's turn, so that a block or context from a hook makes the agent go on.
    pub fn is_stop(self) -> bool {
        matches!(self, Self::Stop | Self::SubagentStop)
    }

    pub fn subject(self) -> MatchSubject {
        use Event::*;
        match self {
            PreToolUse | PermissionRequest | PermissionDenied | PostToolUse | PostToolUseFailure => MatchSubject::Tool,
            SubagentStart | SubagentStop => MatchSubject::Agent,
            SessionStart => MatchSubject::Word("source", &["startup", "resume", "clear", "compact", "fork"]),
            SessionEnd => MatchSubject::Word(
                "reason",
                &["clear", "resume", "logout", "prompt_input_exit", "bypass_permissions_disabled", "other"],
            ),
            PreCompact | PostCompact => MatchSubject::Word("trigger", &["manual", "auto"]),
            UserPromptSubmit | Stop => MatchSubject::Nothing,
            _ => MatchSubject::Other,
        }
    }
}

impl MatchSubject {
    /// The key of the payload that holds it.
    pub fn key(self) -> Option<&'static str> {
        match self {
            Self::Tool => Some("tool_name"),
            Self::Agent => Some("agent_type"),
            Self::Word(key, _) => Some(key),
            Self::Nothing | Self::Other => None,
        }
    }
}

impl Matcher {
    /// It never backtracks, so no pattern takes long. One that needs backtracking is taken to match.
    pub fn matches_any<'a>(&self, subjects: impl IntoIterator<Item = &'a str>) -> bool {
        let mut subjects = subjects.into_iter();
        match self {
            Self::Names(names) => subjects.any(|subject| names.iter().any(|name| name == subject)),
            Self::Pattern(pattern) => {
                regex::Regex::new(pattern).ok().is_none_or(|regex| subjects.any(|subject| regex.is_match(subject)))
            }
        }
    }

    pub fn text(&self) -> String {
        match self {
            Self::Names(names) => names.join("|"),
            Self::Pattern(pattern) => pattern.clone(),
        }
    }

    /// All that it matches, where that is a list, as in `^(Edit|Write)$`.
    pub fn plain_names(&self) -> Option<Vec<String>> {
        let pattern = match self {
            Self::Names(names) => return Some(names.clone()),
            Self::Pattern(pattern) => pattern.strip_prefix('^')?.strip_suffix('$')?,
        };
        let names = match pattern.strip_prefix('(') {
            Some(group) => group.trim_start_matches("?:").strip_suffix(')')?.split('|').collect(),
            None => vec![pattern],
        };
        names.into_iter().map(|name| is_plain_name(name).then(|| name.to_owned())).collect()
    }

    /// The MCP servers that it spells out in full.
    pub fn servers(&self) -> Vec<String> {
        let text = self.text();
        let named = text.split("mcp__").skip(1).filter_map(|rest| Some(rest.split_once("__")?.0));
        named.filter(|server| is_plain_name(server)).map(str::to_owned).collect()
    }
}

/// Whether the text means itself in a regular expression.
pub fn is_plain_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
}

/// Whether this place in a script lies on a line of comment, or in a Python docstring.
pub fn is_in_comment(code: &str, at: usize) -> bool {
    let line = code[..at].rsplit('\n').next().unwrap_or_default().trim_start();
    if ["#", "//", "* "].iter().any(|start| line.starts_with(start)) {
        return true;
    }
    const FENCE: &str = r#"""""#;
    let before_fence = code[..at].rsplit_once(FENCE).map_or("", |(before, _)| before);
    let opens_a_line = before_fence.rsplit('\n').next().is_some_and(|start| start.trim().is_empty());
    code[..at].matches(FENCE).count() % 2 == 1 && opens_a_line
}
