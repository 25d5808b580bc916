//! The install notes: how to load the output, and the settings that it needs.

use itertools::Itertools;

use super::target::SHARED_FOLDER;
use super::{Lowered, Target};
use crate::base::paths::join_path;
use crate::hosts::reader::Reader;
use crate::ir::Scope;
use crate::syntax::emit::{Artifact, Content};

pub const NOTES_FILE: &str = "INSTALL.arcus.md";

/// A paragraph for the install notes of one host.
#[derive(Debug, PartialEq, Eq)]
pub struct InstallNote {
    pub host: &'static str,
    pub text: String,
}

impl Lowered {
    pub(super) fn note(&mut self, host: &'static str, text: String) {
        self.notes.push(InstallNote { host, text });
    }
}

pub fn lower(targets: &[Target], lowered: &mut Lowered) {
    for target in targets {
        for reader in &target.readers {
            let notes = notes_file(target, *reader, lowered);
            lowered.artifacts.extend(notes);
        }
    }
}

/// `None` when the host gets no files, or there is nothing to say.
fn notes_file(target: &Target, reader: Reader, lowered: &Lowered) -> Option<Artifact> {
    let (host, layout) = (reader.host, reader.host.layout(reader.scope));
    let first = lowered.artifacts.iter().find(|artifact| artifact.hosts.contains(&host.id))?;

    let mut paragraphs = Vec::new();
    if target.project.source.marketplace.is_some() && layout.install_set.is_some() {
        paragraphs.extend(&layout.install_set);
    } else {
        paragraphs.extend(&layout.install);
    }
    paragraphs.extend(lowered.notes.iter().filter(|note| note.host == host.id).map(|note| &note.text).unique());
    if paragraphs.is_empty() {
        return None;
    }

    let text = format!("# Installing on {}\n\n{}\n", host.title(), paragraphs.iter().join("\n\n"));
    let path = match target.scope() {
        Scope::Plugin => join_path(target.root, NOTES_FILE),
        _ => target.project.own_file_name(&format!("{SHARED_FOLDER}/INSTALL.{}.md", host.id)),
    };
    let mut artifact = target.artifact(path, Content::Text(text), &first.origin);
    artifact.hosts = vec![host.id];
    Some(artifact)
}
