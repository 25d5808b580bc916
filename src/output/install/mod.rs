//! Compiles for a folder that hosts read as it is, where earlier builds and the user's variables have a say.

mod forwarding;
mod sets;

use crate::base::error::Result;
use crate::compiler::{self, Compilation, lower};
use crate::frontend::project::Project;
use crate::syntax::emit::Artifact;

pub fn compile(project: &mut Project) -> Result<Compilation> {
    let is_set = project.has_separate_plugins();
    if is_set {
        sets::adopt_unlabelled(project)?;
    }
    let mut compilation = compiler::compile(project)?;
    forwarding::add_scripts(project, &mut compilation.artifacts);
    if is_set && compilation.verdict.passed() {
        project.shares = sets::shares(project, sets::selected(project))?;
        sets::keep_serving_others(project, &mut compilation.artifacts)?;
    }
    Ok(compilation)
}

/// The files of a build of these plugins, unjudged.
fn artifacts_of(project: &mut Project, plugins: Vec<String>) -> Result<Vec<Artifact>> {
    let chosen = std::mem::replace(&mut project.options.plugins, plugins);
    let lowered = lower::lower(project, &project.catalog());
    project.options.plugins = chosen;
    let mut artifacts = lowered?.artifacts;
    forwarding::add_scripts(project, &mut artifacts);
    Ok(artifacts)
}
