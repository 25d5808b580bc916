//! What arcus wrote into an output folder. Every later release has to read what this reads.
//!
//! It is JSON with one record on each line, so that after a merge conflict both sides can still be read.

mod listed;

pub use listed::ListedEntry;

use std::collections::HashSet;
use std::path::{Component, Path};

use encoding_rs::UTF_8;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, IoContext, Result};
use crate::frontend::source::links::is_git_folder;

pub const FILE_NAME: &str = ".arcus-manifest.json";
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
    /// Their ids. A host whose folder the user has moved has `@` and that folder after its id.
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

#[derive(Deserialize)]
struct Whole {
    files: Vec<Record>,
}

/// The records, and the manifest's text. A line that cannot be read owns nothing.
pub fn read(out: &Path) -> Result<(Vec<Record>, String)> {
    let path = out.join(FILE_NAME);
    let text = match path.symlink_metadata() {
        Err(_) => return Ok((Vec::new(), String::new())),
        Ok(found) if found.len() > MAX_BYTES => {
            return Err(Error::Usage(format!("{} is larger than the limit of 512 MiB; remove it", path.display())));
        }
        Ok(found) if found.is_file() => String::from_utf8(std::fs::read(&path).cannot("read", &path)?)
            .unwrap_or_else(|resaved| UTF_8.decode(resaved.as_bytes()).0.into_owned()),
        Ok(_) => return Err(Error::Usage(format!("{} is not a regular file; remove it", path.display()))),
    };
    let mut versions =
        text.split("\"version\":").skip(1).take(1).filter_map(|rest| rest.split([',', '\n', '}']).next());
    if let Some(version) = versions.find_map(|it| it.trim().parse::<u64>().ok()).filter(|version| *version > VERSION) {
        return Err(Error::Usage(format!(
            "{} has format {version}, from a newer arcus; upgrade arcus",
            path.display()
        )));
    }
    let by_line =
        || text.lines().filter_map(|line| serde_json::from_str(line.trim().trim_end_matches(',')).ok()).collect();
    let records = serde_json::from_str::<Whole>(&text).map_or_else(|_| by_line(), |whole| whole.files);
    if let Some(record) = records.iter().find(|record| !is_inside(&record.path)) {
        return Err(Error::Usage(format!(
            "{} lists `{}`, which is not a path inside the output folder; remove that record",
            path.display(),
            record.path
        )));
    }
    Ok((records, text))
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

/// The files that arcus wrote in `folder`.
pub fn listed_paths(folder: &Path) -> impl Iterator<Item = String> + use<> {
    read(folder).unwrap_or_default().0.into_iter().map(|record| record.path)
}

/// The keys of the entries that arcus wrote into the settings file `path` in `folder`.
pub fn listed_entries(folder: &Path, path: &str) -> Vec<Vec<String>> {
    let records = read(folder).unwrap_or_default().0;
    records.iter().filter(|record| record.path == path).filter_map(Record::entry).map(|it| it.keys.clone()).collect()
}

/// The names at the top of `folder` under which arcus wrote files. `None` stands for all names: in a release,
/// people also unpack things.
pub fn listed_names(folder: &Path) -> Option<HashSet<String>> {
    let records = read(folder).unwrap_or_default().0;
    let name = |record: &Record| {
        record.path.split('/').next().filter(|_| record.source.as_deref() != Some(RELEASE)).map(str::to_owned)
    };
    records.iter().map(name).collect()
}
