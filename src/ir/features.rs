//! What a hook's code can rely on in Claude Code and may miss elsewhere: replies, and keys of the payload.

use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use super::hooks::Event;
use crate::base::span::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Feature {
    Reply(Reply),
    Key(PayloadKey),
}

/// A place in a hook's code that relies on a feature.
#[derive(Clone, Debug)]
pub struct Reliance {
    pub feature: Feature,
    pub span: Span,
    /// It is not in a library, nor in a script that another event starts too, where it may never be reached.
    pub is_sure: bool,
}

/// What a hook can ask for. `Verdict` in the adapter says what those mean that some host can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, Serialize, VariantArray)]
#[serde(rename_all = "kebab-case")]
pub enum Reply {
    Block,
    Ask,
    Allow,
    Defer,
    Halt,
    Context,
    Notice,
    Input,
    Output,
    Environment,
    FirstMessage,
    Watch,
    Reload,
}

/// The keys of a payload that some host leaves out. Every host gives the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Display, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PayloadKey {
    AgentId,
    AgentType,
    ToolResponse,
    Error,
    LastAssistantMessage,
    /// A host has these two only if the file is in Claude Code's format.
    TranscriptPath,
    AgentTranscriptPath,
    ToolUseId,
    McpServer,
    PromptId,
    PermissionMode,
    Model,
    Effort,
    ContextWindow,
    DurationMs,
    IsInterrupt,
    BackgroundTasks,
    SessionCrons,
    CustomInstructions,
}

impl Feature {
    pub fn all() -> impl Iterator<Item = Self> {
        let replies = Reply::VARIANTS.iter().copied().map(Self::Reply);
        replies.chain(PayloadKey::VARIANTS.iter().copied().map(Self::Key))
    }

    /// Whether Claude Code has it for this event. Events that no other host has are left out.
    pub fn is_of(self, event: Event) -> bool {
        match self {
            Self::Reply(reply) => reply.is_of(event),
            Self::Key(key) => key.is_of(event),
        }
    }

    /// Without it, a hook may let something through that it stops on Claude Code.
    pub fn bears_on_safety(self) -> bool {
        match self {
            Self::Reply(reply) => matches!(reply, Reply::Block | Reply::Halt | Reply::Output | Reply::Environment),
            Self::Key(key) => matches!(key, PayloadKey::AgentId | PayloadKey::AgentType),
        }
    }

    /// As a hook's author knows it.
    pub fn name(self) -> String {
        match self {
            Self::Reply(reply) => reply.name().to_owned(),
            Self::Key(key) => key.to_string(),
        }
    }
}

impl Reply {
    fn is_of(self, event: Event) -> bool {
        use Event::*;
        match self {
            Self::Block => !matches!(event, SessionStart | SubagentStart | SessionEnd),
            Self::Ask | Self::Allow | Self::Defer | Self::Input => event == PreToolUse,
            // To a prompt it is a refusal, and at the end of a turn it only lets the turn end.
            Self::Halt => matches!(event, PreToolUse | PostToolUse),
            Self::Context => !matches!(event, PreCompact | SessionEnd),
            Self::Notice => event != SessionEnd,
            Self::Output => event == PostToolUse,
            Self::Environment | Self::FirstMessage | Self::Watch | Self::Reload => event == SessionStart,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Block => "exit 2",
            Self::Ask => "ask",
            Self::Allow => "allow",
            Self::Defer => "defer",
            Self::Halt => "continue: false",
            Self::Context => "additionalContext",
            Self::Notice => "systemMessage",
            Self::Input => "updatedInput",
            Self::Output => "updatedToolOutput",
            Self::Environment => "CLAUDE_ENV_FILE",
            Self::FirstMessage => "initialUserMessage",
            Self::Watch => "watchPaths",
            Self::Reload => "reloadSkills",
        }
    }
}

impl PayloadKey {
    fn is_of(self, event: Event) -> bool {
        use Event::*;
        let is_result = matches!(event, PostToolUse | PostToolUseFailure);
        let is_call = is_result || event == PreToolUse;
        let is_stop = event.is_stop();
        match self {
            Self::AgentId | Self::AgentType => is_call || matches!(event, SubagentStart | SubagentStop),
            Self::ToolResponse => event == PostToolUse,
            Self::Error | Self::IsInterrupt => event == PostToolUseFailure,
            Self::LastAssistantMessage | Self::BackgroundTasks | Self::SessionCrons => is_stop,
            Self::TranscriptPath => true,
            Self::AgentTranscriptPath => event == SubagentStop,
            Self::ToolUseId | Self::McpServer => is_call,
            Self::PromptId => event != SessionStart,
            Self::PermissionMode => is_call || is_stop || event == UserPromptSubmit,
            Self::Model | Self::Effort | Self::ContextWindow => is_call || is_stop,
            Self::DurationMs => is_result,
            Self::CustomInstructions => event == PreCompact,
        }
    }

    /// A hook that reads it is about it. Any other key is a detail, which scripts log or have a default for.
    pub fn is_essential(self) -> bool {
        use PayloadKey::*;
        matches!(
            self,
            AgentId | AgentType | ToolResponse | Error | LastAssistantMessage | TranscriptPath | AgentTranscriptPath
        )
    }
}
