//! `arcus/preview`: an open file as one host will get it.

use gen_lsp_types as lsp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::workspace::Workspace;
use crate::frontend::project::Project;
use crate::syntax::emit::{Artifact, Content};

#[derive(Deserialize)]
pub struct PreviewParams {
    uri: lsp::Uri,
    /// Without one, the answer only lists the hosts.
    host: Option<String>,
}

#[derive(Serialize)]
pub struct Preview<'a> {
    /// Those that the project is built for.
    hosts: &'a [&'static str],
    /// The main one first. Where the build fails, they are the nearest that the host could load.
    files: Vec<PreviewFile<'a>>,
}

#[derive(Serialize)]
struct PreviewFile<'a> {
    /// From the output folder.
    path: &'a str,
    text: String,
}

pub fn of<'a>(workspace: &'a Workspace, wanted: &PreviewParams) -> Option<Preview<'a>> {
    let file = workspace.file(&wanted.uri)?;
    let (project, compilation) = (&file.analysis.project, &file.analysis.compilation);
    let host = wanted.host.as_deref().unwrap_or_default();
    let is_its = |artifact: &&Artifact| artifact.origin.path() == file.shown && artifact.hosts.contains(&host);
    let mut artifacts: Vec<_> = compilation.artifacts.iter().filter(is_its).collect();

    // A definition also ships as it is written, for scripts to read, and a hooks file comes with its adapter.
    let item = file.item().map(|(id, _)| id);
    let outcome = compilation.outcomes.iter().find(|it| item.is_some() && it.item == item && it.host == host);
    artifacts.sort_by_key(|artifact| {
        let is_loaded = outcome.is_some_and(|outcome| outcome.path == artifact.path);
        (!is_loaded, artifact.path.rsplit('.').next() != file.shown.rsplit('.').next(), artifact.path.len())
    });
    let files =
        artifacts.into_iter().filter_map(|it| Some(PreviewFile { path: &it.path, text: text_of(project, it)? }));
    Some(Preview { hosts: &project.selected, files: files.collect() })
}

fn text_of(project: &Project, artifact: &Artifact) -> Option<String> {
    let entries = match &artifact.content {
        Content::Copy(from) => return project.files().read_utf8(from).ok()?,
        Content::Entries(entries) => entries,
        text => return text.text().map(String::from),
    };
    // The file is the user's, so only what arcus adds to it is shown.
    let mut added = json!({});
    for entry in entries {
        let slot = entry.keys.iter().try_fold(&mut added, |inner, key| {
            if inner.is_null() {
                *inner = json!({});
            }
            Some(inner.as_object_mut()?.entry(key).or_insert(Value::Null))
        })?;
        match (entry.in_list, slot) {
            (true, Value::Array(items)) => items.push(entry.value.clone()),
            (true, slot) => *slot = json!([entry.value]),
            (false, slot) => *slot = entry.value.clone(),
        }
    }
    Some(format!("{added:#}\n"))
}
