//! What arcus wrote into an output folder. Every later release has to read what this reads.
//!
//! It is JSON with one record on each line, so that after a merge conflict both sides can still be read.

use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

use crate::emit::SettingsEntry;
use crate::error::{Error, IoContext, Result};

pub const FILE_NAME: &str = ".arcus-manifest.json";
/// The source of a release's files. No plugin can have this name.
pub const RELEASE: &str = ":release";
const VERSION: u64 = 1;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Record {
    /// From the output folder.
    pub path: String,
    pub hosts: Vec<String>,
    /// The plugin or marketplace that it was built from, in a folder that several may share.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(flatten)]
    pub owned: Owned,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Owned {
    /// The whole file, by its hash with `\n` line ends.
    Sha256(String),
    /// One entry in a file of the user's.
    Entry(SettingsEntry),
}

impl Record {
    pub fn sha256(&self) -> Option<&str> {
        match &self.owned {
            Owned::Sha256(hash) => Some(hash),
            Owned::Entry(_) => None,
        }
    }

    pub fn entry(&self) -> Option<&SettingsEntry> {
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
        Ok(found) if found.is_file() => {
            String::from_utf8_lossy(&std::fs::read(&path).cannot("read", &path)?).into_owned()
        }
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

fn is_inside(path: &str) -> bool {
    let is_plain = |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    !path.is_empty() && !path.contains(['\\', '\0']) && Path::new(path).components().all(is_plain)
}

pub fn render<'a>(records: impl IntoIterator<Item = &'a Record>) -> String {
    let lines: Vec<_> = records.into_iter().filter_map(|record| serde_json::to_string(record).ok()).collect();
    format!("{{\n  \"version\": {VERSION},\n  \"files\": [\n    {}\n  ]\n}}\n", lines.join(",\n    "))
}

/// Whether `folder` is an output folder in which arcus wrote `name`. In a release, people also unpack things.
pub fn lists(folder: &Path, name: &std::ffi::OsStr) -> bool {
    let covers =
        |record: &Record| record.source.as_deref() == Some(RELEASE) || Path::new(&record.path).starts_with(name);
    read(folder).is_ok_and(|(records, _)| records.iter().any(covers))
}
