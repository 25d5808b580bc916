//! Compiles for a folder that hosts read as it is, where earlier builds and the user's variables have a say.

mod forwarding;
mod sets;

use super::package::installable;
use crate::base::error::{Error, Result};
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
    installable::judge(project, &mut compilation);
    if project.is_installable && project.is_whole() && compilation.verdict.passed() {
        installable::arrange(project, &mut compilation)?;
    }
    Ok(compilation)
}

/// Hosts share an installable repository's folders and entry files, so its output is built and compared as a whole.
pub fn refuse_part(project: &Project) -> Result<()> {
    if !project.is_installable || project.is_whole() {
        return Ok(());
    }
    let remedy = "leave out `--host` and `--plugin`, or name another folder with `--out`";
    Err(Error::Usage(format!("an installable repository has one output for all hosts; {remedy}")))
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
