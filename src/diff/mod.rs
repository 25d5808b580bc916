//! `arcus diff`: what changed since a git revision, in a reviewer's terms.

mod agents;
mod git;
mod items;
mod settings;
pub mod view;

use std::path::Path;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use self::git::Revision;
use crate::compile::{Compilation, compile, predict};
use crate::error::{Error, Result};
use crate::ir::Power;
use crate::project::{Options, Project};
use crate::report::Verdict;
use crate::words::join_path;

/// This is the wire format too, which programs rely on: add to it, and change nothing.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Change {
    /// `agent`, `skill`, `command`, `hook`, `server`, `waiver` or `setting`.
    kind: String,
    name: String,
    /// `added`, `removed`, `gains`, `loses`, `model`, `field`, `body`, `changed` or `unreadable`.
    change: &'static str,
    /// A sentence, without the hosts.
    message: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    powers: Vec<Power>,
    /// Empty where the change is in the source, and not on some hosts.
    hosts: Vec<&'static str>,
    /// A power is gained, or a limit on one is loosened.
    widens: bool,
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
}

/// A source, compiled.
struct Side {
    project: Project,
    compilation: Compilation,
}

/// The findings, when a fault in `arcus.toml` or the marketplace leaves the working tree's source unread.
pub fn diff(folder: &Path, revision: &str, options: &Options) -> Result<Result<Diff, Verdict>> {
    let (old, new) = rayon::join(|| Revision::find(folder, revision), || Side::load(folder, options));
    let (old, new) = (old?, new?);
    if let Some(new) = new.as_ref().filter(|new| new.is_unread()) {
        return Ok(Err(compile(&new.project)?.verdict));
    }
    let scripts = new.iter().flat_map(|new| settings::scripts(&new.project)).collect_vec();
    let copy = old.copy(&scripts, new.as_ref().map(|new| new.project.shown(&new.project.out)))?;
    // What the revision cannot tell is taken not to have been there, so that every power of today is a gain.
    let (old, remark) = match Side::load(&copy.base, &Options { plugins: Vec::new(), ..options.clone() }) {
        Ok(Some(old)) if !old.is_unread() => (Some(old), None),
        Ok(None) | Err(Error::Io { .. }) => (None, Some("has no plugin here")),
        Ok(Some(_)) | Err(Error::Usage(_)) => (None, Some("cannot be read")),
        Err(error) => return Err(error),
    };
    if old.is_none() && new.is_none() {
        return Err(crate::source::nothing_to_compile(&crate::project::resolve(folder)));
    }
    let (before, after) = (old.as_ref(), new.as_ref());
    let changes = items::compare(before, after, &options.plugins).into_iter().chain(settings::compare(
        before,
        after,
        &options.plugins,
    ));
    let is_built = |id: &&str| old.iter().chain(&new).any(|side| side.project.selected.contains(id));
    Ok(Ok(Diff {
        revision: revision.to_owned(),
        hosts: crate::host::all_ids().into_iter().filter(is_built).collect(),
        changes: merged(changes),
        remark,
    }))
}

impl Side {
    fn load(folder: &Path, options: &Options) -> Result<Option<Self>> {
        let side = Project::load(folder, options.clone())
            .and_then(|project| Ok(Self { compilation: predict(&project)?, project }));
        match side {
            Err(Error::NothingToCompile(_)) => Ok(None),
            side => side.map(Some),
        }
    }

    fn is_unread(&self) -> bool {
        self.project.source.plugins.is_empty() && !self.compilation.verdict.passed()
    }

    /// The bytes of a file that ships, by its shown path.
    fn resource(&self, shown: &str) -> Option<Vec<u8>> {
        let plugins = self.project.source.plugins.iter();
        let mut resources = plugins.flat_map(|plugin| plugin.resources.iter().map(move |it| (plugin, it)));
        let (_, resource) = resources.find(|(plugin, it)| join_path(&plugin.folder, &it.path) == shown)?;
        // A checkout may have other line ends than the repository.
        Some(std::fs::read(&resource.on_disk).ok()?.into_iter().filter(|byte| *byte != b'\r').collect())
    }
}

/// One change for all the hosts on which it is the same.
fn merged(changes: impl Iterator<Item = Change>) -> Vec<Change> {
    let mut hosts = IndexMap::<Change, Vec<_>>::new();
    for mut change in changes {
        let own = std::mem::take(&mut change.hosts);
        hosts.entry(change).or_default().extend(own);
    }
    hosts.into_iter().map(|(change, hosts)| Change { hosts, ..change }).sorted_by_key(|change| !change.widens).collect()
}

impl Change {
    fn new(kind: impl ToString, name: &str, change: &'static str, message: String) -> Self {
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

/// Authored text as one short code span, which it cannot close.
fn shown(text: impl AsRef<str>) -> String {
    const LONGEST: usize = 160;
    let text = text.as_ref().split_whitespace().join(" ").replace('`', "'");
    let cut = if text.chars().count() > LONGEST { "…" } else { "" };
    format!("`{}{cut}`", text.chars().take(LONGEST).collect::<String>())
}
