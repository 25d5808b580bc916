//! A built file that git ignores is in no clone, so users would install a plugin with holes in it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::base::error::Result;
use crate::base::paths::{file_name, folders_above, join_path, slashed, within};
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::manifest::{ENTRIES_FILE, FILE_NAME};
use crate::frontend::project::Project;
use crate::frontend::source::ignore_rules::IgnoreRules;
use crate::output::folders::place_of;
use crate::syntax::emit::{Artifact, Content};

/// One finding for each outermost file or folder that is ignored and holds something untracked.
pub(super) fn findings(project: &Project, artifacts: &[Artifact]) -> Result<Vec<Finding>> {
    let (files, base, out) = (project.files(), &project.base, project.shown(&project.out));
    let index = if files.is_repository(base) { Some(files.index(base)?) } else { None };
    let mut paths = vec![join_path(&out, FILE_NAME), join_path(&out, ENTRIES_FILE)];
    // A `.gitignore` that ships is not in its place before the first build.
    let mut shipped_rules: HashMap<String, &Path> = HashMap::new();
    for artifact in artifacts {
        let path = project.shown(&place_of(project, artifact));
        if let (Some(folder), Content::Copy(from)) = (path.strip_suffix("/.gitignore"), &artifact.content) {
            shipped_rules.extend(from.parent().map(|holder| (folder.to_owned(), holder)));
        }
        paths.push(path);
    }
    paths.retain(|path| index.as_ref().is_none_or(|index| index.mode(path).is_none()));
    paths.sort();

    let mut rules = IgnoreRules::above(files, base, base);
    rules.enter(base, base);
    let (mut entered, mut ignored) = (HashSet::new(), Vec::new());
    for path in &paths {
        for part in folders_above(path).chain([path.as_str()]) {
            if ignored.last() == Some(&part) {
                break;
            }
            if !entered.insert(part) {
                continue;
            }
            let (on_disk, is_folder) = (base.join(part), part != path);
            if rules.ignores(&on_disk, is_folder) {
                ignored.push(part);
                break;
            }
            if let Some(holder) = shipped_rules.get(part) {
                rules.enter(holder, &on_disk);
            } else if is_folder && !is_in_a_build(project, &on_disk) {
                rules.enter(&on_disk, &on_disk);
            }
        }
    }
    Ok(ignored.into_iter().map(|path| finding(path, &out, &shipped_rules)).collect())
}

/// What lies there now is from the last build, which may have shipped a `.gitignore` that this one does not.
fn is_in_a_build(project: &Project, folder: &Path) -> bool {
    folder.strip_prefix(&project.out).is_ok_and(|inner| !slashed(inner).is_empty())
}

/// No help may let git see more than the output: the rules that hide it also hide secrets and other tools' files.
fn finding(path: &str, out: &str, shipped_rules: &HashMap<String, &Path>) -> Finding {
    let exception = format!("end .gitignore with the line `!/{out}/**/{}`", file_name(path));
    let (message, help) = if folders_above(path).any(|folder| shipped_rules.contains_key(folder)) {
        let help = format!("{exception}; if a `.gitignore` that ships ignores it, name that under `exclude`");
        ("git ignores this part of the output, perhaps through a `.gitignore` that ships", help)
    } else if path == out {
        let help = format!(
            "set `out` in arcus.toml to a folder that git does not ignore; \
             or, if nothing else writes to {out}/, end .gitignore with the line `!/{out}/`"
        );
        ("git ignores the output folder, which has to be committed", help)
    } else if within(path, out).is_some() {
        ("git ignores output that has to be committed", exception)
    } else {
        let help = "end .gitignore with a line `!/<path>` for each".to_owned();
        ("git ignores the place of a file that has to be committed", help)
    };
    Finding::new(Rule::IgnoredOutput, &Span::path_only(path), message).help(help)
}
