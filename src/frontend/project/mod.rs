//! Everything that one run reads: `arcus.toml`, the hosts' tables and the source.

mod installable;
mod linked;
mod load;
mod moves;
mod shares;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub use load::read_config;
pub use moves::Move;
pub use shares::{Piece, Shares};

use crate::base::files::{FileSystem, SharedFiles};
use crate::base::paths::{folders_above, slashed};
use crate::diagnostics::{Finding, Rule};
use crate::frontend::config::Config;
use crate::hosts::reader::Reader;
use crate::hosts::{Host, NamedTool};
use crate::ir::{Builtin, Catalog, Kind, Plugin, Scope, Source, vocabulary};

/// What the command line chose. It outranks `arcus.toml`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub hosts: Vec<String>,
    pub scope: Option<Scope>,
    pub out: Option<PathBuf>,
    pub plugins: Vec<String>,
    pub allowed: Vec<Rule>,
    pub strict: bool,
    /// Only a summary is printed, so outcomes need no fate but `dropped` and `enforced`. The others are a tenth of a run's memory.
    pub is_brief: bool,
    /// What `arcus.toml` and the source are read from.
    pub files: SharedFiles,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// The files are looked at or put elsewhere, so the user's environment has no say in them.
    #[default]
    Inspect,
    /// The files are for where the user's hosts read them.
    Install,
    /// The same, but they are only held against what lies there already, if anything does.
    Check,
    /// They are taken from there, which needs no source.
    Remove,
}

#[derive(Debug)]
pub struct Project {
    /// The folder arcus runs in.
    pub base: PathBuf,
    pub out: PathBuf,
    pub scope: Scope,
    pub options: Options,
    pub config: Config,
    /// The hosts that this run builds for and reports on.
    pub selected: Vec<&'static str>,
    /// Their tables and, where hosts share folders, those of the other configured hosts: a shared file has to be
    /// the same whichever host is selected.
    pub hosts: Vec<Host>,
    /// The tables of the default and the configured hosts that are not built, whose tools prose may still name.
    other_hosts: Vec<Host>,
    pub source: Source,
    /// The source is the `.claude/` folder of the very project that is built, so it is read where it lies.
    pub source_is_in_place: bool,
    /// This run is for the committed output of an installable repository, whose root is `base`.
    pub is_installable: bool,
    /// Whose files the manifest of `out` says they are, where they are no build: a release's or a lockdown's.
    pub owner: Option<String>,
    /// In user scope, the hosts whose folders the user keeps elsewhere.
    pub moves: Vec<Move>,
    pub shares: Shares,
    /// The lists of MCP servers in the output folder that a host skips once arcus has written its own.
    pub hidden_lists: HashSet<String>,
    /// The places in the hosts' folders that a link to a skill or command of the source makes needless, with its file.
    /// A host's whole folder of skills is one where it is the source's own.
    pub linked_items: HashMap<String, String>,
    /// What was wrong while reading.
    pub findings: Vec<Finding>,
    /// By the path of a definition or of a skill's folder, the hosts that its `arcus:` block names.
    declared_hosts: HashMap<String, Vec<String>>,
    /// The shown paths of the agents, if some host has no place for them.
    placeless_agents: HashSet<String>,
    /// By the name of each tool of the source dialect and of every host.
    jobs_of_tools: OnceLock<HashMap<String, Vec<Builtin>>>,
}

impl Project {
    /// What the source was read from.
    pub fn files(&self) -> &dyn FileSystem {
        &*self.options.files
    }

    pub fn catalog(&self) -> Catalog<'_> {
        Catalog::new(&self.source.plugins, self.config.reference_prefix.as_deref())
    }

    pub fn reader(&self, id: &str) -> Option<Reader<'_>> {
        self.readers(id).next()
    }

    /// A carrier or a format has one for each consumer.
    pub fn readers(&self, id: &str) -> impl Iterator<Item = Reader<'_>> {
        self.hosts.iter().filter(move |host| host.id == id).map(|host| Reader::of_output(host, self.scope))
    }

    pub fn all_hosts(&self) -> impl Iterator<Item = &Host> {
        self.hosts.iter().chain(&self.other_hosts)
    }

    /// The tool that a word names, in the source dialect or on any host.
    pub fn named_tool<'w>(&self, name: &'w str) -> Option<NamedTool<'w>> {
        let jobs = self.jobs_of_tools.get_or_init(|| {
            let mut jobs = HashMap::new();
            for row in self.all_hosts().flat_map(|host| &host.tools.rows) {
                jobs.entry(row.name.clone()).or_insert_with(|| row.does.clone());
            }
            jobs.extend(vocabulary::tool_names().map(|name| (name.to_owned(), Vec::from_iter(vocabulary::tool(name)))));
            jobs
        });
        Some(NamedTool { name, jobs: jobs.get(name)?.clone() })
    }

    /// The name under which the output is listed, where other sources may be built into the same folder.
    pub fn installs_as(&self) -> Option<&str> {
        if let Some(owner) = &self.owner {
            return Some(owner);
        }
        if !self.is_guest() {
            return None;
        }
        let of_set = self.source.marketplace.as_ref().and_then(|set| set.fields.get("name")?.as_str());
        of_set.or(self.source.plugins.first().map(|plugin| plugin.name.as_str()))
    }

    /// Whether the output folder is not the source's own, so that other sources may be built into it too.
    pub fn is_guest(&self) -> bool {
        self.scope != Scope::Plugin && self.out != self.base && !self.source_is_in_place
    }

    /// Whether the source's plugins are installed one by one. In plugin scope a set is one marketplace.
    pub fn has_separate_plugins(&self) -> bool {
        self.scope != Scope::Plugin && self.source.marketplace.is_some()
    }

    /// The path of a generated file that each such source has one of: `arcus.js` becomes `arcus.kit.js`.
    pub fn own_file_name(&self, path: &str) -> String {
        match (self.installs_as(), path.rsplit_once('.')) {
            (Some(source), Some((stem, ending))) => format!("{stem}.{source}.{ending}"),
            _ => path.to_owned(),
        }
    }

    /// Whether the run is for every configured host and every plugin.
    pub fn is_whole(&self) -> bool {
        self.options.hosts.is_empty() && self.options.plugins.is_empty()
    }

    pub fn selects_plugin(&self, name: &str) -> bool {
        self.options.plugins.is_empty() || self.options.plugins.iter().any(|wanted| wanted == name)
    }

    pub fn chosen_plugins(&self) -> impl Iterator<Item = &Plugin> {
        self.source.plugins.iter().filter(|plugin| self.selects_plugin(&plugin.name))
    }

    /// The shown paths of what ships and has no place in `include` or `exclude` yet.
    pub fn undecided(&self) -> Vec<String> {
        if self.source_is_in_place {
            return Vec::new();
        }
        let mut paths = BTreeSet::new();
        for plugin in self.chosen_plugins() {
            paths.extend(plugin.inventory.undecided.iter().map(|path| plugin.shown_path(path)));
        }
        paths.into_iter().collect()
    }

    /// Whether the file at a shown path is built for a host. A skill's files go where the skill goes.
    pub fn is_built(&self, path: &str, host: &str) -> bool {
        if !self.declared_hosts.is_empty() {
            let mut owners = [path].into_iter().chain(folders_above(path).rev());
            if let Some(hosts) = owners.find_map(|owner| self.declared_hosts.get(owner))
                && !hosts.iter().any(|id| id == host)
            {
                return false;
            }
        }
        self.config.builds(path, host)
    }

    /// Whether the file is built for a host, and the host has a place for what it defines.
    pub fn reaches(&self, path: &str, host: &Host) -> bool {
        let has_place = host.layout(self.scope).has_place_for(Kind::Agent) || !self.placeless_agents.contains(path);
        has_place && self.is_built(path, host.id)
    }

    /// A path on disk as it is shown: from the folder arcus runs in.
    pub fn shown(&self, path: &Path) -> String {
        let relative = pathdiff::diff_paths(path, &self.base).unwrap_or_else(|| path.to_owned());
        slashed(&relative)
    }
}
