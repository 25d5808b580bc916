//! Which changes on the disk call for a new build.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Receiver;
use std::time::Duration;

use notify::Event;

use super::cannot_watch;
use crate::base::error::Result;
use crate::base::files::{Disk, FileSystem};
use crate::base::globs::Globs;
use crate::commands::common::terminal;
use crate::commands::common::watching::may_be_source;
use crate::frontend::project::Project;
use crate::frontend::source::ignore_rules::is_ignored;

/// An editor's save or a checkout is many events. A build waits until they have stopped for this long.
const QUIET: Duration = Duration::from_millis(100);
/// A file that is written without a pause must not hold up a build for ever.
const MOST_WAITS: usize = 20;
/// How much of a file's end is read to see whether it is a log.
const TAIL_BYTES: u64 = 64 << 10;

pub struct Changes {
    base: PathBuf,
    /// What the last build read. It counts, whatever its name and the ignore rules say.
    sources: HashSet<PathBuf>,
    excluded: Globs,
    /// What this run writes: the output with its folders, and the logs of what it prints.
    own: HashSet<PathBuf>,
}

impl Changes {
    pub fn new(base: &Path) -> Self {
        Self { base: base.to_owned(), sources: HashSet::new(), excluded: Globs::default(), own: HashSet::new() }
    }

    pub fn note_build(&mut self, project: &Project, built: &[PathBuf]) {
        self.sources = project.source.paths().map(|path| project.base.join(path)).collect();
        self.excluded = project.config.exclude.clone();
        for path in built {
            self.own.extend(path.ancestors().map(Path::to_owned));
        }
    }

    /// Returns once something has changed that may be source.
    pub fn wait(&mut self, events: &Receiver<notify::Result<Event>>) -> Result<()> {
        loop {
            let mut changed = self.paths_of(events.recv().map_err(cannot_watch)?);
            if changed.is_empty() {
                continue;
            }
            for _ in 0..MOST_WAITS {
                std::thread::sleep(QUIET);
                let more: Vec<_> = events.try_iter().flat_map(|event| self.paths_of(event)).collect();
                if more.is_empty() {
                    break;
                }
                changed.extend(more);
            }
            // Each build adds to a log, so a build for the log's sake would never be the last.
            let (logs, edits): (HashSet<_>, HashSet<_>) = changed.into_iter().partition(|path| is_own_log(path));
            self.own.extend(logs);
            if !edits.is_empty() {
                return Ok(());
            }
        }
    }

    fn paths_of(&self, event: notify::Result<Event>) -> HashSet<PathBuf> {
        match event {
            Ok(event) if event.kind.is_access() => HashSet::new(),
            Ok(event) if !event.need_rescan() => event.paths.into_iter().filter(|path| self.counts(path)).collect(),
            // After an error or an overflow, anything may have changed.
            _ => HashSet::from([self.base.clone()]),
        }
    }

    fn counts(&self, path: &Path) -> bool {
        if self.own.contains(path) {
            return false;
        }
        if self.sources.contains(path) || path == self.base.join(crate::frontend::config::FILE_NAME) {
            return true;
        }
        let shown = path.strip_prefix(&self.base).unwrap_or(path).to_string_lossy().replace('\\', "/");
        let repository = Disk.repository_of(&self.base).unwrap_or(&self.base);
        may_be_source(path) && !self.excluded.matches(&shown) && !is_ignored(&Disk, path, repository, &self.base)
    }
}

/// It goes by the content, since `tee` and the like write a log that arcus has no handle to.
fn is_own_log(path: &Path) -> bool {
    path.is_file() && tail(path).is_ok_and(|tail| terminal::was_printed_last(&String::from_utf8_lossy(&tail)))
}

fn tail(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    let mut bytes = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}
