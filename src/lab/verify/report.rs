//! What was found out about each part of a plugin.

use serde::Serialize;

use crate::ir::Kind;

#[derive(Debug, Serialize)]
pub struct ItemReport {
    pub kind: PartKind,
    pub name: String,
    pub status: ItemStatus,
    /// What an agent that ran was offered or a server offers, and the model id that the provider got.
    pub tools: Option<Vec<String>>,
    pub model: Option<String>,
    pub mismatches: Vec<Remark>,
    /// What the host could not show. It neither passed nor failed.
    pub unobserved: Vec<Remark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum PartKind {
    Agent,
    Skill,
    Command,
    Hook,
    Server,
    /// An entry of a project's `permissions.deny`.
    Rule,
    Instructions,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ItemStatus {
    Ok,
    Partial,
    /// Nothing of it was seen.
    Unobserved,
    Mismatched,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Remark {
    pub check: Aspect,
    pub message: String,
    /// The end of what a hook printed on its standard error.
    #[serde(rename = "error-output", skip_serializing_if = "Option::is_none")]
    pub error_output: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Aspect {
    Registered,
    Body,
    Arguments,
    Tools,
    Mcp,
    Model,
    Fires,
    Blocks,
    Guard,
    Status,
    Context,
    Files,
    /// The comparison with the source as a whole, where it could not be made.
    Source,
}

impl From<Kind> for PartKind {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Agent => Self::Agent,
            Kind::Command => Self::Command,
            Kind::Skill | Kind::Plugin => Self::Skill,
        }
    }
}

impl ItemReport {
    pub fn new(kind: PartKind, name: &str) -> Self {
        let (mismatches, unobserved) = (Vec::new(), Vec::new());
        Self { kind, name: name.to_owned(), status: ItemStatus::Ok, tools: None, model: None, mismatches, unobserved }
    }

    pub fn mismatch(&mut self, check: Aspect, message: impl Into<String>) {
        self.mismatch_with_output(check, message, "");
    }

    pub fn mismatch_with_output(&mut self, check: Aspect, message: impl Into<String>, errors: &str) {
        self.status = ItemStatus::Mismatched;
        add(&mut self.mismatches, Remark { check, message: message.into(), error_output: excerpt(errors) });
    }

    /// One check could not be made.
    pub fn unobserved(&mut self, check: Aspect, message: impl Into<String>) {
        self.status = self.status.max(ItemStatus::Partial);
        add(&mut self.unobserved, Remark { check, message: message.into(), error_output: None });
    }

    /// No check could be made.
    pub fn unseen(&mut self, check: Aspect, message: impl Into<String>) {
        self.unobserved(check, message);
        self.status = self.status.max(ItemStatus::Unobserved);
    }
}

fn add(remarks: &mut Vec<Remark>, remark: Remark) {
    if !remarks.iter().any(|earlier| earlier.check == remark.check && earlier.message == remark.message) {
        remarks.push(remark);
    }
}

/// The last lines, without the frames of a JavaScript stack, which would push the error itself out.
fn excerpt(errors: &str) -> Option<String> {
    const LINES: usize = 12;
    const WIDTH: usize = 300;
    let mut lines: Vec<String> = Vec::new();
    for line in anstream::adapter::strip_str(errors).to_string().lines() {
        if !line.trim().is_empty() && !line.starts_with("    at ") {
            lines.push(line.chars().take(WIDTH).collect());
        }
    }
    (!lines.is_empty()).then(|| lines[lines.len().saturating_sub(LINES)..].join("\n"))
}
