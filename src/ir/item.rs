//! An agent, a skill or a command.

use super::hooks::Hook;
use super::{Authored, Field, Grant, Kind, Model, Text, Value};
use crate::base::span::{Span, Spanned};
use crate::diagnostics::Waiver;

#[derive(Clone, Debug)]
pub struct Item {
    pub kind: Kind,
    /// The `name` field, or else [`Self::stem`].
    pub name: String,
    /// The name that the place of the file gives: a skill's folder, or `git:sync` for `commands/git/sync.md`.
    pub stem: String,
    /// From the plugin's root.
    pub path: String,
    /// The whole file.
    pub file: Span,
    pub fields: Vec<Authored>,
    /// Keys that are no field: the `arcus:` block, own fields, and those that were refused while parsing.
    pub skipped: Vec<Skipped>,
    pub grant: Grant,
    /// Those of its `hooks` field.
    pub hooks: Vec<Hook>,
    pub body: Text,
    /// Where `read-only` is declared.
    pub read_only: Option<Span>,
    /// Its body may get a line that says what the host calls the tools that it names.
    pub has_glossary: bool,
    /// The hosts that the item is built for, when not all.
    pub hosts: Option<Vec<Spanned<String>>>,
    pub native: Vec<NativeField>,
    pub waivers: Vec<Waiver>,
    /// A finding that cannot be waived stands against it, and too little of it parsed to say more.
    pub is_broken: bool,
}

#[derive(Clone, Debug)]
pub struct Skipped {
    pub key: String,
    pub span: Span,
    /// It is meant for arcus or the author's tooling.
    pub consumed: bool,
}

/// A field for one host, in that host's spelling, from the `arcus:` block.
#[derive(Clone, Debug)]
pub struct NativeField {
    pub host: Spanned<String>,
    pub key: Spanned<String>,
    pub value: Spanned<serde_json::Value>,
}

impl Item {
    pub fn field(&self, field: Field) -> Option<&Authored> {
        self.fields.iter().find(|authored| authored.field == field)
    }

    /// What the `arcus:` block sets one host's key to.
    pub fn native_field(&self, host: &str, key: &str) -> Option<&NativeField> {
        self.native.iter().find(|field| field.host.value == host && field.key.value == key)
    }

    pub fn value(&self, field: Field) -> Option<&Value> {
        self.field(field).map(|authored| &authored.value)
    }

    pub fn prose(&self, field: Field) -> Option<&Text> {
        match self.value(field)? {
            Value::Prose(text) => Some(text),
            _ => None,
        }
    }

    pub fn word(&self, field: Field) -> Option<&str> {
        match self.value(field)? {
            Value::Word(word) => Some(word),
            _ => None,
        }
    }

    pub fn names(&self, field: Field) -> &[Spanned<String>] {
        match self.value(field) {
            Some(Value::Names(names)) => names,
            _ => &[],
        }
    }

    pub fn model(&self) -> &Model {
        match self.value(Field::Model) {
            Some(Value::Model(model)) => model,
            _ => &Model::Inherit,
        }
    }

    /// Only a person can start it. A command with no description is never listed to the model.
    pub fn is_user_only(&self) -> bool {
        let undescribed = self.field(Field::Description).is_none() && self.field(Field::WhenToUse).is_none();
        self.kind != Kind::Agent && (undescribed || matches!(self.value(Field::UserOnly), Some(Value::Flag(true))))
    }

    /// The body and every field that the model reads.
    pub fn texts(&self) -> impl Iterator<Item = &Text> {
        [Field::Description, Field::WhenToUse].into_iter().filter_map(|field| self.prose(field)).chain([&self.body])
    }

    /// A skill's own folder, from the plugin's root. A skill at the root has none.
    pub fn folder(&self) -> Option<&str> {
        let (folder, _) = self.path.rsplit_once('/')?;
        (self.kind == Kind::Skill).then_some(folder)
    }

    /// Where a skill's files start. Those of a skill at the root are all the plugin's.
    pub fn files_folder(&self) -> Option<&str> {
        (self.kind == Kind::Skill).then(|| self.folder().unwrap_or_default())
    }

    pub fn is_root_skill(&self) -> bool {
        self.kind == Kind::Skill && self.folder().is_none()
    }

    /// Where a finding about the item as a whole points.
    pub fn span(&self) -> Span {
        self.field(Field::Name).map_or_else(|| self.file.first_line(), |name| name.value_span.clone())
    }
}
