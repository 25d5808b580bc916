//! One file as its author meant it.

use super::walk::Found;
use super::{File, Reading};
use crate::base::error::Result;
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::source::frontmatter;
use crate::hosts::reader::{self, Header, Reader, Unreadable};
use crate::syntax::read;

/// What is known of the bytes beside their meaning.
#[derive(Default)]
pub struct Surface {
    pub has_mark: bool,
    pub is_unreadable: bool,
    /// The values that have one reading although strict YAML rejects them.
    pub awkward: Vec<String>,
}

pub fn read(found: Found) -> Result<File> {
    let Found { on_disk, shown, path, stem, places } = found;
    let (bytes, place) = (read::bytes(&on_disk)?, &places[0]);
    let (encoding, mark) = read::encoding_of(bytes.as_deref().unwrap_or_default());
    let text = bytes.map_or_else(|| read::text_file(&on_disk, &shown), |bytes| Ok(read::decode(&bytes, &shown)))?;
    let span = text.as_ref().map_or_else(|_| Span::path_only(&shown), Span::clone);
    let mut surface = Surface { has_mark: mark > 0, is_unreadable: text.is_err(), ..Surface::default() };
    let mut file = File {
        kind: place.kind,
        scope: place.reader.scope,
        path,
        folder: place.folder.clone(),
        stem,
        header: Header::new(),
        body: span.clone(),
        span,
        fault: text.err(),
        readings: Vec::new(),
    };
    if file.fault.is_none() {
        file.fault = read_as_meant(&mut file, place.reader, &mut surface).err();
    }
    if encoding != encoding_rs::UTF_8 && file.fault.is_none() {
        surface.is_unreadable = true;
        let finding = Finding::new(Rule::InvalidSyntax, &file.span.first_line(), "the file is saved as UTF-16");
        file.fault = Some(finding.help("save it as UTF-8, which is what hosts read").warning());
    }
    file.readings = places.iter().map(|place| Reading::of(&file, place, &surface)).collect();
    Ok(file)
}

fn read_as_meant(file: &mut File, reader: Reader, surface: &mut Surface) -> Result<(), Finding> {
    if reader.host.body_key(file.kind, reader.scope).is_some() {
        read::check_complexity(&file.span).inspect_err(|_| surface.is_unreadable = true)?;
        let (header, body) = reader::parse(reader, file.kind, file.span.text()).map_err(|error| {
            let range = if let Unreadable::Toml(error) = &error { error.span() } else { None };
            Finding::new(Rule::InvalidSyntax, &file.span.at(range.unwrap_or(0..0)), format!("invalid TOML: {error}"))
        })?;
        let written = Some(file.span.narrow_to(&body)).filter(|span| span.text() == body);
        file.body = written.unwrap_or_else(|| Span::file(file.span.path(), body.into_owned()));
        file.header = header;
        return Ok(());
    }
    let document = frontmatter::parse(&file.span).inspect_err(|fault| {
        surface.is_unreadable = fault.rule == Rule::OverLimit;
        // A `#` that cuts a value short is valid YAML.
        if fault.message.starts_with("`#`") {
            file.header = reader::parse(reader, file.kind, file.span.text()).unwrap_or_default().0;
        }
    })?;
    for entry in &document.entries {
        let strict = serde_yaml::from_str::<Header>(entry.span().text()).ok();
        let is_alias = entry.node.span.text().starts_with('*');
        surface.awkward.extend((strict.is_none() && !is_alias).then(|| entry.node.span.text().to_owned()));
        file.header.insert(entry.key.value.clone(), entry.node.to_json());
    }
    file.body = document.body;
    Ok(())
}
