//! What was found out about each part of a plugin.

use serde::Serialize;

use crate::ir::Kind;

#[derive(Debug, Serialize)]
pub struct ItemReport {
    pub kind: Part,
    pub name: String,
    pub status: Standing,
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
pub enum Part {
    Agent,
    Skill,
    Command,
    Hook,
    Server,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Standing {
    Ok,
    Partial,
    /// Nothing of it was seen.
    Unobserved,
    Mismatched,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Remark {
    pub check: Check,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Check {
    Registered,
    Body,
    Arguments,
    Tools,
    Mcp,
    Model,
    Fires,
}

impl From<Kind> for Part {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Agent => Self::Agent,
            Kind::Command => Self::Command,
            Kind::Skill | Kind::Plugin => Self::Skill,
        }
    }
}

impl ItemReport {
    pub fn new(kind: Part, name: &str) -> Self {
        let (mismatches, unobserved) = (Vec::new(), Vec::new());
        Self { kind, name: name.to_owned(), status: Standing::Ok, tools: None, model: None, mismatches, unobserved }
    }

    pub fn mismatch(&mut self, check: Check, message: impl Into<String>) {
        self.status = Standing::Mismatched;
        add(&mut self.mismatches, Remark { check, message: message.into() });
    }

    /// One check could not be made.
    pub fn unobserved(&mut self, check: Check, message: impl Into<String>) {
        self.status = self.status.max(Standing::Partial);
        add(&mut self.unobserved, Remark { check, message: message.into() });
    }

    /// No check could be made.
    pub fn unseen(&mut self, check: Check, message: impl Into<String>) {
        self.unobserved(check, message);
        self.status = self.status.max(Standing::Unobserved);
    }
}

fn add(remarks: &mut Vec<Remark>, remark: Remark) {
    if !remarks.contains(&remark) {
        remarks.push(remark);
    }
}
