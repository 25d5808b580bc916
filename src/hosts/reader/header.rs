//! A native definition, read by parsers that share no code with the front end or the emitter.

use std::borrow::Cow;

use gray_matter::engine::Engine;
use gray_matter::{Matter, Pod};

use super::{Header, Reader};
use crate::hosts::{FieldRow, Quirk};
use crate::ir::Kind;

/// gray_matter only finds the block. Its own values lose the order of keys, which decides between rules.
struct Unparsed;

impl Engine for Unparsed {
    fn parse(_: &str) -> gray_matter::Result<Pod> {
        Ok(Pod::Null)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error(transparent)]
    Yaml(#[from] serde_yaml::Error),
    #[error("{}", .0.message())]
    Toml(#[from] toml::de::Error),
}

/// The keys that the host sees, and the body.
pub fn parse<'t>(reader: Reader, kind: Kind, text: &'t str) -> Result<(Header, Cow<'t, str>), Unreadable> {
    parse_with(reader, kind, text, yaml)
}

pub fn yaml(block: &str) -> Result<Header, Unreadable> {
    Ok(serde_yaml::from_str::<Option<Header>>(block)?.unwrap_or_default())
}

/// As [`parse`], for a caller that has a quicker way to what [`yaml`] gives.
pub fn parse_with<'t>(
    reader: Reader,
    kind: Kind,
    text: &'t str,
    yaml: impl FnOnce(&str) -> Result<Header, Unreadable>,
) -> Result<(Header, Cow<'t, str>), Unreadable> {
    let Some(key) = reader.host.body_key(kind, reader.scope) else {
        let (block, body) = frontmatter(reader, text);
        return Ok((yaml(&block)?, body.into()));
    };
    let mut header: Header = toml::from_str(text)?;
    let body = header.shift_remove(key).and_then(|body| body.as_str().map(str::to_owned));
    Ok((header, body.unwrap_or_default().into()))
}

/// A file that does not start with a fence has no keys.
fn frontmatter<'t>(reader: Reader, text: &'t str) -> (String, &'t str) {
    // gray_matter would copy the body, and change it.
    let (head, body) = match text.find("\n---\n") {
        Some(fence) if text.starts_with("---") => text.split_at(fence + "\n---\n".len()),
        _ => (text, text),
    };
    let mut block = Matter::<Unparsed>::new().parse::<Pod>(head).map(|parsed| parsed.matter).unwrap_or_default();
    if reader.host.quirk(Quirk::FenceAnywhere).is_some()
        && let Some(end) = block.find("---")
    {
        block.truncate(end);
    }
    (block, body)
}

/// Something in a header that keeps a host from loading it as it is meant.
#[derive(Debug, thiserror::Error)]
pub enum Fault<'a> {
    #[error("it does not know the key `{0}`")]
    UnknownKey(String),
    #[error("`{}` has to be {}", key(.0), .0.expected())]
    WrongType(&'a FieldRow),
    #[error("`{}` is too long", key(.0))]
    OverLimit(&'a FieldRow),
    #[error("`{}` is missing", key(.0))]
    Missing(&'a FieldRow),
}

fn key(row: &FieldRow) -> &str {
    row.key.as_deref().unwrap_or_default()
}

pub fn faults<'a>(reader: Reader<'a>, kind: Kind, header: &Header) -> Vec<Fault<'a>> {
    let mut faults = Vec::new();
    for (key, value) in header {
        match reader.host.key(kind, reader.scope, key) {
            None => faults.push(Fault::UnknownKey(key.clone())),
            Some(row) if !row.accepts(value) => faults.push(Fault::WrongType(row)),
            Some(row) if value.as_str().is_some_and(|text| row.is_over_limit(text)) => {
                faults.push(Fault::OverLimit(row))
            }
            Some(_) => {}
        }
    }
    for row in reader.host.rows(kind, reader.scope) {
        if row.required && row.key.as_ref().is_some_and(|key| !header.contains_key(key)) {
            faults.push(Fault::Missing(row));
        }
    }
    faults
}
