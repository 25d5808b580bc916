//! One tree for a release branch. Each host has a folder, and the marketplaces lie in the root and point there.

use super::{Bundle, PackedFile, PackedFiles, Release, lodging, marketplace, notes};
use crate::base::error::Result;
use crate::base::paths::join_path;

pub(super) fn join(bundles: Vec<Bundle>, release: &Release) -> Result<PackedFiles> {
    let mut tree = PackedFiles::new();
    for bundle in bundles.iter().filter(|bundle| !bundle.plugins.is_empty()) {
        tree.insert(notes::file_name(bundle.host), PackedFile::text(notes::of_tree(bundle, release)));
    }
    for mut bundle in lodging::share(bundles)? {
        let folder = bundle.host.id;
        tree.extend(marketplace::take_out(&mut bundle, folder));
        tree.extend(bundle.files.into_iter().map(|(path, file)| (join_path(folder, &path), file)));
    }
    Ok(tree)
}
