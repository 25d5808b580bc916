//! The output's paths as a whole: no two files meet, and every file system can hold them.

use std::collections::HashMap;

use itertools::Itertools;
use rayon::slice::ParallelSliceMut;

use super::Lowered;
use crate::base::words::folded_path;
use crate::diagnostics::{Finding, Rule};
use crate::syntax::emit::{Artifact, Content};

const LONGEST_FILE_NAME: usize = 255;

/// Merges what several targets write alike, refuses what they write differently, and sorts the rest.
pub fn settle(lowered: &mut Lowered) {
    let mut settled: Vec<Artifact> = Vec::with_capacity(lowered.artifacts.len());
    let mut by_path: HashMap<String, usize> = HashMap::with_capacity(lowered.artifacts.len());
    for artifact in std::mem::take(&mut lowered.artifacts) {
        let index = *by_path.entry(folded_path(&artifact.path)).or_insert(settled.len());
        let Some(earlier) = settled.get_mut(index) else {
            settled.push(artifact);
            continue;
        };
        match &earlier.content {
            Content::Entries(_) if matches!(artifact.content, Content::Entries(_)) => settled.push(artifact),
            // A shared resource is lowered by each target. Its names agree, or are aliases, so the first stands.
            _ if earlier.path == artifact.path
                && earlier.origin.path() == artifact.origin.path()
                && earlier.hosts == artifact.hosts => {}
            content if earlier.path == artifact.path && *content == artifact.content => {
                earlier.hosts = earlier.hosts.iter().chain(&artifact.hosts).copied().unique().collect();
            }
            _ => lowered.findings.extend(collision(earlier, &artifact)),
        }
    }
    // Neighbours are mostly in one folder, which is looked at once.
    let mut last_folder = ("", None);
    for artifact in &settled {
        let folder = artifact.path.rfind('/').map_or("", |at| &artifact.path[..=at]);
        if folder != last_folder.0 {
            let folded = folded_path(folder);
            let mut above = folded.match_indices('/');
            last_folder = (folder, above.find_map(|(at, _)| settled.get(*by_path.get(&folded[..at])?)));
        }
        let file_in_the_way = last_folder.1;
        lowered.findings.extend(file_in_the_way.into_iter().flat_map(|file| collision(file, artifact)));
        if artifact.path.split('/').any(|part| part.len() > LONGEST_FILE_NAME) {
            let finding =
                Finding::new(Rule::OverLimit, &artifact.origin, "the name is longer than the 255 bytes of a file name");
            lowered.findings.push(
                artifact.hosts.iter().fold(finding.help("shorten it").unwaivable(), |it, host| it.for_host(host)),
            );
        }
    }
    settled.par_sort_by(|a, b| a.path.cmp(&b.path));
    lowered.artifacts = settled;
}

fn collision(first: &Artifact, second: &Artifact) -> [Finding; 2] {
    let name = first.path.rsplit('/').next().unwrap_or_default().to_lowercase();
    [first, second].map(|artifact| {
        let finding =
            Finding::new(Rule::NameCollision, &artifact.origin, format!("two files meet in the output name `{name}`"));
        second.hosts.iter().fold(finding, |finding, host| finding.for_host(host))
    })
}

/// The way from one folder to a path, both given from the same place.
pub fn relative(folder: &str, path: &str) -> String {
    let parts = |path| str::split(path, '/').filter(|part| !part.is_empty());
    let shared = parts(folder).zip(parts(path)).take_while(|(a, b)| a == b).count();
    let way = parts(folder).skip(shared).map(|_| "..").chain(parts(path).skip(shared)).join("/");
    if way.is_empty() { ".".to_owned() } else { way }
}
