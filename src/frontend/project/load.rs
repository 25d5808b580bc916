//! Reads a project: the command line's choices over `arcus.toml`, then the source and the tables.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use itertools::Itertools;
use rayon::prelude::*;

use super::{Options, Project, Purpose, Shares, installable, linked, moves};
use crate::base::error::{Error, IoContext, Result};
use crate::base::files::FileSystem;
use crate::base::words::choose_from;
use crate::diagnostics::{Finding, Rule, Sink};
use crate::frontend::config::{self, Config};
use crate::frontend::source::{self, PathReach};
use crate::hosts::instructions::{InstructionPlace, Instructions};
use crate::hosts::{self, Host};
use crate::ir::{Barrier, Kind, Scope, Source};
use crate::syntax::{json, read};

impl Project {
    pub fn load(folder: &Path, options: Options) -> Result<Self> {
        let base = options.files.real_path(folder).cannot("open", folder)?;
        let mut findings = Vec::new();
        let config = read_config(&*options.files, &base, &mut findings)?;
        Self::with_config(base, config, findings, options)
    }

    /// For writing files that are not compiled from anything.
    pub fn without_source(base: PathBuf, out: PathBuf, owner: String) -> Self {
        Self {
            base,
            out,
            scope: Scope::Plugin,
            options: Options::default(),
            config: Config::default(),
            selected: Vec::new(),
            hosts: Vec::new(),
            other_hosts: Vec::new(),
            source: Source::default(),
            source_is_in_place: false,
            is_installable: false,
            owner: Some(owner),
            moves: Vec::new(),
            shares: Shares::default(),
            hidden_lists: HashSet::new(),
            linked_items: HashMap::new(),
            findings: Vec::new(),
            declared_hosts: HashMap::new(),
            placeless_agents: HashSet::new(),
            jobs_of_tools: OnceLock::new(),
        }
    }

    /// `base` is canonical. Any finding about the configuration leaves the source unread, since it would be misread.
    pub fn with_config(base: PathBuf, config: Config, mut findings: Vec<Finding>, options: Options) -> Result<Self> {
        let files = &*options.files;
        let configured = match &config.hosts {
            Some(hosts) if findings.is_empty() => in_order(hosts)?,
            _ => hosts::DEFAULT_IDS.to_vec(),
        };
        let mut selected = if options.hosts.is_empty() { configured.clone() } else { in_order(&options.hosts)? };
        let named_out = options.out.as_deref().or(config.out.as_deref().map(Path::new));
        let mut named_out = named_out.map(|out| files.resolve(&base.join(out)));

        let is_known = |id: &&str| hosts::DEFAULT_IDS.contains(id) || selected.contains(id) || configured.contains(id);
        let (source, tables) = rayon::join(
            || read_source(files, &base, &config, named_out.as_deref(), &mut findings),
            || hosts::ids().into_par_iter().filter(is_known).map(Host::load).collect::<Result<Vec<_>>>(),
        );
        let mut source = if options.purpose == Purpose::Remove { source.unwrap_or_default() } else { source? };

        let usual_scope = if source.is_project_folder { Scope::Project } else { Scope::Plugin };
        let configured_scope = config.scope.unwrap_or(usual_scope);
        let scope = options.scope.unwrap_or(configured_scope);
        // `out` in arcus.toml belongs to the scope there: a plugin's `dist` is no home folder.
        if options.out.is_none() && scope != configured_scope {
            named_out = None;
        }
        let is_for_home = scope == Scope::User && named_out.is_none() && options.purpose != Purpose::Inspect;
        let out = match named_out {
            Some(out) => out,
            None => default_out(files, &base, scope)?,
        };
        leave_out_carriers(&mut selected, scope, &options)?;
        let is_only_judged = options.purpose == Purpose::Check && config.installable.is_none() && !files.exists(&out);
        source::mark_paths(&mut source.plugins, if is_only_judged { PathReach::Judged } else { PathReach::All });

        let is_read =
            |host: &Host| selected.contains(&host.id) || (scope != Scope::Plugin && configured.contains(&host.id));
        let (mut hosts, other_hosts): (Vec<_>, Vec<_>) = tables?.into_iter().partition(is_read);
        let moves = if is_for_home { moves::follow(&out, &mut hosts)? } else { Vec::new() };
        for id in &selected {
            hosts.extend(hosts::consumers(id, config.host.get(*id), &mut findings)?);
        }
        for host in &mut hosts {
            host.configure(config.host.get(host.id).cloned().unwrap_or_default(), &mut findings);
        }

        let source_is_in_place = scope != Scope::Plugin && lies_in_place(files, &source, &base, &out);
        if source_is_in_place && source.is_project_folder {
            // Committed output must not depend on what a checkout's folder is called.
            for plugin in &mut source.plugins {
                "claude-project".clone_into(&mut plugin.name);
            }
            source.left_out.retain(|it| it.reason != source::ONLY_IN_PLACE);
            if scope == Scope::Project {
                source.left_out.retain(|it| it.reason != Barrier::Instructions.reason());
            } else {
                source.plugins.iter_mut().for_each(|plugin| plugin.team.instructions.clear());
            }
        }
        for host in hosts.iter_mut().filter(|_| source_is_in_place) {
            add_listed_instructions(files, &out, &mut host.instructions);
        }
        let mut project = Self {
            declared_hosts: declared_hosts(&source),
            placeless_agents: placeless_agents(&source, &hosts, scope),
            linked_items: if source_is_in_place {
                linked::items(files, &source, &base, &out, hosts.iter().map(|host| host.layout(scope)))
            } else {
                HashMap::new()
            },
            hidden_lists: hidden_lists(files, &hosts, scope, &out),
            base,
            out,
            scope,
            options,
            config,
            selected,
            hosts,
            other_hosts,
            source,
            source_is_in_place,
            is_installable: false,
            owner: None,
            moves,
            shares: Shares::default(),
            jobs_of_tools: OnceLock::new(),
            findings,
        };
        installable::settle(&mut project, configured_scope);
        project.check_named_plugins();
        project.check_options()?;
        Ok(project)
    }

    /// The plugins that `manifest-of` names.
    fn check_named_plugins(&mut self) {
        let names = self.source.plugins.iter().map(|plugin| plugin.name.as_str()).collect_vec();
        let fields = self.config.host.values().flat_map(|host| &host.manifest);
        for named in fields.filter_map(|field| field.plugin.as_ref()) {
            if !names.is_empty() && !names.contains(&named.value.as_str()) {
                let finding =
                    Finding::new(Rule::InvalidValue, &named.span, format!("there is no plugin `{}`", named.value));
                self.findings.push(finding.help(choose_from(&named.value, names.iter().copied())));
            }
        }
    }

    fn check_options(&self) -> Result<()> {
        let names = self.source.plugins.iter().map(|plugin| plugin.name.as_str()).collect_vec();
        for wanted in &self.options.plugins {
            // With no plugin at all, a finding says why the source is unread.
            if !names.is_empty() && !names.contains(&wanted.as_str()) {
                return Err(Error::Usage(format!("there is no plugin `{wanted}`; {}", choose_from(wanted, names))));
            }
        }
        for plugin in &self.source.plugins {
            for name in ["agents", "skills", "commands"] {
                let folder = self.base.join(plugin.shown_path(name));
                if self.out.starts_with(&folder) {
                    let fault = format!("the output folder lies in the source folder {}", folder.display());
                    return Err(Error::Usage(fault));
                }
            }
        }
        Ok(())
    }
}

/// The hosts that were named, in the order in which hosts are listed.
fn in_order(named: &[String]) -> Result<Vec<&'static str>> {
    for id in named {
        hosts::check_any_id(id)?;
    }
    let mut ids = hosts::all_ids();
    ids.retain(|id| named.iter().any(|name| name == id));
    Ok(ids)
}

/// A carrier has plugin scope alone. One that is merely configured beside other hosts is passed over in the others.
fn leave_out_carriers(selected: &mut Vec<&'static str>, scope: Scope, options: &Options) -> Result<()> {
    if scope == Scope::Plugin {
        return Ok(());
    }
    let carrier = selected.extract_if(.., |id| hosts::is_carrier(id)).last();
    match carrier {
        Some(id) if !options.hosts.is_empty() || selected.is_empty() => {
            Err(Error::Usage(format!("{id} takes a package, so it has no {scope} scope")))
        }
        _ => Ok(()),
    }
}

fn lies_in_place(files: &dyn FileSystem, source: &Source, base: &Path, out: &Path) -> bool {
    let place = files.resolve(&out.join(source::PROJECT_FOLDER));
    source.plugins.iter().any(|plugin| files.resolve(&base.join(&plugin.folder)) == place)
}

/// The names that a team has put into a host's list of instruction files are loaded like the host's own.
fn add_listed_instructions(files: &dyn FileSystem, out: &Path, table: &mut Instructions) -> Option<()> {
    let list = table.supply.as_ref().filter(|supply| !supply.lists_sources)?.list.as_ref()?;
    let path = out.join(&list.file);
    source::links::follow(files, &path, &list.file, files.repository_of(out).unwrap_or(out)).ok()?;
    let settings = json::parse(&read::text_file(files, &path, &list.file).ok()?.ok()?).ok()?;
    let names = list.keys.iter().try_fold(&settings, |node, key| node.get(key))?;
    for name in names.one_or_more().iter().filter_map(|name| name.text().ok()) {
        if !name.contains('/') && table.loads.iter().all(|place| place.file != name) {
            // The places that wait to be listed stay last.
            table.loads.insert(0, InstructionPlace::with_imports(name));
        }
    }
    Some(())
}

fn hidden_lists(files: &dyn FileSystem, hosts: &[Host], scope: Scope, out: &Path) -> HashSet<String> {
    let mut lists = HashSet::new();
    for host in hosts {
        if let Some(list) = host.servers.place(scope).and_then(|place| place.hides.as_ref())
            && files.is_file(&out.join(list))
        {
            lists.insert(list.clone());
        }
    }
    lists
}

pub fn read_config(files: &dyn FileSystem, base: &Path, findings: &mut Vec<Finding>) -> Result<Config> {
    let path = base.join(config::FILE_NAME);
    // A file system that ignores case would open `Arcus.toml`, which another does not.
    let near_miss = source::near_misses::of_file(files, base, "", config::FILE_NAME);
    if near_miss.is_some() || !files.has_entry(&path) {
        findings.extend(near_miss);
        return Ok(Config::default());
    }
    let repository = files.repository_of(base).unwrap_or(base);
    if findings.ok(source::links::follow(files, &path, config::FILE_NAME, repository)).is_none() {
        return Ok(Config::default());
    }
    match findings.ok(read::text_file(files, &path, config::FILE_NAME)?) {
        Some(file) => Ok(Config::parse(&file, &hosts::all_ids(), findings)),
        None => Ok(Config::default()),
    }
}

fn read_source(
    files: &dyn FileSystem,
    base: &Path,
    config: &Config,
    named_out: Option<&Path>,
    findings: &mut Vec<Finding>,
) -> Result<Source> {
    if !findings.is_empty() {
        return Ok(Source::default());
    }
    let usual_out = files.resolve(&base.join(config.out.as_deref().unwrap_or("dist")));
    let mut outputs = Vec::new();
    for out in [Some(usual_out.as_path()), named_out].into_iter().flatten() {
        outputs.extend(hosts::all_ids().iter().map(|id| out.join(id)));
    }
    source::load(files, base, config, &outputs, findings)
}

fn default_out(files: &dyn FileSystem, base: &Path, scope: Scope) -> Result<PathBuf> {
    match scope {
        Scope::Plugin => Ok(files.resolve(&base.join("dist"))),
        Scope::Project => Ok(base.to_owned()),
        Scope::User => std::env::home_dir()
            .map(|home| files.resolve(&home))
            .ok_or_else(|| Error::Usage("there is no home folder; name one with --out".to_owned())),
    }
}

fn declared_hosts(source: &Source) -> HashMap<String, Vec<String>> {
    let mut declared = HashMap::new();
    for plugin in &source.plugins {
        for item in &plugin.items {
            let Some(ids) = &item.hosts else { continue };
            // A misspelt id must not hide the file, and with it the finding about the id.
            if ids.iter().all(|id| hosts::registration(&id.value).is_some()) {
                let path = plugin.shown_path(item.folder().unwrap_or(&item.path));
                declared.insert(path, ids.iter().map(|id| id.value.clone()).collect());
            }
        }
    }
    declared
}

fn placeless_agents(source: &Source, hosts: &[Host], scope: Scope) -> HashSet<String> {
    if hosts.iter().all(|host| host.layout(scope).has_place_for(Kind::Agent)) {
        return HashSet::new();
    }
    let items = source.plugins.iter().flat_map(|plugin| &plugin.items);
    items.filter(|item| item.kind == Kind::Agent).map(|item| item.file.path().to_owned()).collect()
}
