//! What arcus wrote into an output folder. Every later release has to read what this reads.
//!
//! It is JSON with one record on each line, so that after a merge conflict both sides can still be read.

mod listed;

pub use listed::ListedEntry;

use std::fmt;
use std::path::{Component, Path};

use encoding_rs::UTF_8;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::files::git::is_git_folder;
use crate::base::files::{FileKind, FileSystem};

pub const FILE_NAME: &str = ".arcus-manifest.json";
/// Beside it, and in the same format: the entry files of an installable repository, with paths from its root.
pub const ENTRIES_FILE: &str = ".arcus-entries.json";
/// The source of a release's files. No plugin can have this name.
pub const RELEASE: &str = ":release";
/// Format 1 had the values of entries, and neither `origin` nor `plugin`.
const VERSION: u64 = 2;
/// More than the records of the largest source take, on every host.
const MAX_BYTES: u64 = 512 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Record {
    /// From the output folder.
    pub path: String,
    /// Each is a [`HostLabel`].
    pub hosts: Vec<String>,
    /// The plugin or marketplace that it was built from, in a folder that several may share.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// A hash of where that source lies, which outlasts a change of its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// The plugin of a set that needs it. What several need has a record for each.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plugin: Option<String>,
    #[serde(flatten)]
    pub owned: Owned,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Owned {
    /// The whole file, by its hash with `\n` line ends.
    Sha256(String),
    /// One entry in a file of the user's.
    Entry(ListedEntry),
}

impl Record {
    pub fn sha256(&self) -> Option<&str> {
        match &self.owned {
            Owned::Sha256(hash) => Some(hash),
            Owned::Entry(_) => None,
        }
    }

    pub fn entry(&self) -> Option<&ListedEntry> {
        match &self.owned {
            Owned::Sha256(_) => None,
            Owned::Entry(entry) => Some(entry),
        }
    }
}

/// A host as a record names it: `id`, or `id@folder` where the user has moved the host's folder.
pub struct HostLabel<'a> {
    pub id: &'a str,
    pub moved_to: Option<&'a str>,
}

impl<'a> HostLabel<'a> {
    pub fn parse(label: &'a str) -> Self {
        match label.split_once('@') {
            Some((id, folder)) => Self { id, moved_to: Some(folder) },
            None => Self { id: label, moved_to: None },
        }
    }
}

impl fmt::Display for HostLabel<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.moved_to {
            Some(folder) => write!(f, "{}@{folder}", self.id),
            None => f.write_str(self.id),
        }
    }
}

/// The manifest of one folder. A folder that has none gives an empty one.
#[derive(Default)]
pub struct OutputManifest {
    pub records: Vec<Record>,
    pub text: String,
}

/// All that a later format is sure to have in common with this one.
#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

#[derive(Deserialize)]
struct Whole {
    #[serde(default)]
    version: u64,
    files: Vec<Record>,
}

pub fn read(files: &dyn FileSystem, out: &Path) -> Result<OutputManifest> {
    read_file(files, &out.join(FILE_NAME))
}

pub fn read_file(files: &dyn FileSystem, path: &Path) -> Result<OutputManifest> {
    let refusal = |fault: String| Error::Usage(format!("{} {fault}", path.display()));
    match files.kind(path) {
        Err(_) => return Ok(OutputManifest::default()),
        Ok(FileKind::File) => {}
        Ok(_) => return Err(refusal("is not a regular file; remove it".to_owned())),
    }
    let Some(bytes) = files.read_up_to(path, MAX_BYTES)? else {
        return Err(refusal("is larger than the limit of 512 MiB; remove it".to_owned()));
    };
    let text = UTF_8.decode(&bytes).0.into_owned();
    let Whole { version, files: records } = serde_json::from_str(&text).unwrap_or_else(|_| salvage(&text));
    if version > VERSION {
        return Err(refusal(format!("has format {version}, from a newer arcus; upgrade arcus")));
    }
    if let Some(Record { path, .. }) = records.iter().find(|record| !is_inside(&record.path)) {
        return Err(refusal(format!(
            "lists `{path}`, which is not a path inside the output folder; remove that record"
        )));
    }
    Ok(OutputManifest { records, text })
}

/// What can be read of a manifest with a merge conflict, or in a later format. A line that cannot be read owns nothing.
fn salvage(text: &str) -> Whole {
    let mut version = serde_json::from_str(text).map_or(0, |format: Versioned| format.version);
    let mut files = Vec::new();
    for line in text.lines() {
        let line = line.trim().trim_end_matches(',');
        if let Ok(record) = serde_json::from_str(line) {
            files.push(record);
        } else if let Ok(format) = serde_json::from_str::<Versioned>(&format!("{{{line}}}")) {
            version = version.max(format.version);
        }
    }
    Whole { version, files }
}

/// Whether a path is the one plain spelling of a place in the output folder.
pub fn is_inside(path: &str) -> bool {
    let is_plain = |part: &str| {
        let is_name = matches!(Path::new(part).components().next(), Some(Component::Normal(_)));
        is_name && !part.contains(['\\', '\0']) && !is_git_folder(part.as_ref())
    };
    path.split('/').all(is_plain)
}

pub fn render<'a>(records: impl IntoIterator<Item = &'a Record>) -> String {
    let mut text = format!("{{\n  \"version\": {VERSION},\n  \"files\": [").into_bytes();
    for (index, record) in records.into_iter().unique().enumerate() {
        text.extend_from_slice(if index == 0 { b"\n    " } else { b",\n    " });
        // Writing to memory cannot fail.
        let _ = serde_json::to_writer(&mut text, record);
    }
    text.extend_from_slice(b"\n  ]\n}\n");
    String::from_utf8(text).unwrap_or_default()
}

/// What arcus wrote in `folder`, for a reader that only passes by. To it, a broken manifest lists nothing.
pub fn records_in(files: &dyn FileSystem, folder: &Path) -> Vec<Record> {
    read(files, folder).unwrap_or_default().records
}
