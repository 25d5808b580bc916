//! Which plugins of a set each part of the output is for.

use std::collections::HashMap;

use crate::syntax::emit::{Artifact, Content, SettingsEntry};

/// A file, or one entry of a settings file.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    /// From the output folder.
    pub path: String,
    pub entry: Option<SettingsEntry>,
}

impl Piece {
    pub fn all_of(artifact: &Artifact) -> Vec<Self> {
        let part = |entry| Self { path: artifact.path.clone(), entry };
        match &artifact.content {
            Content::Entries(entries) => entries.iter().map(|entry| part(Some(entry.clone()))).collect(),
            _ => vec![part(None)],
        }
    }
}

/// Empty unless the plugins can be installed one by one.
#[derive(Debug, Default)]
pub struct Shares(HashMap<Piece, Vec<String>>);

impl Shares {
    pub fn add(&mut self, plugin: &str, part: Piece) {
        let plugins = self.0.entry(part).or_default();
        if !plugins.iter().any(|known| known == plugin) {
            plugins.push(plugin.to_owned());
        }
    }

    pub fn plugins_of(&self, part: &Piece) -> &[String] {
        self.0.get(part).map_or(&[], Vec::as_slice)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Piece, &Vec<String>)> {
        self.0.iter()
    }
}
