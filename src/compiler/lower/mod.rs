//! From the IR to each host's files. Every pass asks the tables what a host can do, and none knows a host's id.

mod carrier;
mod catalogue;
mod color;
mod copies;
mod draft;
mod fields;
pub mod hooks;
mod identity;
mod links;
mod manifest;
mod mcp;
mod model;
mod names;
mod native;
mod needs;
mod notes;
mod outcome;
mod own_manifest;
mod paths;
mod placement;
mod resources;
mod sharing;
mod stand_ins;
mod startup;
mod target;
mod team;
mod text;
mod tools;

use rayon::prelude::*;

pub use notes::{InstallNote, NOTES_FILE};
pub use outcome::{Fate, FieldFate, Outcome, PackedHeader, Pick};
use target::{Target, Unit};
pub use team::{instruction_faults, loading};

use crate::base::error::Result;
use crate::base::lists::{gather, join};
use crate::diagnostics::Finding;
use crate::frontend::project::Project;
use crate::frontend::source::guard_slot::IN_PLACE_GUARD;
use crate::ir::{Catalog, Scope};
use crate::syntax::emit::Artifact;

/// What the passes produce.
#[derive(Default)]
pub struct Lowered {
    pub artifacts: Vec<Artifact>,
    pub outcomes: Vec<Outcome>,
    pub findings: Vec<Finding>,
    pub notes: Vec<InstallNote>,
}

impl Lowered {
    fn append(&mut self, other: Self) {
        join(&mut self.artifacts, other.artifacts);
        join(&mut self.outcomes, other.outcomes);
        join(&mut self.findings, other.findings);
        join(&mut self.notes, other.notes);
    }

    /// Keeps the parts' order.
    fn of_parts(parts: impl ParallelIterator<Item = Result<Self>>) -> Result<Self> {
        let joined = |mut all: Self, part: Result<Self>| {
            all.append(part?);
            all.notes.dedup();
            Ok(all)
        };
        let mut chunks = parts.try_fold(Self::default, joined).collect::<Result<Vec<_>>>()?;
        Ok(Self {
            artifacts: gather(&mut chunks, |chunk| &mut chunk.artifacts),
            outcomes: gather(&mut chunks, |chunk| &mut chunk.outcomes),
            findings: gather(&mut chunks, |chunk| &mut chunk.findings),
            notes: gather(&mut chunks, |chunk| &mut chunk.notes),
        })
    }
}

/// Lowers every plugin on every target.
pub fn lower(project: &Project, catalog: &Catalog) -> Result<Lowered> {
    let mut all = Lowered::default();
    let targets = target::targets(project, catalog, &mut all.findings);
    all.append(Lowered::of_parts(targets.par_iter().map(|target| lower_target(target, &targets)))?);
    notes::lower(&targets, &mut all);
    paths::settle(&mut all);
    Ok(all)
}

/// The plugins first, then the files that stand for all of them.
fn lower_target<'a>(target: &'a Target, targets: &'a [Target]) -> Result<Lowered> {
    let mut lowered = Lowered::default();
    let mut built = Vec::new();
    for unit in target.units(targets) {
        let plugin = lower_plugin(unit)?;
        if target.scope() != Scope::Plugin {
            sharing::lower(unit, &mut lowered);
        }
        // A plugin that has nothing for this host is omitted there. Its refusals still count.
        if plugin.artifacts.is_empty() && plugin.outcomes.is_empty() {
            lowered.findings.extend(plugin.findings);
        } else {
            built.push(unit);
            lowered.append(plugin);
        }
    }
    catalogue::lower(target, &built, &mut lowered);
    startup::lower(target, &built, &mut lowered);
    carrier::lower(target, &mut lowered)?;
    links::leave_alone(target, &mut lowered);
    if target.is_source {
        lowered.artifacts.retain(|artifact| artifact.path == IN_PLACE_GUARD);
    }
    Ok(lowered)
}

/// The items first, then what the plugin has besides.
fn lower_plugin(unit: Unit) -> Result<Lowered> {
    let items = (0..unit.plugin.items.len()).into_par_iter().map(|index| draft::lower(unit, index));
    let mut lowered = Lowered::of_parts(items)?;
    needs::check_count(unit, &mut lowered);
    needs::check_listing(unit, &mut lowered);
    let mut manifest = manifest::PluginManifest::new(unit, &mut lowered.findings);
    manifest.fates.extend(hooks::lower(unit, &mut lowered));
    mcp::lower(unit, &mut manifest, &mut lowered);
    team::lower(unit, &mut manifest, &mut lowered);
    if !lowered.artifacts.is_empty() || manifest.has_components() {
        resources::lower(unit, &mut lowered)?;
        copies::lower(unit, &mut lowered);
        stand_ins::copy_files(unit, &mut lowered);
        manifest.finish(unit, &mut lowered);
    }
    Ok(lowered)
}
