//! Lets one build at a time into an output folder. The system lifts a lock when its process dies.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use crate::base::digest;
use crate::base::error::{IoContext, Result};

/// Creates the output folder, and holds off other runs until the returned value is dropped.
pub fn lock(out: &Path) -> Result<Option<File>> {
    fs::create_dir_all(out).cannot("create", out)?;
    Ok(hold(out, File::lock))
}

/// Waits for a running build, and holds off the next, so that the folder is not read half-way.
pub fn lock_to_read(out: &Path) -> Option<File> {
    if out.is_dir() { hold(out, File::lock_shared) } else { None }
}

fn hold(out: &Path, lock: fn(&File) -> io::Result<()>) -> Option<File> {
    let held = |file: io::Result<File>| file.ok().filter(|file| lock(file).is_ok());
    // Windows and NFS cannot lock a folder. A file stands in for it there, outside the output.
    held(File::open(out)).or_else(|| {
        let name = format!("arcus-{}.lock", digest::of_text(&out.to_string_lossy()).sha256);
        held(File::options().read(true).append(true).create(true).open(std::env::temp_dir().join(name)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_that_cannot_be_opened_is_still_locked() {
        let out = Path::new("/no/such/output");
        let first = hold(out, File::lock);
        assert!(first.is_some() && hold(out, |file| Ok(file.try_lock()?)).is_none());
    }
}
