//! One file as its author meant it.

use encoding_rs::UTF_8;
use toml::de::{DeTable, DeValue};

use super::walk::{Sighting, SurveyedFolder};
use super::{HeaderEntry, NativeFile, Reading};
use crate::base::error::Result;
use crate::base::span::{Span, Spanned};
use crate::diagnostics::{Finding, Rule};
use crate::frontend::source::frontmatter;
use crate::hosts::reader::{self, Header, Reader, Unreadable};
use crate::syntax::read;

/// What is known of the bytes beside their meaning.
pub struct Surface {
    pub has_mark: bool,
    /// No table says what a host makes of such bytes.
    pub is_unreadable: bool,
}

pub fn read<'a>(root: &SurveyedFolder, Sighting { path, stem, places }: Sighting<'a>) -> Result<NativeFile<'a>> {
    let (on_disk, shown, place) = (root.path.join(&path), root.shown_path(&path), &places[0]);
    let bytes = root.files.read(&on_disk)?;
    let (encoding, mark) = read::encoding_of(bytes.as_deref().unwrap_or_default());
    let text = match bytes {
        Some(bytes) => read::decode(&bytes, &shown),
        // This gives the finding about its size.
        None => read::text_file(root.files, &on_disk, &shown)?,
    };
    let span = text.as_ref().map_or_else(|_| Span::path_only(&shown), Span::clone);
    let mut file = NativeFile {
        kind: place.kind,
        scope: place.reader.scope,
        path,
        folder: place.folder.clone(),
        stem,
        header: Header::new(),
        entries: Vec::new(),
        body: span.clone(),
        span,
        fault: text.err(),
        readings: Vec::new(),
    };
    let mut surface = Surface { has_mark: mark > 0, is_unreadable: file.fault.is_some() };
    if file.fault.is_none() {
        let is_toml = place.reader.host.body_key(file.kind, place.reader.scope).is_some();
        let parsed = if is_toml { read_toml(&mut file, place.reader) } else { read_markdown(&mut file) };
        file.fault = parsed.err();
        surface.is_unreadable = file.fault.as_ref().is_some_and(|fault| fault.rule == Rule::OverLimit);
    }
    if encoding != UTF_8 && file.fault.is_none() {
        surface.is_unreadable = true;
        let finding = Finding::new(Rule::InvalidSyntax, &file.span.first_line(), "the file is saved as UTF-16");
        file.fault = Some(finding.help("save it as UTF-8, which is what hosts read").warning());
    }
    file.readings = places.iter().map(|place| Reading::of(&file, place, &surface)).collect();
    Ok(file)
}

fn read_toml(file: &mut NativeFile, reader: Reader) -> Result<(), Finding> {
    let whole = file.span.clone();
    read::check_complexity(&whole)?;
    let (header, body) = reader::parse(reader, file.kind, whole.text()).map_err(|error| {
        let range = if let Unreadable::Toml(error) = &error { error.span() } else { None };
        Finding::new(Rule::InvalidSyntax, &whole.at(range.unwrap_or(0..0)), format!("invalid TOML: {error}"))
    })?;
    // A body with escapes in it is nowhere in the file as it reads.
    let written = whole.narrow_to(&body);
    file.body = if written.text() == body { written } else { Span::file(whole.path(), body.into_owned()) };
    file.header = header;

    let (table, _) = DeTable::parse_recoverable(whole.text());
    for (key, value) in table.get_ref() {
        // The span of a table is that of its heading, and its keys follow that.
        let end = if matches!(value.get_ref(), DeValue::Table(_)) { whole.range.end } else { value.span().end };
        let key = Spanned { value: key.get_ref().to_string(), span: whole.at(key.span()) };
        file.entries.push(HeaderEntry { key, value: whole.at(value.span().start..end), is_awkward: false });
    }
    Ok(())
}

fn read_markdown(file: &mut NativeFile) -> Result<(), Finding> {
    let document = frontmatter::parse_as_written(&file.span)?;
    for entry in &document.entries {
        // An alias does not parse apart from its anchor, and is valid all the same.
        let is_alias = entry.node.span.text().starts_with('*');
        let is_awkward = !is_alias && serde_yaml::from_str::<Header>(entry.span().text()).is_err();
        file.entries.push(HeaderEntry { key: entry.key.clone(), value: entry.node.span.clone(), is_awkward });
        file.header.insert(entry.key.value.clone(), entry.node.to_json());
    }
    file.body = document.body.clone();
    // Hosts load such a file with the shorter value, so its keys count.
    document.check_comments()
}
