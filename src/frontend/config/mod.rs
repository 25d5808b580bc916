//! `arcus.toml`, checked.

mod file;
mod schema;

use std::collections::HashMap;
use std::sync::OnceLock;

use indexmap::IndexMap;
use serde::Deserialize;
use toml::de::DeTable;

pub use schema::schema;

use crate::base::globs::{self, GlobIndex, Globs};
use crate::base::span::{Span, Spanned};
use crate::base::words::{choose_from, nearest};
use crate::diagnostics::{Finding, Level, Rule, Sink, Waiver, WaiverFiles};
use crate::hosts::{HostConfig, ManifestField};
use crate::ir::{Power, Scope};
use crate::syntax::{lookalikes, read};

pub const FILE_NAME: &str = "arcus.toml";

#[derive(Debug, Default)]
pub struct Config {
    /// From the folder arcus runs in; empty for that folder itself.
    pub source: String,
    /// The file has the key `source`, and so has chosen between a plugin and a `.claude/` folder.
    pub names_source: bool,
    pub scope: Option<Scope>,
    pub out: Option<String>,
    /// Where the file sets `installable = true`.
    pub installable: Option<Span>,
    pub hosts: Option<Vec<String>>,
    pub reference_prefix: Option<String>,
    pub own_fields: Vec<Spanned<String>>,
    pub own_files: Globs,
    pub exclude: Globs,
    pub include: Globs,
    pub host: IndexMap<String, HostConfig>,
    pub only: Vec<Only>,
    only_index: OnceLock<GlobIndex>,
    pub levels: HashMap<Rule, Level>,
    pub waivers: Vec<Waiver>,
}

#[derive(Debug)]
pub struct Only {
    pub files: Globs,
    pub hosts: Vec<String>,
    pub span: Span,
}

impl Config {
    /// `host_ids` are the hosts that the file may name.
    pub fn parse(file: &Span, host_ids: &[&str], findings: &mut Vec<Finding>) -> Self {
        let Some(raw) = findings.ok(deserialize(file)) else { return Self::default() };
        let source = raw.source.as_deref().map(tidy_folder).unwrap_or_default();
        let mut check = Checker { file, host_ids, source: &source, findings };
        if let Some(hosts) = raw.hosts.as_ref().filter(|hosts| hosts.get_ref().is_empty()) {
            let finding = Finding::new(Rule::InvalidValue, &file.at(hosts.span()), "`hosts` is empty");
            check.findings.push(finding.help("name a host, or remove the key to build for the default hosts"));
        }
        Self {
            names_source: raw.source.is_some(),
            scope: raw.scope,
            out: raw.out.map(|out| if cfg!(windows) { out } else { out.replace('\\', "/") }),
            installable: raw.installable.filter(|flag| *flag.get_ref()).map(|flag| file.at(flag.span())),
            hosts: raw.hosts.map(|hosts| check.hosts(&hosts)),
            reference_prefix: raw.reference_prefix,
            own_fields: raw.own_fields.iter().map(|field| check.spanned(field)).collect(),
            own_files: raw.own_files.map(|patterns| check.globs(&patterns)).unwrap_or_default(),
            exclude: raw.exclude.map(|patterns| check.globs(&patterns)).unwrap_or_default(),
            include: raw.include.map(|patterns| check.globs(&patterns)).unwrap_or_default(),
            host: raw.host.into_iter().map(|(id, host)| (check.host(&id), check.host_config(host))).collect(),
            only: raw.only.iter().map(|only| check.only(only)).collect(),
            levels: raw.rules.iter().filter_map(|(rule, level)| Some((check.rule(rule)?, *level))).collect(),
            waivers: raw.waive.into_iter().filter_map(|waive| check.waiver(waive)).collect(),
            only_index: OnceLock::new(),
            source,
        }
    }

    /// Whether every `[[only]]` entry lets the file at `path` be built for `host`.
    pub fn builds(&self, path: &str, host: &str) -> bool {
        let mut entries = self.only_candidates(path).map(|position| &self.only[position]);
        entries.all(|only| only.hosts.iter().any(|id| id == host) || !only.files.matches(path))
    }

    /// The positions of the `[[only]]` entries that may match a path.
    pub fn only_candidates(&self, path: &str) -> impl Iterator<Item = usize> {
        let lists = || self.only.iter().map(|only| only.files.patterns()).collect::<Vec<_>>();
        self.only_index.get_or_init(|| GlobIndex::new(&lists())).candidates(path)
    }

    /// The power of a tool that some host's `extra-tools` declares.
    pub fn extra_tool(&self, name: &str) -> Option<Power> {
        self.host.values().find_map(|host| host.extra_tools.get(name).copied())
    }
}

/// The finding for a host id that does not exist.
pub fn unknown_host(id: &Spanned<String>, host_ids: &[&str]) -> Option<Finding> {
    if host_ids.contains(&id.value.as_str()) {
        return None;
    }
    let finding = Finding::new(Rule::InvalidValue, &id.span, format!("there is no host `{}`", id.value));
    Some(finding.help(choose_from(&id.value, host_ids.iter().copied())))
}

/// Checks what every waiver needs, in `arcus.toml` or in an `arcus:` block.
pub fn waiver(rule: &Spanned<String>, reason: &str, files: WaiverFiles) -> Result<Waiver, Finding> {
    let span = rule.span.clone();
    let rule = named_rule(rule)?;
    if reason.trim().is_empty() {
        let finding = Finding::new(Rule::InvalidValue, &span, format!("the waiver of `{rule}` gives no reason"));
        return Err(finding.help("say why the finding is acceptable; the next reader has nothing else to go by"));
    }
    Ok(Waiver { rule, files, hosts: None, reason: reason.to_owned(), span })
}

fn named_rule(name: &Spanned<String>) -> Result<Rule, Finding> {
    Rule::named(&name.value).map_err(|help| {
        Finding::new(Rule::InvalidValue, &name.span, format!("there is no rule `{}`", name.value)).help(help)
    })
}

fn tidy_folder(path: &str) -> String {
    let root = if path.starts_with('/') { "/" } else { "" };
    root.to_owned() + &path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/")
}

fn deserialize(file: &Span) -> Result<file::ConfigFile, Finding> {
    let fault =
        |rule, error: &toml::de::Error| Finding::new(rule, &file.at(error.span().unwrap_or(0..0)), error.message());
    read::check_complexity(file)?;
    let table = DeTable::parse(file.text()).map_err(|error| lookalikes::explain(fault(Rule::InvalidSyntax, &error)))?;
    let error = match file::ConfigFile::deserialize(toml::Deserializer::from(table.clone())) {
        Ok(parsed) => return Ok(parsed),
        Err(error) => error,
    };
    let Some(unknown) = error.span().and_then(|span| schema::unknown_key(table.get_ref(), &span)) else {
        return Err(fault(Rule::InvalidValue, &error).help(format!("see the reference for {FILE_NAME}")));
    };
    let help = match nearest(&unknown.key, unknown.known.iter().map(String::as_str)) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "remove the key".to_owned(),
    };
    Err(fault(Rule::UnknownField, &error).help(help).unwaivable())
}

struct Checker<'a> {
    file: &'a Span,
    host_ids: &'a [&'a str],
    source: &'a str,
    findings: &'a mut Vec<Finding>,
}

impl Checker<'_> {
    fn spanned(&self, text: &toml::Spanned<String>) -> Spanned<String> {
        Spanned { value: text.get_ref().clone(), span: self.file.at(text.span()) }
    }

    fn host(&mut self, id: &toml::Spanned<String>) -> String {
        let id = self.spanned(id);
        self.findings.extend(unknown_host(&id, self.host_ids));
        id.value
    }

    fn hosts(&mut self, ids: &file::Strings) -> Vec<String> {
        ids.get_ref().iter().map(|id| self.host(id)).collect()
    }

    fn host_config(&self, host: file::HostSection) -> HostConfig {
        let mut manifest = self.manifest_fields(None, host.manifest);
        for (plugin, fields) in host.manifest_of {
            manifest.extend(self.manifest_fields(Some(self.spanned(&plugin)), fields));
        }
        HostConfig {
            manifest,
            provider: host.provider.map(|provider| self.spanned(&provider)),
            region: host.region.map(|region| self.spanned(&region)),
            models: host.models.iter().map(|(from, to)| (from.to_lowercase(), self.spanned(to))).collect(),
            extra_tools: host.extra_tools,
            consumers: host.consumers.iter().map(|id| self.spanned(id)).collect(),
            package_name: host.package_name.map(|name| self.spanned(&name)),
        }
    }

    fn manifest_fields(&self, plugin: Option<Spanned<String>>, fields: file::ManifestFields) -> Vec<ManifestField> {
        let field = |(key, value)| ManifestField { plugin: plugin.clone(), key: self.spanned(&key), value };
        fields.into_iter().map(field).collect()
    }

    fn globs(&mut self, patterns: &file::Strings) -> Globs {
        for pattern in patterns.get_ref().iter().filter(|pattern| globs::is_windows_path(pattern.get_ref())) {
            let message = r"a `\` does not separate folders in a pattern, so this matches nothing";
            let finding = Finding::new(Rule::InvalidValue, &self.file.at(pattern.span()), message);
            self.findings.push(finding.help("write `/` on every system"));
        }
        let globs = Globs::new(patterns.get_ref().iter().map(|pattern| pattern.get_ref().as_str()), self.source);
        let globs = globs.map_err(|error| {
            Finding::new(Rule::InvalidValue, &self.file.at(patterns.span()), error.to_string())
                .help("write patterns as in .gitignore")
        });
        self.findings.ok(globs).unwrap_or_default()
    }

    fn only(&mut self, only: &file::OnlySection) -> Only {
        Only { files: self.globs(&only.files), hosts: self.hosts(&only.hosts), span: self.file.at(only.files.span()) }
    }

    fn rule(&mut self, name: &toml::Spanned<String>) -> Option<Rule> {
        let name = self.spanned(name);
        self.findings.ok(named_rule(&name))
    }

    fn waiver(&mut self, raw: file::Waive) -> Option<Waiver> {
        let files = raw.files.map_or(WaiverFiles::All, |patterns| WaiverFiles::Matching(self.globs(&patterns)));
        let hosts = raw.hosts.map(|hosts| self.hosts(&hosts));
        let waiver = waiver(&self.spanned(&raw.rule), &raw.reason, files);
        Some(Waiver { hosts, ..self.findings.ok(waiver)? })
    }
}
