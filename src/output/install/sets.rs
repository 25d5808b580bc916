//! The plugins of a set, which project and user scope install one by one.

use std::collections::HashMap;

use super::artifacts_of;
use crate::base::error::Result;
use crate::frontend::project::{Piece, Project, Shares};
use crate::output::Installed;
use crate::syntax::emit::{Artifact, Content};

pub fn selected(project: &Project) -> Vec<String> {
    let mut names = all(project);
    names.retain(|name| project.selects_plugin(name));
    names
}

fn all(project: &Project) -> Vec<String> {
    project.source.plugins.iter().map(|plugin| plugin.name.clone()).collect()
}

/// A plugin's share is whatever a build of it alone would write.
pub fn shares(project: &mut Project, plugins: Vec<String>) -> Result<Shares> {
    let mut shares = Shares::default();
    for plugin in plugins {
        for artifact in artifacts_of(project, vec![plugin.clone()])? {
            for part in Piece::all_of(&artifact) {
                shares.add(&plugin, part);
            }
        }
    }
    Ok(shares)
}

/// The first manifest format does not say which plugin a file is for. So the first build on top of it takes in every
/// plugin that has a file there.
pub fn adopt_unlabelled(project: &mut Project) -> Result<()> {
    if project.options.plugins.is_empty() || !Installed::read(project)?.has_unlabelled() {
        return Ok(());
    }
    let shares = shares(project, all(project))?;
    let installed = Installed::read(project)?;
    let mut adopted = Vec::new();
    for (part, plugins) in shares.iter() {
        if let [plugin] = plugins.as_slice()
            && !adopted.contains(plugin)
            && installed.has(part)
        {
            adopted.push(plugin.clone());
        }
    }
    project.options.plugins.extend(adopted);
    Ok(())
}

/// Some files are one for the whole set, as a start-up script is. They have to go on serving the plugins that
/// earlier builds installed.
pub fn keep_serving_others(project: &mut Project, artifacts: &mut [Artifact]) -> Result<()> {
    let installed = Installed::read(project)?.plugins();
    let mut together = all(project);
    together.retain(|name| project.selects_plugin(name) || installed.contains(name));
    if together == selected(project) {
        return Ok(());
    }
    let mut contents = HashMap::new();
    for artifact in artifacts_of(project, together)? {
        if !matches!(artifact.content, Content::Entries(_)) {
            contents.insert(artifact.path, artifact.content);
        }
    }
    for artifact in artifacts {
        if let Some(content) = contents.remove(&artifact.path) {
            artifact.content = content;
        }
    }
    Ok(())
}
