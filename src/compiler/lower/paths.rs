//! The output's paths as a whole: no two files meet, and every file system can hold them.

use std::collections::HashMap;

use itertools::Itertools;
use rayon::slice::ParallelSliceMut;

use super::Lowered;
use crate::base::paths::{file_name, folded_path, folder_of, folders_above};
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
        let has_same_path = earlier.path == artifact.path;
        if matches!((&earlier.content, &artifact.content), (Content::Entries(_), Content::Entries(_))) {
            settled.push(artifact);
        } else if has_same_path && earlier.origin.path() == artifact.origin.path() && earlier.hosts == artifact.hosts {
            // A shared resource is lowered by each target. Its names agree, or are aliases, so the first stands.
        } else if has_same_path && earlier.content == artifact.content {
            earlier.hosts = earlier.hosts.iter().chain(&artifact.hosts).copied().unique().collect();
        } else {
            lowered.findings.extend(collision(earlier, &artifact));
        }
    }

    // Neighbours are mostly in one folder, which is looked at once.
    let (mut last_folder, mut file_in_the_way) = ("", None);
    for artifact in &settled {
        if folder_of(&artifact.path) != last_folder {
            last_folder = folder_of(&artifact.path);
            file_in_the_way = folders_above(&folded_path(&artifact.path)).find_map(|folder| by_path.get(folder));
        }
        if let Some(index) = file_in_the_way {
            lowered.findings.extend(collision(&settled[*index], artifact));
        }
        if artifact.path.split('/').any(|part| part.len() > LONGEST_FILE_NAME) {
            let message = "the name is longer than the 255 bytes of a file name";
            let finding = Finding::new(Rule::OverLimit, &artifact.origin, message).help("shorten it").unwaivable();
            lowered.findings.push(finding.for_hosts(&artifact.hosts));
        }
    }
    settled.par_sort_by(|a, b| a.path.cmp(&b.path));
    lowered.artifacts = settled;
}

fn collision(first: &Artifact, second: &Artifact) -> [Finding; 2] {
    let name = file_name(&first.path).to_lowercase();
    [first, second].map(|artifact| {
        let finding =
            Finding::new(Rule::NameCollision, &artifact.origin, format!("two files meet in the output name `{name}`"));
        finding.for_hosts(&second.hosts)
    })
}
