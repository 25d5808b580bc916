//! The fields that an author can set, and their values.

use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use super::{Model, Text, ToolRule};
use crate::span::{Span, Spanned};

/// The kinds of file that have fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Agent,
    Skill,
    Command,
    /// A plugin's manifest.
    Plugin,
}

impl Kind {
    /// "an agent", "a skill".
    pub fn with_article(self) -> String {
        format!("{} {self}", if self == Self::Agent { "an" } else { "a" })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Display, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Field {
    Name,
    Description,
    WhenToUse,
    Tools,
    DeniedTools,
    PreApprovedTools,
    Model,
    Effort,
    TurnLimit,
    Memory,
    Isolation,
    PreloadedSkills,
    Background,
    OmitInstructions,
    CompactWindow,
    Experimental,
    PermissionMode,
    Hooks,
    McpServers,
    InitialPrompt,
    Observer,
    ObserverMessage,
    ObserveSubagents,
    UserInvocable,
    UserOnly,
    ArgumentHint,
    NamedArguments,
    Fork,
    ForkAgent,
    Paths,
    Shell,
    Color,
    Metadata,
    Version,
    License,
    Compatibility,
    Schema,
    DisplayName,
    Author,
    Homepage,
    Repository,
    Keywords,
    Dependencies,
    DefaultEnabled,
    UserConfig,
    Settings,
    Channels,
    LanguageServers,
    OutputStyles,
    Monitors,
}

impl Field {
    /// Whether the field only describes or displays, so that a host with no place for it may go without.
    pub fn only_describes(self, kind: Kind) -> bool {
        use Field::*;
        match self {
            UserInvocable | ArgumentHint | Color | Metadata | Version | License | Compatibility => true,
            Schema | DisplayName | Author | Homepage | Repository | Keywords => true,
            Name | Description => kind == Kind::Plugin,
            _ => false,
        }
    }
}

/// A field as it stands in a file.
#[derive(Clone, Debug)]
pub struct Authored {
    pub field: Field,
    /// The key as its author wrote it, for messages.
    pub key: Spanned<String>,
    pub value: Value,
    pub value_span: Span,
}

impl Authored {
    /// From the key to the end of the value.
    pub fn span(&self) -> Span {
        self.key.span.at(self.key.span.range.start..self.value_span.range.end.max(self.key.span.range.end))
    }

    /// Whether the value asks for what every host does anyway.
    pub fn is_default(&self) -> bool {
        match (self.field, &self.value) {
            (Field::UserInvocable | Field::DefaultEnabled, Value::Flag(on)) => *on,
            // A fork's `background: false` is a choice; an agent's is not, but it promises nothing either.
            (_, Value::Flag(on)) => !on,
            (_, Value::Model(model)) => *model == Model::Inherit,
            (Field::PermissionMode, Value::Word(mode)) => mode == "default",
            (Field::Fork, Value::Word(context)) => context == "inline",
            (Field::DeniedTools | Field::PreApprovedTools, Value::Tools(rules)) => rules.is_empty(),
            (_, Value::Names(names)) => names.is_empty(),
            _ => false,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Value {
    /// Text for the model, which may refer to other items.
    Prose(Text),
    Word(String),
    Flag(bool),
    Count(u64),
    Names(Vec<Spanned<String>>),
    Tools(Vec<ToolRule>),
    /// `tools: "*"`.
    AllTools,
    Model(Model),
    /// Structure that arcus carries without looking inside.
    Data(serde_json::Value),
    /// A component that is kept in these files of the plugin, by their paths from its root.
    Files(Vec<String>),
}
