//! `arcus package`: judges the source, and writes a release.

use std::path::{Path, PathBuf};

use clap::Args;

use super::Status;
use super::common::args::Gate;
use super::common::summary;
use crate::base::error::{Error, IoContext, Result};
use crate::base::paths::resolve;
use crate::base::words::{count, printable};
use crate::compiler::{self, Compilation};
use crate::frontend::project::{Options, Project};
use crate::ir::Scope;
use crate::output::package::{self, Release};
use crate::output::{self, Written};

/// Check the source, then write a release: an archive for each host, checksums and install notes
#[derive(Args)]
#[command(after_help = "Examples:\n  arcus package --set-version v1.2.0\n  arcus package --tree ../release")]
#[command(mut_arg("out", |out| out.help("The folder for the archives [default: dist/packages]")))]
#[command(mut_arg("scope", |scope| scope.hide(true)))]
pub struct PackageArgs {
    #[command(flatten)]
    gate: Gate,
    /// Release under this version, in place of the manifest's; a leading `v` is dropped
    #[arg(long, value_name = "VERSION", value_parser = crate::base::version::parse_version)]
    set_version: Option<String>,
    /// Write no archives, but one tree for a release branch, in which each host finds its own files
    #[arg(long, value_name = "DIR", conflicts_with = "out")]
    tree: Option<PathBuf>,
    /// Replace files that you have edited or that arcus did not write, after a backup
    #[arg(long)]
    force: bool,
}

impl PackageArgs {
    pub fn run(self, folder: &Path) -> Result<Status> {
        let (format, options) = (self.gate.format, self.gate.options());
        if options.scope.is_some_and(|scope| scope != Scope::Plugin) {
            return Err(Error::Usage("a package is always in plugin scope".to_owned()));
        }
        let named = self.tree.clone().or(options.out.clone());
        let mut project = Project::load(folder, Options { scope: Some(Scope::Plugin), out: None, ..options })?;
        if let Some(version) = &self.set_version {
            Release::set_version(&mut project, version);
        }
        let mut compilation = compiler::compile(&project)?;
        compilation.verdict.extend(compiler::judge_output(&project, package::refusals(&project)));
        if !compilation.verdict.passed() {
            format.print(&compilation.verdict, &summary::of_failed_build(&compilation.verdict));
            return Ok(Status::Findings);
        }

        let release = Release::versioned(&project)?;
        project.out = destination(&project, named)?;
        // The folder holds one release, so `--host` keeps nothing of an earlier one.
        project.options.hosts.clear();
        project.owner = Some(crate::frontend::manifest::RELEASE.to_owned());
        let scratch = tempfile::tempdir().cannot("create a folder in", &std::env::temp_dir())?;
        compilation.artifacts = match self.tree {
            Some(_) => package::tree(&project, &compilation, &release)?,
            None => package::archives(&project, &compilation, &release, scratch.path())?,
        };
        let written = output::write_if_passed(&project, &mut compilation, self.force)?;
        let summary = match &written {
            Some(written) => {
                summary::of_check(&project, &compilation) + &listing(&project, &compilation, &release, written)
            }
            None => summary::of_failed_build(&compilation.verdict),
        };
        format.print(&compilation.verdict, &summary);
        Ok(Status::of(written.is_some()))
    }
}

/// A folder of the release's own: its manifest then keeps every later run from reading it as source.
fn destination(project: &Project, named: Option<PathBuf>) -> Result<PathBuf> {
    let folder =
        resolve(&named.map_or_else(|| project.out.join(package::ARCHIVES_FOLDER), |named| project.base.join(named)));
    let refuse = |why: &str| Err(Error::Usage(format!("{} {why}; name another folder", folder.display())));
    if project.source.paths().any(|path| project.base.join(path).starts_with(&folder)) {
        return refuse("holds source files");
    }
    if folder == project.out || crate::hosts::ids().iter().any(|id| folder.starts_with(project.out.join(id))) {
        return refuse("is where `arcus build` writes");
    }
    if folder.iter().any(|part| part == ".git") {
        return refuse("is git's own");
    }
    Ok(folder)
}

fn listing(project: &Project, compilation: &Compilation, release: &Release, written: &Written) -> String {
    let folder = project.shown(&project.out);
    let mut lines = vec![format!("packaged {} {} in {folder}", release.name, release.version())];
    let paths = compilation.artifacts.iter().map(|artifact| &artifact.path);
    lines.extend(paths.filter(|path| !path.contains('/')).map(|path| format!("  {path}")));
    for plugin in project.chosen_plugins() {
        let untracked = plugin.inventory.untracked.iter().map(|path| plugin.shown_path(path));
        lines.extend(untracked.map(|path| format!("  holds {path}, which git does not track")));
    }
    if written.removed > 0 {
        lines.push(format!("  removed {} of an earlier release", count(written.removed, "file")));
    }
    lines.extend(written.backup.iter().map(|it| format!("  what was replaced is kept in {}", project.shown(it))));
    printable(&(lines.join("\n") + "\n"))
}
