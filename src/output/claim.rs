//! Which records of a manifest a run decides on. It leaves those of other sources, plugins and hosts as they are.

use std::path::Path;

use super::folders::Folder;
use super::origin;
use crate::frontend::manifest::{HostLabel, Record};
use crate::frontend::project::Project;

#[derive(Clone)]
pub struct Claim<'a> {
    project: &'a Project,
    /// As records have them. Both are `None` in a folder that is the source's own.
    pub(super) source: Option<String>,
    pub(super) origin: Option<String>,
    /// The plugins of the source that the run leaves alone.
    pub(super) spared_plugins: Vec<String>,
}

impl<'a> Claim<'a> {
    pub fn of(project: &'a Project) -> Self {
        let mut spared_plugins = Vec::new();
        for plugin in &project.source.plugins {
            if !project.selects_plugin(&plugin.name) {
                spared_plugins.push(plugin.name.clone());
            }
        }
        let origin = project.is_guest().then(|| origin::of(project));
        Self { project, source: project.installs_as().map(str::to_owned), origin, spared_plugins }
    }

    /// Everything that was built under a name, from wherever.
    pub(super) fn of_name(project: &'a Project, source: Option<String>) -> Self {
        Self { project, source, origin: None, spared_plugins: Vec::new() }
    }

    pub(super) fn is_own(&self, record: &Record) -> bool {
        match (&self.source, &self.origin) {
            (_, Some(origin)) if record.origin.as_ref() == Some(origin) => true,
            // The source is gone, and its name with it.
            (None, Some(_)) => false,
            (source, _) => record.source == *source,
        }
    }

    pub(super) fn spares_plugin_of(&self, record: &Record) -> bool {
        record.plugin.as_ref().is_some_and(|plugin| self.spared_plugins.contains(plugin))
    }

    /// What is left of a record that the run does not build again. `None` when the run decides on all of it.
    pub(super) fn remainder(&self, record: &Record, folder: Folder) -> Option<Record> {
        if self.spares_plugin_of(record) || !self.is_own(record) {
            return Some(record.clone());
        }
        if record.hosts.iter().all(|label| self.covers(label, folder)) {
            return None;
        }
        let mut left = record.clone();
        left.hosts.retain(|label| !self.covers(label, folder));
        Some(left)
    }

    /// The hosts that a new record names.
    pub(super) fn labels(&self, hosts: &[&str], folder: Folder) -> Vec<String> {
        hosts.iter().filter(|id| self.is_for(id)).map(|id| self.label(id, folder)).collect()
    }

    /// Each folder that a user points a host at is an installation of its own, which needs the files in `~/.arcus`.
    fn label(&self, id: &str, folder: Folder) -> String {
        match self.project.moves.iter().find(|moved| moved.host == id) {
            Some(moved) if !folder.is_moved() => {
                HostLabel { id, moved_to: Some(&moved.folder.to_string_lossy()) }.to_string()
            }
            _ => id.to_owned(),
        }
    }

    fn covers(&self, label: &str, folder: Folder) -> bool {
        let HostLabel { id, moved_to } = HostLabel::parse(label);
        let is_gone = moved_to.is_some_and(|folder| !Path::new(folder).exists());
        self.is_for(id) && (is_gone || label == self.label(id, folder))
    }

    /// Whether a label is of one of the run's hosts, in a folder that the host does not use now.
    pub(super) fn is_elsewhere(&self, label: &str, folder: Folder) -> bool {
        self.is_for(HostLabel::parse(label).id) && !self.covers(label, folder)
    }

    /// Without `--host` a run is for every host, so that one that is no longer configured loses its files.
    fn is_for(&self, id: &str) -> bool {
        self.project.options.hosts.is_empty() || self.project.selected.contains(&id)
    }
}
