//! Where git disregards the run bits on disk, as on Windows, a build cannot set those of the committed output.

use std::path::Path;

use super::place_of;
use crate::base::error::Result;
use crate::base::files::GitMode;
use crate::base::paths::slashed;
use crate::base::span::Span;
use crate::diagnostics::{Finding, Rule};
use crate::frontend::project::Project;
use crate::syntax::emit::{Artifact, Content};

/// A command line on Windows has at most 8,191 letters.
const LONGEST_LINE: usize = 4000;

/// The shown paths of the files that git has, or would get, with the wrong bit.
#[derive(Default)]
pub struct WrongBits {
    lacking: Vec<String>,
    needless: Vec<String>,
}

impl WrongBits {
    pub fn of(project: &Project, artifacts: &[Artifact]) -> Result<Self> {
        let (files, mut wrong) = (project.files(), Self::default());
        let repository = files.repository_of(&project.base).filter(|_| project.source.git_misses_run_bits);
        let Some(repository) = repository else { return Ok(wrong) };
        let index = files.index(repository)?;
        let mode_of = |path: &Path| index.mode(&slashed(path.strip_prefix(repository).ok()?));
        let is_committed =
            project.is_installable || artifacts.iter().any(|it| mode_of(&place_of(project, it)).is_some());
        for artifact in artifacts.iter().filter(|_| is_committed) {
            let place = place_of(project, artifact);
            match (artifact.executable, mode_of(&place)) {
                (true, None | Some(GitMode::Plain)) => wrong.lacking.push(project.shown(&place)),
                (false, Some(GitMode::Executable)) => wrong.needless.push(project.shown(&place)),
                _ => continue,
            }
            // A new script counts as executable by its first line, which ends once git has it without the bit.
            if let Content::Copy(from) = &artifact.content
                && artifact.executable
                && mode_of(from).is_none()
                && !wrong.lacking.contains(&project.shown(from))
            {
                wrong.lacking.push(project.shown(from));
            }
        }
        Ok(wrong)
    }

    /// The commands that put it right.
    pub fn commands(&self) -> Vec<String> {
        let mut commands = Vec::new();
        for (sign, paths) in [('+', &self.lacking), ('-', &self.needless)] {
            let mut lines: Vec<String> = Vec::new();
            for path in paths {
                let word = shlex::try_quote(path).unwrap_or(path.into());
                match lines.last_mut().filter(|line| line.len() < LONGEST_LINE) {
                    Some(line) => *line += &format!(" {word}"),
                    None => lines.push(format!("git add --chmod={sign}x -- {word}")),
                }
            }
            commands.extend(lines);
        }
        commands
    }

    /// For `check --drift`, which would find the same in a clone on another system.
    pub fn findings(&self) -> Vec<Finding> {
        let finding = |path: &String| {
            Finding::new(
                Rule::StaleOutput,
                &Span::path_only(path),
                "git does not have this file with the right run bit",
            )
            .help("run the `git add` commands that `arcus build` prints")
        };
        self.lacking.iter().chain(&self.needless).map(finding).collect()
    }
}
