//! Adds entries to the author's `arcus.toml`.

use std::path::Path;

use crate::base::error::{Error, Result};
use crate::base::files::{Disk, FileKind, FileSystem};
use crate::base::span::Span;
use crate::frontend::config::{Config, FILE_NAME};
use crate::hosts;
use crate::output::fix::FixedFile;
use crate::syntax::read;

/// Empty where there is no such file.
pub fn text(base: &Path) -> Result<Span> {
    let path = base.join(FILE_NAME);
    let refusal = || Error::Usage(format!("{FILE_NAME} is a link or no text file, so nothing is added to it"));
    match Disk.kind(&path) {
        Err(_) => Ok(Span::path_only(FILE_NAME)),
        Ok(FileKind::File) => read::text_file(&Disk, &path, FILE_NAME)?.map_err(|_| refusal()),
        Ok(_) => Err(refusal()),
    }
}

/// What a text would say as `arcus.toml`, unless it has a fault.
pub fn parsed(text: String) -> Result<Config> {
    let mut faults = Vec::new();
    let config = Config::parse(&Span::file(FILE_NAME, text), &hosts::all_ids(), &mut faults);
    match faults.first() {
        Some(fault) => Err(Error::Usage(format!("cannot add to {}: {}", fault.span, fault.message))),
        None => Ok(config),
    }
}

/// `entries` start with a line end. The file keeps its encoding and its line ends.
pub fn append(base: &Path, entries: &str) -> Result<()> {
    let file = text(base)?;
    let (end, entries) = (file.range.end, if file.text().is_empty() { entries.trim_start() } else { entries });
    parsed(file.text().to_owned())?;
    let longer = [file.text(), entries].concat();
    if longer.parse::<toml::Table>().is_err() {
        return Err(Error::Usage(format!(
            "cannot add to {FILE_NAME}, which has a list such as `waive = […]`; write its entries as `[[waive]]` or `[[only]]` tables, or remove it if it is empty"
        )));
    }
    parsed(longer)?;
    let mut change = FixedFile::of(&base.join(FILE_NAME), FILE_NAME)?;
    if !change.edit(file.text(), [(end..end, entries)]) {
        return Err(Error::Usage(format!("{FILE_NAME} was changed meanwhile")));
    }
    change.save()
}
