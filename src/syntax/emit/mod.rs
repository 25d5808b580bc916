//! File formats. It is given values, and never sees source text.

mod yaml;

use std::borrow::Cow;
use std::path::PathBuf;

use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::base::span::Span;

/// One file of the output.
#[derive(Clone, Debug)]
pub struct Artifact {
    /// From the output folder, with `/` between its parts.
    pub path: String,
    /// The hosts that it is written for.
    pub hosts: Vec<&'static str>,
    pub content: Content,
    pub executable: bool,
    /// Where a finding about the file points.
    pub origin: Span,
}

#[derive(Clone, Debug)]
pub enum Content {
    Text(String),
    /// Text that ends with a part of a source file, as most definitions do. Every host's file shares that part.
    Framed(String, Span),
    /// The bytes of a file, which are streamed.
    Copy(PathBuf),
    /// arcus's own entries in a JSON or TOML file that belongs to the user. Several artifacts may name one such file.
    Entries(Vec<SettingsEntry>),
}

impl Content {
    /// `text`, which shares the bytes at its end that it has in common with the end of `source`.
    pub fn sharing(text: String, source: &Span) -> Self {
        const STEP: usize = 64;
        let ends = text.as_bytes().rchunks(STEP).zip(source.text().as_bytes().rchunks(STEP));
        let common: usize = ends.take_while(|(own, other)| own == other).map(|(chunk, _)| chunk.len()).sum();
        let (head, tail) = text.split_at(text.ceil_char_boundary(text.len() - common));
        Self::Framed(head.to_owned(), source.at(source.range.end - tail.len()..source.range.end))
    }

    pub fn text(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Text(text) => Some(text.into()),
            Self::Framed(head, tail) => Some([head, tail.text()].concat().into()),
            Self::Copy(_) | Self::Entries(_) => None,
        }
    }
}

impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Copy(own), Self::Copy(other)) => own == other,
            (Self::Entries(own), Self::Entries(other)) => own == other,
            _ => self.text().is_some_and(|text| Some(text) == other.text()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Deserialize, serde::Serialize)]
pub struct SettingsEntry {
    /// The keys that lead from the top of the file to the value.
    pub keys: Vec<String>,
    /// The keys lead to a list, and the value is one of its items.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_list: bool,
    pub value: Value,
}

/// Frontmatter and a body. With `hide_fences`, no value shows `---` to a parser that looks for it anywhere.
pub fn markdown(header: &serde_json::Map<String, Value>, body: &str, hide_fences: bool) -> Result<String> {
    let yaml = yaml(header)?;
    let yaml = if hide_fences { yaml.replace("---", r"\x2d\x2d\x2d") } else { yaml };
    Ok(["---\n", &yaml, "---\n", body].concat())
}

/// The same as one TOML file, with the body under `body_key`.
pub fn toml(header: &serde_json::Map<String, Value>, body_key: &str, body: &str) -> Result<String> {
    let mut fields = header.clone();
    fields.insert(body_key.to_owned(), body.into());
    toml::to_string(&fields).map_err(unwritable)
}

pub fn yaml(fields: &serde_json::Map<String, Value>) -> Result<String> {
    yaml::to_string(fields).map_err(unwritable)
}

fn unwritable(error: impl std::fmt::Display) -> Error {
    Error::Bug(format!("a header cannot be written: {error}"))
}

/// A value under keys that lead to it.
pub fn nested(keys: &[String], value: Value) -> Value {
    keys.iter().rfold(value, |inner, key| serde_json::json!({ key: inner }))
}

pub fn json(value: &Value) -> String {
    format!("{value:#}\n")
}

/// A script with `value` in place of its `/* DATA */ null`. JSON is JavaScript, so authored text stays text.
pub fn script(template: &str, value: &Value) -> String {
    template.replacen("/* DATA */ null", &format!("{value:#}"), 1)
}
