//! A session with no tools: a host's recipe, the files that it makes, and their check on the real host.

pub mod check;
mod manifest;
pub mod print;
mod recipe;
mod template;

use std::path::{Path, PathBuf};

pub use self::manifest::Lockdown;
pub use self::recipe::Recipe;
use crate::base::error::{Error, Result};
use crate::base::span::Span;
use crate::frontend::project::Project;
use crate::output;
use crate::syntax::emit::{Artifact, Content};

/// Writes the policy files and `lockdown.json` into `out`, which is absolute, or else writes nothing.
pub fn write(recipe: &Recipe, base: PathBuf, out: &Path) -> Result<()> {
    let id = recipe.host;
    let artifact = |(path, text): (String, String)| Artifact {
        origin: Span::path_only(path.clone()),
        path,
        hosts: vec![id],
        content: Content::Text(text),
        executable: false,
    };
    let artifacts: Vec<_> = manifest::files(recipe, out)?.into_iter().map(artifact).collect();
    // Each host is an owner of its own: a host whose policy file was removed would start with all its tools.
    let project = Project::without_source(base, out.to_owned(), format!(":lockdown-{id}"));
    let _lock = output::lock(out)?;
    let plan = output::plan(&project, &artifacts)?;
    if let Some(obstacle) = plan.refusals.iter().chain(&plan.conflicts(&project)).next() {
        let path = obstacle.span.path();
        return Err(Error::Usage(format!(
            "{path} is in the way, and is not as `arcus lockdown --host {id}` left it; move it, or choose another `--out`"
        )));
    }
    output::write(out, &plan).map(drop)
}
