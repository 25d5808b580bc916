//! An output place with all the hosts that read it.

use std::collections::HashMap;
use std::sync::OnceLock;

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::names::Names;
use super::placement::Placement;
use crate::base::paths::{join_path, within};
use crate::base::span::Span;
use crate::diagnostics::Finding;
use crate::frontend::project::Project;
use crate::frontend::source::PROJECT_FOLDER;
use crate::hosts::reader::Reader;
use crate::hosts::{Host, Layout};
use crate::ir::{Catalog, Plugin, Scope};
use crate::syntax::emit::{Artifact, Content};

/// Outside plugin scope, the folder that holds each plugin's root.
pub const SHARED_FOLDER: &str = ".arcus";

pub struct Target<'a> {
    pub project: &'a Project,
    pub catalog: &'a Catalog<'a>,
    /// The host whose dialect is written comes first.
    pub readers: Vec<Reader<'a>>,
    pub layout: &'a Layout,
    /// From the output folder: the host's own folder in plugin scope, and otherwise empty.
    pub root: &'a str,
    /// The place is the source itself, which is checked and never written.
    pub is_source: bool,
    pub names: Names,
    /// For each plugin of the source.
    pub placements: Vec<Placement>,
    /// How many servers each list has under each name.
    pub server_counts: OnceLock<HashMap<ListedServer, usize>>,
}

#[derive(PartialEq, Eq, Hash)]
pub struct ListedServer {
    pub host: String,
    /// The folder of the list.
    pub root: String,
    pub name: String,
}

/// In plugin scope each host has a target of its own. Elsewhere the hosts that look in one folder share one.
pub fn targets<'a>(project: &'a Project, catalog: &'a Catalog, findings: &mut Vec<Finding>) -> Vec<Target<'a>> {
    let mut by_place = IndexMap::<_, Vec<Reader>>::new();
    for host in &project.hosts {
        let reader = Reader::of_output(host, project.scope);
        by_place.entry((root_of(project, host), &host.layout(project.scope).agents)).or_default().push(reader);
    }
    let groups = by_place.into_values().collect_vec();
    let (targets, collisions): (Vec<_>, Vec<_>) =
        groups.into_par_iter().map(|readers| Target::new(project, catalog, readers)).unzip();
    findings.extend(collisions.into_iter().flatten());
    targets
}

fn root_of(project: &Project, host: &Host) -> &'static str {
    if project.scope == Scope::Plugin { host.id } else { "" }
}

impl<'a> Target<'a> {
    /// `readers` has at least one. The findings are about names that collide.
    fn new(project: &'a Project, catalog: &'a Catalog, mut readers: Vec<Reader<'a>>) -> (Self, Vec<Finding>) {
        let (root, layout) = (root_of(project, readers[0].host), readers[0].host.layout(project.scope));
        readers.sort_by_key(|reader| layout.dialect.as_deref() != Some(reader.host.id));
        let is_source = project.source_is_in_place && within(&layout.agents, PROJECT_FOLDER).is_some();
        let mut findings = Vec::new();
        let names = Names::new(project, catalog, &readers, layout, &mut findings);
        let mut target = Target {
            project,
            catalog,
            readers,
            layout,
            root,
            is_source,
            names,
            placements: Vec::new(),
            server_counts: OnceLock::new(),
        };
        target.placements = (0..catalog.plugins.len()).map(|plugin| Placement::new(&target, plugin)).collect();
        (target, findings)
    }

    pub fn scope(&self) -> Scope {
        self.project.scope
    }

    pub fn units(&'a self, all: &'a [Target<'a>]) -> impl Iterator<Item = Unit<'a>> {
        let plugins = self.project.source.plugins.iter().enumerate();
        let selected = plugins.filter(|(_, plugin)| self.project.selects_plugin(&plugin.name));
        selected.map(move |(index, plugin)| Unit { target: self, all_targets: all, index, plugin })
    }

    /// The readers that the source file at a shown path is built for.
    pub fn readers_of(&self, path: &str) -> Vec<Reader<'a>> {
        self.readers.iter().copied().filter(|reader| self.project.is_built(path, reader.host.id)).collect()
    }

    /// A file for all readers, at a path from the output folder.
    pub fn artifact(&self, path: String, content: Content, origin: &Span) -> Artifact {
        let hosts = self.readers.iter().map(|reader| reader.host.id).collect();
        Artifact { path, hosts, content, executable: false, origin: origin.clone() }
    }
}

/// One plugin on one target.
#[derive(Clone, Copy)]
pub struct Unit<'a> {
    pub target: &'a Target<'a>,
    pub all_targets: &'a [Target<'a>],
    /// The plugin's index in the source.
    pub index: usize,
    pub plugin: &'a Plugin,
}

impl Unit<'_> {
    /// Where the layout's paths start, from the output folder.
    pub fn root(&self) -> String {
        let has_own_folder = self.target.project.source.marketplace.is_some() && self.target.layout.manifest.is_some();
        if has_own_folder {
            [self.target.root, "/plugins/", &self.plugin.name].concat()
        } else {
            self.target.root.to_owned()
        }
    }

    /// A path of the layout, from the output folder.
    pub fn path(&self, path: &str) -> String {
        join_path(&self.root(), path)
    }
}
