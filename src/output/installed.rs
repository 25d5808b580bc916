//! What earlier builds left in a project's output folders.

use std::collections::BTreeSet;

use super::claim::Claim;
use super::folders::Folder;
use crate::base::error::{Error, Result};
use crate::base::files::Disk;
use crate::base::paths::join_path;
use crate::base::words::{choose_from, quoted};
use crate::frontend::manifest::{self, ListedEntry, Record};
use crate::frontend::project::{Piece, Project};

pub struct Installed<'a> {
    project: &'a Project,
    claim: Claim<'a>,
    /// Of every source, with paths from the output folder.
    records: Vec<Record>,
}

impl<'a> Installed<'a> {
    pub fn read(project: &'a Project) -> Result<Self> {
        let mut records = Vec::new();
        for folder in Folder::all(project) {
            for record in manifest::read_file(&Disk, &folder.manifest(project))?.records {
                records.push(Record { path: join_path(folder.way, &record.path), ..record });
            }
        }
        Ok(Self { project, claim: Claim::of(project), records })
    }

    fn own(&self) -> impl Iterator<Item = &Record> {
        self.records.iter().filter(|record| self.claim.is_own(record))
    }

    pub fn has(&self, part: &Piece) -> bool {
        let entry = part.entry.as_ref().map(ListedEntry::of);
        self.own().any(|record| record.path == part.path && record.entry() == entry.as_ref())
    }

    /// Whether some record of this source names no plugin.
    pub fn has_unlabelled(&self) -> bool {
        self.own().any(|record| record.plugin.is_none())
    }

    /// The plugins of this source, if it is a set.
    pub fn plugins(&self) -> BTreeSet<String> {
        self.own().filter_map(|record| record.plugin.clone()).collect()
    }

    /// The other names that this source was built under.
    pub fn former_names(&self) -> BTreeSet<String> {
        self.own().filter(|record| record.source != self.claim.source).filter_map(|it| it.source.clone()).collect()
    }

    /// The plugins and sets of every source. A release and a lockdown are neither.
    pub fn names(&self) -> BTreeSet<&str> {
        let names = self.records.iter().flat_map(|record| [&record.source, &record.plugin]).flatten();
        names.map(String::as_str).filter(|name| !name.starts_with(':')).collect()
    }

    /// The hosts, as records name them, that have what `claim` stands for in another folder than they use now.
    pub fn hosts_elsewhere(&self, claim: &Claim) -> Result<BTreeSet<String>> {
        let home = Folder { path: &self.project.out, way: "" };
        let mut labels = BTreeSet::new();
        for record in manifest::read(&Disk, home.path)?.records {
            if claim.is_own(&record) && !claim.spares_plugin_of(&record) {
                labels.extend(record.hosts.into_iter().filter(|label| claim.is_elsewhere(label, home)));
            }
        }
        Ok(labels)
    }

    /// What the names of plugins or sets stand for. Without a name, it is this source.
    pub fn claim_of(&self, names: &[String]) -> Result<Claim<'a>> {
        let mut sources = BTreeSet::new();
        for name in names {
            sources.extend(self.sources_of(name)?);
        }
        let mut claim = match Vec::from_iter(sources).as_slice() {
            [] | [Holder::This] => self.claim.clone(),
            [Holder::Named(source)] => Claim::of_name(self.project, source.clone()),
            _ => {
                let names = quoted(names, "and");
                return Err(Error::Usage(format!("several sources installed {names}; clean from each one's folder")));
            }
        };
        let records: Vec<_> = self.records.iter().filter(|record| claim.is_own(record)).collect();
        let is_named = |name: &Option<String>| name.as_ref().is_some_and(|name| names.contains(name));
        if !names.is_empty() && !records.iter().any(|record| is_named(&record.source) && !self.is_member(record)) {
            let plugins: BTreeSet<_> = records.iter().filter_map(|record| record.plugin.clone()).collect();
            claim.spared_plugins = plugins.into_iter().filter(|plugin| !names.contains(plugin)).collect();
        }
        Ok(claim)
    }

    /// A set often has a plugin of its own name. The name then means the plugin.
    fn is_member(&self, record: &Record) -> bool {
        let in_source = self.project.source.plugins.iter().any(|plugin| Some(&plugin.name) == record.source.as_ref());
        in_source || self.records.iter().any(|other| other.source == record.source && other.plugin == record.source)
    }

    fn sources_of(&self, name: &str) -> Result<BTreeSet<Holder>> {
        let source = &self.project.source;
        if source.plugins.iter().any(|plugin| plugin.name == name) {
            if source.marketplace.is_some() && self.has_unlabelled() {
                let remedy = if self.project.has_separate_plugins() {
                    "the manifest does not say yet which files are its own; run `arcus build` once"
                } else {
                    "a set is one marketplace in plugin scope; build it with `--plugin` for those that stay"
                };
                return Err(Error::Usage(format!("`{name}` cannot be removed alone: {remedy}")));
            }
            return Ok(BTreeSet::from([Holder::This]));
        }
        let mut holders = BTreeSet::new();
        for record in &self.records {
            if record.plugin.as_deref() == Some(name) || record.source.as_deref() == Some(name) {
                holders.insert(Holder::Named(record.source.clone()));
            }
        }
        if self.own().any(|record| record.plugin.as_deref() == Some(name)) {
            return Ok(BTreeSet::from([Holder::This]));
        }
        if holders.is_empty() {
            let known = self.names();
            let advice = if known.is_empty() { String::new() } else { format!("; {}", choose_from(name, known)) };
            return Err(Error::Usage(format!("no plugin `{name}` is in {}{advice}", self.project.out.display())));
        }
        Ok(holders)
    }
}

/// The source that installed a plugin.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Holder {
    This,
    Named(Option<String>),
}
