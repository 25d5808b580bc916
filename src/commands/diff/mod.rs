//! `arcus diff`: what changed since a git revision, in a reviewer's terms.

mod agents;
pub mod command;
mod facts;
mod files;

mod items;
mod keys;

mod rules;
mod secrets;
mod settings;
pub mod view;

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::base::files::{Revision, SharedFiles};
use crate::base::paths::resolve;
use crate::compiler::{Compilation, compile, predict};
use crate::diagnostics::Verdict;
use crate::frontend::project::{Options, Project};
use crate::ir::Power;

/// This is the wire format too, which programs rely on: add to it, and change nothing.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Change {
    /// `agent`, `skill`, `command`, `plugin`, `hook`, `server`, `script`, `file`, `output`, `waiver` or `setting`.
    kind: String,
    name: String,
    change: Verb,
    /// A sentence, without the hosts.
    message: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    powers: Vec<Power>,
    /// Empty where the change is in the source, and not on some hosts.
    hosts: Vec<&'static str>,
    /// A power is gained, or a limit on one is loosened.
    widens: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum Verb {
    Added,
    Removed,
    Changed,
    Gains,
    Loses,
    /// These three say what changed in an item.
    Model,
    Field,
    Body,
    /// An error leaves open what the item may do.
    Unreadable,
}

pub struct Diff {
    /// As the user named it.
    revision: String,
    /// The hosts of either side.
    hosts: Vec<&'static str>,
    /// Those that widen come first.
    changes: Vec<Change>,
    /// Why nothing counts as having been there before.
    remark: Option<&'static str>,
    /// The places that hosts read and arcus does not compile.
    not_compared: Vec<String>,
}

/// A source, compiled.
struct Side {
    project: Project,
    compilation: Compilation,
}

/// The findings, when a fault in `arcus.toml` or the marketplace leaves the working tree's source unread.
pub fn diff(folder: &Path, revision: &str, options: &Options) -> Result<Result<Diff, Verdict>> {
    let base = resolve(folder);
    let commit = Arc::new(Revision::find(folder, revision)?);
    let then = Options { files: SharedFiles(commit.clone()), ..options.clone() };
    // The old side has all plugins, since it may lack a chosen one.
    let (old, new) = rayon::join(
        || Side::load(&base, &Options { plugins: Vec::new(), ..then.clone() }),
        || Side::load(&base, options),
    );
    let new = new?;
    if let Some(new) = new.as_ref().filter(|new| new.is_unread()) {
        return Ok(Err(compile(&new.project)?.verdict));
    }
    // What the revision cannot tell is taken not to have been there, so that every power of today is a gain.
    let (old, remark) = match old {
        Ok(Some(old)) if !old.is_unread() => (Some(old), None),
        Ok(None) | Err(Error::Io { .. }) => (None, Some("has no plugin here")),
        Ok(Some(_)) | Err(Error::Usage(_)) => (None, Some("cannot be read")),
        Err(error) => return Err(error),
    };
    if old.is_none() && new.is_none() {
        return Err(crate::frontend::source::nothing_to_compile(&base));
    }

    let (before, after) = (old.as_ref(), new.as_ref());
    let mut changes = items::compare(before, after, &options.plugins);
    changes.extend(settings::compare(before, after, &options.plugins));
    if let (Some(before), Some(after)) = (before, after) {
        changes.extend(files::compare(before, after, &options.plugins));
        if changes.is_empty() {
            let chosen = if options.plugins.is_empty() { None } else { Side::load(&base, &then).ok().flatten() };
            changes = files::outputs(chosen.as_ref().unwrap_or(before), after);
        }
    }
    commit.check_complete()?;

    let mut hosts = crate::hosts::all_ids();
    hosts.retain(|id| old.iter().chain(&new).any(|side| side.project.selected.contains(id)));
    let not_compared = after.map(files::not_compared).unwrap_or_default();
    let diff = Diff { revision: revision.to_owned(), hosts, changes: merged(changes), remark, not_compared };
    // The process is about to end, and freeing both sides piece by piece would only delay that.
    std::mem::forget((old, new));
    Ok(Ok(diff))
}

impl Side {
    /// `None` where there is nothing to compile.
    fn load(folder: &Path, options: &Options) -> Result<Option<Self>> {
        let project = Project::load(folder, options.clone());
        match project.and_then(|project| Ok(Self { compilation: predict(&project)?, project })) {
            Ok(side) => Ok(Some(side)),
            Err(Error::NothingToCompile(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn is_unread(&self) -> bool {
        self.project.source.plugins.is_empty() && !self.compilation.verdict.passed()
    }
}

/// One change for all the hosts on which it is the same.
fn merged(changes: impl IntoIterator<Item = Change>) -> Vec<Change> {
    let mut hosts = IndexMap::<Change, Vec<_>>::new();
    for mut change in changes {
        let own = std::mem::take(&mut change.hosts);
        hosts.entry(change).or_default().extend(own);
    }
    hosts
        .into_iter()
        .map(|(change, hosts)| Change { hosts: hosts.into_iter().unique().collect(), ..change })
        .sorted_by_key(|change| !change.widens)
        .collect()
}

impl Change {
    fn new(kind: impl ToString, name: &str, change: Verb, message: String) -> Self {
        Self {
            kind: kind.to_string(),
            name: name.to_owned(),
            change,
            message,
            powers: Vec::new(),
            hosts: Vec::new(),
            widens: false,
        }
    }

    fn on(self, host: &'static str) -> Self {
        Self { hosts: vec![host], ..self }
    }

    fn widening(self, widens: bool) -> Self {
        Self { widens, ..self }
    }
}

impl Diff {
    pub fn widens(&self) -> bool {
        self.changes.iter().any(|change| change.widens)
    }
}

/// A key or event, whichever way a host spells it.
fn folded(name: &str) -> String {
    name.to_lowercase().replace(['-', '_'], "")
}

/// The entries of a map with their names, or those of a list with none.
fn parts(value: &Value) -> Vec<(String, &Value)> {
    match value {
        Value::Null => Vec::new(),
        Value::Object(map) => map.iter().map(|(name, it)| (name.clone(), it)).collect(),
        Value::Array(items) => items.iter().map(|it| (String::new(), it)).collect(),
        other => vec![(String::new(), other)],
    }
}

/// Authored text as one short code span, which it cannot close.
fn shown(text: impl AsRef<str>) -> String {
    const LONGEST: usize = 160;
    let text = text.as_ref().split_whitespace().join(" ").replace('`', "'");
    let cut = if text.chars().count() > LONGEST { "…" } else { "" };
    format!("`{}{cut}`", text.chars().take(LONGEST).collect::<String>())
}
