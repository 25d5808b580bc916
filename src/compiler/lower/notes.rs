//! The install notes: how to load the output, and the settings that it needs.

use std::fmt::Write;

use itertools::Itertools;

use super::target::SHARED_FOLDER;
use super::{Lowered, Target};
use crate::base::words::join_path;
use crate::ir::Scope;
use crate::syntax::emit::Content;

pub const NOTES_FILE: &str = "INSTALL.arcus.md";

pub fn lower(targets: &[Target], lowered: &mut Lowered) {
    for (target, reader) in targets.iter().flat_map(|target| target.readers.iter().map(move |reader| (target, reader)))
    {
        let host = reader.host;
        let notes = lowered.notes.iter().filter(|(id, _)| *id == host.id).map(|(_, note)| note).unique().collect_vec();
        let first = lowered.artifacts.iter().find(|artifact| artifact.hosts.contains(&host.id));
        let layout = host.layout(reader.scope);
        let is_set = target.project.source.marketplace.is_some();
        let install = layout.install_set.as_ref().filter(|_| is_set).or(layout.install.as_ref());
        let Some(origin) =
            first.map(|artifact| artifact.origin.clone()).filter(|_| install.is_some() || !notes.is_empty())
        else {
            continue;
        };
        let mut text = format!("# Installing on {}\n", host.title());
        for paragraph in install.into_iter().chain(notes) {
            let _ = write!(text, "\n{paragraph}\n");
        }
        let path = match target.scope() {
            Scope::Plugin => join_path(target.root, NOTES_FILE),
            _ => target.project.own_file_name(&format!("{SHARED_FOLDER}/INSTALL.{}.md", host.id)),
        };
        let mut artifact = target.artifact(path, Content::Text(text), &origin);
        artifact.hosts = vec![host.id];
        lowered.artifacts.push(artifact);
    }
}
