//! `init --narrow`: keeps from each host what it cannot carry.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use itertools::Itertools;
use toml::Value;

use crate::base::error::Result;
use crate::base::globs;
use crate::base::span::Span;
use crate::compiler::compile;
use crate::diagnostics::{Diagnostic, Rule, Severity};
use crate::frontend::project::Project;
use crate::ir::{Catalog, Owners};

/// A file or folder, and the hosts that it is still built for.
#[derive(Clone)]
pub struct Narrowing {
    pub path: String,
    pub hosts: Vec<&'static str>,
    pub rules: BTreeSet<Rule>,
}

/// Leaving an item out makes references to it dangle, so this goes on until nothing changes.
pub fn find(base: &Path, config: &str) -> Result<Vec<Narrowing>> {
    let mut found = BTreeMap::<String, Narrowing>::new();
    loop {
        let narrowings = found.values().cloned().collect_vec();
        let project = super::load(base, &format!("{config}{}", to_toml(&narrowings)))?;
        let mut has_changed = false;
        for (path, failures) in failures(&project)? {
            let whole = || Narrowing { path: path.clone(), hosts: built_for(&project, &path), rules: BTreeSet::new() };
            let mut narrowing = found.get(&path).cloned().unwrap_or_else(whole);
            let before = narrowing.hosts.len();
            narrowing.hosts.retain(|host| failures.iter().all(|(failing, _)| failing != host));
            narrowing.rules.extend(failures.iter().map(|(_, rule)| rule));
            // What no host can carry is a fault to mend.
            if (1..before).contains(&narrowing.hosts.len()) {
                found.insert(path, narrowing);
                has_changed = true;
            }
        }
        if !has_changed {
            return Ok(narrowings);
        }
    }
}

fn built_for(project: &Project, path: &str) -> Vec<&'static str> {
    project.selected.iter().copied().filter(|host| project.is_built(path, host)).collect()
}

/// By what would be left out, the hosts that fail on it and why.
fn failures(project: &Project) -> Result<BTreeMap<String, Vec<(&'static str, Rule)>>> {
    let (catalog, verdict) = (project.catalog(), compile(project)?.verdict);
    let owners = Owners::new(&catalog);
    let mut failures = BTreeMap::<_, Vec<_>>::new();
    for diagnostic in verdict.diagnostics.iter().filter(|it| is_about_carrying(it)) {
        for span in &diagnostic.locations {
            let hosts = diagnostic.hosts_at(span);
            if hosts != built_for(project, span.path())
                && let Some(path) = unit(&catalog, &owners, span)
            {
                failures.entry(path).or_default().extend(hosts.into_iter().map(|host| (host, diagnostic.rule)));
            }
        }
    }
    Ok(failures)
}

/// The other rules are about a mistake, or get worse when hosts differ.
fn is_about_carrying(diagnostic: &Diagnostic) -> bool {
    let is_other = matches!(diagnostic.rule, Rule::UnknownField | Rule::UnknownTool | Rule::LeakedItem);
    diagnostic.severity == Severity::Error && diagnostic.rule.can_be_waived() && !is_other
}

/// The least that can be left out to lose a place: its file, its skill, or for a manifest's field the plugin.
fn unit(catalog: &Catalog, owners: &Owners, span: &Span) -> Option<String> {
    let owner = owners.of(span)?;
    let plugin = catalog.plugins.get(owner.plugin)?;
    let is_in_manifest = span.path() == plugin.span.path() || span.path().ends_with("/marketplace.json");
    Some(match owner.item.map(|id| catalog.item(id)) {
        Some(item) => plugin.shown_path(item.folder().unwrap_or(&item.path)),
        None if is_in_manifest => plugin.folder.clone(),
        None => span.path().to_owned(),
    })
}

/// One `[[only]]` entry for each set of hosts and rules.
pub fn to_toml(narrowings: &[Narrowing]) -> String {
    let groups = narrowings.iter().into_group_map_by(|it| (&it.hosts, &it.rules));
    let entries = groups.into_iter().sorted_by_key(|(key, _)| *key).map(|((hosts, rules), group)| {
        let files = group.iter().map(|it| format!("  {},\n", Value::from(pattern(&it.path)))).join("");
        let (rules, hosts) = (rules.iter().join(", "), Value::from(hosts.clone()));
        format!("\n# The other hosts cannot carry these: {rules}.\n[[only]]\nfiles = [\n{files}]\nhosts = {hosts}\n")
    });
    entries.collect()
}

/// A pattern that matches this path, what lies under it, and nothing else.
fn pattern(path: &str) -> String {
    if path.is_empty() {
        return "**".to_owned();
    }
    format!("/{}", globs::literal(path))
}
