//! What each host really makes of each item, also when the build fails.

mod fates;
mod gather;

pub use gather::{gather, known_mcp};

use crate::base::span::Span;
use crate::compiler::lower::{FieldFate, Outcome};
use crate::diagnostics::Rule;

use crate::ir::{Access, ItemId, Kind};

/// An item, or a plugin with its manifest.
pub struct Subject<'a> {
    pub item: Option<ItemId>,
    pub kind: Kind,
    pub plugin: &'a str,
    pub name: &'a str,
    /// The name that tells it from all others of its kind: in a set of plugins, `plugin:name`.
    pub label: String,
    pub file: &'a str,
    /// One for each selected host.
    pub hosts: Vec<OnHost<'a>>,
}

pub struct OnHost<'a> {
    pub host: &'static str,
    pub state: BuildState<'a>,
    pub notes: Vec<Note<'a>>,
}

pub enum BuildState<'a> {
    Built(Box<Built<'a>>),
    /// The author chose other hosts for it.
    NotBuilt,
    /// The host has no place for its kind, which is refused or waived.
    LeftOut,
    /// A finding leaves too little of it to compile.
    Broken,
}

pub struct Built<'a> {
    pub outcome: &'a Outcome,
    /// As the verdict leaves them.
    pub fates: Vec<FieldFate>,
    pub model: Option<String>,
    /// What a person types after `/`, where a person can start it so.
    pub typed: Option<&'a str>,
    /// Only an agent has tools of its own.
    pub access: Option<Access<'a>>,
}

/// A finding about the subject on one host.
#[derive(Clone)]
pub struct Note<'a> {
    pub rule: Rule,
    pub standing: NoteStatus,
    pub message: &'a str,
    pub span: &'a Span,
    /// Why the author accepts it.
    pub reason: Option<&'a str>,
    /// It fails the build, or would if the author had not accepted it.
    pub refuses: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum NoteStatus {
    Error,
    Warning,
    Waived,
}

impl<'a> OnHost<'a> {
    pub fn built(&self) -> Option<&Built<'a>> {
        match &self.state {
            BuildState::Built(built) => Some(built),
            BuildState::NotBuilt | BuildState::LeftOut | BuildState::Broken => None,
        }
    }
}

impl BuildState<'_> {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Built(_) => "built",
            Self::NotBuilt => "not built",
            Self::LeftOut => "left out",
            Self::Broken => "broken",
        }
    }
}

impl Subject<'_> {
    /// By its name, with or without its plugin's, by what some host calls it, or by its file.
    pub fn answers_to(&self, wanted: &str) -> bool {
        let wanted = wanted.trim_start_matches("./").trim_start_matches('/');
        let bare = wanted.strip_prefix(self.plugin).and_then(|rest| rest.strip_prefix(':'));
        let mut outcomes = self.hosts.iter().filter_map(OnHost::built).map(|built| built.outcome);
        [self.name, self.file].contains(&wanted)
            || (self.item.is_some() && bare == Some(self.name))
            || outcomes.any(|outcome| outcome.address == wanted)
    }
}
