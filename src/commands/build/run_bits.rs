//! On Windows `git add` records no run bit, so the scripts of a committed build would not start for users elsewhere.

use itertools::Itertools;

use crate::base::error::Result;
use crate::base::files::GitMode;
use crate::base::paths::slashed;
use crate::base::words::printable;
use crate::compiler::Compilation;
use crate::frontend::project::Project;
use crate::frontend::source::ignore_rules::is_ignored;
use crate::output;

/// A line for the summary, if git may get a script of the output without its run bit.
pub fn reminder(project: &Project, compilation: &Compilation) -> Result<String> {
    let files = project.files();
    let repository = files.repository_of(&project.base).filter(|_| project.source.git_misses_run_bits);
    let Some(repository) = repository else { return Ok(String::new()) };
    let (index, mut scripts) = (files.index(repository)?, Vec::new());
    for artifact in compilation.artifacts.iter().filter(|artifact| artifact.executable) {
        let place = output::place_of(project, artifact);
        let Ok(inner) = place.strip_prefix(repository) else { continue };
        let lacks_bit = match index.mode(&slashed(inner)) {
            Some(mode) => mode != GitMode::Executable,
            None => !is_ignored(files, &place, repository, repository),
        };
        if lacks_bit {
            scripts.push(project.shown(&place));
        }
    }
    if scripts.is_empty() {
        return Ok(String::new());
    }
    let words = scripts.iter().map(|path| shlex::try_quote(path).unwrap_or(path.into())).join(" ");
    Ok(printable(&format!(
        "  git sees no run bits here; if you commit the output, run: git add --chmod=+x -- {words}\n"
    )))
}
