//! Where the folder that arcus runs in lies in the checkout of a CI job.

use std::path::Path;
use std::sync::OnceLock;

use crate::base::files::{Disk, FileSystem};
use crate::base::paths::resolve;
use crate::diagnostics::render::Checkout;

static CHECKOUT: OnceLock<Checkout> = OnceLock::new();

/// `folder` is the value of `-C`.
pub fn locate(folder: &Path) {
    let started_in = resolve(Path::new("."));
    let folder = resolve(folder);
    // The repository that the job is in comes first, since `-C` may lead into a submodule of it.
    let roots = [Disk.repository_of(&started_in), Disk.repository_of(&folder), Some(started_in.as_path())];
    if let Some(way) = roots.into_iter().flatten().find_map(|root| folder.strip_prefix(root).ok()) {
        CHECKOUT.get_or_init(|| Checkout::new(way));
    }
}

pub fn current() -> &'static Checkout {
    CHECKOUT.get_or_init(Checkout::default)
}
