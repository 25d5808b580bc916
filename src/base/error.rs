//! Why a command could not run at all. Faults in authored files are findings, not errors.

use std::io;
use std::path::Path;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {path}: {source}")]
    Io { action: &'static str, path: String, source: io::Error },
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    NothingToCompile(String),
    #[error("{0}; this is a bug in arcus, and nothing was written")]
    Bug(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

pub trait IoContext<T> {
    /// Names what was being done, as in "cannot `action` `path`".
    fn cannot(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn cannot(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { action, path: path.display().to_string(), source })
    }
}
