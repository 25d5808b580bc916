//! Tells whether a file was saved while a build relied on it.

use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::base::error::{IoContext, Result};

#[derive(PartialEq)]
pub struct Stamp {
    path: PathBuf,
    length_and_time: Option<(u64, Option<SystemTime>)>,
}

impl Stamp {
    /// Has to be taken before the file is read.
    pub fn of(path: &Path) -> Self {
        Self { path: path.to_owned(), length_and_time: path.metadata().ok().map(|it| (it.len(), it.modified().ok())) }
    }

    pub fn still_holds(&self) -> Result<()> {
        if Self::of(&self.path) == *self {
            return Ok(());
        }
        Err(io::Error::other("it changed during the build, so nothing was written; build again"))
            .cannot("use", &self.path)
    }
}
