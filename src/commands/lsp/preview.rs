//! `arcus/preview`: an open file as one host will get it.

use gen_lsp_types as lsp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wildmatch::WildMatch;

use super::workspace::Workspace;
use crate::base::paths::within;
use crate::compiler::lower::Outcome;
use crate::frontend::project::Project;
use crate::frontend::source::PROJECT_FOLDER;
use crate::hosts::reader::Reader;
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
    files: Vec<PreviewFile>,
}

#[derive(Serialize)]
struct PreviewFile {
    /// From the output folder.
    path: String,
    text: String,
}

pub fn of<'a>(workspace: &'a Workspace, wanted: &PreviewParams) -> Option<Preview<'a>> {
    let file = workspace.file(&wanted.uri)?;
    let (project, compilation) = (&file.analysis.project, &file.analysis.compilation);
    let host = wanted.host.as_deref().unwrap_or_default();
    let is_its = |artifact: &&Artifact| artifact.origin.path() == file.shown && artifact.hosts.contains(&host);
    let artifacts = compilation.artifacts.iter().filter(is_its);

    let item = file.item().map(|(id, _)| id);
    let is_for_file = |outcome: &&Outcome| match item {
        Some(_) => outcome.item == item,
        None => outcome.item.is_none() && project.source.plugins[outcome.plugin].span.path() == file.shown,
    };
    let outcome = compilation.outcomes.iter().filter(is_for_file).find(|outcome| outcome.host == host);
    let mut files: Vec<_> =
        artifacts.filter_map(|it| Some(PreviewFile { path: it.path.clone(), text: text_of(project, it)? })).collect();
    // The source also ships as it is written, for scripts to read, and a hooks file comes with its adapter.
    let places = project.reader(host).map(settings_places).unwrap_or_default();
    files.sort_by_key(|built| {
        let is_loaded = outcome.is_some_and(|outcome| outcome.path == built.path);
        (!is_loaded, !places.iter().any(|place| place.matches(&built.path)), built.path.len())
    });
    let reads_source = |reader: Reader| within(&reader.host.layout(project.scope).skills, PROJECT_FOLDER).is_some();
    if project.source_is_in_place && project.reader(host).is_some_and(reads_source) {
        files.insert(0, PreviewFile { path: file.shown.clone(), text: file.document.as_read().text().to_owned() });
    }
    Some(Preview { hosts: &project.selected, files })
}

/// The files from which a host loads hooks and servers.
fn settings_places(Reader { host, scope, .. }: Reader) -> Vec<WildMatch> {
    let files = [host.hooks.place(scope).map(|place| &place.file), host.servers.place(scope).map(|place| &place.file)];
    files.into_iter().flatten().map(|file| WildMatch::new(&format!("*{}", file.replace("{plugin}", "*")))).collect()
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
