//! The output folder: one plan of what to add, change and remove, for both `build` and `check`.

mod boundary;
mod claim;
mod conflict;
pub mod fix;
mod folders;
pub mod install;
mod installed;
mod lock;
mod origin;
pub mod package;
mod plan;
mod run_bits;
mod settings;
mod staging;
mod stamp;
mod write;

pub use claim::Claim;
pub use folders::{ROOT_WAY, place_of};
pub use installed::Installed;
pub use lock::{lock, lock_to_read};
pub use plan::{Edits, plan, plan_removal};
pub use run_bits::WrongBits;
pub use settings::toml_value;
pub use write::{Written, write};

use crate::base::error::Result;
use crate::compiler::{self, Compilation};
use crate::frontend::project::Project;

/// Writes nothing unless the verdict passes, also after what lies in the output folder is added to it.
pub fn write_if_passed(project: &Project, compilation: &mut Compilation, force: bool) -> Result<Option<Written>> {
    if !compilation.verdict.passed() {
        return Ok(None);
    }
    let _lock = lock(&project.out)?;
    let plan = plan(project, &compilation.artifacts)?;
    let conflicts = if force { Vec::new() } else { plan.conflicts(project) };
    compilation.verdict.extend(compiler::judge_output(project, [plan.refusals.clone(), conflicts].concat()));
    if !compilation.verdict.passed() {
        return Ok(None);
    }
    write(&project.out, &plan).map(Some)
}
