//! The fields that an author can set, and their values.

use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use super::{Model, Text, ToolRule};
use crate::base::span::{Span, Spanned};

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

/// What a key means, whichever way a host spells it. `vocabulary.rs` has the source's keys for each, and the tables
/// name one in kebab case. `docs/contributing/README.md` has the steps for adding one.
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
    Themes,
    Workflows,
    Types,
    Engines,
    Network,
    OptionalDependencies,
    Binaries,
    Icon,
    Screenshots,
    SupportUrl,
    DocumentationUrl,
    PrivacyPolicyUrl,
    TermsOfServiceUrl,
}

impl Field {
    /// An allowlist or a denylist of tools.
    pub fn is_tool_list(self) -> bool {
        matches!(self, Self::Tools | Self::DeniedTools)
    }
    /// Whether the field only describes or displays, so that a host with no place for it may go without.
    pub fn only_describes(self, kind: Kind) -> bool {
        use Field::*;
        match self {
            UserInvocable | ArgumentHint | Color | Metadata | Version | License | Compatibility => true,
            Schema | DisplayName | Author | Homepage | Repository | Keywords => true,
            Icon | Screenshots | SupportUrl | DocumentationUrl | PrivacyPolicyUrl | TermsOfServiceUrl => true,
            // `network` is shown and limits nothing, and `engines` is about Claude Code's own version.
            Themes | Types | Network | Engines => true,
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

    /// As [`Field::only_describes`]. For a manifest's `experimental` that depends on what it holds.
    pub fn only_describes(&self, kind: Kind) -> bool {
        if let (Field::Experimental, Kind::Plugin, Value::Data(serde_json::Value::Object(parts))) =
            (self.field, kind, &self.value)
        {
            return parts.keys().all(|part| matches!(part.as_str(), "themes" | "syntaxHighlighting" | "evals"));
        }
        self.field.only_describes(kind)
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
            (Field::Dependencies | Field::Channels, Value::Data(serde_json::Value::Array(list))) => list.is_empty(),
            (Field::UserConfig | Field::Settings, Value::Data(serde_json::Value::Object(map))) => map.is_empty(),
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

impl Value {
    /// The value as JSON. Tools, models and files have no spelling apart from a host.
    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Prose(text) => text.as_str().into(),
            Self::Word(word) => word.as_str().into(),
            Self::Flag(on) => (*on).into(),
            Self::Count(count) => (*count).into(),
            Self::Names(names) => names.iter().map(|name| name.value.as_str()).collect(),
            Self::Data(data) => data.clone(),
            Self::Tools(_) | Self::AllTools | Self::Model(_) | Self::Files(_) => serde_json::Value::Null,
        }
    }
}
