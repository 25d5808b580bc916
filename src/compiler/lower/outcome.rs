//! What one host makes of one item: the compiler's prediction, which `explain` shows and `verify` tests.

use serde::Serialize;

use crate::base::span::Span;
use crate::hosts::reader::{Header, Reader};
use crate::ir::{Access, Authored, Guard, ItemId, Kind, McpTool, ModelRelease, Skipped};

#[derive(Debug)]
pub struct Outcome {
    pub host: &'static str,
    pub plugin: usize,
    /// `None` for the plugin's manifest.
    pub item: Option<ItemId>,
    /// What the item is on this host, where a command may be a skill and a skill a command.
    pub kind: Kind,
    /// Its file, from the output folder.
    pub path: String,
    /// The literal by which the model dispatches or loads it.
    pub address: String,
    /// What a person types after `/`.
    pub typed: String,
    /// The file's frontmatter.
    pub header: PackedHeader,
    /// The model, where the header pins none and the start-up script picks it.
    pub pick: Option<Box<Pick>>,
    /// What a guard holds an agent to, where the header cannot.
    pub guard: Option<Box<Guard>>,
    /// One for each key of the source file.
    pub fates: Vec<FieldFate>,
    /// Differences that are no finding.
    pub remarks: Vec<String>,
}

impl Outcome {
    /// The header without what is there for the guard.
    pub fn own_header(&self, reader: Reader) -> Header {
        let header = self.header.unpack();
        self.guard.as_ref().map(|guard| reader.without_guard(&header, guard)).unwrap_or(header)
    }

    /// What an agent can do, with its header and its guard.
    pub fn access<'a>(&self, reader: Reader<'a>, asked: &[McpTool]) -> Access<'a> {
        reader.guarded_access(&self.header.unpack(), self.guard.as_deref(), asked)
    }
}

/// A model for the start-up script to look for among those of the user's provider.
#[derive(Clone, Debug)]
pub struct Pick {
    pub release: ModelRelease,
    /// The source names this release. Otherwise it names the tier, and any release of that will do.
    pub is_named: bool,
}

impl Pick {
    /// `sonnet` or `sonnet-4.6`.
    pub fn word(&self) -> String {
        if self.is_named { self.release.to_string() } else { self.release.tier.to_string() }
    }
}

/// A header as JSON text, which takes a tenth of the memory and is equal only with the keys in the same order.
#[derive(Debug, PartialEq, Eq)]
pub struct PackedHeader(Box<str>);

impl PackedHeader {
    pub fn new(header: &Header) -> Self {
        Self(serde_json::to_string(header).unwrap_or_default().into())
    }

    pub fn unpack(&self) -> Header {
        serde_json::from_str(&self.0).unwrap_or_default()
    }
}

/// A refused field is waived or not by the verdict, which lowering does not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Fate {
    Kept,
    Translated,
    Enforced,
    Consumed,
    Dropped,
    Refused,
    Waived,
}

#[derive(Clone, Debug)]
pub struct FieldFate {
    pub key: String,
    /// From the key to the end of its value.
    pub span: Span,
    pub fate: Fate,
    pub detail: String,
}

impl FieldFate {
    pub fn of_skipped(skipped: &Skipped) -> Self {
        let fate = if skipped.consumed { Fate::Consumed } else { Fate::Refused };
        Self { key: skipped.key.clone(), span: skipped.span.clone(), fate, detail: String::new() }
    }

    pub fn new(authored: &Authored, fate: Fate, detail: impl Into<String>) -> Self {
        Self { key: authored.key.value.clone(), span: authored.span(), fate, detail: detail.into() }
    }
}
