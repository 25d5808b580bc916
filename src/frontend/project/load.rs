//! Reads a project: the command line's choices over `arcus.toml`, then the source and the tables.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::{Options, Project, Purpose, Shares, moves};
use crate::base::error::{Error, IoContext, Result};
use crate::base::paths::resolve;
use crate::base::words::choose_from;
use crate::diagnostics::{Finding, Sink};
use crate::frontend::config::{self, Config};
use crate::frontend::source;
use crate::hosts::{self, Host};
use crate::ir::{Plugin, Scope, Source};

impl Project {
    pub fn load(folder: &Path, options: Options) -> Result<Self> {
        let base = dunce::canonicalize(folder).cannot("open", folder)?;
        let mut findings = Vec::new();
        let config = read_config(&base, &mut findings)?;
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
            owner: Some(owner),
            moves: Vec::new(),
            shares: Shares::default(),
            findings: Vec::new(),
            declared_hosts: HashMap::new(),
        }
    }

    /// `base` is canonical. Any finding about the configuration leaves the source unread, since it would be misread.
    pub fn with_config(base: PathBuf, config: Config, mut findings: Vec<Finding>, options: Options) -> Result<Self> {
        let configured = match config.hosts.clone().filter(|_| findings.is_empty()) {
            Some(hosts) => hosts,
            None => hosts::DEFAULT_IDS.map(str::to_owned).to_vec(),
        };
        let chosen = if options.hosts.is_empty() { &configured } else { &options.hosts };
        chosen.iter().try_for_each(|id| hosts::check_any_id(id).map(drop))?;
        let mut selected = hosts::all_ids().into_iter().filter(|id| chosen.iter().any(|it| it == id)).collect_vec();

        let named_out =
            options.out.as_deref().or(config.out.as_deref().map(Path::new)).map(|out| resolve(&base.join(out)));
        let is_known =
            |id: &&str| hosts::DEFAULT_IDS.contains(id) || chosen.iter().chain(&configured).any(|it| it == id);
        let (source, tables) = rayon::join(
            || read_source(&base, &config, named_out.as_deref(), &options, &mut findings),
            || hosts::ids().into_par_iter().filter(is_known).map(Host::load).collect::<Result<Vec<_>>>(),
        );
        let mut source = if options.purpose == Purpose::Remove { source.unwrap_or_default() } else { source? };
        let usual_scope = if source.is_project_folder { Scope::Project } else { Scope::Plugin };
        let scope = options.scope.or(config.scope).unwrap_or(usual_scope);
        // `out` in arcus.toml belongs to the scope there: a plugin's `dist` is no home folder.
        let named_out = named_out.filter(|_| options.out.is_some() || scope == config.scope.unwrap_or(usual_scope));
        let is_for_home = scope == Scope::User && named_out.is_none() && options.purpose != Purpose::Inspect;
        let out = named_out.map_or_else(|| default_out(&base, scope), Ok)?;

        let only_in_plugins = selected.extract_if(.., |id| scope != Scope::Plugin && hosts::is_carrier(id)).last();
        if let Some(id) = only_in_plugins.filter(|_| !options.hosts.is_empty() || selected.is_empty()) {
            return Err(Error::Usage(format!("{id} takes a package, so it has no {scope} scope")));
        }
        let is_read =
            |id: &&str| selected.contains(id) || (scope != Scope::Plugin && configured.iter().any(|it| it == id));
        let (mut hosts, other_hosts): (Vec<_>, Vec<_>) = tables?.into_iter().partition(|host| is_read(&host.id));
        let moves = if is_for_home { moves::follow(&out, &mut hosts)? } else { Vec::new() };
        for id in &selected {
            hosts.extend(hosts::consumers(id, config.host.get(*id), &mut findings)?);
        }
        for host in &mut hosts {
            host.configure(config.host.get(host.id).cloned().unwrap_or_default(), &mut findings);
        }
        let declared_hosts = declared_hosts(&source);
        let lies_in_out =
            |plugin: &Plugin| resolve(&base.join(&plugin.folder)) == resolve(&out.join(source::PROJECT_FOLDER));
        let source_is_in_place = scope != Scope::Plugin && source.plugins.iter().any(lies_in_out);
        // Committed output must not depend on what a checkout's folder is called.
        for plugin in source.plugins.iter_mut().filter(|_| source_is_in_place && source.is_project_folder) {
            "claude-project".clone_into(&mut plugin.name);
        }
        let project = Self {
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
            owner: None,
            moves,
            shares: Shares::default(),
            findings,
            declared_hosts,
        };
        project.check_options()?;
        Ok(project)
    }

    fn check_options(&self) -> Result<()> {
        let names = self.source.plugins.iter().map(|plugin| plugin.name.as_str());
        let unknown = self.options.plugins.iter().find(|wanted| !names.clone().any(|name| name == *wanted));
        if let Some(name) = unknown.filter(|_| !self.source.plugins.is_empty()) {
            return Err(Error::Usage(format!("there is no plugin `{name}`; {}", choose_from(name, names))));
        }
        let components = self.source.plugins.iter().cartesian_product(["agents", "skills", "commands"]);
        let mut folders = components.map(|(plugin, folder)| self.base.join(plugin.shown_path(folder)));
        match folders.find(|folder| self.out.starts_with(folder)) {
            Some(folder) => {
                Err(Error::Usage(format!("the output folder lies in the source folder {}", folder.display())))
            }
            None => Ok(()),
        }
    }
}

pub fn read_config(base: &Path, findings: &mut Vec<Finding>) -> Result<Config> {
    let path = base.join(config::FILE_NAME);
    if path.symlink_metadata().is_err() {
        findings.extend(source::near_misses::of_file(base, "", config::FILE_NAME));
        return Ok(Config::default());
    }
    let repository = source::links::repository(base).unwrap_or(base);
    if findings.ok(source::links::follow(&path, config::FILE_NAME, repository)).is_none() {
        return Ok(Config::default());
    }
    let file = findings.ok(crate::syntax::read::text_file(&path, config::FILE_NAME)?);
    Ok(file.map(|file| Config::parse(&file, &hosts::all_ids(), findings)).unwrap_or_default())
}

fn read_source(
    base: &Path,
    config: &Config,
    named_out: Option<&Path>,
    options: &Options,
    findings: &mut Vec<Finding>,
) -> Result<Source> {
    if !findings.is_empty() {
        return Ok(Source::default());
    }
    let usual_out = resolve(&base.join(config.out.as_deref().unwrap_or("dist")));
    let with_hosts = |out: &Path| hosts::all_ids().iter().map(|id| out.join(id)).collect_vec();
    let outputs = [usual_out.as_path()].into_iter().chain(named_out).flat_map(with_hosts).collect_vec();
    source::load(base, config, &outputs, &options.unsaved, options.tracking, findings)
}

fn default_out(base: &Path, scope: Scope) -> Result<PathBuf> {
    match scope {
        Scope::Plugin => Ok(resolve(&base.join("dist"))),
        Scope::Project => Ok(base.to_owned()),
        Scope::User => std::env::home_dir()
            .map(|home| resolve(&home))
            .ok_or_else(|| Error::Usage("there is no home folder; name one with --out".to_owned())),
    }
}

fn declared_hosts(source: &Source) -> HashMap<String, Vec<String>> {
    let items = source.plugins.iter().flat_map(|plugin| plugin.items.iter().map(move |item| (plugin, item)));
    let declared = items.filter_map(|(plugin, item)| {
        // A misspelt id must not hide the file, and with it the finding about the id.
        let hosts =
            item.hosts.as_ref().filter(|hosts| hosts.iter().all(|id| hosts::check_any_id(&id.value).is_ok()))?;
        Some((
            plugin.shown_path(item.folder().unwrap_or(&item.path)),
            hosts.iter().map(|id| id.value.clone()).collect(),
        ))
    });
    declared.collect()
}
