//! What a project's own `.claude/` folder has besides items, hooks and servers.

use indexmap::IndexMap;

use super::{Text, ToolRule};
use crate::base::span::{Span, Spanned};

#[derive(Debug, Default)]
pub struct Team {
    /// Each key of `settings.json`, and of its `permissions`.
    pub settings: Vec<TeamSetting>,
    pub denied: Vec<ToolRule>,
    /// The calls that need the user's approval.
    pub asked: Vec<ToolRule>,
    pub disabled_servers: Vec<Spanned<String>>,
    /// The instruction files of every host and what they import, by their paths from the project's root.
    pub instructions: IndexMap<String, InstructionFile>,
}

#[derive(Debug)]
pub struct TeamSetting {
    /// Such as `env` or `permissions.deny`.
    pub key: String,
    pub value: serde_json::Value,
    pub span: Span,
    pub effect: SettingEffect,
}

/// What a setting means for the hosts that do not read the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettingEffect {
    /// Another pass carries it.
    Carried,
    /// Its rules are the guard's to hold.
    Rules,
    /// It concerns Claude Code's own display or upkeep.
    Own,
    /// It spares one user the questions of one host.
    Trust,
    /// It restricts, and nothing can carry it.
    Restricts,
    /// It changes what the model gets or does, and nothing can carry it.
    Behaves,
    /// It may be either of those.
    Unknown,
}

#[derive(Debug)]
pub struct InstructionFile {
    /// Without the frontmatter of a rule.
    pub text: Text,
    /// A rule's `paths`.
    pub paths: Vec<String>,
    pub imports: Vec<Import>,
}

impl InstructionFile {
    pub fn only_imports(&self) -> bool {
        self.text.as_str().split_whitespace().count() <= self.imports.len()
    }
}

/// An `@path` that leads to a file of the project.
#[derive(Debug)]
pub struct Import {
    /// From the project's root.
    pub path: String,
    /// With its `@`.
    pub span: Span,
    /// No sign touches it, as the comma does in `@a.md,`.
    pub stands_alone: bool,
}
