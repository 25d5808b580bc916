//! Finds the files that people keep in the hosts' own folders, and reads each as every host that loads it would.

mod authors;
mod drift;
mod guards;
mod meant;
mod places;
mod reading;
mod walk;

use std::collections::HashMap;
use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::Value;

pub use drift::{drift, powers_beyond};
pub use places::{Tables, carrier_manifest};
pub use reading::{Lapse, LoadState, Reading, ToolList};
pub use walk::SurveyedFolder;

use crate::base::error::{Error, IoContext, Result};
use crate::base::files::FileSystem;
use crate::base::paths::{file_name, slashed};
use crate::base::span::{Span, Spanned};
use crate::diagnostics::Finding;
use crate::frontend::source;
use crate::hosts::reader::{Header, Meaning};
use crate::ir::{Field, Kind, McpTool, Scope, Team};

/// All the native files of one folder.
pub struct Survey<'a> {
    pub tables: &'a Tables,
    pub root: SurveyedFolder<'a>,
    /// In the order of the hosts whose folders hold them.
    pub files: Vec<NativeFile<'a>>,
    /// What was wrong with the paths.
    pub findings: Vec<Finding>,
}

pub struct NativeFile<'a> {
    pub kind: Kind,
    pub scope: Scope,
    /// From the root of the survey, as `folder` is.
    pub path: String,
    pub folder: String,
    /// The path between the folder and the ending.
    pub stem: String,
    pub span: Span,
    /// What its author meant. A file with no single reading has an empty header and a `fault`.
    pub header: Header,
    /// Where each key of the header stands.
    pub entries: Vec<HeaderEntry>,
    pub body: Span,
    pub fault: Option<Finding>,
    /// One for each host that loads from its place, and never empty. The host that it was written for comes first.
    pub readings: Vec<Reading<'a>>,
}

pub struct HeaderEntry {
    pub key: Spanned<String>,
    pub value: Span,
    /// Its value has one reading, although strict YAML rejects it.
    pub is_awkward: bool,
}

/// Where to look, and whom to ask.
pub struct Search<'a> {
    pub files: &'a dyn FileSystem,
    /// The folder arcus runs in, which shown paths start from.
    pub base: &'a Path,
    pub folder: &'a Path,
    /// Without one, the project's folders and, where there is a manifest, the plugin's.
    pub scope: Option<Scope>,
    /// The hosts that the user named. Of several that share a folder, its files are taken to be written for these.
    pub named: &'a [String],
}

impl<'a> Survey<'a> {
    pub fn of(tables: &'a Tables, search: &Search<'a>) -> Result<Self> {
        let folder = search.base.join(search.folder);
        let path = search.files.real_path(&folder).cannot("open", &folder)?;
        let base = search.files.real_path(search.base).cannot("open", search.base)?;
        let shown = slashed(&pathdiff::diff_paths(&path, base).unwrap_or_else(|| path.clone()));
        let root = SurveyedFolder { files: search.files, path, shown };

        let places = tables.places(&root, search.scope);
        let mut findings = Vec::new();
        let sightings = root.definitions(&places, &mut findings)?;
        let mut files = sightings.into_par_iter().map(|it| meant::read(&root, it)).collect::<Result<Vec<_>>>()?;
        if files.is_empty() && findings.is_empty() {
            let folders = places.iter().filter(|place| place.kind == Kind::Agent).map(|place| &place.folder).unique();
            return Err(Error::NothingToCompile(format!(
                "there is no agent, skill or command of any host in {}; agents are sought in {}",
                root.path.display(),
                folders.sorted().join(", ")
            )));
        }
        guards::attach(&mut files, &root)?;
        authors::put_first(&mut files, search.named);
        authors::mark_hidden(&mut files, &root);
        Ok(Self { tables, root, files, findings })
    }

    /// The instruction files of every host. A plugin's are never loaded, so it has none.
    pub fn instructions(&self, base: &Path, findings: &mut Vec<Finding>) -> Result<Team> {
        if !self.files.iter().any(|file| file.scope == Scope::Project) {
            return Ok(Team::default());
        }
        source::load_instructions(self.root.files, &self.root.files.resolve(base), &self.root.shown, findings)
    }

    /// The files of each item. Files in different folders are copies when their names or their stems agree.
    pub fn items(&self) -> Vec<Vec<&NativeFile<'a>>> {
        let (mut items, mut known) = (Vec::<Vec<&NativeFile>>::new(), HashMap::<_, usize>::new());
        for file in &self.files {
            let slug = |name: &str| name.to_lowercase().replace([' ', '_'], "-");
            let keys = [file.name(), &file.stem].map(|name| (file.kind, slug(name)));
            let is_free = |index: &usize| items[*index].iter().all(|other| other.folder != file.folder);
            let index = keys.iter().filter_map(|key| known.get(key).copied()).find(is_free).unwrap_or(items.len());
            if index == items.len() {
                items.push(Vec::new());
            }
            items[index].push(file);
            for key in keys {
                known.entry(key).or_insert(index);
            }
        }
        items
    }
}

impl<'a> NativeFile<'a> {
    /// The reading of the host that the file was written for.
    pub fn author(&self) -> &Reading<'a> {
        &self.readings[0]
    }

    /// The readers whose own folder holds it. A folder that is nobody's own is everybody's.
    pub fn owners(&self) -> impl Iterator<Item = &Reading<'a>> {
        self.readings.iter().filter(|reading| reading.is_own() || !self.author().is_own())
    }

    pub fn name(&self) -> &str {
        match self.header.get("name").and_then(Value::as_str).map(str::trim) {
            Some(name) if self.kind == Kind::Agent && !name.is_empty() => name,
            _ => &self.stem,
        }
    }

    /// Notes for people, which some hosts load all the same.
    pub fn is_readme(&self) -> bool {
        self.header.is_empty() && file_name(&self.stem).eq_ignore_ascii_case("readme")
    }

    /// Where a top-level key stands. Without the key, the first line.
    pub fn key_span(&self, key: &str) -> Span {
        match self.entry(key) {
            Some(entry) => entry.key.span.narrow_to(key),
            None => self.span.first_line(),
        }
    }

    fn entry(&self, key: &str) -> Option<&HeaderEntry> {
        self.entries.iter().find(|entry| entry.key.value == key)
    }

    /// Where a word stands in a key's value, and not as a part of a longer one. Failing that, the key.
    pub fn word_span(&self, key: &str, word: &str) -> Span {
        let Some(HeaderEntry { value, .. }) = self.entry(key) else { return self.key_span(key) };
        let is_part = |c: char| c.is_alphanumeric() || "/_-.".contains(c);
        let text = value.text();
        for (at, _) in text.match_indices(word) {
            let end = at + word.len();
            if !text[..at].ends_with(is_part) && !text[end..].starts_with(is_part) {
                return value.part(at..end);
            }
        }
        self.key_span(key)
    }

    /// Where an agent's tools are declared, or else its name.
    pub fn tools_span(&self) -> Span {
        let lists = self.author().lists(self);
        self.key_span(lists.first().map_or("name", |list| list.key))
    }

    /// The MCP tools that its lists name.
    pub fn named_mcp(&self) -> Vec<McpTool> {
        let author = self.author();
        let mut named = Vec::new();
        for entry in author.lists(self).iter().flat_map(|list| &list.entries) {
            if let Meaning::Mcp(tools) = author.reader.meaning(&self.folder, entry) {
                named.push(tools);
            }
        }
        named
    }

    /// The model as it is written: the first, of a list.
    pub fn written_model(&self) -> Option<(&'a str, &str)> {
        let key = self.author().key_for(Field::Model)?;
        let value = self.header.get(key)?;
        Some((key, value.get(0).unwrap_or(value).as_str()?))
    }
}
