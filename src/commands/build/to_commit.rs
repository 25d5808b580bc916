//! What the build of an installable repository tells its author.

use indicatif::DecimalBytes;
use itertools::Itertools;

use crate::base::error::Result;
use crate::base::paths::within;
use crate::base::words::{count, printable};
use crate::compiler::Compilation;
use crate::frontend::manifest::ENTRIES_FILE;
use crate::frontend::project::Project;
use crate::output::ROOT_WAY;
use crate::output::package::{Release, installable};
use crate::syntax::emit::{Artifact, Content};

/// Call it before the build is written. The first build also gives the section for the README.
pub fn lines(project: &Project, compilation: &Compilation) -> Result<String> {
    if !project.is_installable || !compilation.verdict.passed() {
        return Ok(String::new());
    }
    let artifacts = &compilation.artifacts;
    let size = DecimalBytes(artifacts.iter().map(|artifact| size_of(project, artifact)).sum());
    let entries = artifacts.iter().filter_map(|artifact| within(&artifact.path, ROOT_WAY));
    let places = [project.shown(&project.out) + "/"].into_iter().chain(entries.map(str::to_owned)).join(", ");
    let mut text = format!("  to commit: {} ({size}) in {places}\n", count(artifacts.len(), "file"));
    let mut untracked = Vec::new();
    for plugin in &project.source.plugins {
        untracked.extend(plugin.inventory.untracked.iter().map(|path| plugin.shown_path(path)));
    }
    if !untracked.is_empty() {
        // One that only the user's global rules hide is in no `git status`, so every one is named.
        text += &format!("  it has copies of what git does not track: {}\n", untracked.iter().unique().join(", "));
    }
    if installable::declared_url(&Release::of(project)?).is_none() {
        let key = if project.source.plugins.len() > 1 {
            "`repository` under `metadata` in your marketplace"
        } else {
            "`repository` in plugin.json"
        };
        text += &format!("  the install pages have a placeholder for the URL, until you set {key}\n");
    }
    if project.out.join(ENTRIES_FILE).exists() {
        text += "  `arcus readme` prints how users install it\n";
    } else {
        text += "\nThis is for your README. `arcus readme` prints it again. If the README ships, build once more.\n\n";
        text += &installable::readme_section(project, compilation, None)?;
    }
    Ok(printable(&text))
}

fn size_of(project: &Project, artifact: &Artifact) -> u64 {
    match &artifact.content {
        Content::Copy(from) => project.files().metadata(from).map_or(0, |file| file.size),
        content => content.text().map_or(0, |text| text.len() as u64),
    }
}
