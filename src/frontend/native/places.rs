//! Every place that some host loads definitions from, according to the tables.

use rayon::prelude::*;
use serde_json::Value;

use super::SurveyedFolder;
use crate::base::error::Result;
use crate::frontend::config::Config;
use crate::hosts::reader::Reader;
use crate::hosts::{self, Carrier, Host, Layout, SharedFolder};
use crate::ir::{Kind, Scope};
use crate::syntax::tree::split_words;

pub struct Tables {
    pub hosts: Vec<Host>,
    pub carriers: Vec<Carrier>,
}

/// One host's view of one folder.
#[derive(Clone)]
pub struct LoadPlace<'a> {
    pub kind: Kind,
    pub folder: String,
    /// What follows a definition's name: `.agent.md`, or `/SKILL.md`.
    pub ending: String,
    pub has_subfolders: bool,
    pub reader: Reader<'a>,
    /// Set when the folder is another host's.
    pub shared: Option<&'a SharedFolder>,
}

impl<'a> LoadPlace<'a> {
    /// A place of the reader's own, for a path with `{name}` in it.
    fn new(reader: Reader<'a>, kind: Kind, template: &str) -> Option<Self> {
        let (folder, ending) = template.split_once("/{name}")?;
        let layout = reader.host.layout(reader.scope);
        let has_subfolders = match kind {
            Kind::Command => layout.nesting.is_some(),
            kind => layout.subfolders.contains(&kind),
        };
        Some(Self { kind, folder: folder.to_owned(), ending: ending.to_owned(), has_subfolders, reader, shared: None })
    }

    /// The part of a file's path that names it, if the host loads that file. `inner` starts at the folder.
    pub(super) fn stem_of<'p>(&self, inner: &'p str) -> Option<&'p str> {
        let stem = inner.strip_suffix(&self.ending)?;
        let is_loaded = !stem.is_empty() && (self.has_subfolders || !stem.contains('/'));
        is_loaded.then_some(stem)
    }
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

    pub(super) fn places(&self, root: &SurveyedFolder, chosen: Option<Scope>) -> Vec<LoadPlace<'_>> {
        let readers = self.readers(root, chosen);
        let mut places = Vec::new();
        for &reader in &readers {
            places.extend(in_layout(reader, reader.host.layout(reader.scope)));
            for other in reader.host.loading.places.iter().filter(|other| other.scope == reader.scope) {
                places.extend(LoadPlace::new(reader, other.kind, &other.path));
            }
        }
        for reader in readers {
            for shared in &reader.host.layout(reader.scope).also_reads {
                let ending = match places.iter().find(|it| it.folder == shared.folder && it.kind == shared.kind) {
                    Some(of_owner) => &of_owner.ending,
                    None if shared.kind == Kind::Skill => "/SKILL.md",
                    None => ".md",
                };
                if let Some(place) = LoadPlace::new(reader, shared.kind, &format!("{}/{{name}}{ending}", shared.folder))
                {
                    places.push(LoadPlace { shared: Some(shared), ..place });
                }
            }
        }
        for carrier in &self.carriers {
            places.extend(self.carried(carrier, root));
        }
        places
    }

    fn readers(&self, root: &SurveyedFolder, chosen: Option<Scope>) -> Vec<Reader<'_>> {
        if let Some(scope) = chosen {
            return self.hosts.iter().map(|host| Reader { host, scope }).collect();
        }
        let mut readers: Vec<_> = self.hosts.iter().map(|host| Reader { host, scope: Scope::Project }).collect();
        // `agents/` may hold anything, unless a manifest makes it a plugin's.
        for host in self.hosts.iter().filter(|host| has_manifest(host, root)) {
            readers.push(Reader { host, scope: Scope::Plugin });
        }
        readers
    }

    /// A carrier copies its package's files into the project, for each target that its manifest names.
    fn carried<'a>(&'a self, carrier: &Carrier, root: &SurveyedFolder) -> Vec<LoadPlace<'a>> {
        let targets = named_targets(carrier, root);
        let mut places = Vec::new();
        for host in &self.hosts {
            let Some(target) = carrier.target_of(host.id) else { continue };
            if targets.as_ref().is_some_and(|named| !named.iter().any(|name| name == target || name == "all")) {
                continue;
            }
            let reader = Reader { host, scope: Scope::Project };
            places.extend(in_layout(reader, &carrier.layout));
            for other in carrier.places.iter().filter(|other| other.host.as_ref().is_none_or(|id| id == host.id)) {
                places.extend(LoadPlace::new(reader, other.kind, &other.path));
            }
        }
        places
    }
}

pub fn carrier_manifest(carrier: &Carrier, root: &SurveyedFolder) -> Option<Value> {
    let name = carrier.layout.manifest.as_ref()?;
    serde_yaml::from_str(root.settings_file(name)?.text()).ok()
}

/// `None` when the package does not limit them. They are a list, or one text with commas.
fn named_targets(carrier: &Carrier, root: &SurveyedFolder) -> Option<Vec<String>> {
    let manifest = carrier_manifest(carrier, root)?;
    let value = manifest.get(&carrier.targets.key)?;
    let texts = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str);
    Some(texts.flat_map(split_words).map(str::to_owned).collect())
}

fn has_manifest(host: &Host, root: &SurveyedFolder) -> bool {
    let others = host.loading.places.iter().filter(|place| place.kind == Kind::Plugin).map(|place| &place.path);
    host.layout(Scope::Plugin).manifest.iter().chain(others).any(|path| root.files.is_file(&root.path.join(path)))
}

fn in_layout<'a>(reader: Reader<'a>, layout: &Layout) -> impl Iterator<Item = LoadPlace<'a>> + use<'a> {
    let agents = LoadPlace::new(reader, Kind::Agent, &layout.agents);
    let skills = LoadPlace::new(reader, Kind::Skill, &format!("{}/{{name}}/SKILL.md", layout.skills));
    let commands = layout.commands.as_ref().and_then(|template| LoadPlace::new(reader, Kind::Command, template));
    [agents, skills, commands].into_iter().flatten()
}
