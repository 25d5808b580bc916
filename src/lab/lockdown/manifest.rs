//! `lockdown.json`: how to start the host. Programs rely on it, so add to it and change nothing.

use std::fs;
use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::recipe::{Recipe, Way};
use super::template;
use crate::base::error::{Error, IoContext, Result};
use crate::hosts::Evidence;
use crate::syntax::emit;

pub const FILE_NAME: &str = "lockdown.json";
const VERSION: u64 = 1;
const FOLDER: &str = "{folder}";

#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Lockdown {
    pub version: u64,
    pub host: String,
    pub evidence: String,
    pub program: String,
    pub arguments: Vec<String>,
    pub environment: IndexMap<String, String>,
    pub files: Vec<ListedFile>,
    pub offered: Vec<String>,
    pub remains: Vec<ListedRemainder>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct ListedFile {
    /// From the folder of `lockdown.json`.
    pub path: String,
    pub install_as: Option<String>,
    /// No argument or variable names it, so it does nothing until it is installed.
    pub must_install: bool,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct ListedRemainder {
    pub way: Option<Way>,
    pub note: String,
    pub evidence: String,
}

impl Lockdown {
    fn new(recipe: &Recipe, folder: &str) -> Self {
        let fill = |text: &String| text.replace(FOLDER, folder);
        let as_written = |evidence: &Evidence| format!("{} {}", evidence.basis, evidence.version);
        let is_named = |name: &str| {
            let path = format!("{FOLDER}/{name}");
            recipe.arguments.iter().chain(recipe.environment.values()).any(|text| text.contains(&path))
        };
        let files = recipe.files.iter().map(|file| ListedFile {
            path: file.name.clone(),
            install_as: file.install_as.clone(),
            must_install: !is_named(&file.name),
        });
        let remains = recipe.remains.iter().map(|remainder| ListedRemainder {
            way: remainder.way,
            note: remainder.note.clone(),
            evidence: as_written(&remainder.evidence),
        });
        Self {
            version: VERSION,
            host: recipe.host.to_owned(),
            evidence: as_written(&recipe.evidence),
            program: recipe.program.clone(),
            arguments: recipe.arguments.iter().map(fill).collect(),
            environment: recipe.environment.iter().map(|(name, value)| (name.clone(), fill(value))).collect(),
            files: files.collect(),
            offered: recipe.offered.clone(),
            remains: remains.collect(),
        }
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)).cannot("read", &path)
    }
}

/// The name and text of each file that belongs in `folder`.
pub fn files(recipe: &Recipe, folder: &Path) -> Result<Vec<(String, String)>> {
    // A host that cannot find its policy file starts with all its tools, and some split such a path at commas.
    let exact = folder.to_str().filter(|path| recipe.files.is_empty() || !path.contains(','));
    let folder = exact.ok_or_else(|| {
        Error::Usage(format!("a host could misread the path {}; choose one in UTF-8 with no comma", folder.display()))
    })?;
    let manifest = (FILE_NAME.to_owned(), emit::json(&serde_json::json!(Lockdown::new(recipe, folder))));
    let policies =
        recipe.files.iter().map(|file| Ok((file.name.clone(), template::render(&file.name, &file.content)?)));
    policies.chain([Ok(manifest)]).collect()
}
