//! Every place that some host loads definitions from, according to the tables.

use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;

use crate::base::error::Result;
use crate::frontend::config::Config;
use crate::hosts::reader::Reader;
use crate::hosts::{self, Carrier, Host, Layout, SharedFolder};
use crate::ir::{Kind, Scope};

pub struct Tables {
    pub hosts: Vec<Host>,
    pub carriers: Vec<Carrier>,
}

/// One host's view of one folder.
#[derive(Clone)]
pub struct Place<'a> {
    pub kind: Kind,
    pub folder: String,
    /// What follows a definition's name: `.agent.md`, or `/SKILL.md`.
    pub ending: String,
    pub has_subfolders: bool,
    pub reader: Reader<'a>,
    /// Set when the folder is another host's.
    pub shared: Option<&'a SharedFolder>,
}

impl Tables {
    /// Of `config`, only the tools that it declares count.
    pub fn load(config: &Config) -> Result<Self> {
        let mut hosts = hosts::ids().into_par_iter().map(Host::load).collect::<Result<Vec<_>>>()?;
        for host in &mut hosts {
            host.configure(config.host.get(host.id).cloned().unwrap_or_default(), &mut Vec::new());
        }
        Ok(Self { hosts, carriers: hosts::carriers()? })
    }

    pub(super) fn places(&self, root: &Path, chosen: Option<Scope>) -> Vec<Place<'_>> {
        let scopes = chosen.map_or(vec![Scope::Project, Scope::Plugin], |scope| vec![scope]);
        let readers = scopes.into_iter().cartesian_product(&self.hosts).map(|(scope, host)| Reader { host, scope });
        // `agents/` may hold anything, unless a manifest makes it a plugin's.
        let readers = readers.filter(|it| it.scope != Scope::Plugin || chosen.is_some() || has_manifest(*it, root));
        let readers = readers.collect_vec();
        let mut places = Vec::new();
        for &reader in &readers {
            let others = reader.host.loading.places.iter().filter(|place| place.scope == reader.scope);
            let others = others.map(|place| (place.kind, place.path.clone()));
            places.extend(templates(reader.host.layout(reader.scope)).chain(others).filter_map(|it| own(reader, it)));
        }
        for reader in readers {
            for shared in &reader.host.layout(reader.scope).also_reads {
                let owner = places.iter().find(|it| it.folder == shared.folder && it.kind == shared.kind);
                let usual = if shared.kind == Kind::Skill { "/SKILL.md" } else { ".md" };
                let path = format!("{}/{{name}}{}", shared.folder, owner.map_or(usual, |it| &it.ending));
                places.extend(own(reader, (shared.kind, path)).map(|place| Place { shared: Some(shared), ..place }));
            }
        }
        places.extend(self.carriers.iter().flat_map(|carrier| self.carried(carrier, root)));
        places
    }

    /// A carrier copies its package's files into the project, for each target that its manifest names.
    fn carried<'a>(&'a self, carrier: &Carrier, root: &Path) -> Vec<Place<'a>> {
        let targets = carrier_manifest(carrier, root).and_then(|it| Some(it.get(&carrier.targets.key)?.to_string()));
        let others = carrier.places.iter().map(|place| (place.host.as_ref(), (place.kind, place.path.clone())));
        let templates = templates(&carrier.layout).map(|template| (None, template)).chain(others).collect_vec();
        let mut places = Vec::new();
        for host in &self.hosts {
            let Some(target) = carrier.target_of(host.id) else { continue };
            if targets.as_ref().is_none_or(|targets| targets.contains(target) || targets.contains("\"all\"")) {
                let read = templates.iter().filter(|(only, _)| only.is_none_or(|id| id == host.id));
                places.extend(read.filter_map(|(_, it)| own(Reader { host, scope: Scope::Project }, it.clone())));
            }
        }
        places
    }
}

pub fn carrier_manifest(carrier: &Carrier, root: &Path) -> Option<serde_json::Value> {
    let name = carrier.layout.manifest.as_ref()?;
    serde_yaml::from_str(super::walk::settings_file(root, name)?.text()).ok()
}

fn has_manifest(reader: Reader, root: &Path) -> bool {
    let others = reader.host.loading.places.iter().filter(|it| it.kind == Kind::Plugin).map(|it| &it.path);
    reader.host.layout(Scope::Plugin).manifest.iter().chain(others).any(|path| root.join(path).is_file())
}

fn templates(layout: &Layout) -> impl Iterator<Item = (Kind, String)> {
    let always = [(Kind::Agent, layout.agents.clone()), (Kind::Skill, format!("{}/{{name}}/SKILL.md", layout.skills))];
    always.into_iter().chain(layout.commands.clone().map(|template| (Kind::Command, template)))
}

fn own(reader: Reader<'_>, (kind, template): (Kind, String)) -> Option<Place<'_>> {
    let (folder, ending) = template.split_once("/{name}")?;
    let layout = reader.host.layout(reader.scope);
    let has_subfolders = match kind {
        Kind::Command => layout.nesting.is_some(),
        kind => layout.subfolders.contains(&kind),
    };
    Some(Place { kind, folder: folder.to_owned(), ending: ending.to_owned(), has_subfolders, reader, shared: None })
}
