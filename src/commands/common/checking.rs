//! The verdict of `check`, which the language server gives too.

use super::hand_added;
use crate::base::error::Result;
use crate::compiler::{self, Compilation};
use crate::frontend::project::Project;
use crate::output::{self, install};

/// What is held against the output folder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OutputCheck {
    /// Whatever would stop a build.
    Conflicts,
    /// Whatever a build would change.
    Drift,
}

pub fn check(project: &mut Project, wanted: OutputCheck) -> Result<Compilation> {
    let is_drift = wanted == OutputCheck::Drift;
    if is_drift {
        install::refuse_part(project)?;
    }
    let mut compilation = install::compile(project)?;
    let has_output = project.is_installable || project.out.exists();
    if compilation.verdict.passed() && (is_drift || has_output) && install::refuse_part(project).is_ok() {
        let _lock = output::lock_to_read(&project.out);
        let plan = output::plan(project, &compilation.artifacts)?;
        let mut in_the_way = if is_drift { plan.drift(project) } else { plan.conflicts(project) };
        // Until the output is up to date, an old entry of arcus's would pass for one that was added by hand.
        if is_drift && project.source_is_in_place && in_the_way.is_empty() {
            in_the_way = hand_added::findings(project, &compilation.artifacts)?;
        }
        if is_drift && in_the_way.is_empty() {
            in_the_way = output::WrongBits::of(project, &compilation.artifacts)?.findings();
        }
        compilation.verdict.extend(compiler::judge_output(project, [plan.refusals, in_the_way].concat()));
    }
    Ok(compilation)
}
